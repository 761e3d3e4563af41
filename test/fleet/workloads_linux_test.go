package fleet

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// connect gives each Cluster a kubeconfig. The management cluster's own API server serves as the workload cluster of all.
func (f fleet) connect(clusters int) {
	for i := range clusters {
		require.NoError(f, f.WriteWorkloadSecrets(f.Context(), client.ObjectKey{Namespace: namespace, Name: fmt.Sprint("cluster-", i)}, f.Kubeconfig))
	}
}

// roll releases the first Clusters, which have an outdated worker, and waits until each holds its first turn for a StatefulSet that lacks one of its Pods.
// No rollout can go further without the managers, and this is the state in which faultline reads the most.
func (f fleet) roll(clusters, pods int) {
	ctx, labels := f.Context(), map[string]string{"app": "db"}
	spec := corev1.PodSpec{Containers: []corev1.Container{{Name: "db", Image: "db"}}}
	db := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "db"}, Spec: appsv1.StatefulSetSpec{
		Replicas: new(int32(pods + 1)), Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec},
	}}
	require.NoError(f, f.Client.Create(ctx, db))
	for i := range pods {
		spec.NodeName = fmt.Sprint("cluster-", i%clusters, "-p-a-0")
		owners := []metav1.OwnerReference{*metav1.NewControllerRef(db, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("db-", i), Labels: labels, OwnerReferences: owners}, Spec: spec}
		require.NoError(f, f.Client.Create(ctx, pod))
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		require.NoError(f, f.Client.Status().Update(ctx, pod))
	}
	for i := range clusters {
		name := fmt.Sprint("cluster-", i, "-p-a-0")
		require.NoError(f, f.Client.Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}))
		f.release(i)
	}
	f.await(func() bool { return clusters == f.saying("waits for the StatefulSet default/db") })
}

// connections counts the workload clusters that faultline is connected to.
func (f fleet) connections() int {
	metrics, err := f.Faultline.Scrape(f.Context())
	require.NoError(f, err)
	return len(regexp.MustCompile(`(?m)^capi_cluster_cache_connection_up\{.*\} 1$`).FindAllString(metrics, -1))
}

// awaitCordons waits until each Cluster's evacuated Nodes are cordoned, and only those that roll are still connected.
func (f fleet) awaitCordons(clusters, rolling int) {
	f.await(func() bool {
		return clusters == f.count(func(c *clusterv1.Cluster) bool {
			return strings.Contains(c.Annotations["capi-faultline.github.io/cordons"], `"done"`)
		})
	})
	f.await(func() bool { return f.connections() == rolling })
}
