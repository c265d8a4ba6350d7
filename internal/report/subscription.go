package report

import (
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// statusColumn is the width of the column that says whether a node is billable.
const statusColumn = len("billable") + 2

// describeTotals returns text such as "6 billable nodes, 12 core-pairs".
func describeTotals(t subscription.Totals) string {
	if t.BillableNodes == nil {
		return "not known"
	}
	text := phrase.Count(*t.BillableNodes, "billable node")
	addIfKnown := func(separator string, n *int, noun string) {
		if n != nil {
			text += separator + phrase.Count(*n, noun)
		}
	}
	addIfKnown(", ", t.CorePairs, "core-pair")
	addIfKnown(" or ", t.BareMetalNodes, "bare-metal subscription")
	if t.UnknownNodes != nil && *t.UnknownNodes > 0 {
		text += "; " + phrase.Count(*t.UnknownNodes, "node") + " unknown"
		addIfKnown(", so up to ", t.CorePairsAtMost, "core-pair")
	}
	if t.WindowsNodes > 0 {
		text += "; also " + phrase.Count(t.WindowsNodes, "Windows node")
	}
	addIfKnown(", ", t.WindowsCorePairs, "Windows core-pair")
	return text
}

func addSubscriptionChange(p *page, c subscription.Change) {
	p.heading("Subscriptions")
	if before, after := describeTotals(c.Before.Totals), describeTotals(c.After.Totals); before == after {
		p.paragraph(2, faint.span("before and after:"), plain.span(before))
	} else {
		p.table(2, [][]span{{faint.span("before"), plain.span(before)}, {faint.span("after"), plain.span(after)}})
	}
	p.list(c.Notes)
	p.paragraph(2, faint.span(subscription.Notice))
}

// addSubscriptions shows the totals, and then why the nodes are billable or exempt. Nodes with one reason share an entry.
func addSubscriptions(p *page, r subscription.Report) {
	p.heading("Subscriptions")
	rows := [][]span{{faint.span("by workload"), bold.span(describeTotals(r.Totals))}}
	if strict := describeTotals(r.WithoutExemptions); strict != describeTotals(r.Totals) {
		rows = append(rows, []span{faint.span("without your exemptions"), plain.span(strict)})
	}
	if r.Telemetry.Nodes != nil {
		telemetry := subscription.Totals{BillableNodes: r.Telemetry.Nodes, CorePairs: r.Telemetry.CorePairs}
		rows = append(rows, []span{faint.span("by telemetry"), plain.span(describeTotals(telemetry))})
	}
	p.table(2, rows)
	for _, same := range lists.GroupBy(r.Nodes, func(n subscription.Node) [2]string { return [2]string{n.Status(), n.Reason} }) {
		n := same[0]
		status := plain.span(n.Status())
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
		p.labeled(status, statusColumn, plain.span(n.Name+":"), faint.span(reason))
	}
	p.list(r.Notes)
	p.paragraph(2, faint.span(subscription.Notice))
}
