package audit

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/sizing"
)

// Undersized compares the infra nodes with what their pods use or request, and with Red Hat's guideline.
var Undersized = finding.Rule{
	Name: "undersized", Severity: finding.Warning,
	Summary: "The infra nodes are too small for what their pods use, for the loss of one node, or for Red Hat's guideline.",
	Explanation: "Prometheus uses far more memory than it requests, and its use grows with each node and namespace. If use was " +
		"measured, the rule checks that the remaining nodes of each pool could hold it after the loss of one node. It also says " +
		"when growing memory use will reach that limit: as a warning within 30 days, and for information within 180 days.\n\n" +
		"If Prometheus is not on the infra nodes, or its peak use is not known, the rule goes by Red Hat's guideline. For each node " +
		"that may run Prometheus, Red Hat recommends 4 CPUs and 24 GB for up to 27 workers and 500 namespaces, 8 CPUs and 48 GB for " +
		"up to 120 workers and 1,000 namespaces, 16 CPUs and 128 GB for up to 252 workers and 4,000 namespaces, and 32 CPUs and " +
		"128 GB above that. These sizes cover only monitoring, ingress and the registry. Logging and other products need more.\n\n" +
		"The rule also simulates the loss of each infra node, and reports pods pinned to infra nodes that would not fit on the rest.\n\n" +
		"Dedicated storage nodes are checked as a group. Data Foundation needs three, with 16 CPUs and 40 GiB allocatable in total.",
}

const gib = 1 << 30

// growthNoticeDays is how far ahead the growth of memory is reported. A trend of a few days says little about later times.
const growthNoticeDays = 180

func checkSize(c *check) {
	if !c.require(cluster.Nodes) {
		return
	}
	// problems make the finding a warning. If there are only laterProblems, it is informational.
	var problems, laterProblems []string
	addProblem := func(sentence string) {
		if sentence != "" {
			problems = append(problems, sentence)
		}
	}
	usage := c.Origin().Usage
	atMin := c.atMinimum()
	// Measured use replaces the guideline only if it includes Prometheus, which must then be pinned to the infra nodes.
	isPrometheus := func(pod *corev1.Pod) bool { return c.Owner(pod) == sizing.Prometheus }
	prometheusOnInfra := slices.ContainsFunc(c.nodes.pinnedPodsOn(c.Snapshot, atMin.nodes.infra...), isPrometheus)
	if len(c.nodes.infraOrShared) > 0 && (sizing.GuidelineApplies(usage) || !prometheusOnInfra) {
		addProblem(whyBelowGuideline(c))
	}
	if len(atMin.nodes.infra) > 1 {
		c.require(cluster.Pods)
		addProblem(whyFailoverDoesNotFit(atMin.Snapshot, atMin.nodes))
	}
	if usage.Source() != cluster.FromRequests {
		for _, poolNodes := range lists.GroupBy(atMin.nodes.infra, func(n *corev1.Node) string { return n.Labels[v1alpha1.PoolLabel] }) {
			if sentence, days := usageShortfall(c, poolNodes); days <= sizing.GrowthDays {
				addProblem(sentence)
			} else {
				laterProblems = append(laterProblems, sentence)
			}
		}
	}
	if storage := c.NodesWhere(cluster.IsStorage); slices.ContainsFunc(storage, cluster.HasInfraLabel) {
		addProblem(WhyStorageTooSmall(storage))
		if slices.ContainsFunc(storage, func(n *corev1.Node) bool { return n.Status.Capacity.Cpu().IsZero() }) {
			c.markUnchecked("the size of some storage nodes is not known")
		}
	}
	fix := c.offering.unlessManaged(
		advise("Use larger infra nodes. For new machines, pass `--instance-type`, or set the size under `machines` in the layout."))
	if len(problems) > 0 {
		c.report(wholeCluster, fix, "%s", strings.Join(append(problems, laterProblems...), " "))
	} else if len(laterProblems) > 0 {
		c.reportAs(finding.Info, wholeCluster, fix, "%s", strings.Join(laterProblems, " "))
	}
}

