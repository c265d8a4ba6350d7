package operator

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/guard"
	"github.com/infranodes/oc-infra/lab"
)

var leaderElectionFlags = []string{"--leader-elect", "--leader-election-namespace=oc-infra"}

// TestOperator follows one cluster from the install to the revert. Each subtest builds on those before it.
func TestOperator(t *testing.T) {
	t.Parallel()
	from := sample
	if corpus := os.Getenv("OC_INFRA_CORPUS"); corpus != "" {
		from = filepath.Join(corpus, "dumps", "must-gather-4.18-gcp")
	} else {
		t.Log("OC_INFRA_CORPUS is not set, so the sample cluster is used in place of the 4.18 dump")
	}
	s := start(t, lab.Options{From: []string{from}})
	for _, subtest := range []struct {
		name string
		run  func(*testing.T, *testCluster)
	}{
		{"observes by default", observesByDefault},
		{"finishes after being killed", resumesAfterKill},
		{"serves probes, and metrics to those allowed", servesProbesAndMetrics},
		{"repairs drift", repairsDrift},
		{"waits through a rolling drain of the infra nodes", waitsThroughDrains},
		{"leaves scaling to the autoscaler", leavesScalingToTheAutoscaler},
		{"repairs the router while monitoring is blocked", repairsAroundBlockedMonitoring},
		{"does not plan when applications start and stop", ignoresApplications},
		{"keeps the guard", keepsTheGuard},
		{"reports a problem in the layout", reportsInvalidLayout},
		{"waits for another run's Lease", sharesTheLease},
		{"stops and names a writer that undoes its changes", namesConflictingWriter},
		{"rolls back a stuck router, and stays suspended", rollsBackStuckRouter},
		{"rolls back a router whose tolerations keep being removed", rollsBackUndoneRouter},
		{"reports a failed Machine, and continues once it is replaced", recoversFromFailedMachine},
		{"names the Machines before it removes them", announcesRemovals},
		{"moves a LokiStack created later", movesNewLokiStack},
		{"removes the worker role from new nodes", removesTheWorkerRole},
		{"yields to a person who runs oc infra with its role", yieldsToTheCLI},
		{"leaves the cluster alone when deleted", retainsOnDeletion},
		{"reverts on deletion with deletionPolicy Revert", revertsOnDeletion},
	} {
		if !t.Run(subtest.name, func(t *testing.T) { subtest.run(t, s) }) {
			t.Fatalf("the layout's status is %+v", s.layout(t).Status)
		}
	}
	requests, err := s.Requests(t.Context(), account)
	must(t, err)
	for _, r := range requests {
		if r.Code == http.StatusForbidden || r.Resource == "secrets" {
			t.Errorf("the operator asked to %s, and got %d", r, r.Code)
		}
	}
}

func (s *testCluster) infraNodes(t *testing.T) []corev1.Node {
	var nodes corev1.NodeList
	must(t, s.Client.List(t.Context(), &nodes, client.HasLabels{cluster.InfraRole}))
	return nodes.Items
}

// onInfra reports whether there are pods with this prefix, and all are Ready on infra nodes.
func (s *testCluster) onInfra(t *testing.T, namespace, prefix string) bool {
	var pods corev1.PodList
	must(t, s.Client.List(t.Context(), &pods, client.InNamespace(namespace)))
	infra := s.infraNodes(t)
	chosen := slices.DeleteFunc(pods.Items, func(p corev1.Pod) bool { return !strings.HasPrefix(p.Name, prefix) || p.DeletionTimestamp != nil })
	return len(chosen) > 0 && !slices.ContainsFunc(chosen, func(p corev1.Pod) bool {
		return !cluster.PodReady(&p) || !slices.ContainsFunc(infra, func(n corev1.Node) bool { return n.Name == p.Spec.NodeName })
	})
}

