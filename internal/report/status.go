package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// shownWorkers is the most workers that get a line each. More are summed up by zone.
const shownWorkers = 20

// Status prints a cluster's nodes by role and zone, where each component runs, their health, and the count.
func (t Terminal) Status(o overview.Overview, live bool) error {
	p := t.page()
	p.title("Status of", o.Cluster, live)
	for _, purpose := range overview.Purposes() {
		p.nodes(purpose, o)
	}
	if o.PodsUnseen != "" && len(o.Nodes) > 0 {
		p.gap()
		p.bullet(2, markUnknown, faint.of(sentence("How full the nodes are is not known: "+o.PodsUnseen)))
	}
	p.components(o)
	if len(o.Gateways) > 0 {
		p.heading("Gateways")
		p.prose(2, plain.of(phrase.Some(each(o.Gateways, cluster.Ref.Path))+":"), faint.of("oc-infra does not move Gateway API gateways, and they do not follow the router's placement."))
	}
	if o.Health != nil {
		p.health(*o.Health)
	}
	p.heading("Subscriptions")
	p.prose(2, plain.of(totals(o.Subscription.Totals)))
	p.prose(2, faint.of(subscription.Notice))
	return p.flush()
}

func (p *page) nodes(purpose subscription.Role, o overview.Overview) {
	nodes := filter.Where(o.Nodes, func(n overview.Node) bool { return n.Purpose == purpose })
	if len(nodes) == 0 {
		if purpose == subscription.Infra {
			p.heading("Infra nodes")
			if o.NodesUnseen != "" {
				p.bullet(2, markUnknown, plain.of(sentence("Not known: "+o.NodesUnseen)))
			} else {
				p.prose(2, plain.of(fmt.Sprintf("None. `%s plan` shows how to get some.", p.Program)))
			}
		}
		return
	}
	slices.SortStableFunc(nodes, func(a, b overview.Node) int { return cmp.Compare(a.Zone, b.Zone) })
	p.heading(fmt.Sprintf("%s nodes (%d)", capital(string(purpose)), len(nodes)))
	if purpose == subscription.Worker && len(nodes) > shownWorkers {
		zones := groupBy(nodes, func(n overview.Node) [2]string { return [2]string{n.Zone, n.InstanceType} })
		p.table(2, withoutBlankColumns(append([][]span{header("ZONE", "TYPE", "NODES", "NOT READY", "CORDONED")}, each(zones, zoneRow)...)))
		return
	}
	p.table(2, withoutBlankColumns(append([][]span{header("NAME", "ZONE", "TYPE", "CPU", "MEMORY", "STATE")}, each(nodes, nodeRow)...)))
}

func nodeRow(n overview.Node) []span {
	state := plain.of("Ready")
	if !n.Ready {
		state = bad.of("NotReady")
	}
	for _, reason := range n.OtherProblems() {
		state = bad.of(state.text + ", " + reason)
	}
	if n.Cordoned {
		state = span{state.text + ", cordoned", cmp.Or(state.tone, caution)}
	}
	// Only where it is not a matter of course.
	if status := n.Count.Status(); status != "exempt" && n.Purpose != subscription.Worker {
		state = span{state.text + ", " + strings.Replace(status, "unknown", "may be billable", 1), cmp.Or(state.tone, caution)}
	}
	return []span{plain.of(n.Name), plain.of(orDash(n.Zone)), plain.of(orDash(n.InstanceType)), usage(n.CPU), usage(n.Memory), state}
}

func zoneRow(nodes []overview.Node) []span {
	count := func(test func(overview.Node) bool) span { return plain.of(fmt.Sprint(len(filter.Where(nodes, test)))) }
	return []span{
		plain.of(orDash(nodes[0].Zone)), plain.of(orDash(nodes[0].InstanceType)), plain.of(fmt.Sprint(len(nodes))),
		count(func(n overview.Node) bool { return !n.Ready }), count(func(n overview.Node) bool { return n.Cordoned }),
	}
}

