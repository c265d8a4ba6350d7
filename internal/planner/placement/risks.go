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
	_, dropped := move.Terms()
	lost := lists.Map(slices.DeleteFunc(dropped, func(t component.Term) bool {
		return slices.Contains([]string{cluster.WorkerRole, cluster.MasterRole, cluster.ControlPlaneRole, v1alpha1.PoolLabel}, t.Key)
	}), component.Term.String)
	if slices.ContainsFunc(move.From, func(p component.Placement) bool { return p.UnsupportedSelector }) {
		lost = append(lost, "the matchExpressions that its operator refuses")
	}
	if len(lost) > 0 {
		ph.Report(rule.SelectorTermDropped.On(move.Ref(),
			fmt.Sprintf("The node selector loses %s, so the pods may run on any node that matches %s.", phrase.List(lost), selectorText(move.Target.Selector)),
			disruption.OrLeaveAlone("If it depends on that, add the term to its selector after the move", move.Instance)))
	}
}

// checkUnseenData reports the local data that a component's configuration implies, if the workloads that would show its
// volumes were not seen.
func checkUnseenData(ph *draft.Phase, move component.Move) {
	for _, field := range move.ChangedFields() {
		if field.LocalData != "" && len(field.ExistingWorkloads(ph.Cluster)) == 0 &&
			ph.WhyIncomplete(move.Ref().Namespace, cluster.Deployments, cluster.StatefulSets) != "" {
			ph.Report(rule.PodDataLoss.On(move.Ref(), field.LocalData+". That data does not follow the pods when they are replaced.",
				disruption.OrLeaveAlone("Copy the data out or give it network storage first", move.Instance)))
		}
	}
}

func checkDisksTaken(ph *draft.Phase, move component.Move) {
	if move.Disruption.TakesDisksOn == nil || len(move.ChangedFields()) == 0 {
		return
	}
	ph.Unchecked(ph.WhyIncomplete("", cluster.Nodes), rule.DisksTaken)
	if nodes := phrase.Names(move.Disruption.TakesDisksOn(move)); len(nodes) > 0 {
		ph.Report(rule.DisksTaken.On(move.Ref(),
			fmt.Sprintf("A taint has kept LVM Storage off %s. With the toleration, it takes the disks there that its device classes match.", phrase.ShortList(nodes)),
			disruption.OrLeaveAlone("Check that those disks are meant for it, or give each device class a nodeSelector", move.Instance)))
	}
}

// CheckLoadBalancer reports the risk that routers move to nodes which an external load balancer does not send traffic to.
func CheckLoadBalancer(ph *draft.Phase, in component.Instance, rollouts []component.Rollout, nodes []*corev1.Node) {
	mayMissNodes := func(r component.Rollout) bool {
		// If the router is pinned to infra nodes already, the load balancer is assumed to know every node that it selects.
		spec := &r.Current.Template.Spec
		isNew := func(n *corev1.Node) bool {
			before := ph.Cluster.Node(n.Name)
			return before == nil || !(component.Placement{Selector: spec.NodeSelector}).PinnedToInfra() || !cluster.Selects(spec, before)
		}
		// isNew misses the nodes that an earlier run has labelled. So the risk also applies if a pod has to leave its node.
		moves := func(pod *corev1.Pod) bool {
			return pod.Spec.NodeName != "" && !slices.Contains(phrase.Names(nodes), pod.Spec.NodeName)
		}
		return slices.ContainsFunc(nodes, isNew) || slices.ContainsFunc(cluster.ActivePods(ph.Cluster, r.Current.Ref()), moves)
	}
	if in.Disruption.LoadBalancer != nil && (len(rollouts) == 0 && len(nodes) > 0 || slices.ContainsFunc(rollouts, mayMissNodes)) {
		reportBackends(ph, in, nodes)
	}
}

func reportBackends(ph *draft.Phase, in component.Instance, nodes []*corev1.Node) {
	var addresses []string
	newMachines, hint := 0, ""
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
	if newMachines > 0 {
		addresses = append(addresses, phrase.Count(newMachines, "new machine"))
		hint = " `oc infra apply --until nodes` creates the machines, and the next plan lists their addresses."
	}
	ph.Report(rule.RouterBackendsChange.On(in.Ref(), "The router's pods move to other nodes, and the cluster does not manage their load balancer.",
		finding.Advicef("Before the move, have the load balancer or DNS record reach %s on %s.%s", phrase.List(addresses), in.Disruption.LoadBalancer, hint)))
}
