package component

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

func TestProducts(t *testing.T) {
	s := products(t)
	var out strings.Builder
	for _, in := range Instances(s, nil) {
		if c, _ := Lookup(in.Component()); c.settings == nil {
			continue
		}
		m := move(t, s, in, infra)
		fmt.Fprintf(&out, "%s: %s, agent=%t\n", in.Name, in.Ref(), in.Agent)
		for _, change := range m.Changed {
			fmt.Fprintf(&out, "  %s = %s\n", change.Field, brief(t, change.Value))
		}
		for _, r := range m.rollouts {
			fmt.Fprintf(&out, "  waits for %s\n", r.Current.Ref())
		}
	}
	golden(t, "testdata/products.golden", out.String())
	for _, c := range Catalog() {
		if c.settings != nil && len(c.Find(s)) == 0 {
			t.Errorf("testdata/products.yaml has nothing for %s", c.Name)
		}
	}
}

func TestThereAndBack(t *testing.T) {
	t.Run("sample", func(t *testing.T) { thereAndBack(t, sample(t), true) })
	t.Run("products", func(t *testing.T) { thereAndBack(t, products(t), false) })
	t.Run("corpus", func(t *testing.T) {
		for _, path := range corpus(t, "dumps/must-gather-*") {
			t.Run(filepath.Base(path), func(t *testing.T) {
				s := read(t, path)
				if got, want := names(Instances(s, nil)), "dns registry registry/pruner monitoring/platform router/default"; got != want {
					t.Errorf("instances = %s, want %s", got, want)
				}
				thereAndBack(t, s, true)
			})
		}
	})
}

// thereAndBack moves each instance, twice, and back. Where the workloads are as real operators make them, the
// prediction for the way back has to match them.
func thereAndBack(t *testing.T, s *cluster.Snapshot, faithful bool) {
	for _, in := range Instances(s, nil) {
		if in.Unseen != "" && !faithful {
			continue
		}
		t.Run(in.Name, func(t *testing.T) {
			first := move(t, s, in, infra)
			if len(first.Changed) == 0 {
				t.Fatal("nothing changed")
			}
			for _, r := range first.rollouts {
				if !r.Restarts || !r.TemplateUpdated(&r.Wanted.Template.Spec) || r.TemplateUpdated(&r.Current.Template.Spec) != in.NeedsEviction {
					t.Errorf("%s: does not go from astray to following", r.Current.Ref())
				}
				if !r.PodUpdated(podOf(r.Wanted)) || r.PodUpdated(podOf(r.Current)) {
					t.Errorf("%s: PodUpdated does not tell new pods from old", r.Current.Ref())
				}
			}
			there := instance(t, first.s, in.Name)
			second := move(t, first.s, there, infra)
			if len(second.Changed) > 0 {
				t.Errorf("a second move changes %v", second.Changed)
			}
			for _, r := range second.rollouts {
				if r.Restarts {
					t.Errorf("%s restarts again", r.Current.Ref())
				}
			}

			restored := undo(t, there)
			checkBack(t, first, there, restored, faithful)
			// A run that is killed after the write finds the restored object, and the workloads still moved.
			first.s = first.s.With(restored)
			checkBack(t, first, instance(t, first.s, in.Name), restored, faithful)
		})
	}
}

func undo(t *testing.T, in Instance) cluster.Object {
	t.Helper()
	record, err := edit.RecordOf(in.Object)
	must(t, err)
	result, err := edit.Undo(in.Object, record.Fields)
	must(t, err)
	restored, err := in.Kind.FromMap(result.After)
	must(t, err)
	return restored
}

