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
// NodePool is the only way to remove the very node that oc-infra has checked for data and drained.
type NodePool struct {
	Name, Zone string
	// Existing is nil for a NodePool that is yet to be cloned from Source.
	Existing, Source *nodepool.NodePool
	// Successor is the NodePool that an earlier run created to take this one's place, or nil.
	Successor *nodepool.NodePool
	// Surplus is true if the layout does not need this NodePool.
	Surplus bool
	// Nodes is the NodePool's wanted replicas or, if it is to be autoscaled, its minimum. Max is 0 unless it is to be autoscaled.
	Nodes, Max int32
}

// StaysInPool reports whether the NodePool is neither surplus nor being replaced.
func (np NodePool) StaysInPool() bool { return !np.Surplus && np.Successor == nil }

// SuccessorOf returns the NodePool that was created to take the place of another, or nil.
func SuccessorOf(old *nodepool.NodePool, all []*nodepool.NodePool) *nodepool.NodePool {
	successor, _ := lists.Find(all, func(np *nodepool.NodePool) bool {
		return IsCreated(np) && np.DeletionTimestamp == nil && np.Annotations[v1alpha1.ReplacingAnnotation] == old.Name
	})
	return successor
}

// NextNodePoolName returns a name of the form CLUSTER-POOL-ZONE-NUMBER. The number is one more than the highest in use, and not
// the first free one, so that the name stays the same while a run deletes older NodePools.
func NextNodePoolName(hostedCluster, pool, zone string, taken []string) string {
	prefix := hostedCluster + "-" + pool + "-"
	if zone != "" {
		prefix += strings.ToLower(zone) + "-"
	}
	highest := 0
	for _, name := range taken {
		if number, err := strconv.Atoi(strings.TrimPrefix(name, prefix)); err == nil && strings.HasPrefix(name, prefix) {
			highest = max(highest, number)
		}
	}
	return prefix + strconv.Itoa(highest+1)
}

