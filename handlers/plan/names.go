package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Cluster API gives names a random part, and patches may copy a name into a template. Two renderings
// can only be compared if both have the same names.

// placeholder stands for the random part of a name.
const placeholder = "xxxxx"

// withStableNames returns a ClusterClass whose naming templates have no random part.
func withStableNames(class *clusterv1.ClusterClass, cluster *clusterv1.Cluster) *clusterv1.ClusterClass {
	class = &clusterv1.ClusterClass{ObjectMeta: class.ObjectMeta, Spec: *class.Spec.DeepCopy(), Status: class.Status}
	pinNamingTemplate(&class.Spec.Infrastructure.Naming.Template, cluster.Name, "", []string{""})
	pinNamingTemplate(&class.Spec.ControlPlane.Naming.Template, cluster.Name, "", []string{""})
	deployments, pools := map[string][]string{}, map[string][]string{}
	for _, e := range cluster.Spec.Topology.Workers.MachineDeployments {
		deployments[e.Class] = append(deployments[e.Class], e.Name)
	}
	for _, e := range cluster.Spec.Topology.Workers.MachinePools {
		pools[e.Class] = append(pools[e.Class], e.Name)
	}
	for i, c := range class.Spec.Workers.MachineDeployments {
		pinNamingTemplate(&class.Spec.Workers.MachineDeployments[i].Naming.Template, cluster.Name, "machineDeployment", deployments[c.Class])
	}
	for i, c := range class.Spec.Workers.MachinePools {
		pinNamingTemplate(&class.Spec.Workers.MachinePools[i].Naming.Template, cluster.Name, "machinePool", pools[c.Class])
	}
	return class
}

// pinNamingTemplate rewrites a naming template so that it has no random part.
// holder is the key under which the template finds an entry's name, or "" where there is no entry.
func pinNamingTemplate(text *string, cluster, holder string, names []string) {
	topologyName := "." + holder + ".topologyName"
	if holder == "" {
		*text = cmp.Or(*text, "{{ .cluster.name }}-{{ .random }}")
	}
	*text = cmp.Or(*text, "{{ .cluster.name }}-{{ "+topologyName+" }}-{{ .random }}")
	parsed, err := template.New("").Parse(*text)
	if err != nil {
		return // Cluster API refuses it
	}
	generate := func(entry, random string) string {
		var name strings.Builder
		_ = parsed.Execute(&name, map[string]any{"cluster": map[string]string{"name": cluster}, "random": random, holder: map[string]string{"topologyName": entry}}) // likewise
		return name.String()
	}
	var table strings.Builder
	plain := true
	for _, entry := range names {
		name := generate(entry, placeholder)
		// Where only the random part keeps names apart, a digest of the entry's name takes its place.
		ignoresEntry := holder != "" && name == generate("", placeholder)
		if len(name) > validation.DNS1123LabelMaxLength || ignoresEntry {
			random := fmt.Sprintf("%x", sha256.Sum256([]byte(entry)))[:len(placeholder)]
			plain, name = false, generate(entry, random)
			if len(name) > validation.DNS1123LabelMaxLength {
				name = name[:validation.DNS1123LabelMaxLength-len(random)] + random
			}
		}
		if holder == "" {
			fmt.Fprintf(&table, "{{ %q }}", name)
		} else {
			fmt.Fprintf(&table, "{{ if eq %s %q }}{{ %q }}{{ end }}", topologyName, entry, name)
		}
	}
	// Cluster API parses the text again for each entry, so the table is only for those that need it.
	*text = strings.ReplaceAll(*text, ".random", strconv.Quote(placeholder))
	if !plain {
		*text = table.String()
	}
}

// stabilizeNames replaces the random part of the names that no ClusterClass chooses, wherever patches have copied them.
func (r rendered) stabilizeNames() {
	objects := r.objects()
	for _, p := range r.machinePools {
		objects = append(objects, p.BootstrapObject, p.InfrastructureMachinePoolObject)
	}
	var pairs []string
	for _, o := range objects {
		if name := o.GetName(); o != r.infrastructure && o != r.controlPlane {
			pairs = append(pairs, name, name[:len(name)-len(placeholder)]+placeholder)
		}
	}
	stable := strings.NewReplacer(pairs...)
	for _, o := range objects {
		replaceText(o.Object, stable)
	}
}

func replaceText(value any, replacer *strings.Replacer) any {
	switch value := value.(type) {
	case string:
		return replacer.Replace(value)
	case map[string]any:
		for key, child := range value {
			value[key] = replaceText(child, replacer)
		}
	case []any:
		for i, child := range value {
			value[i] = replaceText(child, replacer)
		}
	}
	return value
}
