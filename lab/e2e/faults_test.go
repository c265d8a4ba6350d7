package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	imageregistryv1 "github.com/openshift/api/imageregistry/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab"
)

// TestFaults carries out one move and injects a failure at each stage of it. TestNewMachines covers a failed Machine,
// TestExistingNodes a blocking PodDisruptionBudget, and TestKill SIGKILL.
func TestFaults(t *testing.T) {
	s := start(t, lab.Options{
		Edit: fewerWorkloads, From: []string{sample}, CRDs: []string{root + "/config/crd/infranodes.dev_infralayouts.yaml"},
	})
	s.watchRouter(t)
	s.runSteps(t,
		testStep{"admission refuses the dry run of a late step", refusedInDryRun},
		testStep{"Ctrl-C", interrupted},
		testStep{"the token expires", tokenExpires},
		testStep{"429s, 5xx, lost responses and dropped watches", flakyServer},
		testStep{"a writer keeps undoing the patch", keepsBeingUndone},
		testStep{"another client writes between read and patch, and the operator ignores the patch", conflictThenIgnored},
		testStep{"a second run, and a lease that is taken away", secondRun},
		testStep{"a dead run's lease, and a restart of the API server", deadHolderAndRestart},
		testStep{"a revert gets the lease from an operator that is busy", revertStopsBusyOperator},
		testStep{"a plan that becomes blocked stops before the next write", blockedMidRun},
		testStep{"a router that cannot schedule is rolled back", routerStuck},
		testStep{"a router that times out is rolled back", routerTimesOut},
		testStep{"a router that a killed run left stuck is rolled back", routerStuckAfterKill},
		testStep{"admission removes the router's tolerations", admissionRemoves("spec", "nodePlacement", "tolerations")},
		testStep{"admission removes the undo record", admissionRemoves("metadata", "annotations", "infranodes.dev/undo")},
		testStep{"a router that keeps losing its tolerations is rolled back", routerKeepsLosingTolerations},
		testStep{"a revert that was planned before the move finished does not undo it", revertRefusesLaterMove},
		testStep{"a revert removes no machine that it did not name", revertRefusesLaterMachine},
	)
}

func wantFailure(t *testing.T, run *process, reason string) runRecord {
	t.Helper()
	record := decode[runRecord](t, run)
	if f := record.Failure; record.Succeeded || f.Reason != reason || f.Cause == "" || f.Next == "" {
		t.Errorf("got the failure %+v, want %s with a cause and a next step", f, reason)
	}
	return record
}

func refusedInDryRun(t *testing.T, s *testCluster) {
	const message = "routers are frozen until Monday"
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: named("", "freeze"), Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Update},
			Rule:       admissionv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"ingresscontrollers"}},
		}}}},
		Validations: []admissionv1.Validation{{Expression: "false", Message: message}},
	}}
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: named("", "freeze"),
		Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: policy.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
		}}
	frozen := func() bool { return s.Client.Update(t.Context(), get(t, s, defaultRouter()), client.DryRunAll) != nil }
	must(t, s.Client.Create(t.Context(), policy))
	must(t, s.Client.Create(t.Context(), binding))
	eventually(t, "the policy is in force", frozen)
	s.wantNoWrite(t, func() {
		wantFailure(t, s.run(t, withLongGrace("apply", "-o=json")...).exits(t, 1, "dry run", message), "Rejected")
	})
	must(t, s.Client.Delete(t.Context(), binding))
	eventually(t, "the policy is lifted", func() bool { return !frozen() })
}

func interrupted(t *testing.T, s *testCluster) {
	run := s.runThroughProxy(t, withLongGrace("apply", "-o=json"), func(p *process) interceptor {
		return onStep("", func(_ http.ResponseWriter, r *http.Request, upstream http.Handler) {
			upstream.ServeHTTP(httptest.NewRecorder(), r)
			_ = p.cmd.Process.Signal(os.Interrupt)
			<-r.Context().Done()
		})
	}).exits(t, 1, "interrupted", "resumes")
	if steps := wantFailure(t, run, "Interrupted").Steps; len(steps) < 2 || steps[0].Result != "unconfirmed" ||
		steps[1].Result != "not-run" {
		t.Errorf("got the steps %+v, want the first unconfirmed and the rest not run", steps)
	}
	s.wantNoLease(t)
}

