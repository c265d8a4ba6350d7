package component

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/layout"
)

// ownNames returns, sorted, the names of the components that a layout describes itself.
func ownNames(entries map[string]v1alpha1.Component) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(entries)), func(name string) bool { return entries[name].Object == nil })
}

// ownKind returns the kind to read for one object. Unless it is one that we know, a source has to find its resource.
func ownKind(o v1alpha1.ObjectReference) cluster.Kind {
	kind := cluster.Kind{GroupVersionKind: schema.FromAPIVersionAndKind(o.APIVersion, o.Kind), Namespaced: o.Namespace != ""}
	for _, known := range slices.Concat(cluster.CoreKinds(), Kinds(nil)) {
		if known.GroupKind() == kind.GroupKind() {
			kind = known
			break
		}
	}
	kind.Namespace = o.Namespace
	return kind.Named(types.NamespacedName{Namespace: o.Namespace, Name: o.Name})
}

func findOwn(s *cluster.Snapshot, name string, entry v1alpha1.Component) Instance {
	ref, kind := cluster.Ref(*entry.Object), ownKind(*entry.Object)
	in := Instance{Name: name, Kind: kind, Object: s.Get(ref), Agent: entry.SelectorPath == ""}
	if in.Object == nil {
		if reason := s.Unseen(kind, ref.Namespace); reason != "" {
			return Instance{Name: name, Agent: in.Agent, Unseen: reason}
		}
		in.Object, in.Absent, in.ConfigError = blank(kind, ref.Namespace, ref.Name), true, "it does not exist; check the layout's object, and its namespace"
		return in
	}

	// We cannot know whether its operator adds to the two fields, so nothing that it may add counts against it.
	part := PlacementField{Tolerations: edit.At(layout.FieldKeys(entry.TolerationsPath)...), AppendsTolerations: true, merges: true}
	if !in.Agent {
		part.Selector = edit.At(layout.FieldKeys(entry.SelectorPath)...)
	}
	if _, ok := cluster.AsWorkload(in.Object); ok && len(entry.Workloads) == 0 {
		part.Workloads = []cluster.Ref{in.Ref()}
	}
	for _, w := range entry.Workloads {
		for _, kind := range workloadKinds {
			if kind.Kind != w.Kind {
				continue
			}
			ref := kind.Ref(cmp.Or(w.Namespace, ref.Namespace), w.Name)
			part.Workloads = append(part.Workloads, ref)
			if s.Get(ref) == nil && s.Unseen(kind, ref.Namespace) == "" {
				in.ConfigError = "the layout lists " + ref.String() + " among its workloads, which does not exist"
			}
		}
	}
	in.PlacementFields = []PlacementField{part}
	return in.checked()
}

// blank returns an object that has only its name.
func blank(kind cluster.Kind, namespace, name string) cluster.Object {
	o := kind.New()
	o.SetNamespace(namespace)
	o.SetName(name)
	return o
}

// checked marks the instance ConfigError if its fields hold something other than a placement.
func (in Instance) checked() Instance {
	if _, err := in.Placements(); err != nil && in.ConfigError == "" {
		in.ConfigError = err.Error()
	}
	return in
}
