package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/openshift3"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/source/inventory"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// OpenShift3Status prints the hosts of an OpenShift 3 cluster with their roles, and where its components will land.
func (t Terminal) OpenShift3Status(o overview.Overview) error {
	p := t.page()
	p.title("Status of", o.Cluster, false)
	p.heading(fmt.Sprintf("Hosts (%d)", len(o.Nodes)))
	nodes := slices.SortedStableFunc(slices.Values(o.Nodes), func(a, b overview.Node) int {
		return cmp.Compare(slices.Index(overview.Purposes(), a.Purpose), slices.Index(overview.Purposes(), b.Purpose))
	})
	p.table(2, withoutBlankColumns(append([][]span{header("NAME", "ROLES", "ZONE", "STATE")}, each(nodes, hostRow)...)))
	if o.NodesUnseen != "" {
		p.bullet(2, markUnknown, faint.of(sentence(o.NodesUnseen)))
	} else if !slices.ContainsFunc(nodes, func(n overview.Node) bool { return slices.Contains(n.Roles, string(subscription.Infra)) }) {
		p.bullet(2, markCaution, plain.of(fmt.Sprintf("None is an infra node. `%s plan --nodes` shows how to get some.", p.Program)))
	}

	p.heading("Components")
	if !nodes[0].FromInventory {
		p.bullet(2, markUnknown, plain.of("A list of nodes does not show them. The cluster's inventory does."))
		return p.flush()
	}
	components := each(o.Components, func(c overview.Component) overview.Component {
		if c.Unknown == o.PodsUnseen {
			c.Unknown = "" // This table says nothing of pods.
		}
		return c
	})
	p.table(2, append([][]span{header("NAME", "PLACEMENT", "LANDS ON")}, each(components, landingRow)...))
	for _, same := range groupBy(filter.Where(components, func(c overview.Component) bool { return c.Unknown != "" }), func(c overview.Component) string { return c.Unknown }) {
		p.bullet(2, markUnknown, plain.of(phrase.Some(each(same, func(c overview.Component) string { return c.Name }))+":"), faint.of(sentence(same[0].Unknown)))
	}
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
	state := plain.of(orDash(""))
	if len(states) > 0 {
		state = caution.of(strings.Join(states, ", "))
	}
	return []span{plain.of(n.Name), plain.of(orDash(strings.Join(n.Roles, ", "))), plain.of(orDash(n.Zone)), state}
}

func landingRow(c overview.Component) []span {
	hosts := plain.of(phrase.Some(c.Nodes))
	switch {
	case len(c.Nodes) == 0 && c.Unknown != "":
		hosts = caution.of("not known")
	case len(c.Nodes) == 0:
		hosts = bad.of("no host matches " + phrase.List(c.Selectors))
	case c.Pinned == overview.NotPinned:
		hosts = caution.of("any schedulable host")
	}
	return []span{plain.of(c.Name), plain.of(c.Pinned.Phrase()), hosts}
}

// OpenShift3Plan prints the lines to change in an inventory, and the commands for a running cluster.
func (t Terminal) OpenShift3Plan(pl *openshift3.Plan) error {
	p := t.page()
	p.title("Plan for", pl.Cluster, false)
	for _, edits := range groupBy(pl.Edits, func(e inventory.Edit) string { return e.File }) {
		p.heading("In " + edits[0].File)
		if len(filter.Where(edits, func(e inventory.Edit) bool { return e.Line > 0 })) > 1 {
			p.prose(2, faint.of("From the bottom up, so that the line numbers hold."))
		}
		for _, e := range slices.Backward(edits) {
			p.prose(2, plain.of(instruction(e)))
			// They are printed as they must stand in the file, where indentation may matter.
			for _, line := range e.Text {
				p.line(good.of(line))
			}
		}
	}
	if len(pl.Commands) > 0 {
		p.heading("On a running cluster")
		for _, command := range pl.Commands {
			p.command(2, command)
		}
	}
	p.findings(pl.Findings, true)
	p.unchecked(pl.Unchecked)
	if len(pl.Notes) > 0 {
		p.heading("Notes")
		p.sentences(pl.Notes)
	}
	p.gap()
	switch {
	case pl.Blocked:
		blockers := filter.Where(pl.Findings, func(f plan.Finding) bool { return f.Blocks })
		p.bullet(0, markBad, bad.of("Blocked"), plain.of("by "+phrase.Count(len(blockers), "finding")+"."))
	case len(pl.Edits)+len(pl.Commands) == 0:
		p.bullet(0, markGood, good.of("Nothing to change."))
	default:
		p.bullet(0, markGood, good.of("Ready."), plain.of("Nothing was written: these changes are for you to make."))
	}
	return p.flush()
}

func instruction(e inventory.Edit) string {
	switch {
	case e.Line == 0:
		return "Among the variables of " + e.For + ", wherever they are written, set (shown as YAML):"
	case e.Remove == 0:
		return fmt.Sprintf("Add after line %d:", e.Line-1)
	case e.Remove == 1:
		return fmt.Sprintf("Replace line %d with:", e.Line)
	}
	return fmt.Sprintf("Replace lines %d to %d with:", e.Line, e.Line+e.Remove-1)
}

//go:embed successor.yaml.tmpl
var successorText string

// Successor prints a commented layout for the OpenShift 4 cluster that replaces one of OpenShift 3.
func (t Terminal) Successor(s openshift3.Successor) error {
	tmpl, err := template.New("layout").Funcs(template.FuncMap{
		"comment": comment, "scalar": scalar, "some": phrase.Some, "count": phrase.Count, "program": func() string { return t.Program },
	}).Parse(successorText)
	if err != nil {
		return err
	}
	return tmpl.Execute(t.Out, s)
}
