package local

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func TestTheAutoscalersRules(t *testing.T) {
	type group struct {
		replicas, min, max int32
		capacity           bool
	}
	for name, test := range map[string]struct {
		demand int32
		groups []group
		want   string
	}{
		"it grows the smallest":                  {4, []group{{2, 0, 5, false}, {1, 0, 5, false}}, "up 1"},
		"it stops at the maximum":                {4, []group{{2, 0, 5, false}, {1, 0, 1, false}}, "up 0"},
		"it ignores an empty group":              {2, []group{{1, 0, 1, false}, {0, 0, 5, false}}, ""},
		"unless it knows the capacity":           {2, []group{{1, 0, 1, false}, {0, 0, 5, true}}, "up 1"},
		"it ignores a raised minimum":            {1, []group{{1, 3, 5, true}}, ""},
		"it does not balance at rest":            {5, []group{{4, 0, 5, true}, {1, 0, 5, true}}, ""},
		"it removes the newest":                  {4, []group{{4, 0, 5, true}, {1, 0, 5, true}}, "down 1"},
		"it stops at the minimum":                {4, []group{{4, 0, 5, true}, {1, 1, 5, true}}, "down 0"},
		"it leaves one that is far over its max": {1, []group{{4, 0, 2, true}}, ""},
	} {
		var (
			groups   []clusterv1.MachineDeployment
			machines []clusterv1.Machine
		)
		for i, g := range test.groups {
			md := clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(i), Annotations: map[string]string{
				clusterv1.AutoscalerMinSizeAnnotation: fmt.Sprint(g.min), clusterv1.AutoscalerMaxSizeAnnotation: fmt.Sprint(g.max),
			}}, Spec: clusterv1.MachineDeploymentSpec{Replicas: &g.replicas}}
			if g.capacity {
				md.Annotations[capacityCPU], md.Annotations[capacityMemory] = "2", "4G"
			}
			groups = append(groups, md)
			for range g.replicas {
				m := clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(len(machines)), Labels: map[string]string{clusterv1.MachineDeploymentNameLabel: md.Name}}}
				m.CreationTimestamp = metav1.Unix(int64(len(machines)), 0)
				m.Status.Conditions = []metav1.Condition{{Type: clusterv1.MachineAvailableCondition, Status: metav1.ConditionTrue}}
				machines = append(machines, m)
			}
		}
		got := ""
		if md, victim := decideScaling(test.demand, groups, machines); victim != nil {
			got = "down " + md.Name
		} else if md != nil {
			got = "up " + md.Name
		}
		assert.Equal(t, test.want, got, name)
	}
}
