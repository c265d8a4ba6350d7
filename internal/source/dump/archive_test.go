package dump

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/internal/cluster"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func tarOf(t *testing.T, files map[string]string, more ...*tar.Header) string {
	t.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(t, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name]))}))
		_, err := io.WriteString(w, files[name])
		must(t, err)
	}
	for _, h := range more {
		must(t, w.WriteHeader(h))
	}
	// Close fails for the extra headers that declare a size but have no content.
	_ = w.Close()
	return out.String()
}

func zipOf(t *testing.T, files map[string]string, separator string) string {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, text := range files {
		f, err := w.Create(strings.ReplaceAll(name, "/", separator))
		must(t, err)
		_, err = io.WriteString(f, text)
		must(t, err)
	}
	must(t, w.Close())
	return out.String()
}

func gzipOf(t *testing.T, text string) string {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, text)
	must(t, err, w.Close())
	return out.String()
}

func pipe(t *testing.T, in io.Reader) (*cluster.Snapshot, error) {
	return Read(t.Context(), []string{"-"}, testKinds, WithStdin(in))
}

func TestArchivesReadAsTheirDirectory(t *testing.T) {
	files := inspectTree("./must-gather.local.1/image/", map[string]string{
		"version": "openshift/must-gather\n", "cluster-scoped-resources/core/nodes/._a.yaml": invalidFile, "host_service_logs/kubelet.log": "{",
	})
	want := mustRead(t, write(t, files))
	for name, data := range map[string]string{
		"tar":              tarOf(t, files),
		"tar.gz":           gzipOf(t, tarOf(t, files)),
		"zip":              zipOf(t, files, "/"),
		"zip from Windows": zipOf(t, files, `\`),
		"snapshot":         snapshotOf(t, want, testKinds),
		"snapshot.gz":      gzipOf(t, snapshotOf(t, want, testKinds)),
	} {
		t.Run(name, func(t *testing.T) {
			checkSame(t, want, mustRead(t, writeOne(t, data)))
			piped, err := pipe(t, strings.NewReader(data))
			must(t, err)
			checkSame(t, want, piped)
		})
	}
}

func TestTarXZ(t *testing.T) {
	if s := mustRead(t, "testdata/gather.tar.xz"); s.Node("a") == nil || s.WhyIncomplete(cluster.Nodes, "") != "" {
		t.Errorf("nodes = %v", s.Nodes())
	}
}

func TestBrokenFileInArchiveIsNamed(t *testing.T) {
	const link = "cluster-scoped-resources/core/nodes/b.yaml"
	s := mustRead(t, writeOne(t, tarOf(t, inspectTree("", nil), &tar.Header{Name: link, Typeflag: tar.TypeSymlink, Linkname: "a.yaml"})))
	checkCoverage(t, s, []coverageCase{{cluster.Nodes, "", false}, {cluster.Pods, "openshift-ingress", true}})
	if warnings := s.Origin().Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "b.yaml: not a regular file") {
		t.Errorf("warnings = %q", warnings)
	}
}

func TestTruncatedArchiveIsRefused(t *testing.T) {
	files := inspectTree("", map[string]string{"z.log": strings.Repeat("x", 4*tarBlockSize)})
	plain := tarOf(t, files)
	packed, zipped := gzipOf(t, plain), zipOf(t, files, "/")
	xz, err := os.ReadFile("testdata/gather.tar.xz")
	must(t, err)
	for name, data := range map[string]string{
		"tar, between entries": plain[:len(plain)-2*tarBlockSize],
		"tar, in an entry":     plain[:len(plain)-3*tarBlockSize],
		"tar.gz":               packed[:len(packed)-4],
		"tar.xz":               string(xz[:len(xz)-20]),
		"zip":                  zipped[:len(zipped)-30],
	} {
		if _, err := pipe(t, strings.NewReader(data)); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestStandardInputOnlyOnce(t *testing.T) {
	if _, err := Read(t.Context(), []string{"-", "-"}, testKinds, WithStdin(strings.NewReader(nodeA))); err == nil {
		t.Error("read it twice")
	}
}

func TestProgressAndCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var statuses []string
	_, err := Read(ctx, []string{writeOne(t, nodeA+manifest(cluster.Nodes, "", "b"))}, testKinds, WithProgress(func(status string) {
		statuses = append(statuses, status)
		cancel()
	}))
	if !errors.Is(err, context.Canceled) || !slices.Equal(statuses, []string{"1 object"}) {
		t.Errorf("got %v after %q", err, statuses)
	}
}
