package planner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/planner/placement"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/provider"
)

// planNodes plans to label, taint and create the nodes. All pools share one phase, because machines take minutes to start.
func planNodes(d *draft.Draft, in *inputs) {
	l := in.layout
	// Cancelled drains come first, because the components may need those nodes.
	in.provider.CancelDrains(d.BeginPhase(plan.StageNodes, plan.CancelDrains, ""), l.Pools, in.released)
	ph := d.BeginPhase(plan.StageNodes, plan.MainTask, "")
	for _, p := range l.Pools {
		if !l.externallyManaged {
			labelAndTaint(ph, l, p)
		}
		unselectedNodes := lists.Filter(l.desiredNodes(p), func(n *corev1.Node) bool { return !pool.HasLabels(n, p.Selector) })
		if len(unselectedNodes) > 0 && !p.IsStorage() {
			d.Note("The infra label has another value on %s, and oc-infra keeps that value. The moved components select %s, so they do not run there. "+
				"To use every node, name them all with --nodes or in the layout.",
				phrase.ShortList(phrase.Names(unselectedNodes)), p.Selector)
		}
		in.provider.Provision(ph, p)
		ph.Wait(l.poolGate(p))
	}
	// Released nodes lose their labels now, so that the components leave them. They keep their taints until the seal stage.
	restoreReleased(d.BeginPhase(plan.StageNodes, plan.RestoreWorkerRole, ""), in.provider, in.released, isWorkerRoleEntry)
	restoreReleased(d.BeginPhase(plan.StageNodes, plan.RestoreLabels, ""), in.provider, in.released, isLabelEntry)
	for _, p := range l.Pools {
		if !mustMoveBeforeReplacing(d.Cluster, in, p) {
			replaceNodes(plan.StageNodes, in, p)
		}
	}
}

// labelAndTaint plans to give a pool's existing nodes and node groups its labels, and those of its taints that evict nothing.
func labelAndTaint(ph *draft.Phase, l *resolvedLayout, p *pool.Pool) {
	taintsToAdd := slices.DeleteFunc(slices.Clone(p.Taints), cluster.IsNoExecute)
	for _, t := range l.targets(p) {
		changes := slices.Concat(t.AddMissing(p, taintsToAdd), undoOtherPools(ph.Draft, p, t), l.layoutAnnotationChanges(p, t))
		switch t.Level {
		case provider.NodeLevel:
			changes = append(changes, nodeOnlyChanges(ph.Draft, p, t)...)
		case provider.GroupLevel:
			changes = append(changes, l.provider.GroupChanges(p, t.Object)...)
		}
		ph.Patch(t.Kind, t.Object, draft.PoolOwnerPrefix+p.Name, "", changes...)
		if n, ok := t.Object.(*corev1.Node); ok {
			predictInherited(ph.Draft, p, n, taintsToAdd)
			simulateWithoutSealingTaint(ph.Draft, n)
		}
	}
}

// predictInherited predicts the labels and taints that a Node gets from its machine, without a step of the plan.
func predictInherited(d *draft.Draft, p *pool.Pool, n *corev1.Node, taintsToAdd []corev1.Taint) {
	n = draft.Latest(d, n)
	missing := lists.Filter(p.MissingTaints(n.Spec.Taints), func(t corev1.Taint) bool { return slices.Contains(taintsToAdd, t) })
	if len(missing) > 0 || !pool.HasLabels(n, p.LabelsFor(n.Labels)) {
		n = n.DeepCopy()
		n.Labels = labels.Merge(n.Labels, p.LabelsFor(n.Labels))
		n.Spec.Taints = pool.WithTaints(n.Spec.Taints, missing)
		d.Predict(n)
	}
}

