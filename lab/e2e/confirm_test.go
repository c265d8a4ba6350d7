package e2e

import (
	"path/filepath"
	"testing"

	"github.com/creack/pty"
	machinev1 "github.com/openshift/api/machine/v1beta1"
)

// runUntilPrompt starts oc-infra on a terminal and waits for its confirmation prompt. Calling yes confirms.
func (s *testCluster) runUntilPrompt(t *testing.T, args ...string) (p *process, yes func() *process) {
	t.Helper()
	keyboard, terminal, err := pty.Open()
	must(t, err)
	t.Cleanup(func() { _, _ = keyboard.Close(), terminal.Close() })
	p = prepare(t, s.Kubeconfig, filepath.Join(pluginDir, "oc-infra"), append(args, "-o=json")...)
	p.cmd.Stdin = terminal
	p.start(t)
	eventually(t, "the run asks", func() bool { return p.printed("[y/N]") })
	return p, func() *process {
		must(t, s.Settle(t.Context()))
		_, err := keyboard.WriteString("y\n")
		must(t, err)
		return p
	}
}

// wantRefusal confirms the prompt, and checks that the run then stops without a write and prints each of names.
func (s *testCluster) wantRefusal(t *testing.T, yes func() *process, names ...string) {
	t.Helper()
	s.wantNoWrite(t, func() {
		if f := decode[runRecord](t, yes().exits(t, 1, append(names, "the cluster has changed")...)).Failure; f.Reason != "Unplanned" {
			t.Errorf("got the failure %+v, want Unplanned", f)
		}
	})
}

// revertRefusesLaterMove moves the router while a revert, whose plan does not list the router, waits at its prompt.
func revertRefusesLaterMove(t *testing.T, s *testCluster) {
	s.mutateRouters(t, addHarmlessFields)
	_, yes := s.runUntilPrompt(t, "revert")
	s.apply(t)
	s.wantMoved(t, 3)
	if tolerations := get(t, s, defaultRouter()).Spec.NodePlacement.Tolerations; len(tolerations) != 2 {
		t.Errorf("got the tolerations %v, want ours and the webhook's", tolerations)
	}
	s.wantRefusal(t, yes, "IngressController")
}

func revertRefusesLaterMachine(t *testing.T, s *testCluster) {
	machines := names(s.infraNodes(t))
	run, yes := s.runUntilPrompt(t, "revert", "--all")
	if !run.printed("This removes 3 machines: " + machines[0] + ", " + machines[1] + " and " + machines[2] + ". Carry out") {
		t.Errorf("the question does not name %v:\n%s", machines, &run.stderr)
	}
	set := get(t, s, &machinev1.Machine{ObjectMeta: named(machineNamespace, machines[0])}).OwnerReferences[0].Name
	s.patch(t, &machinev1.MachineSet{ObjectMeta: named(machineNamespace, set)}, `{"spec": {"replicas": 2}}`)
	eventually(t, "the new node has joined", func() bool { return len(s.infraNodes(t)) == 4 })
	s.wantRefusal(t, yes, "does not remove Machine")
}
