package component

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

// The Order of a component is also a sync wave in files that users have committed.
func TestCatalogOrder(t *testing.T) {
	released := strings.Fields(`dns odf local-storage registry monitoring logging gitops pipelines acm acs quay service-mesh
		network-observability observability oadp cert-manager keda vpa resource-override acm-observability tempo opentelemetry
		kiali hosted-control-planes lvm-storage metallb file-integrity`)
	for order, name := range released {
		if c, ok := Lookup(name); !ok || c.Order != order {
			t.Errorf("%s has Order %d, but was released with %d", name, c.Order, order)
		}
	}
	last := len(catalog) - 1
	for i, c := range catalog[:last] {
		if c.Order != i {
			t.Fatalf("two components have the same Order, or one is left out, near %s; the newest component must have Order %d", c.Name, last-1)
		}
	}
	if catalog[last].Name != "router" {
		t.Errorf("%s moves last; only the router may", catalog[last].Name)
	}
}

// TestCatalog moves each add-on in its own fixture, and compares the edits with testdata/catalog.golden.
func TestCatalog(t *testing.T) {
	var out strings.Builder
	for _, c := range lists.Filter(catalog, func(c Component) bool { return c.find == nil }) {
		if _, err := os.Stat("testdata/" + c.Name + ".yaml"); err != nil || c.Title == "" {
			t.Fatalf("%[1]s needs a Title and the fixture testdata/%[1]s.yaml", c.Name)
		}
		s := addOns(t, c.Name)
		moves := describeMoves(t, c, s)
		if !strings.Contains(moves, "waits for") {
			t.Errorf("%s finds no instance with a workload in its fixture", c.Name)
		}
		out.WriteString(moves)

		var file bytes.Buffer
		must(t, dump.Write(&file, s, allKinds()))
		saved := filepath.Join(t.TempDir(), "snapshot.json")
		must(t, os.WriteFile(saved, file.Bytes(), 0o600))
		if diff := cmp.Diff(moves, describeMoves(t, c, read(t, saved))); diff != "" {
			t.Errorf("%s reads a value that a snapshot file drops; add its path to extraSnapshotPaths (-fixture +snapshot):\n%s", c.Name, diff)
		}
	}
	golden(t, "testdata/catalog.golden", out.String())
}

func describeMoves(t *testing.T, c Component, s *cluster.Snapshot) string {
	t.Helper()
	var out strings.Builder
	for _, in := range c.Find(s) {
		for _, skip := range in.Skipped {
			t.Errorf("%s is not placed in its fixture, because %s", in.Name, skip.Reason)
		}
		m := move(t, s, in, infra)
		fmt.Fprintf(&out, "%s: %s, agent=%t\n", in.Name, in.Ref(), in.Agent)
		for _, change := range m.Changed {
			fmt.Fprintf(&out, "  %s = %s\n", change.Field, compactJSON(t, change.Value))
		}
		for _, r := range m.rollouts {
			fmt.Fprintf(&out, "  waits for %s\n", r.Current.Ref())
		}
	}
	return out.String()
}

func TestMoveAndRevert(t *testing.T) {
	t.Run("sample", func(t *testing.T) { moveAndRevert(t, sample(t), true) })
	t.Run("add-ons", func(t *testing.T) { moveAndRevert(t, addOns(t), false) })
	t.Run("corpus", func(t *testing.T) {
		for _, path := range corpus(t, "dumps/must-gather-*") {
			t.Run(filepath.Base(path), func(t *testing.T) {
				s := read(t, path)
				if got, want := names(Instances(s, nil)), "dns registry registry/pruner monitoring/platform router/default"; got != want {
					t.Errorf("instances = %s, want %s", got, want)
				}
				moveAndRevert(t, s, true)
			})
		}
	})
}

