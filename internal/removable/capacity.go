package removable

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/sizing"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// maxFill is how full the remaining workers may be while one of them is drained. Pods never pack without gaps.
const maxFill = 0.85

// load is what pods need, or what a node offers.
type load struct {
	sizing.Amount
	pods int
}

func (l load) plus(other load) load { return load{l.Plus(other.Amount), l.pods + other.pods} }

func compareLoad(a, b load) int {
	return cmp.Or(cmp.Compare(a.Memory, b.Memory), cmp.Compare(a.MilliCPU, b.MilliCPU), cmp.Compare(a.pods, b.pods))
}

// loadOf adds up the pods that would need another node.
func loadOf(s *cluster.Snapshot, n *corev1.Node) (sum load) {
	for _, pod := range drain.Pods(s, n.Name) {
		sum = sum.plus(load{sizing.OfPod(s, pod), 1})
	}
	return sum
}

// capacity checks whether the remaining workers have enough CPU, memory and pod slots in total. Unlike the forecast, it counts a
// pod's measured use where that is higher than its requests.
type capacity struct {
	workers []*corev1.Node
	// used is the load of the pods that a drain would evict, and available is what a worker has for such pods.
	used, available map[*corev1.Node]load
	// largestPod has the most CPU and the most memory that any one pod of a worker needs.
	largestPod map[*corev1.Node]sizing.Amount
	// groups are sets of workers of which at least one must remain.
	groups [][]*corev1.Node
	// demand is the sum of used, plus the pods that wait for a node and the pods of workers that are out of service.
	demand     load
	minWorkers int
}

func newCapacity(s *cluster.Snapshot) *capacity {
	workers := s.NodesWhere(takesApplications)
	c := &capacity{
		workers: workers, groups: neededGroups(s, workers), minWorkers: 2,
		used: map[*corev1.Node]load{}, available: map[*corev1.Node]load{}, largestPod: map[*corev1.Node]sizing.Amount{},
	}
	if s.Topology().Service == cluster.ARO {
		c.minWorkers = 3 // ARO's support policy requires three workers.
	}
	for _, n := range c.workers {
		for _, pod := range drain.Pods(s, n.Name) {
			needs := sizing.OfPod(s, pod)
			c.used[n] = c.used[n].plus(load{needs, 1})
			c.largestPod[n] = c.largestPod[n].Max(needs)
		}
		agents := len(s.PodsOn(n.Name)) - c.used[n].pods
		c.available[n] = load{sizing.Allocatable(n).Minus(sizing.OfNodeAgents(s, n.Name)), int(n.Status.Allocatable.Pods().Value()) - agents}
		c.demand = c.demand.plus(c.used[n])
	}
	for _, n := range s.NodesWhere(func(n *corev1.Node) bool {
		return subscription.IsWorker(n) && (!cluster.NodeReady(n) || n.Spec.Unschedulable)
	}) {
		c.demand = c.demand.plus(loadOf(s, n))
	}
	for _, pod := range s.Pods() {
		if pod.Spec.NodeName == "" && drain.Evicts(pod) {
			c.demand = c.demand.plus(load{sizing.OfPod(s, pod), 1})
		}
	}
	return c
}

// HasRoom reports whether the workers, without the removed ones, have the CPU and memory for all their pods while one is drained.
func HasRoom(s *cluster.Snapshot, removed []string) bool {
	c := newCapacity(s)
	return c.allows(lists.Filter(c.workers, func(n *corev1.Node) bool { return slices.Contains(removed, n.Name) }))
}

// removalOrder returns the workers in the order in which to remove them. The next worker is the least loaded one of the zone
// that has the most workers left, so that the zones end up even.
func (c *capacity) removalOrder() []*corev1.Node {
	leftInZone := map[*corev1.Node]int{}
	byLoad := slices.SortedStableFunc(slices.Values(c.workers), func(a, b *corev1.Node) int { return compareLoad(c.used[a], c.used[b]) })
	for _, zone := range lists.GroupBy(byLoad, cluster.Zone) {
		for i, n := range zone {
			leftInZone[n] = len(zone) - i
		}
	}
	slices.SortStableFunc(byLoad, func(a, b *corev1.Node) int { return cmp.Compare(leftInZone[b], leftInZone[a]) })
	return byLoad
}

// choose returns the required workers, followed by as many candidates as the capacity of the remaining workers allows.
func (c *capacity) choose(required, candidates []*corev1.Node) []*corev1.Node {
	chosen := slices.Clone(required)
	for _, n := range candidates {
		if c.allows(append(chosen, n)) {
			chosen = append(chosen, n)
		}
	}
	return chosen
}

// allows reports whether the other workers could hold all pods while the largest of them is drained.
func (c *capacity) allows(removed []*corev1.Node) bool {
	isRemoved := sets.New(removed...)
	remaining := lists.Filter(c.workers, func(n *corev1.Node) bool { return !isRemoved.Has(n) })
	var largestPod sizing.Amount
	for _, n := range removed {
		largestPod = largestPod.Max(c.largestPod[n])
	}
	hasRoom := func(n *corev1.Node) bool { return largestPod.FitsIn(c.available[n].Minus(c.used[n].Amount)) }
	isEmptied := func(group []*corev1.Node) bool { return isRemoved.HasAll(group...) }
	if len(remaining) < c.minWorkers || !slices.ContainsFunc(remaining, hasRoom) || slices.ContainsFunc(c.groups, isEmptied) {
		return false
	}
	var total, largest load
	for _, n := range remaining {
		total = total.plus(c.available[n])
		largest = load{largest.Max(c.available[n].Amount), max(largest.pods, c.available[n].pods)}
	}
	return c.demand.FitsIn(total.Minus(largest.Amount).Times(maxFill)) && float64(c.demand.pods) <= float64(total.pods-largest.pods)*maxFill
}

// neededGroups returns the sets of workers of which one must remain, because a pod may need it later: the workers of each zone,
// for its volumes; those with each resource, such as a GPU; and those that each workload selects.
func neededGroups(s *cluster.Snapshot, workers []*corev1.Node) [][]*corev1.Node {
	groups := map[string][]*corev1.Node{}
	for _, n := range workers {
		groups["zone "+cluster.Zone(n)] = append(groups["zone "+cluster.Zone(n)], n)
		for name, amount := range n.Status.Allocatable {
			if key := "resource " + string(name); !amount.IsZero() {
				groups[key] = append(groups[key], n)
			}
		}
	}
	for _, o := range lists.FlatMap([]cluster.Kind{cluster.Deployments, cluster.StatefulSets, cluster.DaemonSets, cluster.CronJobs}, s.Objects) {
		w, ok := cluster.AsWorkload(o)
		if !ok {
			continue
		}
		spec := &w.Template.Spec
		key := fmt.Sprint("selector ", spec.NodeSelector, ptr.Deref(spec.Affinity, corev1.Affinity{}).NodeAffinity)
		if _, known := groups[key]; !known {
			required := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: *spec})
			groups[key] = lists.Filter(workers, func(n *corev1.Node) bool {
				matches, _ := required.Match(n) // An invalid term matches no node.
				return matches
			})
		}
	}
	return lists.Filter(slices.Collect(maps.Values(groups)), func(group []*corev1.Node) bool { return len(group) > 0 })
}
