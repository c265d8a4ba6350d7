package component

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

var update = flag.Bool("update", false, "rewrite testdata/catalog.golden and the catalog in docs/components.md")

var (
	noSchedule   = corev1.Taint{Key: cluster.InfraRole, Value: "reserved", Effect: corev1.TaintEffectNoSchedule}
	noExecute    = corev1.Taint{Key: cluster.InfraRole, Value: "reserved", Effect: corev1.TaintEffectNoExecute}
	storageTaint = corev1.Taint{Key: cluster.StorageTaint, Value: "true", Effect: corev1.TaintEffectNoSchedule}

	infraNode   = node("infra-0", labels.Set{cluster.InfraRole: "", corev1.LabelOSStable: "linux", corev1.LabelTopologyZone: "a"}, noSchedule, noExecute)
	storageNode = node("storage-0", labels.Set{cluster.InfraRole: "", cluster.StorageLabel: ""}, storageTaint)

	infra = Target{Selector: labels.Set{cluster.InfraRole: ""}, Taints: infraNode.Spec.Taints, Nodes: []*corev1.Node{infraNode}}
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func node(name string, set labels.Set, taints ...corev1.Taint) *corev1.Node {
	n := cluster.Nodes.New().(*corev1.Node)
	n.Name, n.Labels, n.Spec.Taints = name, set, taints
	return n
}

func allKinds() []cluster.Kind { return append(cluster.CoreKinds(), Kinds(nil)...) }

func read(t testing.TB, paths ...string) *cluster.Snapshot {
	t.Helper()
	s, err := dump.Read(t.Context(), paths, allKinds())
	must(t, err)
	return s
}

func sample(t testing.TB) *cluster.Snapshot { return read(t, "../../examples/cluster") }

// addOns returns a cluster with the fixtures of the named components or, if none is named, of all components.
func addOns(t testing.TB, names ...string) *cluster.Snapshot {
	var paths []string
	for _, name := range names {
		paths = append(paths, "testdata/"+name+".yaml")
	}
	if len(paths) == 0 {
		paths, _ = filepath.Glob("testdata/*.yaml")
	}
	return read(t, paths...).With(release("4.20.0"))
}

func corpus(t testing.TB, pattern string) []string {
	t.Helper()
	root := os.Getenv("OC_INFRA_CORPUS")
	if root == "" {
		t.Skip("set OC_INFRA_CORPUS to test against real objects")
	}
	paths, err := filepath.Glob(filepath.Join(root, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("the corpus has no %s: %v", pattern, err)
	}
	return paths
}

func release(v string) cluster.Object {
	cv := cluster.ClusterVersions.New().(*configv1.ClusterVersion)
	cv.Name, cv.Status.Desired.Version = "version", v
	return cv
}

// completeSnapshot returns a cluster in which every kind is known to have been read in full.
func completeSnapshot(t testing.TB, version string, manifests ...string) *cluster.Snapshot {
	coverage := cluster.Coverage{}
	for _, kind := range allKinds() {
		coverage[kind.GroupKind()] = cluster.KindCoverage{Complete: true}
	}
	return cluster.New(cluster.Origin{Coverage: coverage}, release(version)).With(objects(t, manifests...)...)
}

// objects parses manifests that start with "APIVERSION KIND NAMESPACE/NAME", and go on with the rest as YAML.
func objects(t testing.TB, manifests ...string) []cluster.Object {
	t.Helper()
	var list []cluster.Object
	for _, manifest := range manifests {
		words := strings.SplitN(manifest+" ", " ", 4)
		u := &unstructured.Unstructured{Object: map[string]any{}}
		must(t, yaml.Unmarshal([]byte("{"+words[3]+"}"), &u.Object))
		namespace, name, _ := strings.Cut(words[2], "/")
		u.SetAPIVersion(words[0])
		u.SetKind(words[1])
		u.SetNamespace(namespace)
		u.SetName(name)
		o, err := customKind(v1alpha1.ObjectReference(cluster.RefOf(u))).FromMap(u.Object)
		must(t, err)
		list = append(list, o)
	}
	return list
}

// workloads parses lines of the form "KIND NAMESPACE/NAME", followed by an optional KEY=VALUE label or APIVERSION:KIND:NAME owner.
func workloads(lines string) []cluster.Object {
	var list []cluster.Object
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		words := append(strings.Fields(line), "")
		namespace, name, _ := strings.Cut(words[1], "/")
		o := emptyObject(workloadKinds[slices.IndexFunc(workloadKinds, func(k cluster.Kind) bool { return k.Kind == words[0] })], namespace, name)
		if key, value, ok := strings.Cut(words[2], "="); ok {
			o.SetLabels(map[string]string{key: value})
		} else if owner := strings.Split(words[2], ":"); len(owner) == 3 {
			o.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: owner[0], Kind: owner[1], Name: owner[2]}})
		}
		list = append(list, o)
	}
	return list
}

func names(instances []Instance) string {
	var list []string
	for _, in := range instances {
		if in.WhyIncomplete != "" {
			in.Name += "?"
		}
		list = append(list, in.Name)
	}
	return strings.Join(list, " ")
}

func pick(t testing.TB, instances []Instance, name string) Instance {
	t.Helper()
	i := slices.IndexFunc(instances, func(in Instance) bool { return in.Name == name })
	if i < 0 {
		t.Fatalf("no instance %s among %s", name, names(instances))
	}
	return instances[i]
}

func instance(t testing.TB, s *cluster.Snapshot, name string) Instance {
	t.Helper()
	return pick(t, Instances(s, nil), name)
}

// moved is an instance after a move.
type moved struct {
	edit.Result
	object   cluster.Object
	rollouts []Rollout
	// s has the edited object, and the workloads as their operator would leave them.
	s *cluster.Snapshot
}

func move(t testing.TB, s *cluster.Snapshot, in Instance, target Target) moved {
	t.Helper()
	if in.ConfigError+in.WhyIncomplete != "" {
		t.Fatalf("%s: %s", in.Name, in.ConfigError+in.WhyIncomplete)
	}
	if in.Component() == "local-storage" && in.Agent {
		target = Target{Taints: append(slices.Clone(target.Taints), storageTaint), Nodes: append(slices.Clone(target.Nodes), storageNode)}
	}
	m, err := in.MoveTo(target)
	must(t, err)
	result, err := edit.Apply(in.Object, in.Name, m.Changes())
	must(t, err)
	o, err := in.Kind.FromMap(result.After)
	must(t, err)
	after := moved{Result: result, object: o, rollouts: m.Rollouts(s, o), s: s.With(o)}
	for _, r := range after.rollouts {
		if !in.NeedsEviction {
			after.s = after.s.With(r.Wanted.Object)
		}
	}
	return after
}

// patch returns the merge patch without the undo record.
func (m moved) patch(t testing.TB) map[string]any {
	t.Helper()
	patch, err := m.Patch()
	must(t, err)
	unstructured.RemoveNestedField(patch, "metadata", "annotations", v1alpha1.UndoAnnotation)
	if annotations, _, _ := unstructured.NestedMap(patch, "metadata", "annotations"); len(annotations) == 0 {
		delete(patch, "metadata")
	}
	return patch
}

// compactJSON returns JSON without the quotes and prefixes that make it hard to read.
func compactJSON(t testing.TB, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return strings.NewReplacer(`\"`, "'", `"`, "", cluster.RolePrefix, "", "node.ocs.openshift.io/", "", "kubernetes.io/os", "os").Replace(string(text))
}

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		must(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	must(t, err)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s is out of date; run make generate (-want +got):\n%s", path, diff)
	}
}
