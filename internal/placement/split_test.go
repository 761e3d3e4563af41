package placement_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-faultline/faultline/internal/placement"
)

func total(shares map[string]int32) (sum int32) {
	for _, n := range shares {
		sum += n
	}
	return sum
}

// lost counts the machines that domains lose.
func lost(before, after map[string]int32) (sum int32) {
	for domain, n := range before {
		sum += max(0, n-after[domain])
	}
	return sum
}

func TestSplitGuarantees(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 2000 {
		n, seed := random.Int32N(40), fmt.Sprint("pool-", round)
		var domains []string
		for _, i := range random.Perm(12)[:1+random.IntN(7)] {
			domains = append(domains, fmt.Sprint("zone-", i))
		}
		history := map[string]int32{}
		for _, domain := range domains[:random.IntN(len(domains))] {
			history[domain] = random.Int32N(10)
		}
		shares := placement.SplitEvenly(n, domains, seed, history)
		about := fmt.Sprint(n, " over ", domains, " after ", history)

		counts := slices.Collect(maps.Values(shares))
		require.Equal(t, n, total(shares), about)
		require.LessOrEqual(t, slices.Max(counts)-slices.Min(counts), int32(1), about)
		require.Equal(t, shares, placement.SplitEvenly(n, slices.Sorted(slices.Values(domains)), seed, history), "order: "+about)
		require.Equal(t, shares, placement.SplitEvenly(n, domains, seed, shares), "again: "+about)
		require.Zero(t, lost(shares, placement.SplitEvenly(n+1, domains, seed, shares)), "growing: "+about)
		require.Zero(t, lost(placement.SplitEvenly(n, domains, seed, nil), placement.SplitEvenly(n+random.Int32N(9), domains, seed, nil)), "bounds: "+about)
		if n > 0 {
			require.Equal(t, int32(1), lost(shares, placement.SplitEvenly(n-1, domains, seed, shares)), "shrinking: "+about)
		}
		// No even split gives a new domain fewer than this.
		require.Equal(t, n/int32(len(domains)+1), lost(shares, placement.SplitEvenly(n, append(slices.Clone(domains), "new"), seed, shares)), "a new domain: "+about)
		if len(domains) > 1 {
			require.Equal(t, shares[domains[0]], lost(shares, placement.SplitEvenly(n, domains[1:], seed, shares)), "a domain less: "+about)
		}
	}
}

func TestRemaindersDoNotPileUp(t *testing.T) {
	for _, format := range []string{"cluster-%d/workers", "prod/pool-%d"} {
		sum := map[string]int32{}
		for i := range 900 {
			for domain, n := range placement.SplitEvenly(1, []string{"a", "b", "c"}, fmt.Sprintf(format, i), nil) {
				sum[domain] += n
			}
		}
		for _, domain := range []string{"a", "b", "c"} {
			assert.InDelta(t, 300, sum[domain], 45, "%s in %s", format, domain)
		}
	}
}

func TestEntryNamesAreValidAndDistinct(t *testing.T) {
	seen := map[string]string{}
	long := strings.Repeat("x", 255)
	for _, pool := range []string{"p", long[:63]} {
		for _, domain := range []string{"east", "East", "NutanixMetro/east", "nutanixmetro-east", "a.b", "a_b", "a b", "a.", "-", "東", "西", "1", long + "a", long + "b"} {
			name := placement.DefaultEntryName(pool, domain)
			assert.Empty(t, slices.Concat(validation.IsDNS1123Subdomain(name), validation.IsValidLabelValue(name)), name)
			assert.NotContains(t, seen, name, domain)
			seen[name] = domain
		}
	}
}

// These values are stored in users' Clusters: a change to them replaces or moves machines.
func ExampleDefaultEntryName() {
	fmt.Println(placement.DefaultEntryName("gpu", "zone-a"), placement.DefaultEntryName("gpu", "NutanixMetro/east"))
	fmt.Println(placement.SplitEvenly(7, []string{"zone-a", "zone-b", "zone-c"}, "demo/general", nil))
	// Output:
	// gpu-zone-a gpu-nutanixmetro-east-d1b7006d
	// map[zone-a:3 zone-b:2 zone-c:2]
}

func TestQuorum(t *testing.T) {
	for members, want := range map[[3]int32]bool{{1, 1, 1}: true, {2, 2, 1}: true, {2, 1, 0}: false, {2, 1, 1}: false, {1, 0, 0}: false, {0, 0, 0}: false} {
		assert.Equal(t, want, placement.Quorum(members[0]+members[1]+members[2], map[string]int32{"a": members[0], "b": members[1], "c": members[2]}), members)
	}
}
