// Package e2e tests faultline under the real Cluster API managers. Its tests share one management
// cluster and run in parallel, so none of them may disturb it.
package e2e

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
	var options local.Options
	if recording {
		options.Record = keepCall
	}
	os.Exit(scene.Main(m, &management, options))
}
