package controllers_test

import "testing"

func TestAManualPool(t *testing.T) {
	playEach(t, map[string]string{
		"loses no Machine that faultline had marked before it became manual": `
			WRITE pool p 6
			settle
			WRITE pool p 2
			run 260 80
			WRITE pool p manual
			mark p-b 0
			settle
			gone: c-p-b-3`,
		"keeps its Machines through an upgrade until each is named": `
			WRITE storage; pool p 1each
			settle
			WRITE upgrade
			image second
			settle
			deleted: 0
			status: Waiting: the Machine c-p-b-2 is outdated, and its machineDeletion is Manual; once its data is safe, replace it, which deletes it
			status: faultline replace -n default c-p-b-2
			request p-b 0
			settle
			mark p-c 0
			settle
			machines: p-a-1=first p-b-4=second p-c-5=second
			delete p-a 0
			settle
			settled: Settled`,
		"replaces the marked Machines one at a time": `
			WRITE pool p 3 manual
			settle
			image bad
			mark p-a 0
			mark p-b 0
			settle
			made: 4
			available: p-a=1 p-b=1 p-c=1`,
		"keeps a Machine that is marked and need not go": `
			WRITE pool p 3 manual
			settle
			mark p-a 0
			settle
			made: 3`,
		"is passed over by the health check": `
			WRITE pool p 3 ondelete
			settle
			break p-a
			settle
			deleted: 0
			status: Waiting: the Machine c-p-a-1 is not available, and its machineDeletion is Manual
			mark p-a 0
			settle
			machines: p-a-4=first p-b-2=first p-c-3=first`,
		"shrinks only by marked Machines": `
			WRITE pool p 2each manual
			settle
			WRITE pool p 1each
			warned: this edit leaves 3 Machines too many in the pool p, whose machineDeletion is Manual: 1 in a, 1 in b, 1 in c
			settle
			deleted: 0
			status: Waiting: p-a has 1 Machine too many, and its machineDeletion is Manual; choose among c-p-a-1, c-p-a-2
			status: kubectl -n default annotate machine c-p-a-2 cluster.x-k8s.io/delete-machine=
			mark p-a 0
			settle
			gone: c-p-a-1
			made: 6`,
		"shrinks where the marks are": `
			WRITE pool p 6 manual
			settle
			mark p-b 0
			WRITE pool p 5
			warned: this edit deletes 1 Machine of the pool p at once: 1 in b
			settle
			gone: c-p-b-3`,
		"keeps its Machines in an evacuated domain, and the new ones afterwards": `
			WRITE pool p 3 manual
			settle
			WRITE evacuate c giveup
			settle
			available: p-a=1 p-b=2 p-c=1
			WRITE undo c
			settle
			deleted: 0
			made: 4`,
		"keeps them when another pool replaces it": `
			WRITE pool p 3 manual
			settle
			WRITE drop p; pool q 3 replaces=p
			settle
			deleted: 0
			mark p-b 0
			settle
			gone: c-p-b-2`,
		"cannot be dropped, nor a domain of it, until they are marked": `
			WRITE pool p 3 manual
			settle
			WRITE pool p in=a,b
			refused: workerPools[p].failureDomains: Forbidden: dropping c would delete 1 Machine of a pool whose machineDeletion is Manual; once their data is safe, mark them with: kubectl -n default annotate machine c-p-c-3 cluster.x-k8s.io/delete-machine= [NotMarked]
			mark p-c 0
			WRITE pool p in=a,b
			settle
			gone: c-p-c-3
			WRITE drop p
			refused: workerPools[p]: Forbidden: dropping this pool would delete 3 Machines of a pool whose machineDeletion is Manual
			mark p-a 0
			mark p-a 1
			mark p-b 0
			mark p-b 1
			WRITE drop p
			settle
			deleted: 4`,
		"says what goes when it becomes automatic": `
			WRITE pool p 2each manual
			settle
			WRITE pool p 1each
			settle
			WRITE pool p automatic
			warned: this edit deletes 3 Machines of the pool p at once: 1 in a, 1 in b, 1 in c`,
		"can be dropped although the marks have started a replacement": `
			WRITE pool p 1 in=a manual
			settle
			image bad
			mark p-a 0
			settle
			WRITE drop p
			settle
			deleted: 2`,
		"does not become automatic as a side effect": `
			WRITE pool p 3 ondelete
			settle
			image second
			settle
			WRITE pool p 3..6
			refused: workerPools[p].machineDeletion: Required value: the pool has been Manual by default, and would not be after this edit; set Manual to keep its Machines, or Automatic to let them be deleted [InvalidPool]
			WRITE pool p rolling
			warned: without machineDeletion: Manual, a rollout now replaces 3 outdated Machines, one domain at a time`,
		"keeps its extra Machines in a kept domain, marked or not": `
			WRITE pool p 2each manual
			settle
			WRITE pool p 3
			WRITE evacuate a
			settle
			mark p-a 0
			settle
			deleted: 0
			WRITE evacuate a giveup
			warned: this edit deletes 1 Machine of the pool p at once: 1 in a`,
		"keeps them there when it becomes automatic": `
			WRITE pool p 2each manual
			settle
			WRITE pool p 1each
			WRITE evacuate c; pool p 2 automatic
			settle
			machines: p-a-1=first p-b-3=first p-c-5=first p-c-6=first`,
		"loses no unmarked Machine when a revert meets a shrinking": `
			WRITE pool p 1 in=a ondelete
			settle
			image second
			WRITE pool p 2
			settle
			image third
			settle
			image second
			mark p-a 1
			WRITE pool p 1
			settle
			machines: p-a-1=first`,
		"cannot be autoscaled": `
			WRITE pool p 1..3 manual
			refused: workerPools[p].machineDeletion: Invalid value: "Manual": the autoscaler deletes Machines by itself; give the pool replicas or replicasPerDomain, or remove this [InvalidPool]`,
		"makes no Machine in a domain that it has left, beside one that has failed": `
			WRITE pool p 5; pool p ondelete
			settle
			image second
			WRITE evacuate c giveup
			break p-a
			WRITE evacuate a giveup`,
		"does not count a marked Machine as the successor of another": `
			WRITE pool p 8 in=a,b; pool p rolling
			settle
			image bad
			settle
			restore disconnected
			WRITE pool p manual`,
		"does not grow without end when it is restored in the middle of a turn": `
			WRITE pool p 3 rolling
			settle
			slow a
			image bad
			settle
			WRITE pool p manual
			restore disconnected unheard
			settle
			available: p-a=1 p-b=1 p-c=1`,
		"is not the default under the autoscaler, or where the user says otherwise": `
			WRITE storage; pool p 3..3; pool q 3 automatic
			settle
			image second
			settle
			deleted: 6`,
	})
}