func respondWithStatus(w http.ResponseWriter, code int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	text := http.StatusText(code)
	fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": %d, "reason": %q, "message": %q}`,
		code, strings.ReplaceAll(text, " ", ""), text)
}

func tokenExpires(t *testing.T, s *testCluster) {
	var expired atomic.Bool
	working := onStep("/machinesets", afterWrite(func(*http.Request) { expired.Store(true) }))
	run := s.runThroughProxy(t, withLongGrace("apply", "-o=json"), func(*process) interceptor {
		return func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
			if expired.Load() {
				respondWithStatus(w, http.StatusUnauthorized)
			} else {
				working(w, r, upstream)
			}
		}
	}).exits(t, 1, "oc login")
	wantFailure(t, run, "Unauthorized")
	s.dropLease(t)
}

func flakyServer(t *testing.T, s *testCluster) {
	var requests, steps, refused, dropped atomic.Int32
	var begun atomic.Bool
	stepSeen, drop := context.WithCancel(t.Context())
	defer drop()
	codes := []int{http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusServiceUnavailable}
	s.runThroughProxy(t, withLongGrace("apply", "--until=nodes"), func(*process) interceptor {
		return func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
			begun.CompareAndSwap(false, r.Method == http.MethodPost)
			switch n := requests.Add(1); {
			case isStep(r) && steps.Add(1) == 1:
				// The write succeeds, but its response is lost and every watch is dropped.
				drop()
				upstream.ServeHTTP(httptest.NewRecorder(), r)
				respondWithStatus(w, http.StatusGatewayTimeout)
			case begun.Load() && n%5 == 0:
				respondWithStatus(w, codes[int(refused.Add(1))%len(codes)])
			case r.URL.Query().Has("watch") && stepSeen.Err() == nil:
				ctx, cancel := context.WithCancel(r.Context())
				defer cancel()
				defer context.AfterFunc(stepSeen, func() { dropped.Add(1); cancel() })()
				upstream.ServeHTTP(w, r.WithContext(ctx))
			default:
				upstream.ServeHTTP(w, r)
			}
		}
	}).exits(t, 0)
	if refused.Load() < int32(len(codes)) || dropped.Load() == 0 {
		t.Errorf("only %d requests were refused and %d watches dropped", refused.Load(), dropped.Load())
	}
	if nodes := names(s.infraNodes(t)); len(nodes) != 3 {
		t.Errorf("got the infra nodes %v, want 3", nodes)
	}
	s.dropLease(t) // Its deletion may have been refused too.
}

const registryPath = "imageregistry.operator.openshift.io/v1/configs/"

func keepsBeingUndone(t *testing.T, s *testCluster) {
	run := s.runThroughProxy(t, withLongGrace("apply", "--only=registry", "-o=json"), func(*process) interceptor {
		return onStep(registryPath, afterWrite(func(*http.Request) {
			s.patch(t, registryConfig(), `{"spec": {"nodeSelector": null, "tolerations": [{"key": "from-git", "operator": "Exists"}]}}`,
				client.FieldOwner("config-sync"))
		}))
	}).exits(t, 1, "field manager config-sync")
	wantFailure(t, run, "Undone")
	must(t, s.Settle(t.Context()))
}

func conflictThenIgnored(t *testing.T, s *testCluster) {
	must(t, s.Pause(lab.Registry))
	var once sync.Once
	run := s.runThroughProxy(t, withLongGrace("apply", "--only=registry", "--timeout=5s", "-o=json"), func(*process) interceptor {
		return onStep(registryPath, func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
			once.Do(func() {
				s.patch(t, registryConfig(), `{"spec": {"tolerations": [{"key": "just-added", "operator": "Exists"}]}}`)
			})
			upstream.ServeHTTP(w, r)
		})
	}).exits(t, 1, "timed out", "image-registry")
	wantFailure(t, run, "TimedOut")
	var keys []string
	for _, toleration := range get(t, s, registryConfig()).Spec.Tolerations {
		keys = append(keys, toleration.Key)
	}
	if diff := cmp.Diff([]string{"just-added", infraRole}, keys); diff != "" {
		t.Errorf("the tolerations differ (-want +got):\n%s", diff)
	}
}

