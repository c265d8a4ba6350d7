package component

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/monitoringconfig"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

func configMap(stack MonitoringStack, text string) cluster.Object {
	config := emptyObject(cluster.ConfigMaps, stack.ConfigMap.Namespace, stack.ConfigMap.Name).(*corev1.ConfigMap)
	config.Data = map[string]string{MonitoringDataKey: text}
	return config
}

func textOf(o cluster.Object) string { return o.(*corev1.ConfigMap).Data[MonitoringDataKey] }

func keysOf(t *testing.T, text string) []string {
	doc, err := yamldoc.Parse(text)
	must(t, err)
	return doc.Keys()
}

func TestMonitoringKeysFollowTheVersion(t *testing.T) {
	const common = "prometheusOperator prometheusK8s alertmanagerMain thanosQuerier kubeStateMetrics openshiftStateMetrics telemeterClient "
	for _, c := range []struct{ version, workloads, want string }{
		{"4.8.0", "", "k8sPrometheusAdapter grafana"},
		{"4.11.0", "", "k8sPrometheusAdapter"},
		{"4.15.0", "", "monitoringPlugin k8sPrometheusAdapter"},
		{"4.15.0", "Deployment openshift-monitoring/metrics-server", "monitoringPlugin metricsServer k8sPrometheusAdapter"},
		{"4.16.0", "", "monitoringPlugin metricsServer"},
		{"5.0.0", "", "monitoringPlugin metricsServer"},
	} {
		s := completeSnapshot(t, c.version).With(workloads(c.workloads)...)
		in := instance(t, s, platformStack.Instance)
		if got := strings.Join(keysOf(t, textOf(move(t, s, in, infra).object)), " "); got != common+c.want || !in.Absent {
			t.Errorf("%s: keys = %s, Absent = %t", c.version, got, in.Absent)
		}
	}
}

func TestMonitoringKeepsOtherSettings(t *testing.T) {
	const config = `# Owned by the platform team.
enableUserWorkload: true
grafana: {nodeSelector: {a: b}}
prometheusk8s: # In the wrong case, which 4.18 still takes.
  retention: 15d
  nodeSelector: &workers
    node-role.kubernetes.io/worker: ""
  externalLabels: *workers
`
	s := completeSnapshot(t, "4.18.0").With(configMap(platformStack, config))
	if got := names(findMonitoring(s)); got != "monitoring/platform monitoring/user-workload" {
		t.Errorf("instances = %s", got)
	}
	text := textOf(move(t, s, instance(t, s, platformStack.Instance), infra).object)
	checkOtherSettingsKept(t, platformStack, s, config, text)
	if strings.Contains(text, "grafana") || strings.Contains(text, "prometheusK8s") {
		t.Errorf("an obsolete or second block:\n%s", text)
	}
}

func TestUnreadableMonitoringConfigIsNotEdited(t *testing.T) {
	misnamed := objects(t, "v1 ConfigMap openshift-monitoring/cluster-monitoring-config data: {config.yml: ''}")
	for name, s := range map[string]*cluster.Snapshot{
		"unparsable": completeSnapshot(t, "4.20.0").With(configMap(platformStack, "a: [")),
		"misnamed":   completeSnapshot(t, "4.20.0").With(misnamed...),
		"no version": completeSnapshot(t, ""),
		"not read":   cluster.New(cluster.Origin{}, release("4.20.0")),
	} {
		if in := instance(t, s, platformStack.Instance); in.ConfigError+in.WhyIncomplete == "" || len(in.PlacementFields) > 0 {
			t.Errorf("%s: %+v", name, in)
		}
	}
}

func TestCorpusMonitoring(t *testing.T) {
	for _, path := range corpus(t, "monitoring/*") {
		config, stack := read(t, path).Objects(cluster.ConfigMaps)[0], platformStack
		if config.GetNamespace() == userStack.ConfigMap.Namespace {
			stack = userStack
		}
		for _, version := range []string{"4.8.0", "4.15.0", "4.18.0", "4.22.0"} {
			t.Run(filepath.Base(path)+"/"+version, func(t *testing.T) {
				s := completeSnapshot(t, version).With(configMap(platformStack, "enableUserWorkload: true"), config)
				in := instance(t, s, stack.Instance)
				if filepath.Base(path) == "telco-core.yaml" { // An unrendered template.
					if in.ConfigError == "" {
						t.Error("no ConfigError")
					}
					return
				}
				m := move(t, s, in, infra)
				checkOtherSettingsKept(t, stack, s, textOf(config), textOf(m.object))
				afterMove := instance(t, m.s, stack.Instance)
				if again := move(t, m.s, afterMove, infra); len(again.Changed) > 0 {
					t.Errorf("a second move changes %v", again.Changed)
				}
				placements, err := afterMove.Placements()
				must(t, err)
				for i, p := range placements {
					if !p.PinnedToInfra() || len(cluster.Untolerated(infra.Taints, p.Tolerations)) > 0 {
						t.Errorf("%s: %+v", afterMove.PlacementFields[i].Selector, p)
					}
				}
			})
		}
	}
}

// checkOtherSettingsKept compares two configs but for placement and obsolete blocks: values, the order of keys, and comments.
func checkOtherSettingsKept(t *testing.T, stack MonitoringStack, s *cluster.Snapshot, before, after string) {
	t.Helper()
	obsolete := monitoringconfig.ObsoleteKeys(stack.Scope, s.Version())
	settings := func(text string, drop []string) map[string]any {
		values := map[string]any{}
		must(t, yaml.Unmarshal([]byte(text), &values))
		rest := map[string]any{}
		for key, value := range values {
			block, isBlock := value.(map[string]any)
			delete(block, "nodeSelector")
			delete(block, "tolerations")
			if value != nil && (!isBlock || len(block) > 0) && !slices.Contains(drop, key) {
				rest[key] = value
			}
		}
		return rest
	}
	if diff := cmp.Diff(settings(before, obsolete), settings(after, nil)); diff != "" {
		t.Errorf("settings (-before +after):\n%s", diff)
	}
	kept := slices.DeleteFunc(keysOf(t, before), func(key string) bool { return slices.Contains(obsolete, key) })
	got := keysOf(t, after)
	if !slices.Equal(got[:len(kept)], kept) || slices.ContainsFunc(obsolete, func(key string) bool { return slices.Contains(got, key) }) {
		t.Errorf("keys = %v, want %v first and none of %v", got, kept, obsolete)
	}
	for line := range strings.Lines(before) {
		if _, comment, ok := strings.Cut(line, "#"); ok && !strings.Contains(after, strings.TrimSpace(comment)) {
			t.Errorf("lost the comment %q", comment)
		}
	}
}
