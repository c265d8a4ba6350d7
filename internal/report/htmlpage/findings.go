package htmlpage

import (
	"regexp"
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
	// Rules lists each rule that has a finding. The findings link to their explanations, whose IDs start with IDPrefix.
	Rules    []finding.Rule
	IDPrefix string
}

// findingView is a finding whose object and message link to the nodes that they name.
type findingView struct {
	plan.Finding
	Title, Text []textSpan
}

// findingGroup holds the findings of one rule and severity.
type findingGroup struct {
	Rule, Summary string
	Severity      tag
	RuleID        string
	collapsible[findingView]
}

// newFindingsView groups findings by rule and severity. It collapses a long group, unless its findings block a plan.
func newFindingsView(findings []plan.Finding, unchecked []finding.Unchecked, rules []finding.Rule, nodes nodeMap) findingsView {
	v := findingsView{Unchecked: lists.GroupBy(unchecked, func(u finding.Unchecked) string { return u.Reason })}
	v.IDPrefix = nodes.IDPrefix + "rule-"
	nodeIDs := map[string]string{}
	for _, n := range nodes.All {
		nodeIDs[n.Name] = n.ID
	}
	findings = slices.SortedStableFunc(slices.Values(findings), func(a, b plan.Finding) int { return finding.Compare(a.Finding, b.Finding) })
	for _, list := range lists.GroupBy(findings, func(f plan.Finding) string { return f.Rule + " " + string(f.Severity) }) {
		first := list[0]
		severity := tag{severityStyles[first.Severity], string(first.Severity)}
		if first.Risk {
			severity.Text = "risk"
		}
		rule, _ := lists.Find(rules, func(r finding.Rule) bool { return r.Name == first.Rule })
		rule.Name = first.Rule // The rule may be missing from the list.
		views := lists.Map(list, func(f plan.Finding) findingView {
			return findingView{
				Finding: f,
				Title:   linkNodes([]textSpan{{Text: f.Object.String()}}, nodeIDs),
				Text:    linkNodes(spans(f.Message), nodeIDs),
			}
		})
		shown := shownFindings
		if first.Blocks {
			shown = len(views)
		}
		v.Rules = lists.AppendUnique(v.Rules, rule)
		v.Groups = append(v.Groups, findingGroup{
			Rule: rule.Name, Summary: rule.Summary, Severity: severity, RuleID: v.IDPrefix + rule.Name,
			collapsible: collapse(views, shown),
		})
	}
	return v
}

// hostName matches a word that may be the name of a node.
var hostName = regexp.MustCompile(`[\w.-]*\w`)

// linkNodes splits the spans so that each name of a node is a span with a link.
func linkNodes(all []textSpan, nodeIDs map[string]string) (linked []textSpan) {
	for _, span := range all {
		start := 0
		for _, match := range hostName.FindAllStringIndex(span.Text, -1) {
			if name := span.Text[match[0]:match[1]]; nodeIDs[name] != "" && !span.Code {
				linked = append(linked, textSpan{Text: span.Text[start:match[0]]}, textSpan{Text: name, Link: nodeIDs[name]})
				start = match[1]
			}
		}
		linked = append(linked, textSpan{Text: span.Text[start:], Code: span.Code})
	}
	return linked
}
