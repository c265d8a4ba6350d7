package component

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

const fileIntegrityNamespace = "openshift-file-integrity"

// The selector decides which nodes are scanned, so it is never changed.
var fileIntegrity = declare(product{
	name: "file-integrity", title: "File Integrity",
	namespaces: []string{fileIntegrityNamespace},
	packages:   []string{"file-integrity-operator"},
	settings: []setting{{
		qualifier: "scanner", usual: fileIntegrityNamespace + "/", agent: true, adjust: withinNodeSelector,
		kind: cluster.Custom("fileintegrity.openshift.io", "v1alpha1", "FileIntegrity", "fileintegrities").In(""),
		blocks: []block{{at: "spec", workloads: named("aide-NAME"), defaults: []corev1.Toleration{
			masterToleration,
			{Key: cluster.InfraRole, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
		}}},
	}},
})
