package admission_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/internal/admissiontest"
	"github.com/capi-faultline/faultline/pkg/api"
)

const evacuateAt = "metadata.annotations[capi-faultline.github.io/evacuate]"

func evacuated(c manifest, domains string) manifest {
	c.Annotations = fmt.Sprintf("capi-faultline.github.io/evacuate: %q", domains)
	return c
}

// assertMove applies a manifest twice, lets the new machines come, and sends the Cluster through admission as the controller does.
func assertMove(t *testing.T, w *admissiontest.World, c manifest, during, after string) {
	t.Helper()
	for range 2 {
		w.Apply(c)
		assert.Equal(t, during, w.Entries(), "during the move")
	}
	w.Settle(nil)
	w.Write(w.Stored)
	assert.Equal(t, after, w.Entries(), "after the move")
	w.Settle(nil)
}

func TestAPoolMakesBeforeItBreaks(t *testing.T) {
	w, c := dev(t), pool("replicas: 6")
	w.Apply(c)
	w.Settle(nil)
	assertMove(t, w, evacuated(c, "a"), "p-a=2 p-b=3 p-c=3", "p-b=3 p-c=3")
	assertMove(t, w, c, "p-a=2 p-b=3 p-c=3", "p-a=2 p-b=2 p-c=2")
	assertMove(t, w, pool("replicas: 6, failureDomains: [a]"), "p-a=6 p-b=2 p-c=2", "p-a=6")

	w.Apply(pool("replicas: 2, failureDomains: [a]"))
	assert.Equal(t, "p-a=2", w.Entries(), "scaling down is no move")
}

func TestAMoveThatIsUndoneHalfWayKeepsTheOldMachines(t *testing.T) {
	w, c := dev(t), pool("replicas: 6")
	w.Apply(c)
	w.Settle(nil)
	before := w.Stored.Spec.Topology
	w.Apply(evacuated(c, "a"))
	assertMove(t, w, c, "p-a=2 p-b=3 p-c=3", "p-a=2 p-b=2 p-c=2")
	assert.Equal(t, before, w.Stored.Spec.Topology)
}

func TestAnAutoscaledPoolKeepsItsSizeThroughAMove(t *testing.T) {
	w, c := dev(t), pool("autoscaling: {min: 3, max: 12}")
	w.Apply(c)
	w.Settle(map[string]int32{"p-a": 4, "p-b": 4, "p-c": 1})
	w.Apply(evacuated(c, "a"))
	assert.Equal(t, "p-a=4..4 p-b=5..6 p-c=4..6", w.Entries())
	assertMove(t, w, evacuated(c, "a,b"), "p-a=4..4 p-b=4..4 p-c=9..12", "p-c=3..12")
	assertMove(t, w, c, "p-a=1..4 p-b=1..4 p-c=3..4", "p-a=1..4 p-b=1..4 p-c=1..4")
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
	const old = "{name: old, class: placed, replicas: 2, failureDomain: undeclared}"
	w, c := dev(t), pool("replicas: 3, replaces: old")
	w.Apply(manifest{Workers: old})
	w.Settle(nil)
	w.AssertRefused(pool("replicas: 3, replaces: odl").Object(), value+`.workerPools[p].replaces: Invalid value: "odl": the Cluster has no hand-written entry `+
		`and no other pool of this name; remove the field, or mend it: did you mean "old"? Otherwise use one of: old [InvalidPool]`)
	w.Apply(c)
	assert.Equal(t, []string{"placed", "undeclared"}, []string{w.Entry("old").Class, w.Entry("old").FailureDomain})
	assertMove(t, w, c, "old=2 p-a=1 p-b=1 p-c=1", "p-a=1 p-b=1 p-c=1")
	assert.Empty(t, w.Apply(c), "the field may stay")

	const q = "{name: q, class: worker, replaces: p, autoscaling: {min: 1, max: 5}, failureDomains: [a]}"
	w.AssertRefused(manifest{Placement: abc + "workerPools: [" + q + ", {name: r, class: worker, replicas: 3, replaces: p}]"}.Object(),
		value+`.workerPools[r].replaces: Invalid value: "p": the pool q replaces this too; keep one of the two [Duplicate]`)
	assertMove(t, w, manifest{Placement: abc + "workerPools: [" + q + "]"}, "p-a=1 p-b=1 p-c=1 q-a=3..5", "q-a=1..5")

	c.Workers = "{name: old, class: worker}"
	assert.Equal(t, []string{"the pool p replaces old, which is still declared and so stays; once you remove it, it goes when the pool is available"}, dev(t).Apply(c))
}

