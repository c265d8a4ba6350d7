package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/fleet"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// clusterTimeout keeps a cluster that stops answering from delaying the report on the other clusters.
const clusterTimeout = 5 * time.Minute

// fleetFlags select several clusters.
type fleetFlags struct {
	allContexts bool
	contexts    []string
	folder      string
}

func (f *fleetFlags) addFleetFlags(a *app, cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.allContexts, "all-contexts", false, "read every cluster in the kubeconfig")
	cmd.Flags().StringSliceVar(&f.contexts, "contexts", nil, "read the clusters of these `CONTEXTS`")
	cmd.Flags().StringVar(&f.folder, "fleet", "", "read each snapshot, archive and subdirectory of `DIR` as a cluster")
	_ = cmd.MarkFlagDirname("fleet")
	_ = cmd.RegisterFlagCompletionFunc("contexts", a.kubeconfig.completeContexts)
}

func (f *fleetFlags) isFleet() bool { return f.allContexts || len(f.contexts) > 0 || f.folder != "" }

func checkFleetFlags(cmd *cobra.Command) error {
	fleetFlagNames := []string{"all-contexts", "contexts", "fleet"}
	for i, flag := range fleetFlagNames {
		otherSelectors := slices.Concat(fleetFlagNames[i+1:], []string{"from"}, clusterFlagNames)
		err := cmp.Or(
			forbidTogether(cmd, flag, "both select the clusters", otherSelectors...),
			forbidTogether(cmd, flag, "one cluster's credentials would be sent to all the others", "token", "user"),
			forbidTogether(cmd, flag, "a management cluster goes with one hosted cluster", managementFlagNames...))
		if err != nil {
			return err
		}
	}
	return nil
}

// unreadableClustersError names the clusters that a fleet's report leaves out, or returns nil if there are none. The report
// names them too, but it may have been redirected to a file.
func unreadableClustersError(sources []string) error {
	if len(sources) == 0 {
		return nil
	}
	return fmt.Errorf("the report leaves out %s, which could not be read", phrase.ShortList(sources))
}

// fleetMember is a kubeconfig context or a file.
type fleetMember struct {
	name string
	read func(context.Context, clusterReader) (anyCluster, error)
}

// fleetSources returns a source for each cluster, which reads the cluster and passes it to examine. The caller must call
// stopSpinner once the sources have been read.
func fleetSources[T any](
	a *app, cmd *cobra.Command, f *fleetFlags, in input, examine func(anyCluster, suggester) (T, error),
) (sources []fleet.Source[T], stopSpinner func(), _ error) {
	if err := checkFleetFlags(cmd); err != nil {
		return nil, nil, err
	}
	layout, err := in.readLayout(a.In)
	if err = cmp.Or(err, in.usage.prepare()); err != nil {
		return nil, nil, err
	}
	members, err := f.members(a.kubeconfig)
	if err != nil {
		return nil, nil, err
	}
	// For a fleet, --prometheus-url serves only the history. The use of each cluster comes from its own Prometheus.
	usage := *in.usage
	usage.server = nil
	suggest := a.suggest
	suggest.usage = nil
	reader := clusterReader{givenLayout: layout, stdin: strings.NewReader(""), progress: func(string) {}, usage: &usage}

	spinner := a.stderr.Spinner("Reading " + phrase.Count(len(members), "cluster"))
	var done atomic.Int32
	for _, m := range members {
		read := func(ctx context.Context) (zero T, _ error) {
			defer func() { spinner.SetStatus(fmt.Sprintf("%d done", done.Add(1))) }()
			c, err := m.read(ctx, reader)
			if err != nil {
				return zero, err
			}
			if f.folder != "" {
				return examine(c, suggest)
			}
			return examine(c, suggest.inContext(m.name))
		}
		sources = append(sources, fleet.Source[T]{Name: m.name, Read: read})
	}
	return sources, spinner.Stop, nil
}

func (f *fleetFlags) members(k kubeconfig) (members []fleetMember, _ error) {
	if f.folder != "" {
		return folderMembers(f.folder)
	}
	raw, err := k.load()
	if err != nil {
		return nil, err
	}
	contexts := splitNames(f.contexts, "")
	if f.allContexts {
		contexts = contextNames(raw)
	}
	if len(contexts) == 0 {
		return nil, errors.New("the kubeconfig has no contexts: log in with oc login, or name another file with --kubeconfig")
	}
	for _, name := range contexts {
		// A context that cannot be used is reported as an unreadable cluster, and does not stop the command.
		config, err := k.restConfigFor(name)
		members = append(members, fleetMember{name: name, read: func(ctx context.Context, r clusterReader) (anyCluster, error) {
			if err != nil {
				return nil, err
			}
			ctx, cancel := context.WithTimeout(ctx, clusterTimeout)
			defer cancel()
			return r.readLive(ctx, config)
		}})
	}
	return members, nil
}

// documentExtensions mark the files that people keep beside snapshots, such as reports. Every other entry of a folder is
// treated as a cluster, so that a dump in an unknown format is reported instead of being silently left out of the totals.
var documentExtensions = []string{".md", ".txt", ".log", ".html", ".csv", ".xml", ".pdf", ".sha256"}

func folderMembers(dir string) (members []fleetMember, _ error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fileError(err)
	}
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, ".") || !entry.IsDir() && slices.Contains(documentExtensions, strings.ToLower(filepath.Ext(name))) {
			continue
		}
		members = append(members, fleetMember{name: name, read: func(ctx context.Context, r clusterReader) (anyCluster, error) {
			return r.readFiles(ctx, []string{filepath.Join(dir, name)})
		}})
	}
	if len(members) == 0 {
		return nil, fmt.Errorf("%s: holds no snapshots; save one for each cluster with `oc infra snapshot`", dir)
	}
	return members, nil
}
