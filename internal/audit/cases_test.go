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

// scenario changes movedCluster. want is the severity of the rule's most severe finding.
type scenario struct {
	name   string
	want   finding.Severity
	change func(*testCluster)
}

const (
	wantError   = finding.Error
	wantWarning = finding.Warning
	wantInfo    = finding.Info
	wantNothing = finding.Severity("")
)

var scenarios = map[string][]scenario{
	AppOnInfra.Name: {
		{"a Deployment that started before the taint", wantError, func(w *testCluster) { w.pods(storefront, func(p *corev1.Pod) { p.Spec.NodeName = "infra-a" }) }},
		{"a Deployment that tolerates everything", wantError, func(w *testCluster) {
			w.template(storefront, func(s *corev1.PodSpec) { s.Tolerations = tolerateAll })
			w.pods(storefront, func(p *corev1.Pod) { p.Spec.NodeName = "infra-a" })
		}},
		{"an untainted node with only the legacy label", wantError, func(w *testCluster) {
			w.node(worker, func(n *corev1.Node) { n.Labels[cluster.LegacyRole] = "infra" })
		}},
		{"a starting pod in a hand-made openshift namespace, with a name that needs quoting", wantError, func(w *testCluster) {
			w.pod("openshift-shop", "a b;c", "", "infra-b").Status.Phase = corev1.PodPending
		}},
		{"a storage node", wantError, func(w *testCluster) { w.storageNode("infra-c"); w.pod("default", "cache", "StatefulSet", "infra-c") }},
		{"an unknown DaemonSet", wantWarning, func(w *testCluster) { w.pod("falcon-system", "sensor", "DaemonSet", "infra-a") }},
		{"an unknown DaemonSet that the layout exempts", wantNothing, func(w *testCluster) {
			w.pod("falcon-system", "sensor", "DaemonSet", "infra-a")
			w.Layout.ExemptWorkloads = []v1alpha1.ExemptWorkload{{Namespace: "falcon-system"}}
		}},
		{"finished and stopping pods", wantNothing, func(w *testCluster) {
			w.pod("shop", "done", "", "infra-a").Status.Phase = corev1.PodSucceeded
			w.pod("shop", "stopping", "", "infra-a").DeletionTimestamp = &metav1.Time{}
		}},
		{"an exempt product", wantNothing, func(w *testCluster) { w.pod("open-cluster-management", "search", "StatefulSet", "infra-a") }},
	},
	PlacementUnschedulable.Name: {
		{"a toleration that names no value", wantError, func(w *testCluster) { w.template(router, tolerateNoValue); w.removePods(router) }},
		{"pods from before the taint", wantError, func(w *testCluster) { w.template(router, tolerateNoValue) }},
		{"no node in a volume's zone", wantError, func(w *testCluster) { w.removeNode(w.PodsOf(prometheus)[0].Spec.NodeName) }},
		{"a selector that its operator has yet to act on", wantError, func(w *testCluster) {
			w.set(ingress, "spec.nodePlacement.nodeSelector", `{matchLabels: {node-role.kubernetes.io/infra: "true"}}`)
		}},
		{"a selector that its operator refuses", wantError, func(w *testCluster) {
			w.set(ingress, "spec.nodePlacement.nodeSelector", `{matchExpressions: [{key: node-role.kubernetes.io/infra, operator: Exists}]}`)
		}},
		{"no toleration, and the Deployment not read", wantError, func(w *testCluster) {
			w.set(ingress, "spec.nodePlacement.tolerations", "[]")
			w.hide(cluster.Deployments)
		}},
		{"a pod that the scheduler has refused for an hour", wantError, func(w *testCluster) { w.makeRouterUnschedulable(time.Hour) }},
		{"a pod that the scheduler has refused for a minute", wantNothing, func(w *testCluster) { w.makeRouterUnschedulable(time.Minute) }},
		{"an add-on that is pinned without a toleration", wantError, func(w *testCluster) { w.pinAddOn("") }},
		{"an add-on that is pinned to another label value", wantError, func(w *testCluster) { w.pinAddOn("true") }},
		{"an add-on that runs from before the taint", wantWarning, func(w *testCluster) {
			w.pinAddOn("")
			w.pod(addOn.Namespace, addOn.Name, "Deployment", "infra-a")
		}},
		{"two billion replicas, each with a claim", wantError, func(w *testCluster) {
			change(w, prometheus, func(set *appsv1.StatefulSet) { set.Spec.Replicas = ptr.To[int32](2e9) })
		}},
		{"a selector that matches no node, for a workload that does not run yet", wantWarning, func(w *testCluster) {
			w.set(ingress, "spec.nodePlacement.nodeSelector", `{matchLabels: {node-role.kubernetes.io/infra: "true"}}`)
			w.removePods(router)
			w.remove(router)
		}},
		{"an add-on that is pinned with a toleration", wantNothing, func(w *testCluster) {
			w.pinAddOn("")
			w.template(addOn, func(s *corev1.PodSpec) { s.Tolerations = tolerateAll })
		}},
		{"missing pods that will fit", wantNothing, func(w *testCluster) { w.removePods(router) }},
		{"a toleration, and the Deployment not read", wantNothing, func(w *testCluster) { w.hide(cluster.Deployments) }},
	},
	StorageDriverMissing.Name: {
		{"a driver that does not tolerate the taint, though the modelled node lists it", wantError, func(w *testCluster) { w.driver(nil) }},
		{"a driver that selects other nodes", wantError, func(w *testCluster) {
			w.driver(tolerateAll)
			w.template(ebsPlugin, func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{"disks": "yes"} })
		}},
		{"a driver that a node has not registered", wantError, func(w *testCluster) {
			change(w, cluster.CSINodes.Ref("", "infra-a"), func(n *storagev1.CSINode) { n.Spec.Drivers = nil })
		}},
		{"ODF, for volumes still to be made", wantError, func(w *testCluster) {
			w.set(cluster.StorageClasses.Ref("", "gp3-csi"), "provisioner", "openshift-storage.rbd.csi.ceph.com")
			w.daemonSet("openshift-storage", "csi-rbdplugin")
			w.remove(cluster.PersistentVolumeClaims.Ref(prometheus.Namespace, "prometheus-k8s-db-prometheus-k8s-0"))
		}},
		{"a driver that will run, though it is not registered yet", wantNothing, func(w *testCluster) {
			w.driver(tolerateAll)
			change(w, cluster.CSINodes.Ref("", "infra-a"), func(n *storagev1.CSINode) { n.Spec.Drivers = nil })
		}},
		{"a driver that no component uses", wantNothing, func(w *testCluster) { w.daemonSet("openshift-storage", "csi-rbdplugin") }},
	},
	NoWorkersLeft.Name: {
		{"every worker made an infra node", wantError, func(w *testCluster) { w.each(isWorker, func(n *corev1.Node) { n.Labels[cluster.InfraRole] = "" }) }},
		{"every worker cordoned", wantError, func(w *testCluster) { w.each(isWorker, func(n *corev1.Node) { n.Spec.Unschedulable = true }) }},
		{"a default selector that no worker matches", wantError, func(w *testCluster) { w.set(scheduler, "spec.defaultNodeSelector", "app=yes") }},
		{"only Windows workers", wantError, func(w *testCluster) {
			w.each(isWorker, func(n *corev1.Node) { n.Labels[corev1.LabelOSStable] = "windows" })
		}},
		{"a schedulable control plane", wantNothing, func(w *testCluster) {
			w.each(isWorker, func(n *corev1.Node) { n.Labels[cluster.InfraRole] = "" })
			w.node(master, func(n *corev1.Node) { n.Spec.Taints = nil })
		}},
		{"tainted workers, and no infra nodes", wantNothing, func(w *testCluster) {
			w.Snapshot = sample()
			w.each(isWorker, func(n *corev1.Node) {
				n.Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
			})
		}},
	},
	DefaultSelectorInvalid.Name: {
		{"quotes from a shell", wantError, func(w *testCluster) { w.set(scheduler, "spec.defaultNodeSelector", `'app=""'`) }},
		{"a label that no node has, before any move", wantError, func(w *testCluster) { w.Snapshot = sample(); w.set(scheduler, "spec.defaultNodeSelector", "app=yes") }},
		{"a namespace's selector without a value", wantWarning, func(w *testCluster) { w.annotate("shop", cluster.ProjectSelectorAnnotation, "app") }},
		{"a selector that workers match", wantNothing, (*testCluster).isolateBySelector},
	},
	WorkerRoleMissing.Name: {
		{"only the infra role", wantInfo, func(w *testCluster) { w.node("infra-a", dropWorkerRole) }},
		{"as the layout asks", wantNothing, func(w *testCluster) {
			w.node("infra-a", dropWorkerRole)
			w.Layout.Pools = []v1alpha1.Pool{{Name: "infra", WorkerRole: v1alpha1.WorkerRoleRemove}}
		}},
		{"to keep applications off", wantNothing, func(w *testCluster) {
			w.node("infra-a", func(n *corev1.Node) { dropWorkerRole(n); n.Spec.Taints = nil })
			w.set(scheduler, "spec.defaultNodeSelector", cluster.WorkerRole+"=")
		}},
	},
	GatewayOffInfra.Name: {
		{"a gateway on the workers", wantInfo, func(w *testCluster) { w.addGateway(func(*corev1.PodSpec) {}) }},
		{"a gateway that its owner has pinned", wantNothing, func(w *testCluster) {
			w.addGateway(func(spec *corev1.PodSpec) {
				spec.NodeSelector, spec.Tolerations = map[string]string{cluster.InfraRole: ""}, []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
			})
		}},
	},
	InfraRoleShared.Name: {
		{"an untainted control-plane node", wantInfo, func(w *testCluster) {
			w.node(master, func(n *corev1.Node) { n.Labels[cluster.InfraRole], n.Spec.Taints = "", nil })
		}},
		{"storage on the infra nodes", wantInfo, (*testCluster).shareWithStorage},
		{"a dedicated storage node", wantNothing, func(w *testCluster) { w.storageNode(worker) }},
	},
	NoMachineConfigPool.Name: {
		{"no worker role", wantError, func(w *testCluster) { w.node("infra-a", dropWorkerRole) }},
		{"a label value that the pool does not select", wantError, func(w *testCluster) {
			w.configPool("infra", "infra")
			w.node("infra-a", func(n *corev1.Node) { dropWorkerRole(n); n.Labels[cluster.InfraRole] = "true" })
		}},
		{"no worker role, and an infra pool", wantNothing, func(w *testCluster) { w.node("infra-a", dropWorkerRole); w.configPool("infra", "infra") }},
		{"an input that lacks the master pool", wantNothing, func(w *testCluster) { w.remove(cluster.MachineConfigPools.Ref("", "master")) }},
		{"a cluster without pools", wantNothing, func(w *testCluster) {
			w.remove(cluster.MachineConfigPools.Ref("", "master"), cluster.MachineConfigPools.Ref("", "worker"))
		}},
	},
	MachineConfigPoolOverlap.Name: {
		{"two custom pools", wantError, func(w *testCluster) {
			w.configPool("infra", "infra")
			w.configPool("storage", "storage")
			w.node("infra-a", func(n *corev1.Node) { n.Labels[cluster.RolePrefix+"storage"] = "" })
		}},
		{"master and a custom pool on 4.13", wantError, func(w *testCluster) { w.masterInInfraPool("4.13.1") }},
		{"master and a custom pool on 4.14", wantNothing, func(w *testCluster) { w.masterInInfraPool("4.14.1") }},
	},
	MonitoringConfigInvalid.Name: {
		{"broken YAML", wantError, func(w *testCluster) { w.config("4.12.1", "prometheusK8s: [\n") }},
		{"a second document", wantError, func(w *testCluster) { w.config("4.20.1", "prometheusK8s: {}\n---\nalertmanagerMain: {}\n") }},
		{"another key than config.yaml", wantError, func(w *testCluster) { w.set(monitoring, "data", "{config.yml: a}") }},
		{"no data", wantError, func(w *testCluster) { w.set(monitoring, "data", "{}") }},
		{"two problems on 4.18", wantError, func(w *testCluster) { w.config("4.18.1", "prometheusk8s: {}\ngrafana: {}\n") }},
		{"grafana on 4.17", wantWarning, func(w *testCluster) { w.config("4.17.1", "grafana: {}\n") }},
		{"grafana on 4.16", wantInfo, func(w *testCluster) { w.config("4.16.1", "grafana: {}\n") }},
		{"grafana on 4.16, upgrading to 4.18", wantError, func(w *testCluster) { w.config("4.16.1", "grafana: {}\n"); w.target("4.18") }},
		{"grafana on 4.17, upgrading to a patch release", wantWarning, func(w *testCluster) { w.config("4.17.1", "grafana: {}\n"); w.target("4.17.9") }},
		{"grafana on 4.10", wantNothing, func(w *testCluster) { w.config("4.10.1", "grafana: {}\n") }},
		{"an empty config", wantNothing, func(w *testCluster) { w.config("4.20.1", "") }},
		{"no ConfigMap", wantNothing, func(w *testCluster) { w.remove(monitoring) }},
	},
	DrainBlocked.Name: {
		{"a PodDisruptionBudget that allows no eviction", wantError, func(w *testCluster) { w.target("4.21"); w.set(routerPDB, "spec.maxUnavailable", "0") }},
		{"a replica that is not Ready", wantError, func(w *testCluster) {
			w.target("4.21")
			change(w, cluster.RefOf(w.PodsOf(prometheus)[0]), func(p *corev1.Pod) { p.Status.Conditions = nil })
		}},
		{"two PodDisruptionBudgets", wantError, func(w *testCluster) { w.target("4.21"); w.set(routerPDB, "metadata.name", "mine") }},
		{"both replicas on the only node", wantError, func(w *testCluster) {
			w.target("4.21")
			w.pods(router, func(p *corev1.Pod) { p.Spec.NodeName = "infra-a" })
			w.template(router, func(s *corev1.PodSpec) { s.NodeSelector[corev1.LabelHostname] = "infra-a" })
		}},
		{"a single replica that must wait for its node", wantWarning, func(w *testCluster) {
			w.target("4.21")
			one := cluster.Deployments.Ref("openshift-monitoring", "kube-state-metrics")
			w.template(one, func(s *corev1.PodSpec) { s.NodeSelector[corev1.LabelHostname] = w.PodsOf(one)[0].Spec.NodeName })
		}},
		{"Prometheus waiting for the zone of its volume", wantNothing, func(w *testCluster) { w.target("4.21") }},
		{"no target version", wantNothing, func(w *testCluster) { w.set(routerPDB, "spec.maxUnavailable", "0") }},
	},
	InfraNotIsolated.Name: {
		{"no taint", wantWarning, func(w *testCluster) { w.node("infra-a", func(n *corev1.Node) { n.Spec.Taints = nil }) }},
		{"PreferNoSchedule", wantWarning, func(w *testCluster) {
			w.node("infra-a", func(n *corev1.Node) { n.Spec.Taints[0].Effect = corev1.TaintEffectPreferNoSchedule })
		}},
		{"only a cordon, and a default selector of the worker role", wantWarning, func(w *testCluster) {
			w.node("infra-a", func(n *corev1.Node) { n.Spec.Taints[0].Key = corev1.TaintNodeUnschedulable })
			w.set(scheduler, "spec.defaultNodeSelector", cluster.WorkerRole+"=")
		}},
		{"no taint, as the layout wants", wantInfo, func(w *testCluster) {
			w.node("infra-a", func(n *corev1.Node) { n.Spec.Taints = nil })
			w.Layout.Isolation = v1alpha1.IsolationNone
		}},
		{"an application that tolerates everything", wantWarning, func(w *testCluster) { w.template(storefront, func(s *corev1.PodSpec) { s.Tolerations = tolerateAll }) }},
		{"a pod of another kind of owner that tolerates everything", wantWarning, func(w *testCluster) { w.pod("shop", "canary", "Rollout", worker).Spec.Tolerations = tolerateAll }},
		{"a namespace's default tolerations", wantWarning, func(w *testCluster) {
			w.annotate("shop", cluster.DefaultTolerationsAnnotation, `[{"operator":"Exists"}]`)
		}},
		{"a namespace that opts out of the default selector", wantWarning, func(w *testCluster) {
			w.isolateBySelector()
			w.annotate("shop", cluster.ProjectSelectorAnnotation, "")
		}},
		{"a MachineSet with the label but not the taint", wantWarning, func(w *testCluster) { w.adopt(worker); w.labelMachineSet() }},
		{"a MachineSet with the label, no taint and no node yet", wantWarning, func(w *testCluster) { w.addEmptyMachineSet("a") }},
		{"a default node selector", wantNothing, (*testCluster).isolateBySelector},
		{"an application that tolerates everything but selects other nodes", wantNothing, func(w *testCluster) {
			w.template(storefront, func(s *corev1.PodSpec) {
				s.Tolerations, s.NodeSelector = tolerateAll, map[string]string{corev1.LabelHostname: worker}
			})
		}},
	},
	ComponentOffInfra.Name: {
		{"not pinned", wantWarning, (*testCluster).unpinRouter},
		{"not pinned, on ROSA", wantWarning, func(w *testCluster) { w.unpinRouter(); w.onROSA() }},
		{"pinned, and running elsewhere", wantWarning, func(w *testCluster) { w.pods(router, func(p *corev1.Pod) { p.Spec.NodeName = worker }) }},
		{"not pinned to the pool that the layout names", wantWarning, func(w *testCluster) {
			w.node("infra-a", func(n *corev1.Node) { n.Labels[v1alpha1.PoolLabel] = "edge" })
			w.Layout.Components = map[string]v1alpha1.Component{"router": {Pool: "edge"}}
		}},
		{"a product that the layout names", wantWarning, func(w *testCluster) {
			w.addPipelines()
			w.Layout.Components = map[string]v1alpha1.Component{"pipelines": {}}
		}},
		{"not pinned, where the others share storage nodes", wantWarning, func(w *testCluster) { w.shareWithStorage(); w.unpinRouter() }},
		{"pinned to nodes that hold storage too", wantNothing, (*testCluster).shareWithStorage},
		{"a product that the layout does not name", wantNothing, (*testCluster).addPipelines},
		{"not pinned, and not managed", wantNothing, func(w *testCluster) {
			w.unpinRouter()
			w.Layout.Components = map[string]v1alpha1.Component{"router": {Manage: ptr.To(false)}}
		}},
		{"pinned by a custom label", wantNothing, func(w *testCluster) {
			w.each(cluster.IsInfra, func(n *corev1.Node) { n.Labels["tier"] = "platform" })
			w.set(ingress, "spec.nodePlacement.nodeSelector", "{matchLabels: {tier: platform}}")
			w.template(router, func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{"tier": "platform"} })
		}},
		{"a shard that is pinned to other nodes", wantNothing, func(w *testCluster) {
			shard := ingress
			shard.Name = "dmz"
			w.set(ingress, "metadata.name", "dmz")
			w.set(shard, "spec.nodePlacement.nodeSelector", "{matchLabels: {zone: dmz}}")
			change(w, router, func(d *appsv1.Deployment) {
				d.Name, d.Spec.Template.Spec.NodeSelector = "router-dmz", map[string]string{"zone": "dmz"}
			})
		}},
		{"an old router that is still stopping", wantNothing, func(w *testCluster) {
			change(w, cluster.RefOf(w.PodsOf(router)[0]), func(p *corev1.Pod) { p.Name, p.Spec.NodeName, p.DeletionTimestamp = "old", worker, &metav1.Time{} })
		}},
	},
	AgentShutOut.Name: {
		{"DNS", wantWarning, func(w *testCluster) {
			w.template(cluster.DaemonSets.Ref("openshift-dns", "dns-default"), func(s *corev1.PodSpec) { s.Tolerations = nil })
		}},
		{"a third party's agent", wantWarning, func(w *testCluster) { w.daemonSet("falcon-system", "sensor") }},
		{"an operator's agent", wantWarning, func(w *testCluster) {
			w.daemonSet("datadog", "agent").OwnerReferences = []metav1.OwnerReference{{APIVersion: "datadoghq.com/v2alpha1", Kind: "DatadogAgent", Name: "main"}}
		}},
		{"a default node selector", wantWarning, func(w *testCluster) { w.isolateBySelector(); w.daemonSet("kube-system", "sensor") }},
		{"a platform DaemonSet that has no setting", wantInfo, func(w *testCluster) { w.daemonSet("openshift-ovn-kubernetes", "iptables-alerter") }},
		{"an agent that is meant for other nodes", wantNothing, func(w *testCluster) {
			w.daemonSet("nvidia", "driver").Spec.Template.Spec.NodeSelector = map[string]string{"gpu": "yes"}
		}},
		{"a temporary taint", wantNothing, func(w *testCluster) {
			w.node("infra-a", func(n *corev1.Node) {
				n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: "ToBeDeletedByClusterAutoscaler", Effect: corev1.TaintEffectNoSchedule})
			})
		}},
	},
	TooFewInfraNodes.Name: {
		{"two, and a storage node", wantWarning, func(w *testCluster) { w.storageNode("infra-c") }},
		{"two of a MachineSet", wantWarning, func(w *testCluster) { w.Snapshot = sample(); w.adopt(worker, workerInSameSet); w.labelMachineSet() }},
		{"none", wantWarning, func(w *testCluster) { w.Snapshot = sample() }},
		{"two, and a MachineSet scaled to zero", wantWarning, func(w *testCluster) { w.removeNode("infra-b"); w.addEmptyMachineSet("b") }},
		{"one, on ROSA", wantWarning, func(w *testCluster) { w.onROSA(); w.removeNode("infra-a"); w.removeNode("infra-b") }},
		{"two, on ROSA", wantNothing, func(w *testCluster) { w.onROSA(); w.removeNode("infra-a") }},
		{"none, on ROSA with a hosted control plane", wantNothing, func(w *testCluster) {
			w.Snapshot = sample()
			w.onROSA()
			w.set(wholeCluster, "status.controlPlaneTopology", "External")
		}},
		{"three that hold storage too", wantNothing, (*testCluster).shareWithStorage},
		{"three, in three spellings", wantNothing, func(w *testCluster) {
			w.node("infra-a", useLegacyLabel)
			w.node("infra-b", func(n *corev1.Node) { n.Labels[cluster.InfraRole] = "true" })
		}},
	},
	ClusterAutoscalerMissing.Name: {
		{"an autoscaled pool", wantWarning, autoscaleInLayout},
		{"an autoscaled pool and the ClusterAutoscaler", wantNothing, func(w *testCluster) {
			autoscaleInLayout(w)
			autoscaler := cluster.ClusterAutoscalers.New()
			autoscaler.SetName("default")
			w.Snapshot = w.With(autoscaler)
		}},
	},
	AutoscaleMinTooLow.Name: {
		{"a minimum of one node", wantError, func(w *testCluster) { recordBounds(w, "1-2", "0-2", "0-2") }},
		{"a minimum of three nodes", wantNothing, func(w *testCluster) { recordBounds(w, "1-2", "1-2", "1-2") }},
	},
	SingleZone.Name: {
		{"one zone of three", wantWarning, func(w *testCluster) { w.each(cluster.IsInfra, inZoneA) }},
		{"one pool of two", wantWarning, func(w *testCluster) {
			w.node("infra-a", func(n *corev1.Node) { n.Labels[v1alpha1.PoolLabel] = "edge" })
		}},
		{"two zones of three", wantNothing, func(w *testCluster) { w.node("infra-b", inZoneA) }},
		{"a cluster of one zone", wantNothing, func(w *testCluster) { w.each(func(*corev1.Node) bool { return true }, inZoneA) }},
	},
	Undersized.Name: {
		{"16 GiB", wantWarning, func(w *testCluster) { w.each(cluster.IsInfra, func(n *corev1.Node) { size(n, "4", "16002048Ki") }) }},
		{"one storage node", wantWarning, func(w *testCluster) { w.storageNode(w.NodesWhere(isWorker)[0].Name) }},
		{"too few resources to lose a node", wantWarning, func(w *testCluster) {
			w.each(cluster.IsInfra, func(n *corev1.Node) {
				n.Status.Allocatable["pods"] = *resource.NewQuantity(int64(len(w.PodsOn(n.Name))), resource.DecimalSI)
			})
		}},
		{"24 GiB, as a node reports it", wantNothing, func(w *testCluster) { w.each(cluster.IsInfra, func(n *corev1.Node) { size(n, "4", "24400000Ki") }) }},
	},
	LabelNotInMachineSet.Name: {
		{"one node of a MachineSet", wantWarning, func(w *testCluster) { w.adopt(worker) }},
		{"every node of a MachineSet", wantWarning, func(w *testCluster) { w.adopt(worker, workerInSameSet) }},
		{"a MachineSet that was labelled after it made its nodes", wantWarning, (*testCluster).labelMachineSet},
		{"a MachineSet that labels only its Machines", wantWarning, func(w *testCluster) {
			change(w, cluster.RefOf(w.MachineSet(workerSet)), func(set *machinev1.MachineSet) { set.Spec.Template.Labels[machineRoleLabel] = "infra" })
		}},
		{"the label in the MachineSet too", wantNothing, func(w *testCluster) { w.adopt(worker, workerInSameSet); w.labelMachineSet() }},
	},
	LegacyLabelOnly.Name: {
		{"only the legacy label", wantWarning, func(w *testCluster) { w.node("infra-a", useLegacyLabel) }},
		{"both labels", wantNothing, func(w *testCluster) {
			w.node("infra-a", func(n *corev1.Node) { n.Labels[cluster.LegacyRole] = "infra" })
		}},
	},
	StorageNodeMisconfigured.Name: {
		{"the infra taint for the storage taint, and no worker role", wantWarning, func(w *testCluster) {
			w.node("infra-a", func(n *corev1.Node) { n.Labels[cluster.StorageLabel] = ""; dropWorkerRole(n) })
		}},
		{"an infra taint that its Machine would copy back", wantWarning, func(w *testCluster) {
			w.storageNode(worker)
			w.node(worker, func(n *corev1.Node) { n.Spec.Taints = append(n.Spec.Taints, infraTarget.Taints...) })
			change(w, cluster.RefOf(w.MachineOf(w.Node(worker))), func(m *machinev1.Machine) { m.Spec.Taints = w.Node(worker).Spec.Taints })
		}},
		{"a worker that holds storage too", wantWarning, func(w *testCluster) { w.node(worker, func(n *corev1.Node) { n.Labels[cluster.StorageLabel] = "" }) }},
		{"the infra taint, beside enough infra nodes", wantWarning, func(w *testCluster) {
			w.adopt(worker)
			w.node(worker, func(n *corev1.Node) { n.Labels[cluster.StorageLabel] = "" })
		}},
		{"no infra label, and a pool that it would join", wantWarning, func(w *testCluster) {
			w.storageNode(worker)
			w.configPool("infra", "infra")
			w.node(worker, func(n *corev1.Node) { delete(n.Labels, cluster.InfraRole) })
		}},
		{"shared with components, and a daemon that does not tolerate their taint", wantWarning, func(w *testCluster) {
			w.shareWithStorage()
			w.pod("openshift-storage", "rook-ceph-osd-0", "Deployment", "infra-a")
			w.pod("openshift-storage", "rook-ceph-osd-1", "Deployment", "infra-b").Spec.Tolerations = tolerateAll
		}},
		{"shared with components, and no taint", wantWarning, func(w *testCluster) {
			w.each(cluster.IsInfra, func(n *corev1.Node) { n.Labels[cluster.StorageLabel], n.Spec.Taints = "", nil })
		}},
		{"shared with components, and daemons that tolerate their taint", wantNothing, func(w *testCluster) {
			w.shareWithStorage()
			w.pod("openshift-storage", "rook-ceph-osd-0", "Deployment", "infra-a").Spec.Tolerations = tolerateAll
		}},
		{"a dedicated node", wantNothing, func(w *testCluster) { w.storageNode(worker) }},
		{"a control-plane node", wantNothing, func(w *testCluster) { w.node(master, func(n *corev1.Node) { n.Labels[cluster.StorageLabel] = "" }) }},
	},
	UnstableDevicePath.Name: {
		{"kernel names", wantWarning, func(w *testCluster) { w.localVolume("/dev/sdb, /dev/nvme1n1") }},
		{"a link", wantNothing, func(w *testCluster) { w.localVolume("/dev/disk/by-id/wwn-0x5000") }},
	},
}

