package component

import (
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// olmOwnerLabel names the ClusterServiceVersion that a Deployment comes from.
const olmOwnerLabel = "olm.owner"

var subscriptions = cluster.Custom("operators.coreos.com", "v1alpha1", "Subscription", "subscriptions").In("")

// operators places the operators that OLM installs from these packages.
func operators(packages []string) setting {
	return setting{
		qualifier: "operator", kind: subscriptions, refuse: refuseIfIngressOwned,
		when: func(o object) bool {
			// A hub keeps its engine's Subscription in line with its own.
			return slices.Contains(packages, o.text("spec.name")) && (o.text("spec.name") != enginePackage || hasNoHub(o))
		},
		blocks: []block{{at: "spec.config", appends: true, workloads: where(func(o object, w cluster.Workload) bool {
			csv := o.text("status.installedCSV")
			return csv != "" && w.Object.GetLabels()[olmOwnerLabel] == csv
		})}},
		name: func(o object) (name string) {
			if len(packages) > 1 {
				name = o.text("spec.name")
			}
			// An operator that watches one namespace may be installed in several.
			if slices.ContainsFunc(objectsOf(o.s, subscriptions), func(other object) bool {
				return other.Unstructured != o.Unstructured && other.text("spec.name") == o.text("spec.name")
			}) {
				name += "/" + o.GetNamespace()
			}
			return name
		},
	}
}

// refuseIfIngressOwned leaves alone the Subscription that the ingress operator makes for the Gateway API.
func refuseIfIngressOwned(o object) *Skip {
	if _, owned := o.GetAnnotations()["ingress.operator.openshift.io/owned"]; !owned {
		return nil
	}
	return &Skip{
		Reason: "the ingress operator owns this Subscription for the Gateway API, and would reset its spec",
		Fix:    "The ingress operator has no setting for it. To have it left out of this report, give its instance `manage: false` in the layout.",
	}
}