func TestWhatAnEvacuationRefusesAndLeaves(t *testing.T) {
	w, c := dev(t), manifest{Workers: "{name: md, class: worker, failureDomain: c}", Placement: `failureDomains: [{name: a}, {name: b}, {name: c, controlPlane: false}],
		workerPools: [{name: p, class: worker, replicas: 1, failureDomains: [a]}, {name: s, class: worker, replicasPerDomain: 1}]`}
	w.Apply(c)
	w.AssertRefused(evacuated(c, "C").Object(), evacuateAt+`: Invalid value: "C": not declared in placement.failureDomains; did you mean "c"? Otherwise use one of: a, b, c [UndeclaredDomain]`)
	w.AssertRefused(evacuated(c, "b, a").Object(),
		evacuateAt+`: Invalid value: "a,b": the control plane would have no domain left; declare another domain for it first, or evacuate fewer [LastDomain]`,
		evacuateAt+`: Invalid value: "a,b": the pool p would have no domain left; add a domain to its failureDomains first, or evacuate fewer [LastDomain]`)
	assert.Subset(t, w.Apply(evacuated(c, "c")), []string{
		"the pool s has replicasPerDomain, so it stays in the evacuated c; to leave, narrow its failureDomains",
		"the MachineDeployment md is hand-written, so it stays in the evacuated c; to leave, change its failureDomain",
	})
	w.Apply(evacuated(manifest{Placement: "failureDomains: [{name: a}]"}, "c")) // the annotation outlasts its domain
}

func TestOnlyClusterAPICannotEndAnEvacuation(t *testing.T) {
	kept := map[string]string{"capi-faultline.github.io/evacuate": "c"}
	for user, want := range map[string]map[string]string{
		"system:serviceaccount:capi-system:capi-manager":         kept,
		"system:serviceaccount:cattle-capi-system:capi-manager":  kept,
		"system:serviceaccount:flux-system:kustomize-controller": nil,
		"oidc:capi-manager": nil,
	} {
		for _, edit := range []string{"", "v1.99.0"} {
			w := dev(t)
			w.Apply(evacuated(manifest{Placement: abc + "workerPools: [{name: p, class: worker, replicas: 3}]"}, "c"))
			w.User = user
			cluster := w.Stored.DeepCopy()
			cluster.Annotations, cluster.Spec.Topology.Version = nil, cmp.Or(edit, cluster.Spec.Topology.Version)
			w.Write(cluster)
			assert.Equal(t, want, w.Stored.Annotations, "%s %s", user, edit)
			returned := len(w.Stored.Spec.Topology.Workers.MachineDeployments) == 3
			assert.Equal(t, want == nil, returned, "whether the pool returns to c: %s %s", user, edit)
		}
	}
}

func TestAdmissionCountsTheMembersThatAnEditReplaces(t *testing.T) {
	w := admissiontest.New(t, admissiontest.Class("Dev", "{default: small, classes: [{name: small}, {name: large, machineSpec: {cpus: 8}}]}"))
	w.Apply(manifest{Placement: "failureDomains: [{name: a}, {name: b}]"})
	w.AddControlPlane("a b a")
	assert.Empty(t, w.Apply(manifest{Placement: abc + "rebalanceControlPlane: false"}))
	assert.Equal(t, []string{"spreading the control plane over a, b, c replaces 1 of its 3 Machines"}, w.Apply(manifest{Placement: abc}))
	assert.Equal(t, []string{"changing the class to large can replace the control plane's 3 Machines"}, w.Apply(manifest{Placement: abc, Variables: "{name: controlPlaneClass, value: large}"}))
}

