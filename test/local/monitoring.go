package local

import (
	"context"
	"encoding/json"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
)

// Monitoring is what the chart offers Prometheus and Grafana.
type Monitoring struct {
	// RuleFile is the PrometheusRule as Prometheus reads it.
	RuleFile []byte
	Alerts   []Alert
	// Queries are the dashboard's.
	Queries []string
}

// Alert is one of the rules.
type Alert struct {
	Alert, Expr string
	Annotations map[string]string
}

// RenderMonitoring reads it from the chart.
func RenderMonitoring(ctx context.Context) (m Monitoring, err error) {
	manifests, err := RenderChart(ctx, "faultline", "--set", "prometheusRule.enabled=true,dashboard.enabled=true")
	if err != nil {
		return m, err
	}
	objects, err := utilyaml.ToUnstructured([]byte(manifests))
	var dashboard string
	for _, o := range objects {
		switch o.GetKind() {
		case "PrometheusRule":
			m.RuleFile, err = json.Marshal(o.Object["spec"])
		case "ConfigMap":
			dashboard, _, _ = unstructured.NestedString(o.Object, "data", "faultline.json")
		}
	}
	var read struct {
		Groups []struct{ Rules []Alert }
		Panels []struct{ Targets []struct{ Expr string } }
	}
	err = errors.Join(err, json.Unmarshal(m.RuleFile, &read), json.Unmarshal([]byte(dashboard), &read))
	for _, group := range read.Groups {
		m.Alerts = append(m.Alerts, group.Rules...)
	}
	for _, panel := range read.Panels {
		for _, target := range panel.Targets {
			m.Queries = append(m.Queries, target.Expr)
		}
	}
	return m, err
}
