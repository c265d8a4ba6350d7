package component

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
)

const (
	pipelinesNamespace = "openshift-pipelines"
	pipelinesPackage   = "openshift-pipelines-operator-rh"
)

var pipelinesVersion = versionSource{field: "status.version", operators: []string{pipelinesPackage}}

// The pods of TaskRuns do not follow: they are applications.
var pipelines = declare(product{
	name: "pipelines", title: "OpenShift Pipelines",
	namespaces: []string{pipelinesNamespace},
	packages:   []string{pipelinesPackage},
	settings: []setting{{
		qualifier: "config", usual: "config", adjust: addLaterTektonWorkloads,
		kind: cluster.Custom("operator.tekton.dev", "v1alpha1", "TektonConfig", "tektonconfigs"),
		home: func(o object) string { return cmp.Or(o.text("spec.targetNamespace"), pipelinesNamespace) },
		blocks: []block{{at: "spec.config", workloads: named(
			"tekton-pipelines-controller", "tekton-pipelines-webhook", "tekton-pipelines-remote-resolvers",
			"tekton-events-controller", "tekton-operator-proxy-webhook", "tekton-chains-controller",
			"tekton-triggers-controller", "tekton-triggers-webhook", "tekton-triggers-core-interceptors",
			"pipelines-as-code-controller", "pipelines-as-code-watcher", "pipelines-as-code-webhook", "tkn-cli-serve",
		)}},
	}},
})

// laterTektonWorkloads ran for some releases before they began to follow spec.config. A TektonConfig may give the version
// of the Tekton operator, which starts with 0, or that of OpenShift Pipelines.
var laterTektonWorkloads = []struct {
	operator, product string
	// assumed says that they follow unless the version is known to be older.
	assumed bool
	names   []string
}{
	{"0.71", "1.15", true, []string{"pipelines-console-plugin"}},
	{"0.79", "1.22", false, []string{"tekton-results-api", "tekton-results-watcher", "tekton-results-retention-policy-agent"}},
	// Until then, the operator placed only Deployments.
	{"0.81", "1.24", false, []string{"tekton-results-postgres"}},
}

func addLaterTektonWorkloads(o object, in *Instance) {
	v := pipelinesVersion.of(o)
	var unknown []string
	for _, later := range laterTektonWorkloads {
		first := later.product
		if v != nil && v.Major() == 0 {
			first = later.operator
		}
		switch refs := named(later.names...)(o); {
		case len(refs) == 0:
		case v == nil && !later.assumed:
			for _, ref := range refs {
				unknown = append(unknown, ref.Name)
			}
		case v != nil && v.LessThan(version.MustParseGeneric(first)):
			in.addUnplaced(Skip{
				Reason: fmt.Sprintf("the operator passes spec.config on to it only from %s, and the version here is %s", first, v),
				Fix:    fmt.Sprintf("Upgrade OpenShift Pipelines to %s or later.", later.product),
			}, refs)
		default:
			in.PlacementFields[0].Workloads = slices.Concat(in.PlacementFields[0].Workloads, refs)
		}
	}
	if len(unknown) > 0 {
		in.NotForecast = fmt.Sprintf("whether %s will move depends on the version of OpenShift Pipelines, which is not known", phrase.List(unknown))
	}
}
