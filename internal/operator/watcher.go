package operator

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/source/live"
)

const (
	// minFilterInterval is the minimum pause between two runs of the changeFilter, because a large cluster changes constantly.
	minFilterInterval = 250 * time.Millisecond
	// maxFilterInterval is the longest such pause. Between the two limits, the pause is filterPauseFactor times as long as the
	// filtering took, so that filtering uses only a small share of a CPU.
	maxFilterInterval = 10 * minFilterInterval
	filterPauseFactor = 20
	// listTimeout limits the first read of the cluster.
	listTimeout = 5 * time.Minute
)

// watcher maintains a cache of the cluster, and calls notify when a change needs a new plan. It does not use
// controller-runtime's cache, which would hold every pod in full. This cache holds only the fields that plans read.
type watcher struct {
	config *rest.Config
	clock  clock.Clock
	notify func()

	cache *live.Cache
	// custom has the components that the layout defines itself, whose kinds the cache must watch too.
	custom map[string]v1alpha1.Component
	cancel context.CancelFunc
}

// cacheFor returns a cache with all kinds that the layout needs. The cache's watches run until stop is called, or until
// the custom components change.
func (w *watcher) cacheFor(ctx context.Context, spec v1alpha1.InfraLayoutSpec) (*live.Cache, error) {
	custom := map[string]v1alpha1.Component{}
	for name, c := range spec.Components {
		if c.Object != nil {
			custom[name] = c
		}
	}
	if w.cache != nil && reflect.DeepEqual(custom, w.custom) {
		return w.cache, nil
	}
	w.stop()
	// The watches must outlive this call. Only until it returns are they canceled with ctx, or after listTimeout.
	watching, cancel := context.WithCancel(context.WithoutCancel(ctx))
	listing, cancelListing := context.WithTimeout(ctx, listTimeout)
	defer cancelListing()
	detachFromListing := context.AfterFunc(listing, cancel)
	defer detachFromListing()
	changes := newChangeFilter(custom)
	cache, err := live.Watch(watching, w.config, changes.kinds)
	if err != nil {
		cancel()
		return nil, fmt.Errorf("reading the cluster: %w", err)
	}
	w.cache = cache
	w.custom = custom
	w.cancel = cancel
	changes.needsPlan(cache.Snapshot()) // This gives the filter the Snapshot to compare the first change with.
	go w.follow(watching, cache, changes)
	return cache, nil
}

// follow calls notify after each change that needs a new plan, and when the cache loses or regains its connection.
func (w *watcher) follow(ctx context.Context, cache *live.Cache, changes *changeFilter) {
	wasConnected := true
	for {
		select {
		case <-ctx.Done():
			return
		case <-cache.Changed():
		}
		began := w.clock.Now()
		connected := cache.Err() == nil
		if changes.needsPlan(cache.Snapshot()) || connected != wasConnected {
			w.notify()
		}
		wasConnected = connected
		pause := filterPauseFactor * w.clock.Since(began)
		w.clock.Sleep(max(minFilterInterval, min(pause, maxFilterInterval)))
	}
}

func (w *watcher) stop() {
	if w.cache != nil {
		w.cancel()
		w.cache = nil
	}
}
