package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/result"
)

// earlierLayoutFile is where the procedure keeps the layout that a change replaces.
const earlierLayoutFile = "layout-before.yaml"

// procedure returns the commands of a change request, with the flags of this run. A plan that no flag can unblock has none.
func (o *planOptions) procedure(a *app, cmd *cobra.Command, p *result.Plan) []result.Instruction {
	if len(p.Steps()) == 0 || slices.ContainsFunc(p.Blockers(), func(f plan.Finding) bool { return !f.Risk }) {
		return nil
	}
	connection := slices.Concat(a.suggest.management, a.suggest.connection)
	infra := func(args ...string) []string { return slices.Concat([]string{a.cli, "infra"}, args, connection) }
	run, runNote := o.applyCommand(a, cmd, p.Plan), "It shows the plan again and asks first. If it is interrupted, run it again."
	if p.Blocked() {
		runNote = "The --accept flags accept the risks that block this plan. " + runNote
	}
	steps := []result.Instruction{
		{Title: "Rehearse", Command: append(slices.Clone(run), "--dry-run=server"),
			Note: "This checks each permission and has the API server validate each write. It changes nothing."},
		{Title: "Run", Command: run, Note: runNote},
		{Title: "Verify", Command: a.suggest.command([]string{a.cli, "infra", "audit"}), Note: "It exits with 0 if it finds no error."},
	}
	lost := ""
	if len(p.Removes) > 0 {
		lost = " A machine that was removed comes back as a new machine, without the data on its disks."
	}
	if !p.ChangesLayout {
		return append(steps,
			result.Instruction{Title: "Undo", Command: infra("revert"), Note: "This moves the components back, and keeps the infra nodes."},
			result.Instruction{Title: "Undo everything", Command: infra("revert", "--all"),
				Note: "This also restores the nodes, and removes the machines that oc-infra created." + lost})
	}
	// A revert would undo the earlier changes too.
	save := result.Instruction{Title: "Prepare", Command: infra("init"), Note: "Save its output as " + earlierLayoutFile + ". It is the present layout."}
	return append(slices.Insert(steps, 0, save), result.Instruction{
		Title: "Undo", Command: infra("apply", "-f", earlierLayoutFile),
		Note: "This returns to the present layout. Set the earlier size in the file, if the file leaves it out." + lost,
	})
}
