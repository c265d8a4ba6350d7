package report

import (
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// describeTotals returns text such as "6 billable nodes, 12 core-pairs".
func describeTotals(t subscription.Totals) string {
	if t.BillableNodes == nil {
		return "not known"
	}
	count := func(prefix string, n *int, noun string) string {
		if n == nil {
			return ""
		}
		return prefix + phrase.Count(*n, noun)
	}
	text := count("", t.BillableNodes, "billable node") + count(", ", t.CorePairs, "core-pair") +
		count(" or ", t.BareMetalNodes, "bare-metal subscription")
	if t.UnknownNodes != nil && *t.UnknownNodes > 0 {
		text += count("; ", t.UnknownNodes, "node") + " unknown" + count(", so up to ", t.CorePairsAtMost, "core-pair")
	}
	if t.WindowsNodes > 0 {
		text += count("; also ", &t.WindowsNodes, "Windows node")
	}
	return text + count(", ", t.WindowsCorePairs, "Windows core-pair")
}

func addSubscriptionChange(p *page, c subscription.Change) {
	p.heading("Subscriptions")
	if before, after := describeTotals(c.Before.Totals), describeTotals(c.After.Totals); before == after {
		p.paragraph(2, faint.of("before and after:"), plain.of(before))
	} else {
		p.table(2, [][]span{{faint.of("before"), plain.of(before)}, {faint.of("after"), plain.of(after)}})
	}
	p.list(c.Notes)
	p.paragraph(2, faint.of(subscription.Notice))
}

// addSubscriptions shows the totals, and then why the nodes are billable or exempt. Nodes with one reason share an entry.
func addSubscriptions(p *page, r subscription.Report) {
	p.heading("Subscriptions")
	rows := [][]span{{faint.of("by workload"), bold.of(describeTotals(r.Totals))}}
	if strict := describeTotals(r.WithoutExemptions); strict != describeTotals(r.Totals) {
		rows = append(rows, []span{faint.of("without your exemptions"), plain.of(strict)})
	}
	if r.Telemetry.Nodes != nil {
		telemetry := subscription.Totals{BillableNodes: r.Telemetry.Nodes, CorePairs: r.Telemetry.CorePairs}
		rows = append(rows, []span{faint.of("by telemetry"), plain.of(describeTotals(telemetry))})
	}
	p.table(2, rows)
	for _, same := range lists.GroupBy(r.Nodes, func(n subscription.Node) [2]string { return [2]string{n.Status(), n.Reason} }) {
		n, status := same[0], plain.of(same[0].Status())
		switch {
		case n.Billable == nil:
			status.style = caution
		case !*n.Billable:
			status.style = good
		case n.Role != subscription.Worker:
			status.style = bad
		}
		reason := sentence(n.Reason)
		if len(same) > 1 {
			reason += " The same applies to " + phrase.Count(len(same)-1, "other node") + "."
		}
		p.labeled(status, len("billable")+2, plain.of(n.Name+":"), faint.of(reason))
	}
	p.list(r.Notes)
	p.paragraph(2, faint.of(subscription.Notice))
}
