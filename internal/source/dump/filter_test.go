package dump

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// outcome is all that a Snapshot takes from one file.
type outcome struct {
	Objects           []cluster.Object
	Rest, Refusal     string
	Recognized, Ended bool
}

func decodeWith(t testing.TB, text string, from origin, chunk int, noFastPaths bool) outcome {
	r := &reader{kinds: testKinds, canceled: t.Context().Err, noFastPaths: noFastPaths, chunkSize: chunk}
	c, err := r.decodeFile(&file{origin: from}, strings.NewReader(text))
	return outcome{c.objects, fmt.Sprint(c.listedKinds, c.headers, c.typoWarnings), fmt.Sprint(err), c.hasKubernetesObjects, !c.lacksFinalNewline}
}

// checkSameWithoutFilter reads a text as a user's file and as a must-gather's. It reports whether either was accepted.
func checkSameWithoutFilter(t testing.TB, text string, chunk int) (accepted bool) {
	t.Helper()
	for _, from := range []origin{namedByUser, writtenByTool} {
		want, got := decodeWith(t, text, from, chunk, true), decodeWith(t, text, from, chunk, false)
		if !reflect.DeepEqual(want, got) {
			t.Fatalf("the filter changes the result of\n%.5000s\n%s", text, cmp.Diff(want, got))
		}
		accepted = accepted || len(got.Objects) > 0
	}
	return accepted
}

// filteredPod has each style of value both in a field that is kept and in one that is dropped.
const filteredPod = `apiVersion: v1
kind: Pod
metadata:
  annotations:
    a: '{"b": "it''s
      long"}'
    infranodes.dev/kept: |+
      text

    dropped: |-
      name: not a key
      - "
    "openshift.io/scc": "a \
      \"b\" \u00e9"
    z: >2
         é
      b
  managedFields:
  - fieldsV1:
      k:{"name":"a"}:
        .: {}
  name: web
  resourceVersion: "1"
spec:
  containers:
  - args:
    - --a=b
    - - nested
    env:
    - name: A
      value: plain text
        over two lines
    image: a:1
    name: a
    resources:
      requests:
        cpu: 1
  dnsPolicy: Default
  tolerations: []
  volumes:
  - csi:
      fsType: ext4
    name: v
status:
  containerStatuses:
  - name: a
    state:
      running: {}
  message: a
    b
  phase: Running
`

func asItem(text, indent string) string {
	return indent + "- " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  "+indent) + "\n"
}

func filterSeeds(t testing.TB) []string {
	untyped := strings.TrimPrefix(filteredPod, "apiVersion: v1\nkind: Pod\n")
	list := "apiVersion: v1\nitems:\n" + asItem(filteredPod, "") + asItem(filteredPod, "") + asItem(nodeA+"status:\n  images:\n  - a\n", "") + "kind: List\n"
	json, err := yaml.YAMLToJSON([]byte(list))
	if err != nil {
		t.Fatal(err)
	}
	return []string{
		filteredPod, list, strings.ReplaceAll(list, "\n", "\r\n"), strings.ReplaceAll(string(json), `,"`, ",\n\""),
		"# saved\n---\napiVersion: v1\nkind: PodList\nitems:\n" + asItem(untyped, "   ") + asItem(untyped, "   "),
		strings.NewReplacer("  ", "    ", "- ", "-   ").Replace(filteredPod) + "---\n" + nodeA,
		strings.NewReplacer("    env:", "    env: &e", "  tolerations: []", "  tolerations: *e").Replace(filteredPod),
		strings.Replace(filteredPod, "dnsPolicy: Default", "dnsConfig: {a: [b,\n  nodeName: c]}", 1),
		"apiVersion: v1\nkind: Node\nx: &a {day: a}\nmetadata: {name: a, labels: {b: !!str 1}, generation: 010}\nspec:\n  <<: {unschedulable: true}\n" +
			"  taints: [{key: a, effect: NoSchedule}]\nstatus:\n  capacity: {cpu: 1.5, pods: 1e2}\n",
		"apiVersion: v1\nkind: Node\nmetadata:\n  name: a\n  generation: 10\nspec: {unschedulable: true}\nstatus:\n  capacity:\n    cpu: 1.5\n",
		"apiVersion: operator.openshift.io/v1\nkind: IngressController\nmetadata:\n  managedFields:\n  - fieldsV1:\n      taints: {}\n  name: a\n",
	}
}

// oddities are what edit writes. Each is either on the edge of what the filter knows, or just past it.
var oddities = []string{
	"", " ", "  ", "\t", "\r", "\n", "\n\n", "\n \n", "\n            \n", "\r\n", ":", ": ", " :", "- ", "-", "? ", "#", " # c", "'", "''", `"`, `\`,
	`"\x4"`, `"\ud800"`, `"\/"`, `"\U0010FFFF"`, "|", "|+", "|-", ">", "|1", "|2-", "|-2", "|9", "|0", "{}", "[]", "{", "[", "]", "}", ",",
	"{a: b}", "[a,", "&a ", "*a", "<<: ", "<<: *a", "!!int ", "!!str ", "!!null ", "!", "! ", "010", "-1", "True", "1e3", "2024-01-02",
	"%", "@", "`", "---", "--- ", "...", "~", "null", "\x00", "\x7f", "\u0085",
	"\u2028", "\ufeff", "\uffff", "é", "a: b", "env:", "name: x", "naame: x", "dnsPolicyy: x", "taints: []", "kind: Node", "kind: null", "items:", "'name': y",
	strings.Repeat("k", 1030),
}

