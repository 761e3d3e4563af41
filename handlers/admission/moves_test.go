package admission_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
	"github.com/capi-faultline/faultline/pkg/api"
)

const evacuateAt = "metadata.annotations[capi-faultline.github.io/evacuate]"

func evacuated(c manifest, domains string) manifest {
	c.Annotations = fmt.Sprintf("capi-faultline.github.io/evacuate: %q", domains)
	return c
}

func TestAMoveOutlivesARestoreAndAnAbsentWebhook(t *testing.T) {
	for fields, during := range map[string]string{"replicas: 6": "p-a=2 p-b=3 p-c=3", "autoscaling: {min: 6, max: 12}": "p-a=2..2 p-b=3..6 p-c=3..6"} {
		w, c := dev(t), evacuated(pool(fields), "a")
		w.Apply(pool(fields))
		w.Settle(nil)
		w.Stored = c.Object() // stored with no entries
		w.Write(w.Stored)
		assert.Equal(t, during, w.Entries())

		moved, elsewhere := w.Stored.DeepCopy(), dev(t)
		moved.Spec.InfrastructureRef.Name = "c"
		elsewhere.Write(moved)
		assert.Equal(t, during, elsewhere.Entries(), "before its Machines are there")
	}
}

func TestReplaces(t *testing.T) {
	const old = "{name: old, class: placed, replicas: 2, failureDomain: undeclared}, {name: older, class: worker, replicas: 1}"
	w, c := dev(t), pool(`replicas: 3, replaces: " old, older ", rollout: {strategy: AllAtOnce}`)
	c.Placement += ", rollout: {waitForWorkloads: false}"
	w.Apply(manifest{Workers: old})
	w.Settle(nil)
	w.AssertRefused(pool("replicas: 3, replaces: odl older").Object(),
		value+`.workerPools[p].replaces: Invalid value: "odl": the Cluster has no hand-written entry `+
			`and no other pool of this name; remove the name, or mend it: did you mean "old"? Otherwise use one of: old, older [InvalidPool]`,
		entries+`[old]: Forbidden: removing this entry beside the pool p would delete its 2 Machines at once; `+
			`add old to the pool's replaces, or remove the entry in a write of its own [NotReplaced]`)
	w.Apply(c)
	assert.Equal(t, "old=2 older=1 p-a=1 p-b=1 p-c=1", w.Entries())
	assert.Equal(t, []string{"placed", "undeclared"}, []string{w.Entry("old").Class, w.Entry("old").FailureDomain})
	w.Settle(nil)
	w.Apply(c)
	assert.Equal(t, "old=2 older=1 p-a=1 p-b=1 p-c=1", w.Entries(), "only the controller ends a move")
	w.Settle(nil)
	w.Advance()
	assert.Equal(t, "p-a=1 p-b=1 p-c=1", w.Entries())
	assert.Empty(t, w.Apply(c), "the field may stay")

	w.AssertRefused(manifest{Placement: abc + `workerPools: [{name: q, class: worker, replaces: p, replicas: 3}, {name: r, class: worker, replicas: 3, replaces: "p,p"}]`}.Object(),
		value+`.workerPools[r].replaces: Invalid value: "p": the pool q replaces this too; keep one of the two [Duplicate]`)

	c.Workers = "{name: old, class: worker}"
	assert.Equal(t, []string{"the pool p replaces old, which is still declared and so stays; once you remove it, it goes when the pool is available"}, dev(t).Apply(c))
}

func TestARebuiltEntryThatIsLeavingDoesNotRoll(t *testing.T) {
	w := dev(t)
	w.Apply(manifest{Workers: "{name: old, class: placed, replicas: 2}"})
	w.Settle(nil)
	w.Stored = pool("replicas: 3, replaces: old").Object()
	w.Advance()
	assert.Equal(t, "old=2 p-a=1 p-b=1 p-c=1", w.Entries())
	assert.Equal(t, clusterv1.OnDeleteMachineDeploymentStrategyType, w.Entry("old").Rollout.Strategy.Type)
}

