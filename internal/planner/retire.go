package planner

import (
	"cmp"
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// deleteMachineAnnotation makes a Machine the first that its set removes. Its value tells our marks from others'.
const deleteMachineAnnotation, deleteMachineMark = "machine.openshift.io/delete-machine", "oc-infra"

// deletionMark returns the key of the annotation that puts a Machine first, or "". The older one counts as much.
func deletionMark(machine *machinev1.Machine) string {
	for _, key := range []string{deleteMachineAnnotation, "machine.openshift.io/cluster-api-delete-machine"} {
		if machine.Annotations[key] != "" {
			return key
		}
	}
	return ""
}

// drainOwner owns a cordon in a Node's undo record, which tells it from an administrator's.
const drainOwner = "drain"

var (
	replacingAt     = edit.Annotation(v1alpha1.ReplacingAnnotation)
	unschedulableAt = edit.At("spec", "unschedulable")
	cordonTaint     = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
)

// planReplacements replaces the machines of the wrong size, one at a time: a new node comes up, the old one is drained,
// and only then does the set give it up.
func (m *maker) planReplacements(stage Stage, p *pool.Pool) {
	for _, set := range filter.Where(p.Sets, func(set pool.Set) bool { return set.Existing != nil }) {
		for _, machine := range m.toReplace(p, set) {
			replicas := pool.Replicas(latest(m.builder, set.Existing))
			m.begin(stage, "replacement for "+machine.Name)
			m.patch(cluster.MachineSets, set.Existing, "", "add a machine, to replace "+machine.Name,
				edit.Change{Field: replicasAt, Value: replicas + 1, Unrecorded: true}, edit.Change{Field: replacingAt, Value: machine.Name, Unrecorded: true})
			if len(m.phase.Steps) > 0 || m.joined(set.Name) <= int(replicas) {
				model := m.model(p, set.Name)
				m.addNode(model)
				m.checkRouterReplacement(p)
			}
			m.wait(m.poolGate(p))
			for _, mv := range filter.Where(m.movers, func(mv mover) bool { return mv.pool == p }) {
				m.concern(mv.Instance)
			}
			m.retire(stage, machine, replacedReason(p), edit.Change{Field: replicasAt, Value: replicas, Unrecorded: true})
		}
	}
}

// toReplace returns a set's machines of the wrong size, the one that is being replaced first.
func (m *maker) toReplace(p *pool.Pool, set pool.Set) []*machinev1.Machine {
	machines := m.expendableFirst(set.Existing, p)
	stale := filter.Where(machines, func(machine *machinev1.Machine) bool { return isStale(p, machine) && m.s.NodeOf(machine) != nil })
	switch {
	case len(stale) > 0 && p.IsStorage():
		m.note("Storage nodes are never replaced, so only new machines of pool %s get the new size.", p.Name)
		return nil
	case len(stale) > 0 && pool.IsAutoscaled(set.Existing):
		m.note("An autoscaler decides the replicas of MachineSet %s, so only its new machines get the new size.", set.Name)
		return nil
	}
	var first []*machinev1.Machine
	if name := set.Existing.Annotations[v1alpha1.ReplacingAnnotation]; name != "" && len(machines) > 0 {
		// If someone has deleted that machine meanwhile, the set still has one too many.
		first = []*machinev1.Machine{machines[max(0, slices.IndexFunc(machines, func(machine *machinev1.Machine) bool { return machine.Name == name }))]}
		stale = filter.Where(stale, func(machine *machinev1.Machine) bool { return machine != first[0] })
	}
	// Those that the set has given up, or is about to, need no replacement.
	spare := max(0, len(machines)-int(specReplicas(set.Existing))) + max(0, int(pool.Replicas(set.Existing)-set.Replicas))
	return append(first, stale[min(spare, len(stale)):]...)
}

// movesFirst reports whether a component has pods to change that are on the pool's nodes, or on none. If so, machines are
// replaced after it has: until then its evicted pods might not be admitted to the new nodes, and a drain would wait for
// the Pending ones.
func (m *maker) movesFirst(p *pool.Pool) bool {
	return slices.ContainsFunc(m.movers, func(mv mover) bool {
		move, err := mv.MoveTo(mv.target)
		return err == nil && !mv.Agent && slices.ContainsFunc(move.Rollouts(m.s, mv.Object), func(r component.Rollout) bool {
			return slices.ContainsFunc(m.s.PodsOf(r.Current.Ref()), func(pod *corev1.Pod) bool {
				changes := r.Restarts || !r.PodUpdated(pod) && !cluster.Terminating(pod)
				return changes && (pod.Spec.NodeName == "" || p.Has(pod.Spec.NodeName))
			})
		})
	})
}

func (m *maker) checkRouterReplacement(p *pool.Pool) {
	for _, mv := range m.movers {
		if mv.pool == p && mv.Disruption.LoadBalancerPorts != "" {
			m.raise(routerBackendsChange.On(mv.Ref(), "Its nodes are replaced, and the cluster does not manage what sends traffic to them.", finding.Advice(
				fmt.Sprintf("Have the balancer follow the nodes of pool %s on %s. Or raise the replicas first, add the new nodes to it, "+
					"and lower them again: machines of the old size go first.", p.Name, mv.Disruption.LoadBalancerPorts))))
		}
	}
}

// shrink lowers the replicas of one of a pool's MachineSets to what the layout asks for.
func (b *builder) shrink(stage Stage, set *machinev1.MachineSet, replicas int32, p *pool.Pool) {
	b.scaleDown(b.scaleDownReason(p), stage, set, replicas, p)
}

// scaleDown lowers a MachineSet's replicas, draining each machine before it goes. The pool may be nil.
func (b *builder) scaleDown(reason string, stage Stage, set *machinev1.MachineSet, replicas int32, p *pool.Pool) {
	b.begin(stage, "MachineSet "+set.Name)
	b.checkMachinesOfSeen(set)
	b.wait(b.shrinkGate(set))
	machines := b.expendableFirst(set, p)
	givenUp := max(0, len(machines)-int(specReplicas(set)))
	machines = filter.Where(machines[givenUp:], func(machine *machinev1.Machine) bool { return !slices.Contains(b.deleted, cluster.RefOf(machine)) })
	// Replacements that are only planned are the ones to stay.
	for left := min(specReplicas(latest(b, set)), int32(len(b.s.MachinesOf(set.Name)))); left > replicas && len(machines) > 0; machines = machines[1:] {
		left--
		b.retire(stage, machines[0], reason, edit.Change{Field: replicasAt, Value: left})
	}
	b.begin(stage, "replicas of "+set.Name)
	b.patch(cluster.MachineSets, set, poolOwner+pool.NameOn(set), "", edit.Change{Field: replicasAt, Value: replicas})
}

// expendableFirst returns a set's machines in the order in which to give them up. Marking the first keeps it first.
func (b *builder) expendableFirst(set *machinev1.MachineSet, p *pool.Pool) []*machinev1.Machine {
	rank := func(machine *machinev1.Machine) int {
		n := b.s.NodeOf(machine)
		return slices.Index([]bool{
			deletionMark(machine) != "",
			n == nil,
			n != nil && !b.holdsData(n) && p != nil && isStale(p, machine),
			n != nil && !b.holdsData(n),
			true,
		}, true)
	}
	machines := b.s.MachinesOf(set.Name)
	slices.SortStableFunc(machines, func(x, y *machinev1.Machine) int {
		return cmp.Or(cmp.Compare(rank(x), rank(y)), y.CreationTimestamp.Compare(x.CreationTimestamp.Time))
	})
	return machines
}

// retire drains a machine's node, and then has its set give it up. The Machine API would drain it too, but only
// once the machine's deletion can no longer be called off.
func (b *builder) retire(stage Stage, machine *machinev1.Machine, reason string, lower edit.Change) {
	set := b.s.MachineSet(cluster.MachineSetName(machine))
	b.begin(stage, "drain "+machine.Name)
	if deletionMark(machine) == "" {
		b.patch(cluster.Machines, machine, "", "mark as the next to go", edit.Change{Field: edit.Annotation(deleteMachineAnnotation), Value: deleteMachineMark, Unrecorded: true})
	}
	b.checkHeldData(machine)
	if n := b.s.NodeOf(machine); n != nil {
		b.drain(n)
	}
	b.begin(stage, "remove "+machine.Name)
	b.addRemoval(machine, reason)
	b.patch(cluster.MachineSets, set, poolOwner+pool.NameOn(set), "remove machine "+machine.Name, lower, edit.Change{Field: replacingAt, Unrecorded: true})
	b.deleted = append(b.deleted, cluster.RefOf(machine))
}

// checkDeletionMarks blocks a set from shrinking while a machine that is to stay is marked to go: the set could take that
// one, undrained and whatever it holds.
func (b *builder) checkDeletionMarks() {
	goes := func(machine *machinev1.Machine) bool { return slices.Contains(b.deleted, cluster.RefOf(machine)) }
	for _, d := range b.drafts {
		for _, step := range d.Steps {
			if step.Object.Kind != cluster.MachineSets.Kind || !slices.ContainsFunc(b.s.MachinesOf(step.Object.Name), goes) {
				continue
			}
			b.phase = d
			for _, machine := range b.s.MachinesOf(step.Object.Name) {
				if key := deletionMark(machine); key != "" && !goes(machine) {
					b.raise(unsupportedCluster.On(cluster.RefOf(machine), "It is marked for deletion, so its set might remove it in place of the machine that was drained.", finding.Advice(
						"Delete it, or take the mark off:\n"+phrase.Command("oc", "-n", cluster.MachineNamespace, "annotate", "machines.machine.openshift.io", machine.Name, key+"-"))))
				}
			}
		}
	}
}

func (b *builder) cordon(n *corev1.Node) {
	b.patch(cluster.Nodes, n, drainOwner, "cordon", edit.Change{Field: unschedulableAt, Value: true})
}

func (b *builder) drain(n *corev1.Node) {
	b.cordon(n)
	leaves := func(pod *corev1.Pod) bool { return !cluster.IsDaemon(pod) && !cluster.IsStatic(pod) }
	movable := func(pod *corev1.Pod) bool {
		return leaves(pod) && !cluster.Tolerates(pod.Spec.Tolerations, cordonTaint)
	}
	for _, pod := range filter.Where(b.s.PodsOn(n.Name), func(pod *corev1.Pod) bool { return leaves(pod) && !movable(pod) }) {
		b.checkEviction(pod, b.s.Owner(pod))
		b.note("%s tolerates a cordon, so an evicted pod could come straight back. The Machine API evicts it when its machine goes.", b.s.Owner(pod))
	}
	b.evict(filter.Where(b.snapshot().PodsOn(n.Name), movable))
	b.sim.RemoveNode(n.Name)
	b.deleted = append(b.deleted, cluster.RefOf(n))

	// No kubelet will confirm that the pods have stopped, and a StatefulSet replaces them only once the Node is gone.
	if slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionUnknown
	}) {
		return
	}
	b.waitUntilGone(filter.Where(b.s.PodsOn(n.Name), func(pod *corev1.Pod) bool { return movable(pod) && !b.lingers(pod) }))
	// The node is the way back, so it stays until the pods that left it run elsewhere.
	for _, in := range filter.Where(b.instances, func(in component.Instance) bool { return !in.Agent && in.Object != nil && b.concerns[in.Ref()] }) {
		for _, w := range in.Workloads(b.s) {
			pods := filter.Where(b.s.PodsOf(w.Ref()), func(pod *corev1.Pod) bool { return !cluster.Terminating(pod) })
			if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return cluster.Unschedulable(pod) != "" }); i >= 0 {
				b.wait(stuck("pod %s cannot be scheduled: %s", cluster.RefOf(pods[i]).Path(), cluster.Unschedulable(pods[i])).WithFix(
					"To let it back onto the node that was being drained:\n" + phrase.Command("oc", "adm", "uncordon", n.Name)))
			} else if w.Ref().Kind != cluster.CronJobs.Kind && len(filter.Where(pods, cluster.PodReady)) < w.Replicas {
				b.wait(waiting("%s is not Ready yet", w.Ref()))
			}
		}
	}
}

