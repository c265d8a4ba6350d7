package planner

import "github.com/infranodes/oc-infra/internal/finding"

// safetyRules are about removals, data and the records that a revert needs.
var safetyRules = []finding.Rule{
	machinesRemoved, healthCheckDataLoss, emptyDirDiscarded, machineSizeUnknown, ownershipUnproven, recordDamaged, pinnedWithoutRecord,
}

var (
	machinesRemoved = risk("machines-removed", "The plan takes a machine away, and the layout requires acceptance of that.",
		"Lowering replicas, changing a size, removing or renaming a pool and `revert --all` all delete machines. With "+
			"`machineRemoval: RequireAcceptance` in the layout, such a plan is blocked until you accept it, so that a typing "+
			"mistake cannot delete a pool. Accept `machines-removed` for one run, or `machines-removed:MACHINE` for one machine.")
	healthCheckDataLoss = finding.Rule{
		Name: "health-check-data-loss", Severity: finding.Error,
		Summary: "The pool's MachineHealthCheck would cover a node that holds data.",
		Explanation: "A MachineHealthCheck deletes a Machine whose node has not been Ready for eight minutes, and does not look at " +
			"what is on its disks. oc-infra does not create or extend one over a node with an OSD, or with a local, hostPath or " +
			"retained volume. If the volume arrived after the MachineHealthCheck, the finding is a warning. Turn healthCheck off " +
			"for the pool, or move the data to network storage.",
	}
	emptyDirDiscarded = finding.Rule{
		Name: "emptydir-discarded", Severity: finding.Warning,
		Summary: "An add-on's pods are replaced, and have an emptyDir that may hold data.",
		Explanation: "An emptyDir is deleted with its pod, in a move as in an upgrade. The catalog does not say what this one holds, " +
			"and its name does not suggest temporary files. If the add-on keeps a database or a queue there, give it a " +
			"PersistentVolume or copy the data out first.",
	}
	machineSizeUnknown = finding.Rule{
		Name: "machine-size-unknown", Severity: finding.Warning,
		Summary: "The CPUs and memory of new machines are not known, so the forecast cannot say that the pods fit.",
		Explanation: "oc-infra knows a size from a node of that size, or from the name of a common instance type. This one is " +
			"neither: it may be too small, or may not exist. Run `apply --until nodes` first. It creates the machines and moves " +
			"nothing, and the next plan uses their real size.",
	}
	ownershipUnproven = finding.Rule{
		Name: "ownership-unproven", Severity: finding.Warning,
		Summary: "An object has oc-infra's labels or annotations, but cannot be shown to be the one that they were written on.",
		Explanation: "Labels and annotations survive `oc get -o yaml`, an edit of the name and `oc create`. oc-infra ignores them on " +
			"such a copy: it never deletes it, and restores nothing in it. Remove them from a copy. If oc-infra did create the " +
			"object, the finding gives the annotation that says so.",
	}
	recordDamaged = finding.Rule{
		Name: "record-damaged", Severity: finding.Error,
		Summary: "An undo record or a recorded layout cannot be read.",
		Explanation: "The annotation was cut short or edited, or a newer oc-infra wrote it. The finding is an error if the run needs " +
			"that record, and a warning if it does not. Restore an undo record from a backup of the object. A recorded layout " +
			"is written again by the next apply.",
	}
	pinnedWithoutRecord = finding.Rule{
		Name: "pinned-without-record", Severity: finding.Warning,
		Summary: "A revert leaves a component on the infra nodes, because no undo record says where it was before.",
		Explanation: "Either the component was placed by hand or through Git, or its annotation infranodes.dev/undo was dropped, as " +
			"`oc replace` does. The finding gives the edit that unpins it. A revert that would leave the component with no node " +
			"is blocked by placement-unschedulable until then.",
	}
)
