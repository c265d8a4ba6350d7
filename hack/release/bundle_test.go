package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/validation"
	interfaces "github.com/operator-framework/api/pkg/validation/interfaces"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/config"
	"github.com/infranodes/oc-infra/internal/install"
	"github.com/infranodes/oc-infra/internal/layout"
)

// writtenBundle returns the bundle as operator-framework's own loader reads it from the disk.
func writtenBundle(t *testing.T) *manifests.Bundle {
	o := testOptions(t)
	o.downloadURL = "https://downloads.example.com/oc-infra"
	must(t, run(t.Context(), o, io.Discard))
	return got(manifests.GetBundleFromDir(filepath.Join(o.out, "bundle")))
}

// TestBundleIsValid allows no warning either. It leaves out the deprecated validators, and the one for architectures, which
// runs docker. TestFromCatalogToBinary compares the CSV's architectures with the image's.
func TestBundleIsValid(t *testing.T) {
	validators := append(interfaces.Validators{
		validation.OperatorHubV2Validator, validation.StandardCapabilitiesValidator, validation.StandardCategoriesValidator,
		validation.ObjectValidator, validation.AlphaDeprecatedAPIsValidator, validation.GoodPracticesValidator,
	}, validation.DefaultBundleValidators...)
	problems := func(b *manifests.Bundle) (all []string) {
		for _, result := range validators.Validate(b.ObjectsToValidate()...) {
			for _, problem := range slices.Concat(result.Errors, result.Warnings) {
				all = append(all, problem.Error())
			}
		}
		return all
	}
	b := writtenBundle(t)
	for _, problem := range problems(b) {
		t.Error(problem)
	}
	b.CSV.Spec.Provider.Name = ""
	if len(problems(b)) == 0 {
		t.Error("the validators for OperatorHub did not run: they accept a bundle without a provider")
	}
}

func TestBundleHasTheRestOfTheInstall(t *testing.T) {
	var names []string
	for _, o := range writtenBundle(t).Objects {
		names = append(names, o.GetKind()+" "+o.GetNamespace()+"/"+o.GetName())
	}
	slices.Sort(names)
	want := []string{
		"ClusterRole /oc-infra", "ClusterServiceVersion /oc-infra.v1.2.3", "ConsoleCLIDownload /oc-infra",
		"CustomResourceDefinition /infralayouts.infranodes.dev", "PrometheusRule /oc-infra", "Role /prometheus-k8s",
		"RoleBinding /prometheus-k8s", "Service /oc-infra-metrics", "ServiceMonitor /oc-infra",
	}
	if diff := cmp.Diff(want, names); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// grants has a line for each rule that a subject has, in the operator's namespace or in the whole cluster.
type grants struct{ sets.Set[string] }

func (g grants) add(subject string, clusterWide bool, rules []rbacv1.PolicyRule) {
	for _, rule := range rules {
		g.Insert(fmt.Sprintf("%s, cluster-wide %t: %s", subject, clusterWide, rule.String()))
	}
}

func grantsOf(objects []*install.Object) grants {
	g, roles := grants{sets.New[string]()}, map[string][]rbacv1.PolicyRule{}
	for _, o := range objects {
		if strings.HasSuffix(o.GetKind(), "Role") {
			roles[o.GetKind()+o.GetName()] = got(convert[rbacv1.Role](o)).Rules
		}
	}
	for _, o := range objects {
		if strings.HasSuffix(o.GetKind(), "RoleBinding") {
			binding := got(convert[rbacv1.RoleBinding](o))
			for _, subject := range binding.Subjects {
				g.add(subject.Namespace+"/"+subject.Name, o.GetKind() == "ClusterRoleBinding", roles[binding.RoleRef.Kind+binding.RoleRef.Name])
			}
		}
	}
	return g
}

func TestBundleGrantsWhatConfigGrants(t *testing.T) {
	want, b := grantsOf(got(config.Install(""))), writtenBundle(t)
	granted, strategy := grantsOf(b.Objects), b.CSV.Spec.InstallStrategy.StrategySpec
	namespace := b.CSV.Annotations["operatorframework.io/suggested-namespace"]
	for _, p := range strategy.ClusterPermissions {
		granted.add(namespace+"/"+p.ServiceAccountName, true, p.Rules)
	}
	for _, p := range strategy.Permissions {
		granted.add(namespace+"/"+p.ServiceAccountName, false, p.Rules)
	}
	if diff := cmp.Diff(sets.List(want.Set), sets.List(granted.Set)); diff != "" || want.Len() == 0 {
		t.Errorf("(-config +bundle):\n%s", diff)
	}
}

func TestExamplesAreLayoutsThatChangeNothing(t *testing.T) {
	var examples []json.RawMessage
	must(t, json.Unmarshal([]byte(writtenBundle(t).CSV.Annotations["alm-examples"]), &examples))
	for _, example := range examples {
		if parsed, err := layout.Read(bytes.NewReader(example), "example"); err != nil || parsed.Spec.Mode != "Observe" {
			t.Errorf("%s: got %v", example, err)
		}
	}
}

func TestDescriptorsNameFields(t *testing.T) {
	csv := writtenBundle(t).CSV
	owned := &csv.Spec.CustomResourceDefinitions.Owned[0]
	for _, d := range owned.SpecDescriptors {
		if d.Description == "" {
			t.Errorf("%s has no description", d.Path)
		}
	}
	objects := got(config.Install(""))
	crd := objects[slices.IndexFunc(objects, func(o *install.Object) bool { return o.GetKind() == "CustomResourceDefinition" })]
	for _, path := range []string{"pools[0].size", "mode[0]"} {
		owned.SpecDescriptors[0].Path = path
		if err := (&bundle{csv: csv}).describeCRD(crd); err == nil {
			t.Errorf("a descriptor of %s was accepted", path)
		}
	}
}
