package planner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// planClear evicts the applications that the taints keep from coming back. One that tolerates them would only return,
// so it is left for the audit to report.
func (m *maker) planClear() {
	m.begin(StageClear, "")
	var pods []*corev1.Pod
	for _, p := range m.layout.Pools {
		for _, n := range p.Members {
			taints := slices.DeleteFunc(slices.Clone(latest(m.builder, n).Spec.Taints), isSealing)
			pods = append(pods, filter.Where(m.s.PodsOn(n.Name), func(pod *corev1.Pod) bool {
				return m.isApplication(pod) && len(cluster.Untolerated(taints, pod.Spec.Tolerations)) > 0
			})...)
		}
		if reason := m.s.Unseen(cluster.Pods, ""); reason != "" && m.newlyTainted(p) {
			m.unchecked(podDataLoss, reason)
			m.unchecked(audit.NoWorkersLeft, reason)
			m.note("The input lacks the pods of some namespaces, so there may be more to evict than is shown.")
		}
	}
	m.evictBeforeNoExecute(pods)
	m.waitUntilGone(pods)
}

func (b *builder) isApplication(pod *corev1.Pod) bool {
	return !cluster.IsStatic(pod) && b.classes.Pod(pod).Class == subscription.Application
}

func (m *maker) newlyTainted(p *pool.Pool) bool {
	return !m.frozen && len(filter.Where(p.Members, func(n *corev1.Node) bool { return len(p.Missing(n.Spec.Taints)) > 0 })) > 0
}

// checkLeftovers forecasts the pods that may stay on newly tainted nodes, but must find a worker when they next restart.
// It comes after the last step, because it spends the simulation.
func (m *maker) checkLeftovers(after *cluster.Snapshot) {
	m.begin(StageCheck, "leftovers")
	var pods []*corev1.Pod
	for _, p := range filter.Where(m.layout.Pools, m.newlyTainted) {
		for _, member := range p.Members {
			if n := after.Node(member.Name); n != nil {
				pods = append(pods, filter.Where(after.PodsOn(n.Name), func(pod *corev1.Pod) bool {
					_, lasts := after.Workload(after.Owner(pod))
					return lasts && !cluster.IsDaemon(pod) && len(cluster.Untolerated(n.Spec.Taints, pod.Spec.Tolerations)) > 0
				})...)
			}
		}
	}
	for _, r := range m.sim.Evict(pods...) {
		if r.Placed < r.Pods && !m.restarted[r.Workload] {
			m.foresee(r)
			m.raiseUnplaced(r)
		}
	}
}
