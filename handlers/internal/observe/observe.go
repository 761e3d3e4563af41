// Package observe counts, times and logs the calls to hooks and webhooks. Labels and logs hold only
// names and reason codes: a refusal's message can quote a variable or a template, so it stays out.
package observe

import (
	"context"
	"regexp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/capi-faultline/faultline/internal/refusal"
)

var (
	calls = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "faultline_calls_total",
		Help: "Calls to a hook or webhook, by whether they were accepted or refused.",
	}, []string{"hook", "result"})
	latency = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name:    "faultline_call_duration_seconds",
		Help:    "Time from a decoded request to its answer.",
		Buckets: prometheus.ExponentialBuckets(0.0005, 2, 14),
	}, []string{"hook"})
	refusals = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "faultline_refusals_total",
		Help: "Refused calls, counted once for each of their reasons.",
	}, []string{"hook", "reason"})
)

// Call is one call to a hook or webhook.
type Call struct {
	hook   string
	start  time.Time
	kind   string
	object klog.ObjectRef
}

// Start begins a call.
func Start(hook string) *Call { return &Call{hook: hook, start: time.Now()} }

// About names the object that the call concerns.
func (c *Call) About(kind, namespace, name string) {
	c.kind, c.object = plain(kind), klog.KRef(plain(namespace), plain(name))
}

var notInName = regexp.MustCompile(`[^\w.:-]`)

// plain leaves of a caller's text what a name can be. klog writes keys and references without escaping them.
func plain(text string) string {
	return notInName.ReplaceAllString(text[:min(len(text), validation.DNS1123SubdomainMaxLength)], "_")
}

// End records the call with its refusals.
func (c *Call) End(ctx context.Context, errs field.ErrorList) {
	latency.WithLabelValues(c.hook).Observe(time.Since(c.start).Seconds())
	logger := log.FromContext(ctx).WithValues("hook", c.hook)
	if c.kind != "" {
		logger = logger.WithValues(c.kind, c.object)
	}
	if len(errs) == 0 {
		calls.WithLabelValues(c.hook, "accepted").Inc()
		logger.V(4).Info("Accepted")
		return
	}
	calls.WithLabelValues(c.hook, "refused").Inc()
	reasons := refusal.Reasons(errs)
	for _, reason := range reasons {
		refusals.WithLabelValues(c.hook, reason).Inc()
	}
	logger.Info("Refused", "reasons", reasons)
}
