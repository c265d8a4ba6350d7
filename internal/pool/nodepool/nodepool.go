// Package nodepool reads and clones the NodePools of HyperShift, which make the nodes of a hosted cluster.
package nodepool

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

// NodePool is a NodePool object, with the fields that oc-infra reads. A clone is made from Object, to keep the other fields.
type NodePool struct {
	Object *unstructured.Unstructured `json:"-"`
	// Nodes are the nodes that HyperShift has labelled with this NodePool's name.
	Nodes []*corev1.Node `json:"-"`

	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec `json:"spec"`
	Status            struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// Spec has the fields of a NodePool's spec that oc-infra reads.
type Spec struct {
	ClusterName string         `json:"clusterName"`
	Replicas    int32          `json:"replicas"`
	AutoScaling *AutoScaling   `json:"autoScaling"`
	NodeLabels  labels.Set     `json:"nodeLabels"`
	Taints      []corev1.Taint `json:"taints"`
	Platform    struct {
		Type string `json:"type"`
	} `json:"platform"`
}

// AutoScaling holds the bounds of an autoscaled NodePool.
type AutoScaling struct {
	Min int32 `json:"min"`
	Max int32 `json:"max"`
}

// The fields that oc-infra writes.
var (
	ReplicasField    = edit.At("spec", "replicas")
	AutoScalingField = edit.At("spec", "autoScaling")
	LabelsField      = edit.At("spec", "nodeLabels")
	TaintsField      = edit.At("spec", "taints")
	AutoRepairField  = edit.At("spec", "management", "autoRepair")
)

// Read decodes a NodePool object, and finds its nodes.
func Read(s *cluster.Snapshot, o cluster.Object) (*NodePool, error) {
	np := &NodePool{Nodes: s.NodesWhere(func(n *corev1.Node) bool { return n.Labels[cluster.NodePoolLabel] == o.GetName() })}
	np.Object, _ = o.(*unstructured.Unstructured) // The kind has no Go type.
	if err := edit.Convert(np.Object.Object, np); err != nil {
		return nil, fmt.Errorf("%s: %w", cluster.RefOf(o), err)
	}
	return np, nil
}

// List returns the NodePools of a hosted cluster.
func List(s *cluster.Snapshot) (all []*NodePool, err error) {
	for _, o := range cluster.OwnNodePools(s) {
		np, err := Read(s, o)
		if err != nil {
			return nil, err
		}
		all = append(all, np)
	}
	return all, nil
}

// Ref identifies the NodePool.
func (np *NodePool) Ref() cluster.Ref { return cluster.RefOf(np.Object) }

// Replicas returns spec.replicas or, for an autoscaled NodePool, its minimum.
func (np *NodePool) Replicas() int32 {
	if np.Spec.AutoScaling != nil {
		return np.Spec.AutoScaling.Min
	}
	return np.Spec.Replicas
}

// NodeCount returns the number of nodes that have joined.
func (np *NodePool) NodeCount() int32 { return int32(min(len(np.Nodes), math.MaxInt32)) }

// TemplateNode returns a node with only the labels and taints that the NodePool gives its nodes.
func (np *NodePool) TemplateNode() *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: np.Spec.NodeLabels}, Spec: corev1.NodeSpec{Taints: np.Spec.Taints}}
}

// validationConditions are the conditions with which HyperShift says that it cannot create a NodePool's machines.
var validationConditions = []string{
	"ValidReleaseImage", "ValidPlatformImage", "ValidPlatformConfig", "ValidMachineConfig", "ValidTuningConfig", "ValidMachineTemplate",
}

// WhyInvalid returns HyperShift's reason for rejecting the NodePool's current spec, or "".
func (np *NodePool) WhyInvalid() string {
	for _, c := range np.Status.Conditions {
		if slices.Contains(validationConditions, c.Type) && c.Status == metav1.ConditionFalse && c.ObservedGeneration >= np.Generation {
			return cmp.Or(c.Message, c.Type+" is False")
		}
	}
	return ""
}

// MachineProblems returns what HyperShift says about the machines that are not ready, or "".
func (np *NodePool) MachineProblems() string {
	if c := meta.FindStatusCondition(np.Status.Conditions, "AllMachinesReady"); c != nil && c.Status == metav1.ConditionFalse {
		return strings.TrimSpace(c.Message)
	}
	return ""
}

// Clone returns a NodePool with another name and the spec of np, after the changes. The clone is not paused, uses no spot
// instances, has no status, and has only the given annotations.
func (np *NodePool) Clone(s *cluster.Snapshot, name string, annotations map[string]string, changes ...edit.Change) (*NodePool, error) {
	clone := &unstructured.Unstructured{Object: map[string]any{"spec": np.Object.DeepCopy().Object["spec"]}}
	clone.SetGroupVersionKind(np.Object.GroupVersionKind())
	clone.SetNamespace(np.Namespace)
	clone.SetName(name)
	clone.SetAnnotations(annotations)
	// A change without a value removes its field.
	changes = append(slices.Clone(changes), edit.Change{Field: edit.At("spec", "pausedUntil")})
	if np.IsSpot() {
		changes = append(changes, edit.Change{Field: awsPlacement.Child("marketType")}, edit.Change{Field: awsPlacement.Child("spot")})
	}
	for i := range changes {
		changes[i].Unrecorded = true
	}
	result, err := edit.Apply(clone, "", changes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", np.Ref(), err)
	}
	return Read(s, &unstructured.Unstructured{Object: result.After})
}
