package commands

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
)

// fleetLines prints each warning once with the Clusters that have it, since a fleet's Clusters are much alike.
type fleetLines map[string][]string

func (l fleetLines) add(cluster client.ObjectKey, warnings []string, notes []status.Note) {
	for _, n := range notes {
		warnings = append(slices.Clip(warnings), n.String())
	}
	for _, warning := range warnings {
		l[warning] = slices.Compact(append(l[warning], cluster.String()))
	}
}

func (l fleetLines) String() string {
	const maxNamed = 3
	var out strings.Builder
	for _, warning := range slices.Sorted(maps.Keys(l)) {
		names := l[warning]
		if len(names) > maxNamed {
			names = append(names[:maxNamed:maxNamed], fmt.Sprint("and ", len(names)-maxNamed, " more"))
		}
		fmt.Fprintf(&out, "Warning (%s): %s\n", words.List(names), refusal.Printable(warning))
	}
	return out.String()
}
