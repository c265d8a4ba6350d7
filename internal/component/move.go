package component

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
)

// Move is the difference between where an instance is placed and where it should be. From and To go with PlacementFields.
type Move struct {
	Instance
	Target   Target
	From, To []Placement

	// taints holds, for each part, those of the target's taints that its own list of tolerations must cover.
	taints [][]corev1.Taint
	// undone is set for a move back, and holds what we had written.
	undone []Placement
}

// MoveTo works out the placement that puts the instance on the target or, for an agent, lets it run there.
func (in Instance) MoveTo(t Target) (Move, error) {
	from, err := in.Placements()
	if err != nil {
		return Move{}, err
	}
	if in.reach != nil {
		t.Taints = in.reach(t)
	}
	m := Move{Instance: in, Target: t, From: from, To: make([]Placement, len(from)), taints: make([][]corev1.Taint, len(from))}
	idle, needed := in.idleParts(t), false
	for i, part := range in.PlacementFields {
		var kept bool
		if m.To[i], m.taints[i], kept = in.keep(part, from[i], t); !kept {
			m.To[i], m.taints[i] = Placement{Tolerations: tolerationsFor(from[i].Tolerations, part.DefaultTolerations, t.Taints)}, t.Taints
			if !part.Selector.IsZero() {
				m.To[i].Selector = selectorFor(from[i].Selector, t)
			}
		}
		needed = needed || m.changes(i) && (!idle[i] || from[i].UnsupportedSelector)
	}
	// An idle part is placed along with the others, so that it starts in the right place. Alone, it is not worth a write.
	for i := range in.PlacementFields {
		if idle[i] && !needed && m.changes(i) {
			m.To[i], m.taints[i] = Placement{Selector: from[i].Selector, Tolerations: from[i].Tolerations}, nil
		}
	}
	return m, nil
}

// Changes returns the edits that make the move. There are none if the instance is in place.
func (m Move) Changes() []edit.Change {
	var changes []edit.Change
	for i, part := range m.PlacementFields {
		selector, tolerations := part.values(m.To[i])
		if m.repins(i) {
			changes = append(changes, edit.Change{Field: part.Selector, Value: selector})
		}
		if m.retolerates(i) {
			changes = append(changes, edit.Change{Field: part.Tolerations, Value: tolerations})
		}
	}
	if m.Extra != nil {
		changes = append(changes, m.Extra(m)...)
	}
	return changes
}

func (m Move) changes(part int) bool { return m.repins(part) || m.retolerates(part) }

// ChangedFields returns the parts whose placement changes.
func (m Move) ChangedFields() []PlacementField {
	var parts []PlacementField
	for i, part := range m.PlacementFields {
		if m.changes(i) {
			parts = append(parts, part)
		}
	}
	return parts
}

// Terms returns the selector terms that the move keeps beside the target's, and those that it drops.
func (m Move) Terms() (kept, dropped []Term) {
	for i := range m.PlacementFields {
		if !m.repins(i) {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(m.From[i].Selector)) {
			term := Term{key, m.From[i].Selector[key]}
			if value, ok := m.To[i].Selector[key]; !ok || value != term.Value {
				dropped = filter.AppendNew(dropped, term)
			} else if !m.Target.Selector.Has(key) {
				kept = filter.AppendNew(kept, term)
			}
		}
	}
	return kept, dropped
}

// Term is one entry of a node selector.
type Term struct{ Key, Value string }

func (t Term) String() string { return strings.TrimSuffix(t.Key+"="+t.Value, "=") }

func (m Move) repins(part int) bool {
	return m.From[part].UnsupportedSelector || !maps.Equal(m.From[part].Selector, m.To[part].Selector)
}

func (m Move) retolerates(part int) bool {
	return !equality.Semantic.DeepEqual(m.From[part].Tolerations, m.To[part].Tolerations)
}

// ChangesSelector reports whether any selector changes.
func (m Move) ChangesSelector() bool {
	for i := range m.PlacementFields {
		if m.repins(i) {
			return true
		}
	}
	return false
}
