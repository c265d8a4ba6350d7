package forecast_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

// A real cluster rolls its healthy workloads at every upgrade, so the forecast must find that each of them can roll.
func TestRealWorkloadsCanRoll(t *testing.T) {
	corpus := os.Getenv("OC_INFRA_CORPUS")
	if corpus == "" {
		t.Skip("OC_INFRA_CORPUS is not set")
	}
	for _, name := range []string{"must-gather-4.18-gcp", "must-gather-4.8-aws", "must-gather-4.9-metal"} {
		t.Run(name, func(t *testing.T) {
			s, err := dump.Read(t.Context(), []string{filepath.Join(corpus, "dumps", name)}, cluster.CoreKinds())
			if err != nil {
				t.Fatal(err)
			}
			rolled := 0
			for _, o := range slices.Concat(s.Objects(cluster.Deployments), s.Objects(cluster.StatefulSets)) {
				w := workload(o).Copy()
				if !w.RolledOut() {
					continue
				}
				w.Template.Labels["example.com/revision"] = "next"
				if r := forecast.New(s).Roll(w)[0]; r.Placed < r.Pods || r.Uncertain {
					t.Errorf("%+v", r)
				}
				rolled++
			}
			if t.Logf("rolled %d workloads", rolled); rolled == 0 {
				t.Error("found no workload")
			}
		})
	}
}
