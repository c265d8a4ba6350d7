package audit

import (
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// UnstableDevicePath checks how the LocalVolumes of the Local Storage Operator name their disks.
var UnstableDevicePath = finding.Rule{
	Name: "unstable-device-path", Severity: finding.Warning,
	Summary: "A LocalVolume names a disk by a path that can change, such as /dev/sdb.",
	Explanation: "The kernel assigns names such as /dev/sdb in the order in which it finds the disks, and that order can change at " +
		"any reboot. The Local Storage Operator may then claim the wrong disk. Name each disk by its link under /dev/disk/by-id, " +
		"which always refers to the same disk.",
}

func checkDevicePaths(c *check) {
	c.markUnchecked(component.WhyDevicePathsIncomplete(c.Snapshot))
	pathsByObject := map[cluster.Ref][]string{}
	for _, found := range component.UnstableDevicePaths(c.Snapshot) {
		pathsByObject[found.Object] = append(pathsByObject[found.Object], found.Path)
	}
	for ref, paths := range pathsByObject {
		c.report(ref, editFix(ref, "Find each disk's link on its node with `ls -l /dev/disk/by-id`, and use that link in devicePaths:"),
			"The %s names %s, which may refer to a different disk after a reboot.", ref.Kind, phrase.ShortList(paths))
	}
}
