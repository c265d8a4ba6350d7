package fleet

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
)

// concurrency limits the number of Snapshots in memory at once.
const concurrency = 8

// Source is a kubeconfig context or a file from which a cluster can be read.
type Source[T any] struct {
	Name string
	// Read reads the cluster, and returns a result that does not refer to the Snapshot.
	Read func(context.Context) (T, error)
}

// outcome has the result of a source, or the error that it gave, or the name of a better source of the same cluster.
type outcome[T any] struct {
	source, err, sameAs string
	result              T
}

// Identity tells whether two sources show the same cluster, and which shows it better.
type Identity struct {
	cluster            overview.Identity
	infrastructureName string
	nodeUIDs           []types.UID
	live               bool
	// unseen grows with what the source does not show.
	unseen int
}

// IdentityOf returns the Identity of a Snapshot.
func IdentityOf(s *cluster.Snapshot) Identity {
	id := Identity{
		cluster: overview.Identify(s), infrastructureName: s.Infrastructure().InfrastructureName, live: s.Origin().Live,
		nodeUIDs: lists.Map(s.Nodes(), (*corev1.Node).GetUID),
	}
	for _, coverage := range s.Origin().Coverage {
		if !coverage.Complete {
			id.unseen++
		}
	}
	return id
}

// readAll reads every source. One that cannot be read does not stop the others. Of the sources of one cluster, only the best keeps
// its result. Duplicates are common in a kubeconfig, where "oc login" and "oc project" add a context for each user and project.
func readAll[T any](ctx context.Context, sources []Source[T], identify func(T) Identity) []outcome[T] {
	outcomes, ids := make([]outcome[T], len(sources)), make([]Identity, len(sources))
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i, source := range sources {
		group.Go(func() error {
			outcomes[i].source = source.Name
			err := ctx.Err()
			if err == nil {
				outcomes[i].result, err = source.Read(ctx)
			}
			if err != nil {
				outcomes[i].err = err.Error()
			} else {
				ids[i] = identify(outcomes[i].result)
			}
			return nil
		})
	}
	_ = group.Wait() // The goroutines record their errors in outcomes.

	var read, kept []int
	for i := range outcomes {
		if outcomes[i].err == "" {
			read = append(read, i)
		}
	}
	slices.SortStableFunc(read, func(a, b int) int { return bestFirst(&ids[a], &ids[b]) })
	for _, i := range read {
		if k := slices.IndexFunc(kept, func(other int) bool { return sameCluster(&ids[i], &ids[other]) }); k >= 0 {
			outcomes[i] = outcome[T]{source: sources[i].Name, sameAs: sources[kept[k]].Name}
		} else {
			kept = append(kept, i)
		}
	}
	return outcomes
}

// bestFirst prefers the newer source, and then the one that shows more. Live clusters count as equally new.
func bestFirst(a, b *Identity) int {
	age := 0
	if !a.live || !b.live {
		age = b.cluster.CapturedAt.Compare(a.cluster.CapturedAt)
	}
	return cmp.Or(age, cmp.Compare(a.unseen, b.unseen))
}

func sameCluster(a, b *Identity) bool {
	if a.cluster.ID == "" || b.cluster.ID == "" {
		return sets.New(a.nodeUIDs...).Delete("").HasAny(b.nodeUIDs...)
	}
	// A cloned cluster may keep the ID of the original, but needs its own subscriptions. The infrastructure name tells
	// the two apart. The domain would not do, because anonymized dumps mask it.
	nameA, nameB := a.infrastructureName, b.infrastructureName
	return a.cluster.ID == b.cluster.ID && (nameA == nameB || nameA == "" || nameB == "")
}
