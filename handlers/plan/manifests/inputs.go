package manifests

import (
	"crypto/sha256"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// input is a file or an object that a plan does not understand, and from which another tool may make or alter a Cluster.
type input struct {
	file, title string
	// identity is the same for the same content, in another checkout too.
	identity [sha256.Size]byte
	advice   string
	// patches says that it plainly alters Cluster API's objects, whether or not it has changed.
	patches bool
	// name is set for a ConfigMap or a Secret, which counts only if a tool's object holds that name. text is such an object's.
	name, text string
	// kustomizes is set for a kustomization that counts only if it reaches a tool's object.
	kustomizes bool
}

// generatorExtensions are those of the files from which other tools make manifests.
var generatorExtensions = []string{".cue", ".env", ".gotmpl", ".j2", ".jsonnet", ".k", ".libsonnet", ".star", ".tf", ".tfvars", ".tmpl", ".tpl"}

// adviceByGroup says, for the groups of the tools that deliver manifests, how to plan their output.
var adviceByGroup = map[string]string{
	"kustomize.toolkit.fluxcd.io": "flux build kustomization NAME --path FOLDER",
	"helm.toolkit.fluxcd.io":      helmOutput,
	"source.toolkit.fluxcd.io":    "flux build kustomization NAME --path FOLDER",
	"fluxcd.controlplane.io":      "flux-operator build resourceset -f FILE",
	"argoproj.io":                 "argocd app manifests NAME",
	"kappctrl.k14s.io":            yttOutput,
	"packaging.carvel.dev":        yttOutput,
	"fleet.cattle.io":             helmOutput,
	"helm.cattle.io":              helmOutput,
}

const helmOutput, yttOutput = "helm template CHART -f VALUES", "ytt -f FOLDER"

var (
	yttDirective = regexp.MustCompile(`(?m)(^|\s)#@`)
	// clusterAPIPatch matches, in an object's JSON, a patch or its target.
	clusterAPIPatch = regexp.MustCompile(`cluster\.x-k8s\.io|/spec/topology|"kind":"(Cluster|ClusterClass|\w+MachineTemplate)"`)
)

// textInput is for a document that is no Kubernetes object. Its place in the tree is part of what it means.
func (d document) textInput(advice string, content []byte) input {
	return input{file: d.file, identity: sha256.Sum256(append([]byte(d.place+"\x00"), content...)), advice: advice}
}

// objectInput reports false for a kind that is known to alter no Cluster.
func objectInput(file string, o *unstructured.Unstructured) (input, bool) {
	gvk := o.GroupVersionKind()
	advice, delivers := adviceByGroup[gvk.Group]
	isData := gvk.Group == "" && (gvk.Kind == "ConfigMap" || gvk.Kind == "Secret")
	if !delivers && !isData || gvk.Group == "argoproj.io" && !strings.HasPrefix(gvk.Kind, "Application") {
		return input{}, false
	}
	text, _ := json.Marshal(o.Object) // it has come from JSON
	in := input{file: file, title: object{written: o}.title(), identity: sha256.Sum256(text), advice: advice}
	if isData {
		in.name, in.advice = o.GetName(), adviceByGroup["kustomize.toolkit.fluxcd.io"]
		return in, true
	}
	in.text = string(text)
	for _, path := range [][]string{{"spec", "patches"}, {"spec", "postRenderers"}, {"spec", "source", "kustomize"}} {
		patches, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
		text, _ := json.Marshal(patches)
		in.patches = in.patches || clusterAPIPatch.Match(text)
	}
	return in, true
}

func (in input) problem(what string) Problem {
	how := "pass its tool's output to -f, and its earlier output to --from"
	if in.advice != "" {
		how = "plan the output, as in " + in.advice + " | faultline plan -f - --from EARLIER_OUTPUT"
	}
	return Problem{File: in.file, Object: in.title, Message: what + "; " + how + ", or skip this file with --exclude"}
}

// Patchers words a problem for each input that alters Cluster API's objects after they have left their files.
func (s *Set) Patchers() (problems []Problem) {
	for _, in := range s.inputs {
		if in.patches {
			problems = append(problems, in.problem("it patches Cluster API's objects, so the files are not what is applied"))
		}
	}
	return slices.Compact(problems)
}

// ChangedInputs words a problem for each input that is new, edited or gone.
func (s *Set) ChangedInputs(earlier *Set) (problems []Problem) {
	told := sets.New[string]()
	for _, pair := range [][2]*Set{{s, earlier}, {earlier, s}} {
		others := sets.New[[sha256.Size]byte]()
		for _, in := range pair[1].inputs {
			others.Insert(in.identity)
		}
		for _, in := range pair[0].inputs {
			key := filepath.Base(in.file) + " " + in.title
			if !others.Has(in.identity) && !told.Has(key) && pair[0].mayAlterCluster(in) {
				told.Insert(key)
				problems = append(problems, in.problem("it is new, edited or gone, and another tool may make or alter a Cluster from it"))
			}
		}
	}
	return problems
}

func (s *Set) mayAlterCluster(in input) bool {
	if in.name != "" {
		return slices.ContainsFunc(s.inputs, func(other input) bool { return strings.Contains(other.text, `"name":"`+in.name+`"`) })
	}
	if in.kustomizes && !s.kustomizesTool(in.file) {
		return false
	}
	for chart := range s.plainCharts {
		if isBelow(chart, in.file) {
			return false
		}
	}
	return true
}

func isBelow(folder, file string) bool {
	return strings.HasPrefix(file, folder+string(filepath.Separator))
}

var chartDependencies = regexp.MustCompile(`(?m)^dependencies:`)

// findPlainCharts returns the folders of the Helm charts that show no sign of Cluster API, and pull in no other chart.
// One of which something was excluded has not shown all that it makes.
func findPlainCharts(documents []document, excluded []string) sets.Set[string] {
	charts := sets.New[string]()
	for _, d := range documents {
		if filepath.Base(d.file) == "Chart.yaml" && !chartDependencies.Match(d.text) {
			charts.Insert(filepath.Dir(d.file))
		}
	}
	for chart := range charts {
		if slices.ContainsFunc(documents, func(d document) bool { return isBelow(chart, d.file) && clusterAPIText.Match(d.text) }) ||
			slices.ContainsFunc(excluded, func(path string) bool { return isBelow(chart, path) }) {
			charts.Delete(chart)
		}
	}
	return charts
}
