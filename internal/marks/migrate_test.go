package marks_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
	"github.com/capi-faultline/faultline/pkg/api"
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

func TestAnEarlierEvacuationKeepsItsMeaning(t *testing.T) {
	const leaving = "{name: p-c, class: worker, failureDomain: c, metadata: {annotations: {" + api.DomainFromAnnotation + ": leaving}}}"
	for name, test := range map[string]struct{ terms, format, workers, manager, want string }{
		"keep kept the control plane too": {terms: `{"c":{"keep":true}}`, workers: leaving, want: `{"c":{"keepControlPlane":true}}`},
		"so it does in a manifest":        {terms: `{"c":{"keep":true}}`, format: "3", want: `{"c":{"keepControlPlane":true}}`},
		"workers that were being left":    {terms: `{"c":{"reason":"fire"}}`, workers: leaving, want: `{"c":{"giveUpWorkers":true,"reason":"fire"}}`},
		"a manifest has no version":       {},
		"today's workers are kept":        {format: "3", workers: leaving},
		"one that the command has made":   {manager: marks.Evacuator, want: `{"c":{"by":"hand"}}`},
		"one that a manifest has":         {manager: "kustomize-controller"},
	} {
		cluster := fixture.Cluster{Annotations: api.EvacuateAnnotation + ": c", Workers: test.workers}.Object()
		cluster.Annotations[marks.Terms], cluster.Annotations[marks.Format] = test.terms, test.format
		maps.DeleteFunc(cluster.Annotations, func(_, value string) bool { return value == "" })
		cluster.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: test.manager, FieldsV1: metav1.NewFieldsV1(`{"f:metadata":{"f:annotations":{"f:` + api.EvacuateAnnotation + `":{}}}}`)}}
		migrated := marks.Migrate(cluster)
		assert.Equal(t, test.want, migrated.Annotations[marks.Terms], name)
		assert.Equal(t, test.terms, cluster.Annotations[marks.Terms], name)
		assert.Same(t, migrated, marks.Migrate(migrated), name)
	}
}
