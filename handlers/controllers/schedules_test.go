package controllers_test

import "testing"

// The model's clock starts on 1 January 2000, at midnight in UTC. That year Berlin's clocks changed on 26 March and 29 October.
func TestSchedules(t *testing.T) {
	playEach(t, map[string]string{
		"a rollout waits for its window without polling": `
			WRITE pool p 3; window 22:00 4h
			settle
			until 2000-01-01T12:00:00Z
			settled: Settled
			status: Note: no turn, deletion of a move or rebalancing starts before 2000-01-01T22:00:00Z, since no window is open
			image second
			settle
			idle 2000-01-01T21:59:00Z
			wakes: 0
			status: Waiting: the rollout does not start in a before 2000-01-01T22:00:00Z, since no window is open
			settled: Rolling
			starts: -
			idle 2000-01-01T23:00:00Z
			rolled: a b c
			not-status: Stuck`,
		"a window over midnight is open on both days, and the next domain waits for the next": `
			WRITE pool p 3; gate soak=5400; window 23:00 2h
			settle
			until 2000-01-01T12:00:00Z
			image second
			idle 2000-01-03T12:00:00Z
			starts: a@01-01T23:00 b@01-02T00:30 c@01-02T23:00`,
		"a domain that has started finishes": `
			WRITE pool p 9; window 1:00 1m
			settle
			image second
			slow a
			until 2000-01-01T01:00:00Z
			run 1 200 calm
			starts: a@01-01T01:00
			wait 600
			mend a
			settle
			rolled: a
			deleted: 3`,
		"a window keeps its time on the wall when the clocks go forward": `
			until 2000-03-24T12:00:00Z
			WRITE pool p 3; gate soak=7200; window 4:00 1h Europe/Berlin
			settle
			image second
			idle 2000-03-28T00:00:00Z
			starts: a@03-25T03:00 b@03-26T02:00 c@03-27T02:00`,
		"one in the hour that is left out does not open that day": `
			until 2000-03-24T12:00:00Z
			WRITE pool p 3; gate soak=7200; window 2:30 20m Europe/Berlin
			settle
			image second
			idle 2000-03-29T00:00:00Z
			starts: a@03-25T01:30 b@03-27T00:30 c@03-28T00:30`,
		"one in the hour that is repeated opens twice": `
			until 2000-10-28T12:00:00Z
			WRITE pool p 3; gate soak=1800; window 2:30 20m Europe/Berlin
			settle
			image second
			idle 2000-10-31T00:00:00Z
			starts: a@10-29T00:30 b@10-29T01:30 c@10-30T01:30`,
		"an approval starts one turn outside a window": `
			WRITE pool p 3; window 22:00 1h
			settle
			image second
			settle
			approve
			settle
			rolled: a`,
		"an approval by day waits for the night, and a later change needs a new one": `
			WRITE pool p 3; gate each; window 22:00 1h
			settle
			image second
			settle
			status: the rollout needs approval to start in a
			approve
			settle
			not-status: needs approval
			image third
			idle 2000-01-02T12:00:00Z
			starts: -
			approve
			idle 2000-01-03T12:00:00Z
			starts: a@01-02T22:00
			status: the rollout needs approval to go on from a to b`,
		"a freeze refuses an upgrade, and no approval passes it": `
			WRITE pool p 3; window 1:00 2h; freeze 2000-01-01T00:00:00Z 2000-01-03T02:00:00Z
			settle
			WRITE upgrade
			refused: a new version rolls the control plane at once, and a freeze lasts until 2000-01-03T02:00:00Z
			image second
			settle
			approve
			idle 2000-01-03T01:59:00Z
			wakes: 0
			starts: -
			idle 2000-01-03T03:00:00Z
			rolled: a b c`,
		"outside a window an upgrade is warned of": `
			WRITE pool p 3; window 22:00 1h
			settle
			WRITE upgrade
			warned: with the new version, the control plane rolls at once, because Cluster API cannot hold it back, although no window is open
			warned: starts before 2000-01-01T22:00:00Z`,
		"a move makes its Machines at once, and deletes in the window": `
			WRITE pool p 4 in=a,b; window 22:00 1h
			settle
			WRITE pool p in=b,c
			idle 2000-01-01T21:00:00Z
			available: p-a=2 p-b=2 p-c=2
			status: Waiting: the pool p is available, and gives up no Machine before 2000-01-01T22:00:00Z
			not-status: Stuck
			WRITE pool p in=a,b,c
			settle
			deleted: 0
			idle 2000-01-01T23:00:00Z
			deleted: 2`,
		"an evacuation, growth, shrinking, remediation and a request never wait": `
			WRITE pool p 6; freeze 0s 48h
			settle
			WRITE pool p 9
			settle
			WRITE pool p 6
			settle
			deleted: 3
			break p-a
			request p-b 0
			settle
			deleted: 5
			WRITE evacuate c giveup
			settle
			available: p-a=3 p-b=3
			WRITE undo c
			settle
			available: p-a=3 p-b=3 p-c=2`,
		"a pause that is the Cluster's first mark outlasts a manifest": `
			WRITE entry md 2 in=c
			pause
			WRITE entry md 3 in=c
			settle
			status: while the rollout is paused
			resume
			not-status: paused`,
		"a pause ends by itself": `
			WRITE pool p 3
			settle
			pause 2000-01-01T05:00:00Z
			image second
			idle 2000-01-01T04:59:00Z
			status: the rollout is paused until 2000-01-01T05:00:00Z
			starts: -
			idle 2000-01-01T06:00:00Z
			rolled: a b c`,
		"a bad image stops in staging, though Cluster API gets there last, and its fix soaks": `
			WRITE pool p 3; after 3600
			settle
			wait 7200
			image bad
			idle 2000-01-01T12:00:00Z
			status: the rollout starts once all Machines are up to date and available in default/staging
			not-status: Stuck
			made: 3
			image second
			settle
			status: when the change has soaked in default/staging
			idle 2000-01-01T12:59:00Z
			wakes: 0
			starts: -
			idle 2000-01-01T14:00:00Z
			rolled: a b c`,
		"a second change while a domain rolls reaches no other before staging": `
			WRITE pool p 3; after 0
			settle
			slow a
			image second
			run 1 300 calm
			wait 60
			run 2 300 calm
			wait 60
			run 3 300 calm
			starts: a@01-01T00:04
			staging held
			image third
			mend a
			idle 5h
			rolled: a
			status: up to date and available in default/staging`,
		"the autoscaler grows a pool whose stand-ins wait for the end of a freeze": `
			WRITE pool p 3..30; freeze 0s 48h
			settle
			WRITE evacuate c
			settle
			WRITE undo c
			idle 1h
			scale p-c 4
			idle 1h
			available: p-a=1 p-b=2 p-c=4
			deleted: 0
			idle 48h
			available: p-a=1 p-b=1 p-c=4`,
		"a wait that outlasts a freeze becomes stuck, counted from the end of that": `
			WRITE pool p 6; freeze 0s 2h
			settle
			image second
			kill c
			idle 121m
			status: Moving: the rollout does not start in a while the Machine
			idle 1h
			status: Stuck: the rollout does not start in a while the Machine`,
		"a spill returns in the window": `
			WRITE pool p 3 spill=20; window 22:00 1h
			settle
			kill a
			idle 1h
			mend a
			idle 1h
			deleted: 0
			idle 22h
			available: p-a=1 p-b=1 p-c=1`,
		"the entries without a domain can be approved": `
			WRITE entry old byclass; gate each
			settle
			WRITE drop old; pool p replaces=old
			settle
			status: needs approval to start in the entries without a domain
			approve
			settle
			not-status: needs approval`,
		"a domain and a pool are added between the turns of a rollout that follows staging": `
			WRITE pool p 3; gate soak=600; after 0
			settle
			image second
			settle
			rolled: a
			WRITE declare d; pool q 1 in=b
			idle 5h
			rolled: a b c
			available: p-a=1 p-b=1 p-c=1 p-d=0 q-b=1`,
		"a second change between domains goes through staging too": `
			WRITE pool p 3; gate soak=600; after 0
			settle
			image second
			settle
			rolled: a
			image bad
			idle 5h
			made: 4`,
	})
}
