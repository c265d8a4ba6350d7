package inspect

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/rule"
)

func TestPlanAllMakesFewPlans(t *testing.T) {
	commands := [][]string{nil, {"--only", "a"}, {"--only", "b"}, {"--only", "a"}, {"--only", "c"}, {"--only", "d"}}
	for name, tt := range map[string]struct {
		culprit  string
		suspects []string
		plans    int32
	}{
		"no obstacle":     {"", nil, 1},
		"the right guess": {"b", []string{"b"}, 3},
		"a wrong guess":   {"b", []string{"c"}, 6},
		"no guess":        {"b", nil, 6},
	} {
		obstacle := func(args []string) string {
			if len(args) == 0 || slices.Contains(args, tt.culprit) {
				return tt.culprit
			}
			return ""
		}
		var plans atomic.Int32
		outcomes := planAll(commands, func(args []string) outcome {
			plans.Add(1)
			return outcome{obstacle: obstacle(args), likelyCauses: tt.suspects}
		})
		for _, args := range commands {
			if o, ok := outcomes[strings.Join(args, " ")]; !ok || o.obstacle != obstacle(args) {
				t.Errorf("%s: %q has the obstacle %q, want %q", name, args, o.obstacle, obstacle(args))
			}
		}
		if plans.Load() != tt.plans {
			t.Errorf("%s: %d plans, want %d", name, plans.Load(), tt.plans)
		}
	}
}

// A layout can accept a risk, so that its plan is not blocked. The audit must still not offer that plan as a fix.
func TestAnAcceptedDataLossIsAnObstacle(t *testing.T) {
	claim := cluster.PersistentVolumeClaims.Ref("openshift-monitoring", "prometheus-data")
	for r, want := range map[*finding.Rule]bool{
		&rule.MonitoringVolumeRecreated: true, &rule.MonitoringHistoryLost: true, &rule.EmptyDirDiscarded: true, &rule.NodeReboot: false,
	} {
		p := &plan.Plan{
			Phases:   []plan.Phase{{Steps: []plan.Step{{Object: claim}}}},
			Findings: []plan.Finding{{Finding: r.On(claim, "", nil)}},
		}
		if got := planObstacle(p, nil); (got != "") != want {
			t.Errorf("%s: got the obstacle %q, want one: %t", r.Name, got, want)
		}
	}
}
