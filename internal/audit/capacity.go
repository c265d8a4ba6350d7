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
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// TooFewInfraNodes checks that there are enough infra nodes to lose one and still run two replicas of each component.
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
	nodes := c.atMinimum().nodes.infraOrShared
	if !c.require(cluster.Nodes) || c.nodes.controlPlaneOnly || len(nodes) >= pool.DefaultReplicas {
		return
	}
	if c.offering.isManaged() && (len(nodes) >= managedInfraNodes || c.offering.Shape == cluster.Hosted) {
		return
	}
	if len(c.atMinimum().removedNodes) > 0 {
		c.report(wholeCluster, raiseMinFix, "The autoscaler may leave the cluster with only %s, so components have no spare node while "+
			"one is down or being upgraded.", phrase.Count(len(nodes), "infra node"))
		return
	}
	fix := c.offering.unlessManaged(addNodesFix(c.auditContext))
	if len(nodes) == 0 {
		c.report(wholeCluster, fix, "There are no infra nodes, so the platform's components use the resources of billable nodes.")
		return
	}
	c.report(wholeCluster, fix, "The cluster has only %s (%s), so components have no spare node while one is down or being upgraded.",
		phrase.Count(len(nodes), "infra node"), nodeNames(nodes))
}

// SingleZone finds the pools of infra nodes that are in one zone of a cluster that has several.
var SingleZone = finding.Rule{
	Name: "single-zone", Severity: finding.Warning, OffersCommands: true,
	Summary: "All infra nodes are in one zone, although the cluster spans several.",
	Explanation: "Applications that are spread over zones survive the loss of a zone only if the routers do too. If every infra node " +
		"is in one zone, losing that zone stops ingress, the registry and monitoring for the whole cluster. If there are several " +
		"pools of infra nodes, the rule checks each pool separately.",
}

func checkZones(c *check) {
	if !c.require(cluster.Nodes) || len(cluster.Zones(c.nodes.all)) < 2 {
		return
	}
	nodesByPool := map[string][]*corev1.Node{}
	for _, n := range c.atMinimum().nodes.infraOrShared {
		name := n.Labels[v1alpha1.PoolLabel]
		nodesByPool[name] = append(nodesByPool[name], n)
	}
	var problems []string
	for _, name := range slices.Sorted(maps.Keys(nodesByPool)) {
		nodes := nodesByPool[name]
		if zones := sets.New(lists.Map(nodes, cluster.Zone)...); len(zones) > 1 || zones.Has("") {
			continue
		}
		if len(nodesByPool) == 1 {
			problems = append(problems, "Every infra node is in "+cluster.Zone(nodes[0]))
		} else {
			problems = append(problems, fmt.Sprintf("The pool of %s is only in %s", nodeNames(nodes), cluster.Zone(nodes[0])))
		}
	}
	if len(problems) == 0 {
		return
	}
	fix := addZonesFix(c.auditContext)
	if len(nodesByPool) > 1 {
		// The MachineSets that the fix scales may not belong to the pool that is in one zone.
		fix = fix.Manual()
	}
	if len(c.atMinimum().removedNodes) > 0 {
		fix = raiseMinFix
		problems = slices.Insert(problems, 0, "The nodes above the autoscaling minimum are not counted")
	}
	c.report(wholeCluster, c.offering.unlessManaged(fix),
		"%s, so losing that zone stops the components that run there for the whole cluster.", strings.Join(problems, ". "))
}

// addZonesFix says how to get infra nodes in more zones. It prefers to scale up infra MachineSets that already exist there.
func addZonesFix(ctx *auditContext) finding.Fix {
	infraZones := cluster.Zones(ctx.nodes.infraOrShared)
	inNewZone := func(set *machinev1.MachineSet) bool {
		return !slices.Contains(infraZones, machineset.Zone(ctx.Snapshot, set))
	}
	if empty := lists.Filter(emptyInfraMachineSets(ctx.Snapshot, infraZones), inNewZone); len(empty) > 0 {
		return scaleFix(ctx, empty, 1)
	}
	return finding.Advicef("Spread the infra nodes over %s: set `machines.zones` in the layout, or adopt nodes in those zones.",
		phrase.List(cluster.Zones(ctx.nodes.all)))
}
