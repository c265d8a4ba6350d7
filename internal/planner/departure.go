package planner

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// nodeLinkLag is how long the Machine API may go on copying a mark to a Node from a Machine that has lost it. The records
// must outlast that, or the mark would stay for good.
const nodeLinkLag = 5 * time.Second

// departure is nodes and MachineSets that stop being infra. What we adopted is put back, and what we created is removed.
type departure struct {
	nodes            []*corev1.Node
	adopted, created []*machinev1.MachineSet
	// reverting says that a revert is the cause, and not a change to the layout.
	reverting bool
}

// departing returns all that carries a pool's record, apart from what stays.
// A revert, which passes nil, keeps nothing, and so needs no readable record to know that a MachineSet is to go.
func (b *builder) departing(stays func(cluster.Object) bool) departure {
	d := departure{reverting: stays == nil}
	if d.reverting {
		stays = func(cluster.Object) bool { return false }
	}
	recorded := func(o cluster.Object) bool {
		return pool.NameOn(o) != "" || d.reverting && (pool.IsCreated(o) || hasLayout(o)) || len(b.recordOf(o).Of(ofPool)) > 0
	}
	for _, set := range b.s.MachineSets() {
		switch {
		case !recorded(set) || stays(set) || slices.ContainsFunc(b.nodesOfSets([]*machinev1.MachineSet{set}), func(n *corev1.Node) bool { return stays(n) }):
		case pool.IsCreated(set):
			d.created = append(d.created, set)
		default:
			d.adopted = append(d.adopted, set)
		}
	}
	going := b.nodesOfSets(d.created)
	d.nodes = filter.AppendNew(b.s.NodesWhere(func(n *corev1.Node) bool {
		machine := b.s.MachineOf(n)
		return recorded(n) && !stays(n) && !slices.Contains(going, n) && (machine == nil || machine.DeletionTimestamp == nil)
	}), b.nodesOfSets(d.adopted)...)
	return d
}

func (d departure) isEmpty() bool { return len(d.nodes)+len(d.adopted)+len(d.created) == 0 }

func hasLayout(o cluster.Object) bool {
	_, ok := o.GetAnnotations()[v1alpha1.PoolAnnotation]
	return ok
}

func (b *builder) nodesOfSets(sets []*machinev1.MachineSet) []*corev1.Node {
	var nodes []*corev1.Node
	for _, set := range sets {
		for _, machine := range b.s.MachinesOf(set.Name) {
			if n := b.s.NodeOf(machine); n != nil {
				nodes = append(nodes, n)
			}
		}
	}
	return nodes
}

// Kinds of entry in the undo record of a Node, Machine or MachineSet.
func ofPool(e edit.Entry) bool  { return strings.HasPrefix(e.Owner, poolOwner) }
func isTaint(e edit.Entry) bool { return ofPool(e) && e.Taint != "" }
func isWorkerRole(e edit.Entry) bool {
	key, _ := labelKey(e.Field)
	return ofPool(e) && key == cluster.WorkerRole && e.Applied == nil
}
func isOtherMark(e edit.Entry) bool {
	return ofPool(e) && !isTaint(e) && !isWorkerRole(e) && !e.Equal(replicasAt)
}

// restoreMarks puts back some of what adoption changed, from the sets down.
func (b *builder) restoreMarks(stage Stage, name string, d departure, pick func(edit.Entry) bool) {
	b.begin(stage, name)
	for _, h := range slices.Backward(b.holdersOf(d.nodes, d.adopted, true)) {
		if slices.Contains(b.deleted, cluster.RefOf(h.object)) {
			continue
		}
		b.restore(h, pick)
		if n, ok := h.object.(*corev1.Node); ok && cluster.HasLabel(n, cluster.StorageLabel) && !cluster.HasLabel(latest(b, n), cluster.StorageLabel) {
			b.checkOSD(n)
		}
	}
	if slices.ContainsFunc(b.phase.Steps, func(step Step) bool { return step.Object.Kind == cluster.Machines.Kind }) {
		b.phase.SettleDelay = nodeLinkLag
	}
}

