// Package legacy translates between the pool engine's results and the form of a move that the released packages have.
package legacy

import (
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/pool"
	"github.com/capi-faultline/faultline/internal/prepare"
	"github.com/capi-faultline/faultline/pkg/inventory"
)

type move = struct {
	Pool    string
	Targets map[string]int32
	Leaving []string
}

// Moves returns the pools that move, in the released form.
func Moves[M ~move](pools []prepare.Pool) []M {
	var moves []M
	for _, p := range pools {
		if !p.Step.Moving() {
			continue
		}
		m := move{Pool: p.Name, Targets: map[string]int32{}}
		for _, slot := range p.Step.Slots {
			if slot.Shareless() {
				m.Leaving = append(m.Leaving, slot.Entry)
			} else {
				m.Targets[slot.Domain] = slot.Target
			}
		}
		moves = append(moves, M(m))
	}
	return moves
}

// Pools is the reverse of Moves. What the released form lacks is read from the Cluster's entries.
func Pools[M ~move](moves []M, cluster *clusterv1.Cluster, all inventory.Inventory, now time.Time) []prepare.Pool {
	var pools []prepare.Pool
	live := entries.Index(cluster, all)
	for _, m := range moves {
		var slots []pool.Slot
		for _, e := range entries.Of(cluster) {
			if entries.Pool(e) != move(m).Pool {
				continue
			}
			slot := live.Slot(e)
			if slot.Target = move(m).Targets[slot.Domain]; slot.Phase == pool.Steady {
				slot.Phase = pool.Growing
			}
			slots = append(slots, slot)
		}
		pools = append(pools, prepare.Pool{Name: move(m).Pool, Step: pool.Result{Slots: slots, Waits: pool.Waits(slots, pool.Moment{Written: now})}})
	}
	return pools
}
