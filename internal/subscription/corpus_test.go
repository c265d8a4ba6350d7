package subscription

import (
	"os"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

func read(t testing.TB, path string) *cluster.Snapshot {
	t.Helper()
	s, err := dump.Read(t.Context(), []string{path}, append(cluster.CoreKinds(), component.Subscriptions))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// These clusters are fresh installations, so they run only OpenShift itself.
func TestCorpusIsPlatform(t *testing.T) {
	root := os.Getenv("OC_INFRA_CORPUS")
	if root == "" {
		t.Skip("set OC_INFRA_CORPUS to test against real dumps")
	}
	for _, name := range []string{"must-gather-4.8-aws", "must-gather-4.9-metal", "must-gather-4.18-gcp", "resourcewatch-okd-4.12-gcp"} {
		t.Run(name, func(t *testing.T) {
			s := read(t, filepath.Join(root, "dumps", name))
			pods := cluster.List[*corev1.Pod](s, cluster.Pods)
			if len(pods) < 200 {
				t.Fatalf("read only %d pods", len(pods))
			}
			full, podsOnly := NewClassifier(s, nil), NewClassifier(cluster.New(cluster.Origin{}), nil)
			for _, pod := range pods {
				results := map[string]Classification{"pod": full.Pod(pod), "pod alone": podsOnly.Pod(pod)}
				if w, ok := s.Workload(s.Owner(pod)); ok {
					results["workload"] = full.Workload(w)
				}
				for from, v := range results {
					if v.Class != Platform {
						t.Errorf("%s, from the %s: %v", cluster.RefOf(pod), from, v)
					}
				}
			}
		})
	}
}
