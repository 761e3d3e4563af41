package report

import (
	"encoding/json"
	"errors"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/capi-faultline/faultline/internal/status"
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
type Domain status.Domain

// Group is a row: the control plane, a pool or a hand-written MachineDeployment.
type Group struct {
	Kind    string           `json:"kind"`
	Name    string           `json:"name,omitempty"`
	Domains map[string]Count `json:"domains"`
}

// The kinds of a Group.
const (
	ControlPlane      = status.ControlPlane
	Pool              = status.Pool
	MachineDeployment = status.MachineDeployment
)

// Count is a group's machines in one domain.
type Count status.Count

// Title names the group as a row does.
func (g Group) Title() string { return status.Group{Kind: g.Kind, Name: g.Name}.Title() }

// Title names the domain as a column does.
func (d Domain) Title() string { return status.Domain(d).Title() }

// Live words a cell as ready/wanted.
func (c Count) Live() string { return status.Count(c).Live() }

// Planned words a cell as the wanted machines, or the autoscaler's bounds.
func (c Count) Planned() string { return status.Count(c).Planned() }

// Text words all but the notes. corner says what cell prints.
func (s Status) Text(corner string, cell func(Count) string) string {
	return recast[status.Status](s).Text(corner, func(c status.Count) string { return cell(Count(c)) })
}

// Table aligns rows of users' text.
func Table(rows [][]string) string { return status.Table(rows) }

// recast converts between the two types of a status, which have the same JSON.
func recast[To, From Status | status.Status](from From) (to To) {
	data, err := json.Marshal(from)
	utilruntime.Must(errors.Join(err, json.Unmarshal(data, &to)))
	return to
}
