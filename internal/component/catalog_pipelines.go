package component

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/phrase"
)

var pipelinesVersion = versionSource{field: "status.version", operators: []string{"openshift-pipelines-operator-rh"}}

// The pods of TaskRuns are applications, and do not move. The console plugin can be moved in Pipelines 1.15 and later,
// Tekton Results in 1.22 and later, and the database of Tekton Results in 1.24 and later.
var _ = register(Component{
	Name: "pipelines", Title: "OpenShift Pipelines", Order: 7,
	Exemption: Exemption{
		Class: ExemptProduct, Owners: []string{"operator.tekton.dev"}, Namespaces: []string{"openshift-pipelines"},
		Labels: []string{
			"app.kubernetes.io/part-of=tekton-pipelines", "app.kubernetes.io/part-of=tekton-triggers",
			"app.kubernetes.io/part-of=tekton-chains",
		},
	},
	namespaces: []string{"openshift-pipelines"},
	packages:   pipelinesVersion.operators,
	resources: []configResource{{
		name: "config", kind: clusterScoped("operator.tekton.dev/v1alpha1", "TektonConfig", "tektonconfigs"),
		defaultObject: "config", version: pipelinesVersion, customize: addVersionedTektonWorkloads,
		workloadNamespace:  valueOr("spec.targetNamespace", "openshift-pipelines"),
		extraSnapshotPaths: []string{"spec.targetNamespace"},
		fields: []fieldSpec{{path: "spec.config", workloads: named(
			"tekton-pipelines-controller", "tekton-pipelines-webhook", "tekton-pipelines-remote-resolvers",
			"tekton-events-controller", "tekton-operator-proxy-webhook", "tekton-chains-controller",
			"tekton-triggers-controller", "tekton-triggers-webhook", "tekton-triggers-core-interceptors",
			"pipelines-as-code-controller", "pipelines-as-code-watcher", "pipelines-as-code-webhook", "tkn-cli-serve",
		)}},
	}},
})

// tektonMinVersions gives the first version in which the operator applies spec.config to each group of workloads. A
// TektonConfig may report the version of the Tekton operator, which starts with 0, or that of OpenShift Pipelines.
var tektonMinVersions = []struct {
	tektonVersion, pipelinesVersion string
	movesIfVersionUnknown           bool
	names                           []string
}{
	{"0.71", "1.15", true, []string{"pipelines-console-plugin"}},
	{"0.79", "1.22", false, []string{"tekton-results-api", "tekton-results-watcher", "tekton-results-retention-policy-agent"}},
	{"0.81", "1.24", false, []string{"tekton-results-postgres"}}, // Earlier versions skip StatefulSets like this one.
}

func addVersionedTektonWorkloads(o configObject, in *Instance) {
	v := pipelinesVersion.of(o)
	var unknown []string
	for _, group := range tektonMinVersions {
		first := group.pipelinesVersion
		if v != nil && v.Major() == 0 {
			first = group.tektonVersion
		}
		switch refs := named(group.names...)(o); {
		case len(refs) == 0:
		case v == nil && !group.movesIfVersionUnknown:
			for _, ref := range refs {
				unknown = append(unknown, ref.Name)
			}
		case v != nil && v.LessThan(version.MustParseGeneric(first)):
			in.skip(Skip{
				Reason: fmt.Sprintf("the operator applies spec.config to it only from %s, and the installed version is %s", first, v),
				Fix:    fmt.Sprintf("Upgrade OpenShift Pipelines to %s or later.", group.pipelinesVersion),
			}, refs)
		default:
			in.PlacementFields[0].Workloads = append(in.PlacementFields[0].Workloads, refs...)
		}
	}
	if len(unknown) > 0 {
		in.NoForecastReason = "whether " + phrase.List(unknown) +
			" will move depends on the version of OpenShift Pipelines, which is not known"
	}
}
