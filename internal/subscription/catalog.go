package subscription

import (
	"cmp"
	"slices"
	"strings"
)

const (
	acm                = "Advanced Cluster Management"
	hostedControlPlane = "hypershift.openshift.io/hosted-control-plane"
)

// entry says how to recognise one product.
type entry struct {
	name  string
	class Class
	// owners are its operator's resources, as "group" or "group/Kind". A group that also deploys users' workloads, as
	// those of Argo and ACM do, must be given by kind.
	owners []string
	// marks are labels that its own pods or workloads have. Anyone can copy a label, so the image must agree.
	marks []mark
	// image is a word in the names of its images, if they are not in productRepositories.
	image string
	// namespaces are those set aside for it. They vouch for whatever shows no trace of a user.
	namespaces []string
	// vendorNamespaces are the same for a third party's software, which users install with their own tools.
	vendorNamespaces []string
}

// catalog lists the products that the terms name, then the add-ons that come under their clause on drivers, agents and
// controllers.
var catalog = []entry{
	{
		name: "OpenShift Logging", class: Product,
		owners:     []string{"logging.openshift.io", "observability.openshift.io/ClusterLogForwarder"},
		marks:      []mark{{managedBy, "cluster-logging-operator"}},
		namespaces: []string{"openshift-logging", "openshift-operators-redhat"},
	},
	{
		name: "a LokiStack", class: Product,
		owners: []string{"loki.grafana.com/LokiStack"},
		marks:  []mark{{appName, "lokistack"}},
	},
	{
		name: "OpenShift Observability", class: Product,
		owners: []string{
			"monitoring.rhobs", "observability.openshift.io", "tempo.grafana.com", "jaegertracing.io", "perses.dev",
			"opentelemetry.io/OpenTelemetryCollector", "opentelemetry.io/TargetAllocator",
		},
		marks:      []mark{{managedBy, "observability-operator"}, {managedBy, "tempo-operator"}, {managedBy, "opentelemetry-operator"}},
		namespaces: []string{"openshift-cluster-observability-operator"},
	},
	{
		name: "Network Observability", class: Product,
		owners:     []string{"flows.netobserv.io/FlowCollector"},
		marks:      []mark{{"app", "netobserv-ebpf-agent"}, {"app", "flowlogs-pipeline"}, {"app", "netobserv-plugin"}},
		namespaces: []string{"openshift-netobserv-operator"},
	},
	{
		name: "OpenShift Data Foundation", class: Product,
		owners:     []string{"ocs.openshift.io", "odf.openshift.io", "ceph.rook.io", "csi.ceph.io", "noobaa.io"},
		marks:      []mark{{key: "rook_cluster"}, {"app", "noobaa"}},
		namespaces: []string{"openshift-storage", "openshift-storage-client", "openshift-dr-system"},
	},
	{
		name: "Local Storage", class: Product,
		owners:     []string{"local.storage.openshift.io"},
		marks:      []mark{{"app", "diskmaker-manager"}, {"app", "diskmaker-discovery"}},
		namespaces: []string{"openshift-local-storage"},
	},
	{
		name: "OpenShift GitOps", class: Product,
		owners:     []string{"argoproj.io/ArgoCD", "argoproj.io/RolloutManager", "pipelines.openshift.io/GitopsService"},
		marks:      []mark{{partOf, "argocd"}},
		namespaces: []string{"openshift-gitops", "openshift-gitops-operator"},
	},
	{
		name: "OpenShift Pipelines", class: Product,
		owners:     []string{"operator.tekton.dev"},
		marks:      []mark{{partOf, "tekton-pipelines"}, {partOf, "tekton-triggers"}, {partOf, "tekton-chains"}},
		namespaces: []string{"openshift-pipelines"},
	},
	{
		name: acm, class: Product,
		owners: []string{
			"operator.open-cluster-management.io", "multicluster.openshift.io/MultiClusterEngine",
			"observability.open-cluster-management.io", "search.open-cluster-management.io",
			"agent-install.openshift.io/AgentServiceConfig", "hive.openshift.io/HiveConfig",
			"hive.openshift.io/ClusterProvision", "hive.openshift.io/ClusterDeprovision",
		},
		marks: []mark{{key: "ocm-antiaffinity-selector"}, {key: "backplaneconfig.name"}, {key: "installer.namespace"}},
		namespaces: []string{
			"open-cluster-management", "open-cluster-management-hub", "open-cluster-management-agent",
			"open-cluster-management-agent-addon", "open-cluster-management-observability",
			"open-cluster-management-addon-observability", "open-cluster-management-backup", "multicluster-engine",
			"multicluster-global-hub", "multicluster-global-hub-agent",
		},
	},
	{
		name: "Advanced Cluster Security", class: Product,
		owners:     []string{"platform.stackrox.io"},
		marks:      []mark{{appName, "stackrox"}},
		namespaces: []string{"stackrox", "rhacs-operator"},
	},
	{
		name: "Quay", class: Product,
		owners: []string{"quay.redhat.com"},
		marks:  []mark{{key: "quay-operator/quayregistry"}},
	},
	{
		name: "the Service Mesh control plane", class: Product,
		owners: []string{"maistra.io/ServiceMeshControlPlane", "sailoperator.io", "kiali.io"},
		marks:  []mark{{"app", "istiod"}, {key: "maistra-control-plane"}, {partOf, "kiali"}},
	},
	{
		name: "a hosted control plane", class: Product,
		owners:     []string{"hypershift.openshift.io/HostedControlPlane"},
		marks:      []mark{{key: hostedControlPlane}},
		namespaces: []string{"hypershift"},
	},
	{
		name: "Ansible Automation Platform, which is exempt only if it manages nothing but clusters", class: Unknown,
		owners: []string{"aap.ansible.com", "automationcontroller.ansible.com", "automationhub.ansible.com", "eda.ansible.com"},
	},

	{
		name: "a network plugin", class: Agent,
		owners:     []string{"operator.tigera.io/Installation", "sriovnetwork.openshift.io", "nmstate.io", "metallb.io"},
		marks:      []mark{{partOf, "cilium"}},
		image:      "cilium",
		namespaces: []string{"openshift-sriov-network-operator", "openshift-nmstate"},
		vendorNamespaces: []string{
			"calico-system", "calico-apiserver", "tigera-operator", "cilium", "aci-containers-system", "nsx-system", "metallb-system",
		},
	},
	{
		name: "a storage driver", class: Agent,
		owners:     []string{"lvm.topolvm.io", "trident.netapp.io"},
		namespaces: []string{"openshift-lvm-storage"},
	},
	{
		name: "hardware enablement", class: Agent,
		owners:           []string{"nvidia.com/ClusterPolicy", "nvidia.com/NVIDIADriver", "nfd.openshift.io", "ptp.openshift.io", "kmm.sigs.x-k8s.io"},
		namespaces:       []string{"openshift-nfd", "openshift-ptp", "openshift-kmm"},
		vendorNamespaces: []string{"nvidia-gpu-operator", "nvidia-network-operator"},
	},
	{
		name: "virtualization enablement", class: Agent,
		marks:      []mark{{managedBy, "virt-operator"}},
		namespaces: []string{"openshift-cnv", "openshift-sandboxed-containers-operator"},
	},
	{
		name: "a cluster add-on's controllers", class: Agent,
		owners: []string{"oadp.openshift.io/DataProtectionApplication", "keda.sh/KedaController", "fileintegrity.openshift.io"},
		marks:  []mark{{appName, "oc-infra"}},
		image:  "oc-infra",
		namespaces: []string{
			"cert-manager-operator", "clusterresourceoverride-operator", "openshift-adp",
			"openshift-compliance", "openshift-file-integrity", "openshift-keda", "openshift-kube-descheduler-operator",
			"openshift-vertical-pod-autoscaler", "openshift-workload-availability",
		},
		vendorNamespaces: []string{"cert-manager"},
	},
}

