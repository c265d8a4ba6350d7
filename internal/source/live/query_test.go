package live

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
)

func TestSight(t *testing.T) {
	for name, tt := range map[string]struct {
		how      served
		outcomes []outcome
		want     cluster.KindCoverage
	}{
		"not served":       {want: cluster.KindCoverage{Complete: true}},
		"listed":           {outcomes: []outcome{{}}, want: cluster.KindCoverage{Complete: true}},
		"discovery failed": {how: served{unknown: "down"}, want: cluster.KindCoverage{Namespaces: sets.New[string](), Reason: "down"}},
		"forbidden":        {outcomes: []outcome{{"", "no"}}, want: cluster.KindCoverage{Namespaces: sets.New[string](), Reason: "no"}},
		"one name of three is forbidden": {
			outcomes: []outcome{{"a", ""}, {"b", "no"}, {"b", ""}},
			want:     cluster.KindCoverage{Namespaces: sets.New("a"), Reason: "no"},
		},
	} {
		if diff := cmp.Diff(tt.want, sight(tt.how, tt.outcomes)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
