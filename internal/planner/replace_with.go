package planner

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/provider"
)

// replaceWithWorker plans to make an existing worker an infra node like the old one, and the old one an ordinary worker.
func replaceWithWorker(d *draft.Draft, in *inputs, o ReplaceOptions, recorded *pool.Record) error {
	s := d.Cluster
	old, replacement := s.Node(o.Node), s.Node(o.With)
	if replacement == nil {
		return unknownNode(s, o.With)
	}
	p, err := poolOfReplacement(d, o)
	if err != nil || !canReplaceWithWorker(d.CheckPhase(), p, old, replacement) {
		return err
	}
	in.layout.shouldRecord = recorded != nil
	if recorded != nil {
		in.layout.Record = recorded.WithNodeReplaced(p, o.Node, o.With)
		d.Plan.Layout = in.layout.Record.Layout
	}
	// If the old node has lost its infra label, an earlier run has adopted the worker and drained the old node already.
	oldIsInfra := old != nil && cluster.HasInfraLabel(old)
	if oldIsInfra || old == nil {
		adoptWorker(d, in, poolLikeOldNode(d, in, p, old, replacement), old)
	}
	if recorded != nil {
		updateRecordedLayouts(d.BeginPhase(plan.StageNodes, plan.RecordLayout, ""), in, o.Node)
	}
	if old == nil {
		return nil
	}
	if oldIsInfra {
		in.evictor.DrainAndKeep(d.BeginPhase(plan.StageSeal, plan.DrainNode, old.Name), old)
	}
	releaseNode(d, in, old, replacement)
	return nil
}

// poolOfReplacement returns the pool that the old node is in or, if an earlier run has begun, that the new node is in.
func poolOfReplacement(d *draft.Draft, o ReplaceOptions) (*pool.Pool, error) {
	s := d.Cluster
	listingPool, isListed := lists.Find(d.Plan.Layout.Pools, func(p v1alpha1.Pool) bool {
		return p.Nodes != nil && slices.Contains(p.Nodes.Names, o.Node)
	})
	spec := *d.Plan.Layout.DeepCopy()
	dropDeletedNames(s, &spec)
	layout, err := pool.Resolve(s, spec, nil)
	if _, noInfraNodes := errors.AsType[*pool.NoMachinesError](err); err != nil && !noInfraNodes {
		return nil, err
	}
	replacement := s.Node(o.With)
	oldPool, newPool := layout.PoolOfNode(o.Node), layout.PoolOfNode(o.With)
	if oldPool == nil && isListed { // The old Node has been deleted, but the recorded layout still names it.
		oldPool = layout.Named(listingPool.Name)
	}
	// An earlier run may have adopted the replacement. If the layout does not list the pool's nodes, only the replacement's undo
	// record tells that case from an infra node that was in the pool all along.
	wasAdopted := newPool != nil && wasWorker(d, replacement)
	isResumed := wasAdopted && (oldPool == nil || oldPool == newPool && oldPool.Nodes == nil)
	switch {
	case isResumed:
		return newPool, nil
	case oldPool == nil && s.Node(o.Node) == nil:
		return nil, unknownNode(s, o.Node)
	case oldPool == nil:
		return nil, fmt.Errorf("node %s is not in a pool of infra nodes", o.Node)
	case newPool != nil || cluster.HasInfraLabel(replacement):
		return nil, fmt.Errorf("node %s is an infra node already; --with takes a worker", o.With)
	case oldPool.WhyIneligible(replacement) != "":
		return nil, fmt.Errorf("node %s %s", o.With, oldPool.WhyIneligible(replacement))
	}
	return oldPool, nil
}

// wasWorker reports whether oc-infra put a node in a pool, and the node had no infra label before that.
func wasWorker(d *draft.Draft, n *corev1.Node) bool {
	entries := d.UndoRecord(n).EntriesWhere(isPoolEntry)
	original := n.DeepCopy()
	for _, e := range entries {
		if key, isLabel := draft.LabelKey(e.Field); isLabel && e.Original == nil {
			delete(original.Labels, key)
		}
	}
	return len(entries) > 0 && !cluster.HasInfraLabel(original)
}

