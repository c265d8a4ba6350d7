package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// OpenShift3Status prints the hosts of an OpenShift 3 cluster with their roles, and where its components can run.
func (t Terminal) OpenShift3Status(o overview.Overview) error {
	p := t.newPage()
	addTitle(p, "Status of", o.Cluster, false)
	p.heading(fmt.Sprintf("Hosts (%d)", len(o.Nodes)))
	nodes := slices.SortedStableFunc(slices.Values(o.Nodes), func(a, b overview.Node) int {
		return cmp.Compare(slices.Index(overview.Purposes(), a.Purpose), slices.Index(overview.Purposes(), b.Purpose))
	})
	p.table(2, withoutEmptyColumns(tableRows(nodes, hostRow, "NAME", "ROLES", "ZONE", "STATE")))
	if o.NodesUnseen != "" {
		p.bullet(2, symbolUnknown, faint.span(sentence(o.NodesUnseen)))
	} else if !slices.ContainsFunc(nodes, func(n overview.Node) bool { return slices.Contains(n.Roles, string(subscription.Infra)) }) {
		p.bullet(2, symbolCaution, plain.span(fmt.Sprintf("No host is an infra node. `%s plan --nodes` shows how to change that.", t.Program)))
	}

	p.heading("Components")
	if !nodes[0].FromInventory {
		p.bullet(2, symbolUnknown, plain.span("A list of nodes does not show the components. Pass the cluster's inventory as --from."))
		return p.flush()
	}
	components := slices.Clone(o.Components)
	for i, c := range components {
		if c.Unknown == o.PodsUnseen {
			components[i].Unknown = "" // The table shows no pods, so missing pods do not affect it.
		}
	}
	p.table(2, tableRows(components, eligibleHostsRow, "NAME", "PLACEMENT", "CAN RUN ON"))
	addUnknownComponents(p, components)
	return p.flush()
}

func hostRow(n overview.Node) []span {
	var states []string
	if !n.Ready && !n.FromInventory {
		states = append(states, "NotReady")
	}
	if n.Cordoned {
		states = append(states, "unschedulable")
	}
	state := plain.span(emptyCell)
	if len(states) > 0 {
		state = caution.span(strings.Join(states, ", "))
	}
	return []span{plain.span(n.Name), plain.span(orDash(strings.Join(n.Roles, ", "))), plain.span(orDash(n.Zone)), state}
}

func eligibleHostsRow(c overview.Component) []span {
	hosts := plain.span(phrase.ShortList(c.Nodes))
	switch {
	case len(c.Nodes) == 0 && c.Unknown != "":
		hosts = caution.span("not known")
	case len(c.Nodes) == 0:
		hosts = bad.span("no host matches " + phrase.List(c.Selectors))
	case c.Pinned == overview.NotPinned:
		hosts = caution.span("any schedulable host")
	}
	return []span{plain.span(c.Name), plain.span(c.Pinned.Phrase()), hosts}
}

// OpenShift3Plan prints the lines to change in an inventory, and the commands to run on a running cluster.
func (t Terminal) OpenShift3Plan(pl *result.OpenShift3Plan) error {
	p := t.newPage()
	addTitle(p, "Plan for", pl.Cluster, false)
	for _, edits := range lists.GroupBy(pl.Edits, func(e result.InventoryEdit) string { return e.File }) {
		p.heading("In " + edits[0].File)
		if lists.Count(edits, func(e result.InventoryEdit) bool { return e.Line > 0 }) > 1 {
			p.paragraph(2, faint.span("Make the edits in this order, so that the line numbers stay correct."))
		}
		// An edit shifts the lines below it, so the last edit of the file comes first.
		for _, e := range slices.Backward(edits) {
			p.paragraph(2, plain.span(editInstruction(e)))
			// The lines are not indented, because indentation may matter in the file.
			for _, line := range e.Text {
				p.line(good.span(line))
			}
		}
	}
	if len(pl.Commands) > 0 {
		p.heading("On a running cluster")
	}
	for _, command := range pl.Commands {
		p.line(spaces(2), accent.span(command))
	}
	addAllFindings(p, pl.Findings)
	addUnchecked(p, pl.Unchecked)
	p.listSection("Notes", pl.Notes)
	p.blankLine()
	switch {
	case pl.Blocked:
		blockers := lists.Filter(pl.Findings, func(f plan.Finding) bool { return f.Blocks })
		p.bullet(0, symbolBad, bad.span("Blocked"), plain.span("by "+phrase.Count(len(blockers), "finding")+"."))
	case len(pl.Edits)+len(pl.Commands) == 0:
		p.bullet(0, symbolGood, good.span("Nothing to change."))
	default:
		p.bullet(0, symbolGood, good.span("Ready."), plain.span("Nothing was written. Make these changes yourself."))
	}
	return p.flush()
}

func editInstruction(e result.InventoryEdit) string {
	switch {
	case e.Line == 0:
		return "Find where the variables of " + e.For + " are written, and set this (shown as YAML):"
	case e.Remove == 0:
		return fmt.Sprintf("Add after line %d:", e.Line-1)
	case e.Remove == 1:
		return fmt.Sprintf("Replace line %d with:", e.Line)
	}
	return fmt.Sprintf("Replace lines %d to %d with:", e.Line, e.Line+e.Remove-1)
}
