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

// cacheFor returns a cache with all kinds that the layout needs. It runs until stop, or until the custom components change.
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
	watching, cancel := context.WithCancel(context.WithoutCancel(ctx))
	listing, done := context.WithTimeout(ctx, listTimeout)
	defer done()
	defer context.AfterFunc(listing, cancel)()
	changes := newChangeFilter(custom)
	cache, err := live.Watch(watching, w.config, changes.kinds)
	if err != nil {
		cancel()
		return nil, fmt.Errorf("reading the cluster: %w", err)
	}
	w.cache, w.custom, w.cancel = cache, custom, cancel
	changes.needsPlan(cache.Snapshot())
	go w.follow(watching, cache, changes)
	return cache, nil
}

func (w *watcher) follow(ctx context.Context, cache *live.Cache, changes *changeFilter) {
	for connected := true; ; {
		select {
		case <-ctx.Done():
			return
		case <-cache.Changed():
		}
		began, wasConnected := w.clock.Now(), connected
		if connected = cache.Err() == nil; changes.needsPlan(cache.Snapshot()) || connected != wasConnected {
			w.notify()
		}
		// The longer filtering takes, the less often it is done.
		w.clock.Sleep(max(minFilterInterval, min(20*w.clock.Since(began), 10*minFilterInterval)))
	}
}

func (w *watcher) stop() {
	if w.cache != nil {
		w.cancel()
		w.cache = nil
	}
}
