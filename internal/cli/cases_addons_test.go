package cli_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/report"
)

const handBuiltBase = casesDir + "/field/base/hand-built.yaml"

// addonArgs returns the arguments that plan a case file. replacements are pairs of old and new text to replace in the file.
func addonArgs(t *testing.T, name string, replacements ...string) []string {
	t.Helper()
	args, path := caseArgs(t, "addons/"+name+".yaml")[1:], filepath.Join(casesDir, "addons", name+".yaml")
	if len(replacements) > 0 {
		text := read(t, path)
		wantAll(t, text, replacements[0])
		args[slices.Index(args, path)] = write(t, strings.NewReplacer(replacements...).Replace(text))
	}
	return args
}

// addonPlanArgs returns the arguments that plan one component on the hand-built cluster, with further objects.
func addonPlanArgs(t *testing.T, component, objects string) []string {
	t.Helper()
	return []string{"--from", handBuiltBase, "--from", write(t, objects), "-f", write(t,
		"{apiVersion: infranodes.dev/v1alpha1, kind: InfraLayout, metadata: {name: cluster}, spec: {pools: [{name: infra}], components: {"+component+": {}}}}")}
}

func wantFindingOn(t *testing.T, p report.PlanDocument, rule, object string, parts ...string) {
	t.Helper()
	i := slices.IndexFunc(p.Findings, func(f plan.Finding) bool { return f.Rule == rule && f.Object.Name == object })
	if i < 0 {
		t.Fatalf("no finding of %s on %s among %+v", rule, object, p.Findings)
	}
	wantAll(t, p.Findings[i].Message+p.Findings[i].Fix.String(), parts...)
}

func TestAddonDataNeedsAnAcceptedRisk(t *testing.T) {
	t.Parallel()
	const hostPath = "hostPath: {path: /var/lib/stackrox-db}}]"
	wantFindingOn(t, planOf(t, blocked, addonArgs(t, "elasticsearch-without-storage")...), "pod-data-loss", "elasticsearch-cdm-x7k2p9ab-1", "elasticsearch-storage")
	wantFindingOn(t, planOf(t, blocked, addonArgs(t, "acs-database-on-host")...), "pod-data-loss", "central-db", "disk")
	wantFindingOn(t, planOf(t, blocked, addonArgs(t, "acs-database-on-host", "central-db", "scanner-v4-db")...), "pod-data-loss", "scanner-v4-db", "disk")
	wantFindingOn(t, planOf(t, blocked, addonArgs(t, "acs-database-on-host", "central-db", "scanner-v4-db", hostPath, "emptyDir: {}}]")...), "pod-data-loss", "scanner-v4-db", "disk")

	statefulSet := func(name, volume string) string {
		return "---\n{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: team, name: " + name + "}, spec: {replicas: 1, template: {spec: {volumes: [" + volume + "]}}}}\n"
	}
	const stack = "---\n{apiVersion: monitoring.rhobs/v1alpha1, kind: MonitoringStack, metadata: {namespace: team, name: logs}, spec: {tolerations: [{key: a}]}}\n"
	p := planOf(t, blocked, addonPlanArgs(t, "observability", stack+statefulSet("prometheus-logs", "{name: prometheus-logs-db, emptyDir: {}}")+
		statefulSet("alertmanager-logs", "{name: alertmanager-logs-db, emptyDir: {}}"))...)
	wantFindingOn(t, p, "pod-data-loss", "prometheus-logs", "prometheus-logs-db")
	wantFindingOn(t, p, "monitoring-history-lost", "alertmanager-logs", "silences")
	// If the input has no workloads, the risk is reported from the MonitoringStack itself.
	const node = "---\n{apiVersion: v1, kind: Node, metadata: {name: infra-0, labels: {node-role.kubernetes.io/infra: ''}}}\n"
	wantFindingOn(t, planOf(t, blocked, addonPlanArgs(t, "observability", stack+node)[2:]...), "pod-data-loss", "logs", "no persistentVolumeClaim")

	const tempo = "---\n{apiVersion: tempo.grafana.com/v1alpha1, kind: TempoMonolithic, metadata: {namespace: team, name: a}, spec: {}}\n"
	wantFindingOn(t, planOf(t, blocked, addonPlanArgs(t, "tempo", tempo+statefulSet("tempo-a", "{name: tempo-storage, emptyDir: {medium: Memory}}"))...), "pod-data-loss", "tempo-a")
}

