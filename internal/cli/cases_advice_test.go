package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/infranodes/oc-infra/internal/cli"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// advice is what the JSON of audit and plan have in common.
type advice struct {
	Blocked  bool
	Findings []finding.Finding
}

// headlines returns "severity rule name" for each finding.
func (a advice) headlines() []string {
	var lines []string
	for _, f := range a.Findings {
		lines = append(lines, fmt.Sprintf("%s %s %s", f.Severity, f.Rule, f.Object.Name))
	}
	return lines
}

// text returns the messages and fixes of one rule.
func (a advice) text(rule string) string {
	var text strings.Builder
	for _, f := range a.Findings {
		if f.Rule == rule {
			fmt.Fprintf(&text, "%s\n> %s\n", f.Message, f.Fix.String())
		}
	}
	return text.String()
}

func adviceOn(t *testing.T, name string, more ...string) advice {
	t.Helper()
	return decode[advice](t, run(t, answers, caseArgs(t, name, append(more, "-o", "json")...)...))
}

func onThreeNodes(headline string) []string {
	return []string{headline + "-0", headline + "-1", headline + "-2"}
}

func TestHandBuiltClustersGetTheseFindingsAndNoOthers(t *testing.T) {
	t.Parallel()
	shared := []string{"info infra-role-shared cluster"}
	for name, want := range map[string]struct{ findings, words []string }{
		"field/addon-pending-unreported":     {[]string{"error placement-unschedulable klusterlet"}, []string{"taint node-role.kubernetes.io/infra=reserved:NoSchedule"}},
		"field/default-selector-quoted":      {[]string{"error default-selector-invalid cluster"}, []string{`default node selector node-role.kubernetes.io/worker="" is malformed`}},
		"field/infra-only-label-not-flagged": {onThreeNodes("info worker-role-missing infra"), []string{"lacks the worker role"}},
		"field/label-on-machine-only": {[]string{"warning label-not-in-machineset shop-7kq2m-infra-us-east-1a"},
			[]string{"belongs in spec.template.spec.metadata.labels", "oc label node infra-3 node-role.kubernetes.io/infra="}},
		"field/masters-as-infra-billed":         {shared, []string{"infra role is on control-plane nodes"}},
		"field/odf-shared-fix-strands-router":   {shared, []string{"with Data Foundation"}},
		"field/odf-shared-storage-taint":        {shared, []string{"with Data Foundation"}},
		"field/storage-without-infra-label":     {onThreeNodes("warning storage-node-misconfigured storage"), []string{"oc label node/storage-0 node-role.kubernetes.io/infra="}},
		"field/rosa-own-router":                 {},
		"field/rosa-two-infra-nodes":            {},
		"field/operator-pod-without-deployment": {[]string{"warning app-on-infra widget-controller-manager", "warning too-few-infra-nodes cluster"}, []string{"may be an operator's controller"}},

		"safety/app-by-digest-in-product-namespace":   {[]string{"warning app-on-infra payments"}, []string{"Argo CD deploys it"}},
		"safety/foreign-operand-in-product-namespace": {[]string{"warning app-on-infra orders-db"}, []string{"PostgresCluster"}},
		"safety/one-label-exempts-an-app":             {[]string{"warning app-on-infra payments"}, []string{"only a label"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := adviceOn(t, name+".yaml")
			if !slices.Equal(got.headlines(), want.findings) {
				t.Fatalf("got %q, want %q", got.headlines(), want.findings)
			}
			if len(got.Findings) > 0 {
				wantAll(t, got.text(got.Findings[0].Rule), want.words...)
			}
		})
	}
}

