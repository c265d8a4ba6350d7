package audit

import (
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
)

// scenario changes the sound cluster. want is the gravest finding of the rule, and "" for a near miss.
type scenario struct {
	name   string
	want   finding.Severity
	change func(*world)
}

const (
	fails = finding.Error
	warns = finding.Warning
	notes = finding.Info
	quiet = finding.Severity("")
)

var scenarios = map[string][]scenario{
	AppOnInfra.Name: {
		{"a Deployment that started before the taint", fails, func(w *world) { w.pods(storefront, func(p *corev1.Pod) { p.Spec.NodeName = "infra-a" }) }},
		{"a Deployment that tolerates everything", fails, func(w *world) {
			w.template(storefront, func(s *corev1.PodSpec) { s.Tolerations = anyTaint })
			w.pods(storefront, func(p *corev1.Pod) { p.Spec.NodeName = "infra-a" })
		}},
		{"an open node with only the legacy label", fails, func(w *world) {
			w.node(worker, func(n *corev1.Node) { n.Labels[cluster.LegacyRole] = "infra" })
		}},
		{"a starting pod in a hand-made openshift namespace, with a name that needs quoting", fails, func(w *world) {
			w.pod("openshift-shop", "a b;c", "", "infra-b").Status.Phase = corev1.PodPending
		}},
		{"a storage node", fails, func(w *world) { w.storageNode("infra-c"); w.pod("default", "cache", "StatefulSet", "infra-c") }},
		{"an unknown DaemonSet", warns, func(w *world) { w.pod("falcon-system", "sensor", "DaemonSet", "infra-a") }},
		{"an unknown DaemonSet that the layout exempts", quiet, func(w *world) {
			w.pod("falcon-system", "sensor", "DaemonSet", "infra-a")
			w.Layout.ExemptWorkloads = []v1alpha1.ExemptWorkload{{Namespace: "falcon-system"}}
		}},
		{"finished and stopping pods", quiet, func(w *world) {
			w.pod("shop", "done", "", "infra-a").Status.Phase = corev1.PodSucceeded
			w.pod("shop", "stopping", "", "infra-a").DeletionTimestamp = &metav1.Time{}
		}},
		{"an exempt product", quiet, func(w *world) { w.pod("open-cluster-management", "search", "StatefulSet", "infra-a") }},
	},
	PlacementUnschedulable.Name: {
		{"a toleration that names no value", fails, func(w *world) { w.template(router, tolerateNoValue); w.removePods(router) }},
		{"pods from before the taint", fails, func(w *world) { w.template(router, tolerateNoValue) }},
		{"no node in a volume's zone", fails, func(w *world) { w.removeNode(w.PodsOf(prometheus)[0].Spec.NodeName) }},
		{"a selector that its operator has yet to act on", fails, func(w *world) {
			w.set(ingress, "spec.nodePlacement.nodeSelector", `{matchLabels: {node-role.kubernetes.io/infra: "true"}}`)
		}},
		{"a selector that its operator refuses", fails, func(w *world) {
			w.set(ingress, "spec.nodePlacement.nodeSelector", `{matchExpressions: [{key: node-role.kubernetes.io/infra, operator: Exists}]}`)
		}},
		{"no toleration, and the Deployment unseen", fails, func(w *world) {
			w.set(ingress, "spec.nodePlacement.tolerations", "[]")
			w.hide(cluster.Deployments)
		}},
		{"a pod that the scheduler has refused for an hour", fails, func(w *world) { w.refuseRouter(time.Hour) }},
		{"a pod that the scheduler has refused for a minute", quiet, func(w *world) { w.refuseRouter(time.Minute) }},
		{"an add-on that is pinned without a toleration", fails, func(w *world) { w.pinAddOn("") }},
		{"an add-on that is pinned to another label value", fails, func(w *world) { w.pinAddOn("true") }},
		{"an add-on that runs from before the taint", warns, func(w *world) {
			w.pinAddOn("")
			w.pod(addOn.Namespace, addOn.Name, "Deployment", "infra-a")
		}},
		{"two billion replicas, each with a claim", fails, func(w *world) {
			change(w, prometheus, func(set *appsv1.StatefulSet) { set.Spec.Replicas = ptr.To[int32](2e9) })
		}},
		{"a selector that matches no node, for a part that does not run yet", warns, func(w *world) {
			w.set(ingress, "spec.nodePlacement.nodeSelector", `{matchLabels: {node-role.kubernetes.io/infra: "true"}}`)
			w.removePods(router)
			w.remove(router)
		}},
		{"an add-on that is pinned with a toleration", quiet, func(w *world) {
			w.pinAddOn("")
			w.template(addOn, func(s *corev1.PodSpec) { s.Tolerations = anyTaint })
		}},
		{"missing pods that will fit", quiet, func(w *world) { w.removePods(router) }},
		{"a toleration, and the Deployment unseen", quiet, func(w *world) { w.hide(cluster.Deployments) }},
	},
	StorageDriverMissing.Name: {
		{"a driver that does not tolerate the taint, though the modelled node lists it", fails, func(w *world) { w.driver(nil) }},
		{"a driver that selects other nodes", fails, func(w *world) {
			w.driver(anyTaint)
			w.template(ebsPlugin, func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{"disks": "yes"} })
		}},
		{"a driver that a node has not registered", fails, func(w *world) {
			change(w, cluster.CSINodes.Ref("", "infra-a"), func(n *storagev1.CSINode) { n.Spec.Drivers = nil })
		}},
		{"ODF, for volumes still to be made", fails, func(w *world) {
			w.set(cluster.StorageClasses.Ref("", "gp3-csi"), "provisioner", "openshift-storage.rbd.csi.ceph.com")
			w.daemonSet("openshift-storage", "csi-rbdplugin")
			w.remove(cluster.PersistentVolumeClaims.Ref(prometheus.Namespace, "prometheus-k8s-db-prometheus-k8s-0"))
		}},
		{"a driver that will run, though it is not registered yet", quiet, func(w *world) {
			w.driver(anyTaint)
			change(w, cluster.CSINodes.Ref("", "infra-a"), func(n *storagev1.CSINode) { n.Spec.Drivers = nil })
		}},
		{"a driver that no component uses", quiet, func(w *world) { w.daemonSet("openshift-storage", "csi-rbdplugin") }},
	},
	NoWorkersLeft.Name: {
		{"every worker made an infra node", fails, func(w *world) { w.each(isWorker, func(n *corev1.Node) { n.Labels[cluster.InfraRole] = "" }) }},
		{"every worker cordoned", fails, func(w *world) { w.each(isWorker, func(n *corev1.Node) { n.Spec.Unschedulable = true }) }},
		{"a default selector that no worker matches", fails, func(w *world) { w.set(scheduler, "spec.defaultNodeSelector", "app=yes") }},
		{"only Windows workers", fails, func(w *world) { w.each(isWorker, func(n *corev1.Node) { n.Labels[corev1.LabelOSStable] = "windows" }) }},
		{"a schedulable control plane", quiet, func(w *world) {
			w.each(isWorker, func(n *corev1.Node) { n.Labels[cluster.InfraRole] = "" })
			w.node(master, func(n *corev1.Node) { n.Spec.Taints = nil })
		}},
		{"tainted workers, and no infra nodes", quiet, func(w *world) {
			w.Snapshot = sample()
			w.each(isWorker, func(n *corev1.Node) {
				n.Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
			})
		}},
	},
	DefaultSelectorInvalid.Name: {
		{"quotes from a shell", fails, func(w *world) { w.set(scheduler, "spec.defaultNodeSelector", `'app=""'`) }},
		{"a label that no node has, before any move", fails, func(w *world) { w.Snapshot = sample(); w.set(scheduler, "spec.defaultNodeSelector", "app=yes") }},
		{"a namespace's selector without a value", warns, func(w *world) { w.annotate("shop", cluster.ProjectSelectorAnnotation, "app") }},
		{"a selector that workers match", quiet, (*world).isolateBySelector},
	},
	WorkerRoleMissing.Name: {
		{"only the infra role", notes, func(w *world) { w.node("infra-a", dropWorkerRole) }},
		{"as the layout asks", quiet, func(w *world) {
			w.node("infra-a", dropWorkerRole)
			w.Layout.Pools = []v1alpha1.Pool{{Name: "infra", WorkerRole: v1alpha1.WorkerRoleRemove}}
		}},
		{"to keep applications off", quiet, func(w *world) {
			w.node("infra-a", func(n *corev1.Node) { dropWorkerRole(n); n.Spec.Taints = nil })
			w.set(scheduler, "spec.defaultNodeSelector", cluster.WorkerRole+"=")
		}},
	},
	GatewayOffInfra.Name: {
		{"a gateway on the workers", notes, func(w *world) { w.addGateway(func(*corev1.PodSpec) {}) }},
		{"a gateway that its owner has pinned", quiet, func(w *world) {
			w.addGateway(func(spec *corev1.PodSpec) {
				spec.NodeSelector, spec.Tolerations = map[string]string{cluster.InfraRole: ""}, []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
			})
		}},
	},
	InfraRoleShared.Name: {
		{"an open control-plane node", notes, func(w *world) {
			w.node(master, func(n *corev1.Node) { n.Labels[cluster.InfraRole], n.Spec.Taints = "", nil })
		}},
		{"storage on the infra nodes", notes, (*world).shareWithStorage},
		{"a dedicated storage node", quiet, func(w *world) { w.storageNode(worker) }},
	},
	NoMachineConfigPool.Name: {
		{"no worker role", fails, func(w *world) { w.node("infra-a", dropWorkerRole) }},
		{"a label value that the pool does not select", fails, func(w *world) {
			w.configPool("infra", "infra")
			w.node("infra-a", func(n *corev1.Node) { dropWorkerRole(n); n.Labels[cluster.InfraRole] = "true" })
		}},
		{"no worker role, and an infra pool", quiet, func(w *world) { w.node("infra-a", dropWorkerRole); w.configPool("infra", "infra") }},
		{"an input that lacks the master pool", quiet, func(w *world) { w.remove(cluster.MachineConfigPools.Ref("", "master")) }},
		{"a cluster without pools", quiet, func(w *world) {
			w.remove(cluster.MachineConfigPools.Ref("", "master"), cluster.MachineConfigPools.Ref("", "worker"))
		}},
	},
	MachineConfigPoolOverlap.Name: {
		{"two custom pools", fails, func(w *world) {
			w.configPool("infra", "infra")
			w.configPool("storage", "storage")
			w.node("infra-a", func(n *corev1.Node) { n.Labels[cluster.RolePrefix+"storage"] = "" })
		}},
		{"master and a custom pool on 4.13", fails, func(w *world) { w.masterInInfraPool("4.13.1") }},
		{"master and a custom pool on 4.14", quiet, func(w *world) { w.masterInInfraPool("4.14.1") }},
	},
	MonitoringConfigInvalid.Name: {
		{"broken YAML", fails, func(w *world) { w.config("4.12.1", "prometheusK8s: [\n") }},
		{"a second document", fails, func(w *world) { w.config("4.20.1", "prometheusK8s: {}\n---\nalertmanagerMain: {}\n") }},
		{"another key than config.yaml", fails, func(w *world) { w.set(monitoring, "data", "{config.yml: a}") }},
		{"no data", fails, func(w *world) { w.set(monitoring, "data", "{}") }},
		{"two faults on 4.18", fails, func(w *world) { w.config("4.18.1", "prometheusk8s: {}\ngrafana: {}\n") }},
		{"grafana on 4.17", warns, func(w *world) { w.config("4.17.1", "grafana: {}\n") }},
		{"grafana on 4.16", notes, func(w *world) { w.config("4.16.1", "grafana: {}\n") }},
		{"grafana on 4.16, bound for 4.18", fails, func(w *world) { w.config("4.16.1", "grafana: {}\n"); w.target("4.18") }},
		{"grafana on 4.17, bound for a patch release", warns, func(w *world) { w.config("4.17.1", "grafana: {}\n"); w.target("4.17.9") }},
		{"grafana on 4.10", quiet, func(w *world) { w.config("4.10.1", "grafana: {}\n") }},
		{"an empty config", quiet, func(w *world) { w.config("4.20.1", "") }},
		{"no ConfigMap", quiet, func(w *world) { w.remove(monitoring) }},
	},
	DrainBlocked.Name: {
		{"a budget that allows nothing", fails, func(w *world) { w.target("4.21"); w.set(routerBudget, "spec.maxUnavailable", "0") }},
		{"a replica that is not Ready", fails, func(w *world) {
			w.target("4.21")
			change(w, cluster.RefOf(w.PodsOf(prometheus)[0]), func(p *corev1.Pod) { p.Status.Conditions = nil })
		}},
		{"two budgets", fails, func(w *world) { w.target("4.21"); w.set(routerBudget, "metadata.name", "mine") }},
		{"both replicas on the only node", fails, func(w *world) {
			w.target("4.21")
			w.pods(router, func(p *corev1.Pod) { p.Spec.NodeName = "infra-a" })
			w.template(router, func(s *corev1.PodSpec) { s.NodeSelector[corev1.LabelHostname] = "infra-a" })
		}},
		{"a single replica that must wait for its node", warns, func(w *world) {
			w.target("4.21")
			one := cluster.Deployments.Ref("openshift-monitoring", "kube-state-metrics")
			w.template(one, func(s *corev1.PodSpec) { s.NodeSelector[corev1.LabelHostname] = w.PodsOf(one)[0].Spec.NodeName })
		}},
		{"Prometheus waiting for the zone of its volume", quiet, func(w *world) { w.target("4.21") }},
		{"no target version", quiet, func(w *world) { w.set(routerBudget, "spec.maxUnavailable", "0") }},
	},
	InfraNotIsolated.Name: {
		{"no taint", warns, func(w *world) { w.node("infra-a", func(n *corev1.Node) { n.Spec.Taints = nil }) }},
		{"PreferNoSchedule", warns, func(w *world) {
			w.node("infra-a", func(n *corev1.Node) { n.Spec.Taints[0].Effect = corev1.TaintEffectPreferNoSchedule })
		}},
		{"only a cordon, and a default selector of the worker role", warns, func(w *world) {
			w.node("infra-a", func(n *corev1.Node) { n.Spec.Taints[0].Key = corev1.TaintNodeUnschedulable })
			w.set(scheduler, "spec.defaultNodeSelector", cluster.WorkerRole+"=")
		}},
		{"no taint, as the layout wants", notes, func(w *world) {
			w.node("infra-a", func(n *corev1.Node) { n.Spec.Taints = nil })
			w.Layout.Isolation = v1alpha1.IsolationNone
		}},
		{"an application that tolerates everything", warns, func(w *world) { w.template(storefront, func(s *corev1.PodSpec) { s.Tolerations = anyTaint }) }},
		{"a pod of another kind of owner that does", warns, func(w *world) { w.pod("shop", "canary", "Rollout", worker).Spec.Tolerations = anyTaint }},
		{"a namespace's default tolerations", warns, func(w *world) { w.annotate("shop", cluster.DefaultTolerationsAnnotation, `[{"operator":"Exists"}]`) }},
		{"a namespace that opts out of the default selector", warns, func(w *world) {
			w.isolateBySelector()
			w.annotate("shop", cluster.ProjectSelectorAnnotation, "")
		}},
		{"a MachineSet with the label but not the taint", warns, func(w *world) { w.adopt(worker); w.labelSet() }},
		{"a MachineSet with the label, no taint and no node yet", warns, func(w *world) { w.emptySet("a") }},
		{"a default node selector", quiet, (*world).isolateBySelector},
		{"an application that tolerates everything but selects other nodes", quiet, func(w *world) {
			w.template(storefront, func(s *corev1.PodSpec) {
				s.Tolerations, s.NodeSelector = anyTaint, map[string]string{corev1.LabelHostname: worker}
			})
		}},
	},
	ComponentOffInfra.Name: {
		{"not pinned", warns, (*world).unpinRouter},
		{"not pinned, on ROSA", warns, func(w *world) { w.unpinRouter(); w.onROSA() }},
		{"pinned, and running elsewhere", warns, func(w *world) { w.pods(router, func(p *corev1.Pod) { p.Spec.NodeName = worker }) }},
		{"not pinned to the pool that the layout names", warns, func(w *world) {
			w.node("infra-a", func(n *corev1.Node) { n.Labels[v1alpha1.PoolLabel] = "edge" })
			w.Layout.Components = map[string]v1alpha1.Component{"router": {Pool: "edge"}}
		}},
		{"a product that the layout names", warns, func(w *world) { w.addPipelines(); w.Layout.Components = map[string]v1alpha1.Component{"pipelines": {}} }},
		{"not pinned, where the others share storage nodes", warns, func(w *world) { w.shareWithStorage(); w.unpinRouter() }},
		{"pinned to nodes that hold storage too", quiet, (*world).shareWithStorage},
		{"a product that it does not", quiet, (*world).addPipelines},
		{"not pinned, and not managed", quiet, func(w *world) {
			w.unpinRouter()
			w.Layout.Components = map[string]v1alpha1.Component{"router": {Manage: ptr.To(false)}}
		}},
		{"pinned by a label of the owner's", quiet, func(w *world) {
			w.each(cluster.IsInfra, func(n *corev1.Node) { n.Labels["tier"] = "platform" })
			w.set(ingress, "spec.nodePlacement.nodeSelector", "{matchLabels: {tier: platform}}")
			w.template(router, func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{"tier": "platform"} })
		}},
		{"a shard that is pinned to other nodes", quiet, func(w *world) {
			shard := ingress
			shard.Name = "dmz"
			w.set(ingress, "metadata.name", "dmz")
			w.set(shard, "spec.nodePlacement.nodeSelector", "{matchLabels: {zone: dmz}}")
			change(w, router, func(d *appsv1.Deployment) {
				d.Name, d.Spec.Template.Spec.NodeSelector = "router-dmz", map[string]string{"zone": "dmz"}
			})
		}},
		{"an old router that is still stopping", quiet, func(w *world) {
			change(w, cluster.RefOf(w.PodsOf(router)[0]), func(p *corev1.Pod) { p.Name, p.Spec.NodeName, p.DeletionTimestamp = "old", worker, &metav1.Time{} })
		}},
	},
	AgentShutOut.Name: {
		{"DNS", warns, func(w *world) {
			w.template(cluster.DaemonSets.Ref("openshift-dns", "dns-default"), func(s *corev1.PodSpec) { s.Tolerations = nil })
		}},
		{"a third party's agent", warns, func(w *world) { w.daemonSet("falcon-system", "sensor") }},
		{"an operator's agent", warns, func(w *world) {
			w.daemonSet("datadog", "agent").OwnerReferences = []metav1.OwnerReference{{APIVersion: "datadoghq.com/v2alpha1", Kind: "DatadogAgent", Name: "main"}}
		}},
		{"a default node selector", warns, func(w *world) { w.isolateBySelector(); w.daemonSet("kube-system", "sensor") }},
		{"a platform DaemonSet that has no setting", notes, func(w *world) { w.daemonSet("openshift-ovn-kubernetes", "iptables-alerter") }},
		{"an agent that is meant for other nodes", quiet, func(w *world) {
			w.daemonSet("nvidia", "driver").Spec.Template.Spec.NodeSelector = map[string]string{"gpu": "yes"}
		}},
		{"a passing taint", quiet, func(w *world) {
			w.node("infra-a", func(n *corev1.Node) {
				n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: "ToBeDeletedByClusterAutoscaler", Effect: corev1.TaintEffectNoSchedule})
			})
		}},
	},
	TooFewInfraNodes.Name: {
		{"two, and a storage node", warns, func(w *world) { w.storageNode("infra-c") }},
		{"two of a MachineSet", warns, func(w *world) { w.Snapshot = sample(); w.adopt(worker, sibling); w.labelSet() }},
		{"none", warns, func(w *world) { w.Snapshot = sample() }},
		{"two, and a MachineSet scaled to zero", warns, func(w *world) { w.removeNode("infra-b"); w.emptySet("b") }},
		{"one, on ROSA", warns, func(w *world) { w.onROSA(); w.removeNode("infra-a"); w.removeNode("infra-b") }},
		{"two, on ROSA", quiet, func(w *world) { w.onROSA(); w.removeNode("infra-a") }},
		{"none, on ROSA with a hosted control plane", quiet, func(w *world) {
			w.Snapshot = sample()
			w.onROSA()
			w.set(wholeCluster, "status.controlPlaneTopology", "External")
		}},
		{"three that hold storage too", quiet, (*world).shareWithStorage},
		{"three, in three spellings", quiet, func(w *world) {
			w.node("infra-a", useLegacyLabel)
			w.node("infra-b", func(n *corev1.Node) { n.Labels[cluster.InfraRole] = "true" })
		}},
	},
	SingleZone.Name: {
		{"one zone of three", warns, func(w *world) { w.each(cluster.IsInfra, inZoneA) }},
		{"one pool of two", warns, func(w *world) { w.node("infra-a", func(n *corev1.Node) { n.Labels[v1alpha1.PoolLabel] = "edge" }) }},
		{"two zones of three", quiet, func(w *world) { w.node("infra-b", inZoneA) }},
		{"a cluster of one zone", quiet, func(w *world) { w.each(func(*corev1.Node) bool { return true }, inZoneA) }},
	},
	Undersized.Name: {
		{"16 GiB", warns, func(w *world) { w.each(cluster.IsInfra, func(n *corev1.Node) { size(n, "4", "16002048Ki") }) }},
		{"one storage node", warns, func(w *world) { w.storageNode(w.NodesWhere(isWorker)[0].Name) }},
		{"no room to lose a node", warns, func(w *world) {
			w.each(cluster.IsInfra, func(n *corev1.Node) {
				n.Status.Allocatable["pods"] = *resource.NewQuantity(int64(len(w.PodsOn(n.Name))), resource.DecimalSI)
			})
		}},
		{"24 GiB, as a node reports it", quiet, func(w *world) { w.each(cluster.IsInfra, func(n *corev1.Node) { size(n, "4", "24400000Ki") }) }},
	},
	LabelNotInMachineSet.Name: {
		{"one node of a set", warns, func(w *world) { w.adopt(worker) }},
		{"every node of a set", warns, func(w *world) { w.adopt(worker, sibling) }},
		{"a set that was labelled after it made its nodes", warns, (*world).labelSet},
		{"a set that labels only its Machines", warns, func(w *world) {
			change(w, cluster.RefOf(w.MachineSet(workerSet)), func(set *machinev1.MachineSet) { set.Spec.Template.Labels[machineRoleLabel] = "infra" })
		}},
		{"the label in the set too", quiet, func(w *world) { w.adopt(worker, sibling); w.labelSet() }},
	},
	LegacyLabelOnly.Name: {
		{"only the legacy label", warns, func(w *world) { w.node("infra-a", useLegacyLabel) }},
		{"both labels", quiet, func(w *world) { w.node("infra-a", func(n *corev1.Node) { n.Labels[cluster.LegacyRole] = "infra" }) }},
	},
	StorageNodeMisconfigured.Name: {
		{"the infra taint for the storage taint, and no worker role", warns, func(w *world) {
			w.node("infra-a", func(n *corev1.Node) { n.Labels[cluster.StorageLabel] = ""; dropWorkerRole(n) })
		}},
		{"an infra taint that its Machine would put back", warns, func(w *world) {
			w.storageNode(worker)
			w.node(worker, func(n *corev1.Node) { n.Spec.Taints = append(n.Spec.Taints, infraTarget.Taints...) })
			change(w, cluster.RefOf(w.MachineOf(w.Node(worker))), func(m *machinev1.Machine) { m.Spec.Taints = w.Node(worker).Spec.Taints })
		}},
		{"a worker that holds storage too", warns, func(w *world) { w.node(worker, func(n *corev1.Node) { n.Labels[cluster.StorageLabel] = "" }) }},
		{"the infra taint, beside enough infra nodes", warns, func(w *world) {
			w.adopt(worker)
			w.node(worker, func(n *corev1.Node) { n.Labels[cluster.StorageLabel] = "" })
		}},
		{"no infra label, and a pool that it would join", warns, func(w *world) {
			w.storageNode(worker)
			w.configPool("infra", "infra")
			w.node(worker, func(n *corev1.Node) { delete(n.Labels, cluster.InfraRole) })
		}},
		{"shared with components, and a daemon that does not tolerate their taint", warns, func(w *world) {
			w.shareWithStorage()
			w.pod(storageNamespace, "rook-ceph-osd-0", "Deployment", "infra-a")
			w.pod(storageNamespace, "rook-ceph-osd-1", "Deployment", "infra-b").Spec.Tolerations = anyTaint
		}},
		{"shared with components, and no taint", warns, func(w *world) {
			w.each(cluster.IsInfra, func(n *corev1.Node) { n.Labels[cluster.StorageLabel], n.Spec.Taints = "", nil })
		}},
		{"shared with components, and daemons that tolerate their taint", quiet, func(w *world) {
			w.shareWithStorage()
			w.pod(storageNamespace, "rook-ceph-osd-0", "Deployment", "infra-a").Spec.Tolerations = anyTaint
		}},
		{"a dedicated node", quiet, func(w *world) { w.storageNode(worker) }},
		{"a control-plane node", quiet, func(w *world) { w.node(master, func(n *corev1.Node) { n.Labels[cluster.StorageLabel] = "" }) }},
	},
	UnstableDevicePath.Name: {
		{"kernel names", warns, func(w *world) { w.localVolume("/dev/sdb, /dev/nvme1n1") }},
		{"a link", quiet, func(w *world) { w.localVolume("/dev/disk/by-id/wwn-0x5000") }},
	},
}

