package component

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Target is the pool to which an instance moves.
type Target struct {
	Selector labels.Set
	Taints   []corev1.Taint
	// Nodes are the pool's nodes, with the labels and taints that they will have.
	Nodes []*corev1.Node
	// OtherNodes are the nodes outside the pool.
	OtherNodes []*corev1.Node
	// Cluster is optional. If it is set, a field keeps its selector if that selector already confines its pods to Nodes.
	Cluster *cluster.Snapshot
	// DiscoveredPool says that the layout lists no nodes for the pool, so the pool is the infra nodes that already exist.
	DiscoveredPool bool
	// Named says that the layout has an entry for the instance.
	Named bool
	// Replicas, if set, is the number of routers to run on the pool.
	Replicas *int32
}

// Move holds an instance's current and desired placements. From[i] and To[i] are the values of PlacementFields[i].
type Move struct {
	Instance
	Target   Target
	From, To []Placement

	// taints[i] holds the target's taints that the tolerations of PlacementFields[i] must cover.
	taints [][]corev1.Taint
	// applied is set only by MoveBack. It holds the placements that oc-infra had written.
	applied []Placement
}

// MoveTo works out the placements that put the instance on the target or, for an agent, allow it to run on the target.
func (in Instance) MoveTo(t Target) (Move, error) {
	from, err := in.Placements()
	if err != nil {
		return Move{}, err
	}
	if in.relevantTaints != nil {
		t.Taints = in.relevantTaints(t)
	}
	m := Move{Instance: in, Target: t, From: from, To: make([]Placement, len(from)), taints: make([][]corev1.Taint, len(from))}
	for i, field := range in.PlacementFields {
		m.To[i], m.taints[i] = in.desiredPlacement(field, from[i], t)
	}
	m.dropIdleOnlyChanges()
	return m, nil
}

// desiredPlacement returns the new value of one field, and the target's taints that its tolerations must cover.
func (in Instance) desiredPlacement(field PlacementField, from Placement, t Target) (Placement, []corev1.Taint) {
	if to, taints, ok := in.keepSelector(field, from, t); ok {
		return to, taints
	}
	to := Placement{Tolerations: desiredTolerations(from.Tolerations, field.DefaultTolerations, t.Taints)}
	if !field.Selector.IsZero() {
		to.Selector = desiredSelector(from.Selector, t)
	}
	return to, t.Taints
}

// dropIdleOnlyChanges cancels the move's changes if they affect only fields that have no pods. If the object has to be edited
// anyway, the idle fields change too, so that their pods start on the pool if they are enabled later.
func (m *Move) dropIdleOnlyChanges() {
	idle := m.idleFields(m.Target)
	for i, from := range m.From {
		if m.fieldChanges(i) && (!idle[i] || from.UnsupportedSelector) {
			return
		}
	}
	for i, from := range m.From {
		if m.fieldChanges(i) {
			m.To[i] = Placement{Selector: from.Selector, Tolerations: from.Tolerations}
			m.taints[i] = nil
		}
	}
}

// desiredSelector returns the current selector if it already selects the target. Otherwise it returns the target's selector,
// plus each current term that all of the target's nodes match, or that the pods may need in order to run.
func desiredSelector(current labels.Set, t Target) labels.Set {
	if containsLabels(current, t.Selector) && (len(t.Nodes) == 0 || slices.ContainsFunc(t.Nodes, matchesSelector(current))) {
		return current
	}
	desired := maps.Clone(t.Selector)
	for key, value := range current {
		if desired.Has(key) || strings.HasPrefix(key, cluster.RolePrefix) || key == v1alpha1.PoolLabel {
			continue
		}
		matches := lists.Count(t.Nodes, matchesSelector(labels.Set{key: value}))
		isNodeFeature := key == "node.openshift.io/os_id" || strings.HasPrefix(key, "feature.node.kubernetes.io/")
		// An architecture or OS term is always kept, because the images may not run elsewhere. If no node of the target
		// matches the term, the forecast blocks the move.
		if matches == len(t.Nodes) || matches > 0 && isNodeFeature || isArchOrOSLabel(key) {
			desired[key] = value
		}
	}
	return desired
}

