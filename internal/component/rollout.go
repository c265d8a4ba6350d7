package component

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// Rollout is the effect of a Move on one workload.
type Rollout struct {
	// Current is the workload as it is now, and Wanted is the workload as its operator will rewrite it. For an instance that
	// NeedsEviction, the template of Wanted shows what admission will add to the pods.
	Current, Wanted cluster.Workload
	// Restarts says that the pods will be replaced.
	Restarts bool

	field                   PlacementField
	from, to                Placement
	taints                  []corev1.Taint
	needsEviction, isRevert bool
	// appliedTolerations are the tolerations that oc-infra had written. They are set only for a revert.
	appliedTolerations []corev1.Toleration
	// namespaceSelector is what admission adds to the node selectors of the pods in the workload's namespace.
	namespaceSelector labels.Set
}

// Rollouts predicts what the operator will do to each workload once it reads config, which is the edited object.
func (m Move) Rollouts(s *cluster.Snapshot, config cluster.Object) []Rollout {
	var rollouts []Rollout
	for i, field := range m.PlacementFields {
		for _, w := range field.ExistingWorkloads(s) {
			r := Rollout{Current: w, Wanted: w, field: field, from: m.From[i], to: m.To[i], needsEviction: m.NeedsEviction}
			if m.applied != nil {
				r.isRevert = true
				r.appliedTolerations = m.applied[i].Tolerations
			} else if m.taints != nil {
				r.taints = m.taints[i]
			}
			if !m.NeedsEviction {
				// The error is dropped because the forecast reports a malformed default selector.
				r.namespaceSelector, _, _ = s.DefaultSelector(w.Object.GetNamespace())
			}
			r.Restarts = m.fieldChanges(i) || r.outOfDate(s)
			if r.Restarts {
				r.Wanted = r.predictWorkload(config)
			}
			r.Wanted = m.withRouterReplicas(s, r.Wanted, config)
			rollouts = append(rollouts, r)
		}
	}
	return rollouts
}

// outOfDate reports whether the workload still lacks a placement that the instance's object already has.
func (r Rollout) outOfDate(s *cluster.Snapshot) bool {
	if !r.needsEviction {
		return !r.TemplateUpdated(&r.Current.Template.Spec)
	}
	return slices.ContainsFunc(s.PodsOf(r.Current.Ref()), func(p *corev1.Pod) bool {
		return !cluster.Terminating(p) && !r.PodUpdated(p)
	})
}

func (r Rollout) predictWorkload(config cluster.Object) cluster.Workload {
	w := r.Current.Copy()
	field := r.field
	to := field.withDefaults(r.Current, r.to)
	spec := &w.Template.Spec
	*spec = *field.affinityToSelector(spec)
	switch {
	case field.Selector.IsZero():
		// An agent's selector never changes.
	case !r.isRevert && field.operatorMayAddPlacement && len(r.to.Selector) == 0:
		// The template's selector does not come from the field, so it stays.
	case r.needsEviction:
		spec.NodeSelector = labels.Merge(spec.NodeSelector, to.Selector)
	default:
		os, hasOS := spec.NodeSelector[corev1.LabelOSStable]
		spec.NodeSelector = labels.Merge(to.Selector, nil)
		if hasOS && field.operatorMayAddPlacement {
			spec.NodeSelector[corev1.LabelOSStable] = os
		}
	}
	spec.Tolerations = slices.DeleteFunc(spec.Tolerations, func(t corev1.Toleration) bool {
		return hasToleration(r.from.Tolerations, t) && !hasToleration(field.sharedTolerations, t)
	})
	if field.AppendsTolerations {
		spec.Tolerations = mergeTolerations(spec.Tolerations, to.Tolerations)
	} else if len(to.Tolerations) > 0 {
		spec.Tolerations = slices.Clone(to.Tolerations)
	}
	if r.isRevert {
		spec.Tolerations = slices.DeleteFunc(spec.Tolerations, r.removedByRevert)
	}
	if field.Render != nil {
		field.Render(w.Template, config)
	}
	return w
}

