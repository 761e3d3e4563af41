package controllers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/pkg/api"
)

// write is one write of a controller. Each gets one line in the log, and each that fails can say which it was.
type write struct {
	// action and reason are codes in CamelCase.
	action, reason string
	object         client.Object
	// details are further keys and values for the log.
	details []any
}

// done takes the result of the write. It logs a success, and names the write in an error.
func (w write) done(ctx context.Context, err error) error {
	switch {
	case err == nil:
		keysAndValues := []any{"action", w.action, "reason", w.reason, "kind", w.kind(), "object", klog.KObj(w.object)}
		log.FromContext(ctx).Info("Took an action", append(keysAndValues, w.details...)...)
		return nil
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		return err // the object has changed since it was read, and the next reconcile decides again
	}
	return &writeError{w, err}
}

func (w write) kind() string {
	return cmp.Or(w.object.GetObjectKind().GroupVersionKind().Kind, reflect.TypeOf(w.object).Elem().Name())
}

// writeError is a write that the API server has refused, as for a quota, a policy or a missing right.
type writeError struct {
	write write
	cause error
}

func (e *writeError) Unwrap() error { return e.cause }

// Error is for the log. A refusal of a Cluster or a ClusterClass can quote a variable or a template, so its message stays out.
func (e *writeError) Error() string {
	_, isCluster := e.write.object.(*clusterv1.Cluster)
	_, isClass := e.write.object.(*clusterv1.ClusterClass)
	if (isCluster || isClass) && (apierrors.IsInvalid(e.cause) || apierrors.IsForbidden(e.cause)) {
		return e.explain(fmt.Sprintf("the API server refused it as %s, and the object's Events say why", apierrors.ReasonForError(e.cause)))
	}
	return e.explain(e.cause.Error())
}

func (e *writeError) explain(cause string) string {
	return fmt.Sprintf("faultline's step %s on the %s %s fails: %s", e.write.action, e.write.kind(), e.write.object.GetName(), cause)
}

// failureGrace is how long a Cluster's writes must keep failing before that is reported. An API server that restarts takes less.
const failureGrace = 30 * time.Second

// writeFailure returns the condition that says which step cannot be written and why, given the result of acting on a survey.
// It returns nil unless that has lasted. The commands read the condition, and so show the same as the controller.
func (r clusterReconciler) writeFailure(object *clusterv1.Cluster, s review.Survey, actErr error) *metav1.Condition {
	key := client.ObjectKeyFromObject(object)
	var failure *writeError
	switch {
	case actErr == nil:
		r.failingSince.stop(key)
		return nil
	case !errors.As(actErr, &failure):
		return s.WriteFailure // a conflict or a failed read tells nothing either way
	}
	since := r.failingSince.start(key, 0, s.Now)
	if s.WriteFailure != nil {
		since = s.WriteFailure.LastTransitionTime.Time // it may be from before a restart
	} else if s.Now.Sub(since) < failureGrace {
		return nil
	}
	return &metav1.Condition{
		Type: api.WritesFailingCondition, Status: metav1.ConditionTrue, LastTransitionTime: metav1.NewTime(since),
		Reason: cmp.Or(string(apierrors.ReasonForError(failure.cause)), "Failed"), Message: refusal.Line(failure.explain(failure.cause.Error())),
	}
}

// patchMeta adds annotations to a merge patch, and sends it. "" removes one. It fails if the object has changed since it was read.
func (c *clients) patchMeta(ctx context.Context, o client.Object, annotations map[string]string, patch map[string]any) error {
	values := map[string]*string{}
	for key, value := range annotations {
		values[key] = nil
		if value != "" {
			values[key] = &value
		}
	}
	patch["metadata"] = map[string]any{"resourceVersion": o.GetResourceVersion(), "annotations": values}
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return c.writer.Patch(ctx, o, client.RawPatch(types.MergePatchType, data))
}

// annotateMachine writes through a copy, because the Machine may belong to the cache. "" removes the annotation.
func (c *clients) annotateMachine(ctx context.Context, m *clusterv1.Machine, key, value string) error {
	return c.patchMeta(ctx, m.DeepCopy(), map[string]string{key: value}, map[string]any{})
}
