package live_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/inspect"
	"github.com/infranodes/oc-infra/internal/source/dump"
	"github.com/infranodes/oc-infra/lab"
)

var (
	allKinds   = audit.Kinds(v1alpha1.InfraLayoutSpec{})
	monitoring = types.NamespacedName{Namespace: "openshift-monitoring", Name: "cluster-monitoring-config"}
)

func snapshotGivesSameAudit(t *testing.T, c *lab.Cluster) {
	nodesOnly := user(t, c, "node-reader", rbacv1.PolicyRule{Verbs: []string{"list"}, APIGroups: []string{""}, Resources: []string{"nodes"}})
	eventually(t, "the role applies", func() bool { return len(read(t, nodesOnly, cluster.Nodes).Nodes()) > 0 })
	for _, s := range []*cluster.Snapshot{read(t, c.Config, allKinds...), read(t, nodesOnly, allKinds...)} {
		var file bytes.Buffer
		must(t, dump.Write(&file, s, allKinds))
		saved, err := dump.Read(t.Context(), []string{"-"}, allKinds, dump.WithStdin(&file))
		must(t, err)
		if diff := cmp.Diff(auditJSON(t, s), auditJSON(t, saved)); diff != "" {
			t.Errorf("-live +saved:\n%s", diff)
		}
	}
}

func auditJSON(t *testing.T, s *cluster.Snapshot) string {
	t.Helper()
	data, err := json.MarshalIndent(inspect.Audit(s, inspect.Options{}), "", " ")
	must(t, err)
	return string(data)
}

