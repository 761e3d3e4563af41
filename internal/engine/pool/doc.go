// Package pool decides how many Machines each of a pool's entries asks for, and when one may give some up.
// A pool has one entry in each of its domains, and an entry is one MachineDeployment of the topology.
//
// The pool's size is split into a share for each domain. When an edit changes the shares so that Machines must change domain, the pool
// makes a move. A move creates before it deletes: the pool gives up an available Machine only while it has its whole size
// available without it. During a move each entry has a target, which is the number of Machines that must be available there.
//
// A domain that fails to provide its share may spill it to the others.
//
// This package only counts Machines. Package gate chooses which of them go.
package pool
