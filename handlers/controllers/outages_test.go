package controllers_test

import "testing"

func TestASilentDomain(t *testing.T) {
	const running = `
		health-checks
		WRITE pool p 3; entry md 1 in=c
		settle`
	playEach(t, map[string]string{
		"is not one with a single Machine, and status says how to keep that": `
			WRITE pool p 3
			settle
			kill a
			settle
			status: the Machine c-p-a-1 has stopped answering, and is the only one in a, so it is not held
			WRITE evacuate a
			health-checks
			settle
			wait 3600
			settle
			not-status: is the only one
			deleted: 0`,
		"does not begin to recover again when its rollout adds a Machine": `
			WRITE pool p 1each in=a,c
			settle
			WRITE pool p 0..3 in=a
			WRITE evacuate c
			settle
			kill a
			WRITE upgrade; pool p 4
			settle
			mend a
			settle
			wait 60
			settle
			gone: c-p-a-1 c-p-a-3`,
		"does not keep the user from giving up a failed Machine in another domain": `
			WRITE pool p 6 spill=20
			settle
			kill c
			kill a
			mend c
			run 323 160
			break p-c
			WRITE pool p in=c`,
		"loses no worker, and is let go a minute after they are back": running + `
			kill c
			settle
			wait 3600
			settle
			status: Outage: no Node in c has answered since
			status: faultline evacuate -n default c c
			settled: DomainSilent
			mend c
			settle
			status: the workers in c are back
			wait 60
			settle
			settled: Settled
			deleted: 0
			fail p-c
			settle
			gone: c-p-c-4`,
		"stays held through a restart and a restore": running + `
			kill c
			settle
			stuck-after 600
			restore disconnected
			settle
			connect
			settle
			deleted: 0`,
		"is not one that has a single Machine": running + `
			kill a
			settle
			gone: c-p-a-2`,
		"nor one whose Machines have failed an hour apart": `
			health-checks
			WRITE pool p 3; pool db 1 in=c manual
			settle
			fail db-c
			wait 3600
			fail p-c
			settle
			gone: c-p-c-4`,
		"still loses a Machine whose instance is gone": `
			health-checks
			WRITE pool p 9
			settle
			kill c
			reclaim p-a
			settle
			gone: c-p-a-1`,
		"and so does one that is kept": running + `
			WRITE evacuate c
			settle
			reclaim p-c
			settle
			gone: c-p-c-4`,
		"is left to the health checks with Ignore": running + `
			WRITE on-failure Ignore
			kill c
			settle
			gone: c-md-1 c-p-c-4`,
		"gets no turn": `
			WRITE pool p 6; gate order=c
			settle
			kill c
			image second
			settle
			status: the rollout replaces no Machine in c until that has recovered
			made: 6
			mend c
			settle
			wait 60
			settle
			rolled: c a b`,
		"keeps its Machines from the autoscaler": `
			WRITE pool p 0..6
			settle
			scale p-c 2
			settle
			kill c
			settle
			scale p-c 1
			settle
			deleted: 0`,
	})
}

func TestAnEvacuationByFaultline(t *testing.T) {
	const evacuated = `
		health-checks
		WRITE pool p 6; on-failure Evacuate
		settle
		kill c
		settle
		status: faultline evacuates it at
		wait 300
		settle
		entries: p-a=3 p-b=3 p-c=2(Kept)`
	playEach(t, map[string]string{
		"outlasts the manifest, and ends with the same workers": evacuated + `
			WRITE pool p 6
			status: c is evacuated by faultline, with its workers kept
			mend c
			settle
			wait 300
			settle
			gone: c-p-a-7 c-p-b-8`,
		"does not end for a domain that comes and goes": evacuated + `
			mend c
			settle
			wait 120
			kill c
			settle
			wait 600
			mend c
			settle
			wait 120
			settle
			made: 8
			deleted: 0`,
		"takes no second domain": evacuated + `
			kill b
			settle
			wait 3600
			settle
			entries: p-a=3 p-b=3 p-c=2(Kept)
			deleted: 0`,
		"takes neither of two": `
			WRITE pool p 6; on-failure Evacuate
			settle
			kill b
			kill c
			wait 3600
			settle
			made: 6`,
		"waits while Cluster API cannot see the Nodes": `
			WRITE pool p 6; on-failure Evacuate
			settle
			kill c
			settle
			restore disconnected
			wait 3600
			settle
			made: 6`,
	})
}

func TestAPoolsLimitsAreThePools(t *testing.T) {
	scripts := map[string]string{
		"one is remediated at a time": `
			health-checks
			WRITE pool p 6 inflight=1
			settle
			fail p-a
			fail p-b
			run 1 200 calm
			status: an unhealthy Machine of the pool p waits for its remediation
			settle
			gone: c-p-a-1 c-p-b-3`,
	}
	for _, limit := range []string{"40%", "2"} {
		scripts[limit+" of 6 allows two"] = `
			health-checks
			WRITE pool p 6 limit=` + limit + `
			settle
			fail p-a
			fail p-b
			settle
			gone: c-p-a-1 c-p-b-3`
		scripts[limit+" of 6 does not allow three"] = `
			health-checks
			WRITE pool p 6 limit=` + limit + `
			settle
			fail p-a
			fail p-b
			fail p-c
			settle
			deleted: 0
			status: no Machine of the pool p is remediated
			delete p-a 0
			settle
			gone: c-p-a-1 c-p-b-3 c-p-c-5`
	}
	playEach(t, scripts)
}
