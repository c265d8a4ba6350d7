package htmlpage

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// shownSteps is how many steps of one stage are open at first.
const shownSteps = 8

type planView struct {
	*plan.Plan
	Cluster overview.Identity
	Banner  banner
	Picture picture
	Stages  []stageView
	Groups  []findingGroup
	Gaps    [][]finding.Unchecked
	Change  subscription.Change
}

type stageView struct {
	Stage plan.Stage
	// Later marks steps that this run leaves for another.
	Later bool
	folded[stepView]
}

type stepView struct {
	plan.Step
	// For names the component, which an object such as "Config.imageregistry cluster" does not.
	For string
}

func newPlanView(p *plan.Plan) planView {
	after := cmp.Or(p.After, p.Before)
	var newNodes []string
	for _, pool := range p.Pools {
		newNodes = append(newNodes, pool.NewNodes...)
	}
	v := planView{
		Plan:    p,
		Cluster: overview.Identify(p.Before),
		Picture: newPicture(overview.Of(after, &p.Layout), newNodes),
		Stages:  append(stages(p.Phases, false), stages([]plan.Phase{{Steps: p.Deferred}}, true)...),
		Groups:  groupFindings(p.Findings),
		Gaps:    byReason(p.Unchecked),
		Change:  subscription.Compare(p.Before, after, p.Layout.ExemptWorkloads),
	}
	v.Banner = v.verdict()
	v.Banner.Figures = v.figures(len(newNodes))
	return v
}

// stages keeps the steps in order: a revert comes back to a stage that it has left.
func stages(phases []plan.Phase, later bool) []stageView {
	var steps []stepView
	for _, phase := range phases {
		component := ""
		if phase.Stage == plan.StageAgents || phase.Stage == plan.StageComponents {
			component = phase.Title()
		}
		for _, step := range phase.Steps {
			steps = append(steps, stepView{step, component})
		}
	}
	var list []stageView
	for len(steps) > 0 {
		end := 1
		for end < len(steps) && steps[end].Stage == steps[0].Stage {
			end++
		}
		list, steps = append(list, stageView{steps[0].Stage, later, fold(steps[:end], shownSteps)}), steps[end:]
	}
	return list
}

func (v planView) verdict() banner {
	var b banner
	switch next := v.Next(); {
	case v.Blocked():
		b.Verdict = tag{bad, "Blocked"}
		b.Sentences = []string{phrase.Count(len(v.Blockers()), "finding") + " must be dealt with before this plan can be applied."}
	case len(v.Steps()) > 0:
		b.Verdict = tag{good, "Ready to apply"}
		b.Sentences = []string{"Nothing has been changed yet: this page shows the cluster as it will be."}
	case next != nil:
		b.Verdict = tag{warn, "Nothing to change, but not settled"}
		b.Sentences = []string{fmt.Sprintf("At the %s stage, %s.", next.Stage, next.Gate.Message)}
	default:
		b.Verdict = tag{good, "Nothing to change"}
	}
	if len(v.Removes) > 0 {
		names := make([]string, len(v.Removes))
		for i, r := range v.Removes {
			names[i] = r.Object.Name
		}
		b.Sentences = slices.Insert(b.Sentences, 0, fmt.Sprintf("This plan removes %s: %s.", phrase.Count(len(names), "machine"), phrase.List(names)))
	}
	doubtful := filter.Where(v.Forecast, func(r forecast.Result) bool { return !r.Fits() })
	switch {
	case slices.ContainsFunc(doubtful, func(r forecast.Result) bool { return r.SizeUnknown }):
		b.Sentences = append(b.Sentences, "The size of the new machines is not known, so the pods may not fit.")
	case slices.ContainsFunc(doubtful, func(r forecast.Result) bool { return r.Uncertain && r.Placed == r.Pods }):
		b.Sentences = append(b.Sentences, "A pod may stay Pending: that depends on the scheduler's choices.")
	}
	if n := v.cautions(); n > 0 {
		b.Sentences = append(b.Sentences, fmt.Sprintf("There %s %s to read.", be(n), phrase.Count(n, "warning")))
	}
	if len(v.Deferred) > 0 {
		b.Sentences = append(b.Sentences, fmt.Sprintf("The figures include %s left for a later run.", phrase.Count(len(v.Deferred), "step")))
	}
	if len(v.Unchecked) > 0 {
		b.Sentences = append(b.Sentences, "Some rules could not be checked.")
	}
	if b.Verdict.Tone == good && len(doubtful)+len(v.Unchecked)+len(v.Removes) > 0 {
		b.Verdict.Tone = warn
	}
	return b
}

// cautions counts the findings that matter but do not block: warnings, accepted risks and faults that were there before.
func (v planView) cautions() int {
	n := 0
	for _, f := range v.Findings {
		if !f.Blocks && f.Severity.AtLeast(finding.Warning) {
			n++
		}
	}
	return n
}

func (v planView) figures(newNodes int) []figure {
	var pods, placed, certain int
	for _, result := range v.Forecast {
		pods, placed = pods+result.Pods, placed+result.Placed
		if !result.Uncertain {
			certain += result.Placed
		}
	}
	scheduling := warn.when(certain < placed)
	if placed < pods {
		scheduling = bad
	}
	before, after := v.Change.Before, v.Change.After
	return []figure{
		{plain, "Steps", strconv.Itoa(len(v.Steps())), ""},
		{plain, "New nodes", strconv.Itoa(newNodes), ""},
		{scheduling, "Pods that will schedule", between(&certain, &placed), fmt.Sprintf("of %d", pods)},
		{plain, "Core-pairs after", between(after.CorePairs, after.CorePairsAtMost), now(between(before.CorePairs, before.CorePairsAtMost))},
		{plain, "Workers that could go", number(v.Change.RemovableWorkers), now(number(v.Change.RemovableBefore))},
	}
}

// now is the remark that sets a predicted figure beside today's.
func now(value string) string {
	if value == unknown {
		return ""
	}
	return "(" + value + " now)"
}
