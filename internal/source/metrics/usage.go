package metrics

import (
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

// applicationWindow is short, because a query over days for every container of a large cluster can exhaust the querier's memory.
const applicationWindow = time.Hour

// The recording rules are those in assets/ of openshift/cluster-monitoring-operator. A restarted container has a new series,
// so each container's highest series counts. A trend needs a day of hourly points.
const (
	cpuQuery    = `max by (namespace, pod) (max_over_time(pod:container_cpu_usage:sum{%[1]s}[%[2]s]))`
	memoryRule  = `node_namespace_pod_container:container_memory_working_set_bytes{container!="",container!="POD",%[1]s}`
	memoryQuery = `sum by (namespace, pod) (max by (namespace, pod, container) (max_over_time(` + memoryRule + `[%[2]s])))`
	hourly      = `(sum by (namespace, pod) (max by (namespace, pod, container) (` + memoryRule + `)))[%[2]s:1h]`
	growthQuery = `deriv(` + hourly + `) * 86400 and count_over_time(` + hourly + `) >= 24`
)

// ReadUsage tries Prometheus and then the metrics API. It never fails: the result says why a source was not used.
func ReadUsage(ctx context.Context, s *cluster.Snapshot, o UsageOptions) (u cluster.Usage) {
	if o.Prometheus != nil {
		workloads, err := o.fromPrometheus(ctx, s)
		if err == nil {
			return cluster.Usage{MeasuredBy: cluster.FromPrometheus, Window: FormatDuration(o.Window), Workloads: workloads}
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

func (o UsageOptions) fromPrometheus(ctx context.Context, s *cluster.Snapshot) ([]cluster.WorkloadUsage, error) {
	type query struct {
		format, matcher string
		window          time.Duration
		record          func(*cluster.WorkloadUsage, float64)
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
	queries := []query{{memoryQuery, components, o.Window, memory}, {cpuQuery, components, o.Window, cpu}, {growthQuery, components, o.Window, growth}}
	if window := min(o.Window, applicationWindow); o.Applications {
		queries = append(queries, query{memoryQuery, others, window, memory}, query{cpuQuery, others, window, cpu})
	}

	found := byWorkload{}
	err := o.Prometheus.query(ctx, func(ctx context.Context, api promv1.API) error {
		for _, q := range queries {
			answer, _, err := api.Query(ctx, fmt.Sprintf(q.format, q.matcher, model.Duration(q.window)), time.Time{})
			if err != nil {
				return err
			}
			samples, _ := answer.(model.Vector)
			for _, sample := range samples {
				w := found.of(s, string(sample.Metric["namespace"]), string(sample.Metric["pod"]))
				if value := float64(sample.Value); w != nil && value < math.MaxInt32*(1<<10) { // This is false for NaN too.
					q.record(w, value)
				}
			}
			if len(found) == 0 {
				return errNoFigures
			}
		}
		return nil
	})
	return found.list(), err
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
	if day := 24 * time.Hour; d > 0 && d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	return model.Duration(d).String()
}
