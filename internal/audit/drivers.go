package audit

import (
	"fmt"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// StorageDriverMissing finds the pods that the scheduler places although they cannot mount their volumes.
var StorageDriverMissing = finding.Rule{
	Name: "storage-driver-missing", Severity: finding.Error, OffersCommands: true,
	Summary: "A component's volume needs a CSI driver that will not run on the component's nodes.",
	Explanation: "A CSI driver mounts volumes through a DaemonSet, which must run on every node that uses the volumes. The scheduler " +
		"does not check this for an existing volume, so the pod is scheduled and then stays in ContainerCreating. The usual cause is " +
		"OpenShift Data Foundation, whose drivers tolerate only the storage taint by default.\n\n" +
		"The rule checks the DaemonSet's pod template, because a driver pod that started before the taint was added works only until " +
		"its next update. If the rule cannot identify the driver's DaemonSet, it checks the drivers that each node has registered.",
}

func checkStorageDrivers(c *check) {
	c.require(cluster.Nodes)
	if len(c.nodes.infra) == 0 {
		return
	}
	drivers := csiDrivers{snapshot: c.Snapshot, daemonSets: daemonSets(c.Snapshot)}
	for _, w := range desiredWorkloads(c) {
		nodes := lists.Filter(c.nodes.infra, workloadConstraints(c.Snapshot, w.Workload).Allows)
		if len(nodes) == 0 {
			continue
		}
		for _, driver := range driversNeededBy(c, drivers, w.Workload) {
			checkDriver(c, drivers, w.Ref(), driver, nodes)
		}
	}
}

func checkDriver(c *check, drivers csiDrivers, workload cluster.Ref, driver string, nodes []*corev1.Node) {
	const format = "The pods cannot mount their volumes on %s, because the CSI driver %s "
	plugins := drivers.nodePlugins(driver)
	if len(plugins) == 0 {
		c.require(cluster.CSINodes)
		if lacking := lists.Filter(nodes, func(n *corev1.Node) bool { return drivers.isUnregistered(driver, n) }); len(lacking) > 0 {
			c.report(workload, advise("Give the driver's DaemonSet a toleration for the taints of the infra nodes."),
				format+"is not registered there.", nodeNames(lacking), driver)
		} else if !drivers.allTolerate(nodes) {
			c.markUnchecked(fmt.Sprintf("the DaemonSet of the CSI driver %s was not found", driver))
		}
		return
	}
	lacking := lists.Filter(nodes, func(n *corev1.Node) bool { return !drivers.anyRunsOn(plugins, n) })
	if len(lacking) == 0 {
		return
	}
	ds, cause, fix := explainMissingPlugin(c.auditContext, plugins, lacking[0])
	c.report(workload, fix, format+"runs as %s, which %s.", nodeNames(lacking), driver, cluster.RefOf(ds), cause)
}

// explainMissingPlugin says why none of a CSI driver's DaemonSets runs on the node. It prefers a DaemonSet whose own node
// selector matches the node.
func explainMissingPlugin(ctx *auditContext, plugins []*appsv1.DaemonSet, n *corev1.Node) (plugin *appsv1.DaemonSet, cause string, fix finding.Fix) {
	for _, ds := range plugins {
		if selected, untolerated := forecast.MatchDaemonSet(ctx.Snapshot, ds, n); selected {
			return ds, "does not tolerate " + phrase.Taints(untolerated), addTolerationFix(ctx, ds, untolerated)
		}
		if cluster.Selects(&ds.Spec.Template.Spec, n) {
			return ds, "is kept off those nodes by a default node selector", emptyNamespaceSelectorFix(ctx, ds.Namespace)
		}
	}
	return plugins[0], "selects other nodes", advise("Widen the driver's node selector, or label the infra nodes to match it.")
}

// driversNeededBy returns the CSI drivers of a workload's volumes, including the volumes that are not provisioned yet.
func driversNeededBy(c *check, drivers csiDrivers, w cluster.Workload) []string {
	var names []string
	for _, v := range w.Template.Spec.Volumes {
		if v.CSI != nil {
			names = lists.AppendUnique(names, v.CSI.Driver)
		}
	}
	for _, claim := range claimsNeededBy(c, w) {
		if claim.Spec.VolumeName == "" {
			c.require(cluster.StorageClasses)
			names = lists.AppendUnique(names, drivers.provisionerOf(claim))
		} else if pv := boundVolume(c.Snapshot, claim); pv == nil {
			c.require(cluster.PersistentVolumes)
		} else if pv.Spec.CSI != nil {
			names = lists.AppendUnique(names, pv.Spec.CSI.Driver)
		}
	}
	return lists.Filter(names, func(name string) bool { return name != "" })
}

// claimsNeededBy returns the PersistentVolumeClaims of a workload's pods. For a claim that will be created from a template,
// it returns the template.
func claimsNeededBy(c *check, w cluster.Workload) []*corev1.PersistentVolumeClaim {
	var claims []*corev1.PersistentVolumeClaim
	addClaim := func(name string, template *corev1.PersistentVolumeClaim) {
		if claim := getClaim(c.Snapshot, w.Ref().Namespace, name); claim != nil {
			claims = append(claims, claim)
		} else if c.requireIn(w.Ref().Namespace, cluster.PersistentVolumeClaims) && template != nil {
			claims = append(claims, template)
		}
	}
	for _, v := range w.Template.Spec.Volumes {
		switch {
		case v.PersistentVolumeClaim != nil:
			addClaim(v.PersistentVolumeClaim.ClaimName, nil)
		case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
			claims = append(claims, &corev1.PersistentVolumeClaim{Spec: v.Ephemeral.VolumeClaimTemplate.Spec})
		}
	}
	if set, ok := w.Object.(*appsv1.StatefulSet); ok {
		for _, template := range set.Spec.VolumeClaimTemplates {
			for ordinal := range min(w.Replicas, forecast.MaxReplicas) {
				addClaim(fmt.Sprintf("%s-%s-%d", template.Name, set.Name, forecast.FirstOrdinal(set)+ordinal), &template)
			}
		}
	}
	return claims
}

// csiDrivers finds out which CSI drivers the cluster has, and on which nodes they run.
type csiDrivers struct {
	snapshot   *cluster.Snapshot
	daemonSets []*appsv1.DaemonSet
}

// nodePlugins recognises a driver's DaemonSets by the host directory of the driver's socket, or by the names that Data
// Foundation gives them.
func (d csiDrivers) nodePlugins(driver string) []*appsv1.DaemonSet {
	return lists.Filter(d.daemonSets, func(ds *appsv1.DaemonSet) bool {
		// For example, the driver openshift-storage.rbd.csi.ceph.com has the DaemonSet csi-rbdplugin in openshift-storage.
		kind, isCeph := strings.CutSuffix(strings.TrimPrefix(driver, ds.Namespace+"."), ".csi.ceph.com")
		return isCeph && ds.Name == "csi-"+kind+"plugin" || ds.Name == driver+"-nodeplugin" || hasHostPath(ds, "/plugins/"+driver)
	})
}

// anyRunsOn reports whether one of the DaemonSets selects the node and tolerates its taints.
func (d csiDrivers) anyRunsOn(plugins []*appsv1.DaemonSet, n *corev1.Node) bool {
	return slices.ContainsFunc(plugins, func(ds *appsv1.DaemonSet) bool {
		selected, untolerated := forecast.MatchDaemonSet(d.snapshot, ds, n)
		return selected && len(untolerated) == 0
	})
}

// isUnregistered reports whether the node's CSINode lacks the driver. It is false for a node that is not Ready, because
// that node may still be joining the cluster.
func (d csiDrivers) isUnregistered(driver string, n *corev1.Node) bool {
	csiNode := cluster.Get[*storagev1.CSINode](d.snapshot, cluster.CSINodes, "", n.Name)
	return csiNode != nil && cluster.NodeReady(n) && !hasDriver(csiNode, driver)
}

// allTolerate reports whether every DaemonSet that might be a CSI driver tolerates the taints of the nodes.
func (d csiDrivers) allTolerate(nodes []*corev1.Node) bool {
	plugins := lists.Filter(d.daemonSets, func(ds *appsv1.DaemonSet) bool {
		return hasHostPath(ds, "/plugins_registry") || strings.Contains(ds.Name, "csi")
	})
	if len(plugins) == 0 || d.snapshot.WhyIncomplete(cluster.DaemonSets, "") != "" {
		return false
	}
	for _, ds := range plugins {
		for _, n := range nodes {
			if len(cluster.Untolerated(n.Spec.Taints, ds.Spec.Template.Spec.Tolerations)) > 0 {
				return false
			}
		}
	}
	return true
}

// provisionerOf returns the CSI driver that will provision an unbound claim. It returns "" if the provisioner is unknown,
// or is not a CSI driver and so needs nothing on the node, as with NFS.
func (d csiDrivers) provisionerOf(claim *corev1.PersistentVolumeClaim) string {
	_, class := forecast.StorageClassOf(d.snapshot, claim)
	registered := func(n *storagev1.CSINode) bool { return hasDriver(n, class.Provisioner) }
	if class != nil && (len(d.nodePlugins(class.Provisioner)) > 0 ||
		slices.ContainsFunc(cluster.List[*storagev1.CSINode](d.snapshot, cluster.CSINodes), registered)) {
		return class.Provisioner
	}
	return ""
}

func hasDriver(n *storagev1.CSINode, driver string) bool {
	return slices.ContainsFunc(n.Spec.Drivers, func(d storagev1.CSINodeDriver) bool { return d.Name == driver })
}

func hasHostPath(ds *appsv1.DaemonSet, suffix string) bool {
	return slices.ContainsFunc(ds.Spec.Template.Spec.Volumes, func(v corev1.Volume) bool {
		return v.HostPath != nil && strings.HasSuffix(path.Clean(v.HostPath.Path), suffix)
	})
}
