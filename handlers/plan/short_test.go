package plan_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/handlers/plan"
)

func fleet(t *testing.T, n int) (clusters []string) {
	for i := range n {
		clusters = append(clusters, edit(t, example(t, "dev/cluster.yaml"), "name: demo", fmt.Sprintf("name: c%02d", i)))
	}
	return clusters
}

func joined(clusters []string) string { return strings.Join(clusters, "---\n") }

func TestOneChangeAmongFortyIsShort(t *testing.T) {
	class, clusters := example(t, "dev/clusterclass.yaml"), fleet(t, 40)
	o := plan.Options{From: files(t, class, joined(clusters)), ChangedOnly: true}
	clusters[7] = edit(t, clusters[7], "replicas: 7", "replicas: 6")
	o.Files = files(t, class, joined(clusters))
	planned := 0
	o.Progress = func(_, total int) { planned = total }
	for _, format := range []string{"table", "markdown"} {
		_, text := runWith(t, format, o)
		assert.Less(t, strings.Count(text, "\n"), 40)
		if format == "table" {
			assert.Contains(t, example(t, "../docs/plan.md"), text)
		} else {
			assert.Contains(t, text, "<details><summary><code>Cluster default/c07</code>: 1 deleted</summary>")
		}
	}
	assert.Equal(t, 1, planned)

	o.ChangedOnly = false
	_, text := runWith(t, "markdown", o)
	assert.Less(t, strings.Count(text, "\n"), 40)
}

func TestClustersThatChangeAlikeAreToldOnce(t *testing.T) {
	class, clusters := example(t, "dev/clusterclass.yaml"), fleet(t, 14)
	edited := withPatch(t, class, workersConfig, "op: add, path: /spec/template/spec/preKubeadmCommands, value: [date]")
	_, text := runWith(t, "table", plan.Options{Files: files(t, edited, joined(clusters)), From: files(t, class, joined(clusters)), ChangedOnly: true})
	assert.Regexp(t, `^14 Clusters: default/c00, .* default/c11 and 2 more\n`, text)
	assert.Regexp(t, `\npool general +7 replaced +KubeadmConfigTemplate.spec.template.spec.preKubeadmCommands\n`, text)
	assert.Equal(t, 1, strings.Count(text, "The pools roll one domain at a time"))
	assert.Equal(t, "Machines: 0 created, 154 replaced, 0 deleted.", lastLine(text))
}

func TestACommentIsBoundedAndUsersTextStaysText(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	var clusters []string
	for i := range 14 {
		clusters = append(clusters, edit(t, withPlacement(abc+"workerPools: ["+repeat(20+i, "{name: "+strings.Repeat("p", 40)+"%d, class: worker, replicas: 3}")+"]"), "{name: c}, spec", fmt.Sprintf("{name: c%d}, spec", i)))
	}
	hostile := edit(t, withPlacement(""), "{name: c}, spec", `{name: "</code></summary>@team\n`+"```"+`"}, spec`)
	root := tree(t, map[string]string{"class.yaml": class, "fleet.yaml": strings.Join(clusters, "\n---\n"), "```\n```.yaml": hostile})
	_, text := runWith(t, "markdown", plan.Options{Files: []string{root}, From: files(t, class), ChangedOnly: true})
	assert.Less(t, len(text), 65536)
	assert.Regexp(t, `This comment has no room for \d+ more sections`, text)
	assert.Contains(t, text, `<code>Cluster default/&lt;/code&gt;&lt;/summary&gt;@team\n`)
	outside := regexp.MustCompile("(?ms)^```text\n.*?^```$|<code>[^<]*</code>").ReplaceAllString(text, "")
	assert.NotContains(t, outside, "@team")
	assert.NotContains(t, outside, "```")
}