// canReplaceWithWorker blocks the plan, and returns false, if the pool cannot take the worker in place of the old node.
func canReplaceWithWorker(ph *draft.Phase, p *pool.Pool, old, replacement *corev1.Node) bool {
	s := ph.Cluster
	inPoolMachineSet := old != nil && s.MachineOf(old) != nil && slices.Contains(p.SetNames(), cluster.MachineSetName(s.MachineOf(old)))
	problems := health.NodeProblems(s, replacement)
	switch {
	case inPoolMachineSet:
		ph.Refuse(cluster.RefOf(old), finding.Advice("Leave out --with, to replace the node with a new machine of its MachineSet."),
			"The node belongs to an infra MachineSet, which would keep it an infra node.")
	case len(p.NodePools) > 0:
		ph.Refuse(cluster.RefOf(replacement), finding.Advice("Leave out --with, to replace the node with a new NodePool."),
			"The pool consists of NodePools, so it cannot take a worker.")
	case p.Nodes != nil && EnforcedLayout(s) != nil:
		ph.Refuse(layoutRef,
			finding.Advice("Put the worker in the node's place in the InfraLayout. The operator then replaces the node:").
				Then(finding.OC("edit", layoutRef)),
			"The operator enforces the nodes that this InfraLayout lists, and would undo the replacement.")
	case len(problems) > 0 && !cluster.HasInfraLabel(replacement):
		ph.Refuse(cluster.RefOf(replacement), finding.Advice("Name another worker with --with."),
			"The worker cannot take the node's place, because %s.", problems[0].Message)
	default:
		return true
	}
	return false
}

// poolLikeOldNode returns a pool whose only member is the replacement. It has the labels and taints that the layout records, and
// also those of the old node that pods depend on. The old node may be nil.
func poolLikeOldNode(d *draft.Draft, in *inputs, p *pool.Pool, old, replacement *corev1.Node) *pool.Pool {
	single := *p
	single.Members = []*corev1.Node{replacement}
	single.Sets = nil
	single.Retired = pool.Retired{}
	single.Taints = nil
	if entry, found := lists.Find(d.Plan.Layout.Pools, func(entry v1alpha1.Pool) bool { return entry.Name == p.Name }); found {
		single.Taints = entry.Taints
	}
	if old == nil {
		return &single
	}
	single.NodeLabels = labels.Merge(p.NodeLabels, infraLabelsOf(d.Cluster, in.instances, old))
	if len(single.Taints) == 0 {
		for _, t := range old.Spec.Taints {
			if cluster.IsBlockingTaint(t) && t.Key != corev1.TaintNodeOutOfService {
				single.Taints = append(single.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect})
			}
		}
	}
	return &single
}

// infraLabelsOf returns the labels that make a node an infra node: its infra roles, and the administrator's labels that
// components select it by.
func infraLabelsOf(s *cluster.Snapshot, instances []component.Instance, n *corev1.Node) labels.Set {
	keys := sets.New(cluster.InfraRole, cluster.LegacyRole, v1alpha1.PoolLabel)
	for _, in := range lists.Filter(instances, func(in component.Instance) bool { return !in.Agent && in.Object != nil }) {
		for _, w := range in.Workloads(s) {
			for key := range w.Template.Spec.NodeSelector {
				// The kubelet and the cloud set the labels under kubernetes.io, apart from the roles.
				isCustom := !strings.Contains(key, "kubernetes.io/") || strings.HasPrefix(key, cluster.RolePrefix) && key != cluster.WorkerRole
				if isCustom && cluster.Selects(&w.Template.Spec, n) {
					keys.Insert(key)
				}
			}
		}
	}
	found := labels.Merge(n.Labels, nil)
	maps.DeleteFunc(found, func(key, _ string) bool { return !keys.Has(key) })
	return found
}

// adoptWorker plans the labels and taints of the pool's only member, and the eviction of its applications.
func adoptWorker(d *draft.Draft, in *inputs, p *pool.Pool, old *corev1.Node) {
	in.layout.Pools = []*pool.Pool{p}
	ph := d.BeginPhase(plan.StageNodes, plan.MainTask, "")
	labelAndTaint(ph, in.layout, p)
	// If the default node selector keeps applications off the old node, it must keep them off the new node too. So the new node
	// loses each label of that selector which the old node lacks.
	var labelsToRemove []string
	owner := draft.PoolOwnerPrefix + p.Name
	if config := pool.Scheduler(d.Cluster); config != nil && old != nil {
		selector, _ := labels.ConvertSelectorToLabelsMap(config.Spec.DefaultNodeSelector) // The audit reports a malformed one.
		labelsToRemove = lists.Filter(slices.Sorted(maps.Keys(selector)), func(key string) bool { return !cluster.HasLabel(old, key) })
	}
	if d.Plan.Layout.Isolation == v1alpha1.IsolationNodeSelector {
		labelsToRemove = lists.AppendUnique(labelsToRemove, appRole)
		owner = draft.IsolationOwner
	}
	if !in.layout.shouldRecord && len(p.Taints) == 0 && len(labelsToRemove) == 0 {
		// Nothing keeps applications off the old node, so applications on the new node must not block the replacement.
		d.Plan.Layout.Isolation = v1alpha1.IsolationNone
	}
	ph.Wait(in.layout.poolGate(p))
	ph = d.BeginPhase(plan.StageNodes, plan.LabelApplicationNodes, "")
	for _, t := range slices.Backward(in.layout.allTargets(p)) {
		ph.Patch(t.Kind, t.Object, owner, "", t.RemoveLabels(labelsToRemove...)...)
	}
	planClear(d, in)
	if len(labelsToRemove) > 0 {
		evictApplications(d, in, p.Members)
	}
	evictForNoExecute(d.BeginPhase(plan.StageSeal, plan.EvictForNoExecute, p.Name), in, p)
	addNoExecute(d.BeginPhase(plan.StageSeal, plan.AddNoExecute, p.Name), in.layout, p)
	removeObsolete(d.BeginPhase(plan.StageSeal, plan.RemoveObsolete, p.Name), in.layout, p)
}

