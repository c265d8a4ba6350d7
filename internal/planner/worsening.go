package planner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// describeWorsening says, as a clause, how a plan adds to an error that the cluster has already. It returns "" if it does not.
func describeWorsening(before, after *cluster.Snapshot, f finding.Finding) string {
	switch f.Rule {
	case audit.NoWorkersLeft.Name:
		if lost := netLoss(nodesForApplications(before), nodesForApplications(after)); len(lost) > 0 {
			return "new application pods can start on " + phrase.ShortList(lost) + " now, and could not afterwards"
		}
	case audit.AppOnInfra.Name:
		if gained := netLoss(infraNodesRunning(after, f.Object), infraNodesRunning(before, f.Object)); len(gained) > 0 {
			return "it would also make " + phrase.ShortList(gained) + " billable"
		}
	default:
		if lost := netLoss(nodesForWorkload(before, f.Object), nodesForWorkload(after, f.Object)); len(lost) > 0 {
			return "its pods can start on " + phrase.ShortList(lost) + " now, and could not afterwards"
		}
	}
	return ""
}

// netLoss returns the names that are in from and not in to. It returns none if to is at least as long as from, because replacing
// one node with another makes nothing worse.
func netLoss(from, to []string) []string {
	if len(to) >= len(from) {
		return nil
	}
	return slices.DeleteFunc(from, func(name string) bool { return slices.Contains(to, name) })
}

// nodesForApplications names the nodes on which a pod with no selector and no toleration can start.
func nodesForApplications(s *cluster.Snapshot) []string {
	// This namespace has no node selector annotation, so its pods get the cluster's default node selector.
	ns := &corev1.Namespace{}
	ns.SetGroupVersionKind(cluster.Namespaces.GroupVersionKind)
	ns.Name = "(any)"
	return eligibleNodes(s.With(ns), ns.Name, &corev1.PodSpec{})
}

// nodesForWorkload names the nodes on which a workload's next pod can start. It returns none for any other kind of object.
func nodesForWorkload(s *cluster.Snapshot, workload cluster.Ref) []string {
	if w, ok := s.Workload(workload); ok {
		return eligibleNodes(s, workload.Namespace, &w.Template.Spec)
	}
	return nil
}

func eligibleNodes(s *cluster.Snapshot, namespace string, spec *corev1.PodSpec) []string {
	constraints := audit.NodeConstraintsOf(s, namespace, spec)
	return phrase.Names(s.NodesWhere(func(n *corev1.Node) bool {
		return !n.Spec.Unschedulable && !cluster.IsWindows(n) && constraints.Allows(n)
	}))
}

// infraNodesRunning names the nodes with the infra label on which a workload has pods.
func infraNodesRunning(s *cluster.Snapshot, workload cluster.Ref) []string {
	pods := cluster.ActivePods(s, workload)
	return phrase.Names(s.NodesWhere(func(n *corev1.Node) bool {
		return cluster.HasInfraLabel(n) && slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == n.Name })
	}))
}
