package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/contract"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/plan/manifests"
	"github.com/capi-faultline/faultline/handlers/plan/merge"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/kube"
)

// storedFile stands in the place of a file's name for an object that no file has.
const storedFile = "the management cluster"

// remote reads from a management cluster what some files touch. It never writes.
type remote struct {
	client client.Reader
	reader kube.Reader
	// stored is what the management cluster has. files becomes what it would have after an apply, as far as a plan needs it.
	stored, files *manifests.Set
	inventories   map[client.ObjectKey]cluster.Inventory
	gaps          []manifests.Problem
	unjudged      []string
	// mu guards the two Sets while Clusters are read in parallel.
	mu sync.Mutex
	// crds and kinds hold functions that read once.
	crds, kinds sync.Map
}

func newRemote(c client.Reader, files *manifests.Set) *remote {
	return &remote{client: c, reader: kube.Snapshot(c), stored: manifests.NewSet(), files: files, inventories: map[client.ObjectKey]cluster.Inventory{}}
}

func (r *remote) read(ctx context.Context) error {
	for _, step := range []func(context.Context) error{r.applyClusters, r.applyClasses, r.readClassesInUse, r.readTemplates, r.readUsers, r.readMachines, r.compareUnmanaged, r.findUnjudged} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("reading the management cluster: %w", err)
		}
	}
	return nil
}

// get returns nil for an object that does not exist.
func (r *remote) get(ctx context.Context, kind schema.GroupVersionKind, key client.ObjectKey) (*unstructured.Unstructured, error) {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(kind)
	if err := r.client.Get(ctx, key, o); apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return o, nil
}

// copyStored puts a stored object into some Sets.
func (r *remote) copyStored(ctx context.Context, kind schema.GroupVersionKind, key client.ObjectKey, into ...*manifests.Set) error {
	o, err := r.get(ctx, kind, key)
	for _, s := range into {
		if o != nil && !s.Unread.Has(manifests.Title(kind.Kind, key)) {
			s.Put(storedFile, o)
		}
	}
	return err
}

// applied returns the stored object of a manifest, or nil, and what an apply would make of it. refused says why it would make nothing.
func (r *remote) applied(ctx context.Context, manifest *unstructured.Unstructured) (stored, result *unstructured.Unstructured, refused, err error) {
	kind, err := r.kind(ctx, manifest.GroupVersionKind())
	if kind == nil {
		return nil, nil, fmt.Errorf("the management cluster does not serve %s in %s; install its provider, or use a version that it has", manifest.GetKind(), manifest.GetAPIVersion()), err
	}
	if stored, err = r.get(ctx, manifest.GroupVersionKind(), client.ObjectKeyFromObject(manifest)); err == nil {
		result, refused = kind.Apply(stored, manifest)
	}
	return stored, result, refused, err
}

// apply puts a Cluster or a ClusterClass into both Sets.
func (r *remote) apply(ctx context.Context, file string, manifest *unstructured.Unstructured) error {
	stored, result, refused, err := r.applied(ctx, manifest)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case err != nil:
	case refused != nil:
		r.files.Refuse(file, manifest, refused)
	case stored != nil:
		r.stored.Put(storedFile, stored)
		fallthrough
	default:
		r.files.Put(file, result)
	}
	return err
}

func (r *remote) applyClusters(ctx context.Context) error {
	sources := slices.Collect(maps.Values(r.files.Clusters))
	errs := make([]error, len(sources))
	inParallel(ctx, len(sources), func(i int) { errs[i] = r.apply(ctx, sources[i].File, sources[i].Written) })
	return cmp.Or(errs...)
}

func (r *remote) applyClasses(ctx context.Context) error {
	for _, key := range sortedKeys(r.files.Classes) {
		if err := r.apply(ctx, r.files.Classes[key].File, r.files.Classes[key].Written); err != nil {
			return err
		}
	}
	return nil
}

