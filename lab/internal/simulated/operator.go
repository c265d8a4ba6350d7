// Package simulated simulates the parts of OpenShift that cannot run on a test machine: its operators, the kubelet and
// the cloud. All of them are called simulated operators.
//
// newOperators lists the simulated operators. They copy the behaviour of the real operators, including their bugs.
// They share no code with oc-infra, because a mistake in shared code would pass the tests unnoticed.
package simulated

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// A Name identifies a simulated operator.
type Name string

func newOperators(e *env) []*operator {
	return []*operator{
		newKubelet(e), e.cloud.operator(), newProvisioner(e), newPodAdmission(e), newPoolController(e),
		newIngressOperator(e), newRegistryOperator(e), newMonitoringOperator(e), newDNSOperator(e),
		newLoki(e), newLogging(e), newDataFoundation(e), newLocalStorage(e), newGitOps(e), newLifecycleManager(e),
	}
}

// An operator is one simulated operator. It syncs everything that it manages whenever any object that it watches
// changes.
type operator struct {
	name    Name
	watches []client.Object
	// An operator that also watches a management cluster sets management to the cache of that cluster, and managementWatch
	// to an object of the kind to watch.
	management      cache.Cache
	managementWatch client.Object
	sync            func(context.Context, *delays) error
	// webhooks admit everything while the operator is paused.
	webhooks []webhook

	paused atomic.Bool
	// queued is true between an event and the start of the next sync.
	queued atomic.Bool
	wake   chan event.GenericEvent

	mu     sync.Mutex // Held during a sync.
	delays delays
	// busy says why the operator is not idle, or is nil.
	busy error
}

// syncDelay is the time between an event and the sync that it triggers. A rollout causes bursts of events, and one
// sync for each burst takes much less CPU time than one for each event.
const syncDelay = 100 * time.Millisecond

var errNotSynced = errors.New("has not synced yet")

func (op *operator) register(mgr manager.Manager) error {
	op.wake = make(chan event.GenericEvent, 1)
	op.busy = errNotSynced
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	enqueue := func(q queue) {
		op.queued.Store(true)
		q.AddAfter(reconcile.Request{}, syncDelay)
	}
	onAnyEvent := handler.Funcs{
		CreateFunc:  func(_ context.Context, _ event.CreateEvent, q queue) { enqueue(q) },
		UpdateFunc:  func(_ context.Context, _ event.UpdateEvent, q queue) { enqueue(q) },
		DeleteFunc:  func(_ context.Context, _ event.DeleteEvent, q queue) { enqueue(q) },
		GenericFunc: func(_ context.Context, _ event.GenericEvent, q queue) { enqueue(q) },
	}
	b := builder.ControllerManagedBy(mgr).Named(string(op.name)).
		WithOptions(controller.Options{
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](20*time.Millisecond, 2*time.Second),
		}).
		WatchesRawSource(source.Channel(op.wake, onAnyEvent))
	for _, kind := range op.watches {
		b = b.Watches(kind, onAnyEvent)
	}
	if op.management != nil {
		b = b.WatchesRawSource(source.Kind(op.management, op.managementWatch, handler.EventHandler(onAnyEvent)))
	}
	op.requestSync()
	return b.Complete(op)
}

func (op *operator) requestSync() {
	select {
	case op.wake <- event.GenericEvent{}:
	default:
	}
}

// Reconcile runs one sync.
func (op *operator) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	op.mu.Lock()
	defer op.mu.Unlock()
	op.queued.Store(false)
	op.busy = nil
	if op.paused.Load() || op.sync == nil {
		return reconcile.Result{}, nil
	}
	op.delays = delays{previousDue: op.delays.due, due: map[string]time.Time{}}
	op.busy = op.sync(ctx, &op.delays)
	if op.busy != nil {
		return reconcile.Result{}, op.busy
	}
	if op.delays.next > 0 {
		op.busy = fmt.Errorf("waiting on %s", op.delays.nextKey)
	}
	return reconcile.Result{RequeueAfter: op.delays.next}, nil
}

// setPaused waits for a sync in progress, so that a paused operator writes nothing after setPaused returns.
func (op *operator) setPaused(paused bool) {
	op.betweenSyncs(func() { op.paused.Store(paused) })
}

// betweenSyncs calls change while no sync runs, and then asks for a sync.
func (op *operator) betweenSyncs(change func()) {
	op.mu.Lock()
	defer op.mu.Unlock()
	change()
	op.busy = errNotSynced
	op.requestSync()
}

func (op *operator) checkIdle() error {
	op.mu.Lock()
	defer op.mu.Unlock()
	if op.queued.Load() {
		return fmt.Errorf("%s: has a sync queued", op.name)
	}
	if op.busy != nil {
		return fmt.Errorf("%s: %w", op.name, op.busy)
	}
	return nil
}

// delays lets a sync simulate something that takes time, such as a pod's start, without sleeping.
type delays struct {
	// due holds the end of each delay that this sync has asked about, by key. previousDue holds the same for the previous sync.
	previousDue, due map[string]time.Time
	// next is the time left of the shortest running delay, and nextKey is its key.
	next    time.Duration
	nextKey string
}

// passed reports whether the delay named key has lasted for d. If it has not, another sync is scheduled. A delay starts
// when a sync first asks about it, and is forgotten as soon as a sync does not ask.
func (t *delays) passed(key string, d time.Duration) bool {
	due, ok := t.previousDue[key]
	if !ok {
		due = time.Now().Add(d)
	}
	t.due[key] = due
	remaining := time.Until(due)
	if remaining > 0 && (t.next == 0 || remaining < t.next) {
		t.next = remaining
		t.nextKey = key
	}
	return remaining <= 0
}