func checkBack(t *testing.T, first moved, in Instance, restored cluster.Object, faithful bool) {
	t.Helper()
	back, err := in.MoveBack(restored)
	must(t, err)
	for i, r := range back.Rollouts(first.s, restored) {
		before, there := first.rollouts[i].Current, first.rollouts[i].Wanted
		if !r.TemplateUpdated(&r.Wanted.Template.Spec) || !r.TemplateUpdated(&before.Template.Spec) || r.TemplateUpdated(&there.Template.Spec) != in.NeedsEviction {
			t.Errorf("%s: TemplateUpdated does not tell the way back", before.Ref())
		}
		if !r.PodUpdated(podOf(before)) || r.PodUpdated(podOf(there)) {
			t.Errorf("%s: PodUpdated does not tell the way back", before.Ref())
		}
		if diff := cmp.Diff(placementOf(before), placementOf(r.Wanted), unimportant); faithful && diff != "" {
			t.Errorf("%s (-before +predicted):\n%s", before.Ref(), diff)
		}
	}
}

// unimportant is what operators' own manifests have in some releases: the operating system, and a toleration for tests.
var unimportant = cmp.Options{
	cmpopts.IgnoreMapEntries(func(key, _ string) bool { return strings.HasSuffix(key, corev1.LabelOSStable) }),
	cmpopts.IgnoreSliceElements(func(t corev1.Toleration) bool { return t.Key == "kubernetes.io/e2e-evict-taint-key" }),
}

func exists(key string) corev1.Toleration {
	return corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists}
}

func podOf(w cluster.Workload) *corev1.Pod { return &corev1.Pod{Spec: w.Template.Spec} }

func placementOf(w cluster.Workload) []any {
	spec := w.Template.Spec
	return []any{labels.Merge(spec.NodeSelector, nil), append([]corev1.Toleration{}, spec.Tolerations...), spec.TopologySpreadConstraints}
}

func TestMentionsOnlyWhatIsThere(t *testing.T) {
	const loki = "loki.grafana.com/v1 LokiStack openshift-logging/logging-loki"
	for _, c := range []struct {
		name, component string
		manifests       []string
		workloads, want string
	}{
		{name: "no sign", component: "logging"},
		{"its namespace", "logging", []string{"v1 Namespace /openshift-logging"}, "", "logging?"},
		{"one kind of several", "logging", []string{"v1 Namespace /openshift-logging", loki}, "", "logging/loki"},
		{
			"a workload whose owner is missing", "logging", []string{loki},
			"DaemonSet openshift-logging/audit observability.openshift.io/v1:ClusterLogForwarder:audit", "logging/forwarder/audit? logging/loki",
		},
		{"its operator", "quay", []string{"operators.coreos.com/v1alpha1 Subscription a/b spec: {name: quay-operator}"}, "", "quay? quay/operator"},
		{"Quay without its namespace", "quay", []string{"quay.redhat.com/v1 QuayRegistry q/main"}, "", "quay/registry/q?"},
		{"an object on its way out", "logging", []string{loki + " metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}"}, "", ""},
		{"an engine with no hub", "acm", []string{"multicluster.openshift.io/v1 MultiClusterEngine /multiclusterengine"}, "", "acm/engine"},
		{"another operator's mesh", "service-mesh", []string{"sailoperator.io/v1 Istio /gateway metadata: {ownerReferences: [{kind: GatewayClass}]}"}, "", ""},
	} {
		component, _ := Lookup(c.component)
		s := cluster.New(cluster.Origin{}, objects(t, c.manifests...)...).With(workloads(c.workloads)...)
		if got := names(component.Find(s)); got != c.want {
			t.Errorf("%s: instances = %q, want %q", c.name, got, c.want)
		}
	}
	if got := names(logging.Find(seen(t, "4.20.0", "v1 Namespace /openshift-logging"))); got != "" {
		t.Errorf("a namespace that is known to be empty gives %s", got)
	}
}

func TestUnseenAgentsAreStillAgents(t *testing.T) {
	s := cluster.New(cluster.Origin{}, objects(t, "v1 Namespace /openshift-storage", "v1 Namespace /openshift-local-storage", "v1 Namespace /openshift-logging")...)
	for name, want := range map[string]bool{"dns": true, "odf": true, "local-storage": true, "logging": false, "router": false} {
		if in := instance(t, s, name); in.Unseen == "" || in.Agent != want {
			t.Errorf("%s: Unseen = %q, Agent = %t", name, in.Unseen, in.Agent)
		}
	}
}
