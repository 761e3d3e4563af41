package pool_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// running is a fixed entry at rest whose Machines all have a Node.
func running(domain string, replicas, available int32) pool.EntryState {
	return pool.EntryState{Name: domain, Domain: domain, Origin: "p", Phase: pool.Steady, Bounds: engine.Exactly(replicas),
		Live: pool.Live{Exists: true, Replicas: replicas, Machines: replicas, Available: available}}
}

// fixed wants these sizes in a, b, c and so on. A negative one leaves its domain out.
func fixed(sizes ...int32) (want pool.Want) {
	for i, n := range sizes {
		if domain := string(rune('a' + i)); n >= 0 {
			want.Shares = append(want.Shares, pool.Share{Entry: domain, Domain: domain, Bounds: engine.Exactly(n)})
		}
	}
	return want
}

func describe(r pool.Result) string {
	var words []string
	for _, s := range r.Entries {
		words = append(words, fmt.Sprint(s.Name, "=", s.Bounds.Max, ":", s.Phase))
	}
	for _, w := range r.Waits {
		words = append(words, fmt.Sprint(w.For, "(", w.Entry, ")"))
	}
	return strings.Join(words, " ")
}

func TestStep(t *testing.T) {
	held := running("b", 2, 2)
	held.Live.Blocked = engine.UpgradeSlot
	for name, test := range map[string]struct {
		want    pool.Want
		have    []pool.EntryState
		unseen  bool
		next    string
		deletes int32
	}{
		"growing is no move": {want: fixed(3, 3), have: []pool.EntryState{running("a", 2, 2)}, next: "a=3:Steady b=3:Steady"},
		"nor is shrinking":   {want: fixed(1, 1), have: []pool.EntryState{running("a", 2, 2), running("b", 2, 2)}, unseen: true, next: "a=1:Steady b=1:Steady", deletes: 2},
		"a new domain":       {want: fixed(1, 1), have: []pool.EntryState{running("a", 2, 2)}, next: "a=2:Surplus b=1:Growing DeploymentCreation(b)"},
		"a dead domain gives up its machines first": {want: fixed(1, 1, 1), have: []pool.EntryState{running("a", 3, 3), running("b", 3, 3), running("c", 3, 0)},
			next: "a=1:Growing b=2:Surplus c=1:Growing Availability(c)", deletes: 5},
		"machines that only look dead are not given up for nothing": {want: fixed(1, 1), have: []pool.EntryState{running("a", 2, 0)},
			next: "a=2:Surplus b=1:Growing Availability(a) DeploymentCreation(b)"},
		"scaling down might take the available one": {want: fixed(1, 1), have: []pool.EntryState{running("a", 2, 1), running("b", 1, 1)},
			next: "a=2:Surplus b=1:Growing Availability(a)"},
		"a leaving entry waits for Cluster API": {want: fixed(-1, 2), have: []pool.EntryState{running("a", 2, 2), running("b", 2, 2)}, unseen: true,
			next: "b=2:Growing a=2:Leaving ClusterAPI()", deletes: 2},
		"an entry that awaits an upgrade makes no Machine": {want: fixed(-1, 4), have: []pool.EntryState{running("a", 2, 2), held},
			next: "b=4:Growing a=2:Leaving UpgradeSlot(b)"},
	} {
		r := pool.Step(test.want, test.have, engine.Moment{Now: start, Seen: !test.unseen})
		assert.Equal(t, test.next, describe(r), name)
		var deletes int32
		for _, loss := range r.Losses {
			deletes += loss.AtOnce
		}
		assert.Equal(t, test.deletes, deletes, name)
		for _, w := range r.Waits {
			assert.Equal(t, start, w.Since, name)
		}
	}
}

func TestRaisedMinimumsOutlastTheLeavingEntry(t *testing.T) {
	want := pool.Want{Autoscaled: true, Shares: []pool.Share{{Entry: "a", Domain: "a", Bounds: engine.Bounds{Min: 1, Max: 4}}}}
	stays, leaves, move := running("a", 4, 4), running("b", 2, 2), &pool.Move{Size: 4, Since: start}
	stays.Autoscaled, stays.Phase, stays.Target, stays.Move = true, pool.Growing, 4, move
	leaves.Autoscaled, leaves.Phase, leaves.Move = true, pool.Leaving, move
	entries := []pool.EntryState{stays, leaves}
	for _, step := range []struct {
		seen  bool
		least int32
	}{{true, 4}, {false, 4}, {true, 1}} {
		entries = pool.Step(want, entries, engine.Moment{Now: start, Seen: step.seen}).Entries
		require.Len(t, entries, 1)
		assert.Equal(t, engine.Bounds{Min: step.least, Max: 4}, entries[0].Bounds)
	}
}

// If the controller's step changed something each time, it would write for ever.
func TestAStepOfAStepChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 13))
	for range 5000 {
		want := fixed(random.Int32N(5), random.Int32N(5)-1, random.Int32N(5)-1)
		if want.Autoscaled = random.IntN(2) == 0; want.Autoscaled {
			for i := range want.Shares {
				want.Shares[i].Bounds.Min /= 2
			}
		}
		var have []pool.EntryState
		for _, domain := range []string{"a", "b", "c"} {
			n := random.Int32N(5)
			have = append(have, running(domain, n, n-random.Int32N(2)*random.Int32N(n+1)))
		}
		step := func(have []pool.EntryState, now time.Time) []pool.EntryState {
			entries := pool.Step(want, have, engine.Moment{Now: now, Seen: true}).Entries
			for i := range entries {
				entries[i].Origin = "p"
			}
			return entries
		}
		next := step(have, start)
		if want.Autoscaled && len(next) < len(have) {
			next = step(next, start) // the move outlasts the leaving entries by one step
		}
		require.Equal(t, next, step(next, start.Add(time.Hour)), "%+v from %+v", want, have)
	}
}
