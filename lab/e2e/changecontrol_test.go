package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab"
)

func TestChangeControl(t *testing.T) {
	s := start(t, lab.Options{Edit: fewerWorkloads, From: []string{sample}})
	s.runSteps(t,
		testStep{"a dry run changes nothing", rehearsesWithoutWrites},
		testStep{"a dry run names a missing permission", rehearsesWithoutPermission},
		testStep{"a dry run names each write that admission refuses", rehearsesAgainstPolicy},
		testStep{"a saved plan is applied in three runs", appliesInThreeRuns},
		testStep{"revert and replace are rehearsed too", func(t *testing.T, s *testCluster) {
			for _, args := range [][]string{{"revert", "--all"}, {"replace", "node/" + s.infraNodeInZoneA(t)}} {
				s.wantNoWrite(t, func() {
					s.run(t, append(args, "--dry-run=server")...).exits(t, 0, "The dry run passed.")
					if s.run(t, append(args, "--dry-run=true")...).exits(t, 0, "Ready:").printed("dry run") {
						t.Error("--dry-run=true asked the server")
					}
				})
			}
		}})
}

// results counts the steps of a record by their result.
func results(record runRecord) map[string]int {
	counts := map[string]int{}
	for _, step := range record.Steps {
		counts[step.Result]++
	}
	return counts
}

func rehearsesWithoutWrites(t *testing.T, s *testCluster) {
	// The health check covers the new MachineSets, and the worker role is removed from nodes that do not exist yet.
	layout := layoutFile(t, "{pools: [{machines: {healthCheck: true}, workerRole: Remove}]}")
	s.wantNoWrite(t, func() {
		s.run(t, "apply", "-f", layout, "--dry-run=client").exits(t, 0, "Ready:")
		for _, flag := range []string{"--dry-run=server", "--until=check"} {
			before, err := s.Requests(t.Context(), lab.Admin)
			must(t, err)
			record := decode[runRecord](t, s.run(t, "apply", "-f", layout, flag, "-o=json").exits(t, 0, "The dry run passed."))
			after, err := s.Requests(t.Context(), lab.Admin)
			must(t, err)
			sent := len(slices.DeleteFunc(after[len(before):], func(r lab.Request) bool { return !r.DryRun }))
			if got := results(record); !record.DryRun || !record.Succeeded || sent < 8 || got["accepted"] != sent || sent+got["not-tried"] != len(record.Steps) {
				t.Errorf("%s: got the results %v, and the server got %d dry runs", flag, got, sent)
			}
		}
	})
	s.wantState(t, s.original)
}

func rehearsesWithoutPermission(t *testing.T, s *testCluster) {
	all := []string{"*"}
	must(t, s.Client.Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: named("", "no-machines"), Rules: []rbacv1.PolicyRule{
		{APIGroups: all, Resources: all, Verbs: []string{"get", "list", "watch", "patch"}},
		{APIGroups: []string{"coordination.k8s.io"}, Resources: all, Verbs: all},
	}}))
	must(t, s.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: named("", "no-machines"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "no-machines"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "trainee"}},
	}))
	kubeconfig, err := s.KubeconfigFor("trainee")
	must(t, err)
	record := decode[runRecord](t, launch(t, kubeconfig, "apply", "--dry-run=server", "-o=json").
		exits(t, 1, "trainee may not create machinesets.machine.openshift.io", "Not tried", "the permission is missing"))
	writes, err := s.Writes(t.Context(), "trainee")
	must(t, err)
	if got := results(record); record.Failure.Reason != "Forbidden" || got["not-tried"] != 3 || got["accepted"] == 0 || len(writes) > 0 {
		t.Errorf("got %+v with the results %v and the writes %v", record.Failure, got, writes)
	}
}

func rehearsesAgainstPolicy(t *testing.T, s *testCluster) {
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: named("", "freeze"), Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Update},
			Rule:       admissionv1.Rule{APIGroups: []string{"operator.openshift.io"}, APIVersions: []string{"*"}, Resources: []string{"ingresscontrollers", "dnses"}},
		}}}},
		Validations: []admissionv1.Validation{{Expression: "false", Message: "there is a change freeze"}},
	}}
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: named("", "freeze"), Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: "freeze", ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}}
	isFrozen := func() bool {
		return s.Client.Patch(t.Context(), defaultRouter(), client.RawPatch(types.MergePatchType, []byte("{}")), client.DryRunAll) != nil
	}
	must(t, s.Client.Create(t.Context(), policy))
	must(t, s.Client.Create(t.Context(), binding))
	eventually(t, "the policy is in force", isFrozen)
	s.wantNoWrite(t, func() {
		record := decode[runRecord](t, s.run(t, "apply", "--dry-run=server", "-o=json").exits(t, 1, "there is a change freeze"))
		if got := results(record); got["refused"] != 2 || got["accepted"] == 0 || record.Succeeded {
			t.Errorf("got the results %v, want the DNS and the router refused", got)
		}
	})
	must(t, s.Client.Delete(t.Context(), binding))
	eventually(t, "the policy is gone", func() bool { return !isFrozen() })
}

func appliesInThreeRuns(t *testing.T, s *testCluster) {
	file := filepath.Join(t.TempDir(), "change.json")
	digest := decode[struct{ Digest string }](t, s.run(t, "plan", "--out", file, "-o=json").exits(t, 0)).Digest
	for _, run := range []struct {
		flags []string
		wrote string
	}{{[]string{"--until=nodes"}, "MachineSet"}, {[]string{"--only=monitoring"}, "ConfigMap"}, {nil, "IngressController"}} {
		record := decode[runRecord](t, s.apply(t, append(run.flags, "--plan", file, "-o=json")...))
		if last := record.Steps[len(record.Steps)-1].Object.Kind; record.PlanDigest != digest || len(digest) < 64 || last != run.wrote {
			t.Errorf("%v: the record has the digest %q and ends with a %s, want %q and a %s", run.flags, record.PlanDigest, last, digest, run.wrote)
		}
	}
	s.wantMoved(t, 3)
}
