package machineset

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
)

func TestCorpus(t *testing.T) {
	root := os.Getenv("OC_INFRA_CORPUS")
	if root == "" {
		t.Skip("set OC_INFRA_CORPUS to clone real MachineSets")
	}
	accepted, refused := 0, 0
	must(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.Contains("/"+path, "/machinesets/") {
			return err
		}
		want := ""
		if strings.Contains(path, "insights") {
			want = "masks"
		} else if strings.Contains(path, "aws-ocs-workers") {
			want = `placeholder "CLUSTERID"`
		}
		for _, source := range readSets(t, filepath.Join(root, path)) {
			switch got := WhyNotCloneable(snapshotWith(source), source); {
			case want == "" && got == "":
				accepted++
				t.Run(source.Name, func(t *testing.T) { checkClone(t, source) })
			case want != "" && strings.Contains(got, want):
				refused++
			default:
				t.Errorf("%s: WhyNotCloneable = %q, want %q", path, got, want)
			}
		}
		return nil
	}))
	t.Logf("%d MachineSets cloned, %d refused", accepted, refused)
	if accepted == 0 {
		t.Error("the corpus has no MachineSet to clone")
	}
}

func checkClone(t *testing.T, source *machinev1.MachineSet) {
	o := options(v1alpha1.Size{})
	o.Name = CloneName(source, "infra")
	set, warnings, err := Clone(source, o)
	must(t, err)
	t.Logf("%s in %q, %s %q", set.Name, Zone(snapshotWith(source), set), DescribeSize(SizeOf(set)), warnings)
	manifest, err := Manifest(set)
	must(t, err)
	must(t, checkCRD(t, manifest))
	if diff := cmp.Diff(specOf(t, source), fields(manifest).get("spec.template.spec.providerSpec.value")); diff != "" {
		t.Errorf("providerSpec changed:\n%s", diff)
	}
	selector := labels.SelectorFromSet(set.Spec.Selector.MatchLabels)
	if !selector.Matches(labels.Set(set.Spec.Template.Labels)) || selector.Matches(labels.Set(source.Spec.Template.Labels)) {
		t.Errorf("the selector %s must match the clone's machines and not the source's", selector)
	}
	if labels.SelectorFromSet(source.Spec.Selector.MatchLabels).Matches(labels.Set(set.Spec.Template.Labels)) {
		t.Error("the source would claim the clone's machines")
	}
}

func readSets(t *testing.T, path string) []*machinev1.MachineSet {
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	var sets []*machinev1.MachineSet
	for decoder := yaml.NewYAMLOrJSONDecoder(file, 4096); ; {
		var document struct {
			machinev1.MachineSet
			Items []*machinev1.MachineSet
		}
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return sets
		}
		must(t, err)
		sets = append(sets, document.Items...)
		if document.Kind == cluster.MachineSets.Kind {
			sets = append(sets, &document.MachineSet)
		}
	}
}
