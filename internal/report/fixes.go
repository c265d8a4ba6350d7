package report

import (
	"slices"

	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// shownFix is one alternative of several findings that have the same message.
type shownFix struct {
	// rank is the alternative's position in its Fix.
	rank  int
	lines []finding.FixLine
	// commands has the resolving command of each finding.
	commands []string
}

// mergeFixes joins the alternatives of several findings, and leaves out the lines that an earlier finding already has.
func mergeFixes(findings []plan.Finding, showAll bool) (merged []shownFix) {
	if !showAll {
		findings, _ = lists.Shorten(findings, shownFindings)
	}
	for _, f := range findings {
		for rank, a := range f.Fix {
			// Alternatives merge if they have the same rank, and either both or neither have a command.
			i := slices.IndexFunc(merged, func(m shownFix) bool { return m.rank == rank && (m.commands == nil) == (a.Command == nil) })
			if i < 0 {
				i = len(merged)
				merged = append(merged, shownFix{rank: rank})
			}
			earlier := lists.Map(merged[i].lines, finding.FixLine.String)
			for _, line := range a.Steps() {
				if !slices.Contains(earlier, line.String()) {
					merged[i].lines = append(merged[i].lines, line)
				}
			}
			if a.Command != nil {
				merged[i].commands = lists.AppendUnique(merged[i].commands, phrase.Command(a.Command...))
			}
		}
	}
	slices.SortStableFunc(merged, func(a, b shownFix) int { return a.rank - b.rank })
	return merged
}

// addFixes lists alternatives. Only a command that resolves its finding has the label "Run:".
func addFixes(p *page, indent int, fixes []shownFix) {
	for _, fix := range fixes {
		label := "Fix: "
		if fix.rank > 0 {
			label = "Or:  "
		}
		p.fixLines(indent, label, fix.lines)
		for _, command := range fix.commands {
			p.line(spaces(indent), good.span("Run: "), accent.span(command))
		}
	}
}
