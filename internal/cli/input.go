package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/layout"
	planrule "github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/source/live"
)

// input holds the flags that say which cluster and which layout a command reads.
type input struct {
	from       []string
	layoutFile string
	// layout replaces layoutFile when a saved plan supplies the layout.
	layout *v1alpha1.InfraLayoutSpec
	// usage is nil for a command that does not go by measured use.
	usage *usageFlags
}

// exemptionsUsage describes -f for the commands that do not plan.
const exemptionsUsage = "take exemptions and custom components from the layout in `FILE`, instead of the layout last applied"

func (in *input) addFromFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&in.from, "from", nil, "read the cluster from `PATH` instead of its API server: a must-gather, an "+
		"archive, a snapshot, manifests, an OpenShift 3 inventory, or - for standard input; repeat to add or replace objects")
}

func (in *input) addLayoutFlag(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVarP(&in.layoutFile, "filename", "f", "", usage)
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json")
}

// readLayout returns nil if the user gave no layout.
func (in *input) readLayout(stdin io.Reader) (*v1alpha1.InfraLayoutSpec, error) {
	if in.layout != nil || in.layoutFile == "" {
		return in.layout, nil
	}
	l, err := readFile(stdin, in.layoutFile, func(r io.Reader, name string) (*v1alpha1.InfraLayout, error) {
		return layout.Read(r, name, component.KnownNames, layout.KnownRisks(planrule.Risks()...))
	})
	if err != nil {
		return nil, err
	}
	return &l.Spec, nil
}

// checkOutput refuses an output file that is also one of the inputs.
func (in *input) checkOutput(out string) error {
	target, _ := os.Stat(out)
	for _, path := range append([]string{in.layoutFile}, in.from...) {
		if source, err := os.Stat(path); err == nil && os.SameFile(source, target) {
			return usagef("--out would overwrite the input %s", path)
		}
	}
	return nil
}

// read reads the layout and the cluster. It fails if the command does not apply to the cluster's version of OpenShift.
func (a *app) read(cmd *cobra.Command, in input) (anyCluster, error) {
	if err := forbidTogether(cmd, "from", "--from reads files instead of a live cluster",
		append([]string{"context", "cluster", "server"}, managementFlagNames...)...); err != nil {
		return nil, err
	}
	if slices.Contains(in.from, stdio) && in.layoutFile == stdio {
		return nil, usagef("--from and -f cannot both read standard input")
	}
	c, err := a.readWith(cmd.Context(), in, func(r clusterReader, config *rest.Config) (anyCluster, error) {
		if config != nil {
			return r.readLive(cmd.Context(), config)
		}
		return r.readFiles(cmd.Context(), in.from)
	})
	if err != nil {
		return nil, err
	}
	return c, c.checkCommand(cmd)
}

// readOpenShift4 is read for the commands that openShift3Cluster.checkCommand refuses.
func (a *app) readOpenShift4(cmd *cobra.Command, in input) (*clusterState, error) {
	c, err := a.read(cmd, in)
	st, _ := c.(*clusterState)
	return st, err
}

// watch reads a live cluster, and keeps the state's cache up to date until stop is called.
func (a *app) watch(ctx context.Context, in input) (st *clusterState, stop func(), err error) {
	stop = func() {}
	_, err = a.readWith(ctx, in, func(r clusterReader, config *rest.Config) (anyCluster, error) {
		var cache *live.Cache
		st, err = r.readState(func(kinds []cluster.Kind) (_ *cluster.Snapshot, err error) {
			stop()
			// An interrupt cancels the first read. Later the watch must outlive an interrupt, to report how the run ended.
			watching, cancel := context.WithCancel(context.WithoutCancel(ctx))
			defer context.AfterFunc(ctx, cancel)()
			stop = cancel
			if cache, err = live.Watch(watching, config, kinds, r.liveOptions()...); err != nil {
				cancel()
				return nil, err
			}
			return cache.Snapshot(), nil
		})
		if err == nil {
			st.config, st.cache = config, cache
			r.usage.measure(ctx, st, config)
		}
		return st, err
	})
	return st, stop, err
}

// readWith calls read behind a spinner, and prints the input's warnings. It first reads the layout and the kubeconfig, so
// that a mistake in them is reported at once. The config is nil if the cluster is read from files.
func (a *app) readWith(ctx context.Context, in input, read func(clusterReader, *rest.Config) (anyCluster, error)) (anyCluster, error) {
	if _, tty := terminalFD(a.In); tty && (in.layoutFile == stdio || slices.Contains(in.from, stdio)) {
		return nil, usagef("- stands for standard input, but nothing is piped into it")
	}
	var config *rest.Config
	given, err := in.readLayout(a.In)
	if err = cmp.Or(err, in.usage.prepare()); err == nil && len(in.from) == 0 {
		config, err = a.kubeconfig.restConfig()
	}
	if err != nil {
		return nil, err
	}
	reader := clusterReader{givenLayout: given, stdin: a.In, usage: in.usage}
	if config == nil {
		reader.nodePools = []cluster.Kind{cluster.NodePools}
	} else if reader.management, err = a.connectManagement(ctx, config); err != nil {
		return nil, err
	} else if reader.management != nil {
		reader.nodePools = []cluster.Kind{cluster.NodePools.In(reader.management.namespace)}
	}
	spinner := a.stderr.Spinner("Reading the cluster")
	reader.progress = spinner.SetStatus
	c, err := read(reader, config)
	spinner.Stop()
	if err != nil {
		return nil, err
	}
	for _, warning := range c.warnings() {
		a.stderr.Warning(warning)
	}
	return c, nil
}
