package cluster

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// ControlPlaneKind is a kind of control plane that faultline can rebalance, since it removes a marked Machine first.
type ControlPlaneKind struct {
	// Its Version is empty if any will do.
	schema.GroupVersionKind
	// AfterPath is where its spec has the time before which Machines are replaced. A kind that has none is moved by its replicas.
	AfterPath []string
	// PicksAtRandom says that it chooses a new Machine's domain by chance, so that faultline must choose instead.
	PicksAtRandom bool
	// Tested says what it has been tested against, for the manual.
	Tested string
}

// The kinds that faultline can rebalance.
var (
	Kubeadm = ControlPlaneKind{
		GroupVersionKind: controlplanev1.GroupVersion.WithKind("KubeadmControlPlane"), AfterPath: []string{"spec", "rollout", "after"},
		Tested: "The real controller, with Machines",
	}
	K3s = ControlPlaneKind{
		GroupVersionKind: controlplanev1.GroupVersion.WithKind("KThreesControlPlane"), AfterPath: []string{"spec", "rolloutAfter"},
		// The provider's source was read at 7ed944f.
		Tested: "Its CRD. The controller was only read",
	}
	RKE2 = ControlPlaneKind{
		GroupVersionKind: schema.GroupVersionKind{Group: controlplanev1.GroupVersion.Group, Kind: "RKE2ControlPlane"},
		// The provider's source was read at c8a3286.
		Tested: "Its CRD and a simulation. The controller was only read",
	}
	Talos = ControlPlaneKind{
		GroupVersionKind: schema.GroupVersionKind{Group: controlplanev1.GroupVersion.Group, Kind: "TalosControlPlane"}, PicksAtRandom: true,
		// The provider's source was read at 97b33e7.
		Tested: "A simulation. The controller was only read, and has no template for a ClusterClass",
	}

	ControlPlaneKinds = []ControlPlaneKind{Kubeadm, K3s, RKE2, Talos}
)

// KindNamed returns the kind of control plane of that name, if faultline knows it.
func KindNamed(name string) (ControlPlaneKind, bool) {
	if i := slices.IndexFunc(ControlPlaneKinds, func(k ControlPlaneKind) bool { return k.Kind == name }); i >= 0 {
		return ControlPlaneKinds[i], true
	}
	return ControlPlaneKind{}, false
}

// ByReplicas reports whether one of its Machines is replaced by one replica more, and then one less.
func (k ControlPlaneKind) ByReplicas() bool { return k.Kind != "" && k.AfterPath == nil }

// ControlPlaneKind returns the kind of the Cluster's control plane, if faultline knows it.
func (s *State) ControlPlaneKind() (ControlPlaneKind, bool) {
	return KindNamed(s.ControlPlaneKindName())
}

// ControlPlaneKindName returns the kind of control plane that the ClusterClass gives the Cluster.
func (s *State) ControlPlaneKindName() string {
	return strings.TrimSuffix(s.ClusterClass.Spec.ControlPlane.TemplateRef.Kind, clusterv1.TemplateSuffix)
}

// AfterPatch is the merge patch that sets the rollout time, or removes it for the zero time.
func (k ControlPlaneKind) AfterPatch(after time.Time) map[string]any {
	last := len(k.AfterPath) - 1
	patch := map[string]any{k.AfterPath[last]: metav1.NewTime(after)}
	for _, name := range slices.Backward(k.AfterPath[:last]) {
		patch = map[string]any{name: patch}
	}
	return patch
}

// ControlPlane is what faultline reads of a control plane's object.
type ControlPlane struct {
	Kind ControlPlaneKind
	metav1.ObjectMeta
	controlplane.Status
	// After is its rollout.after.
	After time.Time
	// Unconfirmed is nil unless no reconcile of the present spec is known to have succeeded.
	Unconfirmed *MemberSpec
}

// MemberSpec is the version and the machine template that a control plane asks for.
type MemberSpec struct{ Version, Template string }

// FromKubeadm reads a KubeadmControlPlane.
func FromKubeadm(kcp *controlplanev1.KubeadmControlPlane) *ControlPlane {
	var unconfirmed *MemberSpec
	if kcp.Status.ObservedGeneration != kcp.Generation {
		unconfirmed = &MemberSpec{Version: kcp.Spec.Version, Template: kcp.Spec.MachineTemplate.Spec.InfrastructureRef.Name}
	}
	return &ControlPlane{Kind: Kubeadm, Unconfirmed: unconfirmed, ObjectMeta: kcp.ObjectMeta, After: kcp.Spec.Rollout.After.Time, Status: controlplane.Status{
		Observed:      kcp.Generation == observedGeneration(kcp.Status.ObservedGeneration, kcp.Status.Conditions),
		RollingOut:    conditions.IsTrue(kcp, clusterv1.RollingOutCondition),
		Replicas:      ptr.Deref(kcp.Spec.Replicas, 0),
		UpToDate:      ptr.Deref(kcp.Status.UpToDateReplicas, 0),
		EtcdUnhealthy: conditions.IsFalse(kcp, controlplanev1.KubeadmControlPlaneEtcdClusterHealthyCondition),
	}}
}

