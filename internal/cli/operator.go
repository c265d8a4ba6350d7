package cli

import (
	"log/slog"
	"os"
	"runtime/debug"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/operator"
)

type operatorOptions struct {
	operator.Options
	verbosity int
}

func (a *app) operatorCommand() *cobra.Command {
	var o operatorOptions
	cmd := &cobra.Command{
		Use:   "operator",
		Short: "Run the controller that makes a cluster match its InfraLayout",
		Long: `Watch the InfraLayout named "cluster", and report in its status how the cluster differs from it.
With spec.mode set to Enforce, also make the changes that "oc infra apply" would, whenever they
are needed.

"oc infra install" runs this command in the cluster. It also works from a terminal.`,
		Example: `  # Try it from here, with your own credentials
  oc apply -k config/crd
  oc infra operator --health-probe-bind-address 0`,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(a, cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.MetricsAddress, "metrics-bind-address", "0", "serve metrics at `ADDRESS`, such as :8443; 0 disables them")
	flags.BoolVar(&o.MetricsSecure, "metrics-secure", true, "serve metrics over TLS, and only to clients that may get /metrics")
	flags.StringVar(&o.MetricsCertDir, "metrics-cert-path", "", "use tls.crt and tls.key in `DIR`, not a self-signed certificate")
	flags.StringVar(&o.ProbeAddress, "health-probe-bind-address", ":8081", "serve /healthz and /readyz at `ADDRESS`; 0 disables them")
	flags.BoolVar(&o.LeaderElect, "leader-elect", false, "use leader election, so that several replicas can run")
	flags.StringVar(&o.LeaderNamespace, "leader-election-namespace", "", "hold the election in `NAMESPACE`, not in the pod's")
	flags.DurationVar(&o.Timeout, "timeout", time.Hour, "report a run as blocked, and release the Lease, after `DURATION`; 0 means never")
	flags.DurationVar(&o.Grace, "grace", apply.DefaultGrace, "report a rollout as blocked when it stays stuck for `DURATION`")
	flags.IntVarP(&o.verbosity, "v", "v", 0, "log the libraries' messages up to `LEVEL`")
	return cmd
}

func (o *operatorOptions) run(a *app, cmd *cobra.Command) error {
	if o.Grace < time.Second || o.Timeout < 0 {
		return usagef("--grace must be at least 1s, and --timeout cannot be negative")
	}
	if err := forbidManagement(cmd, "the operator moves components, but does not change NodePools"); err != nil {
		return err
	}
	cfg, err := a.kubeconfig.restConfig()
	if err != nil {
		return err
	}
	// The cache of the cluster is large and mostly idle. By default, Go would let the heap grow to twice the cache's size.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
	// From level 8 on, client-go logs whole objects, including environment variables and tokens.
	const maxVerbosity = 7
	level := slog.Level(-min(o.verbosity, maxVerbosity))
	o.Log = logr.FromSlogHandler(slog.NewTextHandler(a.ErrOut, &slog.HandlerOptions{Level: level}))
	return operator.Run(cmd.Context(), cfg, o.Options)
}
