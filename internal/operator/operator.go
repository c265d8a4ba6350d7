// Package operator is the controller of the InfraLayout. It makes the same plans and runs as the command line, and reports in
// the InfraLayout's status, in Events and in metrics.
package operator

import (
	"cmp"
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
	"k8s.io/utils/clock"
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

// Options configure the operator. The address "0" disables an endpoint.
type Options struct {
	MetricsAddress string
	// MetricsSecure serves metrics over TLS, and only to clients that RBAC allows to get /metrics.
	MetricsSecure bool
	// MetricsCertDir holds tls.crt and tls.key. Without them, a self-signed certificate is generated.
	MetricsCertDir string
	ProbeAddress   string

	LeaderElect bool
	// LeaderNamespace is where the leader election is held. It defaults to the namespace of the operator's pod.
	LeaderNamespace string

	// Timeout and Grace apply to each run: see apply.Options.
	Timeout, Grace time.Duration

	// Calendar gives the time that is compared with the maintenance windows. It is the real clock by default.
	Calendar clock.PassiveClock

	Log logr.Logger
}

const (
	// clientQPS and clientBurst limit the rate of the operator's requests.
	clientQPS, clientBurst = 50, 100
	// firstErrorRetry is the first delay after a Reconcile that returned an error. It doubles with each further error.
	firstErrorRetry = 50 * time.Millisecond
)

// layoutRequest is the only request that is ever queued, because a cluster has one InfraLayout with a fixed name.
var layoutRequest = reconcile.Request{NamespacedName: types.NamespacedName{Name: v1alpha1.Name}}

// Run runs the operator until ctx ends or it loses the leader election. It sets the process's global loggers and metrics.
func Run(ctx context.Context, cfg *rest.Config, o Options) error {
	log.SetLogger(o.Log)
	klog.SetLogger(o.Log)
	o.Calendar = cmp.Or[clock.PassiveClock](o.Calendar, clock.RealClock{})
	cfg = rest.CopyConfig(cfg)
	cfg.QPS, cfg.Burst = clientQPS, clientBurst
	timings := timing.Default()
	mgr, err := newManager(cfg, o, timings)
	if err != nil {
		return err
	}
	if _, err := mgr.GetRESTMapper().RESTMapping(cluster.InfraLayouts.GroupKind()); meta.IsNoMatchError(err) {
		return errors.New("the InfraLayout CRD is not installed; install it with `oc apply -k config/crd`")
	} else if err != nil {
		return fmt.Errorf("cannot reach %s: %w", cfg.Host, err)
	}

	applyClient, err := apply.NewClient(cfg)
	if err != nil {
		return err
	}
	deps := &dependencies{
		options: o, timings: timings, clock: clock.RealClock{}, metrics: newMetrics(),
		client: mgr.GetClient(), applyClient: applyClient, recorder: mgr.GetEventRecorder(apply.FieldManager),
	}
	r := &reconciler{dependencies: deps, reader: mgr.GetAPIReader(), watcher: &watcher{config: cfg, clock: deps.clock}}
	defer r.shutDown(ctx)
	if err := register(mgr, r); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// register adds the controller, its metrics and the health checks to a manager.
func register(mgr manager.Manager, r *reconciler) error {
	changes := source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		r.watcher.notify = func() { queue.Add(layoutRequest) }
		return nil
	})
	specChanged := predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	// The default rate limiter backs off for up to 16 minutes, which is too long to leave a run unattended.
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstErrorRetry, r.timings.ErrorRetry)
	return errors.Join(
		ctrlmetrics.Registry.Register(r.metrics),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("ping", healthz.Ping),
		builder.ControllerManagedBy(mgr).
			For(&v1alpha1.InfraLayout{}, builder.WithPredicates(specChanged)).
			WatchesRawSource(changes).WithOptions(controller.Options{RateLimiter: backoff}).Complete(r),
	)
}

func newManager(cfg *rest.Config, o Options, timings timing.Timings) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(v1alpha1.AddToScheme(scheme), eventsv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	metrics := metricsserver.Options{BindAddress: o.MetricsAddress, SecureServing: o.MetricsSecure, CertDir: o.MetricsCertDir}
	if o.MetricsSecure {
		metrics.FilterProvider = requireAccess
		// Disable HTTP/2, with which any client could overload the server by rapidly resetting streams.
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
