package controllers_test

import "testing"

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
