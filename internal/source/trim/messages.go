package trim

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/redact"
)

// configReasonAnnotation is where the machine config daemon says why it has failed on a node.
const configReasonAnnotation = "machineconfiguration.openshift.io/reason"

// redactMessages hides credentials in an object's status messages. An operator that rejects its configuration may quote it,
// and oc-infra repeats such messages in findings, events and logs.
func redactMessages(o cluster.Object) {
	if u, ok := o.(*unstructured.Unstructured); ok {
		redactJSON(u.Object["status"])
		return
	}
	redactStruct(reflect.ValueOf(o).Elem().FieldByName("Status"), false)
	if annotations := o.GetAnnotations(); annotations[configReasonAnnotation] != "" {
		annotations[configReasonAnnotation] = redact.Text(annotations[configReasonAnnotation])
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
				v[key] = redact.Text(text)
			} else {
				redactJSON(field)
			}
		}
	}
}

func redactStruct(v reflect.Value, message bool) {
	switch v.Kind() {
	case reflect.String:
		if message && v.CanSet() {
			v.SetString(redact.Text(v.String()))
		}
	case reflect.Pointer:
		redactStruct(v.Elem(), message)
	case reflect.Slice:
		for i := range v.Len() {
			redactStruct(v.Index(i), false)
		}
	case reflect.Struct:
		for i, name := range jsonNames(v.Type()) {
			if name != "" || v.Type().Field(i).Anonymous {
				redactStruct(v.Field(i), isMessage(name))
			}
		}
	}
}
