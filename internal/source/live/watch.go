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
	// unseen says why the objects could not be read, and err why the connection is failing. Both are normally empty.
	unseen string
	err    error
}

func (c *Cache) addWatch(ctx context.Context, q query) *resourceWatch {
	w := &resourceWatch{query: q, owner: c, unseen: q.description() + " has not finished"}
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

func (w *resourceWatch) run(ctx context.Context) {
	backoff := retryBackoff
	lister := &cache.ListWatch{ListWithContextFunc: w.listAll, WatchFuncWithContext: w.startWatch}
	reflector := cache.NewReflectorWithOptions(cache.ToListWatcherWithWatchListSemantics(lister, w), nil, w,
		cache.ReflectorOptions{Name: w.kind.Resource, Logger: &klog.Logger{}, Backoff: &backoff})
	_ = retryBackoff.DelayWithReset(clock.RealClock{}, time.Minute).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		round, cancel := context.WithCancel(ctx)
		defer cancel()
		w.relist = cancel
		select {
		case <-time.After(w.retryDelay(reflector.ListAndWatchWithContext(round))):
		case <-ctx.Done():
		}
		return false, nil
	})
}

var errSkipped = errors.New("the objects cannot be listed")

// retryDelay returns how long to wait, in addition to the backoff, after a list and watch have ended. There is no delay if
// a list has succeeded before, because a server that is restarting may refuse requests for a moment.
func (w *resourceWatch) retryDelay(err error) time.Duration {
	w.owner.mu.Lock()
	defer w.owner.mu.Unlock()
	if errors.Is(err, errSkipped) && w.store.watchRevision == 0 {
		return retryRefusedAfter
	}
	return 0
}

// IsWatchListSemanticsUnSupported makes the reflector call listAll instead of using streaming lists, which old servers
// lack.
func (w *resourceWatch) IsWatchListSemanticsUnSupported() bool { return true }

// listAll fills the store directly, and returns only the resourceVersion from which the reflector should watch.
func (w *resourceWatch) listAll(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	w.withLock(ctx, w.store.listStarted)
	result, err := w.list(ctx)
	skipReason := w.skipReason(err)
	w.withLock(ctx, func() {
		switch {
		case err == nil:
			w.store.applyList(result)
			w.setStatus("", w.err)
		case skipReason != "":
			w.setStatus(skipReason, nil)
		default:
			w.setStatus(w.unseen, w.describeError(err))
		}
	})
	if skipReason != "" {
		return nil, errSkipped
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
		w.setStatus(w.unseen, failure)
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

func (w *resourceWatch) setStatus(unseen string, err error) {
	if !w.listAnswered || unseen != w.unseen || (err == nil) != (w.err == nil) {
		w.owner.notify()
	}
	if unseen != w.unseen {
		w.owner.snapshot = nil
	}
	w.listAnswered, w.unseen, w.err = true, unseen, err
}

// Add, Update, Delete, Replace and Resync implement cache.ReflectorStore.

func (w *resourceWatch) Add(item any) error          { return w.handleEvent(item, false) }
func (w *resourceWatch) Update(item any) error       { return w.handleEvent(item, false) }
func (w *resourceWatch) Delete(item any) error       { return w.handleEvent(item, true) }
func (w *resourceWatch) Replace([]any, string) error { return nil }
func (w *resourceWatch) Resync() error               { return nil }

func (w *resourceWatch) handleEvent(item any, deleted bool) error {
	o, err := w.trim(item)
	if err != nil {
		// List again. The list fails on the same invalid object, so Cache.Err reports that object for as long as it exists.
		w.relist()
		return nil
	}
	key, at := keyOf(o), revision(o.GetResourceVersion())
	if deleted {
		o = nil
	}
	w.owner.mu.Lock()
	defer w.owner.mu.Unlock()
	w.store.applyEvent(key, o, at)
	return nil
}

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
