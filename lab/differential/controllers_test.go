package differential_test

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/infranodes/oc-infra/internal/forecast/scenario"
)

// controller follows the rules of the Deployment or StatefulSet controller. A pod counts as Ready once it is bound.
type controller struct {
	scenario.Change
	evict bool
	// old and placed hold the bound pods of each revision, by their index.
	old, placed map[int]*corev1.Pod
}

func newController(change scenario.Change, evict bool) *controller {
	c := &controller{Change: change, evict: evict, old: map[int]*corev1.Pod{}, placed: map[int]*corev1.Pod{}}
	maps.Insert(c.old, slices.All(change.Running))
	return c
}

// pod returns the new pod of an index.
func (c *controller) pod(i int) *corev1.Pod {
	if c.evict {
		return scenario.Pod(c.Workload, c.Running[0].Labels[appsv1.DefaultDeploymentUniqueLabelKey], i)
	}
	return scenario.Pod(c.Workload, "new", i)
}

// possibleEvents returns what the controller may do next.
func (c *controller) possibleEvents() (events []event) {
	stop, start := c.sync()
	for _, i := range stop {
		events = append(events, event{c, i, true})
	}
	for _, i := range start {
		events = append(events, event{c, i, false})
	}
	return events
}

// sync returns the indexes of the old pods that may be deleted next, and of the new pods that wait for a node.
func (c *controller) sync() (stop, start []int) {
	old, replicas := slices.Sorted(maps.Keys(c.old)), c.Workload.Replicas
	var missing []int
	for i := range replicas {
		if c.placed[i] == nil {
			missing = append(missing, i)
		}
	}
	d, ok := c.Workload.Object.(*appsv1.Deployment)
	if !ok {
		return c.syncStatefulSet(old, missing)
	}
	// A Deployment's pods are identical, so the scheduler's answer for one pod applies to the others.
	missing = missing[:min(1, len(missing))]
	if c.evict || d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		if len(old) > 0 {
			return old, nil
		}
		return nil, missing
	}
	surge, _ := intstr.GetScaledValueFromIntOrPercent(d.Spec.Strategy.RollingUpdate.MaxSurge, replicas, true)
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(d.Spec.Strategy.RollingUpdate.MaxUnavailable, replicas, false)
	if surge == 0 && unavailable == 0 {
		unavailable = 1
	}
	ready := len(c.old) + len(c.placed)
	if ready > replicas-unavailable {
		stop = old
	}
	if ready < replicas+surge {
		start = missing
	}
	return stop, start
}

func (c *controller) syncStatefulSet(old, missing []int) (stop, start []int) {
	absent := slices.DeleteFunc(missing, func(i int) bool { return c.old[i] != nil })
	if len(absent) > 0 && c.Workload.Object.(*appsv1.StatefulSet).Spec.PodManagementPolicy == appsv1.OrderedReadyPodManagement {
		return nil, absent[:1]
	}
	// The update works down from the highest ordinal, and waits at any pod that is not Ready.
	if last := len(old) - 1; last >= 0 && (len(absent) == 0 || slices.Max(absent) < old[last]) {
		return old[last:], absent
	}
	return nil, absent
}
