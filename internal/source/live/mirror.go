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
	"github.com/infranodes/oc-infra/internal/source"
)

const (
	// rediscoverEvery is how soon a Mirror notices a kind that has become served.
	rediscoverEvery = 3 * time.Second
	// refusedFor is how soon it notices one that has become permitted. Every refusal lands in the audit log.
	refusedFor = 15 * time.Second
	// parallelRefreshes bounds the requests of one Refresh.
	parallelRefreshes = 8
)

// Cache is a copy of a cluster that watches keep current. It is safe for concurrent use.
type Cache struct {
	client  *client
	kinds   []cluster.Kind
	changed chan struct{}
	cancel  context.CancelFunc
	// stopped returns an error once the Cache has been closed or its context has ended.
	stopped func() error

	mu sync.Mutex
	// mirrored has an entry for each of kinds.
	mirrored []mirroredKind
	// snapshot is the last one built, or nil if coverage has changed since.
	snapshot *cluster.Snapshot
	// pending has the changes since then; a nil object is a removal.
	pending map[cluster.Ref]cluster.Object
}

type mirroredKind struct {
	how   served
	feeds []*feed
}

// Watch returns a Mirror of the given kinds once it holds what Read would. It stays current until ctx ends, or
// until Close.
func Watch(ctx context.Context, cfg *rest.Config, kinds []cluster.Kind, options ...Option) (*Cache, error) {
	c, err := newClient(cfg, options)
	if err != nil {
		return nil, err
	}
	defer c.meter.Store(nil)
	kinds = source.Merge(kinds)
	ctx, cancel := context.WithCancel(ctx)
	m := &Cache{
		cancel:   cancel,
		stopped:  ctx.Err,
		client:   c,
		kinds:    kinds,
		changed:  make(chan struct{}, 1),
		mirrored: make([]mirroredKind, len(kinds)),
		pending:  map[cluster.Ref]cluster.Object{},
	}
	if err = m.discover(ctx); err == nil {
		err = m.awaitLists(ctx)
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	go m.rediscover(ctx)
	return m, nil
}

// Close ends the watches.
func (m *Cache) Close() { m.cancel() }

// Changed receives after the Snapshot or Err has changed. Changes coalesce, so it suits one receiver.
func (m *Cache) Changed() <-chan struct{} { return m.changed }

// Snapshot returns the cluster as last seen: the same value until something changes, and after that one that shares
// every untouched kind. Its CapturedAt is zero.
func (m *Cache) Snapshot() *cluster.Snapshot {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.snapshot == nil:
		m.snapshot = m.build()
	case len(m.pending) > 0:
		var updated []cluster.Object
		var removed []cluster.Ref
		for ref, o := range m.pending {
			if o == nil {
				removed = append(removed, ref)
			} else {
				updated = append(updated, o)
			}
		}
		m.snapshot = m.snapshot.Without(removed...).With(updated...)
	}
	clear(m.pending)
	return m.snapshot
}

func (m *Cache) build() *cluster.Snapshot {
	origin := cluster.Origin{Live: true, Coverage: cluster.Coverage{}}
	var objects []cluster.Object
	for i, k := range m.mirrored {
		var outcomes []outcome
		for _, f := range k.feeds {
			objects = slices.AppendSeq(objects, maps.Values(f.store.objects))
			outcomes = append(outcomes, outcome{f.namespace, f.unseen})
		}
		origin.Coverage[m.kinds[i].GroupKind()] = sight(k.how, outcomes)
	}
	return cluster.New(origin, objects...)
}

// Refresh reads these objects now, and removes those that are gone, so that the next Snapshot shows the caller's own
// writes. A late watch event does not undo it. Objects that the Mirror does not cover are ignored.
func (m *Cache) Refresh(ctx context.Context, refs ...cluster.Ref) error {
	feeds := m.feeds()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRefreshes)
	for _, ref := range refs {
		key := types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
		for _, f := range feeds {
			if ref.Name != "" && f.kind.GroupKind() == ref.GroupKind() && f.covers(key) {
				group.Go(func() error { return f.refresh(ctx, key) })
			}
		}
	}
	return group.Wait()
}

// Err says why the Mirror is out of touch with the API server, or returns nil. It keeps trying until its context ends.
func (m *Cache) Err() error {
	feeds := m.feeds()
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.stopped()
	for _, f := range feeds {
		err = cmp.Or(err, f.err)
	}
	return err
}

func (m *Cache) feeds() []*feed {
	m.mu.Lock()
	defer m.mu.Unlock()
	var feeds []*feed
	for _, k := range m.mirrored {
		feeds = append(feeds, k.feeds...)
	}
	return feeds
}

func (m *Cache) signal() {
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

// awaitLists returns when every first list is answered, or one has failed.
func (m *Cache) awaitLists(ctx context.Context) error {
	for feeds := m.feeds(); ; {
		if done, err := m.listed(feeds); done {
			return err
		}
		select {
		case <-m.changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (m *Cache) listed(feeds []*feed) (done bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	done = true
	for _, f := range feeds {
		if f.err != nil && f.unseen != "" {
			return true, f.err
		}
		done = done && f.settled
	}
	return done, nil
}
