package audit

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster/clustertest"
)

func TestAHiddenNamespaceOrObjectIsNeverAPass(t *testing.T) {
	t.Parallel()
	for _, rule := range rules {
		for _, s := range scenarios[rule.Name] {
			w := testCluster{Snapshot: movedCluster()}
			s.change(&w)
			whole := rule.run(newAuditContext(w.Snapshot, w.Options)).findings
			if len(whole) == 0 {
				continue
			}
			for what, partial := range clustertest.PartialViews(w.Snapshot, Kinds(v1alpha1.InfraLayoutSpec{}), whole, 2) {
				if c := rule.run(newAuditContext(partial, w.Options)); len(c.findings) == 0 && c.whyUnchecked() == "" {
					t.Errorf("without %s: %s passed %s", what, rule.Name, s.name)
				}
			}
		}
	}
}

func TestStorageNodesOfUnknownSizeAreNotAPass(t *testing.T) {
	w := testCluster{Snapshot: movedCluster()}
	for _, n := range w.NodesWhere(isWorker)[:minStorageNodes] {
		w.storageNode(n.Name)
		w.node(n.Name, func(n *corev1.Node) { n.Status.Capacity, n.Status.Allocatable = nil, nil })
	}
	if got := unchecked(w.run()); !slices.Contains(got, Undersized.Name) {
		t.Errorf("got the unchecked rules %v, want %s among them", got, Undersized.Name)
	}
}
