package planner_test

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/layout"
	"github.com/infranodes/oc-infra/internal/plan"
	planrule "github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

// Workers of the sample cluster, two to a zone.
const (
	a1, a2 = "ip-10-0-11-21.ec2.internal", "ip-10-0-12-22.ec2.internal"
	b1, b2 = "ip-10-0-41-21.ec2.internal", "ip-10-0-42-22.ec2.internal"
	c1, c2 = "ip-10-0-71-21.ec2.internal", "ip-10-0-72-22.ec2.internal"

	threeNodes = "nodes: {names: [" + a1 + ", " + b1 + ", " + c1 + "]}"
)

var (
	kinds = audit.Kinds(v1alpha1.InfraLayoutSpec{})

	readSample = sync.OnceValues(func() (*cluster.Snapshot, error) {
		return dump.Read(context.Background(), []string{"../../examples/cluster"}, kinds)
	})
	allRisks = func() (names []string) {
		for _, rule := range planrule.All() {
			if rule.Risk {
				names = append(names, rule.Name)
			}
		}
		return names
	}()
)

func sample(t fataler) *cluster.Snapshot {
	s, err := readSample()
	must(t, err)
	return s
}

func read(t *testing.T, paths ...string) *cluster.Snapshot {
	t.Helper()
	s, err := dump.Read(t.Context(), paths, kinds)
	must(t, err)
	return s
}

func corpus(t *testing.T, path string) string {
	t.Helper()
	root := os.Getenv("OC_INFRA_CORPUS")
	if root == "" {
		t.Skip("OC_INFRA_CORPUS is not set")
	}
	return filepath.Join(root, path)
}

// spec reads the spec of a layout in YAML's flow style.
func spec(t fataler, text string) *v1alpha1.InfraLayoutSpec {
	t.Helper()
	l, err := layout.Read(strings.NewReader("{apiVersion: infranodes.dev/v1alpha1, kind: InfraLayout, spec: {"+text+"}}"), "layout")
	must(t, err)
	return &l.Spec
}

// bold plans a layout with every risk accepted.
func bold(t fataler, text string) planFunc {
	return making(planner.Options{Layout: spec(t, text), Accept: allRisks})
}

var revertAll = reverting(planner.RevertOptions{All: true, Accept: allRisks})

func mustPlan(t fataler, s *cluster.Snapshot, makePlan planFunc) *plan.Plan {
	t.Helper()
	p, err := makePlan(s)
	must(t, err)
	return p
}

// change returns the Snapshot with one object changed.
func change[T cluster.Object](s *cluster.Snapshot, ref cluster.Ref, edit func(T)) *cluster.Snapshot {
	o := as[T](s.Get(ref).DeepCopyObject())
	edit(o)
	return s.With(o)
}

func changeNodes(s *cluster.Snapshot, edit func(*corev1.Node), names ...string) *cluster.Snapshot {
	for _, name := range names {
		s = change(s, cluster.Nodes.Ref("", name), edit)
	}
	return s
}

func blockers(p *plan.Plan) []string {
	var rules []string
	for _, f := range p.Blockers() {
		rules = append(rules, f.Rule)
	}
	return slices.Compact(rules)
}

// setup returns what an administrator would call the cluster's configuration: everything but pods, workloads and status.
func setup(t fataler, s *cluster.Snapshot) map[string]any {
	objects := map[string]any{}
	for _, kind := range kinds {
		for _, o := range s.Objects(kind) {
			if _, isWorkload := cluster.AsWorkload(o); isWorkload || kind.Kind == cluster.Pods.Kind {
				continue
			}
			switch typed := o.DeepCopyObject().(type) {
			case *corev1.Node:
				slices.SortFunc(typed.Spec.Taints, byKey)
				o = typed
			case *machinev1.Machine:
				slices.SortFunc(typed.Spec.Taints, byKey)
				o = typed
			}
			content, err := cluster.ToMap(o)
			must(t, err)
			delete(content, "status")
			if len(o.GetAnnotations()) == 0 {
				delete(as[map[string]any](content["metadata"]), "annotations") // As the API server does.
			}
			objects[cluster.RefOf(o).String()] = content
		}
	}
	return objects
}

func byKey(a, b corev1.Taint) int { return strings.Compare(a.ToString(), b.ToString()) }

func sameSetup(t fataler, want, got *cluster.Snapshot) {
	t.Helper()
	before, after := setup(t, want), setup(t, got)
	for _, name := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		if !reflect.DeepEqual(before[name], after[name]) {
			t.Fatalf("%s differs (-want +got):\n%s", name, cmp.Diff(before[name], after[name]))
		}
	}
}
