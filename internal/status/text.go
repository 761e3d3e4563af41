package status

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// Title names the group as a row does.
func (g Group) Title() string {
	return map[string]string{ControlPlane: "control plane", Pool: "pool ", MachineDeployment: "md ", MachinePool: "MachinePool "}[g.Kind] + g.Name
}

// Title names the domain as a column does.
func (d Domain) Title() string { return words.Domain(d.Name, d.Evacuated) }

// Live words a cell as ready/wanted.
func (c Count) Live() string {
	if c.Kept {
		return fmt.Sprint(c.Ready, "/", c.Machines, " kept")
	}
	return fmt.Sprint(c.Ready, "/", c.Wanted)
}

// Planned words a cell as the wanted machines, or the autoscaler's bounds.
func (c Count) Planned() string {
	if c.Max > 0 {
		return fmt.Sprint(c.Wanted, "-", c.Max)
	}
	return fmt.Sprint(c.Wanted)
}

// Text words all but the notes. corner says what cell prints.
func (s Status) Text(corner string, cell func(Count) string) string {
	heading := fmt.Sprintf("Cluster %s/%s", s.Namespace, s.Name)
	if s.ControlPlaneClass != "" {
		heading += ", control-plane class " + s.ControlPlaneClass
	}
	rows := [][]string{{corner}}
	for _, d := range s.Domains {
		rows[0] = append(rows[0], d.Title())
	}
	for _, g := range s.Groups {
		row := []string{g.Title()}
		for _, d := range s.Domains {
			switch c, present := g.Domains[d.Name]; {
			case !present:
				row = append(row, "-")
			case g.Kind != MachinePool:
				row = append(row, cell(c))
			case g.Replicas == nil:
				row = append(row, "some")
			default:
				row = append(row, fmt.Sprint("some of ", *g.Replicas))
			}
		}
		rows = append(rows, row)
	}
	if slices.ContainsFunc(s.Domains, func(d Domain) bool { return d.Rollout != "" }) {
		row := []string{"rollout"}
		for _, d := range s.Domains {
			row = append(row, cmp.Or(d.Rollout, "-"))
		}
		rows = append(rows, row)
	}
	return refusal.Printable(heading) + "\n\n" + Table(rows) + "\n" + s.verdicts()
}

func (s Status) verdicts() string {
	verdict := func(survives *bool, ofControlPlane bool) string {
		text := "not known"
		if survives != nil {
			text = map[bool]string{true: "yes", false: "no"}[*survives]
		}
		if text == "yes" && ofControlPlane && s.ZonalEndpoint != "" {
			text += ", but " + s.ZonalEndpoint
		}
		for _, r := range s.Risks {
			if r.ofControlPlane == ofControlPlane {
				text += "\n  " + refusal.Printable(r.Message)
			}
		}
		return text + "\n"
	}
	text := "Quorum survives the loss of any one domain: " + verdict(s.QuorumSurvives, true)
	if slices.ContainsFunc(s.Groups, func(g Group) bool { return g.Kind != ControlPlane }) {
		text += "Workers survive the loss of any one domain: " + verdict(s.WorkersSurvive, false)
	}
	return text
}

var trailingSpace = regexp.MustCompile(` +\n`)

// Table aligns rows of users' text.
func Table(rows [][]string) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = refusal.Printable(cell)
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) // a Builder takes everything
	}
	_ = table.Flush()
	return trailingSpace.ReplaceAllString(out.String(), "\n")
}

// Lines words notes for a terminal, each command on a line of its own.
func Lines(notes []Note) string {
	var out strings.Builder
	for _, n := range notes {
		fmt.Fprintf(&out, "%s: %s\n", n.Kind(), refusal.Printable(n.Message))
		if n.Command != "" {
			fmt.Fprintf(&out, "  %s\n", refusal.Printable(n.Command))
		}
	}
	return out.String()
}
