package htmlpage

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/infranodes/oc-infra/internal/history"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/savings"
)

// Savings writes the page of what one cluster could save.
func Savings(w io.Writer, r *savings.Report) error { return write(w, "savings", newSavingsView(r)) }

// FleetSavings writes the page of what many clusters could save.
func FleetSavings(w io.Writer, f *savings.Fleet) error {
	t := f.Totals
	top := savingsBanner(t.Unit, t.Today, t.Best, t.Balance)
	top.Sentences = append(top.Sentences, t.Caveats()...)
	if t.Missing > 0 {
		top.Verdict.Style = warn
	}
	return write(w, "fleetSavings", struct {
		*savings.Fleet
		Banner banner
	}{f, top})
}

type savingsView struct {
	*savings.Report
	Banner banner
	// Bars show the need today, and after each action.
	Bars []needBar
}

// needBar has the lengths, in percent, of what is still needed and of what one action saves.
type needBar struct {
	Label         string
	Needed        int
	Length, Saved float64
}

func newSavingsView(r *savings.Report) savingsView {
	v := savingsView{Report: r, Banner: savingsBanner(r.Unit, r.Today, r.Best, r.Balance)}
	if len(r.Actions) == 0 || *r.Today.Subscriptions == 0 {
		return v
	}
	needed := *r.Today.Subscriptions
	percent := func(n int) float64 { return math.Round(float64(n)*1000/float64(*r.Today.Subscriptions)) / 10 }
	v.Bars = []needBar{{Label: "Today", Needed: needed, Length: 100}}
	for i, a := range r.Actions {
		needed -= a.Subscriptions
		v.Bars = append(v.Bars, needBar{
			Label: fmt.Sprintf("After action %d", i+1), Needed: needed, Length: percent(needed), Saved: percent(a.Subscriptions),
		})
	}
	return v
}

func savingsBanner(unit savings.Unit, today, best savings.Need, balance *savings.Balance) banner {
	saves := today.Subscriptions != nil && best.Subscriptions != nil && *best.Subscriptions < *today.Subscriptions
	b := banner{
		Verdict: tag{note, savings.Headline(unit, today, best)}, Sentences: balance.Sentences(unit),
		Figures: []figure{
			{plain, "Needed today", today.String(), string(unit) + "s"}, {good.when(saves), "Needed at best", best.String(), string(unit) + "s"},
			{plain, "Billable nodes at best", number(best.BillableNodes), "(" + number(today.BillableNodes) + " now)"},
			{plain, "Machines at best", strconv.Itoa(best.Machines), fmt.Sprintf("(%d now)", today.Machines)},
		},
	}
	if saves {
		b.Verdict.Style = good
	}
	if balance == nil {
		return b
	}
	if surplus := balance.SurplusToday; surplus != nil && *surplus < 0 {
		b.Verdict.Style = warn
		b.Figures = append(b.Figures, figure{bad, "Shortfall today", strconv.Itoa(-*surplus), ""})
	} else if surplus != nil {
		b.Figures = append(b.Figures, figure{plain, "Surplus today", strconv.Itoa(*surplus), ""})
	}
	if value := balance.SavingValue; value != nil {
		b.Figures = append(b.Figures, figure{good.when(saves), "Value of the saving", savings.Money(*value), ""})
	}
	return b
}

// timeline is one row of the chart of a history.
type timeline struct {
	Label string
	Marks []mark
}

// mark is a period on a timeline. Start and Length are in percent.
type mark struct {
	Style         style
	Start, Length float64
	Title         string
}

// timelines returns a row for the whole cluster, and one for each node that was not always exempt.
func timelines(h *history.History) []timeline {
	const minLength = 0.3 // A few minutes must still be visible among many days.
	percent := func(d time.Duration) float64 { return math.Round(float64(d)/float64(h.Length())*1e4) / 100 }
	newMark := func(s style, span history.Span, title string) mark {
		length := max(minLength, percent(span.Length()))
		start := min(percent(span.From.Sub(h.From)), 100-length)
		return mark{Style: s, Start: start, Length: length, Title: span.String() + ": " + title}
	}
	gaps := lists.Map(h.Gaps, func(gap history.Span) mark { return newMark(plain, gap, "no data") })
	row := func(label string, periods []history.Period) timeline {
		marks := lists.Map(periods, func(p history.Period) mark { return newMark(periodTag(p).Style, p.Span, p.Reason) })
		return timeline{Label: label, Marks: slices.Concat(gaps, marks)}
	}
	rows := []timeline{row("All nodes", h.NotExempt)}
	for _, periods := range lists.GroupBy(h.NotExempt, func(p history.Period) string { return p.Node }) {
		rows = append(rows, row(periods[0].Node, periods))
	}
	return rows
}

func periodTag(p history.Period) tag {
	if p.Status == "billable" {
		return tag{bad, p.Status}
	}
	return tag{warn, p.Status}
}
