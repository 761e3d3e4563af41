package cluster

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine/schedule"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/words"
)

// PauseOf returns what faultline rollout pause has stored, or nil. A value that is no JSON object is a pause without an end.
func PauseOf(object *clusterv1.Cluster) *schedule.Pause {
	if !metav1.HasAnnotation(object.ObjectMeta, marks.RolloutPaused) {
		return nil
	}
	pause, _ := marks.ReadJSON[schedule.Pause](object.Annotations, marks.RolloutPaused)
	return &pause
}

// Schedule reads the Cluster's. One with a mistake is paused, so that a window or a freeze that cannot be read still holds.
func (s *State) Schedule() schedule.Schedule {
	read, errs := s.Layout.Schedule()
	if read.Pause = PauseOf(s.Cluster); len(errs) > 0 {
		read.Pause = &schedule.Pause{Reason: "a window or a freeze cannot be read"}
	}
	return read
}

// WhyClosed words a closed schedule, to follow "since".
func WhyClosed(c schedule.Closure) string {
	switch c.Cause {
	case schedule.Paused:
		text := "the rollout is paused"
		if !c.Ends.IsZero() {
			text += " until " + words.Time(c.Ends)
		}
		if c.Reason != "" {
			text += " (" + c.Reason + ")"
		}
		return text
	case schedule.Frozen:
		return "a freeze lasts until " + words.Time(c.Ends)
	}
	return "no window is open"
}

// NextStart words when a closed schedule opens, and why not before.
func NextStart(c schedule.Closure) string {
	if c.Opens.IsZero() {
		return "while " + WhyClosed(c)
	}
	return "before " + words.Time(c.Opens) + ", since " + WhyClosed(c)
}
