package audit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// DrainBlocked simulates the drain of each infra node during an upgrade.
var DrainBlocked = finding.Rule{
	Name: "drain-blocked", Severity: finding.Error,
	Summary: "An infra node cannot be drained for the upgrade to --target-version.",
	Explanation: "An upgrade drains each node in turn, and stalls on a pod whose PodDisruptionBudget does not allow its eviction. The " +
		"rule simulates a drain of each infra node. It reports a workload if its PodDisruptionBudget allows no eviction, if the node " +
		"has more of its pods than may be evicted at once and their replacements cannot be scheduled, or if two " +
		"PodDisruptionBudgets select the same pod, which the eviction API rejects.\n\n" +
		"The finding is a warning if the drain succeeds but leaves a workload with no pod until the node returns. It is normal for " +
		"one of two replicas to wait for its node, as Prometheus does because of its volume, and the rule does not report that.",
}

func checkDrain(c *check) {
	c.require(cluster.Nodes)
	if len(c.nodes.infra) == 0 {
		return
	}
	c.require(cluster.Pods, cluster.PodDisruptionBudgets, cluster.Deployments, cluster.StatefulSets,
		cluster.PersistentVolumeClaims, cluster.PersistentVolumes)
	resultsByNode := map[string][]forecast.Result{}
	for _, n := range c.nodes.infra {
		pods := drain.Pods(c.Snapshot, n.Name)
		cordoned := *n
		cordoned.Spec.Unschedulable = true
		resultsByNode[n.Name] = forecast.New(c.With(&cordoned)).Evict(pods...)
		placedReplacements := map[cluster.Ref]int{}
		for _, r := range resultsByNode[n.Name] {
			placedReplacements[r.Workload] = r.Placed
		}
		for _, pod := range pods {
			if block, blocked := drain.Blocked(c.Snapshot, pod, placedReplacements[c.Owner(pod)]); blocked {
				cause, fix := explainBlockedDrain(c.Snapshot, c.Owner(pod), block)
				c.report(c.Owner(pod), fix, "An upgrade will stall while it drains %s: %s.", n.Name, cause)
			}
		}
	}
	// Outages come second, so that a workload that also blocks a drain gets the error and not the warning.
	for _, n := range c.nodes.infra {
		for _, r := range resultsByNode[n.Name] {
			if pods := scheduledPods(c.Snapshot, r.Workload); r.Placed == 0 && r.Pods == len(pods) {
				cause, fix := explainOutage(c.Snapshot, pods)
				c.reportAs(finding.Warning, r.Workload, fix,
					"The %s will be down while %s is upgraded, because it has no pod elsewhere and %s.", r.Workload.Kind, n.Name, cause)
			}
		}
	}
}

func explainBlockedDrain(s *cluster.Snapshot, workload cluster.Ref, block drain.Block) (cause string, fix finding.Fix) {
	pdb := cluster.RefOf(block.PDBs[0])
	switch block.Cause {
	case drain.SeveralPDBs:
		return fmt.Sprintf("the PodDisruptionBudgets %s select the same pods, and a pod that has more than one cannot be evicted",
			phrase.List(phrase.Names(block.PDBs))), editFix(pdb, "Narrow or delete all but one of the PodDisruptionBudgets:")
	case drain.TooFewReady:
		return fmt.Sprintf("with only %d of %d pods Ready, PodDisruptionBudget %s allows no eviction", block.Ready, block.Replicas, pdb.Name),
			advise("Make all the pods Ready before the upgrade:", finding.OC("describe", workload))
	case drain.NoneAllowed:
		return fmt.Sprintf("PodDisruptionBudget %s allows no eviction even when all its pods are Ready", pdb.Name),
			editFix(pdb, "Run another replica, or relax the PodDisruptionBudget:")
	}
	cause = fmt.Sprintf("the node has %d of the pods, PodDisruptionBudget %s allows only %d to be evicted, and ",
		len(block.OnNode), pdb.Name, block.Allowed)
	// The fix may delete the pod's claim. The rule replicas-share-node also picks the last pod, so an administrator who
	// follows the fixes of both rules does not delete the claims of two replicas.
	for _, pod := range slices.Backward(block.OnNode) {
		if claim := claimHoldingPod(s, pod); claim != nil {
			return cause + fmt.Sprintf("no other node can reach their volumes, such as %s of PersistentVolumeClaim %s",
				claim.Spec.VolumeName, claim.Name), unreachableClaimFix(s, pod, claim)
		}
	}
	return cause + "their replacements cannot be scheduled on any other node", advise("Add an infra node that can run these pods.")
}

func explainOutage(s *cluster.Snapshot, pods []*corev1.Pod) (cause string, fix finding.Fix) {
	for _, pod := range slices.Backward(pods) {
		if claim := claimHoldingPod(s, pod); claim != nil {
			return "no other node can reach the volume of PersistentVolumeClaim " + claim.Name,
				advise("Run a replica on another node, or use storage that another node can reach. Otherwise, plan for the outage.")
		}
	}
	return "no other node can run one",
		advise("Add an infra node that can run the pod, or a second replica. Otherwise, plan for the outage.")
}

// claimHoldingPod returns a claim that keeps the pod's replacement off every other eligible node, or nil.
func claimHoldingPod(s *cluster.Snapshot, pod *corev1.Pod) *corev1.PersistentVolumeClaim {
	constraints := NodeConstraintsOf(s, pod.Namespace, &pod.Spec)
	return unreachableClaim(s, pod, s.NodesWhere(func(n *corev1.Node) bool { return n.Name != pod.Spec.NodeName && constraints.Allows(n) }))
}
