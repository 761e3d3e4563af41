package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/plan/manifests"
	"github.com/capi-faultline/faultline/internal/words"
)

// input is the objects as they will be and as they were.
type input struct {
	// earlier is nil where there is nothing to compare with.
	files, earlier *manifests.Set
	// remote is nil unless earlier is a management cluster's.
	remote *remote
	// unreadable is what could not be opened. Any Cluster might be in there, so nothing is planned.
	unreadable []manifests.Problem
	gaps       []manifests.Problem
}

func read(ctx context.Context, o Options) (in input, err error) {
	how := manifests.Options{Stdin: o.Stdin, Namespace: o.Namespace, Exclude: o.Exclude}
	in.files, in.unreadable = manifests.Read(ctx, o.Files, how)
	found := len(in.files.Clusters) + len(in.files.Classes) + len(in.files.Problems)
	switch {
	case o.Live != nil && len(in.unreadable) == 0:
		found += len(in.files.Templates) + len(in.files.Unmanaged)
		in.remote = newRemote(o.Live, in.files)
		err = in.remote.read(ctx)
		in.earlier, in.gaps = in.remote.stored, in.remote.gaps
	case len(o.From) > 0:
		var unreadable []manifests.Problem
		how.Earlier = true
		in.earlier, unreadable = manifests.Read(ctx, o.From, how)
		in.unreadable, found = append(in.unreadable, unreadable...), found+len(in.earlier.Clusters)
		if e := in.earlier; len(e.Clusters)+len(e.Classes)+len(e.Templates)+len(e.Problems)+len(unreadable) == 0 {
			in.gaps = append(in.gaps, manifests.Problem{File: words.List(o.From), Message: "it holds nothing of Cluster API's, so every Cluster counts as new"})
		}
		if len(in.files.Clusters)+len(in.earlier.Clusters)+len(in.files.Problems)+len(in.unreadable) == 0 {
			in.gaps = append(in.gaps, manifests.Problem{File: words.List(o.Files), Message: "it holds no Cluster; pass the Clusters too, or use --live"})
		}
		in.gaps = append(in.gaps, in.earlier.Kustomizations()...)
	}
	if in.earlier != nil {
		// These are no refusals, or the edit that mends a file could never pass.
		in.gaps = append(in.gaps, in.earlier.BlameKustomize(in.earlier.Problems)...)
	}
	if err == nil && found+len(in.unreadable) == 0 {
		err = fmt.Errorf("%s holds no Cluster and no ClusterClass; name the files or folders that do with -f, or pass the output of the tool that makes them to -f -", words.List(o.Files))
	}
	return in, err
}

// edit is a management cluster before and after the files are applied.
type edit struct {
	// before is nil where there is nothing to compare with.
	before, after *management
}

func (in input) install(ctx context.Context) (e edit) {
	if in.earlier != nil {
		borrowed := sets.New[string]()
		if in.remote == nil {
			borrowed = borrow(in.earlier, in.files)
		}
		e.before = install(ctx, in.earlier, nil, in.remote)
		e.before.borrowed = borrowed
	}
	e.after = install(ctx, in.files, e.before, in.remote)
	return e
}

// borrow takes a ClusterClass or a template that the earlier files lack to have been as it is now.
func borrow(earlier, files *manifests.Set) sets.Set[string] {
	borrowed := sets.New[string]()
	for key, template := range files.Templates {
		if title := manifests.Title(key.Kind, key.ObjectKey); earlier.Templates[key] == nil && !earlier.Unread.Has(title) {
			earlier.Templates[key] = template
			borrowed.Insert(title)
		}
	}
	for key, class := range files.Classes {
		if title := manifests.Title(clusterv1.ClusterClassKind, key); earlier.Classes[key] == nil && !earlier.Unread.Has(title) {
			earlier.Classes[key] = class
			borrowed.Insert(title)
		}
	}
	return borrowed
}

// keys lists the Clusters to plan. One that may be in a file that could not be read is not taken as deleted.
func (e edit) keys() []client.ObjectKey {
	keys := sets.KeySet(e.after.files.Clusters)
	if e.before != nil {
		for key := range e.before.files.Clusters {
			if !e.after.files.Partial && !e.after.files.Unread.Has(manifests.Title(clusterv1.ClusterKind, key)) {
				keys.Insert(key)
			}
		}
	}
	return sortedKeys(keys)
}

func sortedKeys[V any, M ~map[client.ObjectKey]V](m M) []client.ObjectKey {
	return slices.SortedFunc(maps.Keys(m), func(a, b client.ObjectKey) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

// isUnchanged reports whether a Cluster is as it was, with all that it is made from.
func (e edit) isUnchanged(key client.ObjectKey) bool {
	if e.before == nil {
		return false
	}
	was, is := e.before.files.Clusters[key], e.after.files.Clusters[key]
	return was != nil && is != nil && sameCluster(was.Object, is.Object) && e.sameClass(is.Object)
}

func (e edit) sameClass(cluster *clusterv1.Cluster) bool {
	was, is := e.before.contents[cluster.GetClassKey()], e.after.contents[cluster.GetClassKey()]
	return !cluster.Spec.Topology.IsDefined() || was != nil && reflect.DeepEqual(was, is)
}

func sameCluster(a, b *clusterv1.Cluster) bool {
	a, b = asApplied(a), asApplied(b)
	return maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations) && reflect.DeepEqual(a.Spec, b.Spec)
}
