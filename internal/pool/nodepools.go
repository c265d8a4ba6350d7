package pool

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool/nodepool"
)

// NodePool is one of the NodePools of a pool on a hosted cluster.
//
// Each node gets a NodePool of its own. A NodePool has no field that says which node a scale-down removes, so deleting a whole
// NodePool is the only way to remove the node that was checked for data and drained.
type NodePool struct {
	Name, Zone string
	// Existing is nil for a NodePool that is yet to be cloned from Source.
	Existing, Source *nodepool.NodePool
	// Successor is the NodePool that an earlier run created to take this one's place, or nil.
	Successor *nodepool.NodePool
	// Surplus is true if the layout does not need this NodePool.
	Surplus bool
	// Nodes is the number of nodes that the NodePool is to have at least. Max is 0 unless it is to be autoscaled.
	Nodes, Max int32
}

// Stays reports whether the NodePool is neither surplus nor being replaced.
func (np NodePool) Stays() bool { return !np.Surplus && np.Successor == nil }

// SuccessorOf returns the NodePool that was created to take the place of another, or nil.
func SuccessorOf(old *nodepool.NodePool, all []*nodepool.NodePool) *nodepool.NodePool {
	successor, _ := lists.Find(all, func(np *nodepool.NodePool) bool {
		return IsCreated(np) && np.DeletionTimestamp == nil && np.Annotations[v1alpha1.ReplacingAnnotation] == old.Name
	})
	return successor
}

// NextNodePoolName returns a name of the form CLUSTER-POOL-ZONE-NUMBER, whose number is higher than that of any name that is
// taken. The name therefore stays the same while a run deletes older NodePools.
func NextNodePoolName(hostedCluster, pool, zone string, taken []string) string {
	prefix, highest := strings.TrimSuffix(strings.Join([]string{hostedCluster, pool, strings.ToLower(zone)}, "-"), "-")+"-", 0
	for _, name := range taken {
		if number, err := strconv.Atoi(strings.TrimPrefix(name, prefix)); err == nil && strings.HasPrefix(name, prefix) {
			highest = max(highest, number)
		}
	}
	return prefix + strconv.Itoa(highest+1)
}

// createNodePools chooses the NodePools of a pool with `machines`. Without the cluster's NodePools, the pool consists of the
// infra nodes that exist.
func (r *resolver) createNodePools(p *Pool) error {
	all, err := nodepool.List(r.s)
	switch {
	case err != nil:
		return err
	case len(all) == 0 && len(r.s.Objects(cluster.NodePools)) > 0:
		return errors.New("no node of this cluster belongs to the NodePools that were read; check their namespace and spec.clusterName")
	case len(all) == 0:
		if found, err := r.discover(p); found || err != nil {
			return err
		}
		return &NoMachinesError{"the control plane is hosted, so nodes come from NodePools on the management cluster"}
	}
	for _, np := range all {
		// If the record is damaged, the pool's name in the NodePool's name decides.
		isOwn := NameOn(np) == p.Name || NameOn(np) == "" && strings.HasPrefix(np.Name, np.Spec.ClusterName+"-"+p.Name+"-")
		if !IsCreated(np) || !isOwn || np.DeletionTimestamp != nil {
			continue
		}
		entry := NodePool{Name: np.Name, Zone: np.Zone(all), Existing: np, Successor: SuccessorOf(np, all), Nodes: np.Replicas()}
		if np.Spec.AutoScaling != nil && p.Machines.Autoscale == nil {
			entry.Nodes = max(entry.Nodes, np.NodeCount()) // With fewer replicas, HyperShift would choose a node to remove.
		}
		p.NodePools = append(p.NodePools, entry)
		for _, n := range np.Nodes {
			if err := r.takeNode(p, n); err != nil {
				return err
			}
		}
	}
	sources, err := nodePoolSources(p, all)
	if err == nil {
		r.spreadNodePools(p, sources)
		spreadMax(p)
	}
	return err
}

