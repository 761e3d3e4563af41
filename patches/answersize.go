package patches

import (
	"cmp"
	"encoding/base64"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// MaxAnswerBytes is the most that Cluster API reads of an answer to GeneratePatches, less room for what surrounds its items.
// Each MachineDeployment gets its own copy of its domain's patches, so a small Cluster can exceed it.
const MaxAnswerBytes = 20<<20 - 64

// ItemBytes returns the bytes that one template's patch takes in an answer.
func ItemBytes(uid string, patch int) int {
	return len(`{"uid":"","patchType":"JSONPatch","patch":""},`) + len(uid) + base64.StdEncoding.EncodedLen(patch)
}

// patchBytesByDomain returns a lower bound on the size of the workers' patches. It assumes that the templates do not have these
// values yet: if they had, the request would exceed its own limit.
func patchBytesByDomain(l *placement.Layout) (sizes map[string]int, total int) {
	specs, labels := map[string]int{}, map[string]int{}
	for _, d := range l.FailureDomains {
		for key, value := range d.MachineSpec {
			specs[d.Name] += len(key) + len(value)
		}
		for key, value := range d.NodeLabels {
			labels[d.Name] += len(key) + len("=,") + len(value)
		}
	}
	sizes = map[string]int{}
	for _, w := range l.Workers {
		size := labels[w.Domain]
		if placement.TakesMachineSpec(w.Annotations) {
			size += specs[w.Domain]
		}
		size = base64.StdEncoding.EncodedLen(size)
		sizes[w.Domain] += size
		total += size
	}
	return sizes, total
}

// checkAnswerSize refuses a layout whose answer is too large whatever its templates are.
func checkAnswerSize(l *placement.Layout) field.ErrorList {
	if _, total := patchBytesByDomain(l); total > MaxAnswerBytes {
		return field.ErrorList{RefuseAnswerSize(l)}
	}
	return nil
}

// RefuseAnswerSize returns the error for an answer that is too large. It names the domain that adds the most bytes.
func RefuseAnswerSize(l *placement.Layout) *field.Error {
	sizes, _ := patchBytesByDomain(l)
	path := placement.Path
	if names := l.DomainNames(); len(names) > 0 {
		path = placement.DomainPath(slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) }))
	}
	return refusal.AnswerTooLarge.Forbidden(path, "the patches for the %s would exceed the 20 MiB that Cluster API reads, since each gets its own copy of its domain's "+
		"machineSpec and nodeLabels; move what is large into the ClusterClass's templates, or use fewer MachineDeployments", words.Count(len(l.Workers), "MachineDeployment"))
}
