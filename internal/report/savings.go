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
		indent := 3 + len(number)
		p.bullet(2, plain.of(number), good.of("Saves "+r.Unit.Count(a.Subscriptions)+"."), plain.of(a.Summary))
		for line := range strings.Lines(a.Advice) {
			p.paragraph(indent, faint.of(strings.TrimSpace(line)))
		}
		for _, line := range a.Script() {
			p.line(spaces(indent+2), accent.of(line))
		}
	}
	p.heading("Infra nodes")
	p.paragraph(2, plain.of(r.Move.Summary))
	if r.History != nil {
		addHistory(p, "History", r.History)
	}
	p.listSection("Notes", r.Notes)
	p.blankLine()
	p.paragraph(0, faint.of(r.Notice))
	return p.flush()
}

func addNeeds(p *page, unit savings.Unit, today, best savings.Need, balance *savings.Balance) {
	p.paragraph(0, bold.of(savings.Headline(unit, today, best)))
	p.blankLine()
	row := func(title string, n savings.Need) []span {
		return []span{faint.of(title), bold.of(n.String()), plain.of(phrase.Number(n.BillableNodes, "unknown")), plain.of(strconv.Itoa(n.Machines))}
	}
	titles := []span{plain.of(""), faint.of(strings.ToUpper(strings.ReplaceAll(string(unit), " ", "-")) + "S"), faint.of("BILLABLE"), faint.of("MACHINES")}
	p.table(2, [][]span{titles, row("today", today), row("at best", best)})
	for _, sentence := range balance.Sentences(unit) {
		p.blankLine()
		p.paragraph(2, plain.of(sentence))
	}
}

func addHistory(p *page, title string, h *history.History) {
	p.heading(title + ", " + h.String())
	p.paragraph(2, plain.of(h.Summary()))
	for _, period := range h.NotExempt {
		status := bad.of(period.Status)
		if period.Status != "billable" {
			status.style = caution
		}
		p.labeled(status, len("billable")+2, plain.of(period.Node+", "+period.String()+":"), faint.of(sentence(period.Reason)))
	}
	for _, gap := range h.Gaps {
		p.labeled(caution.of("no data"), len("billable")+2, plain.of(gap.String()))
	}
	p.paragraph(2, faint.of(h.Precision()))
}

// FleetSavings prints a row for each cluster, and the totals.
func (t Terminal) FleetSavings(f *savings.Fleet) error {
	p, totals := t.newPage(), f.Totals
	p.heading("Savings of " + phrase.Count(totals.Clusters+totals.Missing, "cluster"))
	addNeeds(p, totals.Unit, totals.Today, totals.Best, totals.Balance)
	p.list(totals.Caveats())
	if read := f.Ranked(); len(read) > 0 {
		p.blankLine()
		p.table(0, tableRows(read, func(m savings.Member) []span {
			first := faint.of("-")
			if len(m.Actions) > 0 {
				first = plain.of(m.Actions[0].Summary)
			}
			return []span{plain.of(m.Source), plain.of(string(m.Unit)), plain.of(m.Today.String()), plain.of(m.Best.String()), plain.of(string(m.UsageSource)), first}
		}, "CLUSTER", "UNIT", "TODAY", "AT BEST", "USAGE", "FIRST ACTION"))
		for _, m := range lists.Filter(read, func(m savings.Member) bool { return m.History != nil }) {
			addHistory(p, "History of "+m.Source, m.History)
		}
	}
	var left []string
	for _, m := range f.Clusters {
		if m.Error != "" {
			left = append(left, m.Source+" could not be read: "+m.Error)
		} else if m.SameAs != "" {
			left = append(left, m.Source+" is the same cluster as "+m.SameAs)
		}
	}
	p.listSection("Not counted", left)
	p.blankLine()
	p.paragraph(0, faint.of("Add -o html or -o json for every action of each cluster."), faint.of(f.Notice))
	return p.flush()
}
