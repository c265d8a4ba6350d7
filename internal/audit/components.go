package audit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// ComponentOffInfra finds the components that use billable nodes although they could run on infra nodes.
var ComponentOffInfra = finding.Rule{
	Name: "component-off-infra", Severity: finding.Warning, OffersCommands: true,
	Summary: "A component is not pinned to infra nodes, or is pinned but still runs elsewhere.",
	Explanation: "A component that is not pinned uses the resources of workers, which need subscriptions. A toleration for the infra " +
		"taint is not enough: the component also needs a node selector. If a pinned component runs elsewhere, its rollout is in " +
		"progress or stuck, or its operator is not applying the setting. oc-infra does not place a workload if the installed version " +
		"is unknown or lacks the setting, or if another operator owns the object and would reset it. The finding says which applies.\n\n" +
		"The rule covers the router, the registry, monitoring and logging, and any other product that the layout names. It skips a " +
		"component with `manage: false`, a workload that `volumes: Stay` leaves in place, a router shard that you pinned to other " +
		"nodes, and a cluster that has only control-plane nodes. On ROSA and OpenShift Dedicated, it covers only the " +
		"components that Red Hat places.",
}

func checkComponentsOnInfra(c *check) {
	if c.nodes.controlPlaneOnly {
		return
	}
	c.markUnchecked(component.WhyNamedIncomplete(c.Snapshot, c.Layout.Components))
	for _, in := range c.instances {
		if in.Agent || !in.layout.Manage || !c.requirePlacement(in) ||
			c.offering.isCustomerWorkload(in) || in.keepsOwnPlacement(c.nodes.infraOrShared) {
			continue
		}
		var unpinned []string
		for i, field := range in.PlacementFields {
			if !field.Selector.IsZero() {
				unpinned = append(unpinned, checkPlacementField(c, in, field, in.placements[i])...)
			}
		}
		if len(unpinned) > 0 {
			reportUnpinned(c, in, unpinned)
		} else {
			checkSkippedWorkloads(c, in)
		}
	}
}

// reportUnpinned reports an instance whose settings do not pin the named workloads to its pool.
func reportUnpinned(c *check, in instance, workloads []string) {
	target := "infra nodes, so the pods can use billable workers"
	if len(c.nodes.ofPool(in.layout.Pool)) < len(c.nodes.infraOrShared) {
		target = "pool " + in.layout.Pool + ", where the layout places the component"
	}
	summary := "Move " + in.Name + " to the infra nodes."
	if len(c.nodes.infraOrShared) == 0 {
		summary = "Add infra nodes, and move " + in.Name + " to them."
	}
	fix := applyFix(c.auditContext, summary, "--only", in.Name)
	if len(c.nodes.infra) == 0 && len(c.nodes.shared) > 0 {
		fix = pinToSharedNodesFix(in, c.nodes.shared)
	}
	c.report(in.Ref(), fix, "The %s does not pin %s to %s.", in.Ref().Kind, phrase.ShortList(workloads), target)
}

// checkSkippedWorkloads reports the instance's workloads that apply cannot pin, unless something else has pinned them.
func checkSkippedWorkloads(c *check, in instance) {
	if in.isAddOn() {
		c.requireIn(in.Ref().Namespace, cluster.Deployments)
	}
	isUnpinned := func(ref cluster.Ref) bool {
		w, _ := c.Workload(ref)
		return w.Replicas > 0 && !c.nodes.isPinnedTo(c.nodes.infraOrShared, workloadConstraints(c.Snapshot, w))
	}
	if skipped, found := in.SummarizeSkipped(isUnpinned); found {
		c.report(in.Ref(), advise(skipped.Fix), "%s", skipped.Message)
	}
}

