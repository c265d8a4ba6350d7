package install

import (
	"testing"

	"github.com/infranodes/oc-infra/api/v1alpha1"
)

func TestBadInput(t *testing.T) {
	for _, c := range []struct{ image, url string }{
		{"docker://registry.example.com/oc-infra", ""},
		{"oc-infra :v1", ""},
		{"oc-infra", "http://example.com/oc-infra"},
		{"oc-infra", "HTTPS://example.com/oc-infra"}, // The CRD's pattern is in lower case.
		{"oc-infra", "https://"},
		{"oc-infra", "https://alice:secret@example.com/oc-infra"},
	} {
		if _, err := Manifests(c.image, c.url); err == nil {
			t.Errorf("the image %q and the URL %q were accepted", c.image, c.url)
		}
	}
}

func TestOnlyTheOriginalIsOurs(t *testing.T) {
	objects, err := Manifests("oc-infra", "https://example.com/oc-infra")
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range objects {
		renamed, released := o.DeepCopy(), o.DeepCopy()
		renamed.SetName("copy")
		released.SetLabels(map[string]string{v1alpha1.CreatedLabel: "false"})
		if !isOurs(o) || isOurs(renamed) || isOurs(released) {
			t.Errorf("%s: ours is %t, for a copy %t, and without the label %t", Name(o), isOurs(o), isOurs(renamed), isOurs(released))
		}
	}
}
