// Package answersize keeps the answer to GeneratePatches within what Cluster API reads. Each MachineDeployment
// gets its own copy of its domain's patches, so a small Cluster can ask for a very large answer.
package answersize

import (
	"cmp"
	"encoding/base64"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/spread"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/placement"
)

// Max is the most bytes of an answer, less room for what surrounds its items.
const Max = 20<<20 - 64

// OfItem returns the bytes that one template's patch takes in an answer.
func OfItem(uid string, patch int) int {
	return len(`{"uid":"","patchType":"JSONPatch","patch":""},`) + len(uid) + base64.StdEncoding.EncodedLen(patch)
}

// byDomain adds up what the workers' patches must hold at least. Templates that had all this already would make the request too large.
func byDomain(l *placement.Layout) (sizes map[string]int, total int) {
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
		if spread.TakesMachineSpec(w.Annotations) {
			size += specs[w.Domain]
		}
		size = base64.StdEncoding.EncodedLen(size)
		sizes[w.Domain], total = sizes[w.Domain]+size, total+size
	}
	return sizes, total
}

// Check refuses a layout whose answer is too large whatever its templates are.
func Check(l *placement.Layout) field.ErrorList {
	if _, total := byDomain(l); total > Max {
		return field.ErrorList{Refuse(l)}
	}
	return nil
}

// Refuse names the domain that adds the most.
func Refuse(l *placement.Layout) *field.Error {
	sizes, _ := byDomain(l)
	path := placement.Path
	if names := l.DomainNames(); len(names) > 0 {
		path = placement.DomainPath(slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) }))
	}
	return refusal.AnswerTooLarge.Forbidden(path, "the patches for the %s would exceed the 20 MiB that Cluster API reads, since each gets its own copy of its domain's "+
		"machineSpec and nodeLabels; move what is large into the ClusterClass's templates, or use fewer MachineDeployments", words.Count(len(l.Workers), "MachineDeployment"))
}
