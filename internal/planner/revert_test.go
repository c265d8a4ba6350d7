package planner_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/monitoringconfig"
	"github.com/infranodes/oc-infra/internal/planner"
)

var (
	defaultRouter    = cluster.Ref{APIVersion: "operator.openshift.io/v1", Kind: "IngressController", Namespace: "openshift-ingress-operator", Name: "default"}
	monitoringConfig = cluster.ConfigMaps.Ref("openshift-monitoring", "cluster-monitoring-config")
)

func applied(t *testing.T, s *cluster.Snapshot, layout string) *world {
	t.Helper()
	w := newWorld(t, s)
	w.run(bold(t, layout))
	w.done = nil
	return w
}

func configText(s *cluster.Snapshot) string {
	return as[*corev1.ConfigMap](s.Get(monitoringConfig)).Data["config.yaml"]
}

func withConfig(s *cluster.Snapshot, text string) *cluster.Snapshot {
	return change(s, monitoringConfig, func(c *corev1.ConfigMap) { c.Data["config.yaml"] = text })
}

func TestRevertOneComponent(t *testing.T) {
	t.Parallel()
	w := applied(t, sample(t), "")
	w.run(reverting(planner.RevertOptions{Only: []string{"router/default"}}))
	for _, step := range w.done {
		if step.Object != defaultRouter {
			t.Errorf("wrote to %s", step.Object)
		}
	}
	if diff := cmp.Diff(sample(t).Get(defaultRouter).(*unstructured.Unstructured).Object["spec"], w.s.Get(defaultRouter).(*unstructured.Unstructured).Object["spec"]); diff != "" {
		t.Error(diff)
	}
}

func TestTheLayoutsOwnComponentsGoBackBeforeItsRecordGoes(t *testing.T) {
	t.Parallel()
	const object = "object: {apiVersion: imageregistry.operator.openshift.io/v1, kind: ImagePruner, name: "
	s := sample(t)
	var own []cluster.Object
	for _, name := range []string{"mover", "agent"} {
		o := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"schedule": "@daily"}}}
		o.SetAPIVersion("imageregistry.operator.openshift.io/v1")
		o.SetKind("ImagePruner")
		o.SetName(name)
		own = append(own, o)
	}
	w := applied(t, s.With(own...), "components: {mover: {"+object+"mover}, selectorPath: spec.nodeSelector, tolerationsPath: spec.tolerations}, "+
		"agent: {"+object+"agent}, tolerationsPath: spec.tolerations}}")
	moved := w.s
	w.run(reverting(planner.RevertOptions{All: true}))
	for _, o := range own {
		ref := cluster.RefOf(o)
		now := as[*unstructured.Unstructured](w.s.Get(ref))
		if len(moved.Get(ref).GetAnnotations()) == 0 || len(now.GetAnnotations()) > 0 || !cmp.Equal(now.Object["spec"], as[*unstructured.Unstructured](o).Object["spec"]) {
			t.Errorf("%s was %v after the apply, and is now %v", ref, moved.Get(ref), now)
		}
	}
}

func TestRevertLeavesAFieldThatSomeoneChanged(t *testing.T) {
	t.Parallel()
	w := applied(t, sample(t), "")
	theirs := map[string]any{cluster.InfraRole: "", corev1.LabelOSStable: "linux"}
	w.s = change(w.s, defaultRouter, func(u *unstructured.Unstructured) {
		must(t, unstructured.SetNestedField(u.Object, theirs, "spec", "nodePlacement", "nodeSelector", "matchLabels"))
		must(t, unstructured.SetNestedField(u.Object, "theirs", "spec", "domain"))
	})
	w.settle()
	want := w.s.Get(defaultRouter).(*unstructured.Unstructured).Object["spec"]

	if got := blockers(mustPlan(t, w.s, revertAll)); !slices.Contains(got, "placement-unschedulable") {
		t.Errorf("removing the nodes that it is pinned to is blocked by %v", got)
	}
	revert := reverting(planner.RevertOptions{})
	if notes := strings.Join(mustPlan(t, w.s, revert).Notes, "\n"); !strings.Contains(notes, "someone has changed spec.nodePlacement.nodeSelector") {
		t.Errorf("notes:\n%s", notes)
	}
	w.run(revert)
	if diff := cmp.Diff(want, w.s.Get(defaultRouter).(*unstructured.Unstructured).Object["spec"]); diff != "" {
		t.Errorf("the selector, and the toleration that it needs, should stay:\n%s", diff)
	}
}

func TestAConfigThatWeCreatedLosesOnlyOurKeys(t *testing.T) {
	t.Parallel()
	w := applied(t, sample(t).Without(monitoringConfig), "")
	w.s = withConfig(w.s, strings.Replace(configText(w.s), "prometheusK8s:\n", "prometheusK8s:\n  retention: 30d # for audits\n", 1))
	w.run(revertAll)
	if got, want := configText(w.s), "prometheusK8s:\n  retention: 30d # for audits\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if config := w.s.Get(monitoringConfig); len(config.GetLabels())+len(config.GetAnnotations()) > 0 {
		t.Errorf("our marks remain: %v %v", config.GetLabels(), config.GetAnnotations())
	}
}

