package controllers_test

import "testing"

// withDatabase has one Machine in each domain, and a replica on each.
const withDatabase = `
	apply pool p 3
	settle
	database`

func TestARolloutWaitsForTheWorkloads(t *testing.T) {
	for name, script := range map[string]string{
		"the next domain waits for a replica that is starting, through a restart": withDatabase + `
			hold a
			image second
			settle
			rolled: a
			ready: b c
			status: Waiting: the rollout in a waits for the StatefulSet default/db, which has the Pod db-a not ready and is less ready than before the turn
			stuck-after 900
			wait 1000
			settle
			rolled: a
			status: Stuck: the rollout in a waits for the StatefulSet default/db
			settled: Stuck
			release a
			settle
			rolled: a b c
			ready: a b c`,
		"the soak starts when the workloads have recovered": withDatabase + `
			apply gate soak=600
			hold a
			image second
			settle
			wait 700
			release a
			settle
			rolled: a
			status: a soaks until`,
		"the last domain is waited for too": withDatabase + `
			hold c
			image second
			settle
			rolled: a b c
			settled: Rolling: the rollout in c waits for the StatefulSet default/db`,
		"an image on which Pods crash stops in the first domain, and so does a second try": withDatabase + `
			image crash
			settle
			rolled: a
			hold a
			image second
			settle
			machines: p-a-5=second p-b-2=first p-c-3=first
			status: less ready than before the turn
			release a
			settle
			rolled: a b c`,
		"a fix goes first to the domain that needs it": withDatabase + `
			hold b
			image second
			settle
			rolled: a b
			image third
			settle
			machines: p-a-4=second p-b-6=third p-c-3=first
			release b
			settle
			rolled: a b a c`,
		"a turn does not start while the database is short elsewhere": withDatabase + `
			crash c
			image second
			settle
			rolled: -
			status: Waiting: the rollout in a waits for the StatefulSet default/db, which has the Pod db-c not ready outside a
			approve
			settle
			rolled: a
			status: the rollout in b waits`,
		"a replica that was broken in the rolling domain holds neither the start nor the end of its turn": withDatabase + `
			crash a
			image second
			settle
			rolled: a
			status: the rollout in b waits`,
		"a database that was broken altogether holds up nothing": withDatabase + `
			crash a
			crash b
			crash c
			image second
			settle
			rolled: a b c`,
		"a check holds the rollout between domains": `
			apply pool p 3; gate check
			settle
			check false
			image second
			settle
			rolled: a
			status: the rollout in a waits for the condition Ready of the Database default/main
			check true
			settle
			rolled: a b c`,
		"an approval of the workloads is none of the turn": withDatabase + `
			apply gate manual
			hold a
			image second
			settle
			approve
			settle
			rolled: a
			status: needs approval to go on from a to b`,
		"a Pod that is yet to move over from an entry that is being removed counts for the turn": `
			apply pool q 2 in=a,c
			settle
			apply pool p 1 in=a
			settle
			database
			wait 120
			image second
			settle
			apply pool p in=c
			run 8 300 calm
			settle
			status: the rollout in a waits
			rolled: -`,
		"an approved check causes no writes while the volumes cannot be seen": `
			apply pool p 2
			database
			settle
			image crash
			settle
			unreachable
			approve
			settle
			rolled: -
			status: the rollout in b waits since faultline cannot connect
			approve
			settle
			rolled: b`,
		"a workload cluster that cannot be seen holds a rollout, and no evacuation": `
			apply pool p 3
			settle
			unreachable
			image second
			settle
			wait 60
			settle
			rolled: -
			status: the rollout in a waits since faultline cannot connect to the workload cluster with the Secret c-kubeconfig
			apply evacuate c giveup
			settle
			gone: c-p-c-3
			approve
			settle
			rolled: a`,
		"an answer from before an outage of faultline does not count": withDatabase + `
			image second
			settle
			image third
			run 1 60 calm
			crash c
			wait 600
			stuck-after 900
			settle
			rolled: a b c`,
		"waitForWorkloads: false judges the Machines alone": withDatabase + `
			apply gate blind
			volume p-a 0
			hold a
			image second
			settle
			rolled: a b c`,
		"so does a faultline without access, but it passes no check": `
			no-access
			apply pool p 6
			settle
			volume p-a 1
			apply pool p 3
			settle
			deleted: 3
			apply gate check
			image second
			settle
			rolled: a
			status: which a check names, but faultline has no access to the workload cluster`,
	} {
		t.Run(name, func(t *testing.T) { play(t, script) })
	}
}