var routerBudget = cluster.PodDisruptionBudgets.Ref(router.Namespace, router.Name)

func tolerateNoValue(s *corev1.PodSpec) {
	s.Tolerations = []corev1.Toleration{{Key: cluster.InfraRole, Effect: corev1.TaintEffectNoSchedule}}
}

func dropWorkerRole(n *corev1.Node) { delete(n.Labels, cluster.WorkerRole) }

func inZoneA(n *corev1.Node) { n.Labels[corev1.LabelTopologyZone] = "us-east-1a" }

func useLegacyLabel(n *corev1.Node) {
	delete(n.Labels, cluster.InfraRole)
	n.Labels[cluster.LegacyRole] = "infra"
}

func (w *world) target(v string) { w.TargetVersion = version.MustParseGeneric(v) }

func (w *world) refuseRouter(since time.Duration) {
	change(w, cluster.RefOf(w.PodsOf(router)[0]), func(p *corev1.Pod) {
		p.Spec.NodeName, p.CreationTimestamp.Time = "", w.Origin().CapturedAt.Add(-since)
		p.Status.Conditions = []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: "0/12 nodes are available.",
		}}
	})
}

// driver makes the sample's plugin recognisable as the real one is, by the directory of its socket.
func (w *world) driver(tolerations []corev1.Toleration) {
	w.template(ebsPlugin, func(s *corev1.PodSpec) {
		s.Tolerations = tolerations
		s.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/var/lib/kubelet/plugins/ebs.csi.aws.com/"}}}}
	})
}

