package disaster

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/test/internal/scene"
	"github.com/capi-faultline/faultline/test/local"
)

func TestADumpIsRestoredIntoANewManagementCluster(t *testing.T) {
	scene.Extra(t, "it starts a second management cluster")
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(scene.Settings{"controlPlaneClasses": `{default: standard, classes: [{name: standard},
		{name: watched, healthCheck: {checks: {nodeStartupTimeoutSeconds: 900}}}]}`}))
	manifest := scene.Cluster{
		Annotations: "capi-faultline.github.io/evacuate: b", Variables: "{name: controlPlaneClass, value: watched}, {name: failureDomain, value: c}",
		Placement: "failureDomains: [{name: a}, {name: b}, {name: c, controlPlane: false}], workerPools: [{name: p, class: worker, replicas: 3}]",
		Workers:   "{name: md, class: worker, replicas: 1}",
	}.String()
	s.Apply(manifest)
	before := s.Settled()

	// As a backup tool does, leave out what belongs to the old cluster's objects.
	dump := s.PlainDevClass()
	dump = dump[:strings.LastIndex(dump[:strings.Index(dump, "kind: ClusterClass")], "---")]
	for _, object := range []string{"clusterclass/dev-watched", "cluster/c", "clusterclass/dev"} {
		dump += "---\n" + s.Edit(s.Run("get", object, "-o", "yaml"), "", func(o *unstructured.Unstructured) {
			for _, path := range []string{"status", "metadata.uid", "metadata.resourceVersion", "metadata.ownerReferences", "spec.infrastructureRef", "spec.controlPlaneRef", "spec.controlPlaneEndpoint"} {
				unstructured.RemoveNestedField(o.Object, strings.Split(path, ".")...)
			}
		})
	}
	other, err := local.Start(t.Context(), local.Options{Replicas: 2})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, other.Stop()) })
	restored := scene.In(t, other, s.Namespace)
	_, _, err = restored.Try(dump, "create", "-f", "-")
	require.NoError(t, err)

	after := restored.Expect(before.Layout())
	assert.Equal(t, before.Cluster.Spec.Topology, after.Cluster.Spec.Topology)
	restored.Class("dev-watched", func(class *clusterv1.ClusterClass) bool { return len(class.OwnerReferences) == 1 })
	restored.Apply(manifest)
	assert.Equal(t, before.Cluster.Spec.Topology, restored.State().Cluster.Spec.Topology)
}
