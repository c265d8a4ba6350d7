package audit

import (
	"cmp"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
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
	if lists.Count(nodesOfMachineSet(s, set), cluster.HasInfraLabel) < len(s.MachinesOf(set.Name)) {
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
	machineLabels := set.Spec.Template.Labels
	setsNodeLabel := cluster.HasInfraLabel(cluster.TemplateNode(set))
	setsMachineLabel := machineLabels[machineRoleLabel] == "infra" ||
		cluster.HasInfraLabel(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: machineLabels}})
	if !setsNodeLabel && !setsMachineLabel || !c.require(cluster.Nodes, cluster.Machines) {
		return
	}
	nodes := nodesOfMachineSet(c.Snapshot, set)
	unlabelled := lists.Filter(nodes, not(cluster.HasInfraLabel))
	if setsNodeLabel {
		for _, n := range unlabelled {
			fix := addInfraLabelFix(c.auditContext, n, cluster.TemplateNode(set).Labels[cluster.InfraRole])
			c.report(cluster.RefOf(n), c.offering.unlessManaged(fix),
				"The node lacks the infra label that its MachineSet %s sets on new nodes, so it is a billable worker.", set.Name)
		}
		return
	}
	if len(nodes) > 0 && len(unlabelled) == 0 {
		return // checkMachineSetLabels has reported each node.
	}
	reportLabelOnMachinesOnly(c, set, unlabelled)
}

// reportLabelOnMachinesOnly reports a MachineSet that puts the infra role on its Machines, but not on their nodes.
func reportLabelOnMachinesOnly(c *check, set *machinev1.MachineSet, unlabelled []*corev1.Node) {
	value := set.Spec.Template.Labels[cluster.InfraRole]
	effect := "its nodes will be billable workers"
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

func nodesOfMachineSet(s *cluster.Snapshot, set *machinev1.MachineSet) []*corev1.Node {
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