// desiredTolerations adds {key: KEY, operator: Exists} for each taint that the current list does not tolerate.
func desiredTolerations(current, defaults []corev1.Toleration, taints []corev1.Taint) []corev1.Toleration {
	desired := slices.Clone(current)
	if len(desired) == 0 {
		if toleratesForever(defaults, taints...) {
			return nil
		}
		desired = slices.Clone(defaults)
	}
	for _, taint := range taints {
		// Old OpenShift documentation showed a toleration with both "operator: Exists" and a value. It is removed, because
		// the API server rejects a pod that has it.
		desired = slices.DeleteFunc(desired, func(t corev1.Toleration) bool {
			return t.Key == taint.Key && t.Operator == corev1.TolerationOpExists && t.Value != ""
		})
		if !toleratesForever(desired, taint) {
			desired = append(desired, corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists})
		}
	}
	return desired
}

// Changes returns the edits that make the move. There are none if the instance is already in place.
func (m Move) Changes() []edit.Change {
	var changes []edit.Change
	for i, field := range m.PlacementFields {
		selector, tolerations := field.encode(m.To[i])
		if m.selectorChanges(i) {
			changes = append(changes, edit.Change{Field: field.Selector, Value: selector})
		}
		if m.tolerationsChange(i) {
			changes = append(changes, edit.Change{Field: field.Tolerations, Value: tolerations})
		}
	}
	if m.extraChanges != nil {
		changes = append(changes, m.extraChanges(m)...)
	}
	return append(changes, m.replicaChanges()...)
}

// ChangedFields returns the placement fields that the move changes.
func (m Move) ChangedFields() []PlacementField {
	var fields []PlacementField
	for i, field := range m.PlacementFields {
		if m.fieldChanges(i) {
			fields = append(fields, field)
		}
	}
	return fields
}

// ChangesSelector reports whether the move changes a node selector.
func (m Move) ChangesSelector() bool {
	for i := range m.PlacementFields {
		if m.selectorChanges(i) {
			return true
		}
	}
	return false
}

func (m Move) fieldChanges(i int) bool { return m.selectorChanges(i) || m.tolerationsChange(i) }

func (m Move) selectorChanges(i int) bool {
	return m.From[i].UnsupportedSelector || !maps.Equal(m.From[i].Selector, m.To[i].Selector)
}

func (m Move) tolerationsChange(i int) bool {
	return !equality.Semantic.DeepEqual(m.From[i].Tolerations, m.To[i].Tolerations)
}

// Term is one entry of a node selector.
type Term struct{ Key, Value string }

func (t Term) String() string { return strings.TrimSuffix(t.Key+"="+t.Value, "=") }

// SelectorTerms returns the terms of the current selectors that the move keeps in addition to the target's selector, and the terms
// that it drops.
func (m Move) SelectorTerms() (kept, dropped []Term) {
	for i := range m.PlacementFields {
		if !m.selectorChanges(i) {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(m.From[i].Selector)) {
			term := Term{Key: key, Value: m.From[i].Selector[key]}
			if value, ok := m.To[i].Selector[key]; !ok || value != term.Value {
				dropped = lists.AppendUnique(dropped, term)
			} else if !m.Target.Selector.Has(key) {
				kept = lists.AppendUnique(kept, term)
			}
		}
	}
	return kept, dropped
}

// MoveBack returns the move of a revert. restored is the instance's object with oc-infra's edits undone, or nil if the
// revert deletes the object. Use the result only for its Rollouts. The edits of a revert come from the undo record.
func (in Instance) MoveBack(restored cluster.Object) (Move, error) {
	from, err := in.Placements()
	if err != nil {
		return Move{}, err
	}
	to := make([]Placement, len(from))
	if restored != nil {
		restoredInstance := Instance{Object: restored, PlacementFields: in.PlacementFields}
		if to, err = restoredInstance.Placements(); err != nil {
			return Move{}, err
		}
	}
	in.extraChanges = nil
	applied, err := in.lastApplied()
	return Move{Instance: in, From: from, To: to, applied: applied}, err
}

// lastApplied returns the placements with the tolerations that oc-infra last wrote. It takes them from the undo record,
// because a revert that is resumed finds the object already restored.
func (in Instance) lastApplied() ([]Placement, error) {
	record, err := edit.RecordOf(in.Object)
	if err != nil {
		return nil, err
	}
	var changes []edit.Change
	for _, entry := range record.Fields {
		if slices.ContainsFunc(in.PlacementFields, func(f PlacementField) bool { return entry.Equal(f.Tolerations) }) {
			changes = append(changes, edit.Change{Field: entry.Field, Value: entry.Applied})
		}
	}
	result, err := edit.Apply(in.Object, in.Name, changes)
	if err != nil {
		return nil, err
	}
	if in.Object, err = in.Kind.FromMap(result.After); err != nil {
		return nil, err
	}
	return in.Placements()
}
