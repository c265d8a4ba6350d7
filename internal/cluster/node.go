package cluster

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/lists"
)

// Node labels and taint keys.
const (
	RolePrefix       = "node-role.kubernetes.io/"
	InfraRole        = RolePrefix + "infra"
	WorkerRole       = RolePrefix + "worker"
	MasterRole       = RolePrefix + "master"
	ControlPlaneRole = RolePrefix + "control-plane"
	ArbiterRole      = RolePrefix + "arbiter"
	// LegacyRole is a label whose value is the role. Up to OpenShift 4.11, telemetry read only this form.
	LegacyRole = "node-role.kubernetes.io"

	// StorageLabel and StorageTaint are on the nodes of OpenShift Data Foundation.
	StorageLabel = "cluster.ocs.openshift.io/openshift-storage"
	StorageTaint = "node.ocs.openshift.io/storage"

	// AutoscalerDeletionTaint is on a node that the cluster autoscaler is draining.
	AutoscalerDeletionTaint = "ToBeDeletedByClusterAutoscaler"
)

// Nodes returns every node, sorted by name.
func (s *Snapshot) Nodes() []*corev1.Node { return List[*corev1.Node](s, Nodes) }

// Node returns the named node, or nil.
func (s *Snapshot) Node(name string) *corev1.Node { return Get[*corev1.Node](s, Nodes, "", name) }

// NodesWhere returns the nodes that pass a test, such as IsInfra.
func (s *Snapshot) NodesWhere(test func(*corev1.Node) bool) []*corev1.Node {
	return slices.DeleteFunc(s.Nodes(), func(n *corev1.Node) bool { return !test(n) })
}

// HasLabel reports whether the node has the label, with any value.
func HasLabel(n *corev1.Node, key string) bool {
	_, ok := n.Labels[key]
	return ok
}

// HasInfraLabel reports whether the node has the infra role in either label form, whatever other roles it has.
func HasInfraLabel(n *corev1.Node) bool {
	return HasLabel(n, InfraRole) || n.Labels[LegacyRole] == "infra"
}

// IsControlPlane reports whether the node is a master or an arbiter.
func IsControlPlane(n *corev1.Node) bool {
	return HasLabel(n, MasterRole) || HasLabel(n, ControlPlaneRole) || HasLabel(n, ArbiterRole)
}

// IsStorage reports whether the node belongs to OpenShift Data Foundation.
func IsStorage(n *corev1.Node) bool {
	return HasLabel(n, StorageLabel) || slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == StorageTaint })
}

// IsInfra reports whether the node is an infra node for routers, monitoring and the like. A storage or control-plane
// node is not one, even if it has the infra label.
func IsInfra(n *corev1.Node) bool { return HasInfraLabel(n) && !IsControlPlane(n) && !IsStorage(n) }

// IsWindows reports whether the node runs Windows.
func IsWindows(n *corev1.Node) bool { return n.Labels[corev1.LabelOSStable] == "windows" }

// Roles returns the node's roles, sorted.
func Roles(n *corev1.Node) []string {
	roles := []string{}
	for key, value := range n.Labels {
		if role, ok := strings.CutPrefix(key, RolePrefix); ok {
			roles = append(roles, role)
		} else if key == LegacyRole && value != "" {
			roles = append(roles, value)
		}
	}
	slices.Sort(roles)
	return slices.Compact(roles)
}

// Zone returns the node's zone, or "".
func Zone(n *corev1.Node) string {
	return cmp.Or(n.Labels[corev1.LabelTopologyZone], n.Labels[corev1.LabelFailureDomainBetaZone])
}

// Zones returns the sorted zones of the nodes that have one.
func Zones(nodes []*corev1.Node) []string {
	return sets.List(sets.New(lists.Map(nodes, Zone)...).Delete(""))
}

// NodeCondition returns a condition of the node, or nil.
func NodeCondition(n *corev1.Node, kind corev1.NodeConditionType) *corev1.NodeCondition {
	if i := slices.IndexFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == kind }); i >= 0 {
		return &n.Status.Conditions[i]
	}
	return nil
}

// NodeReady reports whether the node's Ready condition is True.
func NodeReady(n *corev1.Node) bool {
	c := NodeCondition(n, corev1.NodeReady)
	return c != nil && c.Status == corev1.ConditionTrue
}

// IsTransientTaint reports whether a controller adds and later removes the taint, such as node.kubernetes.io/not-ready.
func IsTransientTaint(t corev1.Taint) bool {
	switch t.Key {
	case "UpdateInProgress", AutoscalerDeletionTaint, "DeletionCandidateOfClusterAutoscaler":
		return true
	}
	return strings.HasPrefix(t.Key, "node.kubernetes.io/") || strings.HasPrefix(t.Key, "node.cloudprovider.kubernetes.io/")
}

// IsBlockingTaint reports whether the taint permanently keeps off the pods that do not tolerate it. PreferNoSchedule taints
// and transient taints do not.
func IsBlockingTaint(t corev1.Taint) bool {
	return t.Effect != corev1.TaintEffectPreferNoSchedule && !IsTransientTaint(t)
}

// IsNoExecute reports whether a taint evicts the running pods that do not tolerate it.
func IsNoExecute(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoExecute }

// Untolerated returns the blocking taints that the tolerations do not match.
func Untolerated(taints []corev1.Taint, tolerations []corev1.Toleration) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(taints), func(t corev1.Taint) bool { return !IsBlockingTaint(t) || Tolerates(tolerations, t) })
}
