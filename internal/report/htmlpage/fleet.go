package htmlpage

import (
	"fmt"
	"strconv"

	"github.com/infranodes/oc-infra/internal/filter"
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
}

func newFleetView(f *result.Fleet) fleetView {
	t := f.Totals
	v := fleetView{
		Fleet: f, Size: t.Clusters + t.Unreachable,
		Billable: numberRange(&t.BillableNodes, nil), CorePairs: numberRange(&t.CorePairs, t.CorePairsAtMost),
	}
	if t.Unreachable+t.Uncounted == 0 {
		v.Billable = numberRange(&t.BillableNodes, new(t.BillableNodes+t.UnknownNodes))
	}
	failed := filter.Where(f.Clusters, func(m result.Member) bool { return m.Audit != nil && m.Verdict() == result.ActionNeeded })
	audited := figure{plain, "Clusters audited", strconv.Itoa(t.Clusters), fmt.Sprintf("of %d", v.Size)}
	v.Banner = banner{
		Verdict:   verdictTag(f.Verdict()),
		Sentences: []string{fmt.Sprintf("Errors were found in %d of %s.", len(failed), phrase.Count(t.Clusters, "audited cluster")), t.Caveat()},
		Figures: append(append([]figure{audited}, countFigures(t.Counts)...),
			figure{plain, "Billable nodes", v.Billable, ""}, figure{plain, "Core-pairs", v.CorePairs, ""}),
	}
	return v
}
