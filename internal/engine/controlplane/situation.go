package controlplane

import (
	"slices"
	"strings"
	"time"

	"github.com/capi-faultline/faultline/internal/engine"
)

// Situation is a control plane as it is now.
type Situation struct {
	// Members are its Machines, oldest first. They must have been read after Object, so that they include all that it has created.
	Members []Member
	// Object is nil for a control plane of another kind, or one that is yet to be created.
	Object *Object
	// Blocker says why faultline does not move its Machines, if it does not.
	Blocker Blocker
	// ByReplicas says that it has no rollout.after, so that a Machine is added by one replica more.
	ByReplicas bool
	// Placed says that faultline chooses the domain of each new member.
	Placed bool

	// Domains are where the members belong, sorted.
	Domains   []string
	Evacuated []string
	// Settings changes whenever a domain's settings for the members do.
	Settings string
	// Unsteady are the domains that are held, or whose evacuation has ended, and that have yet to stay healthy.
	Unsteady []string
	Provider Provider

	ClusterPaused bool
	// Closed says that the Cluster's schedule is.
	Closed bool
	// TopologySeen says that Cluster API has reconciled the Cluster as it is stored.
	TopologySeen bool
	// UpgradePending says that the control plane cannot be asked for a Machine until Cluster API has handed it a new version, as behind a hook.
	UpgradePending bool
	// TopologyAfter is the rollout.after that the user has given the control plane in the Cluster.
	TopologyAfter time.Time

	// HasFleetTurn says that the Fleet lets it start a replacement.
	HasFleetTurn bool
	Now          time.Time
	StuckAfter   engine.StuckAfter
}

// Member is one of the control plane's Machines.
type Member struct {
	Name, Domain        string
	CreatedAt           time.Time
	Available, Deleting bool
	// UnavailableSince counts only while it is not available.
	UnavailableSince time.Time
	// Silent says that its kubelet has stopped answering.
	Silent bool
	// Stale says that it was created from an earlier definition of its domain.
	Stale bool
	// Outdated says that the control plane itself is to replace it.
	Outdated bool
	// MarkedByUs says that it has faultline's delete-machine annotation, and MarkedByUser that it has another.
	MarkedByUs, MarkedByUser bool
	// ReplacementRequested says that the user has run faultline replace for it.
	ReplacementRequested bool
}

// Object is the control plane's own object.
type Object struct {
	Status
	Paused bool
	// Labelled says that it has the label that brings its new Machines to faultline.
	Labelled bool
	Marks    Marks
}

// Status is the control plane's size, and what its controller says of it.
type Status struct {
	// Observed says that the controller has seen its spec, and that no extra replica is asked for.
	Observed bool
	// RollingOut is the condition of that name. Cluster API writes conditions before the rest of the status,
	// so for a moment Observed can be true while UpToDate is still the count from before the edit.
	RollingOut bool
	// Replicas leaves out an extra one of faultline's.
	Replicas, UpToDate int32
	EtcdUnhealthy      bool
}

// Provider is what the infrastructure provider has made of the control plane's domains.
type Provider struct {
	// Offered are the domains in which it lets the control plane create a Machine, sorted.
	Offered []string
	// MayOmitDomains says that it may never offer a new domain, and KeepsDomains that it goes on offering one that is withdrawn.
	MayOmitDomains, KeepsDomains bool
	// TakesAny says that it makes a Machine in a domain that it does not offer.
	TakesAny bool
	// Undefined are the domains whose new definition it has yet to be given.
	Undefined []string
	// Unreadable are the domains of which that is not known, because its objects could not be read.
	Unreadable []string
}

// Blocker says why faultline does not move a control plane that is out of balance.
type Blocker string

const (
	// NoBlocker is for a control plane that faultline moves.
	NoBlocker Blocker = "None"
	// Hosted has no Machines.
	Hosted Blocker = "Hosted"
	// Immobile has a provider that does not let it follow its domains.
	Immobile Blocker = "Immobile"
	// UnsupportedKind is not known to remove a marked Machine first.
	UnsupportedKind Blocker = "UnsupportedKind"
	// Unsized is moved by its replicas, and its topology has none.
	Unsized Blocker = "Unsized"
	// UsersRolloutAfter has a rollout.after in its topology, which Cluster API would put back.
	UsersRolloutAfter Blocker = "UsersRolloutAfter"
	// Disabled has rebalanceControlPlane: false.
	Disabled Blocker = "Disabled"
	// NotYetEdited was left alone by an earlier release. It stays so until its domains are edited, so that an upgrade of faultline replaces nothing.
	NotYetEdited Blocker = "NotYetEdited"
	// LeftInPlace has a member in a domain that is evacuated with --keep-control-plane.
	LeftInPlace Blocker = "LeftInPlace"
)

// IsMovable reports whether faultline moves the control plane's Machines.
func (s Situation) IsMovable() bool { return s.Blocker == NoBlocker }

// FollowsDomains reports whether the control plane has Machines, and creates new ones in its domains.
func (s Situation) FollowsDomains() bool { return s.Blocker != Hosted && s.Blocker != Immobile }

// Member returns the member of that name, or nil.
func (s Situation) Member(name string) *Member {
	return s.find(func(m Member) bool { return m.Name == name })
}

// find returns the oldest member that matches, or nil.
func (s Situation) find(match func(Member) bool) *Member {
	if i := slices.IndexFunc(s.Members, match); i >= 0 {
		return &s.Members[i]
	}
	return nil
}

func (s Situation) where(match func(Member) bool) []Member {
	return slices.DeleteFunc(slices.Clone(s.Members), func(m Member) bool { return !match(m) })
}

// Available counts the members that are available.
func (s Situation) Available() int { return len(s.where(func(m Member) bool { return m.Available })) }

// FirstUnavailable returns the oldest member that is not available, or nil.
func (s Situation) FirstUnavailable() *Member {
	return s.find(func(m Member) bool { return !m.Available })
}

// IsEvacuated reports whether a member is in an evacuated domain.
func (s Situation) IsEvacuated(m Member) bool { return slices.Contains(s.Evacuated, m.Domain) }

// IsEvacuating reports whether any member is.
func (s Situation) IsEvacuating() bool { return slices.ContainsFunc(s.Members, s.IsEvacuated) }

// Names lists the names of some members.
func Names(members []Member) []string {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Name
	}
	return names
}

func isDeleting(m Member) bool { return m.Deleting }

func isRequested(m Member) bool { return m.ReplacementRequested }

// domainsMark is the value of Marks.Domains while the control plane is spread over its present domains.
func (s Situation) domainsMark() string { return strings.Join(s.Domains, ",") }
