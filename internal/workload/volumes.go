package workload

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// volume is a bound PersistentVolume that only some Nodes can serve.
type volume struct {
	claim types.NamespacedName
	// affinity is nil for a folder on the host that does not say whose it is.
	affinity *nodeaffinity.LazyErrorNodeSelector
	// onHost says that it is a disk or a folder of its Node, whatever its affinity is.
	onHost bool
	// values are those that its affinity asks for, and namesNode says that one of its keys is about a single Node.
	values    sets.Set[string]
	namesNode bool
}

// nodeKeys end the topology keys by which volume drivers name one Node.
var nodeKeys = []string{"hostname", "node", "nodename", "nodeid"}

func (s *snapshot) readVolumes(ctx context.Context) error {
	if err := s.readNodes(ctx); err != nil || s.volumes != nil {
		return err
	}
	s.volumes = map[types.NamespacedName]volume{}
	return each(ctx, s.reader, &corev1.PersistentVolumeList{}, func(pv *corev1.PersistentVolume) {
		if pv.Status.Phase != corev1.VolumeBound || pv.Spec.ClaimRef == nil {
			return
		}
		v := volume{claim: types.NamespacedName{Namespace: pv.Spec.ClaimRef.Namespace, Name: pv.Spec.ClaimRef.Name}, onHost: pv.Spec.Local != nil || pv.Spec.HostPath != nil}
		if required := ptr.Deref(pv.Spec.NodeAffinity, corev1.VolumeNodeAffinity{}).Required; required != nil {
			v.readAffinity(required)
		}
		if v.affinity != nil || v.onHost {
			s.volumes[v.claim] = v
		}
	})
}

func (v *volume) readAffinity(required *corev1.NodeSelector) {
	v.affinity, v.values = nodeaffinity.NewLazyErrorNodeSelector(required), sets.New[string]()
	for _, term := range required.NodeSelectorTerms {
		for _, r := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			if r.Operator == corev1.NodeSelectorOpIn {
				v.values.Insert(r.Values...)
				v.namesNode = v.namesNode || slices.Contains(nodeKeys, strings.ToLower(path.Base(r.Key)))
			}
		}
	}
}

func (v volume) isServedBy(node *corev1.Node) bool {
	matches, _ := v.affinity.Match(node) // the API server has validated it
	return matches
}

// isLocalTo reports whether a volume's data is on a Node. How many Nodes match cannot tell, since a zone may have only one.
// users are the Pods that mount it.
func (v volume) isLocalTo(node *corev1.Node, users []*pod) bool {
	if v.affinity == nil {
		return slices.ContainsFunc(users, on(sets.New(node.Name)))
	}
	return (v.onHost || v.namesNode || v.values.Has(node.Name)) && v.isServedBy(node)
}

// node returns a Node. One that has been deleted may register again with its disks, so it is known by its name.
func (s *snapshot) node(name string) *corev1.Node {
	return cmp.Or(s.nodes[name], &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}}})
}

// users indexes the Pods by their claims.
func (s *snapshot) users() map[types.NamespacedName][]*pod {
	users := map[types.NamespacedName][]*pod{}
	for _, p := range s.pods {
		for _, name := range p.claims {
			claim := types.NamespacedName{Namespace: p.namespace, Name: name}
			users[claim] = append(users[claim], p)
		}
	}
	return users
}

// localVolumes finds the first local volume of each of these Nodes that has one, whether or not a Pod uses it.
func (s *snapshot) localVolumes(ctx context.Context, nodes []string) (map[string]Finding, error) {
	if err := s.readVolumes(ctx); err != nil {
		return nil, err
	}
	// Most clusters have none, and then need no list of their Pods.
	candidates := slices.DeleteFunc(slices.Collect(maps.Values(s.volumes)), func(v volume) bool {
		return v.affinity != nil && !slices.ContainsFunc(nodes, func(name string) bool { return v.isLocalTo(s.node(name), nil) })
	})
	if len(candidates) == 0 {
		return nil, nil
	}
	if err := s.readClaims(ctx); err != nil {
		return nil, err
	}
	slices.SortFunc(candidates, func(a, b volume) int { return cmp.Compare(a.claim.String(), b.claim.String()) })
	found, users := map[string]Finding{}, s.users()
	for _, v := range candidates {
		pods := users[v.claim]
		usersAreLeftOut := len(pods) > 0 && !slices.ContainsFunc(pods, func(p *pod) bool { return !p.leftOut })
		if usersAreLeftOut || s.leftOut.Has(v.claim) || s.leavesOutNamespace(v.claim.Namespace) {
			continue
		}
		for _, name := range nodes {
			if _, has := found[name]; !has && v.isLocalTo(s.node(name), pods) {
				found[name] = v.finding(LocalVolume, name, pods)
			}
		}
	}
	return found, nil
}

// readClaims leaves out the claims that the user has annotated, and those of ephemeral volumes.
func (s *snapshot) readClaims(ctx context.Context) error {
	if err := s.readWorkloads(ctx); err != nil {
		return err
	}
	return each(ctx, s.reader, &corev1.PersistentVolumeClaimList{}, func(claim *corev1.PersistentVolumeClaim) {
		owner := metav1.GetControllerOfNoCopy(claim)
		if isEphemeral := owner != nil && owner.Kind == "Pod" && strings.HasPrefix(claim.Name, owner.Name+"-"); isEphemeral || isLeftOut(claim) {
			s.leftOut.Insert(client.ObjectKeyFromObject(claim))
		}
	})
}

func (v volume) finding(problem Problem, node string, users []*pod) Finding {
	f := Finding{Problem: problem, Namespace: v.claim.Namespace}
	if len(users) > 0 {
		f = users[0].finding(problem)
	}
	f.Claim, f.Node = v.claim.Name, node
	return f
}
