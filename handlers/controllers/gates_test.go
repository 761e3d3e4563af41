package controllers_test

import (
	"maps"
	"strings"
	"testing"
)

// awaitingApproval has rolled a. The Machines of b and c are the pool's originals.
const awaitingApproval = `
	WRITE pool p 6; gate manual
	settle
	image second
	settle
	machines: p-a-7=second p-a-8=second p-b-3=first p-b-4=first p-c-5=first p-c-6=first`

func TestAGateHoldsThroughARestore(t *testing.T) {
	scripts := map[string]string{
		"the Machines' status stays away": awaitingApproval + `
			restore disconnected
			settle
			wait 600
			settle
			status: the state of the Machines of c-p-b is not known, so no pool rolls or shrinks until Cluster API has found their Nodes
			connect
			settle
			rolled: a
			status: the rollout needs approval to go on from a to b`,
		"a soak outlasts it": `
			WRITE pool p 3; gate soak=3600
			settle
			image second
			settle
			restore disconnected
			settle
			connect
			settle
			rolled: a
			status: a soaks until`,
		"a restored Machine is not one that never joined": `
			stuck-after 60` + awaitingApproval + `
			restore disconnected
			settle
			wait 3600
			settle
			deleted: 2`,
		"a pool does not shrink meanwhile": awaitingApproval + `
			restore disconnected
			settle
			WRITE pool p 3
			settle
			deleted: 2
			connect
			settle
			machines: p-a-7=second p-b-3=first p-c-5=first`,
		"the autoscaler adds nothing that it could take back blindly": `
			WRITE pool p 1..2 in=a
			settle
			restore disconnected
			settle
			entries: p-a=1..2
			scale p-a 2
			settle
			made: 1
			connect
			settle
			scale p-a 2
			settle
			made: 2`,
		"an open gate closes for the move, and opens again": `
			WRITE pool p 6; on-failure Ignore
			settle
			kill a
			image second
			settle
			restore
			settle
			mend a
			settle
			rolled: a b c
			made: 12`,
	}
	for _, order := range []string{"settle", "run 1 200 calm", "run 2 200 calm", "run 3 200 calm"} {
		maps.Copy(scripts, map[string]string{
			"a rollout awaits approval/" + order: awaitingApproval + `
				restore unheard
				` + order + `
				settle
				deleted: 2
				status: the rollout needs approval to go on from a to b`,
			"a pool has its own OnDelete/" + order: `
				WRITE pool p 6 ondelete; pool q 3..3 ondelete; ungate
				settle
				image second
				settle
				restore unheard
				` + order + `
				settle
				deleted: 0`,
		})
	}
	playEach(t, scripts)
}

