package component

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// Rollout is one workload's share of a Move.
type Rollout struct {
	// Current is the workload as it is, and Wanted as its operator will make it. For an instance that NeedsEviction,
	// Wanted shows what admission will add to the pods.
	Current, Wanted cluster.Workload
	// Restarts says that the pods will be replaced.
	Restarts bool

	part               PlacementField
	from, to           Placement
	taints             []corev1.Taint
	needsRestart, back bool
	// undone are the tolerations that we had written, on the way back.
	undone []corev1.Toleration
	// admitted is what the workload's namespace adds to the selectors of its pods.
	admitted labels.Set
}

// Rollouts predicts what the operator will do to each workload once it sees config, the edited object.
func (m Move) Rollouts(s *cluster.Snapshot, config cluster.Object) []Rollout {
	var rollouts []Rollout
	for i, part := range m.PlacementFields {
		for _, w := range part.ExistingWorkloads(s) {
			r := Rollout{
				Current: w, Wanted: w, part: part, from: m.From[i], to: m.To[i],
				taints: m.Target.Taints, needsRestart: m.NeedsEviction, back: m.undone != nil,
			}
			if m.taints != nil {
				r.taints = m.taints[i]
			}
			if r.back {
				r.undone = m.undone[i].Tolerations
			}
			if !m.NeedsEviction {
				r.admitted, _, _ = s.DefaultSelector(w.Object.GetNamespace()) // The forecast reports a malformed one.
			}
			if r.Restarts = m.repins(i) || m.retolerates(i) || r.lags(s); r.Restarts {
				r.Wanted = r.render(config)
			}
			rollouts = append(rollouts, r)
		}
	}
	return rollouts
}

// lags reports whether the workload has yet to take up a placement that its object already has.
func (r Rollout) lags(s *cluster.Snapshot) bool {
	if !r.needsRestart {
		return !r.TemplateUpdated(&r.Current.Template.Spec)
	}
	return slices.ContainsFunc(s.PodsOf(r.Current.Ref()), func(p *corev1.Pod) bool { return !cluster.Terminating(p) && !r.PodUpdated(p) })
}

func (r Rollout) render(config cluster.Object) cluster.Workload {
	w, p, to := r.Current.Copy(), r.part, r.part.unset(r.Current, r.to)
	spec := &w.Template.Spec
	*spec = *p.withSelector(spec)
	switch {
	case p.Selector.IsZero():
	case !r.back && p.merges && len(r.to.Selector) == 0: // The template's selector comes from elsewhere.
	case r.needsRestart:
		spec.NodeSelector = labels.Merge(spec.NodeSelector, to.Selector)
	default:
		os, keep := spec.NodeSelector[corev1.LabelOSStable]
		spec.NodeSelector = labels.Merge(to.Selector, nil)
		if keep && p.merges {
			spec.NodeSelector[corev1.LabelOSStable] = os
		}
	}
	gone := func(t corev1.Toleration) bool {
		return has(r.from.Tolerations, t) && !has(p.shared, t)
	}
	switch {
	case p.AppendsTolerations:
		spec.Tolerations = union(slices.DeleteFunc(spec.Tolerations, gone), to.Tolerations)
	case len(to.Tolerations) > 0:
		spec.Tolerations = slices.Clone(to.Tolerations)
	default:
		spec.Tolerations = slices.DeleteFunc(spec.Tolerations, gone)
	}
	if r.back {
		spec.Tolerations = slices.DeleteFunc(spec.Tolerations, r.added)
	}
	if p.Render != nil {
		p.Render(w.Template, config)
	}
	return w
}

// TemplateUpdated reports whether a pod template has the wanted placement. Some operators add the operating system to the
// selector, or tolerations of their own. The templates of an instance that NeedsEviction have nothing to follow.
func (r Rollout) TemplateUpdated(spec *corev1.PodSpec) bool {
	if r.needsRestart {
		return true
	}
	if spec = r.part.withSelector(spec); r.back {
		return r.returned(spec, nil)
	}
	if r.to.Selector != nil {
		have, want := maps.Clone(spec.NodeSelector), maps.Clone(r.to.Selector)
		delete(want, corev1.LabelOSStable)
		maps.DeleteFunc(have, func(key, _ string) bool {
			return key == corev1.LabelOSStable || r.part.merges && !want.Has(key) && !r.from.Selector.Has(key)
		})
		if !labels.Equals(have, want) {
			return false
		}
	}
	return !slices.ContainsFunc(r.taints, func(t corev1.Taint) bool { return !covers(spec.Tolerations, t) })
}

// PodUpdated is TemplateUpdated for a pod, to whose selector admission may have added.
func (r Rollout) PodUpdated(pod *corev1.Pod) bool {
	spec := r.part.withSelector(&pod.Spec)
	if r.back {
		return r.returned(spec, r.admitted)
	}
	return r.to.Selector.AsSelectorPreValidated().Matches(labels.Set(spec.NodeSelector)) &&
		len(cluster.Untolerated(r.taints, spec.Tolerations)) == 0
}

func has(list []corev1.Toleration, t corev1.Toleration) bool {
	return slices.ContainsFunc(list, func(other corev1.Toleration) bool { return t.MatchToleration(&other) })
}

func union(list, more []corev1.Toleration) []corev1.Toleration {
	list = slices.Clone(list)
	for _, t := range more {
		if !has(list, t) {
			list = append(list, t)
		}
	}
	return list
}
