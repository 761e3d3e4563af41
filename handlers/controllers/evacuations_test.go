package controllers_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/internal/testing/model"
)

func TestAKeptDomain(t *testing.T) {
	playEach(t, map[string]string{
		"a hand-written entry that is paused in an upgrade still gets its Machines": `
			WRITE pool p 1 spill=20
			WRITE entry q-b 2 in=c
			run 406 20
			WRITE upgrade
			WRITE evacuate c
			settle
			available: p-a=0 p-b=1 q-b=2`,
		"its Machines outlive the outage, and the extra ones go": `
			WRITE pool p 6
			settle
			kill c
			settled: DomainSilent: no Node in c has answered since
			WRITE evacuate c
			settled: Moving
			settle
			entries: p-a=3 p-b=3 p-c=2(Kept)
			status: Note: c is evacuated, with its workers kept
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
			WRITE evacuate c
			settle
			WRITE undo c
			settle
			entries: p-a=1 p-b=1 p-c=2
			made: 6`,
		"a healthy domain holds on to its own": `
			WRITE pool p 2 in=a
			settle
			WRITE pool p 4 in=all
			settle
			machines: p-a-1=first p-a-2=first p-b-3=first p-c-4=first
			WRITE evacuate c
			settle
			WRITE undo c
			settle
			machines: p-a-1=first p-a-2=first p-b-3=first p-c-4=first`,
		"the stand-ins go, although an original has been replaced since": `
			WRITE pool p 3
			settle
			WRITE evacuate c; evacuate b
			settle
			delete p-a 0
			settle
			WRITE undo c; undo b
			settle
			machines: p-a-6=first p-b-2=first p-c-3=first`,
		"and although a restore has made them look oldest": `
			WRITE pool p 6
			settle
			WRITE evacuate c
			settle
			recreate
			restore
			settle
			WRITE undo c
			settle
			gone: c-p-a-7 c-p-b-8`,
		"they are protected until every one is back": `
			health-checks
			WRITE pool p 6
			settle
			WRITE evacuate c
			settle
			fail p-c
			WRITE undo c
			settle
			wait 3600
			settle
			gone: c-p-a-7
			status: Outage: health checks pass over the workers in c until these are back: c-p-c-5;`,
		"no new template or version replaces them, in any kind of entry": `
			WRITE pool p 3 atonce; pool q 1each atonce; entry md 1 in=c
			settle
			WRITE evacuate c
			settle
			image second
			WRITE upgrade
			settle
			machines: md-1=first p-a-9=second p-b-10=second p-b-11=second p-c-4=first q-a-12=second q-b-13=second q-c-7=first
			status: Waiting: the outdated Machines of md stay while c is kept or held`,
		"giving them up says what else goes": `
			health-checks
			WRITE pool p 3; pool db 1each limit=100%
			settle
			kill c
			WRITE evacuate c
			settle
			deleted: 0
			WRITE evacuate c giveup
			warned: this edit deletes 1 Machine of the pool p at once: 1 in c
			warned: the health check of the pool db acts in c again, and deletes 1 unavailable Machine that it has there
			warned: Pods whose volumes are in c cannot follow
			settle
			gone: c-db-c-3 c-p-c-6`,
		"the pool does not count on them": `
			WRITE pool p 6
			settle
			WRITE evacuate c
			settle
			WRITE pool p 2
			settle
			available: p-a=1 p-b=1 p-c=2`,
		"the autoscaler can take neither them nor others in their place": `
			WRITE pool p 0..9
			settle
			scale p-a 2
			scale p-b 2
			scale p-c 2
			settle
			WRITE evacuate c
			settle
			scale p-c 0
			scale p-a 1
			scale p-b 1
			settle
			deleted: 0
			settled: Settled`,
		"they go once it is no longer kept": `
			WRITE pool p 6
			settle
			WRITE evacuate c
			settle
			WRITE evacuate c giveup
			warned: this edit deletes 2 Machines of the pool p at once
			settle
			available: p-a=3 p-b=3`,
	})
}

func TestAnEvacuationWithATime(t *testing.T) {
	playEach(t, map[string]string{
		"it ends although all that is left in the domain is an empty entry": `
			WRITE pool p 1 spill=20
			WRITE evacuate a keep for=30
			kill c
			settle
			kill a
			kill b
			WRITE undo a
			WRITE evacuate a giveup for=30
			settle
			mend a
			mend b
			mend c
			idle 1h
			not-status: is evacuated`,
		"it ends by itself": `
			WRITE pool p 6
			settle
			WRITE evacuate c giveup for=600
			settle
			available: p-a=3 p-b=3
			wait 600
			settle
			wait 60
			settle
			available: p-a=2 p-b=2 p-c=2
			made: 10`,
		"but not while the domain is dead": `
			WRITE pool p 6; pool q 3
			settle
			kill c
			WRITE evacuate c giveup for=600
			settle
			wait 600
			settle
			entries: p-a=3 p-b=3 p-c=1(Kept) q-a=2 q-b=1
			status: Moving: the time of the evacuation of c is over, and it ends once the workers there have all been available for a minute
			wait 900
			settled: Stuck: the time of the evacuation of c is over
			mend c
			settle
			wait 60
			settle
			available: p-a=2 p-b=2 p-c=2 q-a=1 q-b=1 q-c=1`,
		"kept Machines show that the domain is back": `
			WRITE pool p 6
			settle
			kill c
			WRITE evacuate c for=60
			settle
			wait 600
			settle
			entries: p-a=3 p-b=3 p-c=2(Kept)
			mend c
			settle
			wait 60
			settle
			available: p-a=2 p-b=2 p-c=2
			made: 8`,
		"a pool that has stayed, and is empty, cannot tell": `
			WRITE pool p 0..1 in=c
			WRITE evacuate c giveup for=30
			settle`,
		"a return that is refused holds nothing else up": `
			WRITE entry p-c 1 in=a; entry md 1 in=c
			settle
			kill b
			WRITE evacuate c giveup for=600; drop p-c; pool p 6 replaces=p-c
			wait 600
			settle
			status: the evacuation of c does not end until this is mended
			mend b
			settle
			available: md=1 p-a=2 p-b=2 p-c=2`,
	})
}

