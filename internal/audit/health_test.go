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
		{"unreachable for days", wantWarning, func(w *testCluster) { w.takeDown("infra-a", 72*time.Hour) }},
		{"a storage node under pressure", wantWarning, func(w *testCluster) { w.storageNode("infra-c"); w.condition("infra-c", corev1.NodeDiskPressure) }},
		{"cordoned and short of memory", wantWarning, func(w *testCluster) { w.cordon("infra-a"); w.condition("infra-a", corev1.NodeMemoryPressure) }},
		{"cordoned by an update that has failed", wantWarning, func(w *testCluster) { w.cordon("infra-a"); w.updating("Degraded") }},
		{"not back from an update after hours", wantWarning, func(w *testCluster) { w.updating("Working"); w.takeDown("infra-a", 3*time.Hour) }},
		{"a failed Machine", wantWarning, func(w *testCluster) {
			name := w.failedMachine()
			w.node("infra-a", func(n *corev1.Node) {
				metav1.SetMetaDataAnnotation(&n.ObjectMeta, cluster.MachineAnnotation, cluster.MachineNamespace+"/"+name)
			})
		}},
		{"a failed Machine that has no node", wantWarning, func(w *testCluster) { w.failedMachine() }},
		{"rebooting for an update", wantInfo, func(w *testCluster) { w.updating("Working"); w.takeDown("infra-a", time.Minute) }},
		{"joining", wantInfo, func(w *testCluster) {
			w.takeDown("infra-a", time.Minute)
			w.node("infra-a", func(n *corev1.Node) {
				n.CreationTimestamp, n.Status.Conditions[0].Status = w.ago(time.Minute), corev1.ConditionFalse
			})
		}},
		{"cordoned by oc-infra", wantInfo, func(w *testCluster) {
			result := must(edit.Apply(w.Node("infra-a"), "drain", []edit.Change{{Field: edit.At("spec", "unschedulable"), Value: true}}))
			w.add(must(cluster.Nodes.FromMap(result.After)))
		}},
		{"cordoned for an update", wantNothing, func(w *testCluster) { w.cordon("infra-a"); w.updating("Working") }},
		{"a dead worker", wantNothing, func(w *testCluster) { w.takeDown(worker, time.Hour) }},
	},
	ComponentUnavailable.Name: {
		{"a StatefulSet's pod that is Terminating on a dead node", wantWarning, func(w *testCluster) {
			w.takeDown(w.PodsOf(prometheus)[0].Spec.NodeName, time.Hour)
			w.firstPod(prometheus, func(p *corev1.Pod) { p.DeletionTimestamp = &metav1.Time{} })
		}},
		{"a pod on a dead node", wantWarning, func(w *testCluster) { w.takeDown(w.PodsOf(router)[0].Spec.NodeName, time.Hour) }},
		{"new pods that crash", wantWarning, func(w *testCluster) {
			w.pods(router, func(p *corev1.Pod) { w.start(p, time.Minute, "CrashLoopBackOff") })
		}},
		{"a new pod that cannot be scheduled", wantWarning, func(w *testCluster) {
			w.firstPod(prometheus, func(p *corev1.Pod) {
				w.start(p, time.Minute, "")
				p.Spec.NodeName = ""
				p.Status.Conditions = []corev1.PodCondition{
					{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: "0/9 nodes are available."},
				}
			})
		}},
		{"a pod that has been starting for an hour", wantWarning, func(w *testCluster) {
			w.firstPod(prometheus, func(p *corev1.Pod) { w.start(p, time.Hour, "ContainerCreating") })
		}},
		{"a new pod that was Ready", wantWarning, func(w *testCluster) {
			w.firstPod(prometheus, func(p *corev1.Pod) {
				p.CreationTimestamp = w.ago(5 * time.Minute)
				p.Status.Conditions = []corev1.PodCondition{
					{Type: corev1.PodInitialized, Status: corev1.ConditionTrue, LastTransitionTime: w.ago(4 * time.Minute)},
					{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: w.ago(time.Minute)},
				}
			})
		}},
		{"pods that admission refuses", wantWarning, func(w *testCluster) {
			w.removePods(router)
			w.set(router, "status", "{observedGeneration: 99, conditions: [{type: ReplicaFailure, status: 'True', message: exceeded quota}]}")
		}},
		{"pods that were not read, and too few Ready in the status", wantWarning, func(w *testCluster) { w.set(router, "status.readyReplicas", "1"); w.hide(cluster.Pods) }},
		{"an agent that crashes on an infra node", wantWarning, func(w *testCluster) { w.crashOn(dnsPods, "infra-a") }},
		{"an agent that crashes on a worker", wantNothing, func(w *testCluster) { w.crashOn(dnsPods, worker) }},
		{"pods that are starting", wantNothing, func(w *testCluster) {
			w.pods(router, func(p *corev1.Pod) { w.start(p, time.Minute, "ContainerCreating") })
		}},
		{"an application that crashes", wantNothing, func(w *testCluster) {
			w.pods(storefront, func(p *corev1.Pod) { w.start(p, time.Hour, "CrashLoopBackOff") })
		}},
	},
	ReplicasShareNode.Name: {
		{"both routers", wantWarning, func(w *testCluster) { w.pods(router, func(p *corev1.Pod) { p.Spec.NodeName = "infra-a" }) }},
		{"replicas whose volumes are in one zone", wantWarning, func(w *testCluster) {
			first := w.PodsOf(prometheus)[0]
			w.pods(prometheus, func(p *corev1.Pod) { p.Spec.NodeName, p.Spec.Volumes = first.Spec.NodeName, first.Spec.Volumes })
		}},
		{"two of three", wantInfo, func(w *testCluster) { w.set(router, "spec.replicas", "3"); w.surge(router) }},
		{"a rollout's extra pod", wantNothing, func(w *testCluster) { w.surge(router) }},
	},
	MachineConfigPoolUnhealthy.Name: {
		{"a degraded worker pool that has the infra nodes", wantWarning, func(w *testCluster) { w.degrade(workerPool) }},
		{"a paused infra pool", wantWarning, func(w *testCluster) { w.infraPool("worker, infra"); w.set(infraPool, "spec.paused", "true") }},
		{"a paused pool of other nodes", wantNothing, func(w *testCluster) { w.infraPool("worker, infra"); w.set(workerPool, "spec.paused", "true") }},
	},
	MachineConfigPoolIncomplete.Name: {
		{"only its own role", wantError, func(w *testCluster) { w.infraPool("infra") }},
		{"both roles", wantNothing, func(w *testCluster) { w.infraPool("infra, worker") }},
	},
	LoadBalancerNoBackend.Name: {
		{"every infra node", wantError, func(w *testCluster) { w.exclude("", infraNodes...) }},
		{"the nodes of its pods", wantError, func(w *testCluster) {
			w.exclude("true", w.PodsOf(router)[0].Spec.NodeName, w.PodsOf(router)[1].Spec.NodeName)
		}},
		{"one node", wantWarning, func(w *testCluster) { w.exclude("", "infra-a") }},
		{"the value false", wantWarning, func(w *testCluster) { w.exclude("false", infraNodes...) }},
		{"a router on the host's network", wantNothing, func(w *testCluster) {
			w.exclude("", infraNodes...)
			w.set(ingress, "status.endpointPublishingStrategy", "{type: HostNetwork}")
		}},
		{"IBM Cloud", wantNothing, func(w *testCluster) {
			w.exclude("", infraNodes...)
			w.set(wholeCluster, "status.platformStatus", "{type: IBMCloud}")
		}},
		{"other nodes", wantNothing, func(w *testCluster) { w.exclude("", master, worker) }},
	},
	RegistryStorageRefused.Name: {
		{"two replicas", wantError, func(w *testCluster) { w.registryOn("ReadWriteOnce", 2, "Recreate") }},
		{"a rolling update that was set later", wantError, func(w *testCluster) {
			w.registryOn("ReadWriteOnce", 1, "RollingUpdate")
			w.set(registryConfig, "status.storage", "{pvc: {claim: images}}")
		}},
		{"a read-only claim", wantError, func(w *testCluster) { w.registryOn("ReadOnlyMany", 1, "Recreate") }},
		{"no claim", wantError, func(w *testCluster) { w.set(registryConfig, "spec.storage", "{pvc: {claim: images}}") }},
		{"two replicas that already run on NFS", wantWarning, func(w *testCluster) {
			w.registryOn("ReadWriteOnce", 2, "RollingUpdate")
			w.set(registryConfig, "status.storage", "{pvc: {claim: images}}")
			w.manifest(cluster.PersistentVolumes, "{name: images}", "{nfs: {server: files, path: /images}}")
		}},
		{"one replica that is recreated", wantNothing, func(w *testCluster) { w.registryOn("ReadWriteOnce", 1, "Recreate") }},
		{"a shared claim", wantNothing, func(w *testCluster) { w.registryOn("ReadWriteMany", 2, "RollingUpdate") }},
		{"a removed registry", wantNothing, func(w *testCluster) {
			w.registryOn("ReadWriteOnce", 2, "Recreate")
			w.set(registryConfig, "spec.managementState", "Removed")
		}},
	},
	UpgradeBlocked.Name: {
		{"an override", wantError, func(w *testCluster) { w.target("4.21"); w.override() }},
		{"a cluster that is not upgradeable", wantError, func(w *testCluster) { w.target("4.21"); w.notUpgradeable(clusterVersion) }},
		{"an operator that is not upgradeable", wantError, func(w *testCluster) { w.target("4.21"); w.notUpgradeable(cluster.ClusterOperators.Ref("", "ingress")) }},
		{"a degraded master pool", wantError, func(w *testCluster) { w.target("4.21"); w.degrade(cluster.MachineConfigPools.Ref("", "master")) }},
		{"a paused pool", wantError, func(w *testCluster) { w.target("4.21"); w.set(workerPool, "spec.paused", "true") }},
		{"a cordoned worker in the pool of the infra nodes", wantError, func(w *testCluster) { w.target("4.21"); w.cordon(worker) }},
		{"a dead node in a pool whose maxUnavailable is not reached", wantError, func(w *testCluster) {
			w.target("4.21")
			w.takeDown("infra-a", time.Hour)
			w.set(workerPool, "spec.maxUnavailable", "2")
		}},
		{"a cordoned node in a pool whose maxUnavailable is not reached", wantWarning, func(w *testCluster) {
			w.target("4.21")
			w.cordon("infra-a")
			w.set(workerPool, "spec.maxUnavailable", "50%")
		}},
		{"an override, and a patch release", wantWarning, func(w *testCluster) { w.target(w.nextPatch()); w.override() }},
		{"not upgradeable, and a patch release", wantNothing, func(w *testCluster) { w.target(w.nextPatch()); w.notUpgradeable(clusterVersion) }},
		{"a node that is being updated", wantNothing, func(w *testCluster) { w.target("4.21"); w.cordon("infra-a"); w.updating("Working") }},
		{"no target version", wantNothing, func(w *testCluster) { w.override(); w.cordon("infra-a") }},
	},
}

