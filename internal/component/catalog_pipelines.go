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
	{tektonVersion: "0.71", pipelinesVersion: "1.15", movesIfVersionUnknown: true, names: []string{"pipelines-console-plugin"}},
	{
		tektonVersion: "0.79", pipelinesVersion: "1.22",
		names: []string{"tekton-results-api", "tekton-results-watcher", "tekton-results-retention-policy-agent"},
	},
	// The database is a StatefulSet, and earlier versions do not apply spec.config to StatefulSets.
	{tektonVersion: "0.81", pipelinesVersion: "1.24", names: []string{"tekton-results-postgres"}},
}

func addVersionedTektonWorkloads(o configObject, in *Instance) {
	v := pipelinesVersion.installed(o)
	var mayMove []string
	for _, group := range tektonMinVersions {
		required := group.pipelinesVersion
		if v != nil && v.Major() == 0 {
			required = group.tektonVersion
		}
		refs := named(group.names...)(o)
		if len(refs) == 0 {
			continue
		}
		switch {
		case v == nil && !group.movesIfVersionUnknown:
			for _, ref := range refs {
				mayMove = append(mayMove, ref.Name)
			}
		case v != nil && v.LessThan(version.MustParseGeneric(required)):
			in.skip(Skip{
				Reason: fmt.Sprintf("the operator applies spec.config to it only from %s, and the installed version is %s", required, v),
				Fix:    fmt.Sprintf("Upgrade OpenShift Pipelines to %s or later.", group.pipelinesVersion),
			}, refs)
		default:
			in.PlacementFields[0].Workloads = append(in.PlacementFields[0].Workloads, refs...)
		}
	}
	if len(mayMove) > 0 {
		in.WhyNotForecast = "whether " + phrase.List(mayMove) +
			" will move depends on the version of OpenShift Pipelines, which is not known"
	}
}
