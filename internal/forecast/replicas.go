package forecast

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Replica is one ordinal of a StatefulSet, and says which of some nodes its volumes allow.
type Replica struct {
	// Name is the name of the replica's pod. Pod is nil if that does not exist.
	Name string
	Pod  *corev1.Pod
	// Claims are the replica's claims whose volumes rule out some of the nodes.
	Claims []*corev1.PersistentVolumeClaim
	// Nodes are those on which all of the replica's volumes can be used.
	Nodes []*corev1.Node
	// NeedsVolume is true if one of the replica's claims is missing, unbound or being deleted.
	NeedsVolume bool
	// Tied is true if the replica's volumes leave it none of the nodes, or only those that other replicas need.
	Tied bool
}

// ReplicasOn returns the replicas of a StatefulSet in the order of its rollout, or none for another kind of workload. A
// volume that was not read rules out no node.
func ReplicasOn(s *cluster.Snapshot, w cluster.Workload, nodes []*corev1.Node) []Replica {
	set, ok := w.Object.(*appsv1.StatefulSet)
	if !ok || len(set.Spec.VolumeClaimTemplates) == 0 || len(nodes) == 0 {
		return nil
	}
	var replicas []Replica
	for i := min(w.Replicas, MaxReplicas) - 1; i >= 0; i-- {
		r := Replica{Name: fmt.Sprintf("%s-%d", set.Name, i), Nodes: nodes}
		r.Pod = cluster.Get[*corev1.Pod](s, cluster.Pods, set.Namespace, r.Name)
		for _, template := range set.Spec.VolumeClaimTemplates {
			claim := cluster.Get[*corev1.PersistentVolumeClaim](s, cluster.PersistentVolumeClaims, set.Namespace, template.Name+"-"+r.Name)
			if claim == nil || claim.Spec.VolumeName == "" || claim.DeletionTimestamp != nil {
				r.NeedsVolume = r.NeedsVolume || s.WhyIncomplete(cluster.PersistentVolumeClaims, set.Namespace) == ""
			} else if pv := cluster.Get[*corev1.PersistentVolume](s, cluster.PersistentVolumes, "", claim.Spec.VolumeName); pv != nil {
				if reaches := reachesVolume(pv); lists.Count(nodes, reaches) < len(nodes) {
					r.Claims, r.Nodes = append(r.Claims, claim), lists.Filter(r.Nodes, reaches)
				}
			}
		}
		replicas = append(replicas, r)
	}
	antiAffinity := ptr.Deref(ptr.Deref(w.Template.Spec.Affinity, corev1.Affinity{}).PodAntiAffinity, corev1.PodAntiAffinity{})
	markTied(replicas, len(antiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0)
	return replicas
}

// reachesVolume returns a test for the nodes that can use a volume. A new node in the volume's zone counts even before its
// CSI driver has set the zone label of its own.
func reachesVolume(pv *corev1.PersistentVolume) func(*corev1.Node) bool {
	isZonal := pv.Spec.CSI != nil && len(RequiredDomains(pv, "hostname")) == 0
	return func(n *corev1.Node) bool {
		return canAttach(pv, &node{Node: n}) || isZonal && slices.Contains(RequiredDomains(pv, "zone"), cluster.Zone(n))
	}
}

// markTied gives each replica that has Claims a node. If each needs a node of its own, those that already run on one keep it,
// and those with the fewest choices go next.
func markTied(replicas []Replica, exclusive bool) {
	taken := sets.New[string]()
	var others []*Replica
	for i := range replicas {
		if r := &replicas[i]; r.RunsOnNodes() {
			taken.Insert(r.Pod.Spec.NodeName)
		} else if len(r.Claims) > 0 {
			others = append(others, r)
		}
	}
	slices.SortStableFunc(others, func(a, b *Replica) int { return cmp.Compare(len(a.Nodes), len(b.Nodes)) })
	for _, r := range others {
		n, found := lists.Find(r.Nodes, func(n *corev1.Node) bool { return !exclusive || !taken.Has(n.Name) })
		if r.Tied = !found; found {
			taken.Insert(n.Name)
		}
	}
}

// RunsOnNodes reports whether the replica's pod is on one of its Nodes.
func (r Replica) RunsOnNodes() bool {
	return r.Pod != nil && slices.ContainsFunc(r.Nodes, func(n *corev1.Node) bool { return n.Name == r.Pod.Spec.NodeName })
}

// IsTiedOff reports whether volumes keep a replica of a workload off the nodes.
func IsTiedOff(s *cluster.Snapshot, w cluster.Workload, nodes []*corev1.Node) bool {
	return slices.ContainsFunc(ReplicasOn(s, w, nodes), func(r Replica) bool { return r.Tied })
}
