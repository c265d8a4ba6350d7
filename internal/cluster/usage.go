package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/phrase"
)

// UsageSource says where the figures for CPU and memory come from.
type UsageSource string

// The sources, from best to worst.
const (
	// FromPrometheus is the peak over a period.
	FromPrometheus UsageSource = "prometheus"
	// FromMetricsAPI is one reading, which may be far below the peak.
	FromMetricsAPI UsageSource = "metrics-api"
	// FromRequests means that nothing was measured, so the pods' resource requests are used.
	FromRequests UsageSource = "requests"
)

// Usage is the CPU and memory that workloads were measured to use. The zero value has no measurements. Snapshot files
// store it.
type Usage struct {
	// MeasuredBy is "" if nothing was measured.
	MeasuredBy UsageSource `json:"source,omitempty"`
	// Window is the period of the peaks, such as "7d". Only Prometheus has one.
	Window string `json:"window,omitempty"`
	// TooLittleData is true if Prometheus had too little data for its peaks to be trusted.
	TooLittleData bool `json:"brief,omitempty"`
	// Caveats are sentences about figures that are missing, or that cover another period.
	Caveats []string `json:"caveats,omitempty"`
	// Fallbacks has a clause for each better source, which says why that source was not used.
	Fallbacks []string `json:"fallbacks,omitempty"`
	// Workloads is sorted by Object.
	Workloads []WorkloadUsage `json:"workloads,omitempty"`
}

// WorkloadUsage is the highest use of any one pod of a workload. Unlike a figure for a pod, it stays valid when the pod moves.
type WorkloadUsage struct {
	Object      Ref   `json:"object"`
	MilliCPU    int64 `json:"milliCPU"`
	MemoryBytes int64 `json:"memoryBytes"`
	// MemoryBytesPerDay is how fast the memory has grown. It is 0 if memory has not grown, or was measured for too short a time.
	MemoryBytesPerDay int64 `json:"memoryBytesPerDay,omitempty"`
}

// Validate checks measurements that come from a file.
func (u Usage) Validate() error {
	const limit = 1 << 50 // Sums of larger figures could overflow.
	if u.MeasuredBy != FromPrometheus && u.MeasuredBy != FromMetricsAPI {
		return fmt.Errorf("usage.source must be %s or %s", FromPrometheus, FromMetricsAPI)
	}
	for i, w := range u.Workloads {
		if min(w.MilliCPU, w.MemoryBytes, w.MemoryBytesPerDay) < 0 || max(w.MilliCPU, w.MemoryBytes, w.MemoryBytesPerDay) > limit {
			return fmt.Errorf("the usage of %s is out of range", w.Object)
		}
		if i > 0 && u.Workloads[i-1].Object.Compare(w.Object) >= 0 {
			return fmt.Errorf("usage.workloads is not sorted at %s", w.Object)
		}
	}
	return nil
}

// Source returns where the figures for CPU and memory come from.
func (u Usage) Source() UsageSource { return cmp.Or(u.MeasuredBy, FromRequests) }

// ForWorkload returns the use of a workload, and whether it was measured.
func (u Usage) ForWorkload(workload Ref) (WorkloadUsage, bool) {
	i, found := slices.BinarySearchFunc(u.Workloads, workload, func(w WorkloadUsage, ref Ref) int { return w.Object.Compare(ref) })
	if !found {
		return WorkloadUsage{}, false
	}
	return u.Workloads[i], true
}

// Basis returns a noun phrase that says what the figures are, such as "peak use over 7d".
func (u Usage) Basis() string {
	switch u.Source() {
	case FromPrometheus:
		return "peak use over " + u.Window
	case FromMetricsAPI:
		return "current use"
	default:
		return "requests"
	}
}

// Describe returns a sentence that says where the figures come from, and why a better source was not used.
func (u Usage) Describe() string {
	text := "CPU and memory go by " + u.Basis()
	switch u.Source() {
	case FromPrometheus:
		text += ", from Prometheus"
	case FromMetricsAPI:
		text += ", from the metrics API"
	default:
	}
	if len(u.Fallbacks) > 0 {
		text += ", because " + phrase.List(u.Fallbacks)
	} else if u.Source() == FromRequests {
		text += ", because no use was measured"
	}
	return strings.Join(append([]string{phrase.EndSentence(text)}, u.Caveats...), " ")
}

// WithUsage returns a Snapshot of the same objects that has these measurements.
func WithUsage(s *Snapshot, u Usage) *Snapshot {
	u.Workloads = slices.SortedFunc(slices.Values(u.Workloads), func(a, b WorkloadUsage) int { return a.Object.Compare(b.Object) })
	next := &Snapshot{origin: s.origin, objects: s.objects}
	next.origin.Usage = u
	return next
}
