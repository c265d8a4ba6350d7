package openshift3

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/source/inventory"
)

// Plan returns the changes that make the named hosts infra nodes, pin the components to the infra nodes, and keep
// applications off them. Without an inventory, it can only change the labels of the nodes.
func (c *Cluster) Plan(names []string) (*result.OpenShift3Plan, error) {
	if c.infraSelector.unknown != "" {
		return nil, fmt.Errorf("cannot tell what makes an infra node: %s", c.infraSelector.unknown)
	}
	var chosen hostList
	for _, name := range names {
		h, err := c.hosts.find(name)
		if err != nil {
			return nil, err
		}
		if c.hasInventory() && !h.inNodesGroup {
			return nil, fmt.Errorf("%s is not in the group nodes: add it there first", name)
		}
		chosen = lists.AppendUnique(chosen, h)
	}
	p := &result.OpenShift3Plan{
		Cluster: c.identity(), Edits: []result.InventoryEdit{}, Steps: []plan.Step{}, Commands: []string{},
		Findings: []plan.Finding{}, Warnings: append([]string{}, c.warnings...),
	}
	e := editor{original: c, current: c}
	if c.hasInventory() {
		if err := e.edit(chosen); err != nil {
			return nil, err
		}
		edits := c.vars.inventory.Edits(e.assignments...)
		p.Edits = lists.Map(edits, func(edit inventory.Edit) result.InventoryEdit { return result.InventoryEdit(edit) })
	} else {
		e.current = c.withInfraLabels(chosen)
	}
	for i, h := range c.hosts {
		addLabelStep(p, h, e.current.hosts[i])
	}
	addFindings(p, c, e.current)
	p.Notes = []string{}
	if len(p.Steps) > 0 {
		p.Notes = c.relabellingNotes()
	}
	if names := globalVariableNames(e.assignments); len(names) > 0 {
		p.Notes = append(p.Notes, "A running cluster is not affected by "+phrase.ShortList(names)+
			" until you run the playbook again or make the same change by hand.")
	}
	return p, nil
}

// withInfraLabels returns a copy of the cluster in which the chosen hosts have the infra labels and no compute role.
func (c *Cluster) withInfraLabels(chosen hostList) *Cluster {
	after := *c
	after.hosts = slices.Clone(c.hosts)
	for _, h := range chosen {
		changed := *h
		changed.Node = h.DeepCopy()
		changed.Labels = labels.Merge(h.Labels, c.infraSelector.Set)
		delete(changed.Labels, computeRole)
		after.hosts[slices.Index(c.hosts, h)] = &changed
	}
	return &after
}

// addLabelStep adds the step and the command that change a running node's labels, if they differ.
func addLabelStep(p *result.OpenShift3Plan, before, after *host) {
	patch := map[string]any{}
	var changes []string
	for _, key := range sets.List(sets.KeySet(before.Labels).Union(sets.KeySet(after.Labels))) {
		if value, kept := after.Labels[key]; !kept {
			patch[key] = nil
			changes = append(changes, key+"-")
		} else if before.hasLabel(key, value) != yes {
			patch[key] = value
			changes = append(changes, key+"="+value)
		}
	}
	if len(changes) == 0 {
		return
	}
	p.Steps = append(p.Steps, plan.Step{
		Stage: plan.StageNodes, Action: plan.Patch, Object: cluster.Nodes.Ref("", before.nodeName),
		Body: map[string]any{"metadata": map[string]any{"labels": patch}}, Summary: "label " + strings.Join(changes, " "),
	})
	operands := append([]string{before.nodeName}, changes...)
	argv := slices.Concat([]string{"oc", "label", "node"}, operands, []string{"--overwrite"})
	// An operand that starts with a hyphen must not be read as a flag.
	if slices.ContainsFunc(operands, func(word string) bool { return strings.HasPrefix(word, "-") }) {
		argv = slices.Concat([]string{"oc", "label", "--overwrite", "node", "--"}, operands)
	}
	p.Commands = append(p.Commands, finding.Command(argv...).String())
}

// addFindings audits the cluster as the plan would leave it. The plan is blocked by a new error, by a component that it
// places and that still cannot be scheduled, and by having no infra node at all.
func addFindings(p *result.OpenShift3Plan, before, after *Cluster) {
	existing := before.Audit().Findings
	report := after.Audit()
	infra, uncertain := after.hosts.where(after.isInfra)
	for _, f := range report.Findings {
		existed := slices.ContainsFunc(existing, func(old finding.Finding) bool { return old.Rule == f.Rule && old.Object == f.Object })
		placedByPlan := f.Rule == audit.PlacementUnschedulable.Name &&
			slices.ContainsFunc(after.components, func(comp component) bool { return !comp.shard && comp.ref() == f.Object })
		noInfra := f.Rule == audit.TooFewInfraNodes.Name && len(infra)+len(uncertain) == 0
		blocks := f.Severity == finding.Error && (!existed || placedByPlan) || noInfra
		p.Findings = append(p.Findings, plan.Finding{Finding: f, Blocks: blocks, Existing: existed})
		p.Blocked = p.Blocked || blocks
	}
	p.Unchecked = report.Unchecked
}

// relabellingNotes returns what an administrator should know before changing the labels of running nodes.
func (c *Cluster) relabellingNotes() []string {
	notes := []string{"Changing a label moves no pod. Applications stay on these nodes until you delete their pods or drain the nodes."}
	if c.hasInventory() {
		notes = append(notes, "The node names come from the inventory. Compare them with `oc get nodes`.")
	}
	if c.release.hasNodeGroups() {
		notes = append(notes, "A running node stays in its old node group, and can get that group's labels back, "+
			"until BOOTSTRAP_CONFIG_NAME in /etc/sysconfig/atomic-openshift-node (origin-node on OKD) names the new group.")
	}
	if !c.hasInventory() {
		notes = append(notes, "Change the cluster's inventory too: run this command again with the inventory as --from.")
	}
	return notes
}

// globalVariableNames returns the sorted names of the cluster-wide variables among the assignments.
func globalVariableNames(assignments []inventory.Assignment) []string {
	names := sets.New[string]()
	for _, a := range assignments {
		if a.Shared {
			names.Insert(a.Name)
		}
	}
	return sets.List(names)
}
