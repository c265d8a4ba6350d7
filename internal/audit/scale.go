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
	nodes := ctx.nodes
	missing := pool.DefaultReplicas - len(nodes.infraOrShared)
	if joiningInfraMachines(ctx.Snapshot) >= missing {
		return advise("Wait for the machines of the infra MachineSets to become nodes. If they do not, find out why:",
			oc("-n", cluster.MachineNamespace, "get", "machines.machine.openshift.io"))
	}
	scale := scaleUpFix(ctx, missing)
	var apply finding.Fix
	if len(nodes.shared) == 0 && ctx.layoutMakesEnoughNodes() {
		apply = applyFix(ctx, "Add the infra nodes that the layout asks for.")
		if len(nodes.infra) == 0 {
			apply = applyFix(ctx, "Add three infra nodes.", "--until", "nodes")
		}
	}
	switch {
	case scale != nil && scale[0].Command != nil && len(ctx.Layout.Pools) == 0:
		// The administrator manages the MachineSets without a layout, and oc scale is safe.
		return scale.Or(apply)
	case apply != nil:
		return apply
	case scale != nil:
		return scale
	case len(nodes.infraOrShared) == 0:
		return chooseNodesFix
	case len(nodes.infra) == 0:
		return advise("Give more nodes the same labels and taints as these nodes.")
	case ctx.offering.Shape == cluster.Hosted:
		return advise("Increase the replicas of the nodes' NodePool, on the cluster that hosts the control plane.")
	}
	return advise("Plan for three infra nodes: `--replicas 3` creates machines, and `--nodes` adopts existing nodes.")
}

// scaleUpFix adds at least the missing number of replicas to infra MachineSets, preferably to those that have none. It returns
// nil if there is no MachineSet to scale.
func scaleUpFix(ctx *auditContext, missing int) finding.Fix {
	if empty := emptyInfraMachineSets(ctx.Snapshot, cluster.Zones(ctx.nodes.infraOrShared)); len(empty) > 0 {
		empty = empty[:min(len(empty), missing)]
		replicasEach := (missing + len(empty) - 1) / len(empty) // Rounded up.
		return scaleFix(ctx, empty, replicasEach)
	}
	if len(ctx.nodes.infra) == 0 {
		return nil
	}
	set := machineSetOf(ctx.Snapshot, ctx.nodes.infra[0])
	if set == nil || set.Spec.Replicas == nil || !cluster.HasInfraLabel(cluster.TemplateNode(set)) {
		return nil
	}
	return scaleFix(ctx, []*machinev1.MachineSet{set}, int(*set.Spec.Replicas)+missing)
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
			// Add the machines that have no node yet. Members has the others.
			total += int(set.Replicas) - len(ctx.NodesOf(ctx.MachinesOf(set.Name)...))
		}
	}
	return total >= pool.DefaultReplicas
}

// joiningInfraMachines counts the replicas of the infra MachineSets that have no node yet.
func joiningInfraMachines(s *cluster.Snapshot) (count int) {
	for _, set := range s.MachineSets() {
		if cluster.IsInfra(cluster.TemplateNode(set)) && s.WhyIncomplete(cluster.Machines, "") == "" {
			count += max(0, int(pool.Replicas(set))-len(nodesOfMachineSet(s, set)))
		}
	}
	return count
}

// emptyInfraMachineSets returns the infra MachineSets that have no replicas. The first MachineSet of each zone
// that is not among the given zones comes before the rest.
func emptyInfraMachineSets(s *cluster.Snapshot, zones []string) []*machinev1.MachineSet {
	var inNewZones, rest []*machinev1.MachineSet
	for _, set := range s.MachineSets() {
		if pool.Replicas(set) > 0 || !cluster.IsInfra(cluster.TemplateNode(set)) {
			continue
		}
		if zone := machineset.Zone(s, set); slices.Contains(zones, zone) {
			rest = append(rest, set)
		} else {
			inNewZones = append(inNewZones, set)
			zones = append(zones, zone)
		}
	}
	return append(inNewZones, rest...)
}

// scaleFix gives each of the MachineSets the same number of replicas, so that one command is enough.
func scaleFix(ctx *auditContext, sets []*machinev1.MachineSet, replicas int) finding.Fix {
	others := lists.Map(sets[1:], func(set *machinev1.MachineSet) string { return finding.TypeAndName(cluster.RefOf(set)) })
	summary := fmt.Sprintf("Scale %s %s to %s%s.", phrase.Plural(len(sets), "MachineSet", "the MachineSets"),
		phrase.List(phrase.Names(sets)), phrase.Count(replicas, "replica"), phrase.Plural(len(sets), "", " each"))
	return resolveUnless(scaleObstacle(ctx, sets...), summary,
		finding.OC("scale", cluster.RefOf(sets[0]), append(others, "--replicas="+strconv.Itoa(replicas))...))
}
