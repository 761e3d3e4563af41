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
