package workload_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/workload"
)

// carryOut stores the Progress, as the controller does.
func (w *world) carryOut(shift workload.Shift) *workload.Progress {
	progress := shift.CarryOut(w.t.Context(), w.connect, w.cluster)
	marks.Set(w.cluster, marks.Cordons, progress.String())
	return progress
}

func (w *world) cordoned() (names []string) {
	nodes := &corev1.NodeList{}
	require.NoError(w.t, w.List(w.t.Context(), nodes))
	for _, n := range nodes.Items {
		if n.Spec.Unschedulable {
			names = append(names, n.Name)
		}
	}
	return names
}

func (w *world) setUnschedulable(name string, value bool) {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"unschedulable": %t}}`, value))
	require.NoError(w.t, w.Patch(w.t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, patch))
}

func TestCordons(t *testing.T) {
	w, shift := newWorld(t), workload.Shift{Cordon: []string{"a1", "b1", "c1"}}
	w.setUnschedulable("b1", true)
	assert.False(t, w.carryOut(shift).HasFinished(shift))
	assert.Equal(t, []string{"b1"}, w.cordoned(), "the record comes first")
	assert.True(t, w.carryOut(shift).HasFinished(shift))
	assert.Equal(t, []string{"a1", "b1", "c1"}, w.cordoned())

	assert.Nil(t, w.carryOut(workload.Shift{Deleting: []string{"c1"}}))
	assert.Equal(t, []string{"b1", "c1"}, w.cordoned(), "those of the user and of Cluster API stay")
}

func TestADrainEvictsOnlyWhatComesBackElsewhere(t *testing.T) {
	tolerant, skipped := pods("Deployment", "tolerant", "a1"), pods("Deployment", "skipped", "a1")
	tolerant[0].(*corev1.Pod).Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	skipped[0].GetLabels()[clusterv1.PodDrainLabel] = "skip"
	w := newWorld(t, slices.Concat(pods("Deployment", "web", "a1 b1 c1"), pods("DaemonSet", "agent", "a1"), pods("", "bare", "a1"), tolerant, skipped)...)
	shift := workload.Shift{Cordon: []string{"a1", "b1"}}
	w.carryOut(shift)
	w.carryOut(shift)
	w.setUnschedulable("b1", false) // the user wants its Pods to stay

	shift.Drain = shift.Cordon
	assert.Equal(t, "NoController bare-0, NotEvicted Deployment web web-0", told(w.carryOut(shift).Findings))
	progress := w.carryOut(shift)
	assert.Equal(t, "NoController bare-0", told(progress.Findings))
	assert.True(t, progress.HasFinished(shift))

	left, names := &corev1.PodList{}, []string{}
	require.NoError(t, w.List(t.Context(), left))
	for _, p := range left.Items {
		names = append(names, p.Name)
	}
	assert.Equal(t, []string{"agent-0", "bare-0", "skipped-0", "tolerant-0", "web-1", "web-2"}, names)
}
