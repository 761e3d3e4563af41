package local

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationv1apply "k8s.io/client-go/applyconfigurations/coordination/v1"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// silentAnnotation with the value "true" makes a Node's kubelet stop answering. hack/zone.sh sets it.
	silentAnnotation = "local.test/silent"
	leaseInterval    = 3 * time.Second
)

// kubelets stand in for those of one Cluster's Machines. They register a Node for each, renew its lease, make its Pods ready, and finish their deletions.
type kubelets struct {
	cluster              client.ObjectKey
	management, workload client.Reader
	writer               client.Client
	held                 atomic.Pointer[func(*corev1.Pod) bool]
	stop                 context.CancelFunc

	// renewed holds when each Node's lease was last written. A Node that has been deleted stays in it, and so is not registered again.
	renewed map[string]time.Time
}

func (c *Cluster) startKubelets(ctx context.Context, cluster client.ObjectKey, config *rest.Config, writer client.Client) (*kubelets, error) {
	alive, stop := context.WithCancel(c.alive)
	k := &kubelets{cluster: cluster, writer: writer, stop: stop, renewed: map[string]time.Time{}}
	startCache := func(config *rest.Config, namespaces map[string]cache.Config) (client.Reader, error) {
		objects, err := cache.New(config, cache.Options{Scheme: c.Client.Scheme(), DefaultNamespaces: namespaces})
		if err != nil {
			return nil, err
		}
		go func() { _ = objects.Start(alive) }() // it fails only if it has been started before
		objects.WaitForCacheSync(ctx)
		return objects, ctx.Err()
	}
	var errManagement, errWorkload error
	k.management, errManagement = startCache(c.Config, map[string]cache.Config{cluster.Namespace: {}})
	k.workload, errWorkload = startCache(config, nil)
	if err := errors.Join(errManagement, errWorkload); err != nil {
		stop()
		return nil, err
	}
	log := slog.New(c.standInLog)
	go wait.UntilWithContext(alive, func(ctx context.Context) {
		if err := k.sync(ctx); err != nil && ctx.Err() == nil {
			log.Info("The kubelets will try again", "cluster", cluster, "error", err)
		}
	}, 2*pollInterval)
	return k, nil
}

func (k *kubelets) sync(ctx context.Context) error {
	machines, pods := &clusterv1.MachineList{}, &corev1.PodList{}
	if err := errors.Join(k.management.List(ctx, machines, client.MatchingLabels{clusterv1.ClusterNameLabel: k.cluster.Name}), k.workload.List(ctx, pods)); err != nil {
		return err
	}
	var errs []error
	answering := sets.New[string]()
	for _, m := range machines.Items {
		node := &corev1.Node{}
		_, isRegistered := k.renewed[m.Name]
		switch err := k.workload.Get(ctx, client.ObjectKey{Name: m.Name}, node); {
		case apierrors.IsNotFound(err) && !isRegistered && m.Spec.ProviderID != "" && m.DeletionTimestamp.IsZero():
			errs = append(errs, k.register(ctx, &m))
		case err == nil && node.Annotations[silentAnnotation] != "true":
			answering.Insert(node.Name)
			errs = append(errs, k.report(ctx, node))
		}
	}
	for _, pod := range pods.Items {
		if answering.Has(pod.Spec.NodeName) {
			errs = append(errs, client.IgnoreNotFound(k.run(ctx, &pod)))
		}
	}
	return errors.Join(errs...)
}

func (k *kubelets) register(ctx context.Context, m *clusterv1.Machine) error {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: m.Name, Labels: map[string]string{corev1.LabelHostname: m.Name, corev1.LabelTopologyZone: m.Spec.FailureDomain}},
		Spec:       corev1.NodeSpec{ProviderID: m.Spec.ProviderID},
		Status:     healthyStatus(m.Spec.Version),
	}
	node.Spec.Taints = []corev1.Taint{clusterv1.NodeUninitializedTaint} // as kubeadm's bootstrap provider has every worker join
	if err := client.IgnoreAlreadyExists(k.writer.Create(ctx, node)); err != nil {
		return err
	}
	k.renewed[m.Name] = time.Time{}
	return nil
}

func healthyStatus(version string) corev1.NodeStatus {
	capacity := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("8"), corev1.ResourceMemory: resource.MustParse("32Gi"), corev1.ResourcePods: resource.MustParse("110")}
	status := corev1.NodeStatus{Capacity: capacity, Allocatable: capacity, NodeInfo: corev1.NodeSystemInfo{KubeletVersion: version}}
	for _, kind := range []corev1.NodeConditionType{corev1.NodeReady, corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		c := corev1.NodeCondition{Type: kind, Status: corev1.ConditionFalse, LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now()}
		if kind == corev1.NodeReady {
			c.Status = corev1.ConditionTrue
		}
		status.Conditions = append(status.Conditions, c)
	}
	return status
}

// report renews a Node's lease, and writes its status again after the node controller has called it unknown.
func (k *kubelets) report(ctx context.Context, node *corev1.Node) error {
	if time.Since(k.renewed[node.Name]) > leaseInterval {
		spec := coordinationv1apply.LeaseSpec().WithHolderIdentity(node.Name).WithRenewTime(metav1.NowMicro())
		if err := k.writer.Apply(ctx, coordinationv1apply.Lease(node.Name, corev1.NamespaceNodeLease).WithSpec(spec), client.FieldOwner("kubelet")); err != nil {
			return err
		}
		k.renewed[node.Name] = time.Now()
	}
	if !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Status == corev1.ConditionUnknown }) {
		return nil
	}
	node.Status = healthyStatus(node.Status.NodeInfo.KubeletVersion)
	return k.writer.Status().Update(ctx, node)
}

func (k *kubelets) run(ctx context.Context, pod *corev1.Pod) error {
	if !pod.DeletionTimestamp.IsZero() {
		return k.writer.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
	}
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}
	if held := k.held.Load(); held != nil && *held != nil && (*held)(pod) {
		ready.Status = corev1.ConditionFalse
	}
	if IsReady(pod) || pod.Status.Phase == corev1.PodRunning && ready.Status == corev1.ConditionFalse {
		return nil
	}
	pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{ready}
	return k.writer.Status().Update(ctx, pod)
}

// IsReady reports whether a Pod is ready, and is not being deleted.
func IsReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp.IsZero() && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
