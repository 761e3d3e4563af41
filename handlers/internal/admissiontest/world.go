// Package admissiontest plays the API server's part in quick tests of admission, and roughly Cluster
// API's. The end-to-end tests hold the same behaviour to the real ones.
package admissiontest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/log"
	ctrladmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-faultline/faultline/handlers/admission"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

// World is some ClusterClasses and one Cluster.
type World struct {
	Client client.WithWatch
	// Stored is the Cluster as last admitted.
	Stored *clusterv1.Cluster
	// User is the name of whoever writes the Cluster.
	User string
	// Manager is the field manager of the writes.
	Manager string
	t       testing.TB
}

// New returns a World with these objects in it.
func New(t testing.TB, objects ...client.Object) *World {
	log.SetLogger(logr.Discard())
	return &World{t: t, Client: fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(objects...).Build()}
}

// Request returns the request for a write. Either object may be nil.
func Request[T any](t testing.TB, object, old *T) ctrladmission.Request {
	req := ctrladmission.Request{}
	for into, from := range map[*runtime.RawExtension]*T{&req.Object: object, &req.OldObject: old} {
		if from != nil {
			var err error
			into.Raw, err = json.Marshal(from)
			require.NoError(t, err)
		}
	}
	return req
}

// Call calls a webhook.
func (w *World) Call(name string, req ctrladmission.Request) ctrladmission.Response {
	req.UserInfo.Username, req.Options.Raw = w.User, fmt.Appendf(nil, `{"fieldManager": %q}`, w.Manager)
	reader := kube.Direct(w.Client)
	return admission.Webhooks{Cached: reader, Live: reader, Reviews: w.Client, StuckAfter: engine.DefaultStuckAfter}.Handle(w.t.Context(), name, req)
}

// Try sends a Cluster through both webhooks. It returns the last answer, and the Cluster if that is admitted.
func (w *World) Try(cluster *clusterv1.Cluster) (*clusterv1.Cluster, ctrladmission.Response) {
	w.t.Helper()
	req := Request(w.t, cluster, w.Stored)
	response := w.Call(admission.MutateCluster, req)
	if !response.Allowed {
		return nil, response
	}
	admitted := &clusterv1.Cluster{}
	require.NoError(w.t, json.Unmarshal(Patched(w.t, req, response), admitted))
	if verdict := w.Call(admission.ValidateCluster, Request(w.t, admitted, w.Stored)); !verdict.Allowed {
		return nil, verdict
	}
	return admitted, response
}

// Patched returns a request's object with the response's patch applied.
func Patched(t testing.TB, req ctrladmission.Request, response ctrladmission.Response) []byte {
	t.Helper()
	data, err := json.Marshal(response.Patches)
	require.NoError(t, err)
	patch, err := jsonpatch.DecodePatch(data)
	require.NoError(t, err)
	patched, err := patch.Apply(req.Object.Raw)
	require.NoError(t, err)
	return patched
}

// Write stores a Cluster, which must be admitted, and returns the warnings. Admitting the result again must change nothing.
func (w *World) Write(cluster *clusterv1.Cluster) []string {
	w.t.Helper()
	admitted, response := w.Try(cluster)
	require.NotNil(w.t, admitted, response.Result.Message)
	if w.Stored != nil {
		admitted.Status, admitted.Generation = w.Stored.Status, w.Stored.Generation+1
	}
	w.Stored = admitted
	again := w.Call(admission.MutateCluster, Request(w.t, admitted, admitted))
	require.True(w.t, again.Allowed, again.Result.Message)
	require.Empty(w.t, again.Patches, "a second pass")
	return response.Warnings
}

// Advance sends the stored Cluster through admission as the controller does.
func (w *World) Advance() {
	w.t.Helper()
	w.Manager = marks.FieldManager
	w.Write(w.Stored)
	w.Manager = ""
}

// Apply writes a manifest in place of the stored Cluster.
func (w *World) Apply(c fixture.Cluster) []string {
	w.t.Helper()
	return w.Write(c.Object())
}

// AssertRefused checks the whole message, line by line, with which a Cluster is refused.
func (w *World) AssertRefused(cluster *clusterv1.Cluster, lines ...string) {
	w.t.Helper()
	admitted, response := w.Try(cluster)
	assert.Nil(w.t, admitted, "the Cluster was admitted")
	assert.Equal(w.t, strings.Join(lines, "\n"), response.Result.Message)
}

