package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/result"
)

// earlierLayoutFile is where the procedure keeps the layout that a change replaces.
const earlierLayoutFile = "layout-before.yaml"

// procedure returns the commands of a change request, with the flags of this run. It returns nil if the
// plan has no steps or cannot be applied.
func (o *planOptions) procedure(a *app, cmd *cobra.Command, p *result.Plan) []result.Instruction {
	if len(p.Steps()) == 0 || blockedDespiteAccept(p.Plan) {
		return nil
	}
	connection := slices.Concat(a.suggest.management, a.suggest.connection)
	infraCommand := func(args ...string) []string { return slices.Concat([]string{a.cli, "infra"}, args, connection) }
	run := o.applyCommand(a, cmd, p.Plan)
	runNote := "It shows the plan again and asks first. If it is interrupted, run it again."
	if p.Blocked() {
		runNote = "The --accept flags accept the risks that block this plan. " + runNote
	}
	steps := []result.Instruction{
		{Title: "Rehearse", Command: append(slices.Clone(run), "--dry-run=server"),
			Note: "This checks each permission and has the API server validate each write. It changes nothing."},
		{Title: "Run", Command: run, Note: runNote},
		{Title: "Verify", Command: a.suggest.command([]string{a.cli, "infra", "audit"}), Note: "It exits with 0 if it finds no error."},
	}
	dataLossNote := ""
	if len(p.Removes) > 0 {
		dataLossNote = " A machine that was removed comes back as a new machine, without the data on its disks."
	}
	if !p.ChangesLayout {
		return append(steps,
			result.Instruction{Title: "Undo", Command: infraCommand("revert"), Note: "This moves the components back, and keeps the infra nodes."},
			result.Instruction{Title: "Undo everything", Command: infraCommand("revert", "--all"),
				Note: "This also restores the nodes, and removes the machines that oc-infra created." + dataLossNote})
	}
	// The cluster already has a layout. A revert would undo that layout too, so the way back is to apply it again.
	save := result.Instruction{
		Title: "Prepare", Command: infraCommand("init"),
		Note: "Save its output as " + earlierLayoutFile + ". It is the present layout.",
	}
	return append(slices.Insert(steps, 0, save), result.Instruction{
		Title: "Undo", Command: infraCommand("apply", "-f", earlierLayoutFile),
		Note: "This returns to the present layout. If the file has no machine size, add the present size to it first." + dataLossNote,
	})
}
