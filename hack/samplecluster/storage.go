package main

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	ebsDriver    = "ebs.csi.aws.com"
	ebsZone      = "topology.ebs.csi.aws.com/zone"
	storageClass = "gp3-csi"
)

func ebsStorage() []object {
	return []object{
		named("", ebsDriver, &storagev1.CSIDriver{Spec: storagev1.CSIDriverSpec{AttachRequired: new(true)}}),
		named("", storageClass, &storagev1.StorageClass{
			ObjectMeta:           metav1.ObjectMeta{Annotations: stringMap{"storageclass.kubernetes.io/is-default-class": "true"}},
			Provisioner:          ebsDriver,
			Parameters:           stringMap{"encrypted": "true", "type": "gp3"},
			AllowVolumeExpansion: new(true),
			ReclaimPolicy:        new(corev1.PersistentVolumeReclaimDelete),
			VolumeBindingMode:    new(storagev1.VolumeBindingWaitForFirstConsumer),
		}),
	}
}

func claimTemplate(name, size string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			StorageClassName: new(storageClass),
			Resources: corev1.VolumeResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)},
			},
		},
	}
}

// attachVolume adds a PersistentVolumeClaim to a StatefulSet's pod. It returns the claim and the PersistentVolume in
// zone that is bound to the claim.
func attachVolume(pod *corev1.Pod, template *corev1.PersistentVolumeClaim, zone string) []object {
	claim := named(pod.Namespace, template.Name+"-"+pod.Name, template.DeepCopy())
	claim.Annotations = stringMap{"pv.kubernetes.io/bind-completed": "yes"}
	claim.Spec.VolumeName = "pvc-" + string(claim.UID)
	size := claim.Spec.Resources.Requests
	modes := claim.Spec.AccessModes
	claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, AccessModes: modes, Capacity: size}

	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: template.Name, VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
	}})
	return []object{claim, named("", claim.Spec.VolumeName, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Annotations: stringMap{"pv.kubernetes.io/provisioned-by": ebsDriver}},
		Spec: corev1.PersistentVolumeSpec{
			AccessModes:      modes,
			Capacity:         size,
			StorageClassName: storageClass,
			ClaimRef: &corev1.ObjectReference{
				APIVersion: claim.APIVersion, Kind: claim.Kind, Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID,
			},
			NodeAffinity:                  &corev1.VolumeNodeAffinity{Required: nodeSelector(ebsZone, corev1.NodeSelectorOpIn, zone)},
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{
				Driver: ebsDriver, FSType: "ext4", VolumeHandle: "vol-0" + digest(claim.Name, 16),
			}},
		},
		Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound},
	})}
}
