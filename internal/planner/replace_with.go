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
	"github.com/infranodes/oc-infra/internal/planner/disruption"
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
	if err != nil || !supportsWorker(d.Checks(), p, old, replacement) {
		return err
	}
	in.layout.record = recorded != nil
	if recorded != nil {
		in.layout.Record = recorded.WithNodeReplaced(p, o.Node, o.With)
		d.Plan.Layout = in.layout.Record.Layout
	}
	isInfra := old != nil && cluster.HasInfraLabel(old)
	if isInfra || old == nil {
		adoptWorker(d, in, likeOldNode(d, in, p, old, replacement), old)
	}
	if recorded != nil {
		recordEverywhere(d.Begin(plan.StageNodes, plan.RecordLayout, ""), in, o.Node)
	}
	if old == nil {
		return nil
	}
	if isInfra {
		in.evictor.DrainAndKeep(d.Begin(plan.StageSeal, plan.DrainNode, old.Name), old)
	}
	releaseNode(d, in, old, replacement)
	return nil
}

// poolOfReplacement returns the pool that the old node is in or, if an earlier run has begun, that the new node is in.
func poolOfReplacement(d *draft.Draft, o ReplaceOptions) (*pool.Pool, error) {
	s, spec := d.Cluster, *d.Plan.Layout.DeepCopy()
	listing, isListed := lists.Find(d.Plan.Layout.Pools, func(p v1alpha1.Pool) bool {
		return p.Nodes != nil && slices.Contains(p.Nodes.Names, o.Node)
	})
	dropDeletedNames(s, &spec)
	layout, err := pool.Resolve(s, spec, nil)
	if _, noInfraNodes := errors.AsType[*pool.NoMachinesError](err); err != nil && !noInfraNodes {
		return nil, err
	}
	p, joined := layout.Of(o.Node), layout.Of(o.With)
	if p == nil && isListed {
		p = layout.Named(listing.Name)
	}
	// Without a recorded layout, only the undo record tells a node that an earlier run adopted from another infra node.
	isResumed := joined != nil && len(d.UndoRecord(s.Node(o.With)).Of(isPoolEntry)) > 0 && (p == nil || p == joined && p.Nodes == nil)
	switch {
	case isResumed:
		return joined, nil
	case p == nil && s.Node(o.Node) == nil:
		return nil, unknownNode(s, o.Node)
	case p == nil:
		return nil, fmt.Errorf("node %s is not in a pool of infra nodes", o.Node)
	case joined != nil || cluster.HasInfraLabel(s.Node(o.With)):
		return nil, fmt.Errorf("node %s is an infra node already; --with takes a worker", o.With)
	case p.WhyIneligible(s.Node(o.With)) != "":
		return nil, fmt.Errorf("node %s %s", o.With, p.WhyIneligible(s.Node(o.With)))
	}
	return p, nil
}