// edit makes a few random changes to the lines of a text. The fuzzer's own changes seldom leave valid YAML.
func edit(text string, seed uint64) string {
	random, lines := rand.New(rand.NewPCG(seed, 0)), strings.Split(text, "\n")
	for range seed % 4 {
		i, odd := random.IntN(len(lines)), oddities[random.IntN(len(oddities))]
		line := lines[i]
		indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
		switch at := random.IntN(len(line) + 1); random.IntN(8) {
		case 0:
			lines[i] = line[:at] + odd + line[at:]
		case 1:
			lines[i] = indent + odd + line[len(indent):]
		case 2:
			lines[i] = line + odd
		case 3:
			key, _, _ := strings.Cut(line, ":")
			lines[i] = key + ": " + odd
		case 4:
			lines[i] = strings.Repeat(" ", max(len(indent)+random.IntN(7)-3, 0)) + line[len(indent):]
		case 5:
			lines = slices.Insert(lines, i, indent+odd)
		case 6:
			lines = slices.Insert(lines, i, lines[random.IntN(len(lines))])
		default:
			lines[i] = line[:at]
		}
	}
	return strings.Join(lines, "\n")
}

func FuzzFilter(f *testing.F) {
	for _, text := range filterSeeds(f) {
		for seed := range uint64(4) {
			f.Add(text, seed, seed%2 == 0)
		}
	}
	f.Fuzz(func(t *testing.T, text string, seed uint64, splitsLists bool) {
		chunk := defaultChunkSize
		if splitsLists {
			chunk = 1
		}
		checkSameWithoutFilter(t, edit(text, seed), chunk)
	})
}

func TestFilterChangesNoResult(t *testing.T) {
	const edits = 300
	for i, text := range filterSeeds(t) {
		accepted := 0
		for seed := range uint64(edits) {
			if checkSameWithoutFilter(t, edit(text, seed), []int{1, defaultChunkSize}[seed/4%2]) {
				accepted++
			}
		}
		if accepted < edits/4 || accepted == edits {
			t.Errorf("text %d: %d of %d edits were accepted, which does not test both results and refusals", i, accepted, edits)
		}
	}
}

// Allocations show what was parsed, and unlike time they do not depend on the machine.
func TestDroppedFieldsAreNotParsed(t *testing.T) {
	pod := strings.Replace(filteredPod, "    env:\n", "    env:\n"+strings.Repeat("    - name: A\n      value: b\n", 1000), 1)
	list := "apiVersion: v1\nitems:\n" + asItem(pod, "") + asItem(pod, "") + "kind: List\n"
	json, err := yaml.YAMLToJSON([]byte(list))
	must(t, err)
	for name, text := range map[string]string{"object": pod, "list": list, "CRLF": strings.ReplaceAll(list, "\n", "\r\n"), "JSON": string(json)} {
		allocations := func(noFastPaths bool) float64 {
			return testing.AllocsPerRun(1, func() { decodeWith(t, text, namedByUser, 1, noFastPaths) })
		}
		if filtered, unfiltered := allocations(false), allocations(true); filtered > unfiltered/5 {
			t.Errorf("%s: %.0f allocations with the filter, and %.0f without it", name, filtered, unfiltered)
		}
	}
}

func TestWhatReplicasRepeatIsParsedOnce(t *testing.T) {
	pod := strings.Replace(filteredPod, "tolerations: []\n", "tolerations:\n"+strings.Repeat("  - key: a\n", 1000), 1)
	allocations := func(replicas int) float64 {
		text := "apiVersion: v1\nkind: List\nitems:\n" + strings.Repeat(asItem(pod, ""), replicas)
		return testing.AllocsPerRun(1, func() { decodeWith(t, text, writtenByTool, defaultChunkSize, false) })
	}
	if one, ten := allocations(1), allocations(10); ten > 3*one {
		t.Errorf("%.0f allocations for one pod, and %.0f for ten", one, ten)
	}
}

func TestFirstMistakeOfALongListIsReported(t *testing.T) {
	items := strings.Repeat(asItem(filteredPod, ""), 40)
	before := "apiVersion: v1\nkind: List\nitems:\n" + items
	text := before + strings.Repeat("- apiVersion: v1\n  kind: Node\n", 40) + items + "- a: b: c\n"
	want := fmt.Sprintf("line %d: the Node has no name", strings.Count(before, "\n")+1)
	if got := decodeWith(t, text, namedByUser, 1, false).Refusal; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMistakeInAJSONItemHasItsLine(t *testing.T) {
	const start = "{\"apiVersion\": \"v1\", \"items\": [\n{\"apiVersion\": \"v1\", \"kind\": \"Node\", \"metadata\": {\"name\": \"a\"}},\n\n"
	for item, want := range map[string]string{
		"{\"a\": 1,\n\"b\": ]}]}": "line 5: invalid character ']'",
		"{\"a\": 1,\n\"b\": 2":    "line 5: the file was cut short",
		"{\"apiVersion\": \"v1\", \"kind\": \"Node\",\n\"spce\": {}}]}": `line 5: unknown field "spce"`,
	} {
		if got := decodeWith(t, start+item, namedByUser, 1, false).Refusal; !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCorpusIsTheSameWithoutTheFilter(t *testing.T) {
	files, accepted := 0, 0
	must(t, filepath.WalkDir(corpus(t), func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) {
			return err
		}
		text, err := os.ReadFile(name)
		if files++; checkSameWithoutFilter(t, string(text), defaultChunkSize) {
			accepted++
		}
		return err
	}))
	if t.Logf("%d files, %d with requested objects", files, accepted); accepted == 0 {
		t.Error("no file was read")
	}
}
