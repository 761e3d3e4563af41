package placement

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-faultline/faultline/internal/pool"
)

// Split deals total machines evenly over domains. The remainder goes first to the domains that
// hold more than their even share now, so that the fewest machines move. It then follows an order
// that differs from seed to seed, so that the remainders of many pools do not pile up.
//
// A change to this order moves machines in Clusters that exist.
func Split(total int32, domains []string, seed string, current map[string]int32) map[string]int32 {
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

func digest(a, b string) string {
	sum := sha256.Sum256([]byte(a + "\x00" + b))
	return hex.EncodeToString(sum[:])
}

// An entry's name is also a label's value.
const maxEntryName = validation.LabelValueMaxLength

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// EntryName names a pool's entry for a domain. Where <pool>-<domain> is no valid name, a digest
// keeps apart the domains that simplifying would confuse.
//
// A change to these names replaces machines in Clusters that exist.
func EntryName(pool, domain string) string {
	name := pool + "-" + domain
	if len(name) <= maxEntryName && len(validation.IsDNS1123Subdomain(name)) == 0 {
		return name
	}
	suffix := "-" + digest(pool, domain)[:8]
	name = notInName.ReplaceAllString(strings.ToLower(name), "-")
	return strings.Trim(name[:min(len(name), maxEntryName-len(suffix))], "-") + suffix
}

// Fill raises shares until they add up to total, the lowest first, and none above its limit.
func Fill(total int32, shares, limits []int32) []int32 { return pool.Fill(total, shares, limits) }
