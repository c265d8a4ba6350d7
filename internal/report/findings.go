package report

import (
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// shownFindings is how many findings of one rule a short plan spells out, unless they block it.
const shownFindings = 3

var severityTones = map[finding.Severity]tone{finding.Error: bad, finding.Warning: caution, finding.Info: faint}

// findings lists findings under their rules, blockers first.
func (p *page) findings(all []plan.Finding, full bool) {
	if len(all) == 0 {
		return
	}
	p.heading("Findings")
	all = slices.Concat(filter.Where(all, func(f plan.Finding) bool { return f.Blocks }), filter.Where(all, func(f plan.Finding) bool { return !f.Blocks }))
	bearing := func(f plan.Finding) [6]any {
		return [6]any{f.Rule, f.Severity, f.Blocks, f.Risk, f.Accepted, f.Existing}
	}
	for _, group := range groupBy(all, bearing) {
		p.rule(group, full || group[0].Blocks)
	}
}

// rule prints findings that share a rule and a bearing on the plan.
func (p *page) rule(group []plan.Finding, full bool) {
	const indent = 4
	first := group[0]
	level := severityTones[first.Severity].of(string(first.Severity))
	if first.Risk {
		level = caution.of("risk")
	}
	if first.Blocks {
		level.tone = bad
	}
	p.prose(2, level, strong.of(first.Rule), faint.of(standing(first)))

	alike := groupBy(group, func(f plan.Finding) [2]string { return [2]string{f.Object.Kind, f.Message} })
	var rest []plan.Finding
	if !full && len(alike) > shownFindings+1 {
		alike, rest = alike[:shownFindings], slices.Concat(alike[shownFindings:]...)
	}
	for i, same := range alike {
		if entry := []span{accent.of(subject(same, full)), plain.of(sentence(same[0].Message))}; len(alike) > 1 {
			p.bullet(indent, faint.of("-"), entry...)
		} else {
			p.prose(indent, entry...)
		}
		// A fix that the next entry shares is printed after that one.
		if fix := fixes(same, full); !first.Accepted && (i == len(alike)-1 || fix != fixes(alike[i+1], full)) {
			p.advice(indent, "Fix: ", fix)
		}
	}
	if len(rest) > 0 {
		p.prose(indent, faint.of("And "+phrase.Count(len(rest), "more finding")+"; --diff shows all."))
	}
	if first.Risk && first.Blocks {
		p.line(pad(indent), faint.of("To go ahead anyway: "), accent.of(phrase.Command(AcceptFlags(group)...)))
	}
}

func standing(f plan.Finding) string {
	switch {
	case f.Blocks:
		return "(blocks the plan)"
	case f.Accepted:
		return "(accepted)"
	case f.Existing:
		return "(there already)"
	case f.Risk:
		return "(in a later run)"
	}
	return ""
}

// subject names the objects of findings that say the same.
func subject(same []plan.Finding, full bool) string {
	refs := slices.Compact(each(same, func(f plan.Finding) cluster.Ref { return f.Object }))
	switch {
	case refs[0].Name == "":
		return ""
	case len(refs) == 1:
		return capital(object(refs[0])) + ":"
	}
	return "Each of the " + objects(refs, full) + ":"
}

// fixes joins the fixes of findings that say the same, giving each line once.
func fixes(same []plan.Finding, full bool) string {
	if !full && len(same) > shownFindings+1 {
		same = same[:shownFindings]
	}
	var lines []string
	for _, f := range same {
		earlier := lines
		for line := range strings.SplitSeq(f.Fix.String(), "\n") {
			if !slices.Contains(earlier, line) {
				lines = append(lines, line)
			}
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// AcceptFlags returns the flags that accept the blocking risks among findings: by object where a rule has one, so that
// the flag covers no more than was read, and otherwise by rule.
func AcceptFlags(findings []plan.Finding) []string {
	var words []string
	risks := filter.Where(findings, func(f plan.Finding) bool { return f.Risk && f.Blocks })
	for _, group := range groupBy(risks, func(f plan.Finding) string { return f.Rule }) {
		accept := group[0].Rule
		if len(group) == 1 && group[0].Object.Name != "" {
			accept += ":" + group[0].Object.Name
		}
		words = append(words, "--accept", accept)
	}
	return words
}

// auditFindings lists findings that have no plan to bear on.
func (p *page) auditFindings(all []finding.Finding) {
	p.findings(each(all, func(f finding.Finding) plan.Finding { return plan.Finding{Finding: f} }), true)
}

// tally counts findings by severity, down to the mildest one that is wanted: "1 error", "2 warnings".
func tally(findings []finding.Finding, mildest finding.Severity) []string {
	var parts []string
	for _, severity := range finding.Severities() {
		noun := string(severity)
		if severity == finding.Info {
			noun = "remark"
		}
		if n := len(filter.Where(findings, func(f finding.Finding) bool { return f.Severity == severity })); n > 0 && severity.AtLeast(mildest) {
			parts = append(parts, phrase.Count(n, noun))
		}
	}
	return parts
}

func uncheckedRules(all []finding.Unchecked) int {
	return len(groupBy(all, func(u finding.Unchecked) string { return u.Rule }))
}

func (p *page) unchecked(all []finding.Unchecked) {
	if len(all) == 0 {
		return
	}
	p.heading("Not checked")
	for _, same := range groupBy(all, func(u finding.Unchecked) string { return u.Reason }) {
		rules := slices.Compact(each(same, func(u finding.Unchecked) string { return u.Rule }))
		p.bullet(2, markUnknown, plain.of(phrase.List(rules)+":"), faint.of(sentence(same[0].Reason)))
	}
}