func (w *world) masterInInfraPool(version string) {
	w.config(version, "")
	w.configPool("infra", "infra")
	w.node(master, func(n *corev1.Node) { n.Labels[cluster.InfraRole] = "" })
}

func (w *world) adopt(names ...string) {
	for _, name := range names {
		w.node(name, func(n *corev1.Node) { n.Labels[cluster.InfraRole], n.Spec.Taints = "", infraTarget.Taints })
	}
}

func (w *world) labelSet() {
	w.set(cluster.RefOf(w.MachineSet(workerSet)), "spec.template.spec.metadata.labels", `{node-role.kubernetes.io/infra: ""}`)
}

func (w *world) unpinRouter() {
	w.set(ingress, "spec.nodePlacement.nodeSelector", "null")
	w.template(router, func(s *corev1.PodSpec) { s.NodeSelector = nil })
}

func (w *world) addPipelines() {
	w.add(parse(`{apiVersion: operator.tekton.dev/v1alpha1, kind: TektonConfig, metadata: {name: config}, spec: {targetNamespace: openshift-pipelines}}`))
	change(w, storefront, func(d *appsv1.Deployment) {
		d.Namespace, d.Name = "openshift-pipelines", "tekton-pipelines-controller"
		d.Labels = map[string]string{"operator.tekton.dev/operand-name": "tektoncd-pipelines"}
		d.OwnerReferences = []metav1.OwnerReference{{APIVersion: "operator.tekton.dev/v1alpha1", Kind: "TektonInstallerSet", Name: "pipeline-main"}}
	})
}

