package patches

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/placement"
)

var kubeadmConfig = schema.GroupKind{Group: "bootstrap.cluster.x-k8s.io", Kind: "KubeadmConfigTemplate"}

var kubeletArgs = []string{"joinConfiguration", "nodeRegistration", "kubeletExtraArgs"}

const nodeLabelsArg = "node-labels"

// addNodeLabels joins a domain's labels to the kubelet's, whose arguments are a map in v1beta1 and a list since.
func addNodeLabels(d document, domain api.FailureDomain) {
	labels, path := domain.NodeLabels, slices.Clone(kubeletArgs)
	if d.Version == "v1beta1" {
		path = append(path, nodeLabelsArg)
		d.set(placement.JoinLabels(d.text(path...), labels), path...)
		return
	}
	args := d.objects(path...)
	// Of a repeated argument, the last one wins.
	for _, arg := range slices.Backward(args) {
		if arg["name"] == nodeLabelsArg {
			existing, _ := arg["value"].(string)
			arg["value"] = placement.JoinLabels(existing, labels)
			return
		}
	}
	d.set(list(append(args, object{"name": nodeLabelsArg, "value": placement.JoinLabels("", labels)})), path...)
}

func checkBootstrap(l *placement.Layout) field.ErrorList {
	var errs field.ErrorList
	for _, w := range l.Workers {
		if domain := l.Domain(w.Domain); domain != nil && len(domain.NodeLabels) > 0 && !w.Bootstrap.Empty() && w.Bootstrap != kubeadmConfig {
			errs = append(errs, refusal.Unsupported.Forbidden(placement.DomainPath(domain.Name).Child("nodeLabels"),
				"node labels can be set only through kubeadm, and workers here use %s; remove them, and set them in that template", w.Bootstrap.Kind))
		}
	}
	return errs
}
