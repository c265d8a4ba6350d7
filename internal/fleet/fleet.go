// Package fleet runs the audits of many clusters concurrently, and sums them up with each cluster counted once.
package fleet

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/result"
)

// concurrency limits the number of Snapshots in memory at once.
const concurrency = 8

// Source is a kubeconfig context or a file from which a cluster can be read.
type Source struct {
	Name string
	// Audit reads the cluster and audits it.
	Audit func(context.Context) (*result.Audit, error)
}

// Run audits every source. A source that cannot be read is reported with its error, and does not stop the others.
func Run(ctx context.Context, sources []Source) *result.Fleet {
	members := make([]result.Member, len(sources))
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i, source := range sources {
		group.Go(func() error {
			members[i].Source = source.Name
			err := ctx.Err()
			if err == nil {
				members[i].Audit, err = source.Audit(ctx)
			}
			if err != nil {
				members[i].Error = err.Error()
			}
			return nil
		})
	}
	_ = group.Wait() // The goroutines record their errors in members.
	markDuplicates(members)
	return &result.Fleet{Clusters: members, Totals: sum(members)}
}

// markDuplicates keeps the best audit of each cluster, and makes the cluster's other sources refer to it. Duplicates are
// common in a kubeconfig, where "oc login" and "oc project" add a context for each user and project.
func markDuplicates(members []result.Member) {
	var audited, kept []*result.Member
	for i := range members {
		if members[i].Audit != nil {
			audited = append(audited, &members[i])
		}
	}
	slices.SortStableFunc(audited, bestFirst)
	for _, m := range audited {
		if i := slices.IndexFunc(kept, func(other *result.Member) bool { return sameCluster(m.Audit, other.Audit) }); i >= 0 {
			m.SameAs, m.Audit = kept[i].Source, nil
		} else {
			kept = append(kept, m)
		}
	}
}

// bestFirst prefers the newer audit, and then the one with fewer unchecked rules. Live clusters count as equally new.
func bestFirst(a, b *result.Member) int {
	age := 0
	if !a.Live || !b.Live {
		age = b.Cluster.CapturedAt.Compare(a.Cluster.CapturedAt)
	}
	return cmp.Or(age, cmp.Compare(a.Counts().Unchecked, b.Counts().Unchecked))
}

func sameCluster(a, b *result.Audit) bool {
	if a.Cluster.ID == "" || b.Cluster.ID == "" {
		return sets.New(a.NodeUIDs...).Delete("").HasAny(b.NodeUIDs...)
	}
	// A cloned cluster may keep the ID of the original, but needs its own subscriptions. The infrastructure name tells
	// the two apart. The domain would not do, because anonymized dumps mask it.
	nameA, nameB := a.InfrastructureName, b.InfrastructureName
	return a.Cluster.ID == b.Cluster.ID && (nameA == nameB || nameA == "" || nameB == "")
}

func sum(members []result.Member) (t result.Totals) {
	atMost, bounded := 0, true
	for _, m := range members {
		switch {
		case m.SameAs != "":
			t.Repeats++
		case m.Audit == nil:
			t.Unreachable++
		default:
			counts, nodes := m.Counts(), m.Subscription
			t.Clusters++
			t.Errors += counts.Errors
			t.Warnings += counts.Warnings
			t.Unchecked += counts.Unchecked
			t.BillableNodes += ptr.Deref(nodes.BillableNodes, 0)
			t.ExemptNodes += ptr.Deref(nodes.ExemptNodes, 0)
			t.UnknownNodes += ptr.Deref(nodes.UnknownNodes, 0)
			t.LostExemptions += filter.Count(m.Nodes, overview.Node.LostExemption)
			t.BareMetalNodes += ptr.Deref(nodes.BareMetalNodes, 0)
			t.WindowsNodes += nodes.WindowsNodes
			t.CorePairs += ptr.Deref(nodes.CorePairs, 0)
			if nodes.CorePairs == nil {
				t.Uncounted++
			}
			atMost, bounded = atMost+ptr.Deref(nodes.CorePairsAtMost, 0), bounded && nodes.CorePairsAtMost != nil
		}
	}
	if bounded && t.Unreachable == 0 {
		t.CorePairsAtMost = &atMost
	}
	t.Complete = t.Unreachable+t.Uncounted+t.UnknownNodes == 0
	return t
}
