package lab_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab"
)

// addMachineSet clones the sample's worker MachineSet in a zone, with one replica and the infra label and taint.
func addMachineSet(t *testing.T, c *lab.Cluster, name, zone, instanceType string) {
	t.Helper()
	source := get(t, c, &machinev1.MachineSet{ObjectMeta: named("openshift-machine-api", "shop-7kq2m-worker-"+zone)})
	set := &machinev1.MachineSet{ObjectMeta: named(source.Namespace, name), Spec: source.Spec}
	set.Spec.Replicas = new(int32(1))
	set.Spec.Selector.MatchLabels["machine.openshift.io/cluster-api-machineset"] = name
	set.Spec.Template.Labels["machine.openshift.io/cluster-api-machineset"] = name
	machine := &set.Spec.Template.Spec
	machine.Labels = map[string]string{infraRole: ""}
	machine.Taints = []corev1.Taint{{Key: infraRole, Value: "reserved", Effect: corev1.TaintEffectNoSchedule}}
	machine.ProviderSpec.Value.Raw = fmt.Appendf(nil,
		`{"ami": {"id": "ami-1"}, "instanceType": %q, "placement": {"availabilityZone": %q}}`, instanceType, zone)
	must(t, c.Client.Create(t.Context(), set))
}

func testMachineWebhooks(t *testing.T, c *lab.Cluster) {
	for _, tc := range []struct{ spec, want string }{
		{`{"ami": {"id": "ami-1"}}`, `"region":"us-east-1"`},
		{`{"instanceType": "m6i.large"}`, "denied the request: providerSpec.ami: Required value"},
	} {
		set := &machinev1.MachineSet{ObjectMeta: named("openshift-machine-api", "probe")}
		set.Spec.Template.Spec.ProviderSpec.Value = &runtime.RawExtension{Raw: []byte(tc.spec)}
		machine := &machinev1.Machine{ObjectMeta: set.ObjectMeta, Spec: *set.Spec.Template.Spec.DeepCopy()}
		for o, spec := range map[client.Object]*machinev1.MachineSpec{set: &set.Spec.Template.Spec, machine: &machine.Spec} {
			err := c.Client.Create(t.Context(), o, client.DryRunAll)
			if got := fmt.Sprint(string(spec.ProviderSpec.Value.Raw), " ", err); !strings.Contains(got, tc.want) {
				t.Errorf("%T with %s: got %s, want %s", o, tc.spec, got, tc.want)
			}
		}
	}
}

func testMachines(t *testing.T, c *lab.Cluster) {
	for _, zone := range []string{"us-east-1a", "us-east-1b", "us-east-1c"} {
		addMachineSet(t, c, "infra-"+zone, zone, "r6i.4xlarge")
	}
	eventually(t, "three infra nodes exist", func() bool { return len(infraNodes(t, c)) == 3 })
	must(t, c.Settle(t.Context()))
	for _, node := range infraNodes(t, c) {
		zone := node.Labels[corev1.LabelTopologyZone]
		set := &machinev1.MachineSet{ObjectMeta: named("openshift-machine-api", "infra-"+zone)}
		eventually(t, set.Name+" counts its node", func() bool { return get(t, c, set).Status.ReadyReplicas == 1 })
		driver := get(t, c, &storagev1.CSINode{ObjectMeta: named("", node.Name)}).Spec.Drivers[0]
		machine := get(t, c, &machinev1.Machine{ObjectMeta: named("openshift-machine-api", node.Name)})
		got := fmt.Sprintln(node.Status.Capacity.Cpu(),
			node.Status.Capacity.Memory(), len(node.Spec.Taints), node.Labels[driver.TopologyKeys[1]], *machine.Status.Phase)
		if want := fmt.Sprintln("16 128Gi 1", zone, "Running"); got != want || !strings.HasPrefix(node.Name, "infra-"+zone+"-") {
			t.Errorf("%s: got %q, want %q", node.Name, got, want)
		}
	}
}

func testFailedMachines(t *testing.T, c *lab.Cluster) {
	failsWith := func(set, message string) {
		eventually(t, "a Machine fails with "+message, func() bool {
			var machines machinev1.MachineList
			must(t, c.Client.List(t.Context(), &machines, client.MatchingLabels{"machine.openshift.io/cluster-api-machineset": set}))
			return slices.ContainsFunc(machines.Items, func(m machinev1.Machine) bool {
				return ptr.Deref(m.Status.Phase, "") == "Failed" && strings.Contains(ptr.Deref(m.Status.ErrorMessage, ""), message)
			})
		})
	}
	addMachineSet(t, c, "mistyped", "us-east-1a", "m6i.huge")
	failsWith("mistyped", `"m6i.huge" does not exist`)
	must(t, c.FailMachines("quota exceeded"))
	addMachineSet(t, c, "over-quota", "us-east-1a", "m6i.large")
	failsWith("over-quota", "quota exceeded")
	must(t, c.FailMachines(""))
}

