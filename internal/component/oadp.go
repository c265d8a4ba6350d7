package component

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

var dataProtectionApplications = cluster.Custom("oadp.openshift.io", "v1alpha1", "DataProtectionApplication", "dataprotectionapplications").In("")

var oadp = declare(product{
	name: "oadp", title: "OpenShift API for Data Protection",
	namespaces: []string{"openshift-adp"},
	packages:   []string{"redhat-oadp-operator"},
	settings: []setting{
		{
			qualifier: "node-agent", kind: dataProtectionApplications, usual: "openshift-adp/", agent: true, refuse: refuseLoadAffinity,
			blocks: []block{
				{at: "spec.configuration.nodeAgent.podConfig", workloads: named("node-agent"), when: func(o object) bool {
					return o.has("spec.configuration.nodeAgent")
				}},
				{at: "spec.configuration.restic.podConfig", workloads: named("node-agent", "restic"), when: func(o object) bool {
					return o.has("spec.configuration.restic")
				}},
			},
		},
		{
			qualifier: "velero", kind: dataProtectionApplications, usual: "openshift-adp/",
			blocks: []block{{at: "spec.configuration.velero.podConfig", workloads: named("velero")}},
		},
	},
})

// refuseLoadAffinity follows the operator's validation of a node agent that has both a podConfig and a loadAffinity.
func refuseLoadAffinity(o object) *Skip {
	var entries []struct {
		NodeSelector metav1.LabelSelector `json:"nodeSelector"`
	}
	err := edit.Convert(o.get("spec.configuration.nodeAgent.loadAffinity"), &entries)
	if err == nil && (len(entries) == 0 ||
		len(entries) == 1 && entries[0].NodeSelector.MatchLabels != nil && entries[0].NodeSelector.MatchExpressions == nil) {
		return nil
	}
	return &Skip{
		Reason: "tolerations need a nodeAgent.podConfig, and the operator rejects a DataProtectionApplication that has one beside this loadAffinity",
		Fix:    "Rewrite spec.configuration.nodeAgent.loadAffinity as one entry that has only matchLabels. Until then, volumes on tainted nodes cannot be backed up by the node agent.",
	}
}
