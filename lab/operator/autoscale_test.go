package operator

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/pool"
)

// leavesScalingToTheAutoscaler stands in for the cluster autoscaler. It raises a MachineSet to its maximum, and then annotates
// the new Machine for deletion and lowers the replicas again.
func leavesScalingToTheAutoscaler(t *testing.T, s *testCluster) {
	pools, err := json.Marshal(s.layout(t).Spec.Pools)
	must(t, err)
	s.patchSpec(t, "{pools: [{machines: {autoscale: {min: 3, max: 6}}}]}")
	s.settle(t)
	var sets machinev1.MachineSetList
	must(t, s.Client.List(t.Context(), &sets))
	i := slices.IndexFunc(sets.Items, func(set machinev1.MachineSet) bool { return pool.IsAutoscaled(&set) })
	if i < 0 {
		t.Fatal("no MachineSet is autoscaled")
	}
	set, machines := &sets.Items[i], s.infraMachines(t)
	bounds, _ := pool.ActiveBounds(set)
	writes, changes := len(s.writes(t)), len(s.changes(t))
	scale := func(replicas int32) {
		s.patch(t, set, fmt.Sprintf("spec: {replicas: %d}", replicas))
		eventually(t, "the MachineSet is scaled", func() bool { return len(s.infraNodes(t)) == len(machines)+int(replicas-bounds.Min) })
		s.settle(t)
	}
	scale(bounds.Max)
	added := slices.DeleteFunc(s.infraMachines(t), func(name string) bool { return slices.Contains(machines, name) })
	for _, name := range added {
		s.patch(t, &machinev1.Machine{ObjectMeta: named(cluster.MachineNamespace, name)},
			`metadata: {annotations: {machine.openshift.io/delete-machine: "2026-12-01"}}`)
	}
	must(t, s.Settle(t.Context()))
	scale(bounds.Min)

	if got := s.changes(t)[changes:]; len(got) > 0 || len(added) == 0 {
		t.Errorf("got the writes %v while the Machines %v came and went", got, added)
	}
	for _, write := range s.writes(t)[writes:] {
		var layout v1alpha1.InfraLayout
		if write.Resource == "infralayouts/status" {
			must(t, json.Unmarshal(write.Body, &layout))
			if c := meta.FindStatusCondition(layout.Status.Conditions, v1alpha1.ConditionReady); c.Status != metav1.ConditionTrue && c.Reason != "Waiting" {
				t.Errorf("got the condition %+v", c)
			}
		}
	}

	s.patchSpec(t, "{pools: "+string(pools)+"}")
	s.settle(t)
}
