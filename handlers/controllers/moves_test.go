package controllers_test

import "testing"

func TestMoves(t *testing.T) {
	playEach(t, map[string]string{
		"a leaving entry is written again just as it is": `
			WRITE entry md 2 in=a
			settle
			WRITE drop md; pool q replaces=md
			WRITE entry md 2 in=a
			settle
			deleted: 0`,
		"a fixed pool replaces an entry that the autoscaler has just grown": `
			WRITE entry old byclass via=a
			settle
			scale old 2
			run 751 80
			WRITE drop old; pool q replaces=old`,
		"an evacuation and its undoing": `
			WRITE pool p 6
			settle
			WRITE evacuate a giveup
			entries: p-a=2(Leaving) p-b=3(Growing) p-c=3(Growing)
			status: Moving: the pool p keeps p-a until it has 3 in b, 3 in c available
			settle
			entries: p-b=3 p-c=3
			WRITE undo a
			entries: p-a=2(Growing) p-b=3(Surplus) p-c=3(Surplus)
			settle
			entries: p-a=2 p-b=2 p-c=2`,
		"undoing an evacuation deletes the Machines that it made, and not those that were there": `
			WRITE pool p 1 in=a
			settle
			WRITE pool p 2 in=a,b
			settle
			WRITE evacuate b
			settle
			WRITE undo b
			settle
			gone: c-p-a-3
			WRITE evacuate b giveup
			settle
			WRITE undo b
			settle
			gone: c-p-a-3 c-p-b-2 c-p-a-4`,
		"an evacuation that is undone before its machines come": `
			WRITE pool p 6
			settle
			WRITE evacuate a giveup
			WRITE undo a
			entries: p-a=2 p-b=2 p-c=2
			settle
			deleted: 0`,
		"scaling down is no move": `
			WRITE pool p 6
			settle
			WRITE pool p 3
			warned: this edit deletes 3 Machines of the pool p at once
			entries: p-a=1 p-b=1 p-c=1`,
		"a size that is raised during a move can be taken back": `
			WRITE pool p 6
			settle
			WRITE evacuate a giveup; pool p 60
			WRITE pool p 6
			entries: p-a=2(Leaving) p-b=3(Growing) p-c=3(Growing)`,
		"an autoscaled move remembers its size": `
			WRITE entry old 6
			settle
			WRITE drop old; pool p 0..30 in=a replaces=old
			entries: old=6(Leaving) p-a=6..30(Growing)
			WRITE pool p 20..30 in=b
			entries: old=6(Leaving) p-b=20..30(Growing)
			WRITE pool p 0..2
			entries: old=6(Leaving) p-b=2..2(Growing)
			WRITE pool p 0..30
			entries: old=6(Leaving) p-b=6..30(Growing)
			settle
			entries: p-b=0..30
			available: p-b=6`,
		"a move that cannot end is stuck, and says since when": `
			WRITE pool p 2 in=a
			settle
			kill b
			WRITE pool p in=b
			settle
			status: Moving: the pool p keeps p-a until it has 2 in b available
			wait 960
			status: Stuck: the pool p keeps p-a until it has 2 in b available
			status: Stuck: the pool p waits for the Machine c-p-b-3, which is not available; evacuate b if that is at fault, or as a last resort delete the Machine, which loses the data on it (since 2000-01-01T00:00:00Z)`,
	})
}

