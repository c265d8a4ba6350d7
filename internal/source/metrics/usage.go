package metrics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// UsageOptions say what ReadUsage measures, and where.
type UsageOptions struct {
	// Prometheus and API may each be nil.
	Prometheus *Server
	API        *rest.Config
	Timeout    time.Duration
	Window     time.Duration
	// Namespaces are those of the components.
	Namespaces []string
	// Applications adds the pods of all other namespaces. They get applicationWindow.
	Applications bool
}

const day = 24 * time.Hour

// applicationWindow is short, because a query over days for every container of a large cluster can exhaust the querier's memory.
const applicationWindow = time.Hour

// The recording rules are those in assets/ of openshift/cluster-monitoring-operator. A restarted container has a new series,
// so each container's highest series counts. A trend needs three days of hourly points, because Prometheus
// grows quickly after a start.
const (
	cpuQuery    = `max by (namespace, pod) (max_over_time(pod:container_cpu_usage:sum{%[1]s}[%[2]s]))`
	memoryRule  = `node_namespace_pod_container:container_memory_working_set_bytes{container!="",container!="POD",%[1]s}`
	memoryQuery = `sum by (namespace, pod) (max by (namespace, pod, container) (max_over_time(` + memoryRule + `[%[2]s])))`
	hourly      = `(sum by (namespace, pod) (max by (namespace, pod, container) (` + memoryRule + `)))[%[2]s:1h]`
	growthQuery = `deriv(` + hourly + `) * 86400 and count_over_time(` + hourly + `) >= 72`
	hoursQuery  = `max(count_over_time(` + hourly + `))`
)

// ReadUsage tries Prometheus and then the metrics API. It never fails: the result says why a source was not used.
func ReadUsage(ctx context.Context, s *cluster.Snapshot, o UsageOptions) (u cluster.Usage) {
	if o.Prometheus != nil {
		peaks, err := o.fromPrometheus(ctx, s)
		if err == nil {
			return peaks
		}
		u.Fallbacks = append(u.Fallbacks, err.Error())
	}
	if o.API != nil {
		workloads, err := o.fromMetricsAPI(ctx, s)
		if err != nil {
			u.Fallbacks = append(u.Fallbacks, describe("the metrics API", o.Timeout, err).Error())
		} else {
			u.MeasuredBy, u.Workloads = cluster.FromMetricsAPI, workloads
		}
	}
	return u
}

var errNoFigures = errors.New("has no figures for the cluster's pods")

// fromPrometheus fails only without the components' peaks of memory. Each later query that fails adds a caveat.
func (o UsageOptions) fromPrometheus(ctx context.Context, s *cluster.Snapshot) (cluster.Usage, error) {
	type query struct {
		subject, format, matcher string
		window                   time.Duration
		record                   func(*cluster.WorkloadUsage, float64)
	}
	cpu := func(w *cluster.WorkloadUsage, cores float64) {
		w.MilliCPU = max(w.MilliCPU, int64(math.Ceil(cores*1000)))
	}
	memory := func(w *cluster.WorkloadUsage, bytes float64) { w.MemoryBytes = max(w.MemoryBytes, int64(bytes)) }
	growth := func(w *cluster.WorkloadUsage, bytes float64) {
		w.MemoryBytesPerDay = max(w.MemoryBytesPerDay, int64(bytes))
	}
	pattern := strings.Join(lists.Map(o.Namespaces, regexp.QuoteMeta), "|")
	components, others := fmt.Sprintf("namespace=~%q", pattern), fmt.Sprintf("namespace!~%q", pattern)
	queries := []query{
		{"the components' memory", memoryQuery, components, o.Window, memory},
		{"the components' CPU", cpuQuery, components, o.Window, cpu},
		{"how much data it has", hoursQuery, components, o.Window, nil},
		{"the growth of memory", growthQuery, components, o.Window, growth},
	}
	u := cluster.Usage{MeasuredBy: cluster.FromPrometheus}
	if window := min(o.Window, applicationWindow); o.Applications {
		queries = append(queries, query{"the applications' memory", memoryQuery, others, window, memory}, query{"the applications' CPU", cpuQuery, others, window, cpu})
		u.Caveats = append(u.Caveats, "Applications go by their peak over the last "+FormatDuration(window)+".")
	}

	found, covered := byWorkload{}, time.Duration(0)
	var unanswered []string
	err := o.Prometheus.query(ctx, func(ctx context.Context, api promv1.API) error {
		for _, q := range queries {
			answer, warnings, err := api.Query(ctx, fmt.Sprintf(q.format, q.matcher, model.Duration(q.window)), time.Time{})
			samples, _ := answer.(model.Vector)
			for _, sample := range samples {
				switch value := float64(sample.Value); {
				case math.IsNaN(value) || math.Abs(value) > 1<<42: // No pod uses that much.
				case q.record == nil:
					covered = time.Duration(min(value, o.Window.Hours())) * time.Hour
				default:
					if w := found.of(s, string(sample.Metric["namespace"]), string(sample.Metric["pod"])); w != nil {
						q.record(w, value)
					}
				}
			}
			if len(found) == 0 {
				return cmp.Or(err, errNoFigures)
			} else if err != nil || len(warnings) > 0 {
				unanswered = append(unanswered, q.subject)
			}
		}
		return nil
	})
	if len(unanswered) > 0 {
		u.Caveats = append(u.Caveats, "Prometheus gave no complete answer about "+phrase.List(unanswered)+".")
	}
	if u.Brief = covered+time.Hour < min(o.Window, day); u.Brief {
		u.Caveats = append(u.Caveats, "Less than a day of data was seen, so the real peak may be higher.")
	}
	if u.Window = FormatDuration(o.Window); covered+2*time.Hour < o.Window && covered >= 2*day {
		u.Window = FormatDuration(covered.Round(day))
	} else if covered+2*time.Hour < o.Window {
		u.Window = FormatDuration(max(covered, time.Hour))
	}
	u.Workloads = found.list()
	return u, err
}

