package audit

import (
	"fmt"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// StorageDriverMissing finds what the scheduler does not: a pod that is placed and cannot mount its volume.
var StorageDriverMissing = finding.Rule{
	Name: "storage-driver-missing", Severity: finding.Error,
	Summary: "A component's volume needs a CSI driver that will not run on its nodes.",
	Explanation: "A CSI driver mounts volumes through a DaemonSet, which must run wherever the volume is used. The scheduler " +
		"does not check that for an existing volume, so the pod is placed and then stays in ContainerCreating. The drivers " +
		"of OpenShift Data Foundation tolerate only the storage taint unless they are told otherwise, so they are the usual case.\n\n" +
		"The rule goes by the DaemonSet's template, because a driver that started before the taint works only until its next " +
		"update. Where no DaemonSet can be told to be the driver's, it goes by the drivers that each node has registered.",
}

func storageDriverMissing(c *check) {
	if c.sees(cluster.Nodes); len(c.infra) == 0 {
		return
	}
	for _, w := range c.placedWorkloads() {
		if nodes := filter.Where(c.infra, c.reachOf(w.Workload).Allows); len(nodes) > 0 {
			for _, driver := range c.driversOf(w.Workload) {
				c.checkDriver(w.Ref(), driver, nodes)
			}
		}
	}
}

func (c *check) checkDriver(workload cluster.Ref, driver string, nodes []*corev1.Node) {
	fault := func(nodes []*corev1.Node, why, fix string) {
		c.report(workload, fmt.Sprintf("Its pods cannot mount their volumes on %s: the CSI driver %s %s.", nodeNames(nodes), driver, why), fix)
	}
	plugins := filter.Where(c.daemonSets(), func(ds *appsv1.DaemonSet) bool { return isPluginOf(ds, driver) })
	if len(plugins) == 0 {
		c.sees(cluster.CSINodes)
		if lacking := filter.Where(nodes, func(n *corev1.Node) bool { return c.lacksDriver(n, driver) }); len(lacking) > 0 {
			fault(lacking, "is not registered there", "Let the driver's DaemonSet run on infra nodes, with a toleration for their taints.")
		} else if !c.admitsEveryPlugin(nodes) {
			c.skip(fmt.Sprintf("the DaemonSet of the CSI driver %s was not found", driver))
		}
		return
	}
	missing := filter.Where(nodes, func(n *corev1.Node) bool {
		return !slices.ContainsFunc(plugins, func(ds *appsv1.DaemonSet) bool {
			selected, untolerated := forecast.MatchDaemonSet(c.Snapshot, ds, n)
			return selected && len(untolerated) == 0
		})
	})
	if len(missing) == 0 {
		return
	}
	for _, ds := range plugins {
		if selected, untolerated := forecast.MatchDaemonSet(c.Snapshot, ds, missing[0]); selected {
			fault(missing, fmt.Sprintf("runs as %s, which does not tolerate %s", cluster.RefOf(ds), phrase.Taints(untolerated)), c.tolerate(ds, untolerated))
			return
		}
		if cluster.Selects(&ds.Spec.Template.Spec, missing[0]) {
			fault(missing, fmt.Sprintf("runs as %s, which a default node selector keeps off", cluster.RefOf(ds)), c.optOut(ds.Namespace))
			return
		}
	}
	fault(missing, fmt.Sprintf("runs as %s, which selects other nodes", cluster.RefOf(plugins[0])), "Widen the driver's node selector, or label the infra nodes to match it.")
}

// isPluginOf knows a driver's DaemonSet by the directory that holds its socket, or by the names that ODF gives it.
func isPluginOf(ds *appsv1.DaemonSet, driver string) bool {
	if kind, ok := strings.CutSuffix(strings.TrimPrefix(driver, ds.Namespace+"."), ".csi.ceph.com"); ok && ds.Name == "csi-"+kind+"plugin" {
		return true
	}
	return ds.Name == driver+"-nodeplugin" || hasHostPath(ds, "/plugins/"+driver)
}

func hasHostPath(ds *appsv1.DaemonSet, ending string) bool {
	return slices.ContainsFunc(ds.Spec.Template.Spec.Volumes, func(v corev1.Volume) bool {
		return v.HostPath != nil && strings.HasSuffix(path.Clean(v.HostPath.Path), ending)
	})
}

// lacksDriver does not judge a node that is still joining.
func (s *subject) lacksDriver(n *corev1.Node, driver string) bool {
	registered := cluster.Get[*storagev1.CSINode](s.Snapshot, cluster.CSINodes, "", n.Name)
	return registered != nil && cluster.NodeReady(n) &&
		!slices.ContainsFunc(registered.Spec.Drivers, func(d storagev1.CSINodeDriver) bool { return d.Name == driver })
}

// admitsEveryPlugin reports whether no taint shuts out anything that may be a CSI driver, whichever it is.
func (s *subject) admitsEveryPlugin(nodes []*corev1.Node) bool {
	plugins := filter.Where(s.daemonSets(), func(ds *appsv1.DaemonSet) bool {
		return hasHostPath(ds, "/plugins_registry") || strings.Contains(ds.Name, "csi")
	})
	return s.Unseen(cluster.DaemonSets, "") == "" && len(plugins) > 0 && !slices.ContainsFunc(plugins, func(ds *appsv1.DaemonSet) bool {
		return slices.ContainsFunc(nodes, func(n *corev1.Node) bool {
			return len(cluster.Untolerated(n.Spec.Taints, ds.Spec.Template.Spec.Tolerations)) > 0
		})
	})
}

// driversOf returns the CSI drivers behind a workload's volumes, those still to be made included.
func (c *check) driversOf(w cluster.Workload) []string {
	namespace := w.Object.GetNamespace()
	var drivers []string
	claimed := func(name string, template *corev1.PersistentVolumeClaim) {
		if claim := cluster.Get[*corev1.PersistentVolumeClaim](c.Snapshot, cluster.PersistentVolumeClaims, namespace, name); claim != nil {
			drivers = filter.AppendNew(drivers, c.driverOf(claim))
		} else if c.seesIn(namespace, cluster.PersistentVolumeClaims) && template != nil {
			drivers = filter.AppendNew(drivers, c.driverOf(template))
		}
	}
	for _, v := range w.Template.Spec.Volumes {
		switch {
		case v.CSI != nil:
			drivers = filter.AppendNew(drivers, v.CSI.Driver)
		case v.PersistentVolumeClaim != nil:
			claimed(v.PersistentVolumeClaim.ClaimName, nil)
		case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
			drivers = filter.AppendNew(drivers, c.driverOf(&corev1.PersistentVolumeClaim{Spec: v.Ephemeral.VolumeClaimTemplate.Spec}))
		}
	}
	if set, ok := w.Object.(*appsv1.StatefulSet); ok {
		for _, template := range set.Spec.VolumeClaimTemplates {
			for ordinal := range min(w.Replicas, forecast.MaxReplicas) {
				claimed(fmt.Sprintf("%s-%s-%d", template.Name, set.Name, ordinal), &template)
			}
		}
	}
	return filter.Where(drivers, func(driver string) bool { return driver != "" })
}

// driverOf returns "" for a claim that needs no CSI driver, or of which that is not known.
func (c *check) driverOf(claim *corev1.PersistentVolumeClaim) string {
	if claim.Spec.VolumeName != "" {
		pv := cluster.Get[*corev1.PersistentVolume](c.Snapshot, cluster.PersistentVolumes, "", claim.Spec.VolumeName)
		if pv == nil {
			c.sees(cluster.PersistentVolumes)
		} else if pv.Spec.CSI != nil {
			return pv.Spec.CSI.Driver
		}
		return ""
	}
	c.sees(cluster.StorageClasses)
	for _, class := range cluster.List[*storagev1.StorageClass](c.Snapshot, cluster.StorageClasses) {
		wanted := class.Name == volumehelpers.GetPersistentVolumeClaimClass(claim) ||
			!volumehelpers.PersistentVolumeClaimHasClass(claim) && class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true"
		if wanted && c.isDriver(class.Provisioner) {
			return class.Provisioner
		}
	}
	return ""
}

// isDriver tells a CSI driver from a provisioner of other volumes, such as NFS, which needs nothing on the node.
func (s *subject) isDriver(provisioner string) bool {
	return slices.ContainsFunc(s.daemonSets(), func(ds *appsv1.DaemonSet) bool { return isPluginOf(ds, provisioner) }) ||
		slices.ContainsFunc(cluster.List[*storagev1.CSINode](s.Snapshot, cluster.CSINodes), func(n *storagev1.CSINode) bool {
			return slices.ContainsFunc(n.Spec.Drivers, func(d storagev1.CSINodeDriver) bool { return d.Name == provisioner })
		})
}
