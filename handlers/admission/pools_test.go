package admission_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func pool(fields string) manifest {
	return manifest{Placement: abc + "workerPools: [{name: p, class: worker, " + fields + "}]"}
}

func TestAPoolBecomesOneEntryForEachDomain(t *testing.T) {
	for fields, want := range map[string]string{
		"replicas: 7": "p-a=2 p-b=2 p-c=3",
		"replicas: 0": "p-a=0 p-b=0 p-c=0",
		"replicasPerDomain: 2, failureDomains: [c, a]": "p-a=2 p-c=2",
		"autoscaling: {min: 1, max: 10}":               "p-a=0..3 p-b=0..3 p-c=1..4",
	} {
		w := dev(t)
		w.Apply(pool(fields))
		assert.Equal(t, want, w.Entries(), fields)
	}
}

func TestAGeneratedEntryInFull(t *testing.T) {
	w := dev(t)
	w.Apply(manifest{Workers: "{name: z, class: worker, replicas: 1, failureDomain: a}", Placement: `failureDomains: [{name: a, nodeLabels: {rack: r1}}],
		workerPools: [{name: p, class: placed, autoscaling: {min: 0, max: 2}, machineDeployment: {minReadySeconds: 5, rollout: {strategy: {type: OnDelete}},
			metadata: {labels: {team: x}, annotations: {capacity.cluster-autoscaler.kubernetes.io/labels: gpu=yes}}, variables: {overrides: [{name: size, value: 4}]}}}]`})
	assert.Equal(t, manifest{Workers: `{name: z, class: worker, replicas: 1, failureDomain: a, metadata: {annotations: {capi-faultline.github.io/failure-domain: a}}},
		{name: p-a, class: placed, failureDomain: a, minReadySeconds: 5, deletion: {order: Newest}, rollout: {strategy: {type: OnDelete}}, variables: {overrides: [{name: size, value: 4}]},
		metadata: {labels: {team: x, capi-faultline.github.io/pool: p}, annotations: {
			capi-faultline.github.io/failure-domain: a, capi-faultline.github.io/failure-domain-from: pool,
			cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0", cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "2",
			capacity.cluster-autoscaler.kubernetes.io/labels: "gpu=yes,rack=r1"}}}`}.Object().Spec.Topology.Workers, w.Stored.Spec.Topology.Workers)
}

func TestTheRemainderStaysWhereItIs(t *testing.T) {
	w := dev(t)
	w.Apply(manifest{Workers: "{name: p-a, class: worker, replicas: 3, failureDomain: a}"})
	w.Apply(pool("replicas: 7"))
	assert.Equal(t, "p-a=3 p-b=2 p-c=2", w.Entries())

	// The entries were dropped while the webhook was away; their MachineDeployments tell.
	w.Settle(nil)
	w.Stored = pool("replicas: 7").Object()
	w.Write(w.Stored)
	assert.Equal(t, "p-a=3 p-b=2 p-c=2", w.Entries())
}

