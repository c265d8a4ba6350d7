package audit

import (
	"cmp"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// LabelNotInMachineSet finds the infra nodes whose replacement would not be an infra node.
var LabelNotInMachineSet = finding.Rule{
	Name: "label-not-in-machineset", Severity: finding.Warning, OffersCommands: true,
	Summary: "A node has the infra label but its MachineSet does not set it, or the MachineSet sets it but a node lacks it.",
	Explanation: "When a MachineHealthCheck, the autoscaler or an administrator deletes a Machine, its MachineSet creates a new one " +
		"from its template. Labels and taints that were added to the old node are not copied, so the components lose an infra node " +
		"and the cluster gains a billable worker. Node labels belong in spec.template.spec.metadata.labels. The labels in " +
		"spec.template.metadata.labels apply only to the Machine. A change to the template affects only nodes created afterwards.",
}

func checkMachineSetLabels(c *check) {
	c.require(cluster.Nodes)
	for _, n := range c.nodes.infraLabelled {
		if set := requireMachineSetOf(c, n); set != nil && !cluster.HasInfraLabel(cluster.TemplateNode(set)) {
			c.report(cluster.RefOf(n), copyToTemplateFix(c.auditContext, n, set),
				"The node's MachineSet %s does not set the infra label, so the node's replacement will be a billable worker.", set.Name)
		}
	}
	c.require(cluster.MachineSets)
	for _, set := range c.MachineSets() {
		checkNodesOfInfraMachineSet(c, set)
	}
}

// copyToTemplateFix copies a node's infra label and taints to its MachineSet, if the MachineSet has only infra nodes.
func copyToTemplateFix(ctx *auditContext, n *corev1.Node, set *machinev1.MachineSet) finding.Fix {
	s := ctx.Snapshot
	if len(lists.Filter(nodesOf(s, set), cluster.HasInfraLabel)) < len(s.MachinesOf(set.Name)) {
		return advise("The MachineSet also has other nodes. Give the infra nodes their own MachineSets, with `machines` in the layout.")
	}
	spec := map[string]any{"metadata": map[string]any{"labels": labels.Set{cluster.InfraRole: n.Labels[cluster.InfraRole]}}}
	if taints := lists.AppendUnique(slices.Clone(set.Spec.Template.Spec.Taints), permanentTaints(n.Spec.Taints)...); len(taints) > 0 {
		spec["taints"] = taints
	}
	obstacle := templateTaintObstacle(s, set, permanentTaints(n.Spec.Taints))
	if !ctx.isolation.protects(n) {
		obstacle = "First taint the node, because nothing would keep applications off its replacement."
	}
	return resolveUnless(obstacle, "Copy the node's infra label and taints to the MachineSet's template.",
		ocPatch(cluster.RefOf(set), spec, "spec", "template", "spec"))
}

// machineRoleLabel describes the purpose of a Machine. No controller copies it to the node.
const machineRoleLabel = "machine.openshift.io/cluster-api-machine-role"

// checkNodesOfInfraMachineSet reports a MachineSet that is meant to create infra nodes, if its nodes lack the infra label.
func checkNodesOfInfraMachineSet(c *check, set *machinev1.MachineSet) {
	machineLabels, labelsNodes := set.Spec.Template.Labels, cluster.HasInfraLabel(cluster.TemplateNode(set))
	labelsMachines := machineLabels[machineRoleLabel] == "infra" ||
		cluster.HasInfraLabel(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: machineLabels}})
	if !labelsNodes && !labelsMachines || !c.require(cluster.Nodes, cluster.Machines) {
		return
	}
	nodes := nodesOf(c.Snapshot, set)
	unlabelled := lists.Filter(nodes, not(cluster.HasInfraLabel))
	if labelsNodes {
		for _, n := range unlabelled {
			fix := labelFix(c.auditContext, n, cluster.InfraRole, cluster.TemplateNode(set).Labels[cluster.InfraRole])
			c.report(cluster.RefOf(n), c.offering.unlessManaged(fix),
				"The node lacks the infra label that its MachineSet %s sets on new nodes, so it is a billable worker.", set.Name)
		}
		return
	}
	if len(nodes) > 0 && len(unlabelled) == 0 {
		return // checkMachineSetLabels has reported each node.
	}
	value, effect := machineLabels[cluster.InfraRole], "its nodes will be billable workers"
	fix := ocPatch(cluster.RefOf(set), value, "spec", "template", "spec", "metadata", "labels", cluster.InfraRole)
	obstacle := gitOpsObstacle(set)
	if !c.isolation.protects(machineset.ModelNode(c.Snapshot, set, set.Name).Node) {
		obstacle = "First add a taint to the MachineSet's template, or applications can run on its nodes."
	}
	summary := "Add the infra label to the node labels of the MachineSet's template."
	if len(unlabelled) > 0 {
		obstacle = cmp.Or(obstacle, "First move any applications off the MachineSet's nodes.")
		summary = "Add the infra label to the MachineSet's template and to its nodes."
		effect = "it has created " + phrase.Count(len(unlabelled), "billable worker") + " (" + nodeNames(unlabelled) + ")"
		fix = fix.Then(ocOnNodes("label node", unlabelled, cluster.InfraRole+"="+value))
	}
	c.report(cluster.RefOf(set), c.offering.unlessManaged(resolveUnless(obstacle, summary, fix)),
		"The MachineSet has the infra role in spec.template.metadata.labels, "+
			"which labels only its Machines, so %s. The label belongs in spec.template.spec.metadata.labels.", effect)
}

