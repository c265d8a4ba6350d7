package cli

import (
	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/overview"
)

func (a *app) statusCommand() *cobra.Command {
	var in input
	var output format
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the nodes by role and zone, and where each component runs",
		Long: `Show the nodes by role and zone, how much of their CPU and memory is requested, where each
component runs, what is unhealthy, and how many subscriptions the cluster needs.`,
		Example: `  # Show the cluster that you are logged in to
  oc infra status

  # Print the names of its infra nodes
  oc infra status -o json | jq -r '.nodes[] | select(.purpose == "infra") | .name'`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := a.read(cmd, in)
			if err != nil {
				return err
			}
			return c.printStatus(a, output)
		},
	}
	in.addLayoutFlag(cmd, exemptionsUsage)
	in.addFromFlag(cmd)
	output.addFlag(cmd)
	return cmd
}

func (st *clusterState) printStatus(a *app, output format) error {
	status := overview.Status(st.snapshot, st.layout)
	status.Health.Findings = a.suggest.findings(status.Health.Findings)
	return printAs(a, output, status, func(o overview.Overview) error {
		return a.stdout.Status(o, st.snapshot.Origin().Live)
	})
}
