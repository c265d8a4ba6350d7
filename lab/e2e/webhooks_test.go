package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab"
)

// needingDefaults gives the worker MachineSets a providerSpec that the Machine API's webhook changes in a clone: it
// lacks a field that has a default, and has a field that the provider does not know.
func needingDefaults(o *unstructured.Unstructured) bool {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, "spec", "template", "spec", "providerSpec", "value")
	if spec, ok := value.(map[string]any); ok {
		delete(spec, "credentialsSecret")
		spec["retiredField"] = "x"
	}
	return true
}

func providerSpec(t *testing.T, set *machinev1.MachineSet) (spec map[string]any) {
	t.Helper()
	must(t, json.Unmarshal(set.Spec.Template.Spec.ProviderSpec.Value.Raw, &spec))
	return spec
}

// invalidCloneIsRefused starts from an invalid worker MachineSet. A real cluster can have one that was written while the
// webhooks were down.
func invalidCloneIsRefused(t *testing.T, s *testCluster) {
	worker := get(t, s, &machinev1.MachineSet{ObjectMeta: named(machineNamespace, "shop-7kq2m-worker-us-east-1b")})
	setImage := func(ami any) {
		value, err := json.Marshal(ami)
		must(t, err)
		must(t, s.Pause(lab.MachineWebhooks))
		s.patch(t, worker, `{"spec": {"template": {"spec": {"providerSpec": {"value": {"ami": `+string(value)+`}}}}}}`)
		must(t, s.Resume(lab.MachineWebhooks))
	}
	defer setImage(providerSpec(t, worker)["ami"])
	setImage(nil)
	s.wantNoWrite(t, func() {
		run := s.run(t, withLongGrace("apply", "-o=json")...).exits(t,
			1, "validation.machineset.machine.openshift.io", "providerSpec.ami")
		if f := wantFailure(t, run, "Forbidden").Failure; f.Stage != "check" || !strings.Contains(f.Next, "webhook") ||
			run.printed("administrator") {
			t.Errorf("got %+v, want it to stop at the check, and to point to the webhook and not to the user's role", f)
		}
	})
}

func defaultsLeaveNothingToDo(t *testing.T, s *testCluster) {
	var sets machinev1.MachineSetList
	must(t, s.Client.List(t.Context(), &sets, client.HasLabels{"infranodes.dev/created"}))
	if len(sets.Items) != 3 {
		t.Fatalf("got %d clones, want 3", len(sets.Items))
	}
	for _, set := range sets.Items {
		if spec := providerSpec(t, &set); spec["credentialsSecret"] == nil || spec["retiredField"] != nil {
			t.Errorf("the webhook did not default %s: %v", set.Name, spec)
		}
	}
	type plan struct{ Steps []any }
	if steps := decode[plan](t, s.run(t, "plan", "-o=json").exits(t, 0)).Steps; steps == nil || len(steps) > 0 {
		t.Errorf("a second plan has the steps %#v, want an empty list", steps)
	}
}
