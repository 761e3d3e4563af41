package manifests

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-faultline/faultline/internal/words"
)

// kustomization is as much of a kustomization.yaml as tells whether the files that it reaches are what is applied.
type kustomization struct {
	file string
	// resources are absolute paths.
	resources []string
	// transforms says that it does more than list them.
	transforms bool
	// fetches says that it has resources or values which no file here shows as they are applied.
	fetches bool
}

func isKustomization(file string) bool {
	return slices.Contains([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, filepath.Base(file))
}

func absolute(path string) string {
	path, _ = filepath.Abs(path) // it has been opened, or is only compared
	return path
}

func newKustomization(file string, fields map[string]any) kustomization {
	k := kustomization{file: file}
	for key, value := range fields {
		k.fetches = k.fetches || slices.Contains([]string{"helmCharts", "configMapGenerator", "secretGenerator"}, key)
		switch key {
		case "apiVersion", "kind", "metadata", "configMapGenerator", "secretGenerator", "generatorOptions", "sortOptions":
		case "resources", "bases":
			listed, _ := value.([]any)
			for _, resource := range listed {
				k.fetches = k.fetches || strings.Contains(fmt.Sprint(resource), "://") || strings.Contains(fmt.Sprint(resource), "?ref=")
				k.resources = append(k.resources, absolute(filepath.Join(filepath.Dir(file), fmt.Sprint(resource))))
			}
		default:
			k.transforms = true
		}
	}
	return k
}

// traceKustomizations finds the files with Cluster API's objects that a kustomization changes, or that are its patches.
func (s *Set) traceKustomizations() {
	for _, folder := range slices.Sorted(maps.Keys(s.kustomizations)) {
		k := s.kustomizations[folder]
		s.resources.Insert(k.resources...)
		if !k.transforms {
			continue
		}
		reached := s.reachedBy(k.file)
		for file := range s.files {
			if path := absolute(file); reached.Has(path) || filepath.Dir(path) == folder {
				s.kustomized[file] = k.file
			}
		}
	}
}

// reachedBy returns the absolute paths that a kustomization lists, itself or through others.
func (s *Set) reachedBy(file string) sets.Set[string] {
	reached := sets.New[string]()
	for next := []string{absolute(filepath.Dir(file))}; len(next) > 0; next = next[1:] {
		if !reached.Has(next[0]) {
			reached.Insert(next[0])
			next = append(next, s.kustomizations[next[0]].resources...)
		}
	}
	return reached
}

// kustomizesTool reports whether a kustomization reaches an object of Flux's, Argo CD's or the like. It may patch or drop that.
func (s *Set) kustomizesTool(file string) bool {
	reached := s.reachedBy(file)
	return slices.ContainsFunc(s.inputs, func(in input) bool { return in.text != "" && reached.Has(absolute(in.file)) })
}

// Listings counts how many of a file and the folders above it a kustomization lists.
func (s *Set) Listings(file string) (n int) {
	for path := absolute(file); len(s.resources) > 0 && path != filepath.Dir(path); path = filepath.Dir(path) {
		if s.resources.Has(path) {
			n++
		}
	}
	return n
}

func kustomizeInputs(kustomization string) string {
	return "these files are kustomize's inputs, and not what is applied; plan its output, with " +
		words.Command("kubectl", "kustomize", filepath.Dir(kustomization)) + " | faultline plan -f -"
}

// Kustomizations words a problem for each kustomization that changes objects of the Set.
func (s *Set) Kustomizations() (problems []Problem) {
	for _, file := range slices.Compact(slices.Sorted(maps.Values(s.kustomized))) {
		problems = append(problems, Problem{File: file, Message: kustomizeInputs(file)})
	}
	return problems
}

// BlameKustomize puts one refusal in the place of all those in a kustomization's inputs, which its output may not have.
func (s *Set) BlameKustomize(refusals []Problem) (blamed []Problem) {
	told := sets.New[string]()
	for _, p := range refusals {
		switch file, kustomized := s.kustomized[p.File]; {
		case !kustomized:
			blamed = append(blamed, p)
		case !told.Has(file):
			told.Insert(file)
			blamed = append(blamed, invalid(file, "", "%s", kustomizeInputs(file)))
		}
	}
	return blamed
}
