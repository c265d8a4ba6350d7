package live

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/source"
)

const (
	// rediscoveryInterval is how often a Cache checks whether a missing kind is now served.
	rediscoveryInterval = 3 * time.Second
	// refusedListRetryDelay is the wait before a list that the server refused is tried again. It is long, because the server
	// writes each refusal to its audit log.
	refusedListRetryDelay = 15 * time.Second
	// parallelRefreshes limits how many requests one Refresh sends at the same time.
	parallelRefreshes = 8
)

// Cache is a copy of a cluster's objects that watches keep current. It is safe for concurrent use.
type Cache struct {
	client  *client
	kinds   []cluster.Kind
	changed chan struct{}
	cancel  context.CancelFunc
	// stopped returns an error once the Cache has been closed or its context has ended.
	stopped func() error

	mu sync.Mutex
	// cached has the same length and order as kinds.
	cached []cachedKind
	// snapshot is the last Snapshot that was built. It is nil if it must be built anew, because the set of kinds and
	// namespaces that can be read has changed.
	snapshot *cluster.Snapshot
	// pending has the changes since snapshot was built. A nil object is a deletion.
	pending map[cluster.Ref]cluster.Object
}

// cachedKind is where the server serves one kind, and the watches that keep its objects current.
type cachedKind struct {
	endpoint apiEndpoint
	watches  []*resourceWatch
}

// Watch lists the given kinds and returns a Cache of them. The Cache stays current until ctx ends or Close is called.
func Watch(ctx context.Context, cfg *rest.Config, kinds []cluster.Kind, options ...Option) (*Cache, error) {
	client, err := newClient(cfg, options)
	if err != nil {
		return nil, err
	}
	defer client.meter.Store(nil) // Progress is reported only for the first lists.
	kinds = source.MergeKinds(kinds)
	ctx, cancel := context.WithCancel(ctx)
	c := &Cache{
		cancel:  cancel,
		stopped: ctx.Err,
		client:  client,
		kinds:   kinds,
		changed: make(chan struct{}, 1),
		cached:  make([]cachedKind, len(kinds)),
		pending: map[cluster.Ref]cluster.Object{},
	}
	err = c.discover(ctx)
	if err == nil {
		err = c.awaitLists(ctx)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	go c.rediscover(ctx)
	return c, nil
}

// Close ends the watches.
func (c *Cache) Close() { c.cancel() }

// Changed returns a channel that receives after the result of Snapshot or Err has changed. Several changes may cause only
// one signal, so use only one receiver.
func (c *Cache) Changed() <-chan struct{} { return c.changed }

// Snapshot returns the current state. It returns the same pointer until something changes, and a new Snapshot shares the
// unchanged kinds with the previous one. Its CapturedAt is zero.
func (c *Cache) Snapshot() *cluster.Snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.snapshot == nil:
		c.snapshot = c.build()
	case len(c.pending) > 0:
		var updated []cluster.Object
		var removed []cluster.Ref
		for ref, o := range c.pending {
			if o == nil {
				removed = append(removed, ref)
			} else {
				updated = append(updated, o)
			}
		}
		c.snapshot = c.snapshot.Without(removed...).With(updated...)
	}
	clear(c.pending)
	return c.snapshot
}

func (c *Cache) build() *cluster.Snapshot {
	origin := cluster.Origin{Live: true, Coverage: cluster.Coverage{}}
	var objects []cluster.Object
	for i, cached := range c.cached {
		var statuses []queryStatus
		for _, w := range cached.watches {
			objects = slices.AppendSeq(objects, maps.Values(w.store.objects))
			statuses = append(statuses, queryStatus{namespace: w.namespace, unreadReason: w.unreadReason})
		}
		origin.Coverage[c.kinds[i].GroupKind()] = coverage(cached.endpoint, statuses)
	}
	return cluster.New(origin, objects...)
}

// Refresh reads these objects from the server now, so that the next Snapshot shows the caller's own writes and deletions.
// An older watch event does not undo the result. Objects that the Cache does not watch are ignored.
func (c *Cache) Refresh(ctx context.Context, refs ...cluster.Ref) error {
	watches := c.watches()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRefreshes)
	for _, ref := range refs {
		key := types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
		for _, w := range watches {
			if ref.Name != "" && w.kind.GroupKind() == ref.GroupKind() && w.covers(key) {
				group.Go(func() error { return w.refresh(ctx, key) })
			}
		}
	}
	return group.Wait()
}

// Err says why the Cache may be out of date, or returns nil. The Cache keeps reconnecting until its context ends.
func (c *Cache) Err() error {
	watches := c.watches()
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.stopped()
	for _, w := range watches {
		err = cmp.Or(err, w.err)
	}
	return err
}

func (c *Cache) watches() []*resourceWatch {
	c.mu.Lock()
	defer c.mu.Unlock()
	return lists.FlatMap(c.cached, func(k cachedKind) []*resourceWatch { return k.watches })
}

func (c *Cache) notify() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// awaitLists waits until the first list of every watch has been answered, or until one has failed.
func (c *Cache) awaitLists(ctx context.Context) error {
	watches := c.watches()
	for {
		if done, err := c.firstListsDone(watches); done {
			return err
		}
		select {
		case <-c.changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *Cache) firstListsDone(watches []*resourceWatch) (done bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	done = true
	for _, w := range watches {
		// An error counts only if the watch has not listed its objects yet.
		if w.err != nil && w.unreadReason != "" {
			return true, w.err
		}
		done = done && w.listAnswered
	}
	return done, nil
}
