package commands_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/capi-faultline/faultline/handlers/commands"
	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
	"github.com/capi-faultline/faultline/pkg/api"
)

var cluster = fixture.Cluster{
	Placement: "rebalanceControlPlane: false, failureDomains: [{name: a}, {name: b}, {name: c}, {name: d}], workerPools: [{name: p, class: worker, replicas: 2, failureDomains: [a, d]}]",
	Workers:   "{name: md, class: worker, replicas: 1, failureDomain: d}, {name: free, class: worker, replicas: 0}",
}

func world(t *testing.T) *admissiontest.World {
	w := admissiontest.New(t, fixture.Class("Dev", ""))
	w.Apply(cluster)
	w.Settle(nil)
	w.AddControlPlane("a b c")
	require.NoError(t, w.Client.Create(t.Context(), w.Stored.DeepCopy()))
	return w
}

func evacuate(t *testing.T, w *admissiontest.World, e commands.Evacuate) string {
	var out strings.Builder
	e.Cluster, e.StuckAfter = client.ObjectKeyFromObject(w.Stored), engine.DefaultStuckAfter
	if err := e.Run(t.Context(), w.Client, &out); err != nil {
		return err.Error()
	}
	return out.String()
}

func status(t *testing.T, w *admissiontest.World, format string) string {
	var out strings.Builder
	require.NoError(t, commands.Status{Format: format, StuckAfter: engine.DefaultStuckAfter}.Run(t.Context(), w.Client, &out, &out))
	return out.String()
}

const staying = "Warning: the MachineDeployment md is hand-written, so it stays in the evacuated d; to leave, change its failureDomain\n"

func TestStatusNamesWhatIsStuckAndTheCommand(t *testing.T) {
	w := world(t)
	evacuated := cluster
	evacuated.Annotations = api.EvacuateAnnotation + ": d"
	w.Apply(evacuated)
	require.NoError(t, errors.Join(w.Client.Delete(t.Context(), w.Stored.DeepCopy()), w.Client.Create(t.Context(), w.Stored.DeepCopy())))
	long := metav1.NewTime(time.Now().Add(-time.Hour))
	sick, dead := &clusterv1.Machine{}, &clusterv1.Machine{}
	require.NoError(t, w.Client.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "c-p-a-0"}, sick))
	require.NoError(t, w.Client.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "c-p-d-0"}, dead))
	sick.Spec.ReadinessGates = []clusterv1.MachineReadinessGate{{ConditionType: "Licensed"}, {ConditionType: "Burning", Polarity: clusterv1.NegativePolarityCondition}}
	sick.Status.NodeRef.Name, sick.Status.Conditions = "sick", []metav1.Condition{{Type: "Burning", Status: metav1.ConditionFalse}}
	dead.Status.Conditions = []metav1.Condition{
		{Type: clusterv1.MachineDeletingCondition, Reason: clusterv1.MachineDeletingDrainingNodeReason, Message: "Drain not completed yet:\n* Pod db/x-0: the budget x needs 2"},
		{Type: clusterv1.MachineNodeReadyCondition, Reason: clusterv1.MachineNodeReadyUnknownReason},
	}
	dead.Status.NodeRef.Name, dead.DeletionTimestamp = "dead", &long
	w.Client = interceptor.NewClient(w.Client, interceptor.Funcs{List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
		err := c.List(ctx, list, opts...)
		if machines, ok := list.(*clusterv1.MachineList); ok {
			machines.Items = append(slices.DeleteFunc(machines.Items, func(m clusterv1.Machine) bool { return m.Labels[api.PoolLabel] != "" }), *sick, *dead)
		}
		return err
	}})
	assert.Equal(t, `Cluster default/c

READY/WANTED    (no domain)   a     b     c     d (evacuated)
control plane   -             1/1   1/1   1/1   -
pool p          -             0/2   -     -     0/0
md free         0/0           -     -     -     -
md md           -             -     -     -     1/1

Quorum survives the loss of any one domain: yes
Workers survive the loss of any one domain: no
  losing d takes every worker
  the loss of one domain can leave the pool p below its minAvailable of 1
Moving: the pool p keeps p-d until it has 2 in a available
Stuck: the pool p waits for the Machine c-p-a-0 (its readiness gates wait for the condition Licensed), which is not available; evacuate a if that is at fault, or as a last resort delete the Machine, which loses the data on it
  kubectl -n default delete machine c-p-a-0
Moving: Machines in d are being deleted
Stuck: the Machine c-p-d-0 waits for its node to drain: Drain not completed yet: * Pod db/x-0: the budget x needs 2; its Node does not answer, so if the machine is dead, skip that
  kubectl -n default annotate machine c-p-d-0 machine.cluster.x-k8s.io/exclude-node-draining=true
Note: d is evacuated, with its workers kept
`+staying+`Warning: it is not known which Pods cannot leave d, since you cannot get the Cluster's kubeconfig Secret
`, status(t, w, "table"))

	dead.Status.Conditions = dead.Status.Conditions[:1]
	assert.Contains(t, status(t, w, "table"), "the budget x needs 2\n  kubectl -n default describe machine c-p-d-0\n", "a live Node's drain is not to be skipped")
}

func TestTheManualShowsWhatStatusPrints(t *testing.T) {
	demo := fixture.Cluster{Name: "demo", Placement: `failureDomains: [{name: zone-a}, {name: zone-b}, {name: zone-c}, {name: zone-d, controlPlane: false}],
		workerPools: [{name: general, class: worker, replicas: 6, failureDomains: [zone-a, zone-b, zone-d]}]`}
	w := admissiontest.New(t, fixture.Class("Dev", ""))
	w.Apply(demo)
	w.Settle(nil)
	for _, member := range fixture.ControlPlane("zone-a zone-b zone-c") {
		member.Labels[clusterv1.ClusterNameLabel] = demo.Name
		require.NoError(t, w.Client.Create(t.Context(), member))
	}
	demo.Annotations = api.EvacuateAnnotation + ": zone-d"
	w.Apply(demo)
	require.NoError(t, w.Client.Create(t.Context(), w.Stored.DeepCopy()))
	page, err := os.ReadFile("../../docs/concepts.md")
	require.NoError(t, err)
	assert.Contains(t, string(page), "$ faultline status demo\n"+status(t, w, "table")+"```")
}
