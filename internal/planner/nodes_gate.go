package planner

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/pool"
)

// gate passes once all of a pool's nodes are Ready, have its labels and taints, and run their MachineConfigPool's configuration.
func (l *resolvedLayout) gate(p *pool.Pool) plan.Gate {
	gate, missing := l.provider.Gate(p)
	ready := 0
	for _, n := range p.Members {
		nodeGate := l.nodeGate(p, n)
		if gate = plan.Worse(gate, nodeGate); nodeGate.State == plan.Passed {
			ready++
		}
	}
	switch gate.State {
	case plan.Passed:
		gate.Message = phrase.Count(ready, "node") + " Ready"
	case plan.Waiting:
		gate.Message = fmt.Sprintf("%d of %s of pool %s Ready: %s", ready, phrase.Count(len(p.Members)+missing, "node"), p.Name, gate.Message)
	}
	return gate
}

func (l *resolvedLayout) nodeGate(p *pool.Pool, n *corev1.Node) plan.Gate {
	s, config := l.d.Cluster, pool.ConfigStateOf(n)
	describe := finding.OC("describe", cluster.RefOf(n))
	lacksMetadata := !pool.HasLabels(n, p.LabelsFor(n.Labels)) || len(slices.DeleteFunc(p.Missing(n.Spec.Taints), cluster.IsNoExecute)) > 0
	switch {
	case l.provider.IsJoining(n):
		return plan.NodeStarting.Gate(describe, "node %s is starting", n.Name)
	case !cluster.NodeReady(n) && config.Current != config.Desired:
		return plan.ConfigPending.Gate(describe, "node %s is restarting with a new configuration", n.Name)
	case !cluster.NodeReady(n):
		return plan.NodeNotReady.Gate(finding.Advice("Repair the node, or leave it out of the pool.").Then(describe), "node %s is not Ready", n.Name)
	case lacksMetadata && !l.externallyManaged:
		return plan.NodeMetadataPending.Gate(describe, "node %s does not have the labels and taints of its Machine yet", n.Name)
	case p.MachineConfigPool && len(p.ConfigPools) == 0:
		return nodeConfigGate(s, n, pool.ConfigPoolName)
	case p.WorkerRole == v1alpha1.WorkerRoleRemove:
		if selecting := pool.CustomConfigPools(s, p.Final(n).Labels); len(selecting) > 0 {
			return nodeConfigGate(s, n, selecting[0].Name)
		}
		return nodeConfigGate(s, n, p.ConfigPools[0])
	}
	// An administrator's MachineConfigPool may select the node although the layout asks for none, and may then reboot it.
	if mcp := pool.ConfigPoolOf(s, n); mcp != nil && !mcp.Spec.Paused && config.Current != "" && !pool.RenderedFor(config.Current, mcp) {
		return nodeConfigGate(s, n, mcp.Name)
	}
	return plan.Gate{}
}