// readClassesInUse adds the ClusterClasses that no file has, but that a Cluster names or that use a template of the files.
func (r *remote) readClassesInUse(ctx context.Context) error {
	wanted := sets.New[client.ObjectKey]()
	for _, s := range []*manifests.Set{r.stored, r.files} {
		for _, c := range s.Clusters {
			wanted.Insert(c.Object.GetClassKey())
		}
	}
	// A template outside Cluster API's groups may have nothing to do with it, so the user need not be allowed to list that namespace's ClusterClasses.
	hasClusterAPITemplate := map[string]bool{}
	for key := range r.files.Templates {
		hasClusterAPITemplate[key.Namespace] = hasClusterAPITemplate[key.Namespace] || isClusterAPIs(key)
	}
	for namespace, needed := range hasClusterAPITemplate {
		list := &clusterv1.ClusterClassList{}
		err := r.client.List(ctx, list, client.InNamespace(namespace))
		mayIgnore := !needed && apierrors.IsForbidden(err)
		if err != nil && !mayIgnore {
			return err
		}
		for _, class := range list.Items {
			if slices.ContainsFunc(familyReferences(&class), func(ref corev1.ObjectReference) bool { return r.files.Templates[manifests.KeyOf(ref)] != nil }) {
				wanted.Insert(client.ObjectKeyFromObject(&class))
			}
		}
	}
	for _, key := range sortedKeys(wanted) {
		family, err := r.reader.Family(ctx, key)
		if family.Base != nil {
			key.Name = family.Base.Name
		}
		if err == nil && key.Name != "" && r.files.Classes[key] == nil {
			err = r.copyStored(ctx, clusterv1.GroupVersion.WithKind(clusterv1.ClusterClassKind), key, r.stored, r.files)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readTemplates gives each side the templates of its ClusterClasses. One that an apply would leave as it is comes from the
// management cluster, with all that its provider has defaulted.
func (r *remote) readTemplates(ctx context.Context) error {
	for _, s := range []*manifests.Set{r.stored, r.files} {
		done := sets.New[manifests.TemplateKey]()
		for _, class := range sortedKeys(s.Classes) {
			for _, ref := range familyReferences(s.Classes[class].Object) {
				if key := manifests.KeyOf(ref); !done.Has(key) {
					done.Insert(key)
					if err := r.readTemplate(ctx, s, ref); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

func (r *remote) readTemplate(ctx context.Context, s *manifests.Set, ref corev1.ObjectReference) error {
	key := manifests.KeyOf(ref)
	if source := s.Templates[key]; source != nil {
		switch stored, result, refused, err := r.applied(ctx, source.Written); {
		case err != nil:
			return err
		case refused != nil:
			s.Refuse(source.File, source.Written, refused)
			return nil
		case stored == nil || !reflect.DeepEqual(stored.Object["spec"], result.Object["spec"]):
			s.Put(source.File, result)
			return nil
		}
	}
	return r.copyStored(ctx, ref.GroupVersionKind(), key.ObjectKey, s)
}

// readUsers adds the Clusters that no file has, but that an edited ClusterClass reaches.
func (r *remote) readUsers(ctx context.Context) error {
	for _, key := range sortedKeys(r.stored.Classes) {
		was, is := r.stored.Classes[key].Object, r.files.Classes[key]
		if is == nil || reflect.DeepEqual(contentsOf(was, r.stored), contentsOf(is.Object, r.files)) {
			continue
		}
		names, err := r.reader.DerivedNames(ctx, was)
		if err != nil {
			return err
		}
		users, err := r.reader.Users(ctx, key.Namespace, append(names, key.Name)...)
		if apierrors.IsForbidden(err) {
			r.gaps = append(r.gaps, is.Problems("you may not list the Clusters of every namespace, so only those in the files are planned for this edit")...)
		} else if err != nil {
			return err
		}
		for _, user := range users {
			if key := client.ObjectKeyFromObject(&user); r.files.Clusters[key] == nil {
				if err := r.copyStored(ctx, clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind), key, r.stored, r.files); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (r *remote) readMachines(ctx context.Context) (err error) {
	for key, c := range r.stored.Clusters {
		r.inventories[key], err = r.reader.Inventory(ctx, c.Object)
		if err != nil {
			return err
		}
	}
	return nil
}

// compareUnmanaged finds the objects outside a topology that an apply would change.
func (r *remote) compareUnmanaged(ctx context.Context) error {
	for _, title := range slices.Sorted(maps.Keys(r.files.Unmanaged)) {
		source := r.files.Unmanaged[title]
		switch stored, result, refused, err := r.applied(ctx, source.Written); {
		case apierrors.IsForbidden(err):
			r.gaps = append(r.gaps, source.Problems("you may not read it, so the plan cannot tell whether it changes")...)
		case err != nil:
			return err
		case refused != nil || stored != nil && !reflect.DeepEqual(stored.Object["spec"], result.Object["spec"]):
			r.gaps = append(r.gaps, source.Problems(outsideTopology)...)
		}
	}
	return nil
}

// findUnjudged lists the Clusters that may have had a file beside these.
func (r *remote) findUnjudged(ctx context.Context) error {
	namespaces := sets.New[string]()
	for key := range sets.KeySet(r.files.Clusters).Union(sets.KeySet(r.files.Classes)) {
		namespaces.Insert(key.Namespace)
	}
	for _, namespace := range sets.List(namespaces) {
		list := &clusterv1.ClusterList{}
		if err := r.client.List(ctx, list, client.InNamespace(namespace)); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
		for _, c := range list.Items {
			if key := client.ObjectKeyFromObject(&c); r.files.Clusters[key] == nil || r.files.Clusters[key].File == storedFile {
				r.unjudged = append(r.unjudged, key.String())
			}
		}
	}
	return nil
}

func once[K comparable, V any](known *sync.Map, key K, read func() (V, error)) (V, error) {
	first, _ := known.LoadOrStore(key, sync.OnceValues(read))
	return first.(func() (V, error))()
}

func (r *remote) crd(ctx context.Context, name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	return once(&r.crds, name, func() (*apiextensionsv1.CustomResourceDefinition, error) {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		return crd, r.client.Get(ctx, client.ObjectKey{Name: name}, crd)
	})
}

// kind returns nil for one that is not served.
func (r *remote) kind(ctx context.Context, gvk schema.GroupVersionKind) (*merge.Kind, error) {
	return once(&r.kinds, gvk, func() (*merge.Kind, error) {
		crd, err := r.crd(ctx, contract.CalculateCRDName(gvk.Group, gvk.Kind))
		for _, version := range crd.Spec.Versions {
			if version.Name == gvk.Version && version.Served && version.Schema != nil {
				return merge.NewKind(version.Schema.OpenAPIV3Schema)
			}
		}
		return nil, client.IgnoreNotFound(err)
	})
}