// originalReplicas returns what an adopted set goes back to. A number that someone has changed since stays.
func (b *builder) originalReplicas(set *machinev1.MachineSet) int32 {
	replicas := pool.Replicas(set)
	if e, ok := b.recordOf(set).Find(replicasAt); ok && reflect.DeepEqual(e.Applied, int64(replicas)) {
		b.failed(edit.Convert(e.Original, &replicas))
	}
	return replicas
}

func (b *builder) reprieveAdopted(d departure) {
	for _, set := range d.adopted {
		if b.originalReplicas(set) >= specReplicas(set) {
			b.reprieve(set)
		}
	}
}

// removeMachines takes away the machines that we added: all those of our own sets, and some of those that we scaled up.
func (b *builder) removeMachines(stage Stage, d departure) {
	for _, set := range d.adopted {
		if replicas := b.originalReplicas(set); replicas != specReplicas(set) {
			b.scaleDown(fmt.Sprintf("MachineSet %s goes back to the %s that it had before oc-infra", set.Name, phrase.Count(int(replicas), "replica")), stage, set, replicas, nil)
		} else if gate := b.shrinkGate(set); gate.State != Passed {
			b.begin(stage, "MachineSet "+set.Name)
			b.wait(gate)
		}
	}
	if len(d.created) == 0 {
		return
	}
	// Cordoned together, or a pod would be moved from one of these nodes to the next.
	b.begin(stage, "cordon")
	for _, n := range b.nodesOfSets(d.created) {
		b.cordon(n)
	}
	b.removeHealthChecks(stage, func(check *machinev1.MachineHealthCheck) bool {
		return !slices.ContainsFunc(b.s.MachineSets(), func(set *machinev1.MachineSet) bool {
			return !slices.Contains(d.created, set) && healthCheckName(pool.NameOn(set)) == check.Name
		})
	})
	for _, set := range d.created {
		b.scaleDown(b.deletionReason(set, d), stage, set, 0, nil)
		b.begin(stage, "delete "+set.Name)
		b.delete(cluster.MachineSets, set, "once it has no machine")
	}
}

// forgetMarks removes the pools' records. The Nodes are last, because theirs tell which of them came before their set's.
func (b *builder) forgetMarks(stage Stage, d departure) {
	b.begin(stage, "pool records")
	holders := b.holdersOf(d.nodes, d.adopted, true)
	for _, kind := range []cluster.Kind{cluster.Machines, cluster.MachineSets, cluster.Nodes} {
		for _, h := range holders {
			if h.kind.Kind == kind.Kind && !slices.Contains(b.deleted, cluster.RefOf(h.object)) {
				b.forget(h.kind, h.object, ofPool, edit.Change{Field: edit.Annotation(v1alpha1.PoolAnnotation), Unrecorded: true})
			}
		}
	}
}

func (m *maker) findLeaving() {
	if m.frozen {
		return
	}
	m.leaving = m.departing(func(o cluster.Object) bool {
		if _, isNode := o.(*corev1.Node); isNode {
			return m.layout.Of(o.GetName()) != nil
		}
		return m.layout.HasSet(o.GetName())
	})
}

// planRelease takes the labels off the nodes that leave, so that the components' pods leave them for good. They keep
// their taints until then.
func (m *maker) planRelease() {
	m.restoreMarks(StageNodes, "worker role of leaving nodes", m.leaving, isWorkerRole)
	m.restoreMarks(StageNodes, "labels of leaving nodes", m.leaving, isOtherMark)
}

func (m *maker) planDeparture() {
	m.restoreMarks(StageSeal, "taints of leaving nodes", m.leaving, isTaint)
	m.removeMachines(StageSeal, m.leaving)
	m.forgetMarks(StageSeal, m.leaving)
}