func testConfigPool(t *testing.T, c *lab.Cluster) {
	roles := metav1.LabelSelectorRequirement{Key: "machineconfiguration.openshift.io/role", Operator: "In", Values: []string{"infra"}}
	pool := &mcfgv1.MachineConfigPool{ObjectMeta: named("", "infra"), Spec: mcfgv1.MachineConfigPoolSpec{
		MachineConfigSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{roles}},
		NodeSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{infraRole: ""}},
	}}
	if err := c.Client.Create(t.Context(), pool); err == nil {
		t.Fatal("a pool without the worker configs was admitted")
	}
	pool.Spec.MachineConfigSelector.MatchExpressions[0].Values = []string{"worker", "infra"}
	must(t, c.Client.Create(t.Context(), pool))
	eventually(t, "the pool has three ready nodes", func() bool { return get(t, c, pool).Status.ReadyMachineCount == 3 })
	worker := get(t, c, &mcfgv1.MachineConfigPool{ObjectMeta: named("", "worker")})
	want := strings.Replace(worker.Spec.Configuration.Name, "worker", "infra", 1)
	if got := infraNodes(t, c)[0].Annotations["machineconfiguration.openshift.io/currentConfig"]; got != want ||
		worker.Status.MachineCount != 6 {
		t.Errorf("got config %s and %d workers, want %s and 6", got, worker.Status.MachineCount, want)
	}
}

func testReplacement(t *testing.T, c *lab.Cluster) {
	const namespace = "openshift-machine-api"
	must(t, c.Client.Create(t.Context(),
		&machinev1.MachineHealthCheck{ObjectMeta: named(namespace, "infra"), Spec: machinev1.MachineHealthCheckSpec{
			UnhealthyConditions: []machinev1.UnhealthyCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}},
		}}))
	prometheus := get(t, c, &corev1.Pod{ObjectMeta: named("openshift-monitoring", "prometheus-k8s-0")})
	old := get(t, c, &corev1.Node{ObjectMeta: named("", prometheus.Spec.NodeName)})
	set := &machinev1.MachineSet{ObjectMeta: named(namespace, "infra-"+old.Labels[corev1.LabelTopologyZone])}
	patch(t, c, set, `{"spec": {"replicas": 2, "deletePolicy": "Newest", "template": {"spec": {"providerSpec": {"value": {"instanceType": "m6i.2xlarge"}}}}}}`)
	eventually(t, "both Machines are ready", func() bool { return get(t, c, set).Status.ReadyReplicas == 2 })

	patch(t, c, &machinev1.Machine{ObjectMeta: named(namespace, old.Name)},
		`{"metadata": {"annotations": {"machine.openshift.io/delete-machine": "true"}}}`)
	must(t, c.Settle(t.Context()))
	patch(t, c, set, `{"spec": {"replicas": 1}}`)
	eventually(t, "the old node is gone", func() bool { return len(infraNodes(t, c)) == 3 })
	wantOnInfra(t, c, prometheus.Namespace, "prometheus-k8s-", 2)
	node := get(t, c, &corev1.Node{ObjectMeta: named("", get(t, c, prometheus).Spec.NodeName)})
	if got := fmt.Sprint(node.Labels[corev1.LabelInstanceTypeStable], " ", node.Status.Capacity.Cpu()); got != "m6i.2xlarge 8" {
		t.Errorf("Prometheus now runs on a node of type and size %s", got)
	}
	writes, err := c.Writes(t.Context(), "lab:simulated-operators")
	must(t, err)
	if !slices.ContainsFunc(writes, func(r lab.Request) bool { return r.Resource == "pods/eviction" && r.Name == prometheus.Name }) {
		t.Error("Prometheus was not evicted")
	}
}

func testWorkerRole(t *testing.T, c *lab.Cluster) {
	const state = "machineconfiguration.openshift.io/state"
	pool, worker := &mcfgv1.MachineConfigPool{ObjectMeta: named("", "infra")},
		&mcfgv1.MachineConfigPool{ObjectMeta: named("", "worker")}
	node := &infraNodes(t, c)[0]
	patch(t, c, node, `{"metadata": {"labels": {"node-role.kubernetes.io/worker": null}}}`)
	must(t, c.Settle(t.Context()))
	if _, back := get(t, c, node).Labels["node-role.kubernetes.io/worker"]; back || get(t, c, pool).Status.ReadyMachineCount != 3 {
		t.Fatalf("got labels %v and %d ready nodes in the pool", node.Labels, pool.Status.ReadyMachineCount)
	}
	// Two nodes return to the worker pool and are degraded, because their rendered configuration is gone.
	// The third is in no pool, and nothing reports that.
	must(t, c.Client.Delete(t.Context(), pool))
	eventually(t, "two workers are degraded", func() bool { return get(t, c, worker).Status.DegradedMachineCount == 2 })
	if got := get(t, c, node).Annotations[state]; got != "Done" || worker.Status.MachineCount != 8 {
		t.Errorf("got state %s and %d workers, want Done and 8", got, worker.Status.MachineCount)
	}
}

func testDeletion(t *testing.T, c *lab.Cluster) {
	// The zone that holds no Prometheus volume can be drained without breaking a PodDisruptionBudget.
	nodes := slices.DeleteFunc(infraNodes(t, c), func(node corev1.Node) bool {
		return slices.ContainsFunc(pods(t, c, client.MatchingFields{"spec.nodeName": node.Name}), func(p corev1.Pod) bool {
			return strings.HasPrefix(p.Name, "prometheus-k8s")
		})
	})
	must(t, c.Client.Delete(t.Context(),
		&machinev1.MachineSet{ObjectMeta: named("openshift-machine-api", "infra-"+nodes[0].Labels[corev1.LabelTopologyZone])}))
	eventually(t, "the node and its pods are gone", func() bool {
		return len(infraNodes(t, c)) == 2 && len(pods(t, c, client.MatchingFields{"spec.nodeName": nodes[0].Name})) == 0
	})
	must(t, c.Settle(t.Context()))
}
