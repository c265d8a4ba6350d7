package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/subscription"
)

var verdictSymbols = map[result.Verdict]span{
	result.ActionNeeded: symbolBad, result.NotFullyChecked: symbolUnknown, result.ReviewAdvised: symbolCaution, result.NoProblems: symbolGood,
}

// Audit prints the audit of one cluster. The verdict is printed at the top and again at the bottom.
func (t Terminal) Audit(a *result.Audit) error {
	p := t.newPage()
	upgrade := ""
	if a.TargetVersion != "" {
		upgrade = "The upgrade to " + a.TargetVersion + " is included."
	}
	addTitle(p, "Audit of", a.Cluster, a.Live)
	addVerdict(p, a.Verdict(), countPhrases(a.Counts()), upgrade)
	addAuditFindings(p, a.Findings)
	addUnchecked(p, a.Unchecked)
	addGuardRefusals(p, a.GuardRefusals)
	addSurvival(p, a.Survival)
	addSubscriptions(p, a.Subscription)
	if a.UsageNote != "" {
		p.blankLine()
		p.paragraph(0, faint.span(a.UsageNote))
	}
	p.blankLine()
	addVerdict(p, a.Verdict(), countPhrases(a.Counts()), upgrade)
	if len(a.Findings) > 0 {
		p.hints(Hint{Text: fmt.Sprintf("To learn more about a rule, run `%s explain %s`.", t.Program, a.Findings[0].Rule)})
	}
	return p.flush()
}

func addVerdict(p *page, v result.Verdict, counts []string, remark string) {
	symbol := verdictSymbols[v]
	punctuation := ":"
	if len(counts) == 0 {
		punctuation = "."
	}
	p.bullet(0, symbol, symbol.style.span(string(v)+punctuation), plain.span(sentence(phrase.List(counts))), plain.span(remark))
}

// Fleet prints the audit of many clusters: a row for each cluster, its errors and warnings by rule, and the totals.
func (t Terminal) Fleet(f *result.Fleet) error {
	p := t.newPage()
	totals := f.Totals
	counts := countPhrases(totals.Counts, countIfAny(totals.Unreachable, "unreadable cluster"))
	p.heading("Audit of " + phrase.Count(totals.Clusters+totals.Unreachable, "cluster"))
	addVerdict(p, f.Verdict(), counts, "")

	audited := lists.Filter(f.Clusters, func(m result.Member) bool { return m.Audit != nil })
	if len(audited) > 0 {
		p.blankLine()
		p.table(0, tableRows(audited, fleetRow, "CLUSTER", "VERSION", "INFRA", "BILLABLE", "CORE-PAIRS", "VERDICT"))
	}
	for _, m := range audited {
		if m.Verdict() != result.NoProblems || len(m.Warnings) > 0 {
			p.heading(m.Source)
			addAuditSummary(p, m.Audit)
			p.list(m.Warnings)
		}
	}
	if len(audited) < len(f.Clusters) {
		p.heading("Not counted")
	}
	for _, m := range f.Clusters {
		if m.Error != "" {
			p.bullet(2, symbolBad, accent.span(m.Source+":"), plain.span(m.Error))
		} else if m.SameAs != "" {
			p.bullet(2, faint.span("="), accent.span(m.Source+":"), plain.span("the same cluster as "+m.SameAs))
		}
	}

	addFleetSubscriptions(p, totals)
	p.blankLine()
	addVerdict(p, f.Verdict(), counts, "")
	p.hints(Hint{Text: "To see each finding's cause and fix, audit one cluster or add `-o html`."})
	return p.flush()
}

func addFleetSubscriptions(p *page, totals result.Totals) {
	p.heading("Subscriptions")
	p.paragraph(2, bold.span(describeTotals(subscription.Totals{
		BillableNodes: &totals.BillableNodes, UnknownNodes: &totals.UnknownNodes,
		CorePairs: &totals.CorePairs, CorePairsAtMost: totals.CorePairsAtMost, WindowsNodes: totals.WindowsNodes,
	})))
	if totals.LostExemptions > 0 {
		p.paragraph(2, bad.span(phrase.Count(totals.LostExemptions, "exemption")+" lost:"),
			plain.span("that many infra or storage nodes are billable."))
	}
	if totals.BareMetalNodes > 0 {
		p.paragraph(2, plain.span(phrase.Count(totals.BareMetalNodes, "billable node")+
			" may be on bare metal, where subscriptions can be counted per server."))
	}
	if caveat := totals.Caveat(); caveat != "" {
		p.paragraph(2, plain.span(caveat))
	}
	p.paragraph(2, faint.span(subscription.Notice))
}

func fleetRow(m result.Member) []span {
	number := func(n *int) string { return phrase.NumberOr(n, "?") }
	release, _, _ := strings.Cut(m.Cluster.Version, "-")
	var infra *int
	if m.NodesUnseen == "" {
		infra = new(lists.Count(m.Nodes, func(n overview.Node) bool { return n.Purpose == subscription.Infra }))
	}
	cells := []string{m.Source, orDash(release), number(infra), number(m.Subscription.BillableNodes), number(m.Subscription.CorePairs)}
	return append(lists.Map(cells, plain.span), verdictSymbols[m.Verdict()].style.span(string(m.Verdict())))
}

// addAuditSummary names the objects that have errors or warnings, with one entry for each rule, and the unchecked rules.
func addAuditSummary(p *page, a *result.Audit) {
	const column = len(finding.Warning) + 2
	problems := lists.Filter(a.Findings, func(f finding.Finding) bool { return f.Severity.AtLeast(finding.Warning) })
	for _, group := range lists.GroupBy(problems, func(f finding.Finding) [2]string { return [2]string{f.Rule, string(f.Severity)} }) {
		names := slices.Compact(lists.Map(group, func(f finding.Finding) string { return objectName(f.Object) }))
		p.labeled(severityLabel(group[0].Severity), column, plain.span(group[0].Rule+":"), faint.span(phrase.ShortList(names)))
	}
	if len(a.Unchecked) > 0 {
		p.labeled(symbolUnknown, column, plain.span("not checked:"), faint.span(phrase.ShortList(uncheckedRules(a.Unchecked))))
	}
}
