package audit

import (
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
)

// GatewayOffInfra finds the Gateway API gateways that stay on the workers when the router moves.
var GatewayOffInfra = finding.Rule{
	Name: "gateway-off-infra", Severity: finding.Info,
	Summary: "A Gateway API gateway is not pinned to the infra nodes, and oc-infra does not move it.",
	Explanation: "A gateway carries traffic like a router, but it ignores the nodePlacement of every IngressController, and the " +
		"ingress operator has no placement setting for it. Its pods stay on the workers, so keep enough capacity for them there. " +
		"In Istio, a Gateway's spec.infrastructure.parametersRef can name a ConfigMap whose `deployment` key patches the gateway's " +
		"Deployment. Ask Red Hat whether your release supports that.",
}

func checkGateways(c *check) {
	c.require(cluster.Nodes)
	if len(c.nodes.infraOrShared) == 0 {
		return
	}
	// A gateway appears both as a Gateway and as a Deployment, so the Deployments are needed only if the Gateways
	// were not read.
	if c.WhyIncomplete(component.GatewayKind, "") != "" {
		c.require(cluster.Deployments)
	}
	pinned := func(w cluster.Workload) bool {
		return c.nodes.isPinnedTo(c.nodes.infraOrShared, workloadConstraints(c.Snapshot, w))
	}
	fix := advise("Keep capacity for the gateway's pods on the workers. For other options, run:", oc("infra", "explain", c.rule.Name))
	for _, g := range component.Gateways(c.Snapshot) {
		if len(g.Workloads) == 0 || !every(g.Workloads, pinned) {
			c.report(g.Ref, fix, "A Gateway does not follow the router's placement, and oc-infra does not move its pods.")
		}
	}
}
