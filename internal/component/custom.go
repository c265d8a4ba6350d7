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

// customNames returns the sorted names of the custom components. A custom component is not in the catalog: its entry in the
// layout names the object to edit.
func customNames(entries map[string]v1alpha1.Component) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(entries)), func(name string) bool { return entries[name].Object == nil })
}

// customKind returns the kind to read for a custom component. Its Resource is empty if oc-infra does not know the kind,
// and the code that reads the cluster must then find the resource through API discovery.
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
	ref := cluster.Ref(*entry.Object)
	kind := customKind(*entry.Object)
	in := Instance{Name: name, Kind: kind, Object: s.Get(ref), Agent: entry.SelectorPath == ""}
	if in.Object == nil {
		if reason := s.WhyIncomplete(kind, ref.Namespace); reason != "" {
			return Instance{Name: name, Agent: in.Agent, WhyIncomplete: reason}
		}
		in.Object = emptyObject(kind, ref.Namespace, ref.Name)
		in.Absent = true
		in.ConfigError = "it does not exist; check the object's name and namespace in the layout"
		return in
	}
	// The operator is unknown, so assume that it may add selector terms and tolerations of its own.
	field := PlacementField{
		Tolerations: edit.At(layout.FieldKeys(entry.TolerationsPath)...), AppendsTolerations: true, operatorMayAddPlacement: true,
	}
	if !in.Agent {
		field.Selector = edit.At(layout.FieldKeys(entry.SelectorPath)...)
	}
	if _, ok := cluster.AsWorkload(in.Object); ok && len(entry.Workloads) == 0 {
		field.Workloads = []cluster.Ref{in.Ref()}
	}
	for _, w := range entry.Workloads {
		if i := slices.IndexFunc(workloadKinds, func(k cluster.Kind) bool { return k.Kind == w.Kind }); i >= 0 {
			workload := workloadKinds[i].Ref(cmp.Or(w.Namespace, ref.Namespace), w.Name)
			field.Workloads = append(field.Workloads, workload)
			if s.Get(workload) == nil && s.WhyIncomplete(workloadKinds[i], workload.Namespace) == "" {
				in.ConfigError = "the layout lists " + workload.String() + " as a workload, but that workload does not exist"
			}
		}
	}
	in.PlacementFields = []PlacementField{field}
	return in.validated()
}
