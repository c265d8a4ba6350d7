package cli

import (
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/layout"
	"github.com/infranodes/oc-infra/internal/openshift3"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/source/live"
)

// input holds the flags that say what to read. Every command reads through it.
type input struct {
	from       []string
	layoutFile string
	// layout stands in for layoutFile when a saved plan brings its own.
	layout *v1alpha1.InfraLayoutSpec
}

func (in *input) addFromFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&in.from, "from", nil,
		"read the cluster from `PATH`, not from its API: a must-gather, an archive, a snapshot, manifests, an OpenShift 3 inventory, or - for standard input; repeat to add or replace objects")
}

func (in *input) addLayoutFlag(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVarP(&in.layoutFile, "filename", "f", "", usage)
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json")
}

// state is what was read.
type state struct {
	snapshot *cluster.Snapshot
	kinds    []cluster.Kind
	// given is the layout of -f, or nil.
	given *v1alpha1.InfraLayoutSpec
	// layout is the given one, or else the one that the cluster's objects record, or else empty.
	layout v1alpha1.InfraLayoutSpec
	// config is nil if the cluster was read from files.
	config *rest.Config
	mirror *live.Cache
	// openshift3 is set if the snapshot shows such a cluster.
	openshift3 *openshift3.Cluster
}

// reader reads some kinds from a cluster or from files, and says how far it has come.
type reader func(kinds []cluster.Kind, progress func(status string)) (*cluster.Snapshot, error)

// read reads the layout, and then the cluster, once.
func (a *app) read(cmd *cobra.Command, in input) (*state, error) {
	if err := exclude(cmd, "from", "one names a live cluster, the other reads files", "context", "cluster", "server"); err != nil {
		return nil, err
	}
	piped := slices.Contains(in.from, stdio)
	if piped && in.layoutFile == stdio {
		return nil, usagef("--from and -f cannot both read standard input")
	}
	st, err := a.prepare(in)
	if err != nil {
		return nil, err
	}
	err = a.load(st, func(kinds []cluster.Kind, progress func(string)) (*cluster.Snapshot, error) {
		switch {
		case st.config != nil:
			return live.Read(cmd.Context(), st.config, kinds, live.WithProgress(progress))
		case st.snapshot != nil && slices.ContainsFunc(in.from, isStream):
			return st.snapshot, nil // A pipe can be read only once. The kinds that it was not asked for count as unseen.
		}
		return a.readFiles(cmd, in.from, kinds, progress)
	})
	if err != nil {
		return nil, err
	}
	if st.openshift3 = openshift3.Of(st.snapshot); st.openshift3 != nil {
		return st, refuseOpenShift3(cmd)
	}
	return st, nil
}

// watch is read for a run: it fills in the state's Mirror, which follows the cluster until stop is called.
func (a *app) watch(ctx context.Context, in input) (st *state, stop func(), err error) {
	if st, err = a.prepare(in); err != nil {
		return nil, nil, err
	}
	stop = func() {}
	err = a.load(st, func(kinds []cluster.Kind, progress func(string)) (*cluster.Snapshot, error) {
		stop()
		// An interrupt ends the first read. After that the Mirror outlives it, to say how the cluster was left.
		watching, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer context.AfterFunc(ctx, cancel)()
		stop = cancel
		if st.mirror, err = live.Watch(watching, st.config, kinds, live.WithProgress(progress)); err != nil {
			cancel()
			return nil, err
		}
		return st.mirror.Snapshot(), nil
	})
	return st, stop, err
}

// prepare finds what is wrong with the layout or the kubeconfig before anything slow begins.
func (a *app) prepare(in input) (st *state, err error) {
	if _, tty := terminalFD(a.In); tty && (in.layoutFile == stdio || slices.Contains(in.from, stdio)) {
		return nil, usagef("- stands for standard input, but nothing is piped into it")
	}
	st = &state{given: in.layout}
	if st.given == nil {
		st.given, err = a.readLayout(in.layoutFile)
	}
	if err == nil && len(in.from) == 0 {
		st.config, err = a.connect()
	}
	return st, err
}

func (a *app) load(st *state, read reader) error {
	activity := a.stderr.Activity("Reading the cluster")
	warnings, err := st.load(func(kinds []cluster.Kind) (*cluster.Snapshot, error) { return read(kinds, activity.Update) })
	activity.Stop()
	for _, warning := range warnings {
		a.stderr.Warning(warning)
	}
	return err
}

// load reads a second time if the cluster records a layout that names kinds of its own.
func (st *state) load(read func([]cluster.Kind) (*cluster.Snapshot, error)) (warnings []string, err error) {
	if st.given != nil {
		st.layout = *st.given
	}
	st.kinds = audit.Kinds(st.layout)
	if st.snapshot, err = read(st.kinds); err != nil {
		return nil, err
	}
	if record, err := pool.Recorded(st.snapshot); st.given == nil && err != nil {
		warnings = append(warnings, "the recorded layout was not used: "+err.Error())
	} else if st.given == nil && record != nil {
		st.layout = record.Layout
	}
	if kinds := audit.Kinds(st.layout); len(kinds) > len(st.kinds) {
		st.kinds = kinds
		if st.snapshot, err = read(kinds); err != nil {
			return nil, err
		}
	}
	return append(warnings, st.snapshot.Origin().Warnings...), nil
}

// readLayout returns nil if there is no path.
func (a *app) readLayout(path string) (*v1alpha1.InfraLayoutSpec, error) {
	if path == "" {
		return nil, nil
	}
	l, err := readFile(a.In, path, func(r io.Reader, name string) (*v1alpha1.InfraLayout, error) {
		return layout.Read(r, name, component.KnownNames, layout.KnownRisks(riskNames()...))
	})
	if err != nil {
		return nil, err
	}
	return &l.Spec, nil
}
