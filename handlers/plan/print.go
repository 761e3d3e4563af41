package plan

import (
	"cmp"
	"errors"
	"io"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/internal/encode"
	"github.com/capi-faultline/faultline/handlers/plan/manifests"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Print writes the plan as "table", "markdown" or "json", as the objects that it makes for "yaml", or as the rewritten
// Clusters for "eject" and "adopt". The last three write their messages to problems, and no object beside a refusal.
func (p *Plan) Print(out, problems io.Writer, format string) error {
	refusals := p.Refusals()
	if format == "eject" && len(refusals) == 0 {
		if err := p.checkEjectable(); err != nil {
			return err
		}
	}
	if format == "adopt" && len(refusals)+len(p.clusters) == 0 {
		return errors.New("the files hold no Cluster to adopt")
	}
	switch format {
	case "table":
		_, err := io.WriteString(out, p.table())
		return err
	case "markdown":
		_, err := io.WriteString(out, p.markdown())
		return err
	case "json":
		return encode.To(out, format, struct {
			Clusters   []*clusterPlan      `json:"clusters"`
			Refusals   []manifests.Problem `json:"refusals"`
			Incomplete []manifests.Problem `json:"incomplete,omitempty"`
			Warnings   []manifests.Problem `json:"warnings,omitempty"`
			Unjudged   []string            `json:"unjudged,omitempty"`
			Disruptive bool                `json:"disruptive"`
			Totals     tally               `json:"totals,omitzero"`
		}{append([]*clusterPlan{}, p.clusters...), append([]manifests.Problem{}, refusals...), p.gaps, p.warnings, p.unjudged, p.Disruptive(), totals(p.clusters)})
	}
	var (
		objects []client.Object
		printed = sets.New[client.ObjectKey]()
		text    = p.problems()
	)
	for _, c := range p.clusters {
		switch {
		case len(refusals) > 0:
		case format == "adopt" && c.adopted != nil:
			objects = append(objects, c.rewritten(c.adopted))
		case c.outcome == nil:
		case format == "eject":
			objects = append(objects, c.rewritten(c.eject()))
		default:
			objects = append(objects, c.objects(printed)...)
		}
		text += c.warnings()
	}
	_, err := io.WriteString(problems, text)
	for _, o := range objects {
		_, separator := io.WriteString(out, "---\n")
		err = cmp.Or(err, separator, encode.To(out, "yaml", o))
	}
	return err
}

// rewritten leaves out of a manifest what Cluster API has filled in, unless its user's has that too.
func (c *clusterPlan) rewritten(manifest *clusterv1.Cluster) *clusterv1.Cluster {
	manifest, source := manifest.DeepCopy(), c.source.Object
	// Only kubectl's record tells these from a user's own.
	if metav1.HasAnnotation(source.ObjectMeta, corev1.LastAppliedConfigAnnotation) {
		applied := cluster.LastApplied(source)
		if applied.Spec.ControlPlaneEndpoint.IsZero() {
			manifest.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{}
		}
		for _, label := range []string{clusterv1.ClusterNameLabel, clusterv1.ClusterTopologyOwnedLabel} {
			if !metav1.HasLabel(applied.ObjectMeta, label) {
				delete(manifest.Labels, label)
			}
		}
	}
	if source.UID != "" && source.Spec.Topology.IsDefined() && !hasAppliedRefs(source) {
		source = &clusterv1.Cluster{}
	}
	manifest.Spec.InfrastructureRef, manifest.Spec.ControlPlaneRef = source.Spec.InfrastructureRef, source.Spec.ControlPlaneRef
	return manifest
}

// objects lists the Cluster, its derived ClusterClass unless that has been printed, and what is rendered.
func (c *clusterPlan) objects(printed sets.Set[client.ObjectKey]) []client.Object {
	objects, class := []client.Object{asApplied(c.outcome.admitted)}, c.outcome.state().ClusterClass
	if key := client.ObjectKeyFromObject(class); class.Labels[api.DerivedFromLabel] != "" && !printed.Has(key) {
		printed.Insert(key)
		objects = append(objects, &clusterv1.ClusterClass{
			TypeMeta:   metav1.TypeMeta{APIVersion: clusterv1.GroupVersion.String(), Kind: "ClusterClass"},
			ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: class.Labels}, Spec: class.Spec,
		})
	}
	for _, o := range c.outcome.rendered.objects() {
		objects = append(objects, o)
	}
	return objects
}
