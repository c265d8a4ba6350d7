package audit

import (
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// NoMachineConfigPool finds the nodes that upgrades pass by.
var NoMachineConfigPool = finding.Rule{
	Name: "no-machine-config-pool", Severity: finding.Error,
	Summary: "A node is in no MachineConfigPool.",
	Explanation: "A node that loses the worker role before an infra MachineConfigPool selects it gets no more configuration, " +
		"certificates or operating system updates, and nothing reports that. The same happens when the pool selects " +
		"`node-role.kubernetes.io/infra: \"\"` and the node's label has a value. Give the node the worker role back, or " +
		"set `machineConfigPool: true` in the layout.",
}

func noMachineConfigPool(c *check) {
	for _, n := range c.poolless() {
		if len(pool.CustomConfigPools(c.Snapshot, n.Labels)) > 0 {
			continue
		}
		fix := ocOn("label", cluster.RefOf(n), cluster.WorkerRole+"=")
		if cluster.HasLabel(n, cluster.WorkerRole) || cluster.IsControlPlane(n) {
			fix = lines("Make one pool's nodeSelector match it:", oc("get", "machineconfigpools", "-o", "yaml"))
		}
		c.report(cluster.RefOf(n), "No MachineConfigPool selects it, so it gets no configuration and no upgrades.", fix)
	}
}

// MachineConfigPoolOverlap finds the nodes that the machine config operator gives up on.
var MachineConfigPoolOverlap = finding.Rule{
	Name: "machine-config-pool-overlap", Severity: finding.Error,
	Summary: "A node is in two custom MachineConfigPools.",
	Explanation: "The machine config operator cannot choose between two custom pools, or, up to 4.13, between master and a " +
		"custom one. It only logs the error: no pool degrades, and the node drops out of every pool's count and gets no " +
		"more updates. This is common when storage nodes, which carry the infra label, have a pool of their own.",
}

func machineConfigPoolOverlap(c *check) {
	for _, n := range c.poolless() {
		pools := phrase.Names(pool.CustomConfigPools(c.Snapshot, n.Labels))
		if len(pools) == 0 || len(pools) == 1 && !c.seesVersion() {
			continue
		}
		narrow := cluster.MachineConfigPools.Ref("", pools[0])
		if len(pools) == 1 {
			pools = append(pools, "master")
		}
		c.report(cluster.RefOf(n), fmt.Sprintf("The MachineConfigPools %s each select it, so none manages it and it gets no upgrades.", phrase.List(pools)),
			lines("Narrow a nodeSelector until only one of them matches:", ocOn("edit", narrow)))
	}
}

// MachineConfigPoolUnhealthy finds the pools that have stopped configuring infra nodes.
var MachineConfigPoolUnhealthy = finding.Rule{
	Name: "machine-config-pool-unhealthy", Severity: finding.Warning,
	Summary: "A MachineConfigPool of infra nodes is degraded or paused.",
	Explanation: "The nodes of such a pool keep running, but take no more configuration or operating system updates, and the " +
		"next upgrade does not finish on them. The rule covers each pool that manages an infra or storage node, which is the " +
		"worker pool where they have none of their own.",
}

func machineConfigPoolUnhealthy(c *check) {
	for mcp, nodes := range c.watchedConfigPools() {
		if state, fix := configPoolProblem(mcp); state != "" {
			c.report(cluster.RefOf(mcp), fmt.Sprintf("It is %s, so new configuration and upgrades will not reach %s.", state, nodeNames(nodes)), fix)
		}
	}
}

// configPoolProblem returns "" for a pool that is neither degraded nor paused.
func configPoolProblem(mcp *mcfgv1.MachineConfigPool) (state, fix string) {
	ref := cluster.RefOf(mcp)
	var states, fixes []string
	if reason := pool.Degraded(mcp); reason != "" {
		states = append(states, "degraded"+health.Quote(reason))
		fixes = append(fixes, "Correct what its conditions name:", ocOn("describe", ref))
	}
	if mcp.Spec.Paused {
		states = append(states, "paused")
		fixes = append(fixes, "Unpause it when its nodes may reboot for the changes that it has held back:", ocPatch(ref, nested(false, "spec", "paused")))
	}
	return strings.Join(states, " and "), lines(fixes...)
}

// MachineConfigPoolIncomplete finds the custom pools that lack the base configuration.
var MachineConfigPoolIncomplete = finding.Rule{
	Name: "machine-config-pool-incomplete", Severity: finding.Error,
	Summary: "A custom MachineConfigPool of infra nodes does not select the worker MachineConfigs.",
	Explanation: "The MachineConfigs of the role worker hold the whole base configuration of a node, the kubelet's and the " +
		"container runtime's included. A custom pool must select them as well as its own. From 4.18 the API server refuses a " +
		"pool that does not, but one from before stays as it is.",
}

func machineConfigPoolIncomplete(c *check) {
	for mcp, nodes := range c.watchedConfigPools() {
		custom := slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return !cluster.IsControlPlane(n) }) && mcp.Name != "worker"
		if custom && !pool.Matches(mcp.Spec.MachineConfigSelector, labels.Set{mcfgv1.MachineConfigRoleLabelKey: "worker"}) {
			c.report(cluster.RefOf(mcp), fmt.Sprintf("It does not select the MachineConfigs of the role worker, which hold the base configuration of %s.", nodeNames(nodes)),
				lines(fmt.Sprintf("Add worker to its machineConfigSelector, as in `%s In [worker, %s]`. Its nodes may reboot:", mcfgv1.MachineConfigRoleLabelKey, mcp.Name),
					ocOn("edit", cluster.RefOf(mcp))))
		}
	}
}

