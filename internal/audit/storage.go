package audit

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// StorageNodeMisconfigured checks the labels and taints of OpenShift Data Foundation's nodes.
var StorageNodeMisconfigured = finding.Rule{
	Name: "storage-node-misconfigured", Severity: finding.Warning,
	Summary: "A storage node lacks its taint, its infra label or its worker role, or has the infra taint.",
	Explanation: "A node dedicated to OpenShift Data Foundation has the infra, worker and storage labels, and the taint " +
		"node.ocs.openshift.io/storage=true:NoSchedule. Without the taint, applications and routers can land on it. With " +
		"the infra taint, which the storage daemons do not tolerate, they cannot restart there, and NoExecute evicts them. " +
		"Without the infra label, it needs an OpenShift subscription.\n\n" +
		"A storage node to which components are pinned may have any taint that the storage daemons tolerate. " +
		"Control-plane nodes that hold storage are not checked, as they are shared by design.",
}

var storageTaint = corev1.Taint{Key: cluster.StorageTaint, Value: "true", Effect: corev1.TaintEffectNoSchedule}

func storageNodeMisconfigured(c *check) {
	c.sees(cluster.Nodes)
	for _, n := range filter.Where(c.nodes, func(n *corev1.Node) bool { return cluster.IsStorage(n) && !cluster.IsControlPlane(n) }) {
		var p problems
		if slices.Contains(c.shared, n) {
			c.checkSharedStorageTaints(n, &p)
		} else {
			c.checkStorageTaints(n, &p)
		}
		// A managed service's nodes are not exempted by a label.
		if hasTaint(n, cluster.StorageTaint) && !cluster.HasInfraLabel(n) && c.Topology().Service == "" {
			p.add("It is kept for storage but lacks the infra label, so it needs an OpenShift subscription.", c.labelStorageNode(n)...)
		}
		if !cluster.HasLabel(n, cluster.WorkerRole) {
			p.add("It lacks the worker role, which a storage node must keep.", ocOn("label", cluster.RefOf(n), cluster.WorkerRole+"="))
		}
		if len(p.messages) > 0 {
			c.report(cluster.RefOf(n), strings.Join(p.messages, " "), lines(p.fixes...))
		}
	}
}

// problems collects the parts of one finding.
type problems struct{ messages, fixes []string }

func (p *problems) add(message string, fixes ...string) {
	p.messages, p.fixes = append(p.messages, message), append(p.fixes, fixes...)
}

func hasTaint(n *corev1.Node, key string) bool {
	return slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key && cluster.IsBlockingTaint(t) })
}

func (s *subject) checkStorageTaints(n *corev1.Node, p *problems) {
	if !hasTaint(n, cluster.StorageTaint) {
		advice := "Apply"
		if !cluster.HasInfraLabel(n) {
			advice = "Unless you mean to share it with applications, apply"
		}
		advice += " a layout with a pool of `purpose: Storage`, which first lets DNS and the other agents tolerate the taint."
		barred := filter.Where(s.movable(n), func(pod *corev1.Pod) bool { return !cluster.Tolerates(pod.Spec.Tolerations, storageTaint) })
		if components := s.componentsOf(barred); len(components) > 0 {
			advice += fmt.Sprintf(" Before that, %s must move or tolerate it too.", phrase.Some(components))
		}
		p.add("It lacks the storage taint, so it is not kept for storage alone.", advice+" If they do already:",
			oc("adm", "taint", "node", n.Name, storageTaint.ToString()))
	}
	if hasTaint(n, cluster.InfraRole) {
		p.add("It has the infra taint, which the storage daemons do not tolerate by default.", s.untaint(n)...)
	}
}

// storageNamespace is where Data Foundation runs its daemons.
const storageNamespace = "openshift-storage"

// checkSharedStorageTaints accepts any taint that the storage daemons tolerate. Another would shut out the components.
func (c *check) checkSharedStorageTaints(n *corev1.Node, p *problems) {
	if !c.isolated(n) {
		p.add("It runs both storage and the platform's components, and has no taint, so any application can land on it and make it billable.",
			"First let the components, DNS and the other agents tolerate the storage taint, or move the components to other nodes. Then:",
			oc("adm", "taint", "node", n.Name, storageTaint.ToString()))
	}
	taints := filter.Where(lasting(n.Spec.Taints), func(t corev1.Taint) bool { return t.Key != cluster.StorageTaint })
	if len(taints) == 0 || !c.seesIn(storageNamespace, cluster.Pods) {
		return
	}
	daemons := filter.Where(c.movable(n), func(pod *corev1.Pod) bool { return pod.Namespace == storageNamespace })
	var barred []string
	for _, pod := range daemons {
		spec := &pod.Spec
		if w, ok := c.Workload(c.Owner(pod)); ok {
			spec = &w.Template.Spec
		}
		if len(cluster.Untolerated(taints, spec.Tolerations)) > 0 {
			barred = filter.AppendNew(barred, c.Owner(pod).Name)
		}
	}
	// With no daemon on this node, those elsewhere show whether the toleration was added.
	if len(daemons) == 0 && !slices.ContainsFunc(c.Pods(), func(pod *corev1.Pod) bool {
		return pod.Namespace == storageNamespace && !cluster.IsDaemon(pod) && len(cluster.Untolerated(taints, pod.Spec.Tolerations)) == 0
	}) {
		barred = []string{"the storage daemons"}
	}
	if len(barred) > 0 {
		p.add(fmt.Sprintf("Its taint %s keeps %s from starting there.", phrase.Taints(taints), phrase.Some(barred)),
			"Add a toleration for it under spec.placement of the StorageCluster. Do not swap it for the storage taint before the router and the other components tolerate that, or have moved.")
	}
}

