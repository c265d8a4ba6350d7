package lab_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab"
)

// The first two workers are the only nodes of their zone in this test, so that the whole zone fails with them.
const (
	rebootedNode = "ip-10-0-71-21.ec2.internal"
	replacedNode = "ip-10-0-72-22.ec2.internal"
	deletedNode  = "ip-10-0-41-21.ec2.internal"
	healthyNode  = "ip-10-0-11-21.ec2.internal"
)

// dumpedPods have tolerations as a must-gather records them. The sample's pods lack the default ones.
const dumpedPods = `apiVersion: v1
kind: Pod
metadata: {name: default-tolerations, namespace: default}
spec:
  nodeName: ` + rebootedNode + `
  containers: [{name: main}]
  tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}]
---
apiVersion: v1
kind: Pod
metadata: {name: tolerates-everything, namespace: default}
spec:
  nodeName: ` + rebootedNode + `
  containers: [{name: main}]
  tolerations: [{operator: Exists}]
`

func TestNodeLifecycle(t *testing.T) {
	t.Parallel()
	extra := filepath.Join(t.TempDir(), "pods.yaml")
	must(t, os.WriteFile(extra, []byte(dumpedPods), 0o600))
	c := start(t, lab.Options{
		From: []string{sample, extra}, NodeLifecycle: true,
		Paused: []lab.SimulatedOperator{lab.Monitoring},
		Edit: func(o *unstructured.Unstructured) bool {
			return !strings.HasSuffix(o.GetNamespace(), "-monitoring") &&
				o.GetName() != "ip-10-0-68-10.ec2.internal" && o.GetName() != "shop-7kq2m-master-2"
		},
	})
	runSteps(t, c, []step{
		{"pressure taints a node", testPressure},
		{"the pods of failed nodes stay Terminating", testFailNodes},
		{"a node recovers", testRecoverNode},
		{"deleting a failed Node removes its pods", testDeleteFailedNode},
		{"a MachineHealthCheck replaces a failed node", testHealthCheck},
		{"no other node was ever unreachable", testHeartbeats},
	})
}

func TestNodeLifecycleIsOptional(t *testing.T) {
	c, ctx := &lab.Cluster{}, t.Context()
	_, bare := lab.Start(ctx, lab.Options{Bare: true, NodeLifecycle: true})
	for _, err := range []error{bare, c.FailNode(ctx, "a"), c.RecoverNode(ctx, "a"), c.SetPressure(ctx, "a", corev1.NodeDiskPressure, true)} {
		if err == nil || !strings.Contains(err.Error(), "Options.NodeLifecycle") {
			t.Errorf("got %v, want an error that names the option", err)
		}
	}
}

func wantTaints(t *testing.T, c *lab.Cluster, node string, want ...string) {
	t.Helper()
	var got []string
	for _, taint := range get(t, c, &corev1.Node{ObjectMeta: named("", node)}).Spec.Taints {
		got = append(got, strings.TrimPrefix(taint.ToString(), "node.kubernetes.io/"))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("node %s has the taints %v, want %v", node, got, want)
	}
}

func podsOn(t *testing.T, c *lab.Cluster, node string) []corev1.Pod {
	t.Helper()
	return pods(t, c, client.MatchingFields{"spec.nodeName": node})
}

func testPressure(t *testing.T, c *lab.Cluster) {
	for kind, taint := range map[corev1.NodeConditionType]string{
		corev1.NodeDiskPressure: "disk-pressure", corev1.NodeMemoryPressure: "memory-pressure", corev1.NodePIDPressure: "pid-pressure",
	} {
		must(t, c.SetPressure(t.Context(), healthyNode, kind, true))
		wantTaints(t, c, healthyNode, taint+":NoSchedule")
		must(t, c.SetPressure(t.Context(), healthyNode, kind, false))
		wantTaints(t, c, healthyNode)
	}
	if c.SetPressure(t.Context(), healthyNode, corev1.NodeReady, true) == nil {
		t.Error("Ready was accepted as a pressure condition")
	}
}

