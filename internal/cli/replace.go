package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/report"
)

type replaceOptions struct {
	input
	runFlags
	with   string
	accept []string
}

func (a *app) replaceCommand() *cobra.Command {
	var o replaceOptions
	cmd := &cobra.Command{
		Use:   "replace node/NAME",
		Short: "Put a new machine or a worker in the place of an infra node",
		Long: `Replace one infra node, whether it is working or dead. The command adds a machine to the node's
MachineSet, waits until the new node is Ready, drains the old node, and removes its Machine.

With --with, an existing worker gets the node's labels and taints instead. The old node is drained
and becomes an ordinary worker, and the recorded layout lists the new node in its place.

Like apply, the command shows its plan and asks for confirmation, and you can interrupt it and run
it again. It never force-deletes a pod. If a pod can leave the node in no other way, the plan says
how to force it out, and what the danger is.`,
		Example: `  # Replace a node with a new machine in the same zone
  oc infra replace node/infra-1

  # On a cluster without the Machine API, use a worker
  oc infra replace node/infra-1 --with worker-4

  # See what would happen, from a snapshot of the cluster
  oc infra replace node/infra-1 --dry-run --from cluster.zip`,
		Args:              cobra.ArbitraryArgs, // nodeName checks them.
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return o.run(a, cmd, args) },
	}
	cmd.Flags().StringVar(&o.with, "with", "", "use this existing worker `NODE`, instead of a new machine")
	completeWith(cmd, "with", nil)
	addAcceptFlag(cmd, &o.accept)
	o.addFromFlag(cmd)
	o.addRunFlags(cmd)
	return cmd
}

// nodeName takes "NAME", "node/NAME" or the two words "node NAME", as oc does.
func nodeName(words ...string) (string, error) {
	kind, name, hasKind := strings.Cut(strings.Join(words, "/"), "/")
	if !hasKind {
		kind, name = "node", kind
	}
	if !isNodeKind(kind) || name == "" || strings.Contains(name, "/") {
		return "", usagef("name one node, as node/NAME")
	}
	return name, nil
}

func (o *replaceOptions) run(a *app, cmd *cobra.Command, args []string) (err error) {
	options := planner.ReplaceOptions{Accept: splitNames(o.accept, "")}
	if options.Node, err = nodeName(args...); err != nil {
		return err
	}
	if o.with != "" {
		if options.With, err = nodeName(o.with); err != nil {
			return err
		}
	}
	if options.With == options.Node {
		return usagef("--with names the node that is to be replaced")
	}
	r := run{app: a, runFlags: o.runFlags, cmd: cmd, view: report.PlanOptions{Replaces: options.Node}}
	r.planner = func(s *cluster.Snapshot) (*plan.Plan, error) { return planner.Replace(s, options) }
	return r.execute(o.input)
}
