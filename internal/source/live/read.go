// Package live reads a cluster from its API server, once or continuously.
package live

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source"
)

// An Option adjusts Read and Watch.
type Option func(*client)

// WithProgress has report called after each page, never concurrently, with a status such as "3000 objects". The calls
// end when Read or Watch returns.
func WithProgress(report func(status string)) Option {
	return func(c *client) { c.meter.Store(source.NewMeter(report)) }
}

// Read lists the given kinds. A kind that is not served is empty, and one that the user may not list is unseen.
func Read(ctx context.Context, cfg *rest.Config, kinds []cluster.Kind, options ...Option) (*cluster.Snapshot, error) {
	kinds = source.Merge(kinds)
	c, err := newClient(cfg, options)
	if err != nil {
		return nil, err
	}
	how, err := c.discover(ctx, kinds)
	if err != nil {
		return nil, err
	}
	origin := cluster.Origin{Live: true, CapturedAt: time.Now().UTC().Truncate(time.Second), Coverage: cluster.Coverage{}}
	objects, sights := make([][]cluster.Object, len(kinds)), make([]cluster.KindCoverage, len(kinds))
	group, ctx := errgroup.WithContext(ctx)
	for i, kind := range kinds {
		group.Go(func() (err error) {
			objects[i], sights[i], err = c.readKind(ctx, kind, how[i])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, kind := range kinds {
		origin.Coverage[kind.GroupKind()] = sights[i]
	}
	return cluster.New(origin, slices.Concat(objects...)...), nil
}

func (c *client) readKind(ctx context.Context, kind cluster.Kind, how served) ([]cluster.Object, cluster.KindCoverage, error) {
	var objects []cluster.Object
	var outcomes []outcome
	for _, q := range c.queries(kind, how) {
		result, err := q.list(ctx)
		unseen := q.excuse(err)
		if err != nil && unseen == "" {
			return nil, cluster.KindCoverage{}, q.explain(err)
		}
		objects, outcomes = append(objects, result.objects...), append(outcomes, outcome{q.namespace, unseen})
	}
	return objects, sight(how, outcomes), nil
}
