package plan

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Cluster API's rendering takes time in the square of the entries, and renders each without regard to the others. So a plan renders some at a time.

const batchSize = 25

// batches cuts the entries into at least one part. A pool's stay together, since faultline's hook refuses one that lacks any.
func batches(all []entries.Entry) [][]entries.Entry {
	parts := [][]entries.Entry{nil}
	for _, e := range slices.SortedStableFunc(slices.Values(all), func(a, b entries.Entry) int { return cmp.Compare(entries.Pool(a), entries.Pool(b)) }) {
		last := parts[len(parts)-1]
		if len(last) >= batchSize && (entries.Pool(e) == "" || entries.Pool(e) != entries.Pool(last[len(last)-1])) {
			parts = append(parts, nil)
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], e)
	}
	return parts
}

// placementFor returns the value of placement with only the pools of a batch, or nil for a Cluster that has none.
func placementFor(t *cluster.State, batch []entries.Entry) []byte {
	p := t.Layout.Placement
	if len(p.WorkerPools) == 0 {
		return nil
	}
	p.WorkerPools = slices.DeleteFunc(slices.Clone(p.WorkerPools), func(pool api.WorkerPool) bool {
		return !slices.ContainsFunc(batch, func(e entries.Entry) bool { return entries.Pool(e) == pool.Name })
	})
	value, _ := json.Marshal(p) // all that is in it has come from JSON
	return value
}
