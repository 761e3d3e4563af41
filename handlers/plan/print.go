package plan

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/encode"
	"github.com/capi-faultline/faultline/internal/manifests"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Print writes the plan as "table" or "json", as the objects that it makes for "yaml", or as the rewritten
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
	case "json":
		return encode.To(out, format, struct {
			Clusters   []*clusterPlan      `json:"clusters"`
			Refusals   []manifests.Problem `json:"refusals"`
			Disruptive bool                `json:"disruptive"`
		}{append([]*clusterPlan{}, p.clusters...), append([]manifests.Problem{}, refusals...), p.Disruptive()})
	}
	var (
		objects []client.Object
		printed = sets.New[client.ObjectKey]()
		text    = lines("Refused", refusals)
	)
	for _, c := range p.clusters {
		switch {
		case len(refusals) > 0:
		case format == "adopt" && c.adopted != nil:
			objects = append(objects, c.adopted)
		case c.outcome == nil:
		case format == "eject":
			objects = append(objects, c.eject())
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

// objects lists the Cluster, its derived ClusterClass unless that has been printed, and what is rendered.
func (c *clusterPlan) objects(printed sets.Set[client.ObjectKey]) []client.Object {
	objects, class := []client.Object{c.outcome.admitted}, c.outcome.topology().ClusterClass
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

func lines(kind string, problems []manifests.Problem) string {
	var out strings.Builder
	for _, problem := range problems {
		fmt.Fprintf(&out, "%s: %s\n", kind, problem)
	}
	return out.String()
}

func (c *clusterPlan) warnings() string {
	var out strings.Builder
	for _, note := range c.Notes {
		out.WriteString(lines(note.Kind(), c.source.Problems(note.Message)))
	}
	return out.String()
}

func (p *Plan) table() string {
	var parts []string
	for _, c := range p.clusters {
		text := refusal.Printable(fmt.Sprintf("Cluster %s/%s", c.Namespace, c.Name)) + "\n"
		if len(c.Groups) > 0 {
			text = c.Text("MACHINES", status.Count.Planned)
		}
		parts = append(parts, text+c.rolloutOrder()+c.changeTable()+c.warnings())
	}
	refusals := p.Refusals()
	summary := words.Count(len(p.clusters), "Cluster") + " planned."
	switch {
	case len(refusals) > 0:
		summary = lines("Refused", refusals) + "\n" + words.Count(len(refusals), "refusal") + "."
	case len(p.clusters) == 0:
		summary = "The ClusterClasses are valid. To see what they do to machines, pass their Clusters too."
	case p.Disruptive():
		summary += " Machines would, or could, be replaced or deleted."
	case p.compared:
		summary += " No machine would be replaced or deleted."
	}
	return strings.Join(append(parts, summary+"\n"), "\n")
}

func (c *clusterPlan) changeTable() string {
	if len(c.Changes) == 0 {
		return ""
	}
	rows := [][]string{{"CHANGES", "ACTION", "MACHINES", "BECAUSE OF"}}
	for _, change := range c.Changes {
		size := change.To
		if change.From != change.To {
			size = cmp.Or(change.From, "0") + " -> " + cmp.Or(change.To, "0")
		}
		row := []string{status.Group{Kind: change.Kind, Name: change.Name}.Title(), change.Action, size}
		causes := slices.Clone(change.Causes)
		if change.DependsOnLive != "" {
			causes = append(causes, "("+change.DependsOnLive+")")
		}
		rows = append(rows, append(row, strings.Join(causes[:min(1, len(causes))], "")))
		for _, cause := range causes[min(1, len(causes)):] {
			rows = append(rows, []string{"", "", "", cause})
		}
	}
	return "\n" + status.Table(rows)
}
