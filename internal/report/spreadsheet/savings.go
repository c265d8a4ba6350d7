package spreadsheet

import (
	"io"
	"strconv"
	"strings"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/savings"
)

// savingsRow is about a cluster, one of its actions, or a period of its history. Each number is in only one row, so that a
// column can be summed.
type savingsRow struct {
	source, clusterID, clusterName, kind, unit      string
	today, todayAtMost, best, saved, corePairsSaved string
	machinesAdded, summary, commands, nodes         string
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
}

// Savings writes a row for each cluster, followed by rows for its actions and its history.
func Savings(w io.Writer, clusters []savings.Member) error {
	var rows []savingsRow
	for _, m := range clusters {
		if m.Error != "" {
			rows = append(rows, savingsRow{source: m.Source, kind: "cluster", summary: "The cluster could not be read: " + m.Error})
		}
		if m.Report == nil {
			continue
		}
		add := func(r savingsRow) {
			r.source, r.clusterID, r.clusterName, r.unit = m.Source, m.Cluster.ID, m.Cluster.Name, string(m.Unit)
			rows = append(rows, r)
		}
		add(savingsRow{
			kind: "cluster", today: phrase.Number(m.Today.Subscriptions, ""), todayAtMost: phrase.Number(m.Today.SubscriptionsAtMost, ""),
			best: phrase.Number(m.Best.Subscriptions, ""), machinesAdded: strconv.Itoa(m.Move.MachinesAdded), usageSource: string(m.UsageSource),
			summary: strings.Join(append([]string{savings.Headline(m.Unit, m.Today, m.Best), m.Move.Summary}, m.Balance.Sentences(m.Unit)...), " "),
		})
		for _, a := range m.Actions {
			add(savingsRow{
				kind: "action", saved: strconv.Itoa(a.Subscriptions), corePairsSaved: strconv.Itoa(a.CorePairs),
				summary: strings.TrimSpace(a.Summary + " " + a.Advice), nodes: strings.Join(a.Nodes, " "),
				commands: strings.Join(lists.Map(a.Commands(), func(argv []string) string { return phrase.Command(argv...) }), " && "),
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
	}
	return write(w, savingsColumns, rows)
}
