package metrics

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// maxApplicationWindow is short, because a query over days for every container of a large cluster can exhaust the querier's
// memory.
const maxApplicationWindow = time.Hour

// These queries use the recording rules in assets/ of openshift/cluster-monitoring-operator. The format arguments are 1: a
// label matcher for the namespaces, and 2: the time window.
//
// A container gets a new series when it restarts, so the queries take the highest series of each container. growthQuery
// gives bytes per day. It requires 72 hourly points, because the memory of a Prometheus pod grows quickly after it starts,
// which would look like a trend. hoursQuery counts the hours that have data.
const (
	cpuQuery     = `max by (namespace, pod) (max_over_time(pod:container_cpu_usage:sum{%[1]s}[%[2]s]))`
	memorySeries = `node_namespace_pod_container:container_memory_working_set_bytes{container!="",container!="POD",%[1]s}`
	memoryQuery  = `sum by (namespace, pod) (max by (namespace, pod, container) (max_over_time(` + memorySeries + `[%[2]s])))`
	hourlyMemory = `(sum by (namespace, pod) (max by (namespace, pod, container) (` + memorySeries + `)))[%[2]s:1h]`
	growthQuery  = `deriv(` + hourlyMemory + `) * 86400 and count_over_time(` + hourlyMemory + `) >= 72`
	hoursQuery   = `max(count_over_time(` + hourlyMemory + `))`
)

// maxPlausibleSample is above the usage of any pod, in bytes or in cores. Larger samples are ignored.
const maxPlausibleSample = 1 << 42

// usageQuery is one of the queries that measure usage.
type usageQuery struct {
	// subject names what the query measures, for the caveat that is shown if the query fails.
	subject string
	promQL  string
	// record adds one sample of the answer to the result.
	record func(pod model.Metric, value float64)
}

// peakUsage collects the answers to the usage queries.
type peakUsage struct {
	snapshot  *cluster.Snapshot
	workloads usageByWorkload
	// hoursOfData is how many hours of the window Prometheus has data for.
	hoursOfData float64
	// unanswered has the subjects of the queries that failed or were answered only in part.
	unanswered []string
}

// fromPrometheus returns the peak usage of each workload. It fails only if the first query, for the components' memory, gives
// no result. If a later query fails, the result has a caveat.
func (o UsageOptions) fromPrometheus(ctx context.Context, s *cluster.Snapshot) (cluster.Usage, error) {
	peaks := &peakUsage{snapshot: s, workloads: usageByWorkload{}}
	err := o.Prometheus.query(ctx, func(ctx context.Context, api promv1.API) error { return peaks.run(ctx, api, peaks.queries(o)) })
	if err != nil {
		return cluster.Usage{}, err
	}
	covered := time.Duration(min(peaks.hoursOfData, o.Window.Hours())) * time.Hour
	usage := cluster.Usage{
		MeasuredBy:    cluster.FromPrometheus,
		Workloads:     peaks.workloads.list(),
		Window:        FormatDuration(reportedWindow(o.Window, covered)),
		TooLittleData: covered+time.Hour < min(o.Window, day),
	}
	if o.Applications {
		usage.Caveats = append(usage.Caveats, "For applications, the peak is measured over only the last "+FormatDuration(o.applicationWindow())+".")
	}
	if len(peaks.unanswered) > 0 {
		usage.Caveats = append(usage.Caveats, "Prometheus gave no complete answer about "+phrase.List(peaks.unanswered)+".")
	}
	if usage.TooLittleData {
		usage.Caveats = append(usage.Caveats, "Less than a day of data was seen, so the real peak may be higher.")
	}
	return usage, nil
}

func (o UsageOptions) applicationWindow() time.Duration { return min(o.Window, maxApplicationWindow) }

// reportedWindow returns the requested window, or the time that the data covers if that is clearly shorter.
func reportedWindow(requested, covered time.Duration) time.Duration {
	// The data is counted in hourly points, so an hour may be missing at each end.
	const tolerance = 2 * time.Hour
	switch {
	case covered+tolerance >= requested:
		return requested
	case covered >= 2*day:
		return covered.Round(day)
	}
	return max(covered, time.Hour)
}

func (p *peakUsage) queries(o UsageOptions) []usageQuery {
	namespaces := strings.Join(lists.Map(o.Namespaces, regexp.QuoteMeta), "|")
	forComponents := func(format string) string {
		return fmt.Sprintf(format, fmt.Sprintf("namespace=~%q", namespaces), model.Duration(o.Window))
	}
	forApplications := func(format string) string {
		return fmt.Sprintf(format, fmt.Sprintf("namespace!~%q", namespaces), model.Duration(o.applicationWindow()))
	}
	queries := []usageQuery{
		{subject: "the components' memory", promQL: forComponents(memoryQuery), record: p.recordMemory},
		{subject: "the components' CPU", promQL: forComponents(cpuQuery), record: p.recordCPU},
		{subject: "how much data it has", promQL: forComponents(hoursQuery), record: p.recordHours},
		{subject: "the growth of memory", promQL: forComponents(growthQuery), record: p.recordGrowth},
	}
	if o.Applications {
		queries = append(queries,
			usageQuery{subject: "the applications' memory", promQL: forApplications(memoryQuery), record: p.recordMemory},
			usageQuery{subject: "the applications' CPU", promQL: forApplications(cpuQuery), record: p.recordCPU})
	}
	return queries
}

// run sends the queries in order. It stops with an error if the first query finds no workload.
func (p *peakUsage) run(ctx context.Context, api promv1.API, queries []usageQuery) error {
	for _, query := range queries {
		answer, warnings, err := api.Query(ctx, query.promQL, time.Time{})
		samples, _ := answer.(model.Vector)
		for _, sample := range samples {
			if value := float64(sample.Value); !math.IsNaN(value) && math.Abs(value) <= maxPlausibleSample {
				query.record(sample.Metric, value)
			}
		}
		if len(p.workloads) == 0 {
			return cmp.Or(err, errNoPodMetrics)
		}
		if err != nil || len(warnings) > 0 {
			p.unanswered = append(p.unanswered, query.subject)
		}
	}
	return nil
}

func (p *peakUsage) recordCPU(pod model.Metric, cores float64) {
	if w := p.workloadOf(pod); w != nil {
		w.MilliCPU = max(w.MilliCPU, int64(math.Ceil(cores*1000)))
	}
}

func (p *peakUsage) recordMemory(pod model.Metric, bytes float64) {
	if w := p.workloadOf(pod); w != nil {
		w.MemoryBytes = max(w.MemoryBytes, int64(bytes))
	}
}

func (p *peakUsage) recordGrowth(pod model.Metric, bytesPerDay float64) {
	if w := p.workloadOf(pod); w != nil {
		w.MemoryBytesPerDay = max(w.MemoryBytesPerDay, int64(bytesPerDay))
	}
}

func (p *peakUsage) recordHours(_ model.Metric, hours float64) { p.hoursOfData = hours }

func (p *peakUsage) workloadOf(pod model.Metric) *cluster.WorkloadUsage {
	return p.workloads.forPod(p.snapshot, string(pod["namespace"]), string(pod["pod"]))
}
