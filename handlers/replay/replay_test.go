package replay

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/handlers/plan/manifests"
	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/testing/hooktest"
	"github.com/capi-faultline/faultline/pkg/api"
)

const harm = "this change would replace users' machines when they upgrade faultline; keep the old result for what they have stored, and do not record again"

type recording struct {
	ClusterClasses []*clusterv1.ClusterClass
	Cluster        *clusterv1.Cluster
	Request        *runtimehooksv1.GeneratePatchesRequest
	Response       *runtimehooksv1.GeneratePatchesResponse
}

func TestEveryExampleIsRecorded(t *testing.T) {
	examples, problems := manifests.Read(t.Context(), []string{"../../examples"}, manifests.Options{Namespace: "default"})
	require.Empty(t, append(problems, examples.Problems...))
	require.NotEmpty(t, examples.Clusters)
	for _, c := range examples.Clusters {
		assert.FileExists(t, filepath.Join("testdata", c.Object.Name+".json"), "run make record")
	}
}

func TestAnUpgradeReplacesNoMachine(t *testing.T) {
	files, err := os.ReadDir("testdata")
	require.NoError(t, err)
	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join("testdata", file.Name()))
			require.NoError(t, err)
			var r recording
			require.NoError(t, json.Unmarshal(data, &r))
			r.replayHooks(t)
			r.replayAdmission(t)
			r.replayDerivation(t)
		})
	}
}

// replayHooks compares the patched templates, so a patch may be worded differently.
func (r recording) replayHooks(t *testing.T) {
	now := caller.Patched(t, r.Request)
	for i, item := range r.Request.Items {
		then := item.Object.Raw
		for _, answer := range r.Response.Items {
			if answer.UID == item.UID {
				patch, err := jsonpatch.DecodePatch(answer.Patch)
				require.NoError(t, err)
				then, err = patch.Apply(then)
				require.NoError(t, err)
			}
		}
		assert.Equal(t, hooktest.Canonical(t, then), hooktest.Canonical(t, now.Items[i].Object.Raw), "%s of %s: %s", item.HolderReference.FieldPath, item.HolderReference.Name, harm)
	}
	assert.Empty(t, caller.Validate(t, hooktest.Validation(now)).Message, "this change would hold up Clusters that work today")
}

// replayAdmission writes the stored Cluster as it is, and without its generated entries, as kubectl apply does.
func (r recording) replayAdmission(t *testing.T) {
	var objects []client.Object
	for _, class := range r.ClusterClasses {
		objects = append(objects, class)
	}
	reader, applied := kube.Direct(admissiontest.New(t, objects...).Client), r.Cluster.DeepCopy()
	list := &applied.Spec.Topology.Workers.MachineDeployments
	*list = slices.DeleteFunc(*list, func(e clusterv1.MachineDeploymentTopology) bool { return e.Metadata.Labels[api.PoolLabel] != "" })
	for _, write := range [][2]*clusterv1.Cluster{{r.Cluster, r.Cluster}, {applied, r.Cluster}, {applied, nil}} {
		o, err := review.Run(t.Context(), reader, review.Request{Cluster: write[0], Stored: write[1], Mode: review.Advance, Now: time.Now(), StuckAfter: engine.DefaultStuckAfter})
		require.NoError(t, err)
		require.Empty(t, o.Refusals)
		// A storage pool has become manual. Its marks are annotations, which Cluster API changes in place.
		for i, e := range o.State.Entries() {
			if o.State.Layout.StorageGroup(e.FailureDomain) != "" && entries.Pool(e) != "" {
				entries.Unannotate(&o.State.Entries()[i], marks.MachineDeletion, clusterv1.MachineSkipRemediationAnnotation)
			}
		}
		assert.Equal(t, r.Cluster.Spec.Topology, o.Cluster.Spec.Topology, harm)
	}
}

func (r recording) replayDerivation(t *testing.T) {
	for _, base := range r.ClusterClasses {
		settings, errs := classes.SettingsOf(base)
		require.Empty(t, append(errs, classes.Check(base)...))
		for _, class := range settings.ToDerive() {
			now, _ := classes.Derive(base, class)
			i := slices.IndexFunc(r.ClusterClasses, func(c *clusterv1.ClusterClass) bool { return c.Name == now.Name })
			require.NotEqual(t, -1, i, harm)
			assert.Equal(t, r.ClusterClasses[i].Spec, now.Spec, harm)
		}
	}
}
