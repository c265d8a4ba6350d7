package approval

import (
	"fmt"
	"slices"
	"strconv"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/redact"
)

// Scope is what an approved plan allows a run to do.
type Scope struct {
	// Removes has the Machines that may be removed.
	Removes []plan.Removal `json:"removes,omitempty"`
	Writes  []Write        `json:"writes"`
	// Evictions has the workloads whose pods may be evicted. Pods are not listed, because their names change.
	Evictions []cluster.Ref `json:"evictions"`
	// Machines maps each MachineSet that the plan writes to the Machines that it had when the plan was made. NodePools are not
	// listed here.
	Machines map[string][]string `json:"machines,omitempty"`

	// joining names the infra Machines and NodePools that had no Ready Node when the plan was made. The plan could not list the
	// steps for their Nodes, so those steps are allowed without being listed.
	joining sets.Set[string]
}

// masked returns a step with its credentials hidden. A saved plan is passed around for review and quoted in errors, so it
// approves that a credential is written, but does not hold its value.
func masked(step plan.Step) plan.Step {
	step.Body, step.Before = redact.MaskObject(step.Body), redact.MaskObject(step.Before)
	return step
}

func scopeOf(p *plan.Plan) Scope {
	sc := Scope{Removes: p.Removes, Writes: []Write{}, Evictions: []cluster.Ref{}, Machines: map[string][]string{}}
	drains := false
	for _, step := range p.Steps() {
		if step.Action == plan.Evict {
			sc.Evictions = append(sc.Evictions, step.Workload)
			continue
		}
		write := Write{Stage: step.Stage, Action: step.Action, Object: step.Object, Summary: step.Summary, Changes: changesOf(masked(step))}
		sc.Writes = append(sc.Writes, write)
		if write.Set["spec.unschedulable"] == true {
			drains = true
		}
		if step.Object.GroupKind() == cluster.MachineSets.GroupKind() {
			sc.Machines[step.Object.Name] = phrase.Names(p.Before.MachinesOf(step.Object.Name))
		}
	}
	// The scheduler decides which component pods are on a node by the time it is drained, so a plan with a drain approves
	// evictions for every workload in its forecast.
	if drains {
		for _, result := range p.Forecast {
			sc.Evictions = append(sc.Evictions, result.Workload)
		}
	}
	slices.SortFunc(sc.Evictions, cluster.Ref.Compare)
	sc.Evictions = slices.Compact(sc.Evictions)
	return sc
}

// ScopeOfShown returns the Scope of a plan that was shown on a terminal. Unlike a saved plan, it may be blocked, and it may
// resume an earlier run whose Machines have not joined the cluster yet.
func ScopeOfShown(p *plan.Plan) *Scope {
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
	for _, nodePool := range cluster.OwnNodePools(p.Before) {
		hasReadyNode := slices.ContainsFunc(p.Before.Nodes(), func(n *corev1.Node) bool {
			return n.Labels[cluster.NodePoolLabel] == nodePool.GetName() && cluster.NodeReady(n)
		})
		if nodePool.GetLabels()[v1alpha1.CreatedLabel] == "true" && !hasReadyNode {
			sc.joining.Insert(nodePool.GetName())
		}
	}
	return &sc
}

// Violations returns a clause for each thing that a plan does and the Scope does not allow.
func (sc *Scope) Violations(p *plan.Plan) []string {
	violations := sc.UnlistedRemovals(p)
	for _, step := range p.Steps() {
		why := sc.whyNotAllowed(masked(step))
		// The first release saved credentials in full, so a step may also match without being masked.
		if why != "" && sc.whyNotAllowed(step) != "" && !sc.onNewMachine(p.Before, step.Object) {
			violations = lists.AppendUnique(violations, why)
		}
	}
	return violations
}

// whyNotAllowed says why the Scope does not allow a step, or returns "" if it does.
func (sc *Scope) whyNotAllowed(step plan.Step) string {
	if step.Action == plan.Evict {
		if slices.ContainsFunc(sc.Evictions, func(w cluster.Ref) bool { return sameObject(w, step.Workload) }) {
			return ""
		}
		return fmt.Sprintf("evicting %s was not approved", step.Workload)
	}
	// Approval to delete a MachineConfigPool includes the patch that empties it first, which is needed if it still has a node.
	isConfigPool := step.Object.GroupKind() == cluster.MachineConfigPools.GroupKind()
	if isConfigPool && step.Action == plan.Patch && sc.hasWrite(plan.Delete, step.Object) {
		return ""
	}
	// On an object that the plan creates, oc-infra's annotations only record ownership, and they differ between releases.
	describe := Changes.descriptions
	if sc.hasWrite(plan.Create, step.Object) {
		describe = func(c Changes) sets.Set[string] { return c.withoutOurAnnotations().descriptions() }
	}
	writes := lists.Filter(sc.Writes, func(w Write) bool { return sameObject(w.Object, step.Object) })
	approved := sets.New[string]()
	for _, w := range writes {
		approved = approved.Union(describe(w.Changes))
	}
	sameAction, hasSameAction := lists.Find(writes, func(w Write) bool { return w.Action == step.Action })
	planned := describe(changesOf(step))
	extra := planned.Difference(approved)
	switch {
	case step.Action != plan.Patch && !hasSameAction:
		return fmt.Sprintf("the approved plan does not %s %s", step.Action, step.Object)
	case len(extra) > 0:
		return fmt.Sprintf("%s: the approved plan does not %s", step.Object, phrase.ShortList(sets.List(extra)))
	case step.Action == plan.Create:
		// A patch may do less than was approved, because an earlier run may have made a part of it. A create may not, because
		// a manifest with fewer fields makes a different object.
		if missing := describe(sameAction.Changes).Difference(planned); len(missing) > 0 {
			return fmt.Sprintf("%s: the run would no longer %s", step.Object, phrase.ShortList(sets.List(missing)))
		}
	}
	return ""
}

