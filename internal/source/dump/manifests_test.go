package dump

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

const (
	nodeA      = "apiVersion: v1\nkind: Node\nmetadata:\n  name: a\n  labels:\n    day: 2024-01-02\n"
	headerText = "apiVersion: infranodes.dev/v1alpha1\nkind: ClusterSnapshot\n"
)

func manifest(kind cluster.Kind, namespace, name string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {namespace: %q, name: %q}\n", kind.GroupVersion(), kind.Kind, namespace, name)
}

func TestFilesAsUsersSaveThem(t *testing.T) {
	crlf := strings.ReplaceAll(nodeA, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	const metadata = `"metadata": {"name": "a", "labels": {"day": "2024-01-02"}}`
	want := mustRead(t, writeOne(t, nodeA)).Objects(cluster.Nodes)
	if len(want) != 1 || want[0].GetLabels()["day"] != "2024-01-02" {
		t.Fatalf("the clean file gives %v", want)
	}
	for name, text := range map[string]string{
		"CRLF":            crlf,
		"BOM":             "\ufeff" + nodeA,
		"Latin-1 comment": "# \xe9t\xe9\n" + nodeA,
		"UTF-16":          utf16,
		"empty documents": "# nodes\n---\n---\n" + nodeA + "---\n# end\n",
		"JSON with tabs":  "{\n\t\"apiVersion\": \"v1\",\n\t\"kind\":\"Node\",\n\t" + metadata + "\n}",
		"JSON array":      `[{"apiVersion": "v1", "kind": "Node", ` + metadata + `}]`,
		"JSON escapes":    `{"apiVersion": "v1", "kind": "Node", "note": "\/\ud83d\ude00", ` + metadata + `}`,
		"JSON stream":     `{"apiVersion": "v1", "kind": "Service"} {"apiVersion": "v1", "kind": "Node", ` + metadata + `}`,
		"JSON and ---":    `{"apiVersion": "v1", "kind": "Service"}` + "\n---\n" + nodeA,
		"JSON List":       `{"apiVersion": "v1", "items": [{"apiVersion": "v1", "kind": "Node", ` + metadata + `}], "kind": "List"}`,
		"JSON kind last":  `{"apiVersion": "v1", "items": [{` + metadata + `}], "kind": "NodeList"}`,
		"directive":       "# saved\n%YAML 1.1\n---\n" + nodeA + "...\n",
		"List":            `{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Node, ` + metadata + `}]}`,
		"typed list":      `{apiVersion: v1, kind: NodeList, items: [{` + metadata + `}]}`,
		"anchors":         "apiVersion: v1\nkind: Node\nx: &l {day: 2024-01-02}\ny: &m {name: b, labels: *l}\nmetadata: {<<: *m, name: a}",
		"merged kind":     "apiVersion: v1\nkind: List\nx: &n {apiVersion: v1, kind: Node}\nitems:\n- <<: [*n]\n  " + metadata,
		"a similar kind":  nodeA + "---\n{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfigNode}",
		"another Node":    nodeA + "---\n{apiVersion: config.openshift.io/v1, kind: Node, metadata: {name: cluster}}",
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, mustRead(t, writeOne(t, text)).Objects(cluster.Nodes)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestBadFiles(t *testing.T) {
	for name, tt := range map[string]struct{ text, want string }{
		"empty":          {"", "holds no Kubernetes objects"},
		"prose":          {"hello", "holds no Kubernetes objects"},
		"unrelated":      {"{apiVersion: v1, kind: Service, metadata: {name: a}}", "describe a cluster"},
		"syntax":         {nodeA + "spec: a: b\n", "line 7"},
		"wrong type":     {"\n" + nodeA + "spec: {unschedulable: maybe}\n", "line 2: Node a: json: cannot unmarshal string into Go struct field NodeSpec.spec.unschedulable"},
		"no name":        {"{apiVersion: v1, kind: Node}", "line 1: the Node has no name"},
		"no apiVersion":  {"{kind: Node, metadata: {name: a}}", "has no apiVersion"},
		"cut short":      {"apiVersion: v1\nitems:\n- apiVersion: v1\n", "cut short"},
		"no separator":   {nodeA + nodeA, "line 7: the key \"apiVersion\" is repeated"},
		"scalar item":    {"{apiVersion: v1, kind: List, items: [1]}", "not an object"},
		"merge cycle":    {"--- &a {apiVersion: v1, <<: [*a, *a]}", "has no kind"},
		"alias cycle":    {nodeA + "spec: &a {x: *a}", "aliases expand"},
		"JSON syntax":    {"{\"kind\": \"Node\",\n\"a\": 1,\n}", "line 3: invalid character '}'"},
		"JSON cut short": {`{"apiVersion": "v1", "items": [`, "line 1: the file was cut short"},
		"later document": {nodeA + "---\n" + nodeA + "spec: a: b\n", "line 14"},
		"field case":     {nodeA + "spec:\n  Taints: []\n", `line 8: unknown field "Taints"; did you mean "taints"?`},
		"field typo":     {nodeA + "  lables: {}\n", `line 7: unknown field "lables"; did you mean "labels"?`},
		"value case":     {nodeA + "spec:\n  taints:\n  - effect: noschedule\n", `line 9: unknown value "noschedule"; did you mean "NoSchedule"?`},
		"value in JSON":  {`{"apiVersion": "v1", "kind": "Node",` + "\n" + `"spec": {"taints": [{"effect": "NoShedule"}]}, "metadata": {}}`, `line 2: unknown value "NoShedule"`},
		"kind key case":  {"apiVersion: v1\nKind: Node\n", `line 2: unknown field "Kind"; did you mean "kind"?`},
		"kind case":      {"apiVersion: v1\nkind: node\n", `line 2: unknown kind "node"; did you mean "Node"?`},
		"not a kind":     {"apiVersion: v1\nkind: Ｎｏｄｅ\n", "cannot be the name of a kind"},
		"group typo":     {"apiVersion: app/v1\nkind: Deployment\n", `line 1: unknown apiVersion "app/v1"; did you mean "apps/v1"?`},
		"newer header":   {headerText + "formatVersion: 3\nnovelty: 1", "formatVersion is 3, and this oc-infra reads up to 2"},
		"misspelt field": {headerText + "formatVersion: 1\nseen: [{resource: pods, namespace: a}]", `unknown field "seen[0].namespace"`},
	} {
		t.Run(name, func(t *testing.T) {
			path := writeOne(t, tt.text)
			for _, input := range []string{path, filepath.Dir(path)} {
				_, err := Read(t.Context(), []string{input}, testKinds)
				if err == nil || !strings.HasPrefix(err.Error(), input) || !strings.Contains(err.Error(), tt.want) {
					t.Errorf("got %v, want the path and %q", err, tt.want)
				}
			}
		})
	}
}

func TestMissingPath(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gone")
	if _, err := Read(t.Context(), []string{writeOne(t, nodeA), path}, testKinds); err == nil || !strings.HasPrefix(err.Error(), path+": ") {
		t.Errorf("got %v", err)
	}
}

func TestLaterPathWins(t *testing.T) {
	s := mustRead(t, writeOne(t, nodeA+manifest(cluster.Nodes, "", "b")), writeOne(t, manifest(cluster.Nodes, "", "a")))
	if len(s.Node("a").Labels) != 0 || s.Node("b") == nil {
		t.Errorf("got %v", s.Objects(cluster.Nodes))
	}
}

func TestOldDisruptionBudgetWithEmptySelectorMatchesNothing(t *testing.T) {
	s := mustRead(t, writeOne(t, "{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: a}, spec: {selector: {}}}"))
	pdb := cluster.Get[*policyv1.PodDisruptionBudget](s, cluster.PodDisruptionBudgets, "default", "a")
	if pdb == nil || pdb.APIVersion != "policy/v1" || pdb.Spec.Selector != nil {
		t.Errorf("got %#v", pdb)
	}
}

func TestManifestCoverage(t *testing.T) {
	s := mustRead(t, write(t, map[string]string{
		"nodes.yml":                    nodeA,
		"namespaces/shop/shop.yaml":    manifest(cluster.Pods, "shop", "web") + manifest(cluster.ConfigMaps, "openshift-monitoring", "other"),
		"sets.json":                    `{"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSetList", "items": []}`,
		"values.yaml":                  "replicas: 3",
		".git/x.yaml":                  "{",
		"namespaces/shop/secrets.yaml": "{",
	}))
	checkCoverage(t, s, []coverageCase{
		{cluster.Nodes, "", true},
		{cluster.MachineSets, "", true},
		{cluster.Machines, "", false},
		{cluster.Pods, "shop", true},
		{cluster.Pods, "", false},
		{monitoringConfig, "openshift-monitoring", false},
	})
	if len(s.Objects(cluster.ConfigMaps)) > 0 || len(s.Origin().Warnings) > 0 {
		t.Errorf("ConfigMaps %v, warnings %q", s.Objects(cluster.ConfigMaps), s.Origin().Warnings)
	}
}

func TestHeaderStatesCoverage(t *testing.T) {
	s := mustRead(t, write(t, map[string]string{
		"header.yaml": headerText + "formatVersion: 1\ncapturedAt: 2026-01-02T03:04:05Z\n" +
			`seen: [{resource: pods, namespaces: [a], reason: forbidden}, {resource: "*"}, {resource: machines.machine.openshift.io, reason: down}]`,
		"pods.yaml": manifest(cluster.Pods, "b", "web"),
	}))
	checkCoverage(t, s, []coverageCase{
		{cluster.Pods, "a", true},
		{cluster.Pods, "b", false},
		{cluster.Machines, "", false},
		{cluster.MachineSets, "", true},
		{monitoringConfig, "openshift-monitoring", true},
	})
	if got := s.WhyIncomplete(cluster.Pods, ""); got != "forbidden" {
		t.Errorf("reason = %q", got)
	}
	if got := s.Origin().CapturedAt; !got.Equal(time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)) {
		t.Errorf("captured at %v", got)
	}
}

func TestBrokenFileOverridesHeader(t *testing.T) {
	s := mustRead(t, write(t, map[string]string{
		"a.yaml": headerText + "formatVersion: 1\nseen: [{resource: '*'}]\n---\n" + nodeA + manifest(cluster.Pods, "a", "one"),
		"b.yaml": manifest(cluster.Pods, "a", "two") + "spec: {",
	}))
	checkCoverage(t, s, []coverageCase{{cluster.Nodes, "", true}, {cluster.Pods, "a", false}, {cluster.MachineSets, "", false}})
	if warnings := s.Origin().Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "b.yaml: line") {
		t.Errorf("warnings = %q", warnings)
	}
}

func TestTypoInAnObjectFromAServerIsAWarning(t *testing.T) {
	s := mustRead(t, writeOne(t, nodeA+"  resourceVersion: '7'\nspec: {taint: [], somethingNew: 1}\n"))
	if warnings := s.Origin().Warnings; s.Node("a") == nil || len(warnings) != 1 || !strings.Contains(warnings[0], `line 8: unknown field "taint"`) {
		t.Errorf("warnings = %q", warnings)
	}
}

func TestCorruptFileLeavesPodsUncovered(t *testing.T) {
	s := mustRead(t, write(t, map[string]string{
		"a.yaml": headerText + "formatVersion: 1\nseen: [{resource: '*'}]\n---\n" + nodeA + manifest(cluster.Pods, "a", "one"),
		"b.yaml": "\x00\x01",
	}))
	checkCoverage(t, s, []coverageCase{{cluster.Nodes, "", true}, {cluster.Pods, "", false}})
}

func TestOpenShift3NodeList(t *testing.T) {
	s := mustRead(t, "testdata/nodes-3.11.yaml")
	if len(s.Nodes()) != 2 || len(s.NodesWhere(cluster.IsInfra)) != 1 || s.Version() != nil || len(s.Origin().Warnings) > 0 {
		t.Errorf("nodes %v, warnings %q", s.Nodes(), s.Origin().Warnings)
	}
	checkCoverage(t, s, []coverageCase{{cluster.Nodes, "", true}, {cluster.Pods, "", false}})
}

func TestTwoClusters(t *testing.T) {
	version := func(id string) string {
		return manifest(cluster.ClusterVersions, "", "version") + "spec: {clusterID: " + id + "}\n"
	}
	dir := write(t, map[string]string{"prod/all.yaml": nodeA + version("one"), "test/all.yaml": nodeA + version("two")})
	prod, test := filepath.Join(dir, "prod"), filepath.Join(dir, "test")
	for _, paths := range [][]string{{dir}, {prod, test}} {
		_, err := Read(t.Context(), paths, testKinds)
		for _, want := range []string{"two clusters", prod, test, `"one"`, `"two"`} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s in it", err, want)
			}
		}
	}
	if id := mustRead(t, prod, writeOne(t, version("overlay"))).ClusterVersion().Spec.ClusterID; id != "overlay" {
		t.Errorf("an overlay gives the ID %s", id)
	}
}
