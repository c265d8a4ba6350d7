package subscription

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

const (
	kubeSystem      = "kube-system"
	globalOperators = "openshift-operators"
	marketplace     = "openshift-marketplace"

	openShiftRelease = "the OpenShift release"
)

// sharedNamespaces come with the cluster, but users also install into them, so they say nothing about a workload.
var sharedNamespaces = []string{"default", "kube-public", "kube-node-lease", "openshift", kubeSystem, globalOperators, marketplace}

// releaseNamespaces are the namespaces of the OpenShift release payload, from 4.4 on.
var releaseNamespaces = strings.Fields(`
	openshift-apiserver openshift-apiserver-operator openshift-authentication openshift-authentication-operator
	openshift-catalogd openshift-cloud-controller-manager openshift-cloud-controller-manager-operator
	openshift-cloud-credential-operator openshift-cloud-network-config-controller openshift-cluster-api
	openshift-cluster-api-operator openshift-cluster-csi-drivers openshift-cluster-machine-approver
	openshift-cluster-node-tuning-operator openshift-cluster-olm-operator openshift-cluster-samples-operator
	openshift-cluster-storage-operator openshift-cluster-version openshift-config openshift-config-managed
	openshift-config-operator openshift-console openshift-console-operator openshift-controller-manager
	openshift-controller-manager-operator openshift-csi-snapshot-controller openshift-csi-snapshot-controller-operator
	openshift-dns openshift-dns-operator openshift-etcd openshift-etcd-operator openshift-frr-k8s openshift-host-network
	openshift-image-registry openshift-infra openshift-ingress openshift-ingress-canary openshift-ingress-operator
	openshift-insights openshift-kube-apiserver openshift-kube-apiserver-operator openshift-kube-controller-manager
	openshift-kube-controller-manager-operator openshift-kube-proxy openshift-kube-scheduler
	openshift-kube-scheduler-operator openshift-kube-storage-version-migrator
	openshift-kube-storage-version-migrator-operator openshift-kuryr openshift-machine-api
	openshift-machine-config-operator openshift-manila-csi-driver openshift-monitoring openshift-multus
	openshift-network-console openshift-network-diagnostics openshift-network-node-identity openshift-network-operator
	openshift-node openshift-oauth-apiserver openshift-operator-controller openshift-operator-lifecycle-manager
	openshift-ovn-kubernetes openshift-platform-operators openshift-route-controller-manager openshift-rukpak
	openshift-sdn openshift-service-ca openshift-service-ca-operator openshift-service-catalog-apiserver
	openshift-service-catalog-apiserver-operator openshift-service-catalog-controller-manager
	openshift-service-catalog-controller-manager-operator openshift-service-catalog-removed
	openshift-user-workload-monitoring

	openshift-cloud-platform-infra openshift-kni-infra openshift-kubevirt-infra openshift-nutanix-infra
	openshift-openstack-infra openshift-ovirt-infra openshift-vsphere-infra
`)

// managedServiceNamespaces are where the providers of ROSA, OpenShift Dedicated, ARO and IBM Cloud run their own tools.
// The namespaces that they create for customers to use, such as openshift-customer-monitoring, are left out.
var managedServiceNamespaces = strings.Fields(`
	openshift-addon-operator openshift-aws-vpce-operator openshift-backplane openshift-backplane-cee
	openshift-backplane-csa openshift-backplane-cse openshift-backplane-csm openshift-backplane-managed-scripts
	openshift-backplane-mobb openshift-backplane-srep openshift-backplane-tam openshift-build-test
	openshift-cloud-ingress-operator openshift-custom-domains-operator openshift-deployment-validation-operator
	openshift-managed-node-metadata-operator openshift-managed-upgrade-operator openshift-must-gather-operator
	openshift-observability-operator openshift-ocm-agent-operator openshift-osd-metrics openshift-package-operator
	openshift-rbac-permissions openshift-route-monitor-operator openshift-scanning openshift-security
	openshift-splunk-forwarder-operator openshift-sre-pruning openshift-suricata openshift-validation-webhook
	openshift-velero

	openshift-azure-guardrails openshift-azure-ifreload openshift-azure-logging openshift-azure-operator
	openshift-azure-routefix

	ibm-system openshift-roks-metrics
`)

