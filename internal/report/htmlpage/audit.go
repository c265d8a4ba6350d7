package htmlpage

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/fleet"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// banner is the top of a page: all that a reader in a hurry needs.
type banner struct {
	Verdict   tag
	Sentences []string
	Figures   []figure
}

type figure struct {
	Tone                 tone
	Label, Value, Remark string
}

var verdictTones = map[fleet.Verdict]tone{fleet.Faulty: bad, fleet.Incomplete: warn, fleet.Doubtful: warn, fleet.Sound: good}

func verdictTag(v fleet.Verdict) tag { return tag{verdictTones[v], v.Phrase()} }

type auditView struct {
	*fleet.Audit
	Banner  banner
	Picture picture
	Groups  []findingGroup
	Gaps    [][]finding.Unchecked
}

func newAuditView(a *fleet.Audit) *auditView {
	findings := make([]plan.Finding, len(a.Findings))
	for i, f := range a.Findings {
		findings[i].Finding = f
	}
	count := a.Subscription
	top := banner{
		Verdict:   verdictTag(a.Verdict()),
		Sentences: []string{infraSentence(a.Overview), componentSentence(a.Components), healthSentence(a.Findings)},
		Figures: append(tallyFigures(a.Tally()),
			figure{plain, "Billable nodes", billable(count.Totals), outOf(a.Overview)},
			figure{plain, "Core-pairs", between(count.CorePairs, count.CorePairsAtMost), ""}),
	}
	if a.TargetVersion != "" {
		top.Sentences = append(top.Sentences, "The checks include an upgrade to "+a.TargetVersion+".")
	}
	return &auditView{a, top, newPicture(a.Overview, nil), groupFindings(findings), byReason(a.Unchecked)}
}

func tallyFigures(t fleet.Tally) []figure {
	return []figure{
		{bad.when(t.Errors > 0), "Errors", strconv.Itoa(t.Errors), ""},
		{warn.when(t.Warnings > 0), "Warnings", strconv.Itoa(t.Warnings), ""},
		{warn.when(t.Unchecked > 0), "Rules not checked", strconv.Itoa(t.Unchecked), ""},
	}
}

func billable(t subscription.Totals) string {
	if t.BillableNodes == nil || t.UnknownNodes == nil {
		return between(t.BillableNodes, nil)
	}
	return between(t.BillableNodes, new(*t.BillableNodes+*t.UnknownNodes))
}

func outOf(o overview.Overview) string {
	if o.NodesUnseen != "" {
		return ""
	}
	return fmt.Sprintf("of %d", len(o.Nodes))
}

// infraSentence answers the question that the page is opened for: are the infra nodes still exempt?
func infraSentence(o overview.Overview) string {
	var infra, lost, unsure int
	for _, n := range o.Nodes {
		if n.Purpose != subscription.Infra {
			continue
		}
		infra++
		if n.Count.Billable == nil {
			unsure++
		} else if *n.Count.Billable {
			lost++
		}
	}
	nodes := phrase.Count(infra, "infra node")
	switch {
	case infra == 0 && o.NodesUnseen != "":
		return "The cluster's nodes were not all seen."
	case infra == 0:
		return "The cluster has no infra nodes."
	case lost > 0:
		return fmt.Sprintf("%d of %s %s billable.", lost, nodes, be(lost))
	case unsure > 0:
		return fmt.Sprintf("%d of %s could not be shown to be exempt.", unsure, nodes)
	default:
		return fmt.Sprintf("The %s %s exempt from subscriptions.", nodes, be(infra))
	}
}

func componentSentence(components []overview.Component) string {
	var known, pinned int
	for _, c := range components {
		if c.Pinned != overview.EveryNode && c.Pinned != overview.PinUnknown {
			known++
		}
		if c.Pinned == overview.PinnedToInfra {
			pinned++
		}
	}
	if known == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %s %s pinned to infra nodes.", pinned, phrase.Count(known, "component"), be(pinned))
}

func healthSentence(findings []finding.Finding) string {
	var clauses []string
	for _, kind := range []struct{ rule, noun, state string }{
		{audit.InfraNodeUnhealthy.Name, "node", "unhealthy"}, {audit.ComponentUnavailable.Name, "workload", "short of Ready pods"},
	} {
		if n := len(filter.Where(findings, func(f finding.Finding) bool { return f.Rule == kind.rule && f.Severity.AtLeast(finding.Warning) })); n > 0 {
			clauses = append(clauses, fmt.Sprintf("%s %s %s", phrase.Count(n, kind.noun), be(n), kind.state))
		}
	}
	if len(clauses) == 0 {
		return ""
	}
	return phrase.List(clauses) + "."
}

func be(n int) string {
	if n == 1 {
		return "is"
	}
	return "are"
}

// Text is the banner's sentences as a paragraph.
func (b banner) Text() string {
	return strings.Join(strings.Fields(strings.Join(b.Sentences, " ")), " ")
}
