package gitops_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/gitops"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
)

// lab/gitops syncs the files of a revert with Argo CD's engine.
func TestRevertFiles(t *testing.T) {
	before := patched(t, sample(t), aRegistry+", metadata: {name: cluster}, spec: {tolerations: [{key: mine, operator: Exists}]}")
	p, out := render(t, before, nil)
	for name, keepsRecords := range map[string]bool{"with undo records": true, "as the first release rendered them": false} {
		t.Run(name, func(t *testing.T) {
			s := p.After
			for _, o := range build(t, out) {
				if s = merge(t, s, o); !keepsRecords {
					stripped, _ := s.Get(cluster.RefOf(o)).DeepCopyObject().(cluster.Object)
					annotations := stripped.GetAnnotations()
					delete(annotations, v1alpha1.UndoAnnotation)
					stripped.SetAnnotations(annotations)
					s = s.With(stripped)
				}
			}
			direct, err := planner.Revert(s, planner.RevertOptions{})
			must(t, err)
			if !slices.ContainsFunc(direct.Blockers(), func(f plan.Finding) bool { return strings.Contains(f.Fix.String(), "render --revert") }) {
				t.Errorf("revert does not point to render --revert: %+v", direct.Findings)
			}

			undo, err := planner.Revert(s, planner.RevertOptions{ForGit: true})
			must(t, err)
			files, err := gitops.Revert(undo)
			must(t, err)
			if undo.Blocked() || (len(undo.Notes) == 0) != keepsRecords {
				t.Errorf("got the blockers %v and the notes %q", undo.Blockers(), undo.Notes)
			}
			objects := build(t, files)
			for _, o := range objects {
				if content, _ := o.MarshalJSON(); strings.Contains(string(content), cluster.InfraRole) || o.GetKind() == cluster.MachineSets.Kind {
					t.Errorf("the files still have %s", content)
				}
				if o.GetKind() == "Config" {
					got, _, _ := unstructured.NestedSlice(o.Object, "spec", "tolerations")
					if diff := cmp.Diff([]any{map[string]any{"key": "mine", "operator": "Exists"}}, got); diff != "" {
						t.Errorf("the registry's tolerations (-want +got):\n%s", diff)
					}
				}
			}
			if len(objects) != 6 {
				t.Errorf("got %d objects, want DNS, the router, the registry, its pruner and two ConfigMaps", len(objects))
			}
		})
	}
}
