package component

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// olmOwnerLabel on a Deployment names the ClusterServiceVersion that created it.
const olmOwnerLabel = "olm.owner"

// Subscriptions is the kind through which Operator Lifecycle Manager (OLM) installs and places an operator.
var Subscriptions = namespaced("operators.coreos.com/v1alpha1", "Subscription", "subscriptions")

// operatorSubscriptions returns the resource that places the operators which OLM installs from the given packages.
func operatorSubscriptions(packages []string) configResource {
	isOperator := func(o configObject, w cluster.Workload) bool {
		csv := o.stringAt("status.installedCSV")
		return csv != "" && w.Object.GetLabels()[olmOwnerLabel] == csv
	}
	return configResource{
		name: "operator", kind: Subscriptions, skip: skipIfIngressOwned,
		fields: []fieldSpec{{path: "spec.config", workloads: matching(isOperator), operatorAppendsTolerations: true}},
		when: func(o configObject) bool {
			// An ACM hub overwrites the Subscription of the multicluster engine with its own settings.
			name := o.stringAt("spec.name")
			return slices.Contains(packages, name) && (name != enginePackage || hasNoHub(o))
		},
		suffix: func(o configObject) (suffix string) {
			name := o.stringAt("spec.name")
			if len(packages) > 1 {
				suffix = name
			}
			// An operator that watches a single namespace may be installed in several namespaces.
			if lists.Count(objectsOf(o.snapshot, Subscriptions), valueIs("spec.name", name)) > 1 {
				suffix += "/" + o.GetNamespace()
			}
			return suffix
		},
	}
}

func skipIfIngressOwned(o configObject) *Skip {
	if _, owned := o.GetAnnotations()["ingress.operator.openshift.io/owned"]; !owned {
		return nil
	}
	return &Skip{
		Reason: "the ingress operator owns this Subscription for the Gateway API, and would reset its spec",
		Fix:    "The ingress operator has no setting for this placement. To hide this warning, set `manage: false` in the layout.",
	}
}

// csvName splits the name of a ClusterServiceVersion into operator and version. Older names have no "v" before the version.
var csvName = regexp.MustCompile(`^([^.]+)\.v?(\d+\.\d+.*)$`)

// operatorVersion returns the version of the named operator, or nil. Its Subscription and its Deployment disagree during
// an upgrade, and then the older version is returned.
func operatorVersion(s *cluster.Snapshot, names []string) *version.Version {
	var oldest *version.Version
	consider := func(packageName, csv string) {
		match := csvName.FindStringSubmatch(csv)
		if match == nil {
			return
		}
		operatorName, versionText := match[1], match[2]
		if !slices.Contains(names, packageName) && !slices.Contains(names, operatorName) {
			return
		}
		if v := parseVersion(versionText); v != nil && (oldest == nil || v.LessThan(oldest)) {
			oldest = v
		}
	}
	for _, sub := range objectsOf(s, Subscriptions) {
		consider(sub.stringAt("spec.name"), sub.stringAt("status.installedCSV"))
	}
	for _, d := range s.Objects(cluster.Deployments) {
		consider("", d.GetLabels()[olmOwnerLabel])
	}
	return oldest
}
