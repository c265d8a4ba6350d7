package component

import (
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/cluster"
)

var _ = register(Component{
	Name: "cert-manager", Title: "cert-manager", Order: 15,
	Exemption: Exemption{
		Class: ExemptAgent, Namespaces: []string{"cert-manager-operator"}, ThirdPartyNamespaces: []string{"cert-manager"},
	},
	namespaces: []string{"cert-manager-operator"},
	packages:   []string{"openshift-cert-manager-operator"},
	resources: []configResource{{
		name: "controllers", kind: clusterScoped("operator.openshift.io/v1alpha1", "CertManager", "certmanagers"),
		defaultObject: "cluster", workloadNamespace: fixed("cert-manager"),
		version: versionSource{
			operators: []string{"openshift-cert-manager-operator", "cert-manager-operator"}, fallback: certManagerVersion,
		},
		fields: []fieldSpec{
			certManagerField("controllerConfig", "cert-manager"),
			certManagerField("webhookConfig", "cert-manager-webhook"),
			certManagerField("cainjectorConfig", "cert-manager-cainjector"),
		},
	}},
})

func certManagerField(config, deployment string) fieldSpec {
	return fieldSpec{
		path: "spec." + config + ".overrideScheduling", workloads: named(deployment),
		operatorAppendsTolerations: true, minVersion: since("1.15"),
	}
}

// certManagerVersion reads the controller's version, whose major and minor numbers are the same as the operator's.
func certManagerVersion(o configObject) *version.Version {
	if w, ok := o.snapshot.Workload(cluster.Deployments.Ref(o.workloadNamespace, "cert-manager")); ok {
		return parseVersion(label(w, "app.kubernetes.io/version"))
	}
	return nil
}
