package component

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
)

const localNamespace = "openshift-local-storage"

var (
	localVolumes    = namespaced("local.storage.openshift.io/v1", "LocalVolume", "localvolumes")
	localVolumeSets = namespaced("local.storage.openshift.io/v1alpha1", "LocalVolumeSet", "localvolumesets")
)

// The node selector decides whose disks are claimed, so it is never changed. Each object gets tolerations only for the
// taints on the nodes that it selects, including the storage taint.
var _ = register(Component{
	Name: "local-storage", Title: "Local Storage", Order: 2, Default: true,
	Exemption: Exemption{
		Class: ExemptProduct, Owners: []string{"local.storage.openshift.io"}, Namespaces: []string{localNamespace},
		Labels: []string{"app=diskmaker-manager", "app=diskmaker-discovery"},
	},
	namespaces: []string{localNamespace},
	resources: []configResource{
		{
			name: "volume", kind: localVolumes, defaultObject: localNamespace + "/", agent: true, customize: customizeDiskmaker,
			extraSnapshotPaths: []string{"spec.storageClassDevices"},
			fields: []fieldSpec{{
				path: "spec", workloads: named("diskmaker-manager", "NAME-local-diskmaker", "NAME-local-provisioner"),
				operatorAppendsTolerations: true,
			}},
		},
		{
			name: "set", kind: localVolumeSets, defaultObject: localNamespace + "/", agent: true, customize: customizeDiskmaker,
			fields: []fieldSpec{{path: "spec", workloads: named("diskmaker-manager"), operatorAppendsTolerations: true}},
		},
		{
			name: "discovery", defaultObject: localNamespace + "/auto-discover-devices", agent: true, customize: tolerateDiskNodesOnly,
			kind:   namespaced("local.storage.openshift.io/v1alpha1", "LocalVolumeDiscovery", "localvolumediscoveries"),
			fields: []fieldSpec{{path: "spec", workloads: named("diskmaker-discovery")}},
		},
	},
})

// customizeDiskmaker records that one DaemonSet has the tolerations of every LocalVolume and LocalVolumeSet in its namespace.
func customizeDiskmaker(o configObject, in *Instance) {
	tolerateDiskNodesOnly(o, in)
	for _, other := range slices.Concat(objectsOf(o.snapshot, localVolumes), objectsOf(o.snapshot, localVolumeSets)) {
		var list []corev1.Toleration
		sharesDaemonSet := other.Unstructured != o.Unstructured && other.GetNamespace() == o.GetNamespace()
		if sharesDaemonSet && edit.Convert(other.get("spec.tolerations"), &list) == nil {
			in.PlacementFields[0].sharedTolerations = mergeTolerations(in.PlacementFields[0].sharedTolerations, list)
		}
	}
}

func tolerateDiskNodesOnly(o configObject, in *Instance) {
	var selector corev1.NodeSelector
	if o.decode("spec.nodeSelector", &selector, in) {
		in.relevantTaints = taintsOnSelectedNodes(o.snapshot, specWithAffinity(selector.NodeSelectorTerms))
	}
}

// DevicePath is the path by which a LocalVolume names a disk.
type DevicePath struct {
	Object cluster.Ref
	Path   string
}

// kernelDeviceName matches the names that the kernel gives in order of discovery, but not the links of udev, LVM or multipath.
var kernelDeviceName = regexp.MustCompile(`^/dev/(sd|vd|xvd|hd|nvme|dasd|dm-|md|loop|pmem|mmcblk)[^/]*$`)

// UnstableDevicePaths returns the paths that may name a different disk after a reboot, such as /dev/sdb.
func UnstableDevicePaths(s *cluster.Snapshot) []DevicePath {
	var unstable []DevicePath
	for _, o := range objectsOf(s, localVolumes) {
		var classes []struct {
			DevicePaths []string `json:"devicePaths"`
		}
		if edit.Convert(o.get("spec.storageClassDevices"), &classes) != nil {
			continue // The API server would have rejected this LocalVolume.
		}
		for _, class := range classes {
			for _, path := range lists.Filter(class.DevicePaths, kernelDeviceName.MatchString) {
				unstable = lists.AppendUnique(unstable, DevicePath{Object: cluster.RefOf(o), Path: path})
			}
		}
	}
	return unstable
}

// WhyDevicePathsIncomplete says why UnstableDevicePaths may have missed some paths, or returns "".
func WhyDevicePathsIncomplete(s *cluster.Snapshot) string {
	if s.Namespace(localNamespace) == nil || len(s.Objects(localVolumes)) > 0 {
		return ""
	}
	return s.WhyIncomplete(localVolumes, localNamespace)
}
