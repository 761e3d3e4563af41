package status

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/patches"
)

// Risk is a reason why a Cluster does not, or may not, outlive the loss of one domain.
type Risk struct {
	// Reason is that of the condition PlacementResilient.
	Reason string `json:"reason"`
	// Message has no count of live Machines, since each change of it is a write.
	Message string `json:"message"`
	Advice  string `json:"advice,omitempty"`

	ofControlPlane bool
}

const (
	workersAtRisk = "WorkersAtRisk"
	poolAtRisk    = "PoolAtRisk"
	sharedPlace   = "SharedPlace"
	notKnown      = "NotKnown"
)

// IsCertain is false for what faultline cannot tell.
func (r Risk) IsCertain() bool { return r.Reason != notKnown }

// JudgeAsWanted replaces a table's verdicts with those for when all machines are where they belong.
func (s Subject) JudgeAsWanted(table *Status) {
	s.judge(table, !s.ControlPlaneStays, func(c Count) (int32, int32) { return c.Wanted, c.Wanted })
}

// judge fills in a table's verdicts. count tells a cell's Machines, and those of them that are available.
func (s Subject) judge(table *Status, settled bool, count func(Count) (machines, available int32)) {
	workers := slices.DeleteFunc(slices.Clone(table.Groups), func(g Group) bool { return g.Kind == ControlPlane })
	table.Risks = slices.Concat(s.riskOfCounts(workers, count), s.riskOfPlaces())
	table.QuorumSurvives, table.WorkersSurvive = s.quorum(s.controlPlane(), settled, count), nil
	if len(workers) > 0 {
		table.WorkersSurvive = new(true)
	}
	for _, certain := range []bool{false, true} {
		for _, r := range table.Risks {
			verdict := &table.WorkersSurvive
			if r.ofControlPlane {
				verdict = &table.QuorumSurvives
			}
			switch {
			case r.IsCertain() != certain:
			case certain:
				*verdict = new(false)
			case ptr.Deref(*verdict, false):
				*verdict = nil
			}
		}
	}
}

func (s Subject) riskOfCounts(workers []Group, count func(Count) (machines, available int32)) (risks []Risk) {
	all, mayBeAnywhere := map[string]int32{}, false
	for _, g := range workers {
		var available, most, size int32
		for domain, c := range g.Domains {
			machines, n := count(c)
			available, most, size = available+n, max(most, n), size+max(machines, c.Wanted)
			if n > 0 && domain != "" {
				all[domain] += n
			}
			mayBeAnywhere = mayBeAnywhere || g.Kind == MachinePool || n > 0 && domain == ""
		}
		if p := s.State.Layout.Pool(g.Name); g.Kind == Pool && p != nil {
			if needed := ptr.Deref(p.MinAvailable, min(size, 1)); available-most < needed {
				risks = append(risks, Risk{
					Reason: poolAtRisk, Message: fmt.Sprintf("the loss of one domain can leave the pool %s below its minAvailable of %d", g.Name, needed),
					Advice: "give it more machines or more domains, or lower its minAvailable",
				})
			}
		}
	}
	switch domains := slices.Collect(maps.Keys(all)); {
	case len(domains) > 1:
	case mayBeAnywhere:
		risks = append(risks, Risk{Reason: notKnown, Message: "faultline cannot tell which domains the workers are in"})
	case len(domains) == 1:
		risks = slices.Insert(risks, 0, Risk{Reason: workersAtRisk, Message: "losing " + domains[0] + " takes every worker", Advice: "put some in another domain"})
	}
	return risks
}

// riskOfPlaces finds the spread that is not real, or may not be.
func (s Subject) riskOfPlaces() (risks []Risk) {
	var ofStorage string
	if ptr.Deref(s.State.Layout.EnableStorageGroups, false) {
		ofStorage = ", so the storage groups may fail together"
	}
	for _, place := range patches.SharedPlaces(s.Samples.Read) {
		r := Risk{Reason: sharedPlace, Message: place.String(), ofControlPlane: place.Group == review.ControlPlaneGroup}
		if place.Unless != "" {
			r.Reason = notKnown
		}
		r.Advice = "its spread is not real until each domain's controlPlaneMachineSpec gives that a value of its own"
		if !r.ofControlPlane {
			r.Message, r.Advice = r.Message+ofStorage, "its spread is not real until each domain's machineSpec gives that a value of its own"
		}
		risks = append(risks, r)
	}
	for _, group := range s.Samples.Unread {
		risks = append(risks, Risk{Reason: notKnown, Message: "faultline cannot read how the machines of " + group + " are made", ofControlPlane: group == review.ControlPlaneGroup})
	}
	if len(patches.Unplaced(s.State.Layout)) > 0 {
		risks = append(risks, Risk{Reason: notKnown, Message: "the workers' provider may ignore their domains" + ofStorage})
	}
	return risks
}
