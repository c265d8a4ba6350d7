package audit

import (
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/pool"
)

// Each case changes movedCluster so that the rule offers a command. Each of its guards then makes one more change, after
// which the first fix must be manual and contain the guard's key.
func TestCommandsAndTheirGuards(t *testing.T) {
	type guards map[string]func(*testCluster)
	untaint := func(w *testCluster) { w.node("infra-a", func(n *corev1.Node) { n.Spec.Taints = nil }) }
	hiding := func(kind cluster.Kind) func(*testCluster) { return func(w *testCluster) { w.hide(kind) } }
	set, machine := cluster.MachineSets.Ref(cluster.MachineNamespace, "infra"), cluster.Machines.Ref(cluster.MachineNamespace, "infra-1")
	autoscale := func(w *testCluster) {
		w.set(set, "metadata.annotations", `{machine.openshift.io/cluster-api-autoscaler-node-group-max-size: "3"}`)
	}
	killNode := func(w *testCluster) { w.giveMachine(); w.takeDown("infra-a", time.Hour) }

	for _, tc := range []struct {
		rule    finding.Rule
		command string
		change  func(*testCluster)
		guards  guards
	}{
		{LegacyLabelOnly, "oc label node/infra-a node-role.kubernetes.io/infra=", func(w *testCluster) { w.node("infra-a", useLegacyLabel) }, guards{
			"First taint the node":                  untaint,
			"First move the applications":           func(w *testCluster) { w.pod("shop", "web", "", "infra-a") },
			"some pods were not read":               hiding(cluster.Pods),
			"moves the node to MachineConfigPool a": func(w *testCluster) { w.configPool("a", "infra") },
			"two pools would select":                func(w *testCluster) { w.configPool("a", "infra"); w.configPool("b", "worker") },
			"the pools were not read":               hiding(cluster.MachineConfigPools),
		}},
		{NoMachineConfigPool, "oc label node/infra-a node-role.kubernetes.io/worker=", func(w *testCluster) { w.node("infra-a", dropWorkerRole) }, guards{
			"only its lack of the worker role": func(w *testCluster) { untaint(w); w.set(scheduler, "spec.defaultNodeSelector", cluster.WorkerRole+"=") },
			"workerRole: Remove":               func(w *testCluster) { w.Layout.Pools = []v1alpha1.Pool{{WorkerRole: v1alpha1.WorkerRoleRemove}} },
		}},
		{TooFewInfraNodes, "oc -n openshift-machine-api scale machineset.machine.openshift.io/infra --replicas=2",
			func(w *testCluster) { w.giveMachine(); w.removeNode("infra-c") }, guards{
				"First add a taint":     func(w *testCluster) { w.set(set, "spec.template.spec.taints", "[]") },
				"MachineAutoscaler":     autoscale,
				"Wait for the machines": func(w *testCluster) { w.set(set, "spec.replicas", "2") },
				"First change `machines`": func(w *testCluster) {
					w.Layout.Pools = []v1alpha1.Pool{{Machines: &v1alpha1.Machines{Replicas: new(int32(1))}}}
				},
			}},
		{AppOnInfra, "oc -n shop rollout restart deployment/storefront",
			func(w *testCluster) { w.firstPod(storefront, func(p *corev1.Pod) { p.Spec.NodeName = "infra-a" }) }, guards{
				"First save the data in emptyDir cache": func(w *testCluster) {
					w.pods(storefront, func(p *corev1.Pod) {
						p.Spec.Volumes = []corev1.Volume{{Name: "cache", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
					})
				},
				"First plan for an outage":         func(w *testCluster) { w.set(storefront, "spec.strategy", "{type: Recreate}") },
				"First resume":                     func(w *testCluster) { w.set(storefront, "spec.paused", "true") },
				"keep the application off infra-b": func(w *testCluster) { w.node("infra-b", func(n *corev1.Node) { n.Spec.Taints = nil }) },
				"the forecast does not confirm":    func(w *testCluster) { w.each(isWorker, func(n *corev1.Node) { n.Spec.Unschedulable = true }) },
			}},
		{RegistryStorageRefused, `{"spec":{"rolloutStrategy":"Recreate"}}`,
			func(w *testCluster) {
				w.registryOn(corev1.ReadWriteOnce, 1, appsv1.RollingUpdateDeploymentStrategyType)
			}, guards{
				"Move the images": func(w *testCluster) { w.set(registryConfig, "spec.replicas", "2") },
				"at its source": func(w *testCluster) {
					w.set(registryConfig, "metadata.annotations", "{argocd.argoproj.io/tracking-id: 'platform:imageregistry.operator.openshift.io/Config:/cluster'}")
				},
			}},
		{LoadBalancerNoBackend, "oc label nodes infra-a " + excludeLabel + "-", func(w *testCluster) { w.giveMachine(); w.exclude("", "infra-a") }, guards{
			"from Machine infra-1":  func(w *testCluster) { w.set(machine, "spec.metadata.labels", "{"+excludeLabel+": ''}") },
			"from MachineSet infra": func(w *testCluster) { w.set(set, "spec.template.spec.metadata.labels", "{"+excludeLabel+": ''}") },
			"in the layout":         func(w *testCluster) { w.Layout.Pools = []v1alpha1.Pool{{Labels: map[string]string{excludeLabel: ""}}} },
		}},
		{InfraNodeUnhealthy, "oc adm uncordon infra-a", func(w *testCluster) { w.cordon("infra-a") }, guards{"only the cordon keeps": untaint}},
		{InfraNodeUnhealthy, "oc infra replace node/infra-a", killNode, guards{
			"workers in us-east-1a are " + worker + " and " + workerInSameSet: autoscale,
			"oc infra replace node/infra-a --with WORKER":                     func(w *testCluster) { w.set(set, "spec.template.spec.metadata.labels", "{}") },
			"Find out why the node is not Ready":                              func(w *testCluster) { w.storageNode("infra-a") },
			"has no data on its disks":                                        hiding(cluster.PersistentVolumes),
			"First save the data in local volume disk": func(w *testCluster) {
				w.manifest(cluster.PersistentVolumes, "{name: disk}", "{claimRef: {name: a}, local: {path: /disk}, nodeAffinity: {required: "+
					"{nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [infra-a]}]}]}}}")
			},
		}},
		{UpgradeBlocked, "oc infra replace node/infra-a --accept machines-removed:infra-1", func(w *testCluster) {
			killNode(w)
			w.target("4.21")
			w.Layout.MachineRemoval = v1alpha1.MachineRemovalRequireAcceptance
		}, guards{"Open a support case": (*testCluster).onROSA}},
		{MachineConfigPoolUnhealthy, `{"spec":{"paused":false}}`, func(w *testCluster) { w.set(workerPool, "spec.paused", "true") }, guards{
			"Fix the problem": func(w *testCluster) { w.degrade(workerPool) },
		}},
		{AgentShutOut, "oc annotate namespace/agents --overwrite", func(w *testCluster) {
			w.isolateBySelector()
			w.manifest(cluster.Namespaces, "{name: agents}", "{}")
			w.daemonSet("agents", "scanner")
		}, guards{"First move the applications out": func(w *testCluster) { w.pod("agents", "web", "", worker) }}},
		{StorageNodeMisconfigured, "oc adm taint node infra-a " + cluster.InfraRole + "-", func(w *testCluster) {
			w.node("infra-a", func(n *corev1.Node) {
				n.Labels[cluster.StorageLabel] = ""
				n.Spec.Taints = append(n.Spec.Taints, pool.StorageTaint)
			})
			for _, pod := range w.PodsOn("infra-a") {
				w.Snapshot = w.Without(cluster.RefOf(pod))
			}
		}, guards{"from the template of MachineSet infra": func(w *testCluster) { w.giveMachine() }}},
		{InfraNotIsolated, "oc infra apply", untaint, guards{
			"isolation: None":          func(w *testCluster) { w.Layout.Isolation = v1alpha1.IsolationNone },
			"Add a taint with oc":      func(w *testCluster) { w.Predicted = true },
			"First correct the layout": func(w *testCluster) { w.Layout.Pools = []v1alpha1.Pool{{MachineSets: []string{"missing"}}} },
		}},
	} {
		firstFix := func(w testCluster) finding.Alternative {
			if found := findingsOf(w.run(), tc.rule.Name); len(found) > 0 {
				return found[0].Fixes[0]
			}
			return finding.Alternative{}
		}
		base := testCluster{Snapshot: movedCluster()}
		tc.change(&base)
		if fix := firstFix(base); !strings.Contains(strings.Join(fix.Command, " "), tc.command) {
			t.Errorf("%s: got %q with the command %q, want %s", tc.rule.Name, fix.Summary, fix.Command, tc.command)
		}
		for says, change := range tc.guards {
			w := base
			change(&w)
			if fix := firstFix(w); fix.Command != nil || !strings.Contains(fix.Summary, says) {
				t.Errorf("%s: got %q with the command %q, want a manual fix that says %q", tc.rule.Name, fix.Summary, fix.Command, says)
			}
		}
	}
}

// giveMachine makes infra-a the only node of a tainted infra MachineSet.
func (w *testCluster) giveMachine() {
	const node = "infra-a"
	set := w.MachineSet(workerSet).DeepCopy()
	set.Name, set.Spec.Replicas = "infra", new(int32(1))
	set.Spec.Template.Spec.Labels, set.Spec.Template.Spec.Taints = infraTarget.Selector, infraTarget.Taints
	m := w.MachinesOf(workerSet)[0].DeepCopy()
	m.Name, m.Labels[cluster.MachineSetLabel], m.OwnerReferences[0].Name, m.Status.NodeRef.Name = "infra-1", set.Name, set.Name, node
	w.add(set, m)
	w.node(node, func(n *corev1.Node) {
		metav1.SetMetaDataAnnotation(&n.ObjectMeta, cluster.MachineAnnotation, cluster.MachineNamespace+"/"+m.Name)
	})
}