func (o UsageOptions) fromMetricsAPI(ctx context.Context, s *cluster.Snapshot) ([]cluster.WorkloadUsage, error) {
	ctx, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	paths := []string{"pods"}
	if !o.Applications {
		paths = lists.Map(o.Namespaces, func(namespace string) string { return "namespaces/" + namespace + "/pods" })
	}
	found := byWorkload{}
	for _, path := range paths {
		// These are the fields of a PodMetricsList of k8s.io/metrics that are needed.
		var list struct {
			Items []struct {
				metav1.ObjectMeta `json:"metadata"`
				Containers        []struct {
					Usage corev1.ResourceList `json:"usage"`
				} `json:"containers"`
			} `json:"items"`
		}
		if err := get(ctx, o.API, &list, "/apis/metrics.k8s.io/v1beta1", path); err != nil {
			return nil, err
		}
		for _, pod := range list.Items {
			var milliCPU, bytes int64
			for _, c := range pod.Containers {
				milliCPU, bytes = milliCPU+c.Usage.Cpu().MilliValue(), bytes+c.Usage.Memory().Value()
			}
			if w := found.of(s, pod.Namespace, pod.Name); w != nil {
				w.MilliCPU, w.MemoryBytes = max(w.MilliCPU, milliCPU), max(w.MemoryBytes, bytes)
			}
		}
	}
	if len(found) == 0 {
		return nil, errNoFigures
	}
	return found.list(), nil
}

type byWorkload map[cluster.Ref]*cluster.WorkloadUsage

// of returns the entry for a pod's workload, or nil if the cluster has no such workload.
func (b byWorkload) of(s *cluster.Snapshot, namespace, pod string) *cluster.WorkloadUsage {
	owner, found := ownerOf(s, namespace, pod)
	if found && b[owner] == nil {
		b[owner] = &cluster.WorkloadUsage{Object: owner}
	}
	return b[owner]
}

func (b byWorkload) list() []cluster.WorkloadUsage {
	return lists.Map(slices.Collect(maps.Values(b)), func(w *cluster.WorkloadUsage) cluster.WorkloadUsage { return *w })
}

// ownerOf also finds the workload of a pod that no longer exists, because the pod with the peak is often one that was killed
// for it. A Deployment's pods have two more parts in their name, and those of other workloads have one.
func ownerOf(s *cluster.Snapshot, namespace, name string) (cluster.Ref, bool) {
	if pod := cluster.Get[*corev1.Pod](s, cluster.Pods, namespace, name); pod != nil {
		return s.Owner(pod), true
	}
	parent := func(name string) string { return name[:max(0, strings.LastIndex(name, "-"))] }
	for _, ref := range []cluster.Ref{
		cluster.StatefulSets.Ref(namespace, parent(name)), cluster.DaemonSets.Ref(namespace, parent(name)),
		cluster.Deployments.Ref(namespace, parent(parent(name))),
	} {
		if s.Get(ref) != nil {
			return ref, true
		}
	}
	return cluster.Ref{}, false
}

// FormatDuration writes a duration as Prometheus does, but prefers days to weeks.
func FormatDuration(d time.Duration) string {
	if d > 0 && d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	return model.Duration(d).String()
}
