package htmlpage

import (
	"slices"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/openshift3"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
)

// shownFindings is how many findings of one rule are open at first.
const shownFindings = 4

var severityTones = map[finding.Severity]tone{finding.Error: bad, finding.Warning: warn, finding.Info: note}

// findingGroup is the findings of one rule and severity.
type findingGroup struct {
	Rule, Summary string
	Severity      tag
	folded[plan.Finding]
}

// groupFindings takes an audit's findings too, as those of a plan on which they have no bearing.
func groupFindings(findings []plan.Finding) []findingGroup {
	summaries := map[string]string{}
	for _, rule := range slices.Concat(audit.Rules(), planner.Rules(), openshift3.Rules()) {
		summaries[rule.Name] = rule.Summary
	}
	findings = slices.Clone(findings)
	slices.SortStableFunc(findings, func(a, b plan.Finding) int {
		switch {
		case a.Blocks == b.Blocks:
			return finding.Compare(a.Finding, b.Finding)
		case a.Blocks:
			return -1
		default:
			return 1
		}
	})
	var groups []findingGroup
	for _, list := range groupBy(findings, func(f plan.Finding) string { return f.Rule + " " + string(f.Severity) }) {
		first := list[0]
		severity := tag{severityTones[first.Severity], string(first.Severity)}
		if first.Risk {
			severity.Text = "risk"
		}
		groups = append(groups, findingGroup{first.Rule, summaries[first.Rule], severity, fold(list, shownFindings)})
	}
	return groups
}

// byReason groups unchecked rules, since one missing list often accounts for many.
func byReason(unchecked []finding.Unchecked) [][]finding.Unchecked {
	return groupBy(unchecked, func(u finding.Unchecked) string { return u.Reason })
}