// hostedWorkloads are the workloads that a hosted control plane runs in kube-system of the hosted cluster.
var hostedWorkloads = []string{"konnectivity-agent", "kube-apiserver-proxy", "global-pull-secret-syncer"}

// asPlatform recognizes OpenShift's own pods by what they do, in whatever namespace they run.
func asPlatform(p *podInfo) (Classification, bool) {
	reason := ""
	switch ns := p.ref.Namespace; {
	case p.ownedBy(configv1.GroupName, "ClusterVersion"):
		reason = "it is part of the OpenShift release"
	case p.ownedBy("operators.coreos.com", "CatalogSource"),
		p.isBarePod() && p.hasLabel("olm.catalogSource") && p.hasContainer("registry-server"):
		reason = "it serves an operator catalog"
	case p.ref.Kind == cluster.Jobs.Kind && p.hasContainer("extract") && (ns == marketplace || p.hasLabel("olm.managed")):
		reason = "it unpacks an operator for OLM"
	case ns == marketplace && (p.hasName("marketplace-operator") || p.hasLabel("marketplace.operatorSource")):
		reason = "it is part of OperatorHub"
	case ns == kubeSystem && slices.ContainsFunc(hostedWorkloads, p.hasName):
		reason = "it connects the node to its hosted control plane"
	case ns == kubeSystem && strings.Contains(p.image(), "/armada-master/"):
		reason = "it is part of Red Hat OpenShift on IBM Cloud"
	case p.isBarePod() && p.hasLabel("app=must-gather") &&
		(p.hasContainer("gather") || strings.HasPrefix(ns, "openshift-must-gather-")):
		reason = "it is a must-gather"
	case p.isBarePod() && p.mountsHostPath("/") && isDebugPod(p):
		reason = "it is a debug session on the node"
	}
	return Classification{Platform, reason}, reason != ""
}

// isDebugPod reports whether oc debug or kubectl debug created the pod. Older clients set no label.
func isDebugPod(p *podInfo) bool {
	return p.hasLabel("debug.openshift.io/managed-by=oc-debug", "app.kubernetes.io/managed-by=kubectl-debug") ||
		p.hasContainer("container-00") && strings.Contains(p.ref.Name, "-debug")
}

// classifyNamespace recognizes a reserved namespace by its metadata, for those that have no fixed name. It ignores labels
// that the documentation tells users to set, such as openshift.io/cluster-monitoring.
func classifyNamespace(ns cluster.Object) (Classification, bool) {
	if slices.Contains(sharedNamespaces, ns.GetName()) {
		return Classification{}, false
	}
	if containsLabel(ns.GetLabels(), "hypershift.openshift.io/hosted-control-plane") {
		return Classification{Product, "it is part of a hosted control plane"}, true
	}
	for _, key := range []string{"operator.open-cluster-management.io/klusterlet", "hive.openshift.io/target-namespace"} {
		if containsLabel(ns.GetLabels(), key) {
			return inNamespace(Product, ns.GetName(), "Advanced Cluster Management"), true
		}
	}
	if _, ok := ns.GetAnnotations()["oc.openshift.io/command"]; ok {
		return Classification{Platform, "it runs in a temporary namespace that oc created for a must-gather or a debug session"}, true
	}
	// Use the owner reference, because annotations such as include.release.openshift.io survive when a user copies a manifest.
	for _, owner := range ns.GetOwnerReferences() {
		if group := groupOf(owner); group == configv1.GroupName && owner.Kind == "ClusterVersion" ||
			group == operatorv1.GroupName && owner.Kind == "Network" {
			return inNamespace(Platform, ns.GetName(), openShiftRelease), true
		}
	}
	return Classification{}, false
}
