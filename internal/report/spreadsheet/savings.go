package spreadsheet

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/savings"
)

// savingsRow is about a cluster, one of its actions, a period of its history, or the total. docs/savings.md explains the columns.
type savingsRow struct {
	source, clusterID, clusterName, kind, unit      string
	today, todayAtMost, best, saved, corePairsSaved string
	machinesAdded, summary, commands, nodes         string
	balance                                         savings.Balance
	from, to, usageSource                           string
}

// Users' spreadsheets depend on the order of the columns, so add new ones at the end.
var savingsColumns = []column[savingsRow]{
	{"source", func(r savingsRow) string { return r.source }},
	{"cluster_id", func(r savingsRow) string { return r.clusterID }},
	{"cluster_name", func(r savingsRow) string { return r.clusterName }},
	{"row", func(r savingsRow) string { return r.kind }},
	{"unit", func(r savingsRow) string { return r.unit }},
	{"needed_today", func(r savingsRow) string { return r.today }},
	{"needed_today_at_most", func(r savingsRow) string { return r.todayAtMost }},
	{"needed_at_best", func(r savingsRow) string { return r.best }},
	{"subscriptions_saved", func(r savingsRow) string { return r.saved }},
	{"core_pairs_saved", func(r savingsRow) string { return r.corePairsSaved }},
	{"machines_added_by_move", func(r savingsRow) string { return r.machinesAdded }},
	{"summary", func(r savingsRow) string { return r.summary }},
	{"commands", func(r savingsRow) string { return r.commands }},
	{"nodes", func(r savingsRow) string { return r.nodes }},
	{"from", func(r savingsRow) string { return r.from }},
	{"to", func(r savingsRow) string { return r.to }},
	{"usage_source", func(r savingsRow) string { return r.usageSource }},
	{"owned", func(r savingsRow) string { return phrase.NumberOr(r.balance.Owned, "") }},
	{"surplus_today", func(r savingsRow) string { return surplus(r.balance.SurplusToday) }},
	{"shortfall_today", func(r savingsRow) string { return shortfall(r.balance.SurplusToday) }},
	{"surplus_at_best", func(r savingsRow) string { return surplus(r.balance.SurplusAtBest) }},
	{"shortfall_at_best", func(r savingsRow) string { return shortfall(r.balance.SurplusAtBest) }},
	{"price", func(r savingsRow) string { return amount(r.balance.Price) }},
	{"saving_value", func(r savingsRow) string { return amount(r.balance.SavingValue) }},
}

// Savings writes a row for each cluster, followed by rows for its actions and its history. The last row has the totals.
func Savings(w io.Writer, f *savings.Fleet) error {
	var rows []savingsRow
	for _, m := range f.Clusters {
		if m.Error != "" {
			rows = append(rows, savingsRow{source: m.Source, kind: "cluster", summary: "The cluster could not be read: " + m.Error})
		}
		if m.Report != nil {
			rows = append(rows, clusterRows(m)...)
		}
	}
	t := f.Totals
	return write(w, savingsColumns, append(rows, savingsRow{
		kind: "total", unit: string(t.Unit), today: phrase.NumberOr(t.Today.Subscriptions, ""), todayAtMost: phrase.NumberOr(t.Today.SubscriptionsAtMost, ""),
		best: phrase.NumberOr(t.Best.Subscriptions, ""), balance: ptr.Deref(t.Balance, savings.Balance{}),
		summary: strings.Join(slices.Concat([]string{savings.Headline(t.Unit, t.Today, t.Best)}, t.Balance.Sentences(t.Unit), t.Caveats()), " "),
	}))
}

func clusterRows(m savings.Member) (rows []savingsRow) {
	add := func(r savingsRow) {
		r.source = m.Source
		r.clusterID = m.Cluster.ID
		r.clusterName = m.Cluster.Name
		r.unit = string(m.Unit)
		rows = append(rows, r)
	}
	add(savingsRow{
		kind: "cluster", today: phrase.NumberOr(m.Today.Subscriptions, ""), todayAtMost: phrase.NumberOr(m.Today.SubscriptionsAtMost, ""),
		best: phrase.NumberOr(m.Best.Subscriptions, ""), machinesAdded: strconv.Itoa(m.Move.MachinesAdded), usageSource: string(m.UsageSource),
		summary: savings.Headline(m.Unit, m.Today, m.Best) + " " + m.Move.Summary,
	})
	for _, a := range m.Actions {
		add(savingsRow{
			kind: "action", saved: strconv.Itoa(a.Subscriptions), corePairsSaved: strconv.Itoa(a.CorePairs),
			summary: strings.TrimSpace(a.Summary + " " + a.Advice), nodes: strings.Join(a.Nodes, " "),
			commands: strings.Join(a.Script(), " "),
		})
	}
	if h := m.History; h != nil {
		for _, p := range h.NotExempt {
			add(savingsRow{kind: p.Status, summary: p.Reason, nodes: p.Node, from: timestamp(p.From), to: timestamp(p.To)})
		}
		for _, gap := range h.Gaps {
			add(savingsRow{kind: "no-data", summary: h.Error, from: timestamp(gap.From), to: timestamp(gap.To)})
		}
	}
	return rows
}

// surplus and shortfall split a balance into two columns that are never negative, because a cell that begins with a minus
// could start a formula.
func surplus(balance *int) string {
	if balance == nil {
		return ""
	}
	return strconv.Itoa(max(0, *balance))
}

func shortfall(balance *int) string {
	if balance == nil {
		return ""
	}
	return surplus(new(-*balance))
}

func amount(value *float64) string {
	if value == nil {
		return ""
	}
	return strconv.FormatFloat(*value, 'f', -1, 64)
}
