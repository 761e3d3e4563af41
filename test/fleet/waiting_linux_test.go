package fleet

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// rolloutOf has the first Cluster, and every second one, frozen. The others roll after the first.
func rolloutOf(i int) string {
	if i%2 == 0 {
		return `{freezes: [{from: "2020-01-01T00:00:00Z", until: "2999-01-01T00:00:00Z"}]}`
	}
	return "{after: {selector: {matchLabels: {name: cluster-0}}}}"
}

// outdate makes a worker of each Cluster outdated, and waits until each says what its rollout waits for.
func (f fleet) outdate(clusters int) {
	for i := range clusters {
		m := &clusterv1.Machine{}
		require.NoError(f, f.Client.Get(f.Context(), client.ObjectKey{Namespace: namespace, Name: fmt.Sprint("cluster-", i, "-p-a-0")}, m))
		meta.SetStatusCondition(&m.Status.Conditions, metav1.Condition{Type: clusterv1.MachineUpToDateCondition, Status: metav1.ConditionFalse, Reason: clusterv1.MachineNotUpToDateReason})
		require.NoError(f, f.Client.Status().Update(f.Context(), m))
	}
	f.await(func() bool {
		return clusters == f.saying("the rollout does not start in a before 2999")+f.saying("up to date and available in default/cluster-0")
	})
}

// saying counts the Clusters whose condition holds a text.
func (f fleet) saying(text string) int {
	return f.count(func(c *clusterv1.Cluster) bool {
		return strings.Contains(meta.FindStatusCondition(c.Status.Conditions, "PlacementSettled").Message, text)
	})
}

// release lets a Cluster's rollout start.
func (f fleet) release(i int) {
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("cluster-", i)}}
	patch := client.RawPatch(types.JSONPatchType, []byte(`[{"op": "remove", "path": "/spec/topology/variables/0/value/rollout"}]`))
	require.NoError(f, f.Client.Patch(f.Context(), cluster, patch))
}

// reconciles are the Cluster controller's own counters.
func (f fleet) reconciles() []string {
	metrics, err := f.Faultline.Scrape(f.Context())
	require.NoError(f, err)
	counters := regexp.MustCompile(`(?m)^controller_runtime_reconcile_total\{controller="cluster".*`).FindAllString(metrics, -1)
	require.NotEmpty(f, counters)
	return counters
}
