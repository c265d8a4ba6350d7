package report

import (
	"fmt"
	"strconv"

	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

var statusTones = map[string]tone{"billable": plain, "exempt": good, "unknown": caution}

// totals words a count: "6 billable nodes, 12 core-pairs".
func totals(t subscription.Totals) string {
	if t.BillableNodes == nil {
		return "not known"
	}
	text := phrase.Count(*t.BillableNodes, "billable node")
	if t.CorePairs != nil {
		text += ", " + phrase.Count(*t.CorePairs, "core-pair")
	}
	if t.BareMetalNodes != nil {
		text += " or " + phrase.Count(*t.BareMetalNodes, "bare-metal subscription")
	}
	if t.UnknownNodes != nil && *t.UnknownNodes > 0 {
		text += "; " + phrase.Count(*t.UnknownNodes, "node") + " unknown"
		if t.CorePairsAtMost != nil {
			text += ", so up to " + phrase.Count(*t.CorePairsAtMost, "core-pair")
		}
	}
	if t.WindowsNodes > 0 {
		text += "; also " + phrase.Count(t.WindowsNodes, "Windows node")
	}
	if t.WindowsCorePairs != nil {
		text += ", " + phrase.Count(*t.WindowsCorePairs, "Windows core-pair")
	}
	return text
}

func number(n *int) string {
	if n == nil {
		return "?"
	}
	return strconv.Itoa(*n)
}

func (p *page) subscriptionChange(c subscription.Change) {
	p.heading("Subscriptions")
	if before, after := totals(c.Before.Totals), totals(c.After.Totals); before == after {
		p.prose(2, faint.of("before and after:"), plain.of(before))
	} else {
		p.table(2, [][]span{{faint.of("before"), plain.of(before)}, {faint.of("after"), plain.of(after)}})
	}
	p.sentences(c.Notes)
	p.prose(2, faint.of(subscription.Notice))
}

// subscription gives the count, then the nodes, with those that are counted for the same reason together.
func (p *page) subscription(r subscription.Report) {
	p.heading("Subscriptions")
	rows := [][]span{{faint.of("by workload"), strong.of(totals(r.Totals))}}
	if strict := totals(r.WithoutExemptions); strict != totals(r.Totals) {
		rows = append(rows, []span{faint.of("without your exemptions"), plain.of(strict)})
	}
	if r.Telemetry.Nodes != nil {
		rows = append(rows, []span{faint.of("by telemetry"), plain.of(totals(subscription.Totals{BillableNodes: r.Telemetry.Nodes, CorePairs: r.Telemetry.CorePairs}))})
	}
	p.table(2, rows)
	for _, same := range groupBy(r.Nodes, func(n subscription.Node) [2]string { return [2]string{n.Status(), n.Reason} }) {
		status := statusTones[same[0].Status()].of(same[0].Status())
		if same[0].Status() == "billable" && same[0].Role != subscription.Worker {
			status.tone = bad
		}
		subject := same[0].Name + ":"
		if len(same) > 1 {
			subject = fmt.Sprintf("%s and %d more like it:", same[0].Name, len(same)-1)
		}
		p.flow(append([]span{pad(2)}, padded(status, len("billable")+2)...), plain.of(subject), faint.of(same[0].Reason))
	}
	p.sentences(r.Notes)
	p.prose(2, faint.of(subscription.Notice))
}
