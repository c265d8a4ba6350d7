package forecast

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/labels"
	volumehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// volumeConstraint is a limit that a PersistentVolumeClaim puts on a pod's nodes.
type volumeConstraint struct {
	allows func(*node) bool
	// problem and fix become the Reason if the constraint allows no node. problem is a predicate, such as "needs a new
	// volume". The message puts the pod's name before it.
	problem, fix string
	// location is where the volume is, such as "zone b", or is empty if that is not known.
	location string
}

func (p *pod) canMount(n *node) bool {
	return !slices.ContainsFunc(p.volumes, func(v volumeConstraint) bool { return !v.allows(n) })
}

// volumeBinder finds the volume constraints of a new pod, as the scheduler's VolumeBinding and VolumeZone plugins do.
// It adds a note to the pod's rollout for whatever it cannot check.
type volumeBinder struct {
	state *clusterState
	pod   *pod
}

func (b volumeBinder) constraints() []volumeConstraint {
	var all []volumeConstraint
	for _, v := range b.pod.Spec.Volumes {
		switch {
		case v.PersistentVolumeClaim != nil:
			all = append(all, b.forClaim(v.PersistentVolumeClaim.ClaimName)...)
		case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
			all = append(all, b.forUnboundClaim(&corev1.PersistentVolumeClaim{Spec: v.Ephemeral.VolumeClaimTemplate.Spec})...)
		}
	}
	return all
}

// noteIfUnseen reports whether the Snapshot may lack objects of a kind. If so, it notes that the subject was not checked.
func (b volumeBinder) noteIfUnseen(kind cluster.Kind, namespace, subject string) bool {
	why := b.state.objects.WhyIncomplete(kind, namespace)
	if why != "" {
		b.pod.rollout.addNote("%s was not checked: %s", subject, why)
	}
	return why != ""
}

func (b volumeBinder) forClaim(name string) []volumeConstraint {
	objects := b.state.objects
	r := b.pod.rollout
	claim := cluster.Get[*corev1.PersistentVolumeClaim](objects, cluster.PersistentVolumeClaims, b.pod.Namespace, name)
	template := b.claimTemplate(name)
	switch {
	case claim == nil && b.noteIfUnseen(cluster.PersistentVolumeClaims, b.pod.Namespace, "PersistentVolumeClaim "+name):
		return nil
	case claim == nil && template == nil:
		return unsatisfiable(fmt.Sprintf("needs PersistentVolumeClaim %s, which does not exist", name), "create the claim")
	case claim == nil:
		claim = template
	case claim.Spec.VolumeName == "" && template == nil && len(r.newPods) > 1:
		r.markUncertain("the pods share the unbound PersistentVolumeClaim %s, so the first pod decides where the others can run", name)
	}
	volumeName := claim.Spec.VolumeName
	if volumeName == "" {
		return b.forUnboundClaim(claim)
	}
	if pv := cluster.Get[*corev1.PersistentVolume](objects, cluster.PersistentVolumes, "", volumeName); pv != nil {
		return []volumeConstraint{boundVolumeConstraint(pv)}
	}
	if b.noteIfUnseen(cluster.PersistentVolumes, "", "PersistentVolume "+volumeName) {
		return nil
	}
	return unsatisfiable(fmt.Sprintf("has its claim %s bound to PersistentVolume %s, which does not exist", name, volumeName),
		"restore the PersistentVolume, or replace the claim")
}

// claimTemplate returns the template from which the pod's StatefulSet would create the named claim, or nil.
func (b volumeBinder) claimTemplate(name string) *corev1.PersistentVolumeClaim {
	if set, ok := b.state.objects.Get(b.pod.rollout.workload).(*appsv1.StatefulSet); ok {
		for _, claim := range set.Spec.VolumeClaimTemplates {
			if claim.Name+"-"+b.pod.Name == name {
				return &claim
			}
		}
	}
	return nil
}

func unsatisfiable(problem, fix string) []volumeConstraint {
	return []volumeConstraint{{allows: func(*node) bool { return false }, problem: problem, fix: fix}}
}

func boundVolumeConstraint(pv *corev1.PersistentVolume) volumeConstraint {
	v := volumeConstraint{
		allows:  func(n *node) bool { return canAttach(pv, n) },
		problem: fmt.Sprintf("uses PersistentVolume %s, which none of the selected nodes can attach", pv.Name),
		fix:     "add a node that matches the volume's node affinity",
	}
	if hosts := phrase.ShortList(RequiredDomains(pv, "hostname")); hosts != "" {
		v.location = "node " + hosts
		v.problem = fmt.Sprintf("has its volume on %s, which is not among the selected nodes", v.location)
		v.fix = fmt.Sprintf("let the workload run on %s, or delete the claim and lose its data", hosts)
	} else if zones := strings.Join(RequiredDomains(pv, "zone"), " or "); zones != "" {
		v.location = "zone " + zones
		v.problem = fmt.Sprintf("has its volume in %s, which has none of the selected nodes", v.location)
		v.fix = "add a node in " + zones
	}
	return v
}

