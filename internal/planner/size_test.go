package planner_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
	"github.com/infranodes/oc-infra/internal/sizing"
)

func sizesOfPool(p *plan.Plan) string {
	sizes := map[string]bool{}
	for _, set := range lists.Filter(p.After.MachineSets(), func(set *machinev1.MachineSet) bool { return pool.RecordedPoolName(set) != "" }) {
		sizes[machineset.DescribeSize(machineset.SizeOf(set))] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(sizes)), " ")
}

func isUndersized(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Findings, func(f plan.Finding) bool { return f.Rule == audit.Undersized.Name })
}

func TestDefaultSize(t *testing.T) {
	using := func(source cluster.UsageSource, gib int64) *cluster.Snapshot {
		return cluster.WithUsage(sample(t), cluster.Usage{MeasuredBy: source, Workloads: []cluster.WorkloadUsage{{Object: sizing.Prometheus, MemoryBytes: gib << 30}}})
	}
	begun := mustPlan(t, using(cluster.FromPrometheus, 40), making(planner.Options{Replicas: new(int32(2))})).After
	for name, c := range map[string]struct {
		s          *cluster.Snapshot
		options    planner.Options
		want       string
		undersized bool
	}{
		"by the table":                          {s: sample(t), want: "m6i.2xlarge"},
		"by a low peak":                         {s: using(cluster.FromPrometheus, 2), want: "m6i.xlarge"},
		"by a high peak":                        {s: using(cluster.FromPrometheus, 40), want: "m6i.4xlarge"},
		"one reading does not beat the table":   {s: using(cluster.FromMetricsAPI, 2), want: "m6i.2xlarge"},
		"no size is large enough":               {s: using(cluster.FromPrometheus, 400), want: "m6i.16xlarge", undersized: true},
		"the user's size stays":                 {s: sample(t), options: planner.Options{InstanceType: "m6i.xlarge"}, want: "m6i.xlarge", undersized: true},
		"a saved plan without sizes keeps none": {s: sample(t), options: planner.Options{DefaultSizes: map[string]map[string]v1alpha1.Size{}}, want: "m6i.xlarge", undersized: true},
		"new zones get the size of the pool":    {s: cluster.WithUsage(begun, cluster.Usage{}), options: planner.Options{Replicas: new(int32(3))}, want: "m6i.4xlarge"},
	} {
		if p := mustPlan(t, c.s, making(c.options)); sizesOfPool(p) != c.want || isUndersized(p) != c.undersized {
			t.Errorf("%s: got %s and %+v, want %s", name, sizesOfPool(p), p.Findings, c.want)
		}
	}
}

func TestCorpusDefaultsAreNotUndersized(t *testing.T) {
	root, planned := corpus(t, "dumps"), 0
	entries, err := os.ReadDir(root)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range lists.Filter(entries, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), "must-gather") }) {
		p, err := planner.Make(read(t, filepath.Join(root, entry.Name())), planner.Options{})
		if err != nil || len(p.Pools) == 0 || p.Pools[0].SizeReason == "" {
			continue
		}
		t.Log(entry.Name(), p.Pools[0].SizeReason)
		if planned++; isUndersized(p) {
			t.Errorf("%s: %+v", entry.Name(), p.Findings)
		}
	}
	if planned == 0 {
		t.Error("no must-gather got new machines")
	}
}
