package gitops

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

type objectTemplate struct {
	ComplianceType   string
	ObjectDefinition *unstructured.Unstructured
}

// operatorTemplates returns what a rendered policy installs.
func (s *site) operatorTemplates() []objectTemplate {
	s.infra("render", "--format", "acm", "-f", "layout.yaml", "--image", "registry.example.com/oc-infra:v2", "--out", "fleet")
	text, err := os.ReadFile(filepath.Join(s.dir, "fleet", "policy.yaml"))
	s.must(err)
	var policy struct {
		Spec struct {
			Templates []struct {
				ObjectDefinition struct {
					Spec struct {
						Objects []objectTemplate `json:"object-templates"`
					}
				}
			} `json:"policy-templates"`
		}
	}
	s.must(yaml.Unmarshal(text, &policy))
	return policy.Spec.Templates[0].ObjectDefinition.Spec.Objects
}

// upgradeByPolicy makes the update that ACM's controller makes for mustonlyhave: the template's content under the live
// metadata and status. The controller calls an object compliant when that update changes nothing, so the server's
// defaults and allocated addresses must survive it.
func upgradeByPolicy(s *site) {
	ctx := s.t.Context()
	var checked []string
	for _, template := range s.operatorTemplates() {
		installed := template.ObjectDefinition.DeepCopy()
		err := s.Client.Create(ctx, installed)
		if meta.IsNoMatchError(err) { // The lab has no Prometheus operator.
			continue
		}
		s.must(err)
		if template.ComplianceType != "mustonlyhave" {
			continue
		}
		var live, updated *unstructured.Unstructured
		s.must(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			live, updated = installed.DeepCopy(), template.ObjectDefinition.DeepCopy()
			s.must(s.Client.Get(ctx, client.ObjectKeyFromObject(live), live))
			updated.Object["metadata"] = live.DeepCopy().Object["metadata"]
			return s.Client.Update(ctx, updated, client.DryRunAll, client.FieldValidation("Strict"))
		}))
		for _, o := range []*unstructured.Unstructured{live, updated} {
			delete(o.Object, "metadata")
			delete(o.Object, "status")
		}
		if diff := cmp.Diff(live, updated); diff != "" {
			s.t.Errorf("%s %s would never be compliant (-live +updated):\n%s", installed.GetKind(), installed.GetName(), diff)
		}
		checked = append(checked, installed.GetKind())
	}
	for _, kind := range []string{"CustomResourceDefinition", "Deployment", "Service", "ClusterRole", "ClusterRoleBinding"} {
		if !slices.Contains(checked, kind) {
			s.t.Errorf("an upgrade would merge the new %s with the old one", kind)
		}
	}
}
