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

// days is a flag for a duration that also takes d and w, as Prometheus does.
type days struct{ model.Duration }

func (d *days) String() string { return metrics.FormatDuration(time.Duration(d.Duration)) }

func (d *days) Set(text string) error {
	if d.Duration.Set(text) != nil {
		return errors.New("use a duration such as 12h, 7d or 4w")
	}
	return nil
}

// usageFlagNames are the flags that decide which measurements a command gets.
var usageFlagNames = []string{"usage-window", "prometheus-url", "prometheus-token-file", "prometheus-ca-file"}

// usageFlags say where the CPU and memory use of workloads is read.
type usageFlags struct {
	window                 days
	timeout                time.Duration
	url, tokenFile, caFile string
	// applications is set by the commands that look for removable workers.
	applications bool
	// server is the one at url, or nil.
	server *metrics.Server
}

func (in *input) addUsageFlags(cmd *cobra.Command, applications bool) {
	u := &usageFlags{window: days{model.Duration(7 * 24 * time.Hour)}, applications: applications}
	in.usage = u
	flags := cmd.Flags()
	flags.Var(&u.window, "usage-window", "size by the peak use over this `DURATION`; 0 goes by requests")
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
	case u.url == "" && u.tokenFile+u.caFile != "":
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

// serverFor returns the server of --prometheus-url, or else the one at a Route of a cluster. It is nil if config is nil too.
func (u *usageFlags) serverFor(config *rest.Config, route types.NamespacedName) *metrics.Server {
	if u.server != nil || config == nil {
		return u.server
	}
	server := metrics.AtRoute(config, route)
	server.Timeout = u.timeout
	return server
}

// measure adds the use of the cluster's workloads to its state. config is nil for files, which may have their own figures.
func (u *usageFlags) measure(ctx context.Context, st *clusterState, config *rest.Config) {
	if u == nil {
		return
	} else if u.window.Duration == 0 {
		st.snapshot = cluster.WithUsage(st.snapshot, cluster.Usage{Fallbacks: []string{"--usage-window is 0"}})
		return
	}
	namespaces := sets.New[string]()
	for _, instance := range component.Instances(st.snapshot, st.layout.Components) {
		if instance.WhyIncomplete == "" {
			for _, w := range instance.Workloads(st.snapshot) {
				namespaces.Insert(w.Ref().Namespace)
			}
		}
	}
	usage := metrics.ReadUsage(ctx, st.snapshot, metrics.UsageOptions{
		Prometheus: u.serverFor(config, metrics.ClusterQuerier), API: config, Timeout: u.timeout,
		Window: time.Duration(u.window.Duration), Namespaces: sets.List(namespaces), Applications: u.applications,
	})
	if usage.Source() == cluster.FromRequests {
		saved := st.snapshot.Origin().Usage
		saved.Fallbacks = append(usage.Fallbacks, saved.Fallbacks...)
		usage = saved
	}
	st.snapshot = cluster.WithUsage(st.snapshot, usage)
}
