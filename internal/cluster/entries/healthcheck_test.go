package entries_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
)

func TestAnEntryGetsThePoolsLimitsAsNumbers(t *testing.T) {
	const checks = "checks: {nodeStartupTimeoutSeconds: 60}"
	limit := func(text string) string { return "{" + checks + ", remediation: {" + text + "}}" }
	two := limit("triggerIf: {unhealthyLessThanOrEqualTo: 2}")
	for name, test := range map[string]struct{ own, class, want string }{
		"a percentage":             {limit("triggerIf: {unhealthyLessThanOrEqualTo: 40%}"), "{}", two},
		"the class's":              {"{}", limit("triggerIf: {unhealthyLessThanOrEqualTo: 40%}"), two},
		"a range":                  {limit("triggerIf: {unhealthyInRange: '[2-2]'}"), "{}", two},
		"maxInFlight rounds up":    {"{" + checks + "}", limit("maxInFlight: 20%"), limit("maxInFlight: 2")},
		"a number stays the class": {"{}", two, "{}"},
		"so does no limit":         {"{}", limit("triggerIf: {unhealthyLessThanOrEqualTo: 100%}"), "{}"},
		"and a check that is off":  {"{enabled: false}", limit("triggerIf: {unhealthyLessThanOrEqualTo: 40%}"), "{enabled: false}"},
	} {
		var (
			own   clusterv1.MachineDeploymentTopologyHealthCheck
			class clusterv1.MachineDeploymentClass
		)
		require.NoError(t, yaml.UnmarshalStrict([]byte(test.own), &own))
		require.NoError(t, yaml.UnmarshalStrict([]byte(test.class), &class.HealthCheck))
		got, err := json.Marshal(entries.HealthCheckForPool(own, &class, 6))
		require.NoError(t, err)
		assert.YAMLEq(t, test.want, string(got), name)
	}
}
