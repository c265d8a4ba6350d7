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

// worstMembers names the clusters with errors or lost exemptions, those that could not be read, and then those with warnings.
func worstMembers(f *result.Fleet) []memberSummary {
	type ranked struct {
		memberSummary
		rank []int
	}
	var all []ranked
	for i, m := range f.Clusters {
		switch {
		case m.Error != "":
			all = append(all, ranked{memberSummary{memberID(i), m.Source, tag{bad, "Not read"}, m.Error}, []int{0, 0, 1}})
		case m.Audit != nil && m.Verdict() != result.NoProblems:
			counts, lost := m.Counts(), lists.Count(m.Nodes, overview.Node.LostExemption)
			var problems []string
			if lost > 0 {
				problems = append(problems, phrase.Count(lost, "exemption")+" lost")
			}
			for _, f := range m.Findings {
				if f.Severity == finding.Error || counts.Errors == 0 && f.Severity == finding.Warning {
					problems = lists.AppendUnique(problems, f.Rule)
				}
			}
			text := cmp.Or(phrase.ShortList(problems), phrase.Count(counts.Unchecked, "rule")+" not checked")
			all = append(all, ranked{memberSummary{memberID(i), m.Source, verdictTag(m.Verdict()), text}, []int{counts.Errors, lost, 0, counts.Warnings}})
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return slices.Compare(b.rank, a.rank) })
	return lists.Map(all[:min(len(all), shownWorst)], func(r ranked) memberSummary { return r.memberSummary })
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
		Figures: append(append([]figure{audited}, countFigures(t.Counts)...),
			figure{bad.when(t.LostExemptions > 0), "Exemptions lost", strconv.Itoa(t.LostExemptions), ""},
			figure{plain, "Billable nodes", v.Billable, ""}, figure{plain, "Core-pairs", v.CorePairs, ""}),
	}
	if t.BareMetalNodes > 0 {
		v.Banner.Figures = append(v.Banner.Figures, figure{plain, "Bare-metal nodes", strconv.Itoa(t.BareMetalNodes), "of the billable"})
	}
	return v
}
