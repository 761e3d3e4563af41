package patches

import "k8s.io/apimachinery/pkg/util/validation/field"

// EKS has one kind for its bootstrap script, and one for nodeadm.
var (
	eks = bootstrapper{
		field: "kubeletExtraArgs",
		addLabels: func(d document, labels map[string]string) field.ErrorList {
			joinLabelsAt(d, labels, "kubeletExtraArgs", nodeLabelsArg)
			return nil
		},
	}
	nodeadm = bootstrapper{
		field: "kubelet",
		addLabels: func(d document, labels map[string]string) field.ErrorList {
			appendFlag(d, nodeLabelsArg, labels, "kubelet", "flags")
			return nil
		},
	}
)
