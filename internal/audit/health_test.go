package audit

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

func init() { maps.Copy(scenarios, healthScenarios) }

var (
	clusterVersion = cluster.ClusterVersions.Ref("", "version")
	workerPool     = cluster.MachineConfigPools.Ref("", "worker")
	infraPool      = cluster.MachineConfigPools.Ref("", "infra")
	registryConfig = cluster.Ref{APIVersion: "imageregistry.operator.openshift.io/v1", Kind: "Config", Name: "cluster"}
	dnsPods        = cluster.DaemonSets.Ref("openshift-dns", "dns-default")
)

var healthScenarios = map[string][]scenario{
	InfraNodeUnhealthy.Name: {
		{"unreachable for days", warns, func(w *world) { w.takeDown("infra-a", 72*time.Hour) }},
		{"a storage node under pressure", warns, func(w *world) { w.storageNode("infra-c"); w.condition("infra-c", corev1.NodeDiskPressure) }},
		{"cordoned and short of memory", warns, func(w *world) { w.cordon("infra-a"); w.condition("infra-a", corev1.NodeMemoryPressure) }},
		{"cordoned by an update that has failed", warns, func(w *world) { w.cordon("infra-a"); w.updating("Degraded") }},
		{"not back from an update after hours", warns, func(w *world) { w.updating("Working"); w.takeDown("infra-a", 3*time.Hour) }},
		{"a failed Machine", warns, func(w *world) {
			name := w.failedMachine()
			w.node("infra-a", func(n *corev1.Node) {
				metav1.SetMetaDataAnnotation(&n.ObjectMeta, cluster.MachineAnnotation, cluster.MachineNamespace+"/"+name)
			})
		}},
		{"a failed Machine that has no node", warns, func(w *world) { w.failedMachine() }},
		{"rebooting for an update", notes, func(w *world) { w.updating("Working"); w.takeDown("infra-a", time.Minute) }},
		{"joining", notes, func(w *world) {
			w.takeDown("infra-a", time.Minute)
			w.node("infra-a", func(n *corev1.Node) {
				n.CreationTimestamp, n.Status.Conditions[0].Status = w.ago(time.Minute), corev1.ConditionFalse
			})
		}},
		{"cordoned by oc-infra", notes, func(w *world) {
			result := must(edit.Apply(w.Node("infra-a"), "drain", []edit.Change{{Field: edit.At("spec", "unschedulable"), Value: true}}))
			w.add(must(cluster.Nodes.FromMap(result.After)))
		}},
		{"cordoned for an update", quiet, func(w *world) { w.cordon("infra-a"); w.updating("Working") }},
		{"a dead worker", quiet, func(w *world) { w.takeDown(worker, time.Hour) }},
	},
	ComponentUnavailable.Name: {
		{"a pod on a dead node", warns, func(w *world) { w.takeDown(w.PodsOf(router)[0].Spec.NodeName, time.Hour) }},
		{"new pods that crash", warns, func(w *world) {
			w.pods(router, func(p *corev1.Pod) { w.start(p, time.Minute, "CrashLoopBackOff") })
		}},
		{"a new pod that cannot be scheduled", warns, func(w *world) {
			w.firstPod(prometheus, func(p *corev1.Pod) {
				w.start(p, time.Minute, "")
				p.Spec.NodeName = ""
				p.Status.Conditions = []corev1.PodCondition{
					{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: "0/9 nodes are available."},
				}
			})
		}},
		{"a pod that has been starting for an hour", warns, func(w *world) {
			w.firstPod(prometheus, func(p *corev1.Pod) { w.start(p, time.Hour, "ContainerCreating") })
		}},
		{"a new pod that was Ready", warns, func(w *world) {
			w.firstPod(prometheus, func(p *corev1.Pod) {
				p.CreationTimestamp = w.ago(5 * time.Minute)
				p.Status.Conditions = []corev1.PodCondition{
					{Type: corev1.PodInitialized, Status: corev1.ConditionTrue, LastTransitionTime: w.ago(4 * time.Minute)},
					{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: w.ago(time.Minute)},
				}
			})
		}},
		{"pods that admission refuses", warns, func(w *world) {
			w.removePods(router)
			w.set(router, "status", "{conditions: [{type: ReplicaFailure, status: 'True', message: exceeded quota}]}")
		}},
		{"unseen pods, and a status that is short", warns, func(w *world) { w.set(router, "status.readyReplicas", "1"); w.hide(cluster.Pods) }},
		{"an agent that crashes on an infra node", warns, func(w *world) { w.crashOn(dnsPods, "infra-a") }},
		{"an agent that crashes on a worker", quiet, func(w *world) { w.crashOn(dnsPods, worker) }},
		{"pods that are starting", quiet, func(w *world) {
			w.pods(router, func(p *corev1.Pod) { w.start(p, time.Minute, "ContainerCreating") })
		}},
		{"an application that crashes", quiet, func(w *world) {
			w.pods(storefront, func(p *corev1.Pod) { w.start(p, time.Hour, "CrashLoopBackOff") })
		}},
	},
	ReplicasShareNode.Name: {
		{"both routers", warns, func(w *world) { w.pods(router, func(p *corev1.Pod) { p.Spec.NodeName = "infra-a" }) }},
		{"replicas whose volumes are in one zone", warns, func(w *world) {
			first := w.PodsOf(prometheus)[0]
			w.pods(prometheus, func(p *corev1.Pod) { p.Spec.NodeName, p.Spec.Volumes = first.Spec.NodeName, first.Spec.Volumes })
		}},
		{"two of three", notes, func(w *world) { w.set(router, "spec.replicas", "3"); w.surge(router) }},
		{"a rollout's extra pod", quiet, func(w *world) { w.surge(router) }},
	},
	MachineConfigPoolUnhealthy.Name: {
		{"a degraded worker pool that has the infra nodes", warns, func(w *world) { w.degrade(workerPool) }},
		{"a paused infra pool", warns, func(w *world) { w.infraPool("worker, infra"); w.set(infraPool, "spec.paused", "true") }},
		{"a paused pool of other nodes", quiet, func(w *world) { w.infraPool("worker, infra"); w.set(workerPool, "spec.paused", "true") }},
	},
	MachineConfigPoolIncomplete.Name: {
		{"only its own role", fails, func(w *world) { w.infraPool("infra") }},
		{"both roles", quiet, func(w *world) { w.infraPool("infra, worker") }},
	},
	LoadBalancerNoBackend.Name: {
		{"every infra node", fails, func(w *world) { w.exclude("", infraNodes...) }},
		{"the nodes of its pods", fails, func(w *world) {
			w.exclude("true", w.PodsOf(router)[0].Spec.NodeName, w.PodsOf(router)[1].Spec.NodeName)
		}},
		{"one node", warns, func(w *world) { w.exclude("", "infra-a") }},
		{"the value false", warns, func(w *world) { w.exclude("false", infraNodes...) }},
		{"a router on the host's network", quiet, func(w *world) {
			w.exclude("", infraNodes...)
			w.set(ingress, "status.endpointPublishingStrategy", "{type: HostNetwork}")
		}},
		{"IBM Cloud", quiet, func(w *world) {
			w.exclude("", infraNodes...)
			w.set(wholeCluster, "status.platformStatus", "{type: IBMCloud}")
		}},
		{"other nodes", quiet, func(w *world) { w.exclude("", master, worker) }},
	},
	RegistryStorageRefused.Name: {
		{"two replicas", fails, func(w *world) { w.registryOn("ReadWriteOnce", 2, "Recreate") }},
		{"a rolling update that was set later", fails, func(w *world) {
			w.registryOn("ReadWriteOnce", 1, "RollingUpdate")
			w.set(registryConfig, "status.storage", "{pvc: {claim: images}}")
		}},
		{"a read-only claim", fails, func(w *world) { w.registryOn("ReadOnlyMany", 1, "Recreate") }},
		{"no claim", fails, func(w *world) { w.set(registryConfig, "spec.storage", "{pvc: {claim: images}}") }},
		{"two replicas that already run on NFS", warns, func(w *world) {
			w.registryOn("ReadWriteOnce", 2, "RollingUpdate")
			w.set(registryConfig, "status.storage", "{pvc: {claim: images}}")
			w.manifest(cluster.PersistentVolumes, "{name: images}", "{nfs: {server: files, path: /images}}")
		}},
		{"one replica that is recreated", quiet, func(w *world) { w.registryOn("ReadWriteOnce", 1, "Recreate") }},
		{"a shared claim", quiet, func(w *world) { w.registryOn("ReadWriteMany", 2, "RollingUpdate") }},
		{"a removed registry", quiet, func(w *world) {
			w.registryOn("ReadWriteOnce", 2, "Recreate")
			w.set(registryConfig, "spec.managementState", "Removed")
		}},
	},
	UpgradeBlocked.Name: {
		{"an override", fails, func(w *world) { w.target("4.21"); w.override() }},
		{"a cluster that is not upgradeable", fails, func(w *world) { w.target("4.21"); w.notUpgradeable(clusterVersion) }},
		{"an operator that is not upgradeable", fails, func(w *world) { w.target("4.21"); w.notUpgradeable(cluster.ClusterOperators.Ref("", "ingress")) }},
		{"a degraded master pool", fails, func(w *world) { w.target("4.21"); w.degrade(cluster.MachineConfigPools.Ref("", "master")) }},
		{"a paused pool", fails, func(w *world) { w.target("4.21"); w.set(workerPool, "spec.paused", "true") }},
		{"a cordoned worker in the pool of the infra nodes", fails, func(w *world) { w.target("4.21"); w.cordon(worker) }},
		{"a dead node in a pool with room", fails, func(w *world) {
			w.target("4.21")
			w.takeDown("infra-a", time.Hour)
			w.set(workerPool, "spec.maxUnavailable", "2")
		}},
		{"a cordoned node in a pool with room", warns, func(w *world) {
			w.target("4.21")
			w.cordon("infra-a")
			w.set(workerPool, "spec.maxUnavailable", "50%")
		}},
		{"an override, and a patch release", warns, func(w *world) { w.target(w.nextPatch()); w.override() }},
		{"not upgradeable, and a patch release", quiet, func(w *world) { w.target(w.nextPatch()); w.notUpgradeable(clusterVersion) }},
		{"a node that is being updated", quiet, func(w *world) { w.target("4.21"); w.cordon("infra-a"); w.updating("Working") }},
		{"no target version", quiet, func(w *world) { w.override(); w.cordon("infra-a") }},
	},
}

