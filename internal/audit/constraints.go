package audit

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/lists"
)

// NodeConstraints are the node selector, node affinity and tolerations of a workload's next pod. They decide which nodes
// the pod is eligible for, regardless of free resources.
type NodeConstraints struct {
	spec corev1.PodSpec
	// rejected is true if admission would reject the pod, because its namespace's default node selector or tolerations
	// are malformed, or the selector conflicts with the pod's own.
	rejected bool
}

// NodeConstraintsOf returns the constraints of a pod or a pod template, including the defaults that admission adds.
func NodeConstraintsOf(s *cluster.Snapshot, namespace string, spec *corev1.PodSpec) NodeConstraints {
	nc := NodeConstraints{spec: corev1.PodSpec{NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations}}
	defaults, _, err := s.DefaultSelector(namespace)
	nc.rejected = err != nil || labels.Conflicts(defaults, spec.NodeSelector)
	if len(defaults) > 0 {
		nc.spec.NodeSelector = labels.Merge(defaults, spec.NodeSelector)
	}
	if ns := s.Namespace(namespace); ns != nil && ns.Annotations[cluster.DefaultTolerationsAnnotation] != "" {
		var added []corev1.Toleration
		if err := json.Unmarshal([]byte(ns.Annotations[cluster.DefaultTolerationsAnnotation]), &added); err != nil {
			nc.rejected = true
		}
		nc.spec.Tolerations = slices.Concat(spec.Tolerations, added)
	}
	return nc
}

func workloadConstraints(s *cluster.Snapshot, w cluster.Workload) NodeConstraints {
	return NodeConstraintsOf(s, w.Object.GetNamespace(), &w.Template.Spec)
}

// configuredConstraints returns the constraints that a component's settings give, for a workload that was not read or does
// not exist yet.
func configuredConstraints(field component.PlacementField, p component.Placement) NodeConstraints {
	if len(p.Tolerations) == 0 {
		p.Tolerations = field.DefaultTolerations
	}
	return NodeConstraints{spec: corev1.PodSpec{NodeSelector: p.Selector, Tolerations: p.Tolerations}}
}

// Selects reports whether the node selector and the required node affinity match the node.
func (nc NodeConstraints) Selects(n *corev1.Node) bool {
	return !nc.rejected && cluster.Selects(&nc.spec, n)
}

// Untolerated returns the node's taints that keep the pod off the node.
func (nc NodeConstraints) Untolerated(n *corev1.Node) []corev1.Taint {
	return cluster.Untolerated(n.Spec.Taints, nc.spec.Tolerations)
}

// Allows reports whether the pod selects the node and tolerates its taints.
func (nc NodeConstraints) Allows(n *corev1.Node) bool {
	return len(nc.Untolerated(n)) == 0 && nc.Selects(n)
}

// isTainted reports whether the node has a NoSchedule or NoExecute taint that no controller will remove.
func isTainted(n *corev1.Node) bool {
	return slices.ContainsFunc(n.Spec.Taints, cluster.IsBlockingTaint)
}

// permanentTaints returns the NoSchedule and NoExecute taints that no controller will remove. It clears their timestamps,
// so that they can be compared and copied into a MachineSet.
func permanentTaints(taints []corev1.Taint) []corev1.Taint {
	taints = lists.Filter(taints, cluster.IsBlockingTaint)
	for i := range taints {
		taints[i].TimeAdded = nil
	}
	return taints
}

// NextPodSpec returns the spec of the pod's replacement: the template of the pod's workload or, without one, the pod's own spec.
func NextPodSpec(s *cluster.Snapshot, pod *corev1.Pod) *corev1.PodSpec {
	if w, ok := s.Workload(s.Owner(pod)); ok {
		return &w.Template.Spec
	}
	return &pod.Spec
}
