package planner

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/pool"
)

// poolGate passes once the nodes that the forecast counts on are Ready, have the pool's labels and taints, and have joined their
// MachineConfigPool. The forecast does not count on a node that is down, so the gate does not wait for one.
func (l *resolvedLayout) poolGate(p *pool.Pool) plan.Gate {
	gate, missing := l.provider.Gate(p)
	total := len(p.Members) + missing
	ready := 0
	var down []string
	for _, n := range p.Members {
		switch nodeGate := l.nodeGate(p, n); {
		case nodeGate.State != plan.Passed:
			gate = plan.Worse(gate, nodeGate)
		case health.IsDown(n):
			down = append(down, n.Name)
		default:
			ready++
		}
	}
	switch {
	case gate.State == plan.Waiting:
		gate.Message = fmt.Sprintf("%d of %s of pool %s Ready: %s", ready, phrase.Count(total, "node"), p.Name, gate.Message)
	case gate.State != plan.Passed:
		// A gate that is stuck or has failed keeps its own message.
	case len(down) == 0:
		gate.Message = phrase.Count(ready, "node") + " Ready"
	case ready == 0:
		fix := finding.Advice("Repair a node, or replace it:").Run("oc", "infra", "replace", "node/"+down[0])
		return plan.NodeNotReady.Gate(fix, "no node of pool %s is Ready", p.Name)
	default:
		gate.Message = fmt.Sprintf("%d of %s Ready; not waiting for %s", ready, phrase.Count(total, "node"), phrase.ShortList(down))
	}
	return gate
}

// nodeGate passes once a node is ready for the pool's pods, or if it is down for a reason other than joining the pool.
func (l *resolvedLayout) nodeGate(p *pool.Pool, n *corev1.Node) plan.Gate {
	s := l.draft.Cluster
	describe := finding.OC("describe", cluster.RefOf(n))
	lacksMetadata := !pool.HasLabels(n, p.LabelsFor(n.Labels)) || len(slices.DeleteFunc(p.MissingTaints(n.Spec.Taints), cluster.IsNoExecute)) > 0
	// A node has joined a MachineConfigPool once it runs any configuration of it. The gate does not wait for a later update, as
	// in an upgrade.
	configPool := configPoolToJoin(s, p, n)
	mcp := pool.ConfigPool(s, configPool)
	joinsConfigPool := configPool != "" && (mcp == nil || !pool.RenderedFor(pool.ConfigStateOf(n).Current, mcp))
	isUpdating := func(problem health.NodeProblem) bool {
		return problem.Reason == health.NotReady && problem.During == health.Updating
	}
	switch {
	case l.provider.IsJoining(n):
		return plan.NodeStarting.Gate(describe, "node %s is starting", n.Name)
	case joinsConfigPool && slices.ContainsFunc(health.NodeProblems(s, n), isUpdating):
		return plan.ConfigPending.Gate(describe, "node %s is restarting with a new configuration", n.Name)
	case health.IsDown(n):
		return plan.Gate{}
	case !cluster.NodeReady(n):
		return plan.NodeStarting.Gate(describe, "node %s has not reported its status yet", n.Name)
	case lacksMetadata && !l.externallyManaged:
		return plan.NodeMetadataPending.Gate(describe, "node %s does not have the labels and taints of its Machine yet", n.Name)
	case joinsConfigPool:
		return nodeConfigGate(s, n, configPool)
	}
	return plan.Gate{}
}

// configPoolToJoin names the MachineConfigPool whose configuration a node of the pool must get, or returns "".
func configPoolToJoin(s *cluster.Snapshot, p *pool.Pool, n *corev1.Node) string {
	switch {
	case p.MachineConfigPool && len(p.ConfigPools) == 0:
		return pool.ConfigPoolName
	case p.WorkerRole == v1alpha1.WorkerRoleRemove:
		if selecting := pool.CustomConfigPools(s, p.DesiredNode(n).Labels); len(selecting) > 0 {
			return selecting[0].Name
		}
		return p.ConfigPools[0]
	}
	// An administrator's MachineConfigPool may select the node although the layout asks for none, and may then reboot it.
	if mcp := pool.ConfigPoolOf(s, n); mcp != nil && !mcp.Spec.Paused && pool.ConfigStateOf(n).Current != "" {
		return mcp.Name
	}
	return ""
}
