package cli_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/inspect"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/report"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/sampletest"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

func saveSnapshot(t *testing.T, path string, s *cluster.Snapshot, kinds []cluster.Kind) {
	t.Helper()
	var saved bytes.Buffer
	if err := errors.Join(dump.Write(&saved, s, kinds), os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, saved.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestFleetFolder(t *testing.T) {
	t.Parallel()
	dir, s := t.TempDir(), sampletest.WithInfraLabel(sampletest.Cluster(t), sampletest.WorkerA)
	_, _, stderr := outputs(t, "audit", "--fleet", dir)
	wantAll(t, stderr, "holds no snapshots")

	saveSnapshot(t, filepath.Join(dir, "east.yaml"), s, sampletest.Kinds())
	if code, _, _ := outputs(t, "audit", "--fleet", dir); code != 1 {
		t.Errorf("a fleet with an application on an infra node exits with %d, want 1", code)
	}
	saveSnapshot(t, filepath.Join(dir, "west", "dump.yaml"), sampletest.WithID(s, "west"), sampletest.Kinds())
	for _, name := range []string{"README.md", "report.HTML", ".DS_Store", "broken.yaml", "north.7z"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("{"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	members := decode[result.Fleet](t, run(t, []int{2}, "audit", "--fleet", dir, "-o", "json")).Clusters
	audited := map[string]bool{}
	for _, m := range members {
		audited[m.Source] = m.Audit != nil
	}
	if diff := cmp.Diff(map[string]bool{"broken.yaml": false, "east.yaml": true, "north.7z": false, "west": true}, audited); diff != "" {
		t.Fatalf("the sources that were audited (-want +got):\n%s", diff)
	}
	var direct strings.Builder
	want := inspect.Audit(s, inspect.Options{})
	want.Findings = inspect.CheckApplyCommands(s, nil, want.Findings)
	if err := report.JSON(&direct, want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(decode[*result.Audit](t, direct.String()), members[1].Audit); diff != "" {
		t.Errorf("a saved cluster has a different audit:\n%s", diff)
	}
}

func TestFleetFolderReadsTheKindsOfARecordedLayout(t *testing.T) {
	t.Parallel()
	layout := v1alpha1.InfraLayoutSpec{Components: map[string]v1alpha1.Component{"widget": {
		Object:       &v1alpha1.ObjectReference{APIVersion: "example.com/v1", Kind: "Widget", Name: "w"},
		SelectorPath: "spec.nodeSelector", TolerationsPath: "spec.tolerations",
	}}}
	widget := cluster.Custom("example.com", "v1", "Widget", "widgets").New()
	widget.SetName("w")
	s, dir := sampletest.Cluster(t), t.TempDir()
	n := s.Node(sampletest.WorkerA).DeepCopy()
	n.Annotations[v1alpha1.PoolAnnotation] = pool.Record{Version: 1, Layout: layout}.AnnotationFor("infra")
	saveSnapshot(t, filepath.Join(dir, "east.json"), s.With(n, widget), audit.Kinds(layout))

	components := decode[result.Fleet](t, run(t, answers, "audit", "--fleet", dir, "-o", "json")).Clusters[0].Components
	if !slices.ContainsFunc(components, func(c overview.Component) bool { return c.Object == cluster.RefOf(widget) && c.Unknown == "" }) {
		t.Errorf("the layout's custom component was not read: %+v", components)
	}
}

// The snapshot command refuses OpenShift 3, but its nodes must be recognized in that file format as in any other.
func TestOpenShift3NodesInASnapshotFile(t *testing.T) {
	t.Parallel()
	const nodes = "../source/dump/testdata/nodes-3.11.yaml"
	s, err := dump.Read(t.Context(), []string{nodes}, sampletest.Kinds())
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "old.json")
	saveSnapshot(t, path, s, sampletest.Kinds())
	wantAll(t, run(t, succeeds, "status", "--from", path), "OpenShift 3.11", "infra1.example.com")
	wantAll(t, run(t, answers, "audit", "--fleet", filepath.Dir(path)), "3.11")
}
