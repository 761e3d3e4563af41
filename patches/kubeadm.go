package patches

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
)

var kubeadm = bootstrapper{field: "joinConfiguration", addLabels: labelKubeadm}

// labelKubeadm joins labels to the kubelet's arguments, which are a map in v1beta1 and a list since.
func labelKubeadm(d document, labels map[string]string) field.ErrorList {
	path := []string{"joinConfiguration", "nodeRegistration", "kubeletExtraArgs"}
	if d.Version == "v1beta1" {
		joinLabelsAt(d, labels, append(path, nodeLabelsArg)...)
		return nil
	}
	args := d.objects(path...)
	// Of a repeated argument, the last one wins.
	for _, arg := range slices.Backward(args) {
		if arg["name"] == nodeLabelsArg {
			existing, _ := arg["value"].(string)
			arg["value"] = placement.JoinLabels(existing, labels)
			return nil
		}
	}
	d.set(list(append(args, object{"name": nodeLabelsArg, "value": placement.JoinLabels("", labels)})), path...)
	return nil
}