// A plan is blocked by errors alone, and must be able to repair a cluster in any of these states.
func TestOutagesAreNeverErrors(t *testing.T) {
	for _, rule := range []string{InfraNodeUnhealthy.Name, ComponentUnavailable.Name} {
		for _, s := range healthScenarios[rule] {
			w := world{Snapshot: sound()}
			s.change(&w)
			for _, f := range w.run().Health().Findings {
				if f.Severity == fails {
					t.Errorf("%s: got %+v", s.name, f)
				}
			}
		}
	}
}

func TestNodeWithoutStatusIsUnchecked(t *testing.T) {
	w := world{Snapshot: sound()}
	w.node("infra-a", func(n *corev1.Node) { n.Status.Conditions = nil })
	if r := w.run().Health(); len(r.Findings) > 0 || strings.Join(unchecked(r), " ") != InfraNodeUnhealthy.Name {
		t.Errorf("got %+v", r)
	}
}

// ago gives the cluster a time, and returns an earlier one.
func (w *world) ago(d time.Duration) metav1.Time {
	origin := w.Origin()
	origin.CapturedAt = time.Date(2026, 12, 1, 9, 0, 0, 0, time.UTC)
	var objects []cluster.Object
	for _, kind := range Kinds(w.Layout) {
		objects = append(objects, w.Objects(kind)...)
	}
	w.Snapshot = cluster.New(origin, objects...)
	return metav1.NewTime(origin.CapturedAt.Add(-d))
}

