package planner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// worsening says, as a clause, how the plan adds to an error that the cluster has already. It returns "" if it does not.
func (b *builder) worsening(f finding.Finding, after *cluster.Snapshot) string {
	switch f.Rule {
	case audit.NoWorkersLeft.Name:
		if lost := fewer(nodesForApplications(b.s), nodesForApplications(after)); len(lost) > 0 {
			return "new application pods can start on " + phrase.Some(lost) + " now, and could not afterwards"
		}
	case audit.AppOnInfra.Name:
		if gained := fewer(infraNodesUnder(after, f.Object), infraNodesUnder(b.s, f.Object)); len(gained) > 0 {
			return "it would also make " + phrase.Some(gained) + " billable"
		}
	default:
		if lost := fewer(eligibleNodes(b.s, f.Object), eligibleNodes(after, f.Object)); len(lost) > 0 {
			return "its pods can start on " + phrase.Some(lost) + " now, and could not afterwards"
		}
	}
	return ""
}

// fewer returns the names that the second list lacks, provided that it is the shorter one.
func fewer(first, second []string) []string {
	if len(second) >= len(first) {
		return nil
	}
	return slices.DeleteFunc(first, func(name string) bool { return slices.Contains(second, name) })
}

// nodesForApplications names the nodes that take a pod with no placement of its own.
func nodesForApplications(s *cluster.Snapshot) []string {
	// No namespace has this name, so it has no annotation and takes the cluster's default node selector.
	ns := &corev1.Namespace{}
	ns.SetGroupVersionKind(cluster.Namespaces.GroupVersionKind)
	ns.Name = "(any)"
	return nodesThatTake(s.With(ns), ns.Name, &corev1.PodSpec{})
}

// eligibleNodes names the nodes that take a workload's next pod. There are none for any other object.
func eligibleNodes(s *cluster.Snapshot, workload cluster.Ref) []string {
	w, ok := s.Workload(workload)
	if !ok {
		return nil
	}
	return nodesThatTake(s, workload.Namespace, &w.Template.Spec)
}

func nodesThatTake(s *cluster.Snapshot, namespace string, spec *corev1.PodSpec) []string {
	reach := audit.NodeConstraintsOf(s, namespace, spec)
	return phrase.Names(s.NodesWhere(func(n *corev1.Node) bool {
		return !n.Spec.Unschedulable && !cluster.IsWindows(n) && reach.Allows(n)
	}))
}

// infraNodesUnder names the nodes with the infra label on which a workload has pods.
func infraNodesUnder(s *cluster.Snapshot, workload cluster.Ref) []string {
	pods := s.PodsOf(workload)
	return phrase.Names(s.NodesWhere(func(n *corev1.Node) bool {
		return cluster.HasInfraLabel(n) && slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == n.Name && !cluster.Terminating(pod) })
	}))
}
