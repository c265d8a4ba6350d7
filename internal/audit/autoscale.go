package audit

import (
	"cmp"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/nodepool"
)

// ClusterAutoscalerMissing finds autoscaled infra MachineSets that nothing scales.
var ClusterAutoscalerMissing = finding.Rule{
	Name: "cluster-autoscaler-missing", Severity: finding.Warning,
	Summary: "Infra MachineSets are to be autoscaled, but the cluster has no ClusterAutoscaler.",
	Explanation: "A MachineAutoscaler only sets the bounds of a MachineSet. Nothing adds or removes machines until there is a " +
		"ClusterAutoscaler named default. oc-infra never creates or changes it, because it acts on every MachineAutoscaler of the " +
		"cluster, and its resource limits and scale-down settings apply to the workers too.",
}

func checkClusterAutoscaler(c *check) {
	// The pools of a hosted cluster are scaled from its management cluster.
	inLayout := c.offering.Shape != cluster.Hosted &&
		slices.ContainsFunc(c.Layout.Pools, func(p v1alpha1.Pool) bool { return p.Machines != nil && p.Machines.Autoscale != nil })
	ref := cluster.ClusterAutoscalers.Ref("", "default")
	if c.Get(ref) != nil {
		return
	}
	if !inLayout {
		c.require(cluster.MachineSets)
		if !slices.ContainsFunc(c.MachineSets(), func(set *machinev1.MachineSet) bool {
			return pool.IsAutoscaled(set) && cluster.IsInfra(cluster.TemplateNode(set))
		}) {
			return
		}
	}
	if c.require(cluster.ClusterAutoscalers) {
		c.report(ref, finding.Advicef("Check the cluster's other MachineAutoscalers, which start to act too. Then save this in a file, and "+
			"create it with oc create -f: `{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {scaleDown: {enabled: true}}}`.",
			ref.APIVersion, ref.Kind, ref.Name),
			"The ClusterAutoscaler does not exist, so the autoscaled infra MachineSets keep the replicas that they have.")
	}
}

// AutoscaleMinTooLow checks the components against the nodes that an autoscaled pool always has.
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
	if len(c.minimum().surplus) == 0 && !slices.ContainsFunc(c.MachineSets(), func(set *machinev1.MachineSet) bool {
		bounds, recorded := pool.RecordedBounds(set)
		return recorded && pool.Replicas(set) > bounds.Min
	}) {
		return
	}
	c.require(cluster.Nodes, cluster.Machines, cluster.Pods, cluster.PersistentVolumes, cluster.PersistentVolumeClaims)
	if m := c.minimum(); len(m.pending) > 0 {
		c.report(wholeCluster, raiseMinFix.Or(advise("Use larger machines.")),
			"Without the nodes above the autoscaling minimum (%s), there is no room for %s.", nodeNames(m.surplus), phrase.ShortList(m.pending))
	}
}

// minimum is the cluster as it would be with every autoscaled pool at its minimum.
type minimum struct {
	*cluster.Snapshot
	nodes nodeGroups
	// surplus are the nodes that it lacks, and pending the pinned workloads whose pods then have no node.
	surplus []*corev1.Node
	pending []string
}

func simulateMinimum(ctx *auditContext) minimum {
	m := minimum{Snapshot: ctx.Snapshot, nodes: ctx.nodes}
	var kept []*corev1.Node
	split := func(nodes []*corev1.Node, least int32) {
		rank := func(n *corev1.Node) int { return slices.Index([]bool{true, false}, health.InService(ctx.Snapshot, n)) }
		slices.SortStableFunc(nodes, func(a, b *corev1.Node) int {
			return cmp.Or(cmp.Compare(rank(a), rank(b)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
		})
		count := min(len(nodes), max(0, int(least)))
		kept, m.surplus = append(kept, nodes[:count]...), append(m.surplus, nodes[count:]...)
	}
	for _, set := range ctx.MachineSets() {
		if bounds, recorded := pool.RecordedBounds(set); recorded {
			// A node that a plan predicts has no Machine, and names its MachineSet in an annotation.
			predicted := ctx.NodesWhere(func(n *corev1.Node) bool { return n.Annotations[cluster.MachineSetLabel] == set.Name })
			split(append(nodesOf(ctx.Snapshot, set), predicted...), bounds.Min)
		}
	}
	nodePools, _ := nodepool.List(ctx.Snapshot) // A plan reports a NodePool that cannot be read.
	for _, np := range nodePools {
		if pool.IsCreated(np) && np.Spec.AutoScaling != nil {
			split(np.Nodes, np.Replicas())
		}
	}
	if len(m.surplus) == 0 {
		return m
	}
	s := ctx.Snapshot
	for _, n := range kept {
		s = s.With(backInService(n))
	}
	sim := forecast.New(s)
	var pinned []*corev1.Pod
	for _, n := range m.surplus {
		pinned = append(pinned, lists.Filter(drain.Pods(s, n.Name), func(pod *corev1.Pod) bool {
			return ctx.nodes.isPinnedTo(ctx.nodes.infra, NodeConstraintsOf(s, pod.Namespace, &pod.Spec))
		})...)
		sim.RemoveNode(n.Name)
	}
	for _, r := range sim.Evict(pinned...) {
		if r.Placed < r.Pods {
			m.pending = append(m.pending, r.Workload.String())
		}
	}
	m.Snapshot = sim.Snapshot()
	m.nodes = groupNodes(m.Snapshot, ctx.instances)
	return m
}

// backInService returns a node as it is once a drain or a repair has ended, which says nothing about the size of its pool.
func backInService(n *corev1.Node) *corev1.Node {
	n = n.DeepCopy()
	n.Spec.Unschedulable, n.Spec.Taints = false, slices.DeleteFunc(n.Spec.Taints, cluster.IsTransientTaint)
	n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	return n
}
