// The race detector has sync.Pool drop items at random, which makes a program allocate far more.
//go:build !race

package plan_test

import (
	goruntime "runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatIsPastTheLimitsIsRefusedInBoundedMemory(t *testing.T) {
	long := strings.Repeat("x", 250)
	for want, placement := range map[string]string{
		"must have at most 100 items": "failureDomains: [" + repeat(101, "{name: z%d}") + "]",
		"must have at most 200 items": "workerPools: [" + repeat(201, "{name: p%d, class: worker}") + "]",
		"must have at most 64 items":  "failureDomains: [{name: a, nodeLabels: {" + repeat(65, "l%d: v") + "}}]",
		"larger than 256 KiB":         "failureDomains: [" + repeat(2000, "{name: z%d"+long+"}") + "]",
		"more than the 2000":          "failureDomains: [" + repeat(100, "{name: z%d}") + "], workerPools: [" + repeat(200, "{name: p%d, class: worker, replicas: 1}") + "]",
		"and 99 more":                 "failureDomains: [" + repeat(100, "{name: z%d"+long+"}") + "], workerPools: [" + repeat(200, "{name: p%d, class: worker, replicas: 1, failureDomains: ["+repeat(100, "u%d")+"]}") + "]",
	} {
		var before, after goruntime.MemStats
		texts := []string{example(t, "dev/clusterclass.yaml"), withPlacement(placement)}
		goruntime.ReadMemStats(&before)
		_, text := run(t, "table", texts)
		goruntime.ReadMemStats(&after)
		assert.True(t, strings.Contains(text, want), "%s: %.500s", want, text)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(200<<20), want)
	}
}