// watchedConfigPools returns the pools that manage infra or storage nodes, with those nodes.
func (c *check) watchedConfigPools() map[*mcfgv1.MachineConfigPool][]*corev1.Node {
	nodes := filter.Where(c.nodes, health.IsWatched)
	if c.sees(cluster.Nodes); len(nodes) == 0 {
		return nil
	}
	return c.configPoolMembers(nodes)
}

// configPoolMembers groups nodes by the pool that manages them. If a pool may be missing, the rule is listed as unchecked.
func (c *check) configPoolMembers(nodes []*corev1.Node) map[*mcfgv1.MachineConfigPool][]*corev1.Node {
	c.sees(cluster.MachineConfigPools)
	members := map[*mcfgv1.MachineConfigPool][]*corev1.Node{}
	for _, n := range nodes {
		if mcp := pool.ConfigPoolOf(c.Snapshot, n); mcp != nil {
			members[mcp] = append(members[mcp], n)
		} else if len(c.Objects(cluster.MachineConfigPools)) > 0 {
			c.seesBuiltInPool(n)
		}
	}
	return members
}

// poolless returns the Linux nodes that no pool manages. A cluster with a hosted control plane has no pools at all.
func (c *check) poolless() []*corev1.Node {
	if c.sees(cluster.Nodes); !c.sees(cluster.MachineConfigPools) || len(c.Objects(cluster.MachineConfigPools)) == 0 {
		return nil
	}
	return filter.Where(c.nodes, func(n *corev1.Node) bool {
		return !cluster.IsWindows(n) && pool.ConfigPoolOf(c.Snapshot, n) == nil && c.seesBuiltInPool(n)
	})
}

// seesBuiltInPool tells an input that has only some of the pools: the operator never lets master or worker go missing.
func (c *check) seesBuiltInPool(n *corev1.Node) bool {
	ref := cluster.MachineConfigPools.Ref("", "worker")
	if cluster.IsControlPlane(n) {
		ref.Name = "master"
	}
	if c.Get(ref) == nil {
		c.skip("the input lacks " + ref.String())
	}
	return c.Get(ref) != nil
}
