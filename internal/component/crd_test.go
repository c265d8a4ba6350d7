package component

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/infranodes/oc-infra/internal/cluster"
)

type crds map[schema.GroupVersionKind]*spec.Schema

type validation struct{ OpenAPIV3Schema *spec.Schema }

func readCRDs(t *testing.T, paths ...string) crds {
	t.Helper()
	all := crds{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		var crd struct {
			Spec struct {
				Group    string
				Names    struct{ Kind string }
				Versions []struct {
					Name   string
					Served bool
					Schema validation
				}
				// Validation is where apiextensions.k8s.io/v1beta1 has one schema for all versions.
				Validation validation
			}
		}
		must(t, yaml.Unmarshal(text, &crd))
		for _, v := range crd.Spec.Versions {
			s := v.Schema.OpenAPIV3Schema
			if s == nil {
				s = crd.Spec.Validation.OpenAPIV3Schema
			}
			if s != nil && v.Served {
				forbidUnknown(s)
				s.SetProperty("metadata", spec.Schema{}) // The server never prunes it, whatever the schema says.
				all[schema.GroupVersionKind{Group: crd.Spec.Group, Version: v.Name, Kind: crd.Spec.Names.Kind}] = s
			}
		}
	}
	return all
}

// forbidUnknown turns what the server would prune into an error.
func forbidUnknown(s *spec.Schema) {
	if keeps, _ := s.Extensions.GetBool("x-kubernetes-preserve-unknown-fields"); len(s.Properties) > 0 && !keeps {
		s.AdditionalProperties = &spec.SchemaOrBool{Allows: false}
	}
	for name, property := range s.Properties {
		forbidUnknown(&property)
		s.Properties[name] = property
	}
	if s.Items != nil {
		forbidUnknown(s.Items.Schema)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		forbidUnknown(s.AdditionalProperties.Schema)
	}
}

// newErrors returns the problems that an edit adds: hand-written objects often have some of their own.
func newErrors(s *spec.Schema, before, after map[string]any) []string {
	problems := func(object map[string]any) sets.Set[string] {
		found := sets.New[string]()
		for _, err := range validate.NewSchemaValidator(s, nil, "", strfmt.Default).Validate(object).Errors {
			found.Insert(err.Error())
		}
		return found
	}
	return sets.List(problems(after).Difference(problems(before)))
}

// check moves every instance whose CRD is known, and returns their kinds.
func (all crds) check(t *testing.T, s *cluster.Snapshot) sets.Set[string] {
	t.Helper()
	checked := sets.New[string]()
	for _, in := range Instances(s, nil) {
		if in.WhyIncomplete != "" || all[in.Object.GetObjectKind().GroupVersionKind()] == nil {
			continue
		}
		checked.Insert(in.Kind.Kind)
		m := move(t, s, in, infra)
		if problems := newErrors(all[in.Object.GetObjectKind().GroupVersionKind()], m.Before, m.After); len(problems) > 0 {
			t.Errorf("%s: %q", in.Name, problems)
		}
		for _, change := range m.Changed {
			unstructured.RemoveNestedField(m.Before, change.Field.Path...)
			unstructured.RemoveNestedField(m.After, change.Field.Path...)
		}
		if diff := cmp.Diff(leaves(m.Before["spec"], ""), leaves(m.After["spec"], "")); diff != "" {
			t.Errorf("%s: other fields changed:\n%s", in.Name, diff)
		}
	}
	return checked
}

func leaves(value any, path string) map[string]any {
	found := map[string]any{}
	m, ok := value.(map[string]any)
	if !ok && value != nil {
		found[path] = value
	}
	for key, child := range m {
		for path, leaf := range leaves(child, path+"."+key) {
			found[path] = leaf
		}
	}
	return found
}

func TestPlatformCRDs(t *testing.T) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/openshift/api").Output()
	must(t, err)
	var paths []string
	for group, names := range map[string][]string{"operator": {"ingresscontrollers", "dnses"}, "imageregistry": {"configs", "imagepruners"}} {
		for _, name := range names {
			found, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(dir)), group, "v1/zz_generated.crd-manifests/*_"+name+"*.yaml"))
			paths = append(paths, slices.DeleteFunc(found, func(path string) bool { return strings.Contains(path, "NoUpgrade") || strings.Contains(path, "OKD") })...)
		}
	}
	all := readCRDs(t, paths...)
	if got := sets.List(all.check(t, sample(t))); len(got) != 4 {
		t.Errorf("checked only %v", got)
	}
	misspelled := map[string]any{"spec": map[string]any{"nodePlacement": map[string]any{"toleration": []any{}}}}
	if len(newErrors(all[dnses.GroupVersionKind], map[string]any{}, misspelled)) == 0 {
		t.Error("an unknown field passes")
	}
}

func TestCorpusCRDs(t *testing.T) {
	all := readCRDs(t, slices.DeleteFunc(corpus(t, "crds/*"), func(path string) bool {
		return strings.HasPrefix(filepath.Base(path), "policy.") || strings.HasPrefix(filepath.Base(path), "cluster.")
	})...)
	checked := all.check(t, addOns(t))
	for _, visualization := range []string{"{type: ocp-console}", "{type: kibana}"} {
		all.check(t, completeSnapshot(t, "4.14", aLogging+"spec: {visualization: "+visualization+"}"))
	}
	for _, path := range corpus(t, "objects/*") {
		if strings.HasPrefix(filepath.Base(path), "clusterlogforwarder") && !strings.Contains(path, "telco") {
			continue // Logging 5's forwarder has no placement.
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := read(t, path).With(release("4.17.0")).With(objects(t, "v1 ConfigMap "+odfNamespace+"/"+rookConfigName)...)
			for _, o := range objectsOf(s, storageClusters) { // The form that edits the StorageCluster.
				must(t, unstructured.SetNestedField(o.Object, "4.17.0", "status", "version"))
			}
			kinds := all.check(t, s)
			if len(kinds) == 0 {
				t.Error("it is no instance")
			}
			checked = checked.Union(kinds)
		})
	}
	for _, kind := range Kinds(nil) {
		if all[kind.GroupVersionKind] != nil && !checked.Has(kind.Kind) {
			t.Errorf("no %s was checked", kind.Kind)
		}
	}
}
