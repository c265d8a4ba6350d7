package audit

import (
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// NoMachineConfigPool finds the nodes that upgrades skip.
var NoMachineConfigPool = finding.Rule{
	Name: "no-machine-config-pool", Severity: finding.Error, OffersCommands: true,
	Summary: "A node is in no MachineConfigPool.",
	Explanation: "If a node loses the worker role before an infra MachineConfigPool selects it, the node gets no more configuration, " +
		"certificates or operating system updates, and OpenShift does not report this. The same happens if the MachineConfigPool " +
		"selects `node-role.kubernetes.io/infra: \"\"` and the node's label has a value. Restore the node's worker role, or set " +
		"`machineConfigPool: true` in the layout.",
}

func checkNoConfigPool(c *check) {
	for _, n := range nodesWithoutConfigPool(c) {
		if len(pool.CustomConfigPools(c.Snapshot, n.Labels)) > 0 {
			continue // The rule machine-config-pool-overlap reports this node.
		}
		fix := addWorkerRoleFix(c.auditContext, n)
		if cluster.HasLabel(n, cluster.WorkerRole) || cluster.IsControlPlane(n) {
			fix = advise("Make the nodeSelector of one MachineConfigPool match the node:", oc("get", "machineconfigpools", "-o", "yaml"))
		}
		c.report(cluster.RefOf(n), fix, "No MachineConfigPool selects the node, so it gets no configuration and no upgrades.")
	}
}

// MachineConfigPoolOverlap finds the nodes that the machine config operator refuses to manage.
var MachineConfigPoolOverlap = finding.Rule{
	Name: "machine-config-pool-overlap", Severity: finding.Error,
	Summary: "Two custom MachineConfigPools select the same node.",
	Explanation: "The machine config operator cannot choose between two custom MachineConfigPools or, up to OpenShift 4.13, between " +
		"the master pool and a custom pool. It only logs the error. No pool becomes degraded, but no pool counts the node, and the " +
		"node gets no more updates. This often happens when storage nodes, which carry the infra label, have a pool of their own.",
}

func checkConfigPoolOverlap(c *check) {
	for _, n := range nodesWithoutConfigPool(c) {
		pools := phrase.Names(pool.CustomConfigPools(c.Snapshot, n.Labels))
		// One custom pool fails to manage a node only if the master pool also selects it, and only up to OpenShift 4.13.
		if len(pools) == 1 && c.requireVersion() {
			pools = append(pools, "master")
		}
		if len(pools) > 1 {
			fix := editFix(cluster.MachineConfigPools.Ref("", pools[0]), "Narrow the nodeSelectors until only one pool matches the node:")
			c.report(cluster.RefOf(n), fix,
				"The MachineConfigPools %s all select the node, so none of them manages it and it gets no upgrades.", phrase.List(pools))
		}
	}
}

// MachineConfigPoolUnhealthy finds the MachineConfigPools that have stopped updating infra nodes.
var MachineConfigPoolUnhealthy = finding.Rule{
	Name: "machine-config-pool-unhealthy", Severity: finding.Warning, OffersCommands: true,
	Summary: "A MachineConfigPool of infra nodes is degraded or paused.",
	Explanation: "The nodes of a degraded or paused MachineConfigPool keep running, but get no more configuration or operating " +
		"system updates, and the next upgrade does not finish on them. The rule covers each MachineConfigPool that manages an " +
		"infra or storage node. That is the worker pool if those nodes have no pool of their own.",
}

func checkConfigPoolHealth(c *check) {
	for mcp, nodes := range infraConfigPools(c) {
		if state, fix := configPoolProblem(mcp); state != "" {
			c.report(cluster.RefOf(mcp), fix,
				"The MachineConfigPool is %s, so new configuration and upgrades will not reach %s.", state, nodeNames(nodes))
		}
	}
}

// configPoolProblem says whether a MachineConfigPool is degraded, paused or both, and how to fix that. Otherwise state is "".
func configPoolProblem(mcp *mcfgv1.MachineConfigPool) (state string, fix finding.Fix) {
	var states []string
	if reason := pool.WhyDegraded(mcp); reason != "" {
		states = append(states, "degraded"+health.InParentheses(reason))
		fix = advise("Fix the problem that the pool's conditions describe:", finding.OC("describe", cluster.RefOf(mcp)))
	}
	if mcp.Spec.Paused {
		states = append(states, "paused")
		if fix == nil {
			fix = UnpauseFix(mcp) // Fix.Then would make this fix manual.
		} else {
			fix = fix.Then(UnpauseFix(mcp))
		}
	}
	return strings.Join(states, " and "), fix
}

// UnpauseFix unpauses a MachineConfigPool.
func UnpauseFix(mcp *mcfgv1.MachineConfigPool) finding.Fix {
	return resolveUnless(gitOpsObstacle(mcp), "Unpause the MachineConfigPool, at a time when its nodes may reboot for the pending changes.",
		ocPatch(cluster.RefOf(mcp), false, "spec", "paused"))
}

// MachineConfigPoolIncomplete finds the custom MachineConfigPools that lack the base configuration of a node.
var MachineConfigPoolIncomplete = finding.Rule{
	Name: "machine-config-pool-incomplete", Severity: finding.Error,
	Summary: "A custom MachineConfigPool of infra nodes does not select the worker MachineConfigs.",
	Explanation: "The worker MachineConfigs hold the whole base configuration of a node, including that of the kubelet and the " +
		"container runtime. A custom MachineConfigPool must select them as well as its own MachineConfigs. From OpenShift 4.18, " +
		"the API server rejects a new pool that does not, but an existing pool stays as it is.",
}

func checkConfigPoolSelector(c *check) {
	const roleLabel = mcfgv1.MachineConfigRoleLabelKey
	for mcp, nodes := range infraConfigPools(c) {
		custom := mcp.Name != "worker" && !every(nodes, cluster.IsControlPlane)
		if ref := cluster.RefOf(mcp); custom && !pool.SelectorMatches(mcp.Spec.MachineConfigSelector, labels.Set{roleLabel: "worker"}) {
			fix := editFix(ref, "Add worker to the machineConfigSelector, as in `%s In [worker, %s]`. The nodes may reboot:",
				roleLabel, mcp.Name)
			c.report(ref, fix,
				"The MachineConfigPool does not select the worker MachineConfigs, which hold the base configuration of %s.", nodeNames(nodes))
		}
	}
}

// infraConfigPools returns the MachineConfigPools that manage infra or storage nodes, each with those nodes.
func infraConfigPools(c *check) map[*mcfgv1.MachineConfigPool][]*corev1.Node {
	nodes := c.NodesWhere(health.IsInfraOrStorage)
	c.require(cluster.Nodes)
	if len(nodes) == 0 {
		return nil
	}
	return groupByConfigPool(c, nodes)
}

// groupByConfigPool groups nodes by the MachineConfigPool that manages them.
func groupByConfigPool(c *check, nodes []*corev1.Node) map[*mcfgv1.MachineConfigPool][]*corev1.Node {
	c.require(cluster.MachineConfigPools)
	members := map[*mcfgv1.MachineConfigPool][]*corev1.Node{}
	for _, n := range nodes {
		if mcp := pool.ConfigPoolOf(c.Snapshot, n); mcp != nil {
			members[mcp] = append(members[mcp], n)
		} else if len(c.Objects(cluster.MachineConfigPools)) > 0 {
			requireBuiltInPool(c, n)
		}
	}
	return members
}

// nodesWithoutConfigPool returns the Linux nodes that no MachineConfigPool manages. It returns none for a cluster that has
// no MachineConfigPools at all, which is normal with a hosted control plane.
func nodesWithoutConfigPool(c *check) []*corev1.Node {
	c.require(cluster.Nodes)
	if !c.require(cluster.MachineConfigPools) || len(c.Objects(cluster.MachineConfigPools)) == 0 {
		return nil
	}
	return c.NodesWhere(func(n *corev1.Node) bool {
		return !cluster.IsWindows(n) && pool.ConfigPoolOf(c.Snapshot, n) == nil && requireBuiltInPool(c, n)
	})
}

// requireBuiltInPool reports whether the input has the master or worker MachineConfigPool, whichever fits the node's role.
// The machine config operator always recreates both, so the rule is marked as not checked if the pool is missing.
func requireBuiltInPool(c *check, n *corev1.Node) bool {
	ref := cluster.MachineConfigPools.Ref("", "worker")
	if cluster.IsControlPlane(n) {
		ref.Name = "master"
	}
	if c.Get(ref) == nil {
		c.markUnchecked("the input lacks " + ref.String())
	}
	return c.Get(ref) != nil
}
