package model

import (
	"context"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

const (
	namespace, clusterName = "default", "c"
	// ours is the ClusterClass with faultline's patch, and foreign the one without.
	ours, foreign = "base", "plain"
	// boundedClass is a MachineDeployment class that has the autoscaler's bounds.
	boundedClass = "bounded"
)

var clusterClasses = sync.OnceValue(func() map[string]*clusterv1.ClusterClass {
	class := fixture.Class("Dev", "")
	bounded := *class.Spec.Workers.MachineDeployments[0].DeepCopy()
	bounded.Class, bounded.Metadata.Annotations = boundedClass, map[string]string{clusterv1.AutoscalerMinSizeAnnotation: "1", clusterv1.AutoscalerMaxSizeAnnotation: "4"}
	class.Spec.Workers.MachineDeployments = append(class.Spec.Workers.MachineDeployments, bounded)
	plain := class.DeepCopy()
	plain.Name, plain.Spec.Patches = foreign, nil
	return map[string]*clusterv1.ClusterClass{ours: class, foreign: plain}
})

// A view holds the objects as some reader sees them. None of them is ever changed.
type view struct {
	cluster     *clusterv1.Cluster
	deployments []*clusterv1.MachineDeployment
	sets        []*clusterv1.MachineSet
	machines    []*clusterv1.Machine
}

// now is what the API server holds.
func (w *World) now() view {
	v := view{cluster: w.stored}
	for _, d := range w.deployments {
		v.deployments = append(v.deployments, d.object)
		for _, s := range d.sets {
			v.sets = append(v.sets, s.object)
		}
		for _, m := range d.machines {
			v.machines = append(v.machines, m.object)
		}
	}
	return v
}

// reader answers from a view.
type reader struct {
	view func() view
	// w has the kinds that are not cached.
	w *World
}

func (r reader) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	switch into := into.(type) {
	case *clusterv1.Cluster:
		if r.view().cluster == nil {
			return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
		}
		*into = *r.view().cluster
	case *clusterv1.ClusterClass:
		*into = *clusterClasses()[key.Name]
	case *metav1.PartialObjectMetadata:
		into.Labels = map[string]string{clusterv1.GroupVersion.String(): "v1beta2"} // a CRD's contract
	case *unstructured.Unstructured:
		into.Object["spec"] = map[string]any{"image": r.w.images[key.Name]}
	default:
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	return nil
}

func (r reader) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	if selector := (&client.ListOptions{}).ApplyOptions(options).LabelSelector; selector != nil && strings.HasSuffix(selector.String(), "="+stagingName) {
		switch into := into.(type) {
		case *clusterv1.ClusterList:
			into.Items = []clusterv1.Cluster{*r.w.staging.object}
		case *clusterv1.MachineList:
			into.Items = []clusterv1.Machine{r.w.staging.machine()}
		}
		return nil
	}
	switch into := into.(type) {
	case *clusterv1.MachineDeploymentList:
		into.Items = values(r.view().deployments)
	case *clusterv1.MachineSetList:
		into.Items = values(r.view().sets)
	case *clusterv1.MachineList:
		into.Items = values(r.view().machines)
	}
	return nil
}

func values[T any](objects []*T) []T {
	list := make([]T, len(objects))
	for i, o := range objects {
		list[i] = *o
	}
	return list
}

// cache is faultline's. Each kind catches up by itself, and holds only the fields that the real one does.
type cache struct {
	// source is what the API server held when each kind last caught up, and trimmed is what the cache made of that.
	source, trimmed view
	// dirty says that the controller has been told of a change.
	dirty bool
}

func (w *World) syncCluster() {
	if c := &w.cache; c.source.cluster != w.stored {
		c.source.cluster, c.trimmed.cluster, c.dirty = w.stored, trim(w.stored), true
	}
}

func (w *World) syncDeployments() {
	c := &w.cache
	c.dirty = catchUp(&c.source.deployments, &c.trimmed.deployments, w.now().deployments) || c.dirty
}

func (w *World) syncSets() {
	c := &w.cache
	c.dirty = catchUp(&c.source.sets, &c.trimmed.sets, w.now().sets) || c.dirty
}

func (w *World) syncAll() {
	w.syncCluster()
	w.syncDeployments()
	w.syncSets()
	w.syncMachines()
}

func (w *World) syncMachines() {
	c := &w.cache
	c.dirty = catchUp(&c.source.machines, &c.trimmed.machines, w.now().machines) || c.dirty
}

func catchUp[T any](source, trimmed *[]*T, now []*T) (changed bool) {
	if slices.Equal(*source, now) {
		return false
	}
	next := make([]*T, len(now))
	for i, o := range now {
		if j := slices.Index(*source, o); j >= 0 {
			next[i] = (*trimmed)[j]
		} else {
			next[i] = trim(o)
		}
	}
	*source, *trimmed = now, next
	return true
}

var transform = kube.CacheOptions("").DefaultTransform

func trim[T any](o *T) *T {
	trimmed := *o
	_, err := transform(&trimmed)
	utilruntime.Must(err)
	return &trimmed
}
