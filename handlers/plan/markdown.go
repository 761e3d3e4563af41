package plan

import (
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/capi-faultline/faultline/internal/words"
)

const (
	// maxComment is below GitHub's 65,536 characters, with room for what a job adds.
	maxComment = 60000
	// maxBlock keeps one long section from crowding out the others.
	maxBlock = 20000
)

// markdown words a comment on a pull request. Users' text stands only in code, where it can neither format nor mention anyone.
func (p *Plan) markdown() string {
	var out strings.Builder
	out.WriteString("### faultline plan\n\n")
	if line := p.totalsLine(); line != "" {
		out.WriteString("**" + line + "**\n\n")
	}
	out.WriteString(p.verdict() + "\n")
	if problems := p.problems(); problems != "" {
		out.WriteString("\n" + fenced(problems))
	}
	sections := p.sections()
	for i, section := range sections {
		if out.Len()+len(section) > maxComment {
			fmt.Fprintf(&out, "\nThis comment has no room for %s; `faultline plan` without `-o markdown` prints all.\n", words.Count(len(sections)-i, "more section"))
			break
		}
		out.WriteString(section)
	}
	return out.String()
}

func (p *Plan) sections() (sections []string) {
	if !p.compared {
		for _, c := range p.clusters {
			sections = append(sections, folded("Cluster "+c.title(), "", c.text()))
		}
		return sections
	}
	var changed, others summary
	for _, c := range p.clusters {
		if c.Changed {
			changed = append(changed, c)
		} else {
			others = append(others, c)
		}
	}
	for _, s := range summarize(changed) {
		sections = append(sections, folded(s.heading(), s.headline(), s.body()))
	}
	if notes := others.notes(); notes != "" {
		sections = append(sections, folded(words.Count(len(others), "unchanged Cluster"), "notes", notes))
	}
	return sections
}

func (s summary) headline() string {
	if s[0].refused() {
		return "refused"
	}
	return totals(s).brief()
}

func folded(heading, headline, body string) string {
	if headline != "" {
		headline = ": " + headline
	}
	return fmt.Sprintf("\n<details><summary><code>%s</code>%s</summary>\n\n%s\n</details>\n", html.EscapeString(heading), headline, fenced(body))
}

var backticks = regexp.MustCompile("(?m)^ *`{3,}")

// fenced makes a code block that no line of the text can close.
func fenced(text string) string {
	text = strings.TrimLeft(text, "\n")
	if len(text) > maxBlock {
		text = strings.ToValidUTF8(text[:maxBlock], "") + "\n… and more, which -o table prints\n"
	}
	return "```text\n" + backticks.ReplaceAllString(text, "    $0") + "```\n"
}
