package marks_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func TestMigrateRenamesFormat2sMarksInACopy(t *testing.T) {
	old := fixture.Cluster{Workers: "{name: p-a, class: worker, metadata: {annotations: {capi-faultline.github.io/gate: Shut, team: db}}}"}.Object()
	before, migrated := old.DeepCopy(), marks.Migrate(old)
	assert.Equal(t, map[string]string{marks.OnDelete: "", "team": "db"}, migrated.Spec.Topology.Workers.MachineDeployments[0].Metadata.Annotations)
	assert.Equal(t, before, old)
	assert.Same(t, migrated, marks.Migrate(migrated))

	md := &clusterv1.MachineDeployment{}
	md.Annotations = map[string]string{"capi-faultline.github.io/frozen": ""}
	assert.Equal(t, map[string]string{marks.Paused: ""}, marks.Migrate(md).Annotations)
	assert.NotContains(t, md.Annotations, marks.Paused)
}

func TestOnlyAClusterWithMarksHasAVersionAndALaterOneIsRefused(t *testing.T) {
	plain, pooled := fixture.Cluster{}.Object(), fixture.Cluster{Workers: "{name: p-a, class: worker, metadata: {labels: {capi-faultline.github.io/pool: p}}}"}.Object()
	marks.Stamp(plain)
	marks.Stamp(pooled)
	assert.Empty(t, plain.Annotations)
	assert.Equal(t, map[string]string{marks.Format: "3"}, pooled.Annotations)
	assert.Empty(t, append(marks.CheckVersion(plain), marks.CheckVersion(pooled)...))

	pooled.Annotations[marks.Format] = "4"
	assert.ErrorContains(t, marks.CheckVersion(pooled).ToAggregate(), `metadata.annotations[capi-faultline.github.io/format]: Invalid value: "4": `+
		"this release of faultline reads stored formats up to 3; install the release that wrote this one, or remove the annotation if it is yours")
}

func TestStripLeavesTheUsersValueOfABorrowedKey(t *testing.T) {
	annotations := map[string]string{clusterv1.MachineSkipRemediationAnnotation: "", clusterv1.ClusterTopologyDeferUpgradeAnnotation: marks.Ours, marks.Move: "{}"}
	marks.Strip(nil, annotations, func(marks.Mark) bool { return true })
	assert.Equal(t, map[string]string{clusterv1.MachineSkipRemediationAnnotation: ""}, annotations)
}
