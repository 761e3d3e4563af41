package placement

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
)

// A change to a result in this file moves or replaces Machines in Clusters that exist.

// SplitEvenly distributes total machines evenly over domains. The remainder goes first to the domains that
// hold more than their even share now, so that the fewest machines move. It then follows an order
// that differs from seed to seed, so that the remainders of many pools do not all go to one domain.
func SplitEvenly(total int32, domains []string, seed string, current map[string]int32) map[string]int32 {
	if len(domains) == 0 {
		return nil
	}
	total = max(0, total)
	even, remainder := total/int32(len(domains)), int(total)%len(domains)
	shares, rank := make(map[string]int32, len(domains)), make(map[string]string, len(domains))
	for _, domain := range domains {
		tier := "1"
		if current[domain] > even {
			tier = "0"
		}
		shares[domain], rank[domain] = even, tier+digest(seed, domain)
	}
	ranked := slices.SortedFunc(slices.Values(domains), func(a, b string) int { return cmp.Compare(rank[a], rank[b]) })
	for _, domain := range ranked[:remainder] {
		shares[domain]++
	}
	return shares
}

// SplitByWeight distributes total machines in proportion to the domains' weights. Each share is its exact proportion
// rounded up or down, and a larger total takes no machine from any domain. Domains of equal weight divide
// their machines with SplitEvenly. A domain of weight 0 gets machines only if all have that weight.
func SplitByWeight(total int32, weights map[string]int32, seed string, current map[string]int32) map[string]int32 {
	groups := map[int32][]string{}
	for domain, weight := range weights {
		groups[weight] = append(groups[weight], domain)
	}
	if len(groups) == 1 {
		return SplitEvenly(total, slices.Collect(maps.Keys(weights)), seed, current)
	}
	shares, totals := make(map[string]int32, len(weights)), apportion(total, weights, seed)
	for weight, domains := range groups {
		maps.Copy(shares, SplitEvenly(totals[weight], domains, seed, current))
	}
	return shares
}

// apportion is the quota method of Balinski and Young, and returns the sum for each weight. Rounding by largest
// remainder would sometimes take a machine from a domain as the pool grows.
func apportion(total int32, weights map[string]int32, seed string) map[int32]int32 {
	type domainShare struct {
		rank             string
		weight, assigned int64
	}
	var (
		shares []domainShare
		sum    int64
	)
	for domain, weight := range weights {
		shares = append(shares, domainShare{rank: digest(seed, domain), weight: int64(weight)})
		sum += int64(weight)
	}
	slices.SortFunc(shares, func(a, b domainShare) int { return cmp.Compare(a.rank, b.rank) })
	// The shares are exact at each multiple of the weights' sum, so only the rest is assigned one by one.
	for n := int64(1); n <= int64(total)%sum; n++ {
		var next *domainShare
		for i := range shares {
			c := &shares[i]
			belowQuota := c.assigned*sum < c.weight*n
			if !belowQuota {
				continue
			}
			// The next machine goes to the domain with the highest weight/(assigned+1).
			if next == nil || c.weight*(next.assigned+1) > next.weight*(c.assigned+1) {
				next = c
			}
		}
		next.assigned++
	}
	totals := map[int32]int32{}
	for _, c := range shares {
		totals[int32(c.weight)] += int32(c.assigned + int64(total)/sum*c.weight)
	}
	return totals
}

func digest(a, b string) string {
	sum := sha256.Sum256([]byte(a + "\x00" + b))
	return hex.EncodeToString(sum[:])
}
