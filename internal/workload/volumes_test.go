package workload_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/workload"
)

func TestLocalVolumes(t *testing.T) {
	edited := func(pv *corev1.PersistentVolume, edit func(*corev1.PersistentVolume)) *corev1.PersistentVolume {
		edit(pv)
		return pv
	}
	onHost := func(pv *corev1.PersistentVolume) { pv.Spec.HostPath = &corev1.HostPathVolumeSource{Path: "/data"} }
	local := func(others ...client.Object) []client.Object {
		return append(others, volume(corev1.LabelHostname, "a1"))
	}
	annotated := mounting(app("StatefulSet", 1, "a1"))
	leftOut(annotated[0])
	ephemeral := &corev1.PersistentVolumeClaim{ObjectMeta: named("x-0-v")}
	ephemeral.OwnerReferences = []metav1.OwnerReference{{Kind: "Pod", Name: "x-0", Controller: new(true)}}
	const unused = "LocalVolume data a1"
	for name, tc := range map[string]struct {
		objects []client.Object
		want    string
	}{
		"with its Pod":                        {local(mounting(app("StatefulSet", 1, "a1"))...), "LocalVolume StatefulSet x x-0 data a1"},
		"with no Pod":                         {local(), unused},
		"by a driver's key for a Node":        {[]client.Object{volume("topology.example.com/node", "id-a1")}, unused},
		"by any key with the Node's name":     {[]client.Object{volume("example.com/disk-owner", "a1")}, unused},
		"as one of several copies":            {[]client.Object{volume(corev1.LabelHostname, "b1", "a1")}, unused},
		"a folder that names no Node":         {append(mounting(pods("", "x", "a1")), edited(volume(""), onHost)), "LocalVolume x-0 data a1"},
		"such a folder on another Node":       {append(mounting(pods("", "x", "b1")), edited(volume(""), onHost)), ""},
		"on another Node":                     {[]client.Object{volume(corev1.LabelHostname, "b1")}, ""},
		"zonal, in a zone with a single Node": {[]client.Object{volume(corev1.LabelTopologyZone, "a")}, ""},
		"on the network":                      {append(mounting(pods("", "x", "a1")), volume("")), ""},
		"released":                            {[]client.Object{edited(volume(corev1.LabelHostname, "a1"), func(pv *corev1.PersistentVolume) { pv.Status.Phase = corev1.VolumeReleased })}, ""},
		"ephemeral":                           {[]client.Object{ephemeral, edited(volume(corev1.LabelHostname, "a1"), func(pv *corev1.PersistentVolume) { pv.Spec.ClaimRef.Name = ephemeral.Name })}, ""},
		"of an annotated workload":            {local(annotated...), ""},
		"of an annotated claim":               {local(leftOut(&corev1.PersistentVolumeClaim{ObjectMeta: named("data")})), ""},
		"in an annotated namespace":           {local(leftOut(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "ns"}})), ""},
	} {
		t.Run(name, func(t *testing.T) {
			report := newWorld(t, tc.objects...).ask(workload.Question{Going: map[string]string{"m": "a1"}})
			assert.Equal(t, tc.want, told(report.Volumes))
			assert.Equal(t, tc.want == "", report.VolumesOf("m", report.At) == engine.MayGo)
		})
	}
}

func TestAnApprovalIsForTheMachinesThatAreGoing(t *testing.T) {
	w := newWorld(t, volume(corev1.LabelHostname, "a1", "b1"))
	both := workload.Question{Going: map[string]string{"m": "a1", "n": "b1"}}
	marks.Set(w.cluster, marks.Workloads, w.ask(both).Approve(false, []string{"m"}).String())
	report := w.ask(both)
	assert.Equal(t, engine.Approved, report.VolumesOf("m", report.At))
	assert.Equal(t, engine.HasLocalVolume, report.VolumesOf("n", report.At))

	w.ask(workload.Question{Going: map[string]string{"n": "b1"}})
	assert.Equal(t, engine.HasLocalVolume, w.ask(both).VolumesOf("m", report.At), "it does not outlast the change that it was for")
}

func TestWhatCannotLeaveADomain(t *testing.T) {
	terminating := func(objects []client.Object) []client.Object {
		objects[1].SetFinalizers([]string{"example.com/kubelet"})
		objects[1].SetDeletionTimestamp(new(metav1.Now()))
		return objects
	}
	for name, tc := range map[string]struct {
		objects []client.Object
		silent  bool
		want    string
	}{
		"spread, with no volume":       {objects: app("StatefulSet", 3, "a1 b1 c1")},
		"a zonal volume":               {objects: append(mounting(app("StatefulSet", 3, "a1 b1 c1")), volume(corev1.LabelTopologyZone, "a")), want: "ZonalVolume StatefulSet x x-0 data"},
		"and its Pod pending":          {objects: append(mounting(app("StatefulSet", 3, "- b1 c1")), volume(corev1.LabelTopologyZone, "a")), want: "ZonalVolume StatefulSet x x-0 data"},
		"pending for another zone":     {objects: append(mounting(app("Deployment", 1, "-")), volume(corev1.LabelTopologyZone, "b"))},
		"a volume of two zones":        {objects: append(mounting(app("StatefulSet", 3, "a1 b1 c1")), volume(corev1.LabelTopologyZone, "a", "b"))},
		"a local volume":               {objects: append(mounting(app("Deployment", 1, "a1")), volume(corev1.LabelHostname, "a1")), want: "LocalVolume Deployment x x-0 data a1"},
		"two of three":                 {objects: app("StatefulSet", 3, "a1 a1 b1"), want: "LosesMajority StatefulSet x"},
		"one of three, beside a fault": {objects: app("StatefulSet", 3, "a1 b1 c1!"), want: "LosesMajority StatefulSet x"},
		"one of two":                   {objects: app("StatefulSet", 2, "a1 b1")},
		"terminating on a live Node":   {objects: terminating(app("StatefulSet", 3, "a1 b1 c1"))},
		"terminating on a dead Node":   {objects: terminating(app("StatefulSet", 3, "a1 b1 c1")), silent: true, want: "StuckTerminating StatefulSet x x-0 a1"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, tc.objects...)
			if tc.silent {
				patch := client.RawPatch(types.MergePatchType, []byte(`{"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}`))
				require.NoError(t, w.Status().Patch(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a1"}}, patch))
			}
			findings, err := workload.Stranded(t.Context(), w, []string{"a1"})
			require.NoError(t, err)
			assert.Equal(t, tc.want, told(findings))
		})
	}
}