// secondRun relies on the registry's operator being paused, which keeps the first run waiting.
func secondRun(t *testing.T, s *testCluster) {
	first := s.run(t, withLongGrace("apply", "-o=json")...)
	eventually(t, "the first run has the lease", func() bool {
		return s.Client.Get(t.Context(), client.ObjectKeyFromObject(lease()), lease()) == nil
	})
	second := s.run(t, withLongGrace("apply", "-o=json")...).exits(t,
		1, "another run", lab.Admin, fmt.Sprintf("pid %d", first.cmd.Process.Pid))
	for _, step := range wantFailure(t, second, "Busy").Steps {
		if step.Result != "not-run" {
			t.Errorf("the second run got to %+v", step)
		}
	}
	s.patch(t, lease(), `{"spec": {"holderIdentity": "a run that then died", "leaseDurationSeconds": 2}}`)
	wantFailure(t, first.exits(t, 1, "taken by a run that then died"), "LeaseLost")
	if holder := *get(t, s, lease()).Spec.HolderIdentity; holder != "a run that then died" {
		t.Errorf("the lease went to %q", holder)
	}
	must(t, s.Resume(lab.Registry))
}

func deadHolderAndRestart(t *testing.T, s *testCluster) {
	run := s.run(t, withLongGrace("apply", "--only=registry,monitoring")...)
	eventually(t, "monitoring is moving", func() bool {
		return strings.Contains(get(t, s, monitoringConfig()).Data["config.yaml"], infraRole)
	})
	must(t, s.RestartAPIServer(t.Context(), time.Second))
	run.exits(t, 0, "a run that then died")
	s.wantOn(t, true, names(s.infraNodes(t)), monitoringNamespace, "")
	s.wantNoLease(t)
}

// revertStopsBusyOperator simulates an operator that holds the Lease for as long as its layout says Enforce.
func revertStopsBusyOperator(t *testing.T, s *testCluster) {
	layout := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "infranodes.dev/v1alpha1", "kind": "InfraLayout", "metadata": map[string]any{"name": "cluster"},
		"spec": map[string]any{"mode": "Enforce"},
	}}
	must(t, s.Client.Create(t.Context(), layout))
	held := lease()
	held.Spec.HolderIdentity, held.Spec.LeaseDurationSeconds = new("the operator"), new(int32(60))
	must(t, s.Client.Create(t.Context(), held))
	run := s.run(t, withLongGrace("revert", "--only=registry/pruner")...)
	eventually(t, "the revert has set Observe and sees that the operator is alive", func() bool {
		held.Spec.RenewTime = new(metav1.NowMicro())
		must(t, s.Client.Update(t.Context(), held))
		mode, _, _ := unstructured.NestedString(get(t, s, layout).Object, "spec", "mode")
		return mode == "Observe" && run.printed("another run is changing")
	})
	s.dropLease(t)
	run.exits(t, 0)
	must(t, s.Client.Delete(t.Context(), layout))
}

func blockedMidRun(t *testing.T, s *testCluster) {
	run := s.runThroughProxy(t, applyWithShortGrace("-o=json"), func(*process) interceptor {
		return s.taintInfraNodesBefore(t, "/imagepruners/", afterWrite(func(*http.Request) {
			time.Sleep(time.Second) // Let the run see the new taints before it gets the response.
		}))
	}).exits(t, 1, "placement-unschedulable")
	wantFailure(t, run, "Blocked")
	if placement := get(t, s, defaultRouter()).Spec.NodePlacement; placement != nil {
		t.Errorf("the router was given the placement %+v", placement)
	}
}

const routerPath = "/ingresscontrollers/"

