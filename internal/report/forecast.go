package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// shownNamespaces is how many namespaces, whose pods all fit, a short plan names.
const shownNamespaces = 8

// forecast gives one entry to each namespace whose pods fit, and one to each workload in doubt.
func (p *page) forecast(pl *plan.Plan, full bool) {
	results := filter.Where(pl.Forecast, func(r forecast.Result) bool { return r.Pods > 0 })
	if len(results) == 0 {
		return
	}
	p.heading("Forecast")
	namespaces := groupBy(filter.Where(results, forecast.Result.Fits), func(r forecast.Result) string { return r.Workload.Namespace })
	var rest []forecast.Result
	if !full && len(namespaces) > shownNamespaces+1 {
		namespaces, rest = namespaces[:shownNamespaces], slices.Concat(namespaces[shownNamespaces:]...)
	}
	for _, group := range namespaces {
		names := each(group, func(r forecast.Result) string { return r.Workload.Name })
		listed := phrase.Some(names)
		if full {
			listed = phrase.List(names)
		}
		p.bullet(2, markGood, plain.of(group[0].Workload.Namespace+": "+podsFit(group)), faint.of("("+listed+")"))
	}
	if len(rest) > 0 {
		p.bullet(2, markGood, plain.of("other namespaces: "+podsFit(rest)), faint.of("(--diff names them)"))
	}
	for _, r := range results {
		switch {
		case r.Placed < r.Pods:
			p.bullet(2, markBad, plain.of(r.Workload.Path()+":"), bad.of(pending(r)), faint.of(reasons(r, pl.Findings)))
		case r.Uncertain:
			p.bullet(2, markUnknown, plain.of(r.Workload.Path()+":"), caution.of(phrase.Count(r.Pods, "pod")+" may fit:"), faint.of(strings.Join(r.Notes, "; ")))
		}
	}
	p.forecastNotes(results)
}

func pending(r forecast.Result) string {
	if r.Pods == 1 {
		return "its pod would stay Pending"
	}
	return fmt.Sprintf("%d of %d pods would stay Pending", r.Pods-r.Placed, r.Pods)
}

// reasons says why pods do not fit, unless a finding does.
func reasons(r forecast.Result, findings []plan.Finding) string {
	told := func(f plan.Finding) bool {
		return f.Object == r.Workload && f.Rule == audit.PlacementUnschedulable.Name
	}
	if len(r.Reasons) == 0 || slices.ContainsFunc(findings, told) {
		return ""
	}
	return "(" + strings.Join(each(r.Reasons, func(reason forecast.Reason) string { return reason.Message }), "; ") + ")"
}

func podsFit(results []forecast.Result) string {
	pods := 0
	for _, r := range results {
		pods += r.Pods
	}
	if pods == 1 {
		return "1 pod fits"
	}
	return fmt.Sprintf("%d pods fit", pods)
}

// forecastNotes says each thing once, however many workloads it holds for.
func (p *page) forecastNotes(results []forecast.Result) {
	type note struct{ text, workload string }
	var notes []note
	for _, r := range filter.Where(results, func(r forecast.Result) bool { return !r.Uncertain || r.Placed < r.Pods }) {
		notes = append(notes, each(r.Notes, func(text string) note { return note{text, r.Workload.Name} })...)
	}
	for _, same := range groupBy(notes, func(n note) string { return n.text }) {
		p.bullet(2, markUnknown, plain.of(phrase.Some(each(same, func(n note) string { return n.workload }))+":"), faint.of(same[0].text))
	}
}
