package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/handlers/commands/explain"
	"github.com/capi-faultline/faultline/internal/classes"
)

// manual returns the text of each page, by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, glob := range []string{"../../*.md", "../../docs/*.md"} {
		paths, err := filepath.Glob(glob)
		require.NoError(t, err)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			pages[path] = string(text)
		}
	}
	return pages
}

// The end-to-end tests type the commands in blocks. This also covers those within sentences, which are often only a part of one.
func TestTheManualNamesOnlyCommandsAndFlagsThatExist(t *testing.T) {
	commands := regexp.MustCompile("(?m)(?:`faultline |(?:^ *|\\$ |\\| )faultline |`)((?:plan|status|evacuate|replace|rollout|export|explain|schema|serve) [^`|#>\n]*)")
	found := 0
	for page, text := range manual(t) {
		for _, line := range commands.FindAllStringSubmatch(text, -1) {
			command, args, err := newRoot([]string{"faultline"}).Find(strings.Fields(line[1]))
			require.NoError(t, err, "%s: %s", page, line[1])
			command.InitDefaultHelpFlag()
			assert.False(t, command.HasSubCommands() && len(args) > 0, "%s: %s", page, line[1])
			for _, arg := range args {
				if name, isFlag := strings.CutPrefix(arg, "--"); isFlag {
					name, _, _ = strings.Cut(strings.TrimSuffix(name, "]"), "=")
					assert.NotNil(t, command.Flag(name), "%s: %s", page, line[1])
					found++
				}
			}
		}
	}
	assert.Greater(t, found, 30, "the pattern no longer finds the commands")
}

func anchors(page string) (ids []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		ids = append(ids, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return ids
}

func TestEveryLinkWithinTheProjectLeadsSomewhere(t *testing.T) {
	pages, links, found := manual(t), regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), 0
	for page, text := range pages {
		for _, link := range links.FindAllStringSubmatch(text, -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(target)
			assert.NoError(t, err, page)
			if link[2] != "" {
				assert.Contains(t, anchors(pages[target]), link[2], "%s: %s", page, link[0])
			}
			found++
		}
	}
	assert.Greater(t, found, 100, "the pattern no longer finds the links")
}

// checkAgainstSchema validates a value as the variable or the field at a path.
func checkAgainstSchema(path string, value any) error {
	node, err := explain.JSONSchema(path)
	if err != nil {
		return err
	}
	var document any
	data, err := json.Marshal(node)
	compiler := jsonschema.NewCompiler()
	if err := errors.Join(err, json.Unmarshal(data, &document), compiler.AddResource("schema.json", document)); err != nil {
		return err
	}
	return compiler.MustCompile("schema.json").Validate(value)
}

// checkExample tells by an example's first line what it is a part of.
func checkExample(text []byte) error {
	switch first, _, _ := strings.Cut(string(text), "\n"); first {
	case "name: plan": // make lint gives this workflow to actionlint
		return nil
	case "spec:":
		return yaml.UnmarshalStrict(text, &clusterv1.ClusterClass{})
	case "metadata:":
		return yaml.UnmarshalStrict(text, &struct {
			Metadata metav1.ObjectMeta
			Spec     struct {
				SyncPolicy struct{ SyncOptions []string }
			}
		}{})
	case "settings:":
		var patch clusterv1.ExternalPatchDefinition
		err := yaml.UnmarshalStrict(text, &patch)
		_, problems := classes.Parse(patch.Settings, field.NewPath("settings"))
		return errors.Join(err, problems.ToAggregate())
	case "- name: placement":
		var variables [1]struct {
			Name  string
			Value any
		}
		err := yaml.UnmarshalStrict(text, &variables)
		return errors.Join(err, checkAgainstSchema("placement", variables[0].Value))
	case "machineDeployment:":
		var pool map[string]any
		err := yaml.UnmarshalStrict(text, &pool)
		return errors.Join(err, checkAgainstSchema("placement.workerPools.machineDeployment", pool["machineDeployment"]))
	}
	var placement any
	err := yaml.UnmarshalStrict(text, &placement)
	return errors.Join(err, checkAgainstSchema("placement", placement))
}

func TestEveryYAMLExampleFitsItsSchema(t *testing.T) {
	examples, found := regexp.MustCompile("(?s)```yaml\n(.*?)```"), 0
	for page, text := range manual(t) {
		for _, example := range examples.FindAllStringSubmatch(text, -1) {
			assert.NoError(t, checkExample([]byte(example[1])), "%s:\n%s", page, example[1])
			found++
		}
	}
	assert.Greater(t, found, 10, "the pattern no longer finds the examples")
	for _, wrong := range []string{
		"rollout: {soak: 1}", "spec:\n  patch: []", "metadata:\n  annotation: {}", "settings:\n  classes: x",
		"- name: placement\n  value: {pools: []}", "machineDeployment:\n  health: {}",
	} {
		assert.Error(t, checkExample([]byte(wrong)), wrong)
	}
}
