package simplyblock

import (
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

const (
	maxNodes = 200
	// With failure domains simplyblock needs this many, and its operator defaults to 3.
	leastJournalManagers = 4
	// The backend refuses a removal after which a group has fewer hosts than this.
	leastAfterRemoval = 2
	// unready is the status of a StorageCluster that has not been activated.
	unready = "unready"
)

// Export is all that a StorageNodeSet is made from.
type Export struct {
	Name    string
	Cluster Cluster
	// Existing is the set as it is stored, or nil.
	Existing     *NodeSet
	Nodes        []corev1.Node
	AllowRemoval bool
}

var (
	nodesPath = field.NewPath("nodes")
	setPath   = field.NewPath(NodeSetKind.Kind, "spec")
)

// NodeSet returns the fields of the set that faultline decides.
func (e Export) NodeSet() (NodeSet, field.ErrorList) {
	groups, errs := e.groups()
	if !e.Cluster.Spec.EnableFailureDomains {
		errs = append(errs, refusal.StorageExport.Invalid(field.NewPath(ClusterKind.Kind).Key(e.Cluster.Metadata.Name).Child("spec", "enableFailureDomains"), false,
			"simplyblock would ignore the groups, and this cannot change on a live StorageCluster; create one with it set to true"))
	}
	if len(errs) > 0 {
		return NodeSet{}, errs
	}
	set := NodeSet{Metadata: Metadata{Name: e.Name, Namespace: e.Cluster.Metadata.Namespace}}
	set.SetGroupVersionKind(NodeSetKind)
	spec, status := &set.Spec, e.Cluster.Status.Status
	spec.ClusterName, spec.WorkerNodes, spec.NodeFailureDomains = e.Cluster.Metadata.Name, slices.Sorted(maps.Keys(groups)), groups
	spec.JournalManager.Count = leastJournalManagers
	if e.Existing == nil {
		spec.Expand = status != "" && status != unready
		return set, e.checkLayout(groups, true)
	}
	was := e.Existing.Spec
	grows := slices.ContainsFunc(spec.WorkerNodes, func(name string) bool { return !slices.Contains(was.WorkerNodes, name) })
	notActivated := status == unready || len(was.WorkerNodes) == 0
	spec.Expand = was.Expand || grows && !notActivated
	spec.JournalManager.Count = max(was.JournalManager.Count, leastJournalManagers)
	errs = append(e.checkChanges(groups), e.checkLayout(groups, notActivated)...)
	if e.AllowRemoval && !notActivated {
		errs = append(errs, e.checkRemoval(groups, grows)...)
	}
	return set, errs
}

func (e Export) groups() (map[string]int32, field.ErrorList) {
	var errs field.ErrorList
	if len(e.Nodes) == 0 || len(e.Nodes) > maxNodes {
		errs = append(errs, refusal.StorageExport.Invalid(nodesPath, len(e.Nodes), "a StorageNodeSet has from 1 to %d nodes; change the selector", maxNodes))
	}
	groups := map[string]int32{}
	for _, node := range e.Nodes {
		value := node.Labels[api.StorageGroupLabel]
		group, err := strconv.ParseInt(value, 10, 32)
		if err != nil || group < 1 {
			errs = append(errs, refusal.StorageExport.Invalid(nodesPath.Key(node.Name).Child("labels").Key(api.StorageGroupLabel), value,
				"the Node has no storage group; set enableStorageGroups on its Cluster and give its Machine a domain, or narrow the selector"))
		}
		groups[node.Name] = int32(group)
	}
	return groups, errs
}

func (e Export) checkChanges(groups map[string]int32) field.ErrorList {
	var errs field.ErrorList
	was := e.Existing.Spec
	if was.ClusterName != e.Cluster.Metadata.Name {
		errs = append(errs, refusal.StorageExport.Invalid(setPath.Child("clusterName"), was.ClusterName, "the set belongs to another StorageCluster; choose another --name"))
	}
	for name, group := range groups {
		old, had := was.NodeFailureDomains[name]
		path := setPath.Child("nodeFailureDomains").Key(name)
		had = had && slices.Contains(was.WorkerNodes, name)
		if override := was.NodeConfigs[name].FailureDomain; override != nil {
			old, had, path = *override, true, setPath.Child("nodeConfigs").Key(name).Child("failureDomain")
		}
		if had && old != group {
			errs = append(errs, refusal.StorageExport.Invalid(path, old, "the Node's label says %d, and a storage node never changes group; replace its Machine", group))
		}
	}
	for _, name := range was.WorkerNodes {
		if _, kept := groups[name]; !kept && !e.AllowRemoval {
			errs = append(errs, refusal.StorageExport.Invalid(setPath.Child("workerNodes"), name,
				"the Node is no longer selected, and dropping it starts removing its storage node; widen the selector, or pass --allow-removal"))
		}
	}
	return errs
}

// checkRemoval refuses what the backend would. Its operator drops the StorageNode all the same, and may leave the node suspended.
func (e Export) checkRemoval(groups map[string]int32, grows bool) (errs field.ErrorList) {
	path := setPath.Child("workerNodes")
	dropped := slices.DeleteFunc(slices.Clone(e.Existing.Spec.WorkerNodes), func(name string) bool { return groups[name] != 0 })
	if len(dropped) == 0 {
		return nil
	}
	if len(dropped) > 1 || grows {
		errs = append(errs, refusal.StorageExport.Invalid(path, words.List(dropped),
			"simplyblock removes a node only while all others are online and no data moves; add nodes first, then remove one in each export, and wait for its data between them"))
	}
	for group, size := range groupSizes(groups) {
		if size < leastAfterRemoval {
			errs = append(errs, refusal.StorageExport.Invalid(path, words.List(dropped),
				"group %d would have %s, and simplyblock refuses a removal that leaves any group fewer than %d; add a node to that group first", group, words.Count(size, "node"), leastAfterRemoval))
		}
	}
	return errs
}

func groupSizes(groups map[string]int32) map[int32]int {
	sizes := map[int32]int{}
	for _, group := range groups {
		sizes[group]++
	}
	return sizes
}

// checkLayout applies simplyblock's rules. They are stricter for a set that is yet to be activated.
func (e Export) checkLayout(groups map[string]int32, notActivated bool) field.ErrorList {
	sizes := groupSizes(groups)
	var errs field.ErrorList
	if len(sizes) < 2 {
		errs = append(errs, refusal.StorageExport.Forbidden(nodesPath, "all are in one group, and simplyblock needs two; select Nodes of another group too"))
	}
	need, rule := slices.Max(slices.Collect(maps.Values(sizes))), "activates only groups of equal size"
	if !notActivated {
		need, rule = need-1, "lets groups differ by one node at most"
	}
	for group, size := range sizes {
		if size < need {
			errs = append(errs, refusal.StorageExport.Forbidden(nodesPath, "group %d is short by %s, since simplyblock %s; add nodes there, as a replicasPerDomain pool does",
				group, words.Count(need-size, "node"), rule))
		}
	}
	if stripe := e.Cluster.Spec.Stripe; stripe.DataChunks > 0 && len(groups) <= stripe.DataChunks+stripe.ParityChunks {
		errs = append(errs, refusal.StorageExport.Invalid(nodesPath, len(groups), "a stripe of %d+%d chunks needs %d nodes; select more",
			stripe.DataChunks, stripe.ParityChunks, stripe.DataChunks+stripe.ParityChunks+1))
	}
	return errs
}
