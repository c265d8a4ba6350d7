package audit

import (
	"testing"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster/clustertest"
)

func TestAHiddenNamespaceOrObjectIsNeverAPass(t *testing.T) {
	t.Parallel()
	for _, rule := range Rules() {
		for _, s := range scenarios[rule.Name] {
			w := world{Snapshot: sound()}
			s.change(&w)
			whole := of(w.run(), rule.Name)
			if len(whole) == 0 {
				continue
			}
			for what, partial := range clustertest.PartialViews(w.Snapshot, Kinds(v1alpha1.InfraLayoutSpec{}), whole, 4) {
				if got := Run(partial, w.Options); len(of(got, rule.Name)) == 0 && !clustertest.Accounts(whole[0], nil, got.Unchecked) {
					t.Errorf("without %s: %s passed %s", what, rule.Name, s.name)
				}
			}
		}
	}
}
