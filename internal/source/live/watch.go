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

// retryBackoff is shorter than a reflector's default of up to a minute, because an apply may be waiting for the Cache.
var retryBackoff = wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 5 * time.Second}

// resourceWatch keeps the objects of one query current in a Cache. It is the ListerWatcher and the store of a client-go
// reflector.
type resourceWatch struct {
	query
	owner *Cache
	stop  context.CancelFunc
	// relist cancels the current list and watch, so that run starts them again.
	relist context.CancelFunc

	// The Cache's lock guards the fields below.
	store *store
	// listAnswered is true once the first list has succeeded or failed.
	listAnswered bool
	// notFound is true while the server does not serve the resource, for example after its CRD was deleted or changed
	// version.
	notFound bool
	// unreadReason says why the objects could not be listed. It is "" if they were.
	unreadReason string
	// err says why the connection is failing, or is nil.
	err error
}

func (c *Cache) addWatch(ctx context.Context, q query) *resourceWatch {
	w := &resourceWatch{query: q, owner: c, unreadReason: q.description() + " has not finished"}
	// The reflector's logging is off, because Cache.Err reports failures.
	ctx, w.stop = context.WithCancel(klog.NewContext(ctx, klog.Logger{}))
	w.store = newStore(func(key types.NamespacedName, o cluster.Object) {
		// A watch that has been stopped may still deliver an event.
		if ctx.Err() == nil {
			c.pending[q.kind.Ref(key.Namespace, key.Name)] = o
			c.notify()
		}
	})
	go w.run(ctx)
	return w
}

// run lists and watches until ctx ends, and starts again after each failure.
func (w *resourceWatch) run(ctx context.Context) {
	backoff := retryBackoff
	lister := &cache.ListWatch{ListWithContextFunc: w.listAll, WatchFuncWithContext: w.startWatch}
	reflector := cache.NewReflectorWithOptions(cache.ToListWatcherWithWatchListSemantics(lister, w), nil, w,
		cache.ReflectorOptions{Name: w.kind.Resource, Logger: &klog.Logger{}, Backoff: &backoff})
	const immediate, sliding = true, true // Start at once, and measure each delay from the end of an attempt.
	_ = retryBackoff.DelayWithReset(clock.RealClock{}, time.Minute).Until(ctx, immediate, sliding, func(ctx context.Context) (bool, error) {
		attemptCtx, cancel := context.WithCancel(ctx)
		defer cancel()
		w.relist = cancel
		err := reflector.ListAndWatchWithContext(attemptCtx)
		select {
		case <-time.After(w.retryDelay(err)):
		case <-ctx.Done():
		}
		return false, nil
	})
}

var errListSkipped = errors.New("the objects cannot be listed")

// retryDelay returns how long to wait, in addition to the backoff, before the next list. The wait is long only if the server
// has refused every list so far. If a list has succeeded before, the refusal may come from a server that is restarting, and
// will soon end.
func (w *resourceWatch) retryDelay(err error) time.Duration {
	w.owner.mu.Lock()
	defer w.owner.mu.Unlock()
	if errors.Is(err, errListSkipped) && w.store.watchRevision == 0 {
		return refusedListRetryDelay
	}
	return 0
}

// IsWatchListSemanticsUnSupported makes the reflector call listAll instead of using a streaming list, which old API servers
// do not support.
func (w *resourceWatch) IsWatchListSemanticsUnSupported() bool { return true }

// listAll fills the store directly, and returns only the resourceVersion from which the reflector should watch.
func (w *resourceWatch) listAll(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	w.withLock(ctx, w.store.listStarted)
	result, err := w.list(ctx)
	skipReason := w.whySkipped(err)
	w.withLock(ctx, func() {
		switch {
		case err == nil:
			w.store.applyList(result)
			w.setStatus("", w.err)
		case skipReason != "":
			w.setStatus(skipReason, nil)
		default:
			w.setStatus(w.unreadReason, w.describeError(err))
		}
	})
	if skipReason != "" {
		return nil, errListSkipped
	}
	return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: result.resourceVersion}}, err
}

func (w *resourceWatch) startWatch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	events, err := w.watch(ctx, options)
	var failure error
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsResourceExpired(err) {
		failure = w.client.describeError("watching "+w.kind.GroupResource().String(), err)
	}
	w.withLock(ctx, func() {
		w.notFound = apierrors.IsNotFound(err)
		w.setStatus(w.unreadReason, failure)
	})
	return events, err
}

// withLock calls change with the Cache's lock held, unless the watch has been stopped.
func (w *resourceWatch) withLock(ctx context.Context, change func()) {
	w.owner.mu.Lock()
	defer w.owner.mu.Unlock()
	if ctx.Err() == nil {
		change()
	}
}

// setStatus records the outcome of a list or watch request, and signals Cache.Changed if the outcome differs from the last
// one.
func (w *resourceWatch) setStatus(unreadReason string, err error) {
	if !w.listAnswered || unreadReason != w.unreadReason || (err == nil) != (w.err == nil) {
		w.owner.notify()
	}
	if unreadReason != w.unreadReason {
		w.owner.snapshot = nil
	}
	w.listAnswered = true
	w.unreadReason = unreadReason
	w.err = err
}

// Add, Update, Delete, Replace and Resync implement cache.ReflectorStore.

func (w *resourceWatch) Add(item any) error          { return w.handleEvent(watch.Added, item) }
func (w *resourceWatch) Update(item any) error       { return w.handleEvent(watch.Modified, item) }
func (w *resourceWatch) Delete(item any) error       { return w.handleEvent(watch.Deleted, item) }
func (w *resourceWatch) Replace([]any, string) error { return nil }
func (w *resourceWatch) Resync() error               { return nil }

func (w *resourceWatch) handleEvent(event watch.EventType, item any) error {
	o, err := w.trim(item)
	if err != nil {
		// List again. The list fails on the same invalid object, so Cache.Err reports that object for as long as it exists.
		w.relist()
		return nil
	}
	key := keyOf(o)
	eventRevision := revision(o.GetResourceVersion())
	if event == watch.Deleted {
		o = nil
	}
	w.owner.mu.Lock()
	defer w.owner.mu.Unlock()
	w.store.applyEvent(key, o, eventRevision)
	return nil
}

// refresh reads one object from the server and stores it.
func (w *resourceWatch) refresh(ctx context.Context, key types.NamespacedName) error {
	var before cluster.Object
	w.withLock(ctx, func() { before = w.store.objects[key] })
	q := w.query
	q.namespace, q.name = key.Namespace, key.Name
	result, err := q.list(ctx)
	if err != nil {
		return q.describeError(err)
	}
	w.withLock(ctx, func() { w.store.applyRead(key, result, before) })
	return ctx.Err()
}

func (w *resourceWatch) covers(key types.NamespacedName) bool {
	return (w.namespace == "" || w.namespace == key.Namespace) && (w.name == "" || w.name == key.Name)
}
