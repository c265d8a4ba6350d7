package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/source/metrics"
)

// longDuration is a flag for a duration that also accepts days and weeks, such as 7d and 4w.
type longDuration struct{ model.Duration }

func (d *longDuration) String() string { return metrics.FormatDuration(time.Duration(d.Duration)) }

func (d *longDuration) Set(text string) error {
	if d.Duration.Set(text) != nil {
		return errors.New("use a duration such as 12h, 7d or 4w")
	}
	return nil
}

// usageFlagNames are the flags that decide which measurements a command gets.
var usageFlagNames = []string{"usage-window", "prometheus-url", "prometheus-token-file", "prometheus-ca-file"}

// usageFlags say where the CPU and memory use of workloads is read.
type usageFlags struct {
	window                 longDuration
	timeout                time.Duration
	url, tokenFile, caFile string
	scope                  usageScope
	// server is the Prometheus that --prometheus-url names, or nil.
	server *metrics.Server
}

// usageScope says which workloads a command measures.
type usageScope int

const (
	componentsOnly usageScope = iota
	// allWorkloads adds the applications, which decide whether a worker can be removed, and the other DaemonSets and static
	// pods, which count towards the default size of a new machine.
	allWorkloads
)

func (in *input) addUsageFlags(cmd *cobra.Command, scope usageScope) {
	u := &usageFlags{window: longDuration{model.Duration(7 * 24 * time.Hour)}, scope: scope}
	in.usage = u
	flags := cmd.Flags()
	flags.Var(&u.window, "usage-window", "use the pods' peak CPU and memory over this `DURATION`; 0 uses their requests")
	flags.StringVar(&u.url, "prometheus-url", "", "query the Prometheus at `URL` instead of the cluster's own; it never gets the cluster's token")
	flags.StringVar(&u.tokenFile, "prometheus-token-file", "", "send the bearer token in `FILE` to --prometheus-url")
	flags.StringVar(&u.caFile, "prometheus-ca-file", "", "verify --prometheus-url with the certificates in `FILE`")
	flags.DurationVar(&u.timeout, "prometheus-timeout", 20*time.Second, "wait at most `DURATION` for each source of metrics")
	for _, name := range []string{"usage-window", "prometheus-url", "prometheus-timeout"} {
		completeWith(cmd, name, nil)
	}
}

// prepare checks the flags, so that a mistake in them is reported before the cluster is read. It may be called on nil.
func (u *usageFlags) prepare() error {
	switch {
	case u == nil:
		return nil
	case u.timeout <= 0:
		return usagef("--prometheus-timeout must be more than 0")
	case u.url == "" && (u.tokenFile != "" || u.caFile != ""):
		return usagef("--prometheus-token-file and --prometheus-ca-file need --prometheus-url")
	case u.url == "":
		return nil
	}
	address, err := url.Parse(u.url)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return usagef("--prometheus-url must be an address such as https://prometheus.example.com")
	}
	if u.server, err = metrics.AtURL(address, u.tokenFile, u.caFile); err != nil {
		return fmt.Errorf("cannot use the files for --prometheus-url: %w", err)
	}
	u.server.Timeout = u.timeout
	return nil
}

// serverFor returns the server that --prometheus-url names. Without that flag, it returns the server behind a Route of the
// cluster, or nil if there is no live cluster.
func (u *usageFlags) serverFor(config *rest.Config, route types.NamespacedName) *metrics.Server {
	if u.server != nil || config == nil {
		return u.server
	}
	server := metrics.AtRoute(config, route)
	server.Timeout = u.timeout
	return server
}

// measure adds the CPU and memory use of the workloads to st.snapshot. config is nil if the cluster was read from files. It
// may be called on nil.
func (u *usageFlags) measure(ctx context.Context, st *clusterState, config *rest.Config) {
	if u == nil {
		return
	}
	if u.window.Duration == 0 {
		st.snapshot = cluster.WithUsage(st.snapshot, cluster.Usage{Fallbacks: []string{"--usage-window is 0"}})
		return
	}
	usage := metrics.ReadUsage(ctx, st.snapshot, metrics.UsageOptions{
		Prometheus: u.serverFor(config, metrics.ClusterQuerier), API: config, Timeout: u.timeout,
		Window: time.Duration(u.window.Duration), Namespaces: componentNamespaces(st), Applications: u.scope == allWorkloads,
	})
	if usage.Source() == cluster.FromRequests {
		// Nothing could be measured now, so keep any figures that a snapshot file has saved.
		saved := st.snapshot.Origin().Usage
		saved.Fallbacks = append(usage.Fallbacks, saved.Fallbacks...)
		usage = saved
	}
	st.snapshot = cluster.WithUsage(st.snapshot, usage)
}

func componentNamespaces(st *clusterState) []string {
	namespaces := sets.New[string]()
	for _, instance := range component.Instances(st.snapshot, st.layout.Components) {
		if instance.WhyIncomplete == "" {
			for _, w := range instance.Workloads(st.snapshot) {
				namespaces.Insert(w.Ref().Namespace)
			}
		}
	}
	return sets.List(namespaces)
}
