package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

const (
	// shownWorkers is the largest number of workers that are listed one by one. More workers are summed up by zone.
	shownWorkers = 20
	// nearlyFullPercent is the share of a node's CPU or memory from which its requests are highlighted.
	nearlyFullPercent = 90
)

var nodeHeadings = map[subscription.Role]string{
	subscription.Infra: "Infra nodes", subscription.Storage: "Storage nodes",
	subscription.Worker: "Worker nodes", subscription.ControlPlane: "Control-plane nodes",
}

// StatusOptions say how a status is shown.
type StatusOptions struct {
	Live bool
	// Wide adds columns, and lists every worker.
	Wide bool
	// Selector, if set, is the label selector that limits the nodes to those in Selected.
	Selector string
	Selected []overview.Node
}

// NewScreen makes way for a report that replaces the last one. In a log, it prints an empty line.
func (t Terminal) NewScreen() {
	if t.Interactive {
		fmt.Fprint(t.Out, eraseScreen)
	} else {
		fmt.Fprintln(t.Out)
	}
}

// Status prints a cluster's nodes by role and zone, where each component runs, their health, and the subscription count.
func (t Terminal) Status(o overview.Overview, options StatusOptions) error {
	p := t.newPage()
	addTitle(p, "Status of", o.Cluster, options.Live)
	for _, purpose := range overview.Purposes() {
		addNodes(p, purpose, o, options)
	}
	if options.Selector != "" && len(options.Selected) == 0 {
		p.heading("Nodes")
		p.paragraph(2, plain.span("None of the nodes that were read matches "+options.Selector+"."))
	}
	if o.PodsUnseen != "" && len(o.Nodes) > 0 {
		p.blankLine()
		p.bullet(2, symbolUnknown, faint.span(sentence("The nodes' CPU and memory requests are not known: "+o.PodsUnseen)))
	}
	addComponents(p, o)
	if options.Wide {
		addSelectors(p, o)
	}
	if len(o.Gateways) > 0 {
		p.heading("Gateways")
		p.paragraph(2, plain.span(phrase.ShortList(lists.Map(o.Gateways, cluster.Ref.Path))+":"),
			faint.span("oc-infra does not move Gateway API gateways, and they do not follow the router's placement."))
	}
	if o.Health != nil {
		addHealth(p, *o.Health)
	}
	p.heading("Subscriptions")
	p.paragraph(2, plain.span(describeTotals(o.Subscription.Totals)))
	p.paragraph(2, faint.span(subscription.Notice))
	return p.flush()
}

func addNodes(p *page, purpose subscription.Role, o overview.Overview, options StatusOptions) {
	if options.Selector != "" {
		o.Nodes = options.Selected
	}
	nodes := lists.Filter(o.Nodes, func(n overview.Node) bool { return n.Purpose == purpose })
	slices.SortStableFunc(nodes, func(a, b overview.Node) int { return cmp.Compare(a.Zone, b.Zone) })
	switch {
	case len(nodes) > 0:
		p.heading(fmt.Sprintf("%s (%d)", nodeHeadings[purpose], len(nodes)))
		rows := tableRows(nodes, nodeRow, "NAME", "ZONE", "TYPE", "CPU REQUESTS", "MEMORY REQUESTS", "STATE")
		if options.Wide {
			rows = tableRows(nodes, wideNodeRow, "NAME", "ZONE", "TYPE", "CPU REQUESTS", "MEMORY REQUESTS", "STATE",
				"PODS", "ROLES", "TAINTS", "COMPONENTS")
		} else if purpose == subscription.Worker && len(nodes) > shownWorkers {
			zones := lists.GroupBy(nodes, func(n overview.Node) [2]string { return [2]string{n.Zone, n.InstanceType} })
			rows = tableRows(zones, zoneRow, "ZONE", "TYPE", "NODES", "NOT READY", "CORDONED")
		}
		p.table(2, withoutEmptyColumns(rows))
	case purpose != subscription.Infra: // Only the absence of infra nodes is worth a section.
	case o.NodesUnseen != "":
		p.heading(nodeHeadings[purpose])
		p.bullet(2, symbolUnknown, plain.span(sentence("Not known: "+o.NodesUnseen)))
	case options.Selector == "":
		p.heading(nodeHeadings[purpose])
		p.paragraph(2, plain.span(fmt.Sprintf("None. `%s` shows how to add them.", p.terminal.command("plan"))))
	}
}

func nodeRow(n overview.Node) []span {
	state := plain.span("Ready")
	if !n.Ready {
		state = bad.span("NotReady")
	}
	for _, reason := range n.OtherProblems() {
		state = bad.span(state.text + ", " + reason)
	}
	warn := func(text string) {
		state.text += ", " + text
		if state.style == plain {
			state.style = caution
		}
	}
	if n.Cordoned {
		warn("cordoned")
	}
	switch {
	case n.Purpose == subscription.Worker: // A worker is expected to be billable.
	case n.Count.Billable == nil:
		warn("may be billable")
	case *n.Count.Billable:
		warn("billable")
	}
	return []span{
		plain.span(n.Name), plain.span(orDash(n.Zone)), plain.span(orDash(n.InstanceType)),
		usageCell(n.CPU), usageCell(n.Memory), state,
	}
}

