package e2e

import (
	"fmt"
	"strings"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
)

// recordedRollouts stop in each stage of a turn.
func recordedRollouts() map[string]recordedMove {
	const three = "workerPools: [{name: p, class: worker, replicas: 3%s}]"
	rolls := func(rollout, pool, image, status string, then func(*scene.Scene)) recordedMove {
		cluster := scene.Cluster{Placement: abc + rollout + fmt.Sprintf(three, pool)}
		return recordedMove{before: cluster, after: cluster, image: image, status: status, then: then}
	}
	const (
		approved = "rollout: {strategy: OneDomainAtATime, order: [b], approval: Manual}, "
		soaked   = "rollout: {strategy: OneDomainAtATime, order: [b], soakSeconds: 3600}, "
		surged   = "waits for the Machine"
	)
	stage := func(name string, acts ...func(*scene.Scene)) func(*scene.Scene) {
		return func(s *scene.Scene) {
			for _, act := range acts {
				act(s)
			}
			s.Await("the stage "+name, func(state *live.State) error {
				if turn := state.Cluster.Annotations["capi-faultline.github.io/rollout"]; !strings.Contains(turn, name) {
					return fmt.Errorf("the turn is %q", turn)
				}
				return nil
			})
			s.Await("Cluster API to see the turn", (*live.State).Seen)
		}
	}
	pause := func(s *scene.Scene) {
		s.CLI("rollout", "pause", "c")
		s.Run("wait", "--timeout=4m", "--for=jsonpath={.spec.paused}=true", "machinedeployment/"+s.State().Deployments["p-b"].Name)
	}
	upgrade := func(s *scene.Scene) {
		s.Apply(strings.Replace(rolls(approved, "", "", "", nil).after.String(), "v1.34.0", "v1.34.1", 1))
		s.Status("needs approval")
	}
	evacuate := func(s *scene.Scene) {
		cluster := rolls(approved, "", "", "", nil).after
		cluster.Annotations = "capi-faultline.github.io/evacuate: b"
		s.Apply(cluster.String())
	}
	surgedEverywhere := func(s *scene.Scene) {
		s.Await("every domain to surge", func(state *live.State) error {
			if layout := state.Layout()["p"]; layout != "a a b b c c" {
				return fmt.Errorf("the pool has %s", layout)
			}
			return nil
		})
		s.Rerendered("dev")
	}
	storage := scene.Cluster{Placement: `enableStorageGroups: true, workerPools: [{name: p, class: worker, replicasPerDomain: 1}],
		failureDomains: [{name: a, storageGroup: 1}, {name: b, storageGroup: 2, controlPlane: false}, {name: c, storageGroup: 3, controlPlane: false}]`}
	return map[string]recordedMove{
		"gated-at-rest":   rolls(approved, "", "", "", nil),
		"storage-at-rest": {before: storage, after: storage},
		"turn-rolling":    rolls(approved, "", "24h", surged, stage("Rolling")),
		"turn-paused":     rolls(approved, "", "24h", surged, stage("Rolling", pause)),
		"turn-skipped":    rolls(approved, "", "24h", surged, stage("Skipped", evacuate)),
		"turn-soaking":    rolls(soaked, "", "12ms", "soaks until", stage("Soaking")),
		"turn-recovering": rolls(soaked, "", "12ms", "soaks until", stage("Recovering", func(s *scene.Scene) { s.Kill("b") })),
		"turn-in-upgrade": rolls(approved, "", "", "", stage("Soaking", upgrade)),
		"all-at-once":     rolls("", "", "24h", "", surgedEverywhere),
		"own-on-delete":   rolls("", ", machineDeployment: {rollout: {strategy: {type: OnDelete}}}", "12ms", "", nil),
	}
}

// recordedControlPlanes stop in each phase of a member's replacement.
func recordedControlPlanes() map[string]recordedMove {
	cluster := scene.Cluster{ControlPlane: 3, Placement: "failureDomains: [{name: a}, {name: b}, {name: c}, {name: d}]"}
	in := func(phase string, hold func(s *scene.Scene, member string)) recordedMove {
		return recordedMove{before: cluster, after: cluster, then: func(s *scene.Scene) {
			youngest := s.State().Machines[cp][2]
			hold(s, youngest.Name)
			s.CLI("evacuate", "c", youngest.Spec.FailureDomain)
			s.AwaitPhase(phase)
		}}
	}
	return map[string]recordedMove{
		"control-plane-surging":  in("Surging", func(s *scene.Scene, _ string) { s.HoldSurge() }),
		"control-plane-removing": in("Removing", func(s *scene.Scene, member string) { s.HoldDeletion(member) }),
	}
}
