package simulated

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Provisioner creates a PersistentVolume for each PersistentVolumeClaim that waits for a CSI driver.
const Provisioner Name = "provisioner"

// provisioner simulates the external provisioner of every CSI driver.
type provisioner struct{ *env }

func newProvisioner(e *env) *operator {
	p := provisioner{e}
	return &operator{name: Provisioner, watches: []client.Object{&corev1.PersistentVolumeClaim{}}, sync: p.provision}
}

func (p provisioner) provision(ctx context.Context, _ *delays) error {
	var claims corev1.PersistentVolumeClaimList
	err := p.List(ctx, &claims)
	for _, claim := range claims.Items {
		driver := claim.Annotations["volume.kubernetes.io/storage-provisioner"]
		if driver != "" && claim.Spec.VolumeName == "" && claim.Spec.StorageClassName != nil {
			err = errors.Join(err, p.provisionFor(ctx, &claim, driver))
		}
	}
	return err
}

func (p provisioner) provisionFor(ctx context.Context, claim *corev1.PersistentVolumeClaim, driver string) error {
	affinity, err := p.topologyOf(ctx, claim.Annotations["volume.kubernetes.io/selected-node"], driver)
	if err != nil {
		return err
	}
	name := "pvc-" + string(claim.UID)
	volume := &corev1.PersistentVolume{ObjectMeta: objectMeta("", name), Spec: corev1.PersistentVolumeSpec{
		AccessModes: claim.Spec.AccessModes, VolumeMode: claim.Spec.VolumeMode, Capacity: claim.Spec.Resources.Requests,
		StorageClassName: *claim.Spec.StorageClassName, NodeAffinity: affinity,
		ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: name}},
	}}
	return client.IgnoreAlreadyExists(p.ensure(ctx, volume, func() {}))
}

// topologyOf returns the node affinity of a volume that is provisioned for a node, from the driver's topology keys. It
// returns nil if the driver has none on that node.
func (p provisioner) topologyOf(ctx context.Context, nodeName, driver string) (*corev1.VolumeNodeAffinity, error) {
	var node corev1.Node
	var csi storagev1.CSINode
	key := client.ObjectKey{Name: nodeName}
	if err := errors.Join(p.Get(ctx, key, &node), p.Get(ctx, key, &csi)); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	i := slices.IndexFunc(csi.Spec.Drivers, func(d storagev1.CSINodeDriver) bool { return d.Name == driver })
	if i < 0 || len(csi.Spec.Drivers[i].TopologyKeys) == 0 {
		return nil, nil
	}
	var term corev1.NodeSelectorTerm
	for _, label := range csi.Spec.Drivers[i].TopologyKeys {
		term.MatchExpressions = append(term.MatchExpressions,
			corev1.NodeSelectorRequirement{Key: label, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Labels[label]}})
	}
	return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}}, nil
}