// A plan is blocked by errors alone, and must be able to repair a cluster in any of these states.
func TestOutagesAreNeverErrors(t *testing.T) {
	for _, rule := range []string{InfraNodeUnhealthy.Name, ComponentUnavailable.Name} {
		for _, s := range healthScenarios[rule] {
			w := testCluster{Snapshot: movedCluster()}
			s.change(&w)
			for _, f := range w.run().Health().Findings {
				if f.Severity == wantError {
					t.Errorf("%s: got %+v", s.name, f)
				}
			}
		}
	}
}

func TestNodeWithoutStatusIsUnchecked(t *testing.T) {
	w := testCluster{Snapshot: movedCluster()}
	w.node("infra-a", func(n *corev1.Node) { n.Status.Conditions = nil })
	if r := w.run().Health(); len(r.Findings) > 0 || strings.Join(unchecked(r), " ") != InfraNodeUnhealthy.Name {
		t.Errorf("got %+v", r)
	}
}

// ago sets the time of the Snapshot, and returns the time that is d earlier.
func (w *testCluster) ago(d time.Duration) metav1.Time {
	origin := w.Origin()
	origin.CapturedAt = time.Date(2026, 12, 1, 9, 0, 0, 0, time.UTC)
	var objects []cluster.Object
	for _, kind := range Kinds(w.Layout) {
		objects = append(objects, w.Objects(kind)...)
	}
	w.Snapshot = cluster.New(origin, objects...)
	return metav1.NewTime(origin.CapturedAt.Add(-d))
}

