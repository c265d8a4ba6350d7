package machineset

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// crdSchema is the schema of the MachineSet CRD in the openshift/api module.
var crdSchema = sync.OnceValues(func() (*spec.Schema, error) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/openshift/api").Output()
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)),
		"machine/v1beta1/zz_generated.crd-manifests/0000_10_machine-api_01_machinesets-Default.crd.yaml"))
	if err != nil {
		return nil, err
	}
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct{ OpenAPIV3Schema spec.Schema }
			}
		}
	}
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return nil, err
	}
	schema := &crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	forbidUnknown(schema)
	return schema, nil
})

// forbidUnknown makes an error of the unknown fields that the API server would silently prune.
func forbidUnknown(schema *spec.Schema) {
	if len(schema.Properties) > 0 {
		schema.AdditionalProperties = &spec.SchemaOrBool{Allows: false}
	}
	for name, property := range schema.Properties {
		forbidUnknown(&property)
		schema.Properties[name] = property
	}
	if schema.Items != nil {
		forbidUnknown(schema.Items.Schema)
	}
}

// checkCRD uses the API server's OpenAPI validator. It does not run CEL rules.
func checkCRD(t *testing.T, manifest map[string]any) error {
	t.Helper()
	schema, err := crdSchema()
	must(t, err)
	return validate.AgainstSchema(schema, manifest, strfmt.Default)
}

func TestCRDCheckCanFail(t *testing.T) {
	for path, value := range map[string]any{"spec.replicas": "three", "spec.template.spec.taint": "misspelled", "spec.deletePolicy": "Largest"} {
		manifest, err := Manifest(mustClone(t, workerMachineSet(t, "aws", ""), "{}"))
		must(t, err)
		fields(manifest).set(path, value)
		if checkCRD(t, manifest) == nil {
			t.Errorf("%s: %v passed", path, value)
		}
	}
}
