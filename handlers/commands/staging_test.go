package commands_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func TestStatusSaysWhyStagingHoldsARollout(t *testing.T) {
	// inEnv returns a Cluster with the label env, which rolls after those of another env unless that is empty.
	inEnv := func(name, env, after string) *clusterv1.Cluster {
		rollout := "waitForWorkloads: false" // there is no workload cluster
		if after != "" {
			rollout += ", after: {selector: {matchLabels: {env: " + after + "}}}"
		}
		object := fixture.Cluster{Placement: "rollout: {" + rollout + "}, workerPools: [{name: p, class: worker, replicas: 2, failureDomains: [a, b]}]"}.Object()
		object.Name, object.Labels = name, map[string]string{"env": env}
		return object
	}
	outdated := func(t *testing.T, after string, others ...client.Object) *admissiontest.World {
		w := admissiontest.New(t, append(others, fixture.Class("Dev", ""))...)
		w.Write(inEnv("c", "prod", after))
		w.Settle(nil)
		w.Outdate("p-a")
		require.NoError(t, w.Client.Create(t.Context(), w.Stored))
		return w
	}
	older, elsewhere := inEnv("older", "staging", ""), inEnv("elsewhere", "staging", "")
	older.Spec.Topology.Version, elsewhere.Namespace = "v1.33.0", "other"

	for name, test := range map[string]struct {
		others []client.Object
		want   string
	}{
		"no match": {
			[]client.Object{inEnv("dev", "dev", ""), elsewhere},
			"rollout.after selects no Cluster with env=staging",
		},
		"a cycle": {
			[]client.Object{inEnv("staging", "staging", "dev"), inEnv("dev", "dev", "prod")},
			"this Cluster rolls after default/staging, which rolls after default/dev, which rolls after default/c;",
		},
		"a cycle among others": {
			[]client.Object{inEnv("staging", "staging", "dev"), inEnv("dev", "dev", "staging")},
			"starts once all Machines are up to date and available in default/staging\n",
		},
		"a lower version": {
			[]client.Object{inEnv("staging", "staging", ""), older},
			"starts once Kubernetes v1.34.0 has reached default/older\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := outdated(t, "staging", test.others...)
			assert.Contains(t, status(t, w, "table"), test.want)
			w.Advance()
			assert.NotContains(t, w.Stored.Annotations, marks.Turn)
		})
	}

	w := outdated(t, "")
	w.Advance()
	assert.Contains(t, w.Stored.Annotations[marks.Turn], `"domain":"a","stage":"Rolling"`, "nothing but rollout.after holds the turn")
}
