package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const ownTaint = "example.com/platform"

// dayTwoLayout writes a layout with a custom label, and a custom taint in place of the default one.
func dayTwoLayout(t *testing.T, machines string) string {
	return layoutFile(t, `{pools: [{machines: `+machines+`, labels: {example.com/team: sre}, taints: [{key: `+ownTaint+`, effect: NoSchedule}]}]}`)
}

func changesLabelsAndTaints(t *testing.T, s *testCluster) {
	layout := dayTwoLayout(t, "{replicas: 3, healthCheck: true}")
	s.apply(t, "-f", layout)
	s.wantMoved(t, 3)
	must(t, s.Settle(t.Context()))
	check := func(what string, labels map[string]string, taints []corev1.Taint) {
		if labels["example.com/team"] != "sre" || len(taints) != 1 || taints[0].Key != ownTaint {
			t.Errorf("%s has the labels %v and the taints %v", what, labels, taints)
		}
	}
	for _, node := range s.infraNodes(t) {
		machine := get(t, s, &machinev1.Machine{ObjectMeta: named(machineNamespace, node.Name)})
		set := get(t, s, &machinev1.MachineSet{ObjectMeta: named(machineNamespace, machine.OwnerReferences[0].Name)})
		check("Node "+node.Name, node.Labels, node.Spec.Taints)
		check("Machine "+machine.Name, machine.Spec.Labels, machine.Spec.Taints)
		check("MachineSet "+set.Name, set.Spec.Template.Spec.Labels, set.Spec.Template.Spec.Taints)
	}
	var checks machinev1.MachineHealthCheckList
	if must(t, s.Client.List(t.Context(), &checks)); len(checks.Items) != 1 {
		t.Errorf("got %d MachineHealthChecks, want 1", len(checks.Items))
	}
	s.wantNoWrite(t, func() {
		s.apply(t, "-f", layout)
		s.apply(t) // The recorded layout is the new one.
	})
}

func scales(t *testing.T, s *testCluster) {
	for _, replicas := range []int{4, 3} {
		before := names(s.infraNodes(t))
		record := decode[runRecord](t, s.apply(t, "-o=json", "-f", dayTwoLayout(t, fmt.Sprintf("{replicas: %d}", replicas))))
		s.wantMoved(t, replicas)
		after := names(s.infraNodes(t))
		gone := slices.DeleteFunc(before, func(name string) bool { return slices.Contains(after, name) })
		if got := record.Removes; got == nil || len(got) != len(gone) ||
			len(got) > 0 && (got[0].Object.Name != gone[0] || got[0].Reason == "") {
			t.Errorf("the record removes %+v, want %v with a reason", got, gone)
		}
	}
}

// swapsANode replaces an adopted node by the other worker of its zone, where Prometheus has a volume.
func swapsANode(t *testing.T, s *testCluster) {
	leaving, pool := adoptedNodes[0], append([]string{"ip-10-0-11-21.ec2.internal"}, adoptedNodes[1:]...)
	s.wantOn(t, true, adoptedNodes, monitoringNamespace, "")
	s.apply(t, "--nodes="+strings.Join(pool, ","))
	s.wantMoved(t, 3)
	s.wantOn(t, true, pool, monitoringNamespace, "")
	s.wantOn(t, false, pool, "shop", "")
	s.wantRestored(t, "Node /"+leaving)
	s.wantNoWrite(t, func() { s.apply(t) })
}

// resizes uses a saved plan, which must cover the replacement of every Machine.
func resizes(t *testing.T, s *testCluster) {
	const size = "r6i.2xlarge"
	old := names(s.infraNodes(t))
	saved := filepath.Join(t.TempDir(), "plan.json")
	s.run(t, "plan", "-f", dayTwoLayout(t, "{replicas: 3, instanceType: "+size+"}"), "--out", saved).exits(t, 0)
	s.runThroughProxy(t, withLongGrace("apply", "--plan", saved), func(*process) interceptor {
		return onStep("", afterWrite(func(r *http.Request) {
			var nodes corev1.NodeList
			if err := s.Client.List(t.Context(), &nodes, client.HasLabels{infraRole}); err != nil {
				t.Error(err)
			}
			open := slices.DeleteFunc(slices.Clone(nodes.Items), func(n corev1.Node) bool { return n.Spec.Unschedulable })
			if len(open) < 3 || len(nodes.Items) > 4 {
				t.Errorf("after %s %s, %d of %d infra nodes take pods; want at least 3, of at most 4",
					r.Method, r.URL.Path, len(open), len(nodes.Items))
			}
		}))
	}).exits(t, 0)
	s.wantMoved(t, 3)
	var zones []string
	for _, node := range s.infraNodes(t) {
		zones = append(zones, node.Labels[corev1.LabelTopologyZone])
		if slices.Contains(old, node.Name) || node.Labels[corev1.LabelInstanceTypeStable] != size {
			t.Errorf("%s is a %s, want a new %s", node.Name, node.Labels[corev1.LabelInstanceTypeStable], size)
		}
	}
	if slices.Sort(zones); strings.Join(zones, " ") != "us-east-1a us-east-1b us-east-1c" {
		t.Errorf("got nodes in %v, want one in each zone", zones)
	}
	s.wantNoWrite(t, func() { s.apply(t, "--plan", saved) })
}
