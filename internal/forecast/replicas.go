package forecast

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Replica is one ordinal of a StatefulSet. It says on which of the nodes that were passed to ReplicasOn its volumes can be used.
type Replica struct {
	// Name is the name of the replica's pod.
	Name string
	// Pod is nil if the pod does not exist.
	Pod *corev1.Pod
	// Claims are the replica's claims whose volumes cannot be used on some of the nodes.
	Claims []*corev1.PersistentVolumeClaim
	// Nodes are the nodes on which all of the replica's volumes can be used.
	Nodes []*corev1.Node
	// NeedsVolume is true if one of the replica's claims is missing, unbound or being deleted.
	NeedsVolume bool
	// BlockedByVolumes is true if the replica cannot run on any of the nodes: either Nodes is empty, or other replicas need all of Nodes
	// and anti-affinity keeps the replicas apart.
	BlockedByVolumes bool
}

// ReplicasOn returns the replicas of a StatefulSet from the highest ordinal down, which is the order of a rollout. It returns
// nil for any other kind of workload. A PersistentVolume that was not read is assumed to be usable on every node.
func ReplicasOn(s *cluster.Snapshot, w cluster.Workload, nodes []*corev1.Node) []Replica {
	set, ok := w.Object.(*appsv1.StatefulSet)
	if !ok || len(set.Spec.VolumeClaimTemplates) == 0 || len(nodes) == 0 {
		return nil
	}
	var replicas []Replica
	for i := min(w.Replicas, MaxReplicas) - 1; i >= 0; i-- {
		replicas = append(replicas, newReplica(s, set, FirstOrdinal(set)+i, nodes))
	}
	markBlockedReplicas(replicas, excludesOwnReplicas(w.Template))
	return replicas
}

// excludesOwnReplicas reports whether required anti-affinity keeps two pods of a template off the same node.
func excludesOwnReplicas(template *corev1.PodTemplateSpec) bool {
	terms := podAntiAffinity(&corev1.Pod{Spec: template.Spec}).RequiredDuringSchedulingIgnoredDuringExecution
	return slices.ContainsFunc(terms, func(t corev1.PodAffinityTerm) bool {
		return parseSelector(t.LabelSelector).Matches(labels.Set(template.Labels))
	})
}

func newReplica(s *cluster.Snapshot, set *appsv1.StatefulSet, ordinal int, nodes []*corev1.Node) Replica {
	r := Replica{Name: fmt.Sprintf("%s-%d", set.Name, ordinal), Nodes: nodes}
	r.Pod = cluster.Get[*corev1.Pod](s, cluster.Pods, set.Namespace, r.Name)
	for _, template := range set.Spec.VolumeClaimTemplates {
		claim := cluster.Get[*corev1.PersistentVolumeClaim](s, cluster.PersistentVolumeClaims, set.Namespace, template.Name+"-"+r.Name)
		if claim == nil || claim.Spec.VolumeName == "" || claim.DeletionTimestamp != nil {
			if s.WhyIncomplete(cluster.PersistentVolumeClaims, set.Namespace) == "" {
				r.NeedsVolume = true
			}
			continue
		}
		pv := cluster.Get[*corev1.PersistentVolume](s, cluster.PersistentVolumes, "", claim.Spec.VolumeName)
		if pv == nil {
			continue
		}
		canUse := canUseVolume(pv)
		if lists.Count(nodes, canUse) < len(nodes) {
			r.Claims = append(r.Claims, claim)
			r.Nodes = lists.Filter(r.Nodes, canUse)
		}
	}
	return r
}

// canUseVolume returns a test of whether a node can use a volume. A new node in the volume's zone passes even before the CSI
// driver has added its own zone label to the node.
func canUseVolume(pv *corev1.PersistentVolume) func(*corev1.Node) bool {
	isZonal := pv.Spec.CSI != nil && len(RequiredDomains(pv, "hostname")) == 0
	return func(n *corev1.Node) bool {
		return canAttach(pv, &node{Node: n}) || isZonal && slices.Contains(RequiredDomains(pv, "zone"), cluster.Zone(n))
	}
}

// markBlockedReplicas tries to find a node for each replica whose volumes restrict it, and marks the replicas that get none.
// A replica that already runs on one of its Nodes keeps that node. The replicas with the fewest Nodes choose next.
func markBlockedReplicas(replicas []Replica, onePerNode bool) {
	takenNodes := sets.New[string]()
	var toPlace []*Replica
	for i := range replicas {
		r := &replicas[i]
		if r.RunsOnUsableNode() {
			takenNodes.Insert(r.Pod.Spec.NodeName)
		} else if len(r.Claims) > 0 {
			toPlace = append(toPlace, r)
		}
	}
	slices.SortStableFunc(toPlace, func(a, b *Replica) int { return cmp.Compare(len(a.Nodes), len(b.Nodes)) })
	for _, r := range toPlace {
		n, found := lists.Find(r.Nodes, func(n *corev1.Node) bool { return !onePerNode || !takenNodes.Has(n.Name) })
		if found {
			takenNodes.Insert(n.Name)
		} else {
			r.BlockedByVolumes = true
		}
	}
}

// RunsOnUsableNode reports whether the replica's pod is on one of its Nodes.
func (r Replica) RunsOnUsableNode() bool {
	return r.Pod != nil && slices.ContainsFunc(r.Nodes, func(n *corev1.Node) bool { return n.Name == r.Pod.Spec.NodeName })
}

// IsBlockedByVolumes reports whether a workload has a replica that cannot run on any of the nodes because of its volumes.
func IsBlockedByVolumes(s *cluster.Snapshot, w cluster.Workload, nodes []*corev1.Node) bool {
	return slices.ContainsFunc(ReplicasOn(s, w, nodes), func(r Replica) bool { return r.BlockedByVolumes })
}
