package scene

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/test/local"
)

// Shop is a scene whose Cluster has a real workload cluster, and a pool p over a, b and c.
type Shop struct {
	*Scene
	Inside *local.Workload
}

// NewShop starts with the files in hack/workload: three Machines, and a database with a replica on each.
func NewShop(t *testing.T, management *local.Cluster) Shop {
	t.Helper()
	if !management.GarbageCollector {
		t.Skip("a workload cluster needs kube-controller-manager and kube-scheduler")
	}
	s := New(t, management).Of("shop")
	inside, err := management.StartWorkload(t.Context(), s.Key())
	require.NoError(t, err)
	t.Cleanup(inside.Stop)
	shop := Shop{s, inside}
	s.Apply(s.Example("dev/clusterclass.yaml"))
	s.ApplyClass(shop.file("clusterclass.yaml"))
	s.Apply(shop.file("cluster.yaml"))
	s.Expect(Layout{"p": "a b c"})
	shop.ApplyInside(shop.file("database.yaml"))
	shop.AwaitReplicas(3)
	return shop
}

func (s Shop) file(name string) string {
	s.t.Helper()
	data, err := os.ReadFile(filepath.Join(local.Root(), "hack", "workload", name))
	require.NoError(s.t, err)
	return string(data)
}

// NewImage gives the ClusterClass another worker template.
func (s Shop) NewImage(startup string) {
	s.t.Helper()
	s.ApplyClass(s.withImage(s.file("clusterclass.yaml"), startup))
}

// Place applies the Cluster with these fields of its placement beside the domains.
func (s Shop) Place(fields string) {
	s.t.Helper()
	head, _, _ := strings.Cut(s.file("cluster.yaml"), "      value:")
	s.Apply(head + "      value: {failureDomains: [{name: a}, {name: b}, {name: c}], " + fields + "}\n")
}

// RunInside runs kubectl against the workload cluster, which must succeed.
func (s Shop) RunInside(stdin string, args ...string) string {
	s.t.Helper()
	out, _, err := s.Kubectl(s.t.Context(), stdin, append(args, "--kubeconfig="+s.Inside.Kubeconfig)...)
	require.NoError(s.t, err)
	return out
}

// ApplyInside writes a manifest there.
func (s Shop) ApplyInside(manifest string) {
	s.t.Helper()
	s.RunInside(manifest, "apply", "--validate=false", "-f", "-")
}

var ofDatabase = client.MatchingLabels{"app": "db"}

// Replicas lists the database's Pods.
func (s Shop) Replicas() []corev1.Pod {
	s.t.Helper()
	pods := &corev1.PodList{}
	require.NoError(s.t, s.Inside.Client.List(s.t.Context(), pods, ofDatabase))
	return pods.Items
}

// ReplicaOn names the database's Pod on an entry's oldest Machine.
func (s Shop) ReplicaOn(entry string) string {
	s.t.Helper()
	node, pods := s.State().Machines[entry][0].Status.NodeRef.Name, s.Replicas()
	i := slices.IndexFunc(pods, func(p corev1.Pod) bool { return p.Spec.NodeName == node })
	require.GreaterOrEqual(s.t, i, 0, "no replica runs on %s", node)
	return pods[i].Name
}

// AwaitReplicas waits until exactly n of the database's Pods are ready.
func (s Shop) AwaitReplicas(n int) {
	s.t.Helper()
	s.Until(fmt.Sprint(n, " ready replicas"), func(context.Context) error {
		if ready := slices.DeleteFunc(s.Replicas(), func(p corev1.Pod) bool { return !local.IsReady(&p) }); len(ready) != n {
			return fmt.Errorf("%d are ready", len(ready))
		}
		return nil
	})
}

// KeepReplicas watches every change to the database's Pods until the test ends, and fails it if fewer than n are ever ready.
func (s Shop) KeepReplicas(n int) {
	s.t.Helper()
	pods, ready := &corev1.PodList{}, sets.New[string]()
	see := func(pod *corev1.Pod) {
		if ready.Delete(pod.Name); local.IsReady(pod) {
			ready.Insert(pod.Name)
		}
	}
	require.NoError(s.t, s.Inside.Client.List(s.t.Context(), pods, ofDatabase))
	for i := range pods.Items {
		see(&pods.Items[i])
	}
	changes, err := s.Inside.Client.Watch(s.t.Context(), pods, ofDatabase, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: pods.ResourceVersion}})
	require.NoError(s.t, err)
	fewest, endedEarly, ended := len(ready), false, make(chan struct{})
	go func() {
		defer close(ended)
		for change := range changes.ResultChan() {
			if pod, ok := change.Object.(*corev1.Pod); ok {
				see(pod)
				fewest = min(fewest, len(ready))
			}
		}
		endedEarly = s.t.Context().Err() == nil
	}()
	s.t.Cleanup(func() {
		changes.Stop()
		<-ended
		assert.False(s.t, endedEarly, "the watch on the Pods ended early")
		assert.GreaterOrEqual(s.t, fewest, n, "the fewest ready replicas")
	})
}

// AwaitCordons waits until exactly these Nodes are cordoned.
func (s Shop) AwaitCordons(want ...string) {
	s.t.Helper()
	s.Until(fmt.Sprint("the cordons ", want), func(context.Context) error {
		got := strings.Fields(s.RunInside("", "get", "nodes", "-o", "jsonpath={.items[?(@.spec.unschedulable)].metadata.name}"))
		if !sets.New(got...).Equal(sets.New(want...)) {
			return fmt.Errorf("they are %v", got)
		}
		return nil
	})
}

// AwaitLook waits until faultline has looked into the workload cluster anew, and so has had every chance to go on.
func (s Shop) AwaitLook() {
	s.t.Helper()
	lists := func() (n float64) {
		for _, match := range budgetLists.FindAllStringSubmatch(s.RunInside("", "get", "--raw", "/metrics"), -1) {
			count, err := strconv.ParseFloat(match[1], 64)
			require.NoError(s.t, err)
			n += count
		}
		return n
	}
	before := lists()
	s.Until("two more looks", func(context.Context) error {
		if now := lists(); now < before+2 {
			return fmt.Errorf("there have been %v", now-before)
		}
		return nil
	})
}

// budgetLists matches the API server's count of lists of a kind that, once the cluster has started, only faultline lists.
var budgetLists = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="poddisruptionbudgets".*verb="LIST".* (\S+)$`)
