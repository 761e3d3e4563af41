package main

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/test/local"
)

func TestMakeDemo(t *testing.T) {
	t.Parallel()
	out, err := exec.CommandContext(t.Context(), "make", "-C", local.Root(), "demo", "KEEP=").CombinedOutput()
	require.NoError(t, err, string(out))
	for _, shown := range []string{
		`(?s)zone-a +control-plane .*zone-b +control-plane .*zone-c +control-plane `,
		`edge +by-variable .*\nzone-a +by-field `,
		`(zone-a +general .*\n){3}.*\n(zone-b +general .*\n){2}.*\n.*\n(zone-c +general .*\n){2}`,
		`class is "large".*\n(  DevMachine .*: 20ms\n){3}`,
		`did you mean "zone-c"\?`,
		`(?s)\(no domain\)\ncontrol plane +3/3\n.*control plane +1/1 +1/1 +1/1\n`,
		`zone-b \(evacuated\) +zone-c\ncontrol plane +- +\d/\d +- +\d/\d\npool general +- +4/4 +0/2 kept +3/3\n`,
		`Outage: no Node in zone-b has answered since .*\n  faultline evacuate -n default demo zone-b\n`,
		`The workers are the 11 that were there before the outage`,
		`(?s)rollout +waiting +waiting +done\n.*Approved zone-c.*rollout +done +waiting +done\n.*Approved zone-a.*rollout +done +done +done\n`,
	} {
		assert.Regexp(t, shown, string(out))
	}
}
