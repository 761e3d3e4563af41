package controllers

import (
	"k8s.io/client-go/tools/record"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/internal/controlplane"
	"github.com/capi-faultline/faultline/internal/kube"
)

// NewClusterReconciler returns the Cluster controller without a manager.
func NewClusterReconciler(cached, live kube.Reader, writer client.Client) reconcile.ObjectReconciler[*clusterv1.Cluster] {
	return clusterReconciler{&clients{cached: cached, live: live, writer: writer, events: newAnnouncer(&record.FakeRecorder{}), fleet: controlplane.NewFleet(1)}}
}
