package pool

import (
	"slices"
	"sort"
)

// Fill raises shares until they add up to total, and none above its limit. The lowest for its weight
// rises first, and one of weight 0 does not rise.
func Fill(total int32, shares, limits, weights []int32) []int32 {
	var heaviest int64 = 1
	for _, weight := range weights {
		heaviest = max(heaviest, int64(weight))
	}
	// A level is the share that the heaviest would have. The search finds the highest at which the shares do not exceed the total.
	at := func(level int64, i int) int32 {
		return max(shares[i], int32(min(level*int64(weights[i])/heaviest, int64(limits[i]))))
	}
	sumAt := func(level int64) (sum int64) {
		for i := range shares {
			sum += int64(at(level, i))
		}
		return sum
	}
	level := int64(sort.Search(int(int64(total)*heaviest), func(n int) bool { return sumAt(int64(n)+1) > int64(total) }))
	filled, sum := make([]int32, len(shares)), sumAt(level)
	for i := range filled {
		filled[i] = at(level, i)
		if sum < int64(total) && at(level+1, i) > filled[i] {
			filled[i]++
			sum++
		}
	}
	return filled
}

// FillEvenly is Fill for shares of equal weight.
func FillEvenly(total int32, shares, limits []int32) []int32 {
	return Fill(total, shares, limits, slices.Repeat([]int32{1}, len(shares)))
}
