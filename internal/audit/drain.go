package audit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// DrainBlocked rehearses what an upgrade does to the infra nodes.
var DrainBlocked = finding.Rule{
	Name: "drain-blocked", Severity: finding.Error,
	Summary: "With --target-version, an infra node cannot be drained.",
	Explanation: "An upgrade drains each node in turn, and stalls on a pod that a disruption budget will not let go. The rule " +
		"cordons each infra node in a forecast and evicts its pods. It fires if a budget allows no eviction, if it allows " +
		"fewer than the node needs and the replacements cannot be placed, or if a pod is under two budgets, which the " +
		"eviction API refuses.\n\n" +
		"It is a warning if the drain goes through but leaves a workload with no pod until the node returns. One of two " +
		"replicas waiting for its node, as Prometheus does for its volume, is normal.",
}

func drainBlocked(c *check) {
	if c.TargetVersion == nil {
		return
	}
	if c.sees(cluster.Nodes); len(c.infra) == 0 {
		return
	}
	c.sees(cluster.Pods, cluster.PodDisruptionBudgets, cluster.Deployments, cluster.StatefulSets, cluster.PersistentVolumeClaims, cluster.PersistentVolumes)
	outcomes := make([]map[cluster.Ref]forecast.Result, len(c.infra))
	for i, n := range c.infra {
		outcomes[i] = c.drain(n)
		for _, pod := range c.movable(n) {
			c.checkEviction(pod, outcomes[i])
		}
	}
	for i, n := range c.infra {
		for owner, r := range outcomes[i] {
			if r.Placed == 0 && r.Pods == len(c.settled(owner)) {
				c.reportOutage(owner, n)
			}
		}
	}
}

func (c *check) reportOutage(owner cluster.Ref, n *corev1.Node) {
	why, fix := "no other node can take one", "Add an infra node that can take it, or a second replica; or plan for the outage."
	for _, pod := range c.settled(owner) {
		if claim := c.drainClaim(pod); claim != nil {
			why = "no other node can reach the volume of its claim " + claim.Name
			fix = "Run a replica on another node, or use storage that another of its nodes can reach; or plan for the outage."
		}
	}
	c.reportAs(finding.Warning, owner, fmt.Sprintf("It is down while %s is upgraded, as it has no pod elsewhere and %s.", n.Name, why), fix)
}

// drain returns what becomes of the evicted pods of each owner.
func (s *subject) drain(n *corev1.Node) map[cluster.Ref]forecast.Result {
	cordoned := *n
	cordoned.Spec.Unschedulable = true
	outcomes := map[cluster.Ref]forecast.Result{}
	for _, r := range forecast.New(s.With(&cordoned)).Evict(s.movable(n)...) {
		outcomes[r.Workload] = r
	}
	return outcomes
}

// checkEviction follows the eviction API, in pkg/registry/core/pod/storage/eviction.go of Kubernetes.
func (c *check) checkEviction(pod *corev1.Pod, outcomes map[cluster.Ref]forecast.Result) {
	budgets := filter.Where(cluster.List[*policyv1.PodDisruptionBudget](c.Snapshot, cluster.PodDisruptionBudgets),
		func(pdb *policyv1.PodDisruptionBudget) bool { return guards(pdb, pod) })
	if len(budgets) == 0 || pod.Status.Phase == corev1.PodPending {
		return
	}
	owner, node, pdb := c.Owner(pod), pod.Spec.NodeName, budgets[0]
	stalls := func(why, fix string) {
		c.report(owner, fmt.Sprintf("An upgrade will stall on draining %s: %s.", node, why), fix)
	}
	if len(budgets) > 1 {
		stalls(fmt.Sprintf("its pods are under the disruption budgets %s, and a pod under more than one cannot be evicted", phrase.List(phrase.Names(budgets))),
			lines("Narrow or delete all but one of the budgets:", ocOn("edit", cluster.RefOf(pdb))))
		return
	}

	guarded := filter.Where(c.Pods(), func(p *corev1.Pod) bool { return guards(pdb, p) && !cluster.Terminating(p) })
	ready := filter.Where(guarded, cluster.PodReady)
	wanted := c.wanted(guarded)
	spare := len(ready) - mustStay(pdb, wanted)
	here := len(filter.Where(ready, func(p *corev1.Pod) bool { return p.Spec.NodeName == node }))
	switch {
	case !cluster.PodReady(pod) && (spare >= 0 || ptr.Deref(pdb.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow):
	case spare <= 0 && mustStay(pdb, wanted) < wanted:
		stalls(fmt.Sprintf("with only %d of its %d pods Ready, the disruption budget %s lets none go", len(ready), wanted, pdb.Name),
			lines("Get all its pods Ready first:", ocOn("describe", owner)))
	case spare <= 0:
		stalls(fmt.Sprintf("the disruption budget %s allows no eviction even when all its pods are Ready", pdb.Name),
			lines("Run another replica, or relax the budget:", ocOn("edit", cluster.RefOf(pdb))))
	case here > spare+outcomes[owner].Placed:
		why := fmt.Sprintf("it has %d pods there, the disruption budget %s lets only %d go, and ", here, pdb.Name, spare)
		// The last pod, as in replicas-share-node: following both fixes must not give up both claims.
		for _, p := range slices.Backward(ready) {
			if claim := c.drainClaim(p); claim != nil && p.Spec.NodeName == node {
				stalls(why+fmt.Sprintf("no other node can reach their volumes, such as %s of the claim %s", claim.Spec.VolumeName, claim.Name), c.claimFix(p, claim))
				return
			}
		}
		stalls(why+"no other node can take their replacements", "Add an infra node that can take its pods.")
	}
}

// drainClaim returns a claim that keeps a pod's replacement off every other node that it could go to, or nil.
func (s *subject) drainClaim(pod *corev1.Pod) *corev1.PersistentVolumeClaim {
	reach := NodeConstraintsOf(s.Snapshot, pod.Namespace, &pod.Spec)
	return s.tyingClaim(pod, filter.Where(s.nodes, func(n *corev1.Node) bool { return n.Name != pod.Spec.NodeName && reach.Allows(n) }))
}

func guards(pdb *policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	if pdb.Namespace != pod.Namespace {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(pod.Labels))
}

// wanted returns the number of replicas that the pods' owners ask for.
func (s *subject) wanted(pods []*corev1.Pod) int {
	var owners []cluster.Ref
	total := 0
	for _, pod := range pods {
		if w, ok := s.Workload(s.Owner(pod)); !ok {
			total++
		} else if !slices.Contains(owners, w.Ref()) {
			owners, total = append(owners, w.Ref()), total+w.Replicas
		}
	}
	return total
}

// mustStay works from the budget's spec, as its status is of the moment and a predicted cluster has none.
func mustStay(pdb *policyv1.PodDisruptionBudget, wanted int) int {
	// The API server does not store a malformed value, and a missing one counts as 0.
	if pdb.Spec.MaxUnavailable != nil {
		unavailable, _ := intstr.GetScaledValueFromIntOrPercent(pdb.Spec.MaxUnavailable, wanted, true)
		return max(0, wanted-unavailable)
	}
	available, _ := intstr.GetScaledValueFromIntOrPercent(pdb.Spec.MinAvailable, wanted, true)
	return available
}
