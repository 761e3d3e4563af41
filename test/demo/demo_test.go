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
		`zone-b \(evacuated\) +zone-c\ncontrol plane +- +\d/\d +- +\d/\d\npool general +- +4/4 +- +3/3\n`,
		`Moving: the pool general keeps general-zone-b until it has 4 in zone-a, 3 in zone-c available`,
		`(?s)rollout +waiting +waiting +done\n.*Approved zone-c.*rollout +done +waiting +done\n.*Approved zone-a.*rollout +done +done +done\n`,
	} {
		assert.Regexp(t, shown, string(out))
	}
}
