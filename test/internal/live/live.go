// Package live reads a Cluster's real objects, independently of faultline's own code, for the tests and the demo.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinedeployment/mdutil"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ControlPlane is the name of the control plane among the groups of Machines.
const ControlPlane = "control-plane"

// PoolLabel names the pool of an entry, a MachineDeployment or a Machine.
const PoolLabel = "capi-faultline.github.io/pool"

// State is a Cluster with what Cluster API has made of it.
type State struct {
	Cluster      clusterv1.Cluster
	ControlPlane controlplanev1.KubeadmControlPlane
	// Deployments, Sets and Machines are keyed by group: ControlPlane, or the name in the topology.
	Deployments map[string]clusterv1.MachineDeployment
	Sets        map[string][]*clusterv1.MachineSet
	Machines    map[string][]clusterv1.Machine
	// Files are the manifests that had been applied, where the reader knows them.
	Files string
}

// Read reads owners before what they own, so that what they own is at least as new.
func Read(ctx context.Context, c client.Client, key client.ObjectKey) (*State, error) {
	s := &State{Deployments: map[string]clusterv1.MachineDeployment{}, Sets: map[string][]*clusterv1.MachineSet{}, Machines: map[string][]clusterv1.Machine{}}
	if err := c.Get(ctx, key, &s.Cluster); err != nil {
		return nil, err
	}
	if ref := s.Cluster.Spec.ControlPlaneRef; ref.IsDefined() {
		// One of another kind is read as far as it has the same fields. Its version comes from the client's
		// memory: Cluster API's helper would have the API server decode a large CRD on every poll.
		mapping, err := c.RESTMapper().RESTMapping(ref.GroupKind())
		if err != nil {
			return nil, err
		}
		controlPlane := &unstructured.Unstructured{}
		controlPlane.SetGroupVersionKind(mapping.GroupVersionKind)
		if err := c.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: ref.Name}, controlPlane); err != nil {
			return nil, err
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(controlPlane.Object, &s.ControlPlane); err != nil {
			return nil, err
		}
	}
	var (
		deployments clusterv1.MachineDeploymentList
		sets        clusterv1.MachineSetList
		machines    clusterv1.MachineList
	)
	for _, list := range []client.ObjectList{&deployments, &sets, &machines} {
		if err := c.List(ctx, list, client.InNamespace(key.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: key.Name}); err != nil {
			return nil, err
		}
	}
	for _, md := range deployments.Items {
		s.Deployments[Group(&md)] = md
	}
	for _, set := range sets.Items {
		s.Sets[Group(&set)] = append(s.Sets[Group(&set)], &set)
	}
	slices.SortStableFunc(machines.Items, func(a, b clusterv1.Machine) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, m := range machines.Items {
		s.Machines[Group(&m)] = append(s.Machines[Group(&m)], m)
	}
	return s, nil
}

// Group returns the group of a Machine, MachineSet or MachineDeployment.
func Group(o metav1.Object) string {
	return cmp.Or(o.GetLabels()[clusterv1.ClusterTopologyMachineDeploymentNameLabel], ControlPlane)
}

// Seen returns nil once the topology controller has seen the Cluster's present spec. It may be in the middle of an upgrade.
func (s *State) Seen() error {
	c := meta.FindStatusCondition(s.Cluster.Status.Conditions, clusterv1.ClusterTopologyReconciledCondition)
	if c == nil || c.ObservedGeneration != s.Cluster.Generation {
		return errors.New("the topology has not been reconciled")
	}
	return nil
}

// Rendered returns nil once the topology controller has carried out the Cluster's present spec.
func (s *State) Rendered() error {
	c := meta.FindStatusCondition(s.Cluster.Status.Conditions, clusterv1.ClusterTopologyReconciledCondition)
	switch {
	case s.Seen() != nil:
		return s.Seen()
	case c.Status != metav1.ConditionTrue:
		return fmt.Errorf("the topology is not reconciled: %s: %s", c.Reason, c.Message)
	case s.ControlPlane.Name == "":
		return errors.New("there is no control plane")
	case len(s.Deployments) != len(s.Cluster.Spec.Topology.Workers.MachineDeployments):
		return fmt.Errorf("there are %d MachineDeployments", len(s.Deployments))
	}
	return nil
}

