package commands_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/commands"
	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func TestTheRolloutCommands(t *testing.T) {
	run := func(w *admissiontest.World, r commands.Rollout) string {
		var out strings.Builder
		if err := r.Run(t.Context(), w.Client, &out); err != nil {
			return out.String() + "Error: " + err.Error()
		}
		return out.String()
	}
	key := client.ObjectKey{Namespace: "default", Name: "c"}
	say := func(w *admissiontest.World, verb commands.RolloutVerb) string {
		return run(w, commands.Rollout{Cluster: key, Verb: verb})
	}
	atOnce := admissiontest.New(t, fixture.Class("Dev", ""))
	atOnce.Apply(fixture.Cluster{Placement: "rollout: {strategy: AllAtOnce}, workerPools: [{name: p, class: worker, replicas: 2, failureDomains: [a, b]}]"})
	require.NoError(t, atOnce.Client.Create(t.Context(), atOnce.Stored.DeepCopy()))
	assert.Equal(t, "Error: the Cluster c has no pool that rolls one domain at a time, so there is nothing to approve", say(atOnce, commands.Approve))
	assert.Contains(t, say(atOnce, commands.Pause), "so a change that reaches it still rolls it.\nThese take no turns, and still roll too: p.\n")

	const rolled = `{"domain":"a","stage":"Soaking","ended":"2026-01-01T00:00:00Z"}`
	gated := func(approval, turn string) *admissiontest.World {
		w := admissiontest.New(t, fixture.Class("Dev", ""))
		w.Apply(fixture.Cluster{Placement: "rollout: {strategy: OneDomainAtATime, approval: " + approval + "}, workerPools: [{name: p, class: worker, replicas: 2, failureDomains: [a, b]}]"})
		w.Settle(nil)
		w.Stored.Annotations = map[string]string{marks.Turn: turn}
		w.Outdate("p-b")
		require.NoError(t, w.Client.Create(t.Context(), w.Stored.DeepCopy()))
		return w
	}
	assert.Contains(t, say(gated("Automatic", rolled), commands.Approve), "Error: the rollout needs no approval")
	assert.Contains(t, say(gated("Manual", `{"domain":"b","stage":"Rolling"}`), commands.Approve), "Error: b is still rolling")

	assert.NotContains(t, status(t, gated("Manual", `{"domain":"a","stage":"Rolling"}`), "table"), "needs approval", "the end of the turn is not stored yet")

	w := gated("Manual", rolled)
	const asks, paused = "Waiting: the rollout needs approval to go on from a to b\n  faultline rollout approve -n default c\n", "Waiting: the rollout is paused\n"
	assert.Contains(t, status(t, w, "table"), "rollout         -             done   waiting\n")
	assert.Contains(t, status(t, w, "table"), asks)
	assert.Contains(t, say(w, commands.Pause), "until you run: faultline rollout resume -n default c")
	assert.Equal(t, "Approved a. The rollout goes on to b.\n", say(w, commands.Approve))
	assert.NotContains(t, status(t, w, "table"), asks)
	assert.Contains(t, status(t, w, "table"), paused)
	say(w, commands.Resume)
	assert.NotContains(t, status(t, w, "table"), paused)

	w = gated("BeforeEachDomain", "")
	assert.Contains(t, run(w, commands.Rollout{Cluster: key, Verb: commands.Approve, Domain: "a"}), "Error: b is next, and not a, so nothing was approved")
	assert.Contains(t, status(t, w, "table"), "needs approval to start in b")
	assert.Equal(t, "Approved. The rollout starts in b.\n", run(w, commands.Rollout{Cluster: key, Verb: commands.Approve, Domain: "b"}))
	assert.NotContains(t, status(t, w, "table"), "needs approval")

	t.Log("a fleet")
	w = gated("Manual", rolled)
	require.NoError(t, w.Client.Create(t.Context(), &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "other", Name: "plain"}}))
	assert.Regexp(t, `default +c +changed +Paused\. .*\nother +plain +skipped .*\n$`, run(w, commands.Rollout{All: true, Verb: commands.Pause, For: time.Hour, Reason: "release day"}))
	assert.Regexp(t, `the rollout is paused until \S+ \(release day\)`, status(t, w, "table"))
	assert.Regexp(t, `(?s)default +c +FAILED +b is next.*Error: 1 of 2 Clusters failed`, run(w, commands.Rollout{All: true, Verb: commands.Approve, Domain: "a"}))
	assert.Contains(t, run(w, commands.Rollout{Selector: "env=none", Verb: commands.Resume}), "Error: no Cluster matches")
	run(w, commands.Rollout{All: true, Verb: commands.Resume})
	assert.NotContains(t, status(t, w, "table"), "paused")
}
