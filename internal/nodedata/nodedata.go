// Package nodedata finds the data that stays on a node when a pod moves, or that is lost when the node's Machine is
// deleted. Moves, evictions, node removals and health checks all use it.
package nodedata

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// StorageNamespace is the namespace of OpenShift Data Foundation.
const StorageNamespace = "openshift-storage"

// Kind is a type of node-local data. Its value is the name that messages use.
type Kind string

// These are the kinds of node-local data.
const (
	// EmptyDir and Ephemeral volumes are deleted with their pod.
	EmptyDir  Kind = "emptyDir"
	Ephemeral Kind = "ephemeral volume"
	// HostPath is a hostPath volume in the pod spec. On another node, the same path lacks the data.
	HostPath Kind = "hostPath"
	// HostPathVolume is a hostPath PersistentVolume with no node affinity, so nothing keeps its pod on the node.
	HostPathVolume Kind = "hostPath PersistentVolume"
	// LocalVolume is a bound PersistentVolume that can be mounted on only one node.
	LocalVolume Kind = "local volume"
	// RetainedVolume is a LocalVolume whose claim was deleted, and whose reclaim policy keeps the data.
	RetainedVolume Kind = "retained volume"
	// UnclaimedVolume is a local volume that is available and has the reclaim policy Retain. It is empty, unless an
	// administrator cleared its claimRef in order to bind the data again.
	UnclaimedVolume Kind = "unclaimed volume"
	// UnlocatedVolume is a HostPathVolume that no running pod uses. Its data may be on any node.
	UnlocatedVolume Kind = "unused hostPath PersistentVolume"
	// OSD is a Ceph object storage daemon.
	OSD Kind = "OSD"
)

// Item is one volume or OSD.
type Item struct {
	Kind Kind
	// Name is the name of the pod's volume, of the PersistentVolume or of the OSD's pod.
	Name string
	// InMemory marks an emptyDir that is a tmpfs.
	InMemory bool
}

func (i Item) String() string { return string(i.Kind) + " " + i.Name }

// Data is the node-local data of a pod or a node.
type Data struct {
	Items []Item
	// WhyIncomplete says why the list may be incomplete, or is "".
	WhyIncomplete string
}

// OfKinds returns the items of these kinds.
func (d Data) OfKinds(kinds ...Kind) []Item {
	return lists.Filter(d.Items, func(i Item) bool { return slices.Contains(kinds, i.Kind) })
}

// Names returns the items as messages name them.
func Names(items []Item) []string {
	return lists.Map(items, Item.String)
}

// OfPod returns the data that a pod would lose by moving. Local volumes are left out, because the scheduler keeps the
// pod with its volume, and the forecast reports that the pod cannot move.
func OfPod(s *cluster.Snapshot, namespace string, spec *corev1.PodSpec) Data {
	var d Data
	for _, v := range spec.Volumes {
		switch {
		case v.EmptyDir != nil:
			d.Items = append(d.Items, Item{Kind: EmptyDir, Name: v.Name, InMemory: v.EmptyDir.Medium == corev1.StorageMediumMemory})
		case v.Ephemeral != nil:
			d.Items = append(d.Items, Item{Kind: Ephemeral, Name: v.Name})
		case v.HostPath != nil && canHoldFiles(v.HostPath):
			d.Items = append(d.Items, Item{Kind: HostPath, Name: v.Name})
		case v.PersistentVolumeClaim != nil:
			pv, whyIncomplete := VolumeOfClaim(s, namespace, v.PersistentVolumeClaim.ClaimName)
			if pv != nil && isHostPathWithoutAffinity(pv) {
				d.Items = append(d.Items, Item{Kind: HostPathVolume, Name: pv.Name})
			}
			d.WhyIncomplete = cmp.Or(d.WhyIncomplete, whyIncomplete)
		}
	}
	return d
}

// OnNode returns the data that outlives the node's pods, and that deleting its Machine would destroy.
func OnNode(s *cluster.Snapshot, n *corev1.Node) Data {
	d := Data{
		Items:         OSDs(s, n).Items,
		WhyIncomplete: cmp.Or(s.WhyIncomplete(cluster.PersistentVolumes, ""), s.WhyIncomplete(cluster.Pods, "")),
	}
	for _, pv := range cluster.List[*corev1.PersistentVolume](s, cluster.PersistentVolumes) {
		if kind := volumeKind(s, pv, n); kind != "" {
			d.Items = append(d.Items, Item{Kind: kind, Name: pv.Name})
		}
	}
	return d
}

