package pool

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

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
	// The record's isolation then stays empty, because NodeSelector would make oc-infra label the workers.
	KeptSelector labels.Set

	byNode map[string]*Pool
}

// Named returns a pool or, given "", the first Infra pool. It returns nil if there is none.
func (l Layout) Named(name string) *Pool {
	for _, p := range l.Pools {
		if p.Name == name || name == "" && p.Purpose == v1alpha1.PurposeInfra {
			return p
		}
	}
	return nil
}

// Of returns the pool of which the named node is a member, or nil.
func (l Layout) Of(node string) *Pool { return l.byNode[node] }

// HasSet reports whether the named MachineSet or NodePool belongs to a pool.
func (l Layout) HasSet(name string) bool {
	return slices.ContainsFunc(l.Pools, func(p *Pool) bool { return slices.Contains(append(p.SetNames(), p.NodePoolNames()...), name) })
}

// NoMachinesError means that the layout is valid, but this cluster cannot create machines for it.
type NoMachinesError struct{ Reason string }

func (e *NoMachinesError) Error() string { return e.Reason }

// resolver assigns nodes and MachineSets to the pools of one layout.
type resolver struct {
	s        *cluster.Snapshot
	previous *Record
	pools    []*Pool
	// volumeZones get machines first, because a component's volume cannot move to another zone.
	volumeZones []string
	// nodes and sets map the name of each assigned node and MachineSet to the name of its pool.
	nodes, sets map[string]string
}