// taintInfraNodesBefore returns an interceptor that adds an untolerated taint to the infra nodes just before the first
// write to a path, and then calls then. The taint is removed when the test ends.
func (s *testCluster) taintInfraNodesBefore(t *testing.T, path string, then interceptor) interceptor {
	nodes := s.infraNodes(t)
	const ours = `{"key": "` + infraRole + `", "value": "reserved", "effect": "NoSchedule"}`
	t.Cleanup(func() {
		for _, node := range nodes {
			must(t, s.Client.Get(afterTest(t), client.ObjectKeyFromObject(&node), &node))
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == "maintenance" })
			must(t, s.Client.Update(afterTest(t), &node))
		}
		must(t, s.Settle(afterTest(t)))
	})
	var once sync.Once
	return onStep(path, func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		once.Do(func() {
			for _, node := range nodes {
				s.patch(t, &node, `{"spec": {"taints": [`+ours+`, {"key": "maintenance", "effect": "NoSchedule"}]}}`)
			}
		})
		then(w, r, upstream)
	})
}

func forward(w http.ResponseWriter, r *http.Request, upstream http.Handler) { upstream.ServeHTTP(w, r) }

func (s *testCluster) wantRouterRolledBack(t *testing.T, record runRecord) {
	t.Helper()
	if last := record.Steps[len(record.Steps)-1]; !last.PutBack || last.Result != "done" ||
		!strings.Contains(record.Failure.PutBack, "Ready") {
		t.Errorf("got the last step %+v and the failure %+v, want a rollback that succeeded", last, record.Failure)
	}
	if placement := get(t, s, defaultRouter()).Spec.NodePlacement; placement != nil {
		t.Errorf("the router still has the placement %+v", placement)
	}
	s.wantOn(t, false, names(s.infraNodes(t)), routerNamespace, "")
}

func routerStuck(t *testing.T, s *testCluster) {
	run := s.runThroughProxy(t, applyWithShortGrace("-o=json"), func(*process) interceptor {
		return s.taintInfraNodesBefore(t, routerPath, forward)
	}).exits(t, 1, "taint")
	s.wantRouterRolledBack(t, wantFailure(t, run, "Stalled"))
	if annotations := get(t, s, defaultRouter()).Annotations; len(annotations) > 0 {
		t.Errorf("the router is left with the annotations %v", annotations)
	}
}

func routerTimesOut(t *testing.T, s *testCluster) {
	must(t, s.Pause(lab.Kubelet))
	var writes atomic.Int32
	run := s.runThroughProxy(t, withLongGrace("apply", "--timeout=5s", "-o=json"), func(*process) interceptor {
		return onStep(routerPath, afterWrite(func(*http.Request) {
			if writes.Add(1) == 2 {
				_ = s.Resume(lab.Kubelet) // It fails only on a bare lab.
			}
		}))
	}).exits(t, 1, "timed out")
	s.wantRouterRolledBack(t, wantFailure(t, run, "TimedOut"))
}

func routerStuckAfterKill(t *testing.T, s *testCluster) {
	s.runThroughProxy(t, withLongGrace("apply"), func(p *process) interceptor {
		return s.taintInfraNodesBefore(t, routerPath, afterWrite(func(*http.Request) { _ = p.cmd.Process.Kill() }))
	}).exits(t, killed)
	s.dropLease(t)
	must(t, s.Settle(t.Context()))

	// The resumed run is blocked when it prompts, and it must still refuse a write that its plan did not list.
	_, yes := s.runUntilPrompt(t, "apply")
	pruner := &imageregistryv1.ImagePruner{ObjectMeta: named("", "cluster")}
	s.patch(t, pruner, `{"spec": {"nodeSelector": null}}`)
	s.wantRefusal(t, yes, "ImagePruner")
	s.patch(t, pruner, `{"spec": {"nodeSelector": {"`+infraRole+`": ""}}}`)
	must(t, s.Settle(t.Context()))

	s.wantRouterRolledBack(t, wantFailure(t, s.run(t, applyWithShortGrace("-o=json")...).exits(t, 1, revertRouter), "Stalled"))
}
