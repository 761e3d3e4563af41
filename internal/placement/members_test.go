package placement_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Machines store the digest, so another value here would replace every member that has settings.
func TestTheDigestOfSettingsNeverChanges(t *testing.T) {
	for _, disk := range []string{`{"size":20,"type":"ssd"}`, `{ "type": "ssd", "size": 20 }`} {
		l := placement.Layout{Placement: api.Placement{FailureDomains: []api.FailureDomain{
			{Name: "a", ControlPlaneMachineSpec: map[string]json.RawMessage{"disk": []byte(disk)}},
		}}}
		assert.Equal(t, "3bd80577b8eead5d", l.MemberDigest("a"))
	}
}
