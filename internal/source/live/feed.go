package live

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// retry is brisker than a reflector's default of up to a minute, because an apply may be waiting.
var retry = wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 5 * time.Second}

// feed keeps one query's objects current in a Mirror. It is its reflector's ListerWatcher and store.
type feed struct {
	query
	mirror *Cache
	stop   context.CancelFunc
	// relist ends the current list and watch.
	relist context.CancelFunc

	// The Mirror's lock guards the rest.
	store *store
	// settled is set once the first list has been answered, one way or the other.
	settled bool
	// gone is set while the server does not know the resource, as after its CRD was deleted or changed version.
	gone   bool
	unseen string
	err    error
}

func (m *Cache) startFeed(ctx context.Context, q query) *feed {
	f := &feed{query: q, mirror: m, unseen: q.activity() + " has not finished"}
	// Failures are reported through Mirror.Err, not logged.
	ctx, f.stop = context.WithCancel(klog.NewContext(ctx, klog.Logger{}))
	f.store = newStore(func(key types.NamespacedName, o cluster.Object) {
		// A feed that has been replaced may still deliver an event.
		if ctx.Err() == nil {
			m.pending[q.kind.Ref(key.Namespace, key.Name)] = o
			m.signal()
		}
	})
	go f.run(ctx)
	return f
}

func (f *feed) run(ctx context.Context) {
	backoff := retry
	lister := &cache.ListWatch{ListWithContextFunc: f.listAll, WatchFuncWithContext: f.startWatch}
	reflector := cache.NewReflectorWithOptions(cache.ToListWatcherWithWatchListSemantics(lister, f), nil, f,
		cache.ReflectorOptions{Name: f.kind.Resource, Logger: &klog.Logger{}, Backoff: &backoff})
	_ = retry.DelayWithReset(clock.RealClock{}, time.Minute).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		round, cancel := context.WithCancel(ctx)
		defer cancel()
		f.relist = cancel
		select {
		case <-time.After(f.patience(reflector.ListAndWatchWithContext(round))):
		case <-ctx.Done():
		}
		return false, nil
	})
}

var errExcused = errors.New("the objects are unseen")

// patience is how long to wait, besides the backoff, after a list and watch have ended. A refusal that follows a
// success may come from a server that is starting.
func (f *feed) patience(err error) time.Duration {
	f.mirror.mu.Lock()
	defer f.mirror.mu.Unlock()
	if errors.Is(err, errExcused) && f.store.position == 0 {
		return refusedFor
	}
	return 0
}

// IsWatchListSemanticsUnSupported makes the reflector call listAll, which old servers need anyway.
func (f *feed) IsWatchListSemanticsUnSupported() bool { return true }

// listAll fills the store itself, and gives the reflector only the version to watch from.
func (f *feed) listAll(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	f.update(ctx, f.store.listStarted)
	result, err := f.list(ctx)
	excuse := f.excuse(err)
	f.update(ctx, func() {
		switch {
		case err == nil:
			f.store.listed(result)
			f.report("", f.err)
		case excuse != "":
			f.report(excuse, nil)
		default:
			f.report(f.unseen, f.explain(err))
		}
	})
	if excuse != "" {
		return nil, errExcused
	}
	return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: result.resourceVersion}}, err
}

func (f *feed) startWatch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	w, err := f.watch(ctx, options)
	var failure error
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsResourceExpired(err) {
		failure = f.client.explain("watching "+f.kind.GroupResource().String(), err)
	}
	f.update(ctx, func() {
		f.gone = apierrors.IsNotFound(err)
		f.report(f.unseen, failure)
	})
	return w, err
}

// update runs a change under the lock, unless the feed has been stopped.
func (f *feed) update(ctx context.Context, change func()) {
	f.mirror.mu.Lock()
	defer f.mirror.mu.Unlock()
	if ctx.Err() == nil {
		change()
	}
}

func (f *feed) report(unseen string, err error) {
	if !f.settled || unseen != f.unseen || (err == nil) != (f.err == nil) {
		f.mirror.signal()
	}
	if unseen != f.unseen {
		f.mirror.snapshot = nil
	}
	f.settled, f.unseen, f.err = true, unseen, err
}

// Add, Update, Delete, Replace and Resync implement cache.ReflectorStore.

func (f *feed) Add(item any) error          { return f.event(item, false) }
func (f *feed) Update(item any) error       { return f.event(item, false) }
func (f *feed) Delete(item any) error       { return f.event(item, true) }
func (f *feed) Replace([]any, string) error { return nil }
func (f *feed) Resync() error               { return nil }

func (f *feed) event(item any, deleted bool) error {
	o, err := f.trim(item)
	if err != nil {
		// The list will fail on the same object, and so report it for as long as it is there.
		f.relist()
		return nil
	}
	key, at := keyOf(o), revision(o.GetResourceVersion())
	if deleted {
		o = nil
	}
	f.mirror.mu.Lock()
	defer f.mirror.mu.Unlock()
	f.store.watched(key, o, at)
	return nil
}

func (f *feed) refresh(ctx context.Context, key types.NamespacedName) error {
	var before cluster.Object
	f.update(ctx, func() { before = f.store.objects[key] })
	q := f.query
	q.namespace, q.name = key.Namespace, key.Name
	result, err := q.list(ctx)
	if err != nil {
		return q.explain(err)
	}
	f.update(ctx, func() { f.store.read(key, result, before) })
	return ctx.Err()
}

func (f *feed) covers(key types.NamespacedName) bool {
	return (f.namespace == "" || f.namespace == key.Namespace) && (f.name == "" || f.name == key.Name)
}
