package component

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// The node selector decides which nodes are scanned, so it is never changed. The scanner tolerates only the taints on the
// nodes that it selects.
var _ = register(Component{
	Name: "file-integrity", Title: "File Integrity", Order: 26,
	Exemption: Exemption{
		Class: ExemptAgent, Owners: []string{"fileintegrity.openshift.io"}, Namespaces: []string{"openshift-file-integrity"},
	},
	namespaces: []string{"openshift-file-integrity"},
	packages:   []string{"file-integrity-operator"},
	resources: []configResource{{
		name: "scanner", kind: namespaced("fileintegrity.openshift.io/v1alpha1", "FileIntegrity", "fileintegrities"),
		defaultObject: "openshift-file-integrity/", agent: true, customize: tolerateSelectedNodesOnly,
		fields: []fieldSpec{{
			path: "spec", workloads: named("aide-NAME"),
			defaultTolerations: []corev1.Toleration{tolerateNoSchedule(cluster.MasterRole), tolerateNoSchedule(cluster.InfraRole)},
		}},
	}},
})
