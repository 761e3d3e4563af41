// Package faults tests faultline, with two replicas under the real managers, while things break.
// Its tests disturb the management cluster, so they run one after another.
package faults

import (
	"os"
	"testing"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
	"github.com/capi-faultline/faultline/test/local"
)

const cp = live.ControlPlane

var management *local.Cluster

func TestMain(m *testing.M) {
	os.Exit(scene.Main(m, &management, local.Options{Replicas: 2, Flags: []string{"--max-concurrent-rebalances=1"}}))
}
