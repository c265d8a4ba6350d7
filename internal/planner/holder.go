package planner

import (
	"maps"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/pool"
)

// holder is an object that holds node labels and taints: a Node, its Machine, or the MachineSet behind that.
//
// The Machine API copies a set's template to a Machine once, and a Machine's labels and taints to its Node for ever,
// and it never removes any. So marks are added from the Node up, where each write is recorded before a controller makes
// it, and removed from the set down.
type holder struct {
	kind   cluster.Kind
	object cluster.Object

	labels             map[string]string
	taints             []corev1.Taint
	labelsAt, taintsAt edit.Field
	// nodeLabels are those of the Node that a Machine, or one of a set's Machines, stands behind.
	nodeLabels map[string]string
	// machine is a Node's Machine, if it has one.
	machine *machinev1.Machine
}

func (b *builder) holder(o cluster.Object) holder {
	switch o := latest(b, o).(type) {
	case *machinev1.MachineSet:
		h := specHolder(cluster.MachineSets, o, &o.Spec.Template.Spec, edit.At("spec", "template", "spec"))
		for _, n := range b.nodesOfSets([]*machinev1.MachineSet{o}) {
			h.nodeLabels = labels.Merge(n.Labels, h.nodeLabels)
		}
		return h
	case *machinev1.Machine:
		h := specHolder(cluster.Machines, o, &o.Spec, edit.At("spec"))
		if n := b.s.NodeOf(o); n != nil {
			h.nodeLabels = n.Labels
		}
		return h
	case *corev1.Node:
		return holder{
			kind: cluster.Nodes, object: o, labels: o.Labels, taints: o.Spec.Taints,
			labelsAt: edit.At("metadata", "labels"), taintsAt: edit.At("spec", "taints"), machine: b.s.MachineOf(o),
		}
	}
	return holder{object: o}
}

func specHolder(kind cluster.Kind, o cluster.Object, spec *machinev1.MachineSpec, at edit.Field) holder {
	return holder{kind: kind, object: o, labels: spec.Labels, taints: spec.Taints, labelsAt: at.Child("metadata", "labels"), taintsAt: at.Child("taints")}
}

// holdersOf returns the holders of some nodes and sets, from the Nodes up.
func (b *builder) holdersOf(nodes []*corev1.Node, sets []*machinev1.MachineSet, withMachines bool) []holder {
	var all []holder
	var machines []*machinev1.Machine
	for _, n := range nodes {
		all = append(all, b.holder(n))
		if m := b.s.MachineOf(n); m != nil && m.DeletionTimestamp == nil {
			machines = append(machines, m)
		}
	}
	for _, set := range sets {
		machines = filter.AppendNew(machines, b.s.MachinesOf(set.Name)...)
	}
	if withMachines {
		for _, m := range machines {
			all = append(all, b.holder(m))
		}
	}
	for _, set := range sets {
		all = append(all, b.holder(set))
	}
	return all
}

// holders returns a pool's holders, from the Nodes up. A node that is still joining gets its marks from its Machine, and
// one that the steps so far remove needs none.
func (m *maker) holders(p *pool.Pool, withMachines bool) []holder {
	var sets []*machinev1.MachineSet
	for _, set := range p.Sets {
		if set.Existing != nil {
			sets = append(sets, set.Existing)
		}
	}
	all := m.holdersOf(slices.DeleteFunc(slices.Clone(p.Members), m.joining), sets, withMachines)
	return slices.DeleteFunc(all, func(h holder) bool { return slices.Contains(m.deleted, cluster.RefOf(h.object)) })
}

// lacks returns the changes that give the holder the pool's labels, and those of its taints that are due.
func (h holder) lacks(p *pool.Pool, due []corev1.Taint) []edit.Change {
	var changes []edit.Change
	// A Machine takes its Node's value, which the Machine API would otherwise overwrite.
	wanted := p.LabelsFor(labels.Merge(h.nodeLabels, h.labels))
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if value, ok := h.labels[key]; (!ok || value != wanted[key]) && !h.inheritsLabel(key) {
			changes = append(changes, h.label(key, wanted[key]))
		}
	}
	for _, t := range p.Missing(h.taints) {
		if slices.Contains(due, t) && !h.inheritsTaint(t) {
			changes = append(changes, h.taint(t))
		}
	}
	return changes
}

// inheritsLabel reports whether the Machine decides the label, so that a write to the Node is needless or futile.
func (h holder) inheritsLabel(key string) bool {
	if h.machine == nil {
		return false
	}
	_, ok := h.machine.Spec.Labels[key]
	return ok
}

// inheritsTaint is inheritsLabel for a taint, whose value the Machine API never corrects.
func (h holder) inheritsTaint(t corev1.Taint) bool {
	return h.machine != nil && slices.Contains(h.machine.Spec.Taints, t) && !hasTaint(h.taints, t)
}

func (h holder) label(key, value string) edit.Change {
	return edit.Change{Field: h.labelsAt.Child(key), Value: value}
}

func (h holder) taint(t corev1.Taint) edit.Change {
	return edit.Change{Field: h.taintsAt.Entry(t), Value: t}
}

// without returns the changes that remove those of the labels and taints that the holder has.
func (h holder) without(keys []string, unwanted func(corev1.Taint) bool) []edit.Change {
	var changes []edit.Change
	for _, key := range keys {
		if _, ok := h.labels[key]; ok {
			changes = append(changes, edit.Change{Field: h.labelsAt.Child(key)})
		}
	}
	for _, t := range h.taints {
		if unwanted != nil && unwanted(t) {
			changes = append(changes, edit.Change{Field: h.taintsAt.Entry(t)})
		}
	}
	return changes
}

// hasTaint reports whether one of the taints has t's key and effect.
func hasTaint(taints []corev1.Taint, t corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(have corev1.Taint) bool { return have.MatchTaint(&t) })
}
