package operator

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/lab"
)

// TestHistory has a real Prometheus scrape the operator.
func TestHistory(t *testing.T) {
	t.Parallel()
	lab.Promtool(t)
	s := start(t, lab.Options{From: []string{root + "/examples/hosted/cluster.yaml"}, NoMachineAPI: true})
	const node = "infra-1"
	must(t, s.Client.Create(t.Context(), parse(t, `{apiVersion: v1, kind: Node, metadata: {name: `+node+`, labels: {node-role.kubernetes.io/infra: ""}},
  spec: {unschedulable: true}, status: {capacity: {cpu: "4", memory: 16Gi, pods: "250"}}}`)))
	must(t, s.Client.Create(t.Context(), layoutOf(t, "{}")))
	s.launch(t)
	s.scrape(t) // This waits for the operator, and lets the account below read its metrics.
	prometheus := lab.StartPrometheus(t, fmt.Sprintf(`scrape_configs: [{job_name: oc-infra-metrics, scrape_interval: 1s, scheme: https,
  tls_config: {insecure_skip_verify: true}, bearer_token: %q, static_configs: [{targets: [%q]}]}]`, s.token(t, "prometheus"), s.metrics))
	awaitStatus := func(status string) {
		query := url.QueryEscape(fmt.Sprintf(`oc_infra_node_subscription{node=%q,status=%q}`, node, status))
		eventually(t, "Prometheus has the node as "+status, func() bool {
			_, body := fetch(t, prometheus+"/api/v1/query?query="+query, "")
			return strings.Contains(body, node)
		})
	}

	awaitStatus("exempt")
	app := &corev1.Pod{ObjectMeta: named("default", "visitor"), Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "main", Image: "web"}}}}
	must(t, s.Client.Create(t.Context(), app))
	awaitStatus("billable")
	must(t, s.Client.Delete(t.Context(), app, client.GracePeriodSeconds(0)))
	awaitStatus("exempt")

	cmd := exec.CommandContext(t.Context(), ocInfra(t, lab.OCInfra), "savings", "--since=3d", "--prometheus-url", prometheus, "-o", "json", "--kubeconfig", s.Kubeconfig)
	cmd.Env, cmd.Stderr = lab.OCInfraEnv(), t.Output()
	out, err := cmd.Output()
	must(t, err)
	var report struct {
		History struct {
			NotExempt []struct {
				Node, Status, Reason string
				From, To             time.Time
			}
			DaysWithoutData []string
		}
	}
	must(t, json.Unmarshal(out, &report))
	h := report.History
	if len(h.NotExempt) != 1 || h.NotExempt[0].Node != node || !strings.Contains(h.NotExempt[0].Reason, "default/visitor") || len(h.DaysWithoutData) < 2 {
		t.Errorf("got %+v, want one period for the application, and days without data", h)
	}
}

// TestAlerts runs Prometheus's rule tester. Each alert must fire on its series after its delay, and not before.
func TestAlerts(t *testing.T) {
	t.Parallel()
	promtool, dir := lab.Promtool(t), t.TempDir()
	text, err := os.ReadFile(root + "/config/prometheus/alerts.yaml")
	must(t, err)
	var rule struct {
		Spec struct {
			Groups []struct {
				Name  string           `json:"name"`
				Rules []map[string]any `json:"rules"`
			} `json:"groups"`
		}
	}
	must(t, yaml.Unmarshal(text, &rule))

	const health = `oc_infra_health_finding{namespace="oc-infra",object="Node infra-1",rule=%q,severity=%q}`
	const up = `up{job="oc-infra-metrics",namespace="oc-infra"}`
	cases := map[string]struct {
		series  string
		minutes int
	}{
		"ApplicationOnInfraNode":          {`oc_infra_findings{namespace="oc-infra",rule="app-on-infra",severity="error"}`, 10},
		"InfraComponentMisplaced":         {`oc_infra_findings{namespace="oc-infra",rule="component-off-infra",severity="warning"}`, 60},
		"InfraNodeUnhealthy":              {fmt.Sprintf(health, "infra-node-unhealthy", "warning"), 15},
		"InfraComponentUnavailable":       {fmt.Sprintf(health, "component-unavailable", "warning"), 15},
		"InfraReplicasShareNode":          {fmt.Sprintf(health, "replicas-share-node", "warning"), 60},
		"InfraMachineConfigPoolUnhealthy": {fmt.Sprintf(health, "machine-config-pool-unhealthy", "warning"), 60},
		"InfraLoadBalancerNoBackend":      {fmt.Sprintf(health, "load-balancer-no-backend", "error"), 5},
		"InfraLayoutBlocked":              {`oc_infra_condition{namespace="oc-infra",type="Blocked"}`, 15},
		"InfraOperatorDown":               {"", 15},
	}
	type fields = map[string]any
	var tests []fields
	for _, r := range rule.Spec.Groups[0].Rules {
		name := fmt.Sprint(r["alert"])
		c, found := cases[name]
		if !found {
			t.Fatalf("alert %s has no case", name)
		}
		// The problem begins at minute 10, and ends at minute 90.
		series := []fields{{"series": up, "values": "1x9 0x79 1x20"}}
		if c.series != "" {
			series = []fields{{"series": up, "values": "1x110"}, {"series": c.series, "values": "0x9 1x79 0x20"}}
		}
		firing := func(minute int, want ...fields) fields {
			return fields{"expr": `count by (alertname) (ALERTS{alertstate="firing"})`, "eval_time": fmt.Sprint(minute, "m"), "exp_samples": want}
		}
		tests = append(tests, fields{"interval": "1m", "input_series": series, "promql_expr_test": []fields{
			firing(9 + c.minutes), firing(10+c.minutes, fields{"labels": fmt.Sprintf("{alertname=%q}", name), "value": 1}), firing(100),
		}})
	}
	for file, content := range map[string]any{"rules.yaml": rule.Spec, "tests.yaml": fields{"rule_files": []string{"rules.yaml"}, "tests": tests}} {
		text, err := yaml.Marshal(content)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, file), text, 0o600))
	}
	for _, args := range [][]string{{"check", "rules", filepath.Join(dir, "rules.yaml")}, {"test", "rules", filepath.Join(dir, "tests.yaml")}} {
		if out, err := exec.CommandContext(t.Context(), promtool, args...).CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
	}
}
