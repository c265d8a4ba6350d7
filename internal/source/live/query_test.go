package live

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
)

func TestCoverage(t *testing.T) {
	for name, tt := range map[string]struct {
		endpoint apiEndpoint
		statuses []queryStatus
		want     cluster.KindCoverage
	}{
		"not served":       {want: cluster.KindCoverage{Complete: true}},
		"listed":           {statuses: []queryStatus{{}}, want: cluster.KindCoverage{Complete: true}},
		"discovery failed": {endpoint: apiEndpoint{failure: "down"}, want: cluster.KindCoverage{Namespaces: sets.New[string](), Reason: "down"}},
		"forbidden":        {statuses: []queryStatus{{"", "no"}}, want: cluster.KindCoverage{Namespaces: sets.New[string](), Reason: "no"}},
		"one name of three is forbidden": {
			statuses: []queryStatus{{"a", ""}, {"b", "no"}, {"b", ""}},
			want:     cluster.KindCoverage{Namespaces: sets.New("a"), Reason: "no"},
		},
	} {
		if diff := cmp.Diff(tt.want, coverage(tt.endpoint, tt.statuses)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