// planReprieves comes before the components, which need the room.
func (m *maker) planReprieves() {
	m.begin(StageNodes, "reprieves")
	for _, p := range m.layout.Pools {
		for _, set := range p.Sets {
			if set.Existing != nil && set.Replicas >= pool.Replicas(set.Existing) && len(m.toReplace(p, set)) == 0 {
				m.reprieve(set.Existing)
			}
		}
	}
	m.reprieveAdopted(m.leaving)
}

// reprieve returns to service what an interrupted run was draining, in a set that is now to keep all its machines.
func (b *builder) reprieve(set *machinev1.MachineSet) {
	if b.shrinkGate(set).State != Passed {
		return
	}
	for _, machine := range b.s.MachinesOf(set.Name) {
		if n := b.s.NodeOf(machine); n != nil && len(b.recordOf(n).Of(ownedBy(drainOwner))) > 0 {
			b.patch(cluster.Nodes, n, "", "uncordon", edit.Change{Field: unschedulableAt, Unrecorded: true}, edit.DropEntries(b.recordOf(n), ownedBy(drainOwner)))
		}
		if machine.Annotations[deleteMachineAnnotation] == deleteMachineMark {
			b.patch(cluster.Machines, machine, "", "keep after all", edit.Change{Field: edit.Annotation(deleteMachineAnnotation), Unrecorded: true})
		}
	}
}
