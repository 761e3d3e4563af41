package engine

import "slices"

// Volumes says whether a Machine may go as far as its local volumes are concerned. Only the workload cluster can tell.
type Volumes string

const (
	// NotLookedAt is every Machine's state until it is about to go.
	NotLookedAt Volumes = ""
	// MayGo has no local volume that faultline is to wait for.
	MayGo Volumes = "MayGo"
	// HasLocalVolume has a bound volume that no other Node can serve.
	HasLocalVolume Volumes = "HasLocalVolume"
	// Approved may go because the user has said so.
	Approved Volumes = "Approved"
)

// MayLoseVolume reports whether deleting a Machine could lose a local volume that nobody has given up.
func (m Machine) MayLoseVolume() bool {
	named := m.Marked || m.ReplacementRequested
	return m.MayHaveNode() && !named && m.Volumes != MayGo && m.Volumes != Approved
}

// VolumeWaits lists what keeps these Machines of an entry from going: each local volume, or else that some are yet to be looked at.
func VolumeWaits(entry, domain string, going []Machine, at Moment) (waits []Wait) {
	w := Wait{For: LocalVolume, Entry: entry, Domain: domain, Since: at.WorkloadsSince}
	for _, m := range going {
		if m.MayLoseVolume() && m.Volumes == HasLocalVolume {
			w.Machine = m.Name
			waits = append(waits, w)
		}
	}
	if len(waits) == 0 && slices.ContainsFunc(going, Machine.MayLoseVolume) {
		w.For = WorkloadReport
		return []Wait{w}
	}
	return waits
}
