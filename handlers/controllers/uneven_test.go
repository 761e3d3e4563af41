package controllers_test

import "testing"

func TestWeights(t *testing.T) {
	playEach(t, map[string]string{
		"a change of weights is a move": `
			WRITE pool p 10; weigh c 50
			settle
			entries: p-a=4 p-b=4 p-c=2
			WRITE pool p weight=c:300
			entries: p-a=4(Surplus) p-b=4(Surplus) p-c=6(Growing)
			settle
			entries: p-a=2 p-b=2 p-c=6`,
		"the autoscaler's bounds and its moves follow them": `
			WRITE pool p 4..40 weight=a:200
			settle
			entries: p-a=2..20 p-b=1..10 p-c=1..10
			scale p-c 9
			settle
			WRITE evacuate c giveup
			settle
			available: p-a=8 p-b=4`,
		"a standby is used when the others are evacuated": `
			WRITE pool p 4; weigh c 0
			settle
			entries: p-a=2 p-b=2 p-c=0
			WRITE evacuate a giveup
			settle
			entries: p-b=4 p-c=0
			WRITE evacuate b giveup
			settle
			entries: p-c=4`,
		"what cannot have weights": `
			WRITE pool p 4 in=a,b weight=a:0; weigh b 0
			refused: workerPools[p]: Forbidden: each of the pool's domains has the weight 0, so all are standbys; give one a weight, in perDomain or in placement.failureDomains [InvalidPool]
			WRITE pool p 1each weight=a:50 spill=60
			refused: workerPools[p].perDomain[a].weight: Forbidden: the pool has replicasPerDomain, so every domain gets the same number; remove this, or give the pool replicas [InvalidPool]
			refused: workerPools[p].spillOverAfterSeconds: Forbidden: the pool has replicasPerDomain
			WRITE pool p 4 in=a,b weight=c:50
			refused: workerPools[p].perDomain[c].name: Invalid value: "c": not one of the pool's domains; remove it, or mend it: use one of: a, b [InvalidPool]
			WRITE pool p 1each; weigh a 0
			entries: p-a=1 p-b=1 p-c=1`,
	})
}

func TestAdoption(t *testing.T) {
	const running = `
			WRITE entry east 2 in=a; entry west 1 via=b
			settle`
	playEach(t, map[string]string{
		"no machine is replaced, until entry is dropped": running + `
			WRITE drop east; drop west; pool p 3 in=a,b entry=a:east entry=b:west weight=b:50
			entries: east=2 west=1
			settle
			made: 3
			WRITE pool p entry=a:
			entries: east=2(Leaving) p-a=2(Growing) west=1(Growing)
			settle
			available: p-a=2 west=1`,
		"what would roll or shrink an entry is refused": running + `
			WRITE drop east; drop west; pool p 2 in=a,b entry=a:east entry=b:west
			refused: workerPools[p].replicas: Forbidden: the entry east has 2 replicas, and the pool allows 1 in a; raise this, or that domain's weight in perDomain [NotAdoptable]
			WRITE drop east; pool p 6 entry=b:east
			refused: workerPools[p].perDomain[b].entry: Invalid value: "east": the entry has 2 Machines in a, so adopting it for b would replace them; name it under its own domain, or in replaces [NotAdoptable]
			WRITE drop east; pool p 6 entry=a:aest
			refused: machineDeployments[east]: Forbidden: removing this entry beside the pool p would delete its 2 Machines at once`,
		"an entry is claimed once": running + `
			WRITE drop east; pool p 6 entry=a:east; pool q 6 entry=a:east
			refused: workerPools[q]: Invalid value: "east": the pool's entry for a has the name of an entry of the pool p; rename or remove one of the two [NameClash]
			WRITE drop east; pool p 6 entry=a:east entry=c:east
			refused: the pool's entry for c has the name of an entry of the pool p
			WRITE pool p 6 entry=a:east
			refused: has the name of an entry in workers.machineDeployments`,
	})
}

func TestSpillOver(t *testing.T) {
	playEach(t, map[string]string{
		"a surplus that surges is not taken for dead": `
			WRITE pool p 3 spill=20
			settle
			kill b
			WRITE pool p weight=a:0
			run 902 160
			WRITE upgrade
			WRITE pool p spill=0
			run 279 320`,
		"what has spilled covers nothing beyond the autoscaler's maximum": `
			WRITE pool p 6 spill=20
			kill a
			WRITE entry md 1 in=b
			settle
			WRITE drop md; pool p 2..7 entry=b:md`,
		"a dead domain's machines spill, stay still, and return": `
			WRITE pool p 6 spill=600 weight=a:100
			settle
			kill c
			settle
			status: Moving: the pool p is short in c since 2000-01-01T00:00:00Z, and what is missing at 2000-01-01T00:10:00Z spills to its other domains
			made: 6
			wait 600
			settle
			available: p-a=3 p-b=3 p-c=0
			status: Warning: the pool p has spilled 2 machines from c to a, b since 2000-01-01T00:11:00Z; c takes its share back once its own machines are available
			wait 86400
			settle
			made: 8
			mend c
			settle
			entries: p-a=2 p-b=2 p-c=2`,
		"a Machine that the health check replaces does not reset the clock": `
			WRITE pool p 3 spill=600
			settle
			break p-c
			kill c
			settle
			deleted: 1
			wait 600
			settle
			status: has spilled 1 machine from c`,
		"nothing spills when no domain works": `
			image bad
			WRITE pool p 2 spill=20
			settle
			wait 3600
			settle
			made: 2`,
		"a rollout's surge is no shortfall": `
			WRITE pool p 3 spill=20; gate
			settle
			image bad
			settle
			wait 3600
			settle
			made: 4`,
		"machines do not spill on from a domain that cannot take them": `
			WRITE pool p 1 in=a,b weight=b:0 spill=20
			settle
			kill a
			kill b
			settle
			wait 3600
			settle
			entries: p-a=1 p-b=1
			made: 2`,
		"a domain that dies with spilled machines hands them on": `
			WRITE pool p 6 spill=20
			settle
			kill a
			settle
			kill b
			settle
			available: p-a=0 p-b=0 p-c=6`,
		"a standby comes last": `
			WRITE pool p 2 spill=20; weigh c 0
			settle
			kill a
			settle
			available: p-a=0 p-b=2 p-c=0
			kill b
			settle
			available: p-a=0 p-b=0 p-c=2`,
		"an autoscaled pool spills inside its maximum": `
			WRITE pool p 6..7 spill=20
			settle
			kill a
			settle
			entries: p-a=2..2 p-b=2..2 p-c=3..3`,
		"an evacuation ends although another domain is full": `
			WRITE pool p 3 spill=20
			settle
			WRITE pool p 6
			settle
			slow b
			WRITE declare d; evacuate a giveup
			kill d
			settle
			available: p-b=3 p-c=3 p-d=0`,
	})
}
