package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/inspect"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/report"
	"github.com/infranodes/oc-infra/internal/timing"
)

type statusOptions struct {
	input
	output       format
	watch        bool
	selectorText string
	selector     labels.Selector
}

func (a *app) statusCommand() *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the nodes by role and zone, and where each component runs",
		Long: `Show the nodes by role and zone, how much of their CPU and memory is requested, where each
component runs, what is unhealthy, and how many subscriptions the cluster needs.

--selector limits the nodes that are listed. The rest is always about the whole cluster.`,
		Example: `  # Show the cluster that you are logged in to
  oc infra status

  # Follow a move, with the taints and the components of each node
  oc infra status -w -o wide

  # Print the names of the infra nodes
  oc infra status -l node-role.kubernetes.io/infra -o name`,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(a, cmd) },
	}
	cmd.Flags().StringVarP(&o.selectorText, "selector", "l", "", "list only the nodes whose labels match `SELECTOR`")
	completeWith(cmd, "selector", nil)
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "show the status again whenever it changes, until interrupted")
	o.addLayoutFlag(cmd, exemptionsUsage)
	o.addFromFlag(cmd)
	o.output.addFlag(cmd, formatWide, formatName)
	return cmd
}

func (o *statusOptions) run(a *app, cmd *cobra.Command) (err error) {
	if o.selector, err = labels.Parse(o.selectorText); err != nil {
		return usagef("--selector is not a label selector: %w", err)
	}
	if o.watch && len(o.from) > 0 {
		return usagef("--watch needs a live cluster, and --from reads files")
	}
	if o.watch {
		return o.follow(cmd.Context(), a)
	}
	c, err := a.read(cmd, o.input)
	if err != nil {
		return err
	}
	return c.printStatus(a, o)
}

func (st *clusterState) printStatus(a *app, o *statusOptions) error {
	return o.print(a, st, overview.Status(st.snapshot, st.layout))
}

func (o *statusOptions) print(a *app, st *clusterState, status overview.Overview) error {
	status.Health = new(*status.Health) // --watch prints one status twice, so the flags must be added to a copy.
	status.Health.Findings = a.suggest.findings(status.Health.Findings)
	selected := lists.Filter(status.Nodes, func(n overview.Node) bool {
		return o.selector.Matches(labels.Set(st.snapshot.Node(n.Name).Labels))
	})
	if o.output.isText() {
		return a.stdout.Status(status, report.StatusOptions{
			Live: st.snapshot.Origin().Live, Wide: o.output == formatWide, Selector: o.selector.String(), Selected: selected,
		})
	}
	status.Nodes = append([]overview.Node{}, selected...)
	return a.encode(o.output, status)
}

// follow prints the status whenever what it shows has changed. An interrupt is its normal end.
func (o *statusOptions) follow(ctx context.Context, a *app) error {
	st, stop, err := a.watch(ctx, o.input)
	if err != nil {
		return err
	}
	defer stop()
	var lastText []byte
	first, disconnected := true, false
	for {
		if err := st.cache.Err(); err != nil {
			if !disconnected {
				a.stderr.Warning("the status may be out of date until the connection is back: " + err.Error())
			}
			disconnected = true
		} else {
			st.snapshot = cluster.WithCaptureTime(st.cache.Snapshot(), time.Now())
			st.layout, _ = inspect.EffectiveLayout(st.snapshot, st.givenLayout)
			status := overview.Status(st.snapshot, st.layout)
			text, err := o.comparableText(a, st, status)
			if err != nil {
				return err
			}
			if first || disconnected || !bytes.Equal(text, lastText) {
				if !first {
					o.printSeparator(a)
				}
				if err := o.print(a, st, status); err != nil {
					return err
				}
			}
			lastText = text
			disconnected = false
		}
		first = false
		if !awaitChange(ctx, st.cache.Changed()) {
			return nil
		}
	}
}

// awaitChange waits until the cluster changes, and returns false if the context ends. It pauses first, because a large cluster
// changes all the time.
func awaitChange(ctx context.Context, changed <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-time.After(timing.Default().Poll):
	}
	select {
	case <-ctx.Done():
	case <-changed:
	case <-time.After(time.Minute): // A node that stays NotReady becomes a finding although nothing changes.
	}
	return ctx.Err() == nil
}

// comparableText returns what print would write, without the time of capture, which differs on every call.
func (o *statusOptions) comparableText(a *app, st *clusterState, status overview.Overview) ([]byte, error) {
	var text bytes.Buffer
	status.Cluster.CapturedAt = time.Time{}
	buffered := *a
	buffered.Out, buffered.stdout.Out = &text, &text
	buffered.stderr.Out = io.Discard
	err := o.print(&buffered, st, status)
	return text.Bytes(), err
}

// printSeparator makes way for the next status. On a terminal, it clears the screen.
func (o *statusOptions) printSeparator(a *app) {
	if o.output.isText() {
		a.stdout.NewScreen()
	} else if o.output == formatYAML {
		fmt.Fprintln(a.Out, "---")
	}
}