func testFailNodes(t *testing.T, c *lab.Cluster) {
	// The nodes fail together, so that the test waits for only one grace period.
	nodes, began := []string{rebootedNode, replacedNode, deletedNode}, time.Now()
	errs := make(chan error, len(nodes))
	for _, node := range nodes {
		go func() { errs <- c.FailNode(t.Context(), node) }()
	}
	for range nodes {
		must(t, <-errs)
	}
	t.Logf("FailNode took %.1fs", time.Since(began).Seconds())
	must(t, c.Settle(t.Context()))
	for _, node := range nodes {
		wantTaints(t, c, node, "unreachable:NoExecute", "unreachable:NoSchedule")
	}
	for name, want := range map[string]bool{"default-tolerations": true, "tolerates-everything": false} {
		if got := get(t, c, &corev1.Pod{ObjectMeta: named("default", name)}).DeletionTimestamp != nil; got != want {
			t.Errorf("pod %s: Terminating is %t, want %t", name, got, want)
		}
	}
	if c.SetPressure(t.Context(), rebootedNode, corev1.NodeDiskPressure, true) == nil {
		t.Error("a stopped kubelet reported pressure")
	}
}

func testRecoverNode(t *testing.T, c *lab.Cluster) {
	must(t, c.RecoverNode(t.Context(), rebootedNode))
	wantTaints(t, c, rebootedNode)
	eventually(t, "the node has only Ready pods", func() bool {
		return !slices.ContainsFunc(podsOn(t, c, rebootedNode), func(pod corev1.Pod) bool {
			return pod.DeletionTimestamp != nil || !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
			})
		})
	})
}

func testDeleteFailedNode(t *testing.T, c *lab.Cluster) {
	must(t, c.Client.Delete(t.Context(), &corev1.Node{ObjectMeta: named("", deletedNode)}))
	eventually(t, "the node's pods are gone", func() bool { return len(podsOn(t, c, deletedNode)) == 0 })
}

func testHealthCheck(t *testing.T, c *lab.Cluster) {
	set := get(t, c, &machinev1.MachineSet{ObjectMeta: named("openshift-machine-api", "shop-7kq2m-worker-us-east-1c")})
	must(t, c.Client.Create(t.Context(), &machinev1.MachineHealthCheck{
		ObjectMeta: named(set.Namespace, "workers"),
		Spec: machinev1.MachineHealthCheckSpec{Selector: set.Spec.Selector, UnhealthyConditions: []machinev1.UnhealthyCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Timeout: metav1.Duration{Duration: time.Second}},
		}},
	}))
	var nodes []string
	eventually(t, "the MachineSet has a new node in place of the failed one", func() bool {
		var machines machinev1.MachineList
		must(t, c.Client.List(t.Context(), &machines, client.MatchingLabels(set.Spec.Selector.MatchLabels)))
		nodes = nil
		for _, m := range machines.Items {
			if m.Status.NodeRef != nil && m.Status.NodeRef.Name != rebootedNode {
				nodes = append(nodes, m.Status.NodeRef.Name)
			}
		}
		return len(machines.Items) == 2 && len(nodes) == 1 && nodes[0] != replacedNode
	})
	eventually(t, "the failed node's pods are gone", func() bool { return len(podsOn(t, c, replacedNode)) == 0 })
	must(t, c.Settle(t.Context()))
	wantTaints(t, c, nodes[0])
	eventually(t, "the new node has a Lease", func() bool {
		return c.Client.Get(t.Context(), client.ObjectKey{Namespace: corev1.NamespaceNodeLease, Name: nodes[0]}, &coordinationv1.Lease{}) == nil
	})
}

func testHeartbeats(t *testing.T, c *lab.Cluster) {
	var events corev1.EventList
	must(t, c.Client.List(t.Context(), &events, client.MatchingFields{"involvedObject.kind": "Node", "reason": "NodeNotReady"}))
	var got []string
	for _, event := range events.Items {
		got = append(got, event.InvolvedObject.Name)
	}
	slices.Sort(got)
	if want := []string{deletedNode, rebootedNode, replacedNode}; !slices.Equal(got, want) {
		t.Errorf("the nodes %v became NotReady, want %v", got, want)
	}
}
