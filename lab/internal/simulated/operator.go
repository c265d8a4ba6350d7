// Package simulated simulates the parts of OpenShift that cannot run on a test machine: its operators, the kubelet and
// the cloud. All of them are called simulated operators.
//
// Each has a constructor that newOperators calls. They copy the behaviour of the real operators, including their bugs.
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
	// management is the cache of the management cluster, if the operator watches the kind of managementWatch there.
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

func (s *operator) register(mgr manager.Manager) error {
	s.wake, s.busy = make(chan event.GenericEvent, 1), errNotSynced
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	enqueue := func(q queue) {
		s.queued.Store(true)
		q.AddAfter(reconcile.Request{}, syncDelay)
	}
	everything := handler.Funcs{
		CreateFunc:  func(_ context.Context, _ event.CreateEvent, q queue) { enqueue(q) },
		UpdateFunc:  func(_ context.Context, _ event.UpdateEvent, q queue) { enqueue(q) },
		DeleteFunc:  func(_ context.Context, _ event.DeleteEvent, q queue) { enqueue(q) },
		GenericFunc: func(_ context.Context, _ event.GenericEvent, q queue) { enqueue(q) },
	}
	b := builder.ControllerManagedBy(mgr).Named(string(s.name)).
		WithOptions(controller.Options{
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](20*time.Millisecond, 2*time.Second),
		}).
		WatchesRawSource(source.Channel(s.wake, everything))
	for _, kind := range s.watches {
		b = b.Watches(kind, everything)
	}
	if s.management != nil {
		b = b.WatchesRawSource(source.Kind(s.management, s.managementWatch, handler.EventHandler(everything)))
	}
	s.requestSync()
	return b.Complete(s)
}

func (s *operator) requestSync() {
	select {
	case s.wake <- event.GenericEvent{}:
	default:
	}
}

// Reconcile runs one sync.
func (s *operator) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queued.Store(false)
	if s.busy = nil; s.paused.Load() || s.sync == nil {
		return reconcile.Result{}, nil
	}
	s.delays = delays{earlier: s.delays.due, due: map[string]time.Time{}}
	if s.busy = s.sync(ctx, &s.delays); s.busy != nil {
		return reconcile.Result{}, s.busy
	}
	if s.delays.next > 0 {
		s.busy = fmt.Errorf("waiting on %s", s.delays.nextKey)
	}
	return reconcile.Result{RequeueAfter: s.delays.next}, nil
}

// setPaused waits for a sync in progress, so that nothing is written after a pause returns.
func (s *operator) setPaused(paused bool) {
	s.betweenSyncs(func() { s.paused.Store(paused) })
}

// betweenSyncs calls change while no sync runs, and then asks for a sync.
func (s *operator) betweenSyncs(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.busy = errNotSynced
	s.requestSync()
}

func (s *operator) checkIdle() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queued.Load() {
		return fmt.Errorf("%s: has a sync queued", s.name)
	}
	if s.busy != nil {
		return fmt.Errorf("%s: %w", s.name, s.busy)
	}
	return nil
}

// delays lets a sync simulate something that takes time, such as a pod's start, without sleeping.
type delays struct {
	// earlier and due hold when each delay ends, as asked for by the previous sync and by this one.
	earlier, due map[string]time.Time
	// next is the time left of the shortest running delay, and nextKey is its key.
	next    time.Duration
	nextKey string
}

// passed reports whether every sync for at least d has asked about key. If not, it schedules another sync.
func (t *delays) passed(key string, d time.Duration) bool {
	due, ok := t.earlier[key]
	if !ok {
		due = time.Now().Add(d)
	}
	t.due[key] = due
	left := time.Until(due)
	if left > 0 && (t.next == 0 || left < t.next) {
		t.next, t.nextKey = left, key
	}
	return left <= 0
}
