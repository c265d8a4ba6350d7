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
	// gaps counts what the source lacks: the rules that could not be checked, or the kinds that could not be read in full.
	gaps int
}

// IdentityOf returns the Identity of a Snapshot.
func IdentityOf(s *cluster.Snapshot) Identity {
	id := Identity{
		cluster: overview.Identify(s), infrastructureName: s.Infrastructure().InfrastructureName, live: s.Origin().Live,
		nodeUIDs: lists.Map(s.Nodes(), (*corev1.Node).GetUID),
	}
	for _, coverage := range s.Origin().Coverage {
		if !coverage.Complete {
			id.gaps++
		}
	}
	return id
}

// readAll returns an outcome for each source. A source that cannot be read does not stop the other sources.
func readAll[T any](ctx context.Context, sources []Source[T], identify func(T) Identity) []outcome[T] {
	outcomes := make([]outcome[T], len(sources))
	ids := make([]Identity, len(sources))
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
	markDuplicates(outcomes, ids)
	return outcomes
}

// markDuplicates keeps the result of only the best source of each cluster. Duplicates are common in a kubeconfig, where "oc login"
// and "oc project" add a context for each user and project.
func markDuplicates[T any](outcomes []outcome[T], ids []Identity) {
	var read, kept []int // These are indexes into outcomes and ids.
	for i := range outcomes {
		if outcomes[i].err == "" {
			read = append(read, i)
		}
	}
	slices.SortStableFunc(read, func(a, b int) int { return bestFirst(&ids[a], &ids[b]) })
	for _, i := range read {
		better, isDuplicate := lists.Find(kept, func(other int) bool { return sameCluster(&ids[i], &ids[other]) })
		if isDuplicate {
			outcomes[i] = outcome[T]{source: outcomes[i].source, sameAs: outcomes[better].source}
		} else {
			kept = append(kept, i)
		}
	}
}

// bestFirst prefers the newer source, and then the source with fewer gaps. Live clusters count as equally new.
func bestFirst(a, b *Identity) int {
	age := 0
	if !a.live || !b.live {
		age = b.cluster.CapturedAt.Compare(a.cluster.CapturedAt)
	}
	return cmp.Or(age, cmp.Compare(a.gaps, b.gaps))
}

func sameCluster(a, b *Identity) bool {
	if a.cluster.ID == "" || b.cluster.ID == "" {
		// Without a cluster ID, a Node that both sources have shows that the cluster is the same.
		return sets.New(a.nodeUIDs...).Delete("").HasAny(b.nodeUIDs...)
	}
	// A cloned cluster may keep the ID of the original, but needs its own subscriptions. The infrastructure name tells
	// the two apart. The domain would not do, because anonymized dumps mask it.
	nameA, nameB := a.infrastructureName, b.infrastructureName
	return a.cluster.ID == b.cluster.ID && (nameA == nameB || nameA == "" || nameB == "")
}
