package controllers_test

import "testing"

func TestRollouts(t *testing.T) {
	playEach(t, map[string]string{
		"a change goes through the domains in order": `
			WRITE pool p 6; pool q 3; gate order=c,a
			settle
			image second
			settle
			rolled: c a b
			deleted: 9`,
		"turning the strategy on and off replaces nothing": `
			WRITE pool p 3; ungate
			settle
			WRITE gate
			settle
			WRITE ungate
			settle
			deleted: 0`,
		"turning it on while a bad image surges everywhere does not hang": `
			WRITE pool q in=all; ungate
			settle
			image bad
			settle
			WRITE upgrade
			WRITE gate`,
		"an entry that is adopted while it rolls keeps its machine, though the cache lags": `
			WRITE gate order=c,a soak=20
			WRITE entry md 1..3 in=a
			settle
			WRITE entry md 2..2 in=c
			run 579 10
			WRITE drop md; pool q 4..6 entry=c:md
			run 990 20`,
		"domains that were stopped short of machines do not wait for each other": `
			WRITE pool p 6 spill=20 in=b,c; entry md 2 in=c; ungate
			settle
			WRITE drop md; pool p entry=c:md
			image bad
			settle
			WRITE gate`,
		"a hand-written entry that works in an evacuated domain keeps its upgrade's turn": `
			WRITE entry old 2 in=c; entry md 2 in=a
			WRITE evacuate c giveup
			settle
			WRITE upgrade`,
		"a pool that shrinks as its gate closes keeps its running machines": `
			WRITE pool p 2 in=c; gate
			settle
			image bad
			WRITE pool p 4..4
			settle
			WRITE evacuate c giveup
			WRITE pool p 0..2`,
		"a dead domain that the pools are leaving holds no rollout up": `
			WRITE pool p 2each; ungate
			settle
			image bad
			settle
			kill a
			WRITE gate order=c,a
			image third
			WRITE pool p 3 in=b,c
			run 245 40`,
		"machines that never came hold no rollout up once they are leaving": `
			WRITE gate; pool p in=b,c
			settle
			image bad
			settle
			WRITE pool q entry=b:md
			settle
			WRITE drop q; pool p replaces=q`,
		"turning it off in the middle is warned of": `
			WRITE pool p 3; gate manual
			settle
			image second
			settle
			WRITE ungate
			warned: without faultline's gates, Cluster API now replaces 2 outdated Machines in all domains together`,
		"a bad image stops in one domain, and its revert touches no other": `
			WRITE pool p 6; gate order=b
			settle
			image bad
			settle
			wait 960
			status: Stuck: the rollout in b waits for the Machine c-p-b-7; if that does not become available, revert the change, evacuate b, or as a last resort delete the Machine, which loses the data on it
			image first
			settle
			available: p-a=2 p-b=2 p-c=2
			gone: c-p-b-7`,
		"an upgrade with a new image replaces each Machine once": `
			WRITE pool p 6; entry md 1 in=a; entry old 1 in=b; gate order=c; concurrency 1
			settle
			WRITE upgrade
			image second
			settle
			rolled: c a b
			deleted: 8`,
		"an upgrade of hand-written entries does not wait for an approval": `
			WRITE pool p 3; entry md 1 in=a; entry old 1 in=b; gate manual
			warned: hand-written MachineDeployments do not take turns, so a change rolls these at once, in any domain: md, old
			settle
			WRITE upgrade
			settle
			rolled: a
			deleted: 3`,
		"a dead hand-written entry holds up no pool's upgrade": `
			WRITE declare d; pool p 3 in=a,b,c; entry md 1 in=d; gate
			settle
			kill d
			WRITE upgrade
			settle
			rolled: a b c`,
		"soak and approval": `
			WRITE pool p 3; gate soak=600 manual
			settle
			image second
			settle
			approve
			settle
			rolled: a
			status: a soaks until
			wait 600
			settle
			wait 600
			settle
			rolled: a b
			status: Waiting: the rollout needs approval to go on from b to c`,
		"a Machine that fails in the soak starts it again": `
			WRITE pool p 3; gate soak=600
			settle
			image second
			settle
			wait 400
			kill a
			settle
			mend a
			settle
			wait 400
			settle
			rolled: a`,
		"a pause holds in the middle of a domain": `
			WRITE pool p 6; gate
			settle
			kill a
			image second
			settle
			pause
			settle
			mend a
			settle
			rolled: -
			status: Waiting: the rollout is paused
			resume
			settle
			rolled: a b c`,
		"behind the gate a pool grows, moves and is remediated": `
			WRITE pool p 3; gate manual
			settle
			image second
			settle
			WRITE pool p 6
			settle
			break p-c
			settle
			available: p-a=2 p-b=2 p-c=2
			WRITE evacuate b giveup
			settle
			available: p-a=3 p-c=3
			rolled: a`,
		"a move that is undone while a new template is on its way": `
			WRITE gate order=b,c,a; pool p 6 spill=20
			settle
			image second
			WRITE evacuate c giveup
			run 614 5
			WRITE revert
			run 501 80`,
		"a step is not taken back while Cluster API has yet to see it": `
			WRITE pool p 8 in=a,c; gate soak=20
			settle
			image bad
			WRITE evacuate a giveup
			WRITE pool p 2..2
			break p-c`,
		"a second change starts again from the first domain": `
			WRITE pool p 3; gate manual
			settle
			image second
			settle
			approve
			settle
			image third
			settle
			rolled: a b a`,
		"no domain starts while another is weak": `
			WRITE pool p 3; gate
			settle
			kill c
			image second
			settle
			rolled: -
			status: the rollout does not start in a while the Machine c-p-c-3 in c is not available
			WRITE evacuate c giveup
			settle
			rolled: a b`,
		"an evacuation frees a rollout that is stuck": `
			WRITE pool p 1each; gate
			settle
			kill a
			image second
			settle
			WRITE evacuate a giveup
			settle
			rolled: b c`,
		"the order names a domain twice, or one that is unknown": `
			WRITE pool p 3; gate order=c,c,x
			refused: rollout.order: Invalid value: "c": listed twice; remove one [Duplicate]
			refused: rollout.order: Invalid value: "x": not declared in placement.failureDomains; use one of: a, b, c [UndeclaredDomain]`,
	})
}
