package planner

import "github.com/infranodes/oc-infra/internal/finding"

func risk(name, summary, explanation string) finding.Rule {
	return finding.Rule{Name: name, Severity: finding.Error, Risk: true, Summary: summary, Explanation: explanation}
}

var (
	unsupportedCluster = finding.Rule{
		Name: "unsupported-cluster", Severity: finding.Error,
		Summary: "The topology or the managed service rules the change out.",
		Explanation: "Some clusters cannot be given infra nodes in the way that the layout asks. Without a working Machine API, " +
			"name existing nodes with --nodes. Single-node, two-node and compact clusters need workers first, because " +
			"control-plane nodes are never changed. The nodes of a hosted cluster are set in its NodePool. On ROSA and " +
			"OpenShift Dedicated the infra nodes are Red Hat's to manage, and only audit applies. The rule also fires for a " +
			"change that is never made, such as removing a machine that holds an OSD, or a local, hostPath or retained volume. It also " +
			"fires when something that the change depends on cannot be read.",
	}
	monitoringHistoryLost = finding.Rule{
		Name: "monitoring-history-lost", Severity: finding.Warning,
		Summary: "Prometheus or Alertmanager has no volume, so a move discards its data.",
		Explanation: "Without a volumeClaimTemplate, metrics and silences live in the pod and go whenever it is replaced, as they " +
			"also do in an upgrade. Adding a template replaces the pods too, so the present data cannot be saved that way: add " +
			"it after the move, and the volumes are created in the zones of the infra nodes.",
	}
	registryDataLoss = risk("registry-data-loss", "The registry stores images in an emptyDir or a hostPath volume.",
		"The images are inside the registry's pod or on its node, and the moved registry starts without them. Workloads that pull them fail on their next "+
			"start. Give the registry real storage and push the images again, leave it where it is with "+
			"`components: {registry: {manage: false}}`, or accept the loss.")
	podDataLoss = risk("pod-data-loss", "A pod to move or evict has no controller, or has data on its node.",
		"A pod that nothing controls is not recreated. An emptyDir is deleted with its pod, and a hostPath stays behind on the "+
			"node. Save what matters and accept the risk for that workload, or choose other nodes.")
	componentDowntime = risk("component-downtime", "A single router or registry replica must stop before its replacement starts.",
		"A router on the host network has no surge, and a registry on a ReadWriteOnce volume is recreated, so with one replica "+
			"nothing serves until the new pod is Ready. Add a replica if the component allows it, or accept the outage in a "+
			"change window.")
	routerBackendsChange = risk("router-backends-change", "Routers sit behind a balancer that the cluster does not manage.",
		"With the HostNetwork and NodePortService strategies, a load balancer or DNS record outside the cluster names the "+
			"routers' nodes, and nothing updates it. Add the listed addresses before the move and remove the old ones after. "+
			"For machines that do not exist yet, `apply --until nodes` creates them and the next plan lists their addresses.")
	gitopsOwned = risk("gitops-owned", "Argo CD, ACM or Hive owns an object to change and would undo it.",
		"The owner puts the object back at its next sync, which moves the pods a second time. Make the change at its source: "+
			"`oc infra render` writes it as files for Git. Accept the risk if the owner ignores these fields.")
	nodeReboot = risk("node-reboot", "Changing MachineConfigPool reboots the node.",
		"A node that changes pool is drained and rebooted if the two pools render different configurations, and always before "+
			"4.8 (4.7 only drains it). The machine config operator takes one node of each pool at a time.")
	kubeletConfigLost = risk("kubelet-config-lost", "Changing MachineConfigPool drops a worker KubeletConfig.",
		"From 4.15 each pool has a kubelet configuration of its own, which hides the worker pool's. A KubeletConfig that selects "+
			"only the worker pool stops applying to nodes that leave it. Give the infra pool a KubeletConfig with the same "+
			"settings first, or accept the defaults.")
	clusterNotSettled = risk("cluster-not-settled", "An upgrade is running, or a MachineConfigPool is degraded or paused.",
		"An upgrade drains nodes and replaces the same pods, so the forecast does not hold. A node that leaves a paused pool gets "+
			"every held-back change at once. Wait or repair first.")
)
