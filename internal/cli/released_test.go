package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/internal/approval"
	"github.com/infranodes/oc-infra/internal/gitops"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// The first release wrote every file in this directory, for the sample cluster. They stand for the files that users
// keep, and are never regenerated.
const releasedFiles = "testdata/released/"

func TestReleasedSnapshotAndLayoutOpen(t *testing.T) {
	t.Parallel()
	p := planOf(t, succeeds, "--from", releasedFiles+"snapshot.json.gz", "-f", releasedFiles+"layout.yaml")
	if len(p.Pools) != 1 || p.Pools[0].NewNodes != 3 || len(stepsOn(p, "ConfigMap")) != 2 || len(p.Warnings) > 0 {
		t.Errorf("got the pools %+v, %d steps and the warnings %q", p.Pools, len(p.Steps), p.Warnings)
	}
}

func TestReleasedPlanOpens(t *testing.T) {
	t.Parallel()
	file, err := approval.Parse([]byte(read(t, releasedFiles+"plan.json")))
	if err != nil || len(file.Writes) != 1 || file.Writes[0].Object.Kind != "DNS" || file.Options().Until != "agents" {
		t.Errorf("got %+v and the error %v", file, err)
	}
}

// Nothing reads a run record but users' scripts, so each of its keys must still be written, with the same type.
func TestReleasedRunRecordsKeepTheirKeys(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"record-done.json", "record-refused.json"} {
		text := read(t, releasedFiles+name)
		again, err := json.Marshal(decode[runrecord.Record](t, text))
		if err != nil {
			t.Fatal(err)
		}
		wantKept(t, name, decode[any](t, text), decode[any](t, string(again)))
	}
}

// wantKept fails if got lacks any part of a JSON value.
func wantKept(t *testing.T, path string, want, got any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for key, value := range want {
			wantKept(t, path+"."+key, value, fields[key])
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			t.Fatalf("%s has %d items, want %d", path, len(items), len(want))
		}
		for i, item := range want {
			wantKept(t, path+"[]", item, items[i])
		}
	default:
		if got != want {
			t.Errorf("%s is %v, want %v", path, got, want)
		}
	}
}

func TestReleasedRenderStampsAreRecognised(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "infra")
	if err := os.CopyFS(dir, os.DirFS(releasedFiles+"render")); err != nil {
		t.Fatal(err)
	}
	changes, err := gitops.Write(dir, []gitops.File{{Path: "kustomization.yaml", Text: "resources: []\n"}})
	if err != nil || len(changes.Written) != 1 || strings.Join(changes.Removed, " ") != "010_dns_default.yaml argocd/application.yaml" {
		t.Errorf("got %+v and the error %v", changes, err)
	}
}
