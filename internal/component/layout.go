package component

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/layout"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// LayoutSettings is what a layout's spec.components says about one instance.
type LayoutSettings struct {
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
		if entry := entries[name]; in.Is(name) {
			settings.Manage, settings.Pool = ptr.Deref(entry.Manage, true), cmp.Or(entry.Pool, settings.Pool)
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
		if problem := nameProblem(name, spec.Components[name]); problem != "" {
			errs = append(errs, field.Invalid(layout.ComponentPath(name), name, problem))
		}
	}
	return errs
}

func nameProblem(name string, entry v1alpha1.Component) string {
	componentName, _, _ := strings.Cut(name, "/")
	c, known := Lookup(componentName)
	switch {
	case entry.Object != nil && known:
		return "a built-in component has this name; give yours another name, or remove the field object"
	case entry.Object != nil, name == c.Name && known:
		return ""
	case !known:
		names := lists.Map(catalog, func(c Component) string { return c.Name })
		return "unknown component; " + suggestName(componentName, names)
	}
	names := []string{c.Name}
	for _, instance := range c.instanceNames {
		full := path.Join(c.Name, instance)
		if name == full || strings.HasSuffix(instance, "/") && strings.HasPrefix(name, full+"/") && !strings.HasSuffix(name, "/") {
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

// WhyNamedIncomplete says why the objects of a component that the layout names could not all be read, or returns "". Such a
// component has no WhyIncomplete instance if nothing else in the input shows that it is installed.
func WhyNamedIncomplete(s *cluster.Snapshot, entries map[string]v1alpha1.Component) string {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		componentName, _, _ := strings.Cut(name, "/")
		c, _ := Lookup(componentName)
		for _, kind := range c.Kinds {
			if reason := s.WhyIncomplete(kind, ""); reason != "" && len(kind.Only) == 0 && ptr.Deref(entries[name].Manage, true) {
				return fmt.Sprintf("%s may have settings that were not seen: %s", componentName, reason)
			}
		}
	}
	return ""
}

// customNames returns the sorted names of the custom components: those that the layout defines by giving an object.
func customNames(entries map[string]v1alpha1.Component) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(entries)), func(name string) bool { return entries[name].Object == nil })
}

// customKind returns the kind to read for a custom component. Its Resource is empty if oc-infra does not know the kind,
// and the reader must then look it up.
func customKind(o v1alpha1.ObjectReference) cluster.Kind {
	kind := cluster.Kind{GroupVersionKind: schema.FromAPIVersionAndKind(o.APIVersion, o.Kind), Namespaced: o.Namespace != ""}
	known := slices.Concat(cluster.CoreKinds(), Kinds(nil))
	if i := slices.IndexFunc(known, func(k cluster.Kind) bool { return k.GroupKind() == kind.GroupKind() }); i >= 0 {
		kind = known[i]
	}
	kind.Namespace = o.Namespace
	return kind.Named(types.NamespacedName{Namespace: o.Namespace, Name: o.Name})
}

func findCustom(s *cluster.Snapshot, name string, entry v1alpha1.Component) Instance {
	ref, kind := cluster.Ref(*entry.Object), customKind(*entry.Object)
	in := Instance{Name: name, Kind: kind, Object: s.Get(ref), Agent: entry.SelectorPath == ""}
	if in.Object == nil {
		if reason := s.WhyIncomplete(kind, ref.Namespace); reason != "" {
			return Instance{Name: name, Agent: in.Agent, WhyIncomplete: reason}
		}
		in.Object, in.Absent = emptyObject(kind, ref.Namespace, ref.Name), true
		in.ConfigError = "it does not exist; check the object's name and namespace in the layout"
		return in
	}
	// The operator is unknown, so assume that it may add selector terms and tolerations of its own.
	f := PlacementField{
		Tolerations: edit.At(layout.FieldKeys(entry.TolerationsPath)...), AppendsTolerations: true, operatorMayAdd: true,
	}
	if !in.Agent {
		f.Selector = edit.At(layout.FieldKeys(entry.SelectorPath)...)
	}
	if _, ok := cluster.AsWorkload(in.Object); ok && len(entry.Workloads) == 0 {
		f.Workloads = []cluster.Ref{in.Ref()}
	}
	for _, w := range entry.Workloads {
		if i := slices.IndexFunc(workloadKinds, func(k cluster.Kind) bool { return k.Kind == w.Kind }); i >= 0 {
			workload := workloadKinds[i].Ref(cmp.Or(w.Namespace, ref.Namespace), w.Name)
			f.Workloads = append(f.Workloads, workload)
			if s.Get(workload) == nil && s.WhyIncomplete(workloadKinds[i], workload.Namespace) == "" {
				in.ConfigError = "the layout lists " + workload.String() + " as a workload, but that workload does not exist"
			}
		}
	}
	in.PlacementFields = []PlacementField{f}
	return in.validated()
}
