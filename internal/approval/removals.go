package approval

import (
	"fmt"
	"slices"
	"strconv"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

// UnlistedRemovals returns the violations that consist of removing a Machine that the Scope does not list.
func (sc *Scope) UnlistedRemovals(p *plan.Plan) []string {
	var violations []string
	for _, removal := range p.Removes {
		if !sc.listsRemoval(removal.Object) && !sc.addedMachine(p.Before, removal.Object) {
			violations = append(violations, fmt.Sprintf("it does not remove %s", removal.Object))
		}
	}
	return violations
}

func (sc *Scope) listsRemoval(machine cluster.Ref) bool {
	if len(sc.Removes) > 0 {
		return slices.ContainsFunc(sc.Removes, func(r plan.Removal) bool { return sameObject(r.Object, machine) })
	}
	// Plans that the first release saved have no key "removes". They name the Machine only in this summary, which is therefore
	// part of the stored format.
	return slices.ContainsFunc(sc.Writes, func(w Write) bool { return w.Summary == "remove machine "+machine.Name })
}

// addedMachine reports whether a Machine is new in a MachineSet that the approved plan creates or scales up.
func (sc *Scope) addedMachine(s *cluster.Snapshot, ref cluster.Ref) bool {
	machine, ok := s.Get(ref).(*machinev1.Machine)
	if !ok || !sc.createdByPlan(machine) {
		return false
	}
	machineSet := cluster.MachineSetName(machine)
	return slices.ContainsFunc(sc.Writes, func(w Write) bool {
		replicas, err := strconv.Atoi(toJSON(w.Set["spec.replicas"]))
		return sameObject(w.Object, cluster.MachineSets.Ref(machine.Namespace, machineSet)) && err == nil && replicas > len(sc.Machines[machineSet])
	})
}
