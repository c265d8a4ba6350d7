package trim

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/redact"
)

// configReasonAnnotation is the Node annotation in which the machine config daemon says why it has failed.
const configReasonAnnotation = "machineconfiguration.openshift.io/reason"

// redactMessages hides credentials in an object's status messages. An operator that rejects its configuration may quote that
// configuration in a message, which oc-infra then repeats in findings, events and logs.
func redactMessages(o cluster.Object) {
	if u, ok := o.(*unstructured.Unstructured); ok {
		redactJSON(u.Object["status"])
		return
	}
	redactStruct(reflect.ValueOf(o).Elem().FieldByName("Status"), "status")
	if annotations := o.GetAnnotations(); annotations[configReasonAnnotation] != "" {
		annotations[configReasonAnnotation] = redact.MaskText(annotations[configReasonAnnotation])
	}
}

// isMessage reports whether a field, given by its JSON name, holds a message. Some operators put a whole error in "reason".
func isMessage(name string) bool {
	return name == "message" || name == "reason" || strings.HasSuffix(name, "Message")
}

func redactJSON(value any) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			redactJSON(item)
		}
	case map[string]any:
		for key, field := range v {
			if text, ok := field.(string); ok && isMessage(key) {
				v[key] = redact.MaskText(text)
			} else {
				redactJSON(field)
			}
		}
	}
}

// redactStruct hides credentials in the messages inside a typed value. fieldName is the JSON name of the field that holds
// the value, or "" for a list item.
func redactStruct(v reflect.Value, fieldName string) {
	switch v.Kind() {
	case reflect.String:
		if isMessage(fieldName) && v.CanSet() {
			v.SetString(redact.MaskText(v.String()))
		}
	case reflect.Pointer:
		redactStruct(v.Elem(), fieldName)
	case reflect.Slice:
		for i := range v.Len() {
			redactStruct(v.Index(i), "")
		}
	case reflect.Struct:
		for i, name := range jsonNames(v.Type()) {
			if name != "" || v.Type().Field(i).Anonymous {
				redactStruct(v.Field(i), name)
			}
		}
	}
}
