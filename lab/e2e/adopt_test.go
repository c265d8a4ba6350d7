package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/infranodes/oc-infra/lab"
)

// TestExistingNodes turns workers that run applications into infra nodes, with a saved plan.
func TestExistingNodes(t *testing.T) {
	s := start(t, lab.Options{Edit: fewerWorkloads, From: []string{sample}, NoMachineAPI: true})
	s.watchRouter(t)
	saved := filepath.Join(t.TempDir(), "plan.json")
	s.wantNoWrite(t, func() {
		s.run(t, withLongGrace("apply")...).exits(t, 1, "--nodes")
		s.run(t, "plan", adoptNodesFlag, "--out", saved).exits(t, 0)
	})
	with := func(run func(*testing.T, *testCluster, string)) func(*testing.T, *testCluster) {
		return func(t *testing.T, s *testCluster) { run(t, s, saved) }
	}
	s.runSteps(t,
		testStep{"a saved plan is refused for another cluster", with(refusesAnotherCluster)},
		testStep{"a saved plan is refused for a write that it does not list", with(refusesUnapprovedWrite)},
		testStep{"a saved plan does not evict a workload that arrives during the run", with(refusesUnapprovedEviction)},
		testStep{"a PodDisruptionBudget that blocks an eviction is named", with(namesBlockingDisruptionBudget)},
		testStep{"the saved plan resumes", with(resumesSavedPlan)},
		testStep{"audit is clean", auditIsClean},
		testStep{"revert keeps later edits", revertKeepsLaterEdits},
		testStep{"a node is taken out of the pool", swapsANode},
		testStep{"revert restores everything", revertsToOriginal},
	)
}

func refusesAnotherCluster(t *testing.T, s *testCluster, saved string) {
	text, err := os.ReadFile(saved)
	must(t, err)
	other := filepath.Join(t.TempDir(), "other.json")
	must(t, os.WriteFile(other, regexp.MustCompile(`"clusterID": "[^"]+"`).ReplaceAll(text, []byte(`"clusterID": "other"`)), 0o600))
	s.wantNoWrite(t, func() { s.run(t, withLongGrace("apply", "--plan", other)...).exits(t, 1, "another cluster") })
}

func refusesUnapprovedWrite(t *testing.T, s *testCluster, saved string) {
	// The move would replace this selector, which the reviewer never saw.
	s.patch(t, registryConfig(), `{"spec": {"nodeSelector": {"`+workerRole+`": ""}}}`)
	s.wantNoWrite(t, func() { s.run(t, withLongGrace("apply", "--plan", saved)...).exits(t, 1, "does not cover", workerRole) })
	s.patch(t, registryConfig(), `{"spec": {"nodeSelector": null}}`)
	must(t, s.Settle(t.Context()))
}

func refusesUnapprovedEviction(t *testing.T, s *testCluster, saved string) {
	reached, proceed := make(chan struct{}), make(chan struct{})
	run := s.runThroughProxy(t, withLongGrace("apply", "--plan", saved), func(*process) interceptor {
		return onStep("/dnses/", afterWrite(func(*http.Request) {
			close(reached)
			select {
			case <-proceed:
			case <-t.Context().Done():
			}
		}))
	})
	await(t, reached)
	pod := s.deploy(t, "latecomer", corev1.PodSpec{NodeName: adoptedNodes[0]})
	close(proceed)
	run.exits(t, 1, "evicting Deployment shop/latecomer was not approved")
	if !isReady(*get(t, s, &pod)) {
		t.Error("the pod was evicted anyway")
	}
}

