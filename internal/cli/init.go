package cli

import (
	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/starter"
)

func (a *app) initCommand() *cobra.Command {
	var in input
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Print a commented layout for this cluster",
		Long: `Print a layout to start from. Unchanged, it leads to the same plan as having no layout. The other
settings are included as comments, with this cluster's zones, sizes, nodes and products.`,
		Example: `  # Write a layout, edit it, and see what it would do
  oc infra init > layout.yaml
  oc infra plan -f layout.yaml`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := a.read(cmd, in)
			if err != nil {
				return err
			}
			return c.printLayout(a)
		},
	}
	in.addFromFlag(cmd)
	in.addUsageFlags(cmd, allWorkloads)
	return cmd
}

func (st *clusterState) printLayout(a *app) error {
	layout, err := starter.Propose(st.snapshot, st.layout)
	if err != nil {
		return err
	}
	return a.stdout.StarterLayout(layout)
}
