package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/fleet"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

const levelColumn = len(finding.Warning) + 2

var verdictMarks = map[fleet.Verdict]span{fleet.Faulty: markBad, fleet.Incomplete: markUnknown, fleet.Doubtful: markCaution, fleet.Sound: markGood}

// Audit prints the audit of one cluster, with the verdict first and last. The time of a live one goes without saying.
func (t Terminal) Audit(a *fleet.Audit, live bool) error {
	p := t.page()
	p.title("Audit of", a.Cluster, live)
	p.auditVerdict(a)
	p.auditFindings(a.Findings)
	p.unchecked(a.Unchecked)
	p.subscription(a.Subscription)
	p.gap()
	p.auditVerdict(a)
	if len(a.Findings) > 0 {
		p.hints([]Hint{{Text: fmt.Sprintf("`%s explain %s` says more about a rule.", p.Program, a.Findings[0].Rule)}})
	}
	return p.flush()
}

func (p *page) auditVerdict(a *fleet.Audit) {
	parts := tally(a.Findings, finding.Info)
	if rules := a.Tally().Unchecked; rules > 0 {
		parts = append(parts, phrase.Count(rules, "rule")+" not checked")
	}
	scope := ""
	if a.TargetVersion != "" {
		scope = "The upgrade to " + a.TargetVersion + " is included."
	}
	p.verdict(a.Verdict(), parts, scope)
}

func (p *page) verdict(v fleet.Verdict, parts []string, more string) {
	mark, stop := verdictMarks[v], ":"
	if len(parts) == 0 {
		stop = "."
	}
	p.bullet(0, mark, mark.tone.of(v.Phrase()+stop), plain.of(sentence(phrase.List(parts))), plain.of(more))
}

// Fleet prints the audit of many clusters: a line for each, their errors and warnings by rule, and the totals.
func (t Terminal) Fleet(r *fleet.Report) error {
	p := t.page()
	p.line(strong.of("Audit of " + phrase.Count(r.Totals.Clusters+r.Totals.Unreachable, "cluster")))
	p.fleetVerdict(r)

	audited := filter.Where(r.Clusters, func(m fleet.Member) bool { return m.Audit != nil })
	if len(audited) > 0 {
		p.gap()
		p.table(0, append([][]span{header("CLUSTER", "VERSION", "INFRA", "BILLABLE", "CORE-PAIRS", "VERDICT")}, each(audited, fleetRow)...))
	}
	for _, m := range audited {
		if grave := filter.Where(m.Findings, func(f finding.Finding) bool { return f.Severity.AtLeast(finding.Warning) }); len(grave)+len(m.Unchecked)+len(m.Warnings) > 0 {
			p.heading(m.Source)
			p.briefFindings(grave)
			p.briefUnchecked(m.Unchecked)
			p.sentences(m.Warnings)
		}
	}
	if len(audited) < len(r.Clusters) {
		p.heading("Not counted")
	}
	for _, m := range r.Clusters {
		if m.Error != "" {
			p.bullet(2, markBad, accent.of(m.Source+":"), plain.of(m.Error))
		} else if m.SameAs != "" {
			p.bullet(2, faint.of("="), accent.of(m.Source+":"), plain.of("the same cluster as "+m.SameAs))
		}
	}

	p.heading("Subscriptions")
	p.prose(2, strong.of(totals(subscription.Totals{
		BillableNodes: &r.Totals.BillableNodes, UnknownNodes: &r.Totals.UnknownNodes,
		CorePairs: &r.Totals.CorePairs, CorePairsAtMost: r.Totals.CorePairsAtMost, WindowsNodes: r.Totals.WindowsNodes,
	})))
	if caveat := r.Totals.Caveat(); caveat != "" {
		p.prose(2, plain.of(caveat))
	}
	p.prose(2, faint.of(subscription.Notice))
	p.gap()
	p.fleetVerdict(r)
	p.hints([]Hint{{Text: "For each finding's cause and fix, audit one cluster, or add `-o html`."}})
	return p.flush()
}

func fleetRow(m fleet.Member) []span {
	release, _, _ := strings.Cut(m.Cluster.Version, "-")
	infra := "?"
	if m.NodesUnseen == "" {
		infra = strconv.Itoa(len(filter.Where(m.Nodes, func(n overview.Node) bool { return n.Purpose == subscription.Infra })))
	}
	return []span{
		plain.of(m.Source), plain.of(orDash(release)), plain.of(infra),
		plain.of(number(m.Subscription.BillableNodes)), plain.of(number(m.Subscription.CorePairs)),
		verdictMarks[m.Verdict()].tone.of(m.Verdict().Phrase()),
	}
}

func (p *page) fleetVerdict(r *fleet.Report) {
	var parts []string
	count := func(n int, noun, predicate string) {
		if n > 0 {
			parts = append(parts, phrase.Count(n, noun)+predicate)
		}
	}
	count(r.Totals.Errors, "error", "")
	count(r.Totals.Warnings, "warning", "")
	count(r.Totals.Unchecked, "rule", " not checked")
	count(r.Totals.Unreachable, "cluster", " not read")
	p.verdict(r.Verdict(), parts, "")
}

// briefFindings gives each rule one entry, which names the objects.
func (p *page) briefFindings(all []finding.Finding) {
	for _, group := range groupBy(all, func(f finding.Finding) [2]string { return [2]string{f.Rule, string(f.Severity)} }) {
		names := slices.Compact(each(group, func(f finding.Finding) string { return object(f.Object) }))
		level := severityTones[group[0].Severity].of(string(group[0].Severity))
		p.flow(append([]span{pad(2)}, padded(level, levelColumn)...), plain.of(group[0].Rule+":"), faint.of(phrase.Some(names)))
	}
}

func (p *page) briefUnchecked(all []finding.Unchecked) {
	if rules := groupBy(all, func(u finding.Unchecked) string { return u.Rule }); len(rules) > 0 {
		p.flow(append([]span{pad(2)}, padded(markUnknown, levelColumn)...), plain.of("not checked:"),
			faint.of(phrase.Some(each(rules, func(same []finding.Unchecked) string { return same[0].Rule }))))
	}
}
