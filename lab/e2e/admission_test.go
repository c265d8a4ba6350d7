package e2e

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

const revertRouter = "oc infra revert --only router"

// mutateRouters installs a webhook on loopback that mutates each update of an IngressController until the test ends.
func (s *testCluster) mutateRouters(t *testing.T, mutate func(object map[string]any, dryRun bool)) {
	t.Helper()
	var calls atomic.Int32
	handler := admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
		calls.Add(1)
		var object map[string]any
		if err := json.Unmarshal(r.Object.Raw, &object); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		mutate(object, *r.DryRun)
		mutated, _ := json.Marshal(object) // It came from JSON.
		return admission.PatchResponseFromRaw(r.Object.Raw, mutated)
	})
	server := httptest.NewTLSServer(&admission.Webhook{Handler: handler})
	t.Cleanup(server.Close)
	config := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: named("", "policy"), Webhooks: []admissionv1.MutatingWebhook{{
		Name: "policy.example.com", SideEffects: new(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		ClientConfig: admissionv1.WebhookClientConfig{
			URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		},
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Update},
			Rule: admissionv1.Rule{
				APIGroups: []string{"operator.openshift.io"}, APIVersions: []string{"*"}, Resources: []string{"ingresscontrollers"},
			},
		}},
	}}}
	called := func() bool {
		before := calls.Load()
		must(t, s.Client.Patch(afterTest(t),
			defaultRouter(), client.RawPatch("application/merge-patch+json", []byte("{}")), client.DryRunAll))
		return calls.Load() > before
	}
	must(t, s.Client.Create(t.Context(), config))
	eventually(t, "the webhook is called", called)
	t.Cleanup(func() {
		must(t, s.Client.Delete(afterTest(t), config))
		for called() {
			must(t, s.Settle(afterTest(t)))
		}
	})
}

// admissionRemoves returns a step in which a webhook removes a field of the IngressController. The webhook first mutates
// every request, so the dry run notices. It then mutates only real writes, so the run has to roll back.
func admissionRemoves(path ...string) func(*testing.T, *testCluster) {
	return func(t *testing.T, s *testCluster) {
		var skipsDryRuns atomic.Bool
		s.mutateRouters(t, func(object map[string]any, dryRun bool) {
			if !dryRun || !skipsDryRuns.Load() {
				unstructured.RemoveNestedField(object, path...)
			}
		})
		field := path[len(path)-1]
		s.wantNoWrite(t, func() {
			run := s.run(t, withLongGrace("apply", "-o=json")...).exits(t, 1, "admission", field)
			if f := wantFailure(t, run, "Altered").Failure; f.Stage != "check" {
				t.Errorf("got %+v, want it to stop at the check", f)
			}
		})
		skipsDryRuns.Store(true)
		run := s.run(t, withLongGrace("apply", "-o=json")...).exits(t, 1, "admission", field, revertRouter)
		must(t, s.Settle(t.Context()))
		s.wantRouterRolledBack(t, wantFailure(t, run, "Altered"))
	}
}

func routerKeepsLosingTolerations(t *testing.T, s *testCluster) {
	run := s.runThroughProxy(t, withLongGrace("apply", "-o=json"), func(*process) interceptor {
		return onStep(routerPath, afterWrite(func(*http.Request) {
			router := defaultRouter()
			if err := s.Client.Get(t.Context(), client.ObjectKeyFromObject(router), router); err == nil && router.Spec.NodePlacement != nil {
				s.patch(t, router, `{"spec": {"nodePlacement": {"tolerations": null}}}`, client.FieldOwner("config-sync"))
			}
		}))
	}).exits(t, 1, "undone 3 times", revertRouter)
	must(t, s.Settle(t.Context()))
	s.wantRouterRolledBack(t, wantFailure(t, run, "Undone"))
}

// addHarmlessFields adds a label and a toleration. Such a mutation must not stop a run.
func addHarmlessFields(object map[string]any, _ bool) {
	_ = unstructured.SetNestedField(object, "yes", "metadata", "labels", "example.com/reviewed")
	path := []string{"spec", "nodePlacement", "tolerations"}
	if tolerations, _, _ := unstructured.NestedSlice(object, path...); len(tolerations) == 1 {
		_ = unstructured.SetNestedSlice(object,
			append(tolerations, map[string]any{"key": "example.com/spot", "operator": "Exists"}), path...)
	}
}
