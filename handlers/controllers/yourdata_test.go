package controllers_test

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/handlers/plan"
)

// yourData has, for each row of the table in docs/your-data.md, a script in which it deletes a worker, and then those in which it is prevented.
var yourData = map[string][]string{
	"A rollout": {`
		apply pool p 3
		settle
		apply upgrade
		warned: this edit replaces 3 Machines of the pool p
		settle
		deleted: 3`, `
		apply pool p 3
		settle
		volume p-a 0
		image second
		settle
		deleted: 0`, `
		apply pool p 3 manual
		settle
		image second
		settle
		deleted: 0`, `
		apply pool p 3; gate each
		settle
		image second
		settle
		deleted: 0`, `
		apply pool p 3
		settle
		pause
		image second
		settle
		deleted: 0`},
	"A rollout without turns": {`
		apply pool p 3 atonce; entry md 1 in=a
		settle
		volume p-a 0
		volume md 0
		image second
		settle
		deleted: 4`, `
		apply entry md 1 in=a
		settle
		volume md 0
		apply drop md; pool p 1 in=a entry=a:md
		settle
		image second
		settle
		deleted: 0`},
	"Shrinking a pool": {`
		apply pool p 2 in=a
		settle
		apply pool p 1
		warned: this edit deletes 1 Machine of the pool p
		settle
		gone: c-p-a-2`, `
		apply pool p 2 in=a
		settle
		volume p-a 0
		volume p-a 1
		apply pool p 1
		settle
		deleted: 0`, `
		apply pool p 2 in=a manual
		settle
		apply pool p 1
		settle
		deleted: 0`},
	"A move": {`
		apply pool p 1 in=a
		settle
		apply pool p in=b
		warned: 1 Machine of the pool p
		settle
		gone: c-p-a-1`, `
		apply pool p 1 in=a
		settle
		volume p-a 0
		apply pool p in=b
		settle
		deleted: 0`, `
		apply pool p 2 in=a,b manual
		settle
		apply weigh a 0
		settle
		deleted: 0`},
	"Dropping a pool": {`
		apply pool p 1 in=a
		settle
		volume p-a 0
		apply drop p
		warned: dropping the pool p deletes its 1 Machine at once
		settle
		gone: c-p-a-1`, `
		apply pool p 1 in=a manual
		settle
		apply drop p
		refused: [NotMarked]`},
	"Removing a hand-written entry": {`
		apply entry md 2 in=a
		settle
		volume md 0
		volume md 1
		apply entry md 1 in=a
		warned: this edit deletes 1 Machine of the MachineDeployment md at once
		settle
		deleted: 1
		apply drop md
		warned: 1 Machine
		settle
		deleted: 2`},
	"A health check": {`
		apply pool p 6
		settle
		volume p-a 0
		volume p-a 1
		break p-a
		settle
		deleted: 1`, `
		apply pool p 6 manual
		settle
		break p-a
		settle
		deleted: 0`, `
		health-checks
		apply pool p 6
		settle
		kill a
		settle
		wait 3600
		settle
		deleted: 0`},
	"The autoscaler": {`
		apply pool p 1..4 in=a
		settle
		scale p-a 3
		settle
		volume p-a 0
		scale p-a 2 0
		settle
		gone: c-p-a-1`, `
		apply pool p 1..4 in=a
		settle
		scale p-a 3
		settle
		kill a
		settle
		scale p-a 1
		settle
		deleted: 0`, `
		apply pool p 3 in=a
		settle
		scale p-a 1
		settle
		deleted: 0`},
	"Giving up a domain's workers": {`
		apply pool p 2 in=a,b
		settle
		volume p-a 0
		apply evacuate a giveup
		warned: 1 Machine of the pool p
		settle
		gone: c-p-a-1`, `
		apply pool p 2 in=a,b manual
		settle
		apply evacuate a giveup
		settle
		deleted: 0`},
	"The end of an evacuation": {`
		apply pool p 2 in=a,b
		settle
		apply evacuate b
		settle
		deleted: 0
		apply undo b
		settle
		gone: c-p-a-3`, `
		apply pool p 2 in=a,b
		settle
		apply evacuate b
		settle
		volume p-a 1
		apply undo b
		settle
		deleted: 0`, `
		apply pool p 2 in=a,b manual
		settle
		apply evacuate b
		settle
		apply undo b
		settle
		deleted: 0`},
	"Naming a Machine": {`
		apply pool p 2 in=a,b manual
		settle
		volume p-a 0
		volume p-b 0
		request p-a 0
		settle
		delete p-b 0
		settle
		gone: c-p-a-1 c-p-b-2`},
}

func TestYourData(t *testing.T) {
	for row, scripts := range yourData {
		t.Run(row, func(t *testing.T) {
			for _, script := range scripts {
				play(t, script)
			}
		})
	}
	// Cluster API deletes a Cluster's Machines without faultline, so all there is to show is the warning.
	const deleting = "Deleting the Cluster"
	t.Run(deleting, func(t *testing.T) {
		const class, cluster = "../../examples/dev/clusterclass.yaml", "../../examples/dev/cluster.yaml"
		p, err := plan.Make(t.Context(), plan.Options{Files: []string{class}, From: []string{class, cluster}, Namespace: "default"})
		require.NoError(t, err)
		var text strings.Builder
		require.NoError(t, p.Print(&text, &text, "table"))
		assert.Contains(t, text.String(), "0 created, 0 replaced, 14 deleted")
	})

	page, err := os.ReadFile("../../docs/your-data.md")
	require.NoError(t, err)
	var rows []string
	for _, row := range regexp.MustCompile(`(?m)^\| ([^|]+) \|(?:[^|\n]+\|){3}$`).FindAllStringSubmatch(string(page), -1)[1:] {
		rows = append(rows, row[1])
	}
	assert.ElementsMatch(t, append(slices.Collect(maps.Keys(yourData)), deleting), rows)
}
