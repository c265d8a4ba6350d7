package htmlpage

import (
	"cmp"
	"slices"

	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
)

// shownFindings is how many findings of one rule are visible before the reader opens the rest.
const shownFindings = 4

var severityStyles = map[finding.Severity]style{finding.Error: bad, finding.Warning: warn, finding.Info: note}

// findingsView is what the template "findings" shows.
type findingsView struct {
	Groups []findingGroup
	// Unchecked are grouped by reason, because one resource that cannot be read often affects many rules.
	Unchecked [][]finding.Unchecked
}

// findingGroup holds the findings of one rule and severity.
type findingGroup struct {
	Rule, Summary string
	Severity      tag
	collapsible[plan.Finding]
}

// newFindingsView puts the findings that block a plan first.
func newFindingsView(findings []plan.Finding, unchecked []finding.Unchecked, rules []finding.Rule) findingsView {
	v := findingsView{Unchecked: lists.GroupBy(unchecked, func(u finding.Unchecked) string { return u.Reason })}
	summaries, rank := map[string]string{}, map[bool]int{true: 0, false: 1}
	for _, rule := range rules {
		summaries[rule.Name] = rule.Summary
	}
	findings = slices.SortedStableFunc(slices.Values(findings), func(a, b plan.Finding) int {
		return cmp.Or(rank[a.Blocks]-rank[b.Blocks], finding.Compare(a.Finding, b.Finding))
	})
	for _, list := range lists.GroupBy(findings, func(f plan.Finding) string { return f.Rule + " " + string(f.Severity) }) {
		first := list[0]
		severity := tag{severityStyles[first.Severity], string(first.Severity)}
		if first.Risk {
			severity.Text = "risk"
		}
		v.Groups = append(v.Groups, findingGroup{first.Rule, summaries[first.Rule], severity, collapse(list, shownFindings)})
	}
	return v
}
