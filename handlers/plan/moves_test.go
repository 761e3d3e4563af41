package plan_test

import (
	"encoding/json"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/handlers/plan"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

// devCluster is a Cluster of the Dev example's ClusterClass.
func devCluster(t *testing.T, c fixture.Cluster) string {
	c.Class = "dev"
	data, err := yaml.Marshal(c.Object())
	require.NoError(t, err)
	return string(data)
}

const abc = "failureDomains: [{name: a}, {name: b}, {name: c}], "

func TestPlanTellsOfMovesAndOfWhatGoesAtOnce(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	pools := func(list string) fixture.Cluster {
		return fixture.Cluster{Placement: abc + "workerPools: [" + list + "]"}
	}
	const p, gpu = "{name: p, class: worker, replicas: 3}", ", {name: gpu, class: worker, replicas: 2, failureDomains: [c]}"
	evacuated, withOld := pools(p+gpu), pools(p)
	evacuated.Annotations, withOld.Workers = "capi-faultline.github.io/evacuate: c", "{name: md-a, class: worker, replicas: 4, failureDomain: b}"
	for _, test := range []struct {
		before, after fixture.Cluster
		says          []string
	}{
		{pools(p + gpu), evacuated, []string{"Moving: ", "the pool p keeps p-c until it has", "the pool gpu has no domain but the evacuated c, so it stays"}},
		{pools("{name: p, class: worker, replicasPerDomain: 2}"), pools("{name: p, class: worker, replicasPerDomain: 2, failureDomains: [a]}"),
			[]string{"this edit deletes 4 Machines of the pool p at once"}},
		{withOld, pools("{name: p, class: worker, replicas: 3, replaces: md-a}"), []string{"this edit deletes 4 Machines of the pool p once new ones are available: 4 in b"}},
		{withOld, pools(p + ", {name: md, class: worker, replicas: 3, replaces: md-a}"), []string{"has 4 Machines in b; give the pool another name [NameClash]"}},
		{pools(p), fixture.Cluster{ControlPlane: -1, Placement: abc}, []string{"[InvalidReplicas]"}},
	} {
		_, text := run(t, "table", []string{class, devCluster(t, test.after)}, class, devCluster(t, test.before))
		for _, part := range test.says {
			assert.Contains(t, text, part)
		}
	}

	plain := strings.Replace(class[strings.LastIndex(class, "---"):strings.Index(class, "  patches:")], "  name: dev\n", "  name: plain\n", 1)
	_, text := run(t, "table", []string{class + plain, edit(t, devCluster(t, fixture.Cluster{}), "name: dev", "name: plain")}, class, devCluster(t, pools(p)))
	assert.Contains(t, text, "dropping the pool p deletes its 3 Machines at once")
}

func TestAPlannedMoveHasNoDate(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	in := func(domains string) string {
		return devCluster(t, fixture.Cluster{Placement: abc + "workerPools: [{name: p, class: worker, replicas: 2, failureDomains: [" + domains + "]}]"})
	}
	_, text := run(t, "yaml", []string{class, in("a")}, class, in("a, b"))
	assert.Contains(t, text, marks.Move+`: '{"phase":"Leaving"`)
	assert.NotContains(t, text, `"since"`)
}

func TestAClusterInTheMiddleOfAMoveIsNotEjected(t *testing.T) {
	recordings, err := filepath.Glob("../controllers/testdata/*/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, recordings)
	// The recorded spill has a machineSpec that keeps a domain's machines from starting.
	class := edit(t, example(t, "dev/clusterclass.yaml"), "settings:\n", "settings:\n        domainMachineFields: backend\n")
	for _, path := range recordings {
		var recording struct{ Cluster *clusterv1.Cluster }
		require.NoError(t, json.Unmarshal([]byte(example(t, "../handlers/plan/"+path)), &recording))
		recording.Cluster.Namespace, recording.Cluster.TypeMeta = "default", fixture.Cluster{}.Object().TypeMeta
		dump, err := yaml.Marshal(recording.Cluster)
		require.NoError(t, err)
		p, err := plan.Make(t.Context(), plan.Options{Files: files(t, class, string(dump)), Namespace: "default"})
		require.NoError(t, err)
		require.Empty(t, p.Refusals(), path)
		var out strings.Builder
		err = p.Print(&out, io.Discard, "eject")
		switch {
		case regexp.MustCompile("at-rest|control-plane").MatchString(path):
			assert.NoError(t, err, path)
			assert.Contains(t, out.String(), "kind: Cluster", path)
			assert.NotRegexp(t, "skip-remediation|OnDelete|workerPools|/format|/pool", out.String(), path)
		case strings.Contains(path, "v2/autoscaled-new-domain"):
			assert.NoError(t, err, "this edit displaces no machine, so only format 1 raised minimums for it")
		case regexp.MustCompile("rollout|turn-|all-at-once|own-on-delete").MatchString(path):
			assert.ErrorContains(t, err, "the Cluster default/c has a rollout that is under way, waits or is paused, so without its gates all its domains could roll at once; "+
				"let it end, or revert the change, and eject the Cluster as it is stored then", path)
			assert.Empty(t, out.String())
		default:
			assert.ErrorContains(t, err, "is in the middle of a move, so its old entries and its extra machines would stay for good; wait until faultline status -n default c shows no move", path)
			assert.Empty(t, out.String())
		}
	}
}

// Between a pause and the next turn the Cluster holds no turn, and any number of Machines may be outdated.
func TestAClusterWithAPausedRolloutIsNotEjected(t *testing.T) {
	cluster := fixture.Cluster{Placement: abc + "rollout: {strategy: OneDomainAtATime}, workerPools: [{name: p, class: worker, replicas: 3}]"}
	eject := func(manifest string) error {
		p, err := plan.Make(t.Context(), plan.Options{Files: files(t, example(t, "dev/clusterclass.yaml"), manifest), Namespace: "default"})
		require.NoError(t, err)
		require.Empty(t, p.Refusals())
		return p.Print(io.Discard, io.Discard, "eject")
	}
	require.NoError(t, eject(devCluster(t, cluster)))
	paused := strings.Replace(devCluster(t, cluster), "metadata:\n", "metadata:\n  annotations: {"+marks.RolloutPaused+`: "true"}`+"\n", 1)
	assert.ErrorContains(t, eject(paused), "has a rollout that is under way, waits or is paused")
}
