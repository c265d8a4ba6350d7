// Package rule defines the rules that only a plan or a revert can break. The rules about a cluster as it is are in package
// audit, and a plan checks those too, on the cluster that it predicts.
package rule

import (
	"github.com/infranodes/oc-infra/internal/finding"
)

// All returns every rule of this package.
func All() []finding.Rule {
	return []finding.Rule{
		UnsupportedCluster, MonitoringHistoryLost, RegistryDataLoss, PodDataLoss, ComponentDowntime, RouterBackendsChange,
		GitOpsOwned, NodeReboot, KubeletConfigLost, ClusterNotSettled, SelectorTermDropped, HostedControlPlaneRestart,
		DisksTaken, PlacementIgnored, MachinesRemoved, HealthCheckDataLoss, EmptyDirDiscarded, MachineSizeUnknown,
		OwnershipUnproven, RecordDamaged, PinnedWithoutRecord, MonitoringVolumeRecreated, OnlyReplicaEvicted, PodStuckTerminating,
		LabelNotInNodePool, OperatorWouldUndo,
	}
}

// Risks returns the names of the rules that a user can accept.
func Risks() []string {
	var names []string
	for _, r := range All() {
		if r.Risk {
			names = append(names, r.Name)
		}
	}
	return names
}

func define(name string, severity finding.Severity, summary, explanation string) finding.Rule {
	return finding.Rule{Name: name, Severity: severity, Summary: summary, Explanation: explanation}
}

// risk defines an error that blocks a plan until the user accepts it.
func risk(name, summary, explanation string) finding.Rule {
	return finding.Rule{Name: name, Severity: finding.Error, Risk: true, Summary: summary, Explanation: explanation}
}

// The errors that block a plan and cannot be accepted.
var (
	UnsupportedCluster = define("unsupported-cluster", finding.Error,
		"oc-infra cannot make this change on this cluster.",
		"Some clusters cannot be given infra nodes in the way that the layout asks. Without a working Machine API, name existing "+
			"nodes with --nodes. Single-node, two-node and compact clusters need workers first, because control-plane nodes are "+
			"never changed. The nodes of a hosted cluster are configured in its NodePool. On ROSA and OpenShift Dedicated, Red Hat "+
			"manages the infra nodes, and only the audit applies. The rule also reports a change that oc-infra never makes, such as "+
			"removing a machine that holds an OSD or a local, hostPath or retained volume, and a change that depends on an object "+
			"that cannot be read.")
	OperatorWouldUndo = define("operator-would-undo", finding.Error,
		"The operator would undo a change that is made from the command line.",
		"An operator in Enforce mode makes the cluster match its InfraLayout. If apply made a change that differs from it, the "+
			"operator would change it back, and pods would move or machines be replaced twice. Edit the InfraLayout instead, or pause "+
			"the operator. The rule blocks apply. For plan it is only a warning, so that you can preview an edit of the InfraLayout.")
	PlacementIgnored = define("placement-ignored", finding.Error,
		"A component's operator would ignore the placement that the plan waits for.",
		"The DNS operator does not update its DaemonSet while the node selector and tolerations of the DNS object fit no "+
			"schedulable node, so a new toleration would not reach the DNS pods. The ingress operator does not update a router whose "+
			"node selector has an expression other than In with one value, so a revert to such a selector would leave the router on "+
			"the infra nodes. The API server accepts both writes. Correct the selector first.")
	HealthCheckDataLoss = define("health-check-data-loss", finding.Error,
		"The pool's MachineHealthCheck would cover a node that holds data.",
		"A MachineHealthCheck deletes a Machine whose node has not been Ready for eight minutes, whatever is on its disks. "+
			"oc-infra does not create or extend a MachineHealthCheck over a node with an OSD, or with a local, hostPath or retained "+
			"volume. If the volume was added after the MachineHealthCheck, the finding is a warning. Turn healthCheck off for the "+
			"pool, or move the data to network storage.")
	RecordDamaged = define("record-damaged", finding.Error,
		"An undo record or a recorded layout cannot be read.",
		"The annotation was truncated or edited, or a newer oc-infra wrote it. The finding is an error if the run needs that "+
			"record, and a warning if it does not. Restore an undo record from a backup of the object. The next apply writes a "+
			"recorded layout again.")
)

