package planner

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// externalTasks lists, for each router whose load balancer the cluster does not manage, the backends to add and to remove.
func externalTasks(p *plan.Plan) (tasks []plan.ExternalTask) {
	if len(p.Steps())+len(p.Deferred) == 0 {
		return nil
	}
	afterwards := component.Instances(p.After, p.Layout.Components)
	for _, in := range component.Instances(p.Before, p.Layout.Components) {
		moved, found := lists.Find(afterwards, func(other component.Instance) bool { return other.Name == in.Name })
		if in.Disruption.LoadBalancer == nil || !found {
			continue
		}
		old, wasPinned := routerNodes(p.Before, in)
		next, _ := routerNodes(p.After, moved)
		isIn := func(nodes []*corev1.Node, n *corev1.Node) bool { return slices.Contains(phrase.Names(nodes), n.Name) }
		if slices.Equal(phrase.Names(old), phrase.Names(next)) {
			continue
		}
		// A load balancer is assumed to have every node of a pinned router. Otherwise only a node with a router pod is certain.
		isBackend := func(n *corev1.Node) bool {
			return isIn(old, n) && (wasPinned || slices.ContainsFunc(in.Workloads(p.Before), func(w cluster.Workload) bool {
				return slices.ContainsFunc(cluster.ActivePods(p.Before, w.Ref()), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == n.Name })
			}))
		}
		if added := lists.Filter(next, func(n *corev1.Node) bool { return !isBackend(n) }); len(added) > 0 {
			tasks = append(tasks, loadBalancerTask(p.Before, in, plan.Before, added))
		}
		if removed := lists.Filter(old, func(n *corev1.Node) bool { return !isIn(next, n) }); len(removed) > 0 {
			tasks = append(tasks, loadBalancerTask(p.Before, in, plan.After, removed))
		}
	}
	return tasks
}

// routerNodes returns the nodes on which a router may run, and whether it is pinned to infra nodes.
func routerNodes(s *cluster.Snapshot, router component.Instance) (nodes []*corev1.Node, isPinned bool) {
	spec := &corev1.PodSpec{NodeSelector: labels.Set{cluster.WorkerRole: ""}}
	if workloads := router.Workloads(s); len(workloads) > 0 {
		spec = &workloads[0].Template.Spec
	} else if placements, err := router.Placements(); err == nil && len(placements) > 0 && placements[0].Selector != nil {
		spec.NodeSelector, spec.Tolerations = placements[0].Selector, placements[0].Tolerations
	}
	return s.NodesWhere(func(n *corev1.Node) bool {
		return cluster.Selects(spec, n) && len(cluster.Untolerated(n.Spec.Taints, spec.Tolerations)) == 0
	}), component.Placement{Selector: spec.NodeSelector}.PinnedToInfra()
}

func loadBalancerTask(s *cluster.Snapshot, router component.Instance, when plan.When, nodes []*corev1.Node) plan.ExternalTask {
	lb := router.Disruption.LoadBalancer
	task := plan.ExternalTask{
		When: when, Type: "load-balancer", Component: router.Name, Backends: []plan.Backend{},
		Ports: append([]int32{}, lb.Ports...), HealthCheckPort: lb.HealthCheckPort, Service: lb.Service,
	}
	for _, n := range nodes {
		if s.Node(n.Name) == nil {
			task.NewMachines++
			continue
		}
		ip, _ := lists.Find(n.Status.Addresses, func(a corev1.NodeAddress) bool { return a.Type == corev1.NodeInternalIP })
		task.Backends = append(task.Backends, plan.Backend{Node: n.Name, Address: ip.Address})
	}
	names := lists.Map(task.Backends, func(b plan.Backend) string {
		if b.Address == "" {
			return b.Node
		}
		return fmt.Sprintf("%s (%s)", b.Address, b.Node)
	})
	if task.NewMachines > 0 {
		names = append(names, phrase.Count(task.NewMachines, "new machine"))
	}
	if when == plan.Before {
		task.Action, task.Summary = "add", fmt.Sprintf("Add %s to the load balancer of %s, on %s.", phrase.List(names), router.Name, lb)
	} else {
		task.Action, task.Summary = "remove", fmt.Sprintf("Remove %s from the load balancer of %s, on %s.", phrase.List(names), router.Name, lb)
	}
	return task
}