func TestPoolRefusals(t *testing.T) {
	const p = value + ".workerPools[p]"
	for name, test := range map[string]struct {
		manifest manifest
		want     []string
	}{
		"no size":   {pool(""), []string{p + `: Required value: give the pool a size with replicas, replicasPerDomain or autoscaling [InvalidPool]`}},
		"two sizes": {pool("replicas: 1, autoscaling: {min: 1, max: 1}"), []string{p + `: Invalid value: "autoscaling, replicas": a pool has one size; keep one of these [InvalidPool]`}},
		"bounds":    {pool("autoscaling: {min: 4, max: 3}"), []string{p + `.autoscaling.min: Invalid value: 4: more than max, which is 3; lower it or raise max [InvalidPool]`}},
		"domains": {pool("replicas: 3, failureDomains: [a, a, B]"), []string{
			p + `.failureDomains: Invalid value: "B": not declared in placement.failureDomains; did you mean "b"? Otherwise use one of: a, b, c [UndeclaredDomain]`,
			p + `.failureDomains: Invalid value: "a": listed twice; remove one [Duplicate]`,
		}},
		"no domain and a misspelt class": {manifest{Placement: "workerPools: [{name: p, class: wroker, replicas: 1}]"}, []string{
			p + `.class: Invalid value: "wroker": not a MachineDeployment class of the ClusterClass; did you mean "worker"? Otherwise use one of: placed, worker [UnknownClass]`,
			p + `.failureDomains: Required value: the pool has no domain to spread over; declare some in placement.failureDomains [InvalidPool]`,
		}},
		"names": {manifest{Placement: abc + "workerPools: [{name: GPU, class: worker, replicas: 3}, {name: p, class: worker, replicas: 3}, {name: p, class: worker, replicas: 3}]"}, []string{
			value + `.workerPools[GPU].name: Invalid value: "GPU": use lower-case letters, digits and '-', starting and ending with a letter or digit [InvalidPool]`,
			p + `.name: Invalid value: "p": declared twice; rename or remove one [Duplicate]`,
		}},
		"clashes": {manifest{Workers: "{name: p-b, class: worker}",
			Placement: "failureDomains: [{name: b}, {name: q-b}], workerPools: [{name: p, class: worker, replicas: 3}, {name: p-q, class: worker, replicas: 3}]"}, []string{
			value + `.workerPools[p-q]: Invalid value: "p-q-b": the pool's entry for b has the name of an entry of the pool p; rename or remove one of the two [NameClash]`,
			p + `: Invalid value: "p-b": the pool's entry for b has the name of an entry in workers.machineDeployments; rename or remove one of the two [NameClash]`,
		}},
		"what the pool decides": {pool(`replicas: 3, machineDeployment: {replicas: 1, variables: {overrides: [{name: failureDomain, value: a}]},
			metadata: {labels: {capi-faultline.github.io/pool: x}, annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "3"}}}`), []string{
			p + `.machineDeployment.metadata.annotations[cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size]: Forbidden: the pool decides this; use its autoscaling instead [InvalidPool]`,
			p + `.machineDeployment.metadata.labels[capi-faultline.github.io/pool]: Forbidden: faultline writes this label or annotation itself; remove it [ReservedMark]`,
			p + `.machineDeployment.replicas: Forbidden: the pool decides this; use its replicas instead [InvalidPool]`,
			p + `.machineDeployment.variables.overrides[failureDomain]: Forbidden: the pool decides this; use its failureDomains instead [InvalidPool]`,
		}},
		"the label on a hand-written entry": {manifest{Placement: abc, Workers: "{name: md, class: worker, metadata: {labels: {capi-faultline.github.io/pool: x}}}"}, []string{
			entries + `[md].metadata.labels[capi-faultline.github.io/pool]: Invalid value: "x": this label is on the entries that faultline generates, and no pool generates this one; remove the label to keep the entry as your own [ReservedMark]`,
		}},
		"too many entries": {fleet(21, 100), []string{
			value + `.workerPools: Forbidden: these make more than the 2000 MachineDeployments that a Cluster can have; use fewer pools, or narrow their failureDomains [InvalidPool]`,
		}},
	} {
		t.Run(name, func(t *testing.T) { dev(t).AssertRefused(test.manifest.Object(), test.want...) })
	}
}

func TestAPoolSmallerThanItsDomainsIsWarnedOf(t *testing.T) {
	for _, fields := range []string{"replicas: 2", "autoscaling: {min: 0, max: 2}"} {
		assert.Contains(t, dev(t).Apply(pool(fields)), "the pool p has at most 2 machines for 3 domains, so some stay empty; raise its size or narrow its failureDomains")
	}
}

func TestAnEditToAGeneratedEntryNamesThePoolsField(t *testing.T) {
	w := dev(t)
	w.Apply(pool("replicas: 6"))
	edited := w.Stored.DeepCopy()
	e := &edited.Spec.Topology.Workers.MachineDeployments[0]
	e.Replicas, e.MinReadySeconds = new(int32(9)), new(int32(1))
	w.AssertRefused(edited,
		entries+`[p-a].minReadySeconds: Forbidden: the entry is generated from the pool p; edit `+value+`.workerPools[p].machineDeployment.minReadySeconds instead [GeneratedEntry]`,
		entries+`[p-a].replicas: Forbidden: the entry is generated from the pool p; edit `+value+`.workerPools[p].replicas instead [GeneratedEntry]`)
}

func TestDefaultsInAPoolsOverridesAreKept(t *testing.T) {
	class := fixture.Class("Dev", "")
	fixture.Define(class, "vm", "{type: object, properties: {cpus: {type: integer}, disk: {type: integer, default: 40}}}")
	w := admissiontest.New(t, class)
	c := pool("replicas: 1, failureDomains: [a], machineDeployment: {variables: {overrides: [{name: vm, value: {cpus: 2}}]}}")
	w.Apply(c)

	const withDefault = `{"cpus":2,"disk":40}`
	byClusterAPI := w.Stored.DeepCopy()
	byClusterAPI.Spec.Topology.Workers.MachineDeployments[0].Variables.Overrides[0].Value.Raw = []byte(withDefault)
	admitted, response := w.Try(byClusterAPI)
	require.NotNil(t, admitted, response.Result.Message)

	w.Stored = byClusterAPI
	w.Apply(c)
	assert.Equal(t, withDefault, string(w.Entry("p-a").Variables.Overrides[0].Value.Raw))
	c.Placement = strings.Replace(c.Placement, "cpus: 2", "cpus: 4", 1)
	w.Apply(c)
	assert.Equal(t, `{"cpus":4}`, string(w.Entry("p-a").Variables.Overrides[0].Value.Raw))
}

