// Package fleet reads many clusters concurrently, and sums up their audits or savings with each cluster counted once.
package fleet

import (
	"context"

	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/result"
)

// Audit audits every source. A source that cannot be read is reported with its error, and does not stop the others.
func Audit(ctx context.Context, sources []Source[*result.Audit]) *result.Fleet {
	identify := func(a *result.Audit) Identity {
		return Identity{
			cluster: a.Cluster, infrastructureName: a.InfrastructureName, nodeUIDs: a.NodeUIDs,
			live: a.Live, gaps: a.Counts().Unchecked,
		}
	}
	members := lists.Map(readAll(ctx, sources, identify), func(o outcome[*result.Audit]) result.Member {
		return result.Member{Source: o.source, Audit: o.result, Error: o.err, SameAs: o.sameAs}
	})
	return &result.Fleet{Clusters: members, Totals: sum(members)}
}

func sum(members []result.Member) (t result.Totals) {
	corePairsAtMost := 0
	hasUpperBound := true
	for _, m := range members {
		switch {
		case m.SameAs != "":
			t.Repeats++
		case m.Audit == nil:
			t.Unreachable++
		default:
			counts := m.Counts()
			nodes := m.Subscription
			t.Clusters++
			t.Errors += counts.Errors
			t.Warnings += counts.Warnings
			t.Unchecked += counts.Unchecked
			t.BillableNodes += ptr.Deref(nodes.BillableNodes, 0)
			t.ExemptNodes += ptr.Deref(nodes.ExemptNodes, 0)
			t.UnknownNodes += ptr.Deref(nodes.UnknownNodes, 0)
			t.LostExemptions += lists.Count(m.Nodes, overview.Node.LostExemption)
			t.BareMetalNodes += ptr.Deref(nodes.BareMetalNodes, 0)
			t.WindowsNodes += nodes.WindowsNodes
			t.CorePairs += ptr.Deref(nodes.CorePairs, 0)
			if nodes.CorePairs == nil {
				t.Uncounted++
			}
			corePairsAtMost += ptr.Deref(nodes.CorePairsAtMost, 0)
			if nodes.CorePairsAtMost == nil {
				hasUpperBound = false
			}
		}
	}
	if hasUpperBound && t.Unreachable == 0 {
		t.CorePairsAtMost = &corePairsAtMost
	}
	t.Complete = t.Unreachable+t.Uncounted+t.UnknownNodes == 0
	return t
}