// Entries describes the stored entries, each as name=replicas or name=min..max.
func (w *World) Entries() string {
	var entries []string
	for _, e := range w.Stored.Spec.Topology.Workers.MachineDeployments {
		size := e.Metadata.Annotations[clusterv1.AutoscalerMinSizeAnnotation] + ".." + e.Metadata.Annotations[clusterv1.AutoscalerMaxSizeAnnotation]
		if e.Replicas != nil {
			size = fmt.Sprint(*e.Replicas)
		}
		entries = append(entries, e.Name+"="+size)
	}
	return strings.Join(entries, " ")
}

// Entry returns the stored entry of that name.
func (w *World) Entry(name string) *clusterv1.MachineDeploymentTopology {
	w.t.Helper()
	entries := w.Stored.Spec.Topology.Workers.MachineDeployments
	i := slices.IndexFunc(entries, func(e clusterv1.MachineDeploymentTopology) bool { return e.Name == name })
	require.NotEqual(w.t, -1, i, "no entry is named %s", name)
	return &entries[i]
}

// Settle makes the stored entries' MachineDeployments and Machines, all available. scaled gives the
// replicas of those that the autoscaler has scaled; the others are at their minimum.
func (w *World) Settle(scaled map[string]int32) {
	w.t.Helper()
	ctx, c := w.t.Context(), w.Stored
	c.Status.Conditions = []metav1.Condition{{Type: clusterv1.ClusterTopologyReconciledCondition, Status: metav1.ConditionTrue, ObservedGeneration: c.Generation}}
	for _, kind := range []client.Object{&clusterv1.MachineDeployment{}, &clusterv1.Machine{}} {
		require.NoError(w.t, w.Client.DeleteAllOf(ctx, kind, client.InNamespace(c.Namespace), client.HasLabels{clusterv1.ClusterTopologyMachineDeploymentNameLabel}))
	}
	for _, e := range c.Spec.Topology.Workers.MachineDeployments {
		least, _ := strconv.ParseInt(e.Metadata.Annotations[clusterv1.AutoscalerMinSizeAnnotation], 10, 32)
		replicas := ptr.Deref(e.Replicas, cmp.Or(scaled[e.Name], int32(least)))
		meta := metav1.ObjectMeta{Namespace: c.Namespace, Name: c.Name + "-" + e.Name, Annotations: e.Metadata.Annotations, Labels: labels.Merge(e.Metadata.Labels,
			labels.Set{clusterv1.ClusterNameLabel: c.Name, clusterv1.ClusterTopologyMachineDeploymentNameLabel: e.Name})}
		md := &clusterv1.MachineDeployment{ObjectMeta: meta}
		md.Spec.Replicas, md.Status.AvailableReplicas, md.Spec.Template.Spec.FailureDomain = &replicas, &replicas, e.FailureDomain
		require.NoError(w.t, w.Client.Create(ctx, md))
		for i := range replicas {
			meta.Name = fmt.Sprint(md.Name, "-", i)
			require.NoError(w.t, w.Client.Create(ctx, fixture.Machine(meta, e.FailureDomain)))
		}
	}
}

// Outdate puts the settled MachineDeployments behind their gates, and has the first Machine of one entry await its turn.
func (w *World) Outdate(entry string) {
	w.t.Helper()
	ctx, c := w.t.Context(), w.Stored
	deployments := &clusterv1.MachineDeploymentList{}
	require.NoError(w.t, w.Client.List(ctx, deployments, client.InNamespace(c.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: c.Name}))
	for _, md := range deployments.Items {
		md.Spec.Paused = new(true)
		metav1.SetMetaDataAnnotation(&md.ObjectMeta, marks.Paused, "2026-01-01T00:00:00Z")
		require.NoError(w.t, w.Client.Update(ctx, &md))
	}
	m := &clusterv1.Machine{}
	require.NoError(w.t, w.Client.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: c.Name + "-" + entry + "-0"}, m))
	conditions.Set(m, metav1.Condition{
		Type: clusterv1.MachineUpToDateCondition, Status: metav1.ConditionFalse, Reason: clusterv1.MachineNotUpToDateReason,
		LastTransitionTime: metav1.NewTime(time.Now().Add(-time.Minute)), // no turn starts right after a change
	})
	require.NoError(w.t, w.Client.Update(ctx, m))
}

// AddControlPlane creates the Machines of fixture.ControlPlane.
func (w *World) AddControlPlane(domains string) {
	w.t.Helper()
	for _, m := range fixture.ControlPlane(domains) {
		require.NoError(w.t, w.Client.Create(w.t.Context(), m))
	}
}