func TestBehindTheGate(t *testing.T) {
	const upgrading = `
		WRITE pool p 3; gate manual
		settle
		WRITE upgrade
		settle
		machines: p-a-4=first p-b-2=first p-c-3=first`
	scripts := map[string]string{
		"a pool grows and heals from the template that it runs, and gives up its newest": awaitingApproval + `
			WRITE pool p 9
			settle
			break p-c
			settle
			machines: p-a-7=second p-a-8=second p-a-9=second p-b-3=first p-b-4=first p-b-10=first p-c-6=first p-c-11=first p-c-12=first
			WRITE pool p 3
			settle
			machines: p-a-7=second p-b-3=first p-c-6=first`,
		"a Machine that never joined is made again in a kept domain too": `
			image bad
			WRITE pool p 1each
			settle
			WRITE evacuate a
			image first
			wait 3600
			settle
			wait 3600
			settle
			available: p-a=1 p-b=1 p-c=1`,
		"an evacuation and its end leave the originals, and no domain counts as done": awaitingApproval + `
			WRITE evacuate b
			settle
			machines: p-a-7=second p-a-8=second p-a-9=second p-b-3=first p-b-4=first p-c-5=first p-c-6=first p-c-10=first
			WRITE undo b
			settle
			machines: p-a-7=second p-a-8=second p-b-3=first p-b-4=first p-c-5=first p-c-6=first
			status: the rollout needs approval to go on from a to b`,
		"so they do in an upgrade, where the stand-in has the new version": upgrading + `
			WRITE evacuate b; pool p weight=a:50
			settle
			available: p-a=1 p-b=1 p-c=2
			WRITE undo b; pool p weight=a:
			settle
			machines: p-a-4=first p-b-2=first p-c-3=first`,
		"in an upgrade it steps through for a Machine of the new version, and that one goes again": upgrading + `
			WRITE pool p 6
			settle
			available: p-a=2 p-b=2 p-c=2
			WRITE pool p 3
			settle
			machines: p-a-4=first p-b-2=first p-c-3=first
			status: the rollout needs approval to go on from a to b`,
		"in an upgrade it heals": upgrading + `
			break p-c
			settle
			machines: p-a-4=first p-b-2=first p-c-5=first`,
		"the Machine that the autoscaler marks goes": `
			WRITE pool p 6..12; gate manual
			settle
			WRITE upgrade
			settle
			scale p-b 4
			settle
			WRITE pool p 3..12
			settle
			scale p-b 3 3
			settle
			scale p-c 1 0
			settle
			gone: c-p-a-1 c-p-a-2 c-p-b-10 c-p-c-5
			scale p-b 2 1
			settle
			gone: c-p-a-1 c-p-a-2 c-p-b-10 c-p-c-5 c-p-b-4
			scale p-b 1 1
			settle
			available: p-a=2 p-b=2 p-c=1`,
		"the autoscaler adds nothing while it steps through": `
			ssa pool p 2..7 in=all
			settle
			ssa upgrade
			ssa evacuate a
			restore
			run 293 320
			run 871 20`,
		"an entry that must shrink does so before its turn, and the turn ends": `
			patch pool q 8; gate soak=20
			settle
			patch weigh a 50
			ssa upgrade
			run 839 80
			patch evacuate c giveup for=30
			run 333 40`,
		"an unhealthy Machine under the user's own OnDelete is named": `
			WRITE pool p 3..3 ondelete
			settle
			image second
			settle
			break p-b
			settle
			deleted: 0
			status: Waiting: the Machine c-p-b-2 is unhealthy, and is not remediated since it is outdated under the OnDelete strategy
			status: faultline replace -n default c-p-b-2`,
		"a pause gives up the surge, and no original": `
			WRITE pool p 3
			settle
			image bad
			settle
			pause
			settle
			machines: p-a-1=first p-b-2=first p-c-3=first`,
		"a Machine that never joined is made again from the new template": `
			stuck-after 60
			image bad
			WRITE pool p 2 in=a,b
			settle
			WRITE pool p 4
			settle
			image second
			pause
			run 1 100 calm
			wait 61
			settle
			available: p-a=2 p-b=2
			deleted: 4`,
		"a bad template reaches no Machine that a pool adds": `
			stuck-after 60
			WRITE pool p 2 in=a,b
			settle
			image bad
			settle
			WRITE pool p 4
			settle
			available: p-a=1 p-b=2
			image second
			settle
			wait 61
			settle
			available: p-a=2 p-b=2
			settled: Settled`,
		"an empty entry takes up the new template once the rollout has ended": `
			WRITE pool p 2 in=a,b; pool q 0..2 in=c
			settle
			image second
			settle
			scale q-c 1
			settle
			machines: p-a-3=second p-b-4=second q-c-5=second`,
	}
	for name, script := range maps.Clone(scripts) {
		scripts[name+"/with a strategy in the entry"] = strings.Replace(script, "WRITE pool p", "WRITE pool p rolling; pool p", 1)
	}
	playEach(t, scripts)
}

// These depend on the order of events that their seeds give.
func TestAGateThatClosesInTheMiddleOfARollout(t *testing.T) {
	for name, script := range map[string]string{
		"cancels the surge of a template that has been reverted": `
			patch ungate; pool p rolling; pool p 6 spill=20
			settle
			image bad
			patch evacuate c giveup
			run 644 20
			run 884 5
			patch weigh a 50
			run 888 10
			image first
			run 56 5
			run 238 160`,
		"lets an entry go whose replacement never came": `
			ssa pool p 6
			settle
			ssa upgrade
			request p-b 1
			run 605 160
			image bad
			settle
			ssa pool p weight=b:1`,
	} {
		t.Run(name, func(t *testing.T) { play(t, script) })
	}
}

