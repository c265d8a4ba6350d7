package cli

import (
	"context"
	"io"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/internal/fleet"
	"github.com/infranodes/oc-infra/internal/history"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/report/htmlpage"
	"github.com/infranodes/oc-infra/internal/report/spreadsheet"
	"github.com/infranodes/oc-infra/internal/savings"
	"github.com/infranodes/oc-infra/internal/source/metrics"
)

type savingsOptions struct {
	input
	fleetFlags
	owned      int
	price      float64
	since      longDuration
	hubContext string
	output     format
}

func savingsCommand(a *app) *cobra.Command {
	var o savingsOptions
	cmd := &cobra.Command{
		Use:   "savings",
		Short: "Show how many subscriptions could be saved, and how",
		Long: `Count the subscriptions that a cluster needs today and at best, and list the actions that get there,
with the largest saving first. The command changes nothing, and works before and after a move to
infra nodes.

With --since, it also shows when each node was not exempt, from the metrics of the operator.`,
		Example: `  # See what the cluster could save
  oc infra savings

  # Compare the need with 40 subscriptions at 2500 each, on an HTML page
  oc infra savings --owned 40 --price 2500 -o html > savings.html

  # Show an auditor the last 90 days of a fleet, from the metrics on its hub
  oc infra savings --all-contexts --hub-context hub --since 90d`,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(a, cmd) },
	}
	flags := cmd.Flags()
	flags.IntVar(&o.owned, "owned", 0, "compare the need with the `N` subscriptions that you own")
	flags.Float64Var(&o.price, "price", 0, "also show the value of the saving, if one subscription costs this `AMOUNT`")
	flags.Var(&o.since, "since", "show when nodes were not exempt during the last `DURATION`, such as 90d")
	flags.StringVar(&o.hubContext, "hub-context", "", "read the history from the Advanced Cluster Management hub of this `CONTEXT`")
	for _, name := range []string{"owned", "price", "since"} {
		completeWith(cmd, name, nil)
	}
	_ = cmd.RegisterFlagCompletionFunc("hub-context", a.kubeconfig.completeContexts)
	o.addLayoutFlag(cmd, "count for the layout in `FILE`, instead of the layout last applied")
	o.addFromFlag(cmd)
	o.addFleetFlags(a, cmd)
	o.addUsageFlags(cmd, allWorkloads)
	o.output.addFlag(cmd, formatHTML, formatCSV)
	return cmd
}

func (o *savingsOptions) validate(cmd *cobra.Command) error {
	const (
		maxSince = 10 * 365 * 24 * time.Hour
		maxPrice = 1e12
	)
	switch since := time.Duration(o.since.Duration); {
	case o.owned < 0:
		return usagef("--owned cannot be negative")
	case o.price < 0 || math.IsNaN(o.price) || o.price > maxPrice:
		return usagef("--price must be an amount such as 2500 or 2499.99")
	case cmd.Flags().Changed("since") && (since <= 0 || since > maxSince):
		return usagef("--since must be more than 0, and at most 10y")
	case o.hubContext != "" && since == 0:
		return usagef("--hub-context is for the history, so it needs --since")
	}
	return nil
}

func (o *savingsOptions) run(a *app, cmd *cobra.Command) error {
	if err := o.validate(cmd); err != nil {
		return err
	}
	var contract savings.Contract
	if cmd.Flags().Changed("owned") {
		contract.Owned = &o.owned
	}
	if cmd.Flags().Changed("price") {
		contract.Price = &o.price
	}
	hub, err := o.hubConfig(a, cmd)
	if err != nil {
		return err
	}
	if o.isFleet() {
		return o.runFleet(a, cmd, contract, hub)
	}

	st, err := a.readOpenShift4(cmd, o.input)
	if err != nil {
		return err
	}
	r := st.savings(a.suggest)
	r.Balance = contract.Balance(r.Today, r.Best)
	members := []savings.Member{{Report: r}}
	server := o.usage.serverFor(st.config, metrics.ClusterQuerier)
	if hub != nil {
		server = o.usage.serverFor(hub, metrics.HubQuerier)
	}
	o.addHistory(cmd.Context(), server, members)
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	return printSavings(a, o.output, r, savings.NewFleet(members, contract), a.stdout.Savings, htmlpage.Savings)
}

