package component

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/layout"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// LayoutSettings is what a layout asks for one instance.
type LayoutSettings struct {
	Manage bool
	// Pool is "" for the default pool.
	Pool string
	// Named says that the layout has an entry for this very instance.
	Named bool
}

// LayoutSettingsFor reads an instance's own entry, and the more general ones for whatever that leaves open.
func LayoutSettingsFor(in Instance, entries map[string]v1alpha1.Component) LayoutSettings {
	c, _ := Lookup(in.Component())
	wish := LayoutSettings{Manage: c.Default}
	// A name sorts before those that extend it.
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if entry := entries[name]; in.Is(name) {
			wish = LayoutSettings{Manage: ptr.Deref(entry.Manage, true), Pool: cmp.Or(entry.Pool, wish.Pool), Named: name == in.Name && name != c.Name}
		}
	}
	return wish
}

// Is reports whether the name is the instance's own, or a more general one such as its component's.
func (in Instance) Is(name string) bool {
	return in.Name == name || strings.HasPrefix(in.Name, name+"/")
}

// Check refuses entries whose names mean nothing on any cluster.
func ValidateNames(entries map[string]v1alpha1.Component) error {
	return KnownNames(&v1alpha1.InfraLayoutSpec{Components: entries}).ToAggregate()
}

// KnownNames is Check as a layout.Check.
func KnownNames(spec *v1alpha1.InfraLayoutSpec) field.ErrorList {
	var errs field.ErrorList
	for _, name := range slices.Sorted(maps.Keys(spec.Components)) {
		if fault := nameFault(name, spec.Components[name]); fault != "" {
			errs = append(errs, field.Invalid(layout.ComponentPath(name), name, fault))
		}
	}
	return errs
}

func nameFault(name string, entry v1alpha1.Component) string {
	general, _, _ := strings.Cut(name, "/")
	c, known := Lookup(general)
	switch {
	case entry.Object != nil && known:
		return "the catalog has a component of this name; give yours another, or leave out object"
	case entry.Object != nil, name == c.Name && known:
		return ""
	case !known:
		var names []string
		for _, c := range Catalog() {
			names = append(names, c.Name)
		}
		return "unknown component; " + hint(general, names)
	}
	names := []string{c.Name}
	for _, qualifier := range c.qualifiers {
		full := path.Join(c.Name, qualifier)
		if name == full || strings.HasSuffix(qualifier, "/") && strings.HasPrefix(name, full+"/") && !strings.HasSuffix(name, "/") {
			return ""
		}
		names = append(names, full)
	}
	return "unknown part of " + c.Name + "; " + hint(name, slices.Compact(names))
}

func hint(name string, known []string) string {
	if meant := phrase.Suggest(name, known); meant != "" {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	return "the names are " + strings.Join(known, ", ")
}

// NamedUnseen says why a component that the layout names may have objects that were not seen, or returns "". Such a
// component has no instance at all if nothing else shows that it is installed.
func NamedUnseen(s *cluster.Snapshot, entries map[string]v1alpha1.Component) string {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		general, _, _ := strings.Cut(name, "/")
		c, _ := Lookup(general)
		for _, kind := range c.Kinds {
			if reason := s.Unseen(kind, ""); reason != "" && len(kind.Only) == 0 && ptr.Deref(entries[name].Manage, true) {
				return fmt.Sprintf("%s may have settings that were not seen: %s", general, reason)
			}
		}
	}
	return ""
}
