package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (s *testCluster) audit(t *testing.T, code int) auditReport {
	t.Helper()
	return decode[auditReport](t, s.run(t, "audit", "-o=json").exits(t, code))
}

func auditIsClean(t *testing.T, s *testCluster) {
	must(t, s.Settle(t.Context()))
	for _, f := range decode[auditReport](t, s.run(t, "audit", "-o=json").exits(t, 0)).Findings {
		unwanted := slices.Contains([]string{"infra-node-unhealthy", "component-unavailable", "infra-not-isolated"}, f.Rule)
		if f.Severity == "error" || unwanted || f.Rule == "component-off-infra" && f.Severity == "warning" {
			t.Errorf("got the finding %+v", f)
		}
	}
}

func shippedRole(t *testing.T) *rbacv1.ClusterRole {
	return shipped[rbacv1.ClusterRole](t, "rbac/auditor.yaml", "ClusterRole")
}

// shipped returns the first object of a kind in a file under config/.
func shipped[T any](t *testing.T, path, kind string) *T {
	t.Helper()
	file, err := os.Open(root + "/config/" + path)
	must(t, err)
	defer file.Close()
	for decoder := yaml.NewYAMLToJSONDecoder(file); ; {
		var o unstructured.Unstructured
		if must(t, decoder.Decode(&o)); o.GetKind() == kind {
			typed := new(T)
			must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, typed))
			return typed
		}
	}
}

// grant returns the kubeconfig of a user who has this role and no other.
func (s *testCluster) grant(t *testing.T, user string, role *rbacv1.ClusterRole) string {
	t.Helper()
	role.Name = user
	must(t, client.IgnoreAlreadyExists(s.Client.Create(t.Context(), role)))
	must(t, client.IgnoreAlreadyExists(s.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: named("", user),
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: user}},
	})))
	must(t, s.Settle(t.Context()))
	kubeconfig, err := s.KubeconfigFor(user)
	must(t, err)
	return kubeconfig
}

func (s *testCluster) auditor(t *testing.T) string {
	t.Helper()
	return s.grant(t, "auditor", shippedRole(t))
}

// wantSameAudit compares the whole of two reports, apart from when each was taken and why no use was measured.
func wantSameAudit(t *testing.T, want, got *process) {
	t.Helper()
	when := cmpopts.IgnoreMapEntries(func(key string, _ any) bool { return key == "capturedAt" || key == "usageNote" })
	if diff := cmp.Diff(decode[map[string]any](t, want), decode[map[string]any](t, got), when); diff != "" {
		t.Errorf("the audits differ (-want +got):\n%s", diff)
	}
}

func auditorSeesAll(t *testing.T, s *testCluster) {
	limited := launch(t, s.auditor(t), "audit", "-o=json").exits(t, 0)
	if unchecked := decode[auditReport](t, limited).Unchecked; len(unchecked) > 0 {
		t.Errorf("got the unchecked rules %v, want none", unchecked)
	}
	if limited.printed("you may not read") {
		t.Error("the role may not look for the sources of measured use")
	}
	wantSameAudit(t, s.run(t, "audit", "-o=json").exits(t, 0), limited)
}

func forbiddenIsUnchecked(t *testing.T, s *testCluster) {
	role := shippedRole(t)
	for i, rule := range role.Rules {
		role.Rules[i].Resources = slices.DeleteFunc(rule.Resources, func(resource string) bool { return resource == "pods" })
	}
	role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return len(rule.Resources) == 0 })
	report := decode[auditReport](t, launch(t, s.grant(t, "no-pods", role), "audit", "-o=json").exits(t, 0))
	if !slices.ContainsFunc(report.Unchecked, func(u struct{ Rule, Reason string }) bool {
		return u.Rule == "app-on-infra" && strings.Contains(u.Reason, "forbidden")
	}) {
		t.Errorf("got the unchecked rules %v, want app-on-infra, because a list is forbidden", report.Unchecked)
	}
	for _, node := range s.infraNodes(t) {
		if billable := report.billable(t, node.Name); billable != nil {
			t.Errorf("%s: got billable %t, want null", node.Name, *billable)
		}
	}
}