// usageShortfall says in how many days the measured use of the pinned pods will be too much for a pool that has lost a node.
// The text is "" if that is not within growthNoticeDays.
func usageShortfall(c *check, nodes []*corev1.Node) (text string, days int) {
	if !c.require(cluster.Pods) {
		return "", 0
	}
	if slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return n.Status.Allocatable.Memory().IsZero() }) {
		c.markUnchecked("the size of some infra nodes is not known")
		return "", 0
	}
	podsByWorkload := lists.GroupBy(c.nodes.pinnedPodsOn(c.Snapshot, nodes...), c.Owner)
	loads := lists.Map(podsByWorkload, func(pods []*corev1.Pod) sizing.Load {
		return sizing.LoadOf(c.Snapshot, c.Owner(pods[0]), &pods[0].Spec, len(pods))
	})
	agentUse := lists.Map(nodes, func(n *corev1.Node) sizing.Amount { return sizing.OfNodeAgents(c.Snapshot, n.Name) })
	situation := "With one infra node lost"
	if len(nodes) == 1 {
		situation = "As the only node of its pool"
	}
	for days := range growthNoticeDays + 1 {
		componentUse := sizing.WithOneNodeLost(loads, len(nodes), days)
		for i, n := range nodes {
			switch need := componentUse.Plus(agentUse[i]); {
			case need.FitsIn(sizing.Allocatable(n)):
				continue
			case days == 0:
				return fmt.Sprintf("%s, %s may have to hold %s by %s, and it has %s for pods.",
					situation, n.Name, need, c.Origin().Usage.Basis(), sizing.Allocatable(n)), 0
			default:
				return fmt.Sprintf("%s, %s would run out of memory in about %s, if the components keep growing as they did over %s.",
					situation, n.Name, phrase.Count(days, "day"), c.Origin().Usage.Window), days
			}
		}
	}
	return "", 0
}

// whyBelowGuideline describes the nodes for Prometheus that are smaller than Red Hat recommends, or returns "".
func whyBelowGuideline(c *check) string {
	c.require(cluster.Namespaces)
	guideline := sizing.GuidelineFor(c.Snapshot)
	nodes := c.nodes.infraOrShared
	if prometheus, ok := c.Workload(sizing.Prometheus); ok {
		if constraints := workloadConstraints(c.Snapshot, prometheus); c.nodes.isPinnedTo(nodes, constraints) {
			nodes = lists.Filter(nodes, constraints.Selects)
		}
	}
	small := lists.Filter(nodes, func(n *corev1.Node) bool {
		if n.Status.Capacity.Cpu().IsZero() || n.Status.Capacity.Memory().IsZero() {
			c.markUnchecked("the size of some infra nodes is not known")
			return false
		}
		return !guideline.IsMetBy(n)
	})
	if len(small) == 0 {
		return ""
	}
	size := small[0].Status.Capacity
	return fmt.Sprintf("%s Prometheus may run out of memory on %s (%s and %.0f GiB).", guideline,
		nodeNames(small), phrase.Count(int(size.Cpu().Value()), "CPU"), float64(size.Memory().Value())/gib)
}

// whyFailoverDoesNotFit describes the first infra node whose pinned pods would not fit on the other infra nodes, or returns "".
func whyFailoverDoesNotFit(s *cluster.Snapshot, nodes nodeGroups) string {
	infraOnly := subsetWithNodes(s, nodes.infra)
	for _, n := range nodes.infra {
		pinned := nodes.pinnedPodsOn(s, n)
		sim := forecast.New(infraOnly)
		sim.RemoveNode(n.Name)
		var pending []string
		for _, r := range sim.Evict(pinned...) {
			if slices.ContainsFunc(r.Reasons, func(reason forecast.Reason) bool { return reason.Cause == forecast.Resources }) {
				pending = append(pending, r.Workload.String())
			}
		}
		if len(pending) > 0 {
			return fmt.Sprintf("If %s is lost, the other infra nodes do not have enough free resources for %s.", n.Name, phrase.ShortList(pending))
		}
	}
	return ""
}

// subsetWithNodes keeps only the nodes, their pods and what those pods need, so that a large cluster is quick to simulate.
func subsetWithNodes(s *cluster.Snapshot, nodes []*corev1.Node) *cluster.Snapshot {
	objects := slices.Concat(s.Objects(cluster.Schedulers), s.Objects(cluster.StorageClasses))
	for _, n := range nodes {
		objects = append(objects, n, s.Get(cluster.CSINodes.Ref("", n.Name)))
		for _, pod := range s.PodsOn(n.Name) {
			objects = append(objects, pod, s.Get(s.Owner(pod)), s.Get(cluster.Namespaces.Ref("", pod.Namespace)))
			for _, claim := range claimsOf(s, pod) {
				objects = append(objects, claim, s.Get(cluster.PersistentVolumes.Ref("", claim.Spec.VolumeName)))
			}
		}
	}
	return cluster.New(s.Origin(), lists.Filter(objects, func(o cluster.Object) bool { return o != nil })...)
}