// labelStorageNode says how to give a storage node the infra label, and what else that takes or does.
func (s *subject) labelStorageNode(n *corev1.Node) []string {
	var fix []string
	if slices.ContainsFunc(s.classifier.On(n.Name), func(w subscription.Workload) bool { return w.Class == subscription.Application }) {
		fix = append(fix, "Move the applications off it too, or it stays billable.")
	}
	if pools := pool.CustomConfigPools(s.Snapshot, labels.Set{cluster.InfraRole: ""}); len(pools) > 0 {
		fix = append(fix, fmt.Sprintf("The label puts it in MachineConfigPool %s, which may drain and reboot it, so label one node at a time.", pools[0].Name))
	}
	return append(fix, ocOn("label", cluster.RefOf(n), cluster.InfraRole+"="))
}

// What Data Foundation needs: a node for each of Ceph's three copies, and room for the requests of its balanced profile
// in 4.20, which has three OSDs, three monitors, two managers, two metadata servers and NooBaa.
const storageNodes, storageCPUs, storageGiB = 3, 16, 40

// StorageShortfall says how a cluster's storage nodes fall short of what Data Foundation needs, or returns "".
func StorageShortfall(nodes []*corev1.Node) string {
	if len(nodes) < storageNodes {
		return fmt.Sprintf("Data Foundation needs %d storage nodes, and has %d.", storageNodes, len(nodes))
	}
	var milliCPUs, bytes int64
	for _, n := range nodes {
		if n.Status.Capacity.Cpu().IsZero() {
			return ""
		}
		milliCPUs += n.Status.Allocatable.Cpu().MilliValue()
		bytes += n.Status.Allocatable.Memory().Value()
	}
	if milliCPUs >= storageCPUs*1000 && bytes >= storageGiB<<30 {
		return ""
	}
	return fmt.Sprintf("The storage nodes have room for %d CPUs and %d GiB in all, and Data Foundation's daemons request %d and %d GiB.",
		milliCPUs/1000, bytes>>30, storageCPUs, storageGiB)
}

// untaint takes the infra taint off a node, and first off its Machine, which would put it back.
func (s *subject) untaint(n *corev1.Node) []string {
	var commands []string
	if m := s.MachineOf(n); m != nil {
		if kept := filter.Where(m.Spec.Taints, func(t corev1.Taint) bool { return t.Key != cluster.InfraRole }); len(kept) < len(m.Spec.Taints) {
			commands = append(commands, ocPatch(cluster.RefOf(m), nested(kept, "spec", "taints")))
		}
	}
	return append(commands, oc("adm", "taint", "node", n.Name, cluster.InfraRole+"-"))
}

// UnstableDevicePath checks how Local Storage names its disks.
var UnstableDevicePath = finding.Rule{
	Name: "unstable-device-path", Severity: finding.Warning,
	Summary: "A disk is named as /dev/sdb rather than by a stable path.",
	Explanation: "The kernel hands out names such as /dev/sdb in the order in which it finds the disks, which can change at " +
		"any reboot. Local Storage may then claim the wrong disk. Name each disk by its link under /dev/disk/by-id, which " +
		"follows the disk itself.",
}

func unstableDevicePath(c *check) {
	if why := component.DevicePathsUnseen(c.Snapshot); why != "" {
		c.skip(why)
	}
	paths := map[cluster.Ref][]string{}
	for _, found := range component.UnstableDevicePaths(c.Snapshot) {
		paths[found.Object] = append(paths[found.Object], found.Path)
	}
	for object, list := range paths {
		c.report(object, fmt.Sprintf("It names %s, which may be another disk after a reboot.", phrase.Some(list)),
			lines("Look up each disk's link on its node with `ls -l /dev/disk/by-id`, and put that in devicePaths:", ocOn("edit", object)))
	}
}
