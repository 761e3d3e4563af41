package status

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/patches"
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
	QuorumSurvives *bool `json:"quorumSurvives,omitempty"`
	// ZonalEndpoint says how the API server can be out of reach although the quorum survives.
	ZonalEndpoint string `json:"zonalEndpoint,omitempty"`
	// WorkersSurvive says whether workers, and enough of each pool, are left after that. It is absent where that is not known, or there are none.
	WorkersSurvive *bool `json:"workersSurvive,omitempty"`
	// Risks say why either verdict is not true, apart from the number of the control plane's Machines.
	Risks []Risk `json:"risks,omitempty"`
	Notes []Note `json:"notes,omitempty"`
}

// Domain is a column of the table.
type Domain struct {
	Name      string `json:"name"`
	Evacuated bool   `json:"evacuated,omitempty"`
	// Rollout is done, rolling, checking, soaking, waiting or skipped, during a rollout or where placement.rollout is set.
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
	State *cluster.State
	// Rollout is nil unless a pool rolls one domain at a time.
	Rollout *rollout.Result
	// ControlPlaneIsImmobile says that the control plane does not follow its domains at all.
	ControlPlaneIsImmobile bool
	// ControlPlaneStays says that faultline does not move the control plane's Machines, so that only new ones follow its domains.
	ControlPlaneStays bool
	// AssumedMembers counts those Machines by domain, for a plan that has no live ones.
	AssumedMembers map[string]int32
	Samples        review.Samples
}

// SubjectOf describes a reviewed Cluster, which must have a State.
func SubjectOf(o review.Outcome) Subject {
	return Subject{State: o.State, Samples: o.Samples, Rollout: o.Rollout, ControlPlaneIsImmobile: o.ControlPlane.Limits.Immobile != "", ControlPlaneStays: !o.ControlPlane.IsMovable()}
}

// Table fills in all of a Status but the notes.
func (s Subject) Table() Status {
	l, controlPlane := s.State.Layout, s.controlPlane()
	table := Status{
		Namespace: s.State.Cluster.Namespace, Name: s.State.Cluster.Name, ControlPlaneClass: l.Class.Name,
		Groups: append(s.workers(), s.machinePools()...),
	}
	if s.hasMembers() {
		table.Groups, table.ZonalEndpoint = append([]Group{controlPlane}, table.Groups...), patches.Quirks(l).ZonalEndpoint
	}
	s.judge(&table, false, func(c Count) (int32, int32) { return c.Machines, c.Ready })
	names := sets.New(l.KnownDomains()...)
	for _, g := range table.Groups {
		names.Insert(slices.Collect(maps.Keys(g.Domains))...)
	}
	progress := s.rolloutProgress()
	for _, name := range sets.List(names) {
		table.Domains = append(table.Domains, Domain{Name: name, Evacuated: l.IsEvacuated(name), Rollout: string(progress[name])})
	}
	return table
}

// rolloutProgress is nil between rollouts, unless the user has set one up.
func (s Subject) rolloutProgress() map[string]rollout.Progress {
	if s.Rollout == nil {
		return nil
	}
	for _, progress := range s.Rollout.Domains {
		isUnderWay := progress != rollout.DomainDone && progress != rollout.DomainSkipped
		if isUnderWay || s.State.Layout.SetsRollout() {
			return s.Rollout.Domains
		}
	}
	return nil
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
	c.Machines++
	if cluster.IsAvailable(m) {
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
	live := s.State.Live
	for _, e := range s.State.Entries() {
		owners[e.Name] = group(entries.Pool(e), e.Name)
		if entries.IsLeaving(e) {
			domain := s.State.Domain(e)
			isKept := s.State.Terms.KeepsWorkers(domain) || entries.StateOf(e).Phase == pool.Kept
			if isKept && live.CountOf(e.Name) > 0 {
				owners[e.Name].keep(domain)
			}
			continue
		}
		size, state := s.State.Size(e), live.Entry(e)
		if entries.Pool(e) != "" {
			size.Bounds = state.Bounds
		}
		wanted, most := max(size.Bounds.Min, state.Asked()), size.Bounds.Max
		if size.Sizing == entries.Fixed {
			most = 0
		}
		if state.Phase == pool.Surplus {
			wanted = state.Target
		}
		owners[e.Name].want(s.State.Domain(e), wanted, most)
	}
	for _, entry := range live.EntriesWithMachines() {
		for _, m := range live.MachinesOf(entry) {
			if owners[entry].Domains == nil {
				owners[entry] = group(m.Labels[api.PoolLabel], entry)
			}
			owners[entry].count(m)
		}
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b Group) int { return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Name, b.Name)) })
}

func (s Subject) machinePools() (groups []Group) {
	for _, p := range s.State.MachinePools() {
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