func (b volumeBinder) forUnboundClaim(claim *corev1.PersistentVolumeClaim) []volumeConstraint {
	className, class := StorageClassOf(b.state.objects, claim)
	if class == nil && b.noteIfUnseen(cluster.StorageClasses, "", "the StorageClass for the new volumes") {
		return nil
	}
	if class == nil || class.Provisioner == volumehelpers.NotSupportedProvisioner {
		return b.forStaticProvisioning(claim, className)
	}
	topology := volumeConstraint{
		allows:  func(n *node) bool { return allowsTopology(class, volumeLabels(n)) },
		problem: "needs a new volume, and the allowedTopologies of StorageClass " + className + " match none of the selected nodes",
		fix:     "add a node within the allowedTopologies, or use another StorageClass",
	}
	if ptr.Deref(class.VolumeBindingMode, storagev1.VolumeBindingImmediate) == storagev1.VolumeBindingImmediate {
		countZones := func(nodes []*node) int {
			return len(groupByDomain(lists.Filter(nodes, topology.allows), corev1.LabelTopologyZone))
		}
		r := b.pod.rollout
		usableZones := countZones(r.constraints.toleratedNodes)
		if usableZones > 0 && usableZones < countZones(b.state.nodes) {
			r.markUncertain("StorageClass %s binds immediately, so a new volume may be in a zone without a selected node", className)
		}
	}
	return append([]volumeConstraint{topology}, b.forCSIDriver(class)...)
}

// forCSIDriver limits a pod to the nodes on which the CSI driver of a StorageClass runs. A node without a CSINode is allowed.
func (b volumeBinder) forCSIDriver(class *storagev1.StorageClass) []volumeConstraint {
	hasDriver := func(n *node) bool {
		csiNode := b.state.csiNode(n)
		return csiNode != nil &&
			slices.ContainsFunc(csiNode.Spec.Drivers, func(d storagev1.CSINodeDriver) bool { return d.Name == class.Provisioner })
	}
	// A provisioner that no CSINode lists is either not a CSI driver, or one that need not run on the nodes.
	if !slices.ContainsFunc(b.state.nodes, hasDriver) {
		return nil
	}
	return []volumeConstraint{{
		allows:  func(n *node) bool { return b.state.csiNode(n) == nil || hasDriver(n) },
		problem: fmt.Sprintf("needs a new volume from the CSI driver %s, which runs on none of the selected nodes", class.Provisioner),
		fix:     "let the driver's DaemonSet run on those nodes",
	}}
}

// StorageClassOf returns the name of a claim's StorageClass, and the StorageClass if it exists. A claim that names no class
// gets the newest default StorageClass.
func StorageClassOf(s *cluster.Snapshot, claim *corev1.PersistentVolumeClaim) (name string, class *storagev1.StorageClass) {
	if volumehelpers.PersistentVolumeClaimHasClass(claim) {
		name = volumehelpers.GetPersistentVolumeClaimClass(claim)
		return name, cluster.Get[*storagev1.StorageClass](s, cluster.StorageClasses, "", name)
	}
	for _, c := range cluster.List[*storagev1.StorageClass](s, cluster.StorageClasses) {
		isDefault := c.Annotations["storageclass.kubernetes.io/is-default-class"] == "true"
		if isDefault && (class == nil || class.CreationTimestamp.Before(&c.CreationTimestamp)) {
			name, class = c.Name, c
		}
	}
	return name, class
}

// forStaticProvisioning handles a claim without a provisioner, which must bind to an existing, unclaimed volume.
func (b volumeBinder) forStaticProvisioning(claim *corev1.PersistentVolumeClaim, className string) []volumeConstraint {
	if b.noteIfUnseen(cluster.PersistentVolumes, "", "the supply of unclaimed PersistentVolumes") {
		return nil
	}
	all := cluster.List[*corev1.PersistentVolume](b.state.objects, cluster.PersistentVolumes)
	// The scheduler sets a volume's claimRef before the claim gets its volumeName, so an unbound claim may have a volume.
	reserved, found := lists.Find(all, func(pv *corev1.PersistentVolume) bool {
		return claim.UID != "" && volumehelpers.IsVolumeBoundToClaim(pv, claim)
	})
	if found {
		return []volumeConstraint{boundVolumeConstraint(reserved)}
	}
	available := lists.Filter(all, func(pv *corev1.PersistentVolume) bool { return canBind(claim, className, pv) })
	b.state.addVolumeDemand(b.pod, claim.Name, available)
	// Replicas cannot compete for a volume if each volume is on one node and each replica is on a different node.
	shared := slices.ContainsFunc(available, isSharedVolume)
	if r := b.pod.rollout; len(available) > 0 && len(r.newPods) > 1 && (shared || len(r.constraints.exclusiveKeys) == 0) {
		r.markUncertain("the pods compete for the same unclaimed PersistentVolumes, and their nodes may have too few")
	}
	return []volumeConstraint{{
		allows: func(n *node) bool {
			return slices.ContainsFunc(available, func(pv *corev1.PersistentVolume) bool { return canAttach(pv, n) })
		},
		problem: fmt.Sprintf("needs a volume of StorageClass %q, but nothing provisions one and the selected nodes have none free",
			className),
		fix: "create a matching PersistentVolume on a selected node, or use a StorageClass with a provisioner",
	}}
}

// canBind reports whether a volume is unclaimed and meets the requirements of a claim.
func canBind(claim *corev1.PersistentVolumeClaim, className string, pv *corev1.PersistentVolume) bool {
	return pv.Spec.ClaimRef == nil &&
		pv.DeletionTimestamp == nil &&
		volumehelpers.GetPersistentVolumeClass(pv) == className &&
		pv.Spec.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) >= 0 &&
		volumehelpers.CheckAccessModes(claim, pv) &&
		!volumehelpers.CheckVolumeModeMismatches(&claim.Spec, &pv.Spec) &&
		(claim.Spec.Selector == nil || parseSelector(claim.Spec.Selector).Matches(labels.Set(pv.Labels)))
}
