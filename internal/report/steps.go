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
	column := 0
	for _, step := range steps {
		column = max(column, len(step.Stage)+2)
	}
	// A revert returns to a stage that it has left, so only adjacent steps of a stage are grouped.
	for _, stage := range lists.GroupAdjacent(steps, func(s plan.Step) plan.Stage { return s.Stage }) {
		label, previousSummary, evictions := string(stage[0].Stage), "", 0
		addLine := func(action plan.Action, body ...span) {
			actionCell := padded(actionStyles[action].of(string(action)), len(plan.Create)+1)
			l.page.wrap(slices.Concat([]span{spaces(2)}, padded(accent.of(label), column), actionCell), body...)
			label = ""
		}
		var hidden []plan.Step
		for _, same := range lists.GroupBy(stage, l.groupKey) {
			if same[0].Action != plan.Evict {
				addLine(same[0].Action, l.describeChange(same, previousSummary)...)
			} else if evictions++; evictions <= shownEvictions || l.showAll {
				addLine(plan.Evict, l.describeEvictions(same)...)
			} else {
				hidden = append(hidden, same...)
				continue
			}
			previousSummary = same[0].Summary
		}
		if len(hidden) > 0 {
			pods, workloads := phrase.Count(len(hidden), "more pod"), phrase.Count(evictions-shownEvictions, "workload")
			addLine(plan.Evict, plain.of(pods+" of "+workloads), faint.of("(--diff names them)"))
		}
	}
}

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
		return []span{plain.of(subject)}
	case previousSummary:
		return []span{plain.of(subject + ":"), faint.of("same as above")}
	}
	return []span{plain.of(subject + ":"), faint.of(first.Summary)}
}

func (l stepList) describeEvictions(same []plan.Step) []span {
	first := same[0]
	if first.Workload == first.Object {
		return []span{plain.of(first.Object.String())}
	}
	spans := []span{plain.of(fmt.Sprintf("%s of %s", phrase.Count(len(same), "pod"), first.Workload))}
	if l.showAll {
		spans = append(spans, faint.of("("+phrase.List(lists.Map(same, func(s plan.Step) string { return s.Object.Name }))+")"))
	}
	return spans
}
