// Package gauges turns the controller's last reading of each Cluster into Prometheus series.
package gauges

import (
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-faultline/faultline/internal/status"
)

// describe does not call its labels namespace and cluster, which Prometheus's own set-up usually takes.
func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("faultline_"+name, help, append([]string{"cluster_namespace", "cluster_name"}, labels...), nil)
}

var (
	wanted    = describe("machines_wanted", "Machines that a group is to have in a failure domain.", "group_kind", "group", "domain")
	available = describe("machines_available", "Available Machines of a group in a failure domain.", "group_kind", "group", "domain")
	condition = describe("cluster_condition", "1 for the present status and reason of each of faultline's conditions.", "type", "status", "reason")
	evacuated = describe("domain_evacuated", "1 for each evacuated failure domain.", "domain")
	silent    = describe("domain_silent", "1 for each failure domain that is not evacuated, and whose Nodes have stopped answering and are not all back.", "domain")
	ends      = describe("evacuation_end_timestamp_seconds", "When an evacuation that has a time is to end.", "domain")
	waitAge   = describe("oldest_wait_seconds", "The age of the oldest wait of a move or a rollout, or 0.")
)

// Fleet is a Prometheus collector. Its zero value is empty, and it is safe for concurrent use.
type Fleet struct {
	mu       sync.Mutex
	readings map[types.NamespacedName]Reading
}

// Set replaces all of a Cluster's series.
func (f *Fleet) Set(cluster types.NamespacedName, r Reading) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.readings == nil {
		f.readings = map[types.NamespacedName]Reading{}
	}
	f.readings[cluster] = r
}

// Forget removes a Cluster's series.
func (f *Fleet) Forget(cluster types.NamespacedName) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.readings, cluster)
}

// Describe describes nothing, which lets a program register the gauges of several managers.
func (f *Fleet) Describe(chan<- *prometheus.Desc) {}

// Collect sends every series.
func (f *Fleet) Collect(into chan<- prometheus.Metric) {
	f.mu.Lock()
	readings := maps.Clone(f.readings)
	f.mu.Unlock()
	for cluster, r := range readings {
		r.collect(func(desc *prometheus.Desc, value float64, labels ...string) {
			// The values have come through JSON, so they are the valid UTF-8 that a label must be.
			into <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{cluster.Namespace, cluster.Name}, labels...)...)
		})
	}
}

func (r Reading) collect(send func(desc *prometheus.Desc, value float64, labels ...string)) {
	for _, g := range r.Groups {
		if g.Kind == status.MachinePool {
			continue // its counts by domain are not known
		}
		for domain, c := range g.Domains {
			send(wanted, float64(c.Wanted), g.Kind, g.Name, domain)
			send(available, float64(c.Ready), g.Kind, g.Name, domain)
		}
	}
	for _, c := range r.Conditions {
		send(condition, 1, c.Type, strings.ToLower(string(c.Status)), c.Reason)
	}
	for domain, term := range r.Evacuated {
		send(evacuated, 1, domain)
		if !term.Until.IsZero() {
			send(ends, float64(term.Until.Unix()), domain)
		}
	}
	for _, domain := range r.Failed {
		send(silent, 1, domain)
	}
	var age time.Duration
	if !r.WaitingSince.IsZero() {
		age = max(0, time.Since(r.WaitingSince))
	}
	send(waitAge, age.Seconds())
}
