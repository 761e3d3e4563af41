package controllers_test

import "testing"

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