// updateRecordedLayouts plans to write the new layout on every node and node group that has a recorded layout, except the old node.
func updateRecordedLayouts(ph *draft.Phase, in *inputs, oldNode string) {
	nodes := ph.Cluster.NodesWhere(func(n *corev1.Node) bool { return n.Name != oldNode })
	for _, t := range in.provider.Targets(nodes, in.provider.Groups()) {
		if name := pool.RecordedPoolName(t.Object); name != "" {
			ph.Patch(t.Kind, t.Object, "", "",
				edit.Change{Field: edit.Annotation(v1alpha1.PoolAnnotation), Value: in.layout.Record.AnnotationFor(name), Unrecorded: true})
		}
	}
}

// releaseNode plans to turn a drained infra node into a worker. It undoes oc-infra's own changes to the node, and then removes the
// infra labels and taints that remain.
func releaseNode(d *draft.Draft, in *inputs, n, replacement *corev1.Node) {
	released := provider.Released{Nodes: []*corev1.Node{n}}
	restoreReleased(d.BeginPhase(plan.StageSeal, plan.RestoreWorkerRole, ""), in.provider, released, isWorkerRoleEntry)
	restoreReleased(d.BeginPhase(plan.StageSeal, plan.RestoreLabels, ""), in.provider, released, isLabelEntry)
	restoreReleased(d.BeginPhase(plan.StageSeal, plan.RestoreTaints, ""), in.provider, released, isTaintEntry)
	removeManualInfraMetadata(d.BeginPhase(plan.StageSeal, plan.ReleaseNode, n.Name), in, n, replacement)
	if d.Plan.Layout.Isolation == v1alpha1.IsolationNodeSelector {
		setDefaultSelector(d, in, nil)
	}
	uncordon(d.BeginPhase(plan.StageSeal, plan.UncordonNodes, ""), in.evictor, released.Nodes)
	removePoolRecords(d, in.provider, released)
	if slices.ContainsFunc(d.Phases, (*draft.Phase).HasSteps) {
		d.Note("Node %s becomes an ordinary worker. oc-infra did not create it, and does not delete it.", n.Name)
	}
}

// removeManualInfraMetadata plans to remove the infra labels and taints that an administrator gave a node. The removals are
// recorded, so that a revert restores them. A taint counts as an infra taint if the replacement has it too.
func removeManualInfraMetadata(ph *draft.Phase, in *inputs, n, replacement *corev1.Node) {
	d := ph.Draft
	keys := slices.Sorted(maps.Keys(infraLabelsOf(d.Cluster, in.instances, draft.Latest(d, n))))
	isInfraTaint := func(t corev1.Taint) bool {
		return cluster.IsBlockingTaint(t) && pool.HasTaint(draft.Latest(d, replacement).Spec.Taints, t)
	}
	for _, t := range slices.Backward(in.provider.Targets([]*corev1.Node{n}, nil)) {
		if !cluster.HasInfraLabel(draft.Latest(d, n)) {
			break
		}
		changes := slices.Concat(t.RemoveLabels(keys...), t.RemoveTaints(isInfraTaint))
		if t.Level == provider.NodeLevel && !t.Labels.Has(cluster.WorkerRole) {
			changes = append(changes, t.SetLabel(cluster.WorkerRole, ""))
		}
		ph.Patch(t.Kind, t.Object, draft.ReplaceOwner, "", changes...)
		if t.Level == provider.MachineLevel && ph.HasSteps() {
			ph.SettleDelay = nodeLinkDelay
		}
	}
}
