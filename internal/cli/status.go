package cli

import (
	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/overview"
)

// exemptionsUsage describes -f for the commands that only look.
const exemptionsUsage = "take exemptions and components from the layout in `FILE`, not from the one last applied"

type statusOptions struct {
	input
	output format
}

func (a *app) statusCommand() *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the nodes by role and zone, and where each component runs",
		Long: `Show the nodes by role and zone, how much of their CPU and memory is requested, where each
component runs, what is unhealthy, and how many subscriptions the cluster needs.`,
		Example: `  # The cluster that you are logged in to
  oc infra status

  # The names of its infra nodes
  oc infra status -o json | jq -r '.nodes[] | select(.purpose == "infra") | .name'`,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(a, cmd) },
	}
	o.addLayoutFlag(cmd, exemptionsUsage)
	o.addFromFlag(cmd)
	o.output.addFlag(cmd)
	return cmd
}

func (o *statusOptions) run(a *app, cmd *cobra.Command) error {
	st, err := a.read(cmd, o.input)
	if err != nil {
		return err
	}
	if st.openshift3 != nil {
		return a.statusOpenShift3(st.openshift3, o.output)
	}
	status := overview.Status(st.snapshot, st.layout)
	if o.output != formatText {
		return a.encode(o.output, status)
	}
	return a.stdout.Status(status, st.snapshot.Origin().Live)
}
