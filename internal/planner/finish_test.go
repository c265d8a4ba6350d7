package planner_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/sampletest"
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

func TestUnreadMachineSetsAreNotTakenForDeleted(t *testing.T) {
	t.Parallel()
	s := sample(t)
	recorded := pool.Record{Version: 1, Layout: *spec(t, "pools: [{name: infra, machineSets: [made-by-hand]}]")}
	s = changeNodes(s, func(n *corev1.Node) { n.Annotations[v1alpha1.PoolAnnotation] = recorded.AnnotationFor("infra") }, sampletest.WorkerA)
	_, err := planner.Make(sampletest.WithForbidden(s, cluster.MachineSets), planner.Options{})
	if err == nil || !strings.Contains(err.Error(), "listing machinesets is forbidden") {
		t.Errorf("got %v, want an error that says why the MachineSet was not found", err)
	}
}
