package metrics

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// UsageOptions say what ReadUsage measures, and where.
type UsageOptions struct {
	// Prometheus is tried first, and then the metrics API of the API server. Either may be nil.
	Prometheus *Server
	API        *rest.Config
	// Timeout limits the requests to the metrics API.
	Timeout time.Duration
	// Window is how far back to look for the peak usage of the components.
	Window time.Duration
	// Namespaces are the namespaces in which the components run.
	Namespaces []string
	// Applications also measures the pods of all other namespaces, over at most maxApplicationWindow.
	Applications bool
}

const day = 24 * time.Hour

// ReadUsage tries Prometheus and then the metrics API. It never fails: the result says why a source was not used.
func ReadUsage(ctx context.Context, s *cluster.Snapshot, o UsageOptions) (usage cluster.Usage) {
	if o.Prometheus != nil {
		peaks, err := o.fromPrometheus(ctx, s)
		if err == nil {
			return peaks
		}
		usage.Fallbacks = append(usage.Fallbacks, err.Error())
	}
	if o.API != nil {
		workloads, err := o.fromMetricsAPI(ctx, s)
		if err != nil {
			usage.Fallbacks = append(usage.Fallbacks, describeError("the metrics API", o.Timeout, err).Error())
		} else {
			usage.MeasuredBy = cluster.FromMetricsAPI
			usage.Workloads = workloads
		}
	}
	return usage
}

var errNoPodMetrics = errors.New("has no figures for the cluster's pods")

// fromMetricsAPI returns the current usage of the busiest pod of each workload.
func (o UsageOptions) fromMetricsAPI(ctx context.Context, s *cluster.Snapshot) ([]cluster.WorkloadUsage, error) {
	ctx, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	paths := []string{"pods"}
	if !o.Applications {
		paths = lists.Map(o.Namespaces, func(namespace string) string { return "namespaces/" + namespace + "/pods" })
	}
	found := usageByWorkload{}
	for _, path := range paths {
		// This has the fields that are needed from the PodMetricsList type of k8s.io/metrics.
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
				milliCPU += c.Usage.Cpu().MilliValue()
				bytes += c.Usage.Memory().Value()
			}
			if w := found.forPod(s, pod.Namespace, pod.Name); w != nil {
				w.MilliCPU = max(w.MilliCPU, milliCPU)
				w.MemoryBytes = max(w.MemoryBytes, bytes)
			}
		}
	}
	if len(found) == 0 {
		return nil, errNoPodMetrics
	}
	return found.list(), nil
}

type usageByWorkload map[cluster.Ref]*cluster.WorkloadUsage

// forPod returns the entry for a pod's workload, and adds the entry if it is missing. It returns nil if the cluster has no
// such workload.
func (u usageByWorkload) forPod(s *cluster.Snapshot, namespace, pod string) *cluster.WorkloadUsage {
	owner, found := ownerOf(s, namespace, pod)
	if found && u[owner] == nil {
		u[owner] = &cluster.WorkloadUsage{Object: owner}
	}
	return u[owner]
}

func (u usageByWorkload) list() []cluster.WorkloadUsage {
	return lists.Map(slices.Collect(maps.Values(u)), func(w *cluster.WorkloadUsage) cluster.WorkloadUsage { return *w })
}

// ownerOf returns the workload of a pod. For a pod that no longer exists, it derives the workload from the pod's name,
// because the pod with the peak usage has often been killed for running out of memory. The pods of a StatefulSet or
// DaemonSet add one suffix to the workload's name, and the pods of a Deployment add two.
func ownerOf(s *cluster.Snapshot, namespace, name string) (cluster.Ref, bool) {
	if pod := cluster.Get[*corev1.Pod](s, cluster.Pods, namespace, name); pod != nil {
		return s.Owner(pod), true
	}
	trimSuffix := func(name string) string { return name[:max(0, strings.LastIndex(name, "-"))] }
	for _, ref := range []cluster.Ref{
		cluster.StatefulSets.Ref(namespace, trimSuffix(name)), cluster.DaemonSets.Ref(namespace, trimSuffix(name)),
		cluster.Deployments.Ref(namespace, trimSuffix(trimSuffix(name))),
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