var routerPDB = cluster.PodDisruptionBudgets.Ref(router.Namespace, router.Name)

func tolerateNoValue(s *corev1.PodSpec) {
	s.Tolerations = []corev1.Toleration{{Key: cluster.InfraRole, Effect: corev1.TaintEffectNoSchedule}}
}

func dropWorkerRole(n *corev1.Node) { delete(n.Labels, cluster.WorkerRole) }

func inZoneA(n *corev1.Node) { n.Labels[corev1.LabelTopologyZone] = "us-east-1a" }

func useLegacyLabel(n *corev1.Node) {
	delete(n.Labels, cluster.InfraRole)
	n.Labels[cluster.LegacyRole] = "infra"
}

func (w *testCluster) target(v string) { w.TargetVersion = version.MustParseGeneric(v) }

func (w *testCluster) makeRouterUnschedulable(since time.Duration) {
	change(w, cluster.RefOf(w.PodsOf(router)[0]), func(p *corev1.Pod) {
		p.Spec.NodeName, p.CreationTimestamp.Time = "", w.Origin().CapturedAt.Add(-since)
		p.Status.Conditions = []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: "0/12 nodes are available.",
		}}
	})
}

// driver makes the sample's plugin recognisable as the real one is, by the directory of its socket.
func (w *testCluster) driver(tolerations []corev1.Toleration) {
	w.template(ebsPlugin, func(s *corev1.PodSpec) {
		s.Tolerations = tolerations
		s.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/var/lib/kubelet/plugins/ebs.csi.aws.com/"}}}}
	})
}

