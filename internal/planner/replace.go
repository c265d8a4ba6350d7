package planner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
	"github.com/infranodes/oc-infra/internal/planner/placement"
	"github.com/infranodes/oc-infra/internal/pool"
)

// ReplaceOptions are what Replace plans for.
type ReplaceOptions struct {
	// Node is the infra node to replace. With is the worker that takes its place, or "" for a new machine.
	Node, With string
	Accept     []string
}

// Replace plans to put another node in the place of one infra node, which may be down. The new node comes first, then the
// drain, and then the removal. It changes no component, and plans nothing once the node has been replaced.
func Replace(s *cluster.Snapshot, o ReplaceOptions) (*plan.Plan, error) {
	recorded, err := pool.Recorded(s)
	if err := errors.Join(err, checkAccepted(o.Accept), checkReadAccess(s)); err != nil {
		return nil, err
	}
	d, instances := newDraft(s, ptr.Deref(recorded, pool.Record{}).Layout)
	in := &inputs{instances: instances, evictor: disruption.NewEvictor(d, instances)}
	in.provider = newProvider(d, in.evictor)
	in.layout = &resolvedLayout{draft: d, provider: in.provider}
	old := d.Cluster.Node(o.Node)
	if !supportsReplace(d.CheckPhase(), old) {
		return finish(d, in.provider, d.Cluster, o.Accept)
	}

	components := componentsAffectedBy(d.Cluster, instances, old)
	for _, instance := range components {
		placement.MarkAffected(d, instance) // The drain waits until affected components are Ready again.
	}
	isDown := old == nil || health.IsDown(old)
	if isDown {
		// The node's pods are down already. If they have nowhere else to run, that must not block the replacement.
		d.WaitingForNode.Insert(lists.Map(d.Cluster.PodsOn(o.Node), d.Cluster.Owner)...)
	}
	if o.With != "" {
		err = replaceWithWorker(d, in, o, recorded)
	} else {
		err = replaceWithMachine(d, in, o.Node)
	}
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(d.Phases, (*draft.Phase).HasSteps) {
		warnOfBackends(d.CheckPhase(), components, o)
	}
	disruption.ReportStuckPods(d.CheckPhase(), d.Cluster.PodsOn(o.Node))
	waitForComponents(d, components)

	after := d.Predicted()
	in.evictor.CheckSelectors(d, after)
	listUnchecked(d, in.evictor, nil)
	// A dead node is often why an upgrade is stuck or a MachineConfigPool is degraded, so neither may hold its replacement back.
	if !isDown {
		checkUpgradeAndConfigPools(d)
	}
	d.Affected.Clear() // An error that a component had before the plan must not block the replacement.
	return finish(d, in.provider, after, o.Accept)
}

// supportsReplace blocks the plan, and returns false, if oc-infra cannot replace the node. The node may be nil.
func supportsReplace(ph *draft.Phase, n *corev1.Node) bool {
	switch topology := ph.Cluster.Topology(); {
	case topology.HasManagedInfraNodes():
		ph.Refuse(draft.WholeCluster, finding.Advice("Open a support case."), "On %s, Red Hat manages the infra nodes.", topology.Service)
	case n != nil && cluster.IsControlPlane(n):
		ph.Refuse(cluster.RefOf(n), finding.Advice("Follow OpenShift's procedure for replacing an etcd member."),
			"The node belongs to the control plane, which oc-infra never changes.")
	case n != nil && cluster.IsStorage(n):
		ph.Refuse(cluster.RefOf(n), finding.Advice("Follow Data Foundation's procedure for replacing a node."),
			"The node is a storage node, and Ceph has to move its data first.")
	default:
		return true
	}
	return false
}

// componentsAffectedBy returns the instances that have a pod on a node, or that are pinned to infra nodes. The node may be nil.
func componentsAffectedBy(s *cluster.Snapshot, instances []component.Instance, n *corev1.Node) []component.Instance {
	return lists.Filter(instances, func(in component.Instance) bool {
		if in.Agent || in.Object == nil {
			return false
		}
		placements, _ := in.Placements() // A placement that cannot be read does not count as pinned.
		return slices.ContainsFunc(placements, component.Placement.PinnedToInfra) ||
			n != nil && slices.ContainsFunc(s.PodsOn(n.Name), func(pod *corev1.Pod) bool { return audit.ControlsWorkload(in, s.Owner(pod)) })
	})
}

