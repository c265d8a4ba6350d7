package dump

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source/trim"
	"github.com/infranodes/oc-infra/internal/source/yamlfilter"
)

// filterObject cuts the fields that decoder.object would drop from the text of an object, or of a list of objects. If it
// cannot tell the type of the value, it cuts nothing and returns false.
func (d *decoder) filterObject(v yamlfilter.Value, implied metav1.TypeMeta) bool {
	fieldOr := func(key, fallback string) string {
		if field, ok := v.Field(key); ok {
			return field.PlainScalar()
		}
		return fallback
	}
	t := metav1.TypeMeta{APIVersion: fieldOr("apiVersion", implied.APIVersion), Kind: fieldOr("kind", implied.Kind)}
	if t.APIVersion == "" || t.Kind == "" {
		return false
	}
	if kindIndex := d.indexOfKind(t); kindIndex >= 0 {
		v.Trim(trim.For(d.kinds[kindIndex]), d.filterOptions(d.kinds[kindIndex]))
	} else if items, ok := v.Field("items"); ok && strings.HasSuffix(t.Kind, "List") {
		d.filterItems(items, itemType(t))
	}
	return true
}

func (d *decoder) filterOptions(kind cluster.Kind) yamlfilter.Options {
	switch {
	case d.mayBeHandWritten:
		// Keep the keys of dropped fields, so that their spelling can be checked.
		return yamlfilter.Options{KeepKeys: true}
	case kind.GroupKind() == cluster.Pods.GroupKind() && kind.Namespace == "" && len(kind.OnlyObjects) == 0:
		// The pods of one workload have many equal fields, which are parsed once and then repeated as YAML aliases. An alias has
		// the line number of the first pod, so an error would give the wrong line if that pod were skipped. Every pod is
		// decoded here, so the first one reports the error.
		return yamlfilter.Options{AliasRepeatsIn: []string{"metadata", "spec", "status"}}
	}
	return yamlfilter.Options{}
}

// filterItems calls filterObject for each item of a list, and reports whether it could tell the type of every item.
func (d *decoder) filterItems(list yamlfilter.Value, implied metav1.TypeMeta) bool {
	known := true
	for item := range list.Items() {
		known = d.filterObject(item, implied) && known
	}
	return known
}

// indexOfKind returns the index of a type in r.kinds, or -1 if the type was not requested or is the snapshot header.
func (r *reader) indexOfKind(t metav1.TypeMeta) int {
	gk := t.GroupVersionKind().GroupKind()
	return slices.IndexFunc(r.kinds, func(k cluster.Kind) bool { return k.Kind == gk.Kind && k.Group == gk.Group && gk != headerKind })
}

// shapeOf returns the Shape to which objects of a type are trimmed, or nil if the type was not requested.
func (r *reader) shapeOf(t metav1.TypeMeta) *trim.Shape {
	if kindIndex := r.indexOfKind(t); kindIndex >= 0 {
		return trim.For(r.kinds[kindIndex])
	}
	return nil
}
