// Package sizing works out how much CPU and memory a node needs for its pods. It does no I/O.
package sizing

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcehelpers "k8s.io/component-helpers/resource"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
)

// GrowthDays is how far ahead a node must have memory for the growth that was measured.
const GrowthDays = 30

// Amount is an amount of CPU and memory.
type Amount struct{ MilliCPU, Memory int64 }

// Plus returns the sum of two amounts.
func (a Amount) Plus(b Amount) Amount { return Amount{a.MilliCPU + b.MilliCPU, a.Memory + b.Memory} }

// Minus returns the difference of two amounts.
func (a Amount) Minus(b Amount) Amount { return Amount{a.MilliCPU - b.MilliCPU, a.Memory - b.Memory} }

// Max returns the larger CPU and the larger memory of two amounts.
func (a Amount) Max(b Amount) Amount {
	return Amount{max(a.MilliCPU, b.MilliCPU), max(a.Memory, b.Memory)}
}

// Times returns the amount multiplied by a factor.
func (a Amount) Times(factor float64) Amount {
	return Amount{int64(float64(a.MilliCPU) * factor), int64(float64(a.Memory) * factor)}
}

// FitsIn reports whether both the CPU and the memory are at most those of the limit.
func (a Amount) FitsIn(limit Amount) bool { return a.Max(limit) == limit }

func (a Amount) String() string {
	return fmt.Sprintf("%.1f CPUs and %.1f GiB", float64(a.MilliCPU)/1000, float64(a.Memory)/(1<<30))
}

func amountOf(list corev1.ResourceList) Amount {
	return Amount{list.Cpu().MilliValue(), list.Memory().Value()}
}

// Allocatable returns what a node offers to pods.
func Allocatable(n *corev1.Node) Amount { return amountOf(n.Status.Allocatable) }

// Load is the pods of one workload.
type Load struct {
	Replicas int
	// Each is what one pod needs: the larger of its requests and its measured use.
	Each               Amount
	MemoryBytesPerDay  int64
	excludesOwnReplica bool
}

// LoadOf returns the Load of a number of pods of a workload.
func LoadOf(s *cluster.Snapshot, workload cluster.Ref, spec *corev1.PodSpec, replicas int) Load {
	used, _ := s.Origin().Usage.Of(workload)
	requests := requestsOf(spec)
	l := Load{Replicas: replicas, Each: requests.Max(Amount{used.MilliCPU, used.MemoryBytes}), MemoryBytesPerDay: used.MemoryBytesPerDay}
	if a := spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		l.excludesOwnReplica = len(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0
	}
	return l
}

func requestsOf(spec *corev1.PodSpec) Amount {
	if len(spec.InitContainers) > 0 || spec.Resources != nil {
		return amountOf(resourcehelpers.PodRequests(&corev1.Pod{Spec: *spec}, resourcehelpers.PodResourcesOptions{}))
	}
	// A plain sum is several times faster, and the search for removable workers adds up every pod.
	sum := amountOf(spec.Overhead)
	for i := range spec.Containers {
		sum = sum.Plus(amountOf(spec.Containers[i].Resources.Requests))
	}
	return sum
}

// OfPod returns the larger of a pod's requests and its workload's measured use.
func OfPod(s *cluster.Snapshot, pod *corev1.Pod) Amount {
	return LoadOf(s, s.Owner(pod), &pod.Spec, 1).Each
}

// OfNodeAgents adds up the DaemonSet and static pods of a node.
func OfNodeAgents(s *cluster.Snapshot, node string) (sum Amount) {
	for _, pod := range s.PodsOn(node) {
		if !drain.Evicts(pod) {
			sum = sum.Plus(OfPod(s, pod))
		}
	}
	return sum
}

// WithOneNodeLost returns what the fullest node of a pool may have to hold after another node is lost, a number of days from now.
//
// Two bounds hold. If each workload is spread evenly, a node has at most its share of each one's replicas. If each pod goes to
// the emptiest node, a node has at most the average and one more pod, which is the lower bound for a large pool.
func WithOneNodeLost(loads []Load, nodes, days int) Amount {
	remaining := max(1, nodes-1)
	var shares, total, largest Amount
	for _, l := range loads {
		each, replicas := l.Each.Plus(Amount{Memory: l.MemoryBytesPerDay * int64(days)}), l.Replicas
		if l.excludesOwnReplica {
			replicas = min(replicas, remaining)
		}
		if replicas > 0 {
			shares = shares.Plus(each.Times(float64((replicas + remaining - 1) / remaining)))
			total, largest = total.Plus(each.Times(float64(replicas))), largest.Max(each)
		}
	}
	balanced := total.Minus(largest).Times(1 / float64(remaining)).Plus(largest)
	return Amount{min(shares.MilliCPU, balanced.MilliCPU), min(shares.Memory, balanced.Memory)}
}
