package fleet

import (
	"context"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/savings"
)

// Estimate is the savings of one source.
type Estimate struct {
	Report   *savings.Report
	Identity Identity
}

// Savings reads every source, and counts each cluster once.
func Savings(ctx context.Context, sources []Source[Estimate]) []savings.Member {
	outcomes := readAll(ctx, sources, func(e Estimate) Identity { return e.Identity })
	return lists.Map(outcomes, func(o outcome[Estimate]) savings.Member {
		return savings.Member{Source: o.source, Report: o.result.Report, Error: o.err, SameAs: o.sameAs}
	})
}