func TestAnObsoleteBlockDoesNotComeBack(t *testing.T) {
	t.Parallel()
	w := applied(t, withConfig(sample(t), "grafana:\n  enabled: false\nprometheusK8s:\n  retention: 3d\n"), "")
	w.run(revertAll)
	if got, want := configText(w.s), "prometheusK8s:\n  retention: 3d\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRevertIsBlockedWithoutWorkersUnlessForced(t *testing.T) {
	t.Parallel()
	w := applied(t, sample(t), "")
	s := changeNodes(w.s, func(n *corev1.Node) { n.Spec.Unschedulable = true }, a1, a2, b1, b2, c1, c2)
	only := []string{"router"}
	if got := blockers(mustPlan(t, s, reverting(planner.RevertOptions{Only: only}))); !slices.Contains(got, "placement-unschedulable") {
		t.Errorf("blocked by %v", got)
	}
	if got := blockers(mustPlan(t, s, reverting(planner.RevertOptions{Only: only, Force: true}))); len(got) > 0 {
		t.Errorf("forced, it is blocked by %v", got)
	}
	if _, err := planner.Revert(s, planner.RevertOptions{Force: true}); err == nil {
		t.Error("--force without --only is accepted")
	}
}

func TestRevertFirstStopsTheOperator(t *testing.T) {
	t.Parallel()
	resource := as[*unstructured.Unstructured](cluster.InfraLayouts.New())
	resource.SetName(v1alpha1.Name)
	resource.Object["spec"] = map[string]any{"mode": "Enforce"}
	first := mustPlan(t, applied(t, sample(t), "").s.With(resource), revertAll).Steps()[0]
	if diff := cmp.Diff(map[string]any{"spec": map[string]any{"mode": "Observe"}}, first.Body); diff != "" || first.Object.Kind != v1alpha1.Kind {
		t.Errorf("the first step is on %s: %s", first.Object, diff)
	}
	if steps := mustPlan(t, sample(t).With(resource), revertAll).Steps(); len(steps) > 0 {
		t.Errorf("with nothing to undo, there are steps:\n%s", outline(steps))
	}
}

func TestRevertUnmarksNodesThatAnAdoptedSetBroughtLater(t *testing.T) {
	t.Parallel()
	const set = "shop-7kq2m-worker-us-east-1a"
	w := applied(t, sample(t), "pools: [{machineSets: ["+set+", shop-7kq2m-worker-us-east-1b]}]")
	w.s = change(w.s, cluster.MachineSets.Ref(cluster.MachineNamespace, set), func(set *machinev1.MachineSet) { *set.Spec.Replicas++ })
	w.settle()
	if w.run(making(planner.Options{})); len(w.done) > 0 {
		t.Errorf("the new node needed steps:\n%s", outline(w.done))
	}
	w.run(revertAll)
	for _, n := range w.nodesOf(set) {
		if cluster.HasInfraLabel(n) || len(n.Spec.Taints) > 0 {
			t.Errorf("node %s keeps %v %v", n.Name, n.Labels, n.Spec.Taints)
		}
	}
}

func (w *world) nodesOf(set string) (nodes []*corev1.Node) {
	for _, machine := range w.s.MachinesOf(set) {
		nodes = append(nodes, w.s.NodeOf(machine))
	}
	return nodes
}

func TestCorpusMonitoringConfigsSurvive(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(corpus(t, "monitoring/*.yaml"))
	must(t, err)
	comments := regexp.MustCompile(`(?m)(^|\s)#.*$`)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			data, err := os.ReadFile(file)
			must(t, err)
			var config corev1.ConfigMap
			must(t, yaml.Unmarshal(data, &config))
			ref, scope := monitoringConfig, monitoringconfig.Platform
			if config.Name != ref.Name {
				ref, scope = cluster.ConfigMaps.Ref("openshift-user-workload-monitoring", config.Name), monitoringconfig.UserWorkload
			}
			before := config.Data["config.yaml"]
			w := newWorld(t, change(sample(t), ref, func(c *corev1.ConfigMap) { c.Data["config.yaml"] = before }))

			// The steps are written even if a key is refused by this version: the round trip is what is tested.
			for _, makePlan := range []planFunc{bold(t, "pools: [{taints: [{key: dedicated, effect: NoSchedule}]}]"), revertAll} {
				for _, step := range mustPlan(t, w.s, makePlan).Steps() {
					if step.Object == ref {
						w.write(step)
					}
				}
			}
			after := as[*corev1.ConfigMap](w.s.Get(ref)).Data["config.yaml"]
			var want, got map[string]any
			if yaml.Unmarshal([]byte(before), &want) != nil {
				if len(w.done) > 0 {
					t.Error("a config that does not parse was written to")
				}
				return
			}
			if len(w.done) != 3 {
				t.Fatalf("want a move, a way back and the record's removal, got\n%s", outline(w.done))
			}
			must(t, yaml.Unmarshal([]byte(after), &got))
			for _, key := range monitoringconfig.ObsoleteKeys(scope, w.s.Version()) {
				delete(want, key)
			}
			if diff := cmp.Diff(want, got); diff != "" && len(want)+len(got) > 0 {
				t.Errorf("the meaning differs:\n%s", diff)
			}
			for _, comment := range comments.FindAllString(before, -1) {
				if !strings.Contains(after, strings.TrimSpace(comment)) {
					t.Errorf("the comment %q is lost", comment)
				}
			}
		})
	}
}
