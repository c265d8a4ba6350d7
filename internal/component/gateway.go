package component

import (
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// GatewayKind is the Gateway of the Gateway API. It is not in the catalog, because it has no placement fields.
var GatewayKind = namespaced("gateway.networking.k8s.io/v1", "Gateway", "gateways")

// gatewayNameLabel is on the pods that serve a Gateway. They run in the Gateway's namespace.
const gatewayNameLabel = "gateway.networking.k8s.io/gateway-name"

// Gateway is a Gateway and the Deployments that serve it.
type Gateway struct {
	Ref       cluster.Ref
	Workloads []cluster.Workload
}

// Gateways returns the Gateways in the input, and any Gateways that are known only from a label on their Deployment.
func Gateways(s *cluster.Snapshot) []Gateway {
	var gateways []Gateway
	for _, o := range s.Objects(GatewayKind) {
		gateways = append(gateways, Gateway{Ref: GatewayKind.Ref(o.GetNamespace(), o.GetName())})
	}
	for _, o := range s.Objects(cluster.Deployments) {
		w, ok := cluster.AsWorkload(o)
		if !ok || label(w, gatewayNameLabel) == "" {
			continue
		}
		ref := GatewayKind.Ref(o.GetNamespace(), label(w, gatewayNameLabel))
		i := slices.IndexFunc(gateways, func(g Gateway) bool { return g.Ref == ref })
		if i < 0 {
			i = len(gateways)
			gateways = append(gateways, Gateway{Ref: ref})
		}
		gateways[i].Workloads = append(gateways[i].Workloads, w)
	}
	return gateways
}
