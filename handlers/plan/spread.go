package plan

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/patches"
)

// samples returns how the rendered templates make each group's machines in each domain.
func (o *outcome) samples() (samples review.Samples) {
	t := o.state()
	sample := func(group, domain string, template *unstructured.Unstructured) patches.Sample {
		spec, _, _ := unstructured.NestedFieldNoCopy(template.Object, "spec", "template", "spec")
		fields, _ := spec.(map[string]any)
		return patches.Sample{Group: group, Domain: domain, Kind: template.GroupVersionKind().GroupKind(), Spec: fields}
	}
	if template := o.rendered.controlPlaneMachine; template != nil && patches.HasPins(template.GroupVersionKind().GroupKind()) {
		for domain, n := range o.subject.WantedControlPlane() {
			s := sample(review.ControlPlaneGroup, domain, template)
			spec, _ := json.Marshal(s.Spec) // it has come from JSON
			if s.Spec, _ = patches.MemberSpec(t.Layout, domain, spec); n > 0 && domain != "" {
				samples.Read = append(samples.Read, s)
			}
		}
	}
	for _, e := range t.Entries() {
		if t.Domain(e) != "" && !entries.IsLeaving(e) && patches.HasPins(t.MachineKind(e)) {
			samples.Read = append(samples.Read, sample(review.GroupOf(e), t.Domain(e), o.rendered.workers[e.Name].InfrastructureMachineTemplate))
		}
	}
	return samples
}

// judge fills in the table and its verdicts, and warns of each risk that is certain.
func (c *clusterPlan) judge() {
	subject, notes := c.outcome.subject, c.Notes
	subject.Samples = c.outcome.samples()
	c.Status = subject.Table()
	c.Notes = notes
	subject.JudgeAsWanted(&c.Status)
	for _, r := range c.Risks {
		// With one domain there is nothing to mend.
		if r.IsCertain() && len(c.Domains) > 1 {
			c.warn("AtRisk", "%s; %s", r.Message, r.Advice)
		}
	}
}