func (s *testCluster) wantMoved(t *testing.T, moved bool) {
	t.Helper()
	for namespace, prefix := range map[string]string{"openshift-ingress": "router-", "openshift-image-registry": "image-registry-", "openshift-monitoring": "prometheus-k8s-"} {
		if s.onInfra(t, namespace, prefix) != moved {
			t.Errorf("%s* is on infra nodes: %t, want %t", prefix, !moved, moved)
		}
	}
}

func router() *operatorv1.IngressController {
	return &operatorv1.IngressController{ObjectMeta: named("openshift-ingress-operator", "default")}
}

func (s *testCluster) routerIsPinned(t *testing.T) bool {
	p := get(t, s, router()).Spec.NodePlacement
	return p != nil && p.NodeSelector != nil && metav1.HasLabel(metav1.ObjectMeta{Labels: p.NodeSelector.MatchLabels}, cluster.InfraRole)
}

func (s *testCluster) leaseIsFree(t *testing.T) bool {
	return apierrors.IsNotFound(s.Client.Get(t.Context(), client.ObjectKey{Namespace: apply.LeaseNamespace, Name: apply.LeaseName}, &coordinationv1.Lease{}))
}

func observesByDefault(t *testing.T, s *testCluster) {
	eventually(t, "its pod runs with no infra node", func() bool {
		return get(t, s, &appsv1.Deployment{ObjectMeta: named("oc-infra", "oc-infra")}).Status.ReadyReplicas == 1
	})
	s.launchBinary(t, ocInfra(t, lab.OCInfraWithDefaultWaits), leaderElectionFlags...)
	must(t, s.Client.Create(t.Context(), layoutOf(t, "{}")))
	s.await(t, v1alpha1.ConditionReady, "Drifted")
	if status := s.layout(t).Status; *status.PendingSteps == 0 || len(status.Steps) == 0 || len(status.Findings) == 0 || *status.Subscription.BillableNodes == 0 {
		t.Errorf("the status is incomplete: %+v", status)
	}
	programs, err := lab.Programs(t.Context())
	must(t, err)
	table, err := exec.Command(programs.OC, "--kubeconfig", s.Kubeconfig, "--cache-dir", t.TempDir(), "get", "infralayout").Output()
	if !regexp.MustCompile(`BILLABLE +AGE\ncluster +Observe +False +Drifted +0 +\d+ +\d+ `).Match(table) {
		t.Errorf("got %v and the table\n%s", err, table)
	}
	if got := s.scrape(t)[`oc_infra_findings{rule="component-off-infra",severity="warning"}`]; got == 0 {
		t.Error("the alert on misplaced components has nothing to fire on")
	}
	for _, write := range s.writes(t) {
		if write.Resource != "infralayouts/status" {
			t.Errorf("got the write %s", write)
		}
	}
}

func resumesAfterKill(t *testing.T, s *testCluster) {
	must(t, s.Pause(lab.Monitoring))
	s.patchSpec(t, "{mode: Enforce}")
	eventually(t, "it waits for monitoring", func() bool {
		c := s.await(t, v1alpha1.ConditionProgressing, "Waiting")
		return c.Status == metav1.ConditionTrue && strings.HasPrefix(c.Message, "components monitoring")
	})
	s.stop(syscall.SIGKILL)
	if s.leaseIsFree(t) || s.routerIsPinned(t) {
		t.Fatal("it was not killed midway")
	}
	// The killed process was the release build with a shorter --grace, which must not have shortened either Lease.
	election := &coordinationv1.Lease{ObjectMeta: named("oc-infra", "oc-infra-operator")}
	run := &coordinationv1.Lease{ObjectMeta: named(apply.LeaseNamespace, apply.LeaseName)}
	for lease, want := range map[*coordinationv1.Lease]int32{election: 137, run: 15} {
		if got := *get(t, s, lease).Spec.LeaseDurationSeconds; got != want {
			t.Errorf("the Lease %s lasts %d seconds, want %d", lease.Name, got, want)
		}
	}
	must(t, s.Client.Delete(t.Context(), election))
	s.patch(t, run, "spec: {leaseDurationSeconds: 1}")
	must(t, s.Resume(lab.Monitoring))
	s.launch(t, leaderElectionFlags...)
	s.awaitReady(t)
	s.wantMoved(t, true)
	layout := s.layout(t)
	if status := layout.Status; *status.Nodes != 3 || status.Pools[0].ReadyNodes != 3 || *status.PendingSteps != 0 || len(layout.Finalizers) > 0 || !s.leaseIsFree(t) {
		t.Errorf("got %+v, and the Lease is free: %t", layout, s.leaseIsFree(t))
	}
	eventually(t, "changes are Events", func() bool {
		var events corev1.EventList
		must(t, s.Client.List(t.Context(), &events, client.MatchingFields{"involvedObject.kind": v1alpha1.Kind}))
		return slices.ContainsFunc(events.Items, func(e corev1.Event) bool {
			return e.Reason == "Patched" && strings.Contains(e.Message, "IngressController")
		})
	})
}

