package audit

import (
	"fmt"
	"slices"
	"strconv"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// addNodesFix says how to get to three infra nodes.
func addNodesFix(ctx *auditContext) finding.Fix {
	s, nodes := ctx.Snapshot, ctx.nodes
	missing := pool.DefaultReplicas - len(nodes.infraOrShared)
	if joining := joiningInfraMachines(s); joining >= missing {
		return advise("Wait for the machines of the infra MachineSets to become nodes. If they do not, find out why:",
			oc("-n", cluster.MachineNamespace, "get", "machines.machine.openshift.io"))
	}
	var scale, apply finding.Fix
	if empty := emptyInfraMachineSets(s, cluster.Zones(nodes.infraOrShared)); len(empty) > 0 {
		empty = empty[:min(len(empty), missing)]
		scale = scaleFix(ctx, empty, (missing+len(empty)-1)/len(empty))
	} else if len(nodes.infra) > 0 {
		if set := machineSetOf(s, nodes.infra[0]); set != nil && set.Spec.Replicas != nil && cluster.HasInfraLabel(cluster.TemplateNode(set)) {
			scale = scaleFix(ctx, []*machinev1.MachineSet{set}, int(*set.Spec.Replicas)+missing)
		}
	}
	if len(nodes.shared) == 0 && ctx.layoutMakesEnoughNodes() {
		apply = applyFix(ctx, "Add the infra nodes that the layout asks for.")
		if len(nodes.infra) == 0 {
			apply = applyFix(ctx, "Add three infra nodes.", "--until", "nodes")
		}
	}
	switch {
	case scale != nil && scale[0].Command != nil && len(ctx.Layout.Pools) == 0:
		return scale.Or(apply)
	case apply != nil:
		return apply
	case scale != nil:
		return scale
	case len(nodes.infraOrShared) == 0:
		return chooseNodesFix
	case len(nodes.infra) == 0:
		return advise("Give more nodes the same labels and taints as these nodes.")
	case s.Topology().Shape == cluster.Hosted:
		return advise("Increase the replicas of the nodes' NodePool, on the cluster that hosts the control plane.")
	}
	return advise("Plan for three infra nodes: `--replicas 3` creates machines, and `--nodes` adopts existing nodes.")
}

// chooseNodesFix is for a cluster that has no infra nodes, and for which the layout provides none or too few.
var chooseNodesFix = advise("Choose three nodes to become infra nodes, and name them with `--nodes` or in the layout. "+
	"To see what this cluster supports, run:", oc("infra", "plan"))

// layoutMakesEnoughNodes reports whether applying the layout would give the cluster at least three infra nodes.
func (ctx *auditContext) layoutMakesEnoughNodes() bool {
	layout, err := ctx.resolvedLayout()
	if err != nil || ctx.offering.Shape == cluster.Hosted {
		return false
	}
	total := 0
	for _, p := range lists.Filter(layout.Pools, not((*pool.Pool).IsStorage)) {
		total += len(p.Members)
		for _, set := range p.Sets {
			total += int(set.Replicas) - len(ctx.NodesOf(ctx.MachinesOf(set.Name)...))
		}
	}
	return total >= pool.DefaultReplicas
}

// joiningInfraMachines counts the replicas of the infra MachineSets that have no node yet.
func joiningInfraMachines(s *cluster.Snapshot) (count int) {
	for _, set := range s.MachineSets() {
		if cluster.IsInfra(cluster.TemplateNode(set)) && s.WhyIncomplete(cluster.Machines, "") == "" {
			count += max(0, int(pool.Replicas(set))-len(nodesOf(s, set)))
		}
	}
	return count
}

// emptyInfraMachineSets returns the infra MachineSets that have no replicas. Those that add a new zone come first.
func emptyInfraMachineSets(s *cluster.Snapshot, zones []string) []*machinev1.MachineSet {
	var first, rest []*machinev1.MachineSet
	for _, set := range s.MachineSets() {
		if pool.Replicas(set) > 0 || !cluster.IsInfra(cluster.TemplateNode(set)) {
			continue
		}
		if zone := machineset.Zone(s, set); slices.Contains(zones, zone) {
			rest = append(rest, set)
		} else {
			first, zones = append(first, set), append(zones, zone)
		}
	}
	return append(first, rest...)
}

// scaleFix gives each of the MachineSets the same number of replicas, so that one command is enough.
func scaleFix(ctx *auditContext, sets []*machinev1.MachineSet, replicas int) finding.Fix {
	others := lists.Map(sets[1:], func(set *machinev1.MachineSet) string { return finding.Argument(cluster.RefOf(set)) })
	summary := fmt.Sprintf("Scale %s %s to %s%s.", phrase.Plural(len(sets), "MachineSet", "the MachineSets"),
		phrase.List(phrase.Names(sets)), phrase.Count(replicas, "replica"), phrase.Plural(len(sets), "", " each"))
	return resolveUnless(scaleObstacle(ctx, sets...), summary,
		finding.OC("scale", cluster.RefOf(sets[0]), append(others, "--replicas="+strconv.Itoa(replicas))...))
}
