package placement

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
)

// checkDroppedTerms warns of the selector terms that a move removes, apart from the node roles that every move replaces.
func checkDroppedTerms(ph *draft.Phase, move component.Move) {
	_, dropped := move.SelectorTerms()
	isRole := func(t component.Term) bool {
		return slices.Contains([]string{cluster.WorkerRole, cluster.MasterRole, cluster.ControlPlaneRole, v1alpha1.PoolLabel}, t.Key)
	}
	lost := lists.Map(slices.DeleteFunc(dropped, isRole), component.Term.String)
	if slices.ContainsFunc(move.From, func(p component.Placement) bool { return p.UnsupportedSelector }) {
		lost = append(lost, "the matchExpressions that its operator refuses")
	}
	if len(lost) > 0 {
		ph.Report(rule.SelectorTermDropped.On(move.Ref(),
			fmt.Sprintf("The node selector loses %s, so the pods may run on any node that matches %s.", phrase.List(lost), selectorText(move.Target.Selector)),
			disruption.OrLeaveAlone("If the component needs that term, add it to the node selector again after the move", move.Instance)))
	}
}

// checkConfiguredData reports the node-local data that a component's configuration asks for. It applies only if the component's
// workloads could not be read, because otherwise their volumes are checked.
func checkConfiguredData(ph *draft.Phase, move component.Move) {
	for _, field := range move.ChangedFields() {
		if field.LocalData != "" && len(field.ExistingWorkloads(ph.Cluster)) == 0 &&
			ph.WhyIncomplete(move.Ref().Namespace, cluster.Deployments, cluster.StatefulSets) != "" {
			ph.Report(rule.PodDataLoss.On(move.Ref(), field.LocalData+". That data does not follow the pods when they are replaced.",
				disruption.OrLeaveAlone("Copy the data out or give it network storage first", move.Instance)))
		}
	}
}

// checkDisksTaken reports the nodes on which a new toleration lets LVM Storage start and take over disks.
func checkDisksTaken(ph *draft.Phase, move component.Move) {
	if move.Disruption.TakesDisksOn == nil || len(move.ChangedFields()) == 0 {
		return
	}
	ph.MarkUnchecked(ph.WhyIncomplete("", cluster.Nodes), rule.DisksTaken)
	if nodes := phrase.Names(move.Disruption.TakesDisksOn(move)); len(nodes) > 0 {
		ph.Report(rule.DisksTaken.On(move.Ref(),
			fmt.Sprintf("A taint has kept LVM Storage off %s. With the toleration, it takes the disks there that its device classes match.", phrase.ShortList(nodes)),
			disruption.OrLeaveAlone("Check that those disks are meant for it, or give each device class a nodeSelector", move.Instance)))
	}
}

// CheckLoadBalancer reports the risk that routers move to nodes which an external load balancer does not send traffic to.
func CheckLoadBalancer(ph *draft.Phase, in component.Instance, rollouts []component.Rollout, nodes []*corev1.Node) {
	if in.Disruption.LoadBalancer == nil {
		return
	}
	// Without a rollout, the router's Deployment was not found, so any of the nodes may be new to the load balancer.
	atRisk := len(rollouts) == 0 && len(nodes) > 0
	for _, r := range rollouts {
		atRisk = atRisk || mayNeedNewBackends(ph.Cluster, r.Current, nodes)
	}
	if atRisk {
		reportBackends(ph, in, nodes)
	}
}

// mayNeedNewBackends reports whether a router's load balancer may lack some of the nodes that the router moves to.
func mayNeedNewBackends(s *cluster.Snapshot, router cluster.Workload, nodes []*corev1.Node) bool {
	// If the router is pinned to infra nodes already, the load balancer is assumed to know every node that it selects.
	spec := &router.Template.Spec
	isPinned := component.Placement{Selector: spec.NodeSelector}.PinnedToInfra()
	isNewBackend := func(n *corev1.Node) bool {
		before := s.Node(n.Name)
		return before == nil || !isPinned || !cluster.Selects(spec, before)
	}
	// isNewBackend misses the nodes that an earlier run has labelled. So the risk also applies if a pod has to leave its node.
	mustMove := func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName != "" && !slices.Contains(phrase.Names(nodes), pod.Spec.NodeName)
	}
	return slices.ContainsFunc(nodes, isNewBackend) || slices.ContainsFunc(cluster.ActivePods(s, router.Ref()), mustMove)
}

// reportBackends reports router-backends-change, with the addresses of the nodes that the load balancer must reach.
func reportBackends(ph *draft.Phase, in component.Instance, nodes []*corev1.Node) {
	var addresses []string
	newMachines := 0
	for _, n := range nodes {
		i := slices.IndexFunc(n.Status.Addresses, func(a corev1.NodeAddress) bool { return a.Type == corev1.NodeInternalIP })
		switch {
		case ph.Cluster.Node(n.Name) == nil:
			newMachines++
		case i >= 0:
			addresses = append(addresses, fmt.Sprintf("%s (%s)", n.Status.Addresses[i].Address, n.Name))
		default:
			addresses = append(addresses, n.Name)
		}
	}
	hint := ""
	if newMachines > 0 {
		addresses = append(addresses, phrase.Count(newMachines, "new machine"))
		hint = " `oc infra apply --until nodes` creates the machines, and the next plan lists their addresses."
	}
	ph.Report(rule.RouterBackendsChange.On(in.Ref(), "The router's pods move to other nodes, and the cluster does not manage their load balancer.",
		finding.Advicef("Before the move, have the load balancer or DNS record reach %s on %s.%s", phrase.List(addresses), in.Disruption.LoadBalancer, hint)))
}
