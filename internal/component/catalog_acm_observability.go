package component

import (
	"maps"
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

const acmObservabilityNamespace = "open-cluster-management-observability"

// The metrics collectors on the hub move too, but those on managed clusters do not. The operator moves with `acm`.
var _ = register(Component{
	Name: "acm-observability", Title: "Advanced Cluster Management observability", Order: 19,
	Exemption: Exemption{
		Class: ExemptProduct, Owners: []string{"observability.open-cluster-management.io"},
		Namespaces: []string{acmObservabilityNamespace, "open-cluster-management-addon-observability"},
	},
	namespaces: []string{acmObservabilityNamespace},
	resources: []configResource{{
		name: "hub", defaultObject: "observability", workloadNamespace: fixed(acmObservabilityNamespace),
		kind: clusterScoped("observability.open-cluster-management.io/v1beta2",
			"MultiClusterObservability", "multiclusterobservabilities"),
		fields: []fieldSpec{{path: "spec", workloads: matching(isACMObservability)}},
	}},
})

func isACMObservability(o configObject, w cluster.Workload) bool {
	switch name := w.Object.GetName(); name {
	case "multicluster-observability-addon-manager":
		return true
	case "endpoint-observability-operator", "metrics-collector-deployment", "uwl-metrics-collector-deployment":
		// The hub's collectors get the placement, unless an AddOnDeploymentConfig has given them a different selector.
		var selector map[string]string
		have := w.Template.Spec.NodeSelector
		return len(have) == 0 || edit.Convert(o.get("spec.nodeSelector"), &selector) == nil && maps.Equal(have, selector)
	default:
		return strings.HasPrefix(name, "observability-") && w.Ref().Kind != cluster.DaemonSets.Kind
	}
}
