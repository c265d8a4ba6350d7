package operator

import (
	"slices"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/guard"
	"github.com/infranodes/oc-infra/lab"
)

func (s *testCluster) infraMachines(t *testing.T) []string {
	t.Helper()
	var machines machinev1.MachineList
	must(t, s.Client.List(t.Context(), &machines))
	var names []string
	for _, machine := range machines.Items {
		if _, infra := machine.Spec.Labels[cluster.InfraRole]; infra {
			names = append(names, machine.Name)
		}
	}
	return names
}

func (s *testCluster) removalEvents(t *testing.T) []corev1.Event {
	t.Helper()
	var events corev1.EventList
	must(t, s.Client.List(t.Context(), &events, client.MatchingFields{"involvedObject.kind": v1alpha1.Kind, "reason": "RemovingMachines", "type": corev1.EventTypeWarning}))
	return events.Items
}

// wantAnnounced runs a change that removes every infra machine. One Warning event must name them before any is touched.
func (s *testCluster) wantAnnounced(t *testing.T, change func()) {
	t.Helper()
	machines, earlier, before := s.infraMachines(t), s.removalEvents(t), len(s.writes(t))
	change()
	events := slices.DeleteFunc(s.removalEvents(t), func(e corev1.Event) bool {
		return slices.ContainsFunc(earlier, func(old corev1.Event) bool { return old.UID == e.UID })
	})
	if len(events) != 1 || len(machines) == 0 {
		t.Fatalf("got the events %+v for the machines %v, want one", events, machines)
	}
	t.Log(events[0].Message)
	left := s.infraMachines(t)
	for _, name := range machines {
		if !strings.Contains(events[0].Message, name) || slices.Contains(left, name) {
			t.Errorf("%s is still there, or is not named in %q", name, events[0].Message)
		}
	}
	writes := s.writes(t)[before:]
	announced := slices.IndexFunc(writes, func(r lab.Request) bool {
		return r.Resource == "events" && strings.Contains(string(r.Body), "RemovingMachines")
	})
	first := slices.IndexFunc(writes, func(r lab.Request) bool {
		return !slices.Contains([]string{"events", "leases", "infralayouts", "infralayouts/status"}, r.Resource) && !strings.HasPrefix(r.Name, guard.Name)
	})
	if announced < 0 || first < announced {
		t.Errorf("got the writes %v, want the event first", writes)
	}
}

// announcesRemovals misspells the pool's name, which replaces all its Machines. The later subtests keep that name.
func announcesRemovals(t *testing.T, s *testCluster) {
	before := len(s.changes(t))
	s.patchSpec(t, "{machineRemoval: RequireAcceptance, pools: [{name: infar, machines: {replicas: 3}}]}")
	if c := s.await(t, v1alpha1.ConditionBlocked, "Blocked"); !strings.Contains(c.Message, "machines-removed") {
		t.Errorf("got %+v", c)
	}
	if writes, events := s.changes(t)[before:], s.removalEvents(t); len(writes) > 0 || len(events) > 0 {
		t.Errorf("got the writes %v and the events %v, want none", writes, events)
	}
	s.wantAnnounced(t, func() {
		s.patchSpec(t, "{acceptedRisks: [machines-removed]}")
		s.awaitReady(t)
	})
	s.patchSpec(t, "{machineRemoval: null, acceptedRisks: null}")
	s.settle(t)
}
