package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/infranodes/oc-infra/internal/report"
)

const monitoringFile = "104_configmap_openshift-monitoring_cluster-monitoring-config.yaml"

func TestRenderWarnsOfCredentials(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	code, stdout, stderr := outputs(t, caseArgs(t, "safety/credentials-in-render.yaml", "--out", dir, "-o", "json")...)
	if code != 0 {
		t.Fatal(stderr)
	}
	warnings := decode[struct{ Warnings []string }](t, stdout).Warnings
	for _, text := range []string{strings.Join(warnings, "\n"), stderr} {
		wantAll(t, text, monitoringFile, "credentials", "http.httpsProxy", "prometheusK8s.remoteWrite[0].headers.X-Api-Key")
		wantNone(t, text, "INVENTED", "remoteWrite[0].url")
	}
	wantAll(t, read(t, filepath.Join(dir, monitoringFile)), "INVENTED-1", "INVENTED-2")
}

func TestSnapshotDropsOperatorsCredentials(t *testing.T) {
	t.Parallel()
	snapshot := run(t, succeeds, caseArgs(t, "safety/credentials-in-snapshot.yaml")...)
	wantNone(t, snapshot, "INVENTED", "shop-images")
	wantAll(t, snapshot, `"kind":"ClusterLogForwarder"`, `"kind":"ArgoCD"`)
}

// The record of a run is checked in the lab.
func TestPlanKeepsItsExactBody(t *testing.T) {
	t.Parallel()
	p := decode[report.PlanDocument](t, run(t, answers, caseArgs(t, "safety/credentials-in-record.yaml")...))
	wantAll(t, fmt.Sprint(stepsOn(p, "ConfigMap")), "X-Api-Key: EXAMPLE-KEY-12345")
	if len(p.Warnings) > 0 {
		t.Errorf("got the warnings %q", p.Warnings)
	}
}

func TestHiddenValuesAreNeverWrittenInSilence(t *testing.T) {
	t.Parallel()
	const config = casesDir + "/safety/credentials-in-render.yaml"
	snapshot := write(t, run(t, succeeds, "snapshot", "--from", sample, "--from", config))
	dir := filepath.Join(t.TempDir(), "infra")

	code, _, stderr := outputs(t, "render", "--from", snapshot, "--out", dir)
	if _, err := os.Stat(dir); code != 2 || err == nil {
		t.Errorf("got the exit code %d, and of the directory: %v", code, err)
	}
	wantAll(t, stderr, "nothing was written", monitoringFile, "http.httpsProxy")

	_, stdout, stderr := outputs(t, "plan", "--from", snapshot, "-o", "json")
	for _, text := range []string{strings.Join(decode[report.PlanDocument](t, stdout).Warnings, "\n"), stderr} {
		wantAll(t, text, "ConfigMap openshift-monitoring/cluster-monitoring-config must not be sent", "http.httpsProxy")
	}

	// The error's advice works.
	run(t, succeeds, "render", "--from", snapshot, "--from", config, "--out", dir)
	wantAll(t, read(t, filepath.Join(dir, monitoringFile)), "INVENTED-1")
}

func TestSnapshotWithNothingToHideRendersAsItsSource(t *testing.T) {
	t.Parallel()
	from := []string{"--from", sample, "--from", "../../examples/addons"}
	snapshot := []string{"--from", write(t, run(t, succeeds, append([]string{"snapshot"}, from...)...))}
	results := func(from []string) (string, map[string]string) {
		dir := t.TempDir()
		if code, _, stderr := outputs(t, append([]string{"render", "--out", dir}, from...)...); code != 0 || stderr != "" {
			t.Errorf("render: exit code %d\n%s", code, stderr)
		}
		return run(t, succeeds, append([]string{"plan", "-o", "json"}, from...)...), filesIn(t, dir)
	}
	wantPlan, wantFiles := results(from)
	gotPlan, gotFiles := results(snapshot)
	if diff := cmp.Diff(wantPlan, gotPlan) + cmp.Diff(wantFiles, gotFiles); diff != "" {
		t.Errorf("(-source +snapshot):\n%s", diff)
	}
}

// This fails when a decision starts to read a field that trim.ForSnapshotFile drops. With OC_INFRA_ALL_CASES set, it also tries
// every case, which takes minutes.
func TestSnapshotAnswersAsItsSource(t *testing.T) {
	t.Parallel()
	inputs := map[string][]string{"every product": {"--from", sample, "--from", "../component/testdata"}}
	if os.Getenv("OC_INFRA_ALL_CASES") != "" {
		paths, _ := filepath.Glob(casesDir + "/*/*.yaml")
		for _, path := range paths {
			if command := caseCommand.FindStringSubmatch(read(t, path)); command != nil {
				inputs[path] = strings.Fields(strings.Join(regexp.MustCompile(`--from \S+`).FindAllString(command[1], -1), " "))
			}
		}
	}
	for name, from := range inputs {
		t.Run(name, func(t *testing.T) {
			code, snapshot, stderr := outputs(t, slices.Concat([]string{"snapshot", "--kubeconfig", os.DevNull}, from)...)
			if code != 0 && name != "every product" {
				t.Skip(stderr)
			}
			wantSameAnswers(t, write(t, snapshot), from)
		})
	}
}

func TestAliasesCannotExhaustMemory(t *testing.T) {
	t.Parallel()
	many := func(item string, n int) string { return strings.Repeat(item+", ", n) }
	long := strings.Repeat("a", 50_000)
	for name, args := range map[string][]string{
		"a layout's pools":       {"-f", "spec: {pools: [&p {taints: [" + many("{key: a, effect: NoSchedule}", 2000) + "]}, " + many("*p", 5000) + "]}"},
		"a layout in itself":     {"-f", "spec: &s {pools: [" + many("*s", 5000) + "], taints: [" + many("*s", 5000) + "]}"},
		"a layout's long text":   {"-f", "spec: {acceptedRisks: [&a " + long + ", " + many("*a", 10_000) + "]}"},
		"a manifest's long text": {"--from", "{apiVersion: v1, kind: Node, metadata: {name: a, finalizers: [&a " + long + ", " + many("*a", 10_000) + "]}}"},
		"a manifest's long key":  {"--from", "{apiVersion: argoproj.io/v1beta1, kind: ArgoCD, metadata: {name: a}, spec: [&a {? " + long + ": 1}, " + many("*a", 10_000) + "]}"},
	} {
		if code, _, stderr := outputs(t, "plan", "--from", sample+"/01-cluster.yaml", args[0], write(t, args[1])); code != 2 || !strings.Contains(stderr, "aliases expand to") {
			t.Errorf("%s: exit code %d: %.200s", name, code, stderr)
		}
	}
	config := write(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster-monitoring-config, namespace: openshift-monitoring},\n"+
		" data: {config.yaml: 'a: [&a ["+many("b", 2000)+"], "+many("*a", 5000)+"]'}}")
	wantAll(t, run(t, blocked, "audit", "--from", sample+"/01-cluster.yaml", "--from", config, "-o", "json"), "aliases expand to")
}
