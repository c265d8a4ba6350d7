package planner

import (
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// poolOwner starts the owner's name in the undo record of what was changed for a pool.
const poolOwner = "pool/"

// planNodes brings up all pools at once, since machines take minutes.
func (m *maker) planNodes() {
	m.planReprieves()
	m.begin(StageNodes, "")
	for _, p := range m.layout.Pools {
		if !m.frozen {
			m.markPool(p)
		}
		m.noteRoleValues(p)
		for _, set := range p.Sets {
			if set.Existing == nil {
				m.createSet(set)
			} else {
				m.retryFailed(p, set)
			}
		}
		for _, n := range filter.Where(p.Members, m.joining) {
			m.sim.RemoveNode(n.Name)
		}
		for _, model := range m.coming[p] {
			m.addNode(model)
		}
		m.wait(m.poolGate(p))
	}
	m.planRelease()
	for _, p := range m.layout.Pools {
		if !m.movesFirst(p) {
			m.planReplacements(StageNodes, p)
		}
	}
}

// markPool gives what exists of a pool its labels, and the taints that throw nothing out.
func (m *maker) markPool(p *pool.Pool) {
	due := earlyTaints(p)
	for _, h := range m.holders(p, m.recording) {
		changes := slices.Concat(h.lacks(p, due), m.leftByOthers(p, h), m.stamp(p, h))
		switch o := h.object.(type) {
		case *corev1.Node:
			changes = append(changes, m.nodeOnly(p, h)...)
		case *machinev1.MachineSet:
			changes = append(changes, m.growing(p, o.Name)...)
		}
		m.patch(h.kind, h.object, poolOwner+p.Name, "", changes...)
		if n, ok := h.object.(*corev1.Node); ok {
			m.predictMarks(p, n, due)
			m.forecastUnsealed(n)
		}
	}
}

// noteRoleValues names the nodes that a component which moves will not use, because their infra label has another value.
func (m *maker) noteRoleValues(p *pool.Pool) {
	unselected := filter.Where(m.nodesOf(p), func(n *corev1.Node) bool { return !matches(p.Selector, n) })
	if len(unselected) > 0 && !p.IsStorage() {
		m.note("The infra label has another value on %s, which is kept. Components that move select %s, and so do not run there. "+
			"To use every node, name them all with --nodes or in the layout.", phrase.Some(phrase.Names(unselected)), p.Selector)
	}
}

// predictMarks accounts for the labels and taints that a Node gets from its Machine, without a step of ours.
func (m *maker) predictMarks(p *pool.Pool, n *corev1.Node, due []corev1.Taint) {
	n = latest(m.builder, n)
	missing := filter.Where(p.Missing(n.Spec.Taints), func(t corev1.Taint) bool { return slices.Contains(due, t) })
	if len(missing) > 0 || !matches(p.LabelsFor(n.Labels), n) {
		n = n.DeepCopy()
		n.Labels, n.Spec.Taints = labels.Merge(n.Labels, p.LabelsFor(n.Labels)), pool.WithTaints(n.Spec.Taints, missing)
		m.predict(n)
	}
}

// earlyTaints returns the pool's taints apart from NoExecute ones, which wait until the components tolerate them.
func earlyTaints(p *pool.Pool) []corev1.Taint {
	return filter.Where(p.Taints, func(t corev1.Taint) bool { return !isNoExecute(t) })
}

func isNoExecute(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoExecute }

// standIns returns NoSchedule twins for a pool that has only NoExecute taints. They keep evicted pods from coming back
// until the real ones are added.
func standIns(p *pool.Pool) []corev1.Taint {
	if slices.ContainsFunc(earlyTaints(p), cluster.IsBlockingTaint) {
		return nil
	}
	twins := filter.Where(p.Taints, isNoExecute)
	for i := range twins {
		twins[i].Effect = corev1.TaintEffectNoSchedule
	}
	return twins
}

// nodeOnly returns the changes that a Node gets and its Machine does not.
func (m *maker) nodeOnly(p *pool.Pool, h holder) []edit.Change {
	var changes []edit.Change
	if slices.ContainsFunc(p.Missing(h.taints), func(t corev1.Taint) bool { return isNoExecute(t) && !h.inheritsTaint(t) }) {
		for _, twin := range standIns(p) {
			if !hasTaint(h.taints, twin) {
				changes = append(changes, h.taint(twin))
			}
		}
	}
	if !slices.ContainsFunc(p.Taints, isNoExecute) {
		// An interrupted run of another layout may have left it.
		changes = append(changes, h.without(nil, isSealing)...)
	}
	_, isWorker := h.labels[cluster.WorkerRole]
	_, weRemovedIt := m.recordOf(h.object).Find(h.labelsAt.Child(cluster.WorkerRole))
	if !isWorker && p.WorkerRole == v1alpha1.WorkerRoleKeep && (p.IsStorage() || weRemovedIt) {
		changes = append(changes, h.label(cluster.WorkerRole, ""))
	}
	return changes
}

// leftByOthers takes back what a node got as a member of another pool.
func (m *maker) leftByOthers(p *pool.Pool, h holder) []edit.Change {
	var changes []edit.Change
	for _, e := range m.recordOf(h.object).Fields {
		key, isLabel := labelKey(e.Field)
		wanted := p.NodeLabels.Has(key) || key == cluster.WorkerRole || key == cluster.LegacyRole ||
			slices.ContainsFunc(p.Taints, func(t corev1.Taint) bool { return h.taintsAt.Entry(t).Equal(e.Field) })
		if strings.HasPrefix(e.Owner, poolOwner) && e.Owner != poolOwner+p.Name && (isLabel || e.Taint != "") && !wanted {
			changes = append(changes, edit.Change{Field: e.Field, Value: e.Original})
		}
	}
	return changes
}

// stamp records the layout on a set, or on a node that was there when we came. A node that its set brought later has
// no record, which is how a revert knows that all its marks came from the set.
func (m *maker) stamp(p *pool.Pool, h holder) []edit.Change {
	if _, isMachine := h.object.(*machinev1.Machine); isMachine || !m.recording {
		return nil
	}
	if h.machine != nil && pool.NameOn(h.object) == "" {
		if set := m.s.MachineSet(cluster.MachineSetName(h.machine)); set != nil && pool.NameOn(set) != "" && m.layout.HasSet(set.Name) {
			return nil
		}
	}
	return []edit.Change{{Field: edit.Annotation(v1alpha1.PoolAnnotation), Value: m.layout.Record.For(p.Name), Unrecorded: true}}
}
