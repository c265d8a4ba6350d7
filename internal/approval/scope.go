package approval

import (
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// Scope is what an approved plan lets a run do.
type Scope struct {
	// Removes has the Machines that may be removed.
	Removes []plan.Removal `json:"removes,omitempty"`
	Writes  []Write        `json:"writes"`
	// Evictions has the workloads whose pods may be evicted, whatever those are called by then.
	Evictions []cluster.Ref `json:"evictions"`
	// Machines has, for each MachineSet that is written, the Machines that it had already.
	Machines map[string][]string `json:"machines,omitempty"`

	// joining has the infra Machines whose Nodes the plan could not name yet.
	joining sets.Set[string]
}

func scopeOf(p *plan.Plan) Scope {
	sc := Scope{Removes: p.Removes, Writes: []Write{}, Evictions: []cluster.Ref{}, Machines: map[string][]string{}}
	drains := false
	for _, step := range p.Steps() {
		if step.Action == plan.Evict {
			sc.Evictions = append(sc.Evictions, step.Workload)
			continue
		}
		write := Write{step.Stage, step.Action, step.Object, step.Summary, changesOf(masked(step))}
		sc.Writes = append(sc.Writes, write)
		drains = drains || write.Set["spec.unschedulable"] == true
		if step.Object.GroupKind() == cluster.MachineSets.GroupKind() {
			sc.Machines[step.Object.Name] = phrase.Names(p.Before.MachinesOf(step.Object.Name))
		}
	}
	// Which of the components' pods are on a node when its turn comes to be drained is up to the scheduler.
	if drains {
		for _, result := range p.Forecast {
			sc.Evictions = append(sc.Evictions, result.Workload)
		}
	}
	slices.SortFunc(sc.Evictions, cluster.Ref.Compare)
	sc.Evictions = slices.Compact(sc.Evictions)
	return sc
}

// Shown returns the Scope of a plan that was shown on a terminal. It may be blocked, and may resume an earlier run whose
// machines are still to join.
func Shown(p *plan.Plan) *Scope {
	sc := scopeOf(p)
	sc.joining = sets.New[string]()
	for _, set := range p.Before.MachineSets() {
		for _, machine := range p.Before.MachinesOf(set.Name) {
			_, infra := machine.Spec.Labels[cluster.InfraRole]
			if n := p.Before.NodeOf(machine); infra && (n == nil || !cluster.NodeReady(n)) {
				sc.joining.Insert(machine.Name)
			}
		}
	}
	return &sc
}

// Exceeded returns the ways in which a plan goes beyond the Scope.
func (sc *Scope) Exceeded(p *plan.Plan) []string {
	reasons := sc.UnlistedRemovals(p)
	for _, step := range p.Steps() {
		if reason := sc.maskedObjection(step); reason != "" && !sc.onNewMachine(p.Before, step.Object) && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}

// objection says why the Scope does not list the step, or returns "".
func (sc *Scope) objection(step plan.Step) string {
	if step.Action == plan.Evict {
		if slices.ContainsFunc(sc.Evictions, func(w cluster.Ref) bool { return same(w, step.Workload) }) {
			return ""
		}
		return fmt.Sprintf("evicting %s was not approved", step.Workload)
	}
	// A MachineConfigPool is emptied before it is deleted if it still has a node, as while a Machine is being deleted.
	if step.Object.GroupKind() == cluster.MachineConfigPools.GroupKind() && step.Action == plan.Patch && sc.lists(plan.Delete, step.Object) {
		return ""
	}
	// Our annotations on an object that the plan creates only say whose it is, and releases differ in them.
	clausesOf := Changes.clauses
	if sc.lists(plan.Create, step.Object) {
		clausesOf = func(c Changes) sets.Set[string] { return c.withoutOurAnnotations().clauses() }
	}
	var first *Write
	approved := sets.New[string]()
	for i, w := range sc.Writes {
		if same(w.Object, step.Object) {
			approved = approved.Union(clausesOf(w.Changes))
			if first == nil && w.Action == step.Action {
				first = &sc.Writes[i]
			}
		}
	}
	clauses := clausesOf(changesOf(step))
	switch extra := clauses.Difference(approved); {
	case step.Action != plan.Patch && first == nil:
		return fmt.Sprintf("it does not %s %s", step.Action, step.Object)
	case len(extra) > 0:
		return fmt.Sprintf("%s: it does not %s", step.Object, phrase.Some(sets.List(extra)))
	case step.Action == plan.Create && !clauses.IsSuperset(clausesOf(first.Changes)):
		// A patch that does less has been partly made. A manifest that has less is another manifest.
		return fmt.Sprintf("%s: the run would no longer %s", step.Object, phrase.Some(sets.List(clausesOf(first.Changes).Difference(clauses))))
	}
	return ""
}

func (sc *Scope) lists(action plan.Action, object cluster.Ref) bool {
	return slices.ContainsFunc(sc.Writes, func(w Write) bool { return w.Action == action && same(w.Object, object) })
}

// onNewMachine reports whether an object is a Machine that an approved MachineSet has since made for a pool, its Node, or
// a pod on that. No plan can name these beforehand, so they are approved with the set.
func (sc *Scope) onNewMachine(s *cluster.Snapshot, ref cluster.Ref) bool {
	o := s.Get(ref)
	if pod, ok := o.(*corev1.Pod); ok {
		o = s.Get(cluster.Nodes.Ref("", pod.Spec.NodeName))
	}
	machine, _ := o.(*machinev1.Machine)
	if node, ok := o.(*corev1.Node); ok {
		machine = s.MachineOf(node)
	}
	return machine != nil && (sc.createdByPlan(machine) || sc.joining.Has(machine.Name))
}

func (sc *Scope) createdByPlan(machine *machinev1.Machine) bool {
	had, approved := sc.Machines[cluster.MachineSetName(machine)]
	_, infra := machine.Spec.Labels[cluster.InfraRole]
	return approved && infra && !slices.Contains(had, machine.Name)
}

// same leaves the API version out, which an upgrade may change.
func same(a, b cluster.Ref) bool { return a.GroupKind() == b.GroupKind() && a.Path() == b.Path() }
