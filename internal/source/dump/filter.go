package dump

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source/trim"
	"github.com/infranodes/oc-infra/internal/source/yamlfilter"
)

// filterObject cuts from the text of an object, or of a list of objects, what decoder.object would not look at. It reports
// whether it could tell the type of the value, and leaves the value whole if it could not.
func (d *decoder) filterObject(v yamlfilter.Value, implied metav1.TypeMeta) bool {
	word := func(key, implied string) string {
		if field, ok := v.Field(key); ok {
			return field.Word()
		}
		return implied
	}
	t := metav1.TypeMeta{APIVersion: word("apiVersion", implied.APIVersion), Kind: word("kind", implied.Kind)}
	if t.APIVersion == "" || t.Kind == "" {
		return false
	}
	if wanted := d.indexOfKind(t); wanted >= 0 {
		v.Trim(trim.For(d.kinds[wanted]), d.filterOptions(d.kinds[wanted]))
	} else if items, ok := v.Field("items"); ok && strings.HasSuffix(t.Kind, "List") {
		d.filterItems(items, itemType(t))
	}
	return true
}

func (d *decoder) filterOptions(kind cluster.Kind) yamlfilter.Options {
	switch {
	case d.mayHaveTypos: // The spelling of every key is checked on its own line, even if its value is dropped.
		return yamlfilter.Options{KeepKeys: true}
	// Replicas repeat each other. No pod may be skipped, so that a mistake in a shared value is found where it first occurs.
	case kind.GroupKind() == cluster.Pods.GroupKind() && kind.Namespace == "" && len(kind.Only) == 0:
		return yamlfilter.Options{Share: []string{"metadata", "spec", "status"}}
	}
	return yamlfilter.Options{}
}

// filterItems reports whether it could tell the type of every item.
func (d *decoder) filterItems(list yamlfilter.Value, implied metav1.TypeMeta) bool {
	known := true
	for item := range list.Items() {
		known = d.filterObject(item, implied) && known
	}
	return known
}

// indexOfKind returns the index of a type in kinds, or -1 if it was not requested. The header is never requested.
func (r *reader) indexOfKind(t metav1.TypeMeta) int {
	gk := t.GroupVersionKind().GroupKind()
	return slices.IndexFunc(r.kinds, func(k cluster.Kind) bool { return k.Kind == gk.Kind && k.Group == gk.Group && gk != headerKind })
}

// shapeOf returns nil for a type that was not requested.
func (r *reader) shapeOf(t metav1.TypeMeta) *trim.Shape {
	if wanted := r.indexOfKind(t); wanted >= 0 {
		return trim.For(r.kinds[wanted])
	}
	return nil
}