func TestTheDefaultRollout(t *testing.T) {
	playEach(t, map[string]string{
		"a bad template stops in one domain": `
			WRITE pool p 6
			settle
			image bad
			settle
			available: p-a=2 p-b=2 p-c=2
			made: 7`,
		"a pool opts out": `
			WRITE pool p 3; pool q 3 atonce
			settle
			image bad
			settle
			made: 10`,
		"a pool opts in": `
			WRITE pool p 3; pool q 3 inturn; ungate
			settle
			image bad
			settle
			made: 10`,
		"turning it on in the middle of a rollout loses nothing": `
			WRITE pool p 12 rolling; ungate
			settle
			image bad
			settle
			WRITE pool p 6
			settle
			WRITE gate
			settle
			available: p-a=2 p-b=2 p-c=2
			rolled: a b c`,
		"kubelets that report another version string": `
			odd-kubelets
			WRITE pool p 3
			settle
			settled: Settled
			image second
			settle
			rolled: a b c
			settled: Settled`,
		"a wait starts when its cause does": awaitingApproval + `
			wait 3600
			fail p-c
			settle
			status: Moving: the rollout does not start in b while the Machine c-p-c-5 in c is not available
			not-status: delete
			wait 900
			status: if that lasts, evacuate c, or as a last resort delete the Machine, which loses the data on it (since 2000-01-01T01:0
			delete p-c 0`,
		"a rename gives up one domain at a time, with soak and approval": `
			WRITE pool p 3; gate order=c soak=600 manual
			settle
			WRITE rename p q
			warned: this edit deletes 3 Machines of the pool q once new ones are available: 1 in a, 1 in b, 1 in c
			settle
			gone: c-p-c-3
			approve
			settle
			status: c soaks until
			status: Waiting: the pool q is available, and gives up p-a, p-b one domain at a time
			gone: c-p-c-3
			wait 600
			settle
			wait 3600
			settle
			gone: c-p-c-3 c-p-a-1
			status: the rollout needs approval to go on from a to b
			not-status: Stuck`,
		"so does a pool that replaces hand-written entries": `
			WRITE entry old 1; entry md 1 in=b; gate manual
			settle
			WRITE drop old; drop md; pool p 2 in=a,c replaces=old,md
			settle
			gone: c-old-1
			status: the rollout needs approval to go on from the entries without a domain to b`,
		"with AllAtOnce they go together": `
			WRITE pool p 3 atonce; gate manual
			settle
			WRITE rename p q
			settle
			deleted: 3`,
		"an upgrade says what it replaces": `
			WRITE pool p 3; pool q 2 atonce in=a,b; pool db 1 manual in=c
			settle
			WRITE upgrade
			warned: this edit replaces 3 Machines of the pool p, one domain at a time: 1 in a, 1 in b, 1 in c
			warned: this edit replaces 2 Machines of the pool q, in all its domains together: 1 in a, 1 in b
			warned: this edit outdates 1 Machine of the pool db, and each stays until you replace it: 1 in c`,
		"one more domain says which lose Machines": `
			WRITE pool p 12
			settle
			WRITE declare d
			warned: this edit deletes 3 Machines of the pool p once new ones are available: 1 in a, 1 in b, 1 in c`,
		"a kept domain and a manual pool hold the next upgrade, and not this one": `
			WRITE pool p 3; pool db 1 in=a manual; pool q 2 atonce in=a,b
			settle
			WRITE evacuate c
			settle
			WRITE upgrade
			settle
			deleted: 5
			status: Waiting: the MachineDeployment c-p-c holds the next upgrade, since its Machines keep their version until the evacuation of c ends
			status: Waiting: the MachineDeployment c-db-a holds the next upgrade, since its Machines keep their version until you replace them`,
	})
}
