package cluster

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/marks"
)

// MarkWrite is one write on the way to a control plane's wanted marks.
type MarkWrite struct {
	// Member is to get the annotation Key, or to lose it if Value is empty. It is nil for the write of the control plane's own marks.
	Member     *clusterv1.Machine
	Key, Value string
}

// Writes lists what is to be written next, in an order that is safe to interrupt. A Machine is marked before the control plane can
// act, and unmarked only afterwards. The size changes only once the right Machine, and no other, has been seen to be marked.
func (c *ControlPlane) Writes(members []*clusterv1.Machine, wanted controlplane.Marks) (writes []MarkWrite) {
	if c == nil {
		return nil
	}
	r := wanted.Replacement
	var unmarks, surges []MarkWrite
	for _, m := range members {
		isChosen := m.Name == r.Machine
		if isChosen && !IsMarked(m) {
			writes = append(writes, MarkWrite{m, clusterv1.DeleteMachineAnnotation, marks.Ours})
		} else if !isChosen && IsMarkedByUs(m) {
			unmarks = append(unmarks, MarkWrite{m, clusterv1.DeleteMachineAnnotation, ""})
		}
		isSurging, hasMark := isChosen && r.Phase == controlplane.Surging && c.Kind.ByReplicas(), metav1.HasAnnotation(m.ObjectMeta, marks.Surge)
		if isSurging && !hasMark {
			surges = append(surges, MarkWrite{m, marks.Surge, "true"})
		} else if !isSurging && hasMark {
			surges = append(surges, MarkWrite{m, marks.Surge, ""})
		}
	}
	if len(writes)+len(unmarks) > 0 {
		surges = nil
	}
	if !c.Has(wanted) {
		writes = append(writes, MarkWrite{})
	}
	return append(append(writes, unmarks...), surges...)
}
