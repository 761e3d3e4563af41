package patches

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// bootstrappers are found by the kind of a worker's bootstrap template.
var bootstrappers = map[schema.GroupKind]bootstrapper{
	{Group: bootstrap, Kind: "EKSConfigTemplate"}:       eks,
	{Group: bootstrap, Kind: "K0sWorkerConfigTemplate"}: k0s,
	{Group: bootstrap, Kind: "KThreesConfigTemplate"}:   rancherAgent,
	{Group: bootstrap, Kind: "KubeadmConfigTemplate"}:   kubeadm,
	{Group: bootstrap, Kind: "NodeadmConfigTemplate"}:   nodeadm,
	{Group: bootstrap, Kind: "RKE2ConfigTemplate"}:      rancherAgent,
}

const bootstrap = "bootstrap.cluster.x-k8s.io"

// bootstrapper is how a bootstrap provider takes a Node's labels.
type bootstrapper struct {
	// field is the one field of the template's spec that addLabels touches.
	field string
	// addLabels adds labels to those that the template has.
	addLabels func(d document, labels map[string]string) field.ErrorList
}

// nodeLabelsArg is the kubelet's flag. Of a key that it is given twice, the last value wins.
const nodeLabelsArg = "node-labels"

// joinLabelsAt joins labels to the comma-separated list at a path.
func joinLabelsAt(d document, labels map[string]string, path ...string) {
	d.set(placement.JoinLabels(d.text(path...), labels), path...)
}

// appendFlag adds a flag to the list at a path. It is for flags that add up when they are repeated, so the others stay as they are.
func appendFlag(d document, flag string, labels map[string]string, path ...string) {
	flags, _ := d.get(path...).([]any)
	arg := "--" + flag + "=" + placement.JoinLabels("", labels)
	if len(flags) == 0 || flags[len(flags)-1] != arg {
		d.set(append(flags, arg), path...)
	}
}

func checkBootstrap(l *placement.Layout) field.ErrorList {
	var errs field.ErrorList
	for _, w := range l.Workers {
		_, known := bootstrappers[w.Bootstrap]
		if known || w.Bootstrap.Empty() {
			continue
		}
		if domain := l.Domain(w.Domain); domain != nil && len(domain.NodeLabels) > 0 {
			errs = append(errs, refusal.Unsupported.Forbidden(placement.DomainPath(domain.Name).Child("nodeLabels"),
				"workers here use %s, and faultline can put labels only in %s; remove them, and set placement.labelNodes to true, which gives every Node its domain as a label",
				w.Bootstrap.Kind, bootstrapKinds()))
		}
	}
	return errs
}

func bootstrapKinds() string {
	var kinds []string
	for kind := range maps.Keys(bootstrappers) {
		kinds = append(kinds, strings.TrimSuffix(kind.Kind, "Template"))
	}
	slices.Sort(kinds)
	return words.List(kinds)
}