func (w *world) takeDown(node string, since time.Duration) {
	w.node(node, func(n *corev1.Node) {
		n.Status.Conditions = []corev1.NodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Message: "Kubelet stopped posting node status.", LastTransitionTime: w.ago(since)},
		}
	})
}

func (w *world) condition(node string, kind corev1.NodeConditionType) {
	w.node(node, func(n *corev1.Node) {
		n.Status.Conditions = append(n.Status.Conditions, corev1.NodeCondition{Type: kind, Status: corev1.ConditionTrue})
	})
}

func (w *world) cordon(node string) {
	w.node(node, func(n *corev1.Node) { n.Spec.Unschedulable = true })
}

// updating gives infra-a an update in this state.
func (w *world) updating(state string) {
	w.node("infra-a", func(n *corev1.Node) {
		for key, value := range map[string]string{"currentConfig": "rendered-worker-a", "desiredConfig": "rendered-worker-b", "state": state} {
			metav1.SetMetaDataAnnotation(&n.ObjectMeta, "machineconfiguration.openshift.io/"+key, value)
		}
	})
}

func (w *world) failedMachine() (name string) {
	m := cluster.Machines.New().(*machinev1.Machine)
	m.Namespace, m.Name, m.Spec.Labels = cluster.MachineNamespace, "infra-x7k2p", map[string]string{cluster.InfraRole: ""}
	m.Labels = map[string]string{cluster.MachineSetLabel: "infra"}
	m.Status.Phase, m.Status.ErrorMessage = new(machinev1.PhaseFailed), new("the instance\nis gone")
	w.add(m)
	return m.Name
}

