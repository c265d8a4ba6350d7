package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// TooFewInfraNodes counts the nodes that components can use.
var TooFewInfraNodes = finding.Rule{
	Name: "too-few-infra-nodes", Severity: finding.Warning, OffersCommands: true,
	Summary: "There are fewer than three infra nodes.",
	Explanation: "The router, the registry and most of monitoring run two replicas that must be on different nodes. With two infra " +
		"nodes, losing or upgrading one node leaves each component with a single replica. With one infra node, the second replicas " +
		"cannot be scheduled. Storage and control-plane nodes count only if a component is pinned to them. The rule skips a cluster " +
		"that has only control-plane nodes, and accepts the two infra nodes that ROSA and OpenShift Dedicated provide.",
}

// managedInfraNodes is the number of infra nodes in a single-zone cluster of ROSA or OpenShift Dedicated.
const managedInfraNodes = 2

func checkInfraNodeCount(c *check) {
	nodes := c.minimum().nodes.infraOrShared
	if !c.require(cluster.Nodes) || c.nodes.controlPlaneOnly || len(nodes) >= pool.DefaultReplicas ||
		c.offering.isManaged() && (len(nodes) >= managedInfraNodes || c.offering.Shape == cluster.Hosted) {
		return
	}
	if len(c.minimum().surplus) > 0 {
		c.report(wholeCluster, raiseMinFix, "The autoscaler may leave the cluster with only %s, so components have no spare node while "+
			"one is down or being upgraded.", phrase.Count(len(nodes), "infra node"))
	} else if fix := c.offering.unlessManaged(addNodesFix(c.auditContext)); len(nodes) == 0 {
		c.report(wholeCluster, fix, "There are no infra nodes, so the platform's components use the resources of billable nodes.")
	} else {
		c.report(wholeCluster, fix, "The cluster has only %s (%s), so components have no spare node while one is down or being upgraded.",
			phrase.Count(len(nodes), "infra node"), nodeNames(nodes))
	}
}

// SingleZone finds infra nodes that are spread over fewer zones than the cluster can offer.
var SingleZone = finding.Rule{
	Name: "single-zone", Severity: finding.Warning, OffersCommands: true,
	Summary: "All infra nodes are in one zone, although the cluster spans several.",
	Explanation: "Applications that are spread over zones survive the loss of a zone only if the routers do too. If every infra node " +
		"is in one zone, losing that zone stops ingress, the registry and monitoring for the whole cluster. If there are several " +
		"pools of infra nodes, the rule checks each pool separately.",
}

func checkZones(c *check) {
	clusterZones := cluster.Zones(c.nodes.all)
	if !c.require(cluster.Nodes) || len(clusterZones) < 2 {
		return
	}
	pools := map[string][]*corev1.Node{}
	for _, n := range c.minimum().nodes.infraOrShared {
		pools[n.Labels[v1alpha1.PoolLabel]] = append(pools[n.Labels[v1alpha1.PoolLabel]], n)
	}
	var problems []string
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		switch zones := sets.New(lists.Map(pools[name], cluster.Zone)...); {
		case len(zones) > 1 || zones.Has(""):
		case len(pools) == 1:
			problems = append(problems, "Every infra node is in "+cluster.Zone(pools[name][0]))
		default:
			problems = append(problems, fmt.Sprintf("The pool of %s is only in %s", nodeNames(pools[name]), cluster.Zone(pools[name][0])))
		}
	}
	if len(problems) == 0 {
		return
	}
	fix := finding.Advicef("Spread the infra nodes over %s: set `machines.zones` in the layout, or adopt nodes in those zones.",
		phrase.List(clusterZones))
	infraZones := cluster.Zones(c.nodes.infraOrShared)
	inNewZone := func(set *machinev1.MachineSet) bool {
		return !slices.Contains(infraZones, machineset.Zone(c.Snapshot, set))
	}
	if empty := filter.Where(emptyInfraMachineSets(c.Snapshot, infraZones), inNewZone); len(empty) > 0 {
		// With several pools, the MachineSets may not belong to the pool that lacks a zone.
		if fix = scaleFix(c.auditContext, empty, 1); len(pools) > 1 {
			fix = fix.Manual()
		}
	}
	if len(c.minimum().surplus) > 0 {
		fix, problems[0] = raiseMinFix, "The nodes above the autoscaling minimum are not counted. "+problems[0]
	}
	c.report(wholeCluster, c.offering.unlessManaged(fix),
		"%s, so losing that zone stops the components that run there for the whole cluster.", strings.Join(problems, ". "))
}

// Undersized compares the infra nodes with Red Hat's guideline, and with the pods that run on them.
var Undersized = finding.Rule{
	Name: "undersized", Severity: finding.Warning,
	Summary: "The infra nodes are smaller than Red Hat recommends, or their pods would not fit after the loss of one node.",
	Explanation: "Prometheus uses far more memory than it requests, and its use grows with each node and namespace. For each node " +
		"that may run Prometheus, Red Hat recommends 4 CPUs and 24 GB for up to 27 workers and 500 namespaces, 8 CPUs and 48 GB for " +
		"up to 120 workers and 1,000 namespaces, 16 CPUs and 128 GB for up to 252 workers and 4,000 namespaces, and 32 CPUs and " +
		"128 GB above that. These sizes cover only monitoring, ingress and the registry. Logging and other products need more.\n\n" +
		"The rule also simulates the loss of each infra node, and reports pods pinned to infra nodes that would not fit on the rest.\n\n" +
		"Dedicated storage nodes are checked as a group. Data Foundation needs three, with 16 CPUs and 40 GiB allocatable in total.",
}

