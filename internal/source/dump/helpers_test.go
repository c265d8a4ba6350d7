package dump

import (
	"os"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/infranodes/oc-infra/internal/cluster"
)

var (
	ingressControllers = cluster.Custom("operator.openshift.io", "v1", "IngressController", "ingresscontrollers").In("openshift-ingress-operator")
	monitoringConfig   = cluster.ConfigMaps.Named(types.NamespacedName{Namespace: "openshift-monitoring", Name: "cluster-monitoring-config"})
	testKinds          = append(cluster.CoreKinds(), ingressControllers, monitoringConfig)
)

func mustRead(t testing.TB, paths ...string) *cluster.Snapshot {
	t.Helper()
	s, err := Read(t.Context(), paths, testKinds)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// write makes a directory with these files.
func write(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func writeOne(t *testing.T, text string) string {
	t.Helper()
	return filepath.Join(write(t, map[string]string{"in.yaml": text}), "in.yaml")
}

type coverageCase struct {
	kind      cluster.Kind
	namespace string
	seen      bool
}

func checkCoverage(t *testing.T, s *cluster.Snapshot, cases []coverageCase) {
	t.Helper()
	for _, c := range cases {
		if reason := s.WhyIncomplete(c.kind, c.namespace); (reason == "") != c.seen {
			t.Errorf("%s in %q: seen should be %t; reason %q", c.kind.Resource, c.namespace, c.seen, reason)
		}
	}
}
