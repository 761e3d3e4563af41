package workload_test

import (
	"context"
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/workload"
	"github.com/capi-faultline/faultline/pkg/api"
)

func turn(when rollout.When) workload.Question {
	return workload.Question{Check: rollout.Check{Domain: "a", When: when}, Nodes: []string{"a1"}}
}

func TestBeforeATurn(t *testing.T) {
	annotated := app("StatefulSet", 3, "a1 b1 c1!")
	leftOut(annotated[0])
	for name, tc := range map[string]struct {
		objects []client.Object
		want    string
	}{
		"all ready":                          {app("StatefulSet", 3, "a1 b1 c1"), ""},
		"short elsewhere":                    {app("StatefulSet", 3, "a1 b1 c1!"), "ShortElsewhere StatefulSet x x-2"},
		"a Pod that is not scheduled":        {app("StatefulSet", 3, "a1 - c1"), "ShortElsewhere StatefulSet x x-1"},
		"a Pod that does not exist":          {app("StatefulSet", 3, "a1 b1"), "ShortElsewhere StatefulSet x"},
		"a Pod whose Node has gone":          {app("StatefulSet", 3, "a1 b1 gone"), "ShortElsewhere StatefulSet x x-2"},
		"short only here":                    {app("StatefulSet", 3, "a1 a1! c1"), ""},
		"no Pod here":                        {app("StatefulSet", 2, "b1 c1!"), ""},
		"no ready Pod to lose":               {app("StatefulSet", 3, "a1! b1! c1"), ""},
		"a Deployment with no budget":        {app("Deployment", 3, "a1 b1 c1!"), ""},
		"a budget that allows another":       {append(app("Deployment", 4, "a1 b1 b1 c1!"), budget(4, 2)), ""},
		"a budget that allows no other":      {append(app("Deployment", 4, "a1 b1 b1 c1!"), budget(4, 3)), "ShortElsewhere PodDisruptionBudget keep x-3"},
		"a whole budget that never allows":   {append(pods("Cluster", "x", "a1"), budget(1, 1)), ""},
		"an operator's Pods":                 {append(pods("Cluster", "x", "a1 b1!"), budget(2, 1)), "ShortElsewhere PodDisruptionBudget keep x-1"},
		"an annotated workload with its own": {append(annotated, budget(3, 2)), ""},
		"an annotated namespace":             {append(app("StatefulSet", 3, "a1 b1 c1!"), leftOut(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "ns"}})), ""},
	} {
		t.Run(name, func(t *testing.T) {
			report := newWorld(t, tc.objects...).ask(turn(rollout.BeforeTurn))
			assert.Equal(t, tc.want, told(report.Findings))
			assert.Equal(t, tc.want == "", report.Passed)
		})
	}
}

func TestAfterATurn(t *testing.T) {
	for name, tc := range map[string]struct {
		before, after []client.Object
		want          string
	}{
		"as ready":                      {app("Deployment", 2, "a1 b1"), app("Deployment", 2, "c1 b1"), ""},
		"starting in another domain":    {app("Deployment", 2, "a1 b1"), app("Deployment", 2, "c1! b1"), "NotRecovered Deployment x x-0"},
		"a StatefulSet":                 {app("StatefulSet", 2, "a1 b1"), app("StatefulSet", 2, "a1! b1"), "NotRecovered StatefulSet x x-0"},
		"broken before":                 {app("Deployment", 2, "a1! b1"), app("Deployment", 2, "a1! b1"), ""},
		"broken before, and worse now":  {app("Deployment", 3, "a1! a1 b1"), app("Deployment", 3, "a1! a1! b1"), "NotRecovered Deployment x x-0"},
		"no Pod there before":           {app("Deployment", 1, "b1"), app("Deployment", 1, "a1!"), ""},
		"scaled down":                   {app("Deployment", 3, "a1 b1 c1"), app("Deployment", 1, "b1"), ""},
		"scaled up":                     {app("Deployment", 1, "a1"), app("Deployment", 3, "a1 - -"), ""},
		"deleted":                       {app("Deployment", 1, "a1"), nil, ""},
		"a DaemonSet on the new Node":   {app("DaemonSet", 0, "a1 b1"), app("DaemonSet", 0, "a1! b1"), "NotRecovered DaemonSet x x-0"},
		"a DaemonSet elsewhere":         {app("DaemonSet", 0, "a1 b1"), app("DaemonSet", 0, "a1 b1!"), ""},
		"a DaemonSet broken before":     {app("DaemonSet", 0, "a1!"), app("DaemonSet", 0, "a1! a1!"), ""},
		"a DaemonSet that is new there": {nil, app("DaemonSet", 0, "a1!"), "NotRecovered DaemonSet x x-0"},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := newWorld(t, tc.before...), newWorld(t, tc.after...)
			before.ask(turn(rollout.BeforeTurn))
			after.cluster = before.cluster
			after.ask(turn(rollout.DuringTurn))
			assert.Equal(t, tc.want, told(after.ask(turn(rollout.AfterTurn)).Findings))
		})
	}
	t.Run("with no record of before, what is there must be ready", func(t *testing.T) {
		assert.Equal(t, "NotRecovered Deployment x x-0", told(newWorld(t, app("Deployment", 2, "a1! b1")...).ask(turn(rollout.AfterTurn)).Findings))
		assert.Empty(t, newWorld(t, app("Deployment", 2, "c1! b1")...).ask(turn(rollout.AfterTurn)).Findings)
	})
}

