package controlplane

import (
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Phase is how far the replacement of one Machine has come.
type Phase string

// The phases, in order.
const (
	// Queued is ready to start, once the fleet has a place for it.
	Queued Phase = "Queued"
	// Surging has marked a Machine and set rollout.after, and waits for the control plane to add a Machine.
	Surging Phase = "Surging"
	// Withdrawing has taken rollout.after back before a Machine was added. The control plane may have read it already, and
	// still add one. So the Machine stays marked until the control plane has seen that rollout.after is gone.
	Withdrawing Phase = "Withdrawing"
	// Removing has taken rollout.after back, and waits for the marked Machine to go.
	Removing Phase = "Removing"
)

// Replacement is what must be remembered of one. The zero value is none.
type Replacement struct {
	Phase   Phase  `json:"phase"`
	Machine string `json:"machine,omitempty"`
	// Since is when the phase began.
	Since metav1.Time `json:"since,omitzero"`
	// After is the rollout.after that faultline has set, and Previous the one to put back.
	After    metav1.Time `json:"after,omitzero"`
	Previous metav1.Time `json:"previous,omitzero"`
	// Distance is how far from balance the control plane was. It is 0 once the domains have changed.
	Distance int `json:"distance,omitempty"`
}

// Marks are all that faultline writes on a control plane.
type Marks struct {
	// After is its rollout.after, whoever has set it.
	After time.Time
	// Domains are those that it is being spread over. They stay after a replacement that did not help.
	Domains     string
	Replacement Replacement
}

// Marks reads them. A replacement that cannot be read counts as none, and so is removed.
func (o *Object) Marks() Marks {
	m := Marks{After: o.After, Domains: o.Annotations[api.RebalancingAnnotation]}
	if err := json.Unmarshal([]byte(o.Annotations[marks.Replacing]), &m.Replacement); err != nil {
		m.Replacement = Replacement{}
	}
	return m
}

// Annotations returns the marks' annotations, with "" for one that is to be absent.
func (m Marks) Annotations() map[string]string {
	annotations := map[string]string{api.RebalancingAnnotation: m.Domains, marks.Replacing: ""}
	if m.Replacement.Phase != "" {
		text, _ := json.Marshal(m.Replacement) // it has only strings, numbers and times
		annotations[marks.Replacing] = string(text)
	}
	return annotations
}

// Has reports whether the marks are written already.
func (o *Object) Has(m Marks) bool {
	for key, value := range m.Annotations() {
		if o.Annotations[key] != value {
			return false
		}
	}
	return o.After.Equal(m.After)
}

// Withdrawn returns the marks with nothing of faultline's left. A rollout.after that someone else has set stays.
func (m Marks) Withdrawn() Marks {
	if r := m.Replacement; r.Phase == Surging && m.After.Equal(r.After.Time) {
		return Marks{After: r.Previous.Time}
	}
	return Marks{After: m.After}
}

// withdrawing takes rollout.after back, and keeps the record of the replacement.
func (m Marks) withdrawing(now time.Time) Marks {
	r := Replacement{Phase: Withdrawing, Machine: m.Replacement.Machine, Since: metav1.NewTime(now), Distance: m.Replacement.Distance}
	return Marks{After: m.Withdrawn().After, Domains: m.Domains, Replacement: r}
}

// Abandoned returns the next marks of a control plane that faultline no longer moves. members must have been read after it.
func (o *Object) Abandoned(members []*clusterv1.Machine, now time.Time) Marks {
	m := o.Marks()
	surgePossible := m.Replacement.Phase == Withdrawing && !o.Observed
	surged := m.Replacement.Machine != "" && len(members) > int(o.Replicas)
	switch {
	case m.Replacement.Phase == Surging:
		return m.withdrawing(now)
	case surgePossible || surged:
		return m // without the mark, the control plane would remove another member
	}
	return m.Withdrawn()
}

// IsMarked reports whether faultline has marked a Machine to go.
func IsMarked(m *clusterv1.Machine) bool {
	return m.Annotations[clusterv1.DeleteMachineAnnotation] == marks.Ours
}

func isMarkedByUser(m *clusterv1.Machine) bool {
	return cluster.IsMarked(m) && !IsMarked(m)
}

func isDeleting(m *clusterv1.Machine) bool { return !m.DeletionTimestamp.IsZero() }
