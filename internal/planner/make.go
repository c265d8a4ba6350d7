// Package planner makes the Plan that takes a cluster to a layout, or that reverts it. It does no I/O.
//
// Make resolves the layout against the cluster, and then calls one function for each stage. The stage functions add
// phases to a draft.Draft, which simulates each step. Last, the predicted cluster is audited, to find what blocks the plan.
package planner

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/provider"
	"github.com/infranodes/oc-infra/internal/provider/hypershift"
	"github.com/infranodes/oc-infra/internal/provider/machineapi"
)

// inputs is what the stages of an apply read. It does not change once the first stage has begun.
type inputs struct {
	options Options
	// skipped names the component instances that Repair leaves out of this run. --only may leave out others.
	skipped sets.Set[string]
	layout  *resolvedLayout
	// instances are all the component instances of the cluster.
	instances []component.Instance
	// components are the instances that the layout places.
	components []managedComponent
	// released holds the nodes and node groups (MachineSets or NodePools) that an earlier layout had and this one does not.
	released provider.Released
	provider provider.Provider
	evictor  *disruption.Evictor
}

// moves reports whether this run moves a component instance.
func (in *inputs) moves(instance component.Instance) bool {
	return isSelected(in.options.Only, instance) && !in.skipped.Has(instance.Name)
}

// deferredStages returns the stages that this run leaves for a later one. The seal stage is safe only once every component has
// moved, so it is deferred if one is left out.
func (in *inputs) deferredStages() []plan.Stage {
	var deferred []plan.Stage
	if until := in.options.Until; until != "" {
		deferred = plan.Stages()[slices.Index(plan.Stages(), until)+1:]
	}
	if len(in.options.Only) > 0 || len(in.skipped) > 0 {
		deferred = append(deferred, plan.StageSeal)
	}
	return deferred
}

// stages has a function for each stage after the checks, in order.
var stages = []func(*draft.Draft, *inputs){planAgents, planConfigPool, planNodes, planClear, planComponents, planSeal}

// Make plans a layout. An error means bad input. A valid layout that cannot be carried out gives a blocked Plan.
func Make(s *cluster.Snapshot, o Options) (*plan.Plan, error) { return makeWithout(s, o, nil) }

// makeWithout plans a layout, and leaves the skipped component instances for a later run.
func makeWithout(s *cluster.Snapshot, o Options, skipped sets.Set[string]) (*plan.Plan, error) {
	if err := checkReadAccess(s); err != nil {
		return nil, err
	}
	recorded, err := pool.Recorded(s)
	damaged := errors.Is(err, pool.ErrDamaged)
	switch {
	case damaged && o.Layout != nil:
		s = withoutDamagedLayouts(s)
	case damaged:
		return nil, fmt.Errorf("%w; pass the layout with -f, which writes the annotation again", err)
	case err != nil:
		return nil, err
	}
	spec, err := o.spec(s, recorded)
	if err != nil {
		return nil, err
	}
	d, instances := newDraft(s, spec)
	if err := checkOnly(o.Only, instances); err != nil {
		return nil, err
	}
	warnOfUnreadableLayouts(d)
	in := &inputs{options: o, skipped: skipped, instances: instances, evictor: disruption.NewEvictor(d, instances)}
	in.provider = newProvider(d, in.evictor)
	accepted := slices.Concat(spec.AcceptedRisks, o.Accept)
	in.layout, err = resolveLayout(d, in, recorded)
	if err != nil {
		return nil, err
	}
	if in.layout == nil { // resolveLayout has blocked the plan.
		return finish(d, in.provider, d.Cluster, accepted)
	}

	d.DeferredStages = in.deferredStages()
	chooseSizes(d, in)
	if err := in.provider.Prepare(in.layout.Layout); err != nil {
		return nil, err
	}
	checkStoragePools(d, in.layout)
	if !in.layout.externallyManaged {
		in.released = findReleased(d, in.provider, &in.layout.Layout)
	}
	in.components = assignComponents(d, in)
	for _, planStage := range stages {
		planStage(d, in)
	}

	after := d.Predicted()
	in.evictor.CheckSelectors(d, after)
	listUnchecked(d, in.evictor, instancesToCheck(d, instances))
	checkRemainingPods(d, in, after)
	checkUpgradeAndConfigPools(d)
	d.Plan.Pools = summarizePools(in, after)
	return finish(d, in.provider, after, accepted)
}

// newProvider returns the Provider for whatever makes the cluster's nodes.
func newProvider(d *draft.Draft, drainer provider.Drainer) provider.Provider {
	switch {
	case hypershift.IsInUse(d.Cluster):
		return hypershift.New(d, drainer)
	case machineapi.IsInUse(d.Cluster):
		return machineapi.New(d, drainer)
	}
	return provider.ExistingNodes(d)
}

// checkReadAccess refuses a live cluster whose nodes or workloads the user may not list, because every gate needs them.
func checkReadAccess(s *cluster.Snapshot) error {
	for _, kind := range []cluster.Kind{cluster.Nodes, cluster.Pods, cluster.Deployments, cluster.StatefulSets} {
		if reason := s.WhyIncomplete(kind, ""); reason != "" && s.Origin().Live {
			return fmt.Errorf("a plan needs to see all %s: %s", kind.Resource, reason)
		}
	}
	return nil
}

func summarizePools(in *inputs, after *cluster.Snapshot) []plan.Pool {
	var pools []plan.Pool
	for _, p := range in.layout.Pools {
		summary := plan.Pool{
			Name:         p.Name,
			Purpose:      p.Purpose,
			Selector:     p.Selector,
			Taints:       p.Taints,
			Zones:        p.Zones(),
			NodeLabels:   p.NodeLabels,
			MachineSets:  p.SetNames(),
			DefaultSizes: p.DefaultSizes,
			SizeReason:   p.SizeReason,
			Nodes:        lists.Filter(phrase.Names(p.Members), func(name string) bool { return after.Node(name) != nil }),
		}
		for _, n := range in.provider.PlannedNodes(p) {
			summary.NewNodes = append(summary.NewNodes, n.Name)
		}
		for _, o := range cluster.OwnNodePools(after) {
			if pool.IsCreated(o) && pool.RecordedPoolName(o) == p.Name && o.GetDeletionTimestamp() == nil {
				summary.NodePools = append(summary.NodePools, o.GetName())
			}
		}
		for _, c := range in.componentsOn(p) {
			summary.Components = append(summary.Components, c.Name)
		}
		pools = append(pools, summary)
	}
	return pools
}
