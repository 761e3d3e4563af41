package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/status"
)

// A summary is the Clusters that change in the same way, which are printed as one.
type summary []*clusterPlan

// summarize groups Clusters, and puts first those that may lose machines.
func summarize(clusters []*clusterPlan) []summary {
	var summaries []summary
	indexes := map[string]int{}
	for _, c := range clusters {
		key := fmt.Sprint(c.poolTable(), c.disruptive(), c.refused())
		if _, known := indexes[key]; !known {
			indexes[key], summaries = len(summaries), append(summaries, nil)
		}
		summaries[indexes[key]] = append(summaries[indexes[key]], c)
	}
	var disruptive, harmless []summary
	for _, s := range summaries {
		if s[0].disruptive() {
			disruptive = append(disruptive, s)
		} else {
			harmless = append(harmless, s)
		}
	}
	return append(disruptive, harmless...)
}

func (c *clusterPlan) edited() []change {
	return slices.DeleteFunc(slices.Clone(c.Changes), func(c change) bool { return c.Action == unchanged && !c.Disruptive })
}

// poolTable has one row for each pool. Clusters that are alike hold their remainders in different domains, so their entries' rows differ.
func (c *clusterPlan) poolTable() string {
	var titles []string
	totals, causes := map[string]tally{}, map[string][]string{}
	for _, change := range c.edited() {
		title := change.title()
		if change.pool != "" {
			title = status.Group{Kind: status.Pool, Name: change.pool}.Title()
		}
		if _, known := totals[title]; !known {
			titles = append(titles, title)
		}
		totals[title], causes[title] = totals[title].plus(change.Totals), append(causes[title], change.reasons()...)
	}
	rows := [][]string{{"CHANGES", "MACHINES, IN EACH", "BECAUSE OF"}}
	for _, title := range titles {
		rows = withCauses(rows, sets.List(sets.New(causes[title]...)), title, cmp.Or(totals[title].brief(), "-"))
	}
	return table(rows)
}

func (s summary) titles() (titles []string) {
	for _, c := range s {
		titles = append(titles, c.title())
	}
	return titles
}

func (s summary) heading() string {
	if len(s) == 1 {
		return "Cluster " + s[0].title()
	}
	return fmt.Sprintf("%d Clusters: %s", len(s), shortList(s.titles()))
}

func (s summary) body() string {
	first := s[0]
	body := changeTable(first.edited())
	switch {
	case slices.ContainsFunc(s, func(c *clusterPlan) bool { return changeTable(c.edited()) != body }):
		body = first.poolTable()
	case first.refused():
		body += "Refused, as told below.\n"
	case body == "" && !first.disruptive():
		body = "No machine changes.\n"
	}
	if len(s) == 1 {
		body += machineNames(first.Changes)
	}
	return body + s.notes()
}

// notes prints each note once, and names its Clusters unless all have it.
func (s summary) notes() string {
	var texts []string
	clustersByNote := map[string]summary{}
	for _, c := range s {
		var own []string
		if order := c.rolloutOrder(); order != "" && c.Totals.disruptive() {
			own = append(own, strings.TrimSpace(order))
		}
		for _, n := range c.Notes {
			if !n.Moving || len(s) == 1 { // a move names sizes, which differ with the remainder
				own = append(own, kindOf(n)+": "+refusal.Printable(n.Message))
			}
		}
		for _, text := range own {
			if clustersByNote[text] == nil {
				texts = append(texts, text)
			}
			clustersByNote[text] = append(clustersByNote[text], c)
		}
	}
	var out strings.Builder
	for _, text := range texts {
		if len(clustersByNote[text]) < len(s) {
			text += " (" + shortList(clustersByNote[text].titles()) + ")"
		}
		out.WriteString(text + "\n")
	}
	return out.String()
}
