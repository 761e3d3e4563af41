package placement_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/internal/placement"
)

func TestJoiningLeavesWhatAMachineExpandsWhole(t *testing.T) {
	for list, want := range map[string]string{
		"rack={{ ds.meta_data.get('rack', 'none') }},team=web": "rack=r1,team=web",
		"host={{ f(a,,rack) }}":                                "host={{ f(a,,rack) }},rack=r1",
		"rack=$(cut -d, -f1 $(ls /a,b)),team=web":              "rack=r1,team=web",
		"rack=${RACK/,/-},team=`echo a,rack`":                  "rack=r1,team=`echo a,rack`",
		"{% if gpu %}gpu=yes,rack=x{% endif %}":                "{% if gpu %}gpu=yes,rack=x{% endif %},rack=r1",
		"rack=x{% if gpu %},gpu=yes{% endif %}":                "rack=x{% if gpu %},gpu=yes{% endif %},rack=r1",
		"odd={{,rack=x":                                        "odd={{,rack=r1",
	} {
		assert.Equal(t, want, placement.JoinLabels(list, map[string]string{"rack": "r1"}), list)
	}
}

func TestAListInQuotesKeepsBoth(t *testing.T) {
	for list, want := range map[string]string{`"tier=db,rack=old"`: `"tier=db,rack=r1"`, `'tier=db,rack=old'`: `'tier=db,rack=r1'`, `tier=db,rack="old"`: "tier=db,rack=r1"} {
		assert.Equal(t, want, placement.JoinLabels(list, map[string]string{"rack": "r1"}))
	}
}
