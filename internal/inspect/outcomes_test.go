package inspect

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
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
			return outcome{obstacle: obstacle(args), suspects: tt.suspects}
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
