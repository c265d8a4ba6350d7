package layout

import (
	"errors"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	must(t, err)
	return string(text)
}

func read(text string) (*v1alpha1.InfraLayout, error) { return Read(strings.NewReader(text), "f.yaml") }

func TestReadAsUsersSaveIt(t *testing.T) {
	clean := fixture(t, "full.yaml")
	want := &v1alpha1.InfraLayout{}
	must(t, yaml.UnmarshalStrict([]byte(clean), want))
	asJSON, err := yaml.ToJSON([]byte(clean))
	must(t, err)
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	must(t, err)

	for name, text := range map[string]string{
		"clean":           clean,
		"BOM and CRLF":    "\ufeff" + crlf,
		"UTF-16":          utf16,
		"Latin-1 comment": "# \xe9t\xe9\n" + clean,
		"JSON":            string(asJSON),
		"JSON with tabs":  strings.NewReplacer(",", ",\n\t", "{", "{\n\t", "/", `\/`).Replace(string(asJSON)),
		"empty documents": "---\n# nothing\n---\n" + clean + "---\n",
		"List":            "apiVersion: v1\nkind: List\nitems:\n- " + string(asJSON),
		"no header":       regexp.MustCompile(`(?s)^.*\nspec:`).ReplaceAllString(clean, "spec:"),
		"YAML 1.1 bool":   strings.Replace(clean, "manage: false", "manage: no", 1),
		"bare component":  strings.Replace(clean, "gitops: {}", "gitops:", 1),
		"merge key":       strings.NewReplacer("gitops: {}", "gitops: &g {}", "{manage: false}", "{<<: [*g, {manage: true}], manage: false}").Replace(clean),
	} {
		got, err := read(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestReadFromTheServer(t *testing.T) {
	got, err := read(`
metadata:
  name: cluster
  creationTimestamp: "2026-01-02T03:04:05Z"
  generation: 2
  resourceVersion: "17"
  uid: 0b6c1f0e-0000-4000-8000-000000000000
  annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}
  managedFields: [{manager: oc, fieldsV1: {"f:spec": {}}}]
  finalizers: [infranodes.dev/revert]
spec: {isolation: None, mode: Enforce, deletionPolicy: Revert, guard: Deny}
status: {conditions: [{type: Ready}], fromALaterRelease: 1}`)
	must(t, err)
	want := v1alpha1.Operation{Mode: v1alpha1.ModeEnforce, DeletionPolicy: v1alpha1.DeletionRevert, Guard: v1alpha1.GuardDeny}
	if got.Spec.Isolation != v1alpha1.IsolationNone || got.Spec.Operation != want || got.Generation != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestReadJSONEscapes(t *testing.T) {
	got, err := read(`{"spec": {"exemptWorkloads": [{"namespace": "a", "reason": "\ud83d\udd12 \"a\/b\\/\""}]}}`)
	must(t, err)
	if reason, want := got.Spec.ExemptWorkloads[0].Reason, `🔒 "a/b\/"`; reason != want {
		t.Errorf("reason = %s, want %s", reason, want)
	}
}

func TestReadReportsEveryProblem(t *testing.T) {
	_, err := read(fixture(t, "invalid.yaml"))
	if err == nil {
		t.Fatal("no error")
	}
	if *update {
		must(t, os.WriteFile("testdata/invalid.golden", []byte(err.Error()+"\n"), 0o644))
	}
	if diff := cmp.Diff(fixture(t, "invalid.golden"), err.Error()+"\n"); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestReadRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "f.yaml:1: the file holds no layout",
		"# later\n---\n":                         "f.yaml:1: the file holds no layout",
		"{kind: List, items: []}":                "f.yaml:1: the file holds no layout",
		"spec: {}\n---\nspec: {}":                "f.yaml:3: a second layout, after the one on line 1",
		"kind: Secret\ndata: {a: b}":             `f.yaml:1: kind: "Secret" is not a layout`,
		"- name: infra":                          "f.yaml:1: a layout is a mapping with the field spec, not a list",
		"spec:\n\tpools: []":                     "f.yaml:2: not valid YAML or JSON: found character that cannot start any token; indent with spaces",
		"spec:\n  pools:\n  - nodes:":            "f.yaml:3: spec.pools[0].nodes: Required value",
		"spec:\n  pools:\n  - machineSets:":      "f.yaml:3: spec.pools[0].machineSets: Required value",
		"spec: {\"a\\eb\": 1}":                   `f.yaml:1: spec."a\x1bb": unknown field`,
		"spec: {acceptedRisks: [\xe9]}":          "f.yaml:1: spec.acceptedRisks[0]: is not valid UTF-8",
		"spec: &s {<<: *s, isolation: x}":        `f.yaml:1: spec.isolation: Unsupported value: "x"`,
		"spec: {pools: [machines: {cpus: 2.5}]}": `f.yaml:1: spec.pools[0].machines.cpus: must be a whole number, not "2.5"`,

		"spec: {pools: [machines: {replicas: 9999999999}]}": `f.yaml:1: spec.pools[0].machines.replicas: "9999999999" is out of range`,
		"spec: {pools: [machines: {disk: 1e999999999}]}":    "f.yaml:1: spec.pools[0].machines.disk: must be an amount",
	} {
		got, err := read(text)
		if got != nil || err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q: error = %v, want only %s", text, err, want)
		}
	}
}

func TestReadPassesOnFailure(t *testing.T) {
	if _, err := Read(iotest.ErrReader(os.ErrPermission), "f.yaml"); !errors.Is(err, os.ErrPermission) {
		t.Errorf("error = %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(fixture(f, "full.yaml"))
	f.Add(fixture(f, "invalid.yaml"))
	located := regexp.MustCompile(`^f\.yaml(:[1-9]\d*)?: `)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := read(text)
		if err == nil {
			must(t, Validate(&got.Spec))
			return
		}
		for line := range strings.Lines(err.Error()) {
			if !located.MatchString(line) {
				t.Errorf("%q does not say where", line)
			}
		}
	})
}
