package cli_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/report"
)

// overHandBuilt returns the --from flags for the hand-built base cluster, followed by the named cases that modify it.
func overHandBuilt(names ...string) []string {
	args := []string{"--from", casesDir + "/field/base/hand-built.yaml"}
	for _, name := range names {
		args = append(args, "--from", casesDir+"/field/"+name+".yaml")
	}
	return args
}

func auditFindingOn(t *testing.T, rule, object string, args ...string) finding.Finding {
	t.Helper()
	findings := decode[audit.Report](t, run(t, succeeds, slices.Concat(args, []string{"-o", "json", "--fail-on", "never"})...)).Findings
	i := slices.IndexFunc(findings, func(f finding.Finding) bool { return f.Rule == rule && f.Object.Name == object })
	if i < 0 {
		t.Fatalf("no %s on %s among %+v", rule, object, findings)
	}
	return findings[i]
}

func TestHealthCases(t *testing.T) {
	t.Parallel()
	upgrade := []string{"--target-version", "4.21"}
	for _, c := range []struct {
		name         string
		more         []string
		rule, object string
		severity     finding.Severity
		message, fix string
	}{
		{"dead-infra-node", nil, "infra-node-unhealthy", "infra-2", finding.Warning, "not Ready (NodeStatusUnknown) and has not been since 2026-11-28 02:00 UTC. That leaves 2 of 3 infra nodes", "oc describe node/infra-2"},
		{"dead-infra-node", upgrade, "upgrade-blocked", "infra-2", finding.Error, "MachineConfigPool worker", "oc infra replace node/infra-2"},
		{"degraded-infra-pool", nil, "machine-config-pool-unhealthy", "infra", finding.Warning, "Node infra-1 has a file that differs", "oc describe"},
		{"degraded-infra-pool", upgrade, "upgrade-blocked", "infra", finding.Error, "degraded", "oc describe"},
		{"cordoned-node-stalls-upgrade", nil, "upgrade-blocked", "infra-2", finding.Error, "cordoned. MachineConfigPool infra may have only 1 node", "oc adm uncordon infra-2"},
		{"override-blocks-upgrade", nil, "upgrade-blocked", "version", finding.Error, "Deployment openshift-monitoring/cluster-monitoring-operator", "spec.overrides"},
		{"config-daemon-shut-out", nil, "agent-shut-out", "machine-config-daemon", finding.Error, "no configuration and no updates",
			"oc adm taint nodes infra-0 infra-1 infra-2 node-role.kubernetes.io/infra:NoExecute-"},
		{"pool-without-worker-configs", nil, "machine-config-pool-incomplete", "infra", finding.Error, "worker MachineConfigs", "Add worker to the machineConfigSelector"},
		{"replicas-on-one-node", nil, "replicas-share-node", "thanos-ruler-user-workload", finding.Warning, "run on node infra-2", "delete pod/thanos-ruler-user-workload-1"},
		{"local-volumes-drain-fix", nil, "drain-blocked", "prometheus-k8s", finding.Error, "no other node can reach their volumes",
			"delete persistentvolumeclaim/prometheus-k8s-db-prometheus-k8s-1"},
	} {
		t.Run(c.name+"/"+c.rule, func(t *testing.T) {
			t.Parallel()
			f := auditFindingOn(t, c.rule, c.object, caseArgs(t, "field/"+c.name+".yaml", c.more...)...)
			if f.Severity != c.severity {
				t.Errorf("got the severity %s, want %s", f.Severity, c.severity)
			}
			wantAll(t, f.Message, c.message)
			wantAll(t, f.Fix.String(), c.fix)
		})
	}
}

func TestPlanIsBlockedByAMoveThatCannotWork(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct{ rule, message string }{
		"nodes-excluded-from-balancer": {"load-balancer-no-backend", "node.kubernetes.io/exclude-from-external-load-balancers"},
		"registry-rwo-refused":         {"registry-storage-refused", "allows only one replica and the Recreate strategy"},
	} {
		args := caseArgs(t, "field/"+name+".yaml", "--accept", "component-downtime", "-o", "json")
		findings := decode[report.PlanDocument](t, run(t, []int{1}, args...)).Findings
		if !slices.ContainsFunc(findings, func(f plan.Finding) bool {
			return f.Rule == want.rule && f.Blocks && strings.Contains(f.Message, want.message)
		}) {
			t.Errorf("%s: got %+v", name, findings)
		}
	}
}

// The test writes what the fix would, as the DNS operator would pass it on, and audits again.
func TestFixForAnExtraTaintWorks(t *testing.T) {
	t.Parallel()
	from := overHandBuilt("extra-taint-fix-does-nothing")
	fix := auditFindingOn(t, "agent-shut-out", "dns-default", append([]string{"audit"}, from...)...).Fixes[0]
	patch, ok := strings.CutPrefix(strings.Join(fix.Command, " "), "oc patch dns.operator.openshift.io/default --type merge -p ")
	if !ok {
		t.Fatalf("got the fix %q", fix)
	}
	spec := decode[map[string]map[string]map[string]json.RawMessage](t, patch)["spec"]
	tolerations := string(spec["nodePlacement"]["tolerations"])
	wantAll(t, tolerations, "node-role.kubernetes.io/master", "node-role.kubernetes.io/infra", "dedicated")
	from = append(from, "--from", write(t, `
{apiVersion: operator.openshift.io/v1, kind: DNS, metadata: {name: default}, spec: {nodePlacement: {tolerations: `+tolerations+`}}}
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: dns-default, namespace: openshift-dns}, spec: {template: {spec: {tolerations: `+tolerations+`}}}}
`))
	wantNone(t, run(t, succeeds, append([]string{"audit"}, from...)...), "agent-shut-out")
	if p := planOf(t, succeeds, from...); len(p.Steps) > 0 {
		t.Errorf("a plan would undo the fix: %v", p.Steps)
	}
}

