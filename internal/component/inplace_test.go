package component

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
)

func TestExistingPlacementIsKept(t *testing.T) {
	const (
		tolerant = "tolerations: [{key: " + cluster.InfraRole + ", operator: Exists}]"
		edge     = "nodeSelector: {role: edge}"
		affinity = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: role, operator: Exists}]}]}}}"
		backups  = "oadp.openshift.io/v1alpha1 DataProtectionApplication openshift-adp/a "
		velero   = "apps/v1 Deployment openshift-adp/velero "
		loki     = "loki.grafana.com/v1 LokiStack openshift-logging/logging-loki "
		config   = "v1 ConfigMap openshift-monitoring/cluster-monitoring-config data: {config.yaml: '{prometheusOperator: &a {" + edge + ", " + tolerant +
			"}, prometheusK8s: *a, thanosQuerier: *a, kubeStateMetrics: *a, openshiftStateMetrics: *a, monitoringPlugin: *a, metricsServer: *a, "
	)
	podConfig := func(fields string) string {
		return backups + "spec: {configuration: {velero: {podConfig: {" + fields + "}}}}"
	}
	template := func(fields string) string { return "spec: {template: {spec: {" + fields + "}}}" }
	for name, c := range map[string]struct {
		version, instance string
		manifests         []string
		changes           bool
	}{
		"a label that only the pool has":  {"4.20", "oadp/velero/a", []string{podConfig(edge + ", " + tolerant), velero + template(edge+", "+tolerant)}, false},
		"a label that a worker has too":   {"4.20", "oadp/velero/a", []string{podConfig("nodeSelector: {rack: a}, " + tolerant)}, true},
		"a label that no node has":        {"4.20", "oadp/velero/a", []string{podConfig("nodeSelector: {rack: b}, " + tolerant)}, true},
		"a selector without a toleration": {"4.20", "oadp/velero/a", []string{podConfig(edge), velero + template(edge)}, true},
		"a required affinity":             {"4.20", "oadp/velero/a", []string{podConfig(tolerant), velero + template(affinity+", "+tolerant)}, false},
		"the namespace's annotations": {"4.20", "oadp/velero/a", []string{
			backups, velero,
			`v1 Namespace /openshift-adp metadata: {annotations: {openshift.io/node-selector: role=edge, scheduler.alpha.kubernetes.io/defaultTolerations: '[{"operator": "Exists"}]'}}`,
		}, false},
		"runOnInfra": {"4.20", "gitops/service", []string{
			"pipelines.openshift.io/v1alpha1 GitopsService /cluster spec: {runOnInfra: true, " + tolerant + "}",
			"apps/v1 Deployment openshift-gitops/cluster " + template("nodeSelector: {"+cluster.InfraRole+": ''}, "+tolerant),
		}, false},
		"parts that do not run": {"4.20", "logging/loki", []string{
			loki + "spec: {template: {gateway: {" + edge + ", " + tolerant + "}}}",
			"apps/v1 Deployment openshift-logging/logging-loki-gateway " + template(edge+", "+tolerant),
		}, false},
		"a removed registry":                 {"4.20", "registry", []string{aRegistry + "spec: {managementState: Removed}"}, false},
		"a registry that has yet to start":   {"4.20", "registry", []string{aRegistry + "spec: {managementState: Managed}"}, true},
		"Alertmanager is switched off":       {"4.20", "monitoring/platform", []string{config + "alertmanagerMain: {enabled: false}}'}"}, false},
		"Alertmanager is switched on":        {"4.20", "monitoring/platform", []string{config + "alertmanagerMain: {enabled: true}}'}"}, true},
		"an obsolete block that is ignored":  {"4.16", "monitoring/platform", []string{config + "alertmanagerMain: *a, k8sPrometheusAdapter: *a}'}"}, false},
		"an obsolete block that does harm":   {"4.22", "monitoring/platform", []string{config + "alertmanagerMain: *a, k8sPrometheusAdapter: *a}'}"}, true},
		"an agent that is for other nodes":   {"4.20", "dns", []string{aDNS, "apps/v1 DaemonSet openshift-dns/dns-default " + template("nodeSelector: {app: ''}")}, false},
		"an agent that the taints keep away": {"4.20", "dns", []string{aDNS, "apps/v1 DaemonSet openshift-dns/dns-default"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := completeSnapshot(t, c.version, c.manifests...)
			target := infra
			target.Cluster, target.DiscoveredPool = s, true
			target.Nodes = []*corev1.Node{node("infra-0", labels.Set{cluster.InfraRole: "", "role": "edge", "rack": "a"}, infra.Taints...)}
			target.OtherNodes = []*corev1.Node{node("worker-0", labels.Set{"rack": "a"}), node("worker-1", nil)}
			m := move(t, s, instance(t, s, c.instance), target)
			if changes := len(m.Changed) > 0; changes != c.changes {
				t.Fatalf("changes = %v", m.Changed)
			}
			for _, r := range m.rollouts {
				if r.Restarts && !c.changes {
					t.Errorf("%s restarts", r.Current.Ref())
				}
			}
			target.Cluster = m.s
			if again := move(t, m.s, instance(t, m.s, c.instance), target); len(again.Changed) > 0 {
				t.Errorf("a second move changes %v", again.Changed)
			}
		})
	}
}
