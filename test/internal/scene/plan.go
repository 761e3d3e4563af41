package scene

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/test/internal/live"
)

// files is the last version of each object that a scene has applied, as a repository would hold them.
type files struct {
	sync.Mutex
	objects map[string]unstructured.Unstructured
}

func (s *Scene) remember(manifest string) {
	s.files.Lock()
	defer s.files.Unlock()
	s.Edit(manifest, "", func(o *unstructured.Unstructured) { s.files.objects[o.GetKind()+"/"+o.GetName()] = *o })
}

// Files returns what has been applied, but for the Clusters that are not under watch.
func (s *Scene) Files() string {
	s.files.Lock()
	defer s.files.Unlock()
	data, err := utilyaml.FromUnstructured(slices.DeleteFunc(slices.Collect(maps.Values(s.files.objects)), func(o unstructured.Unstructured) bool {
		return o.GetKind() == "Cluster" && o.GetName() != s.Name
	}))
	require.NoError(s.t, err)
	return string(data)
}

// Plan runs faultline plan on some files, and returns its output and its exit code.
func (s *Scene) Plan(manifests string, args ...string) (string, int) {
	s.t.Helper()
	stdout, stderr, err := s.Command(s.t.Context(), manifests, append([]string{"plan", "-n", s.Namespace, "-f", "-"}, args...)...)
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		return stdout + stderr, exit.ExitCode()
	}
	require.NoError(s.t, err)
	return stdout, 0
}

// AssertForeseen asserts that plan, from the files alone, names the groups that have rolled or lost Machines.
func (s *Scene) AssertForeseen(before, after *live.State) {
	s.t.Helper()
	earlier := filepath.Join(s.t.TempDir(), "earlier.yaml")
	require.NoError(s.t, os.WriteFile(earlier, []byte(before.Files), 0o600))
	text, code := s.Plan(after.Files, "--from", earlier, "-o", "json", "--detailed-exitcode")
	require.NotEqual(s.t, 1, code, text)
	var plan struct {
		Clusters []struct {
			Changes []struct {
				Name, Action string
				Disruptive   bool
			}
		}
	}
	require.NoError(s.t, json.NewDecoder(strings.NewReader(text)).Decode(&plan))
	var replaced, disrupted []string
	for _, change := range plan.Clusters[0].Changes {
		name := cmp.Or(change.Name, live.ControlPlane)
		if change.Action == "replaced" {
			replaced = append(replaced, name)
		}
		if change.Disruptive {
			disrupted = append(disrupted, name)
		}
	}
	// A rebalancing leaves the control plane's spec as it was, so only its Machines tell.
	rolled, members := before.Rolled(after), live.ControlPlane
	if len(before.Gone(after)[members]) > 0 && len(after.Machines[members]) >= len(before.Machines[members]) && !slices.Contains(rolled, members) {
		rolled = append(rolled, members)
	}
	assert.ElementsMatch(s.t, rolled, replaced, "what plan says is replaced")
	assert.Subset(s.t, disrupted, slices.Collect(maps.Keys(before.Gone(after))), "where plan says that Machines go")
	assert.Equal(s.t, len(disrupted) > 0, code == 2, "plan's exit code")
}

// AssertPlanned asserts that plan renders what the real managers have. The API server adds the CRDs'
// defaults to what plan prints, and refuses any field that they lack.
func (s *Scene) AssertPlanned(r Rendered) {
	s.t.Helper()
	text, code := s.Plan(r.Files, "-o", "yaml")
	require.Zero(s.t, code, text)
	controlPlane, err := external.GetObjectFromContractVersionedRef(s.t.Context(), s.Client, r.Cluster.Spec.ControlPlaneRef, s.Namespace)
	require.NoError(s.t, err)
	actual := []*unstructured.Unstructured{r.Infrastructure, controlPlane, r.Machine[live.ControlPlane]}
	for _, name := range slices.Sorted(maps.Keys(r.Deployments)) {
		actual = append(actual, r.Machine[name], r.Bootstrap[name])
	}
	var pairs []string
	for _, o := range actual {
		pairs = append(pairs, o.GetName(), o.GetName()[:len(o.GetName())-5]+"xxxxx")
	}
	spec := func(o *unstructured.Unstructured) string {
		unstructured.RemoveNestedField(o.Object, "spec", "controlPlaneEndpoint") // Cluster API leaves that to the provider
		data, err := yaml.Marshal(o.Object["spec"])
		require.NoError(s.t, err)
		return o.GetKind() + ":\n" + strings.NewReplacer(pairs...).Replace(string(data))
	}
	var want, got []string
	for _, o := range actual {
		want = append(want, spec(withoutEmptyAPIServer(o.DeepCopy())))
	}
	s.Edit(text, "", func(o *unstructured.Unstructured) {
		if o.GetKind() == "Cluster" {
			planned := &clusterv1.Cluster{}
			require.NoError(s.t, runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, planned))
			assert.Equal(s.t, r.Cluster.Spec.Topology, planned.Spec.Topology)
		} else if o.GetKind() != "ClusterClass" {
			require.NoError(s.t, s.Client.Create(s.t.Context(), withoutEmptyAPIServer(o), client.DryRunAll, client.FieldValidation("Strict")))
			got = append(got, spec(o))
		}
	})
	assert.Equal(s.t, strings.Join(want, ""), strings.Join(got, ""))
}

// withoutEmptyAPIServer removes what a conversion from v1beta1 can leave, and a write in v1beta2 cannot hold.
func withoutEmptyAPIServer(o *unstructured.Unstructured) *unstructured.Unstructured {
	path := []string{"spec", "kubeadmConfigSpec", "clusterConfiguration", "apiServer"}
	if fields, _, _ := unstructured.NestedMap(o.Object, path...); len(fields) == 0 {
		unstructured.RemoveNestedField(o.Object, path...)
	}
	return o
}
