package component

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

// taintsOfSelected returns a function that narrows a target's taints to those of the nodes that a pod spec selects.
func taintsOfSelected(s *cluster.Snapshot, spec *corev1.PodSpec) func(Target) []corev1.Taint {
	return func(t Target) []corev1.Taint {
		nodes := slices.Concat(t.Nodes, s.Nodes())
		return slices.DeleteFunc(slices.Clone(t.Taints), func(taint corev1.Taint) bool {
			return !slices.ContainsFunc(nodes, func(n *corev1.Node) bool {
				return cluster.Selects(spec, n) && slices.ContainsFunc(n.Spec.Taints, func(have corev1.Taint) bool { return have.Key == taint.Key })
			})
		})
	}
}

// requiring returns a pod spec that selects the nodes that meet one of the terms or, given none, every node.
func requiring(terms []corev1.NodeSelectorTerm) *corev1.PodSpec {
	if len(terms) == 0 {
		return &corev1.PodSpec{}
	}
	required := &corev1.NodeSelector{NodeSelectorTerms: terms}
	return &corev1.PodSpec{Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}}
}

// withinNodeSelector keeps an agent's tolerations to the taints of the nodes that the labels in spec.nodeSelector pick.
func withinNodeSelector(o object, in *Instance) {
	var spec corev1.PodSpec
	if err := edit.Convert(o.get("spec.nodeSelector"), &spec.NodeSelector); err != nil {
		in.ConfigError = "spec.nodeSelector: " + err.Error()
	} else if len(spec.NodeSelector) > 0 {
		in.reach = taintsOfSelected(o.s, &spec)
	}
}