func usage(u overview.Usage) span {
	const tight = 90
	switch percent, known := u.Percent(); {
	case !known:
		return plain.of(orDash(""))
	case percent >= tight:
		return caution.of(fmt.Sprintf("%d%%", percent))
	default:
		return plain.of(fmt.Sprintf("%d%%", percent))
	}
}

func orDash(text string) string { return cmp.Or(text, "-") }

// withoutBlankColumns drops the columns that have only dashes under their header.
func withoutBlankColumns(rows [][]span) [][]span {
	for column := len(rows[0]) - 1; column >= 0; column-- {
		if !slices.ContainsFunc(rows[1:], func(row []span) bool { return row[column].text != orDash("") }) {
			rows = each(rows, func(row []span) []span { return slices.Delete(row, column, column+1) })
		}
	}
	return rows
}

// components lists where each component runs. Agents run everywhere, and are left out.
func (p *page) components(o overview.Overview) {
	placed := filter.Where(o.Components, func(c overview.Component) bool { return c.Pinned != overview.EveryNode })
	if len(placed) == 0 {
		return
	}
	p.heading("Components")
	rows := each(placed, func(c overview.Component) []span {
		return []span{plain.of(c.Name), plain.of(c.Pinned.Phrase()), running(c), readiness(c), faint.of(orDash(hosts(c, o.Nodes)))}
	})
	p.table(2, append([][]span{header("NAME", "PLACEMENT", "PODS", "READY", "ON")}, rows...))
	for _, same := range groupBy(filter.Where(placed, func(c overview.Component) bool { return c.Unknown != "" }), func(c overview.Component) string { return c.Unknown }) {
		p.bullet(2, markUnknown, plain.of(phrase.Some(each(same, func(c overview.Component) string { return c.Name }))+":"), faint.of(sentence(same[0].Unknown)))
	}
}

func running(c overview.Component) span {
	switch {
	case c.Pending > 0:
		return bad.of(c.PodLocations())
	case c.Pods > 0 && c.OnInfra == c.Pods:
		return good.of(c.PodLocations())
	}
	return plain.of(c.PodLocations())
}

func readiness(c overview.Component) span {
	if c.LacksReadyPods() {
		return bad.of(c.Readiness())
	}
	return plain.of(orDash(c.Readiness()))
}

var severityMarks = map[finding.Severity]span{finding.Error: markBad, finding.Warning: markCaution, finding.Info: faint.of("-")}

// health gives each finding a sentence. The fixes are the audit's to show.
func (p *page) health(r audit.Report) {
	p.heading("Health")
	for _, f := range r.Findings {
		p.bullet(2, severityMarks[f.Severity], strong.of(capital(object(f.Object))+":"), plain.of(f.Message))
	}
	if len(r.Unchecked) > 0 {
		p.bullet(2, markUnknown, plain.of("Not checked in full: "+phrase.List(each(r.Unchecked, func(u finding.Unchecked) string { return u.Rule }))+"."))
	}
	if len(r.Findings)+len(r.Unchecked) == 0 {
		p.bullet(2, markGood, plain.of("No problems found."))
	} else {
		p.prose(2, faint.of(fmt.Sprintf("`%s audit` says more.", p.Program)))
	}
}

// hosts counts a component's nodes by role. Their names are often too long for a table, and JSON has them.
func hosts(c overview.Component, nodes []overview.Node) string {
	var parts []string
	nodes = filter.Where(nodes, func(n overview.Node) bool { return slices.Contains(c.Nodes, n.Name) })
	for _, purpose := range overview.Purposes() {
		if n := len(filter.Where(nodes, func(n overview.Node) bool { return n.Purpose == purpose })); n > 0 {
			parts = append(parts, phrase.Count(n, string(purpose)+" node"))
		}
	}
	if unseen := len(c.Nodes) - len(nodes); unseen > 0 {
		parts = append(parts, phrase.Count(unseen, "unseen node"))
	}
	return strings.Join(parts, ", ")
}
