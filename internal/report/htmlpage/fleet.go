package htmlpage

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/result"
)

type fleetView struct {
	*result.Fleet
	Banner banner
	// Size counts the clusters, including those that could not be read.
	Size int
	// Billable and CorePairs are the totals, as ranges if they are not certain.
	Billable, CorePairs string
	// Worst are the clusters that most need attention.
	Worst []memberSummary
}

// shownWorst is how many clusters the summary of a fleet names.
const shownWorst = 5

type memberSummary struct {
	ID, Source string
	Verdict    tag
	Problems   string
}

// memberID is the ID of a cluster's details, and the prefix of the IDs within them.
func memberID(index int) string { return fmt.Sprintf("cluster-%d", index) }

// worstMembers returns the clusters that most need attention. It ranks them by their errors, then by their lost exemptions,
// then by whether they could not be read, and then by their warnings.
func worstMembers(f *result.Fleet) []memberSummary {
	type ranked struct {
		summary                                  memberSummary
		errors, lostExemptions, unread, warnings int
	}
	var all []ranked
	for i, m := range f.Clusters {
		r := ranked{summary: memberSummary{ID: memberID(i), Source: m.Source}}
		switch {
		case m.Error != "":
			r.unread = 1
			r.summary.Verdict = tag{bad, "Not read"}
			r.summary.Problems = m.Error
		case m.Audit != nil && m.Verdict() != result.NoProblems:
			counts := m.Counts()
			r.errors, r.warnings = counts.Errors, counts.Warnings
			r.lostExemptions = lists.Count(m.Nodes, overview.Node.LostExemption)
			r.summary.Verdict = verdictTag(m.Verdict())
			r.summary.Problems = describeProblems(m.Audit, r.lostExemptions)
		default:
			continue
		}
		all = append(all, r)
	}
	slices.SortStableFunc(all, func(a, b ranked) int {
		return cmp.Or(b.errors-a.errors, b.lostExemptions-a.lostExemptions, b.unread-a.unread, b.warnings-a.warnings)
	})
	return lists.Map(all[:min(len(all), shownWorst)], func(r ranked) memberSummary { return r.summary })
}

// describeProblems names the rules that have errors. If there are no errors, it names the rules that have warnings.
func describeProblems(a *result.Audit, lostExemptions int) string {
	var problems []string
	if lostExemptions > 0 {
		problems = append(problems, phrase.Count(lostExemptions, "exemption")+" lost")
	}
	counts := a.Counts()
	for _, f := range a.Findings {
		if f.Severity == finding.Error || counts.Errors == 0 && f.Severity == finding.Warning {
			problems = lists.AppendUnique(problems, f.Rule)
		}
	}
	return cmp.Or(phrase.ShortList(problems), phrase.Count(counts.Unchecked, "rule")+" not checked")
}

func newFleetView(f *result.Fleet) fleetView {
	t := f.Totals
	v := fleetView{
		Fleet: f, Worst: worstMembers(f), Size: t.Clusters + t.Unreachable,
		Billable: phrase.Range(&t.BillableNodes, nil), CorePairs: phrase.Range(&t.CorePairs, t.CorePairsAtMost),
	}
	if t.Unreachable+t.Uncounted == 0 {
		v.Billable = phrase.Range(&t.BillableNodes, new(t.BillableNodes+t.UnknownNodes))
	}
	failed := lists.Filter(f.Clusters, func(m result.Member) bool { return m.Audit != nil && m.Verdict() == result.ActionNeeded })
	audited := figure{plain, "Clusters audited", strconv.Itoa(t.Clusters), fmt.Sprintf("of %d", v.Size)}
	v.Banner = banner{
		Verdict:   verdictTag(f.Verdict()),
		Sentences: []string{fmt.Sprintf("Errors were found in %d of %s.", len(failed), phrase.Count(t.Clusters, "audited cluster")), t.Caveat()},
		Figures: slices.Concat([]figure{audited}, countFigures(t.Counts), []figure{
			{bad.when(t.LostExemptions > 0), "Exemptions lost", strconv.Itoa(t.LostExemptions), ""},
			{plain, "Billable nodes", v.Billable, ""},
			{plain, "Core-pairs", v.CorePairs, ""},
		}),
	}
	if t.BareMetalNodes > 0 {
		v.Banner.Figures = append(v.Banner.Figures, figure{plain, "Bare-metal nodes", strconv.Itoa(t.BareMetalNodes), "of the billable"})
	}
	return v
}
