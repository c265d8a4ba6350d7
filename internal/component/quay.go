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

var quayRegistries = cluster.Custom("quay.redhat.com", "v1", "QuayRegistry", "quayregistries").In("")

// A QuayRegistry has no placement fields. Quay's manual has its namespace annotated instead.
var quay = declare(product{
	name: "quay", title: "Quay",
	packages: []string{"quay-operator"},
	settings: []setting{{qualifier: "registry", kind: quayRegistries, find: findQuay}},
})

func findQuay(s *cluster.Snapshot, set setting) []Instance {
	var found []Instance
	for _, o := range objectsOf(s, quayRegistries) {
		if !slices.ContainsFunc(found, func(in Instance) bool { return in.Name == o.GetNamespace() }) {
			found = append(found, quayNamespace(s, o.GetNamespace()))
		}
	}
	return append(found, set.missed(s)...)
}

func quayNamespace(s *cluster.Snapshot, name string) Instance {
	ns := s.Namespace(name)
	if ns == nil {
		return Instance{Name: name, Unseen: "the input does not have its namespace, " + name}
	}
	selectorKey := cluster.ProjectSelectorAnnotation
	if metav1.HasAnnotation(ns.ObjectMeta, cluster.UpstreamSelectorAnnotation) {
		selectorKey = cluster.UpstreamSelectorAnnotation
	}
	annotations := edit.At("metadata", "annotations")
	part := PlacementField{
		Selector:           annotations.Child(selectorKey),
		Tolerations:        annotations.Child(cluster.DefaultTolerationsAnnotation),
		AppendsTolerations: true,
		text:               json.Marshal,
	}
	var strangers []string
	for w := range workloadsIn(s, name) {
		switch {
		case label(w, quayLabel) != "":
			part.Workloads = append(part.Workloads, w.Ref())
		case label(w, olmOwnerLabel) == "":
			strangers = append(strangers, w.Ref().String())
		}
	}
	in := Instance{Name: name, Kind: cluster.Namespaces, Object: ns, NeedsEviction: true, PlacementFields: []PlacementField{part}}
	if len(strangers) > 0 {
		in.ConfigError = "Quay is placed by annotating its namespace, which would also move " + phrase.Some(strangers)
	}
	return in.checked()
}
