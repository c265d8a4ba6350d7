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

// WithProgress makes Read and Watch call report after each page, with a status such as "3000 objects". The calls are never
// concurrent, and end when Read or Watch returns.
func WithProgress(report func(status string)) Option {
	return func(c *client) { c.meter.Store(source.NewMeter(report)) }
}

// Read lists the given kinds. A kind that is not served has no objects. A kind that the user may not list is not an error:
// Snapshot.WhyIncomplete reports it.
func Read(ctx context.Context, cfg *rest.Config, kinds []cluster.Kind, options ...Option) (*cluster.Snapshot, error) {
	kinds = source.MergeKinds(kinds)
	c, err := newClient(cfg, options)
	if err != nil {
		return nil, err
	}
	endpoints, err := c.discover(ctx, kinds)
	if err != nil {
		return nil, err
	}
	origin := cluster.Origin{Live: true, CapturedAt: time.Now().UTC().Truncate(time.Second), Coverage: cluster.Coverage{}}
	objects := make([][]cluster.Object, len(kinds))
	coverages := make([]cluster.KindCoverage, len(kinds))
	group, ctx := errgroup.WithContext(ctx)
	for i, kind := range kinds {
		group.Go(func() (err error) {
			objects[i], coverages[i], err = c.readKind(ctx, kind, endpoints[i])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, kind := range kinds {
		origin.Coverage[kind.GroupKind()] = coverages[i]
	}
	return cluster.New(origin, slices.Concat(objects...)...), nil
}

func (c *client) readKind(ctx context.Context, kind cluster.Kind, endpoint apiEndpoint) ([]cluster.Object, cluster.KindCoverage, error) {
	var objects []cluster.Object
	var statuses []queryStatus
	for _, q := range c.queries(kind, endpoint) {
		result, err := q.list(ctx)
		unreadReason := q.whySkipped(err)
		if err != nil && unreadReason == "" {
			return nil, cluster.KindCoverage{}, q.describeError(err)
		}
		objects = append(objects, result.objects...)
		statuses = append(statuses, queryStatus{namespace: q.namespace, unreadReason: unreadReason})
	}
	return objects, coverage(endpoint, statuses), nil
}
