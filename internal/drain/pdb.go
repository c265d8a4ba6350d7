package drain

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// ExhaustedPDBs returns the pod's PodDisruptionBudgets whose status says that they allow no eviction at the moment.
func ExhaustedPDBs(s *cluster.Snapshot, pod *corev1.Pod) []*policyv1.PodDisruptionBudget {
	return lists.Filter(pdbsOf(s, pod), func(pdb *policyv1.PodDisruptionBudget) bool {
		return pdb.Status.DisruptionsAllowed <= 0 && pdb.Status.ExpectedPods != 0
	})
}

// Cause is the way in which PodDisruptionBudgets stop a drain.
type Cause int

const (
	// SeveralPDBs means that more than one PodDisruptionBudget selects the pod. The eviction API refuses such a pod.
	SeveralPDBs Cause = iota
	// TooFewReady means that the PodDisruptionBudget would allow an eviction if all its pods were Ready.
	TooFewReady
	// NoneAllowed means that the PodDisruptionBudget allows no eviction even when all its pods are Ready.
	NoneAllowed
	// NoReplacement means that the node has more pods than may be evicted at once, and their replacements cannot be scheduled.
	NoReplacement
)

// Block says why a drain can never evict a pod. With the cause SeveralPDBs, only PDBs is set.
type Block struct {
	Cause Cause
	// PDBs are the PodDisruptionBudgets that select the pod.
	PDBs []*policyv1.PodDisruptionBudget
	// Replicas is the number of pods that should exist under the PodDisruptionBudget, Ready is the number that are Ready,
	// and Allowed is the number that may be evicted at once.
	Replicas, Ready, Allowed int
	// OnNode are the Ready pods on the drained node.
	OnNode []*corev1.Pod
}

// Blocked reports whether PodDisruptionBudgets would keep a drain from ever evicting the pod. replacements is the number of new
// pods of the same workload that can be scheduled on other nodes. Blocked follows the eviction API, in
// pkg/registry/core/pod/storage/eviction.go of Kubernetes.
//
// Unlike ExhaustedPDBs, it calculates from the spec, because a predicted cluster has no current status.
func Blocked(s *cluster.Snapshot, pod *corev1.Pod, replacements int) (Block, bool) {
	b := Block{PDBs: pdbsOf(s, pod)}
	if len(b.PDBs) == 0 || pod.Status.Phase == corev1.PodPending {
		return Block{}, false
	}
	if len(b.PDBs) > 1 {
		b.Cause = SeveralPDBs
		return b, true
	}
	pdb := b.PDBs[0]
	selected := lists.Filter(s.Pods(), func(p *corev1.Pod) bool { return selects(pdb, p) && !cluster.Terminating(p) })
	ready := lists.Filter(selected, cluster.PodReady)
	b.Replicas = desiredReplicas(s, selected)
	b.Ready = len(ready)
	b.OnNode = lists.Filter(ready, func(p *corev1.Pod) bool { return p.Spec.NodeName == pod.Spec.NodeName })
	required := minAvailable(pdb, b.Replicas)
	b.Allowed = b.Ready - required
	mayEvictUnready := b.Allowed >= 0 || ptr.Deref(pdb.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow

	switch {
	case !cluster.PodReady(pod) && mayEvictUnready:
		return Block{}, false
	case b.Allowed <= 0 && required < b.Replicas:
		b.Cause = TooFewReady
	case b.Allowed <= 0:
		b.Cause = NoneAllowed
	case len(b.OnNode) > b.Allowed+replacements:
		b.Cause = NoReplacement
	default:
		return Block{}, false
	}
	return b, true
}

func pdbsOf(s *cluster.Snapshot, pod *corev1.Pod) []*policyv1.PodDisruptionBudget {
	all := cluster.List[*policyv1.PodDisruptionBudget](s, cluster.PodDisruptionBudgets)
	return lists.Filter(all, func(pdb *policyv1.PodDisruptionBudget) bool { return selects(pdb, pod) })
}

func selects(pdb *policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	if pdb.Namespace != pod.Namespace {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(pod.Labels))
}

// desiredReplicas adds up the replicas of the pods' workloads. A pod that has no known workload counts as one.
func desiredReplicas(s *cluster.Snapshot, pods []*corev1.Pod) int {
	total := 0
	counted := sets.New[cluster.Ref]()
	for _, pod := range pods {
		if w, ok := s.Workload(s.Owner(pod)); !ok {
			total++
		} else if !counted.Has(w.Ref()) {
			counted.Insert(w.Ref())
			total += w.Replicas
		}
	}
	return total
}

// minAvailable returns how many of the replicas the PodDisruptionBudget requires to stay Ready.
func minAvailable(pdb *policyv1.PodDisruptionBudget, replicas int) int {
	// The errors can be ignored: the API server stores no malformed value, and a missing value counts as 0.
	if pdb.Spec.MaxUnavailable != nil {
		unavailable, _ := intstr.GetScaledValueFromIntOrPercent(pdb.Spec.MaxUnavailable, replicas, true)
		return max(0, replicas-unavailable)
	}
	available, _ := intstr.GetScaledValueFromIntOrPercent(pdb.Spec.MinAvailable, replicas, true)
	return available
}
