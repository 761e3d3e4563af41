package workload

import (
	"slices"
	"strings"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// pod is what a look keeps of a Pod.
type pod struct {
	namespace, name string
	uid             types.UID
	labels          labels.Set
	// node is where it runs, or for a DaemonSet's where it is meant to. It is empty while it is not scheduled.
	node               string
	ready, terminating bool
	// ownerKind and ownerName are its controller's, with a Deployment in place of its ReplicaSet. Both are empty if it has none.
	ownerKind, ownerName string
	// claims leaves out those of ephemeral volumes, which go with the Pod.
	claims []string
	// staysOnNode says that evicting it is of no use, since it would come back to a cordoned Node, or that the user has said not to.
	staysOnNode bool
	leftOut     bool
}

func newPod(p *corev1.Pod, nodes map[string]*corev1.Node) *pod {
	read := &pod{
		namespace: p.Namespace, name: p.Name, uid: p.UID, labels: p.Labels, node: p.Spec.NodeName,
		terminating: !p.DeletionTimestamp.IsZero(), leftOut: isLeftOut(p),
	}
	// A Pod still looks ready for a while after its Node has been deleted.
	read.ready = !read.terminating && nodes[read.node] != nil && slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	if owner := metav1.GetControllerOfNoCopy(p); owner != nil {
		read.ownerKind, read.ownerName = owner.Kind, owner.Name
		if name, cut := strings.CutSuffix(owner.Name, "-"+p.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); cut && owner.Kind == "ReplicaSet" {
			read.ownerKind, read.ownerName = deployment, name
		}
	}
	if read.ownerKind == daemonSet && read.node == "" {
		read.node = intendedNode(p)
	}
	for _, v := range p.Spec.Volumes {
		if v.PersistentVolumeClaim != nil {
			read.claims = append(read.claims, v.PersistentVolumeClaim.ClaimName)
		}
	}
	_, isMirror := p.Annotations[corev1.MirrorPodAnnotationKey]
	cordon := &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	toleratesCordon := corev1helpers.TolerationsTolerateTaint(logr.Discard(), p.Spec.Tolerations, cordon, false)
	read.staysOnNode = isMirror || read.ownerKind == daemonSet || toleratesCordon ||
		strings.EqualFold(p.Labels[clusterv1.PodDrainLabel], string(clusterv1.MachineDrainRuleDrainBehaviorSkip))
	return read
}

// intendedNode reads the affinity by which a DaemonSet ties a Pod to its Node.
func intendedNode(p *corev1.Pod) string {
	affinity := ptr.Deref(ptr.Deref(p.Spec.Affinity, corev1.Affinity{}).NodeAffinity, corev1.NodeAffinity{})
	for _, term := range ptr.Deref(affinity.RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{}).NodeSelectorTerms {
		if len(term.MatchFields) > 0 && len(term.MatchFields[0].Values) > 0 {
			return term.MatchFields[0].Values[0]
		}
	}
	return ""
}

// finding is about the Pod, and names its workload.
func (p *pod) finding(problem Problem) Finding {
	return Finding{Problem: problem, Namespace: p.namespace, Kind: p.ownerKind, Name: p.ownerName, Pod: p.name}
}