func TestReplacingOneMachine(t *testing.T) {
	scripts := map[string]string{
		"a domain that waits for its turn gets the template that it runs": awaitingApproval + `
			request p-b 0
			settle
			machines: p-a-7=second p-a-8=second p-b-4=first p-b-9=first p-c-5=first p-c-6=first`,
		"it ends before the gate opens, since the rollout would spend the same spare Machine": `
			flaky
			ssa pool p 5
			settle
			ssa declare d; pool r in=a,c
			run 442 20
			ssa upgrade
			run 60 80
			ssa pool p 7
			run 457 320
			request p-a 1
			run 813 320
			image bad
			run 835 160
			pause`,
		"the gate opens, and stays so, if the successor never joins": `
			apply pool p 2..2 entry=b:md
			apply evacuate c
			settle
			kill a
			request p-a 2
			apply upgrade
			run 777 80`,
		"in an upgrade it gets the new version": `
			WRITE pool p 6; gate manual
			settle
			WRITE upgrade
			settle
			request p-b 1
			settle
			request p-b 1
			settle
			machines: p-a-7=first p-a-8=first p-b-3=first p-b-10=first p-c-5=first p-c-6=first`,
		"a move does not count both the old one and the new one": `
			replace pool p ondelete; pool p 3..9 spill=20
			run 769 320
			image bad
			settle
			replace pool p 7
			kill b
			image second`,
		"a Machine too many that has failed is no successor": `
			apply ungate; pool p 3 spill=20
			apply evacuate b giveup for=600
			settle
			image bad
			kill a
			settle
			patch upgrade
			settle
			apply pool p manual`,
		"the old one stays until the new one is available, and a cancellation keeps it": `
			WRITE pool p 3 manual
			settle
			image bad
			request p-a 0
			settle
			wait 960
			status: Stuck: replacing the Machine c-p-a-1, which goes once its successor in a is available
			cancel p-a 0
			settle
			machines: p-a-1=first p-a-4=bad p-b-2=first p-c-3=first
			status: p-a has 1 Machine too many`,
	}
	for _, size := range []string{"6", "6 atonce", "6..6", "6..12", "2each manual", "6 ondelete"} {
		scripts["a pool of "+size] = `
			WRITE pool p ` + size + `
			settle
			request p-b 0
			settle
			machines: p-a-1=first p-a-2=first p-b-4=first p-b-7=first p-c-5=first p-c-6=first
			made: 7
			settled: Settled`
	}
	playEach(t, scripts)
}