// supportsWorker blocks the plan, and returns false, if the pool cannot take the worker in place of the old node.
func supportsWorker(ph *draft.Phase, p *pool.Pool, old, replacement *corev1.Node) bool {
	s := ph.Cluster
	inPoolSet := old != nil && s.MachineOf(old) != nil && slices.Contains(p.SetNames(), cluster.MachineSetName(s.MachineOf(old)))
	switch problems := health.NodeProblems(s, replacement); {
	case inPoolSet:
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

// likeOldNode returns a pool whose only member is the replacement. It has the labels and taints that the layout records, and
// also those of the old node that pods depend on. The old node may be nil.
func likeOldNode(d *draft.Draft, in *inputs, p *pool.Pool, old, replacement *corev1.Node) *pool.Pool {
	like := *p
	like.Members, like.Sets, like.Retired, like.Taints = []*corev1.Node{replacement}, nil, pool.Retired{}, nil
	if entry, found := lists.Find(d.Plan.Layout.Pools, func(entry v1alpha1.Pool) bool { return entry.Name == p.Name }); found {
		like.Taints = entry.Taints
	}
	if old == nil {
		return &like
	}
	like.NodeLabels = labels.Merge(p.NodeLabels, infraLabelsOf(d.Cluster, in.instances, old))
	if len(like.Taints) == 0 {
		like.Taints = lists.Map(lists.Filter(old.Spec.Taints, cluster.IsBlockingTaint), func(t corev1.Taint) corev1.Taint {
			return corev1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect}
		})
		like.Taints = slices.DeleteFunc(like.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
	}
	return &like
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
	ph := d.Begin(plan.StageNodes, plan.MainTask, "")
	labelAndTaint(ph, in.layout, p)
	// If the default node selector keeps applications off the old node, the new one loses the labels that it asks for.
	var selected []string
	owner := draft.PoolOwnerPrefix + p.Name
	if config := pool.Scheduler(d.Cluster); config != nil && old != nil {
		selector, _ := labels.ConvertSelectorToLabelsMap(config.Spec.DefaultNodeSelector) // The audit reports a malformed one.
		selected = lists.Filter(slices.Sorted(maps.Keys(selector)), func(key string) bool { return !cluster.HasLabel(old, key) })
	}
	if d.Plan.Layout.Isolation == v1alpha1.IsolationNodeSelector {
		selected, owner = lists.AppendUnique(selected, appRole), draft.IsolationOwner
	}
	if !in.layout.record && len(p.Taints) == 0 && len(selected) == 0 {
		// Nothing keeps applications off the old node, so those on the new one must not block the replacement.
		d.Plan.Layout.Isolation = v1alpha1.IsolationNone
	}
	ph.Wait(in.layout.gate(p))
	ph = d.Begin(plan.StageNodes, plan.LabelApplicationNodes, "")
	for _, t := range slices.Backward(in.layout.allTargets(p)) {
		ph.Patch(t.Kind, t.Object, owner, "", t.RemoveLabels(selected...)...)
	}
	planClear(d, in)
	if len(selected) > 0 {
		evictApplications(d, in, p.Members)
	}
	evictForNoExecute(d.Begin(plan.StageSeal, plan.EvictForNoExecute, p.Name), in, p)
	addNoExecute(d.Begin(plan.StageSeal, plan.AddNoExecute, p.Name), in.layout, p)
	removeObsolete(d.Begin(plan.StageSeal, plan.RemoveObsolete, p.Name), in.layout, p)
}

// recordEverywhere plans to write the new layout on every other object that has the old one.
func recordEverywhere(ph *draft.Phase, in *inputs, except string) {
	nodes := ph.Cluster.NodesWhere(func(n *corev1.Node) bool { return n.Name != except })
	for _, t := range in.provider.Targets(nodes, in.provider.Groups()) {
		if name := pool.NameOn(t.Object); name != "" {
			ph.Patch(t.Kind, t.Object, "", "",
				edit.Change{Field: edit.Annotation(v1alpha1.PoolAnnotation), Value: in.layout.Record.For(name), Unrecorded: true})
		}
	}
}

// releaseNode plans to turn a drained infra node into a worker. What oc-infra had added is restored. What the administrator had
// added is removed and recorded, so that a revert restores it.
func releaseNode(d *draft.Draft, in *inputs, n, replacement *corev1.Node) {
	released := provider.Released{Nodes: []*corev1.Node{n}}
	restoreReleased(d.Begin(plan.StageSeal, plan.RestoreWorkerRole, ""), in.provider, released, isWorkerRoleEntry)
	restoreReleased(d.Begin(plan.StageSeal, plan.RestoreLabels, ""), in.provider, released, isLabelEntry)
	restoreReleased(d.Begin(plan.StageSeal, plan.RestoreTaints, ""), in.provider, released, isTaintEntry)
	ph := d.Begin(plan.StageSeal, plan.ReleaseNode, n.Name)
	keys := slices.Sorted(maps.Keys(infraLabelsOf(d.Cluster, in.instances, draft.Latest(d, n))))
	isShared := func(t corev1.Taint) bool {
		return cluster.IsBlockingTaint(t) && pool.HasTaint(draft.Latest(d, replacement).Spec.Taints, t)
	}
	for _, t := range slices.Backward(in.provider.Targets(released.Nodes, nil)) {
		if !cluster.HasInfraLabel(draft.Latest(d, n)) {
			break
		}
		changes := append(t.RemoveLabels(keys...), t.RemoveTaints(isShared)...)
		if t.Level == provider.NodeLevel && !t.Labels.Has(cluster.WorkerRole) {
			changes = append(changes, t.SetLabel(cluster.WorkerRole, ""))
		}
		if ph.Patch(t.Kind, t.Object, draft.ReplaceOwner, "", changes...); t.Level == provider.MachineLevel && ph.HasSteps() {
			ph.SettleDelay = nodeLinkDelay
		}
	}
	if d.Plan.Layout.Isolation == v1alpha1.IsolationNodeSelector {
		setDefaultSelector(d, in, nil)
	}
	uncordon(d.Begin(plan.StageSeal, plan.UncordonNodes, ""), in.evictor, released.Nodes)
	removePoolRecords(d, in.provider, released)
	if slices.ContainsFunc(d.Phases, (*draft.Phase).HasSteps) {
		d.Note("Node %s becomes an ordinary worker. oc-infra did not create it, and does not delete it.", n.Name)
	}
}

// uncordon plans to uncordon those of the nodes that oc-infra has drained and that stay in the cluster.
func uncordon(ph *draft.Phase, evictor *disruption.Evictor, nodes []*corev1.Node) {
	for _, n := range lists.Filter(nodes, func(n *corev1.Node) bool { return !ph.IsDeleted(n) }) {
		evictor.Uncordon(ph, n)
	}
}

// restoreReplacedNodes plans to give the nodes that `replace --with` released their earlier labels and taints.
func restoreReplacedNodes(d *draft.Draft, nodeProvider provider.Provider) {
	ph := d.Begin(plan.StageNodes, plan.RestoreReplacedNodes, "")
	for _, t := range replacedTargets(d, nodeProvider) {
		restoreTarget(ph, t, draft.OwnedBy(draft.ReplaceOwner))
	}
}

// removeReplaceRecords plans to remove what replacements have recorded, and the cordon of one that was interrupted.
func removeReplaceRecords(d *draft.Draft, nodeProvider provider.Provider, evictor *disruption.Evictor) {
	staying := d.Cluster.NodesWhere(func(n *corev1.Node) bool {
		// A Node is deleted before its Machine, but the two deletions can be seen in either order.
		machineIsGone := len(nodeProvider.Groups()) > 0 && n.Annotations[cluster.MachineAnnotation] != "" && d.Cluster.MachineOf(n) == nil
		return !machineIsGone && !nodeProvider.IsBeingRemoved(n)
	})
	uncordon(d.Begin(plan.StageSeal, plan.UncordonNodes, ""), evictor, staying)
	ph := d.Begin(plan.StageSeal, plan.RemoveReplaceRecords, "")
	for _, t := range slices.Backward(replacedTargets(d, nodeProvider)) {
		removeEntries(ph, t, draft.OwnedBy(draft.ReplaceOwner))
	}
	for _, t := range liveTargets(d, nodeProvider, nil, nodeProvider.Groups()) {
		if t.Object.GetAnnotations()[v1alpha1.ReplacedNodeAnnotation] != "" {
			ph.RemoveEntries(t.Kind, t.Object, nil, edit.Change{Field: edit.Annotation(v1alpha1.ReplacedNodeAnnotation), Unrecorded: true})
		}
	}
}

func replacedTargets(d *draft.Draft, nodeProvider provider.Provider) []provider.Target {
	nodes := d.Cluster.NodesWhere(func(n *corev1.Node) bool { return d.HasEntries(n, draft.ReplaceOwner) })
	return liveTargets(d, nodeProvider, nodes, nil)
}