func trimmedObjectsCanBePatched(t *testing.T, c *lab.Cluster) {
	create(t, c, `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: settings}, data: {a: b}}`)
	ingress := cluster.Custom("operator.openshift.io", "v1", "IngressController", "ingresscontrollers").In("")
	settings := cluster.ConfigMaps.Named(types.NamespacedName{Namespace: "default", Name: "settings"})
	for _, kind := range []cluster.Kind{cluster.Nodes, cluster.Machines, cluster.MachineSets, cluster.Namespaces, cluster.Schedulers, settings, ingress} {
		whole := kind.New().(client.Object)
		first := read(t, c.Config, kind).Objects(kind)[0]
		whole.SetNamespace(first.GetNamespace())
		whole.SetName(first.GetName())
		must(t, c.Client.Patch(t.Context(), whole, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"annotations": {"infranodes.dev/note": "kept"}}}`))))

		got := read(t, c.Config, kind).Objects(kind)[0]
		if got.GetUID() != whole.GetUID() || got.GetResourceVersion() != whole.GetResourceVersion() || got.GetAnnotations()["infranodes.dev/note"] != "kept" {
			t.Errorf("%s: uid %q, resourceVersion %q, annotations %v", kind.Kind, got.GetUID(), got.GetResourceVersion(), got.GetAnnotations())
		}
		want, err := cluster.ToMap(whole)
		must(t, err)
		trimmed, err := cluster.ToMap(got)
		must(t, err)
		if diff := cmp.Diff([]any{want["spec"], want["data"]}, []any{trimmed["spec"], trimmed["data"]}); diff != "" {
			t.Errorf("%s (-whole +trimmed):\n%s", kind.Kind, diff)
		}
	}

	create(t, c, `{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: local}, spec: {
		containers: [{name: c, image: i, env: [{name: A, value: b}]}],
		volumes: [{name: e, emptyDir: {}}, {name: s, secret: {secretName: s}}, {name: h, hostPath: {path: /h}}]}}`)
	spec := cluster.Get[*corev1.Pod](read(t, c.Config, cluster.Pods), cluster.Pods, "default", "local").Spec
	if len(spec.Volumes) != 2 || spec.Volumes[0].EmptyDir == nil || spec.Volumes[1].HostPath == nil || spec.Containers[0].Env != nil {
		t.Errorf("the pod's spec is %v", spec)
	}
}

func forbiddenIsUnseen(t *testing.T, c *lab.Cluster) {
	config := user(t, c, "limited",
		rbacv1.PolicyRule{Verbs: []string{"list", "watch"}, APIGroups: []string{""}, Resources: []string{"nodes"}},
		rbacv1.PolicyRule{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: []string{monitoring.Name}})
	kinds := []cluster.Kind{cluster.Nodes, cluster.Pods, cluster.ConfigMaps.Named(monitoring, types.NamespacedName{Namespace: "default", Name: "other"})}
	eventually(t, "the role applies", func() bool { return len(read(t, config, cluster.Nodes).Nodes()) > 0 })
	for _, s := range []*cluster.Snapshot{read(t, config, kinds...), watch(t, config, kinds...).Snapshot()} {
		got := []string{
			s.WhyIncomplete(cluster.Nodes, ""), s.WhyIncomplete(cluster.Pods, "default"),
			s.WhyIncomplete(cluster.ConfigMaps, monitoring.Namespace), s.WhyIncomplete(cluster.ConfigMaps, "default"),
		}
		if diff := cmp.Diff([]string{"", "listing pods is forbidden", "", "reading ConfigMap default/other is forbidden"}, got); diff != "" {
			t.Error(diff)
		}
	}
}

func unservedIsEmpty(t *testing.T, c *lab.Cluster) {
	kinds := []cluster.Kind{cluster.Custom("nowhere.example.com", "v1", "A", "as"), cluster.Custom("apps", "v1", "B", "bs"), cluster.Custom("", "v1", "C", "")}
	s := read(t, c.Config, kinds...)
	for _, kind := range kinds {
		if len(s.Objects(kind)) > 0 || s.WhyIncomplete(kind, "") != "" {
			t.Errorf("%s: %d objects, unseen %q", kind.Kind, len(s.Objects(kind)), s.WhyIncomplete(kind, ""))
		}
	}
}

func failingAddOnIsUnseen(t *testing.T, c *lab.Cluster) {
	dnses := cluster.Custom("operator.openshift.io", "v1", "DNS", "dnses")
	for _, path := range []string{"/apis/operator.openshift.io/v1", "/apis/operator.openshift.io/v1/dnses"} {
		w := &proxy{intercept: func(r *http.Request) *http.Response {
			if r.URL.Path != path {
				return nil
			}
			return failure(http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable)
		}}
		if s := read(t, w.wrap(c.Config), dnses, cluster.Nodes); s.WhyIncomplete(dnses, "") == "" || len(s.Nodes()) == 0 {
			t.Errorf("with %s down: unseen %q, %d nodes", path, s.WhyIncomplete(dnses, ""), len(s.Nodes()))
		}
	}
}

func discoveryFindsKinds(t *testing.T, c *lab.Cluster) {
	create(t, c, crd("old.example.com", "v1beta1", "Mouse", "mice"))
	create(t, c, `{apiVersion: old.example.com/v1beta1, kind: Mouse, metadata: {namespace: default, name: a}}`)
	create(t, c, `{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: default, name: a}}`)
	a := types.NamespacedName{Namespace: "default", Name: "a"}
	for _, tt := range []struct {
		kind       cluster.Kind
		apiVersion string
	}{
		{cluster.Custom("old.example.com", "v1", "Mouse", "mice").In(""), "old.example.com/v1beta1"},
		{cluster.Custom("old.example.com", "v1", "Mouse", "").In("default").Named(a), "old.example.com/v1beta1"},
		{cluster.Custom("", "v1", "ServiceAccount", "").In("default").Named(a), "v1"},
	} {
		objects := read(t, c.Config, tt.kind).Objects(tt.kind)
		if len(objects) != 1 || cluster.RefOf(objects[0]).APIVersion != tt.apiVersion {
			t.Errorf("%+v: got %v", tt.kind, objects)
		}
	}
}

func requestsDependOnPages(t *testing.T, c *lab.Cluster) {
	count := func() int {
		var w proxy
		read(t, w.wrap(c.Config), allKinds...)
		for _, r := range w.requests {
			if r.Method != http.MethodGet || strings.Contains(r.URL.Path, "secrets") {
				t.Errorf("asked for %s %s", r.Method, r.URL)
			}
		}
		return len(w.requests)
	}
	before := count()
	addAll(t, c, 30, func(meta metav1.ObjectMeta) client.Object { return &corev1.Namespace{ObjectMeta: meta} })
	addAll(t, c, 30, func(meta metav1.ObjectMeta) client.Object { return &corev1.Node{ObjectMeta: meta} })
	if after := count(); after != before {
		t.Errorf("%d requests became %d with more namespaces and nodes", before, after)
	}
	addAll(t, c, 500, func(meta metav1.ObjectMeta) client.Object {
		meta.Namespace = "default"
		return &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "i"}}}}
	})
	if after := count(); after != before+1 {
		t.Errorf("%d requests became %d with another page of pods", before, after)
	}
}

func addAll(t *testing.T, c *lab.Cluster, count int, build func(metav1.ObjectMeta) client.Object) {
	t.Helper()
	var group errgroup.Group
	group.SetLimit(8)
	for i := range count {
		group.Go(func() error {
			return c.Client.Create(t.Context(), build(metav1.ObjectMeta{Name: fmt.Sprint("extra-", i)}))
		})
	}
	must(t, group.Wait())
}

// A token expires only if the server compacts its history between two pages, so the proxy simulates that response.
func listRestartsOnExpiredToken(t *testing.T, c *lab.Cluster) {
	var all corev1.PodList
	must(t, c.Client.List(t.Context(), &all))
	for _, expiries := range []int{1, 100} {
		left := expiries
		w := &proxy{intercept: func(r *http.Request) *http.Response {
			if !r.URL.Query().Has("continue") || left == 0 {
				return nil
			}
			left--
			return failure(http.StatusGone, metav1.StatusReasonExpired)
		}}
		if got := len(read(t, w.wrap(c.Config), cluster.Pods).Objects(cluster.Pods)); got != len(all.Items) || left == expiries {
			t.Errorf("after %d expired tokens: %d pods of %d", expiries-left, got, len(all.Items))
		}
	}
}
