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
	// usage is nil for a command that does not measure the CPU and memory use of workloads.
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
	parsed, err := readFile(stdin, in.layoutFile, func(r io.Reader, name string) (*v1alpha1.InfraLayout, error) {
		return layout.Read(r, name, component.KnownNames, layout.KnownRisks(planrule.Risks()...))
	})
	if err != nil {
		return nil, err
	}
	return &parsed.Spec, nil
}

// checkOutput refuses an output file that is also one of the inputs.
func (in *input) checkOutput(out string) error {
	target, _ := os.Stat(out) // If the file does not exist yet, SameFile is false.
	for _, path := range append([]string{in.layoutFile}, in.from...) {
		if source, err := os.Stat(path); err == nil && os.SameFile(source, target) {
			return usagef("--out would overwrite the input %s", path)
		}
	}
	return nil
}

// read reads the layout and the cluster. It fails if the command does not apply to the cluster's version of OpenShift.
func (a *app) read(cmd *cobra.Command, in input) (anyCluster, error) {
	liveOnly := slices.Concat(clusterFlagNames, managementFlagNames)
	if err := forbidTogether(cmd, "from", "--from reads files instead of a live cluster", liveOnly...); err != nil {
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

// readOpenShift4 reads the cluster for a command that supports only OpenShift 4. For such a command, read fails on OpenShift 3.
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
			stop() // If readState reads a second time, the new watch replaces the first.
			if cache, stop, err = r.startWatch(ctx, config, kinds); err != nil {
				return nil, err
			}
			return cache.Snapshot(), nil
		})
		if err == nil {
			st.config = config
			st.cache = cache
			r.usage.measure(ctx, st, config)
		}
		return st, err
	})
	return st, stop, err
}

// readWith shows a spinner while it calls read, and then prints the input's warnings. It first reads the layout and the
// kubeconfig, so that a mistake in them is reported at once. read gets a nil config if the cluster is in files.
func (a *app) readWith(ctx context.Context, in input, read func(clusterReader, *rest.Config) (anyCluster, error)) (anyCluster, error) {
	if isTerminal(a.In) && (in.layoutFile == stdio || slices.Contains(in.from, stdio)) {
		return nil, usagef("- stands for standard input, but nothing is piped into it")
	}
	given, err := in.readLayout(a.In)
	if err := cmp.Or(err, in.usage.prepare()); err != nil {
		return nil, err
	}
	reader := clusterReader{givenLayout: given, stdin: a.In, usage: in.usage}
	var config *rest.Config
	if len(in.from) > 0 {
		reader.nodePoolKinds = []cluster.Kind{cluster.NodePools}
	} else {
		if config, err = a.kubeconfig.restConfig(); err != nil {
			return nil, err
		}
		if reader.management, err = a.connectManagement(ctx, config); err != nil {
			return nil, err
		}
		if reader.management != nil {
			reader.nodePoolKinds = []cluster.Kind{cluster.NodePools.In(reader.management.namespace)}
		}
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
