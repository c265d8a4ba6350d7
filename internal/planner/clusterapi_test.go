package planner_test

import (
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

func TestClusterAPISetsAreClonedIntoTheMachineAPI(t *testing.T) {
	t.Parallel()
	s := sample(t)
	for _, set := range s.MachineSets() {
		s = change(s, cluster.RefOf(set), func(set *machinev1.MachineSet) {
			set.Spec.AuthoritativeAPI, set.Spec.Template.Spec.AuthoritativeAPI, set.Status.AuthoritativeAPI = "ClusterAPI", "ClusterAPI", "ClusterAPI"
		})
	}
	if p := mustPlan(t, s, bold(t, "")); !hasNote(p, "stays with the Machine API") {
		t.Errorf("got the notes %q", p.Notes)
	}
	w := newWorld(t, s)
	w.run(bold(t, ""))
	if spec := w.s.MachineSet(infraSetA).Spec; spec.AuthoritativeAPI != "MachineAPI" || spec.Template.Spec.AuthoritativeAPI != "MachineAPI" {
		t.Errorf("the clone's authority is %q, and its template's %q", spec.AuthoritativeAPI, spec.Template.Spec.AuthoritativeAPI)
	}
	w.run(revertAll)
	sameSetup(t, s, w.s)
}

func TestClusterAPINodesWithoutACopyAreAdopted(t *testing.T) {
	t.Parallel()
	adopt := bold(t, "pools: [{"+threeNodes+"}]")
	mirrored := changeNodes(sample(t), func(n *corev1.Node) { n.Annotations["cluster.x-k8s.io/machine"] = n.Name }, a1, a2, b1, b2, c1, c2)
	if p := mustPlan(t, mirrored, adopt); hasNote(p, "Cluster API") {
		t.Errorf("nodes that have a Machine API Machine get the notes %q", p.Notes)
	}
	for name, keepsControlPlane := range map[string]bool{"beside the control plane's Machines": true, "without the Machine API": false} {
		s := mirrored
		for _, set := range s.MachineSets() {
			s = s.Without(cluster.RefOf(set))
		}
		for _, machine := range cluster.List[*machinev1.Machine](s, cluster.Machines) {
			if cluster.MachineSetName(machine) != "" || !keepsControlPlane {
				s = s.Without(cluster.RefOf(machine))
			}
		}
		if got := mustPlan(t, s, bold(t, "")).Blockers(); len(got) != 1 || !strings.Contains(got[0].Message, "Cluster API") {
			t.Errorf("%s: got the blockers %+v for new machines", name, got)
		}
		if p := mustPlan(t, s, adopt); p.Blocked() || !hasNote(p, "Cluster API", a1, cluster.LegacyRole+"=infra", cluster.InfraRole+"=reserved:NoSchedule") {
			t.Errorf("%s: got the blockers %+v and the notes %q", name, p.Blockers(), p.Notes)
		}
	}
}
