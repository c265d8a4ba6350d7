package component

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
)

func installed(packageName, csv string) string {
	return "operators.coreos.com/v1alpha1 Subscription operators/" + packageName + " spec: {name: " + packageName + "}, status: {installedCSV: " + csv + "}"
}

// describeFields names the toleration fields that an instance writes, with the workloads of each, and the skipped workloads.
func describeFields(in Instance) string {
	var words []string
	add := func(word string, refs []cluster.Ref) {
		for _, ref := range refs {
			word += " " + ref.Name
		}
		words = append(words, word)
	}
	for _, field := range in.PlacementFields {
		add(strings.TrimPrefix(field.Tolerations.String(), "spec."), field.Workloads)
	}
	for _, u := range in.Skipped {
		add("skipped", u.Workloads)
	}
	return strings.Join(words, "; ")
}

func TestFieldsDependOnVersionAndSettings(t *testing.T) {
	const (
		central    = "platform.stackrox.io/v1alpha1 Central stackrox/stackrox-central-services "
		acsWritten = "central.tolerations; scanner.analyzer.tolerations; scanner.db.tolerations; "
		certs      = "operator.openshift.io/v1alpha1 CertManager /cluster "
		certsAll   = "controllerConfig.overrideScheduling.tolerations cert-manager; webhookConfig.overrideScheduling.tolerations; cainjectorConfig.overrideScheduling.tolerations"
		flows      = "flows.netobserv.io/v1beta2 FlowCollector /cluster"
		stack      = "monitoring.rhobs/v1alpha1 MonitoringStack a/b "
		plugin     = "observability.openshift.io/v1alpha1 UIPlugin /logging"
		bothLists  = aLogging + "spec: {collection: {type: vector, logs: {fluentd: {tolerations: [{key: a}]}}}}"
		backup     = "oadp.openshift.io/v1alpha1 DataProtectionApplication openshift-adp/b spec: {configuration: {nodeAgent: {loadAffinity: "
		tekton     = "operator.tekton.dev/v1alpha1 TektonConfig /config "
		results    = "Deployment openshift-pipelines/pipelines-console-plugin\nDeployment openshift-pipelines/tekton-results-api\nStatefulSet openshift-pipelines/tekton-results-postgres"
		hosted     = "hypershift.openshift.io/v1beta1 HostedCluster clusters/a.b "
		mesh       = "maistra.io/v2 ServiceMeshControlPlane istio-system/basic "
		meshKiali  = "kiali.io/v1alpha1 Kiali istio-system/kiali metadata: {ownerReferences: [{kind: ServiceMeshControlPlane, name: basic}]}"
	)
	for _, c := range []struct {
		name, instance  string
		manifests       []string
		workloads, want string
	}{
		{"ACS 4.9", "acs/central", []string{central + "status: {productVersion: 4.9.2}"}, "Deployment stackrox/config-controller", acsWritten + "skipped config-controller"},
		{"ACS 4.10", "acs/central", []string{central + "status: {productVersion: 4.10.0}"}, "Deployment stackrox/config-controller", acsWritten + "configAsCode.tolerations config-controller"},
		{"ACS of no known version", "acs/central", []string{central + "status: {productVersion: latest}"}, "Deployment stackrox/config-controller", acsWritten + "skipped config-controller"},
		{"ACS by its Subscription", "acs/central", []string{central, installed("rhacs-operator", "rhacs-operator.v4.11.1")}, "Deployment stackrox/config-controller", acsWritten + "configAsCode.tolerations config-controller"},

		{"cert-manager 1.14", "cert-manager/controllers", []string{certs, installed("openshift-cert-manager-operator", "cert-manager-operator.v1.14.1")}, "Deployment cert-manager/cert-manager", "skipped cert-manager"},
		{"cert-manager by its controller", "cert-manager/controllers", []string{certs}, "Deployment cert-manager/cert-manager app.kubernetes.io/version=v1.15.5", certsAll},
		{
			"cert-manager during an upgrade", "cert-manager/controllers", []string{certs, installed("openshift-cert-manager-operator", "cert-manager-operator.v1.15.0")},
			"Deployment a/operator olm.owner=cert-manager-operator.v1.14.1", "skipped",
		},
		{"Network Observability 1.5", "network-observability/flows", []string{flows, installed("netobserv-operator", "network-observability-operator.v1.5.0")}, "", "skipped"},
		{"Network Observability 1.10", "network-observability/flows", []string{flows}, "Deployment a/b olm.owner=netobserv-operator.v1.10.0-community", "consolePlugin.advanced.scheduling.tolerations"},
		{"a stack of 0.3.4", "observability/stack/a/b", []string{stack, installed(observabilityPackage, observabilityPackage+".v0.3.4")}, "", "skipped"},
		{"a stack of 0.3.5", "observability/stack/a/b", []string{stack, installed(observabilityPackage, observabilityPackage+".0.3.5")}, "", "tolerations"},
		{"a stack of no known version", "observability/stack/a/b", []string{stack}, "", "skipped"},
		{"a stack that has the field", "observability/stack/a/b", []string{stack + "spec: {tolerations: [{key: a}]}"}, "", "tolerations"},
		{"a plugin of 0.2", "logging/ui", []string{plugin, installed(observabilityPackage, observabilityPackage+".v0.2.0")}, "", "skipped"},
		{"a plugin of 0.3", "logging/ui", []string{plugin, installed(observabilityPackage, observabilityPackage+".v0.3.0")}, "", "deployment.tolerations"},
		{"MetalLB 4.11", "metallb/controller", []string{"metallb.io/v1beta1 MetalLB metallb-system/metallb", installed("metallb-operator", "metallb-operator.4.11.0-202305")}, "", "skipped"},

		{"Logging 5.6 with both lists", "logging/collector", []string{bothLists, installed("cluster-logging", "cluster-logging.v5.6.2")}, "", "collection.tolerations"},
		{"Logging 5.7 with both lists", "logging/collector", []string{bothLists, installed("cluster-logging", "cluster-logging.v5.7.0")}, "", "collection.logs.fluentd.tolerations"},
		{"Logging of no known version", "logging/collector", []string{bothLists}, "", "collection.tolerations; collection.logs.fluentd.tolerations"},

		{"one loadAffinity with labels", "oadp/node-agent/b", []string{backup + "[{nodeSelector: {matchLabels: {a: b}}}]}}}"}, "", "configuration.nodeAgent.podConfig.tolerations"},
		{"two loadAffinities", "oadp/node-agent/b", []string{backup + "[{nodeSelector: {matchLabels: {a: b}}}, {nodeSelector: {matchLabels: {a: c}}}]}}}"}, "", "skipped"},
		{"a loadAffinity without labels", "oadp/node-agent/b", []string{backup + "[{}]}}}"}, "", "skipped"},
		{"a malformed loadAffinity", "oadp/node-agent/b", []string{backup + "7}}}"}, "", "skipped"},

		{"Pipelines 1.14", "pipelines/config", []string{tekton + "status: {version: 1.14.5}"}, results, "config.tolerations; skipped pipelines-console-plugin; skipped tekton-results-api; skipped tekton-results-postgres"},
		{"Tekton operator 0.79", "pipelines/config", []string{tekton + "status: {version: v0.79.1}"}, results, "config.tolerations pipelines-console-plugin tekton-results-api; skipped tekton-results-postgres"},
		{"Pipelines 1.24", "pipelines/config", []string{tekton + "status: {version: 1.24.0}"}, results, "config.tolerations pipelines-console-plugin tekton-results-api tekton-results-postgres"},
		{"Pipelines of no known version", "pipelines/config", []string{tekton}, results, "config.tolerations pipelines-console-plugin"},

		{"hosted 4.16", "hosted-control-planes/cluster/a.b", []string{hosted + "status: {version: {desired: {version: 4.16.9}}}"}, "", "skipped"},
		{"hosted 4.18 by its image", "hosted-control-planes/cluster/a.b", []string{hosted + "spec: {release: {image: 'mirror:5000/ocp-release:4.18.3-multi'}}"}, "StatefulSet clusters-a-b/etcd", "tolerations etcd"},
		{"hosted by digest", "hosted-control-planes/cluster/a.b", []string{hosted + "spec: {release: {image: 'mirror/ocp-release@sha256:418'}}"}, "", "skipped"},
		{"hosted and paused", "hosted-control-planes/cluster/a.b", []string{hosted + "spec: {pausedUntil: 'true', tolerations: [{key: a}]}"}, "", "skipped"},

		{"a mesh's Kiali", "kiali/server", []string{meshKiali}, "Deployment istio-system/kiali", "skipped kiali"},
		{
			"what follows a mesh", "service-mesh/control-plane",
			[]string{mesh + "spec: {gateways: {additionalIngress: {own: {runtime: " + aPod + "}, plain: {}}}}", meshKiali},
			"Deployment istio-system/kiali\nDeployment istio-system/grafana\nDeployment istio-system/prometheus maistra.io/v2:ServiceMeshControlPlane:basic\n" +
				"Deployment shop/plain maistra.io/owner=istio-system\nDeployment other/plain\nDeployment istio-system/own",
			"runtime.defaults.pod.tolerations kiali prometheus plain; gateways.additionalIngress.own.runtime.pod.tolerations own",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := completeSnapshot(t, "4.20.0", c.manifests...).With(workloads(c.workloads)...)
			if got := describeFields(instance(t, s, c.instance)); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestAgentsTolerateOnlyTheirOwnNodes(t *testing.T) {
	const (
		lvm       = "lvm.topolvm.io/v1alpha1 LVMCluster a/b spec: {storage: {deviceClasses: "
		onStorage = "{nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: " + cluster.StorageLabel + ", operator: Exists}]}]}}"
		scanner   = "fileintegrity.openshift.io/v1alpha1 FileIntegrity a/b "
		master    = "{effect:NoSchedule,key:master,operator:Exists},"
		storage   = "{key:storage,operator:Exists}"
	)
	target := Target{Taints: []corev1.Taint{noSchedule, noExecute, storageTaint}, Nodes: []*corev1.Node{infraNode, storageNode}}
	for _, c := range []struct{ name, version, instance, manifest, want string }{
		{"LVM Storage stays off storage nodes", "4.20", "lvm-storage/nodes/a/b", lvm + "[{}]}}", "{spec:{tolerations:[" + infraToleration + "]}}"},
		{"LVM Storage that asks for them", "4.20", "lvm-storage/nodes/a/b", lvm + "[" + onStorage + "]}}", "{spec:{tolerations:[" + storage + "]}}"},
		{"a scanner of the masters", "4.20", "file-integrity/scanner/a/b", scanner + "spec: {nodeSelector: {node-role.kubernetes.io/master: ''}}", "{}"},
		{
			"a scanner keeps its defaults", "4.20", "file-integrity/scanner/a/b", scanner + "spec: {nodeSelector: {kubernetes.io/os: linux}}",
			"{spec:{tolerations:[" + master + "{effect:NoSchedule,key:infra,operator:Exists}," + infraToleration + "]}}",
		},
		{"a speaker", "4.12", "metallb/speaker/a/b", "metallb.io/v1beta1 MetalLB a/b", "{spec:{speakerTolerations:[" + infraToleration + "," + storage + "]}}"},
		{"an old speaker keeps the masters", "4.11", "metallb/speaker/a/b", "metallb.io/v1beta1 MetalLB a/b", "{spec:{speakerTolerations:[" + master + infraToleration + "," + storage + "]}}"},
	} {
		s := completeSnapshot(t, c.version, c.manifest)
		if got := compactJSON(t, move(t, s, instance(t, s, c.instance), target).patch(t)); got != c.want {
			t.Errorf("%s: patch =\n%s, want\n%s", c.name, got, c.want)
		}
	}
}

func TestMeshSelectorBecomesAffinity(t *testing.T) {
	const arch = "{key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}"
	gateway := func(role string) string {
		return "apps/v1 Deployment istio-system/istio-ingressgateway spec: {template: {spec: {tolerations: [{operator: Exists}], affinity: {nodeAffinity: " +
			"{requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [" + arch + ", {key: " + role + ", operator: In, values: ['']}]}]}}}}}}"
	}
	s := completeSnapshot(t, "4.16", gateway(cluster.WorkerRole),
		"maistra.io/v2 ServiceMeshControlPlane istio-system/basic spec: {runtime: {defaults: {pod: {nodeSelector: {"+cluster.WorkerRole+": ''}}}}}")
	r := move(t, s, instance(t, s, "service-mesh/control-plane"), infra).rollouts[0]
	for cpu, want := range map[string]bool{"arm64": true, "s390x": false} {
		if n := node("n", labels.Set{cluster.InfraRole: "", corev1.LabelArchStable: cpu}); cluster.Selects(&r.Wanted.Template.Spec, n) != want {
			t.Errorf("the predicted gateway selects an infra node with %s: %t", cpu, !want)
		}
	}
	afterMove, _ := cluster.AsWorkload(objects(t, gateway(cluster.InfraRole))[0])
	if !r.TemplateUpdated(&afterMove.Template.Spec) || !r.PodUpdated(podOf(afterMove)) || r.TemplateUpdated(&r.Current.Template.Spec) || r.PodUpdated(podOf(r.Current)) {
		t.Error("the affinity does not tell a gateway that has moved from one that has not")
	}
}
