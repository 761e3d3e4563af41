package pool_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/internal/engine/pool"
)

func TestFillRaisesTheLowestWithinTheirLimits(t *testing.T) {
	for total, want := range map[int32][]int32{0: {4, 0, 1}, 5: {4, 0, 1}, 6: {4, 1, 1}, 9: {4, 3, 2}, 11: {5, 4, 2}, 99: {6, 6, 2}} {
		assert.Equal(t, want, pool.FillEvenly(total, []int32{4, 0, 1}, []int32{6, 6, 2}), total)
	}
}
