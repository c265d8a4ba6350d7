package planner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
	"github.com/infranodes/oc-infra/internal/pool"
)

// planSeal plans the changes that are safe only after the components have moved: adding NoExecute taints and the default node
// selector, and removing labels, taints and machines.
func planSeal(d *draft.Draft, in *inputs) {
	l := in.layout
	if l.externallyManaged {
		return
	}
	// replicasSource tells the user, in the reason for a removal, where the lower number of replicas came from.
	replicasSource := "the layout"
	if in.options.Layout == nil && in.options.Replicas == nil {
		replicasSource = "the layout that an earlier run recorded"
	}
	// The components may have moved before all the Machines were ready. Wait for the rest before anything is removed.
	for _, p := range l.Pools {
		d.BeginPhase(plan.StageSeal, plan.WaitForMachines, p.Name).Wait(in.provider.FinalGate(p))
	}
	for _, p := range l.Pools {
		evictForNoExecute(d.BeginPhase(plan.StageSeal, plan.EvictForNoExecute, p.Name), in, p)
		addNoExecute(d.BeginPhase(plan.StageSeal, plan.AddNoExecute, p.Name), l, p)
		removeObsolete(d.BeginPhase(plan.StageSeal, plan.RemoveObsolete, p.Name), l, p)
		if mustMoveBeforeReplacing(d.Cluster, in, p) {
			replaceNodes(plan.StageSeal, in, p)
		}
		in.provider.ScaleDown(plan.StageSeal, p, replicasSource)
	}
	if d.Plan.Layout.Isolation == v1alpha1.IsolationNodeSelector {
		isolateBySelector(d, in)
	} else {
		restoreDefaultSelector(d)
		restoreIsolation(d.BeginPhase(plan.StageSeal, plan.RestoreIsolation, ""), in.provider)
		removeIsolationRecords(d, in.provider)
	}
	restoreReleased(d.BeginPhase(plan.StageSeal, plan.RestoreTaints, ""), in.provider, in.released, isTaintEntry)
	in.provider.Release(plan.StageSeal, in.released)
	uncordon(d.BeginPhase(plan.StageSeal, plan.UncordonNodes, ""), in.evictor, in.released.Nodes)
	removePoolRecords(d, in.provider, in.released)
	// Health checks are written only after the machines have joined. An earlier health check would delete a machine that is slow
	// to join, and so hide the cause.
	in.provider.SyncHealthChecks(plan.StageSeal, l.Pools)
	if l.ConfigPool() == nil {
		removeConfigPool(d, plan.StageSeal)
	}
}

// evictForNoExecute plans to evict the pods that a pool's NoExecute taints would delete. Unlike the taint, an eviction respects
// PodDisruptionBudgets.
func evictForNoExecute(ph *draft.Phase, in *inputs, p *pool.Pool) {
	s := ph.Cluster
	// toEvict comes from the predicted cluster. The gate waits for stillOnNodes, which comes from the cluster as it was read.
	var toEvict, stillOnNodes []*corev1.Pod
	for _, t := range in.layout.nodeTargets(p) {
		node := t.Object.GetName()
		missingTaints := lists.Filter(p.MissingTaints(t.Taints), cluster.IsNoExecute)
		if len(missingTaints) == 0 {
			continue
		}
		deletedByTaint := func(pod *corev1.Pod) bool { return !cluster.IsStatic(pod) && !toleratesAll(pod, missingTaints) }
		// A DaemonSet's pod is left for the taint to delete, because it cannot move to another node. So is a pod that tolerates
		// every NoSchedule taint, because it could return to the node after an eviction.
		evictable := func(pod *corev1.Pod) bool {
			return deletedByTaint(pod) && !cluster.IsDaemon(pod) && !cluster.Tolerates(pod.Spec.Tolerations, sealingTaint)
		}
		pods := lists.Filter(ph.Predicted().PodsOn(node), evictable)
		couldReturn := func(pod *corev1.Pod) bool { return toleratesAll(pod, t.Taints) }
		if slices.ContainsFunc(pods, couldReturn) {
			addSealingTaint(ph, in.layout, p)
		}
		toEvict = append(toEvict, pods...)
		stillOnNodes = append(stillOnNodes, lists.Filter(s.PodsOn(node), evictable)...)
		for _, pod := range lists.Filter(s.PodsOn(node), deletedByTaint) {
			instance, w, isComponent := in.evictor.ComponentOf(s.Owner(pod))
			// An agent's DaemonSet has the toleration already, so its rollout is about to replace this pod with one that stays.
			awaitsRollout := isComponent && instance.Agent && !health.IsOnDownNode(s, pod) &&
				len(cluster.Untolerated(missingTaints, w.Template.Spec.Tolerations)) == 0
			if awaitsRollout {
				ph.Wait(plan.RolloutInProgress.Gate(nil, "%s has not replaced its pod on node %s yet", w.Ref(), node))
			} else if !evictable(pod) && !in.evictor.Restarted.Has(s.Owner(pod)) {
				in.evictor.CheckEviction(ph, pod) // The taint deletes the pod, which loses the same data as an eviction.
			}
		}
	}
	evictWithFinalTaints(ph, in, toEvict)
	ph.Wait(disruption.PodsDeletedGate(s, slices.DeleteFunc(stillOnNodes, in.evictor.IsTerminatingRouter)))
}

// addSealingTaint plans to put sealingTaint on every node of a pool, so that an evicted pod cannot return to any of them.
func addSealingTaint(ph *draft.Phase, l *resolvedLayout, p *pool.Pool) {
	for _, t := range l.nodeTargets(p) {
		ph.Patch(t.Kind, t.Object, draft.PoolOwnerPrefix+p.Name, "", t.SetTaint(sealingTaint))
	}
}

// addNoExecute plans to replace the temporary taints (see taints.go) with the pool's NoExecute taints.
func addNoExecute(ph *draft.Phase, l *resolvedLayout, p *pool.Pool) {
	noExecuteTaints := lists.Filter(p.Taints, cluster.IsNoExecute)
	for _, t := range l.targets(p) {
		changes := slices.Concat(t.AddMissing(p, noExecuteTaints), t.RemoveTaints(isTemporaryOn(ph.Draft, p, t)))
		ph.Patch(t.Kind, t.Object, draft.PoolOwnerPrefix+p.Name, "", changes...)
		if n, ok := t.Object.(*corev1.Node); ok {
			predictInherited(ph.Draft, p, n, noExecuteTaints)
		}
	}
}

// removeObsolete plans to remove the labels and taints that the layout no longer has, and the worker role if the pool asks for
// that. Removing the role is safe here, because the gate of the nodes stage has waited for the nodes' own MachineConfigPool.
func removeObsolete(ph *draft.Phase, l *resolvedLayout, p *pool.Pool) {
	keys := slices.Clone(p.Retired.Labels)
	if p.WorkerRole == v1alpha1.WorkerRoleRemove {
		keys = append(keys, cluster.WorkerRole)
		ph.Note("Pool %s loses the worker role. The kubelet gives it to every new node, so it returns with each replacement until "+
			"you apply again, unless the operator enforces the layout.", p.Name)
	}
	for _, t := range slices.Backward(l.targets(p)) {
		changes := slices.Concat(t.RemoveLabels(keys...), t.RemoveTaints(p.IsUnwantedTaint))
		ph.Patch(t.Kind, t.Object, draft.PoolOwnerPrefix+p.Name, "", changes...)
	}
}
