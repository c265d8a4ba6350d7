package report

import (
	"reflect"
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/guard"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/result"
)

// shownFindings is how many findings of one rule a plan shows without --diff. Findings that block are always shown.
const shownFindings = 3

var severityStyles = map[finding.Severity]style{finding.Error: bad, finding.Warning: caution, finding.Info: faint}

// levelLabel returns the severity of a rule, or "risk" for an error that can be accepted.
func levelLabel(severity finding.Severity, risk bool) span {
	if risk {
		return caution.span("risk")
	}
	return severityLabel(severity)
}

func severityLabel(severity finding.Severity) span {
	return severityStyles[severity].span(string(severity))
}

// addFindings lists findings under their rules, starting with the findings that block the plan. Unless showAll is true, it
// shortens the lists of findings that do not block.
func addFindings(p *page, findings []plan.Finding, showAll bool) {
	if len(findings) > 0 {
		p.heading("Findings")
	}
	type heading struct {
		rule                             string
		severity                         finding.Severity
		risk, blocks, accepted, existing bool
	}
	groups := lists.GroupBy(findings, func(f plan.Finding) heading {
		return heading{f.Rule, f.Severity, f.Risk, f.Blocks, f.Accepted, f.Existing}
	})
	for _, blocks := range []bool{true, false} {
		for _, group := range lists.Filter(groups, func(g []plan.Finding) bool { return g[0].Blocks == blocks }) {
			addRuleFindings(p, group, showAll || blocks)
		}
	}
}

// addAllFindings lists findings without shortening any list.
func addAllFindings(p *page, findings []plan.Finding) {
	const showAll = true
	addFindings(p, findings, showAll)
}

func addAuditFindings(p *page, findings []finding.Finding) {
	addAllFindings(p, lists.Map(findings, func(f finding.Finding) plan.Finding { return plan.Finding{Finding: f} }))
}

// addRuleFindings lists findings that have the same rule and the same effect on the plan.
func addRuleFindings(p *page, findings []plan.Finding, showAll bool) {
	const indent = 4
	first := findings[0]
	level := levelLabel(first.Severity, first.Risk)
	effect := ""
	switch {
	case first.Blocks:
		level.style = bad
		effect = "(blocks the plan)"
	case first.Accepted:
		effect = "(accepted)"
	case first.Existing:
		effect = "(not caused by this plan)"
	case first.Risk:
		effect = "(in a later run)"
	}
	p.paragraph(2, level, bold.span(first.Rule), faint.span(effect))

	entries := lists.GroupBy(findings, func(f plan.Finding) [2]string { return [2]string{f.Object.Kind, f.Message} })
	var hidden [][]plan.Finding
	if !showAll {
		entries, hidden = lists.Shorten(entries, shownFindings)
	}
	for i, entry := range entries {
		if len(entries) > 1 {
			p.bullet(indent, symbolItem, describeFindings(entry, showAll)...)
		} else {
			p.paragraph(indent, describeFindings(entry, showAll)...)
		}
		// Consecutive entries with the same fix show it once, after the last of them.
		fix := mergeFixes(entry, showAll)
		nextHasSameFix := i+1 < len(entries) && reflect.DeepEqual(fix, mergeFixes(entries[i+1], showAll))
		if !first.Accepted && !nextHasSameFix {
			addFixes(p, indent, fix)
		}
	}
	if len(hidden) > 0 {
		p.paragraph(indent, faint.span("Add --diff to see "+phrase.Count(len(slices.Concat(hidden...)), "more finding")+"."))
	}
	if first.Risk && first.Blocks {
		p.line(spaces(indent), faint.span("To go ahead anyway: "), accent.span(phrase.Command(AcceptFlags(findings)...)))
	}
}

// describeFindings describes findings that have the same message. A message is written about a single object, so it follows
// the first object, and the other objects are named in a sentence of their own.
func describeFindings(same []plan.Finding, showAll bool) []span {
	refs := slices.Compact(lists.Map(same, func(f plan.Finding) cluster.Ref { return f.Object }))
	spans := describeFinding(same[0].Finding)
	if len(refs) > 1 {
		spans = append(spans, plain.span("The same applies to"), accent.span(objectNames(refs[1:], showAll)+"."))
	}
	return spans
}

func describeFinding(f finding.Finding) []span {
	if f.Object.Name == "" || isWholeCluster(f.Object) {
		return []span{plain.span(sentence(f.Message))}
	}
	return []span{accent.span(objectName(f.Object) + ":"), plain.span(sentence(f.Message))}
}

// AcceptFlags returns the --accept flags for the risks that block a plan. Where a rule has only one finding, the flag
// names its object, so that it accepts no more than the user has seen.
func AcceptFlags(findings []plan.Finding) (flags []string) {
	risks := lists.Filter(findings, func(f plan.Finding) bool { return f.Risk && f.Blocks })
	for _, group := range lists.GroupBy(risks, func(f plan.Finding) string { return f.Rule }) {
		accept := group[0].Rule
		if len(group) == 1 && group[0].Object.Name != "" {
			accept += ":" + group[0].Object.Name
		}
		flags = append(flags, "--accept", accept)
	}
	return flags
}

// countPhrases returns phrases such as "1 error" and "2 unchecked rules". It leaves out the counts that are zero.
func countPhrases(c result.Counts, more ...string) []string {
	phrases := append([]string{
		countIfAny(c.Errors, "error"), countIfAny(c.Warnings, "warning"), countIfAny(c.Infos, "remark"), countIfAny(c.Unchecked, "unchecked rule"),
	}, more...)
	return slices.DeleteFunc(phrases, func(text string) bool { return text == "" })
}

func countIfAny(n int, noun string) string {
	if n == 0 {
		return ""
	}
	return phrase.Count(n, noun)
}

func addUnchecked(p *page, unchecked []finding.Unchecked) {
	if len(unchecked) > 0 {
		p.heading("Not checked")
	}
	for _, same := range lists.GroupBy(unchecked, func(u finding.Unchecked) string { return u.Reason }) {
		p.bullet(2, symbolUnknown, plain.span(phrase.List(uncheckedRules(same))+":"), faint.span(sentence(same[0].Reason)))
	}
}

func uncheckedRules(unchecked []finding.Unchecked) []string {
	return slices.Compact(lists.Map(unchecked, func(u finding.Unchecked) string { return u.Rule }))
}

func addGuardRefusals(p *page, refusals []guard.Refusal) {
	if len(refusals) > 0 {
		p.heading("What guard: Deny would refuse")
	}
	for _, same := range lists.GroupBy(refusals, func(r guard.Refusal) string { return r.Reason }) {
		names := lists.Map(same, func(r guard.Refusal) string { return objectName(r.Object) })
		p.bullet(2, symbolCaution, plain.span(phrase.List(names)+":"), faint.span(sentence(same[0].Reason)))
	}
}