func (r auditReport) billable(t *testing.T, node string) *bool {
	t.Helper()
	for _, n := range r.Subscription.Nodes {
		if n.Name == node {
			return n.Billable
		}
	}
	t.Fatalf("the report lacks the node %s", node)
	return nil
}

// deploy runs an application of one pod until the test ends, and returns the pod once the lab has settled.
func (s *testCluster) deploy(t *testing.T, name string, spec corev1.PodSpec) corev1.Pod {
	t.Helper()
	if spec.Containers == nil {
		spec.Containers = []corev1.Container{{Name: name, Image: "shop/" + name}}
	}
	labels := map[string]string{"app": name}
	deployment := &appsv1.Deployment{ObjectMeta: named("shop", name), Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec},
	}}
	must(t, s.Client.Create(t.Context(), deployment))
	t.Cleanup(func() {
		must(t, s.Client.Delete(afterTest(t), deployment))
		must(t, s.Settle(afterTest(t)))
	})
	eventually(t, name+" has a pod", func() bool { return len(s.pods(t, "shop", name)) > 0 })
	must(t, s.Settle(t.Context()))
	return s.pods(t, "shop", name)[0]
}

func onNode(name string) map[string]string { return map[string]string{corev1.LabelHostname: name} }

func auditFindsApplicationOnInfra(t *testing.T, s *testCluster) {
	node := s.infraNodes(t)[0].Name
	if billable := s.audit(t, 0).billable(t, node); billable == nil || *billable {
		t.Fatalf("%s is not exempt to begin with", node)
	}
	s.deploy(t, "tolerates-all", corev1.PodSpec{
		NodeSelector: onNode(node), Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
	})
	s.run(t, "audit").exits(t, 1, "app-on-infra", "shop/tolerates-all")
	if billable := s.audit(t, 1).billable(t, node); billable == nil || !*billable {
		t.Errorf("%s has not turned billable", node)
	}
}

func snapshotGivesSameAudit(t *testing.T, s *testCluster) {
	const secret = "canary-that-must-not-leak"
	must(t, s.Client.Create(t.Context(),
		&corev1.Secret{ObjectMeta: named("shop", "login"), StringData: map[string]string{"password": secret}}))
	s.deploy(t, "tolerates-all", corev1.PodSpec{
		NodeSelector: onNode(s.infraNodes(t)[0].Name), Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		Containers: []corev1.Container{{Name: "app", Image: "shop/app", Env: []corev1.EnvVar{{Name: "PASSWORD", Value: secret}}}},
	})
	s.patch(t, registryConfig(), `{"spec": {"httpSecret": "`+secret+`"}}`)
	defer s.patch(t, registryConfig(), `{"spec": {"httpSecret": null}}`)
	// A cordoned node gives the health rules a finding that both audits must report.
	cordoned := s.infraNodes(t)[1]
	s.patch(t, &cordoned, `{"spec": {"unschedulable": true}}`)
	defer s.patch(t, &cordoned, `{"spec": {"unschedulable": null}}`)
	must(t, s.Settle(t.Context()))
	s.run(t, "status").exits(t, 0, cordoned.Name, "cordoned")
	s.run(t, "audit", "--target-version=4.99").exits(t, 1, "infra-node-unhealthy", "upgrade-blocked", "oc adm uncordon "+cordoned.Name)

	saved := s.run(t, "snapshot").exits(t, 0).stdout.String()
	if strings.Contains(saved, secret) || strings.Contains(saved, `"Secret"`) || !strings.Contains(saved, "tolerates-all") {
		t.Error("the snapshot holds a secret, or lacks the application")
	}
	path := filepath.Join(t.TempDir(), "cluster.json")
	must(t, os.WriteFile(path, []byte(saved), 0o600))
	wantSameAudit(t, s.run(t, "audit", "-o=json").exits(t, 1), launch(t, os.DevNull, "audit", "-o=json", "--from", path).exits(t, 1))
}
