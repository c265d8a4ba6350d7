package component

import (
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/cluster"
)

var certManager = declare(product{
	name: "cert-manager", title: "cert-manager",
	namespaces: []string{"cert-manager-operator"},
	packages:   []string{"openshift-cert-manager-operator"},
	settings: []setting{{
		qualifier: "controllers", usual: "cluster", home: always("cert-manager"),
		kind: cluster.Custom("operator.openshift.io", "v1alpha1", "CertManager", "certmanagers"),
		version: versionSource{
			product: "cert-manager", operators: []string{"openshift-cert-manager-operator", "cert-manager-operator"}, fallback: certManagerVersion,
		},
		blocks: []block{
			{at: "spec.controllerConfig.overrideScheduling", workloads: named("cert-manager"), appends: true, needs: since("1.15")},
			{at: "spec.webhookConfig.overrideScheduling", workloads: named("cert-manager-webhook"), appends: true, needs: since("1.15")},
			{at: "spec.cainjectorConfig.overrideScheduling", workloads: named("cert-manager-cainjector"), appends: true, needs: since("1.15")},
		},
	}},
})

// certManagerVersion reads the controller's version, whose first two numbers are also the operator's.
func certManagerVersion(o object) *version.Version {
	if w, ok := o.s.Workload(cluster.Deployments.Ref(o.home, "cert-manager")); ok {
		return parseVersion(label(w, "app.kubernetes.io/version"))
	}
	return nil
}
