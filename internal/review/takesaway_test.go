package review_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
	"github.com/capi-faultline/faultline/pkg/api"
)

// editor returns a function that reviews a user's write of a Cluster of this provider, which has no Machines.
func editor(t *testing.T, provider string) func(object, stored *clusterv1.Cluster) review.Outcome {
	reader := kube.Direct(fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(fixture.Class(provider, "")).Build())
	return func(object, stored *clusterv1.Cluster) review.Outcome {
		o, err := review.Run(t.Context(), reader, review.Request{Cluster: object, Stored: stored, Mode: review.Edit, Now: time.Now(), StuckAfter: engine.DefaultStuckAfter})
		require.NoError(t, err)
		require.Empty(t, o.Refusals)
		return o
	}
}

func TestWhichWritesTakeSomethingAway(t *testing.T) {
	const ab = "failureDomains: [{name: a}, {name: b}], "
	domains := func(list string) fixture.Cluster { return fixture.Cluster{Placement: "failureDomains: [" + list + "]"} }
	pool := func(fields string) fixture.Cluster {
		return fixture.Cluster{Placement: ab + "workerPools: [{name: p, class: worker, " + fields + "}]"}
	}
	entry := func(replicas string) fixture.Cluster {
		return fixture.Cluster{Placement: ab, Workers: "{name: md, class: worker, failureDomain: a, replicas: " + replicas + "}"}
	}
	onSubnet := func(name string) fixture.Cluster {
		return domains("{name: a, nutanix: {cluster: {type: name, name: pe}, subnets: [{type: name, name: " + name + "}]}}")
	}
	inStorageGroup := func(group string) fixture.Cluster {
		return fixture.Cluster{Placement: "enableStorageGroups: true, failureDomains: [{name: a, storageGroup: " + group + "}]"}
	}
	evacuated := func(c fixture.Cluster) fixture.Cluster {
		c.Annotations = api.EvacuateAnnotation + ": b"
		return c
	}
	empty := fixture.Cluster{Placement: ab}

	for name, test := range map[string]struct {
		provider      string
		before, after fixture.Cluster
		want          bool
	}{
		"the same manifest":                    {before: pool("replicas: 4"), after: pool("replicas: 4")},
		"a new pool":                           {before: empty, after: pool("replicas: 4")},
		"a larger pool":                        {before: pool("replicas: 4"), after: pool("replicas: 6")},
		"a higher maximum":                     {before: pool("autoscaling: {min: 2, max: 4}"), after: pool("autoscaling: {min: 2, max: 6}")},
		"a new label":                          {before: pool("replicas: 4"), after: pool("replicas: 4, machineDeployment: {metadata: {labels: {team: x}}}")},
		"a new hand-written entry":             {before: empty, after: entry("2")},
		"an unchanged hand-written entry":      {before: entry("2"), after: entry("2")},
		"a new domain":                         {before: domains("{name: a}"), after: empty},
		"an evacuation of the control plane":   {before: empty, after: evacuated(empty)},
		"a smaller pool":                       {before: pool("replicas: 4"), after: pool("replicas: 2"), want: true},
		"a lower maximum":                      {before: pool("autoscaling: {min: 2, max: 6}"), after: pool("autoscaling: {min: 2, max: 4}"), want: true},
		"a pool that becomes autoscaled":       {before: pool("replicas: 4"), after: pool("autoscaling: {min: 4, max: 6}"), want: true},
		"a pool that is no longer manual":      {before: pool("replicas: 4, machineDeletion: Manual"), after: pool("replicas: 4"), want: true},
		"a pool that leaves a domain":          {before: pool("replicasPerDomain: 2"), after: pool("replicasPerDomain: 2, failureDomains: [a]"), want: true},
		"a dropped pool":                       {before: pool("replicas: 4"), after: empty, want: true},
		"a smaller hand-written entry":         {before: entry("2"), after: entry("1"), want: true},
		"a dropped hand-written entry":         {before: entry("2"), after: empty, want: true},
		"a dropped domain":                     {before: empty, after: domains("{name: a}"), want: true},
		"another storage group":                {before: inStorageGroup("1"), after: inStorageGroup("2"), want: true},
		"another definition of a domain":       {provider: "Nutanix", before: onSubnet("one"), after: onSubnet("two"), want: true},
		"a zone that leaves the load balancer": {provider: "GCP", before: empty, after: evacuated(empty), want: true},
	} {
		t.Run(name, func(t *testing.T) {
			edit := editor(t, cmp.Or(test.provider, "Dev"))
			created := edit(test.before.Object(), nil)
			assert.False(t, created.TakesAway(), "a new Cluster has nothing to lose")
			assert.Equal(t, test.want, edit(test.after.Object(), created.Cluster).TakesAway())
		})
	}
}

func TestAnyWriteOverAClusterThatMissedTheWebhookMayTakeSomethingAway(t *testing.T) {
	manifest := fixture.Cluster{Placement: "workerPools: [{name: p, class: worker, replicas: 2, failureDomains: [a]}]"}
	assert.True(t, editor(t, "Dev")(manifest.Object(), manifest.Object()).TakesAway())
}

func TestAClusterThatIsNotReviewedLosesNothing(t *testing.T) {
	manifest := fixture.Cluster{Class: "missing"}
	assert.False(t, editor(t, "Dev")(manifest.Object(), manifest.Object()).TakesAway())
}
