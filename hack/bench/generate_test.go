//go:build unix

package main

import (
	"path/filepath"
	"testing"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

func TestGeneratedClusterIsWhatItClaims(t *testing.T) {
	t.Chdir("../..")
	d := generate(filepath.Join(t.TempDir(), "cluster"), size{nodes: 10, pods: 100})
	decodeOnly(d.dir)
	s, err := dump.Read(t.Context(), []string{filepath.Join(d.dir, "gather")}, cluster.CoreKinds())
	if err != nil {
		t.Fatal(err)
	}
	if len(s.Nodes()) != 10 || len(s.Pods()) != 100 || len(s.NodesWhere(cluster.IsInfra)) != infraNodes ||
		len(s.Origin().Warnings) > 0 {
		t.Errorf("%d nodes, %d pods, warnings %q", len(s.Nodes()), len(s.Pods()), s.Origin().Warnings)
	}
	if size := len(toYAML([]cluster.Object{pod()})); size < 14000 || size > 16000 {
		t.Errorf("a pod is %d bytes of YAML, not about 15 KB", size)
	}
}
