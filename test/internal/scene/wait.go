package scene

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/test/internal/live"
)

// State reads the watched Cluster now.
func (s *Scene) State() *live.State {
	s.t.Helper()
	state, err := live.Read(s.t.Context(), s.Client, s.Key())
	require.NoError(s.t, err)
	state.Files = s.Files()
	return state
}

// Await waits until the watched Cluster passes check, and returns it as it then was.
func (s *Scene) Await(what string, check func(*live.State) error) (state *live.State) {
	s.t.Helper()
	s.Until(what, func(ctx context.Context) (err error) {
		if state, err = live.Read(ctx, s.Client, s.Key()); err != nil {
			return err
		}
		return check(state)
	})
	state.Files = s.Files()
	return state
}

// Settled waits until no Machine is coming or going.
func (s *Scene) Settled() *live.State {
	s.t.Helper()
	return s.Await("the Machines to settle", (*live.State).Settled)
}

// Layout is the domains of each group's Machines; see live.State.Layout.
type Layout = map[string]string

// Expect waits until the Machines have settled in this layout.
func (s *Scene) Expect(want Layout) *live.State {
	s.t.Helper()
	return s.Await(fmt.Sprint("the layout ", want), func(state *live.State) error {
		if got := state.Layout(); !maps.Equal(got, want) {
			return errors.Join(fmt.Errorf("it is %v", got), state.Settled())
		}
		return state.Settled()
	})
}

// HookRefusal waits until the Cluster's condition holds a hook's refusal for this reason, and returns it.
func (s *Scene) HookRefusal(reason string) (message string) {
	s.t.Helper()
	s.Await("the hooks to refuse with "+reason, func(state *live.State) error {
		if c := meta.FindStatusCondition(state.Cluster.Status.Conditions, clusterv1.ClusterTopologyReconciledCondition); c != nil {
			message = c.Message
		}
		if !strings.Contains(message, "["+reason+"]") {
			return fmt.Errorf("the condition says %q", message)
		}
		return nil
	})
	return message
}

// ApplyClass writes a manifest and waits until Cluster API has reconciled the namespace's ClusterClasses.
func (s *Scene) ApplyClass(manifest string) {
	s.t.Helper()
	s.Apply(manifest)
	s.Until("the ClusterClasses to be reconciled", func(ctx context.Context) error {
		list := &clusterv1.ClusterClassList{}
		if err := s.Client.List(ctx, list, client.InNamespace(s.Namespace)); err != nil {
			return err
		}
		for _, class := range list.Items {
			if class.Status.ObservedGeneration != class.Generation || !meta.IsStatusConditionTrue(class.Status.Conditions, clusterv1.ClusterClassVariablesReadyCondition) {
				return fmt.Errorf("%s has the conditions %v", class.Name, class.Status.Conditions)
			}
		}
		return nil
	})
}

// Rerendered waits until the Cluster has been rendered from its ClusterClass as that is now. An edit to
// a class changes no generation of a Cluster, so this sends an annotation after it and waits for that.
func (s *Scene) Rerendered(className string) *live.State {
	s.t.Helper()
	const key = "local.test/barrier"
	value, class := rand.Text(), &clusterv1.ClusterClass{}
	require.NoError(s.t, s.Client.Get(s.t.Context(), client.ObjectKey{Namespace: s.Namespace, Name: className}, class))
	patch := client.MergeFrom(class.DeepCopy())
	class.Spec.ControlPlane.Metadata.Annotations = map[string]string{key: value}
	for i := range class.Spec.Workers.MachineDeployments {
		class.Spec.Workers.MachineDeployments[i].Metadata.Annotations = map[string]string{key: value}
	}
	require.NoError(s.t, s.Client.Patch(s.t.Context(), class, patch))
	return s.Await("the Cluster to be rendered again", func(state *live.State) error {
		arrived := state.ControlPlane.Annotations[key] == value
		for _, md := range state.Deployments {
			arrived = arrived && md.Annotations[key] == value
		}
		if !arrived {
			return errors.Join(errors.New("the annotation has not arrived"), state.Rendered())
		}
		return state.Rendered()
	})
}

// AssertReplaced asserts that of the Machines in before, all in these groups have been replaced and no other.
func (s *Scene) AssertReplaced(before, after *live.State, groups ...string) {
	s.t.Helper()
	assert.ElementsMatch(s.t, groups, before.Rolled(after), "the groups that rolled")
	want, got := map[string]int{}, map[string]int{}
	for _, group := range groups {
		want[group] = len(before.Machines[group])
	}
	for group, names := range before.Gone(after) {
		got[group] = len(names)
	}
	assert.Equal(s.t, want, got, "the number of Machines that went")
}

// AssertGone asserts how many of the Machines in before have gone from each group, and that no group has rolled.
func (s *Scene) AssertGone(before, after *live.State, want map[string]int) {
	s.t.Helper()
	assert.Empty(s.t, before.Rolled(after), "the groups that rolled")
	got := map[string]int{}
	for group, names := range before.Gone(after) {
		got[group] = len(names)
	}
	assert.Equal(s.t, want, got, "the number of Machines that went")
}

// Event waits for an Event on the named object whose message holds text, and returns the message.
func (s *Scene) Event(object, text string) (message string) {
	s.t.Helper()
	s.Until("an Event with "+text, func(ctx context.Context) error {
		list := &corev1.EventList{}
		if err := s.Client.List(ctx, list, client.InNamespace(s.Namespace), client.MatchingFields{"involvedObject.name": object, "source": "faultline"}); err != nil {
			return err
		}
		var others []string
		for _, event := range list.Items {
			if message = event.Message; strings.Contains(message, text) {
				return nil
			}
			others = append(others, message)
		}
		return fmt.Errorf("there are only %q", others)
	})
	return message
}

// Class waits until a ClusterClass exists and passes the checks.
func (s *Scene) Class(name string, checks ...func(*clusterv1.ClusterClass) bool) (class *clusterv1.ClusterClass) {
	s.t.Helper()
	s.Until("the ClusterClass "+name, func(ctx context.Context) error {
		class = &clusterv1.ClusterClass{}
		if err := s.Client.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: name}, class); err != nil {
			return err
		}
		if class.Status.ObservedGeneration != class.Generation || slices.ContainsFunc(checks, func(check func(*clusterv1.ClusterClass) bool) bool { return !check(class) }) {
			return fmt.Errorf("it is %+v", class)
		}
		return nil
	})
	return class
}

// Gone waits until kubectl finds no such object.
func (s *Scene) Gone(object string) {
	s.t.Helper()
	s.Run("wait", "--for=delete", "--timeout="+timeout.String(), object)
}

// Outlast waits until a timeout of Cluster API's that began at some time has surely passed. Nothing else tells that it has had no effect.
func (s *Scene) Outlast(since time.Time, timeout time.Duration) {
	s.t.Helper()
	s.Until("the timeout to pass", func(context.Context) error {
		if left := timeout - time.Since(since); left > 0 {
			return fmt.Errorf("%s are left", left)
		}
		return nil
	})
}
