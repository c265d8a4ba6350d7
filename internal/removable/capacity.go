package removable

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/filter"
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

// capacity compares totals. It goes by measured use where that is higher than the requests, which are all that the forecast knows.
type capacity struct {
	workers      []*corev1.Node
	used, offers map[*corev1.Node]load
	// demand also has the pods that wait for a node, and those of workers that are out of service.
	demand     load
	minWorkers int
}

func newCapacity(s *cluster.Snapshot) *capacity {
	c := &capacity{workers: s.NodesWhere(takesApplications), used: map[*corev1.Node]load{}, offers: map[*corev1.Node]load{}, minWorkers: 2}
	if s.Topology().Service == cluster.ARO {
		c.minWorkers = 3 // ARO's support policy requires three workers.
	}
	for _, n := range c.workers {
		c.used[n] = loadOf(s, n)
		agents := len(s.PodsOn(n.Name)) - c.used[n].pods
		c.offers[n] = load{sizing.Allocatable(n).Minus(sizing.OfNodeAgents(s, n.Name)), int(n.Status.Allocatable.Pods().Value()) - agents}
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

// leastLoadedFirst orders the workers so that the zones end up even: the next worker is from the zone that has the most left.
func (c *capacity) leastLoadedFirst() []*corev1.Node {
	left := map[*corev1.Node]int{}
	byLoad := slices.SortedStableFunc(slices.Values(c.workers), func(a, b *corev1.Node) int { return compareLoad(c.used[a], c.used[b]) })
	for _, zone := range lists.GroupBy(byLoad, cluster.Zone) {
		for i, n := range zone {
			left[n] = len(zone) - i
		}
	}
	slices.SortStableFunc(byLoad, func(a, b *corev1.Node) int { return cmp.Compare(left[b], left[a]) })
	return byLoad
}

// choose adds to the given workers every candidate that the others can make up for.
func (c *capacity) choose(given, candidates []*corev1.Node) []*corev1.Node {
	chosen := slices.Clone(given)
	for _, n := range candidates {
		if more := append(chosen, n); c.allows(more) {
			chosen = more
		}
	}
	return chosen
}

// allows reports whether the other workers could hold all pods while the largest of them is drained. Each zone keeps a worker,
// for the volumes of workloads that are scaled to zero.
func (c *capacity) allows(removed []*corev1.Node) bool {
	isRemoved := sets.New(removed...)
	remaining := filter.Where(c.workers, func(n *corev1.Node) bool { return !isRemoved.Has(n) })
	if len(remaining) < c.minWorkers || len(cluster.Zones(remaining)) < len(cluster.Zones(c.workers)) {
		return false
	}
	var total, largest load
	for _, n := range remaining {
		total, largest = total.plus(c.offers[n]), load{largest.Max(c.offers[n].Amount), max(largest.pods, c.offers[n].pods)}
	}
	return c.demand.FitsIn(total.Minus(largest.Amount).Times(maxFill)) && float64(c.demand.pods) <= float64(total.pods-largest.pods)*maxFill
}
