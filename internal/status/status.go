package status

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/gate"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/health"
	"github.com/capi-faultline/faultline/internal/prepare"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Status is where one Cluster's machines are and belong.
type Status struct {
	Namespace         string `json:"namespace"`
	Name              string `json:"name"`
	ControlPlaneClass string `json:"controlPlaneClass,omitempty"`
	// Domains are the declared ones and any other in use. The one with no name stands for none.
	Domains []Domain `json:"domains"`
	Groups  []Group  `json:"groups"`
	// QuorumSurvives says whether etcd outlives the loss of any one domain. It is absent where that is not known.
	QuorumSurvives *bool  `json:"quorumSurvives,omitempty"`
	Notes          []Note `json:"notes,omitempty"`
}

// Domain is a column of the table.
type Domain struct {
	Name      string `json:"name"`
	Evacuated bool   `json:"evacuated,omitempty"`
	// Rollout is done, rolling, soaking, waiting or skipped, during a rollout or where placement.rollout is set.
	Rollout string `json:"rollout,omitempty"`
}

// Group is a row: the control plane, a pool, a hand-written MachineDeployment or a MachinePool.
type Group struct {
	Kind    string           `json:"kind"`
	Name    string           `json:"name,omitempty"`
	Domains map[string]Count `json:"domains"`
	// Replicas are a MachinePool's. Its provider deals them over its domains, so its counts are all 0.
	Replicas *int32 `json:"replicas,omitempty"`
}

// The kinds of a Group.
const (
	ControlPlane      = "ControlPlane"
	Pool              = "Pool"
	MachineDeployment = "MachineDeployment"
	MachinePool       = "MachinePool"
)

// Count is a group's machines in one domain.
type Count struct {
	Wanted int32 `json:"wanted"`
	// Max is set under the autoscaler. Wanted is then what that has chosen, or else the minimum.
	Max      int32 `json:"max,omitempty"`
	Machines int32 `json:"machines"`
	Ready    int32 `json:"ready"`
	// Kept says that the Machines stay, although none is wanted.
	Kept bool `json:"kept,omitempty"`
}

// Subject is a Cluster as admission has prepared it, with what exists of it.
type Subject struct {
	Topology *cluster.State
	// Pools are those that move or wait.
	Pools []prepare.Pool
	// Rollout is nil unless a pool rolls one domain at a time.
	Rollout *rollout.Result
	Entries map[string]gate.Decision
	Live    cluster.Inventory
	Health  health.Domains
	// Limited are the pools in which a Machine waits for its remediation.
	Limited []prepare.LimitedPool
	// Immobile says that the control plane does not follow its domains, and Blind that its Machines'
	// domains say nothing of where they are.
	Immobile, Blind bool
	// Unplaced says that some workers may not be in the domain that their Machines name.
	Unplaced bool
	// Stays says that faultline does not move the control plane's Machines, so that only new ones follow its domains.
	Stays bool
	// Standing counts those Machines by domain, where Live does not have them.
	Standing map[string]int32
	// Pending says that the Cluster is not yet stored as it has been prepared.
	Pending  bool
	Patience engine.StuckAfter
}

// Status fills in all but the notes.
func (s Subject) Status() Status {
	controlPlane := s.controlPlane()
	status := Status{
		Namespace: s.Topology.Cluster.Namespace, Name: s.Topology.Cluster.Name, ControlPlaneClass: s.Topology.Layout.Class.Name,
		Groups: append(s.workers(), s.machinePools()...), QuorumSurvives: s.quorum(controlPlane, func(c Count) (int32, int32) { return c.Machines, c.Ready }),
	}
	if !s.Topology.Layout.ControlPlaneMachine.Empty() {
		status.Groups = append([]Group{controlPlane}, status.Groups...)
	}
	names := sets.New(s.Topology.Layout.KnownDomains()...)
	for _, g := range status.Groups {
		names.Insert(slices.Collect(maps.Keys(g.Domains))...)
	}
	progress := s.domainProgress()
	for _, name := range sets.List(names) {
		status.Domains = append(status.Domains, Domain{Name: name, Evacuated: s.Topology.Layout.IsEvacuated(name), Rollout: string(progress[name])})
	}
	return status
}

func (g Group) want(domain string, wanted, most int32) {
	c := g.Domains[domain]
	c.Wanted, c.Max = wanted, most
	g.Domains[domain] = c
}

func (g Group) keep(domain string) {
	c := g.Domains[domain]
	c.Kept = true
	g.Domains[domain] = c
}

func (g Group) count(m *clusterv1.Machine) {
	c := g.Domains[m.Spec.FailureDomain]
	if c.Machines++; cluster.IsAvailable(m) {
		c.Ready++
	}
	g.Domains[m.Spec.FailureDomain] = c
}

func (s Subject) workers() []Group {
	groups, owners := map[[2]string]Group{}, map[string]Group{}
	group := func(poolName, entry string) Group {
		key := [2]string{Pool, poolName}
		if poolName == "" {
			key = [2]string{MachineDeployment, entry}
		}
		if groups[key].Domains == nil {
			groups[key] = Group{Kind: key[0], Name: key[1], Domains: map[string]Count{}}
		}
		return groups[key]
	}
	live, terms := cluster.NewLive(s.Topology.Cluster, s.Live), evacuation.TermsOf(s.Topology.Cluster)
	for _, e := range s.Topology.Entries() {
		owners[e.Name] = group(entries.Pool(e), e.Name)
		if entries.IsLeaving(e) {
			if domain := s.Topology.Domain(e); (terms.KeepsWorkers(domain) || live.Entry(e).Phase == pool.Kept) && live.CountOf(e.Name) > 0 {
				owners[e.Name].keep(domain)
			}
			continue
		}
		size, slot := s.Topology.Size(e), live.Entry(e)
		if entries.Pool(e) != "" {
			size.Bounds = slot.Bounds
		}
		wanted, most := max(size.Bounds.Min, slot.Asked()), size.Bounds.Max
		if size.Sizing == entries.Fixed {
			most = 0
		}
		if slot.Phase == pool.Surplus {
			wanted = slot.Target
		}
		owners[e.Name].want(s.Topology.Domain(e), wanted, most)
	}
	for entry, machines := range live.Machines {
		for _, m := range machines {
			if owners[entry].Domains == nil {
				owners[entry] = group(m.Labels[api.PoolLabel], entry)
			}
			owners[entry].count(m)
		}
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b Group) int { return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Name, b.Name)) })
}

func (s Subject) machinePools() (groups []Group) {
	for _, p := range s.Topology.MachinePools() {
		g := Group{Kind: MachinePool, Name: p.Name, Domains: map[string]Count{}, Replicas: p.Replicas}
		for _, domain := range p.FailureDomains {
			g.Domains[domain] = Count{}
		}
		if len(g.Domains) == 0 {
			g.Domains[""] = Count{}
		}
		groups = append(groups, g)
	}
	return groups
}