func namesBlockingDisruptionBudget(t *testing.T, s *testCluster, saved string) {
	// The saved plan approves evictions by workload, so it also covers pods that were replaced after it was saved.
	for _, pod := range s.pods(t, "payments", "gateway") {
		s.replacePod(t, pod)
	}
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: named("payments", "gateway")}
	// The PodDisruptionBudget is tightened only after the run has started, because the plan would otherwise report it.
	run := s.runThroughProxy(t, withLongGrace("apply", "--plan", saved, "--timeout=12s"), func(*process) interceptor {
		return onStep("/nodes/"+adoptedNodes[0], afterWrite(func(*http.Request) {
			s.patch(t, budget, `{"spec": {"maxUnavailable": 0}}`)
		}))
	})
	run.exits(t, 1, "payments/gateway", "disruption budget gateway", "oc get pdb -n payments")
	must(t, s.Settle(t.Context()))
	s.wantOn(t, true, adoptedNodes, "payments", "gateway")
	s.wantOn(t, false, adoptedNodes, "shop", "catalog")
	s.patch(t, budget, `{"spec": {"maxUnavailable": 1}}`)
}

// replacePod replaces a Deployment's pod with a copy that has another name and runs on the same node.
func (s *testCluster) replacePod(t *testing.T, pod corev1.Pod) {
	t.Helper()
	replacement := &corev1.Pod{ObjectMeta: named(pod.Namespace, pod.Name+"x"), Spec: pod.Spec}
	replacement.Labels = map[string]string{"app": "nobody"}
	must(t, s.Client.Create(t.Context(), replacement))
	eventually(t, "the replacement is Ready", func() bool { return isReady(*get(t, s, replacement)) })
	// The ReplicaSet adopts it, has one pod too many, and deletes the pod with the lowest deletion cost.
	s.patch(t, &pod, `{"metadata": {"annotations": {"controller.kubernetes.io/pod-deletion-cost": "-1"}}}`)
	replacement.Labels = pod.Labels
	must(t, s.Client.Update(t.Context(), replacement))
	eventually(t, "the old pod is gone", func() bool { return len(s.pods(t, pod.Namespace, pod.Name)) == 1 })
	get(t, s, replacement)
}

func resumesSavedPlan(t *testing.T, s *testCluster, saved string) {
	// The write contains the whole config.yaml, but the saved plan covers only the placement. An edit of another setting
	// must neither block the run nor be lost.
	edit := func(from, to string) {
		config := get(t, s, monitoringConfig())
		config.Data["config.yaml"] = strings.Replace(config.Data["config.yaml"], from, to, 1)
		must(t, s.Client.Update(t.Context(), config))
	}
	edit("retention: 15d", "retention: 30d")
	s.applyThroughOC(t, "--plan", saved)
	s.wantMoved(t, 3)
	s.wantOn(t, false, adoptedNodes, "shop", "")
	s.wantOn(t, false, adoptedNodes, "payments", "")
	if !slices.ContainsFunc(s.writes(t), func(r lab.Request) bool { return r.Resource == "pods/eviction" }) {
		t.Error("no pod was evicted")
	}
	s.wantNoWrite(t, func() { s.applyThroughOC(t, adoptNodesFlag) })
	if !strings.Contains(get(t, s, monitoringConfig()).Data["config.yaml"], "retention: 30d") {
		t.Error("the run lost an edit made since the plan was saved")
	}
	edit("retention: 30d", "retention: 15d")
}

func revertKeepsLaterEdits(t *testing.T, s *testCluster) {
	s.patch(t, registryConfig(), `{"spec": {"logLevel": "Debug", "nodeSelector": {"kubernetes.io/arch": "amd64"}}}`)
	must(t, s.Settle(t.Context()))
	s.run(t, withLongGrace("revert", "--only=registry")...).exits(t, 0, "nodeSelector")
	spec := get(t, s, registryConfig()).Spec
	if spec.LogLevel != "Debug" || spec.NodeSelector["kubernetes.io/arch"] != "amd64" {
		t.Errorf("got the log level %q and the selector %v, want both as edited", spec.LogLevel, spec.NodeSelector)
	}
	s.wantOn(t, true, adoptedNodes, routerNamespace, "")
	s.patch(t, registryConfig(), `{"spec": {"logLevel": "Normal", "nodeSelector": null, "tolerations": null}}`)
}

func await(t *testing.T, reached <-chan struct{}) {
	t.Helper()
	eventually(t, "the run gets that far", func() bool {
		select {
		case <-reached:
			return true
		default:
			return false
		}
	})
}
