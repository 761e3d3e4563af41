package placement

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/api"
)

// storageGroupsEnabled reports whether storage groups are on.
func (l *Layout) storageGroupsEnabled() bool { return ptr.Deref(l.EnableStorageGroups, false) }

// IsManual reports whether a pool's Machines are deleted only when a user names them. onDelete says that it has the OnDelete strategy, perhaps from its class.
func (l *Layout) IsManual(p *api.WorkerPool, onDelete bool) bool {
	if p.MachineDeletion != "" {
		return p.MachineDeletion == api.ManualDeletion
	}
	return p.Autoscaling == nil && (onDelete || l.storageGroupsEnabled())
}

// StorageGroup returns the value of the storage-group label for a machine in a domain, or "".
func (l *Layout) StorageGroup(domain string) string {
	if d := l.Domain(domain); d != nil && d.StorageGroup > 0 && l.storageGroupsEnabled() {
		return fmt.Sprint(d.StorageGroup)
	}
	return ""
}

func (l *Layout) checkStorage() field.ErrorList {
	var errs field.ErrorList
	enabled := l.storageGroupsEnabled()
	if enabled && len(l.FailureDomains) == 0 {
		errs = append(errs, refusal.StorageGroup.Required(Path.Child("failureDomains"), "storage groups are on; declare the domains, each with a storageGroup"))
	}
	for _, d := range l.FailureDomains {
		path := DomainPath(d.Name)
		switch {
		case enabled && d.StorageGroup == 0:
			errs = append(errs, refusal.StorageGroup.Required(path.Child("storageGroup"), "storage groups are on, so every domain needs one; give it a number from 1"))
		case !enabled && d.StorageGroup != 0:
			errs = append(errs, refusal.StorageGroup.Invalid(path.Child("storageGroup"), d.StorageGroup, "storage groups are not on; remove it, or set enableStorageGroups to true if it has never been set"))
		}
		errs = append(errs, l.CheckOwnLabels(d.NodeLabels, path.Child("nodeLabels"))...)
	}
	for _, p := range l.WorkerPools {
		errs = append(errs, l.CheckOwnLabels(p.MachineDeployment.Metadata.Labels, PoolPath(p.Name).Child("machineDeployment", "metadata", "labels"))...)
	}
	for _, w := range l.Workers {
		if w.Pool() != "" {
			continue
		}
		errs = append(errs, l.CheckOwnLabels(w.Labels, WorkerPath(w.Name).Child("metadata", "labels"))...)
		if enabled && w.Domain == "" {
			errs = append(errs, refusal.StorageGroup.Required(WorkerPath(w.Name).Child("failureDomain"),
				"storage groups are on, so every MachineDeployment needs a domain; give it one, or let a pool replace it"))
		}
	}
	return errs
}

// CheckOwnLabels refuses a user's labels for machines if faultline writes the same ones.
func (l *Layout) CheckOwnLabels(labels map[string]string, path *field.Path) (errs field.ErrorList) {
	if value, set := labels[api.StorageGroupLabel]; set && l.Variables.Placement != nil {
		errs = append(errs, refusal.ReservedMark.Invalid(path.Key(api.StorageGroupLabel), value, "faultline writes this label from the domain's storageGroup; remove it"))
	}
	if value, set := labels[api.DomainLabel]; set && l.LabelNodes {
		errs = append(errs, refusal.ReservedMark.Invalid(path.Key(api.DomainLabel), value, "with labelNodes, faultline writes this label from the Machine's domain; remove it"))
	}
	return errs
}