// Resolve finds the nodes and MachineSets of each pool. Planning again at any point of an apply gives the same pools.
func Resolve(s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec, volumeZones []string) (Layout, error) {
	previous, err := Recorded(s)
	if err != nil {
		return Layout{}, err
	}
	r := resolver{s: s, previous: previous, volumeZones: volumeZones, nodes: map[string]string{}, sets: map[string]string{}}
	spec = withDefaults(spec)

	layout := Layout{byNode: map[string]*Pool{}}
	for _, entry := range spec.Pools {
		// A pool keeps its recorded machines. Discovery would mistake the MachineSets of an interrupted run for the whole pool.
		if entry.Machines == nil && entry.Nodes == nil && len(entry.MachineSets) == 0 {
			if entry.Machines = previous.entry(entry.Name).Machines.DeepCopy(); entry.Machines != nil {
				entry.Machines.From = slices.DeleteFunc(entry.Machines.From, func(name string) bool {
					return s.MachineSet(name) == nil && !slices.Contains(phrase.Names(cluster.OwnNodePools(s)), name)
				})
			}
		}
		layout.Pools = append(layout.Pools, &Pool{Pool: entry, exactTaints: len(entry.Taints) > 0})
	}
	r.pools = layout.Pools
	// Pools that name their nodes choose first, and those that discover their nodes come last.
	for _, p := range slices.SortedStableFunc(slices.Values(layout.Pools), func(a, b *Pool) int { return matchPriority(a) - matchPriority(b) }) {
		if err := r.fill(p); err != nil {
			if _, ok := errors.AsType[*NoMachinesError](err); ok {
				return Layout{}, err
			}
			return Layout{}, fmt.Errorf("pool %s: %w", p.Name, err)
		}
	}

	if spec.Isolation == "" {
		if layout.KeptSelector = r.isolatingSelector(layout.Pools); layout.KeptSelector == nil {
			spec.Isolation = v1alpha1.IsolationTaint
		}
	}

	record := Record{Layout: spec, Retired: map[string]Retired{}}
	record.Layout.AcceptedRisks = nil // A risk is accepted for one run, or in a layout file.
	// These fields configure the operator, not the cluster.
	record.Layout.Operation, record.Layout.ChangeControl = v1alpha1.Operation{}, v1alpha1.ChangeControl{}
	for i, p := range layout.Pools {
		if r.chooseTaints(p, spec.Isolation) {
			record.InheritedTaints = append(record.InheritedTaints, p.Name)
		}
		r.chooseLabels(p, len(layout.Pools) > 1)
		for _, n := range p.Members {
			layout.byNode[n.Name] = p
		}
		if p.Retired = previous.retiredBy(p); len(p.Retired.Labels)+len(p.Retired.Taints) > 0 {
			record.Retired[p.Name] = p.Retired
		}
		p.ConfigPools = r.existingConfigPools(p)
		record.Layout.Pools[i] = p.Pool
	}
	layout.Record = record.withRevision(previous)
	return layout, nil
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

func matchPriority(p *Pool) int {
	return slices.Index([]bool{p.Nodes != nil || len(p.MachineSets) > 0, p.Machines != nil, p.IsStorage(), true}, true)
}

func (r *resolver) fill(p *Pool) error {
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
	if r.s.Topology().Shape == cluster.Hosted {
		return r.createNodePools(p)
	}
	return r.createMachines(p)
}

// chooseTaints fills in a pool's taints if the layout gives none, and reports whether they came from the pool's nodes.
func (r *resolver) chooseTaints(p *Pool, isolation v1alpha1.Isolation) (inherited bool) {
	before := r.previous.entry(p.Name).Taints
	inherited = r.previous != nil && slices.Contains(r.previous.InheritedTaints, p.Name)
	switch {
	case p.IsStorage():
		p.Taints, p.exactTaints = WithTaints(p.Taints, []corev1.Taint{StorageTaint}), true
		return false
	case isolation == "":
		p.keepsTaints = true
		return false
	case isolation != v1alpha1.IsolationTaint:
		return false
	case p.exactTaints:
		inherited = inherited && slices.Equal(before, p.Taints)
		p.exactTaints = !inherited && !slices.Equal(p.Taints, []corev1.Taint{DefaultTaint})
		return inherited
	case inherited && len(before) > 0:
		p.Taints = before
		return true
	case before == nil:
		// Taints are inherited only before the first write. Afterwards oc-infra's could not be told from the administrator's.
		if p.Taints = sharedTaints(p.representativeNodes()); len(p.Taints) > 0 {
			return true
		}
		if p.keepsTaints = p.isAlreadyTainted(); p.keepsTaints {
			return true
		}
	}
	p.Taints = []corev1.Taint{DefaultTaint}
	return false
}

// representativeNodes returns the members or, if there are none, the template of the first existing MachineSet.
func (p *Pool) representativeNodes() []*corev1.Node {
	nodes := slices.Clone(p.Members)
	for _, set := range p.Sets {
		if set.Existing != nil && len(nodes) == 0 {
			nodes = append(nodes, cluster.TemplateNode(set.Existing))
		}
	}
	return nodes
}

// sharedTaints returns the isolating taints that all of the nodes have, provided that they are infra nodes already.
func sharedTaints(nodes []*corev1.Node) []corev1.Taint {
	if len(nodes) == 0 {
		return nil
	}
	var shared []corev1.Taint
	for _, t := range nodes[0].Spec.Taints {
		lacks := func(n *corev1.Node) bool { return !cluster.HasInfraLabel(n) || !HasTaint(n.Spec.Taints, t) }
		if cluster.IsBlockingTaint(t) && !slices.ContainsFunc(nodes, lacks) {
			shared = append(shared, withoutTime(t))
		}
	}
	return shared
}

func (r *resolver) chooseLabels(p *Pool, severalPools bool) {
	p.Selector = labels.Set{cluster.InfraRole: Commonest(p.representativeNodes(), cluster.InfraRole)}
	if severalPools || r.needsPoolLabel(p) {
		p.Selector[v1alpha1.PoolLabel] = p.Name
	}
	p.NodeLabels = labels.Merge(p.Labels, p.Selector)
	if p.Selector.Has(v1alpha1.PoolLabel) && len(p.roleValues()) > 1 {
		delete(p.Selector, cluster.InfraRole) // No single value of the infra label matches every node of the pool.
	}
	if !p.Discovered {
		p.NodeLabels[cluster.LegacyRole] = "infra"
	}
	if p.IsStorage() {
		// ODF selects on the key alone, so a value that its nodes have stays.
		p.NodeLabels[cluster.StorageLabel] = Commonest(p.representativeNodes(), cluster.StorageLabel)
	}
}

// roleValues returns, sorted, the values that the infra label has on the pool's nodes and templates.
func (p *Pool) roleValues() []string {
	values := sets.New[string]()
	for _, n := range p.membersAndTemplates() {
		if value, ok := n.Labels[cluster.InfraRole]; ok {
			values.Insert(value)
		}
	}
	return sets.List(values)
}

func (p *Pool) membersAndTemplates() []*corev1.Node {
	nodes := slices.Clone(p.Members)
	for _, set := range p.Sets {
		if set.Existing != nil {
			nodes = append(nodes, cluster.TemplateNode(set.Existing))
		}
	}
	for _, np := range p.NodePools {
		if np.Existing != nil {
			nodes = append(nodes, np.Existing.TemplateNode())
		}
	}
	return nodes
}

// Commonest returns the most common value of a label, or "". New nodes get that value, because selectors may depend on it.
func Commonest(nodes []*corev1.Node, key string) string {
	counts, best := map[string]int{}, ""
	for _, n := range nodes {
		if value, ok := n.Labels[key]; ok {
			counts[value]++
			if counts[value] > counts[best] || counts[value] == counts[best] && value < best {
				best = value
			}
		}
	}
	return best
}

// needsPoolLabel reports whether the role label alone would let components onto nodes outside the pool, or keep them off
// nodes that the layout names. The answer does not change once the pool is recorded. Otherwise labelling some other node
// would change the selector of every component, and restart it.
func (r *resolver) needsPoolLabel(p *Pool) bool {
	poolIsRecorded := slices.ContainsFunc(p.Members, func(n *corev1.Node) bool { return NameOn(n) != "" }) ||
		slices.ContainsFunc(p.ExistingSets(), func(set cluster.Object) bool { return NameOn(set) != "" })
	if slices.ContainsFunc(p.membersAndTemplates(), func(n *corev1.Node) bool { return n.Labels[v1alpha1.PoolLabel] == p.Name }) ||
		!poolIsRecorded && !p.Discovered && len(p.roleValues()) > 1 {
		return true
	}
	var tolerations []corev1.Toleration
	for _, t := range p.ToTolerate() {
		tolerations = append(tolerations, corev1.Toleration{Key: t.Key, Operator: corev1.TolerationOpExists})
	}
	return !poolIsRecorded && slices.ContainsFunc(r.s.Nodes(), func(n *corev1.Node) bool {
		return !p.Has(n.Name) && HasLabels(n, p.Selector) && len(cluster.Untolerated(n.Spec.Taints, tolerations)) == 0
	})
}