// replaceWithMachine plans to replace the named node with a new machine of its MachineSet or NodePool.
func replaceWithMachine(d *draft.Draft, in *inputs, name string) error {
	n := d.Cluster.Node(name)
	if n != nil && !cluster.IsInfra(n) {
		return fmt.Errorf("node %s is not an infra node", name)
	}
	// The new node gets its labels and taints from its node group, so the gate uses an empty pool, which asks for none.
	newNodeGate := func(n *corev1.Node) plan.Gate { return in.layout.nodeGate(&pool.Pool{}, n) }
	if planned := in.provider.ReplaceNode(name, newNodeGate); planned {
		if slices.ContainsFunc(d.Plan.Layout.Pools, func(p v1alpha1.Pool) bool { return p.WorkerRole == v1alpha1.WorkerRoleRemove }) {
			d.Note("The new node starts with the worker role. Run `oc infra apply` afterwards to remove it.")
		}
		return nil
	}
	if n == nil {
		return unknownNode(d.Cluster, name)
	}
	refuseWithoutNodeGroup(d, n)
	return nil
}

// refuseWithoutNodeGroup blocks the replacement of a node whose MachineSet or NodePool does not exist or could not be read.
func refuseWithoutNodeGroup(d *draft.Draft, n *corev1.Node) {
	if reason := d.WhyIncomplete("", cluster.Machines, cluster.MachineSets); reason != "" && n.Annotations[cluster.MachineAnnotation] != "" {
		d.CheckPhase().Refuse(cluster.RefOf(n), d.AccessFix("machines and machinesets"), "The node's MachineSet cannot be read: %s", reason)
		return
	}
	fix := "Name a worker that is to take the node's place, with --with."
	workers := d.Cluster.NodesWhere(func(worker *corev1.Node) bool {
		return cluster.Zone(worker) == cluster.Zone(n) && !cluster.HasInfraLabel(worker) && health.InService(d.Cluster, worker) &&
			(&pool.Pool{}).WhyIneligible(worker) == ""
	})
	if len(workers) > 0 {
		fix += " You could use " + phrase.ShortList(phrase.Names(workers)) + "."
	}
	cause := "The node belongs to no MachineSet"
	if cluster.HasLabel(n, cluster.NodePoolLabel) {
		cause = "The node's NodePool was not read"
		fix = managementAdvice + " Otherwise: " + fix
	}
	d.CheckPhase().Refuse(cluster.RefOf(n), finding.Advice(fix), "%s, so oc-infra cannot create a machine like it.", cause)
}

func unknownNode(s *cluster.Snapshot, name string) error {
	if reason := s.WhyIncomplete(cluster.Nodes, ""); reason != "" {
		return fmt.Errorf("cannot find node %q: %s", name, reason)
	}
	return fmt.Errorf("there is no node %q%s", name, phrase.DidYouMean(name, phrase.Names(s.Nodes())))
}

// warnOfBackends reports the routers whose load balancer the cluster does not manage.
func warnOfBackends(ph *draft.Phase, components []component.Instance, o ReplaceOptions) {
	for _, in := range components {
		if loadBalancer := in.Disruption.LoadBalancer; loadBalancer != nil {
			ph.Report(rule.RouterBackendsChange.On(in.Ref(), "One of the router's nodes is replaced, and the cluster does not manage their load balancer.",
				finding.Advicef("Have the load balancer reach %s on %s, and remove node %s from it.", cmp.Or(o.With, "the new node"), loadBalancer, o.Node)))
		}
	}
}

// waitForComponents forecasts the pods that the components still lack at the end, and waits for those that can start.
func waitForComponents(d *draft.Draft, components []component.Instance) {
	ph := d.BeginPhase(plan.StageSeal, plan.WaitForComponents, "")
	workloads := lists.FlatMap(components, func(in component.Instance) []cluster.Workload { return in.Workloads(d.Cluster) })
	workloads = lists.Filter(workloads, func(w cluster.Workload) bool {
		return w.Ref().Kind == cluster.Deployments.Kind || w.Ref().Kind == cluster.StatefulSets.Kind
	})
	for i, result := range d.Sim.Roll(workloads...) {
		w := workloads[i]
		ph.AddForecast(result)
		if result.Placed < result.Pods && !isReportedUnschedulable(d, w.Ref()) {
			d.WaitingForNode.Insert(w.Ref()) // The drain is not the cause, because its phase has no finding on this workload.
			ph.Report(audit.Unschedulable(result)...)
		} else if result.Placed == result.Pods && health.IsRecovering(d.Cluster, w) {
			ph.Wait(plan.RolloutInProgress.Gate(finding.OC("describe", w.Ref()), "%s is not Ready yet", w.Ref()))
		}
	}
}

// isReportedUnschedulable reports whether any phase has a placement-unschedulable finding on a workload.
func isReportedUnschedulable(d *draft.Draft, workload cluster.Ref) bool {
	matches := func(f finding.Finding) bool {
		return f.Rule == audit.PlacementUnschedulable.Name && f.Object == workload
	}
	return slices.ContainsFunc(d.Phases, func(ph *draft.Phase) bool { return slices.ContainsFunc(ph.Findings, matches) })
}
