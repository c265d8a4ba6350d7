package audit

import (
	"fmt"
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
)

// GatewayOffInfra names the gateways of the Gateway API, which a move of the router leaves where they are.
var GatewayOffInfra = finding.Rule{
	Name: "gateway-off-infra", Severity: finding.Info,
	Summary: "A Gateway API gateway is not pinned to the infra nodes, and oc-infra does not move it.",
	Explanation: "A gateway carries traffic as a router does, but it ignores the nodePlacement of every IngressController, and the " +
		"ingress operator has no setting for it. Its pods stay on the workers, so keep room for them there. Istio lets a " +
		"Gateway's spec.infrastructure.parametersRef name a ConfigMap whose key deployment patches its Deployment; ask Red " +
		"Hat whether that is supported for your release.",
}

func gatewayOffInfra(c *check) {
	if c.sees(cluster.Nodes); len(c.hosts) == 0 {
		return
	}
	// A gateway shows both as a Gateway and as a Deployment, so either list will do.
	if c.Unseen(component.GatewayKind, "") != "" {
		c.sees(cluster.Deployments)
	}
	for _, g := range component.Gateways(c.Snapshot) {
		if len(g.Workloads) > 0 && !slices.ContainsFunc(g.Workloads, func(w cluster.Workload) bool { return !c.pinnedToHosts(c.reachOf(w)) }) {
			continue
		}
		c.report(g.Ref, "Its pods stay where they are: a Gateway API gateway does not follow the router's placement, and oc-infra does not move it.",
			fmt.Sprintf("Keep room for its pods on the workers. `oc infra explain %s` says what else can be done.", GatewayOffInfra.Name))
	}
}