func wideNodeRow(n overview.Node) []span {
	pods := ""
	if n.Pods != nil {
		pods = fmt.Sprint(*n.Pods)
	}
	joined := func(words []string) span { return plain.span(orDash(strings.Join(words, ","))) }
	return append(nodeRow(n), plain.span(orDash(pods)), joined(n.Roles), joined(n.Taints), joined(n.Components))
}

// addSelectors lists the node selectors of the components that have any.
func addSelectors(p *page, o overview.Overview) {
	components := lists.Filter(o.Components, func(c overview.Component) bool { return len(c.Selectors) > 0 })
	if len(components) > 0 {
		p.heading("Node selectors")
		p.table(2, tableRows(components, func(c overview.Component) []span {
			return []span{plain.span(c.Name), plain.span(strings.Join(c.Selectors, "; "))}
		}, "NAME", "SELECTORS"))
	}
}

func zoneRow(nodes []overview.Node) []span {
	count := func(test func(overview.Node) bool) span { return plain.span(fmt.Sprint(lists.Count(nodes, test))) }
	return []span{
		plain.span(orDash(nodes[0].Zone)), plain.span(orDash(nodes[0].InstanceType)), plain.span(fmt.Sprint(len(nodes))),
		count(func(n overview.Node) bool { return !n.Ready }), count(func(n overview.Node) bool { return n.Cordoned }),
	}
}

func usageCell(u overview.Usage) span {
	percent, known := u.Percent()
	if !known {
		return plain.span(emptyCell)
	}
	if percent >= nearlyFullPercent {
		return caution.span(fmt.Sprintf("%d%%", percent))
	}
	return plain.span(fmt.Sprintf("%d%%", percent))
}

// addComponents lists where each component runs. It leaves out the agents, which run on every node.
func addComponents(p *page, o overview.Overview) {
	components := lists.Filter(o.Components, func(c overview.Component) bool { return c.Pinned != overview.EveryNode })
	if len(components) == 0 {
		return
	}
	p.heading("Components")
	p.table(2, tableRows(components, func(c overview.Component) []span {
		pods := plain.span(c.PodLocations())
		if c.Pending > 0 {
			pods.style = bad
		} else if c.Pods > 0 && c.OnInfra == c.Pods {
			pods.style = good
		}
		ready := plain.span(orDash(c.Readiness()))
		if c.LacksReadyPods() {
			ready.style = bad
		}
		return []span{plain.span(c.Name), plain.span(c.Pinned.Phrase()), pods, ready, faint.span(orDash(countNodesByRole(c, o.Nodes)))}
	}, "NAME", "PLACEMENT", "PODS", "READY", "ON"))
	addUnknownComponents(p, components)
}

// addUnknownComponents says why the rows of some components may be wrong.
func addUnknownComponents(p *page, components []overview.Component) {
	unknown := lists.Filter(components, func(c overview.Component) bool { return c.Unknown != "" })
	for _, same := range lists.GroupBy(unknown, func(c overview.Component) string { return c.Unknown }) {
		names := lists.Map(same, func(c overview.Component) string { return c.Name })
		p.bullet(2, symbolUnknown, plain.span(phrase.ShortList(names)+":"), faint.span(sentence(same[0].Unknown)))
	}
}

// countNodesByRole counts the nodes that a component runs on. Node names are too long for a table, but JSON has them.
func countNodesByRole(c overview.Component, nodes []overview.Node) string {
	var parts []string
	nodes = lists.Filter(nodes, func(n overview.Node) bool { return slices.Contains(c.Nodes, n.Name) })
	for _, purpose := range overview.Purposes() {
		if n := lists.Count(nodes, func(n overview.Node) bool { return n.Purpose == purpose }); n > 0 {
			parts = append(parts, phrase.Count(n, string(purpose)+" node"))
		}
	}
	if unknown := len(c.Nodes) - len(nodes); unknown > 0 {
		parts = append(parts, phrase.Count(unknown, "unknown node"))
	}
	return strings.Join(parts, ", ")
}

var severitySymbols = map[finding.Severity]span{finding.Error: symbolBad, finding.Warning: symbolCaution, finding.Info: symbolItem}

// addHealth shows the message of each finding. It leaves the fixes to the audit command.
func addHealth(p *page, r audit.Report) {
	p.heading("Health")
	for _, f := range r.Findings {
		p.bullet(2, severitySymbols[f.Severity], describeFinding(f)...)
	}
	if len(r.Unchecked) > 0 {
		p.bullet(2, symbolUnknown, plain.span("Not checked in full: "+phrase.List(uncheckedRules(r.Unchecked))+"."))
	}
	if len(r.Findings)+len(r.Unchecked) == 0 {
		p.bullet(2, symbolGood, plain.span("No problems found."))
	} else {
		p.paragraph(2, faint.span(fmt.Sprintf("For details, run `%s`.", p.terminal.command("audit"))))
	}
}
