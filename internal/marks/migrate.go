package marks

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Version is that of the format that faultline stores. Formats 1 and 2 did not record theirs.
const Version = 3

// renamed gives today's key for each that format 2 had. Format 1 has only marks that are unchanged.
var renamed = map[string]string{
	api.Prefix + "gate":   OnDelete,
	api.Prefix + "frozen": Paused,
}

// Retired lists the keys that only earlier formats have. Whoever patches an object's marks removes these too.
func Retired() []string { return slices.Sorted(maps.Keys(renamed)) }

// Migrate returns a Cluster or a MachineDeployment with its marks in today's format. It changes nothing
// in the original, and returns that if there is nothing to do.
func Migrate[T *clusterv1.Cluster | *clusterv1.MachineDeployment](object T) T {
	switch o := any(object).(type) {
	case *clusterv1.MachineDeployment:
		if isOld(o.Annotations) {
			md := *o
			md.Annotations = rename(o.Annotations)
			return any(&md).(T)
		}
	case *clusterv1.Cluster:
		if o != nil {
			return any(migrateTerms(migrateEntries(o))).(T)
		}
	}
	return object
}

func migrateEntries(cluster *clusterv1.Cluster) *clusterv1.Cluster {
	old := func(e clusterv1.MachineDeploymentTopology) bool { return isOld(e.Metadata.Annotations) }
	if !slices.ContainsFunc(cluster.Spec.Topology.Workers.MachineDeployments, old) {
		return cluster
	}
	cluster = cluster.DeepCopy()
	for i, e := range cluster.Spec.Topology.Workers.MachineDeployments {
		cluster.Spec.Topology.Workers.MachineDeployments[i].Metadata.Annotations = rename(e.Metadata.Annotations)
	}
	return cluster
}

func isOld(annotations map[string]string) bool {
	for key := range renamed {
		if _, has := annotations[key]; has {
			return true
		}
	}
	return false
}

// rename drops the values, which said nothing.
func rename(annotations map[string]string) map[string]string {
	annotations = maps.Clone(annotations)
	for old, key := range renamed {
		if _, has := annotations[old]; has {
			delete(annotations, old)
			annotations[key] = ""
		}
	}
	return annotations
}

// CheckVersion refuses a Cluster that a later release has stored, since this one would misread its marks.
func CheckVersion(cluster *clusterv1.Cluster) field.ErrorList {
	text := cmp.Or(cluster.Annotations[Format], "2")
	if version, err := strconv.Atoi(text); err == nil && version <= Version {
		return nil
	}
	return field.ErrorList{refusal.ReservedMark.Invalid(field.NewPath("metadata", "annotations").Key(Format), text,
		"this release of faultline reads stored formats up to %d; install the release that wrote this one, or remove the annotation if it is yours", Version)}
}

// Stamp writes the format's version into a Cluster that has pools, an evacuation or other marks of faultline's own, and removes it from any other.
func Stamp(cluster *clusterv1.Cluster) {
	delete(cluster.Annotations, Format)
	hasPool := slices.ContainsFunc(cluster.Spec.Topology.Workers.MachineDeployments, func(e clusterv1.MachineDeploymentTopology) bool {
		return e.Metadata.Labels[api.PoolLabel] != ""
	})
	hasMark := slices.ContainsFunc(Table, func(m Mark) bool { return (m.Derived || m.Watched) && metav1.HasAnnotation(cluster.ObjectMeta, m.Key) })
	if hasPool || hasMark {
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, Format, strconv.Itoa(Version))
	}
}
