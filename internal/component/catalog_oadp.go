package component

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/edit"
)

const oadpLoadAffinity = "spec.configuration.nodeAgent.loadAffinity"

var dataProtectionApplications = namespaced("oadp.openshift.io/v1alpha1", "DataProtectionApplication", "dataprotectionapplications")

var _ = register(Component{
	Name: "oadp", Title: "OpenShift API for Data Protection", Order: 14,
	Exemption: Exemption{
		Class: ExemptAgent, Owners: []string{"oadp.openshift.io/DataProtectionApplication"}, Namespaces: []string{"openshift-adp"},
	},
	namespaces: []string{"openshift-adp"},
	packages:   []string{"redhat-oadp-operator"},
	resources: []configResource{
		{
			name: "node-agent", kind: dataProtectionApplications, defaultObject: "openshift-adp/", agent: true,
			skip: skipComplexLoadAffinity, extraSnapshotPaths: []string{oadpLoadAffinity},
			fields: []fieldSpec{
				{
					path: "spec.configuration.nodeAgent.podConfig", workloads: named("node-agent"),
					when: isSet("spec.configuration.nodeAgent"),
				},
				{
					path: "spec.configuration.restic.podConfig", workloads: named("node-agent", "restic"),
					when: isSet("spec.configuration.restic"),
				},
			},
		},
		{
			name: "velero", kind: dataProtectionApplications, defaultObject: "openshift-adp/",
			fields: []fieldSpec{{path: "spec.configuration.velero.podConfig", workloads: named("velero")}},
		},
	},
})

// skipComplexLoadAffinity repeats the operator's validation of a node agent that has both a podConfig and a loadAffinity.
func skipComplexLoadAffinity(o configObject) *Skip {
	var entries []struct {
		NodeSelector metav1.LabelSelector `json:"nodeSelector"`
	}
	err := edit.Convert(o.get(oadpLoadAffinity), &entries)
	onlyMatchLabels := len(entries) == 1 &&
		entries[0].NodeSelector.MatchLabels != nil && entries[0].NodeSelector.MatchExpressions == nil
	if err == nil && (len(entries) == 0 || onlyMatchLabels) {
		return nil
	}
	return &Skip{
		Reason: "tolerations go in nodeAgent.podConfig, and the operator rejects a podConfig in combination with this loadAffinity",
		Fix: "Rewrite " + oadpLoadAffinity + " as one entry that has only matchLabels. " +
			"Until then, the node agent cannot back up volumes on tainted nodes.",
	}
}
