package component

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/layout"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// LayoutSettings is what a layout's spec.components says about one instance.
type LayoutSettings struct {
	// Manage says that oc-infra moves the instance.
	Manage bool
	// Pool is "" for the default pool.
	Pool string
	// Named says that the layout has an entry for this exact instance, and not only for its component.
	Named bool
	// Volumes is "" for the default policy.
	Volumes v1alpha1.VolumePolicy
	// Replicas is nil if the layout leaves a router's replicas alone.
	Replicas *intstr.IntOrString
}

// LayoutSettingsFor combines the entries that cover an instance. The most specific entry wins.
func LayoutSettingsFor(in Instance, entries map[string]v1alpha1.Component) LayoutSettings {
	c, _ := Lookup(in.Component())
	settings := LayoutSettings{Manage: c.Default}
	// Sorting puts "router" before the more specific "router/default".
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if in.Is(name) {
			entry := entries[name]
			settings.Manage = ptr.Deref(entry.Manage, true)
			settings.Pool = cmp.Or(entry.Pool, settings.Pool)
			settings.Volumes = cmp.Or(entry.Volumes, settings.Volumes)
			settings.Replicas = cmp.Or(entry.Replicas, settings.Replicas)
			settings.Named = name == in.Name && name != c.Name
		}
	}
	return settings
}

// KnownNames is a layout.Check that rejects the entries of spec.components which could not match on any cluster.
func KnownNames(spec *v1alpha1.InfraLayoutSpec) field.ErrorList {
	var errs field.ErrorList
	for _, name := range slices.Sorted(maps.Keys(spec.Components)) {
		if problem := whyInvalidName(name, spec.Components[name]); problem != "" {
			errs = append(errs, field.Invalid(layout.ComponentPath(name), name, problem))
		}
	}
	return errs
}

func whyInvalidName(name string, entry v1alpha1.Component) string {
	componentName, _, _ := strings.Cut(name, "/")
	c, known := Lookup(componentName)
	switch {
	case entry.Object != nil && known:
		return "a built-in component has this name; give the custom component another name, or remove its \"object\" field"
	case entry.Object != nil, name == c.Name && known:
		return ""
	case !known:
		names := lists.Map(catalog, func(c Component) string { return c.Name })
		return "unknown component; " + suggestName(componentName, names)
	}
	names := []string{c.Name}
	for _, instance := range c.instanceNames {
		full := path.Join(c.Name, instance)
		takesObjectName := strings.HasSuffix(instance, "/")
		hasObjectName := strings.HasPrefix(name, full+"/") && !strings.HasSuffix(name, "/")
		if name == full || takesObjectName && hasObjectName {
			return ""
		}
		names = append(names, full)
	}
	return "unknown instance of " + c.Name + "; " + suggestName(name, slices.Compact(names))
}

func suggestName(name string, known []string) string {
	if meant := phrase.Suggest(name, known); meant != "" {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	return "the names are " + strings.Join(known, ", ")
}

// WhyNamedIncomplete says why the objects of a component that the layout names could not all be read, or returns "".
// Component.Find reports unread objects only if the input shows that the product is installed, so it can miss this case.
func WhyNamedIncomplete(s *cluster.Snapshot, entries map[string]v1alpha1.Component) string {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if !ptr.Deref(entries[name].Manage, true) {
			continue
		}
		componentName, _, _ := strings.Cut(name, "/")
		c, _ := Lookup(componentName)
		for _, kind := range c.Kinds {
			if reason := s.WhyIncomplete(kind, ""); reason != "" && len(kind.OnlyObjects) == 0 {
				return fmt.Sprintf("%s may have settings that were not seen: %s", componentName, reason)
			}
		}
	}
	return ""
}
