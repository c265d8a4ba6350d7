package planner_test

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/internal/planner"
)

func TestARiskInADeferredPhaseDoesNotHideTheSameRiskInAPhaseThatRuns(t *testing.T) {
	t.Parallel()
	shared := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"schedule": "@daily"}}}
	shared.SetAPIVersion("imageregistry.operator.openshift.io/v1")
	shared.SetKind("ImagePruner")
	shared.SetName("shared")
	shared.SetAnnotations(map[string]string{"argocd.argoproj.io/tracking-id": "cluster-config"})
	const object = "object: {apiVersion: imageregistry.operator.openshift.io/v1, kind: ImagePruner, name: shared}"
	layout := spec(t, "components: {"+
		"first: {"+object+", selectorPath: spec.first.nodeSelector, tolerationsPath: spec.first.tolerations}, "+
		"second: {"+object+", selectorPath: spec.second.nodeSelector, tolerationsPath: spec.second.tolerations}}")
	for _, only := range []string{"first", "second"} {
		p := mustPlan(t, sample(t).With(shared), making(planner.Options{Layout: layout, Only: []string{only}}))
		if got := blockers(p); !slices.Equal(got, []string{"gitops-owned"}) {
			t.Errorf("with --only %s, the blockers are %v, want gitops-owned", only, got)
		}
	}
}
