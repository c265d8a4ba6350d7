package cluster

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Coverage says, for each kind, where a missing object is known not to exist. A kind with no entry was not read.
type Coverage map[schema.GroupKind]KindCoverage

// KindCoverage is how much of one kind a source saw. A kind that the cluster does not serve is Complete, and empty.
type KindCoverage struct {
	// Complete means that every object was seen.
	Complete bool
	// Namespaces are those in which every object was seen, when not Complete.
	Namespaces sets.Set[string]
	// Reason says why the rest was not, as a clause: "listing pods is forbidden".
	Reason string
}

// Unseen says why objects of a kind may be missing from a namespace or, given "", from anywhere. It returns "" when
// all of them were seen.
func (s *Snapshot) Unseen(kind Kind, namespace string) string {
	if namespace == "" {
		namespace = kind.Namespace
	}
	sight, resource := s.origin.Coverage[kind.GroupKind()], kind.Resource
	if kind.Kind == vagueKind {
		resource = kind.GroupResource().String()
	}
	switch {
	case sight.Complete, sight.Namespaces.Has(namespace):
		return ""
	case sight.Reason != "":
		return sight.Reason
	case namespace != "":
		return fmt.Sprintf("the input does not list the %s in %s", resource, namespace)
	default:
		return fmt.Sprintf("the input does not list all %s", resource)
	}
}