func TestChecks(t *testing.T) {
	for status, want := range map[string]workload.Problem{
		`{conditions: [{type: Ready, status: "True"}]}`:                        "",
		`{conditions: [{type: Ready, status: "True", observedGeneration: 2}]}`: "",
		`{conditions: [{type: Ready, status: "True", observedGeneration: 1}]}`: workload.CheckFalse,
		`{conditions: [{type: Ready, status: "False"}]}`:                       workload.CheckFalse,
		`{conditions: [{type: Other, status: "True"}]}`:                        workload.CheckFalse,
		`{conditions: [3, {type: {a: b}}, {type: Ready, status: [1]}]}`:        workload.CheckFalse,
		`{conditions: none}`: workload.CheckFalse,
		``:                   workload.CheckMissing,
	} {
		w, o := newWorld(t), &unstructured.Unstructured{}
		if status != "" {
			require.NoError(t, yaml.Unmarshal([]byte("{apiVersion: example.com/v1, kind: Database, metadata: {namespace: ns, name: main, generation: 2}, status: "+status+"}"), o))
			w.add(o)
		}
		q := turn(rollout.AfterTurn)
		q.Checks = []api.RolloutCheck{{APIVersion: "example.com/v1", Kind: "Database", Namespace: "ns", Name: "main", Condition: "Ready"}}
		assert.Equal(t, want, append(w.ask(q).Findings, workload.Finding{})[0].Problem, status)
	}
}

func TestAReportIsTrustedForAMinute(t *testing.T) {
	q := turn(rollout.BeforeTurn)
	q.Going = map[string]string{"m": "a1"}
	report := newWorld(t).ask(q)
	assert.Empty(t, report.Verdict(report.At.Add(59*time.Second)).Awaited)
	assert.Equal(t, engine.MayGo, report.VolumesOf("m", report.At.Add(59*time.Second)))
	assert.Equal(t, engine.WorkloadReport, report.Verdict(report.At.Add(time.Minute)).Awaited)
	assert.Equal(t, engine.NotLookedAt, report.VolumesOf("m", report.At.Add(time.Minute)))

	later := report
	later.At = report.At.Add(time.Hour)
	assert.False(t, later.Replaces(report, q), "the same answer is not written again")
	q.Overdue = true
	assert.True(t, later.Replaces(report, q))
}

func TestALookThatFailsLetsNothingGo(t *testing.T) {
	q := turn(rollout.BeforeTurn)
	q.Going = map[string]string{"m": "a1"}
	for _, kind := range []client.ObjectList{&corev1.NodeList{}, &corev1.PersistentVolumeList{}, &corev1.PodList{}, &appsv1.StatefulSetList{}, &policyv1.PodDisruptionBudgetList{}} {
		w := newWorld(t)
		w.WithWatch = interceptor.NewClient(w.WithWatch, interceptor.Funcs{List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			if reflect.TypeOf(list) == reflect.TypeOf(kind) {
				return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("the token s3cret may not"))
			}
			return c.List(ctx, list, options...)
		}})
		report := w.ask(q)
		assert.Equal(t, workload.Forbidden, report.Unseen)
		assert.False(t, report.Passed)
		assert.Equal(t, engine.NotLookedAt, report.VolumesOf("m", report.At))
		assert.NotContains(t, report.String(), "s3cret")
	}
}