func TestAClaimThatPassedNoWebhookBlocksNoEvacuation(t *testing.T) {
	w := dev(t)
	w.Apply(pool("replicas: 3"))
	w.Settle(nil)
	claimed := w.Stored.DeepCopy()
	claimed.ManagedFields = []metav1.ManagedFieldsEntry{{Operation: metav1.ManagedFieldsOperationApply,
		FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:topology":{"f:workers":{"f:machineDeployments":{"k:{\"name\":\"p-a\"}":{".":{},"f:name":{}}}}}}}`)}}
	_, response := w.Try(claimed)
	assert.Contains(t, response.Result.Message, "[NameClash]")

	w.Stored = claimed.DeepCopy()
	claimed.Annotations = map[string]string{api.EvacuateAnnotation: "c"}
	assert.Contains(t, w.Write(claimed), "an applied manifest has an entry p-a, which the pool p generates; remove it from the manifest")
}

func TestNegativeReplicasAreRefused(t *testing.T) {
	dev(t).AssertRefused(manifest{ControlPlane: -1, Placement: abc}.Object(),
		`spec.topology.controlPlane.replicas: Invalid value: -1: a number of machines cannot be negative; use 1, 3, 5 or 7 [InvalidReplicas]`)
}

func TestWhatAnEvacuationRefusesAndLeaves(t *testing.T) {
	w, c := dev(t), manifest{Workers: "{name: md, class: worker, failureDomain: c}", Placement: `failureDomains: [{name: a}, {name: b}, {name: c, controlPlane: false}],
		workerPools: [{name: p, class: worker, replicas: 1, failureDomains: [a]}, {name: s, class: worker, replicasPerDomain: 1}]`}
	w.Apply(c)
	w.AssertRefused(evacuated(c, "C").Object(), evacuateAt+`: Invalid value: "C": not declared in placement.failureDomains; did you mean "c"? Otherwise use one of: a, b, c [UndeclaredDomain]`)
	w.AssertRefused(evacuated(c, "b, a").Object(),
		evacuateAt+`: Invalid value: "a,b": the control plane would have no domain left; declare another domain for it first, or evacuate fewer [LastDomain]`)
	assert.Subset(t, w.Apply(evacuated(c, "c")), []string{
		"the pool s has replicasPerDomain, so it stays in the evacuated c; to leave, narrow its failureDomains",
		"the MachineDeployment md is hand-written, so it stays in the evacuated c; to leave, change its failureDomain",
	})
	w.Apply(evacuated(manifest{Placement: "failureDomains: [{name: a}]"}, "c")) // the annotation outlasts its domain
}

func TestAdmissionForecastsNothingForAControlPlaneWithItsOwnRolloutAfter(t *testing.T) {
	w := dev(t)
	w.Apply(manifest{Placement: "failureDomains: [{name: a}, {name: b}]"})
	w.AddControlPlane("a b a")
	cluster := manifest{Placement: abc}.Object()
	cluster.Spec.Topology.ControlPlane.Rollout.After = metav1.Unix(1, 0)
	assert.Equal(t, []string{"the control plane's Machines stay where they are, since the topology has its own rollout.after; remove the topology's rollout.after, or set it to a later time"}, w.Write(cluster))
}

func TestAdmissionCountsTheMembersThatAnEditReplaces(t *testing.T) {
	w := admissiontest.New(t, fixture.Class("Dev", "{default: small, classes: [{name: small}, {name: large, machineSpec: {cpus: 8}}]}"))
	w.Apply(manifest{Placement: "failureDomains: [{name: a}, {name: b}]"})
	w.AddControlPlane("a b a")
	assert.Contains(t, w.Apply(manifest{Placement: abc + "rebalanceControlPlane: false"})[0], "stay where they are, since rebalanceControlPlane is false")
	assert.Equal(t, []string{"spreading the control plane over a, b, c replaces 1 of its 3 Machines, one at a time, and needs room for one more machine"}, w.Apply(manifest{Placement: abc}))
	assert.Equal(t, []string{"changing the class to large can replace the control plane's 3 Machines"}, w.Apply(manifest{Placement: abc, Variables: "{name: controlPlaneClass, value: large}"}))
}

func TestARenameWhileTheWebhookWasAwayIsHeld(t *testing.T) {
	renamed := func(fields string) manifest {
		return manifest{Placement: abc + "workerPools: [{name: q, class: worker, replicas: 1, failureDomains: [a]" + fields + "}]"}
	}
	w := dev(t)
	w.Apply(pool("replicas: 3"))
	w.Settle(nil)
	w.Stored = renamed("").Object()
	w.AssertRefused(w.Stored, value+`.workerPools[p]: Forbidden: dropping this pool while adding q would delete its 3 Machines at once; `+
		`give the new pool replaces: p, or drop this one in a write of its own [PoolRenamed]`)
	w.Apply(renamed(", replaces: p"))
	assert.Equal(t, "p-a=1 p-b=1 p-c=1 q-a=1", w.Entries())
}
