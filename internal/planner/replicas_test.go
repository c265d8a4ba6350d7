package planner_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
)

const perNode = "components: {router: {replicas: PerNode}}"

var defaultRouterPods = cluster.Deployments.Ref("openshift-ingress", "router-default")

func routers(s *cluster.Snapshot) int { return int(component.RouterReplicas(s, s.Get(defaultRouter))) }

func (w *world) wantRouters(want int) {
	w.t.Helper()
	if pods := len(cluster.ActivePods(w.s, defaultRouterPods)); routers(w.s) != want || pods != want {
		w.t.Fatalf("got %d replicas and %d pods, want %d", routers(w.s), pods, want)
	}
}

func TestRouterReplicasAreForecast(t *testing.T) {
	t.Parallel()
	hostPorts := func(s *cluster.Snapshot) *cluster.Snapshot {
		w, _ := s.Workload(defaultRouterPods)
		w = w.Copy()
		w.Template.Spec.Affinity, w.Template.Spec.HostNetwork = nil, true
		w.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
		return s.With(w.Object)
	}
	for name, tc := range map[string]struct {
		variant      variant
		layout       string
		pods, placed int
	}{
		"unset":                {pods: 2, placed: 2},
		"a number":             {layout: "components: {router: {replicas: 3}}", pods: 3, placed: 3},
		"more than the nodes":  {layout: "components: {router: {replicas: 4}}", pods: 4, placed: 3},
		"the instance's entry": {layout: "components: {router: {replicas: 4}, router/default: {replicas: 1}}", pods: 1, placed: 1},
		"new machines":         {layout: "pools: [{machines: {replicas: 5}}], " + perNode, pods: 5, placed: 5},
		"existing nodes":       {layout: "pools: [{" + threeNodes + "}], " + perNode, pods: 3, placed: 3},
		"host ports":           {variant: hostPorts, layout: "pools: [{" + threeNodes + "}], " + perNode, pods: 3, placed: 3},
		"its own pool":         {layout: "pools: [{machines: {}}, {name: in, machines: {replicas: 4}}], components: {router: {pool: in, replicas: PerNode}}", pods: 4, placed: 4},
	} {
		t.Run(name, func(t *testing.T) {
			s := sample(t)
			if tc.variant != nil {
				s = tc.variant(s)
			}
			p := mustPlan(t, s, making(planner.Options{Layout: spec(t, tc.layout)}))
			got := p.Forecast[slices.IndexFunc(p.Forecast, func(r forecast.Result) bool { return r.Workload == defaultRouterPods })]
			if got.Pods != tc.pods || got.Placed != tc.placed || p.Blocked() != (tc.placed < tc.pods) {
				t.Errorf("%d of %d pods fit, want %d of %d; blocked by %+v", got.Placed, got.Pods, tc.placed, tc.pods, p.Blockers())
			}
		})
	}
}

func TestPerNodeFollowsThePool(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sample(t))
	w.run(bold(t, perNode))
	w.wantRouters(3)
	w.run(bold(t, "pools: [{machines: {replicas: 5}}], "+perNode))
	w.wantRouters(5)
	w.run(bold(t, "pools: [{machines: {replicas: 3}}], "+perNode))
	w.wantRouters(3)
	w.resume(bold(t, "pools: [{machines: {replicas: 3, instanceType: m6i.2xlarge}}], "+perNode), func() {
		if routers(w.s) != 3 {
			t.Fatalf("%d replicas during a resize, after\n%s", routers(w.s), outline(w.done))
		}
	})
	w.run(revertAll)
	sameSetup(t, sample(t), w.s)
	w.wantRouters(2)
}

func TestPerNodeIsSteadyWhileANodeIsReplaced(t *testing.T) {
	t.Parallel()
	for state, put := range nodeStates {
		for layout, with := range map[string]string{perNode: "", "pools: [{" + threeNodes + "}], " + perNode: a2} {
			t.Run(state+" "+with, func(t *testing.T) {
				w := newWorld(t, sample(t))
				w.run(bold(t, layout))
				node := w.s.NodesWhere(func(n *corev1.Node) bool { return cluster.IsInfra(n) && cluster.Zone(n) == "us-east-1a" })[0].Name
				w.s = put(w.s, node)
				steady := func() {
					if p := mustPlan(t, w.s, making(planner.Options{})); routers(p.After) != 3 {
						t.Fatalf("a plan would set %d replicas, after\n%s", routers(p.After), outline(w.done))
					}
				}
				if p := mustPlan(t, w.s, making(planner.Options{})); p.Blocked() {
					t.Errorf("blocked by %+v", p.Blockers())
				}
				steady()
				w.resume(replacing(node, with), steady)
			})
		}
	}
}

func TestPerNodeAddsNoRouterForADeadNode(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sample(t))
	w.run(bold(t, ""))
	p := mustPlan(t, withDeadNodes(w.s, w.s.NodesWhere(cluster.IsInfra)[2].Name), bold(t, perNode))
	if routers(p.After) != 2 || !strings.Contains(strings.Join(p.Notes, " "), "only 2 of the 3 nodes") {
		t.Errorf("got %d replicas and the notes %q", routers(p.After), p.Notes)
	}
}

func TestTheRunWaitsForTheRouterToScale(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sample(t))
	w.run(bold(t, perNode))
	const one = "components: {router: {replicas: 1}}"
	for _, step := range mustPlan(t, w.s, bold(t, one)).Steps() {
		w.write(step)
	}
	if next := mustPlan(t, w.s, bold(t, one)).Next(); next == nil || next.Gate.Reason != plan.OperatorPending {
		t.Errorf("the next phase is %+v, want to wait for the ingress operator", next)
	}
}

func TestRemovingReplicasFromTheLayoutRestoresThem(t *testing.T) {
	t.Parallel()
	absent := changing(defaultRouter, func(u *unstructured.Unstructured) { unstructured.RemoveNestedField(u.Object, "spec", "replicas") })
	unchanged := func(s *cluster.Snapshot) *cluster.Snapshot { return s }
	for name, tc := range map[string]struct {
		before, meanwhile variant
		want              any
	}{
		"a number":         {unchanged, unchanged, int64(2)},
		"no number":        {absent, unchanged, nil},
		"edited meanwhile": {unchanged, setting(t, defaultRouter, int64(1), "spec", "replicas"), int64(1)},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, tc.before(sample(t)))
			w.run(bold(t, perNode))
			w.s = tc.meanwhile(w.s)
			w.settle()
			w.resume(bold(t, ""), func() {})
			router := as[*unstructured.Unstructured](w.s.Get(defaultRouter))
			got, _, _ := unstructured.NestedFieldNoCopy(router.Object, "spec", "replicas")
			if _, recorded := (component.Instance{Name: "router/default", Object: router}).RecordedReplicas(); got != tc.want || recorded {
				t.Errorf("got the replicas %v, want %v; the record is %s", got, tc.want, router.GetAnnotations()[v1alpha1.UndoAnnotation])
			}
			// From now on, the number is the administrator's again.
			w.s = setting(t, defaultRouter, int64(3), "spec", "replicas")(w.s)
			w.settle()
			w.run(bold(t, ""))
			w.wantRouters(3)
		})
	}
}
