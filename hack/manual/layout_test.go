package manual_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/hack/manual"
)

// schema is the part of an OpenAPI schema that the page shows.
type schema struct {
	Type, Description                         string
	Properties                                map[string]schema
	Items, AdditionalProperties               *schema
	Required, Enum                            []string
	Default                                   any
	Minimum, Maximum, MaxItems, MaxProperties int
}

// TestLayoutPage keeps a table in docs/layout.md for each object in the CRD.
func TestLayoutPage(t *testing.T) {
	text, err := os.ReadFile(root + "/config/crd/infranodes.dev_infralayouts.yaml")
	must(t, err)
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct{ OpenAPIV3Schema schema }
			}
		}
	}
	must(t, yaml.Unmarshal(text, &crd))
	top := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties
	tables := fieldTables("spec", top["spec"]) + fieldTables("status", top["status"])
	manual.Load(t, root, "docs/layout.md").CheckGenerated(t, tables, *update)
}

// kubernetesTypes names the fields whose type comes from Kubernetes, which documents it.
var kubernetesTypes = map[string]string{"taints": "Taint", "selector": "LabelSelector", "conditions": "Condition"}

// fieldTables returns the table of an object's fields, followed by the tables of the objects in it.
func fieldTables(path string, object schema) string {
	table, nested := fmt.Sprintf("## %s\n\n| Field | Type | Description |\n|---|---|---|\n", path), ""
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field := object.Properties[name]
		prefix, element := "", field
		if field.Items != nil {
			prefix, element = "list of ", *field.Items
		} else if field.AdditionalProperties != nil {
			prefix, element = "map of ", *field.AdditionalProperties
		}
		kind := element.Type
		switch {
		case kubernetesTypes[name] != "":
			kind = kubernetesTypes[name]
		case len(element.Properties) > 0:
			kind = fmt.Sprintf("[object](#%s)", anchorOf(path+"."+name))
			nested += fieldTables(path+"."+name, element)
		case len(element.Enum) > 0:
			kind = "`" + strings.Join(element.Enum, "`, `") + "`"
		case kind == "":
			kind = "quantity"
		}
		facts := append([]string{prefix + kind}, constraints(field, slices.Contains(object.Required, name))...)
		table += fmt.Sprintf("| `%s` | %s | %s |\n", name, strings.Join(facts, "; "), strings.Join(strings.Fields(field.Description), " "))
	}
	return table + "\n" + nested
}

func constraints(field schema, required bool) []string {
	var facts []string
	if required {
		facts = append(facts, "required")
	}
	if field.Default != nil {
		facts = append(facts, fmt.Sprintf("default `%v`", field.Default))
	}
	if field.Maximum > 0 {
		facts = append(facts, fmt.Sprintf("%d to %d", field.Minimum, field.Maximum))
	}
	if limit := max(field.MaxItems, field.MaxProperties); limit > 0 {
		facts = append(facts, fmt.Sprintf("at most %d", limit))
	}
	return facts
}
