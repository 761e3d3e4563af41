package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/marks"
)

// writer takes the controller's writes.
type writer struct {
	// Client is nil: the controller needs no more of it for pools than the methods here.
	client.Client
	w *World
}

func (c writer) Patch(_ context.Context, o client.Object, patch client.Patch, options ...client.PatchOption) error {
	manager := cmp.Or((&client.PatchOptions{}).ApplyOptions(options).FieldManager, marks.FieldManager)
	data, err := patch.Data(o)
	utilruntime.Must(err)
	return c.w.unreliably(func() error {
		switch o := o.(type) {
		case *clusterv1.MachineDeployment:
			return c.w.patchDeployment(o, data)
		case *clusterv1.Machine:
			return c.w.patchMachine(o, patch.Type(), data)
		}
		if o.GetName() == stagingName {
			return c.w.askStaging(data)
		}
		return c.w.patchCluster(o.(*clusterv1.Cluster), patch.Type(), data, manager)
	})
}

func (c writer) Delete(_ context.Context, o client.Object, options ...client.DeleteOption) error {
	version := (&client.DeleteOptions{}).ApplyOptions(options).Preconditions.ResourceVersion
	return c.w.unreliably(func() error {
		d, m := c.w.machine(o.GetName())
		if m == nil || m.object.ResourceVersion != *version {
			return conflict(o)
		}
		if !m.chosen && (!m.named() || m.state == available) {
			c.w.failf("faultline deletes %s, which no health check has chosen", o.GetName())
		}
		c.w.delete(d, m)
		return nil
	})
}

// Create takes an Event, which the model does not keep.
func (c writer) Create(context.Context, client.Object, ...client.CreateOption) error { return nil }

func (c writer) SubResource(string) client.SubResourceClient { return scaler{w: c.w} }

// unreliably makes a write. In a flaky World that may fail, before or after it is stored, or something else may happen first.
func (w *World) unreliably(write func() error) error {
	random := w.interference
	if random == nil {
		return write()
	}
	w.interference = nil
	defer func() { w.interference = random }()
	timeout := apierrors.NewTimeoutError("the model has dropped the request", 0)
	switch random.IntN(8) {
	case 0:
		return timeout
	case 1:
		return errors.Join(write(), timeout)
	case 2:
		// A new leader's reconcile overtakes the last one's.
		w.syncAll()
		w.reconcile(true)
	case 3:
		w.run(random, 6, true)
	}
	return write()
}

// merged applies a merge patch. It reports false if the patch is for another version of the object.
func merged[T any](o *T, version string, patch []byte) (*T, bool) {
	data, err := jsonpatch.MergePatch(encode(o), patch)
	utilruntime.Must(err)
	next := new(T)
	utilruntime.Must(json.Unmarshal(data, next))
	return next, any(next).(client.Object).GetResourceVersion() == version
}

func (w *World) patchDeployment(o *clusterv1.MachineDeployment, patch []byte) error {
	d := w.deploymentNamed(o.Name)
	if d == nil {
		return conflict(o)
	}
	next, current := merged(d.object, d.object.ResourceVersion, patch)
	if !current {
		return conflict(o)
	}
	if next.Spec.Rollout.Strategy.Type != d.object.Spec.Rollout.Strategy.Type {
		d.sharesStrategy = true
	}
	w.checkUnpause(d, next)
	w.update(d, func(md *clusterv1.MachineDeployment) { *md = *next })
	return nil
}

func (w *World) patchMachine(o *clusterv1.Machine, kind types.PatchType, patch []byte) error {
	d, m := w.machine(o.Name)
	if m == nil {
		return conflict(o)
	}
	next, current := merged(m.object, m.object.ResourceVersion, patch)
	if !current {
		return conflict(o)
	}
	if kind == types.ApplyPatchType && !bytes.Contains(patch, []byte(marks.Held)) {
		delete(next.Annotations, marks.Held)
		delete(next.Annotations, clusterv1.MachineSkipRemediationAnnotation)
	}
	wasMarked := m.marked()
	if m.labels, m.annotations = next.Labels, next.Annotations; !wasMarked {
		w.checkMark(d, m)
	}
	w.set(d, m, m.state)
	m.object.DeepCopyInto(o)
	return nil
}

func (w *World) patchCluster(o *clusterv1.Cluster, kind types.PatchType, patch []byte, manager string) (err error) {
	before := w.stored
	sent := before.DeepCopy()
	if kind == types.JSONPatchType {
		if _, sent, err = patched(encode(before), patch); err != nil {
			return apierrors.NewInvalid(schema.GroupKind{}, o.Name, nil)
		}
	}
	if !w.faultline.Matches(sent, before, manager) {
		w.store(sent)
		return nil
	}
	admitted, answer := w.admit(sent, before, manager)
	if admitted == nil {
		return apierrors.NewBadRequest(answer.Refusal)
	}
	w.store(admitted)
	w.followController(before)
	w.checkTurnStart(before)
	w.admittedWrite(before)
	w.behind = false
	admitted.DeepCopyInto(o)
	return nil
}

func conflict(o client.Object) error {
	return apierrors.NewConflict(schema.GroupResource{}, o.GetName(), errors.New("it has changed"))
}

type scaler struct {
	client.SubResourceClient
	w *World
}

func (s scaler) Update(_ context.Context, o client.Object, options ...client.SubResourceUpdateOption) error {
	w, scale := s.w, (&client.SubResourceUpdateOptions{}).ApplyOptions(options).SubResourceBody.(*autoscalingv1.Scale)
	return w.unreliably(func() error {
		if d := w.deploymentNamed(o.GetName()); d != nil && d.object.ResourceVersion == scale.ResourceVersion {
			w.scale(d, scale.Spec.Replicas)
			return nil
		}
		for _, d := range w.deployments {
			if i := slices.IndexFunc(d.sets, func(s *machineSet) bool { return s.object.Name == o.GetName() }); i >= 0 && d.sets[i].object.ResourceVersion == scale.ResourceVersion {
				w.scaleSet(d, d.sets[i], scale.Spec.Replicas, byFaultline)
				return nil
			}
		}
		return conflict(o)
	})
}
