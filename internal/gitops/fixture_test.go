package gitops_test

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/gitops"
	"github.com/infranodes/oc-infra/internal/layout"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	threeNodes = "nodes: {names: [ip-10-0-12-22.ec2.internal, ip-10-0-42-22.ec2.internal, ip-10-0-72-22.ec2.internal]}"
	workerSet  = "shop-7kq2m-worker-us-east-1a"
	infraSet   = "shop-7kq2m-infra-us-east-1a"

	aRegistry = "apiVersion: imageregistry.operator.openshift.io/v1, kind: Config"
	aRouter   = "apiVersion: operator.openshift.io/v1, kind: IngressController"
	aSet      = "apiVersion: machine.openshift.io/v1beta1, kind: MachineSet"
)

var (
	kinds = audit.Kinds(v1alpha1.InfraLayoutSpec{})

	sample     = reader("../../examples/cluster")
	withAddons = reader("../../examples/cluster", "../../examples/addons")
)

func reader(paths ...string) func(*testing.T) *cluster.Snapshot {
	read := sync.OnceValues(func() (*cluster.Snapshot, error) { return dump.Read(context.Background(), paths, kinds) })
	return func(t *testing.T) *cluster.Snapshot {
		t.Helper()
		s, err := read()
		must(t, err)
		return s
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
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
func spec(t *testing.T, text string) *v1alpha1.InfraLayoutSpec {
	t.Helper()
	l, err := layout.Read(strings.NewReader("{spec: {"+text+"}}"), "layout")
	must(t, err)
	return &l.Spec
}

func render(t *testing.T, s *cluster.Snapshot, l *v1alpha1.InfraLayoutSpec) (*plan.Plan, *gitops.Output) {
	t.Helper()
	p, err := planner.Make(s, planner.Options{Layout: l, Accept: []string{gitops.OwnedRisk}})
	must(t, err)
	out, err := gitops.Kustomize(p)
	must(t, err)
	return p, out
}

func text(out *gitops.Output) string {
	var all strings.Builder
	for _, f := range out.Files {
		all.WriteString("-- " + f.Path + " --\n" + f.Text)
	}
	return all.String()
}

// build returns what kustomize makes of the files.
func build(t *testing.T, out *gitops.Output) []*unstructured.Unstructured {
	t.Helper()
	dir := t.TempDir()
	_, err := gitops.Write(dir, out.Files)
	must(t, err)
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	must(t, err)
	var objects []*unstructured.Unstructured
	for _, resource := range built.Resources() {
		objects = append(objects, parse(t, resource.MustYaml()))
	}
	return objects
}

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	o := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte(text), &o.Object))
	return o
}

// merge applies objects as a server does for a manager that is new to them: maps are merged, and lists replaced.
func merge(t *testing.T, s *cluster.Snapshot, objects ...*unstructured.Unstructured) *cluster.Snapshot {
	t.Helper()
	for _, o := range objects {
		ref, before := cluster.RefOf(o), []byte("{}")
		patch, err := o.MarshalJSON()
		must(t, err)
		if existing := s.Get(ref); existing != nil {
			before, err = json.Marshal(existing)
			must(t, err)
		}
		after, err := jsonpatch.MergePatch(before, patch)
		must(t, err)
		kind := kinds[slices.IndexFunc(kinds, func(k cluster.Kind) bool { return k.GroupKind() == ref.GroupKind() })]
		merged, err := kind.FromMap(parse(t, string(after)).Object)
		must(t, err)
		s = s.With(merged)
	}
	return s
}

// patched merges one object, in YAML's flow style.
func patched(t *testing.T, s *cluster.Snapshot, object string) *cluster.Snapshot {
	t.Helper()
	return merge(t, s, parse(t, "{"+object+"}"))
}