func TestPlacementIsSkippedIfTheOperatorWouldNotApplyIt(t *testing.T) {
	t.Parallel()
	p := planOf(t, succeeds, addonArgs(t, "acs-config-as-code")...)
	wantAll(t, stepBodies(t, stepsOn(p, "Central")), `"central"`)
	wantNone(t, stepBodies(t, p.Steps), "configAsCode")
	wantFindingOn(t, p, "component-off-infra", "stackrox-central-services", "config-controller", "4.10", "4.8.4")
	if len(p.Findings) != 1 {
		t.Errorf("findings = %+v, want one", p.Findings)
	}
	wantAll(t, stepBodies(t, planOf(t, succeeds, addonArgs(t, "acs-config-as-code", "4.8.4", "4.10.1")...).Steps), "configAsCode")
	p = planOf(t, succeeds, addonArgs(t, "acs-config-as-code", "4.8.4", "x")...)
	wantNone(t, stepBodies(t, p.Steps), "configAsCode")
	wantFindingOn(t, p, "component-off-infra", "stackrox-central-services", "not known")

	p = planOf(t, succeeds, addonArgs(t, "gateway-api-subscription")...)
	wantNone(t, stepBodies(t, p.Steps), "config")
	wantFindingOn(t, p, "component-off-infra", "servicemeshoperator3", "ingress operator")
	if p := planOf(t, succeeds, addonArgs(t, "gateway-api-subscription", "ingress.operator.openshift.io/owned", "a")...); len(stepsOn(p, "Subscription")) != 1 {
		t.Errorf("a Subscription of the user's is not patched: %v", p.Steps)
	}

	p = planOf(t, succeeds, addonArgs(t, "oadp-load-affinity")...)
	wantNone(t, stepBodies(t, p.Steps), "podConfig")
	wantFindingOn(t, p, "agent-shut-out", "node-agent", "loadAffinity")
	wantAll(t, run(t, answers, append([]string{"audit", "-o", "json"}, addonArgs(t, "oadp-load-affinity")[:4]...)...), "loadAffinity")

	bodies := stepBodies(t, planOf(t, succeeds, addonArgs(t, "logging-5-6-collector")...).Steps)
	wantAll(t, bodies, `"collection":{"tolerations"`)
	wantNone(t, bodies, "fluentd")
}

func TestMeshWithAffinityIsInPlace(t *testing.T) {
	t.Parallel()
	p := planOf(t, succeeds, addonArgs(t, "mesh-2-affinity")...)
	if len(stepsOn(p, "ServiceMeshControlPlane"))+len(stepsOn(p, "Pod")) > 0 ||
		slices.ContainsFunc(p.Findings, func(f plan.Finding) bool { return f.Rule == "component-off-infra" }) ||
		!slices.ContainsFunc(p.Forecast, func(f report.ForecastDocument) bool { return f.Workload == "istio-ingressgateway" && f.Placed == 3 }) {
		t.Errorf("findings = %+v, forecast = %+v, steps = %v", p.Findings, p.Forecast, p.Steps)
	}
}

func TestACMSearchIsForecast(t *testing.T) {
	t.Parallel()
	p := planOf(t, blocked, addonArgs(t, "acm-search-not-forecast")...)
	wantFindingOn(t, p, "placement-unschedulable", "search-postgres")
	if !slices.ContainsFunc(p.Forecast, func(f report.ForecastDocument) bool { return f.Workload == "search-postgres" && f.Placed == 0 }) {
		t.Errorf("forecast = %+v", p.Forecast)
	}
}

func TestSnapshotsKeepWhatAddonsNeed(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"acs-config-as-code", "gateway-api-subscription", "logging-5-6-collector", "oadp-load-affinity"} {
		args, saved := addonArgs(t, name), filepath.Join(t.TempDir(), "snapshot.json")
		run(t, succeeds, slices.Concat([]string{"snapshot", "--out", saved}, args[:4])...)
		want, got := planOf(t, succeeds, args...), planOf(t, succeeds, append([]string{"--from", saved}, args[4:]...)...)
		if stepBodies(t, got.Steps) != stepBodies(t, want.Steps) || len(got.Findings) != len(want.Findings) {
			t.Errorf("%s: the plan of the snapshot differs: %v, %+v", name, got.Steps, got.Findings)
		}
	}
}

func TestAddonRisks(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ component, object, rule, kind string }{
		{
			"hosted-control-planes", "{apiVersion: hypershift.openshift.io/v1beta1, kind: HostedCluster, metadata: {namespace: clusters, name: a}, status: {version: {desired: {version: 4.18.1}}}}",
			"hosted-control-plane-restart", "HostedCluster",
		},
		{
			"lvm-storage", "{apiVersion: lvm.topolvm.io/v1alpha1, kind: LVMCluster, metadata: {namespace: openshift-storage, name: a}, spec: {storage: {deviceClasses: [{name: vg1}]}}}",
			"disks-taken", "LVMCluster",
		},
	} {
		args := addonPlanArgs(t, c.component, "---\n"+c.object)
		wantFindingOn(t, planOf(t, blocked, args...), c.rule, "a")
		if p := planOf(t, succeeds, append(args, "--accept", c.rule+":a")...); len(stepsOn(p, c.kind)) != 1 {
			t.Errorf("%s: steps = %v", c.component, p.Steps)
		}
		if p := planOf(t, succeeds, args[:4]...); len(p.Steps) > 0 {
			t.Errorf("%s moves by default: %v", c.component, p.Steps)
		}
	}
}
