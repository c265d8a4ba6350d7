package planner

import (
	"errors"
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// maker builds the plan for a layout.
type maker struct {
	*builder
	options Options
	layout  pool.Layout
	// frozen says that the nodes are set from outside the cluster, and must be taken as they are.
	frozen bool
	// recording says that the layout is written onto the pools' objects.
	recording bool

	// sets holds each MachineSet of the pools as it will be, and coming the nodes that each pool is still to get.
	sets   map[string]*machinev1.MachineSet
	coming map[*pool.Pool][]machineset.Model
	// cloneWarnings holds, for each warning, the source sets that it is about.
	cloneWarnings map[string][]string
	// leaving is what an earlier layout had, and this one does not.
	leaving departure
	movers  []mover
}

// Make plans a layout. An error means bad input; a layout that is sound but cannot be carried out gives a blocked Plan.
func Make(s *cluster.Snapshot, o Options) (*Plan, error) {
	if err := checkSight(s); err != nil {
		return nil, err
	}
	recorded, err := pool.Recorded(s)
	switch damaged := errors.Is(err, pool.ErrDamaged); {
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
	m := &maker{builder: newBuilder(s, spec), options: o}
	s, m.layoutIsRecorded = m.s, o.Layout == nil && o.Replicas == nil
	m.warnOfUnreadableLayouts()
	m.begin(StageCheck, "layout") // Any finding of this phase ends the planning, which a warning must not.
	if err := checkOnly(o.Only, m.instances); err != nil {
		return nil, err
	}
	accepted := slices.Concat(spec.AcceptedRisks, o.Accept)
	if m.refuseManaged() {
		return m.finish(s, accepted)
	}

	m.layout, err = pool.Resolve(s, spec, m.volumeZones())
	if none := new(pool.NoMachinesError); errors.As(err, &none) {
		m.refuseWithoutMachines(none.Reason)
		return m.finish(s, accepted)
	} else if err != nil {
		return nil, err
	}
	m.plan.Layout = m.layout.Record.Layout
	m.plan.Layout.AcceptedRisks = spec.AcceptedRisks
	if m.refuseLayout() {
		return m.finish(s, accepted)
	}
	m.recording = !m.frozen && (recorded != nil || !m.isDiscoverable())
	m.defers = func(stage Stage) bool {
		return o.Until != "" && slices.Index(Stages(), stage) > slices.Index(Stages(), o.Until) || stage == StageSeal && len(o.Only) > 0
	}

	m.modelSets()
	if m.err != nil {
		return nil, m.err
	}
	m.checkMachinesSeen()
	m.checkStorage()
	m.findLeaving()
	m.assign()
	m.planAgents()
	m.planConfigPool()
	m.planNodes()
	m.planClear()
	m.planComponents()
	m.planSeal()

	after := m.snapshot()
	m.checkStranded(after)
	m.listRemovals()
	m.listUnchecked(m.managed())
	m.checkLeftovers(after)
	m.summarize(after)
	return m.finish(after, accepted)
}

// checkSight refuses a live cluster whose nodes or pods are hidden, because no gate could be judged.
func checkSight(s *cluster.Snapshot) error {
	if !s.Origin().Live {
		return nil
	}
	for _, kind := range []cluster.Kind{cluster.Nodes, cluster.Pods, cluster.Deployments, cluster.StatefulSets} {
		if reason := s.Unseen(kind, ""); reason != "" {
			return fmt.Errorf("a plan needs to see all %s: %s", kind.Resource, reason)
		}
	}
	return nil
}

func (m *maker) summarize(after *cluster.Snapshot) {
	for _, p := range m.layout.Pools {
		summary := Pool{Name: p.Name, Purpose: p.Purpose, Selector: p.Selector, Taints: p.Taints, Zones: p.Zones(), NodeLabels: p.NodeLabels}
		for _, set := range p.Sets {
			summary.MachineSets = append(summary.MachineSets, set.Name)
		}
		for _, n := range p.Members {
			if after.Node(n.Name) != nil {
				summary.Nodes = append(summary.Nodes, n.Name)
			}
		}
		for _, model := range m.coming[p] {
			summary.NewNodes = append(summary.NewNodes, model.Node.Name)
		}
		for _, mover := range m.movers {
			if mover.pool == p {
				summary.Components = append(summary.Components, mover.Name)
			}
		}
		m.plan.Pools = append(m.plan.Pools, summary)
	}
}
