package planner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/pool"
)

// sealing keeps a pod that tolerates a pool's NoSchedule taint, but not its NoExecute one, from coming back between its
// eviction and the NoExecute taint.
var sealing = corev1.Taint{Key: "infranodes.dev/sealing", Effect: corev1.TaintEffectNoSchedule}

func isSealing(t corev1.Taint) bool { return t.MatchTaint(&sealing) }

// forecastUnsealed hides from the forecast the sealing taint that an interrupted run has left on a node. This run removes it.
func (m *maker) forecastUnsealed(n *corev1.Node) {
	if n = latest(m.builder, n); slices.ContainsFunc(n.Spec.Taints, isSealing) {
		n = n.DeepCopy()
		n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, isSealing)
		m.sim.Update(n)
	}
}

// isSealed reports whether a node of the pool has the sealing taint now.
func isSealed(p *pool.Pool) bool {
	return slices.ContainsFunc(p.Members, func(n *corev1.Node) bool { return slices.ContainsFunc(n.Spec.Taints, isSealing) })
}

// isTemporary returns a test for the taints that a holder has only until it gets the pool's NoExecute ones.
func (m *maker) isTemporary(p *pool.Pool, h holder) func(corev1.Taint) bool {
	record := m.recordOf(h.object)
	return func(t corev1.Taint) bool {
		e, ours := record.Find(h.taintsAt.Entry(t))
		return isSealing(t) || hasTaint(standIns(p), t) && ours && e.Original == nil
	}
}

// evictBeforeNoExecute is evict for pods that leave while nodes have temporary taints. It forecasts them against the
// taints that last, so that a pod with nowhere to go is told which toleration it really lacks.
func (m *maker) evictBeforeNoExecute(pods []*corev1.Pod) {
	var nodes []*corev1.Node
	for _, p := range m.layout.Pools {
		for _, h := range m.holders(p, false) {
			n, isNode := h.object.(*corev1.Node)
			if !isNode || len(pods) == 0 || !slices.ContainsFunc(h.taints, m.isTemporary(p, h)) {
				continue
			}
			final := n.DeepCopy()
			final.Spec.Taints = pool.WithTaints(slices.DeleteFunc(final.Spec.Taints, m.isTemporary(p, h)), p.Missing(n.Spec.Taints))
			m.sim.Update(final)
			nodes = append(nodes, n)
		}
	}
	m.evict(pods)
	for _, n := range nodes {
		m.sim.Update(n)
		m.forecastUnsealed(n)
	}
}

// planSeal does what is safe only once the components have moved.
func (m *maker) planSeal() {
	if m.frozen {
		return
	}
	for _, p := range m.layout.Pools {
		m.planNoExecute(p)
		m.planRemovals(p)
		if m.movesFirst(p) {
			m.planReplacements(StageSeal, p)
		}
		for _, set := range p.Sets {
			if set.Existing != nil && set.Replicas < pool.Replicas(set.Existing) {
				m.shrink(StageSeal, set.Existing, set.Replicas, p)
			}
		}
	}
	m.planSelector()
	m.planDeparture()
	m.planHealthChecks()
	if m.layout.ConfigPool() == nil {
		m.begin(StageSeal, "config pool")
		m.removeConfigPool()
	}
}

// planNoExecute evicts what the NoExecute taints would throw out, within its disruption budgets, and then adds them.
func (m *maker) planNoExecute(p *pool.Pool) {
	due := filter.Where(p.Taints, isNoExecute)
	m.begin(StageSeal, p.Name+" evictions")
	var pods, stopping []*corev1.Pod
	for _, h := range m.holders(p, false) {
		n, isNode := h.object.(*corev1.Node)
		missing := filter.Where(p.Missing(h.taints), isNoExecute)
		if !isNode || len(missing) == 0 {
			continue
		}
		thrownOut := func(pod *corev1.Pod) bool {
			return !cluster.IsStatic(pod) && len(cluster.Untolerated(missing, pod.Spec.Tolerations)) > 0
		}
		// A DaemonSet's pod is left to the taint: either it is about to be replaced by one that tolerates it, or it
		// has no other node to go to. So is a pod that no NoSchedule taint could keep from returning.
		evictable := func(pod *corev1.Pod) bool {
			return thrownOut(pod) && !cluster.IsDaemon(pod) && !cluster.Tolerates(pod.Spec.Tolerations, sealing)
		}
		leaving := filter.Where(m.snapshot().PodsOn(n.Name), evictable)
		if slices.ContainsFunc(leaving, func(pod *corev1.Pod) bool { return len(cluster.Untolerated(h.taints, pod.Spec.Tolerations)) == 0 }) {
			for _, member := range filter.Where(m.holders(p, false), func(h holder) bool { return h.kind.Kind == cluster.Nodes.Kind }) {
				m.patch(member.kind, member.object, poolOwner+p.Name, "", member.taint(sealing))
			}
		}
		pods, stopping = append(pods, leaving...), append(stopping, filter.Where(m.s.PodsOn(n.Name), evictable)...)
		for _, pod := range filter.Where(m.s.PodsOn(n.Name), thrownOut) {
			if in, w, ok := m.componentOf(m.s.Owner(pod)); ok && in.Agent && len(cluster.Untolerated(missing, w.Template.Spec.Tolerations)) == 0 {
				m.wait(waiting("%s has yet to replace its pod on node %s", w.Ref(), n.Name))
			} else if !evictable(pod) && !m.restarted[m.s.Owner(pod)] {
				m.checkEviction(pod, m.s.Owner(pod)) // The taint deletes it, which loses as much as an eviction.
			}
		}
	}
	m.evictBeforeNoExecute(pods)
	m.waitUntilGone(filter.Where(stopping, func(pod *corev1.Pod) bool { return !m.lingers(pod) }))

	m.begin(StageSeal, p.Name+" taints")
	for _, h := range m.holders(p, m.recording) {
		m.patch(h.kind, h.object, poolOwner+p.Name, "", append(h.lacks(p, due), h.without(nil, m.isTemporary(p, h))...)...)
		if n, ok := h.object.(*corev1.Node); ok {
			m.predictMarks(p, n, due)
		}
	}
}

// lingers reports whether a pod is a stopping router, which may serve its last connections for an hour.
func (b *builder) lingers(pod *corev1.Pod) bool {
	in, _, ok := b.componentOf(b.s.Owner(pod))
	return ok && in.Component() == "router" && cluster.Terminating(pod)
}

// planRemovals takes away the labels and taints that the layout no longer has, and the worker role. The gate of the
// nodes stage has seen the nodes settle in their own MachineConfigPool by now.
func (m *maker) planRemovals(p *pool.Pool) {
	m.begin(StageSeal, p.Name+" removals")
	keys := slices.Clone(p.Retired.Labels)
	if p.WorkerRole == v1alpha1.WorkerRoleRemove {
		keys = append(keys, cluster.WorkerRole)
		m.note("Pool %s loses the worker role. The kubelet gives it to every new node, so it returns with each replacement until "+
			"you apply again, unless the operator enforces the layout.", p.Name)
	}
	for _, h := range slices.Backward(m.holders(p, m.recording)) {
		m.patch(h.kind, h.object, poolOwner+p.Name, "", h.without(keys, p.Unwanted)...)
	}
}
