package operator

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/sampletest"
)

// changed returns the Snapshot with an edited copy of an object.
func changed[T cluster.Object](s *cluster.Snapshot, o T, edit func(T)) *cluster.Snapshot {
	next, _ := o.DeepCopyObject().(T)
	edit(next)
	return s.With(next)
}

func TestChangeFilter(t *testing.T) {
	s := sampletest.Cluster(t)
	app := cluster.Get[*appsv1.Deployment](s, cluster.Deployments, "shop", "catalog")
	router := cluster.Get[*appsv1.Deployment](s, cluster.Deployments, "openshift-ingress", "router-default")
	appPod, routerPod := s.PodsOf(cluster.RefOf(app))[0], s.PodsOf(cluster.RefOf(router))[0]
	nodes := s.NodesWhere(func(n *corev1.Node) bool {
		return !cluster.IsControlPlane(n) && !slices.Contains([]string{appPod.Spec.NodeName, routerPod.Spec.NodeName}, n.Name)
	})
	s = sampletest.WithInfraLabel(s, nodes[0].Name)
	infra := s.Node(nodes[0].Name)

	for _, c := range []struct {
		name      string
		after     *cluster.Snapshot
		needsPlan bool
	}{
		{"nothing", s, false},
		{"an application's pod is deleted", s.Without(cluster.RefOf(appPod)), false},
		{"an application's pod starts on a worker", changed(s, appPod, func(p *corev1.Pod) { p.Name = "zz" }), false},
		{"an application's pod is Pending", changed(s, appPod, func(p *corev1.Pod) { p.Spec.NodeName = "" }), false},
		{"an application's pod starts on an infra node", changed(s, appPod, func(p *corev1.Pod) { p.Name, p.Spec.NodeName = "a", infra.Name }), true},
		{"a router's pod is deleted from a worker", s.Without(cluster.RefOf(routerPod)), true},
		{"an application scales", changed(s, app, func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(9)) }), false},
		{"an application is added", changed(s, app, func(d *appsv1.Deployment) { d.Name = "new" }), false},
		{"an application gains a toleration", changed(s, app, func(d *appsv1.Deployment) {
			d.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		}), true},
		{"the router's rollout progresses", changed(s, router, func(d *appsv1.Deployment) { d.Status.UpdatedReplicas++ }), true},
		{"a heartbeat", changed(s, infra, func(n *corev1.Node) { n.Status.Conditions[0].LastHeartbeatTime = metav1.Now() }), false},
		{"a node stops being Ready", changed(s, infra, func(n *corev1.Node) { n.Status.Conditions = nil }), true},
		{"a taint", changed(s, infra, func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: "a"}} }), true},
		{"a MachineSet is deleted", s.Without(cluster.RefOf(s.Objects(cluster.MachineSets)[0])), true},
		{"a list is forbidden", sampletest.WithForbidden(s, cluster.Jobs), true},
	} {
		v := newChangeFilter(nil)
		v.needsPlan(s)
		if got := v.needsPlan(c.after); got != c.needsPlan {
			t.Errorf("%s: needsPlan = %t", c.name, got)
		}
	}
}
