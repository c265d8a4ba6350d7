package htmlpage

import (
	"fmt"
	"slices"
	"strconv"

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
	Banner  banner
	NodeMap nodeMap
	Stages  []stageView
	// BlockersView has the findings that block the plan, and FindingsView the others.
	BlockersView, FindingsView findingsView
}

type stageView struct {
	Stage plan.Stage
	// Later is true for steps that are left for a later run.
	Later bool
	collapsible[stepView]
}

type stepView struct {
	plan.Step
	// Component names the step's component, which is not obvious from an object such as "Config.imageregistry cluster".
	Component string
}

func newPlanView(p *result.Plan, after overview.Overview) planView {
	newNodes := lists.FlatMap(p.Pools, func(pool plan.Pool) []string { return pool.NewNodes })
	v := planView{Plan: p, NodeMap: newNodeMap(after, newNodes, "")}
	notBlocking := lists.Filter(p.Findings, func(f plan.Finding) bool { return !f.Blocks })
	v.BlockersView = newFindingsView(p.Blockers(), nil, p.Rules, v.NodeMap)
	v.FindingsView = newFindingsView(notBlocking, p.Unchecked, p.Rules, v.NodeMap)
	// The page explains the rules of both views in one section.
	v.FindingsView.Rules = lists.AppendUnique(slices.Clone(v.BlockersView.Rules), v.FindingsView.Rules...)
	v.Stages = stageViews(p.Phases)
	for _, stage := range stageViews([]plan.Phase{{Steps: p.Deferred}}) {
		stage.Later = true
		v.Stages = append(v.Stages, stage)
	}
	v.Banner = v.verdict()
	v.Banner.Figures = v.figures(len(newNodes))
	return v
}

// stageViews groups only adjacent steps, because a revert can visit a stage twice.
func stageViews(phases []plan.Phase) []stageView {
	var steps []stepView
	for _, phase := range phases {
		component := ""
		if phase.Stage == plan.StageAgents || phase.Stage == plan.StageComponents {
			component = phase.Title()
		}
		steps = append(steps, lists.Map(phase.Steps, func(s plan.Step) stepView { return stepView{Step: s, Component: component} })...)
	}
	return lists.Map(lists.GroupAdjacent(steps, func(s stepView) plan.Stage { return s.Stage }), func(stage []stepView) stageView {
		return stageView{Stage: stage[0].Stage, collapsible: collapse(stage, shownSteps)}
	})
}

func (v planView) verdict() banner {
	verdict := v.Verdict()
	b := banner{Verdict: tag{good, verdict.Headline}, Sentences: verdict.Sentences}
	if v.Blocked() {
		b.Verdict.Style = bad
	} else if verdict.NeedsCare {
		b.Verdict.Style = warn
	}
	return b
}

var impactStyles = map[result.Impact]style{
	result.Restart: good, result.Interruption: note, result.Outage: bad, result.DataLoss: bad, result.ImpactUnknown: warn,
}

func impactTag(impact result.Impact) tag { return tag{impactStyles[impact], string(impact)} }

var diffLineStyles = map[byte]style{'+': good, '-': bad, '@': note}

func diffLine(line string) tag { return tag{diffLineStyles[line[0]], line} }

func (v planView) figures(newNodes int) []figure {
	var pods, placed, certain int
	for _, r := range v.Forecast {
		pods += r.Pods
		placed += r.Placed
		if !r.Uncertain {
			certain += r.Placed
		}
	}
	scheduling := warn.when(certain < placed)
	if placed < pods {
		scheduling = bad
	}
	before, after := v.Subscription.Before, v.Subscription.After
	counts := v.Counts()
	return []figure{
		{bad.when(counts.Errors > 0), "Errors", strconv.Itoa(counts.Errors), ""},
		{warn.when(counts.AcceptedRisks > 0), "Accepted risks", strconv.Itoa(counts.AcceptedRisks), ""},
		{warn.when(counts.Warnings > 0), "Warnings", strconv.Itoa(counts.Warnings), ""},
		{plain, "Steps", strconv.Itoa(len(v.Steps())), ""},
		{plain, "New nodes", strconv.Itoa(newNodes), ""},
		{scheduling, "Pods that will schedule", phrase.Range(&certain, &placed), fmt.Sprintf("of %d", pods)},
		{plain, "Core-pairs after", phrase.Range(after.CorePairs, after.CorePairsAtMost),
			currentValueRemark(phrase.Range(before.CorePairs, before.CorePairsAtMost))},
		{plain, "Removable workers", number(v.Subscription.RemovableWorkers), currentValueRemark(number(v.Subscription.RemovableBefore))},
	}
}

// currentValueRemark returns the remark that shows a figure's current value beside the predicted one.
func currentValueRemark(value string) string {
	if value == unknown {
		return ""
	}
	return "(" + value + " now)"
}
