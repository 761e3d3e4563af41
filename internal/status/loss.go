package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Loss is what a Cluster is left with if one domain goes.
type Loss struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// QuorumSurvives is absent where that is not known.
	QuorumSurvives *bool `json:"quorumSurvives,omitempty"`
	// Groups are those that have available machines in the domain.
	Groups []GroupLoss `json:"groups"`
	// Notes name the Pods that cannot leave the domain.
	Notes []Note `json:"notes,omitempty"`
	// Unreadable says that the placement cannot be read, so that nothing is known.
	Unreadable bool `json:"unreadable,omitempty"`
}

// GroupLoss counts a group's available machines, and those of them that go. Both are 0 for a MachinePool.
type GroupLoss struct {
	Kind      string `json:"kind"`
	Name      string `json:"name,omitempty"`
	Lost      int32  `json:"lost"`
	Available int32  `json:"available"`
}

// Loss works out what goes with a domain.
func (s Status) Loss(domain string) Loss {
	loss := Loss{Namespace: s.Namespace, Name: s.Name, Groups: []GroupLoss{}, Unreadable: s.Domains == nil && s.Groups == nil && len(s.Notes) > 0}
	for _, g := range s.Groups {
		var all Count
		for _, c := range g.Domains {
			all.Machines, all.Ready = all.Machines+c.Machines, all.Ready+c.Ready
		}
		lost := g.Domains[domain].Ready
		if _, listed := g.Domains[domain]; lost > 0 || g.Kind == MachinePool && listed {
			loss.Groups = append(loss.Groups, GroupLoss{Kind: g.Kind, Name: g.Name, Lost: lost, Available: all.Ready})
		}
		if g.Kind == ControlPlane && s.QuorumSurvives != nil && g.Domains[""].Machines == 0 {
			loss.QuorumSurvives = new(all.Ready-lost > all.Machines/2)
		}
	}
	return loss
}

// LossTable words losses, one line for each Cluster.
func LossTable(domain string, losses []Loss) string {
	rows := [][]string{{"NAMESPACE", "NAME", "QUORUM", "AVAILABLE MACHINES THAT GO WITH " + domain}}
	for _, loss := range losses {
		quorum := "not known"
		if loss.QuorumSurvives != nil {
			quorum = map[bool]string{true: "survives", false: "LOST"}[*loss.QuorumSurvives]
		}
		var groups []string
		for _, g := range loss.Groups {
			count := fmt.Sprint(g.Lost, " of ", g.Available)
			if g.Kind == MachinePool {
				count = "some"
			} else if g.Lost == g.Available {
				count = fmt.Sprint("ALL ", g.Lost)
			}
			groups = append(groups, Group{Kind: g.Kind, Name: g.Name}.Title()+": "+count)
		}
		if loss.Unreadable {
			groups = []string{"not known, since the placement cannot be read"}
		}
		rows = append(rows, []string{loss.Namespace, loss.Name, quorum, cmp.Or(strings.Join(groups, ", "), "none")})
	}
	if slices.ContainsFunc(losses, func(l Loss) bool { return l.QuorumSurvives == nil && !l.Unreadable }) {
		return Table(rows) + "A quorum is not known if the control plane is hosted, or faultline cannot tell which domains its Machines are in.\n"
	}
	return Table(rows)
}
