package adoption

import (
	"cmp"
	"slices"

	"github.com/infranodes/oc-infra/internal/lists"
)

// maxChoices limits the choices that are planned for each number of nodes, because a plan is slow on a large cluster.
const maxChoices = 6

// choices returns the distinct sets of count workers to make a plan for, the best first.
func choices(workers []*worker, count int, volumeZones []string) [][]*worker {
	var found [][]*worker
	add := func(choice []*worker) {
		isSame := func(other []*worker) bool { return slices.Equal(namesOf(other), namesOf(choice)) }
		if choice != nil && len(found) < maxChoices && !slices.ContainsFunc(found, isSame) {
			found = append(found, choice)
		}
	}
	leastDisruptive := pick(workers, count, volumeZones, leastDisruptiveFirst, nil)
	add(leastDisruptive)
	// The components may need larger nodes.
	add(pick(workers, count, volumeZones, largestFirst, nil))
	// The applications may need the large nodes to remain workers.
	add(pick(workers, count, volumeZones, smallestFirst, nil))
	// A single node may be what blocks the plan.
	for _, excluded := range leastDisruptive {
		add(pick(workers, count, volumeZones, leastDisruptiveFirst, excluded))
	}
	return found
}

func leastDisruptiveFirst(a, b *worker) int {
	return cmp.Or(
		cmp.Compare(a.podsWithData, b.podsWithData),
		cmp.Compare(a.applicationPods, b.applicationPods),
		compareSize(b, a),
		cmp.Compare(a.name, b.name),
	)
}

func largestFirst(a, b *worker) int { return cmp.Or(compareSize(b, a), leastDisruptiveFirst(a, b)) }

func smallestFirst(a, b *worker) int { return cmp.Or(compareSize(a, b), leastDisruptiveFirst(a, b)) }

func compareSize(a, b *worker) int {
	return cmp.Or(cmp.Compare(a.memory, b.memory), cmp.Compare(a.cpus, b.cpus))
}

// pick chooses count suitable workers other than excluded, which may be nil. It spreads them over the zones, starting with
// the zones of the components' volumes, and uses order to break ties. It returns nil if there are too few workers.
func pick(workers []*worker, count int, volumeZones []string, order func(a, b *worker) int, excluded *worker) []*worker {
	// remaining and remainingInZone count the workers on which applications can still run.
	remaining := 0
	remainingInZone := map[string]int{}
	for _, w := range workers {
		if w.acceptsApplications {
			remaining++
			remainingInZone[w.zone]++
		}
	}
	chosenInZone := map[string]int{}
	zoneRank := func(w *worker) int { // The lowest rank is chosen first.
		if chosenInZone[w.zone] == 0 && slices.Contains(volumeZones, w.zone) {
			return -1
		}
		return chosenInZone[w.zone]
	}
	var chosen []*worker
	for range count {
		candidates := lists.Filter(workers, func(w *worker) bool {
			// Applications need one worker in the cluster, and one in each zone that has their volumes.
			neededByApplications := remaining == 1 || w.zoneHasApplicationVolume && remainingInZone[w.zone] == 1
			return w.isSuitable() && w != excluded && !neededByApplications && !slices.Contains(chosen, w)
		})
		if len(candidates) == 0 {
			return nil
		}
		best := slices.MinFunc(candidates, func(a, b *worker) int { return cmp.Or(cmp.Compare(zoneRank(a), zoneRank(b)), order(a, b)) })
		chosen = append(chosen, best)
		chosenInZone[best.zone]++
		remainingInZone[best.zone]--
		remaining--
	}
	return chosen
}

func namesOf(workers []*worker) []string {
	return slices.Sorted(slices.Values(lists.Map(workers, func(w *worker) string { return w.name })))
}