// TemplateUpdated reports whether a pod template has the wanted placement. It allows for operators that add an OS term or
// tolerations of their own. It is always true for an instance that NeedsEviction, whose templates never change.
func (r Rollout) TemplateUpdated(spec *corev1.PodSpec) bool {
	if r.needsEviction {
		return true
	}
	spec = r.field.affinityToSelector(spec)
	if r.isRevert {
		return r.reverted(spec, nil)
	}
	have, want := withoutOS(spec.NodeSelector), withoutOS(r.to.Selector)
	if r.field.operatorMayAddPlacement {
		addedByOperator := func(key, _ string) bool { return !want.Has(key) && !r.from.Selector.Has(key) }
		maps.DeleteFunc(have, addedByOperator)
	}
	return (r.to.Selector == nil || labels.Equals(have, want)) && toleratesForever(spec.Tolerations, r.taints...)
}

// PodUpdated reports whether a pod has the wanted placement. It allows for selector terms that admission has added.
func (r Rollout) PodUpdated(pod *corev1.Pod) bool {
	spec := r.field.affinityToSelector(&pod.Spec)
	if r.isRevert {
		return r.reverted(spec, r.namespaceSelector)
	}
	return containsLabels(spec.NodeSelector, r.to.Selector) && len(cluster.Untolerated(r.taints, spec.Tolerations)) == 0
}

// reverted reports whether a pod spec has the restored selector and nothing that the move added. It does not require the
// operator's default placement, which varies too much between releases.
func (r Rollout) reverted(spec *corev1.PodSpec, namespaceSelector labels.Set) bool {
	if !r.field.Selector.IsZero() {
		unexplainedTerms := maps.Clone(spec.NodeSelector)
		maps.DeleteFunc(unexplainedTerms, func(key, _ string) bool {
			return r.to.Selector.Has(key) || namespaceSelector.Has(key) || key == cluster.InfraRole && r.to.pinnedByOtherField
		})
		if !containsLabels(spec.NodeSelector, withoutOS(r.to.Selector)) || selectsInfra(unexplainedTerms) {
			return false
		}
		if r.field.AppendsTolerations && !r.needsEviction {
			return true // The operator may itself add the toleration that the move added, so its presence proves nothing.
		}
	}
	return !slices.ContainsFunc(spec.Tolerations, r.removedByRevert)
}

// removedByRevert reports whether the move added a toleration that nothing needs after the revert.
func (r Rollout) removedByRevert(t corev1.Toleration) bool {
	hasFormThatMoveWrites := t == corev1.Toleration{Key: t.Key, Operator: corev1.TolerationOpExists}
	// The infra toleration always counts as added, because deleting an object that oc-infra created deletes its undo record.
	added := t.Key == cluster.InfraRole || hasToleration(r.appliedTolerations, t) && !hasToleration(r.field.DefaultTolerations, t)
	return hasFormThatMoveWrites && added && !hasToleration(r.to.Tolerations, t) && !hasToleration(r.field.sharedTolerations, t)
}

// WhyIgnored says why the operator will not apply the new placement, as a clause about the instance's object, or
// returns "". The API server accepts such a placement, so a dry run does not reveal the problem.
func (r Rollout) WhyIgnored(s *cluster.Snapshot) string {
	switch {
	case r.to.UnsupportedSelector:
		return "its original node selector has an expression other than In with one value"
	case r.Current.Ref() == dnsDaemonSet:
		return whyDNSPlacementIgnored(s, dnsSelector(s.Get(dnses.Ref("", "default"))), r.field.effectiveTolerations(r.to))
	}
	return ""
}

// keepCurrentPlacement resets a predicted pod spec to the selector and tolerations that the workload has now.
func keepCurrentPlacement(s *cluster.Snapshot, workload cluster.Ref, spec *corev1.PodSpec) {
	if w, ok := s.Workload(workload); ok {
		current := w.Copy().Template.Spec
		spec.NodeSelector = current.NodeSelector
		spec.Tolerations = current.Tolerations
	}
}

func withoutOS(selector labels.Set) labels.Set {
	selector = maps.Clone(selector)
	delete(selector, corev1.LabelOSStable)
	return selector
}
