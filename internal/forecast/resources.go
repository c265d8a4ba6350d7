package forecast

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// resourceTable gives an index to each resource name that the simulation has seen.
type resourceTable []corev1.ResourceName

// These are the indexes of the first resources in every resourceTable.
const (
	cpu = iota
	memory
	podCount
)

// quantities is a ResourceList as a slice indexed by the resourceTable, which is faster to add up than a map.
// Missing entries are zero. CPU is in millicores.
type quantities []int64

func (q quantities) at(resource int) int64 {
	if resource < len(q) {
		return q[resource]
	}
	return 0
}

// add adds other to q, or subtracts it if sign is -1.
func (q *quantities) add(other quantities, sign int64) {
	for len(*q) < len(other) {
		*q = append(*q, 0)
	}
	for resource, amount := range other {
		(*q)[resource] += amount * sign
	}
}

// excessOver returns by how much q exceeds other in each resource, or 0 where it does not.
func (q quantities) excessOver(other quantities) quantities {
	excess := make(quantities, len(q))
	for resource := range q {
		excess[resource] = max(0, q[resource]-other.at(resource))
	}
	return excess
}

// sum adds up resource lists, and adds the resource names that are new to the table.
func (t *resourceTable) sum(resourceLists ...corev1.ResourceList) quantities {
	total := make(quantities, len(*t))
	for _, list := range resourceLists {
		for name, quantity := range list {
			if !slices.Contains(*t, name) {
				// The names are sorted so that messages list resources in the same order on every run.
				*t = lists.AppendUnique(*t, slices.Sorted(maps.Keys(list))...)
				total = append(total, make(quantities, len(*t)-len(total))...)
			}
			if i := slices.Index(*t, name); i == cpu {
				total[i] += quantity.MilliValue()
			} else {
				total[i] += quantity.Value()
			}
		}
	}
	return total
}

// requestsCache adds up the requests of pods. The pods of a workload share one slice of containers, which is added up only once.
type requestsCache struct {
	table        *resourceTable
	byContainers map[containersKey]quantities
}

// containersKey identifies a slice of containers by its memory.
type containersKey struct {
	first  *corev1.Container
	length int
}

// podRequests returns the requests of a pod, with a pod count of 1. The caller must not change the result.
func (c *requestsCache) podRequests(spec *corev1.PodSpec) quantities {
	addUp := func() quantities {
		total := c.table.sum(slices.Collect(cluster.Requests(spec))...)
		total[podCount] = 1
		return total
	}
	if len(spec.Containers) == 0 || len(spec.InitContainers) > 0 || spec.Overhead != nil || spec.Resources != nil {
		return addUp()
	}
	key := containersKey{first: &spec.Containers[0], length: len(spec.Containers)}
	if c.byContainers[key] == nil {
		c.byContainers[key] = addUp()
	}
	return c.byContainers[key]
}

// formatQuantity formats an amount for a message. It rounds large amounts down to whole mebibytes.
func formatQuantity(resourceIndex int, amount int64) string {
	if resourceIndex == cpu {
		return resource.NewMilliQuantity(amount, resource.DecimalSI).String()
	}
	const mebibyte = 1 << 20
	if amount >= mebibyte {
		amount -= amount % mebibyte
	}
	return resource.NewQuantity(amount, resource.BinarySI).String()
}
