package patches

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
)

var k0s = bootstrapper{
	field: "args",
	addLabels: func(d document, labels map[string]string) field.ErrorList {
		args, _ := d.get("args").([]any)
		for _, arg := range args {
			if text, _ := arg.(string); strings.Contains(text, "--"+nodeLabelsArg) {
				return field.ErrorList{refusal.Unsupported.Forbidden(d.specPath().Child("args"),
					"k0s drops every --labels if the kubelet has its own --%s, so the domain's nodeLabels would be lost; move the template's own labels to --labels=", nodeLabelsArg)}
			}
		}
		appendFlag(d, "labels", labels, "args")
		return nil
	},
}
