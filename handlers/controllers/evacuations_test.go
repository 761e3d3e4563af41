package controllers_test

import "testing"

func TestAKeptDomain(t *testing.T) {
	playEach(t, map[string]string{
		"its Machines outlive the outage, and the extra ones go": `
			WRITE pool p 6
			settle
			kill c
			settled: Unavailable: Machines are not available in c
			WRITE evacuate c keep
			settled: Moving
			settle
			entries: p-a=3 p-b=3 p-c=2(Kept)
			status: Note: c is evacuated, with its Machines kept
			deleted: 0
			mend c
			WRITE undo c
			settle
			available: p-a=2 p-b=2 p-c=2
			made: 8
			deleted: 2`,
		"it holds on to its remainder": `
			WRITE pool p 2 in=c
			settle
			WRITE pool p 4 in=all
			settle
			entries: p-a=1 p-b=1 p-c=2
			WRITE evacuate c keep
			settle
			WRITE undo c
			settle
			entries: p-a=1 p-b=1 p-c=2
			made: 6`,
		"the pool does not count on them": `
			WRITE pool p 6
			settle
			WRITE evacuate c keep
			settle
			WRITE pool p 2
			settle
			available: p-a=1 p-b=1 p-c=2`,
		"the autoscaler cannot take them": `
			WRITE pool p 3..9
			settle
			WRITE evacuate c keep
			settle
			scale p-c 0
			settle
			deleted: 0
			settled: Settled`,
		"they go once it is no longer kept": `
			WRITE pool p 6
			settle
			WRITE evacuate c keep
			settle
			WRITE evacuate c plain
			warned: this edit deletes 2 Machines of the pool p at once
			settle
			available: p-a=3 p-b=3`,
	})
}

func TestAnEvacuationWithATime(t *testing.T) {
	playEach(t, map[string]string{
		"it ends by itself": `
			WRITE pool p 6
			settle
			WRITE evacuate c for=600
			settle
			available: p-a=3 p-b=3
			wait 600
			settle
			available: p-a=2 p-b=2 p-c=2
			made: 10`,
		"but not while the domain is dead": `
			WRITE pool p 6; pool q 3
			settle
			kill c
			WRITE evacuate c for=600
			settle
			wait 600
			settle
			entries: p-a=3 p-b=3 p-c=1(Kept) q-a=2 q-b=1
			status: Moving: the time of the evacuation of c is over, and it ends once a Machine there is available
			wait 900
			settled: Stuck: the time of the evacuation of c is over
			mend c
			settle
			available: p-a=2 p-b=2 p-c=2 q-a=1 q-b=1 q-c=1`,
		"kept Machines show that the domain is back": `
			WRITE pool p 6
			settle
			kill c
			WRITE evacuate c keep for=60
			settle
			wait 600
			settle
			entries: p-a=3 p-b=3 p-c=2(Kept)
			mend c
			settle
			available: p-a=2 p-b=2 p-c=2
			made: 8`,
		"a pool that has stayed, and is empty, cannot tell": `
			WRITE pool p 0..1 in=c
			WRITE evacuate c for=30
			settle`,
		"a return that is refused holds nothing else up": `
			WRITE entry p-c 1 in=a; entry md 1 in=c
			settle
			kill b
			WRITE evacuate c for=600; drop p-c; pool p 6 replaces=p-c
			wait 600
			settle
			status: the evacuation of c does not end until this is mended
			mend b
			settle
			available: md=1 p-a=2 p-b=2 p-c=2`,
	})
}