// nodePoolSources returns the NodePool to clone for each zone: one that the layout names, or else the best one of plain workers.
func nodePoolSources(p *Pool, all []*nodepool.NodePool) (map[string]*nodepool.NodePool, error) {
	candidates := lists.Filter(all, func(np *nodepool.NodePool) bool {
		return np.DeletionTimestamp == nil && len(np.Nodes) > 0 && !slices.ContainsFunc(np.Nodes, func(n *corev1.Node) bool {
			return cluster.HasInfraLabel(n) || cluster.IsStorage(n) || cluster.IsWindows(n)
		})
	})
	slices.SortStableFunc(candidates, func(a, b *nodepool.NodePool) int {
		return cmp.Or(trueFirst(!a.IsSpot(), !b.IsSpot()),
			cmp.Compare(len(a.Spec.NodeLabels)+len(a.Spec.Taints), len(b.Spec.NodeLabels)+len(b.Spec.Taints)),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	})
	if len(p.Machines.From) > 0 {
		candidates = nil
	}
	for _, name := range p.Machines.From {
		np, found := lists.Find(all, func(np *nodepool.NodePool) bool { return np.Name == name })
		if !found {
			return nil, fmt.Errorf("machines.from: there is no NodePool %q%s", name, phrase.DidYouMean(name, phrase.Names(all)))
		}
		candidates = append(candidates, np)
	}
	// The pool's own NodePools are last, for a zone whose workers are gone.
	candidates = append(candidates, lists.Map(p.NodePools, func(np NodePool) *nodepool.NodePool { return np.Existing })...)

	sources := map[string]*nodepool.NodePool{}
	for _, np := range candidates {
		if zone := np.Zone(all); sources[zone] == nil && p.wantsZone(zone) {
			if err := np.CheckPlatform(); err != nil {
				return nil, err
			}
			sources[zone] = np
		}
	}
	for _, zone := range p.Machines.Zones {
		if sources[zone] == nil {
			return nil, fmt.Errorf("machines.zones: zone %q has no NodePool of workers to clone", zone)
		}
	}
	if len(sources) == 0 {
		return nil, errors.New("no NodePool has only plain Linux workers; name the NodePool to clone in machines.from")
	}
	return sources, nil
}

// spreadNodePools adds NodePools, or marks some as surplus, until the pool has the wanted number of nodes in balanced zones.
func (r *resolver) spreadNodePools(p *Pool, sources map[string]*nodepool.NodePool) {
	zones := slices.SortedFunc(maps.Keys(sources), func(a, b string) int {
		return cmp.Or(trueFirst(slices.Contains(r.volumeZones, a), slices.Contains(r.volumeZones, b)), cmp.Compare(a, b))
	})
	nodesIn, total := map[string]int32{}, int32(0)
	for i := range p.NodePools {
		if np := &p.NodePools[i]; np.Successor == nil {
			if np.Surplus = !p.wantsZone(np.Zone); !np.Surplus {
				nodesIn[np.Zone], total = nodesIn[np.Zone]+np.Nodes, total+np.Nodes
			}
		}
	}
	wanted := ptr.Deref(p.Machines.Replicas, DefaultReplicas)
	if p.Machines.Autoscale != nil {
		wanted = p.Machines.Autoscale.Min
	}
	byNodes := func(a, b string) int { return cmp.Compare(nodesIn[a], nodesIn[b]) }
	lacksNamedZone := func() bool {
		return len(p.Machines.Zones) > 0 && len(zones) <= int(wanted) && nodesIn[slices.MinFunc(zones, byNodes)] == 0
	}
	for ; total < wanted || lacksNamedZone(); total++ {
		zone := slices.MinFunc(zones, byNodes)
		taken := append(phrase.Names(r.s.Objects(cluster.NodePools)), p.NodePoolNames()...)
		name := NextNodePoolName(sources[zone].Spec.ClusterName, p.Name, zone, taken)
		p.NodePools = append(p.NodePools, NodePool{Name: name, Zone: zone, Source: sources[zone], Nodes: 1})
		nodesIn[zone]++
	}
	// Nodes are removed only if the layout gives their number.
	for p.Machines.Replicas != nil || p.Machines.Autoscale != nil {
		var removable []*NodePool
		for i := range p.NodePools {
			if np := &p.NodePools[i]; np.Stays() && np.Existing != nil && total-np.Nodes >= wanted && total > wanted {
				removable = append(removable, np)
			}
		}
		if len(removable) == 0 {
			return
		}
		np := slices.MinFunc(removable, func(a, b *NodePool) int {
			return cmp.Or(byNodes(b.Zone, a.Zone), cmp.Compare(slices.Index(zones, b.Zone), slices.Index(zones, a.Zone)),
				trueFirst(isOutOfService(a.Existing), isOutOfService(b.Existing)), cmp.Compare(b.Name, a.Name))
		})
		np.Surplus, nodesIn[np.Zone], total = true, nodesIn[np.Zone]-np.Nodes, total-np.Nodes
	}
}

// spreadMax divides an autoscaled pool's max among its NodePools. None gets less than the nodes that it has, because HyperShift
// would then choose a node to remove. A later run lowers the bound, once the autoscaler has removed that node.
func spreadMax(p *Pool) {
	if p.Machines.Autoscale == nil {
		return
	}
	var shares []*Bounds
	var floor int32
	for _, np := range lists.Filter(p.NodePools, NodePool.Stays) {
		share := &Bounds{Min: np.Nodes}
		if np.Existing != nil && np.Existing.Spec.AutoScaling != nil {
			share.Min, share.Max = max(np.Nodes, np.Existing.NodeCount()), np.Existing.Spec.AutoScaling.Max
		}
		shares, floor = append(shares, share), floor+share.Min
	}
	balance(shares, max(p.Machines.Autoscale.Max, floor), func(b *Bounds) *int32 { return &b.Max }, func(b *Bounds) int32 { return b.Min })
	for i := range p.NodePools {
		if np := &p.NodePools[i]; np.Stays() {
			np.Max, shares = shares[0].Max, shares[1:]
		}
	}
}

// isOutOfService reports whether a NodePool has no node that takes pods. That includes one whose drain has begun.
func isOutOfService(np *nodepool.NodePool) bool {
	return !slices.ContainsFunc(np.Nodes, func(n *corev1.Node) bool { return cluster.NodeReady(n) && !n.Spec.Unschedulable })
}

// NodePoolNames returns the names of the pool's NodePools.
func (p *Pool) NodePoolNames() []string {
	return lists.Map(p.NodePools, func(np NodePool) string { return np.Name })
}
