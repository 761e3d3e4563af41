package kube

import (
	"context"
	"errors"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	byCluster = "cluster"
	byClass   = "class"
)

// Cached returns a Reader on a cache, which every replica then fills before it is ready.
func Cached(ctx context.Context, c cache.Cache) (Reader, error) {
	cluster := func(o client.Object) []string { return []string{o.GetLabels()[clusterv1.ClusterNameLabel]} }
	_, err := c.GetInformer(ctx, &clusterv1.ClusterClass{})
	return Reader{Reader: c, indexed: true}, errors.Join(err,
		c.IndexField(ctx, &clusterv1.Machine{}, byCluster, cluster),
		c.IndexField(ctx, &clusterv1.MachineDeployment{}, byCluster, cluster),
		c.IndexField(ctx, &clusterv1.Cluster{}, byClass, func(o client.Object) []string { return []string{o.(*clusterv1.Cluster).GetClassKey().String()} }),
	)
}