func (w *testCluster) masterInInfraPool(version string) {
	w.config(version, "")
	w.configPool("infra", "infra")
	w.node(master, func(n *corev1.Node) { n.Labels[cluster.InfraRole] = "" })
}

func (w *testCluster) adopt(names ...string) {
	for _, name := range names {
		w.node(name, func(n *corev1.Node) { n.Labels[cluster.InfraRole], n.Spec.Taints = "", infraTarget.Taints })
	}
}

func (w *testCluster) labelMachineSet() {
	w.set(cluster.RefOf(w.MachineSet(workerSet)), "spec.template.spec.metadata.labels", `{node-role.kubernetes.io/infra: ""}`)
}

func (w *testCluster) unpinRouter() {
	w.set(ingress, "spec.nodePlacement.nodeSelector", "null")
	w.template(router, func(s *corev1.PodSpec) { s.NodeSelector = nil })
}

func (w *testCluster) addPipelines() {
	w.add(parse(`{apiVersion: operator.tekton.dev/v1alpha1, kind: TektonConfig, metadata: {name: config}, spec: {targetNamespace: openshift-pipelines}}`))
	change(w, storefront, func(d *appsv1.Deployment) {
		d.Namespace, d.Name = "openshift-pipelines", "tekton-pipelines-controller"
		d.Labels = map[string]string{"operator.tekton.dev/operand-name": "tektoncd-pipelines"}
		d.OwnerReferences = []metav1.OwnerReference{{APIVersion: "operator.tekton.dev/v1alpha1", Kind: "TektonInstallerSet", Name: "pipeline-main"}}
	})
}

