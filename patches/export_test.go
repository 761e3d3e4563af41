package patches

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// MachineKindsByProvider returns the kinds of each provider's machine templates, by the kind of its cluster template.
func MachineKindsByProvider() map[schema.GroupKind][]string {
	kinds := map[schema.GroupKind][]string{}
	for cluster, p := range providers {
		kinds[cluster] = slices.Sorted(maps.Keys(p.machines))
	}
	return kinds
}
