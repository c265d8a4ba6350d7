package report

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// Template prints the JSON of a document through one of kubectl's template printers. It prints nothing if the template fails.
func Template(w io.Writer, printer printers.ResourcePrinter, document any) error {
	data, err := json.Marshal(document)
	if err != nil {
		return err
	}
	var object unstructured.Unstructured
	if err := json.Unmarshal(data, &object.Object); err != nil {
		return err
	}
	var text bytes.Buffer
	if path, ok := printer.(*printers.JSONPathPrinter); ok {
		err = path.Execute(&text, object.Object) // PrintObj would quote the whole document in its error.
	} else {
		err = printer.PrintObj(&object, &text)
	}
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, escapeControlsKeepingLines(text.String()))
	return err
}

// Names prints each object once, as oc get -o name does.
func Names(w io.Writer, refs []cluster.Ref) error {
	var lines strings.Builder
	seen := map[cluster.Ref]bool{}
	for _, ref := range refs {
		if ref.Kind == "" || ref.Name == "" || seen[ref] {
			continue
		}
		seen[ref] = true
		var object unstructured.Unstructured
		object.SetAPIVersion(cmp.Or(ref.APIVersion, "v1"))
		object.SetKind(ref.Kind)
		object.SetName(ref.Name)
		var line strings.Builder
		if err := (&printers.NamePrinter{}).PrintObj(&object, &line); err != nil {
			return err
		}
		lines.WriteString(escapeControls(strings.TrimSuffix(line.String(), "\n")) + "\n")
	}
	_, err := io.WriteString(w, lines.String())
	return err
}
