package planner_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const storagePool = "{name: storage, purpose: Storage}"

// Each layout is planned, carried out, found to need nothing more, and reverted. The golden file has both plans.
func TestLayouts(t *testing.T) {
	t.Parallel()
	withAddons := read(t, "../../examples/cluster", "../../examples/addons")
	for name, tc := range map[string]struct {
		s      *cluster.Snapshot
		layout string
	}{
		"default":      {layout: ""},
		"nodes":        {layout: "pools: [{" + threeNodes + "}]"},
		"machine-sets": {layout: "pools: [{machineSets: [shop-7kq2m-worker-us-east-1a, shop-7kq2m-worker-us-east-1b]}]"},
		"no-execute":   {layout: "pools: [{" + threeNodes + ", taints: [{key: dedicated, value: infra, effect: NoExecute}]}]"},
		"selector":     {layout: "pools: [{" + threeNodes + "}], isolation: NodeSelector"},
		"no-isolation": {layout: "pools: [{" + threeNodes + "}], isolation: None"},
		"no-worker":    {layout: "pools: [{machines: {healthCheck: true}, workerRole: Remove}]"},
		"two-pools":    {layout: "pools: [{name: infra}, {name: edge, machines: {replicas: 2}}], components: {router: {pool: edge}}"},
		"addons":       {withAddons, "pools: [{machines: {instanceType: m6i.4xlarge}}, " + storagePool + "], components: {gitops: {}}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if tc.s == nil {
				tc.s = sample(t)
			}
			w := newWorld(t, tc.s)
			text := "# " + tc.layout + "\n" + render(mustPlan(t, w.s, bold(t, tc.layout)))
			w.run(bold(t, tc.layout))
			if steps := mustPlan(t, w.s, making(planner.Options{})).Steps(); len(steps) > 0 {
				t.Errorf("with no layout, the recorded one should win, but the plan has\n%s", outline(steps))
			}
			text += "\n# revert --all\n" + render(mustPlan(t, w.s, revertAll))
			golden(t, name, text)
			w.run(revertAll)
			sameSetup(t, tc.s, w.s)
		})
	}
}

func render(p *plan.Plan) string {
	var text strings.Builder
	text.WriteString(outline(p.Steps()))
	for _, f := range p.Findings {
		if f.Severity != finding.Info {
			fmt.Fprintf(&text, "%s %s: %s\n", f.Severity, f.Rule, f.Object)
		}
	}
	for _, note := range p.Notes {
		fmt.Fprintf(&text, "note: %s\n", note)
	}
	return text.String()
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if *update {
		must(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	must(t, err)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s is out of date; run with -update (-want +got):\n%s", path, diff)
	}
}
