package inspect_test

import (
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/inspect"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/sampletest"
)

func TestApplyIsOfferedOnlyIfItsPlanResolvesTheFinding(t *testing.T) {
	s := sampletest.Cluster(t)
	paused := pool.ConfigPool(s, "worker").DeepCopy()
	paused.Spec.Paused = true
	twoMachines := &v1alpha1.InfraLayoutSpec{Pools: []v1alpha1.Pool{{Machines: &v1alpha1.Machines{Replicas: new(int32(2))}}}}
	for _, tc := range []struct {
		s          *cluster.Snapshot
		layout     *v1alpha1.InfraLayoutSpec
		args, says string
	}{
		{s, nil, "--until nodes", ""},
		{s, nil, "--only registry", ""},
		{s, nil, "--only monitoring/user-workload", "loses data"},
		{s.With(paused), nil, "--until nodes", "blocked by cluster-not-settled"},
		{s, twoMachines, "--until nodes", "would not resolve"},
		{s, nil, "--only missing", "No plan can be made"},
	} {
		fix := finding.Resolve("Apply.", finding.Command(strings.Fields("oc infra apply "+tc.args)...))
		f := audit.TooFewInfraNodes.On(cluster.Infrastructures.Ref("", "cluster"), "", fix)
		got := inspect.CheckApplyCommands(tc.s, tc.layout, []finding.Finding{f})[0].Fixes[0]
		if (got.Command != nil) != (tc.says == "") || !strings.Contains(got.Summary, tc.says) {
			t.Errorf("%s: got %+v, want a command only without the obstacle %q", tc.args, got, tc.says)
		}
	}
}
