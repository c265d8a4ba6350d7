package gitops_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/infranodes/oc-infra/internal/gitops"
)

func TestWrite(t *testing.T) {
	earlier := []gitops.File{{Path: "same.yaml", Text: "a: 1\n"}, {Path: "changed.yaml", Text: "a: 1\n"}, {Path: "argocd/stale.yaml", Text: "a: 1\n"}}
	later := []gitops.File{earlier[0], {Path: "new.yaml", Text: "a: 2\n"}, {Path: "changed.yaml", Text: "a: 2\n"}}
	usual := gitops.Changes{Written: []string{"new.yaml", "changed.yaml"}, Removed: []string{"argocd/stale.yaml"}}
	asIs := func(text string) string { return text }
	edited := func(text string) string { return text + "b: 1\n" }
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }

	for name, test := range map[string]struct {
		// The user saves the file from as the file to, with an edit.
		from, to string
		edit     func(string) string
		want     gitops.Changes
		refused  bool
	}{
		"a copy is kept":                      {from: "same.yaml", to: "backup.yaml", edit: asIs, want: usual},
		"a render in a subdirectory is kept":  {from: "same.yaml", to: "prod/same.yaml", edit: asIs, want: usual},
		"line endings are not an edit":        {from: "same.yaml", to: "same.yaml", edit: windows, want: usual},
		"an edited stale file stays":          {from: "argocd/stale.yaml", to: "argocd/stale.yaml", edit: edited, want: gitops.Changes{Written: usual.Written}},
		"an edited file is not replaced":      {from: "changed.yaml", to: "changed.yaml", edit: edited, refused: true},
		"the user's own file is not replaced": {from: "same.yaml", to: "new.yaml", edit: func(string) string { return "" }, refused: true},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "new", "out")
			_, err := gitops.Write(dir, earlier)
			must(t, err)
			saved, users := test.edit(read(t, dir, test.from)), filepath.Join(dir, test.to)
			must(t, os.MkdirAll(filepath.Dir(users), 0o750))
			must(t, os.WriteFile(users, []byte(saved), 0o600))

			changes, err := gitops.Write(dir, later)
			if (err != nil) != test.refused || test.refused && !strings.Contains(err.Error(), test.to) {
				t.Errorf("got the error %v; want one that names the file: %t", err, test.refused)
			}
			if diff := cmp.Diff(test.want, changes); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if read(t, dir, test.to) != saved {
				t.Error("the user's file has changed")
			}
			if _, err := os.Stat(filepath.Join(dir, "argocd/stale.yaml")); (err != nil) != (len(test.want.Removed) > 0) {
				t.Errorf("the stale file: %v", err)
			}
			if strings.HasSuffix(read(t, dir, "changed.yaml"), "a: 2\n") == test.refused {
				t.Errorf("changed.yaml is %q", read(t, dir, "changed.yaml"))
			}
		})
	}
}

func TestWriteUpdatesItsFilesInEverySubdirectory(t *testing.T) {
	for _, file := range []string{gitops.ApplicationFile, gitops.NodePoolsFile, "observability/metrics-allowlist.yaml"} {
		dir := t.TempDir()
		for _, text := range []string{"a: 1\n", "a: 2\n"} {
			if _, err := gitops.Write(dir, []gitops.File{{Path: file, Text: text}}); err != nil {
				t.Errorf("writing %q to %s: %v", text, file, err)
			}
		}
		if changes, err := gitops.Write(dir, nil); err != nil || !cmp.Equal(changes.Removed, []string{file}) {
			t.Errorf("got %+v and the error %v, want %s removed", changes, err, file)
		}
	}
}

func TestWriteStaysInside(t *testing.T) {
	for link, file := range map[string]string{"argocd": "argocd/a.yaml", "a.yaml": "a.yaml", "unused": "../a.yaml"} {
		outside := t.TempDir()
		dir := filepath.Join(outside, "out")
		must(t, os.Mkdir(dir, 0o750))
		must(t, os.Symlink(filepath.Join(outside, strings.TrimPrefix(link, "argocd")), filepath.Join(dir, link)))
		_, err := gitops.Write(dir, []gitops.File{{Path: file}})
		if _, missing := os.Stat(filepath.Join(outside, "a.yaml")); err == nil || missing == nil {
			t.Errorf("%s with the link %s: got the error %v, and the file outside: %v", file, link, err, missing)
		}
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}
