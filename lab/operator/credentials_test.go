package operator

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/lab"
)

const (
	canary = "Cnry9"

	configWithCanaries = `# The last one was Cnry9a1
prometheusK8s:
  remoteWrite:
  - url: https://metrics.example.com/Cnry9b2/write
    headers: {X-Scope: Cnry9c3}
telemeterClient:
  token: |
    Cnry9d4
`
	// echoPolicy simulates a webhook that quotes the object that it receives.
	echoPolicy = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: echo}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], resourceNames: [cluster-monitoring-config], operations: [UPDATE]}]},
  validations: [{expression: "false", messageExpression: "'it was sent ' + object.data['config.yaml'].replace('\\n', ' ')"}]}}`
	echoBinding = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: echo},
  spec: {policyName: echo, validationActions: [Deny]}}`
	echoed = "it was sent"
)

// TestCredentialsStayInTheCluster tests the commands that need a cluster. internal/cli tests the others offline.
func TestCredentialsStayInTheCluster(t *testing.T) {
	t.Parallel()
	s := start(t, lab.Options{From: []string{sample}, Edit: func(o *unstructured.Unstructured) bool {
		switch kind := o.GetKind(); {
		case kind == "ConfigMap" && o.GetName() == "cluster-monitoring-config":
			o.Object["data"] = map[string]any{"config.yaml": configWithCanaries}
		case kind == "Namespace":
			return o.GetName() != "openshift-user-workload-monitoring"
		case o.GetNamespace() == "openshift-monitoring" && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "PodDisruptionBudget"}, kind):
			return o.GetName() == "telemeter-client" // One workload is enough to move.
		}
		return true
	}})
	config := &corev1.ConfigMap{ObjectMeta: named("openshift-monitoring", "cluster-monitoring-config")}
	binding := parse(t, echoBinding)
	must(t, s.Client.Create(t.Context(), parse(t, echoPolicy)))
	must(t, s.Client.Create(t.Context(), binding))
	denied := func() bool { return s.Client.Update(t.Context(), get(t, s, config), client.DryRunAll) != nil }
	eventually(t, "the policy denies", denied)

	check := func(where, text string, parts ...string) {
		t.Helper()
		if at := strings.Index(text, canary); at >= 0 {
			t.Errorf("%s gives away a credential: %s", where, text[max(at-200, 0):min(at+50, len(text))])
		}
		for _, part := range parts {
			if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
				t.Errorf("%s lacks %q:\n%s", where, part, text)
			}
		}
	}
	cli := func(want int, line string, parts ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), ocInfra(t, lab.OCInfra), append(strings.Fields(line), "--yes", "--diff", "--grace=3s", "--timeout=4m", "--kubeconfig", s.Kubeconfig)...)
		cmd.Env = lab.OCInfraEnv()
		output, _ := cmd.CombinedOutput() // The exit code is checked below.
		if code := cmd.ProcessState.ExitCode(); code != want {
			t.Fatalf("%s: got exit code %d, want %d:\n%s", line, code, want, output)
		}
		check(line, string(output), parts...)
	}
	asJSON := func(list client.ObjectList) string {
		must(t, s.Client.List(t.Context(), list))
		data, err := json.Marshal(list)
		must(t, err)
		return string(data)
	}

	const move = "apply --only monitoring --until components"
	cli(1, move+" -o yaml", echoed, "X-Scope: (hidden)", "result: not-run")

	must(t, s.Client.Create(t.Context(), layoutOf(t, "{mode: Enforce}")))
	s.launch(t)
	eventually(t, "the operator reports the refusal", func() bool {
		for _, c := range s.layout(t).Status.Conditions {
			if c.Type == v1alpha1.ConditionBlocked && c.Status == metav1.ConditionTrue && strings.Contains(c.Message, echoed) {
				return strings.Contains(asJSON(&corev1.EventList{}), echoed)
			}
		}
		return false
	})
	check("a Lease", asJSON(&coordinationv1.LeaseList{}))
	s.stop(syscall.SIGTERM)
	status, err := json.Marshal(s.layout(t))
	must(t, err)
	check("the InfraLayout", string(status))
	check("an Event", asJSON(&corev1.EventList{}))
	log, err := os.ReadFile(s.log.Name())
	must(t, err)
	check("the operator's log", string(log), echoed)
	must(t, s.Client.Delete(t.Context(), layoutOf(t, "{}")))

	s.patch(t, binding, "spec: {validationActions: [Warn]}")
	eventually(t, "the policy only warns", func() bool { return !denied() })
	cli(0, move+" -o json", echoed, "X-Scope: (hidden)", `"succeeded": true`)
	if text := get(t, s, config).Data["config.yaml"]; !strings.Contains(text, "nodeSelector") || strings.Count(text, canary) != strings.Count(configWithCanaries, canary) {
		t.Errorf("the moved configuration is:\n%s", text)
	}
	cli(0, "revert -o json", echoed, "X-Scope: (hidden)", `"succeeded": true`)
	if text := get(t, s, config).Data["config.yaml"]; text != configWithCanaries {
		t.Errorf("the restored configuration is:\n%s", text)
	}
}
