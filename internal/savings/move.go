package savings

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/adoption"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/removable"
)

var applyCommand = []string{"oc", "infra", "apply"}

// removeSpareWorkers adds the removal of the workers that the cluster does not need even without a move.
func (e *estimate) removeSpareWorkers() {
	e.removable = removable.Find(e.snapshot, e.Effective.ExemptWorkloads)
	if workers := e.removable.Workers; len(workers) > 0 {
		e.steps = append(e.steps, step{
			Action: Action{Summary: "Remove " + nameWorkers(workers) + "."},
			before: e.count(e.snapshot), after: e.count(e.snapshot, workers...), workers: workers, drainedFrom: e.snapshot,
		})
	}
}

// moveComponents adds the move of the layout's components, and then that of the products that the layout leaves out. Each is
// added only if it saves a subscription.
func (e *estimate) moveComponents() {
	beforeMove := e.snapshot
	p, flags, obstacle := e.planMove()
	if obstacle != "" {
		e.report.Move.Summary = "The worth of a move to infra nodes is not known. " + obstacle
		return
	}
	if len(p.Steps()) == 0 {
		e.report.Move.Summary = "The components are on infra nodes already."
	} else {
		e.addLayoutMove(p, flags)
	}
	if len(p.Suggested) > 0 {
		e.addProductsMove(beforeMove, p)
	}
}

// planMove returns the plan of the move and the flags that make oc infra apply carry it out, or else why there is no plan.
func (e *estimate) planMove() (p *plan.Plan, flags []string, obstacle string) {
	p, obstacle = makePlan(e.snapshot, planner.Options{Layout: e.Given})
	if hasLayout := e.Given != nil || len(e.Effective.Pools) > 0; obstacle == "" || hasLayout {
		return p, nil, obstacle
	}
	// A cluster that cannot create machines may still turn some of the remaining workers into infra nodes.
	nodes := proposeNodes(e.snapshot, e.removable.Workers)
	if len(nodes) == 0 {
		return nil, nil, obstacle
	}
	p, whyNotAdopted := makePlan(e.snapshot, planner.Options{Nodes: nodes})
	// Adopted nodes are lost to the applications, so the other workers must keep the same spare capacity as after a removal.
	if whyNotAdopted != "" || len(p.Pools[0].Components) == 0 || !removable.HasRoom(p.After, e.removable.Workers) {
		return nil, nil, obstacle
	}
	return p, []string{"--nodes", strings.Join(nodes, ",")}, ""
}

// addLayoutMove adds the action that applies a plan, and describes the move in the report.
func (e *estimate) addLayoutMove(p *plan.Plan, flags []string) {
	move := &e.report.Move
	added := addedNodes(p)
	move.MachinesAdded = len(added)
	for _, n := range added {
		move.CPUsAdded += int(n.Status.Capacity.Cpu().Value())
	}
	a := Action{Summary: "Move the components to infra nodes", Command: slices.Concat(applyCommand, flags)}
	if len(added) > 0 {
		a.Summary = "Add " + phrase.Count(len(added), "infra machine") + " and move the components there"
	}
	if risks := blockers(p); len(risks) > 0 {
		a.Command = nil
		a.Advice = fmt.Sprintf("First run `%s`, decide on the risks %s, and apply the plan.",
			phrase.Command(append([]string{"oc", "infra", "plan"}, flags...)...), phrase.List(risks))
	} else if warnings := newWarnings(p); len(warnings) > 0 {
		a.Advice = "The plan warns of " + phrase.List(warnings) + ", which `oc infra apply` explains before it asks."
	}
	move.Subscriptions = e.addMove(a, p)
	move.Summary = e.describeMove(added, p.After)
}

// addProductsMove adds the action that also moves the products which a plan suggests.
func (e *estimate) addProductsMove(s *cluster.Snapshot, p *plan.Plan) {
	layout := p.Layout.DeepCopy()
	layout.Components = map[string]v1alpha1.Component{}
	maps.Copy(layout.Components, p.Layout.Components)
	for _, name := range p.Suggested {
		layout.Components[name] = v1alpha1.Component{}
	}
	withProducts, obstacle := makePlan(s, planner.Options{Layout: layout})
	if obstacle != "" {
		return
	}
	e.addMove(Action{
		Summary: "Move " + phrase.List(p.Suggested) + " to infra nodes too",
		Advice: fmt.Sprintf("First name %s under components in the layout, and apply it. The infra nodes must be large enough, "+
			"which `oc infra plan` checks.", phrase.List(p.Suggested)),
	}, withProducts)
}

