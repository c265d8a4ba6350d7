package component

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// IgnoredReason says why the workload's operator will not apply the new placement, as a clause about the instance's object,
// or returns "". The API server accepts such a placement, so no dry run shows it.
func (r Rollout) IgnoredReason(s *cluster.Snapshot) string {
	switch {
	case r.to.UnsupportedSelector:
		return "the node selector that it had before oc-infra has an expression other than In with one value"
	case r.Current.Ref() == dnsDaemonSet:
		return dnsIgnores(s, dnsSelector(s.Get(dnses.Ref("", "default"))), r.part.tolerations(r.to))
	}
	return ""
}

// keepPlacement gives a predicted pod spec the selector and tolerations that the workload has now.
func keepPlacement(s *cluster.Snapshot, workload cluster.Ref, spec *corev1.PodSpec) {
	if w, ok := s.Workload(workload); ok {
		current := w.Copy().Template.Spec
		spec.NodeSelector, spec.Tolerations = current.NodeSelector, current.Tolerations
	}
}
