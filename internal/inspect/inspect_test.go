package inspect_test

import (
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/inspect"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/sampletest"
)

func TestRecordedExemptionsApplyUnlessALayoutIsGiven(t *testing.T) {
	s := sampletest.WithInfraLabel(sampletest.Cluster(t), sampletest.WorkerA)
	annotated := func(text string) *cluster.Snapshot {
		n := s.Node(sampletest.WorkerA).DeepCopy()
		n.Annotations[v1alpha1.PoolAnnotation] = text
		return s.With(n)
	}
	layout := v1alpha1.InfraLayoutSpec{ExemptWorkloads: []v1alpha1.ExemptWorkload{{Namespace: "shop"}}}
	recorded := annotated(pool.Record{Version: 1, Layout: layout}.AnnotationFor("infra"))

	if a := inspect.Audit(recorded, inspect.Options{}); *a.Subscription.BillableNodes != 5 {
		t.Errorf("with the record, %d nodes are billable, want 5", *a.Subscription.BillableNodes)
	}
	if a := inspect.Audit(recorded, inspect.Options{Layout: &v1alpha1.InfraLayoutSpec{}}); *a.Subscription.BillableNodes != 6 {
		t.Errorf("with a layout, %d nodes are billable, want 6", *a.Subscription.BillableNodes)
	}
	if a := inspect.Audit(annotated("{"), inspect.Options{}); len(a.Warnings) != 1 || !strings.Contains(a.Warnings[0], "damaged") {
		t.Errorf("a damaged record gives the warnings %q", a.Warnings)
	}
}