// Settled returns nil once no pool moves and every group has just its replicas, all available and up to date.
func (s *State) Settled() error {
	if err := s.Rendered(); err != nil {
		return err
	}
	for _, e := range s.Cluster.Spec.Topology.Workers.MachineDeployments {
		if move, moving := e.Metadata.Annotations["capi-faultline.github.io/move"]; moving && !strings.Contains(move, `"Kept"`) {
			return fmt.Errorf("%s is in a move: %s", e.Name, move)
		}
	}
	var errs []error
	// That of a real workload cluster has no Machines, and no controller.
	if cp := s.ControlPlane; s.Cluster.Spec.ControlPlaneRef.Kind != "LocalControlPlane" {
		errs = append(errs, s.groupSettled(ControlPlane, seen(cp.Generation, cp.Status.ObservedGeneration, cp.Status.Conditions), cp.Spec.Replicas, cp.Status.UpToDateReplicas, cp.Status.AvailableReplicas))
	}
	for name, md := range s.Deployments {
		errs = append(errs, s.groupSettled(name, seen(md.Generation, md.Status.ObservedGeneration, md.Status.Conditions), md.Spec.Replicas, md.Status.UpToDateReplicas, md.Status.AvailableReplicas))
		errs = append(errs, s.inCurrentSet(name, &md))
	}
	for name := range s.Machines {
		if _, ok := s.Deployments[name]; !ok && name != ControlPlane {
			errs = append(errs, fmt.Errorf("%s still has Machines", name))
		}
	}
	return errors.Join(errs...)
}

// inCurrentSet returns nil if a group's Machines all have its MachineDeployment's template. No status tells that at once:
// the MachineDeployment reports a new generation before other controllers update the Machines' conditions and the counters.
func (s *State) inCurrentSet(name string, md *clusterv1.MachineDeployment) error {
	current, _, _, _ := mdutil.FindNewAndOldMachineSets(md, s.Sets[name], metav1.Now())
	for _, m := range s.Machines[name] {
		if current == nil || !format.MustEqualValue(current.Name, m.Labels[clusterv1.MachineSetNameLabel]) {
			return fmt.Errorf("the Machine %s of %s is outdated", m.Name, name)
		}
	}
	return nil
}

// seen also reads a condition, because Cluster API can leave status.observedGeneration behind for good after a failed reconcile.
func seen(generation, observed int64, conditions []metav1.Condition) bool {
	c := meta.FindStatusCondition(conditions, clusterv1.RollingOutCondition)
	return observed == generation || c != nil && c.ObservedGeneration == generation && c.Status == metav1.ConditionFalse
}

func (s *State) groupSettled(name string, observed bool, replicas, upToDate, available *int32) error {
	want, machines := ptr.Deref(replicas, 0), s.Machines[name]
	behind := slices.ContainsFunc(machines, func(m clusterv1.Machine) bool {
		return !m.DeletionTimestamp.IsZero() || !meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.MachineUpToDateCondition)
	})
	if !observed {
		return fmt.Errorf("the spec of %s has not been reconciled", name)
	}
	if behind || len(machines) != int(want) || ptr.Deref(upToDate, 0) != want || ptr.Deref(available, 0) != want {
		return fmt.Errorf("%s wants %d Machines and has %d, %d up to date and %d available",
			name, want, len(machines), ptr.Deref(upToDate, 0), ptr.Deref(available, 0))
	}
	return nil
}

// Pool returns the pool of a Machine or MachineDeployment, or else its group.
func Pool(o metav1.Object) string {
	return cmp.Or(o.GetLabels()[PoolLabel], Group(o))
}

// Layout gives the Machines of each pool or other group by their domains, sorted, with "-" for none.
func (s *State) Layout() map[string]string {
	domains := map[string][]string{}
	for _, machines := range s.Machines {
		for _, m := range machines {
			domains[Pool(&m)] = append(domains[Pool(&m)], cmp.Or(m.Spec.FailureDomain, "-"))
		}
	}
	layout := map[string]string{}
	for name, list := range domains {
		slices.Sort(list)
		layout[name] = strings.Join(list, " ")
	}
	return layout
}
