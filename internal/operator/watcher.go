package operator

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/source/live"
)

const (
	// batch is the least pause between two looks at the Mirror. A large cluster changes all the time.
	batch = 250 * time.Millisecond
	// listTimeout bounds the first read of the cluster.
	listTimeout = 5 * time.Minute
)

// watcher keeps a Mirror, and calls notify when it has changed in a way that matters.
//
// controller-runtime's cache would hold every pod whole. The Mirror holds what a plan reads.
type watcher struct {
	config *rest.Config
	notify func()

	mirror *live.Cache
	// own are the layout's own components, for which the Mirror reads further kinds.
	own    map[string]v1alpha1.Component
	cancel context.CancelFunc
}

// ensure returns a Mirror that serves the layout. It lasts until stop, or a layout that needs another.
func (w *watcher) ensure(ctx context.Context, spec v1alpha1.InfraLayoutSpec) (*live.Cache, error) {
	own := map[string]v1alpha1.Component{}
	for name, c := range spec.Components {
		if c.Object != nil {
			own[name] = c
		}
	}
	if w.mirror != nil && reflect.DeepEqual(own, w.own) {
		return w.mirror, nil
	}
	w.stop()
	watching, cancel := context.WithCancel(context.WithoutCancel(ctx))
	listing, done := context.WithTimeout(ctx, listTimeout)
	defer done()
	defer context.AfterFunc(listing, cancel)()
	sieve := newSieve(own)
	mirror, err := live.Watch(watching, w.config, sieve.kinds)
	if err != nil {
		cancel()
		return nil, fmt.Errorf("reading the cluster: %w", err)
	}
	w.mirror, w.own, w.cancel = mirror, own, cancel
	sieve.matters(mirror.Snapshot())
	go w.follow(watching, mirror, sieve)
	return mirror, nil
}

func (w *watcher) follow(ctx context.Context, mirror *live.Cache, sieve *sieve) {
	for inTouch := true; ; {
		select {
		case <-ctx.Done():
			return
		case <-mirror.Changed():
		}
		began, wasInTouch := time.Now(), inTouch
		if inTouch = mirror.Err() == nil; sieve.matters(mirror.Snapshot()) || inTouch != wasInTouch {
			w.notify()
		}
		// Where a look is costly, look less often.
		time.Sleep(max(batch, min(20*time.Since(began), 10*batch)))
	}
}

func (w *watcher) stop() {
	if w.mirror != nil {
		w.cancel()
		w.mirror = nil
	}
}
