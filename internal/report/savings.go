package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/infranodes/oc-infra/internal/history"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/savings"
)

// Savings prints what one cluster could save.
func (t Terminal) Savings(r *savings.Report) error {
	p := t.newPage()
	addTitle(p, "Savings of", r.Cluster, r.Live)
	addNeeds(p, r.Unit, r.Today, r.Best, r.Balance)
	if len(r.Actions) > 0 {
		p.heading("Actions, with the largest saving first")
	}
	for i, a := range r.Actions {
		number := fmt.Sprintf("%d.", i+1)
		indent := 2 + len(number) + 1 // The text of the bullet starts here.
		p.bullet(2, plain.span(number), good.span("Saves "+r.Unit.Count(a.Subscriptions)+"."), plain.span(a.Summary))
		for line := range strings.Lines(a.Advice) {
			p.paragraph(indent, faint.span(strings.TrimSpace(line)))
		}
		for _, line := range a.Script() {
			p.line(spaces(indent+2), accent.span(line))
		}
	}
	p.heading("Infra nodes")
	p.paragraph(2, plain.span(r.Move.Summary))
	if r.History != nil {
		addHistory(p, "History", r.History)
	}
	p.listSection("Notes", r.Notes)
	p.blankLine()
	p.paragraph(0, faint.span(r.Notice))
	return p.flush()
}

func addNeeds(p *page, unit savings.Unit, today, best savings.Need, balance *savings.Balance) {
	p.paragraph(0, bold.span(savings.Headline(unit, today, best)))
	p.blankLine()
	row := func(title string, n savings.Need) []span {
		billable := phrase.NumberOr(n.BillableNodes, "unknown")
		return []span{faint.span(title), bold.span(n.String()), plain.span(billable), plain.span(strconv.Itoa(n.Machines))}
	}
	unitTitle := strings.ToUpper(strings.ReplaceAll(string(unit), " ", "-")) + "S"
	titles := []span{plain.span(""), faint.span(unitTitle), faint.span("BILLABLE"), faint.span("MACHINES")}
	p.table(2, [][]span{titles, row("today", today), row("at best", best)})
	for _, sentence := range balance.Sentences(unit) {
		p.blankLine()
		p.paragraph(2, plain.span(sentence))
	}
}

func addHistory(p *page, title string, h *history.History) {
	p.heading(title + ", " + h.String())
	p.paragraph(2, plain.span(h.Summary()))
	for _, period := range h.NotExempt {
		status := bad.span(period.Status)
		if period.Status != "billable" {
			status.style = caution
		}
		p.labeled(status, statusColumn, plain.span(period.Node+", "+period.String()+":"), faint.span(sentence(period.Reason)))
	}
	for _, gap := range h.Gaps {
		p.labeled(caution.span("no data"), statusColumn, plain.span(gap.String()))
	}
	p.paragraph(2, faint.span(h.Precision()))
}

// FleetSavings prints a row for each cluster, and the totals.
func (t Terminal) FleetSavings(f *savings.Fleet) error {
	p := t.newPage()
	totals := f.Totals
	p.heading("Savings of " + phrase.Count(totals.Clusters+totals.Missing, "cluster"))
	addNeeds(p, totals.Unit, totals.Today, totals.Best, totals.Balance)
	p.list(totals.Caveats())
	if ranked := f.Ranked(); len(ranked) > 0 {
		p.blankLine()
		p.table(0, tableRows(ranked, fleetSavingsRow, "CLUSTER", "UNIT", "TODAY", "AT BEST", "USAGE", "FIRST ACTION"))
		for _, m := range lists.Filter(ranked, func(m savings.Member) bool { return m.History != nil }) {
			addHistory(p, "History of "+m.Source, m.History)
		}
	}
	var notCounted []string
	for _, m := range f.Clusters {
		if m.Error != "" {
			notCounted = append(notCounted, m.Source+" could not be read: "+m.Error)
		} else if m.SameAs != "" {
			notCounted = append(notCounted, m.Source+" is the same cluster as "+m.SameAs)
		}
	}
	p.listSection("Not counted", notCounted)
	p.blankLine()
	p.paragraph(0, faint.span("Add -o html or -o json for every action of each cluster."), faint.span(f.Notice))
	return p.flush()
}

func fleetSavingsRow(m savings.Member) []span {
	firstAction := faint.span(emptyCell)
	if len(m.Actions) > 0 {
		firstAction = plain.span(m.Actions[0].Summary)
	}
	cells := []string{m.Source, string(m.Unit), m.Today.String(), m.Best.String(), string(m.UsageSource)}
	return append(lists.Map(cells, plain.span), firstAction)
}
