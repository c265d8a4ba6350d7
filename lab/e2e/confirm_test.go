package e2e

import (
	"path/filepath"
	"testing"

	"github.com/creack/pty"
	machinev1 "github.com/openshift/api/machine/v1beta1"
)

// ask starts a run on a terminal and leaves it at its question. Calling yes answers that.
func (s *site) ask(t *testing.T, args ...string) (p *process, yes func() *process) {
	t.Helper()
	keyboard, terminal, err := pty.Open()
	must(t, err)
	t.Cleanup(func() { _, _ = keyboard.Close(), terminal.Close() })
	p = prepare(t, s.Kubeconfig, filepath.Join(pluginDir, "oc-infra"), append(args, "-o=json")...)
	p.cmd.Stdin = terminal
	p.start(t)
	eventually(t, "the run asks", func() bool { return p.said("[y/N]") })
	return p, func() *process {
		must(t, s.Settle(t.Context()))
		_, err := keyboard.WriteString("y\n")
		must(t, err)
		return p
	}
}

// wantRefusal answers yes, upon which the run must stop with no write and name these things.
func (s *site) wantRefusal(t *testing.T, yes func() *process, names ...string) {
	t.Helper()
	s.wantNoWrite(t, func() {
		if f := decode[runRecord](t, yes().exits(t, 1, append(names, "the cluster has changed")...)).Failure; f.Reason != "Unplanned" {
			t.Errorf("got the failure %+v, want Unplanned", f)
		}
	})
}

// moveEndsUnderARevert moves the router while a revert that does not list it waits at its question.
func moveEndsUnderARevert(t *testing.T, s *site) {
	s.mutateRouters(t, addHarmlessly)
	_, yes := s.ask(t, "revert")
	s.apply(t)
	s.wantMoved(t, 3)
	if tolerations := get(t, s, defaultRouter()).Spec.NodePlacement.Tolerations; len(tolerations) != 2 {
		t.Errorf("got the tolerations %v, want ours and the webhook's", tolerations)
	}
	s.wantRefusal(t, yes, "IngressController")
}

func revertSparesALaterMachine(t *testing.T, s *site) {
	machines := names(s.infraNodes(t))
	run, yes := s.ask(t, "revert", "--all")
	if !run.said("This removes 3 machines: " + machines[0] + ", " + machines[1] + " and " + machines[2] + ". Carry out") {
		t.Errorf("the question does not name %v:\n%s", machines, &run.stderr)
	}
	set := get(t, s, &machinev1.Machine{ObjectMeta: named(machineNamespace, machines[0])}).OwnerReferences[0].Name
	s.patch(t, &machinev1.MachineSet{ObjectMeta: named(machineNamespace, set)}, `{"spec": {"replicas": 2}}`)
	eventually(t, "the new node has joined", func() bool { return len(s.infraNodes(t)) == 4 })
	s.wantRefusal(t, yes, "does not remove Machine")
}
