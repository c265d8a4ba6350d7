package report

import (
	"fmt"
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// shownEvictions is how many evicted workloads a plan lists without --diff.
const shownEvictions = 12

var actionStyles = map[plan.Action]style{plan.Create: good, plan.Patch: caution, plan.Evict: bad, plan.Delete: bad}

// stepList lists steps by stage. Steps that make the same change share a line.
type stepList struct {
	page           *page
	componentNames map[cluster.Ref]string
	showAll        bool
}

func (l stepList) add(title string, steps []plan.Step) {
	if len(steps) > 0 {
		l.page.heading(title)
	}
	stageColumn := 0
	for _, step := range steps {
		stageColumn = max(stageColumn, len(step.Stage)+2)
	}
	// A revert can visit a stage twice, so only adjacent steps of a stage are grouped.
	for _, stage := range lists.GroupAdjacent(steps, func(s plan.Step) plan.Stage { return s.Stage }) {
		l.addStage(stage, stageColumn)
	}
}

// addStage lists the steps of one stage, whose name is on the first line only.
func (l stepList) addStage(steps []plan.Step, stageColumn int) {
	label := string(steps[0].Stage)
	addLine := func(action plan.Action, body ...span) {
		actionCell := padded(actionStyles[action].span(string(action)), len(plan.Create)+1)
		l.page.wrap(slices.Concat([]span{spaces(2)}, padded(accent.span(label), stageColumn), actionCell), body...)
		label = ""
	}
	var previousSummary string
	var evictedWorkloads, hiddenPods int
	for _, same := range lists.GroupBy(steps, l.groupKey) {
		if same[0].Action == plan.Evict {
			evictedWorkloads++
			if evictedWorkloads > shownEvictions && !l.showAll {
				hiddenPods += len(same)
				continue
			}
			addLine(plan.Evict, l.describeEvictions(same)...)
		} else {
			addLine(same[0].Action, l.describeChange(same, previousSummary)...)
		}
		previousSummary = same[0].Summary
	}
	if hiddenPods > 0 {
		text := phrase.Count(hiddenPods, "more pod") + " of " + phrase.Count(evictedWorkloads-shownEvictions, "workload")
		addLine(plan.Evict, plain.span(text), faint.span("(--diff names them)"))
	}
}

// groupKey is equal for the steps that share a line: the evictions of one workload, or one change to objects of one kind.
func (l stepList) groupKey(step plan.Step) [4]string {
	if step.Action == plan.Evict {
		return [4]string{string(step.Action), step.Workload.String()}
	}
	return [4]string{string(step.Action), step.Object.Kind, step.Summary, l.componentNames[step.Object]}
}

func (l stepList) describeChange(same []plan.Step, previousSummary string) []span {
	first := same[0]
	subject := objectNames(lists.Map(same, func(s plan.Step) cluster.Ref { return s.Object }), l.showAll)
	if name := l.componentNames[first.Object]; name != "" {
		subject = fmt.Sprintf("%s (%s %s)", name, first.Object.KindName(), first.Object.Name)
	}
	switch first.Summary {
	case "":
		return []span{plain.span(subject)}
	case previousSummary:
		return []span{plain.span(subject + ":"), faint.span("same as above")}
	}
	return []span{plain.span(subject + ":"), faint.span(first.Summary)}
}

func (l stepList) describeEvictions(same []plan.Step) []span {
	first := same[0]
	if first.Workload == first.Object {
		return []span{plain.span(first.Object.String())}
	}
	spans := []span{plain.span(fmt.Sprintf("%s of %s", phrase.Count(len(same), "pod"), first.Workload))}
	if l.showAll {
		spans = append(spans, faint.span("("+phrase.List(lists.Map(same, func(s plan.Step) string { return s.Object.Name }))+")"))
	}
	return spans
}
