package controllers

import (
	"context"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// announceEndings writes an Event for each write that admission has seen end an evacuation, and then removes their record from the Cluster.
//
// The manager's recorder would not do. It sends an Event later, and drops it at a restart, on a refusal or when there are many.
func (r clusterReconciler) announceEndings(ctx context.Context, object *clusterv1.Cluster) error {
	if !metav1.HasAnnotation(object.ObjectMeta, marks.Ended) || !object.DeletionTimestamp.IsZero() {
		return nil
	}
	for _, ending := range evacuation.Endings(object) {
		event := endingEvent(object, ending)
		if err := r.writer.Create(ctx, event); !apierrors.IsAlreadyExists(err) {
			if err := (write{action: "Announce", reason: event.Reason, object: event}).done(ctx, err); err != nil {
				return err
			}
		}
	}
	// This fails if another evacuation has ended since.
	_, err := kube.SwapAnnotations(ctx, r.writer, object, &clusterv1.Cluster{}, []string{marks.Ended})
	return client.IgnoreNotFound(write{action: "ForgetEndings", reason: "Announced", object: object}.done(ctx, err))
}

// endingEvent has a name that follows from the ending, so that writing it again after a restart adds no second one.
func endingEvent(object *clusterv1.Cluster, ending evacuation.Ending) *corev1.Event {
	message := refusal.Printable(ending.String() + " at " + words.Time(ending.At))
	digest := sha256.Sum256([]byte(string(object.UID) + message))
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: object.Namespace, Name: fmt.Sprintf("%s.%x", object.Name, digest[:8])},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: clusterv1.GroupVersion.String(), Kind: clusterv1.ClusterKind, Namespace: object.Namespace, Name: object.Name, UID: object.UID,
		},
		Type: corev1.EventTypeWarning, Reason: "EvacuationEnded", Message: message,
		Source: corev1.EventSource{Component: marks.FieldManager}, ReportingController: marks.FieldManager,
		FirstTimestamp: metav1.NewTime(ending.At), LastTimestamp: metav1.NewTime(ending.At), Count: 1,
	}
}
