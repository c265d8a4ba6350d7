package pool

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// Layout is a layout resolved against a cluster.
type Layout struct {
	Pools []*Pool
	// Record holds the layout with its defaults filled in.
	Record Record
	// KeptSelector is the administrator's default node selector, if it isolates the pools and the layout sets no isolation.
	// The recorded isolation then stays empty, because the isolation NodeSelector would make oc-infra label the workers.
	KeptSelector labels.Set

	byNode map[string]*Pool
}

// Named returns the pool with that name or, for the name "", the first Infra pool. It returns nil if there is no such pool.
func (l Layout) Named(name string) *Pool {
	for _, p := range l.Pools {
		if p.Name == name || name == "" && p.Purpose == v1alpha1.PurposeInfra {
			return p
		}
	}
	return nil
}

// PoolOfNode returns the pool of which the named node is a member, or nil.
func (l Layout) PoolOfNode(node string) *Pool { return l.byNode[node] }

// HasGroup reports whether the named MachineSet or NodePool belongs to a pool.
func (l Layout) HasGroup(name string) bool {
	return slices.ContainsFunc(l.Pools, func(p *Pool) bool {
		return slices.Contains(p.SetNames(), name) || slices.Contains(p.NodePoolNames(), name)
	})
}

// NoMachinesError means that the layout is valid, but this cluster cannot create machines for it.
type NoMachinesError struct{ Reason string }

func (e *NoMachinesError) Error() string { return e.Reason }

// resolver assigns nodes and MachineSets to the pools of one layout.
type resolver struct {
	snapshot *cluster.Snapshot
	// previous is the record of the layout that was last applied, or nil.
	previous *Record
	pools    []*Pool
	// volumeZones get machines first, because a component's volume cannot move to another zone.
	volumeZones []string
	// poolOfNode and poolOfSet map the name of each assigned node and MachineSet to the name of its pool.
	poolOfNode, poolOfSet map[string]string
}

// Resolve finds the nodes and MachineSets of each pool. Planning again at any point of an apply gives the same pools.
func Resolve(s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec, volumeZones []string) (Layout, error) {
	previous, err := Recorded(s)
	if err != nil {
		return Layout{}, err
	}
	r := resolver{
		snapshot: s, previous: previous, volumeZones: volumeZones,
		poolOfNode: map[string]string{}, poolOfSet: map[string]string{},
	}
	spec = withDefaults(spec)
	for _, entry := range spec.Pools {
		// A pool keeps its recorded machines. Discovery would mistake the MachineSets of an interrupted run for the whole pool.
		if entry.Machines == nil && !namesNodes(entry) {
			entry.Machines = r.recordedMachines(entry.Name)
		}
		r.pools = append(r.pools, &Pool{Pool: entry, exactTaints: len(entry.Taints) > 0})
	}
	if err := r.assignAllNodes(); err != nil {
		return Layout{}, err
	}

	layout := Layout{Pools: r.pools, byNode: map[string]*Pool{}}
	if spec.Isolation == "" {
		layout.KeptSelector = r.isolatingSelector()
		if layout.KeptSelector == nil {
			spec.Isolation = v1alpha1.IsolationTaint
		}
	}
	record := newRecord(spec)
	for i, p := range r.pools {
		if inherited := r.chooseTaints(p, spec.Isolation); inherited {
			record.InheritedTaints = append(record.InheritedTaints, p.Name)
		}
		r.chooseLabels(p)
		for _, n := range p.Members {
			layout.byNode[n.Name] = p
		}
		p.Retired = previous.retiredBy(p)
		if len(p.Retired.Labels) > 0 || len(p.Retired.Taints) > 0 {
			record.Retired[p.Name] = p.Retired
		}
		p.ConfigPools = r.existingConfigPools(p)
		record.Layout.Pools[i] = p.Pool
	}
	layout.Record = record.withRevision(previous)
	return layout, nil
}

// namesNodes reports whether a pool's entry in the layout says which existing nodes or MachineSets to adopt.
func namesNodes(entry v1alpha1.Pool) bool { return entry.Nodes != nil || len(entry.MachineSets) > 0 }

// recordedMachines returns the `machines` that the previous layout gave a pool, or nil. It drops from machines.from each
// MachineSet or NodePool that has been deleted since.
func (r *resolver) recordedMachines(pool string) *v1alpha1.Machines {
	machines := r.previous.entry(pool).Machines.DeepCopy()
	if machines != nil {
		machines.From = slices.DeleteFunc(machines.From, func(name string) bool {
			return r.snapshot.MachineSet(name) == nil && !slices.Contains(phrase.Names(cluster.OwnNodePools(r.snapshot)), name)
		})
	}
	return machines
}

func withDefaults(spec v1alpha1.InfraLayoutSpec) v1alpha1.InfraLayoutSpec {
	spec = *spec.DeepCopy()
	if len(spec.Pools) == 0 {
		spec.Pools = []v1alpha1.Pool{{}}
	}
	for i := range spec.Pools {
		p := &spec.Pools[i]
		p.Name = cmp.Or(p.Name, DefaultName)
		p.Purpose = cmp.Or(p.Purpose, v1alpha1.PurposeInfra)
		p.WorkerRole = cmp.Or(p.WorkerRole, v1alpha1.WorkerRoleKeep)
		p.MachineConfigPool = p.MachineConfigPool || p.WorkerRole == v1alpha1.WorkerRoleRemove
	}
	return spec
}

// assignAllNodes gives each pool its nodes, and its MachineSets or NodePools.
func (r *resolver) assignAllNodes() error {
	byPriority := func(a, b *Pool) int { return cmp.Compare(matchPriority(a), matchPriority(b)) }
	for _, p := range slices.SortedStableFunc(slices.Values(r.pools), byPriority) {
		if err := r.assignNodes(p); err != nil {
			if _, ok := errors.AsType[*NoMachinesError](err); ok {
				return err
			}
			return fmt.Errorf("pool %s: %w", p.Name, err)
		}
	}
	return nil
}

// matchPriority orders the pools for assignAllNodes, lowest first. The more exactly the layout describes a pool's nodes, the
// earlier the pool gets them, so a pool that discovers its nodes gets only nodes that no other pool has.
func matchPriority(p *Pool) int {
	switch {
	case namesNodes(p.Pool):
		return 0
	case p.Machines != nil:
		return 1
	case p.IsStorage():
		return 2
	}
	return 3
}

// assignNodes gives one pool its nodes. A pool without machines, machineSets or nodes takes the infra nodes that exist, and
// gets new machines if there are none.
func (r *resolver) assignNodes(p *Pool) error {
	switch {
	case p.Nodes != nil:
		return r.adoptNodes(p)
	case len(p.MachineSets) > 0:
		return r.adoptSets(p)
	case p.Machines == nil:
		if found, err := r.discover(p); found || err != nil {
			return err
		}
		p.Machines = &v1alpha1.Machines{}
	}
	if r.snapshot.Topology().Shape == cluster.Hosted {
		return r.chooseNodePools(p)
	}
	return r.chooseMachineSets(p)
}
