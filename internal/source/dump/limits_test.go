package dump

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/internal/cluster"
)

func TestLimits(t *testing.T) {
	aliasBomb := nodeA + "x0: &x0 [a, a, a, a, a, a, a, a, a]\n"
	for i := range 9 {
		aliasBomb += fmt.Sprintf("x%d: &x%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*x%d,", i), 9))
	}
	var claims bytes.Buffer
	w := zip.NewWriter(&claims)
	_, err := w.CreateRaw(&zip.FileHeader{Name: "a.log", UncompressedSize64: 2 * ratioCheckedAbove})
	must(t, err, w.Close())

	for name, tt := range map[string]struct{ data, want string }{
		"aliases":       {aliasBomb, "aliases expand to more than 100000"},
		"YAML nesting":  {nodeA + "spec: " + strings.Repeat("[", 2*maxNesting), "max depth of 10000"},
		"JSON nesting":  {`{"a":` + strings.Repeat("[", 2*maxNesting), "max depth of 10000"},
		"YAML document": {nodeA + "x: " + strings.Repeat("x", maxDocumentSize), "limit of 8 MiB"},
		"JSON document": {`{"a":"` + strings.Repeat("x", 3*maxDocumentSize), "limit of 8 MiB"},
		"tar expansion": {gzipOf(t, tarOf(t, nil, &tar.Header{Name: "a.log", Size: 2 * ratioCheckedAbove})), "200 times its size"},
		"tar size":      {tarOf(t, nil, &tar.Header{Name: "a.log", Size: maxExpandedSize}), "limit of 64 GiB"},
		"zip expansion": {claims.String(), "200 times its size"},
		"path depth":    {tarOf(t, map[string]string{strings.Repeat("a/", maxPathDepth) + "a.yaml": nodeA}), "100 levels"},
		"other archive": {"7z\xbc\xaf\x27\x1c", "unpack it"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := Read(t.Context(), []string{writeOne(t, tt.data)}, testKinds); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("got %v, want %q", err, tt.want)
			}
		})
	}
}

func TestHugeFileIsNotOpened(t *testing.T) {
	dir := write(t, inspectTree("", nil))
	must(t, os.Truncate(filepath.Join(dir, "namespaces/openshift-ingress/core/pods.yaml"), maxFileSize+1))
	if warnings := mustRead(t, dir).Origin().Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "limit of 2 GiB") {
		t.Errorf("warnings = %q", warnings)
	}
}

func TestAFileThatCannotBeOpenedMayHoldAnyKind(t *testing.T) {
	dir := write(t, map[string]string{"a.yaml": nodeA, "b.yaml": ""})
	must(t, os.Truncate(filepath.Join(dir, "b.yaml"), maxFileSize+1))
	if why := mustRead(t, dir).WhyIncomplete(cluster.Nodes, ""); !strings.Contains(why, "b.yaml") {
		t.Errorf("got %q, want the Nodes to be incomplete because of b.yaml", why)
	}
}

func TestObjectsAreCountedOverAllFiles(t *testing.T) {
	r := &reader{kinds: testKinds, canceled: t.Context().Err}
	r.documents.Store(maxDocuments - 1)
	if _, err := r.readPath(write(t, map[string]string{"a.yaml": nodeA, "b.yaml": nodeA})); !errors.Is(err, errTooManyObjects) {
		t.Errorf("got %v", err)
	}
}

// longList returns list items that fill several chunks. Each item takes six lines.
func longList(indent, itemType string) (items string, count int) {
	var text strings.Builder
	for ; text.Len() < 3*defaultChunkSize; count++ {
		item := fmt.Sprintf("- metadata:\n    name: n%d\n  %s\n  note: |\n    - %s\n\n", count, itemType, strings.Repeat("x", 4000))
		text.WriteString(indent + strings.ReplaceAll(strings.TrimSuffix(item, "\n"), "\n", "\n"+indent) + "\n")
	}
	return text.String(), count
}

func TestLongListsAreReadInChunks(t *testing.T) {
	untyped, count := longList("", "x: 1")
	indented, indentedCount := longList("  ", "x: 1")
	const head = "apiVersion: v1\nkind: NodeList\nitems:\n"
	typed := strings.ReplaceAll(untyped, "x: 1", "kind: Node\n  apiVersion: v1")
	for name, tt := range map[string]struct {
		text  string
		nodes int
	}{
		"as oc prints":      {"apiVersion: v1\nitems:\n" + typed + "kind: List\n", count},
		"CRLF":              {strings.ReplaceAll(head+untyped, "\n", "\r\n"), count},
		"indented":          {head + "# all\n" + indented + "metadata: {}\n", indentedCount},
		"kind comes last":   {"apiVersion: v1\nitems:\n" + untyped + "kind: NodeList\n", count},
		"between others":    {nodeA + "---\n" + head + untyped + manifest(cluster.Nodes, "", "b"), count + 2},
		"anchor in an item": {head + "- metadata: {name: a, labels: &l {}}\n" + untyped + "- metadata: {name: b, labels: *l}\n", count + 2},
		"anchor before":     {"x: &l {}\n" + head + "- metadata: {name: a, labels: *l}\n" + untyped, count + 1},
		"over maxHeld":      {head + strings.Repeat(untyped, maxDocumentSize/len(untyped)+1), count},
	} {
		t.Run(name, func(t *testing.T) {
			if got := len(mustRead(t, writeOne(t, tt.text)).Nodes()); got != tt.nodes {
				t.Errorf("%d nodes, want %d", got, tt.nodes)
			}
		})
	}
	// Errors have the right line in a middle chunk, in the last chunk, and in the next document.
	for _, after := range []string{untyped, ""} {
		for _, bad := range []string{"- metadata: {}\n", "- a: b: c\n", "--- {apiVersion: v1, kind: Node}\n#"} {
			before := nodeA + "---\n" + head + untyped
			if strings.HasPrefix(bad, "---") && after != "" {
				continue
			}
			want := fmt.Sprintf("line %d:", strings.Count(before, "\n")+1)
			if _, err := pipe(t, strings.NewReader(before+bad+after)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %s", bad, err, want)
			}
		}
	}
}
