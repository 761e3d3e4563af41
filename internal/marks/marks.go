// Package marks lists every label and annotation that faultline stores, and turns older formats into today's.
//
// The webhooks' match conditions, what the caches keep, what plan --eject strips and the reference page all come from Table.
// The chart adds a few conditions by hand, for marks that matter only when they are removed or beside another annotation.
package marks

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/pkg/api"
)

// The keys that are not in package api. Table says what each means.
const (
	Format         = api.Prefix + "format"
	Terms          = api.Prefix + "evacuation-terms"
	Ended          = api.Prefix + "evacuation-ended"
	Shares         = api.Prefix + "shares-before-evacuation"
	Returning      = api.Prefix + "returning"
	Turn           = api.Prefix + "rollout"
	RolloutPaused  = api.Prefix + "rollout-paused"
	Approved       = api.Prefix + "rollout-approved"
	Change         = api.Prefix + "change"
	OwnConcurrency = api.Prefix + "own-upgrade-concurrency"
	Redefined      = api.Prefix + "redefined"
	Follows        = api.Prefix + "control-plane-follows"
	Workloads      = api.Prefix + "workloads"
	Cordons        = api.Prefix + "cordons"
	OwnReplicas    = api.Prefix + "own-control-plane-replicas"

	Move            = api.Prefix + "move"
	Spill           = api.Prefix + "spill"
	MachineSpec     = api.Prefix + "domain-machine-spec"
	MachineDeletion = api.Prefix + "machine-deletion"
	OnDelete        = api.Prefix + "on-delete"
	WantedSize      = api.Prefix + "wanted-size"
	Replacement     = api.Prefix + "replacement"

	Paused    = api.Prefix + "paused"
	Replace   = api.Prefix + "replace"
	Held      = api.Prefix + "held"
	StandIn   = api.Prefix + "stand-in"
	Replacing = api.Prefix + "replacing"
	Cordoned  = api.Prefix + "cordoned"

	PlacesMembers = api.Prefix + "places-members"
	Placed        = api.Prefix + "placed"
	Asked         = api.Prefix + "asked"
	Surge         = api.Prefix + "surge"
)

// Ours is the value of one of Cluster API's annotations where faultline has set it. Any other value is the user's.
const Ours = "faultline"

// Holder is the kind of object that has a mark.
type Holder string

// Cluster API copies an entry's marks to its MachineDeployment and its Machines.
const (
	OnCluster      Holder = "Cluster"
	OnEntry        Holder = "Entry"
	OnDeployment   Holder = "MachineDeployment"
	OnMachine      Holder = "Machine"
	OnControlPlane Holder = "Control plane"
	OnClusterClass Holder = "ClusterClass"
	OnDevCluster   Holder = "DevCluster"
	OnNode         Holder = "Node"
)

// Mark is one label or annotation.
type Mark struct {
	Key   string
	On    Holder
	Label bool
	// Borrowed says that the key is Cluster API's, so that only the value Ours makes it a mark.
	Borrowed bool
	// Derived says that admission works out its value. The controller has a Cluster admitted again when that is due to change.
	Derived bool
	// Watched says that a write which changes nothing but this mark must pass the webhooks.
	Watched bool
	// OfPool says that an entry has it only while it is a pool's.
	OfPool bool
	// Passing says that it changes as a move or a rollout goes on, so that an earlier copy of the Cluster may have another value.
	Passing bool
	// Stays says that plan --eject leaves it in place.
	Stays bool
	// Meaning is its text on the reference page, in Markdown.
	Meaning string
}

// Keys lists the keys of the marks that match.
func Keys(match func(Mark) bool) []string {
	var keys []string
	for _, m := range Table {
		if match(m) {
			keys = append(keys, m.Key)
		}
	}
	return keys
}

// Annotations lists the keys of the annotations that an object of this kind can have.
func Annotations(on Holder) []string {
	return Keys(func(m Mark) bool { return m.On == on && !m.Label })
}

// Strip removes the marks that match from an object's labels and annotations.
func Strip(labels, annotations map[string]string, match func(Mark) bool) {
	for _, m := range Table {
		from := annotations
		if m.Label {
			from = labels
		}
		if match(m) && (!m.Borrowed || from[m.Key] == Ours) {
			delete(from, m.Key)
		}
	}
}

// FieldManager is that of the controllers' writes. The webhooks' match conditions name it too.
const FieldManager = "faultline"

// Reporter is the field manager that writes what faultline has found in a workload cluster. No webhook is called for its writes.
const Reporter = "faultline-workloads"

// Asker is the field manager that writes Asked into another Cluster. Such a write takes no step there.
const Asker = "faultline-follower"

// Evacuator is the field manager of faultline evacuate.
const Evacuator = "faultline-evacuate"

// IsByHand reports whether a field manager edits single fields at a user's command, and applies no manifest.
func IsByHand(manager string) bool {
	return slices.Contains([]string{Evacuator, "kubectl-annotate", "kubectl-edit", "kubectl-patch"}, manager)
}

// Set writes an annotation of a Cluster, or removes it for "".
func Set(cluster *clusterv1.Cluster, key, value string) {
	if value == "" {
		delete(cluster.Annotations, key)
	} else {
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, key, value)
	}
}