// chooseNodePools chooses the NodePools of a pool with `machines`. If no NodePool was read from the management cluster, the
// pool consists of the infra nodes that exist.
func (r *resolver) chooseNodePools(p *Pool) error {
	all, err := nodepool.List(r.snapshot)
	switch {
	case err != nil:
		return err
	case len(all) == 0 && len(r.snapshot.Objects(cluster.NodePools)) > 0:
		return errors.New("no node of this cluster belongs to the NodePools that were read; check their namespace and spec.clusterName")
	case len(all) == 0:
		if found, err := r.discover(p); found || err != nil {
			return err
		}
		return &NoMachinesError{"the control plane is hosted, so nodes come from NodePools on the management cluster"}
	}
	for _, np := range all {
		// If its record is damaged, a NodePool belongs to the pool whose name is part of its own name.
		isOwn := RecordedPoolName(np) == p.Name || RecordedPoolName(np) == "" && strings.HasPrefix(np.Name, np.Spec.ClusterName+"-"+p.Name+"-")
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
	sources, err := nodePoolsToClone(p, all)
	if err != nil {
		return err
	}
	r.spreadNodePools(p, sources)
	spreadMax(p)
	return nil
}

// nodePoolsToClone returns the NodePool to clone for each zone: one in machines.from, or else the best NodePool of plain workers.
func nodePoolsToClone(p *Pool, all []*nodepool.NodePool) (map[string]*nodepool.NodePool, error) {
	var candidates []*nodepool.NodePool
	for _, name := range p.Machines.From {
		np, found := lists.Find(all, func(np *nodepool.NodePool) bool { return np.Name == name })
		if !found {
			return nil, fmt.Errorf("machines.from: there is no NodePool %q%s", name, phrase.DidYouMean(name, phrase.Names(all)))
		}
		candidates = append(candidates, np)
	}
	if len(p.Machines.From) == 0 {
		candidates = workerNodePools(all)
	}
	// The pool's own NodePools come last, so that they are cloned only in a zone that no longer has a NodePool of workers.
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

// workerNodePools returns the NodePools whose nodes are all plain Linux workers, with the best one to clone first. It prefers
// NodePools that use no spot instances, then those with the fewest labels and taints, and then the oldest.
func workerNodePools(all []*nodepool.NodePool) []*nodepool.NodePool {
	isSpecial := func(n *corev1.Node) bool {
		return cluster.HasInfraLabel(n) || cluster.IsStorage(n) || cluster.IsWindows(n)
	}
	workers := lists.Filter(all, func(np *nodepool.NodePool) bool {
		return np.DeletionTimestamp == nil && len(np.Nodes) > 0 && !slices.ContainsFunc(np.Nodes, isSpecial)
	})
	slices.SortStableFunc(workers, func(a, b *nodepool.NodePool) int {
		return cmp.Or(
			trueFirst(!a.IsSpot(), !b.IsSpot()),
			cmp.Compare(len(a.Spec.NodeLabels)+len(a.Spec.Taints), len(b.Spec.NodeLabels)+len(b.Spec.Taints)),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		)
	})
	return workers
}

// spreadNodePools adds NodePools, or marks some as surplus, until the pool has the wanted number of nodes in balanced zones.
func (r *resolver) spreadNodePools(p *Pool, sources map[string]*nodepool.NodePool) {
	// Earlier zones get nodes first and lose them last.
	zones := slices.SortedFunc(maps.Keys(sources), func(a, b string) int {
		return cmp.Or(trueFirst(slices.Contains(r.volumeZones, a), slices.Contains(r.volumeZones, b)), cmp.Compare(a, b))
	})
	for i := range p.NodePools {
		np := &p.NodePools[i]
		np.Surplus = np.Successor == nil && !p.wantsZone(np.Zone)
	}
	wanted := ptr.Deref(p.Machines.Replicas, DefaultReplicas)
	if p.Machines.Autoscale != nil {
		wanted = p.Machines.Autoscale.Min
	}
	r.addNodePools(p, wanted, zones, sources)
	// Nodes are removed only if the layout gives their number.
	if p.Machines.Replicas != nil || p.Machines.Autoscale != nil {
		markSurplusNodePools(p, wanted, zones)
	}
}

// countKeptNodes counts the nodes of the pool's NodePools that are neither surplus nor being replaced.
func (p *Pool) countKeptNodes() (byZone map[string]int32, total int32) {
	byZone = map[string]int32{}
	for _, np := range lists.Filter(p.NodePools, NodePool.StaysInPool) {
		byZone[np.Zone] += np.Nodes
		total += np.Nodes
	}
	return byZone, total
}

// addNodePools adds a NodePool of one node to the zone with the fewest nodes, until the pool has the wanted number of nodes.
// Each zone that the layout names also gets a node, if that number is high enough.
func (r *resolver) addNodePools(p *Pool, wanted int32, zones []string, sources map[string]*nodepool.NodePool) {
	nodesIn, total := p.countKeptNodes()
	everyZoneNeedsNode := len(p.Machines.Zones) > 0 && len(zones) <= int(wanted)
	for {
		zone := slices.MinFunc(zones, func(a, b string) int { return cmp.Compare(nodesIn[a], nodesIn[b]) })
		zoneLacksNode := everyZoneNeedsNode && nodesIn[zone] == 0
		if total >= wanted && !zoneLacksNode {
			return
		}
		taken := append(phrase.Names(r.snapshot.Objects(cluster.NodePools)), p.NodePoolNames()...)
		name := NextNodePoolName(sources[zone].Spec.ClusterName, p.Name, zone, taken)
		p.NodePools = append(p.NodePools, NodePool{Name: name, Zone: zone, Source: sources[zone], Nodes: 1})
		nodesIn[zone]++
		total++
	}
}

// markSurplusNodePools marks existing NodePools as surplus, for as long as the pool keeps the wanted number of nodes.
func markSurplusNodePools(p *Pool, wanted int32, zones []string) {
	nodesIn, total := p.countKeptNodes()
	for total > wanted {
		var removable []*NodePool
		for i := range p.NodePools {
			if np := &p.NodePools[i]; np.StaysInPool() && np.Existing != nil && total-np.Nodes >= wanted {
				removable = append(removable, np)
			}
		}
		if len(removable) == 0 {
			return
		}
		np := slices.MinFunc(removable, func(a, b *NodePool) int {
			return cmp.Or(
				cmp.Compare(nodesIn[b.Zone], nodesIn[a.Zone]), // The zone with the most nodes loses one first.
				cmp.Compare(slices.Index(zones, b.Zone), slices.Index(zones, a.Zone)),
				trueFirst(isOutOfService(a.Existing), isOutOfService(b.Existing)),
				cmp.Compare(b.Name, a.Name),
			)
		})
		np.Surplus = true
		nodesIn[np.Zone] -= np.Nodes
		total -= np.Nodes
	}
}

// spreadMax divides an autoscaled pool's max among its NodePools. No NodePool gets a max below its current number of nodes,
// because HyperShift would then choose a node to remove. A later run lowers the max, once the autoscaler has removed a node.
func spreadMax(p *Pool) {
	if p.Machines.Autoscale == nil {
		return
	}
	var kept []*NodePool
	var shares []*Bounds
	var sumOfMins int32
	for i := range p.NodePools {
		np := &p.NodePools[i]
		if !np.StaysInPool() {
			continue
		}
		share := &Bounds{Min: np.Nodes}
		if np.Existing != nil && np.Existing.Spec.AutoScaling != nil {
			share.Min = max(np.Nodes, np.Existing.NodeCount())
			share.Max = np.Existing.Spec.AutoScaling.Max
		}
		kept = append(kept, np)
		shares = append(shares, share)
		sumOfMins += share.Min
	}
	balance(shares, max(p.Machines.Autoscale.Max, sumOfMins), maxField, func(b *Bounds) int32 { return b.Min })
	for i, np := range kept {
		np.Max = shares[i].Max
	}
}

// isOutOfService reports whether none of a NodePool's nodes takes pods, as when an interrupted run has cordoned them.
func isOutOfService(np *nodepool.NodePool) bool {
	return !slices.ContainsFunc(np.Nodes, func(n *corev1.Node) bool { return cluster.NodeReady(n) && !n.Spec.Unschedulable })
}

// NodePoolNames returns the names of the pool's NodePools.
func (p *Pool) NodePoolNames() []string {
	return lists.Map(p.NodePools, func(np NodePool) string { return np.Name })
}
