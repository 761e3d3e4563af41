package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
)

// brokenAndChecked has a Deployment and a DaemonSet whose Pods are to stay unready, and an object for a check.
const brokenAndChecked = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: broken}
spec:
  replicas: 3
  selector: {matchLabels: {app: broken}}
  template: {metadata: {labels: {app: broken}}, spec: {containers: [{name: c, image: c}]}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: broken}
spec:
  selector: {matchLabels: {app: broken-agent}}
  template: {metadata: {labels: {app: broken-agent}}, spec: {containers: [{name: c, image: c}]}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: databases.example.com}
spec:
  group: example.com
  names: {kind: Database, plural: databases}
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

func database(ready string) string {
	return `{apiVersion: example.com/v1, kind: Database, metadata: {name: main}, status: {conditions: [{type: Ready, status: "` + ready + `"}]}}`
}

func budget(minAvailable int) string {
	return fmt.Sprintf("kind: PodDisruptionBudget\napiVersion: policy/v1\nmetadata: {name: db}\nspec: {minAvailable: %d, selector: {matchLabels: {app: db}}}", minAvailable)
}

func TestOnlyAFalseCheckAndABudgetHoldARolloutBesideBrokenWorkloads(t *testing.T) {
	scene.Extra(t, "the model and the unit tests have these rules")
	t.Parallel()
	s := scene.NewShop(t, management)
	s.Inside.Hold(func(p *corev1.Pod) bool { return strings.HasPrefix(p.Name, "broken") })
	s.ApplyInside(brokenAndChecked)
	s.RunInside("", "wait", "--for=condition=Established", "crd/databases.example.com")
	s.ApplyInside("# A check\n" + database("False"))
	s.Place("workerPools: [{name: p, class: worker, replicas: 3}], rollout: {checks: [{apiVersion: example.com/v1, kind: Database, namespace: default, name: main, condition: Ready}]}")
	before, replica, journal := s.State(), s.ReplicaOn("p-b"), s.Journal()

	s.NewImage("11ms")
	s.Status("Waiting: the rollout in a waits for the condition Ready of the Database default/main")
	s.AwaitLook()
	assert.Equal(t, "a", journal.Domains())

	s.AwaitReplicas(3)
	s.ApplyInside(budget(3))
	s.ApplyInside("# A check\n" + database("True"))
	blocked := s.Status("waits for its node to drain")
	assert.Regexp(t, "default/"+replica+".*disruption budget db", blocked)
	assert.NotContains(t, blocked, "broken")

	s.ApplyInside(budget(2))
	s.AssertReplaced(before, s.RolledOut(), "p-a", "p-b", "p-c")
	assert.Equal(t, "a b c", journal.Domains())
}

func TestAnImageOnWhichPodsCrashStopsInTheFirstDomain(t *testing.T) {
	scene.Extra(t, "the model has this rule")
	t.Parallel()
	s := scene.NewShop(t, management)
	s.ApplyInside(strings.ReplaceAll(strings.Split(brokenAndChecked, "---")[1], "broken", "cni"))
	s.RunInside("", "wait", "--for=jsonpath={.status.numberReady}=3", "--timeout=4m", "daemonset/cni")
	journal := s.Journal()

	s.Inside.Hold(func(p *corev1.Pod) bool { return strings.HasPrefix(p.Name, "cni") })
	s.NewImage("11ms")
	s.Status("Waiting: the rollout in a waits for the DaemonSet default/cni, which has the Pod cni-")
	s.AwaitLook()
	assert.Equal(t, "a", journal.Domains())

	s.AwaitReplicas(3)
	assert.Equal(t, "Approved. The rollout goes on in a, whatever the state of its workloads.\n", s.CLI("rollout", "approve", s.Name))
	s.Status("Waiting: the rollout in b waits for the DaemonSet default/cni")
	s.RunInside("", "annotate", "daemonset/cni", "capi-faultline.github.io/wait=false")
	s.RolledOut()
	assert.Equal(t, "a b c", journal.Domains())
}