func (w *world) firstPod(owner cluster.Ref, how func(*corev1.Pod)) {
	change(w, cluster.RefOf(w.PodsOf(owner)[0]), how)
}

// start makes a pod one of this age whose container is waiting.
func (w *world) start(p *corev1.Pod, age time.Duration, reason string) {
	p.CreationTimestamp = w.ago(age)
	p.Status = corev1.PodStatus{Phase: corev1.PodPending, ContainerStatuses: []corev1.ContainerStatus{
		{Name: "main", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}},
	}}
}

func (w *world) crashOn(ds cluster.Ref, node string) {
	w.start(w.pod(ds.Namespace, ds.Name, ds.Kind, node), time.Hour, "CrashLoopBackOff")
}

func (w *world) surge(owner cluster.Ref) {
	w.firstPod(owner, func(p *corev1.Pod) { p.Name += "-next" })
}

func (w *world) manifest(kind cluster.Kind, metadata, spec string) {
	w.add(must(kind.FromMap(parse(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: %s, spec: %s}", kind.GroupVersion(), kind.Kind, metadata, spec)).Object)))
}

func (w *world) infraPool(roles string) {
	w.configPool("infra", "infra")
	w.set(infraPool, "spec.machineConfigSelector", "{matchExpressions: [{key: machineconfiguration.openshift.io/role, operator: In, values: ["+roles+"]}]}")
}

func (w *world) degrade(pool cluster.Ref) {
	w.set(pool, "status.conditions", "[{type: NodeDegraded, status: 'True', message: a file differs}]")
}

func (w *world) exclude(value string, nodes ...string) {
	for _, name := range nodes {
		w.node(name, func(n *corev1.Node) { n.Labels[corev1.LabelNodeExcludeBalancers] = value })
	}
}

func (w *world) registryOn(mode corev1.PersistentVolumeAccessMode, replicas int, strategy appsv1.DeploymentStrategyType) {
	w.manifest(cluster.PersistentVolumeClaims, "{name: images, namespace: openshift-image-registry}", fmt.Sprintf("{volumeName: images, accessModes: [%s]}", mode))
	w.set(registryConfig, "spec.storage", "{pvc: {claim: images}}")
	w.set(registryConfig, "spec.replicas", fmt.Sprint(replicas))
	w.set(registryConfig, "spec.rolloutStrategy", string(strategy))
}

func (w *world) override() {
	w.set(clusterVersion, "spec.overrides", "[{kind: Deployment, namespace: a, name: managed}, {kind: Deployment, namespace: a, name: mine, unmanaged: true}]")
}

func (w *world) notUpgradeable(ref cluster.Ref) {
	w.set(ref, "status.conditions", "[{type: Upgradeable, status: 'False', reason: AdminAckRequired}]")
}

func (w *world) nextPatch() string { return w.Version().WithPatch(w.Version().Patch() + 1).String() }
