// Package operator keeps a cluster to its InfraLayout, with the same plans and runs as the command line, and reports on it
// in the layout's status, in Events and in metrics.
package operator

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/timing"
)

// Options configure the operator. An address of "0" is not listened on.
type Options struct {
	MetricsAddress string
	// MetricsSecure serves metrics over TLS, to those whom RBAC allows to get /metrics.
	MetricsSecure bool
	// MetricsCertDir holds tls.crt and tls.key. Without them a certificate is made up.
	MetricsCertDir string
	ProbeAddress   string

	LeaderElect bool
	// LeaderNamespace is by default that of the operator's pod.
	LeaderNamespace string

	// Timeout and Grace are those of each run: see apply.Options.
	Timeout, Grace time.Duration

	Log logr.Logger
}

var theLayout = reconcile.Request{NamespacedName: types.NamespacedName{Name: v1alpha1.Name}}

// Run runs the operator until ctx ends or it loses the leadership. It takes over the process's logging and metrics.
func Run(ctx context.Context, cfg *rest.Config, o Options) error {
	log.SetLogger(o.Log)
	klog.SetLogger(o.Log)
	cfg = rest.CopyConfig(cfg)
	cfg.QPS, cfg.Burst = 50, 100
	timings := timing.Default()
	mgr, err := newManager(cfg, o, timings)
	if err != nil {
		return err
	}
	if _, err := mgr.GetRESTMapper().RESTMapping(cluster.InfraLayouts.GroupKind()); meta.IsNoMatchError(err) {
		return errors.New("the cluster has no InfraLayout resource; install it with oc apply -k config/crd")
	} else if err != nil {
		return fmt.Errorf("cannot reach %s: %w", cfg.Host, err)
	}

	r := &reconciler{
		options: o, timings: timings, config: cfg,
		client: mgr.GetClient(), reader: mgr.GetAPIReader(),
		events:  mgr.GetEventRecorder(apply.FieldManager),
		metrics: newMetrics(),
		watcher: &watcher{config: cfg},
	}
	defer r.shutDown(ctx)
	changes := source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		r.watcher.notify = func() { queue.Add(theLayout) }
		return nil
	})
	err = errors.Join(
		ctrlmetrics.Registry.Register(r.metrics),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("ping", healthz.Ping),
		builder.ControllerManagedBy(mgr).
			For(&v1alpha1.InfraLayout{}, builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
			WatchesRawSource(changes).
			// The default backs off for up to 16 minutes, which is too long to leave a run unattended.
			WithOptions(controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, timings.ErrorRetry)}).
			Complete(r),
	)
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func newManager(cfg *rest.Config, o Options, timings timing.Timings) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(v1alpha1.AddToScheme(scheme), eventsv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	metrics := metricsserver.Options{BindAddress: o.MetricsAddress, SecureServing: o.MetricsSecure, CertDir: o.MetricsCertDir}
	if o.MetricsSecure {
		metrics.FilterProvider = requireAccess
		// HTTP/2 would let anyone who can connect keep the server busy with streams that they reset.
		metrics.TLSOpts = []func(*tls.Config){func(c *tls.Config) { c.NextProtos = []string{"http/1.1"} }}
	}
	return manager.New(cfg, manager.Options{
		Scheme:                 scheme,
		Metrics:                metrics,
		HealthProbeBindAddress: o.ProbeAddress,

		LeaderElection:                o.LeaderElect,
		LeaderElectionID:              "oc-infra-operator",
		LeaderElectionNamespace:       o.LeaderNamespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &timings.ElectionLease,
		RenewDeadline:                 &timings.ElectionRenewDeadline,
		RetryPeriod:                   &timings.ElectionRetry,
	})
}
