package health

import (
	"time"
)

// Machine is a worker, or a member of the control plane.
type Machine struct {
	Name, Domain string
	ControlPlane bool
	// Held is the hold that it has now.
	Held     Reason
	Deleting bool
	// Terminated says that its instance is known to be gone.
	Terminated            bool
	HasNode, NodeNotReady bool
	Available             bool
	// Since is when it became available, or unavailable.
	Since time.Time
	// Silent says that its kubelet has stopped answering.
	Silent      bool
	SilentSince time.Time
}

// mayHoldData reports whether a Machine has had a Node, and may still exist. After a restore only its hold tells of the Node.
func (m Machine) mayHoldData() bool {
	hasHadNode := m.HasNode || m.Held == ForDomain
	return hasHadNode && !m.Deleting && !m.Terminated
}