func TestDroppingAPool(t *testing.T) {
	w := dev(t)
	w.Apply(pool("replicas: 4"))
	renamed := manifest{Placement: abc + "workerPools: [{name: q, class: worker, replicas: 4}]"}
	admitted, _ := w.Try(renamed.Object())
	assert.NotNil(t, admitted, "a pool with no machines may be renamed")

	w.Settle(nil)
	w.AssertRefused(renamed.Object(), value+`.workerPools[p]: Forbidden: dropping this pool while adding q would delete its 4 Machines at once; `+
		`give the new pool replaces: p, or drop this one in a write of its own [PoolRenamed]`)
	assert.Equal(t, []string{"dropping the pool p deletes its 2 Machines at once"},
		w.Apply(manifest{Placement: abc, Workers: "{name: p-c, class: worker, replicas: 2, failureDomain: c}"}))
	assert.Equal(t, "p-c=2", w.Entries())
}

func TestEntriesInTheLastAppliedManifestOutliveTheirPool(t *testing.T) {
	w := dev(t)
	w.Apply(pool("replicas: 3"))
	left := manifest{Placement: abc}.Object()
	left.Spec.Topology.Workers = w.Stored.Spec.Topology.Workers
	admitted, _ := w.Try(left)
	assert.Empty(t, admitted.Spec.Topology.Workers.MachineDeployments)

	left.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: string(admissiontest.Request(t, left, nil).Object.Raw)}
	assert.Contains(t, w.Write(left), "the entry p-a is in an applied manifest, so it stays as a hand-written one")
	assert.Equal(t, "p-a=1 p-b=1 p-c=1", w.Entries())
	assert.Empty(t, w.Entry("p-a").Metadata.Labels)
}

func TestAResizedEntryDeletesItsNewestMachinesFirst(t *testing.T) {
	type order = clusterv1.MachineSetDeletionOrder
	for _, test := range []struct {
		pool        string
		class, want order
	}{
		{want: "Newest"},
		{pool: "machineDeployment: {deletion: {order: Random}}", want: "Random"},
		{class: "Oldest"},
	} {
		class := fixture.Class("Dev", "")
		class.Spec.Workers.MachineDeployments[0].Deletion.Order = test.class
		w := admissiontest.New(t, class)
		w.Apply(pool("replicas: 2, failureDomains: [a], " + test.pool))
		if w.Settle(nil); test.pool == "" {
			assert.Empty(t, w.Entry("p-a").Deletion.Order, "an entry that has kept its size is stored as in format 1")
		}
		smaller := pool("replicas: 1, failureDomains: [a], " + test.pool)
		smaller.Placement += ", rollout: {waitForWorkloads: false}"
		w.Apply(smaller)
		assert.Equal(t, test.want, w.Entry("p-a").Deletion.Order)
		w.Advance()
		assert.Equal(t, test.want, w.Entry("p-a").Deletion.Order)
	}
}

func TestACopyPassesWithOrWithoutTheOrderOfDeletion(t *testing.T) {
	w := dev(t)
	resize := func(replicas string) *clusterv1.Cluster {
		w.Apply(pool("failureDomains: [a], replicas: " + replicas))
		w.Settle(nil)
		return w.Stored.DeepCopy()
	}
	earlier, _, later := resize("1"), resize("2"), resize("1")
	w.Write(earlier)
	assert.Equal(t, later.Spec, w.Stored.Spec)

	clone := dev(t)
	clone.Write(later)
	created := clone.Stored.DeepCopy()
	clone.Write(later)
	assert.Equal(t, created.Spec, clone.Stored.Spec)
}

func TestACopyPassesFromBeforeAndAfterAnEntryWaitsToShrink(t *testing.T) {
	w := dev(t)
	w.Apply(pool("failureDomains: [a], replicas: 1"))
	small := w.Stored.DeepCopy()
	w.Apply(pool("failureDomains: [a], replicas: 2"))
	w.Settle(nil)
	w.Write(small)
	require.Equal(t, "p-a=2", w.Entries(), "no Machine goes before its volumes have been looked at")

	waiting, edited := w.Stored.DeepCopy(), w.Stored.DeepCopy()
	edited.Spec.Topology.Workers.MachineDeployments[0].Replicas = new(int32(5))
	admitted, _ := w.Try(edited)
	assert.Nil(t, admitted, "an edit of the entry is still refused")

	w.Stored = small
	w.Settle(nil)
	w.Write(waiting)
	assert.Equal(t, "p-a=1", w.Entries())
}

func TestChecksThatCannotWorkAreRefused(t *testing.T) {
	const checks = value + ".rollout.checks"
	dev(t).AssertRefused(manifest{Placement: abc + `rollout: {waitForWorkloads: false, checks: [{apiVersion: postgresql.cnpg.io, kind: Cluster, namespace: My DB, name: db/main, condition: Ready}]}`}.Object(),
		checks+`: Forbidden: faultline reads no check while waitForWorkloads is false; remove one of the two [InvalidCheck]`,
		checks+`[0].apiVersion: Invalid value: "postgresql.cnpg.io": not a group and a version; copy it from the object, as in postgresql.cnpg.io/v1 [InvalidCheck]`,
		checks+`[0].name: Invalid value: "db/main": no object can have this name; give its namespace in the field namespace [InvalidCheck]`,
		checks+`[0].namespace: Invalid value: "My DB": no namespace can have this name; copy it from the object [InvalidCheck]`)
}