// addMove adds a plan and the removal of the workers that it frees, if together they save something. It returns that saving.
func (e *estimate) addMove(a Action, p *plan.Plan) int {
	alreadyRemoved := e.removable.Workers
	afterMove := removable.Find(p.After, e.Effective.ExemptWorkloads, alreadyRemoved...)
	if !sets.New(afterMove.Workers...).HasAll(alreadyRemoved...) {
		return 0
	}
	st := step{
		Action: a, before: e.count(e.snapshot, alreadyRemoved...), after: e.count(p.After, afterMove.Workers...), drainedFrom: p.After,
		workers: lists.Filter(afterMove.Workers, func(name string) bool { return !slices.Contains(alreadyRemoved, name) }),
	}
	exempted := lists.Filter(st.freed(), func(name string) bool { return p.After.Node(name) != nil && !slices.Contains(st.workers, name) })
	if len(exempted) > 0 {
		st.Summary += ", which makes " + phrase.ShortList(exempted) + " exempt"
	}
	if len(st.workers) > 0 {
		st.Summary += ", and then remove " + nameWorkers(st.workers)
	}
	st.Summary += "."
	saving := e.report.saving(st.before, st.after)
	if saving > 0 {
		e.steps = append(e.steps, st)
		e.snapshot = p.After
		e.removable = afterMove
	}
	return saving
}

func (e *estimate) describeMove(added []*corev1.Node, after *cluster.Snapshot) string {
	move := e.report.Move
	text := "The move to infra nodes adds no machine"
	if len(added) > 0 {
		types := lists.AppendUnique(nil, lists.Map(added, func(n *corev1.Node) string { return n.Labels[corev1.LabelInstanceTypeStable] })...)
		size := strings.Join(lists.Filter(append(types, phrase.Count(move.CPUsAdded, "CPU")+" in all"), func(s string) bool { return s != "" }), ", ")
		text = fmt.Sprintf("The move to infra nodes adds %s (%s)", phrase.Count(len(added), "machine"), size)
	}
	switch {
	case move.Subscriptions > 0:
		return text + ", and saves " + e.report.Unit.Count(move.Subscriptions) + "."
	case move.Subscriptions < 0:
		return text + ", and needs " + e.report.Unit.Count(-move.Subscriptions) + " more. `oc infra plan` says why."
	case after.WhyIncomplete(cluster.Pods, "") != "":
		return text + ". Its saving is not known, because not every pod was seen."
	}
	return text + ", and saves no subscription, because it lets no further worker be removed."
}

// makePlan returns a plan, unless something other than a risk blocks it. It then returns sentences that say why.
func makePlan(s *cluster.Snapshot, o planner.Options) (p *plan.Plan, obstacle string) {
	p, err := planner.Make(s, o)
	if err != nil {
		return nil, phrase.EndSentence("It cannot be planned: " + err.Error())
	}
	if f, blocked := lists.Find(p.Blockers(), func(f plan.Finding) bool { return !f.Risk }); blocked {
		return nil, fmt.Sprintf("Its plan is blocked by %s: %s `oc infra plan` says what to do.", f.Rule, f.Message)
	}
	return p, ""
}

// proposeNodes returns workers that could become infra nodes, other than those that are to be removed.
func proposeNodes(s *cluster.Snapshot, removed []string) []string {
	s = s.With(lists.Map(removed, func(name string) cluster.Object { return removable.Cordoned(s.Node(name)) })...)
	return lists.Map(planner.ProposeNodes(s, v1alpha1.InfraLayoutSpec{}).Nodes, func(n adoption.Node) string { return n.Name })
}

func blockers(p *plan.Plan) []string {
	return lists.AppendUnique(nil, lists.Map(p.Blockers(), func(f plan.Finding) string { return f.Rule })...)
}

func newWarnings(p *plan.Plan) (rules []string) {
	for _, f := range p.Findings {
		if !f.Existing && f.Severity == finding.Warning {
			rules = lists.AppendUnique(rules, f.Rule)
		}
	}
	return rules
}

func addedNodes(p *plan.Plan) []*corev1.Node {
	return p.After.NodesWhere(func(n *corev1.Node) bool { return p.Before.Node(n.Name) == nil })
}

func nameWorkers(workers []string) string {
	return phrase.Count(len(workers), "worker") + ": " + phrase.ShortList(workers)
}