func TestRemovingADomainIsTwoEdits(t *testing.T) {
	playEach(t, map[string]string{"": `
		WRITE pool p 6; pool q 3..6
		settle
		WRITE undeclare c
		refused: first give it weight: 0 and controlPlane: false, and remove it once it is empty
		WRITE weigh c 0
		settle
		WRITE undeclare c
		settle
		available: p-a=3 p-b=3 q-a=2 q-b=1`,
	})
}

// Nothing is approved, so that a change stays pending, and every Machine that goes is the evacuation's doing.
func TestAnEvacuationAndItsEndLeaveTheOriginalWorkers(t *testing.T) {
	weights := []string{"", "; declare d; weigh a 50; weigh c 50", "; weigh a 200", "; declare d; weigh d 0", "; weigh b 1000; weigh c 1"}
	kinds := []string{"%d", "%d oldest", "%d atonce", "%d..%[1]d", "%d..20"}
	changes := []string{"", "image second", "ssa upgrade"}
	recoveries := []string{
		"ssa evacuate D | RUN | ssa undo D",
		"kill D | RUN | ssa evacuate D | settle | mend D | RUN | ssa undo D",
		"kill D | ssa evacuate D | settle | ssa undo D | settle | mend D",
		"kill D | ssa evacuate D | RUN | ssa undo D | RUN | mend D | run 1 8 calm | kill D | settle | mend D",
		"kill D | ssa evacuate D for=60 | settle | wait 600 | settle | mend D | RUN",
		"ssa evacuate D | RUN | ssa evacuate E | settle | ssa undo D | RUN | ssa undo E",
	}
	for size := 1; size <= 9; size++ {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(size), 0))
			for i := range *evacuations {
				weight, kind, change := weights[i%len(weights)], kinds[random.IntN(len(kinds))], changes[random.IntN(len(changes))]
				if strings.Contains(kind, "atonce") {
					change = "" // nothing keeps one pending
				}
				domain := random.IntN(3)
				outage := strings.NewReplacer("D", "abc"[domain:domain+1], "E", "bca"[domain:domain+1], "RUN", fmt.Sprint("run ", i, " ", 10<<random.IntN(6), " calm")).
					Replace(recoveries[i%len(recoveries)])
				pause := []string{"pause", "resume"}[random.IntN(2)] // a pause keeps the stand-ins until its end
				before := "health-checks | ssa gate each; pool p " + fmt.Sprintf(kind, size) + weight + " | settle | " + pause + " | " + cmp.Or(change, "settle") + " | settle"
				synctest.Test(t, func(t *testing.T) {
					w := model.New(t.Context(), wiring)
					do := func(script string) {
						for step := range strings.SplitSeq(script, " | ") {
							require.Empty(t, w.Do(step).Refusal)
							require.NoError(t, w.Err(), "%s | %s", before, outage)
						}
					}
					do(before)
					originals := w.Machines()
					do(outage + " | settle | wait 60 | settle | resume | wait 60 | settle")
					assert.Equal(t, originals, w.Machines(), "%s | %s", before, outage)
				})
			}
		})
	}
}

var evacuations = flag.Int("evacuations", 30, "The number of evacuations that the model plays for each size of a pool.")

// The model fails each of these if the pool ever has fewer available Machines than it is owed.
func TestAPoolThatIsEditedInAnEvacuationReturnsToItsSize(t *testing.T) {
	playEach(t, map[string]string{
		"it becomes autoscaled": `
			WRITE pool p 6
			WRITE evacuate b keep for=30
			settle
			WRITE pool p 0..5
			wait 30
			settle
			available: p-a=1 p-b=2 p-c=2`,
		"it becomes autoscaled and loses a domain": `
			WRITE pool p in=all
			settle
			WRITE evacuate b keep for=30
			WRITE pool p 0..5 in=a,b`,
		"it loses a domain as it returns": `
			WRITE pool p 4..9
			run 968 320
			settle
			WRITE evacuate b keep
			WRITE undo b
			WRITE pool p in=a,b
			settle
			available: p-a=3 p-b=3`,
		"its weights change": `
			WRITE pool p weight=b:200
			settle
			WRITE pool p 0..4
			WRITE evacuate c keep
			WRITE pool p weight=b:0
			WRITE undo c`,
		"a write that misses the webhook drops its record": `
			replace pool q 4..8
			settle
			run 335 40
			settle
			replace evacuate b keep for=30
			replace weigh b 1000
			settle
			missed replace pool p 0each`,
		"it replaces an entry": `
			WRITE pool p 0..2; entry old 4..8 in=a; pool q 0..6
			WRITE evacuate c keep for=30
			settle
			WRITE drop old; pool p replaces=old,q`,
		"it replaces a pool as it returns": `
			WRITE pool p 2..4 in=all; entry old 0..3 in=a; pool q 8
			WRITE evacuate a
			settle
			WRITE revert
			WRITE drop q; pool p replaces=old,q`,
	})
}
