package placement_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/api"
)

func decode(text string) (api.Placement, string) {
	placement, errs := placement.Decode([]byte(text), field.NewPath("value"))
	return placement, refusal.Message(errs)
}

func TestDecodePlacement(t *testing.T) {
	placement, message := decode(`{"failureDomains": [{"name": "b"}, {"name": "a", "controlPlane": false, "nodeLabels": {"k": "v"},
		"nutanix": {"cluster": {"type": "name", "name": "pe"}, "subnets": [{"type": "name", "name": "vlan"}]}}]}`)
	assert.Empty(t, message)
	assert.Equal(t, api.Placement{FailureDomains: []api.FailureDomain{{Name: "b"}, {
		Name: "a", ControlPlane: new(false), NodeLabels: map[string]string{"k": "v"},
		Nutanix: &api.NutanixDomain{Cluster: api.NutanixIdentifier{Type: "name", Name: "pe"}, Subnets: []api.NutanixIdentifier{{Type: "name", Name: "vlan"}}},
	}}}, placement)
}

func TestDecodePlacementRefusals(t *testing.T) {
	const first = "value.failureDomains[0]"
	domain := func(fields string) string { return `{"failureDomains": [{` + fields + `}]}` }
	for name, test := range map[string]struct{ text, want string }{
		"not JSON":    {`{`, `value: Forbidden: unexpected end of JSON input`},
		"a list":      {`[]`, `value: Invalid value: "array":  in body must be of type object: "array"`},
		"no name":     {domain(``), first + `.name: Required value`},
		"a long name": {domain(`"name": "` + strings.Repeat("x", 257) + `"`), first + `.name: Too long: may not be more than 256 bytes`},
		"a number as name, named once": {
			domain(`"name": 1`), first + `.name: Invalid value: "integer": failureDomains[0].name in body must be of type string: "integer"; if it is text, put it in quotes, as in "1"`,
		},
		"a key twice": {domain(`"name": "a", "name": "b"`), first + `.name: Forbidden: the key appears twice; keep one`},
		"too many domains": {
			`{"failureDomains": [` + strings.Repeat(`{"name": "a"},`, 100) + `{"name": "a"}]}`, `value.failureDomains: Too many: 101: must have at most 100 items`,
		},
		"an unknown type of identifier": {
			domain(`"name": "a", "nutanix": {"cluster": {"type": "id"}, "subnets": [{"type": "name", "name": "v"}]}`),
			first + `.nutanix.cluster.type: Unsupported value: "id": supported values: "name", "uuid"`,
		},
		"too large": {
			strings.Repeat(" ", 256<<10) + `{}`, `value: Forbidden: larger than 256 KiB; move what pools and domains have in common into the ClusterClass`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, message := decode(test.text)
			assert.Equal(t, test.want+" [InvalidVariable]", message)
		})
	}
}

func TestDecodePlacementNamesUnknownKeys(t *testing.T) {
	for text, want := range map[string]string{
		`{"failureDomain": []}`: `value.failureDomain: Forbidden: unknown key; did you mean "failureDomains"?`,
		`{"failureDomains": [{"name": "a"}, {"name": "b", "controlplane": false}]}`: `value.failureDomains[1].controlplane: Forbidden: unknown key; did you mean "controlPlane"?`,
	} {
		_, message := decode(text)
		got, _, _ := strings.Cut(message, " Otherwise use one of: ")
		assert.Equal(t, want, got)
	}
}
