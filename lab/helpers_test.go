package lab_test

import (
	"context"
	"slices"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab"
)

const (
	sample    = "../examples/cluster"
	addOns    = "../examples/addons"
	infraRole = "node-role.kubernetes.io/infra"
)

func start(t *testing.T, opts lab.Options) *lab.Cluster {
	t.Helper()
	if testing.Short() {
		t.Skip("starts a control plane")
	}
	opts.Log = t.Output()
	c, err := lab.Start(t.Context(), opts)
	must(t, err)
	t.Cleanup(c.Stop)
	return c
}

type step struct {
	name string
	run  func(*testing.T, *lab.Cluster)
}

// runSteps stops at the first failure, since each step builds on those before it.
func runSteps(t *testing.T, c *lab.Cluster, steps []step) {
	t.Helper()
	for _, step := range steps {
		if !t.Run(step.name, func(t *testing.T) { step.run(t, c) }) {
			return
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// get fills in o, of which only the name need be set.
func get[T client.Object](t *testing.T, c *lab.Cluster, o T) T {
	t.Helper()
	must(t, c.Client.Get(t.Context(), client.ObjectKeyFromObject(o), o))
	return o
}

func patch(t *testing.T, c *lab.Cluster, o client.Object, body string) {
	t.Helper()
	must(t, c.Client.Patch(t.Context(), o, client.RawPatch(types.MergePatchType, []byte(body))))
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(),
		100*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) { return holds(), nil })
	if err != nil {
		t.Fatalf("waiting until %s: %v", what, err)
	}
}

func pods(t *testing.T, c *lab.Cluster, opts ...client.ListOption) []corev1.Pod {
	t.Helper()
	var list corev1.PodList
	must(t, c.Client.List(t.Context(), &list, opts...))
	return list.Items
}

func infraNodes(t *testing.T, c *lab.Cluster) []corev1.Node {
	t.Helper()
	var list corev1.NodeList
	must(t, c.Client.List(t.Context(), &list, client.HasLabels{infraRole}))
	return list.Items
}

// operatorCondition returns the reason of a ClusterOperator's condition, and whether it is true.
func operatorCondition(t *testing.T, c *lab.Cluster, name string, kind configv1.ClusterStatusConditionType) (string, bool) {
	t.Helper()
	conditions := get(t, c, &configv1.ClusterOperator{ObjectMeta: named("", name)}).Status.Conditions
	i := slices.IndexFunc(conditions, func(c configv1.ClusterOperatorStatusCondition) bool { return c.Type == kind })
	if i < 0 {
		return "", false
	}
	return conditions[i].Reason, conditions[i].Status == configv1.ConditionTrue
}
