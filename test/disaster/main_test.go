// Package disaster tests the loss of a zone across a fleet, and of the management cluster, with two replicas of faultline
// under the real managers. Its tests act on every namespace, so they run one after another.
package disaster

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
	os.Exit(scene.Main(m, &management, local.Options{Replicas: 2}))
}
