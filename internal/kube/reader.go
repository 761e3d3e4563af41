package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/lru"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/cluster-api/util/index"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusterclasses;clusters;machinedeployments;machinesets;machines,verbs=get;list;watch

// Reader finds the objects that belong together. What it returns may be the cache's own: copy before changing.
type Reader struct {
	client.Reader
	// indexed says that Reader is a cache, and namespace is the only one that it holds, unless that is empty.
	indexed   bool
	namespace string
	// uncached reads the kinds that are not worth a watch, and memory holds templates' digests, CRDs' schemas and some machines' specs.
	uncached client.Reader
	memory   *lru.Cache
	// snapshot is nil unless the Reader is a Snapshot.
	snapshot *snapshot
}

// Direct returns a Reader that needs no index.
func Direct(r client.Reader) Reader {
	return Reader{Reader: r, uncached: r, memory: lru.New(maxDigests)}
}

// In returns a Reader that can read a namespace. Admission is also asked about Clusters outside the one that is cached.
func (r Reader) In(namespace string) Reader {
	if r.namespace != "" && r.namespace != namespace {
		r.Reader, r.indexed, r.namespace = r.uncached, false, ""
	}
	return r
}

// maxDigests is four for each MachineDeployment of a large fleet that is rolling.
const maxDigests = 20000

// Inventory reads a Cluster's live objects.
func (r Reader) Inventory(ctx context.Context, object *clusterv1.Cluster) (cluster.Inventory, error) {
	if object.Name == "" {
		return cluster.Inventory{}, nil // it is yet to be generated
	}
	if s := r.snapshot; s != nil {
		all, err := remember(&s.mu, s.namespaces, object.Namespace, func() (map[string]cluster.Inventory, error) { return r.inventories(ctx, object.Namespace) })
		return all[object.Name], err
	}
	r = r.In(object.Namespace)
	var of client.ListOption = client.MatchingLabels{clusterv1.ClusterNameLabel: object.Name}
	if r.indexed {
		of = client.MatchingFields{byCluster: object.Name}
	}
	var (
		deployments clusterv1.MachineDeploymentList
		machineSets clusterv1.MachineSetList
		machines    clusterv1.MachineList
	)
	// Owners come first, so that what they own is at least as new.
	for _, list := range []client.ObjectList{&deployments, &machineSets, &machines} {
		if err := r.List(ctx, list, client.InNamespace(object.Namespace), of, client.UnsafeDisableDeepCopy); err != nil {
			return cluster.Inventory{}, err
		}
	}
	for i := range deployments.Items {
		deployments.Items[i] = *marks.Migrate(&deployments.Items[i])
	}
	return cluster.Inventory{Machines: machines.Items, Deployments: deployments.Items, Sets: machineSets.Items}, nil
}

// Users lists the Clusters, of every namespace, that name one of these ClusterClasses.
func (r Reader) Users(ctx context.Context, namespace string, names ...string) ([]clusterv1.Cluster, error) {
	if !r.indexed {
		return r.findUsers(ctx, namespace, names)
	}
	var users []clusterv1.Cluster
	for _, name := range names {
		list := &clusterv1.ClusterList{}
		if err := r.List(ctx, list, client.MatchingFields{index.ClusterClassRefPath: namespace + "/" + name}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, err
		}
		users = append(users, list.Items...)
	}
	return users, nil
}

// Selected lists the Clusters that go first, by namespace and name. One that is being deleted is not among them.
func (r Reader) Selected(ctx context.Context, staging *placement.Staging) (selected []clusterv1.Cluster, err error) {
	for _, namespace := range staging.Namespaces {
		list := &clusterv1.ClusterList{}
		if err := r.In(namespace).List(ctx, list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: staging.Selector}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, err
		}
		slices.SortFunc(list.Items, func(a, b clusterv1.Cluster) int { return cmp.Compare(a.Name, b.Name) })
		selected = append(selected, list.Items...)
	}
	return slices.DeleteFunc(selected, func(c clusterv1.Cluster) bool { return !c.DeletionTimestamp.IsZero() }), nil
}

// findUsers reads every Cluster, a page at a time.
func (r Reader) findUsers(ctx context.Context, namespace string, names []string) (users []clusterv1.Cluster, err error) {
	for next, more := "", len(names) > 0; more; more = next != "" {
		page := &clusterv1.ClusterList{}
		if err := r.List(ctx, page, client.Limit(pageSize), client.Continue(next)); err != nil {
			return nil, err
		}
		for _, cluster := range page.Items {
			if key := cluster.GetClassKey(); key.Namespace == namespace && slices.Contains(names, key.Name) {
				trim(&cluster)
				users = append(users, cluster)
			}
		}
		next = page.Continue
	}
	return users, nil
}

// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=kubeadmcontrolplanes,verbs=get;list;watch

// ControlPlane reads a Cluster's control plane. It returns nil if there is none that faultline can move, so
// faultline also runs where those kinds are not installed.
func (r Reader) ControlPlane(ctx context.Context, object *clusterv1.Cluster) (*cluster.ControlPlane, error) {
	ref := object.Spec.ControlPlaneRef
	key := client.ObjectKey{Namespace: object.Namespace, Name: ref.Name}
	kind, known := cluster.KindNamed(ref.Kind)
	switch {
	case !known || ref.APIGroup != kind.Group:
		return nil, nil
	case kind.Kind == cluster.Kubeadm.Kind:
		kcp := &controlplanev1.KubeadmControlPlane{}
		if err := r.Get(ctx, key, kcp, client.UnsafeDisableDeepCopy); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		return cluster.FromKubeadm(kcp), nil
	}
	var u *unstructured.Unstructured
	var err error
	if kind.Version == "" {
		u, err = r.Referenced(ctx, object.Namespace, ref)
	} else {
		u, err = external.Get(ctx, r.uncached, &corev1.ObjectReference{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: key.Namespace, Name: key.Name})
	}
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil, nil
	} else if u == nil {
		return nil, err
	}
	return cluster.FromUnstructured(kind, u)
}

// Referenced reads a provider's object, without the cache. It returns nil if there is none.
func (r Reader) Referenced(ctx context.Context, namespace string, ref clusterv1.ContractVersionedObjectReference) (*unstructured.Unstructured, error) {
	if !ref.IsDefined() {
		return nil, nil
	}
	o, err := external.GetObjectFromContractVersionedRef(ctx, r.uncached, ref, namespace)
	return o, client.IgnoreNotFound(err)
}

// InfrastructureSpec returns the spec of a Machine's infrastructure machine as it was first read, or nil if there is none.
// What a machine was created with does not change.
func (r Reader) InfrastructureSpec(ctx context.Context, m *clusterv1.Machine) (json.RawMessage, error) {
	if known, found := r.memory.Get(m.UID); found && m.UID != "" {
		return known.(json.RawMessage), nil
	}
	machine, err := r.Referenced(ctx, m.Namespace, m.Spec.InfrastructureRef)
	if machine == nil {
		return nil, err
	}
	spec, err := json.Marshal(machine.Object["spec"])
	r.memory.Add(m.UID, json.RawMessage(spec))
	return spec, err
}
