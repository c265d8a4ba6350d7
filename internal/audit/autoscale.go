package audit

import (
	"cmp"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/nodepool"
)

// ClusterAutoscalerMissing finds infra MachineSets that have autoscaling bounds in a cluster that runs no autoscaler.
var ClusterAutoscalerMissing = finding.Rule{
	Name: "cluster-autoscaler-missing", Severity: finding.Warning,
	Summary: "Infra MachineSets are to be autoscaled, but the cluster has no ClusterAutoscaler.",
	Explanation: "A MachineAutoscaler only sets the bounds of a MachineSet. Nothing adds or removes machines until there is a " +
		"ClusterAutoscaler named default. oc-infra never creates or changes it, because it acts on every MachineAutoscaler of the " +
		"cluster, and its resource limits and scale-down settings apply to the workers too.",
}

func checkClusterAutoscaler(c *check) {
	ref := cluster.ClusterAutoscalers.Ref("", "default")
	if c.Get(ref) != nil || !needsClusterAutoscaler(c) || !c.require(cluster.ClusterAutoscalers) {
		return
	}
	fix := finding.Advicef("A ClusterAutoscaler activates every MachineAutoscaler in the cluster, so review those first. Then save "+
		"this in a file, and create it with oc create -f: "+
		"`{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {scaleDown: {enabled: true}}}`.",
		ref.APIVersion, ref.Kind, ref.Name)
	c.report(ref, fix, "The ClusterAutoscaler does not exist, so the autoscaled infra MachineSets keep the replicas that they have.")
}

// needsClusterAutoscaler reports whether the layout asks for autoscaling, or an infra MachineSet already has autoscaling bounds.
func needsClusterAutoscaler(c *check) bool {
	asksForAutoscaling := func(p v1alpha1.Pool) bool { return p.Machines != nil && p.Machines.Autoscale != nil }
	// The pools of a hosted cluster are scaled from its management cluster.
	if c.offering.Shape != cluster.Hosted && slices.ContainsFunc(c.Layout.Pools, asksForAutoscaling) {
		return true
	}
	c.require(cluster.MachineSets)
	return slices.ContainsFunc(c.MachineSets(), func(set *machinev1.MachineSet) bool {
		return pool.IsAutoscaled(set) && cluster.IsInfra(cluster.TemplateNode(set))
	})
}

// AutoscaleMinTooLow checks that the components still fit when every autoscaled pool is at its minimum size.
var AutoscaleMinTooLow = finding.Rule{
	Name: "autoscale-min-too-low", Severity: finding.Error,
	Summary: "Pods that are pinned to infra nodes fit only while an autoscaled pool has more nodes than its minimum.",
	Explanation: "Only `machines.autoscale.min` nodes are certain: the cloud may refuse to add another when it is needed. The rule " +
		"simulates the removal of the nodes that each MachineSet or NodePool has above its share of the minimum, newest first, and reports the " +
		"pinned pods that would not fit on the rest. It blocks a plan that would cause this, by moving a component or by lowering " +
		"the minimum.",
}

var raiseMinFix = advise("Raise `machines.autoscale.min` in the layout.")

func checkAutoscaleMin(c *check) {
	c.require(cluster.MachineSets)
	atMin := c.atMinimum()
	// Look at the replicas too, because a MachineSet's nodes are not known if the Nodes or the Machines were not read.
	isAboveMin := func(set *machinev1.MachineSet) bool {
		bounds, recorded := pool.RecordedBounds(set)
		return recorded && pool.Replicas(set) > bounds.Min
	}
	if len(atMin.removedNodes) == 0 && !slices.ContainsFunc(c.MachineSets(), isAboveMin) {
		return
	}
	c.require(cluster.Nodes, cluster.Machines, cluster.Pods, cluster.PersistentVolumes, cluster.PersistentVolumeClaims)
	if len(atMin.pendingWorkloads) > 0 {
		c.report(wholeCluster, raiseMinFix.Or(advise("Use larger machines.")),
			"Without the nodes above the autoscaling minimum (%s), there is no room for %s.",
			nodeNames(atMin.removedNodes), phrase.ShortList(atMin.pendingWorkloads))
	}
}

// clusterAtMinimum is the cluster as it would be with every autoscaled pool at its minimum size.
type clusterAtMinimum struct {
	*cluster.Snapshot
	nodes nodeGroups
	// removedNodes are the nodes above the minimum, which the autoscaler may remove.
	removedNodes []*corev1.Node
	// pendingWorkloads names the workloads that are pinned to infra nodes, and whose pods do not fit on the remaining nodes.
	pendingWorkloads []string
}

func simulateMinimum(ctx *auditContext) clusterAtMinimum {
	kept, removed := splitAutoscaledNodes(ctx.Snapshot)
	if len(removed) == 0 {
		return clusterAtMinimum{Snapshot: ctx.Snapshot, nodes: ctx.nodes}
	}
	s := ctx.Snapshot
	// A node that is being drained or repaired still counts toward the size of its pool.
	for _, n := range kept {
		s = s.With(backInService(n))
	}
	sim := forecast.New(s)
	pinned := ctx.nodes.pinnedPodsOn(s, removed...)
	for _, n := range removed {
		sim.RemoveNode(n.Name)
	}
	var pending []string
	for _, r := range sim.Evict(pinned...) {
		if r.Placed < r.Pods {
			pending = append(pending, r.Workload.String())
		}
	}
	after := sim.Snapshot()
	return clusterAtMinimum{Snapshot: after, nodes: groupNodes(after, ctx.instances), removedNodes: removed, pendingWorkloads: pending}
}

// splitAutoscaledNodes divides the nodes of each autoscaled MachineSet and NodePool into those that remain at its minimum
// size and those that do not. It prefers to keep the nodes that are in service, and then the oldest.
func splitAutoscaledNodes(s *cluster.Snapshot) (kept, removed []*corev1.Node) {
	rank := func(n *corev1.Node) int {
		if health.InService(s, n) {
			return 0
		}
		return 1
	}
	split := func(nodes []*corev1.Node, minSize int32) {
		slices.SortStableFunc(nodes, func(a, b *corev1.Node) int {
			return cmp.Or(cmp.Compare(rank(a), rank(b)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
		})
		count := min(len(nodes), max(0, int(minSize)))
		kept = append(kept, nodes[:count]...)
		removed = append(removed, nodes[count:]...)
	}
	for _, set := range s.MachineSets() {
		if bounds, recorded := pool.RecordedBounds(set); recorded {
			// A node that a plan predicts has no Machine, and names its MachineSet in an annotation.
			predicted := s.NodesWhere(func(n *corev1.Node) bool { return n.Annotations[cluster.MachineSetLabel] == set.Name })
			split(append(nodesOfMachineSet(s, set), predicted...), bounds.Min)
		}
	}
	nodePools, _ := nodepool.List(s) // The planner reports a NodePool that cannot be read.
	for _, np := range nodePools {
		if pool.IsCreated(np) && np.Spec.AutoScaling != nil {
			split(np.Nodes, np.Spec.AutoScaling.Min)
		}
	}
	return kept, removed
}

// backInService returns a copy of the node that is Ready and uncordoned, and has no transient taints.
func backInService(n *corev1.Node) *corev1.Node {
	n = n.DeepCopy()
	n.Spec.Unschedulable = false
	n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, cluster.IsTransientTaint)
	n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	return n
}
