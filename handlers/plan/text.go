package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-faultline/faultline/handlers/plan/manifests"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
)

func problemLines(kind string, problems []manifests.Problem) string {
	var out strings.Builder
	for _, problem := range problems {
		fmt.Fprintf(&out, "%s: %s\n", kind, problem)
	}
	return out.String()
}

// problems words the refusals, and the warnings that belong to no Cluster.
func (p *Plan) problems() string {
	gaps := slices.Clone(p.gaps)
	for i := range gaps {
		gaps[i].Message = incompletePrefix + gaps[i].Message
	}
	var unjudged string
	if len(p.unjudged) > 0 {
		unjudged = refusal.Printable("Note: no file has "+shortList(p.unjudged)+", and --live does not judge whether a file was deleted; --from counts the Machines of a deleted Cluster") + "\n"
	}
	return unjudged + problemLines("Warning", slices.Concat(p.warnings, gaps)) + problemLines("Refused", p.refusals)
}

func (c *clusterPlan) warnings() string {
	var out strings.Builder
	for _, note := range c.Notes {
		out.WriteString(problemLines(kindOf(note), c.source.Problems(note.Message)))
	}
	return out.String()
}

func (p *Plan) table() string {
	var parts []string
	if p.changedOnly {
		for _, s := range summarize(p.clusters) {
			parts = append(parts, s.heading()+"\n"+s.body())
		}
	} else {
		for _, c := range p.clusters {
			parts = append(parts, c.text())
		}
	}
	if problems := p.problems(); problems != "" {
		parts = append(parts, problems)
	}
	end := p.verdict() + "\n"
	if totals := p.totalsLine(); totals != "" {
		end += totals + "\n"
	}
	return strings.Join(append(parts, end), "\n")
}

func (c *clusterPlan) title() string { return refusal.Printable(c.Namespace + "/" + c.Name) }

// text words all of a Cluster's plan.
func (c *clusterPlan) text() string {
	text := "Cluster " + c.title() + "\n"
	if len(c.Groups) > 0 {
		text = c.Text("MACHINES", status.Count.Planned)
	}
	return text + c.rolloutOrder() + changeTable(c.Changes) + machineNames(c.Changes) + c.warnings()
}

func (p *Plan) verdict() string {
	verdict := words.Count(len(p.clusters)+p.skipped, "Cluster") + " planned."
	if p.changedOnly {
		verdict = fmt.Sprintf("%d of %s changed.", len(p.clusters), words.Count(len(p.clusters)+p.skipped, "Cluster"))
	}
	switch {
	case len(p.refusals) > 0:
		return words.Count(len(p.refusals), "refusal") + "."
	case p.Disruptive():
		return verdict + " Machines would, or could, be replaced or deleted."
	case p.compared:
		return verdict + " No machine would be replaced or deleted."
	case len(p.clusters) == 0:
		return "The ClusterClasses are valid. To see what they do to machines, pass their Clusters too."
	}
	return verdict
}

// totals counts no Machine of a refused edit, since that is never stored.
func totals(clusters []*clusterPlan) (t tally) {
	for _, c := range clusters {
		if !c.refused() {
			t = t.plus(c.Totals)
		}
	}
	return t
}

// totalsLine is empty where nothing has been compared.
func (p *Plan) totalsLine() string {
	line := "Machines: " + totals(p.clusters).String()
	switch {
	case !p.compared || len(p.refusals) > 0 && len(p.clusters) == 0:
		return ""
	case len(p.refusals) > 0:
		return line + ", in what is not refused."
	case len(p.gaps) > 0 || slices.ContainsFunc(p.clusters, (*clusterPlan).uncertain):
		return line + ", as far as the plan can see."
	}
	return line + "."
}

func changeTable(changes []change) string {
	rows := [][]string{{"CHANGES", "ACTION", "MACHINES", "BECAUSE OF"}}
	for _, change := range changes {
		size := change.To
		if change.From != change.To {
			size = cmp.Or(change.From, "0") + " -> " + cmp.Or(change.To, "0")
		}
		rows = withCauses(rows, change.reasons(), change.title(), string(change.Action), size)
	}
	return table(rows)
}

func (c change) reasons() []string {
	if c.DependsOnLive == "" {
		return c.Causes
	}
	return append(slices.Clip(c.Causes), "("+c.DependsOnLive+")")
}

// withCauses adds a row, with one line for each of its causes.
func withCauses(rows [][]string, causes []string, cells ...string) [][]string {
	rows = append(rows, append(cells, strings.Join(causes[:min(1, len(causes))], "")))
	for _, cause := range causes[min(1, len(causes)):] {
		rows = append(rows, append(make([]string, len(cells)), cause))
	}
	return rows
}

// table is empty where there is only the row of headings.
func table(rows [][]string) string {
	if len(rows) == 1 {
		return ""
	}
	return "\n" + status.Table(rows)
}

// maxNamed is the most names in one line. The JSON has them all.
const maxNamed = 12

func shortList(names []string) string {
	if more := len(names) - maxNamed; more > 0 {
		return fmt.Sprintf("%s and %d more", words.List(names[:maxNamed]), more)
	}
	return words.List(names)
}

func machineNames(changes []change) string {
	var names []string
	for _, c := range changes {
		names = append(names, c.Machines...)
	}
	if len(names) == 0 {
		return ""
	}
	return refusal.Printable("These Machines go: "+shortList(names)) + "\n"
}