func (w *world) localVolume(paths string) {
	w.add(parse(`{apiVersion: local.storage.openshift.io/v1, kind: LocalVolume, metadata: {name: disks, namespace: openshift-local-storage},
		spec: {storageClassDevices: [{devicePaths: [` + paths + `]}]}}`))
}

func (w *world) onROSA() {
	w.set(wholeCluster, "status.platformStatus.aws.resourceTags", "[{key: red-hat-clustertype, value: rosa}]")
}

func (w *world) shareWithStorage() {
	w.each(cluster.IsInfra, func(n *corev1.Node) { n.Labels[cluster.StorageLabel] = "" })
}

var addOn = cluster.Deployments.Ref("open-cluster-management-agent", "klusterlet")

func (w *world) pinAddOn(value string) {
	change(w, storefront, func(d *appsv1.Deployment) {
		d.ObjectMeta = metav1.ObjectMeta{Namespace: addOn.Namespace, Name: addOn.Name}
		d.Spec.Template.Spec = corev1.PodSpec{NodeSelector: map[string]string{cluster.InfraRole: value}}
	})
}

// emptySet adds an infra MachineSet with no replicas and no taint, in the zone with this letter.
func (w *world) emptySet(zone string) {
	change(w, cluster.RefOf(w.MachineSet("shop-7kq2m-worker-us-east-1"+zone)), func(set *machinev1.MachineSet) {
		set.Name, set.Spec.Replicas, set.Spec.Template.Spec.Labels = "infra-"+zone, ptr.To[int32](0), map[string]string{cluster.InfraRole: ""}
	})
}