// volumeKind returns the kind of data that a PersistentVolume keeps on a node, or "" if it keeps none there.
func volumeKind(s *cluster.Snapshot, pv *corev1.PersistentVolume, n *corev1.Node) Kind {
	retained := pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete
	bound := pv.Status.Phase == corev1.VolumeBound || pv.Status.Phase == "" && pv.Spec.ClaimRef != nil
	switch {
	case !bound && !retained:
		return ""
	case isHostPathWithoutAffinity(pv):
		return hostPathVolumeKind(s, pv, n)
	case !isLocalTo(pv, n):
		return ""
	case bound:
		return LocalVolume
	case pv.Spec.ClaimRef != nil || pv.Status.Phase == corev1.VolumeReleased || pv.Status.Phase == corev1.VolumeFailed:
		return RetainedVolume
	}
	return UnclaimedVolume
}

// OSDs returns the Ceph OSDs of a node.
func OSDs(s *cluster.Snapshot, n *corev1.Node) Data {
	var d Data
	for _, pod := range s.PodsOn(n.Name) {
		if pod.Labels["app"] == "rook-ceph-osd" {
			d.Items = append(d.Items, Item{Kind: OSD, Name: pod.Name})
		}
	}
	if cluster.IsStorage(n) {
		d.WhyIncomplete = s.WhyIncomplete(cluster.Pods, StorageNamespace)
	}
	return d
}

// VolumeOfClaim returns the PersistentVolume of a claim. If pv is nil only because the input may lack it, whyIncomplete
// gives the reason.
func VolumeOfClaim(s *cluster.Snapshot, namespace, claim string) (pv *corev1.PersistentVolume, whyIncomplete string) {
	if pvc := cluster.Get[*corev1.PersistentVolumeClaim](s, cluster.PersistentVolumeClaims, namespace, claim); pvc != nil {
		pv = cluster.Get[*corev1.PersistentVolume](s, cluster.PersistentVolumes, "", pvc.Spec.VolumeName)
		if pv != nil || pvc.Spec.VolumeName == "" {
			return pv, ""
		}
		return nil, s.WhyIncomplete(cluster.PersistentVolumes, "")
	}
	if s.WhyIncomplete(cluster.PersistentVolumeClaims, namespace) == "" {
		return nil, ""
	}
	// The claim could not be read, but a PersistentVolume may name it in its claimRef.
	for _, pv := range cluster.List[*corev1.PersistentVolume](s, cluster.PersistentVolumes) {
		if ref := pv.Spec.ClaimRef; ref != nil && ref.Namespace == namespace && ref.Name == claim {
			return pv, ""
		}
	}
	return nil, s.WhyIncomplete(cluster.PersistentVolumes, "")
}

// hostPathVolumeKind infers from the pods that use a hostPath PersistentVolume whether its data is on a node.
// It returns "" if the data is not there.
func hostPathVolumeKind(s *cluster.Snapshot, pv *corev1.PersistentVolume, n *corev1.Node) Kind {
	claim := pv.Spec.ClaimRef
	if claim == nil {
		return ""
	}
	usesClaim := func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
	}
	users := lists.Filter(s.Pods(), func(pod *corev1.Pod) bool {
		return pod.Namespace == claim.Namespace && pod.Spec.NodeName != "" && slices.ContainsFunc(pod.Spec.Volumes, usesClaim)
	})
	switch {
	case len(users) == 0 || pv.Status.Phase == corev1.VolumeReleased:
		return UnlocatedVolume
	case slices.ContainsFunc(users, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == n.Name }):
		return HostPathVolume
	}
	return ""
}

func canHoldFiles(path *corev1.HostPathVolumeSource) bool {
	return path.Type == nil || *path.Type != corev1.HostPathSocket && *path.Type != corev1.HostPathCharDev
}

func hasNodeAffinity(pv *corev1.PersistentVolume) bool {
	return pv.Spec.NodeAffinity != nil && pv.Spec.NodeAffinity.Required != nil
}

func isHostPathWithoutAffinity(pv *corev1.PersistentVolume) bool {
	return pv.Spec.HostPath != nil && !hasNodeAffinity(pv)
}

// isLocalTo reports whether a volume is on the node's own disks. A CSI driver for local disks puts the node's name in
// the volume's node affinity.
func isLocalTo(pv *corev1.PersistentVolume, n *corev1.Node) bool {
	if !hasNodeAffinity(pv) {
		return false
	}
	var byHostname, byField bool
	for _, term := range pv.Spec.NodeAffinity.Required.NodeSelectorTerms {
		for _, r := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			if r.Operator == corev1.NodeSelectorOpIn && slices.Contains(r.Values, n.Name) {
				return true
			}
			byHostname = byHostname || r.Key == corev1.LabelHostname
		}
		byField = byField || len(term.MatchFields) > 0
	}
	if byField {
		return false // CheckNodeAffinity sees only the node's labels, and would treat any term on metadata.name as a match.
	}
	isLocal := pv.Spec.Local != nil || pv.Spec.HostPath != nil || byHostname
	return isLocal && volume.CheckNodeAffinity(pv, n.Labels) == nil
}
