package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab"
)

func TestOtherIsolation(t *testing.T) {
	s := start(t, lab.Options{Edit: fewerWorkloads, From: []string{sample, "testdata/widget.yaml"}})
	s.watchRouter(t)
	s.runSteps(t,
		testStep{"a default node selector keeps applications off", isolatesBySelector},
		testStep{"revert restores everything", revertsToOriginal},
		testStep{"nodes lose the worker role and keep a pool", removesWorkerRole},
		testStep{"revert restores that too", revertsToOriginal},
	)
}

func isolatesBySelector(t *testing.T, s *testCluster) {
	layout := layoutFile(t, `{isolation: NodeSelector, pools: [{nodes: {names: [`+strings.Join(adoptedNodes, ", ")+`]}}]}`)
	record := decode[runRecord](t, s.apply(t, "-f", layout, "--grace=6s", "-o=json"))
	// A release waits 45 seconds for the API servers. The lab's build waits half of that, whatever --grace is.
	var waited time.Duration
	for _, step := range record.Steps {
		if step.Object.Kind == "Scheduler" {
			waited = record.FinishedAt.Sub(step.At)
		}
	}
	if waited < 22*time.Second {
		t.Errorf("the run ended %s after it patched the Scheduler, before the API servers could react", waited)
	}
	s.wantMoved(t, 3)
	for _, node := range s.infraNodes(t) {
		if len(node.Spec.Taints) > 0 {
			t.Errorf("%s has the taints %v, want none", node.Name, node.Spec.Taints)
		}
	}
	s.wantIsolated(t)
	s.wantNoWrite(t, func() { s.apply(t, "-f", layout) })
}

// removesWorkerRole uses a saved plan, which cannot name the new nodes that it will patch. The layout also has a custom
// component, whose resource the run must discover.
func removesWorkerRole(t *testing.T, s *testCluster) {
	saved := t.TempDir() + "/plan.json"
	s.run(t, "plan", "-f", layoutFile(t, `{pools: [{workerRole: Remove}], components: {widget: {
  object: {apiVersion: example.com/v1, kind: Widget, namespace: default, name: own},
  selectorPath: spec.pod.nodeSelector, tolerationsPath: spec.pod.tolerations}}}`), "--out", saved).exits(t, 0)
	s.apply(t, "--plan", saved)
	if widget := s.state(t)["Widget default/own"]; !strings.Contains(widget, "  pod:") || !strings.Contains(widget, "colour: green") {
		t.Errorf("the layout's own component is now:\n%s", widget)
	}
	s.wantMoved(t, 3)
	if both := s.nodes(t, client.HasLabels{infraRole, workerRole}); len(both) > 0 {
		t.Errorf("%v still have the worker role", names(both))
	}
	s.wantIsolated(t)
	s.wantNoWrite(t, func() { s.apply(t) })
}

// wantIsolated checks that applications are off the infra nodes and cannot get on, and that each node has a
// MachineConfigPool.
func (s *testCluster) wantIsolated(t *testing.T) {
	t.Helper()
	infra := names(s.infraNodes(t))
	if pod := s.deploy(t, "plain", corev1.PodSpec{}); !isReady(pod) {
		t.Errorf("a new application is %s, want it Ready", pod.Status.Phase)
	}
	s.wantOn(t, false, infra, "shop", "")
	s.wantOn(t, false, infra, "payments", "")
	auditIsClean(t, s)
	if pod := s.deploy(t, "selects-infra", corev1.PodSpec{NodeSelector: onNode(infra[0])}); pod.Spec.NodeName != "" {
		t.Errorf("an application that asked for %s got there", pod.Spec.NodeName)
	}

	var pools mcfgv1.MachineConfigPoolList
	must(t, s.Client.List(t.Context(), &pools))
	for _, node := range s.nodes(t) {
		if !slices.ContainsFunc(pools.Items, func(pool mcfgv1.MachineConfigPool) bool {
			selector, err := metav1.LabelSelectorAsSelector(pool.Spec.NodeSelector)
			must(t, err)
			return selector.Matches(labels.Set(node.Labels)) &&
				node.Annotations["machineconfiguration.openshift.io/currentConfig"] == pool.Spec.Configuration.Name
		}) {
			t.Errorf("%s does not run the config of any MachineConfigPool that selects it", node.Name)
		}
	}
}
