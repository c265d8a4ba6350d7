package live

import (
	"context"
	"slices"
	"time"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// discover starts feeds for the kinds that are newly served, or served in another version. It stops none for a kind
// that seems to have gone: a restarting server may leave it out, and the feed will find out for itself.
func (m *Cache) discover(ctx context.Context) error {
	indexes, kinds := m.missing()
	if len(kinds) == 0 {
		return nil
	}
	found, err := m.client.discover(ctx, kinds)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, how := range found {
		k := &m.mirrored[indexes[i]]
		if how == k.how || how.version == "" && k.how.version != "" {
			continue
		}
		for _, f := range k.feeds {
			f.stop()
		}
		*k = mirroredKind{how: how}
		for _, q := range m.client.queries(kinds[i], how) {
			k.feeds = append(k.feeds, m.startFeed(ctx, q))
		}
		m.snapshot = nil
		m.signal()
	}
	return nil
}

// missing returns the kinds that are not served, or no longer where they were. Asking about these alone keeps a round
// of discovery to a request or two.
func (m *Cache) missing() (indexes []int, kinds []cluster.Kind) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, k := range m.mirrored {
		if len(k.feeds) == 0 || slices.ContainsFunc(k.feeds, func(f *feed) bool { return f.gone }) {
			indexes, kinds = append(indexes, i), append(kinds, m.kinds[i])
		}
	}
	return indexes, kinds
}

func (m *Cache) rediscover(ctx context.Context) {
	ticker := time.NewTicker(rediscoverEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			// The feeds report a lost connection, and sooner.
			_ = m.discover(ctx)
		case <-ctx.Done():
			return
		}
	}
}
