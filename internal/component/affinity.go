package component

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// withSelector returns a pod spec with the part's selector in nodeSelector, where the operator has made required node
// affinity of it. The two mean the same to the scheduler.
func (p PlacementField) withSelector(spec *corev1.PodSpec) *corev1.PodSpec {
	if !p.asAffinity || spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return spec
	}
	required := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil || len(required.NodeSelectorTerms) != 1 {
		return spec
	}
	spec = spec.DeepCopy()
	affinity := spec.Affinity.NodeAffinity
	term := &affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0]
	term.MatchExpressions = slices.DeleteFunc(term.MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
		if e.Operator != corev1.NodeSelectorOpIn || len(e.Values) != 1 {
			return false
		}
		spec.NodeSelector = labels.Merge(spec.NodeSelector, labels.Set{e.Key: e.Values[0]})
		// The operator may require an architecture of its own accord, and that outlasts a change of the selector.
		return !isPlatformLabel(e.Key)
	})
	if len(term.MatchExpressions)+len(term.MatchFields) == 0 {
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
	}
	return spec
}
