package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// shownNamespaces is how many namespaces a plan lists without --diff. The limit applies only to pods that fit.
const shownNamespaces = 8

// addForecast has one entry for each namespace whose pods fit, and one for each workload whose pods may not.
func addForecast(p *page, pl *plan.Plan, showAll bool) {
	results := lists.Filter(pl.Forecast, func(r forecast.Result) bool { return r.Pods > 0 })
	if len(results) > 0 {
		p.heading("Forecast")
	}
	namespaces := lists.GroupBy(lists.Filter(results, forecast.Result.Fits), func(r forecast.Result) string { return r.Workload.Namespace })
	var hidden [][]forecast.Result
	if !showAll {
		namespaces, hidden = lists.Shorten(namespaces, shownNamespaces)
	}
	for _, group := range namespaces {
		names := lists.Map(group, func(r forecast.Result) string { return r.Workload.Name })
		p.bullet(2, symbolGood, plain.span(group[0].Workload.Namespace+": "+podsFit(group)), faint.span("("+listNames(names, showAll)+")"))
	}
	if len(hidden) > 0 {
		p.bullet(2, symbolGood, plain.span("other namespaces: "+podsFit(slices.Concat(hidden...))), faint.span("(--diff names them)"))
	}
	var notes []string
	workloadsWithNote := map[string][]string{}
	for _, r := range results {
		name := plain.span(r.Workload.Path() + ":")
		if r.Placed < r.Pods {
			p.bullet(2, symbolBad, name, bad.span(podsPending(r)), faint.span(whyPending(r, pl.Findings)))
		} else if r.Uncertain {
			p.bullet(2, symbolUnknown, name, caution.span(phrase.Count(r.Pods, "pod")+" may fit:"), faint.span(strings.Join(r.Notes, "; ")))
			continue
		}
		for _, note := range r.Notes {
			notes = lists.AppendUnique(notes, note)
			workloadsWithNote[note] = append(workloadsWithNote[note], r.Workload.Name)
		}
	}
	for _, note := range notes {
		p.bullet(2, symbolUnknown, plain.span(phrase.ShortList(workloadsWithNote[note])+":"), faint.span(note))
	}
}

func podsPending(r forecast.Result) string {
	if r.Pods == 1 {
		return "its pod would stay Pending"
	}
	return fmt.Sprintf("%d of %d pods would stay Pending", r.Pods-r.Placed, r.Pods)
}

// whyPending returns the reasons why a workload's pods do not fit, unless a finding already gives them.
func whyPending(r forecast.Result, findings []plan.Finding) string {
	explains := func(f plan.Finding) bool {
		return f.Object == r.Workload && f.Rule == audit.PlacementUnschedulable.Name
	}
	if len(r.Reasons) == 0 || slices.ContainsFunc(findings, explains) {
		return ""
	}
	return "(" + strings.Join(reasonMessages(r), "; ") + ")"
}

func reasonMessages(r forecast.Result) []string {
	return lists.Map(r.Reasons, func(reason forecast.Reason) string { return reason.Message })
}

func podsFit(results []forecast.Result) string {
	pods, _ := countPods(results)
	return phrase.Count(pods, "pod") + " " + phrase.Plural(pods, "fits", "fit")
}

func countPods(results []forecast.Result) (pods, placed int) {
	for _, r := range results {
		pods += r.Pods
		placed += r.Placed
	}
	return pods, placed
}

// forecastClause sums up the forecast as the last clause of the verdict.
func forecastClause(results []forecast.Result) string {
	switch pods, placed := countPods(results); {
	case pods == 0:
		return ""
	case placed < pods:
		return fmt.Sprintf(", but only %d of %s will schedule", placed, phrase.Count(pods, "pod"))
	case slices.ContainsFunc(results, func(r forecast.Result) bool { return r.SizeUnknown }):
		return ", but the size of the new machines is not known, so the pods may not fit"
	case slices.ContainsFunc(results, func(r forecast.Result) bool { return r.Uncertain }):
		return ", but a pod may stay Pending, depending on the scheduler's choices"
	case pods == 1:
		return ", and the one pod fits"
	default:
		return fmt.Sprintf(", and all %d pods fit", pods)
	}
}