// moveAndRevert moves each instance twice, and then reverts it. If real operators created the workloads, the predicted
// result of the revert must equal the original workloads.
func moveAndRevert(t *testing.T, s *cluster.Snapshot, realWorkloads bool) {
	for _, in := range Instances(s, nil) {
		if in.WhyIncomplete != "" && !realWorkloads {
			continue
		}
		t.Run(in.Name, func(t *testing.T) {
			first := move(t, s, in, infra)
			if len(first.Changed) == 0 {
				t.Fatal("nothing changed")
			}
			for _, r := range first.rollouts {
				if !r.Restarts || !r.TemplateUpdated(&r.Wanted.Template.Spec) || r.TemplateUpdated(&r.Current.Template.Spec) != in.NeedsEviction {
					t.Errorf("%s: the move does not change the template from outdated to updated", r.Current.Ref())
				}
				if !r.PodUpdated(podOf(r.Wanted)) || r.PodUpdated(podOf(r.Current)) {
					t.Errorf("%s: PodUpdated does not tell new pods from old", r.Current.Ref())
				}
			}
			afterMove := instance(t, first.s, in.Name)
			second := move(t, first.s, afterMove, infra)
			if len(second.Changed) > 0 {
				t.Errorf("a second move changes %v", second.Changed)
			}
			for _, r := range second.rollouts {
				if r.Restarts {
					t.Errorf("%s restarts again", r.Current.Ref())
				}
			}

			restored := undo(t, afterMove)
			checkRevert(t, first, afterMove, restored, realWorkloads)
			// A run that is killed after the write finds the restored object, and the workloads still moved.
			first.s = first.s.With(restored)
			checkRevert(t, first, instance(t, first.s, in.Name), restored, realWorkloads)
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

func checkRevert(t *testing.T, first moved, in Instance, restored cluster.Object, realWorkloads bool) {
	t.Helper()
	back, err := in.MoveBack(restored)
	must(t, err)
	for i, r := range back.Rollouts(first.s, restored) {
		before, afterMove := first.rollouts[i].Current, first.rollouts[i].Wanted
		if !r.TemplateUpdated(&r.Wanted.Template.Spec) || !r.TemplateUpdated(&before.Template.Spec) || r.TemplateUpdated(&afterMove.Template.Spec) != in.NeedsEviction {
			t.Errorf("%s: TemplateUpdated does not distinguish the moved placement from the reverted one", before.Ref())
		}
		if !r.PodUpdated(podOf(before)) || r.PodUpdated(podOf(afterMove)) {
			t.Errorf("%s: PodUpdated does not distinguish the moved placement from the reverted one", before.Ref())
		}
		if diff := cmp.Diff(placementOf(before), placementOf(r.Wanted), unimportant); realWorkloads && diff != "" {
			t.Errorf("%s (-before +predicted):\n%s", before.Ref(), diff)
		}
	}
}

// unimportant ignores what operators add in only some releases: the OS term, and a toleration for OpenShift's own tests.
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

func TestFindReportsOnlyInstalledProducts(t *testing.T) {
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
		{"an object that is being deleted", "logging", []string{loki + " metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}"}, "", ""},
		{"an engine with no hub", "acm", []string{"multicluster.openshift.io/v1 MultiClusterEngine /multiclusterengine"}, "", "acm/engine"},
		{
			"an engine whose hub was not read", "acm",
			[]string{"multicluster.openshift.io/v1 MultiClusterEngine /multiclusterengine metadata: {labels: {" + managedByHubLabel + ": 'true'}}"}, "", "",
		},
		{
			"ODF 4.17 without its ConfigMap", "odf",
			[]string{"ocs.openshift.io/v1 StorageCluster openshift-storage/ocs-storagecluster status: {version: 4.17.0}"}, "", "odf/csi?",
		},
		{"another operator's mesh", "service-mesh", []string{"sailoperator.io/v1 Istio /gateway metadata: {ownerReferences: [{kind: GatewayClass}]}"}, "", ""},
	} {
		component, _ := Lookup(c.component)
		s := cluster.New(cluster.Origin{}, objects(t, c.manifests...)...).With(workloads(c.workloads)...)
		if got := names(component.Find(s)); got != c.want {
			t.Errorf("%s: instances = %q, want %q", c.name, got, c.want)
		}
	}
	logging, _ := Lookup("logging")
	if got := names(logging.Find(completeSnapshot(t, "4.20.0", "v1 Namespace /openshift-logging"))); got != "" {
		t.Errorf("a namespace that is known to be empty gives %s", got)
	}
}

func TestUnseenAgentsAreStillAgents(t *testing.T) {
	s := cluster.New(cluster.Origin{}, objects(t, "v1 Namespace /openshift-storage", "v1 Namespace /openshift-local-storage", "v1 Namespace /openshift-logging")...)
	for name, want := range map[string]bool{"dns": true, "odf": true, "local-storage": true, "logging": false, "router": false} {
		if in := instance(t, s, name); in.WhyIncomplete == "" || in.Agent != want {
			t.Errorf("%s: WhyIncomplete = %q, Agent = %t", name, in.WhyIncomplete, in.Agent)
		}
	}
}

func TestQuayNeedsAllWorkloadsOfItsNamespace(t *testing.T) {
	live := cluster.New(cluster.Origin{Live: true}, objects(t, "quay.redhat.com/v1 QuayRegistry q/main", "v1 Namespace /q")...)
	if in := instance(t, live, "quay/registry/q"); in.WhyIncomplete == "" {
		t.Error("the namespace would be annotated although its workloads were not read")
	}
}