// nodeOnlyChanges returns the changes that a Node gets and its machine does not: temporary taints and the worker role.
func nodeOnlyChanges(d *draft.Draft, p *pool.Pool, t provider.Target) []edit.Change {
	var changes []edit.Change
	isAddedAtSeal := func(taint corev1.Taint) bool { return cluster.IsNoExecute(taint) && !t.WillInherit(taint) }
	if slices.ContainsFunc(p.MissingTaints(t.Taints), isAddedAtSeal) {
		for _, taint := range temporaryTaints(p) {
			if !pool.HasTaint(t.Taints, taint) {
				changes = append(changes, t.SetTaint(taint))
			}
		}
	}
	if !slices.ContainsFunc(p.Taints, cluster.IsNoExecute) {
		// An interrupted run of another layout may have left the sealing taint.
		changes = append(changes, t.RemoveTaints(isSealingTaint)...)
	}
	_, roleIsRecorded := d.UndoRecord(t.Object).Find(t.LabelsField.Child(cluster.WorkerRole))
	if !t.Labels.Has(cluster.WorkerRole) && p.WorkerRole == v1alpha1.WorkerRoleKeep && (p.IsStorage() || roleIsRecorded) {
		changes = append(changes, t.SetLabel(cluster.WorkerRole, ""))
	}
	return changes
}

// undoOtherPools returns the changes that undo the labels and taints which a target got while it was in another pool.
func undoOtherPools(d *draft.Draft, p *pool.Pool, t provider.Target) []edit.Change {
	var changes []edit.Change
	for _, e := range d.UndoRecord(t.Object).EntriesWhere(isPoolEntry) {
		key, isLabel := draft.LabelKey(e.Field)
		usedByThisPool := p.NodeLabels.Has(key) || key == cluster.WorkerRole || key == cluster.LegacyRole ||
			slices.ContainsFunc(p.Taints, func(taint corev1.Taint) bool { return t.TaintsField.TaintField(taint).Equal(e.Field) })
		if e.Owner != draft.PoolOwnerPrefix+p.Name && (isLabel || e.Taint != "") && !usedByThisPool {
			changes = append(changes, edit.Change{Field: e.Field, Value: e.Original})
		}
	}
	return changes
}

// layoutAnnotationChanges returns the change that records the layout on a node group, or on a Node that existed before its pool
// did. A Node that the pool's group makes later gets no annotation. A revert relies on that to know that the Node inherited all its
// labels and taints.
func (l *resolvedLayout) layoutAnnotationChanges(p *pool.Pool, t provider.Target) []edit.Change {
	madeByPool := t.Group != nil && pool.RecordedPoolName(t.Object) == "" && pool.RecordedPoolName(t.Group) != "" && l.HasGroup(t.Group.GetName())
	if !l.shouldRecord || t.Level == provider.MachineLevel || madeByPool {
		return nil
	}
	return []edit.Change{{Field: edit.Annotation(v1alpha1.PoolAnnotation), Value: l.Record.AnnotationFor(p.Name), Unrecorded: true}}
}

// replaceNodes plans to replace the nodes of a pool that have the wrong size.
func replaceNodes(stage plan.Stage, in *inputs, p *pool.Pool) {
	in.provider.Replace(stage, p, func(ph *draft.Phase, addsNode bool) {
		ph.Wait(in.layout.poolGate(p))
		for _, c := range in.componentsOn(p) {
			placement.MarkAffected(ph.Draft, c.Instance)
			if loadBalancer := c.Disruption.LoadBalancer; addsNode && loadBalancer != nil {
				ph.Report(rule.RouterBackendsChange.On(c.Ref(), "The router's nodes are replaced, and the cluster does not manage their load balancer.",
					finding.Advicef("Have the load balancer follow the nodes of pool %s on %s. Or raise the replicas first, add the new nodes "+
						"to the load balancer, and lower the replicas again, which removes the machines of the old size.", p.Name, loadBalancer)))
			}
		}
	})
}

// mustMoveBeforeReplacing reports whether the components have to move before the pool's nodes are replaced. That is so if a pod
// with an outdated placement is on one of those nodes, because it may be unable to run on the new nodes. It is also so if such a
// pod is Pending, because a drain would wait for it.
func mustMoveBeforeReplacing(s *cluster.Snapshot, in *inputs, p *pool.Pool) bool {
	for _, c := range in.components {
		if c.Agent {
			continue
		}
		move, err := c.MoveTo(c.target)
		if err != nil {
			continue // The components stage reports the error.
		}
		for _, r := range move.Rollouts(s, c.Object) {
			for _, pod := range s.PodsOf(r.Current.Ref()) {
				outdated := r.Restarts || !r.PodUpdated(pod) && !cluster.Terminating(pod)
				if outdated && (pod.Spec.NodeName == "" || p.HasNode(pod.Spec.NodeName)) {
					return true
				}
			}
		}
	}
	return false
}
