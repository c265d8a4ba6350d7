package component

import (
	"maps"
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

const acmObservabilityNamespace = "open-cluster-management-observability"

// Its operator is one of the hub's workloads, and moves with acm.
var acmObservability = declare(product{
	name: "acm-observability", title: "Advanced Cluster Management observability",
	namespaces: []string{acmObservabilityNamespace},
	settings: []setting{{
		qualifier: "hub", usual: "observability", home: always(acmObservabilityNamespace),
		kind:   cluster.Custom("observability.open-cluster-management.io", "v1beta2", "MultiClusterObservability", "multiclusterobservabilities"),
		blocks: []block{{at: "spec", workloads: where(followsObservability)}},
	}},
})

func followsObservability(o object, w cluster.Workload) bool {
	switch name := w.Object.GetName(); name {
	case "multicluster-observability-addon-manager":
		return true
	case "endpoint-observability-operator", "metrics-collector-deployment", "uwl-metrics-collector-deployment":
		// The hub's own collectors follow, unless an AddOnDeploymentConfig has given them a selector of their own.
		var selector map[string]string
		have := w.Template.Spec.NodeSelector
		return len(have) == 0 || edit.Convert(o.get("spec.nodeSelector"), &selector) == nil && maps.Equal(have, selector)
	default:
		return strings.HasPrefix(name, "observability-") && w.Ref().Kind != cluster.DaemonSets.Kind
	}
}