func (w *testCluster) takeDown(node string, since time.Duration) {
	w.node(node, func(n *corev1.Node) {
		n.Status.Conditions = []corev1.NodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Message: "Kubelet stopped posting node status.", LastTransitionTime: w.ago(since)},
		}
	})
}

func (w *testCluster) condition(node string, kind corev1.NodeConditionType) {
	w.node(node, func(n *corev1.Node) {
		n.Status.Conditions = append(n.Status.Conditions, corev1.NodeCondition{Type: kind, Status: corev1.ConditionTrue})
	})
}

func (w *testCluster) cordon(node string) {
	w.node(node, func(n *corev1.Node) { n.Spec.Unschedulable = true })
}

// updating gives infra-a an update in this state.
func (w *testCluster) updating(state string) {
	w.node("infra-a", func(n *corev1.Node) {
		for key, value := range map[string]string{"currentConfig": "rendered-worker-a", "desiredConfig": "rendered-worker-b", "state": state} {
			metav1.SetMetaDataAnnotation(&n.ObjectMeta, "machineconfiguration.openshift.io/"+key, value)
		}
	})
}

func (w *testCluster) failedMachine() (name string) {
	m := cluster.Machines.New().(*machinev1.Machine)
	m.Namespace, m.Name, m.Spec.Labels = cluster.MachineNamespace, "infra-x7k2p", map[string]string{cluster.InfraRole: ""}
	m.Labels = map[string]string{cluster.MachineSetLabel: "infra"}
	m.Status.Phase, m.Status.ErrorMessage = new(machinev1.PhaseFailed), new("the instance\nis gone")
	w.add(m)
	return m.Name
}