// sizingTable is the table in modules/infrastructure-node-sizing.adoc of openshift/openshift-docs.
var sizingTable = []struct{ workers, namespaces, cpus, gigabytes int }{
	{27, 500, 4, 24}, {120, 1000, 8, 48}, {252, 4000, 16, 128}, {501, 4000, 32, 128},
}

func checkSize(c *check) {
	if !c.require(cluster.Nodes) {
		return
	}
	var problems []string
	if len(c.nodes.infraOrShared) > 0 {
		problems = append(problems, guidelineShortfall(c))
	}
	if m := c.minimum(); len(m.nodes.infra) > 1 {
		c.require(cluster.Pods)
		problems = append(problems, failoverShortfall(m.Snapshot, m.nodes))
	}
	if storage := c.NodesWhere(cluster.IsStorage); slices.ContainsFunc(storage, cluster.HasInfraLabel) {
		problems = append(problems, StorageShortfall(storage))
	}
	if problems = filter.Where(problems, func(p string) bool { return p != "" }); len(problems) > 0 {
		fix := advise("Use larger infra nodes. For new machines, pass `--instance-type`, or set the size under `machines` in the layout.")
		c.report(wholeCluster, c.offering.unlessManaged(fix), "%s", strings.Join(problems, " "))
	}
}

// guidelineShortfall describes the nodes for Prometheus that are smaller than sizingTable recommends, or returns "".
func guidelineShortfall(c *check) string {
	workers := len(c.nodes.all) - len(c.nodes.infraLabelled) - len(c.NodesWhere(cluster.IsControlPlane))
	namespaces := len(c.Objects(cluster.Namespaces))
	clusterSize := phrase.Count(workers, "worker")
	if c.require(cluster.Namespaces) {
		clusterSize += " and " + phrase.Count(namespaces, "namespace")
	}
	row := sizingTable[len(sizingTable)-1]
	for _, r := range slices.Backward(sizingTable) {
		if workers <= r.workers && namespaces <= r.namespaces {
			row = r
		}
	}
	nodes := c.nodes.infraOrShared
	if prometheus, ok := c.Workload(cluster.StatefulSets.Ref("openshift-monitoring", "prometheus-k8s")); ok {
		if nc := workloadConstraints(c.Snapshot, prometheus); c.nodes.isPinnedTo(nodes, nc) {
			nodes = filter.Where(nodes, nc.Selects)
		}
	}
	small := filter.Where(nodes, func(n *corev1.Node) bool {
		cpus, memory := n.Status.Capacity.Cpu().Value(), n.Status.Capacity.Memory().Value()
		if cpus == 0 || memory == 0 {
			c.skip("the size of some infra nodes is not known")
			return false
		}
		// A machine with 24 GiB reports about 3% less. That is still more than 24 GB, so compare in GB.
		return cpus < int64(row.cpus) || memory < int64(row.gigabytes)*1e9
	})
	if len(small) == 0 {
		return ""
	}
	size := small[0].Status.Capacity
	return fmt.Sprintf("For a cluster with %s, Red Hat recommends infra nodes with %d CPUs and %d GB. "+
		"Prometheus may run out of memory on %s (%s and %.0f GiB).", clusterSize, row.cpus, row.gigabytes,
		nodeNames(small), phrase.Count(int(size.Cpu().Value()), "CPU"), float64(size.Memory().Value())/(1<<30))
}

// failoverShortfall describes the first infra node whose pinned pods would not fit on the other infra nodes, or returns "".
func failoverShortfall(s *cluster.Snapshot, nodes nodeGroups) string {
	infraOnly := subsetWithNodes(s, nodes.infra)
	for _, n := range nodes.infra {
		pinned := filter.Where(drain.Pods(s, n.Name), func(pod *corev1.Pod) bool {
			return nodes.isPinnedTo(nodes.infra, NodeConstraintsOf(s, pod.Namespace, &pod.Spec))
		})
		sim := forecast.New(infraOnly)
		sim.RemoveNode(n.Name)
		var pending []string
		for _, r := range sim.Evict(pinned...) {
			if slices.ContainsFunc(r.Reasons, func(reason forecast.Reason) bool { return reason.Cause == forecast.Resources }) {
				pending = append(pending, r.Workload.String())
			}
		}
		if len(pending) > 0 {
			return fmt.Sprintf("If %s is lost, the other infra nodes do not have enough free resources for %s.", n.Name, phrase.Some(pending))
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
	return cluster.New(s.Origin(), filter.Where(objects, func(o cluster.Object) bool { return o != nil })...)
}