func TestAdviceNamesTheCause(t *testing.T) {
	t.Parallel()
	const (
		addWorkers = "> First add workers, or remove the infra label from some nodes"
		scale      = "scale machineset.machine.openshift.io/shop-infra-"
	)
	for _, tt := range []struct {
		name, rule string
		want, not  []string
	}{
		{"all-workers-infra-fix.yaml", "app-on-infra", []string{addWorkers}, nil},
		{"all-workers-infra-fix.yaml", "infra-not-isolated", []string{addWorkers}, nil},
		{"toleration-value-unexplained.yaml", "placement-unschedulable", []string{`toleration for that key, but the value differs: "platform"`}, nil},
		{"remote-worker-label.yaml", "placement-unschedulable", []string{"Remove the label node.openshift.io/remote-worker from infra-0"}, []string{"Change the affinity"}},
		{"sets-scaled-to-zero.yaml", "placement-unschedulable", []string{"Scale up MachineSet shop-infra-b"}, []string{"Add a node in"}},
		{"sets-scaled-to-zero.yaml", "too-few-infra-nodes", []string{scale + "b machineset.machine.openshift.io/shop-infra-c --replicas=1"}, []string{"--replicas 3"}},
		{"sets-scaled-to-zero.yaml", "single-zone", []string{scale + "b machineset.machine.openshift.io/shop-infra-c --replicas=1"}, nil},
		{"v3-group-fix-all-in-one.ini", "node-group-invalid", []string{"node-config-all-in-one"}, []string{"node-config-master", "node-config-compute"}},
		{"v3-group-fix-all-in-one.ini", "placement-unschedulable", []string{"> First give master.example.com a node group"}, []string{"Name more hosts"}},
		{"v3-master-unschedulable.ini", "placement-unschedulable", []string{"master.example.com matches, but is unschedulable", "openshift_schedulable=true"}, nil},
	} {
		t.Run(tt.name+" "+tt.rule, func(t *testing.T) {
			t.Parallel()
			text := adviceOn(t, "field/"+tt.name).text(tt.rule)
			wantAll(t, text, tt.want...)
			wantNone(t, text, tt.not...)
		})
	}
}

func TestBlockedPlanDoesNotReportAStuckRollout(t *testing.T) {
	t.Parallel()
	got := adviceOn(t, "field/blocked-plan-says-rollout-stuck.yaml")
	if text := got.text("component-off-infra"); !got.Blocked || text != "" {
		t.Errorf("blocked is %t, with:\n%s", got.Blocked, text)
	}
	wantAll(t, got.text("placement-unschedulable"), "prometheus-k8s-1 has its volume in zone us-east-1b")
}

func TestWeakEvidenceMakesANodesStatusUnknown(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"app-by-digest-in-product-namespace", "foreign-operand-in-product-namespace", "one-label-exempts-an-app"} {
		nodes := decode[struct{ Subscription subscription.Report }](t, run(t, answers, caseArgs(t, "safety/"+name+".yaml", "-o", "json")...)).Subscription.Nodes
		if n := nodes[0]; n.Name != "infra-0" || n.Status() != "unknown" {
			t.Errorf("%s: %s is %s, want infra-0 to be unknown", name, n.Name, n.Status())
		}
	}
}

func TestPlanSaysThatAROBillsTheSize(t *testing.T) {
	t.Parallel()
	const name = "field/aro-size-not-waived.yaml"
	unwrapped := func(args []string) string { return strings.Join(strings.Fields(run(t, answers, args...)), " ") }
	wantNone(t, unwrapped(caseArgs(t, name)), "would be billable")
	wantAll(t, unwrapped(caseArgs(t, name, "--instance-type", "Standard_D8s_v3")), "does not waive its fee for the size Standard_D8s_v3", "Standard_E4s_v5", "--instance-type")
	wantNone(t, unwrapped(caseArgs(t, name, "--instance-type", "Standard_E8s_v5")), "would be billable")
}

func TestMisplacedTaintsAreRefused(t *testing.T) {
	t.Parallel()
	streams, _, _, stderr := genericiooptions.NewTestIOStreams()
	if code := cli.Run(t.Context(), append([]string{"oc-infra"}, caseArgs(t, "field/set-taints-under-metadata.yaml")...), streams); code != 2 {
		t.Errorf("exit code %d, want 2", code)
	}
	wantAll(t, stderr.String(), `the field "taints" does not exist here`, "spec.template.spec of a MachineSet")
}

func TestExplainNodeMentionsTheMissingWorkerRole(t *testing.T) {
	t.Parallel()
	from := caseArgs(t, "field/infra-only-label-not-flagged.yaml")[1:]
	wantAll(t, run(t, answers, append([]string{"explain", "node/infra-0"}, from...)...), "worker-role-missing")
}

func TestTwoBillionRoutersGetAnAnswer(t *testing.T) {
	t.Parallel()
	huge := write(t, strings.ReplaceAll(read(t, casesDir+"/field/base/hand-built.yaml"), "\n  replicas: 2\n", "\n  replicas: 2000000000\n"))
	for _, command := range []string{"audit", "plan"} {
		got := decode[advice](t, run(t, answers, command, "--from", huge, "-o", "json"))
		wantAll(t, got.text("placement-unschedulable"), "more than the 1000 replicas that can be forecast")
	}
}
