package audit

import (
	"encoding/json"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
)

// NodeConstraints is where the next pod of a workload may go, by selectors and taints alone.
type NodeConstraints struct {
	spec corev1.PodSpec
	// refused means that admission would not create the pod.
	refused bool
}

// NodeConstraintsOf adds to a pod or a template the node selector and the tolerations that admission would.
func NodeConstraintsOf(s *cluster.Snapshot, namespace string, spec *corev1.PodSpec) NodeConstraints {
	r := NodeConstraints{spec: corev1.PodSpec{NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations}}
	defaults, _, err := s.DefaultSelector(namespace)
	if r.refused = err != nil || labels.Conflicts(defaults, spec.NodeSelector); len(defaults) > 0 {
		r.spec.NodeSelector = labels.Merge(defaults, spec.NodeSelector)
	}
	if ns := s.Namespace(namespace); ns != nil && ns.Annotations[cluster.DefaultTolerationsAnnotation] != "" {
		var added []corev1.Toleration
		r.refused = json.Unmarshal([]byte(ns.Annotations[cluster.DefaultTolerationsAnnotation]), &added) != nil || r.refused
		r.spec.Tolerations = slices.Concat(spec.Tolerations, added)
	}
	return r
}

// Selects reports whether the selector and the required node affinity match the node.
func (r NodeConstraints) Selects(n *corev1.Node) bool {
	return !r.refused && cluster.Selects(&r.spec, n)
}

// Untolerated returns the node's taints that keep the pod off.
func (r NodeConstraints) Untolerated(n *corev1.Node) []corev1.Taint {
	return cluster.Untolerated(n.Spec.Taints, r.spec.Tolerations)
}

// Allows reports whether the pod may go to the node.
func (r NodeConstraints) Allows(n *corev1.Node) bool {
	return len(r.Untolerated(n)) == 0 && r.Selects(n)
}

// pinned reports whether a pod may go to infra nodes, and selects no others that it could go to.
func (s *subject) pinned(r NodeConstraints) bool {
	return slices.ContainsFunc(s.infra, r.Selects) &&
		!slices.ContainsFunc(s.nodes, func(n *corev1.Node) bool { return !cluster.IsInfra(n) && r.Allows(n) })
}

func (s *subject) reachOf(w cluster.Workload) NodeConstraints {
	return NodeConstraintsOf(s.Snapshot, w.Object.GetNamespace(), &w.Template.Spec)
}

func tainted(n *corev1.Node) bool { return slices.ContainsFunc(n.Spec.Taints, cluster.IsBlockingTaint) }

// defaultSelector returns the cluster's default node selector, which is empty if it is unset, unseen or malformed.
func (s *subject) defaultSelector() labels.Set {
	scheduler := cluster.Get[*configv1.Scheduler](s.Snapshot, cluster.Schedulers, "", "cluster")
	if scheduler == nil {
		return nil
	}
	selector, err := labels.ConvertSelectorToLabelsMap(scheduler.Spec.DefaultNodeSelector)
	if err != nil {
		return nil
	}
	return selector
}

func matches(selector labels.Set, n *corev1.Node) bool {
	return selector.AsSelectorPreValidated().Matches(labels.Set(n.Labels))
}

// isolated reports whether a pod that asks for nothing is kept off the node.
func (s *subject) isolated(n *corev1.Node) bool {
	return tainted(n) || !matches(s.defaultSelector(), n)
}

// settled returns a workload's pods that are bound to a node and not stopping.
func (s *subject) settled(owner cluster.Ref) []*corev1.Pod {
	return filter.Where(s.PodsOf(owner), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" && !cluster.Terminating(pod) })
}

// movable returns the pods that a drain of the node would evict.
func (s *subject) movable(n *corev1.Node) []*corev1.Pod {
	return filter.Where(s.PodsOn(n.Name), func(pod *corev1.Pod) bool {
		return !cluster.IsDaemon(pod) && !cluster.IsStatic(pod) && !cluster.Terminating(pod)
	})
}