func (w *testCluster) localVolume(paths string) {
	w.add(parse(`{apiVersion: local.storage.openshift.io/v1, kind: LocalVolume, metadata: {name: disks, namespace: openshift-local-storage},
		spec: {storageClassDevices: [{devicePaths: [` + paths + `]}]}}`))
}

func (w *testCluster) onROSA() {
	w.set(wholeCluster, "status.platformStatus.aws.resourceTags", "[{key: red-hat-clustertype, value: rosa}]")
}

func (w *testCluster) shareWithStorage() {
	w.each(cluster.IsInfra, func(n *corev1.Node) { n.Labels[cluster.StorageLabel] = "" })
}

var addOn = cluster.Deployments.Ref("open-cluster-management-agent", "klusterlet")

func (w *testCluster) pinAddOn(value string) {
	change(w, storefront, func(d *appsv1.Deployment) {
		d.ObjectMeta = metav1.ObjectMeta{Namespace: addOn.Namespace, Name: addOn.Name}
		d.Spec.Template.Spec = corev1.PodSpec{NodeSelector: map[string]string{cluster.InfraRole: value}}
	})
}

// addEmptyMachineSet adds an infra MachineSet with no replicas and no taint, in the zone with this letter.
func (w *testCluster) addEmptyMachineSet(zone string) {
	change(w, cluster.RefOf(w.MachineSet("shop-7kq2m-worker-us-east-1"+zone)), func(set *machinev1.MachineSet) {
		set.Name, set.Spec.Replicas, set.Spec.Template.Spec.Labels = "infra-"+zone, ptr.To[int32](0), map[string]string{cluster.InfraRole: ""}
	})
}