// Each of these once lost a machine, or never ended.
func TestEditsThatKeepThePoolsMachines(t *testing.T) {
	playEach(t, map[string]string{
		"several hand-written entries become a pool": `
			WRITE entry old-a 2 in=a; entry old-b 2 in=b; entry old-c 2 in=c
			settle
			WRITE drop old-a; drop old-b; drop old-c; pool p 6 replaces=old-a
			refused: machineDeployments[old-b]: Forbidden: removing this entry beside the pool p would delete its 2 Machines at once; add old-b to the pool's replaces, or remove the entry in a write of its own [NotReplaced]
			refused: machineDeployments[old-c]: Forbidden
			WRITE drop old-c
			warned: removing the MachineDeployment old-c deletes its 2 Machines at once
			WRITE drop old-a; drop old-b; pool p 6 replaces=old-a,old-b
			entries: old-a=2(Leaving) old-b=2(Leaving) p-a=2(Growing) p-b=2(Growing) p-c=2(Growing)
			settle
			available: p-a=2 p-b=2 p-c=2`,
		"a fixed pool in one domain becomes autoscaled over two": `
			WRITE pool p 4 in=b
			settle
			WRITE pool p 0..4 in=a,b
			entries: p-a=2..2(Growing) p-b=4..4(Surplus)
			settle
			entries: p-a=0..2 p-b=0..2
			available: p-a=2 p-b=2`,
		"a pool whose remainder has moved becomes autoscaled": `
			WRITE pool p 7 in=a,b
			settle
			WRITE pool p in=all
			settle
			available: p-a=2 p-b=3 p-c=2
			deleted: 2
			WRITE pool p 3..7
			settle
			available: p-a=2 p-b=3 p-c=2
			deleted: 2`,
		"a pool becomes autoscaled in the middle of a move": `
			WRITE pool p 7 in=a,b
			settle
			WRITE pool p in=all
			WRITE pool p 3..7
			settle
			available: p-a=2 p-b=3 p-c=2`,
		"a new pool takes the name of one that is leaving": `
			WRITE pool p 6; pool r 3
			settle
			WRITE rename p q
			WRITE pool p 3
			refused: workerPools[p]: Invalid value: "p-a": the pool's entry for a would take the name of an entry that has 2 Machines in a; give the pool another name, or make this edit once the pool q has replaced them [NameClash]
			WRITE rename r p
			refused: [NameClash]
			settle
			WRITE rename r p
			settle
			available: p-a=1 p-b=1 p-c=1 q-a=2 q-b=2 q-c=2`,
		"a rename is reverted": `
			WRITE pool p 3
			settle
			kill c
			WRITE rename p q
			settle
			WRITE revert
			warned: dropping the pool q deletes its 3 Machines at once
			entries: p-a=1 p-b=1 p-c=1
			settle
			deleted: 3`,
		"the webhook misses two writes": `
			WRITE pool p 6; entry md 1
			settle
			missed replace evacuate a giveup
			missed replace rename p q
			settle
			available: md=1 q-b=3 q-c=3`,
		"the webhook misses a write, and then the pool is renamed": `
			WRITE pool p 6
			settle
			missed replace pool p 9
			WRITE pool q 6; drop p
			refused: [PoolRenamed]
			WRITE rename p q
			entries: p-a=2(Leaving) p-b=2(Leaving) p-c=2(Leaving) q-a=3(Growing) q-b=3(Growing) q-c=3(Growing)`,
		"the webhook misses a write that drops the only pool, which then comes back": `
			patch entry md 2 via=a; pool p 4 in=a,b
			settle
			missed apply drop p
			patch pool p 3
			settle
			available: md=2 p-a=1 p-b=1 p-c=1`,
		"a pool with a dead domain is made smaller": `
			WRITE pool p 6
			settle
			kill c
			WRITE pool p 4
			settle
			available: p-a=2 p-b=2 p-c=0
			mend c
			settle
			available: p-a=1 p-b=1 p-c=2`,
		"a domain dies while it has the upgrade's turn": `
			WRITE pool p 6; concurrency 1; ungate; on-failure Ignore
			settle
			kill a
			WRITE upgrade
			settle
			WRITE evacuate a giveup
			status: Moving: the MachineDeployment c-p-b makes no Machine before its turn in the upgrade
			settle
			entries: p-b=3 p-c=3
			available: p-b=3 p-c=3`,
		"an autoscaled pool's bounds change": `
			WRITE pool p 0..9
			settle
			WRITE pool p 9..9
			settle
			available: p-a=3 p-b=3 p-c=3
			WRITE pool p 0..3
			warned: this edit deletes 6 Machines of the pool p at once
			settle
			entries: p-a=0..1 p-b=0..1 p-c=0..1
			available: p-a=1 p-b=1 p-c=1`,
		"an autoscaled pool at its maximum gains a domain": `
			WRITE pool p 0..6 in=a,b
			settle
			scale p-a 3
			scale p-b 3
			settle
			WRITE pool p in=all
			settle
			entries: p-a=0..2 p-b=0..2 p-c=0..2
			available: p-a=2 p-b=2 p-c=2
			WRITE evacuate c giveup
			settle
			available: p-a=3 p-b=3
			WRITE undo c
			settle
			available: p-a=2 p-b=2 p-c=2`,
		"an autoscaled pool's evacuation is partly undone": `
			WRITE pool p 3..12
			settle
			scale p-a 4
			scale p-b 4
			settle
			WRITE evacuate a giveup; evacuate b giveup
			entries: p-a=4..4(Leaving) p-b=4..4(Leaving) p-c=9..12(Growing)
			WRITE undo b
			entries: p-a=4..4(Leaving) p-b=4..6(Growing) p-c=5..6(Growing)
			WRITE
			entries: p-a=4..4(Leaving) p-b=4..6(Growing) p-c=5..6(Growing)`,
		"a replaces is reverted while the entry is leaving": `
			WRITE entry old byclass via=b
			settle
			scale old 3
			settle
			WRITE drop old; pool p 3 replaces=old
			entries: old=3..3(Leaving) p-a=1(Growing) p-b=1(Growing) p-c=1(Growing)
			WRITE revert
			entries: old=0..0
			settle
			available: old=3
			deleted: 0`,
		"a replicasPerDomain pool drops a domain": `
			WRITE pool p 2each
			settle
			WRITE pool p in=a,b
			warned: this edit deletes 2 Machines of the pool p at once`,
		"replaces is added to a pool that is available": `
			WRITE pool p 3; entry old 4
			settle
			WRITE drop old; pool p replaces=old
			warned: this edit deletes 4 Machines of the pool p once new ones are available: 4 in no domain`,
		"the Cluster moves to a ClusterClass without faultline": `
			WRITE pool p 3
			settle
			replace leave
			warned: dropping the pool p deletes its 3 Machines at once`,
		"a pool's entry would take the name of an entry in another domain": `
			WRITE entry md-a 3 in=b
			settle
			WRITE drop md-a; pool md 3 replaces=md-a
			refused: workerPools[md]: Invalid value: "md-a": the pool's entry for a would take the name of an entry that has 3 Machines in b; give the pool another name [NameClash]
			WRITE drop md-a; pool p 3 replaces=md-a`,
		"a hand-written entry would take the name of a pool's": `
			WRITE pool p 6
			settle
			WRITE pool p in=a,b; entry p-c 0 in=c
			refused: machineDeployments[p-c]: Invalid value: "p-c": the pool p still needs the 2 Machines of the entry of this name, in c; give yours another name, or that domain and size [NameClash]`,
		"a pool has no domain but the evacuated ones": `
			WRITE pool p 3; pool gpu 2 in=b,c
			settle
			WRITE evacuate b giveup
			settle
			WRITE evacuate c giveup
			warned: the pool gpu has no domain but the evacuated b, c, so it stays where it is; to move it, add a domain to its failureDomains
			settle
			available: gpu-c=2 p-a=3
			status: Warning: the pool gpu has no domain but the evacuated b, c`,
		"a pool moves into an evacuated domain, where a kept Machine has failed": `
			WRITE pool p 2each
			WRITE evacuate a
			settle
			break p-a
			WRITE pool p 2each in=a
			settle
			wait 3600
			status: or as a last resort delete the Machine
			deleted: 0
			delete p-a 0
			settle
			available: p-a=2`,
		"a number of replicas is negative": `
			WRITE pool p 3; entry md -1
			refused: machineDeployments[md].replicas: Invalid value: -1: a number of machines cannot be negative; use 0 or more [InvalidReplicas]`,
	})
}
