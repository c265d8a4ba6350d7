// Package sizing works out how much CPU and memory a node needs for its pods. It does no I/O.
package sizing

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
)

// GrowthDays is how far ahead a node must have memory for the growth that was measured.
const GrowthDays = 30

// Amount is an amount of CPU and memory.
type Amount struct {
	MilliCPU int64 `json:"milliCPU"`
	// Memory is in bytes.
	Memory int64 `json:"memoryBytes"`
}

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
	Each Amount
	// MemoryBytesPerDay is how fast one pod's memory was measured to grow.
	MemoryBytesPerDay int64
	// onePerNode is true if anti-affinity is required, which is taken to keep two replicas off one node.
	onePerNode bool
}

// LoadOf returns the Load of a number of pods of a workload.
func LoadOf(s *cluster.Snapshot, workload cluster.Ref, spec *corev1.PodSpec, replicas int) Load {
	used, _ := s.Origin().Usage.ForWorkload(workload)
	l := Load{
		Replicas:          replicas,
		Each:              Requests(spec).Max(Amount{used.MilliCPU, used.MemoryBytes}),
		MemoryBytesPerDay: used.MemoryBytesPerDay,
	}
	if a := spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		l.onePerNode = len(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0
	}
	return l
}

// Requests returns the CPU and memory that a pod requests.
func Requests(spec *corev1.PodSpec) (sum Amount) {
	for list := range cluster.Requests(spec) {
		sum = sum.Plus(amountOf(list))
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
// It returns the smaller of two estimates. If each workload is spread evenly, a node has at most its share of each workload's
// replicas. If each pod goes to the emptiest node, a node has at most the average load and one more pod, which is less in a
// large pool.
func WithOneNodeLost(loads []Load, nodes, days int) Amount {
	remaining := max(1, nodes-1)
	var evenlySpread, total, largestPod Amount
	for _, l := range loads {
		replicas := l.Replicas
		if l.onePerNode {
			replicas = min(replicas, remaining)
		}
		if replicas == 0 {
			continue
		}
		pod := l.Each.Plus(Amount{Memory: l.MemoryBytesPerDay * int64(days)})
		replicasPerNode := (replicas + remaining - 1) / remaining
		evenlySpread = evenlySpread.Plus(pod.Times(float64(replicasPerNode)))
		total = total.Plus(pod.Times(float64(replicas)))
		largestPod = largestPod.Max(pod)
	}
	balanced := total.Minus(largestPod).Times(1 / float64(remaining)).Plus(largestPod)
	return Amount{min(evenlySpread.MilliCPU, balanced.MilliCPU), min(evenlySpread.Memory, balanced.Memory)}
}
