package planner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/planner/placement"
	"github.com/infranodes/oc-infra/internal/pool"
)

// planAgents lets the DaemonSets that must run on every node tolerate the pools' taints, before any node is tainted.
func planAgents(d *draft.Draft, in *inputs) {
	for _, agent := range lists.Filter(in.components, func(c managedComponent) bool { return c.Agent }) {
		ph := d.BeginPhase(plan.StageAgents, plan.PlaceComponent, agent.Name)
		rollouts, _ := placement.Place(ph, agent.Instance, agent.target)
		for _, r := range rollouts {
			// The gate need not wait for the pods to restart, because a NoSchedule taint leaves running pods alone.
			ph.Wait(placement.TemplateGate(ph, agent.Instance, r))
			if r.Restarts {
				d.Sim.Update(r.Wanted.Object)
			}
		}
	}
	// If the administrator's own default node selector isolates the pools, plan as if the layout had `isolation: NodeSelector`.
	// The recorded layout does not get that value: see pool.Layout.KeptSelector.
	if kept := in.layout.KeptSelector; kept != nil {
		d.Plan.Layout.Isolation = v1alpha1.IsolationNodeSelector
		d.Note("The default node selector %s already keeps applications off the infra nodes, so they get no taint. "+
			"To taint them, set `isolation: Taint` in the layout.", kept)
	}
	if d.Plan.Layout.Isolation == v1alpha1.IsolationNodeSelector {
		exemptNamespaces(d, in)
	}
}

// planComponents plans to restore the components that the layout no longer names, and then to move the others one at a time.
func planComponents(d *draft.Draft, in *inputs) {
	begin := func(task plan.Task, instance component.Instance) *draft.Phase {
		ph := d.BeginPhase(plan.StageComponents, task, instance.Name)
		if !in.moves(instance) {
			ph.Deferred = true
			ph.Optional = true
		}
		return ph
	}
	for _, instance := range in.instances {
		if !wasRemovedFromLayout(d, instance) {
			continue
		}
		restored := placement.Restore(begin(plan.PlaceComponent, instance), in.evictor, instance)
		if restored {
			ph := begin(plan.RemoveComponentRecord, instance)
			ph.RemoveEntries(instance.Kind, instance.Object, placement.UndoEntries(d, instance))
		}
	}
	for _, c := range lists.Filter(in.components, func(c managedComponent) bool { return !c.Agent }) {
		moveComponent(begin(plan.PlaceComponent, c.Instance), in, c)
		if entry, recorded := c.RecordedReplicas(); recorded && c.target.Replicas == nil {
			removeReplicasEntry(begin(plan.RemoveComponentRecord, c.Instance), c, entry)
		}
	}
}

// wasRemovedFromLayout reports whether oc-infra has moved an instance that the layout no longer names. An instance with
// `manage: false` does not count, because that setting asks to leave it where it is.
func wasRemovedFromLayout(d *draft.Draft, instance component.Instance) bool {
	return instance.Object != nil && !instance.Agent && !isManagedBy(d.Plan.Layout)(instance) &&
		!isOptedOut(d.Plan.Layout, instance) && d.HasEntries(instance.Object, instance.Name)
}

func moveComponent(ph *draft.Phase, in *inputs, c managedComponent) {
	if c.Component() == "monitoring" {
		moveMonitoring(ph, in, c)
	} else if rollouts, ok := placement.Place(ph, c.Instance, c.target); ok {
		rollOut(ph, in, c, rollouts, nil)
	}
}

// moveMonitoring is moveComponent with the layout's policy for volumes that cannot be used on the pool.
func moveMonitoring(ph *draft.Phase, in *inputs, c managedComponent) {
	// The simulation's nodes are used, because only there does a planned node have the topology labels of its CSI drivers.
	names := phrase.Names(c.target.Nodes)
	poolNodes := ph.Predicted().NodesWhere(func(n *corev1.Node) bool { return slices.Contains(names, n.Name) })
	policy := component.LayoutSettingsFor(c.Instance, ph.Plan.Layout.Components).Volumes
	var staying []cluster.Ref
	if policy == v1alpha1.VolumesStay {
		c.Instance, staying = placement.ExcludeBlockedByVolumes(ph, c.Instance, c.target, poolNodes)
	}
	rollouts, ok := placement.Place(ph, c.Instance, c.target)
	if !ok {
		return
	}
	var recreations []placement.VolumeRecreation
	if policy == v1alpha1.VolumesRecreate {
		recreations = placement.ForecastRecreation(ph, rollouts, poolNodes)
	}
	rollOut(ph, in, c, rollouts, staying)
	for _, recreation := range recreations {
		recreation.AddSteps(ph)
	}
	if policy == "" || policy == v1alpha1.VolumesBlock {
		placement.SuggestVolumePolicies(ph, poolNodes)
	}
}

// rollOut plans the rollouts of a component to its pool. staying lists the workloads that `volumes: Stay` leaves where they
// are, so their pods may run on any node.
func rollOut(ph *draft.Phase, in *inputs, c managedComponent, rollouts []component.Rollout, staying []cluster.Ref) {
	allowed := func(workload cluster.Ref, node string) bool {
		n := ph.Cluster.Node(node)
		return slices.Contains(staying, workload) || in.layout.PoolOfNode(node) == c.pool ||
			n != nil && pool.HasLabels(draft.Latest(ph.Draft, n), c.pool.Selector)
	}
	placement.PlanRollouts(ph, in.evictor, c.Instance, rollouts, allowed)
	if ph.HasSteps() {
		placement.CheckLoadBalancer(ph, c.Instance, rollouts, c.target.Nodes)
	} else if ph.Gate.State != plan.Passed && slices.ContainsFunc(c.pool.Members, hasSealingTaint) {
		// An interrupted run has left sealingTaint on the pool, so waiting here would never end: no pod can start there until
		// the seal stage removes that taint. Pass the gate for now. The plans made after the removal evaluate it again.
		ph.Gate = plan.Gate{}
		return
	}
	if c.Component() == "router" && placement.InProgress(ph.Cluster, rollouts) {
		ph.RollBackIfStuck, ph.RollbackSteps = true, placement.RollbackSteps(ph, c.Instance)
	}
}
