package component

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

const (
	localGroup     = "local.storage.openshift.io"
	localNamespace = "openshift-local-storage"
)

var (
	localVolumes    = cluster.Custom(localGroup, "v1", "LocalVolume", "localvolumes").In("")
	localVolumeSets = cluster.Custom(localGroup, "v1alpha1", "LocalVolumeSet", "localvolumesets").In("")
)

// The selectors of these objects decide whose disks are claimed, so they are never changed.
var localStorage = declare(product{
	name: "local-storage", title: "Local Storage", byDefault: true,
	namespaces: []string{localNamespace},
	settings: []setting{
		{
			qualifier: "volume", kind: localVolumes, usual: localNamespace + "/", agent: true, adjust: shareDiskmaker,
			blocks: []block{{at: "spec", workloads: named("diskmaker-manager", "NAME-local-diskmaker", "NAME-local-provisioner"), appends: true}},
		},
		{
			qualifier: "set", kind: localVolumeSets, usual: localNamespace + "/", agent: true, adjust: shareDiskmaker,
			blocks: []block{{at: "spec", workloads: named("diskmaker-manager"), appends: true}},
		},
		{
			qualifier: "discovery", usual: localNamespace + "/auto-discover-devices", agent: true, adjust: onSelectedNodes,
			kind:   cluster.Custom(localGroup, "v1alpha1", "LocalVolumeDiscovery", "localvolumediscoveries").In(""),
			blocks: []block{{at: "spec", workloads: named("diskmaker-discovery")}},
		},
	},
})

// shareDiskmaker allows for one diskmaker-manager serving a whole namespace, with the tolerations of all its objects.
func shareDiskmaker(o object, in *Instance) {
	onSelectedNodes(o, in)
	for _, other := range slices.Concat(objectsOf(o.s, localVolumes), objectsOf(o.s, localVolumeSets)) {
		var list []corev1.Toleration
		if other.Unstructured != o.Unstructured && other.home == o.home && edit.Convert(other.get("spec.tolerations"), &list) == nil {
			in.PlacementFields[0].shared = union(in.PlacementFields[0].shared, list)
		}
	}
}

// onSelectedNodes keeps an instance's tolerations to the taints of the nodes that its own selector picks.
func onSelectedNodes(o object, in *Instance) {
	in.OnStorage = true
	var selector corev1.NodeSelector
	if err := edit.Convert(o.get("spec.nodeSelector"), &selector); err != nil {
		in.ConfigError = "spec.nodeSelector: " + err.Error()
		return
	}
	in.reach = taintsOfSelected(o.s, requiring(selector.NodeSelectorTerms))
}

// DevicePath is a disk as a LocalVolume names it.
type DevicePath struct {
	Object cluster.Ref
	Path   string
}

// DevicePaths returns the paths that may name another disk after a reboot, such as /dev/sdb.
func UnstableDevicePaths(s *cluster.Snapshot) []DevicePath {
	var unstable []DevicePath
	for _, o := range objectsOf(s, localVolumes) {
		var classes []struct {
			DevicePaths []string `json:"devicePaths"`
		}
		if edit.Convert(o.get("spec.storageClassDevices"), &classes) != nil {
			continue // The API server would have refused it.
		}
		for _, class := range classes {
			for _, path := range class.DevicePaths {
				if found := (DevicePath{cluster.RefOf(o), path}); isKernelName(path) && !slices.Contains(unstable, found) {
					unstable = append(unstable, found)
				}
			}
		}
	}
	return unstable
}

// isKernelName reports whether the path is a name given in order of discovery. Links that udev, LVM and multipath make
// are in directories of their own, or have names that someone chose.
func isKernelName(path string) bool {
	name, ok := strings.CutPrefix(path, "/dev/")
	return ok && !strings.Contains(name, "/") && slices.ContainsFunc(
		[]string{"sd", "vd", "xvd", "hd", "nvme", "dasd", "dm-", "md", "loop", "pmem", "mmcblk"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// DevicePathsUnseen says why DevicePaths may have missed some, or returns "".
func DevicePathsUnseen(s *cluster.Snapshot) string {
	if s.Namespace(localNamespace) == nil || len(s.Objects(localVolumes)) > 0 {
		return ""
	}
	return s.Unseen(localVolumes, localNamespace)
}