// The catalog by owner and by namespace.
var (
	byOwner = indexOwners()
	homes   = indexHomes()
)

func indexOwners() map[string]*entry {
	index := map[string]*entry{}
	for i := range catalog {
		for _, owner := range catalog[i].owners {
			index[owner] = &catalog[i]
		}
	}
	return index
}

// home is a namespace that is set aside for something, with the verdict on what belongs there.
type home struct {
	Classification
	vendor bool
}

func indexHomes() map[string]home {
	index := map[string]home{}
	for _, ns := range payloadNamespaces {
		index[ns] = home{Classification: inPayload(ns)}
	}
	for _, ns := range managedNamespaces {
		index[ns] = home{Classification: inNamespace(Platform, ns, "the managed service")}
	}
	for _, e := range catalog {
		for _, ns := range slices.Concat(e.namespaces, e.vendorNamespaces) {
			index[ns] = home{inNamespace(e.class, ns, e.name), slices.Contains(e.vendorNamespaces, ns)}
		}
	}
	return index
}

func inNamespace(class Class, namespace, of string) Classification {
	return Classification{class, "it runs in " + namespace + ", a namespace of " + of}
}

func byCatalog(s *subject) (Classification, bool) {
	for _, owner := range s.creators() {
		group := groupOf(owner)
		if e := cmp.Or(byOwner[group+"/"+owner.Kind], byOwner[group]); e != nil {
			return Classification{e.class, owner.Kind + " " + owner.Name + " owns it, as part of " + e.name}, true
		}
	}
	if e := labelledAs(s); e != nil && (s.runsProductImage() || e.image != "" && strings.Contains(repository(s.image()), e.image)) {
		return Classification{e.class, "it is labelled as part of " + e.name}, true
	}
	return Classification{}, false
}

// labelledAs returns the entry whose label the subject has, or nil.
func labelledAs(s *subject) *entry {
	if i := slices.IndexFunc(catalog, func(e entry) bool { return slices.ContainsFunc(e.marks, s.has) }); i >= 0 {
		return &catalog[i]
	}
	return nil
}