// checkPlacementField returns the names of the workloads that a placement field leaves unpinned. It reports the workloads
// that are pinned but run elsewhere.
func checkPlacementField(c *check, in instance, field component.PlacementField, placement component.Placement) (unpinned []string) {
	poolNodes := c.nodes.ofPool(in.layout.Pool)
	otherPoolNodes := lists.Filter(c.nodes.infraOrShared, func(n *corev1.Node) bool { return !slices.Contains(poolNodes, n) })
	pinnedByField := placement.PinnedToInfra() && every(otherPoolNodes, func(n *corev1.Node) bool { return !pool.HasLabels(n, placement.Selector) })
	if len(field.Workloads) == 0 && !pinnedByField {
		c.require(cluster.Deployments) // The catalog finds an add-on's workloads among the Deployments that were read.
	}
	// If the workloads were not read, only the field's own value can show that they are not pinned.
	if !c.requireWorkloads(field) && !pinnedByField && len(field.ExistingWorkloads(c.Snapshot)) == 0 {
		return []string{field.Workloads[0].Name}
	}
	for _, w := range field.ExistingWorkloads(c.Snapshot) {
		// Node affinity, a namespace's node selector or a custom node label can also pin the workload.
		constraints := workloadConstraints(c.Snapshot, w)
		pinned := pinnedByField ||
			c.nodes.isPinnedTo(c.nodes.infraOrShared, constraints) && !slices.ContainsFunc(otherPoolNodes, constraints.Selects)
		if pinned {
			if !isCronJob(w) && c.require(cluster.Nodes) && c.requireIn(w.Ref().Namespace, cluster.Pods) {
				reportMisplacedPods(c, in, w, poolNodes)
			}
			continue
		}
		staysWithVolumes := in.layout.Volumes == v1alpha1.VolumesStay && forecast.IsBlockedByVolumes(c.Snapshot, w, poolNodes)
		if w.Replicas > 0 && !staysWithVolumes {
			unpinned = append(unpinned, w.Ref().Name)
		}
	}
	return unpinned
}

func reportMisplacedPods(c *check, in instance, w cluster.Workload, poolNodes []*corev1.Node) {
	ref := w.Ref()
	misplaced := lists.Filter(scheduledPods(c.Snapshot, ref), func(pod *corev1.Pod) bool {
		return !slices.Contains(poolNodes, c.Node(pod.Spec.NodeName))
	})
	// If the new pods cannot be scheduled, placement-unschedulable reports the real cause.
	if len(misplaced) == 0 || c.isUnschedulable(ref) {
		return
	}
	elsewhere := lists.AppendUnique(nil, lists.Map(misplaced, func(pod *corev1.Pod) string { return pod.Spec.NodeName })...)
	cause := "Its rollout is in progress or stuck."
	fix := advise("Wait for the rollout, or find out what holds it up:", finding.OC("rollout status", ref))
	if in.Unmanaged {
		cause = "Its operator is set to ignore the configuration."
		fix = editFix(in.Ref(), "Set managementState to Managed:")
	} else if n := c.Node(elsewhere[0]); n != nil && cluster.HasInfraLabel(n) && workloadConstraints(c.Snapshot, w).Selects(n) {
		cause = "Its node selector also matches nodes that have the infra label but serve another purpose."
		fix = applyFix(c.auditContext, "Pin "+in.Name+" to the nodes of its pool.", "--only", in.Name)
	}
	c.report(ref, fix, "The %s is pinned to infra nodes, but has %s on %s. %s",
		ref.Kind, phrase.Count(len(misplaced), "pod"), phrase.ShortList(elsewhere), cause)
}

// pinToSharedNodesFix describes a manual change, because oc infra never moves a component to control-plane or storage nodes.
func pinToSharedNodesFix(in instance, shared []*corev1.Node) finding.Fix {
	instruction := "Give the component a node selector for " + nodeNames(shared)
	if taints := permanentTaints(shared[0].Spec.Taints); len(taints) > 0 {
		instruction += " and a toleration for " + phrase.Taints(taints)
	}
	if in.Absent {
		return finding.Advicef("%s, in a new %s.", instruction, in.Ref())
	}
	return editFix(in.Ref(), "%s:", instruction)
}
