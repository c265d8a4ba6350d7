package cluster

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Coverage says how completely each kind was read. Where a kind was read completely, an object that is not in the Snapshot
// does not exist. A kind with no entry was not read.
type Coverage map[schema.GroupKind]KindCoverage

// KindCoverage says how completely one kind was read. A kind that the cluster does not serve is Complete and has no
// objects.
type KindCoverage struct {
	// Complete is true if every object was read.
	Complete bool
	// Namespaces are the namespaces in which every object was read. It is used only if Complete is false.
	Namespaces sets.Set[string]
	// Reason says why other objects were not read, as a clause such as "listing pods is forbidden".
	Reason string
}

// WhyIncomplete returns the reason why the Snapshot may lack objects of a kind in a namespace, or "" if it has all of them. The
// namespace "" asks about the whole cluster.
func (s *Snapshot) WhyIncomplete(kind Kind, namespace string) string {
	if namespace == "" {
		namespace = kind.Namespace
	}
	coverage := s.origin.Coverage[kind.GroupKind()]
	resource := kind.Resource
	if kind.Kind == ambiguousKind {
		resource = kind.GroupResource().String()
	}
	switch {
	case coverage.Complete, coverage.Namespaces.Has(namespace):
		return ""
	case coverage.Reason != "":
		return coverage.Reason
	case namespace != "":
		return fmt.Sprintf("the input does not list the %s in %s", resource, namespace)
	default:
		return fmt.Sprintf("the input does not list all %s", resource)
	}
}
