package component

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

// PlacementField is one selector and one list of tolerations, and the workloads that follow them.
type PlacementField struct {
	// Selector is zero for an agent.
	Selector    edit.Field
	Tolerations edit.Field
	// LabelSelector says that Selector holds a metav1.LabelSelector and not a plain map.
	LabelSelector bool
	// DefaultTolerations are needed, and lost when the list is set, so they are written back.
	DefaultTolerations []corev1.Toleration
	// AppendsTolerations says that the operator adds the list to tolerations of its own.
	AppendsTolerations bool
	// Workloads may include some that do not exist, such as those of a feature that is off.
	Workloads []cluster.Ref
	// LocalData, if set, is a clause that says what data the object tells the workloads to keep in the pod or on its node.
	LocalData string
	// Render, if set, makes the changes to a pod template that the operator makes beyond copying the two fields.
	Render func(template *corev1.PodTemplateSpec, config cluster.Object)

	// text says that the fields hold strings: the selector as key=value pairs, and the tolerations as this writes them.
	text func(any) ([]byte, error)
	// merges says that a template's selector may have terms from elsewhere.
	merges bool
	// asAffinity says that the operator makes required node affinity of the selector.
	asAffinity bool
	// pinned says that some other field of the object already asks for infra nodes.
	pinned bool
	// off says that the object switches the part off, and optional that a cluster may lack it for other reasons.
	off, optional bool
	// fallback returns where the operator puts a workload when the fields are empty.
	fallback func(cluster.Workload) Placement
	// shared are the tolerations that other objects give the same workloads.
	shared []corev1.Toleration
}

// ExistingWorkloads returns those of the part's workloads that exist.
func (p PlacementField) ExistingWorkloads(s *cluster.Snapshot) []cluster.Workload {
	var found []cluster.Workload
	for _, ref := range p.Workloads {
		if w, ok := s.Workload(ref); ok {
			found = append(found, w)
		}
	}
	return found
}

// Name returns the key of the block that holds the part's fields, such as prometheusK8s.
func (p PlacementField) Name() string {
	path := slices.Concat(p.Tolerations.Path, p.Tolerations.Inner)
	return path[max(0, len(path)-2)]
}

// tolerations returns the list that is in force under a placement.
func (p PlacementField) tolerations(placement Placement) []corev1.Toleration {
	if len(placement.Tolerations) == 0 {
		return p.DefaultTolerations
	}
	return placement.Tolerations
}

// placedAt returns the usual part: nodeSelector and tolerations side by side.
func placedAt(parent edit.Field, workloads ...cluster.Ref) PlacementField {
	return PlacementField{Selector: parent.Child("nodeSelector"), Tolerations: parent.Child("tolerations"), Workloads: workloads}
}