// FromUnstructured reads a control plane of any other kind that faultline knows.
func FromUnstructured(kind ControlPlaneKind, u *unstructured.Unstructured) (*ControlPlane, error) {
	var read struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     struct {
			Replicas     int32       `json:"replicas"`
			RolloutAfter metav1.Time `json:"rolloutAfter"`
		} `json:"spec"`
		Status struct {
			ObservedGeneration int64              `json:"observedGeneration"`
			UpToDateReplicas   *int32             `json:"upToDateReplicas"`
			UpdatedReplicas    *int32             `json:"updatedReplicas"`
			Conditions         []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &read); err != nil {
		return nil, err
	}
	kind.Version = u.GroupVersionKind().Version
	isFalse := func(name string) bool { return meta.IsStatusConditionFalse(read.Status.Conditions, name) }
	c := &ControlPlane{Kind: kind, ObjectMeta: read.Metadata, After: read.Spec.RolloutAfter.Time, Status: controlplane.Status{
		Observed:      read.Status.ObservedGeneration == read.Metadata.Generation,
		RollingOut:    meta.IsStatusConditionTrue(read.Status.Conditions, clusterv1.RollingOutCondition) || isFalse("MachinesSpecUpToDate"),
		Replicas:      read.Spec.Replicas,
		UpToDate:      ptr.Deref(cmp.Or(read.Status.UpToDateReplicas, read.Status.UpdatedReplicas), 0),
		EtcdUnhealthy: isFalse("EtcdClusterHealthyCondition") || isFalse("EtcdClusterHealthy"),
	}}
	if kind.Kind == Talos.Kind && cmp.Or(read.Status.UpToDateReplicas, read.Status.UpdatedReplicas) == nil {
		c.UpToDate = c.Replicas // its condition alone tells of outdated Machines
	}
	return c, nil
}

// ForEngine reads a control plane's marks. A replacement that cannot be read counts as none, and so is removed. It returns nil for nil.
func (c *ControlPlane) ForEngine() *controlplane.Object {
	if c == nil {
		return nil
	}
	replacement, _ := marks.ReadJSON[controlplane.Replacement](c.Annotations, marks.Replacing)
	return &controlplane.Object{Status: c.Status, Paused: annotations.HasPaused(c), Labelled: c.Labels[marks.PlacesMembers] != "", Marks: controlplane.Marks{
		After: c.After, Domains: c.Annotations[api.RebalancingAnnotation], Replacement: replacement,
	}}
}

// ControlPlaneAnnotations returns the annotations that hold a control plane's marks, with "" for one that is to be absent.
func ControlPlaneAnnotations(m controlplane.Marks) map[string]string {
	wanted := map[string]string{api.RebalancingAnnotation: m.Domains, marks.Replacing: ""}
	if r := m.Replacement; r.Phase != "" {
		for _, t := range []*time.Time{&r.Since, &r.After, &r.Previous} {
			*t = t.UTC().Truncate(time.Second)
		}
		wanted[marks.Replacing] = marks.JSON(r)
	}
	return wanted
}

// Has reports whether the control plane has these marks already.
func (c *ControlPlane) Has(m controlplane.Marks) bool {
	for key, value := range ControlPlaneAnnotations(m) {
		if c.Annotations[key] != value {
			return false
		}
	}
	return c.After.Equal(m.After)
}

// AsMembers reads the control plane's Machines for its engine. stale names those that were created from an earlier definition of their domain.
func AsMembers(machines []*clusterv1.Machine, stale sets.Set[string]) []controlplane.Member {
	members := make([]controlplane.Member, len(machines))
	for i, m := range machines {
		members[i] = controlplane.Member{
			Name: m.Name, Domain: m.Spec.FailureDomain, CreatedAt: m.CreationTimestamp.Time, Stale: stale.Has(m.Name),
			Available: IsAvailable(m), UnavailableSince: UnavailableSince(m), Silent: IsSilent(m), Deleting: !m.DeletionTimestamp.IsZero(),
			Outdated: IsOutdated(m), MarkedByUs: IsMarkedByUs(m), MarkedByUser: IsMarked(m) && !IsMarkedByUs(m), ReplacementRequested: IsReplacementRequested(m),
		}
	}
	return members
}

// OfferedDomains returns the domains that the infrastructure provider offers a Cluster's control plane, sorted.
func OfferedDomains(object *clusterv1.Cluster) (offered []string) {
	for _, domain := range object.Status.FailureDomains {
		if ptr.Deref(domain.ControlPlane, false) {
			offered = append(offered, domain.Name)
		}
	}
	slices.Sort(offered)
	return offered
}

// ControlPlaneAwaitsUpgrade reports whether Cluster API withholds the topology's version from the control plane, so that a request for a Machine would have no effect.
func (s *State) ControlPlaneAwaitsUpgrade() bool {
	isUpgraded := func(m *clusterv1.Machine) bool { return m.Spec.Version == s.Cluster.Spec.Topology.Version }
	return conditions.GetReason(s.Cluster, clusterv1.ClusterTopologyReconciledCondition) == clusterv1.ClusterTopologyReconciledClusterUpgradingReason &&
		!slices.ContainsFunc(s.Live.Members(), isUpgraded) && s.ControlPlaneUpgradeStep() == ""
}

// ControlPlaneUpgradeStep returns the version of the present step of an upgrade, if a member can be replaced at that version. A chained upgrade
// may wait for the workers for days. rollout.after works meanwhile, but the topology's replicas do not reach the control plane.
func (s *State) ControlPlaneUpgradeStep() string {
	if kind, _ := s.ControlPlaneKind(); kind.ByReplicas() {
		return ""
	}
	return s.Cluster.Annotations[clusterv1.ClusterTopologyUpgradeStepAnnotation]
}
