package htmlpage

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// banner is the summary at the top of a page.
type banner struct {
	Verdict   tag
	Sentences []string
	Figures   []figure
}

// figure is one number in a banner, such as "Billable nodes: 6 of 9". Remark follows the Value in small print.
type figure struct {
	Style                style
	Label, Value, Remark string
}

var verdictStyles = map[result.Verdict]style{
	result.ActionNeeded: bad, result.NotFullyChecked: warn, result.ReviewAdvised: warn, result.NoProblems: good,
}

func verdictTag(v result.Verdict) tag { return tag{verdictStyles[v], string(v)} }

var outcomeStyles = map[audit.Outcome]style{
	audit.StaysUp: good, audit.Recovers: note, audit.StaysDown: bad, audit.OutcomeUnknown: warn, audit.NotApplicable: plain,
}

func outcomeTag(o audit.Outcome) tag { return tag{outcomeStyles[o], o.Phrase()} }

type auditView struct {
	*result.Audit
	Banner       banner
	NodeMap      nodeMap
	FindingsView findingsView
}

func newAuditView(a *result.Audit, idPrefix string) *auditView {
	findings := lists.Map(a.Findings, func(f finding.Finding) plan.Finding { return plan.Finding{Finding: f} })
	count := a.Subscription
	outOfTotal := ""
	if a.NodesUnseen == "" {
		outOfTotal = fmt.Sprintf("of %d", len(a.Nodes))
	}
	top := banner{
		Verdict:   verdictTag(a.Verdict()),
		Sentences: []string{infraSentence(a.Overview), componentSentence(a.Components), healthSentence(a.Findings)},
		Figures: append(countFigures(a.Counts()),
			figure{plain, "Billable nodes", billable(count.Totals), outOfTotal},
			figure{plain, "Core-pairs", phrase.Range(count.CorePairs, count.CorePairsAtMost), ""}),
	}
	if a.TargetVersion != "" {
		top.Sentences = append(top.Sentences, "The checks include an upgrade to "+a.TargetVersion+".")
	}
	nodes := newNodeMap(a.Overview, nil, idPrefix)
	return &auditView{Audit: a, Banner: top, NodeMap: nodes, FindingsView: newFindingsView(findings, a.Unchecked, a.Rules, nodes)}
}

func countFigures(t result.Counts) []figure {
	return []figure{
		{bad.when(t.Errors > 0), "Errors", strconv.Itoa(t.Errors), ""},
		{warn.when(t.Warnings > 0), "Warnings", strconv.Itoa(t.Warnings), ""},
		{warn.when(t.Unchecked > 0), "Rules not checked", strconv.Itoa(t.Unchecked), ""},
	}
}

func billable(t subscription.Totals) string {
	if t.BillableNodes == nil || t.UnknownNodes == nil {
		return phrase.Range(t.BillableNodes, nil)
	}
	return phrase.Range(t.BillableNodes, new(*t.BillableNodes+*t.UnknownNodes))
}

// infraSentence says whether the nodes with the infra label are exempt from subscriptions, whatever other role they have.
func infraSentence(o overview.Overview) string {
	infraNodes := lists.Filter(o.Nodes, func(n overview.Node) bool {
		return n.Purpose == subscription.Infra || slices.Contains(n.Roles, "infra")
	})
	infra := len(infraNodes)
	billed := lists.Count(infraNodes, overview.Node.LostExemption)
	uncertain := lists.Count(infraNodes, func(n overview.Node) bool { return n.Count.Billable == nil })
	nodes := phrase.Count(infra, "infra node")
	switch {
	case infra == 0 && o.NodesUnseen != "":
		return "Some of the cluster's nodes could not be read."
	case infra == 0:
		return "The cluster has no infra nodes."
	case billed > 0:
		return fmt.Sprintf("%d of %s %s billable.", billed, nodes, isOrAre(billed))
	case uncertain > 0:
		return fmt.Sprintf("%d of %s could not be shown to be exempt.", uncertain, nodes)
	default:
		return fmt.Sprintf("The %s %s exempt from subscriptions.", nodes, isOrAre(infra))
	}
}

func componentSentence(components []overview.Component) string {
	known := lists.Count(components, func(c overview.Component) bool {
		return c.Pinned != overview.EveryNode && c.Pinned != overview.PinUnknown
	})
	pinned := lists.Count(components, func(c overview.Component) bool { return c.Pinned == overview.PinnedToInfra })
	if known == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %s %s pinned to infra nodes.", pinned, phrase.Count(known, "component"), isOrAre(pinned))
}

func healthSentence(findings []finding.Finding) string {
	var clauses []string
	for _, kind := range []struct{ rule, noun, state string }{
		{audit.InfraNodeUnhealthy.Name, "node", "unhealthy"}, {audit.ComponentUnavailable.Name, "workload", "short of Ready pods"},
	} {
		matches := func(f finding.Finding) bool { return f.Rule == kind.rule && f.Severity.AtLeast(finding.Warning) }
		if n := lists.Count(findings, matches); n > 0 {
			clauses = append(clauses, fmt.Sprintf("%s %s %s", phrase.Count(n, kind.noun), isOrAre(n), kind.state))
		}
	}
	if len(clauses) == 0 {
		return ""
	}
	return phrase.List(clauses) + "."
}

func isOrAre(n int) string { return phrase.Plural(n, "is", "are") }

// Text joins the banner's sentences, some of which may be empty.
func (b banner) Text() string {
	return strings.Join(strings.Fields(strings.Join(b.Sentences, " ")), " ")
}