func (sc *Scope) hasWrite(action plan.Action, object cluster.Ref) bool {
	return slices.ContainsFunc(sc.Writes, func(w Write) bool { return w.Action == action && sameObject(w.Object, object) })
}

// onNewMachine reports whether an object is a new infra Machine of an approved MachineSet, that Machine's Node, the Node of an
// approved NodePool, or a pod on such a Node. A plan cannot know their names in advance, so the approval of the
// MachineSet or NodePool includes them.
func (sc *Scope) onNewMachine(s *cluster.Snapshot, ref cluster.Ref) bool {
	o := s.Get(ref)
	if pod, ok := o.(*corev1.Pod); ok {
		o = s.Get(cluster.Nodes.Ref("", pod.Spec.NodeName))
	}
	machine, _ := o.(*machinev1.Machine)
	if node, ok := o.(*corev1.Node); ok {
		if sc.inNewNodePool(s, node) {
			return true
		}
		machine = s.MachineOf(node)
	}
	return machine != nil && (sc.createdByPlan(machine) || sc.joining.Has(machine.Name))
}

// inNewNodePool reports whether a Node belongs to a NodePool that the approved plan creates, or that had no Ready Node then.
func (sc *Scope) inNewNodePool(s *cluster.Snapshot, node *corev1.Node) bool {
	name := node.Labels[cluster.NodePoolLabel]
	return slices.ContainsFunc(cluster.OwnNodePools(s), func(nodePool cluster.Object) bool {
		return nodePool.GetName() == name && (sc.hasWrite(plan.Create, cluster.RefOf(nodePool)) || sc.joining.Has(name))
	})
}

// createdByPlan reports whether an approved MachineSet has created an infra Machine since the plan was made.
func (sc *Scope) createdByPlan(machine *machinev1.Machine) bool {
	existing, approved := sc.Machines[cluster.MachineSetName(machine)]
	_, infra := machine.Spec.Labels[cluster.InfraRole]
	return approved && infra && !slices.Contains(existing, machine.Name)
}

// sameObject ignores the API version, which a cluster upgrade may change.
func sameObject(a, b cluster.Ref) bool { return a.GroupKind() == b.GroupKind() && a.Path() == b.Path() }

// UnlistedRemovals returns the violations that consist of removing a Machine that the Scope does not list.
func (sc *Scope) UnlistedRemovals(p *plan.Plan) []string {
	var violations []string
	for _, removal := range p.Removes {
		if !sc.listsRemoval(removal.Object) && !sc.isFromScaleUp(p.Before, removal.Object) {
			violations = append(violations, fmt.Sprintf("the approved plan does not remove %s", removal.Object))
		}
	}
	return violations
}

func (sc *Scope) listsRemoval(machine cluster.Ref) bool {
	if len(sc.Removes) > 0 {
		return slices.ContainsFunc(sc.Removes, func(r plan.Removal) bool { return sameObject(r.Object, machine) })
	}
	// Plans that the first release saved have no key "removes". They name the Machine only in this summary, which is therefore
	// part of the stored format.
	return slices.ContainsFunc(sc.Writes, func(w Write) bool { return w.Summary == "remove machine "+machine.Name })
}

// isFromScaleUp reports whether a Machine is new in a MachineSet that the approved plan creates or scales up.
func (sc *Scope) isFromScaleUp(s *cluster.Snapshot, ref cluster.Ref) bool {
	machine, ok := s.Get(ref).(*machinev1.Machine)
	if !ok || !sc.createdByPlan(machine) {
		return false
	}
	machineSet := cluster.MachineSets.Ref(machine.Namespace, cluster.MachineSetName(machine))
	return slices.ContainsFunc(sc.Writes, func(w Write) bool {
		// The number is an integer in a Scope that was just made, but a float64 in one that was read from a file.
		replicas, err := strconv.Atoi(toJSON(w.Set["spec.replicas"]))
		return sameObject(w.Object, machineSet) && err == nil && replicas > len(sc.Machines[machineSet.Name])
	})
}
