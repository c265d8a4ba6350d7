package cli

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/report"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

type snapshotOptions struct {
	input
	out string
}

func (a *app) snapshotCommand() *cobra.Command {
	var o snapshotOptions
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Save the cluster's state in one file, for use with --from",
		Long: `Save the objects that the other commands read, including application pods, in one JSON file. The
file has only the fields that oc-infra uses, such as names, labels, images and placement, and the
CPU and memory that workloads use. Credentials in the monitoring configuration and in MachineSets
are replaced with "(hidden)".`,
		Example: `  # Save the cluster, and audit it somewhere else
  oc infra snapshot --out cluster.json.gz
  oc infra audit --from cluster.json.gz

  # Reduce a must-gather to the objects that oc-infra uses
  oc infra snapshot --from must-gather.tar.gz > cluster.json`,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(a, cmd) },
	}
	cmd.Flags().StringVar(&o.out, "out", stdio, "write to `FILE`, compressed if it ends in .gz")
	o.addLayoutFlag(cmd, "also save the objects of the components that the layout in `FILE` defines")
	o.addFromFlag(cmd)
	o.addUsageFlags(cmd, allWorkloads)
	return cmd
}

func (o *snapshotOptions) run(a *app, cmd *cobra.Command) error {
	if isTerminal(a.Out) && o.out == stdio {
		return usagef("a snapshot is too large to print on a terminal: add --out cluster.json, or redirect the output")
	}
	if err := o.checkOutput(o.out); err != nil {
		return err
	}
	st, err := a.readOpenShift4(cmd, o.input)
	if err != nil {
		return err
	}
	layouts := []v1alpha1.InfraLayoutSpec{st.layout}
	// A damaged layout record is saved unchanged. The command that reads the snapshot reports it.
	if record, _ := pool.Recorded(st.snapshot); record != nil {
		layouts = append(layouts, record.Layout)
	}
	write := func(w io.Writer) error { return dump.Write(w, st.snapshot, st.kinds, layouts...) }
	if o.out == stdio {
		return write(a.Out)
	}
	err = writeFile(o.out, func(w io.Writer) error {
		if !strings.HasSuffix(o.out, ".gz") {
			return write(w)
		}
		compressed := gzip.NewWriter(w)
		return errors.Join(write(compressed), compressed.Close())
	})
	if err != nil {
		return err
	}
	nodes := phrase.Count(len(st.snapshot.Nodes()), "node")
	pods := phrase.Count(len(st.snapshot.Objects(cluster.Pods)), "pod")
	return a.stderr.Hints(report.Hint{Text: fmt.Sprintf("Saved %s and %s in %s.", nodes, pods, o.out)},
		report.Hint{Text: st.snapshot.Origin().Usage.Describe()})
}
