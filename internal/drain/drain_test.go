package drain_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/phrase"
)

func newPod(name, node string, ready corev1.ConditionStatus) *corev1.Pod {
	pod := cluster.Pods.New().(*corev1.Pod)
	pod.Namespace, pod.Name, pod.Spec.NodeName = "shop", name, node
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}}
	return pod
}

// newPDB returns a PodDisruptionBudget that selects every pod of newPod's namespace.
func newPDB(name string, minAvailable int32) *policyv1.PodDisruptionBudget {
	pdb := cluster.PodDisruptionBudgets.New().(*policyv1.PodDisruptionBudget)
	pdb.Namespace, pdb.Name = "shop", name
	pdb.Spec = policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}, MinAvailable: new(intstr.FromInt32(minAvailable))}
	return pdb
}

func TestPodsLeavesOutDaemonSetStaticAndTerminatingPods(t *testing.T) {
	daemon, static, terminating := newPod("daemon", "a", "True"), newPod("static", "a", "True"), newPod("terminating", "a", "True")
	daemon.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Name: "agent", Controller: new(true)}}
	static.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "hash"}
	terminating.DeletionTimestamp = new(metav1.Now())
	s := cluster.New(cluster.Origin{}, daemon, static, terminating, newPod("web", "a", "True"), newPod("other", "b", "True"))
	if got := phrase.Names(drain.Pods(s, "a")); !slices.Equal(got, []string{"web"}) {
		t.Errorf("got %v, want only web", got)
	}
}

func TestExhaustedPDBsReadsTheStatus(t *testing.T) {
	pod, exhausted, open := newPod("web", "a", "True"), newPDB("exhausted", 0), newPDB("open", 1)
	exhausted.Status.ExpectedPods = 1
	open.Status = policyv1.PodDisruptionBudgetStatus{ExpectedPods: 1, DisruptionsAllowed: 1}
	s := cluster.New(cluster.Origin{}, pod, exhausted, open, newPDB("no-status", 1))
	if got := phrase.Names(drain.ExhaustedPDBs(s, pod)); !slices.Equal(got, []string{"exhausted"}) {
		t.Errorf("got %v, want only exhausted", got)
	}
}

func TestBlocked(t *testing.T) {
	pod := newPod("web-0", "a", "True")
	sameNode, otherNode, notReady := newPod("web-1", "a", "True"), newPod("web-1", "b", "True"), newPod("web-1", "b", "False")
	for name, tc := range map[string]struct {
		objects      []cluster.Object
		replacements int
		blocked      bool
		cause        drain.Cause
	}{
		"no PodDisruptionBudget":           {},
		"one eviction is allowed":          {objects: []cluster.Object{newPDB("web", 1), otherNode}},
		"a replacement can be scheduled":   {objects: []cluster.Object{newPDB("web", 1), sameNode}, replacements: 1},
		"no replacement can be scheduled":  {objects: []cluster.Object{newPDB("web", 1), sameNode}, blocked: true, cause: drain.NoReplacement},
		"two PodDisruptionBudgets":         {objects: []cluster.Object{newPDB("web", 0), newPDB("all", 0)}, blocked: true, cause: drain.SeveralPDBs},
		"the other replica is not Ready":   {objects: []cluster.Object{newPDB("web", 1), notReady}, blocked: true, cause: drain.TooFewReady},
		"minAvailable equals the replicas": {objects: []cluster.Object{newPDB("web", 1)}, blocked: true, cause: drain.NoneAllowed},
	} {
		block, blocked := drain.Blocked(cluster.New(cluster.Origin{}, append(tc.objects, pod)...), pod, tc.replacements)
		if blocked != tc.blocked || blocked && block.Cause != tc.cause {
			t.Errorf("%s: got blocked %t with cause %d, want %t and %d", name, blocked, block.Cause, tc.blocked, tc.cause)
		}
	}
}
