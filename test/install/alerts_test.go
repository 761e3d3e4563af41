package install

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/test/local"
)

func promtool(t *testing.T) string {
	path, err := exec.LookPath("promtool")
	if err != nil {
		t.Skip("promtool is not on the PATH")
	}
	return path
}

func TestEachAlertFiresAndLinksToItsSectionOfTheRunbook(t *testing.T) {
	m, err := local.RenderMonitoring(t.Context())
	require.NoError(t, err)
	cases, err := os.ReadFile(filepath.Join("testdata", "alerts.yaml"))
	require.NoError(t, err)
	runbook, err := os.ReadFile(filepath.Join(local.Root(), "docs", "zone-down.md"))
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "rules.json"), m.RuleFile, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "alerts.yaml"), cases, 0o600))

	assert.Contains(t, run(t, nil, promtool(t), "check", "rules", filepath.Join(dir, "rules.json")), "6 rules found")
	run(t, nil, promtool(t), "test", "rules", filepath.Join(dir, "alerts.yaml"))
	for _, alert := range m.Alerts {
		assert.Contains(t, string(cases), `ALERTS{alertname="`+alert.Alert+`", alertstate="firing"`)
		assert.True(t, strings.HasSuffix(alert.Annotations["runbook_url"], "/docs/zone-down.md#"+strings.ToLower(alert.Alert)), alert.Annotations)
		assert.Contains(t, string(runbook), "\n### "+alert.Alert+"\n")
	}
}

func TestPrometheusReadsTheDashboardsQueries(t *testing.T) {
	m, err := local.RenderMonitoring(t.Context())
	require.NoError(t, err)
	require.NotEmpty(t, m.Queries)
	var rules []map[string]string
	for i, query := range m.Queries {
		rules = append(rules, map[string]string{"record": fmt.Sprint("panel", i), "expr": query})
	}
	list, err := json.Marshal(rules)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "queries.json")
	require.NoError(t, os.WriteFile(file, []byte(`{"groups": [{"name": "dashboard", "rules": `+string(list)+`}]}`), 0o600))
	run(t, nil, promtool(t), "check", "rules", file)
}