func servesProbesAndMetrics(t *testing.T, s *testCluster) {
	metrics := "https://" + s.metrics + "/metrics"
	for _, c := range []struct {
		url, token string
		want       int
	}{
		{"http://" + s.probe + "/healthz", "", http.StatusOK},
		{"http://" + s.probe + "/readyz", "", http.StatusOK},
		{metrics, "", http.StatusUnauthorized},
		{metrics, "mistyped", http.StatusUnauthorized},
		{metrics, s.token(t, "bystander"), http.StatusForbidden},
	} {
		if code, body := fetch(t, c.url, c.token); code != c.want {
			t.Errorf("%s: got %d (%s), want %d", c.url, code, body, c.want)
		}
	}
	got := s.scrape(t)
	for name, want := range map[string]float64{
		`oc_infra_condition{type="Ready"}`: 1, `oc_infra_condition{type="Blocked"}`: 0, `oc_infra_pool_ready_nodes{pool="infra"}`: 3, "oc_infra_pending_steps": 0,
	} {
		if value, ok := got[name]; !ok || value != want {
			t.Errorf("%s is %v (present: %t), want %v", name, value, ok, want)
		}
	}
}

func repairsDrift(t *testing.T, s *testCluster) {
	node := &s.infraNodes(t)[0]
	// Its Machine loses the taint too, or the Machine API would restore it.
	_, name, _ := strings.Cut(node.Annotations["machine.openshift.io/machine"], "/")
	machine := &machinev1.Machine{ObjectMeta: named(cluster.MachineNamespace, name)}
	monitoring := &corev1.ConfigMap{ObjectMeta: named("openshift-monitoring", "cluster-monitoring-config")}
	for _, drift := range []struct {
		name, patch string
		objects     []client.Object
		repaired    func() bool
	}{
		{"taint", "spec: {taints: null}", []client.Object{machine, node}, func() bool {
			return len(get(t, s, machine).Spec.Taints) > 0 && len(get(t, s, node).Spec.Taints) > 0
		}},
		{"selector", "spec: {nodePlacement: {nodeSelector: null}}", []client.Object{router()}, func() bool { return s.routerIsPinned(t) }},
		{"monitoring", `data: {config.yaml: "prometheusK8s: {retention: 9d}"}`, []client.Object{monitoring}, func() bool {
			text := get(t, s, monitoring).Data["config.yaml"]
			return strings.Contains(text, cluster.InfraRole) && strings.Contains(text, "retention: 9d")
		}},
	} {
		for _, o := range drift.objects {
			s.patch(t, o, drift.patch)
		}
		began := time.Now()
		eventually(t, "the "+drift.name+" is restored", drift.repaired)
		t.Logf("the %s was restored in %.1fs", drift.name, time.Since(began).Seconds())
		s.settle(t)
	}
	s.wantMoved(t, true)
}

