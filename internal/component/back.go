package component

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

// MoveBack is the move to the placement in restored, which is the instance's object with our edits undone, or nil if
// undoing them deletes it. The object may be that one already. The Move is for its Rollouts: the undo record, and not
// Changes, says what to write.
func (in Instance) MoveBack(restored cluster.Object) (Move, error) {
	from, err := in.Placements()
	if err != nil {
		return Move{}, err
	}
	to := make([]Placement, len(from))
	if restored != nil {
		after := in
		after.Object = restored
		if to, err = after.Placements(); err != nil {
			return Move{}, err
		}
	}
	applied, err := in.applied()
	if err != nil {
		return Move{}, err
	}
	in.Extra = nil
	return Move{Instance: in, From: from, To: to, undone: applied}, nil
}

// applied returns the placements as we last wrote them, which the record still knows once the object is restored.
func (in Instance) applied() ([]Placement, error) {
	record, err := edit.RecordOf(in.Object)
	if err != nil {
		return nil, err
	}
	var changes []edit.Change
	for _, entry := range record.Fields {
		if slices.ContainsFunc(in.PlacementFields, func(p PlacementField) bool { return entry.Equal(p.Tolerations) }) {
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

// unset fills in what the operator does about the fields that a placement leaves empty.
func (p PlacementField) unset(w cluster.Workload, to Placement) Placement {
	var fallback Placement
	if p.fallback != nil {
		fallback = p.fallback(w)
	}
	if len(to.Selector) == 0 {
		to.Selector = fallback.Selector
	}
	if len(to.Tolerations) == 0 {
		to.Tolerations = union(p.DefaultTolerations, fallback.Tolerations)
	}
	return to
}

// returned reports whether a template or pod has the restored selector, and nothing that the move gave it. An
// operator's defaults vary too much between releases to be required.
func (r Rollout) returned(spec *corev1.PodSpec, admitted labels.Set) bool {
	if !r.part.Selector.IsZero() {
		want := maps.Clone(r.to.Selector)
		delete(want, corev1.LabelOSStable)
		if !want.AsSelectorPreValidated().Matches(labels.Set(spec.NodeSelector)) {
			return false
		}
		left := maps.Clone(spec.NodeSelector)
		maps.DeleteFunc(left, func(key, _ string) bool {
			return r.to.Selector.Has(key) || admitted.Has(key) || key == cluster.InfraRole && r.to.pinned
		})
		if labels.Set(left).Has(cluster.InfraRole) || labels.Set(left).Has(v1alpha1.PoolLabel) {
			return false
		}
		if r.part.AppendsTolerations && !r.needsRestart {
			return true // The operator may have the very same toleration of its own.
		}
	}
	return !slices.ContainsFunc(spec.Tolerations, r.added)
}

// added reports whether a toleration is one that a move added, and that is to go.
func (r Rollout) added(t corev1.Toleration) bool {
	ours := t == corev1.Toleration{Key: t.Key, Operator: corev1.TolerationOpExists}
	// An object that we created takes its record with it.
	known := t.Key == cluster.InfraRole || has(r.undone, t) && !has(r.part.DefaultTolerations, t)
	return ours && known && !has(r.to.Tolerations, t) && !has(r.part.shared, t)
}
