package placement

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kubeletapis "k8s.io/kubelet/pkg/apis"

	"github.com/capi-faultline/faultline/internal/refusal"
)

// JoinLabels adds labels to a list of the form "k=v,k=v". A key that the list has keeps its place,
// so that declaring a label which is there already changes nothing. A key inside a template's
// condition may be set only on some machines, so it is added again at the end, where it takes precedence.
func JoinLabels(list string, labels map[string]string) string {
	var pairs []string
	missing := maps.Clone(labels)
	for _, pair := range splitLabels(list) {
		key, _, _ := strings.Cut(pair, "=")
		key = strings.TrimSpace(key)
		if value, declared := labels[key]; declared && !strings.Contains(pair, "{%") {
			pair = key + "=" + value + closingQuote(pair)
			delete(missing, key)
		}
		if strings.TrimSpace(pair) != "" {
			pairs = append(pairs, pair)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(missing)) {
		pairs = append(pairs, key+"="+missing[key])
	}
	return strings.Join(pairs, ",")
}

// closingQuote returns the quote with which a pair ends, if that closes one which an earlier pair has opened.
func closingQuote(pair string) string {
	for _, quote := range []string{`"`, "'"} {
		if strings.HasSuffix(strings.TrimSpace(pair), quote) && strings.Count(pair, quote)%2 == 1 {
			return quote
		}
	}
	return ""
}

// commaOrExpansion matches a comma, or else text that a machine expands, whose commas do not separate labels: cloud-init's
// blocks, statements and expressions, and a shell's substitutions.
var commaOrExpansion = regexp.MustCompile(`(?s),|\{%[-+\s]*(?:if|for)\b.*\{%[-+\s]*end.*?%\}|\{%.*?%\}|\{\{.*?\}\}|\$\{[^}]*\}|\$\((?:[^()]|\([^()]*\))*\)|` + "`[^`]*`")

func splitLabels(list string) (pairs []string) {
	start := 0
	for _, match := range commaOrExpansion.FindAllStringIndex(list, -1) {
		if list[match[0]] == ',' {
			pairs = append(pairs, list[start:match[0]])
			start = match[1]
		}
	}
	return append(pairs, list[start:])
}

// checkNodeLabels validates labels. A valid label has no comma, space or brace, so it cannot inject anything into the kubelet's arguments.
func checkNodeLabels(labels map[string]string, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for key, value := range labels {
		switch {
		case len(validation.IsQualifiedName(key)) > 0:
			errs = append(errs, refusal.InvalidNodeLabel.Invalid(path, key,
				"not a label's key; use an optional DNS name and '/', then %s", labelSyntax))
		case isKubernetesLabel(key) && !kubeletapis.IsKubeletLabel(key):
			errs = append(errs, refusal.InvalidNodeLabel.Invalid(path, key,
				"a kubelet may not set this label and would not start; use a prefix of your own, or node.kubernetes.io/"))
		}
		if len(validation.IsValidLabelValue(value)) > 0 {
			errs = append(errs, refusal.InvalidNodeLabel.Invalid(path.Key(key), value, "not a label's value; use %s", labelSyntax))
		}
	}
	return errs
}

const labelSyntax = "up to 63 letters, digits, '-', '_' and '.', starting and ending with a letter or digit"

func isKubernetesLabel(key string) bool {
	namespace, _, qualified := strings.Cut(key, "/")
	return qualified && (strings.HasSuffix("."+namespace, ".kubernetes.io") || strings.HasSuffix("."+namespace, ".k8s.io"))
}