// hubConfig returns the connection to the Advanced Cluster Management hub that has the history, or nil. For a fleet of
// kubeconfig contexts, the hub is by default the current context.
func (o *savingsOptions) hubConfig(a *app, cmd *cobra.Command) (*rest.Config, error) {
	if o.hubContext == "" {
		if o.since.Duration == 0 || !o.isFleet() || o.folder != "" {
			return nil, nil
		}
		config, _ := a.kubeconfig.restConfig() // Without a current context, the history says that it has no source.
		return config, nil
	}
	if err := forbidTogether(cmd, "hub-context", "they would apply to the hub too", "token", "user", "server", "cluster", "prometheus-url"); err != nil {
		return nil, err
	}
	return a.kubeconfig.restConfigFor(o.hubContext)
}

func (st *clusterState) savings(suggest suggester) *savings.Report {
	r := savings.Of(st.snapshot, savings.Options{Given: st.givenLayout, Effective: st.layout})
	for i := range r.Actions {
		action := &r.Actions[i]
		action.Advice = suggest.text(action.Advice)
		action.Then = lists.Map(action.Then, suggest.command)
		if action.Command != nil {
			action.Command = suggest.command(action.Command)
		}
	}
	return r
}

func (o *savingsOptions) runFleet(a *app, cmd *cobra.Command, contract savings.Contract, hub *rest.Config) error {
	estimate := func(c anyCluster, suggest suggester) (fleet.Estimate, error) {
		st, ok := c.(*clusterState)
		if !ok {
			return fleet.Estimate{}, c.checkCommand(cmd)
		}
		return fleet.Estimate{Report: st.savings(suggest), Identity: fleet.IdentityOf(st.snapshot)}, nil
	}
	sources, stopSpinner, err := fleetSources(a, cmd, &o.fleetFlags, o.input, estimate)
	if err != nil {
		return err
	}
	members := fleet.Savings(cmd.Context(), sources)
	o.addHistory(cmd.Context(), o.usage.serverFor(hub, metrics.HubQuerier), members)
	stopSpinner()
	f := savings.NewFleet(members, contract)
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	if err := printSavings(a, o.output, f, f, a.stdout.FleetSavings, htmlpage.FleetSavings); err != nil {
		return err
	}
	var unreadable []string
	for _, m := range members {
		if m.Error != "" {
			unreadable = append(unreadable, m.Source)
		}
	}
	return unreadableClustersError(unreadable)
}

// addHistory queries the server once, and gives each cluster the series that belong to it. The server may be nil.
func (o *savingsOptions) addHistory(ctx context.Context, server *metrics.Server, members []savings.Member) {
	if o.since.Duration == 0 {
		return
	}
	span := history.Since(time.Now(), time.Duration(o.since.Duration))
	series, whyUnread := readHistory(ctx, server, span)
	// A hub labels each series with the cluster's ID and with its name on the hub. A cluster's own Prometheus may use any name
	// or none, so for a single cluster all series count, provided that they have the same name.
	clusterNames := lists.GroupBy(series, func(s history.Series) string { return s.Cluster })
	fromOwnPrometheus := !o.isFleet() && o.hubContext == "" && len(clusterNames) == 1
	for _, m := range members {
		if m.Report == nil {
			continue
		}
		shortName, _, _ := strings.Cut(m.Cluster.Name, ".")
		belongsToCluster := func(s history.Series) bool {
			if s.ClusterID != "" && m.Cluster.ID != "" {
				return s.ClusterID == m.Cluster.ID
			}
			return fromOwnPrometheus || s.Cluster != "" && (s.Cluster == m.Source || s.Cluster == shortName)
		}
		m.History = history.Of(span, lists.Filter(series, belongsToCluster))
		m.History.Error = whyUnread
	}
}

func readHistory(ctx context.Context, server *metrics.Server, span history.Range) (_ []history.Series, whyUnread string) {
	if server == nil {
		return nil, "neither --hub-context nor --prometheus-url says where its metrics are"
	}
	series, err := metrics.ReadHistory(ctx, server, span)
	if err != nil {
		return series, err.Error()
	}
	return series, ""
}

// printSavings prints the savings of one cluster or of a fleet. CSV treats both as a fleet.
func printSavings[T any](a *app, output format, r T, f *savings.Fleet, text func(T) error, html func(io.Writer, T) error) error {
	switch output {
	case formatHTML:
		return a.stdout.Document(func(w io.Writer) error { return html(w, r) })
	case formatCSV:
		return a.stdout.Document(func(w io.Writer) error { return spreadsheet.Savings(w, f) })
	}
	return printAs(a, output, r, text)
}
