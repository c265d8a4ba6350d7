package provider

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/pool"
)

// Level says whether a Target is a Node, the machine behind a Node, or a node group.
//
// The Machine API copies labels and taints from a MachineSet to a new Machine, and keeps copying them from a Machine to
// its Node. It never removes any. So labels and taints are added in the order of the levels, which records each original
// value before a controller overwrites it. They are removed in reverse, or the Machine API would copy them back.
type Level int

// The levels.
const (
	NodeLevel Level = iota
	MachineLevel
	GroupLevel
)

// Target is an object on which the labels and taints of nodes are set.
type Target struct {
	Level  Level
	Kind   cluster.Kind
	Object cluster.Object

	// Labels and Taints are the values of LabelsField and TaintsField.
	Labels                   labels.Set
	Taints                   []corev1.Taint
	LabelsField, TaintsField edit.Field

	// InheritedLabels and InheritedTaints are what the provider copies to a Node from its machine.
	InheritedLabels labels.Set
	InheritedTaints []corev1.Taint
	// Nodes are the nodes that a machine or a node group has made.
	Nodes []*corev1.Node
	// Group is the node group that made a Node or a machine, or nil.
	Group cluster.Object
}

// NodeTarget returns the Target of a Node that inherits nothing.
func NodeTarget(n *corev1.Node) Target {
	return Target{
		Level: NodeLevel, Kind: cluster.Nodes, Object: n, Labels: n.Labels, Taints: n.Spec.Taints,
		LabelsField: edit.At("metadata", "labels"), TaintsField: edit.At("spec", "taints"),
	}
}

// AddMissing returns the changes that give the target a pool's labels, and each of the pool's taints that is in taintsToAdd.
func (t Target) AddMissing(p *pool.Pool, taintsToAdd []corev1.Taint) []edit.Change {
	// A machine or node group gets a role label with the value that its Node already has. Any other value would be copied to
	// the Node, and overwrite the administrator's.
	current := t.Labels
	for _, n := range t.Nodes {
		current = labels.Merge(n.Labels, current)
	}
	var changes []edit.Change
	wanted := p.LabelsFor(current)
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		isSet := t.Labels.Has(key) && t.Labels[key] == wanted[key]
		if !isSet && !t.InheritedLabels.Has(key) {
			changes = append(changes, t.SetLabel(key, wanted[key]))
		}
	}
	for _, taint := range p.MissingTaints(t.Taints) {
		if slices.Contains(taintsToAdd, taint) && !t.WillInherit(taint) {
			changes = append(changes, t.SetTaint(taint))
		}
	}
	return changes
}

// WillInherit reports whether the provider is going to copy a taint to the Node. It does not if the Node has the taint
// with another value.
func (t Target) WillInherit(taint corev1.Taint) bool {
	return slices.Contains(t.InheritedTaints, taint) && !pool.HasTaint(t.Taints, taint)
}

// SetLabel returns the change that sets a label.
func (t Target) SetLabel(key, value string) edit.Change {
	return edit.Change{Field: t.LabelsField.Child(key), Value: value}
}

// SetTaint returns the change that sets a taint.
func (t Target) SetTaint(taint corev1.Taint) edit.Change {
	return edit.Change{Field: t.TaintsField.TaintField(taint), Value: taint}
}

// RemoveLabels returns the changes that remove the labels with these keys, if the target has them.
func (t Target) RemoveLabels(keys ...string) []edit.Change {
	var changes []edit.Change
	for _, key := range lists.Filter(keys, t.Labels.Has) {
		changes = append(changes, edit.Change{Field: t.LabelsField.Child(key)})
	}
	return changes
}

// RemoveTaints returns the changes that remove the unwanted taints.
func (t Target) RemoveTaints(unwanted func(corev1.Taint) bool) []edit.Change {
	var changes []edit.Change
	for _, taint := range lists.Filter(t.Taints, unwanted) {
		changes = append(changes, edit.Change{Field: t.TaintsField.TaintField(taint)})
	}
	return changes
}