func TestANutanixDomainCannotChangeUnderTheControlPlane(t *testing.T) {
	domains := func(a, b string) manifest {
		const domain = "{name: %s, nutanix: {cluster: {type: name, name: pe}, subnets: [{type: name, name: %s}]}}"
		return manifest{Placement: fmt.Sprintf("failureDomains: ["+domain+", "+domain+"]", "a", a, "b", b)}
	}
	w := admissiontest.New(t, admissiontest.Class("Nutanix", ""))
	w.Apply(domains("one", "one"))
	w.AddControlPlane("a")
	w.Apply(domains("one", "two"))
	w.AssertRefused(domains("two", "two").Object(), value+`.failureDomains[a].nutanix: Forbidden: the domain has 1 control-plane Machine, which would not follow; `+
		`add a domain with the new values, evacuate this one, then remove it [DomainInUse]`)
}

// Whatever is edited, and whenever the machines come, the entries keep room for the pool's size in
// machines that exist, and the pool ends as if it had been created so.
func TestNoSequenceOfMovesLosesCapacity(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for range 15 {
		w, c, existing := dev(t), pool("replicas: 5"), map[string]int32{}
		settle := func() {
			w.Settle(nil)
			clear(existing)
			for _, e := range w.Stored.Spec.Topology.Workers.MachineDeployments {
				existing[e.Name] = *e.Replicas
			}
			w.Write(w.Stored)
		}
		w.Apply(c)
		settle()
		for range 8 {
			domains := []string{"a, b", "b, c", "a, c", "a, b, c"}[random.IntN(4)]
			c = evacuated(pool("replicas: 5, failureDomains: ["+domains+"]"), []string{"", "a", "b", "c"}[random.IntN(4)])
			if w.Apply(c); random.IntN(3) == 0 {
				settle()
			}
			var kept int32
			for _, e := range w.Stored.Spec.Topology.Workers.MachineDeployments {
				kept += min(existing[e.Name], *e.Replicas)
			}
			require.GreaterOrEqual(t, kept, int32(5), "%s from %v", w.Entries(), existing)
		}
		settle()
		var total int32
		for _, e := range w.Stored.Spec.Topology.Workers.MachineDeployments {
			total += *e.Replicas
			require.Equal(t, api.FromPool, e.Metadata.Annotations[api.DomainFromAnnotation])
		}
		require.EqualValues(t, 5, total)
	}
}

func TestAnAutoscaledMoveRemembersItsSize(t *testing.T) {
	w := dev(t)
	w.Apply(manifest{Workers: "{name: old, class: worker, replicas: 6}"})
	w.Settle(nil)
	for _, step := range [][2]string{
		{"{min: 0, max: 30}, failureDomains: [a]", "old=6 p-a=6..30"},
		{"{min: 0, max: 30}, failureDomains: [b]", "old=6 p-b=6..30"},
		{"{min: 20, max: 30}, failureDomains: [b]", "old=6 p-b=20..30"},
		{"{min: 0, max: 2}, failureDomains: [b]", "old=6 p-b=2..2"},
		{"{min: 0, max: 30}, failureDomains: [b]", "old=6 p-b=6..30"},
	} {
		w.Apply(pool("replaces: old, autoscaling: " + step[0]))
		assert.Equal(t, step[1], w.Entries())
	}
}

func TestAnotherKindOfSizeIsAMoveToo(t *testing.T) {
	w := dev(t)
	w.Apply(pool("autoscaling: {min: 3, max: 30}"))
	w.Settle(map[string]int32{"p-a": 10})
	assertMove(t, w, pool("replicas: 12"), "p-a=10 p-b=4 p-c=4", "p-a=4 p-b=4 p-c=4")
	assertMove(t, w, pool("replicas: 6, failureDomains: [a]"), "p-a=6 p-b=4 p-c=4", "p-a=6")
	assertMove(t, w, pool("autoscaling: {min: 6, max: 9}"), "p-a=6..6 p-b=2..3 p-c=2..3", "p-a=2..3 p-b=2..3 p-c=2..3")
}

func TestASizeThatIsRaisedDuringAMoveCanBeTakenBack(t *testing.T) {
	w := dev(t)
	w.Apply(pool("replicas: 6"))
	w.Settle(nil)
	w.Apply(evacuated(pool("replicas: 60"), "a"))
	w.Apply(evacuated(pool("replicas: 6"), "a"))
	assert.Equal(t, "p-a=2 p-b=3 p-c=3", w.Entries())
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
