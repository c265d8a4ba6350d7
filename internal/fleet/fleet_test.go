package fleet_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/fleet"
	"github.com/infranodes/oc-infra/internal/inspect"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/sampletest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run audits the Snapshots as sources a, b, c and so on. A nil one cannot be reached.
func run(t *testing.T, snapshots ...*cluster.Snapshot) *result.Fleet {
	var sources []fleet.Source[*result.Audit]
	for i, s := range snapshots {
		sources = append(sources, fleet.Source[*result.Audit]{Name: string(rune('a' + i)), Read: func(context.Context) (*result.Audit, error) {
			if s == nil {
				return nil, errors.New("connection refused")
			}
			return inspect.Audit(s, inspect.Options{}), nil
		}})
	}
	return fleet.Audit(t.Context(), sources)
}

// outcomes writes "a" for a cluster that is counted, "b=a" for a repeat and "c!" for a failure.
func outcomes(r *result.Fleet) string {
	var words []string
	for _, m := range r.Clusters {
		switch {
		case m.Audit != nil:
			words = append(words, m.Source)
		case m.SameAs != "":
			words = append(words, m.Source+"="+m.SameAs)
		case m.Error != "":
			words = append(words, m.Source+"!")
		}
	}
	return strings.Join(words, " ")
}

func TestEachClusterCountsOnce(t *testing.T) {
	sample := sampletest.Cluster(t)
	later := func(s *cluster.Snapshot, live bool) *cluster.Snapshot {
		return sampletest.WithOrigin(s, func(o *cluster.Origin) { o.Live, o.CapturedAt = live, o.CapturedAt.Add(time.Hour) })
	}
	live := sampletest.WithOrigin(sample, func(o *cluster.Origin) { o.Live = true })
	clone := cluster.Get[*configv1.Infrastructure](sample, cluster.Infrastructures, "", "cluster").DeepCopy()
	masked := clone.DeepCopy()
	clone.Status.InfrastructureName, masked.Status.APIServerURL = "clone-x1", "https://api.shop.XXXXXXXX:6443"
	blank := cluster.New(cluster.Origin{})

	for name, c := range map[string]struct {
		snapshots []*cluster.Snapshot
		want      string
	}{
		"two clusters":                               {[]*cluster.Snapshot{sample, sampletest.WithID(sample, "other")}, "a b"},
		"one reached twice":                          {[]*cluster.Snapshot{sample, nil, sample}, "a b! c=a"},
		"the newer snapshot wins":                    {[]*cluster.Snapshot{sample, later(sample, false)}, "a=b b"},
		"the user who sees more wins":                {[]*cluster.Snapshot{later(sampletest.WithForbidden(live, cluster.Pods), true), live}, "a=b b"},
		"node UIDs identify a cluster without an ID": {[]*cluster.Snapshot{sample, sampletest.WithForbidden(sample, cluster.ClusterVersions)}, "a b=a"},
		"a clone shares only its ID":                 {[]*cluster.Snapshot{sample, sample.With(clone)}, "a b"},
		"a masked domain is the same cluster":        {[]*cluster.Snapshot{sample, sample.With(masked)}, "a b=a"},
		"clusters without ID or nodes differ":        {[]*cluster.Snapshot{blank, blank}, "a b"},
	} {
		if got := outcomes(run(t, c.snapshots...)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTotalsSayWhatTheyLeaveOut(t *testing.T) {
	sample := sampletest.Cluster(t)
	other := sampletest.WithID(sample, "other")
	for name, c := range map[string]struct {
		second *cluster.Snapshot
		want   string
		caveat string
	}{
		"all is known": {other, "2 clusters, 12+0 nodes, 12 to 12 core-pairs", ""},
		"a repeat":     {sample, "1 clusters, 6+0 nodes, 6 to 6 core-pairs", ""},
		"unreachable":  {nil, "1 clusters, 6+0 nodes, 6 to null core-pairs", "1 cluster that could not be read"},
		"nodes unseen": {sampletest.WithForbidden(other, cluster.Nodes), "2 clusters, 6+0 nodes, 6 to null core-pairs", "could not be counted"},
		"pods unseen": {
			sampletest.WithForbidden(sampletest.WithInfraLabel(other, sampletest.WorkerA), cluster.Pods),
			"2 clusters, 11+1 nodes, 11 to 12 core-pairs", "1 node that may be billable",
		},
	} {
		r := run(t, sample, c.second)
		sum := r.Totals
		atMost, _ := json.Marshal(sum.CorePairsAtMost)
		got := fmt.Sprintf("%d clusters, %d+%d nodes, %d to %s core-pairs", sum.Clusters, sum.BillableNodes, sum.UnknownNodes, sum.CorePairs, atMost)
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
		if complete := c.caveat == ""; sum.Complete != complete || (sum.Caveat() == "") != complete || !strings.Contains(sum.Caveat(), c.caveat) {
			t.Errorf("%s: complete is %t, with the caveat %q", name, sum.Complete, sum.Caveat())
		}
		if (r.Verdict() == result.NotFullyChecked) == sum.Complete {
			t.Errorf("%s: the verdict is %s", name, r.Verdict())
		}
	}
}

func TestThresholds(t *testing.T) {
	sample := sampletest.Cluster(t)
	failing := sampletest.WithID(sampletest.WithInfraLabel(sample, sampletest.WorkerA), "other")
	if r := run(t, nil, sample, failing); !r.Clusters[2].Fails(finding.Error) || r.Clusters[2].Fails("") || r.Verdict() != result.ActionNeeded {
		t.Errorf("an application on an infra node gives %s, with %+v", r.Verdict(), r.Totals)
	}
	if r := run(t, nil, sample); r.Clusters[1].Fails(finding.Error) {
		t.Errorf("the sample cluster fails: %v", r.Clusters[1].Findings)
	}
}

func TestAtMostEightSourcesAreReadAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int32
		sources := make([]fleet.Source[*result.Audit], 20)
		for i := range sources {
			sources[i].Read = func(ctx context.Context) (*result.Audit, error) {
				started.Add(1)
				<-ctx.Done()
				return nil, ctx.Err()
			}
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		r := fleet.Audit(ctx, sources)
		if started.Load() != 8 || r.Totals.Unreachable != len(sources) {
			t.Errorf("%d were started and %d reported, want 8 and %d", started.Load(), r.Totals.Unreachable, len(sources))
		}
	})
}
