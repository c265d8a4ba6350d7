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
func externalTasks(p *plan.Plan) []plan.ExternalTask {
	if len(p.Steps()) == 0 && len(p.Deferred) == 0 {
		return nil
	}
	var tasks []plan.ExternalTask
	routers, _ := component.Lookup("router")
	routersAfter := routers.Find(p.After)
	for _, router := range routers.Find(p.Before) {
		routerAfter, found := lists.Find(routersAfter, func(other component.Instance) bool { return other.Name == router.Name })
		if router.Disruption.LoadBalancer == nil || !found {
			continue
		}
		nodesBefore, wasPinned := routerNodes(p.Before, router)
		nodesAfter, _ := routerNodes(p.After, routerAfter)
		if slices.Equal(phrase.Names(nodesBefore), phrase.Names(nodesAfter)) {
			continue
		}
		// The load balancer is assumed to have every node that a pinned router selects. If the router is not pinned, only the
		// nodes that run its pods are certain to be backends.
		backends := nodesBefore
		if !wasPinned {
			backends = lists.Filter(nodesBefore, func(n *corev1.Node) bool { return hasPodOn(p.Before, router, n.Name) })
		}
		if added := nodesNotIn(nodesAfter, backends); len(added) > 0 {
			tasks = append(tasks, loadBalancerTask(p.Before, router, plan.Before, added))
		}
		if removed := nodesNotIn(nodesBefore, nodesAfter); len(removed) > 0 {
			tasks = append(tasks, loadBalancerTask(p.Before, router, plan.After, removed))
		}
	}
	return tasks
}

func hasPodOn(s *cluster.Snapshot, in component.Instance, node string) bool {
	pods := lists.FlatMap(in.Workloads(s), func(w cluster.Workload) []*corev1.Pod { return cluster.ActivePods(s, w.Ref()) })
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node })
}

// nodesNotIn returns the nodes whose names are not among those of excluded.
func nodesNotIn(nodes, excluded []*corev1.Node) []*corev1.Node {
	names := phrase.Names(excluded)
	return lists.Filter(nodes, func(n *corev1.Node) bool { return !slices.Contains(names, n.Name) })
}

// routerNodes returns the nodes on which a router may run, and whether it is pinned to infra nodes.
func routerNodes(s *cluster.Snapshot, router component.Instance) (nodes []*corev1.Node, isPinned bool) {
	spec := &corev1.PodSpec{NodeSelector: labels.Set{cluster.WorkerRole: ""}}
	if workloads := router.Workloads(s); len(workloads) > 0 {
		spec = &workloads[0].Template.Spec
	} else if placements, err := router.Placements(); err == nil && len(placements) > 0 && placements[0].Selector != nil {
		spec.NodeSelector, spec.Tolerations = placements[0].Selector, placements[0].Tolerations
	}
	nodes = s.NodesWhere(func(n *corev1.Node) bool {
		return cluster.Selects(spec, n) && len(cluster.Untolerated(n.Spec.Taints, spec.Tolerations)) == 0
	})
	return nodes, component.Placement{Selector: spec.NodeSelector}.PinnedToInfra()
}

// loadBalancerTask returns the task that adds nodes to a router's load balancer before the move, or removes them after it.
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
		task.Action = "add"
		task.Summary = fmt.Sprintf("Add %s to the load balancer of %s, on %s.", phrase.List(names), router.Name, lb)
	} else {
		task.Action = "remove"
		task.Summary = fmt.Sprintf("Remove %s from the load balancer of %s, on %s.", phrase.List(names), router.Name, lb)
	}
	return task
}
