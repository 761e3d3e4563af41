package controllers_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

func TestAWriteThatKeepsFailingIsStuckWithItsCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newReporter(t, "a b c")
		r.unlabel("c-p-a-0")
		r.refused = &clusterv1.Machine{}
		failing := func() *metav1.Condition {
			return meta.FindStatusCondition(r.Stored.Status.Conditions, api.WritesFailingCondition)
		}

		require.ErrorContains(t, r.reconcile(0), "a policy denies it")
		assert.Nil(t, failing(), "an API server that restarts also fails for a moment")

		require.Error(t, r.reconcile(time.Minute))
		require.NotNil(t, failing())
		assert.Equal(t, "Forbidden", failing().Reason)
		settled := meta.FindStatusCondition(r.Stored.Status.Conditions, api.SettledCondition)
		assert.Equal(t, "Stuck", settled.Reason)
		assert.Regexp(t, "on the Machine c-p-a-0 fails: .*a policy denies it", settled.Message)

		r.start("")
		require.Error(t, r.reconcile(0))
		assert.NotNil(t, failing(), "a restart does not hide it")

		r.refused = nil
		require.NoError(t, r.reconcile(0))
		assert.Equal(t, "True/Settled True/Resilient", r.conditions(time.Minute))
	})
}

func TestEachActionGetsOneLineWithItsReason(t *testing.T) {
	r := newReporter(t, "a b c")
	require.NoError(t, r.reconcile(0))
	r.unlabel("c-p-a-0")
	r.logged = nil
	require.NoError(t, r.reconcile(0))
	require.NoError(t, r.reconcile(0))
	require.Len(t, r.logged, 1)
	assert.Regexp(t, `"msg"="Took an action" "action"="\w+" "reason"="\w+" "kind"="Machine" "object"=.*c-p-a-0`, r.logged[0])
}

func TestTheEndOfAnEvacuationGetsExactlyOneEvent(t *testing.T) {
	r := newReporter(t, "a b c")
	r.Stored.Annotations[marks.Ended] = `[{"domains":["c"],"by":"a write by the field manager kubectl","at":"2026-01-01T00:00:00Z"}]`
	require.NoError(t, r.Client.Update(t.Context(), r.Stored))
	check := func(events int, recorded bool, why string) {
		t.Helper()
		list := &corev1.EventList{}
		require.NoError(t, r.Client.List(t.Context(), list))
		assert.Len(t, list.Items, events, why)
		stored := &clusterv1.Cluster{}
		require.NoError(t, r.Client.Get(t.Context(), client.ObjectKeyFromObject(r.Stored), stored))
		assert.Equal(t, recorded, metav1.HasAnnotation(stored.ObjectMeta, marks.Ended), why)
	}

	r.refused = &corev1.Event{}
	require.Error(t, r.reconcile(0))
	check(0, true, "the record stays until the Event is stored")

	r.refused = &clusterv1.Cluster{}
	require.Error(t, r.reconcile(0))
	check(1, true, "the Event comes first")

	r.refused = nil
	r.start("")
	require.NoError(t, r.reconcile(0))
	check(1, false, "a restart repeats no Event")
}

// unlabel takes the label of its domain from a Machine, which the controller then writes again.
func (r *reporter) unlabel(name string) {
	m := &clusterv1.Machine{}
	require.NoError(r.t, r.Client.Get(r.t.Context(), client.ObjectKey{Namespace: "default", Name: name}, m))
	delete(m.Labels, api.DomainLabel)
	require.NoError(r.t, r.Client.Update(r.t.Context(), m))
}
