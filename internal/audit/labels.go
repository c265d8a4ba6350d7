package audit

import (
	"cmp"
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// LabelNotInMachineSet finds the infra nodes that will not outlive their machine.
var LabelNotInMachineSet = finding.Rule{
	Name: "label-not-in-machineset", Severity: finding.Warning,
	Summary: "A node has the infra label and its MachineSet does not give it, or the other way round.",
	Explanation: "When a health check, the autoscaler or a person deletes a Machine, its MachineSet makes another from its " +
		"template. Labels and taints that were put on the old node do not carry over, so the components lose a node and the " +
		"cluster gains a billable one. Node labels belong in spec.template.spec.metadata.labels; those in " +
		"spec.template.metadata.labels label only the Machine. A change to the template reaches only the nodes that are " +
		"made afterwards.",
}

func labelNotInMachineSet(c *check) {
	c.sees(cluster.Nodes)
	for _, n := range c.labelled {
		set := c.seenSetOf(n)
		if set == nil || cluster.HasInfraLabel(templateNode(set)) {
			continue
		}
		fix := "The set has other nodes too. Give the infra nodes MachineSets of their own, with `machines` in the layout."
		if c.allInfra(set) {
			template := nested(map[string]string{cluster.InfraRole: n.Labels[cluster.InfraRole]}, "metadata", "labels").(map[string]any)
			if taints := filter.AppendNew(slices.Clone(set.Spec.Template.Spec.Taints), lasting(n.Spec.Taints)...); len(taints) > 0 {
				template["taints"] = taints
			}
			fix = ocPatch(cluster.RefOf(set), nested(template, "spec", "template", "spec"))
		}
		c.report(cluster.RefOf(n), fmt.Sprintf("Its MachineSet %s does not give nodes the infra label, so its replacement will be a billable worker.", set.Name), fix)
	}
	c.sees(cluster.MachineSets)
	for _, set := range c.MachineSets() {
		c.checkSetLabel(set)
	}
}

// machineRoleLabel says what a Machine is for. Nothing copies it to the node.
const machineRoleLabel = "machine.openshift.io/cluster-api-machine-role"

// checkSetLabel finds a set that is meant to make infra nodes, and whose nodes lack the label.
func (c *check) checkSetLabel(set *machinev1.MachineSet) {
	machine := &corev1.Node{}
	machine.Labels = set.Spec.Template.Labels
	given := cluster.HasInfraLabel(templateNode(set))
	if !given && !cluster.HasInfraLabel(machine) && machine.Labels[machineRoleLabel] != "infra" || !c.sees(cluster.Nodes, cluster.Machines) {
		return
	}
	nodes := c.nodesOf(set)
	unlabelled := filter.Where(nodes, func(n *corev1.Node) bool { return !cluster.HasInfraLabel(n) })
	if given {
		for _, n := range unlabelled {
			c.report(cluster.RefOf(n), fmt.Sprintf("It lacks the infra label that its MachineSet %s gives to new nodes, so it is a billable worker.", set.Name),
				c.unlessManaged(ocOn("label", cluster.RefOf(n), cluster.InfraRole+"="+templateNode(set).Labels[cluster.InfraRole])))
		}
		return
	}
	if len(nodes) > 0 && len(unlabelled) == 0 {
		return // Each node has a finding of its own.
	}
	value := machine.Labels[cluster.InfraRole]
	fix := []string{ocPatch(cluster.RefOf(set), nested(map[string]string{cluster.InfraRole: value}, "spec", "template", "spec", "metadata", "labels"))}
	consequence := "its nodes will be billable workers"
	if len(unlabelled) > 0 {
		consequence = "it has made " + phrase.Count(len(unlabelled), "billable worker") + " (" + nodeNames(unlabelled) + ")"
		fix = append(fix, oc(slices.Concat([]string{"label", "node"}, phrase.Names(unlabelled), []string{cluster.InfraRole + "=" + value})...))
	}
	c.report(cluster.RefOf(set), "It has the infra role in spec.template.metadata.labels, which labels only its Machines, so "+consequence+
		". The label belongs in spec.template.spec.metadata.labels.", c.unlessManaged(lines(fix...)))
}

// nodesOf returns the nodes that a set has now.
func (s *subject) nodesOf(set *machinev1.MachineSet) []*corev1.Node {
	var nodes []*corev1.Node
	for _, m := range s.MachinesOf(set.Name) {
		if n := s.NodeOf(m); n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// setOf returns the MachineSet that would replace a node, or nil.
func (s *subject) setOf(n *corev1.Node) *machinev1.MachineSet {
	if m := s.MachineOf(n); m != nil {
		return s.MachineSet(cluster.MachineSetName(m))
	}
	return nil
}

// seenSetOf is setOf for a rule that depends on the answer.
func (c *check) seenSetOf(n *corev1.Node) *machinev1.MachineSet {
	set := c.setOf(n)
	if set == nil && n.Annotations[cluster.MachineAnnotation] != "" {
		c.sees(cluster.Machines, cluster.MachineSets)
	}
	return set
}

func (s *subject) allInfra(set *machinev1.MachineSet) bool {
	return !slices.ContainsFunc(s.MachinesOf(set.Name), func(m *machinev1.Machine) bool {
		n := s.NodeOf(m)
		return n == nil || !cluster.HasInfraLabel(n)
	})
}

// templateNode returns the labels and taints that a set gives its nodes.
func templateNode(set *machinev1.MachineSet) *corev1.Node {
	n := &corev1.Node{}
	n.Labels, n.Spec.Taints = set.Spec.Template.Spec.Labels, set.Spec.Template.Spec.Taints
	return n
}

// LegacyLabelOnly finds the nodes that were labelled from an old guide.
var LegacyLabelOnly = finding.Rule{
	Name: "legacy-label-only", Severity: finding.Warning,
	Summary: "A node has only the label node-role.kubernetes.io=infra.",
	Explanation: "Telemetry once knew infra nodes by node-role.kubernetes.io=infra, so older guides set it. Selectors, " +
		"MachineConfigPools and the metering of on-demand subscriptions all look for node-role.kubernetes.io/infra. A node " +
		"should have that label; having both does no harm.",
}

func legacyLabelOnly(c *check) {
	c.sees(cluster.Nodes)
	for _, n := range c.labelled {
		if !cluster.HasLabel(n, cluster.InfraRole) {
			c.report(cluster.RefOf(n), fmt.Sprintf("It has %s=infra but not %s, so infra selectors do not match it and on-demand subscriptions still meter it.",
				cluster.LegacyRole, cluster.InfraRole), ocOn("label", cluster.RefOf(n), cluster.InfraRole+"="))
		}
	}
}

// WorkerRoleMissing remarks on infra nodes that have only the infra role.
var WorkerRoleMissing = finding.Rule{
	Name: "worker-role-missing", Severity: finding.Info,
	Summary: "An infra node lacks the worker role, and the layout does not ask for that.",
	Explanation: "Red Hat advises keeping both roles on an infra node. Without the worker role it needs a MachineConfigPool " +
		"of its own, and agents and operators that select workers leave it out. The rule is silent for a pool with " +
		"`workerRole: Remove`, and where the missing role is what keeps applications off the node.",
}

func workerRoleMissing(c *check) {
	c.sees(cluster.Nodes)
	for _, n := range c.infra {
		name := cmp.Or(n.Labels[v1alpha1.PoolLabel], pool.NameOn(n))
		intended := slices.ContainsFunc(c.Layout.Pools, func(p v1alpha1.Pool) bool {
			return p.WorkerRole == v1alpha1.WorkerRoleRemove && (name == "" || name == p.Name)
		})
		if cluster.HasLabel(n, cluster.WorkerRole) || intended {
			continue
		}
		if !tainted(n) && (!c.sees(cluster.Schedulers) || c.defaultSelector().Has(cluster.WorkerRole)) {
			continue
		}
		c.report(cluster.RefOf(n), "It lacks the worker role, which Red Hat advises keeping beside the infra role. Whatever selects workers leaves it out.",
			c.unlessManaged(lines("If you mean that, set `workerRole: Remove` on its pool in the layout. If not:", ocOn("label", cluster.RefOf(n), cluster.WorkerRole+"="))))
	}
}
