package planner

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
)

// managedComponent is a component instance that the layout places. An agent has no pool, because it runs on every pool.
type managedComponent struct {
	component.Instance
	pool   *pool.Pool
	target component.Target
}

func (in *inputs) componentsOn(p *pool.Pool) []managedComponent {
	return lists.Filter(in.components, func(c managedComponent) bool { return c.pool == p })
}

// isManagedBy returns a test for the instances that a layout asks to place.
func isManagedBy(spec v1alpha1.InfraLayoutSpec) func(component.Instance) bool {
	return func(in component.Instance) bool { return component.LayoutSettingsFor(in, spec.Components).Manage }
}

// isOptedOut reports whether a layout has `manage: false` for an instance, as opposed to not naming it.
func isOptedOut(spec v1alpha1.InfraLayoutSpec, in component.Instance) bool {
	for name, entry := range spec.Components {
		if in.Is(name) && !ptr.Deref(entry.Manage, true) {
			return true
		}
	}
	return false
}

// assignComponents decides where each instance runs, and reports those that the plan cannot place.
func assignComponents(d *draft.Draft, in *inputs) []managedComponent {
	l := in.layout
	spec := d.Plan.Layout
	allPools := component.Target{Cluster: d.Cluster, DiscoveredPool: true, Nodes: l.desiredNodes(l.Pools...)}
	for _, p := range l.Pools {
		allPools.Taints = lists.AppendUnique(allPools.Taints, l.taintsToTolerate(p)...)
		allPools.DiscoveredPool = allPools.DiscoveredPool && p.Discovered
	}
	var components []managedComponent
	for _, instance := range in.instances {
		settings := component.LayoutSettingsFor(instance, spec.Components)
		p := l.Named(settings.Pool)
		reportSkipped := func() {
			if in.moves(instance) {
				reportSkippedWorkloads(d.CheckPhase(), instance, p, allPools.Taints)
			}
		}
		switch {
		case !settings.Manage:
			if !instance.Agent && instance.WhyIncomplete == "" && !instance.NothingToPlace() && !isOptedOut(spec, instance) {
				d.Plan.Suggested = lists.AppendUnique(d.Plan.Suggested, instance.Component())
			}
		case instance.WhyIncomplete != "":
			d.MarkUnchecked(fmt.Sprintf("%s is not planned: %s", instance.Name, instance.WhyIncomplete), audit.PlacementUnschedulable)
			// A run on a live cluster must not succeed without a component that it was meant to move.
			if d.Cluster.Origin().Live && in.moves(instance) {
				d.CheckPhase().Refuse(componentRef(instance),
					finding.Advicef("Get permission to read it, or leave it alone with `components: {%s: {manage: false}}`.", instance.Component()),
					"The component's settings cannot be read: %s", instance.WhyIncomplete)
			}
		case instance.Unmanaged:
			d.Note("%s is left as it is: its managementState is Unmanaged, so its operator would ignore a change.", instance.Name)
		case instance.NothingToPlace():
			reportSkipped()
		case instance.Agent:
			reportSkipped()
			components = append(components, managedComponent{Instance: instance, target: allPools})
		case p == nil:
			d.Note("No component moves, because the layout has no Infra pool.")
		case instance.KeepIfPinned && !settings.Named && isPinnedElsewhere(instance, allPools.Nodes) && !instance.ConfinedTo(l.componentTarget(instance, p)):
			d.Note("%s stays where its owner has pinned it. To move it, name %[1]s under the layout's components.", instance.Name)
		default:
			reportSkipped()
			target := l.componentTarget(instance, p)
			target.Replicas = replicasOn(l, instance, p)
			components = append(components, managedComponent{Instance: instance, pool: p, target: target})
		}
	}
	return components
}

// componentRef is the object of a finding about an instance whose own object could not be read.
func componentRef(in component.Instance) cluster.Ref {
	return cluster.Ref{Kind: "Component", Name: in.Name}
}

// componentTarget returns what an instance needs to know about the pool that it is to run on.
func (l *resolvedLayout) componentTarget(in component.Instance, p *pool.Pool) component.Target {
	return component.Target{
		Selector:       p.Selector,
		Taints:         l.taintsToTolerate(p),
		Nodes:          l.desiredNodes(p),
		OtherNodes:     l.nodesOutside(p),
		Cluster:        l.draft.Cluster,
		DiscoveredPool: p.Discovered,
		Named:          slices.ContainsFunc(slices.Collect(maps.Keys(l.draft.Plan.Layout.Components)), in.Is),
	}
}

func isPinnedElsewhere(in component.Instance, infra []*corev1.Node) bool {
	placements, _ := in.Placements() // A placement that cannot be read is reported when the instance is placed.
	return slices.ContainsFunc(placements, func(p component.Placement) bool { return p.PinnedElsewhere(infra) })
}

// reportSkippedWorkloads reports the workloads of an instance that need a placement, but whose operator has no setting for one.
// It uses the audit's rules and objects, so that the audit of the predicted cluster does not report them a second time.
func reportSkippedWorkloads(ph *draft.Phase, in component.Instance, p *pool.Pool, taints []corev1.Taint) {
	if in.Agent && len(taints) == 0 || !in.Agent && p == nil {
		return
	}
	ph.MarkUnchecked(in.WhyNotForecast, audit.PlacementUnschedulable)
	needsPlacement := func(ref cluster.Ref) bool {
		w, _ := ph.Cluster.Workload(ref)
		if in.Agent {
			return len(cluster.Untolerated(taints, w.Template.Spec.Tolerations)) > 0
		}
		return !p.Selector.AsSelectorPreValidated().Matches(labels.Set(w.Template.Spec.NodeSelector))
	}
	skipped, ok := in.SummarizeSkipped(needsPlacement)
	if !ok {
		return
	}
	switch {
	case !in.Agent:
		ph.Report(audit.ComponentOffInfra.On(in.Ref(), skipped.Message, finding.Advice(skipped.Fix)))
	case len(skipped.Workloads) == 0:
		ph.Report(audit.AgentShutOut.On(in.Ref(), skipped.Message, finding.Advice(skipped.Fix)))
	default:
		for _, ref := range skipped.Workloads {
			ph.Report(audit.AgentShutOut.On(ref, "The DaemonSet cannot start on tainted nodes. "+skipped.Message,
				finding.Advice(skipped.Fix).Then(finding.OC("edit", in.Ref()))))
		}
	}
}
