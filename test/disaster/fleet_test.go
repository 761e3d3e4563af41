package disaster

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
	"github.com/capi-faultline/faultline/test/local"
)

func TestAFleetLeavesAZoneAndReturnsByItself(t *testing.T) {
	const pool = "workerPools: [{name: p, class: worker, replicas: 2, failureDomains: [a, c]}]"
	s, other := scene.New(t, management), scene.New(t, management)
	unlabelled, elsewhere := other.Of("unlabelled"), other.Of("elsewhere")
	s.ApplyClass(s.DevClass(nil))
	other.ApplyClass(s.DevClass(nil))
	s.Apply(scene.Cluster{Labels: "fleet: one", ControlPlane: 3, Placement: "failureDomains: [{name: a}, {name: b}, {name: c}], " + pool}.String())
	other.Apply(scene.Cluster{Name: unlabelled.Name, Placement: "failureDomains: [{name: a}, {name: c, controlPlane: false}], " + pool}.String())
	other.Apply(scene.Cluster{Name: elsewhere.Name, Labels: "fleet: one", Placement: "failureDomains: [{name: a}]"}.String())
	spread := scene.Layout{cp: "a b c", "p": "a c"}
	s.Expect(spread)
	untouched := map[*scene.Scene]scene.Layout{unlabelled: {cp: "a", "p": "a c"}, elsewhere: {cp: "a"}}
	generations := map[*scene.Scene]int64{}
	for bystander, layout := range untouched {
		generations[bystander] = bystander.Expect(layout).Cluster.Generation
	}
	s.Condition("PlacementSettled")
	s.Condition("PlacementResilient")
	s.Keep(2, "p")
	s.Keep(3, cp)

	var (
		command errgroup.Group
		out     string
	)
	command.Go(func() (err error) {
		out, _, err = s.Command(t.Context(), "", "evacuate", "-A", "-l", "fleet=one", "c", "--wait", "--timeout=4m", "--for=150s")
		return err
	})
	s.Condition("PlacementSettled=false")
	require.NoError(t, command.Wait(), out)
	assert.NotContains(t, s.State().Layout()[cp], "c")
	assert.Equal(t, "a a c", s.State().Layout()["p"])
	assert.Regexp(t, s.Namespace+`/c: c still has \d Machine`, out)
	assert.Regexp(t, s.Namespace+` +c +done +c is evacuated until `, out)
	assert.Regexp(t, `elsewhere +skipped +it does not have c\n`, out)
	assert.NotContains(t, out, unlabelled.Name)
	s.Condition("PlacementResilient=false")
	s.Condition("PlacementSettled")
	assertMonitored(t, s)

	require.NoError(t, s.Faultline.Stop(t.Context()))
	require.NoError(t, s.Faultline.Start(t.Context()))
	s.Event("c", "its time is over, so a write by the field manager faultline ends the evacuation of c")
	s.Expect(spread)
	s.Condition("PlacementResilient")
	s.Condition("PlacementSettled")
	s.Await("the marks to go", func(state *live.State) error {
		for key := range state.Cluster.Annotations {
			if key != "capi-faultline.github.io/format" && strings.Contains(key, "faultline") {
				return errors.New("there is still " + key)
			}
		}
		return nil
	})
	for bystander, layout := range untouched {
		assert.Equal(t, generations[bystander], bystander.Expect(layout).Cluster.Generation)
	}

	other.Run("delete", "cluster", elsewhere.Name, "--wait=false")
	s.Until("its series to go", func(ctx context.Context) error {
		metrics, err := s.Faultline.Scrape(ctx)
		if strings.Contains(metrics, `cluster_name="elsewhere"`) || !strings.Contains(metrics, `cluster_name="unlabelled"`) {
			return errors.New("the series are not those of the Clusters that are left")
		}
		return err
	})
}

// assertMonitored finds every metric that the chart's rules and dashboard name, with the values of an evacuation that has a time.
func assertMonitored(t *testing.T, s *scene.Scene) {
	t.Helper()
	m, err := local.RenderMonitoring(t.Context())
	require.NoError(t, err)
	metrics, err := s.Faultline.Scrape(t.Context())
	require.NoError(t, err)
	for _, alert := range m.Alerts {
		m.Queries = append(m.Queries, alert.Expr)
	}
	names := regexp.MustCompile(`\b(faultline|leader)_\w+`)
	for _, query := range m.Queries {
		require.Regexp(t, names, query)
		for _, name := range names.FindAllString(query, -1) {
			if name != "faultline_domain_silent" { // TestTheRunbook finds that one
				assert.Contains(t, metrics, "\n"+name+"{")
			}
		}
	}
	of := `{cluster_name="c",cluster_namespace="` + s.Namespace + `",`
	for _, series := range []string{
		`leader_election_master_status{name="faultline"} 1`,
		`faultline_machines_wanted` + of + `domain="a",group="p",group_kind="Pool"} 2`,
		`faultline_machines_available` + of + `domain="a",group="p",group_kind="Pool"} 2`,
		`faultline_cluster_condition` + of + `reason="QuorumAtRisk",status="false",type="PlacementResilient"} 1`,
		`faultline_domain_evacuated` + of + `domain="c"} 1`,
	} {
		assert.Contains(t, metrics, series+"\n")
	}
}
