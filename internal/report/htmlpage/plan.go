package htmlpage

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/result"
)

// shownSteps is how many steps of one stage are visible before the reader opens the rest.
const shownSteps = 8

type planView struct {
	*result.Plan
	Banner       banner
	NodeMap      nodeMap
	Stages       []stageView
	FindingsView findingsView
}

type stageView struct {
	Stage plan.Stage
	// Later is true for steps that are left for a later run.
	Later bool
	collapsible[stepView]
}

type stepView struct {
	plan.Step
	// For names the step's component, which is not obvious from an object such as "Config.imageregistry cluster".
	For string
}

func newPlanView(p *result.Plan, after overview.Overview) planView {
	newNodes := lists.FlatMap(p.Pools, func(pool plan.Pool) []string { return pool.NewNodes })
	v := planView{Plan: p, NodeMap: newNodeMap(after, newNodes), FindingsView: newFindingsView(p.Findings, p.Unchecked, p.Rules)}
	v.Stages = append(stageViews(p.Phases, false), stageViews([]plan.Phase{{Steps: p.Deferred}}, true)...)
	v.Banner = v.verdict()
	v.Banner.Figures = v.figures(len(newNodes))
	return v
}

// stageViews groups only adjacent steps, because a revert returns to a stage that it has left.
func stageViews(phases []plan.Phase, later bool) []stageView {
	var steps []stepView
	for _, phase := range phases {
		component := ""
		if phase.Stage == plan.StageAgents || phase.Stage == plan.StageComponents {
			component = phase.Title()
		}
		steps = append(steps, lists.Map(phase.Steps, func(s plan.Step) stepView { return stepView{s, component} })...)
	}
	return lists.Map(lists.GroupAdjacent(steps, func(s stepView) plan.Stage { return s.Stage }), func(stage []stepView) stageView {
		return stageView{stage[0].Stage, later, collapse(stage, shownSteps)}
	})
}

func (v planView) verdict() (b banner) {
	say := func(when bool, format string, args ...any) {
		if when {
			b.Sentences = append(b.Sentences, fmt.Sprintf(format, args...))
		}
	}
	say(len(v.Removes) > 0, "This plan removes %s: %s.", phrase.Count(len(v.Removes), "machine"), phrase.List(v.RemovedMachines()))
	switch next := v.Next(); {
	case v.Blocked():
		b.Verdict = tag{bad, "Blocked"}
		say(true, "%s must be resolved before this plan can be applied.", phrase.Count(len(v.Blockers()), "finding"))
	case len(v.Steps()) > 0:
		b.Verdict = tag{good, "Ready to apply"}
		say(true, "Nothing has been changed yet. This page shows the cluster as it will be.")
	case next != nil:
		b.Verdict = tag{warn, "Nothing to change, but not finished"}
		say(true, "At the %s stage, %s.", next.Stage, next.Gate.Message)
	default:
		b.Verdict = tag{good, "Nothing to change"}
	}
	mayNotFit := filter.Where(v.Forecast, func(r forecast.Result) bool { return !r.Fits() })
	sizeUnknown := slices.ContainsFunc(mayNotFit, func(r forecast.Result) bool { return r.SizeUnknown })
	say(sizeUnknown, "The size of the new machines is not known, so the pods may not fit.")
	say(!sizeUnknown && slices.ContainsFunc(mayNotFit, func(r forecast.Result) bool { return r.Uncertain && r.Placed == r.Pods }),
		"A pod may stay Pending, depending on the scheduler's choices.")
	// Accepted risks and errors that the plan did not cause are counted as warnings.
	warnings := filter.Count(v.Findings, func(f plan.Finding) bool { return !f.Blocks && f.Severity.AtLeast(finding.Warning) })
	say(warnings > 0, "There %s %s to read.", isOrAre(warnings), phrase.Count(warnings, "warning"))
	say(len(v.Deferred) > 0, "The figures include %s left for a later run.", phrase.Count(len(v.Deferred), "step"))
	say(len(v.Unchecked) > 0, "Some rules could not be checked.")
	if b.Verdict.Style == good && len(mayNotFit)+len(v.Unchecked)+len(v.Removes) > 0 {
		b.Verdict.Style = warn
	}
	return b
}

func (v planView) figures(newNodes int) []figure {
	var pods, placed, certain int
	for _, r := range v.Forecast {
		pods, placed = pods+r.Pods, placed+r.Placed
		if !r.Uncertain {
			certain += r.Placed
		}
	}
	scheduling := warn.when(certain < placed)
	if placed < pods {
		scheduling = bad
	}
	before, after := v.Subscription.Before, v.Subscription.After
	return []figure{
		{plain, "Steps", strconv.Itoa(len(v.Steps())), ""},
		{plain, "New nodes", strconv.Itoa(newNodes), ""},
		{scheduling, "Pods that will schedule", numberRange(&certain, &placed), fmt.Sprintf("of %d", pods)},
		{plain, "Core-pairs after", numberRange(after.CorePairs, after.CorePairsAtMost),
			today(numberRange(before.CorePairs, before.CorePairsAtMost))},
		{plain, "Removable workers", number(v.Subscription.RemovableWorkers), today(number(v.Subscription.RemovableBefore))},
	}
}

// today returns the remark that shows a figure's current value beside the predicted one.
func today(value string) string {
	if value == unknown {
		return ""
	}
	return "(" + value + " now)"
}
