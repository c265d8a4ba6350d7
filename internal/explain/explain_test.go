package explain

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

var update = flag.Bool("update", false, "rewrite the golden file")

var (
	spec       v1alpha1.InfraLayoutSpec
	router     = cluster.Deployments.Ref("openshift-ingress", "router-default")
	storefront = cluster.Deployments.Ref("shop", "storefront")
	catalog    = cluster.Deployments.Ref("shop", "catalog")
	operator   = cluster.Deployments.Ref("openshift-monitoring", "cluster-monitoring-operator")
	exporter   = cluster.DaemonSets.Ref("openshift-monitoring", "node-exporter")
)

func sample(t *testing.T) *cluster.Snapshot {
	t.Helper()
	s, err := dump.Read(t.Context(), []string{"../../examples/cluster"}, audit.Kinds(spec))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// withInfra adds the node "infra", and moves the first pod of each owner there.
func withInfra(s *cluster.Snapshot, owners ...cluster.Ref) *cluster.Snapshot {
	n := s.Node(s.PodsOf(router)[0].Spec.NodeName).DeepCopy()
	n.Name, n.Annotations, n.Labels[cluster.InfraRole], n.Spec.Taints = "infra", nil, "", []corev1.Taint{pool.DefaultTaint}
	for _, owner := range owners {
		pod := s.PodsOf(owner)[0].DeepCopy()
		pod.Spec.NodeName = n.Name
		s = s.With(pod)
	}
	return s.With(n)
}

// tolerateAll lets a Deployment tolerate everything, with this selector.
func tolerateAll(s *cluster.Snapshot, ref cluster.Ref, selector map[string]string) *cluster.Snapshot {
	d := s.Get(ref).DeepCopyObject().(*appsv1.Deployment)
	d.Spec.Template.Spec.Tolerations, d.Spec.Template.Spec.NodeSelector = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}, selector
	return s.With(d)
}

func TestExplanations(t *testing.T) {
	s := sample(t)
	var text strings.Builder
	record := func(name string, want Verdict, e Explanation, err error) {
		if err != nil || e.Verdict != want {
			t.Errorf("%s: got %q (%v), want %q", name, e.Verdict, err, want)
		}
		fmt.Fprintf(&text, "\n# %s\n%s\n- %s\n", name, e.Summary, strings.Join(e.Reasons, "\n- "))
		for _, f := range e.Findings {
			fmt.Fprintf(&text, "! %s %s\n", f.Rule, f.Object)
		}
	}
	for _, c := range []struct {
		name  string
		s     *cluster.Snapshot
		owner cluster.Ref
		want  Verdict
	}{
		{"no infra nodes", s, router, OffInfra},
		{"a component that has not moved", withInfra(s), router, OffInfra},
		{"a component that has moved", tolerateAll(withInfra(s, router), router, map[string]string{cluster.InfraRole: ""}), router, OnInfra},
		{"a DaemonSet pod", withInfra(s, exporter), exporter, OnInfra},
		{"a core operator", withInfra(s), operator, OffInfra},
		{"an application that is kept off", withInfra(s), catalog, OffInfra},
		{"an application that tolerates everything", tolerateAll(withInfra(s), storefront, nil), storefront, CouldBeOnInfra},
		{"an application on an infra node", tolerateAll(withInfra(s, storefront), storefront, nil), storefront, OnInfra},
		{"an application from before the taint", withInfra(s, storefront), storefront, OnInfra},
	} {
		e, err := Pod(c.s, spec, c.owner.Namespace, c.s.PodsOf(c.owner)[0].Name)
		record(c.name, c.want, e, err)
	}
	for _, c := range []struct {
		name, node string
		s          *cluster.Snapshot
		want       Verdict
	}{
		{"a worker", s.PodsOf(router)[0].Spec.NodeName, s, Billable},
		{"a master", s.PodsOf(operator)[0].Spec.NodeName, s, Exempt},
		{"an infra node", "infra", withInfra(s, router), Exempt},
		{"an infra node with an application", "infra", withInfra(s, storefront), Billable},
		{"an infra node whose pods were not read", "infra", cluster.New(cluster.Origin{}, withInfra(s).Node("infra")), Unknown},
	} {
		e, err := Node(c.s, spec, c.node)
		record(c.name, c.want, e, err)
	}

	const path = "testdata/explanations.golden"
	if *update {
		if err := os.WriteFile(path, []byte(text.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(string(want), text.String()); err != nil || diff != "" {
		t.Errorf("%s (-want +got): %v\n%s", path, err, diff)
	}
}

func TestUnknownObjects(t *testing.T) {
	s := sample(t)
	errorOf := func(_ Explanation, err error) string { return fmt.Sprint(err) }
	for want, got := range map[string]string{
		`there is no Node nowhere`: errorOf(Node(s, spec, "nowhere")),
		`there is no Pod openshift-monitoring/prometheus-k8s0; did you mean "prometheus-k8s-0"?`:                errorOf(Pod(s, spec, "openshift-monitoring", "prometheus-k8s0")),
		`cannot find Pod default/prometheus-k8s-0; there is one of that name in namespace openshift-monitoring`: errorOf(Pod(s, spec, "default", "prometheus-k8s-0")),
		`cannot find Pod shop/web: the input does not list the pods in shop`:                                    errorOf(Pod(cluster.New(cluster.Origin{}), spec, "shop", "web")),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