const localVolume = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /data}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: logs}
spec: {volumeName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: broker}
spec: {containers: [{name: c, image: c}], volumes: [{name: logs, persistentVolumeClaim: {claimName: logs}}]}
`

const podElsewhere = `
apiVersion: v1
kind: Pod
metadata: {name: elsewhere}
spec:
  containers: [{name: c, image: c}]
  affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
    {matchExpressions: [{key: kubernetes.io/hostname, operator: NotIn, values: [%s, %s, %s]}]}]}}}
`

func TestALocalVolumesMachineOutlivesANewTemplateAndAShrinkingPool(t *testing.T) {
	t.Parallel()
	s := scene.NewShop(t, management)
	before := s.State()
	holder := before.Machines["p-a"][0].Name
	s.ApplyInside(fmt.Sprintf(localVolume, holder))
	s.RunInside("", "wait", "--for=condition=Ready", "--timeout=4m", "pod/broker")
	holds := " waits since the Machine " + holder + " has the local volume of the claim default/logs, which the Pod default/broker uses"

	s.NewImage("11ms")
	s.Status("Waiting: the rollout in a" + holds)
	s.AwaitLook()
	assert.Empty(t, before.Gone(s.State()))

	t.Log("a Node that comes while the change waits takes Pods")
	s.Place("workerPools: [{name: p, class: worker, replicas: 4}]")
	s.ApplyInside(fmt.Sprintf(podElsewhere, holder, before.Machines["p-b"][0].Name, before.Machines["p-c"][0].Name))
	s.RunInside("", "wait", "--for=condition=Ready", "--timeout=4m", "pod/elsewhere")

	s.Place("workerPools: [{name: p, class: worker, replicas: 0}]")
	s.Status("Waiting: the shrinking of p-a" + holds)
	s.Await("the other Machines to go", func(state *live.State) error {
		if layout := state.Layout()["p"]; layout != "a" {
			return fmt.Errorf("the pool is in %s", layout)
		}
		return nil
	})
	s.AwaitLook()
	left := s.State().Machines["p-a"]
	require.Len(t, left, 1)
	assert.Equal(t, holder, left[0].Name)
	assert.Nil(t, left[0].DeletionTimestamp)

	assert.Regexp(t, `skipped +it waits for local volumes`, s.CLI("rollout", "approve", "--all"))
	assert.Contains(t, s.CLI("rollout", "approve", s.Name), "may now be deleted, with the data on their local volumes: "+holder)
	s.Gone("machine/" + holder)
}

func TestADrillLeavesTheSameMachinesAndAnOutageNamesTheStrandedPod(t *testing.T) {
	scene.Extra(t, "the model has the drill, and the unit tests have the Pods that cannot follow")
	t.Parallel()
	s := scene.NewShop(t, management)
	before, replica := s.State(), s.ReplicaOn("p-b")
	inB, inC := before.Machines["p-b"][0].Name, before.Machines["p-c"][0].Name
	tied := "the zonal volume of the claim data-" + replica + " ties the Pod " + replica + " of the StatefulSet default/db to b"
	assert.Contains(t, s.CLI("evacuate", s.Name, "b", "--dry-run"), tied)
	assert.Contains(t, s.CLI("status", "--domain", "b"), tied)

	s.ApplyInside(budget(3))
	s.RunInside("", "cordon", inC)
	s.CLI("evacuate", s.Name, "b", "--drain", "--for=1h")
	s.Status("the drain waits, since the PodDisruptionBudget default/db allows no eviction of the Pod " + replica)
	s.AwaitCordons(inB, inC)
	s.AwaitReplicas(3)
	s.KeepReplicas(2)
	s.ApplyInside(budget(2))
	s.AwaitReplicas(2)
	assert.Contains(t, s.CLI("evacuate", s.Name, "b", "--drain", "--for=1s", "--reason=drill"), tied)

	s.AwaitCordons(inC)
	assert.Empty(t, before.Gone(s.Expect(scene.Layout{"p": "a b c"})))
	s.AwaitReplicas(3)
	s.RunInside("", "uncordon", inC)

	s.Kill("b")
	stranded := s.Status("the Pod " + replica + " of the StatefulSet default/db is stuck terminating on the Node " + inB)
	assert.Contains(t, stranded, tied)
	assert.Contains(t, stranded, "taint node "+inB+" node.kubernetes.io/out-of-service=nodeshutdown:NoExecute")
	s.Revive("b")
	s.AwaitReplicas(3)
	s.AwaitCordons()
}
