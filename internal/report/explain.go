package report

import (
	"fmt"
	"strings"

	"github.com/infranodes/oc-infra/internal/explain"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

var classStyles = map[subscription.Class]style{subscription.Application: bad, subscription.Unknown: caution}

// Explanation prints why a pod runs where it does, or why a node is billable or exempt.
func (t Terminal) Explanation(e explain.Explanation) error {
	const column = len(subscription.Application) + 2
	p := t.newPage()
	p.heading(e.Object.String())
	p.paragraph(0, plain.span(sentence(e.Summary)))
	p.listSection("Why", e.Reasons)
	if len(e.Workloads) > 0 {
		p.heading("What runs on it")
	}
	for _, class := range overview.Classes() {
		workloads := lists.Filter(e.Workloads, func(w subscription.Workload) bool { return w.Class == class })
		label := classStyles[class].span(string(class))
		if class == subscription.Platform && len(workloads) > 0 {
			// Platform workloads are many and always exempt, so their reasons would distract from the other classes.
			names := lists.Map(workloads, func(w subscription.Workload) string { return w.Object.Name })
			p.labeled(label, column, plain.span(phrase.List(names)))
			continue
		}
		for _, same := range lists.GroupBy(workloads, func(w subscription.Workload) string { return w.Reason }) {
			names := lists.Map(same, func(w subscription.Workload) string { return w.Object.Path() })
			p.labeled(label, column, plain.span(phrase.List(names)+":"), faint.span(same[0].Reason))
		}
	}
	addAuditFindings(p, e.Findings)
	return p.flush()
}

// Rules prints a table of rules.
func (t Terminal) Rules(rules []finding.Rule) error {
	p := t.newPage()
	p.table(0, tableRows(rules, func(r finding.Rule) []span {
		return []span{plain.span(r.Name), levelLabel(r.Severity, r.Risk), plain.span(sentence(r.Summary))}
	}, "RULE", "LEVEL", "REPORTED WHEN"))
	return p.flush()
}

// Rule prints the full explanation of a rule.
func (t Terminal) Rule(r finding.Rule) error {
	p := t.newPage()
	text := strings.TrimSpace(r.Explanation)
	if r.Risk {
		text += fmt.Sprintf("\n\nA risk blocks a plan until you accept it with `--accept %s`, or for one object with "+
			"`--accept %[1]s:NAME`. You can also list it in the layout, under acceptedRisks.", r.Name)
	}
	p.line(bold.span(r.Name), plain.span(" ("), levelLabel(r.Severity, r.Risk), plain.span(")"))
	p.paragraph(0, plain.span(sentence(r.Summary)))
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		p.blankLine()
		p.paragraph(0, plain.span(paragraph))
	}
	return p.flush()
}