// The errors that block a plan until the user accepts them.
var (
	RegistryDataLoss = risk("registry-data-loss", "The registry stores images in an emptyDir or a hostPath volume.",
		"The images are inside the registry's pod or on its node, and the moved registry starts without them. Workloads that pull "+
			"them fail on their next start. Give the registry persistent storage and push the images again, leave it where it is "+
			"with `components: {registry: {manage: false}}`, or accept the loss.")
	PodDataLoss = risk("pod-data-loss", "A pod to move or evict has no controller, or has data on its node.",
		"A pod that has no controller is not recreated. An emptyDir is deleted with its pod, and a hostPath stays behind on the "+
			"node. Save the data that you need and accept the risk for that workload, or choose other nodes.")
	ComponentDowntime = risk("component-downtime", "A single router or registry replica must stop before its replacement starts.",
		"A router on the host network is updated without a surge pod, and a registry on a ReadWriteOnce volume is recreated. With "+
			"one replica, the service is down until the new pod is Ready. Add a replica if the component allows it, or accept the "+
			"outage in a maintenance window.")
	RouterBackendsChange = risk("router-backends-change", "The routers are behind a load balancer that the cluster does not manage.",
		"With the HostNetwork and NodePortService strategies, a load balancer or DNS record outside the cluster names the "+
			"routers' nodes, and nothing updates it. Add the listed addresses before the move and remove the old ones afterwards. "+
			"For machines that do not exist yet, `apply --until nodes` creates them and the next plan lists their addresses.")
	GitOpsOwned = risk("gitops-owned", "Argo CD, ACM or Hive manages an object that the plan changes, and would undo the change.",
		"That tool restores the object at its next sync, which moves the pods a second time. Make the change at its source: "+
			"`oc infra render` writes it as files for Git. Accept the risk if the tool ignores these fields.")
	NodeReboot = risk("node-reboot", "Moving to another MachineConfigPool reboots the node.",
		"A node that changes MachineConfigPool is drained and rebooted if the two MachineConfigPools render different "+
			"configurations. Before 4.7 it is always rebooted, and 4.7 always drains it. The Machine Config Operator updates one node "+
			"of each MachineConfigPool at a time. The nodes of the MachineConfigPool infra also reboot when oc-infra updates its copy of the "+
			"workers' KubeletConfig, which it does only if this risk is accepted.")
	KubeletConfigLost = risk("kubelet-config-lost", "Moving to another MachineConfigPool drops a worker KubeletConfig.",
		"From 4.15 each MachineConfigPool has a kubelet configuration of its own, which overrides that of the worker "+
			"MachineConfigPool. Nodes that move lose the workers' KubeletConfig, at the latest when the machine config controller next "+
			"restarts, and reboot for that. oc-infra copies the KubeletConfig for the MachineConfigPool that it creates, and reports this "+
			"risk where it cannot. Give the MachineConfigPool a KubeletConfig with the same settings first, or accept the defaults. "+
			"A ContainerRuntimeConfig of the workers keeps applying.")
	ClusterNotSettled = risk("cluster-not-settled", "An upgrade is running, or a MachineConfigPool is degraded or paused.",
		"An upgrade drains nodes and replaces the same pods as the plan, so the forecast may be wrong. A node that leaves a paused "+
			"MachineConfigPool gets every pending change at once. Wait for the upgrade, or repair the MachineConfigPool first.").WithCommands()
	HostedControlPlaneRestart = risk("hosted-control-plane-restart", "The plan replaces every pod of a hosted cluster's control plane.",
		"A change to a HostedCluster's placement restarts its API servers, etcd and controllers. A control plane with single "+
			"replicas is down meanwhile, and a highly available one needs nodes in different zones. Agree on a time with the users "+
			"of the hosted cluster, and accept the risk for that HostedCluster.")
	DisksTaken = risk("disks-taken", "A toleration lets LVM Storage run on existing nodes, where it takes over disks.",
		"LVM Storage makes a volume group on every node that it can run on. Without a deviceSelector it takes all unused disks, "+
			"and with forceWipeDevicesAndDestroyAllData it wipes those that are listed. A revert does not release them. Check "+
			"the nodes' disks, or keep the device classes off those nodes with a nodeSelector.")
	MonitoringVolumeRecreated = risk("monitoring-volume-recreated",
		"The plan deletes a monitoring replica's PersistentVolumeClaim, and the replica loses its history.",
		"With `volumes: Recreate`, a Prometheus or Alertmanager replica whose volume cannot be used on the infra nodes gets a new, "+
			"empty volume there. oc-infra deletes one claim at a time, and only while another replica is Ready, if there is one. Once "+
			"every replica has a new volume, the earlier metrics and silences are lost. A revert does not bring them back. Accept "+
			"`monitoring-volume-recreated:CLAIM` for one claim, or set `volumes: Stay` to leave those replicas where they are.")
	MachinesRemoved = risk("machines-removed", "The plan removes a machine, and the layout requires you to accept that.",
		"Lowering replicas, changing a size, removing or renaming a pool and `revert --all` all delete machines. With "+
			"`machineRemoval: RequireAcceptance` in the layout, such a plan is blocked until you accept it, so that a typing "+
			"mistake cannot delete a pool. Accept `machines-removed` for one run, or `machines-removed:MACHINE` for one machine.")
)

