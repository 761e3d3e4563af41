package controllers_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/contract"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/capi-faultline/faultline/handlers/plan"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/testing/model"
)

var plannedEdits = flag.Uint64("planned-edits", 150, "The number of random edits that plan --live is held to.")

// managementCluster adds to the model's objects the CRDs and the other templates that a plan reads.
func managementCluster(objects []client.Object) client.Reader {
	for kind, group := range map[string]string{
		"Cluster": "", "ClusterClass": "", "MachineDeployment": "", "DevMachineTemplate": "infrastructure.", "DevClusterTemplate": "infrastructure.", "DevCluster": "infrastructure.",
		"KubeadmControlPlaneTemplate": "controlplane.", "KubeadmControlPlane": "controlplane.", "KubeadmConfigTemplate": "bootstrap.",
	} {
		gvk := schema.GroupVersionKind{Group: group + clusterv1.GroupVersion.Group, Version: "v1beta2", Kind: kind}
		anything := &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}}
		objects = append(objects, &apiextensionsv1.CustomResourceDefinition{
			ObjectMeta: metav1.ObjectMeta{Name: contract.CalculateCRDName(gvk.Group, kind), Labels: map[string]string{clusterv1.GroupVersion.String(): "v1beta2"}},
			Spec:       apiextensionsv1.CustomResourceDefinitionSpec{Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1beta2", Served: true, Schema: anything}}},
		})
		if strings.HasSuffix(kind, "Template") && kind != "DevMachineTemplate" {
			template := model.Template("t", "")
			template.SetGroupVersionKind(gvk)
			unstructured.RemoveNestedField(template.Object, "spec", "template", "spec", "image")
			objects = append(objects, template)
		}
	}
	return fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(objects...).Build()
}

type foretold struct {
	Clusters []struct{ Changes []struct{ Machines []string } }
	Refusals []json.RawMessage
	Totals   struct{ Replaced, Deleted struct{ Least, Most int } }

	Disruptive bool
	text       string
}

func foretell(t *testing.T, objects []client.Object, files []byte) (f foretold, named sets.Set[string]) {
	p, err := plan.Make(t.Context(), plan.Options{Files: []string{"-"}, Stdin: bytes.NewReader(files), Live: managementCluster(objects), Namespace: "default"})
	require.NoError(t, err)
	var asJSON, table strings.Builder
	require.NoError(t, p.Print(&asJSON, &asJSON, "json"))
	require.NoError(t, p.Print(&table, &table, "table"))
	require.NoError(t, json.Unmarshal([]byte(asJSON.String()), &f))
	f.text, named = table.String(), sets.New[string]()
	for _, c := range f.Clusters {
		for _, change := range c.Changes {
			named.Insert(change.Machines...)
		}
	}
	return f, named
}

// tryEdit plays a script, and then plans an edit and makes it. With every approval given, the Machines that the plan has named must go. Any other
// may go only if it was outdated before and needs such an approval.
func tryEdit(t *testing.T, script []string, edit string) (named sets.Set[string]) {
	var (
		objects             []client.Object
		files               []byte
		refusal             string
		atOnce, gone, stale sets.Set[string]
	)
	synctest.Test(t, func(t *testing.T) {
		w := model.New(t.Context(), wiring)
		for _, step := range script {
			w.Do(step)
		}
		objects, stale = w.Objects(), sets.New[string]()
		for _, o := range objects {
			if m, is := o.(*clusterv1.Machine); is && cluster.IsOutdated(m) {
				stale.Insert(m.Name)
			}
		}
		before, step := sets.New(w.Names()...), edit
		if image, is := strings.CutPrefix(edit, "image "); is {
			files, _ = json.Marshal(model.Template("t", image))
		} else {
			files, step = w.ManifestAfter(edit), "apply "+edit
		}
		refusal = w.Do(step).Refusal
		w.Do("idle 10m")
		atOnce = before.Difference(sets.New(w.Names()...))
		for range 5 {
			w.Do("approve")
			w.Do("idle 10m")
		}
		require.NoError(t, w.Err())
		gone = before.Difference(sets.New(w.Names()...))
	})
	f, named := foretell(t, objects, files)
	story := fmt.Sprintf("%s\nand then %s\n%s%s", strings.Join(script, "\n"), edit, f.text, refusal)
	require.Equal(t, refusal != "", len(f.Refusals) > 0, story)
	if refusal != "" {
		return nil
	}
	assert.Empty(t, sets.List(named.Difference(gone)), "these are named, and stay\n%s", story)
	// Where the order of deletion is Random, the plan gives only their number.
	unnamed := f.Totals.Replaced.Most + f.Totals.Deleted.Most - len(named)
	assert.LessOrEqual(t, len(atOnce.Union(gone.Difference(stale)).Difference(named)), unnamed, "%v go\n%s", sets.List(gone), story)
	assert.LessOrEqual(t, f.Totals.Replaced.Least+f.Totals.Deleted.Least, len(gone), "%v go\n%s", sets.List(gone), story)
	assert.Equal(t, len(named)+unnamed > 0, f.Disruptive, story)
	return named
}

func TestALivePlanNamesTheMachinesThatGoAfterARandomEdit(t *testing.T) {
	t.Parallel()
	for seed := range *plannedEdits {
		script, edit := model.RandomEdit(seed)
		t.Run(fmt.Sprint(seed), func(t *testing.T) { tryEdit(t, script, edit) })
	}
}

func TestALivePlanInTheMiddleOfARollout(t *testing.T) {
	// a has rolled, and b waits for approval.
	script := []string{"apply pool p 3; gate manual soak=60", "settle", "image second", "settle"}
	for edit, want := range map[string][]string{
		"ungate":          {"c-p-b-2", "c-p-c-3"},
		"gate":            {"c-p-b-2", "c-p-c-3"},
		"image first":     {"c-p-a-4"},
		"image third":     {"c-p-a-4", "c-p-b-2", "c-p-c-3"},
		"pool p 4":        {},
		"pool p in=a,b 2": {"c-p-c-3"},
	} {
		t.Run(edit, func(t *testing.T) { assert.Equal(t, want, sets.List(tryEdit(t, script, edit))) })
	}
}

func TestALivePlanSaysWhatItDoesNotJudge(t *testing.T) {
	var objects []client.Object
	synctest.Test(t, func(t *testing.T) {
		w := model.New(t.Context(), wiring)
		follow(t, w, "apply pool p 3\nsettle")
		objects = w.Objects()
	})
	class := objects[1].DeepCopyObject().(client.Object)
	class.GetObjectKind().SetGroupVersionKind(clusterv1.GroupVersion.WithKind("ClusterClass"))
	files, err := json.Marshal(class)
	require.NoError(t, err)
	f, _ := foretell(t, objects, files)
	assert.Contains(t, f.text, "no file has default/c, and --live does not judge whether a file was deleted")

	byHand := &clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "own"}, Spec: clusterv1.MachineDeploymentSpec{Replicas: new(int32(9))}}
	for replicas, changes := range map[int]bool{9: false, 1: true} {
		f, _ = foretell(t, append(objects, byHand.DeepCopy()),
			fmt.Appendf(nil, "{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: own}, spec: {replicas: %d}}", replicas))
		assert.Equal(t, changes, f.Disruptive, f.text)
	}
}