func TestALocalVolumeKeepsItsMachine(t *testing.T) {
	playEach(t, map[string]string{
		"through a new template, until its turn is approved": `
			WRITE pool p 3
			settle
			volume p-b 0
			image second
			settle
			rolled: a
			status: Waiting: the rollout in b waits since the Machine c-p-b-2 has the local volume of the claim default/data
			WRITE
			approve
			settle
			rolled: a b c`,
		"or until it is replaced by name, with the new template": `
			WRITE pool p 4 in=a,b
			settle
			volume p-a 0
			volume p-a 1
			image second
			settle
			request p-a 0
			settle
			machines: p-a-2=first p-a-5=second p-b-3=first p-b-4=first
			request p-a 0
			settle
			rolled: a b`,
		"through a shrinking pool, while the other domains shrink": `
			WRITE pool p 6
			settle
			volume p-a 1
			volume p-b 0
			WRITE pool p 3
			settle
			gone: c-p-b-4 c-p-c-6
			status: Waiting: the shrinking of p-a waits since the Machine c-p-a-2 has the local volume
			restore
			settle
			mark p-a 0
			settle
			gone: c-p-b-4 c-p-c-6 c-p-a-1`,
		"through a lower maximum, while the autoscaler goes on": `
			WRITE pool p 3..9
			settle
			scale p-a 3
			scale p-b 3
			settle
			volume p-a 2
			WRITE pool p 3..6
			settle
			available: p-a=3 p-b=2 p-c=2
			status: the shrinking of p-a waits
			not-status: Cluster API
			approve
			settle
			available: p-a=2 p-b=2 p-c=2`,
		"through a move, and an undo loses nothing": `
			WRITE pool p 2 in=a,b
			settle
			volume p-a 0
			WRITE pool p in=b,c
			settle
			deleted: 0
			status: Waiting: the removal of p-a waits since the Machine c-p-a-1 has the local volume
			WRITE revert
			settle
			gone: c-p-c-3`,
		"through a replaced pool's turn": `
			WRITE pool p 2 in=a,b
			settle
			volume p-b 0
			WRITE rename p q
			settle
			gone: c-p-a-1
			status: the removal of p-b waits
			approve
			settle
			gone: c-p-a-1 c-p-b-2`,
		"through the end of an evacuation": `
			WRITE pool p 2 in=a,b
			settle
			WRITE evacuate b
			settle
			volume p-a 0
			volume p-a 1
			WRITE undo b
			settle
			deleted: 0
			cordoned: -
			approve
			settle
			gone: c-p-a-3`,
		"through a second change in its domain's turn": `
			WRITE pool p 2 in=a
			settle
			image bad
			settle
			volume p-a 1
			settle
			status: the rollout in a waits since the Machine c-p-a-2 has the local volume
			image second
			settle
			status: the rollout in a waits since the Machine c-p-a-2 has the local volume
			available: p-a=2`,
		"when the autoscaler takes back a replica before its Machine exists, and so marks none": `
			WRITE pool p 2..6
			settle
			volume p-c 0
			run 490 160
			settle
			machines: p-a-4=first p-b-1=first p-c-2=first`,
		"through a template that arrives while its domain has a turn for another entry": `
			WRITE pool p 8 in=a; entry old 2 in=a; pool q 2each
			settle
			volume p-a 0
			WRITE drop q; pool p replaces=old,q
			run 640 320
			image second
			run 200 160
			settle
			status: the rollout in a waits since the Machine c-p-a-3 has the local volume`,
		"while the workload cluster cannot be seen": `
			WRITE pool p 6
			settle
			unreachable
			WRITE pool p 5
			settle
			wait 60
			deleted: 0
			status: the shrinking of p-a waits since faultline cannot connect
			reachable
			settle
			gone: c-p-a-2`,
		"but not through an evacuation that gives the workers up": `
			WRITE pool p 3
			settle
			volume p-b 0
			WRITE evacuate b giveup
			settle
			gone: c-p-b-2`,
	})
}

func TestAnEvacuationShiftsTheWork(t *testing.T) {
	playEach(t, map[string]string{
		"it cordons, and lifts only its own cordons": `
			WRITE pool p 6
			settle
			database
			cordon p-b 0
			WRITE evacuate b
			settle
			cordoned: c-p-b-3 c-p-b-4
			ready: a b c
			WRITE undo b
			settle
			cordoned: c-p-b-3`,
		"a drill evicts once the pool is whole, and ends with the same workers": withDatabase + `
			kill a
			WRITE evacuate b drain for=3600
			settle
			ready: b c
			mend a
			settle
			ready: a c
			status: with its workers kept and drained
			wait 3600
			settle
			cordoned: -
			ready: a b c
			machines: p-a-1=first p-b-2=first p-c-3=first`,
		"a cordon is lifted once the workload cluster can be seen again": `
			WRITE pool p 3
			settle
			WRITE evacuate b
			settle
			unreachable
			WRITE undo b
			settle
			wait 60
			status: Warning: faultline is yet to uncordon the Nodes that were evacuated
			reachable
			settle
			cordoned: -`,
		"and when a replace that the webhook has missed drops every mark": `
			WRITE pool p 3
			settle
			WRITE evacuate b
			settle
			cordoned: c-p-b-2
			missed replace undo b
			settle
			cordoned: -`,
		"and when the Cluster leaves faultline": `
			WRITE entry md 1 in=b
			settle
			WRITE evacuate b
			settle
			cordoned: c-md-1
			WRITE leave
			settle
			cordoned: -`,
	})
}