func (w *testCluster) firstPod(owner cluster.Ref, how func(*corev1.Pod)) {
	change(w, cluster.RefOf(w.PodsOf(owner)[0]), how)
}

// start gives a pod this age, and a container that is waiting for this reason.
func (w *testCluster) start(p *corev1.Pod, age time.Duration, reason string) {
	p.CreationTimestamp = w.ago(age)
	p.Status = corev1.PodStatus{Phase: corev1.PodPending, ContainerStatuses: []corev1.ContainerStatus{
		{Name: "main", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}},
	}}
}

func (w *testCluster) crashOn(ds cluster.Ref, node string) {
	w.start(w.pod(ds.Namespace, ds.Name, ds.Kind, node), time.Hour, "CrashLoopBackOff")
}

func (w *testCluster) surge(owner cluster.Ref) {
	w.firstPod(owner, func(p *corev1.Pod) { p.Name += "-next" })
}

func (w *testCluster) manifest(kind cluster.Kind, metadata, spec string) {
	w.add(must(kind.FromMap(parse(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: %s, spec: %s}", kind.GroupVersion(), kind.Kind, metadata, spec)).Object)))
}

func (w *testCluster) infraPool(roles string) {
	w.configPool("infra", "infra")
	w.set(infraPool, "spec.machineConfigSelector", "{matchExpressions: [{key: machineconfiguration.openshift.io/role, operator: In, values: ["+roles+"]}]}")
}

func (w *testCluster) degrade(pool cluster.Ref) {
	w.set(pool, "status.conditions", "[{type: NodeDegraded, status: 'True', message: a file differs}]")
}

func (w *testCluster) exclude(value string, nodes ...string) {
	for _, name := range nodes {
		w.node(name, func(n *corev1.Node) { n.Labels[corev1.LabelNodeExcludeBalancers] = value })
	}
}

func (w *testCluster) registryOn(mode corev1.PersistentVolumeAccessMode, replicas int, strategy appsv1.DeploymentStrategyType) {
	w.manifest(cluster.PersistentVolumeClaims, "{name: images, namespace: openshift-image-registry}", fmt.Sprintf("{volumeName: images, accessModes: [%s]}", mode))
	w.set(registryConfig, "spec.storage", "{pvc: {claim: images}}")
	w.set(registryConfig, "spec.replicas", fmt.Sprint(replicas))
	w.set(registryConfig, "spec.rolloutStrategy", string(strategy))
}

func (w *testCluster) override() {
	w.set(clusterVersion, "spec.overrides", "[{kind: Deployment, namespace: a, name: managed}, {kind: Deployment, namespace: a, name: mine, unmanaged: true}]")
}

func (w *testCluster) notUpgradeable(ref cluster.Ref) {
	w.set(ref, "status.conditions", "[{type: Upgradeable, status: 'False', reason: AdminAckRequired}]")
}

func (w *testCluster) nextPatch() string {
	return w.Version().WithPatch(w.Version().Patch() + 1).String()
}