// settle waits until the lab and the operator both have nothing left to do.
func (s *testCluster) settle(t *testing.T) {
	t.Helper()
	eventually(t, "the run has ended", func() bool { return s.leaseIsFree(t) })
	must(t, s.Settle(t.Context()))
	s.awaitReady(t)
}

func ignoresApplications(t *testing.T, s *testCluster) {
	const plans = "oc_infra_plans_total"
	must(t, s.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: named("", "openshift-shop")}))
	var before float64
	eventually(t, "planning has stopped", func() bool {
		before = s.scrape(t)[plans]
		time.Sleep(3 * time.Second) // This is longer than the operator's longest pause between two checks for changes.
		return s.scrape(t)[plans] == before
	})
	writes, status := len(s.writes(t)), s.layout(t).Status
	web := parse(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: openshift-shop, name: web}, spec: {replicas: 0,
  selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}}`)
	must(t, s.Client.Create(t.Context(), web))
	for _, replicas := range []int32{8, 2, 6} {
		s.patch(t, web, fmt.Sprintf("spec: {replicas: %d}", replicas))
		eventually(t, "the application has scaled", func() bool {
			return get(t, s, &appsv1.Deployment{ObjectMeta: named("openshift-shop", "web")}).Status.ReadyReplicas == replicas
		})
	}
	must(t, s.Settle(t.Context()))
	if after := s.scrape(t)[plans]; after != before || before == 0 {
		t.Errorf("the count of plans went from %v to %v", before, after)
	}
	// A new plan with no steps causes no write either.
	s.patch(t, &corev1.Namespace{ObjectMeta: named("", "openshift-shop")}, "metadata: {labels: {team: shop}}")
	eventually(t, "it has planned", func() bool { return s.scrape(t)[plans] > before })
	must(t, s.Settle(t.Context()))
	if got := s.writes(t)[writes:]; len(got) > 0 {
		t.Errorf("got the writes %v\n%s", got, cmp.Diff(status, s.layout(t).Status))
	}
}

func keepsTheGuard(t *testing.T, s *testCluster) {
	refused := func() bool { return s.admit(t, podOf(t, "openshift-shop", "", tolerateAll)) != nil }
	before := len(s.changes(t))
	s.patchSpec(t, "{guard: Deny}")
	s.await(t, v1alpha1.ConditionGuarded, "Deny")
	eventually(t, "the guard refuses", refused)
	must(t, s.Client.Delete(t.Context(), parse(t, "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: "+guard.Name+"}}")))
	eventually(t, "the binding is back", func() bool { return len(s.changes(t)) >= before+4 })
	s.patchSpec(t, "{guard: Warn}")
	eventually(t, "the guard admits", func() bool { return s.await(t, v1alpha1.ConditionGuarded, "Warn") != nil && !refused() })
	s.patchSpec(t, "{guard: None}")
	s.awaitReady(t)
	if got := s.changes(t)[before:]; len(got) != 3+1+1+3 || len(s.layout(t).Status.Conditions) != 3 {
		t.Errorf("got the writes %v; want the guard's three objects created, one restored, one changed and all deleted", got)
	}
}

func movesNewLokiStack(t *testing.T, s *testCluster) {
	var classes storagev1.StorageClassList
	must(t, s.Client.List(t.Context(), &classes))
	path := filepath.Join(t.TempDir(), "loki.yaml")
	must(t, os.WriteFile(path, []byte(`{apiVersion: loki.grafana.com/v1, kind: LokiStack, metadata: {namespace: openshift-logging, name: logs},
  spec: {size: 1x.demo, managementState: Managed, storageClassName: `+classes.Items[0].Name+`}}`), 0o600))
	must(t, s.Install(t.Context(), path))
	eventually(t, "Loki runs on infra nodes", func() bool { return s.onInfra(t, "openshift-logging", "logs-") })
	s.settle(t)
}

func removesTheWorkerRole(t *testing.T, s *testCluster) {
	s.patchSpec(t, "{pools: [{name: infar, workerRole: Remove, machines: {replicas: 5}}], acceptedRisks: [node-reboot]}")
	s.awaitReady(t)
	nodes := s.infraNodes(t)
	if len(nodes) != 5 || slices.ContainsFunc(nodes, func(n corev1.Node) bool { return cluster.HasLabel(&n, cluster.WorkerRole) }) {
		t.Fatalf("got %d nodes, want 5 and none a worker", len(nodes))
	}
	// The kubelet of a replacement node adds this label when it registers.
	s.patch(t, &nodes[0], "metadata: {labels: {"+cluster.WorkerRole+`: ""}}`)
	eventually(t, "the role is gone again", func() bool { return !cluster.HasLabel(get(t, s, &nodes[0]), cluster.WorkerRole) })
	s.settle(t)
}

func yieldsToTheCLI(t *testing.T, s *testCluster) {
	s.bind(t, "oc-infra", "person")
	kubeconfig, err := s.KubeconfigFor("person")
	must(t, err)
	run := func(args ...string) {
		cmd := exec.CommandContext(t.Context(), ocInfra(t, lab.OCInfra), append(args, "--kubeconfig", kubeconfig, "--yes", "--grace=10s", "--timeout=4m")...)
		cmd.Env = lab.OCInfraEnv()
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
	}
	before := len(s.changes(t))
	run("revert", "--only", "registry")
	s.await(t, v1alpha1.ConditionReady, "Drifted")
	run("apply")
	s.awaitReady(t)
	if got := s.changes(t)[before:]; len(got) > 0 {
		t.Errorf("the operator made the writes %v", got)
	}
}

func (s *testCluster) deleteLayout(t *testing.T) {
	must(t, s.Client.Delete(t.Context(), layoutOf(t, "{}")))
	s.awaitNoLayout(t)
}

func (s *testCluster) awaitNoLayout(t *testing.T) {
	eventually(t, "the layout is gone", func() bool {
		return apierrors.IsNotFound(s.Client.Get(t.Context(), client.ObjectKey{Name: v1alpha1.Name}, layoutOf(t, "{}")))
	})
}

func retainsOnDeletion(t *testing.T, s *testCluster) {
	before := len(s.changes(t))
	s.patchSpec(t, "{mode: Enforce}")
	s.awaitReady(t)
	s.deleteLayout(t)
	eventually(t, "the operator has noticed", func() bool { return s.scrape(t)[`oc_infra_condition{type="Ready"}`] == 0 })
	if got := s.changes(t)[before:]; len(got) > 0 {
		t.Errorf("got the writes %v", got)
	}
	s.wantMoved(t, true)
}

func revertsOnDeletion(t *testing.T, s *testCluster) {
	must(t, s.Client.Create(t.Context(), layoutOf(t, `{mode: Enforce, deletionPolicy: Revert, guard: Deny, pools: [{name: infar, workerRole: Remove}],
  machineRemoval: RequireAcceptance, acceptedRisks: [node-reboot]}`)))
	s.awaitReady(t)
	must(t, s.Client.Delete(t.Context(), layoutOf(t, "{}")))
	if c := s.await(t, v1alpha1.ConditionBlocked, "Blocked"); !strings.Contains(c.Message, "machines-removed") {
		t.Errorf("got %+v", c)
	}
	s.wantAnnounced(t, func() {
		s.patchSpec(t, "{acceptedRisks: [node-reboot, machines-removed]}")
		s.awaitNoLayout(t)
	})
	s.wantMoved(t, false)
	if len(s.infraNodes(t)) > 0 || s.routerIsPinned(t) || !s.leaseIsFree(t) || s.admit(t, podOf(t, "openshift-shop", "", tolerateAll)) != nil {
		t.Error("nodes, the router's placement, the Lease or the guard are left")
	}
}
