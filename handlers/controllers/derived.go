package controllers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/status"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusterclasses,verbs=create;update;delete

// classReconciler keeps a base's derived ClusterClasses in step with it.
type classReconciler struct{ *clients }

func (r classReconciler) Reconcile(ctx context.Context, base *clusterv1.ClusterClass) (reconcile.Result, error) {
	if !base.DeletionTimestamp.IsZero() || annotations.HasPaused(base) || !r.isWatched(base) {
		return reconcile.Result{}, nil
	}
	if errs := classes.Check(base); len(errs) > 0 {
		r.events.announce(base, status.OfRefusals(errs))
		return reconcile.Result{}, nil
	}
	settings, _ := classes.SettingsOf(base)
	wanted, failures := sets.New[string](), map[string]error{}
	for _, class := range settings.ToDerive() {
		name := classes.DerivedName(base.Name, class.Name)
		wanted.Insert(name)
		failures[name] = r.derive(ctx, base, class)
	}
	made, err := r.cached.Derived(ctx, base)
	for _, derived := range made {
		if !wanted.Has(derived.Name) {
			failures[derived.Name] = r.remove(ctx, &derived)
		}
	}

	var notes []status.Note
	for _, name := range slices.Sorted(maps.Keys(failures)) {
		failure := failures[name]
		if failure == nil {
			continue
		}
		err = errors.Join(err, failure)
		if refused := (&writeError{}); errors.As(failure, &refused) {
			failure = refused.cause // an Event may quote what the log may not
		}
		if !apierrors.IsConflict(failure) && !apierrors.IsAlreadyExists(failure) {
			notes = append(notes, status.Note{Reason: "DerivationFailed", Warning: true, Message: fmt.Sprintf("the ClusterClass %s: %v", name, failure)})
		}
	}
	r.events.announce(base, notes)
	return reconcile.Result{}, err
}

func (r classReconciler) derive(ctx context.Context, base *clusterv1.ClusterClass, class classes.Class) error {
	want, _ := classes.Derive(base, class) // Reconcile has checked it
	stored, err := r.cached.Class(ctx, want.Namespace, want.Name)
	switch {
	case err != nil:
		return err
	case stored != nil && !classes.IsDerivedFrom(stored, base.Name):
		return refusal.Error(field.ErrorList{classes.RefuseTaken(field.NewPath("classes"), base.Name, class.Name)})
	case stored != nil && classes.Kinds(stored.Spec.ControlPlane) != classes.Kinds(want.Spec.ControlPlane):
		return r.remove(ctx, stored) // Cluster API lets no kind change, so it is made anew
	}
	for _, ref := range class.Templates() {
		err := r.own(ctx, base, ref)
		isInUse := stored != nil && (ref == stored.Spec.ControlPlane.TemplateRef || ref == stored.Spec.ControlPlane.MachineInfrastructure.TemplateRef)
		switch {
		case apierrors.IsForbidden(err) && isInUse:
			// The wider role of an earlier release has made the base its owner.
		case apierrors.IsForbidden(err):
			return kube.UnreachedError{Kind: ref.GroupVersionKind().GroupKind()}
		case err != nil:
			return fmt.Errorf("its %s %s: %w", ref.Kind, ref.Name, err)
		}
	}
	spec, err := r.specToStore(ctx, base, want)
	if err != nil {
		return err
	}
	derived := unstructuredClass(want)
	result, err := controllerutil.CreateOrUpdate(ctx, r.writer, derived, func() error {
		derived.Object["spec"] = spec
		derived.SetLabels(want.Labels)
		return controllerutil.SetControllerReference(base, derived, r.writer.Scheme(), controllerutil.WithBlockOwnerDeletion(false))
	})
	if err == nil && result == controllerutil.OperationResultNone {
		return nil
	}
	return write{action: "Derive", reason: "DiffersFromItsBase", object: derived}.done(ctx, err)
}

func unstructuredClass(class *clusterv1.ClusterClass) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(clusterv1.ClusterClassKind))
	u.SetNamespace(class.Namespace)
	u.SetName(class.Name)
	return u
}

// specToStore reads the base again as JSON, so that the fields of a newer Cluster API reach the derived ClusterClass too.
func (r classReconciler) specToStore(ctx context.Context, base, derived *clusterv1.ClusterClass) (any, error) {
	stored := unstructuredClass(base)
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(base), stored); err != nil {
		return nil, err
	}
	if stored.GetGeneration() != base.Generation {
		return nil, apierrors.NewConflict(clusterv1.GroupVersion.WithResource("clusterclasses").GroupResource(), base.Name, errors.New("it has been edited meanwhile"))
	}
	known, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&base.Spec)
	wanted, otherErr := runtime.DefaultUnstructuredConverter.ToUnstructured(&derived.Spec)
	return classes.KeepUnknownFields(stored.Object["spec"], known, wanted), errors.Join(err, otherErr)
}

// own makes the base an owner of a template. Cluster API makes the derived ClusterClass one, and
// the garbage collector takes a template with its last owner.
func (r classReconciler) own(ctx context.Context, base *clusterv1.ClusterClass, ref clusterv1.ClusterClassTemplateReference) error {
	template := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind}}
	if err := r.live.Get(ctx, client.ObjectKey{Namespace: base.Namespace, Name: ref.Name}, template); err != nil {
		return err
	}
	if slices.ContainsFunc(template.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == base.UID }) {
		return nil
	}
	patch := client.MergeFromWithOptions(template.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if err := controllerutil.SetOwnerReference(base, template, r.writer.Scheme()); err != nil {
		return err
	}
	return write{action: "Own", reason: "UsedByADerivedClass", object: template.DeepCopy()}.done(ctx, r.writer.Patch(ctx, template, patch))
}

// remove deletes a derived ClusterClass and leaves its templates. Cluster API refuses that while a Cluster names it.
func (r classReconciler) remove(ctx context.Context, derived *clusterv1.ClusterClass) error {
	if !derived.DeletionTimestamp.IsZero() {
		return nil
	}
	err := r.writer.Delete(ctx, derived, client.PropagationPolicy(metav1.DeletePropagationOrphan), client.Preconditions{UID: &derived.UID})
	return client.IgnoreNotFound(write{action: "Delete", reason: "NoLongerDerived", object: derived}.done(ctx, err))
}