func nodesOf(s *cluster.Snapshot, set *machinev1.MachineSet) []*corev1.Node {
	return s.NodesOf(s.MachinesOf(set.Name)...)
}

// machineSetOf returns the MachineSet that would replace the node, or nil.
func machineSetOf(s *cluster.Snapshot, n *corev1.Node) *machinev1.MachineSet {
	if m := s.MachineOf(n); m != nil {
		return s.MachineSet(cluster.MachineSetName(m))
	}
	return nil
}

// requireMachineSetOf is like machineSetOf, but marks the rule as not checked if the MachineSet may not have been read.
func requireMachineSetOf(c *check, n *corev1.Node) *machinev1.MachineSet {
	set := machineSetOf(c.Snapshot, n)
	if set == nil && n.Annotations[cluster.MachineAnnotation] != "" {
		c.require(cluster.Machines, cluster.MachineSets)
	}
	return set
}

// LegacyLabelOnly finds the nodes that were labelled by following an old guide.
var LegacyLabelOnly = finding.Rule{
	Name: "legacy-label-only", Severity: finding.Warning, OffersCommands: true,
	Summary: "A node has only the old form of the infra label, node-role.kubernetes.io=infra.",
	Explanation: "Telemetry used to recognise infra nodes by the label node-role.kubernetes.io=infra, so older guides set it. Node " +
		"selectors, MachineConfigPools and the metering of on-demand subscriptions all look for node-role.kubernetes.io/infra " +
		"instead. Add that label to the node. It does no harm to keep both.",
}

func checkLegacyLabel(c *check) {
	c.require(cluster.Nodes)
	for _, n := range c.nodes.infraLabelled {
		if ref := cluster.RefOf(n); !cluster.HasLabel(n, cluster.InfraRole) {
			c.report(ref, labelFix(c.auditContext, n, cluster.InfraRole, ""),
				"The node has the label %s=infra but not %s, so infra node "+
					"selectors do not match it and on-demand subscriptions still meter it.", cluster.LegacyRole, cluster.InfraRole)
		}
	}
}

// WorkerRoleMissing finds the infra nodes that have only the infra role.
var WorkerRoleMissing = finding.Rule{
	Name: "worker-role-missing", Severity: finding.Info, OffersCommands: true,
	Summary: "An infra node lacks the worker role, although the layout does not remove that role.",
	Explanation: "Red Hat recommends keeping both the infra and the worker role on an infra node. Without the worker role, the node " +
		"needs its own MachineConfigPool, and agents and operators that select workers skip it. The rule does not report a pool with " +
		"`workerRole: Remove`, or a node from which the default node selector excludes applications because it lacks the role.",
}

// removesWorkerRole reports whether the layout takes the worker role from an infra node.
func removesWorkerRole(layout v1alpha1.InfraLayoutSpec, n *corev1.Node) bool {
	poolName := cmp.Or(n.Labels[v1alpha1.PoolLabel], pool.NameOn(n))
	return cluster.IsInfra(n) && slices.ContainsFunc(layout.Pools, func(p v1alpha1.Pool) bool {
		return p.WorkerRole == v1alpha1.WorkerRoleRemove && (poolName == "" || poolName == p.Name)
	})
}

func checkWorkerRole(c *check) {
	c.require(cluster.Nodes)
	for _, n := range c.nodes.infra {
		if cluster.HasLabel(n, cluster.WorkerRole) || removesWorkerRole(c.Layout, n) ||
			!isTainted(n) && (!c.require(cluster.Schedulers) || c.isolation.defaultSelector.Has(cluster.WorkerRole)) {
			continue
		}
		fix := labelFix(c.auditContext, n, cluster.WorkerRole, "").
			Or(advise("If the node is meant to lack the role, set `workerRole: Remove` on its pool in the layout."))
		c.report(cluster.RefOf(n), c.offering.unlessManaged(fix),
			"The node lacks the worker role, which Red Hat recommends keeping on infra nodes. Anything that selects workers skips the node.")
	}
}
