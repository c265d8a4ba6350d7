package live

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// discover starts watches for the kinds that are newly served, or served in another version. It keeps the watches of a kind
// that discovery no longer lists, because a restarting server may omit the kind for a moment. If the kind is really gone,
// its watch gets a 404.
func (c *Cache) discover(ctx context.Context) error {
	indexes, kinds := c.kindsToDiscover()
	if len(kinds) == 0 {
		return nil
	}
	endpoints, err := c.client.discover(ctx, kinds)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, endpoint := range endpoints {
		cached := &c.cached[indexes[i]]
		noLongerListed := cached.endpoint.served() && !endpoint.served()
		if endpoint == cached.endpoint || noLongerListed {
			continue
		}
		for _, w := range cached.watches {
			w.stop()
		}
		*cached = cachedKind{endpoint: endpoint}
		for _, q := range c.client.queries(kinds[i], endpoint) {
			cached.watches = append(cached.watches, c.addWatch(ctx, q))
		}
		c.snapshot = nil
		c.notify()
	}
	return nil
}

// kindsToDiscover returns the kinds that are not served or whose watch got a 404, and their indexes in c.kinds. Skipping the
// kinds that are being watched keeps each round of discovery to one or two requests.
func (c *Cache) kindsToDiscover() (indexes []int, kinds []cluster.Kind) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, k := range c.cached {
		if len(k.watches) == 0 || slices.ContainsFunc(k.watches, func(w *resourceWatch) bool { return w.notFound }) {
			indexes = append(indexes, i)
			kinds = append(kinds, c.kinds[i])
		}
	}
	return indexes, kinds
}

// rediscover runs discover periodically until ctx ends.
func (c *Cache) rediscover(ctx context.Context) {
	_ = wait.PollUntilContextCancel(ctx, rediscoveryInterval, false, func(ctx context.Context) (bool, error) {
		_ = c.discover(ctx) // The watches notice a lost connection sooner, and report it.
		return false, nil
	})
}
