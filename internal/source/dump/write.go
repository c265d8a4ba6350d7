package dump

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/layout"
	"github.com/infranodes/oc-infra/internal/source"
	"github.com/infranodes/oc-infra/internal/source/trim"
)

// Write saves a Snapshot that was read with these kinds. It keeps the fields that plans and audits use, including the fields
// of the layouts' custom components. The file is a JSON List with one item on each line, starting with the header. A List is
// used because a truncated List fails to parse, whereas a truncated stream of documents could look complete.
func Write(w io.Writer, s *cluster.Snapshot, kinds []cluster.Kind, layouts ...v1alpha1.InfraLayoutSpec) error {
	kinds = source.MergeKinds(kinds)
	out := bufio.NewWriter(w)
	writeItem := func(prefix string, value any) error {
		data, err := json.Marshal(value)
		if err == nil {
			_, err = fmt.Fprintf(out, "%s\n%s", prefix, data)
		}
		return err
	}
	if err := writeItem(`{"apiVersion":"v1","kind":"List","items":[`, newHeader(s.Origin(), kinds)); err != nil {
		return err
	}
	for _, kind := range kinds {
		for _, o := range s.Objects(kind) {
			saved, err := trim.ForSnapshotFile(kind, o, customFields(cluster.RefOf(o), layouts)...)
			if err != nil {
				return err
			}
			if err := writeItem(",", saved); err != nil {
				return err
			}
		}
	}
	_, _ = out.WriteString("\n]}\n") // Flush returns any error.
	return out.Flush()
}

// customFields returns the paths that the layouts' custom components name in an object.
func customFields(ref cluster.Ref, layouts []v1alpha1.InfraLayoutSpec) [][]string {
	var paths [][]string
	for _, spec := range layouts {
		for _, c := range spec.Components {
			if c.Object == nil || cluster.Ref(*c.Object).GroupKind() != ref.GroupKind() || cluster.Ref(*c.Object).Path() != ref.Path() {
				continue
			}
			paths = append(paths, layout.FieldKeys(c.SelectorPath), layout.FieldKeys(c.TolerationsPath))
		}
	}
	return paths
}