// The warnings, which block nothing.
var (
	MonitoringHistoryLost = define("monitoring-history-lost", finding.Warning,
		"Prometheus or Alertmanager has no volume, so a move discards its data.",
		"Without a volumeClaimTemplate, metrics and silences are stored in the pod and are lost whenever it is replaced, as in an "+
			"upgrade. Adding a volumeClaimTemplate replaces the pods too, so it cannot save the present data. Add it after the move, "+
			"so that the volumes are created in the zones of the infra nodes.")
	OnlyReplicaEvicted = define("only-replica-evicted", finding.Warning,
		"The plan evicts the only pod of an application, which is an outage.",
		"An eviction stops the pod before its replacement starts, so an application with one replica is down until the new pod is "+
			"Ready. Give the application a second replica first, or make the change in a maintenance window.")
	LabelNotInNodePool = define("label-not-in-nodepool", finding.Warning,
		"The infra nodes of a hosted cluster are adopted workers, whose NodePool does not give new nodes the infra label.",
		"HyperShift replaces nodes in most upgrades. The new nodes are plain workers, so the components have nowhere to run until "+
			"you adopt other nodes. A NodePool that has the labels and taints avoids that. With access to the management cluster, "+
			"oc-infra creates such NodePools.")
	PodStuckTerminating = define("pod-stuck-terminating", finding.Warning,
		"A StatefulSet's pod is on a node that is down, and is not replaced while that Node object exists.",
		"Only the kubelet can confirm that a pod has stopped, and a StatefulSet never runs two pods of one name. oc-infra does not "+
			"wait for such a pod, and never forces it out. If the machine is in fact still running, a forced pod keeps writing to "+
			"its volume while the replacement does too, which can corrupt the data. Power the machine off first.")
	SelectorTermDropped = define("selector-term-dropped", finding.Warning,
		"A move removes a term that an administrator put in a component's node selector.",
		"A term that chose the component's old nodes, such as a zone, a rack or a label of your own, would keep it off some or "+
			"all of the pool's nodes, so the move removes the term. If the component depends on the term, add it again after the "+
			"move: a selector that confines a component to the pool is left alone. Terms for the architecture and the operating "+
			"system always stay.")
	EmptyDirDiscarded = define("emptydir-discarded", finding.Warning,
		"An add-on's pods are replaced, and have an emptyDir that may hold data.",
		"An emptyDir is deleted with its pod, in a move as in an upgrade. oc-infra does not know what this emptyDir holds, and "+
			"its name does not suggest temporary files. If the add-on keeps a database or a queue there, give it a "+
			"PersistentVolume or copy the data out first.")
	MachineSizeUnknown = define("machine-size-unknown", finding.Warning,
		"The CPUs and memory of new machines are not known, so the forecast cannot say that the pods fit.",
		"oc-infra learns a size from an existing node of that size, or from the name of a common instance type. Neither applies "+
			"here, so the size may be too small, or may not exist. Run `apply --until nodes` first. It creates the machines and "+
			"moves nothing, and the next plan uses their real size.")
	OwnershipUnproven = define("ownership-unproven", finding.Warning,
		"An object has oc-infra's labels or annotations, but may be a copy of the object that they were written on.",
		"Labels and annotations survive `oc get -o yaml`, an edit of the name and `oc create`. oc-infra ignores them on such a "+
			"copy: it never deletes the copy, and restores nothing in it. Remove them from a copy. If oc-infra did create the "+
			"object, the finding gives the annotation that confirms this.")
	PinnedWithoutRecord = define("pinned-without-record", finding.Warning,
		"A revert leaves a component on the infra nodes, because no undo record says where it was before.",
		"Either the component was placed by hand or through Git, or its annotation infranodes.dev/undo was dropped, as "+
			"`oc replace` does. The finding gives the edit that removes its node selector. Until you make that edit, "+
			"placement-unschedulable blocks a revert that would leave the component with no node.").WithCommands()
)
