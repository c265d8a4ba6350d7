package dump

import (
	"maps"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

func insightsFiles(reports string) map[string]string {
	return map[string]string{
		"insights-operator/gathers.json":           `{"status_reports": [` + reports + `]}`,
		"config/version.json":                      `{"metadata": {"name": "version"}, "status": {"desired": {"version": "4.18.3"}}}`,
		"config/node/a.json":                       `{"metadata": {"name": "a", "labels": {"team": "xxxx"}}}`,
		"config/pod/openshift-ingress/router.json": `{"metadata": {"namespace": "openshift-ingress", "name": "router"}}`,
		"config/running_containers.json":           invalidFile,
		"machinesets/openshift-machine-api/a.json": `{"metadata": {"name": "a"}, "spec": {"template": {"spec": {"providerSpec": {"value": {"region": "xxxx"}}}}}}`,

		"config/configmaps/openshift-monitoring/cluster-monitoring-config/config.json":                           `{"prometheusK8s": {"nodeSelector": {"infra": "yes"}}}`,
		"config/clusteroperator/operator.openshift.io/ingresscontroller/openshift-ingress-operator/default.json": `{"name": "default", "spec": {}}`,
	}
}

func TestInsights(t *testing.T) {
	files := insightsFiles(`{"name": "clusterconfig/nodes", "records_count": 1}, {"name": "clusterconfig/machines"}`)
	s := mustRead(t, write(t, files))
	checkSame(t, s, mustRead(t, writeOne(t, gzipOf(t, tarOf(t, files)))))
	if s.Node("a") == nil || !s.AtLeast(4, 18) || len(s.Pods()) != 1 || len(s.Origin().Warnings) > 0 ||
		s.Get(ingressControllers.Ref("openshift-ingress-operator", "default")) == nil {
		t.Errorf("nodes %v, pods %v, warnings %q", s.Nodes(), s.Pods(), s.Origin().Warnings)
	}
	config := cluster.Get[*corev1.ConfigMap](s, cluster.ConfigMaps, monitoringNamespace, monitoringConfigName)
	if got := config.Data["config.yaml"]; !strings.Contains(got, `infra: "yes"`) {
		t.Errorf("config.yaml = %q", got)
	}
	if provider := s.MachineSet("a").Spec.Template.Spec.ProviderSpec.Value; provider != nil {
		t.Errorf("a masked providerSpec could be cloned: %s", provider.Raw)
	}
	checkCoverage(t, s, []coverageCase{
		{cluster.Nodes, "", true},
		{cluster.Machines, "", true},
		{monitoringConfig, monitoringNamespace, true},
		{monitoringConfig, "openshift-user-workload-monitoring", false},
		{cluster.MachineConfigPools, "", false},
		{cluster.MachineSets, "", false},
		{ingressControllers, "", false},
		{cluster.Pods, "openshift-ingress", false},
		{cluster.Namespaces, "", false},
	})
}

func TestInsightsHasLokiStacks(t *testing.T) {
	lokiStacks := cluster.Custom("loki.grafana.com", "v1", "LokiStack", "lokistacks").In("")
	for _, path := range []string{"namespace/openshift-logging/loki.grafana.com/lokistacks/logs.json", "namespaces/openshift-logging/lokistack-sample.json"} {
		files := insightsFiles("")
		files[path] = `{"metadata": {"namespace": "openshift-logging", "name": "logs"}, "spec": {"size": "1x.small"}}`
		s, err := Read(t.Context(), []string{write(t, files)}, []cluster.Kind{lokiStacks})
		if err != nil || s.Get(lokiStacks.Ref("openshift-logging", "logs")) == nil {
			t.Errorf("%s was not read: %v", path, err)
		}
	}
}

func TestInsightsReportLimitsCoverage(t *testing.T) {
	for report, want := range map[string]string{
		`{"name": "clusterconfig/nodes", "records_count": 3}`:                        "1 of the 3 nodes",
		`{"name": "clusterconfig/nodes", "records_count": 1, "errors": ["no room"]}`: "failed to gather all nodes",
	} {
		if got := mustRead(t, write(t, insightsFiles(report))).WhyIncomplete(cluster.Nodes, ""); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestGatherWinsOverInsights(t *testing.T) {
	files := map[string]string{}
	for name, text := range insightsFiles("") {
		files["z/"+name] = text
	}
	maps.Copy(files, inspectTree("a/", nil))
	if labels := mustRead(t, write(t, files)).Node("a").Labels; labels["day"] == "" {
		t.Errorf("labels = %v", labels)
	}
}
