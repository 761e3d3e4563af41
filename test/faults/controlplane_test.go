package faults

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

func restart(t *testing.T, s *scene.Scene) {
	t.Helper()
	require.NoError(t, s.Faultline.Stop(t.Context()))
	require.NoError(t, s.Faultline.Start(t.Context()))
}

func TestTheYoungestMemberAloneIsReplacedThroughRestarts(t *testing.T) {
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	s.Apply(scene.Cluster{ControlPlane: 3, Placement: "failureDomains: [{name: a}, {name: b}, {name: c}, {name: d}]"}.String())
	before := s.Settled()
	youngest := before.Machines[cp][2]
	want := scene.Layout{cp: strings.Join(sets.List(sets.New("a", "b", "c", "d").Delete(youngest.Spec.FailureDomain)), " ")}
	s.Keep(3, cp)
	surge, deletion := s.HoldSurge(), s.HoldDeletion(youngest.Name)

	t.Log("an evacuation that is undone before the surge replaces nothing")
	assert.Contains(t, s.CLI("evacuate", "c", youngest.Spec.FailureDomain), "replaces 1 of its 3 Machines")
	s.AwaitPhase("Surging")
	s.CLI("evacuate", "c", youngest.Spec.FailureDomain, "--undo")
	s.Unmarked()

	s.CLI("evacuate", "c", youngest.Spec.FailureDomain)
	s.AwaitPhase("Surging")
	restart(t, s)
	surge()
	s.AwaitPhase("Removing")
	restart(t, s)
	deletion()
	assert.Equal(t, map[string][]string{cp: {youngest.Name}}, before.Gone(s.Expect(want)))
	s.Unmarked()
}

// The management cluster of these tests has one place.
func TestAFleetIsRebalancedOneAtATime(t *testing.T) {
	scene.Extra(t, "it is slow, and the unit tests of the fleet cover its order")
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	names, releases := []string{"one", "two", "three"}, map[string]func(){}
	for _, name := range names {
		s.Apply(scene.Cluster{Name: name, Placement: "failureDomains: [{name: a}]"}.String())
	}
	for _, name := range names {
		releases[name] = s.HoldDeletion(s.Of(name).Expect(scene.Layout{cp: "a"}).Machines[cp][0].Name)
		s.Of(name).Keep(1, cp)
	}
	moving := "failureDomains: [{name: a, controlPlane: false}, {name: b}]"
	s.Apply(scene.Cluster{Name: "one", Placement: moving}.String())
	s.Of("one").AwaitPhase("Removing")
	s.Apply(scene.Cluster{Name: "two", Placement: moving}.String())
	s.Of("two").AwaitPhase("Queued")
	s.Apply(scene.Cluster{Name: "three", Placement: "failureDomains: [{name: a}, {name: b}]", Annotations: "capi-faultline.github.io/evacuate: a"}.String())
	s.Of("three").AwaitPhase("Queued")
	s.Of("two").Status("--max-concurrent-rebalances")

	t.Log("the places outlast a restart, and the evacuation goes before the Cluster that has waited longer")
	restart(t, s)
	s.Apply(scene.Cluster{Name: "witness", Placement: "failureDomains: [{name: a}]"}.String())
	s.Event("witness", "can cost etcd its quorum") // so the new leader is at work
	order := []string{"one", "three", "two"}
	for i, name := range order {
		s.Of(name).AwaitPhase("Removing")
		for _, waiting := range order[i+1:] {
			assert.Contains(t, s.Of(waiting).Mark(), "Queued", waiting)
			assert.Equal(t, "a", s.Of(waiting).State().Layout()[cp], waiting)
		}
		releases[name]()
		s.Of(name).Expect(scene.Layout{cp: "b"})
		s.Of(name).Unmarked()
	}
}

func TestOnlyAPlacedControlPlaneWaitsForFaultline(t *testing.T) {
	scene.Extra(t, "it is slow")
	s := scene.New(t, management)
	placed, plain := s.Of("placed"), s.Of("plain")
	s.ApplyClass(s.BreakableDevClass())
	s.Apply(scene.Cluster{Name: "placed", ControlPlane: 3, Placement: scene.MemberSettings("a=11ms b=12ms c=13ms")}.String())
	s.Apply(scene.Cluster{Name: "plain", ControlPlane: 3, Placement: scene.MemberSettings("a b c")}.String())
	lost := []string{placed.ExpectMembers("a=11ms b=12ms c=13ms").Machines[cp][1].Name, plain.Settled().Machines[cp][1].Name}

	require.NoError(t, s.Faultline.Stop(t.Context()))
	t.Cleanup(func() { assert.NoError(t, s.Faultline.Start(context.WithoutCancel(t.Context()))) })
	s.Run("delete", "machine", lost[0], lost[1])
	plain.AwaitWholeEtcd("none")
	s.Until("the placed control plane to be refused", func(context.Context) error {
		if told := s.Run("get", "kubeadmcontrolplanes,events", "-o", "yaml"); !strings.Contains(told, "place-infrastructure-machine") {
			return errors.New("nothing names the webhook")
		}
		return nil
	})
	assert.Len(t, placed.State().Machines[cp], 2)

	require.NoError(t, s.Faultline.Start(t.Context()))
	placed.ExpectMembers("a=11ms b=12ms c=13ms")
}
