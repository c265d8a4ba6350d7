package component

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/phrase"
)

const quayLabel = "quay-operator/quayregistry"

// A QuayRegistry has no placement fields. As Quay's manual advises, oc-infra annotates the namespace, and then evicts the
// pods one at a time. The plan is blocked if the namespace has other workloads, because they would move too.
var _ = register(Component{
	Name: "quay", Title: "Quay", Order: 10,
	Exemption: Exemption{
		Class: ExemptProduct, Owners: []string{"quay.redhat.com"},
		Labels: []string{quayLabel}, Repositories: []string{"registry.redhat.io/quay/"},
	},
	packages: []string{"quay-operator"},
	resources: []configResource{{
		name: "registry", kind: namespaced("quay.redhat.com/v1", "QuayRegistry", "quayregistries"), find: findQuay,
	}},
})

// findQuay returns one instance for each namespace that has a QuayRegistry.
func findQuay(s *cluster.Snapshot, r configResource) []Instance {
	var found []Instance
	for _, o := range objectsOf(s, r.kind) {
		if !slices.ContainsFunc(found, func(in Instance) bool { return in.Name == o.GetNamespace() }) {
			found = append(found, quayInstance(s, o.GetNamespace()))
		}
	}
	return append(found, r.unreadOwners(s)...)
}

func quayInstance(s *cluster.Snapshot, namespace string) Instance {
	ns := s.Namespace(namespace)
	if ns == nil {
		return Instance{Name: namespace, WhyIncomplete: "the input does not have its namespace, " + namespace}
	}
	// The annotation moves every pod of the namespace, so all of its workloads must be known before it is written to a
	// cluster. Files rarely list every kind of workload, and a plan that is made from them says which kinds it did not see.
	for _, kind := range workloadKinds {
		if reason := s.WhyIncomplete(kind, namespace); reason != "" && s.Origin().Live {
			return Instance{Name: namespace, WhyIncomplete: reason}
		}
	}
	selectorKey := cluster.ProjectSelectorAnnotation
	if metav1.HasAnnotation(ns.ObjectMeta, cluster.UpstreamSelectorAnnotation) {
		selectorKey = cluster.UpstreamSelectorAnnotation
	}
	field := PlacementField{
		Selector: edit.Annotation(selectorKey), Tolerations: edit.Annotation(cluster.DefaultTolerationsAnnotation),
		AppendsTolerations: true, marshalAsString: json.Marshal,
	}
	var unrelated []string
	for w := range workloadsIn(s, namespace) {
		switch {
		case label(w, quayLabel) != "":
			field.Workloads = append(field.Workloads, w.Ref())
		case label(w, olmOwnerLabel) == "":
			unrelated = append(unrelated, w.Ref().String())
		}
	}
	in := Instance{
		Name: namespace, Kind: cluster.Namespaces, Object: ns, NeedsEviction: true, PlacementFields: []PlacementField{field},
	}
	if len(unrelated) > 0 {
		in.ConfigError = "Quay is placed by annotating its namespace, which would also move " + phrase.ShortList(unrelated)
	}
	return in.validated()
}
