package approval

import (
	"fmt"
	"slices"
	"strconv"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

// UnlistedRemovals has a clause for each Machine that a plan removes and the Scope does not list.
func (sc *Scope) UnlistedRemovals(p *plan.Plan) []string {
	var reasons []string
	for _, removal := range p.Removes {
		if !sc.listsRemoval(removal.Object) && !sc.addedMachine(p.Before, removal.Object) {
			reasons = append(reasons, fmt.Sprintf("it does not remove %s", removal.Object))
		}
	}
	return reasons
}

func (sc *Scope) listsRemoval(machine cluster.Ref) bool {
	if len(sc.Removes) > 0 {
		return slices.ContainsFunc(sc.Removes, func(r plan.Removal) bool { return same(r.Object, machine) })
	}
	// In a file that was saved without the key "removes", this summary is all that names the Machine.
	return slices.ContainsFunc(sc.Writes, func(w Write) bool { return w.Summary == "remove machine "+machine.Name })
}

// addedMachine reports whether a Machine is new in a MachineSet that the Scope creates or scales up.
func (sc *Scope) addedMachine(s *cluster.Snapshot, ref cluster.Ref) bool {
	machine, ok := s.Get(ref).(*machinev1.Machine)
	if !ok || !sc.createdByPlan(machine) {
		return false
	}
	set := cluster.MachineSetName(machine)
	return slices.ContainsFunc(sc.Writes, func(w Write) bool {
		replicas, err := strconv.Atoi(text(w.Set["spec.replicas"]))
		return same(w.Object, cluster.MachineSets.Ref(machine.Namespace, set)) && err == nil && replicas > len(sc.Machines[set])
	})
}