const unhealthyRouterAndNode = `
apiVersion: v1
kind: Pod
metadata:
  name: router-default-5d8f-1
  namespace: openshift-ingress
  labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: router-default-5d8f, controller: true}]
  creationTimestamp: '2026-12-01T08:55:00Z'
spec:
  nodeName: infra-1
  nodeSelector: {node-role.kubernetes.io/infra: ""}
  tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
status:
  phase: Running
  conditions:
  - {type: Initialized, status: 'True', lastTransitionTime: '2026-12-01T08:55:01Z'}
  - {type: Ready, status: 'False', lastTransitionTime: '2026-12-01T08:59:00Z'}
---
apiVersion: v1
kind: Node
metadata:
  name: infra-2
  labels: {kubernetes.io/hostname: infra-2, kubernetes.io/os: linux, node-role.kubernetes.io/infra: "", node-role.kubernetes.io/worker: ""}
spec: {taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]}
status:
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}, {type: DiskPressure, status: 'True', message: "<b>full</b>\e[31m"}]
`

func TestEveryOutputShowsHealth(t *testing.T) {
	t.Parallel()
	from := append(overHandBuilt("degraded-infra-pool"), "--from", write(t, unhealthyRouterAndNode))
	output := func(args ...string) string { return run(t, succeeds, append(args, from...)...) }

	status := decode[overview.Overview](t, output("status", "-o", "json"))
	var rules []string
	for _, f := range status.Health.Findings {
		rules = append(rules, f.Rule)
	}
	if want := []string{"component-unavailable", "infra-node-unhealthy", "machine-config-pool-unhealthy"}; !slices.Equal(rules, want) {
		t.Errorf("got the rules %v, want %v", rules, want)
	}
	if router := status.Components[len(status.Components)-1]; router.Readiness() != "1 of 2" {
		t.Errorf("got the router %+v", router)
	}

	text := strings.Join(strings.Fields(output("status")), " ")
	wantAll(t, text, "Ready, DiskPressure", "pod router-default-5d8f-1 runs on node infra-1 but is not Ready", "The MachineConfigPool is degraded")
	wantNone(t, text, "\x1b")
	page := output("audit", "-o", "html")
	wantAll(t, page, `<span class="tag bad">DiskPressure</span>`, `<span class="tag bad">1 of 2</span>`, "1 node is unhealthy and 1 workload is short of Ready pods.")
	wantNone(t, page, "<b>full")
	wantNone(t, output("audit", "-o", "junit"), "upgrade-blocked")

	if p := planOf(t, succeeds, from...); len(p.Steps) > 0 {
		t.Errorf("the plan has steps: %v", p.Steps)
	}
}

// routerPods replaces both pods of the hand-built router.
func routerPods(created, node, selector, status string) string {
	var text string
	for i := range 2 {
		text += fmt.Sprintf(`
---
apiVersion: v1
kind: Pod
metadata:
  name: router-default-5d8f-%d
  namespace: openshift-ingress
  labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: router-default-5d8f, controller: true}]
  creationTimestamp: '%s'
spec: {nodeName: '%s', %s}
status: %s`, i, created, strings.ReplaceAll(node, "#", fmt.Sprint(i)), selector, status)
	}
	return text
}

func TestPlanDoesNotReportWhatItFixesOrWaitsFor(t *testing.T) {
	t.Parallel()
	const selects = `nodeSelector: {node-role.kubernetes.io/infra: ""}`
	starting := routerPods("2026-12-01T08:59:00Z", "infra-#", selects+", tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]", "{phase: Pending}")
	untolerated := routerPods("2026-11-01T00:00:00Z", "", selects,
		"{phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: untolerated taint}]}") + `
---
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata: {name: default, namespace: openshift-ingress-operator}
spec: {nodePlacement: {nodeSelector: {matchLabels: {node-role.kubernetes.io/infra: ""}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: router-default, namespace: openshift-ingress}
spec: {replicas: 2, template: {spec: {` + selects + `}}}
status: {replicas: 2}`

	from := append(overHandBuilt(), "--from", write(t, untolerated))
	wantAll(t, auditFindingOn(t, "component-unavailable", "router-default", append([]string{"audit"}, from...)...).Message, "The Deployment is down", "untolerated taint")
	for _, state := range []string{starting, untolerated} {
		for _, f := range planOf(t, succeeds, append(overHandBuilt(), "--from", write(t, state))...).Findings {
			if f.Rule == "component-unavailable" {
				t.Errorf("got %+v", f)
			}
		}
	}
}
