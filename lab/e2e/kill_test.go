package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab"
)

var killEach = flag.Bool("kill-each",
	false, "in TestKill, repeat the move once for each write: kill it there, then resume it to the end")

// TestKill sends SIGKILL after the API server has accepted a write and before oc-infra gets the response.
//
// By default one apply, one replace and one revert are killed after every write that they make, and so take as many runs as writes.
func TestKill(t *testing.T) {
	t.Parallel()
	for name, spec := range map[string]string{
		"machines":   `{pools: [{machineConfigPool: true}], components: {router: {replicas: PerNode}}}`,
		"autoscaled": `{pools: [{machines: {autoscale: {min: 3, max: 6}}}]}`,
		"nodepools":  `{pools: [{machines: {replicas: 3}}]}`,
		"nodes": `{pools: [{nodes: {names: [` + strings.Join(adoptedNodes, ", ") + `]}, taints: [` +
			`{key: ` + infraRole + `, value: reserved, effect: NoSchedule}, {key: ` + infraRole + `, value: reserved, effect: NoExecute}]}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			opts := lab.Options{Edit: fewerWorkloads, From: []string{sample}}
			if name == "nodepools" {
				opts = hostedLab
			}
			s := start(t, opts)
			if name == "machines" {
				must(t, s.Client.Create(t.Context(), workersKubeletConfig()))
				s.original = s.state(t)
			}
			s.watchRouter(t)
			apply, revert := withLongGrace("apply", "-o=json", "-f", layoutFile(t, spec)), withLongGrace("revert", "-o=json", "--all")
			writes := len(decode[runRecord](t, s.run(t, apply...).exits(t, 0)).Steps)
			applied := s.state(t)
			if name == "machines" && !strings.Contains(applied["KubeletConfig /oc-infra-infra"], "maxPods: 500") {
				t.Error("the infra MachineConfigPool has no copy of the workers' KubeletConfig")
			}
			writes = max(writes, len(decode[runRecord](t, s.run(t, revert...).exits(t, 0)).Steps))
			s.wantState(t, s.original)

			if !*killEach {
				s.killRepeatedly(t, apply)
				s.wantMoved(t, 3)
				s.wantState(t, applied)
				s.killRepeatedly(t, s.replaceArgs(t))
				s.wantMoved(t, 3)
				if name == "autoscaled" {
					s.wantScaling(t, "1 in 1-2, 1 in 1-2, 1 in 1-2")
				}
				s.killRepeatedly(t, revert)
				s.wantState(t, s.original)
				return
			}
			for n := 1; n <= writes && !t.Failed(); n++ {
				t.Run(fmt.Sprintf("write %d", n), func(t *testing.T) {
					s.killAfter(t, n, apply)
					s.run(t, apply...).exits(t, 0)
					s.wantMoved(t, 3)
					s.wantState(t, applied)
					replace := s.replaceArgs(t)
					if s.killAfter(t, n, replace) {
						s.run(t, replace...).exits(t, 0)
					}
					s.wantMoved(t, 3)
					s.killAfter(t, n, revert)
					s.run(t, revert...).exits(t, 0)
					s.wantState(t, s.original)
				})
			}
		})
	}
}

// workersKubeletConfig returns a KubeletConfig that a pool with its own MachineConfigPool needs a copy of.
func workersKubeletConfig() *mcfgv1.KubeletConfig {
	return &mcfgv1.KubeletConfig{ObjectMeta: named("", "max-pods"), Spec: mcfgv1.KubeletConfigSpec{
		MachineConfigPoolSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"pools.operator.machineconfiguration.openshift.io/worker": ""}},
		KubeletConfig:             &runtime.RawExtension{Raw: []byte(`{"maxPods":500}`)},
	}}
}

// replaceArgs returns the arguments that replace the infra node in zone a: with a worker if it is one of adoptedNodes.
func (s *testCluster) replaceArgs(t *testing.T) []string {
	node := s.infraNodeInZoneA(t)
	if slices.Contains(adoptedNodes, node) {
		return withLongGrace("replace", "node/"+node, "-o=json", "--with", spareWorker)
	}
	return withLongGrace("replace", "node/"+node, "-o=json")
}

// killRepeatedly kills each run after its first write, until one has none left to make.
func (s *testCluster) killRepeatedly(t *testing.T, args []string) {
	t.Helper()
	kills := 0
	for s.killAfter(t, 1, args) {
		if kills++; kills > 100 {
			t.Fatal("the runs never come to an end")
		}
	}
	if t.Logf("%s was killed %d times", args[0], kills); kills < 4 {
		t.Error("that is too few for a whole run")
	}
}

// killAfter kills a run after its nth write. It reports false if the run succeeded with fewer.
func (s *testCluster) killAfter(t *testing.T, n int, args []string) bool {
	t.Helper()
	var writes atomic.Int64
	code := s.runThroughProxy(t, args, func(p *process) interceptor {
		return onStep("", afterWrite(func(*http.Request) {
			if writes.Add(1) == int64(n) {
				_ = p.cmd.Process.Kill()
			}
		}))
	}).wait(t)
	if code != 0 && writes.Load() != int64(n) || code > 0 {
		t.Fatalf("the run ended with code %d after %d writes", code, writes.Load())
	}
	s.dropLease(t)
	return code == killed
}

func lease() *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: named("openshift-config", "oc-infra")}
}

// dropLease deletes the Lease, so that the next run need not wait for it to expire. TestFaults tests that wait.
func (s *testCluster) dropLease(t *testing.T) {
	t.Helper()
	must(t, client.IgnoreNotFound(s.Client.Delete(t.Context(), lease())))
}

func (s *testCluster) wantNoLease(t *testing.T) {
	t.Helper()
	if err := s.Client.Get(t.Context(), client.ObjectKeyFromObject(lease()), lease()); !apierrors.IsNotFound(err) {
		t.Errorf("got %v, want the lease to be gone", err)
	}
}
