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
		Short: "Save what the other commands need, as one file for --from",
		Long: `Save what the other commands read, application pods included, as one JSON file. It holds only
the fields that a decision reads, such as names, labels, images and placement. Credentials in the
monitoring configuration and in MachineSets are replaced with "(hidden)".`,
		Example: `  # Save the cluster, and audit it somewhere else
  oc infra snapshot --out cluster.json.gz
  oc infra audit --from cluster.json.gz

  # Boil a must-gather down to what matters here
  oc infra snapshot --from must-gather.tar.gz > cluster.json`,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(a, cmd) },
	}
	cmd.Flags().StringVar(&o.out, "out", stdio, "write to `FILE`, compressed if it ends in .gz")
	o.addLayoutFlag(cmd, "also save the objects of the components that the layout in `FILE` defines")
	o.addFromFlag(cmd)
	return cmd
}

func (o *snapshotOptions) run(a *app, cmd *cobra.Command) error {
	if _, tty := terminalFD(a.Out); tty && o.out == stdio {
		return usagef("a snapshot is not for reading on a terminal: add --out cluster.json, or redirect the output")
	}
	if err := o.protect(o.out); err != nil {
		return err
	}
	st, err := a.read(cmd, o.input)
	if err != nil {
		return err
	}
	layouts := []v1alpha1.InfraLayoutSpec{st.layout}
	// A damaged record is saved as it is, and reported by whatever reads the snapshot.
	if record, _ := pool.Recorded(st.snapshot); record != nil {
		layouts = append(layouts, record.Layout)
	}
	if o.out == stdio {
		return dump.Write(a.Out, st.snapshot, st.kinds, layouts...)
	}
	err = writeFile(o.out, func(w io.Writer) error {
		if !strings.HasSuffix(o.out, ".gz") {
			return dump.Write(w, st.snapshot, st.kinds, layouts...)
		}
		compressed := gzip.NewWriter(w)
		return errors.Join(dump.Write(compressed, st.snapshot, st.kinds, layouts...), compressed.Close())
	})
	if err != nil {
		return err
	}
	return a.stderr.Hints(report.Hint{Text: fmt.Sprintf("Saved %s and %s in %s.",
		phrase.Count(len(st.snapshot.Objects(cluster.Nodes)), "node"), phrase.Count(len(st.snapshot.Objects(cluster.Pods)), "pod"), o.out)})
}
