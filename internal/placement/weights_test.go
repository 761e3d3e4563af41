package placement_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-faultline/faultline/internal/placement"
)

func TestWeightedSharesKeepTheirGuarantees(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 15))
	for round := range 400 {
		weights, seed := map[string]int32{"first": 1 + random.Int32N(1000)}, fmt.Sprint(round)
		for i := range random.IntN(8) {
			weights[fmt.Sprint(i)] = []int32{0, 1, 50, 100, 100, 1000, random.Int32N(1001), random.Int32N(5)}[random.IntN(8)]
		}
		var sum float64
		for _, weight := range weights {
			sum += float64(weight)
		}
		// Half of the rounds cross a multiple of the weights' sum. Each starts from any layout.
		start := random.Int32N(2) * max(0, int32(sum)*random.Int32N(3)-20)
		shares := placement.SplitByWeight(start, weights, seed, map[string]int32{"0": random.Int32N(100), "1": random.Int32N(100)})
		for total := start; total < start+40; total += 1 + random.Int32N(3) {
			next, dealt := placement.SplitByWeight(total, weights, seed, shares), int32(0)
			for domain, weight := range weights {
				dealt += next[domain]
				require.Less(t, math.Abs(float64(next[domain])-float64(total)*float64(weight)/sum), 1.0, "%v of %v", next, weights)
				require.GreaterOrEqual(t, next[domain], shares[domain], "%v after %v", next, shares)
			}
			require.Equal(t, total, dealt)
			require.Equal(t, next, placement.SplitByWeight(total, weights, seed, next), "the same again, in another order")
			shares = next
		}
	}
}

func TestEqualWeightsSplitEvenly(t *testing.T) {
	current := map[string]int32{"b": 9}
	for _, weight := range []int32{0, 7, 100} {
		for total := range int32(12) {
			assert.Equal(t, placement.SplitEvenly(total, []string{"a", "b", "c"}, "c/p", current), placement.SplitByWeight(total, map[string]int32{"a": weight, "b": weight, "c": weight}, "c/p", current))
		}
	}
}

func ExampleSplitByWeight() {
	fmt.Println(placement.SplitByWeight(10, map[string]int32{"a": 100, "b": 100, "c": 50, "standby": 0}, "c/p", nil))
	// Output: map[a:4 b:4 c:2 standby:0]
}

func TestAnyDomainCanBeALabelsValue(t *testing.T) {
	assert.Equal(t, "Zone_A.1", placement.DomainLabelValue("Zone_A.1"))
	seen := map[string]bool{}
	for _, domain := range []string{"NutanixMetro/east", "NutanixMetro east", "东", "西", strings.Repeat("a", 200)} {
		value := placement.DomainLabelValue(domain)
		assert.Empty(t, validation.IsValidLabelValue(value), value)
		assert.False(t, seen[value], value)
		seen[value] = true
	}
}
