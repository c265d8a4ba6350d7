package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/report"
)

func TestPlanOnGCP(t *testing.T) {
	t.Parallel()
	dump := corpus(t, "must-gather-4.18-gcp")
	p := planOf(t, succeeds, "--from", dump)

	var zones []string
	for _, step := range stepsOn(p, "MachineSet") {
		zone, _, _ := unstructured.NestedString(step.Body, "spec", "template", "spec", "providerSpec", "value", "zone")
		zones = append(zones, zone)
	}
	if diff := cmp.Diff([]string{"us-central1-a", "us-central1-b", "us-central1-c"}, zones); diff != "" {
		t.Errorf("zones of the MachineSets (-want +got):\n%s", diff)
	}
	wantPlaced(t, p, "prometheus-k8s", 2)

	_, config := monitoringConfig(t, p)
	if enabled, found, _ := unstructured.NestedBool(config, "telemeterClient", "enabled"); enabled || !found {
		t.Error("telemeterClient.enabled is no longer false")
	}
	if _, found, _ := unstructured.NestedMap(config, "prometheusK8s", "volumeClaimTemplate"); !found {
		t.Error("the volumeClaimTemplate is gone")
	}
	wantKeys(t, config, map[string]bool{"metricsServer": true, "grafana": false, "k8sPrometheusAdapter": false})

	text := strings.Join(strings.Fields(run(t, blocked, "plan", "--from", dump, "--replicas", "1")), " ")
	for _, want := range []string{"router-default: 1 of 2 pods would stay Pending", "may not share a node", "prometheus-k8s-0 has its volume in zone us-central1-c"} {
		if !strings.Contains(text, want) {
			t.Errorf("with one replica, the plan does not say %q:\n%s", want, text)
		}
	}
}

func TestPlanOnOldAWS(t *testing.T) {
	t.Parallel()
	p := planOf(t, succeeds, "--from", corpus(t, "must-gather-4.8-aws"))

	var replicas []float64
	for _, step := range stepsOn(p, "MachineSet") {
		n, _, _ := unstructured.NestedFloat64(step.Body, "spec", "replicas")
		replicas = append(replicas, n)
	}
	if slices.Sort(replicas); !slices.Equal(replicas, []float64{1, 2}) || len(p.Pools[0].Zones) != 2 {
		t.Errorf("the MachineSets have %v replicas in %v, want three over two zones", replicas, p.Pools[0].Zones)
	}
	action, config := monitoringConfig(t, p)
	if action != plan.Create {
		t.Errorf("the monitoring config gets a %s, want a create", action)
	}
	wantKeys(t, config, map[string]bool{"grafana": true, "k8sPrometheusAdapter": true, "metricsServer": false})
	wantPlaced(t, p, "alertmanager-main", 3)
}

func TestPlanOnMetal(t *testing.T) {
	t.Parallel()
	dump := corpus(t, "must-gather-4.9-metal")
	if text := run(t, blocked, "plan", "--from", dump); !strings.Contains(text, "--nodes") {
		t.Errorf("the plan does not ask for --nodes:\n%s", text)
	}

	// init proposes two of the three workers, because one has to stay for the applications.
	layout := write(t, strings.NewReplacer("# nodes:", "nodes:", "#   ", "  ").Replace(run(t, succeeds, "init", "--from", dump)))
	workers := planOf(t, blocked, "--from", dump, "-f", layout).Pools[0].Nodes
	if len(workers) != 2 {
		t.Fatalf("init offers %v, want two workers", workers)
	}
	third := strings.Replace(workers[0], "worker-0", "worker-2", 1)
	p := planOf(t, blocked, "--from", dump, "--nodes", strings.Join(append(workers, third), ","))
	for _, rule := range []string{"no-workers-left", "registry-data-loss", "router-backends-change"} {
		if !slices.ContainsFunc(p.Findings, func(f plan.Finding) bool { return f.Rule == rule && f.Blocks }) {
			t.Errorf("%s does not block the plan", rule)
		}
	}

	// With a worker left only risks block, and the command that the plan ends with gets past them.
	lines := strings.Split(strings.TrimSpace(run(t, blocked, "plan", "--from", dump, "--nodes", strings.Join(workers[:2], ","))), "\n")
	command := strings.Fields(lines[len(lines)-1])
	if !slices.Contains(command, "--accept") {
		t.Fatalf("the plan ends with %q, want a command that accepts its risks", command)
	}
	run(t, succeeds, command[2:]...)
}

// Whatever a dump lacks, each command has an answer, and init changes nothing about the plan.
func TestEveryDump(t *testing.T) {
	t.Parallel()
	dumps, err := os.ReadDir(corpus(t, ""))
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range dumps {
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			from := filepath.Join(t.TempDir(), "cluster.json")
			run(t, succeeds, "snapshot", "--from", corpus(t, entry.Name()), "--out", from)
			run(t, succeeds, "status", "--from", from)
			run(t, answers, "audit", "--from", from)
			run(t, answers, "plan", "--diff", "--from", from)
			wantListsNeverNull(t, from)
			wantInitToChangeNothing(t, from)
		})
	}
}

func monitoringConfig(t *testing.T, p report.PlanDocument) (action plan.Action, config map[string]any) {
	t.Helper()
	i := slices.IndexFunc(p.Steps, func(s plan.Step) bool { return s.Object.Name == "cluster-monitoring-config" })
	if i < 0 {
		t.Fatal("no step writes the monitoring config")
	}
	text, _, _ := unstructured.NestedString(p.Steps[i].Body, "data", "config.yaml")
	if err := yaml.Unmarshal([]byte(text), &config); err != nil {
		t.Fatal(err)
	}
	return p.Steps[i].Action, config
}

func wantKeys(t *testing.T, config map[string]any, want map[string]bool) {
	t.Helper()
	for key, present := range want {
		if _, found := config[key]; found != present {
			t.Errorf("the monitoring config has %s: %t, want %t", key, found, present)
		}
	}
}

func wantPlaced(t *testing.T, p report.PlanDocument, workload string, pods int) {
	t.Helper()
	if !slices.ContainsFunc(p.Forecast, func(f report.ForecastDocument) bool {
		return f.Workload == workload && f.Pods == pods && f.Placed == pods
	}) {
		t.Errorf("the forecast does not place %d pods of %s: %+v", pods, workload, p.Forecast)
	}
}
