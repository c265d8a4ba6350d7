package machineapi

import (
	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan/draft"
)

// Validate implements provider.Provider.
func (m *Provider) Validate() {
	for _, ph := range m.draft.Phases {
		refuseClusterAPIObjects(ph)
		for _, step := range ph.Steps {
			if step.Object.Kind == cluster.MachineSets.Kind {
				refuseAmbiguousScaleDown(ph, step.Object.Name)
			}
		}
	}
}

// refuseClusterAPIObjects blocks each write of a phase to a MachineSet or Machine that the Cluster API has taken over.
func refuseClusterAPIObjects(ph *draft.Phase) {
	for _, o := range ph.Modified {
		if authority := authorityOf(o); authority != "" && authority != machinev1.MachineAuthorityMachineAPI {
			ph.Refuse(cluster.RefOf(o), finding.Advice("Set its spec.authoritativeAPI back to MachineAPI, or use other machines."),
				"The Cluster API has taken this object over, so its Machine API copy is read-only.")
		}
	}
}

// refuseAmbiguousScaleDown blocks scaling a MachineSet down while a Machine that the plan keeps has the delete-machine annotation.
// The MachineSet could delete that Machine, whose node is not drained.
func refuseAmbiguousScaleDown(ph *draft.Phase, set string) {
	machines := ph.Cluster.MachinesOf(set)
	kept := lists.Filter(machines, func(machine *machinev1.Machine) bool { return !ph.IsDeleted(machine) })
	if len(kept) == len(machines) {
		return
	}
	for _, machine := range kept {
		if key := deleteAnnotationOf(machine); key != "" {
			ref := cluster.RefOf(machine)
			ph.Refuse(ref, finding.Advice("Delete the Machine, or remove the annotation:").Then(finding.OC("annotate", ref, key+"-")),
				"The Machine is annotated for deletion, so scaling down MachineSet %s could delete it instead of the drained one.", set)
		}
	}
}

func authorityOf(o cluster.Object) machinev1.MachineAuthority {
	switch o := o.(type) {
	case *machinev1.MachineSet:
		return o.Status.AuthoritativeAPI
	case *machinev1.Machine:
		return o.Status.AuthoritativeAPI
	}
	return ""
}
