package operator

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	imageregistryv1 "github.com/openshift/api/imageregistry/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/lab"
)

// These are the subtests of TestOperator in which something prevents the operator from applying the layout.

func reportsInvalidLayout(t *testing.T, s *testCluster) {
	s.patchSpec(t, "{components: {ruoter: {}}}")
	if c := s.await(t, v1alpha1.ConditionBlocked, "InvalidLayout"); c.Status != metav1.ConditionTrue || !strings.Contains(c.Message, "router") {
		t.Errorf("got %+v", c)
	}
	s.patchSpec(t, "{components: null}")
	s.awaitReady(t)
}

func sharesTheLease(t *testing.T, s *testCluster) {
	api, err := apply.NewClient(s.Config)
	must(t, err)
	lease := apply.NewLease(api, clock.RealClock{})
	must(t, lease.TryAcquire(t.Context(), "a person"))
	before := len(s.changes(t))
	s.patch(t, &operatorv1.DNS{ObjectMeta: named("", "default")}, "spec: {nodePlacement: null}")
	if c := s.await(t, v1alpha1.ConditionProgressing, "Busy"); !strings.Contains(c.Message, "a person") || len(s.changes(t)) > before {
		t.Errorf("got %+v and the writes %v", c, s.changes(t)[before:])
	}
	must(t, lease.Release(t.Context()))
	s.awaitReady(t)
}

// namesConflictingWriter undoes a write after each run, which is too slow for a single run to notice.
func namesConflictingWriter(t *testing.T, s *testCluster) {
	pruner := &imageregistryv1.ImagePruner{ObjectMeta: named("", "cluster")}
	undo := func() {
		s.patch(t, pruner, "spec: {tolerations: [{key: other, operator: Exists}]}", client.FieldOwner("rival"))
	}
	repaired := func() bool { return len(get(t, s, pruner).Spec.Tolerations) == 2 && s.leaseIsFree(t) }
	for range 3 {
		undo()
		eventually(t, "the toleration is restored", repaired)
	}
	undo()
	if c := s.await(t, v1alpha1.ConditionBlocked, "Undone"); c.Status != metav1.ConditionTrue || !strings.Contains(c.Message, "field manager rival") {
		t.Errorf("got %+v", c)
	}

	if code := s.stop(syscall.SIGTERM); code != 0 {
		t.Errorf("got exit code %d", code)
	}
	before := len(s.changes(t))
	s.launch(t, leaderElectionFlags...)
	eventually(t, "the new process is suspended too", func() bool { return s.scrape(t)[`oc_infra_condition{type="Blocked"}`] == 1 })
	if got := s.changes(t)[before:]; len(got) > 0 {
		t.Errorf("got the writes %v", got)
	}
	s.patch(t, layoutOf(t, "{}"), "metadata: {annotations: {"+v1alpha1.RetryAnnotation+": now}}")
	eventually(t, "the toleration is restored", repaired)
	s.awaitReady(t)
}

func rollsBackStuckRouter(t *testing.T, s *testCluster) {
	s.patchSpec(t, "{mode: Observe}")
	s.awaitReady(t)
	s.patch(t, router(), "spec: {nodePlacement: null}")
	must(t, s.Settle(t.Context()))

	// Taint the infra nodes after the IngressController is patched, but before the router rolls out.
	must(t, s.Pause(lab.Ingress))
	s.patchSpec(t, "{mode: Enforce}")
	eventually(t, "the router is pinned", func() bool { return s.routerIsPinned(t) })
	maintenance := corev1.Taint{Key: "maintenance", Effect: corev1.TaintEffectNoSchedule}
	s.editInfraTaints(t, func(taints []corev1.Taint) []corev1.Taint { return append(taints, maintenance) })
	must(t, s.Resume(lab.Ingress))
	if c := s.await(t, v1alpha1.ConditionBlocked, "PutBack"); c.Status != metav1.ConditionTrue || !strings.Contains(c.Message, "all its pods are Ready") {
		t.Errorf("got %+v", c)
	}

	s.editInfraTaints(t, func(taints []corev1.Taint) []corev1.Taint {
		return slices.DeleteFunc(taints, func(taint corev1.Taint) bool { return taint.Key == maintenance.Key })
	})
	eventually(t, "no finding blocks the plan", func() bool {
		return !slices.ContainsFunc(s.layout(t).Status.Findings, func(f v1alpha1.Finding) bool { return f.Blocks })
	})
	must(t, s.Settle(t.Context()))
	if s.await(t, v1alpha1.ConditionBlocked, "PutBack"); s.routerIsPinned(t) {
		t.Fatal("the operator tried again without the retry annotation")
	}
	s.patch(t, layoutOf(t, "{}"), "metadata: {annotations: {"+v1alpha1.RetryAnnotation+": reopened}}")
	s.awaitReady(t)
	s.wantMoved(t, true)
}

// rollsBackUndoneRouter removes the router's tolerations after each run, and leaves its node selector.
func rollsBackUndoneRouter(t *testing.T, s *testCluster) {
	undo := func() { s.patch(t, router(), "spec: {nodePlacement: {tolerations: null}}", client.FieldOwner("rival")) }
	for range 3 {
		undo()
		eventually(t, "the tolerations are restored", func() bool {
			return len(get(t, s, router()).Spec.NodePlacement.Tolerations) > 0 && s.leaseIsFree(t)
		})
	}
	undo()
	if c := s.await(t, v1alpha1.ConditionBlocked, "PutBack"); !strings.Contains(c.Message, "undone 3 times") || !strings.Contains(c.Message, "all its pods are Ready") || s.routerIsPinned(t) {
		t.Errorf("got %+v, and the router is pinned: %t", c, s.routerIsPinned(t))
	}
	s.patch(t, layoutOf(t, "{}"), "metadata: {annotations: {"+v1alpha1.RetryAnnotation+": settled}}")
	s.awaitReady(t)
}

func (s *testCluster) editInfraTaints(t *testing.T, change func([]corev1.Taint) []corev1.Taint) {
	t.Helper()
	for _, node := range s.infraNodes(t) {
		must(t, retry.RetryOnConflict(retry.DefaultRetry, func() error {
			node.Spec.Taints = change(get(t, s, &node).Spec.Taints)
			return s.Client.Update(t.Context(), &node)
		}))
	}
}

func recoversFromFailedMachine(t *testing.T, s *testCluster) {
	const cause = "the quota of CPUs is used up"
	must(t, s.FailMachines(cause))
	s.patchSpec(t, "{pools: [{machines: {replicas: 4}}]}")
	if c := s.await(t, v1alpha1.ConditionBlocked, "Stalled"); c.Status != metav1.ConditionTrue || !strings.Contains(c.Message, cause) {
		t.Errorf("got %+v", c)
	}
	eventually(t, "the Lease is free for whoever fixes the problem", func() bool { return s.leaseIsFree(t) })

	must(t, s.FailMachines(""))
	var machines machinev1.MachineList
	must(t, s.Client.List(t.Context(), &machines))
	for _, machine := range machines.Items {
		if machine.Status.ErrorMessage != nil {
			must(t, s.Client.Delete(t.Context(), &machine))
		}
	}
	s.awaitReady(t)
	if got := len(s.infraNodes(t)); got != 4 {
		t.Errorf("got %d infra nodes, want 4", got)
	}
}
