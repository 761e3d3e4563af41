package placement

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/pool"
	"github.com/capi-faultline/faultline/internal/spread"
)

// Split deals total machines evenly over domains. The remainder stays in the domains that hold it now.
func Split(total int32, domains []string, seed string, current map[string]int32) map[string]int32 {
	return spread.Evenly(total, domains, seed, current)
}

// EntryName names a pool's entry for a domain, unless the pool's perDomain does.
func EntryName(pool, domain string) string { return spread.DefaultEntry(pool, domain) }

// Fill raises shares until they add up to total, the lowest first, and none above its limit.
func Fill(total int32, shares, limits []int32) []int32 {
	return pool.Fill(total, shares, limits, slices.Repeat([]int32{1}, len(shares)))
}
