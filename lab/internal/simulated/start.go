package simulated

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	imageregistryv1 "github.com/openshift/api/imageregistry/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// Options configure Start.
type Options struct {
	Config *rest.Config
	// Kubeconfig is the path of a kubeconfig file that is equivalent to Config.
	Kubeconfig string
	// Cert and Key are the webhooks' serving certificate and key, and CA is the issuer. All are PEM.
	Cert, Key, CA []byte
	// Management is nil unless the lab is a hosted cluster.
	Management *rest.Config
	// MachineAPI is true if the API server has the CRDs of the Machine API.
	MachineAPI bool
	// NodeLifecycle adds the kubelets' heartbeats and the MachineHealthCheck controller.
	NodeLifecycle bool
	// Paused lists the simulated operators that start paused.
	Paused []Name
	Log    io.Writer
}

// Operators runs the simulated operators of one lab, together with OpenShift's real Machine API controllers and
// webhooks.
type Operators struct {
	env       *env
	operators map[Name]*operator
	webhooks  *http.Server
	cancel    context.CancelFunc
	done      chan struct{}
	// err is set before done is closed.
	err error
}

// env holds the clients and the facts about the cluster that all simulated operators share.
type env struct {
	// Client reads from the cache, and live reads from the API server.
	client.Client
	cache cache.Cache
	live  client.Client
	// version is the cluster's version at the start. The lab does not simulate upgrades.
	version *version.Version
	// machineAPI is true if the API server has the CRDs of the Machine API.
	machineAPI bool
	cloud      *cloud
	// nodeLifecycle is true if the node lifecycle controller runs.
	nodeLifecycle bool
	// stoppedKubelets has the UID of each failed node as a key.
	stoppedKubelets sync.Map
	// defaultPlacements remembers each workload's default placement, by namespace and name.
	defaultPlacements sync.Map
}

// Scheme returns a scheme with Kubernetes' types and the OpenShift types that the lab serves.
var Scheme = sync.OnceValues(func() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	types := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme,
		configv1.Install, operatorv1.Install, imageregistryv1.Install, machinev1.Install, mcfgv1.Install,
		autoscalingv1beta1.SchemeBuilder.AddToScheme, hyperv1.AddToScheme)
	return scheme, types.AddToScheme(scheme)
})

// silenceGlobalLoggers is needed because the Machine API controllers log to klog, which would flood a test's output.
var silenceGlobalLoggers = sync.OnceFunc(func() {
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
})

// Start runs the simulated operators until Stop is called. Once Start has returned, the end of ctx does not stop them.
func Start(ctx context.Context, opts Options) (*Operators, error) {
	silenceGlobalLoggers()
	mgr, err := newManager(opts)
	if err != nil {
		return nil, err
	}
	e := &env{Client: mgr.GetClient(), cache: mgr.GetCache(), machineAPI: opts.MachineAPI, nodeLifecycle: opts.NodeLifecycle}
	e.cloud = &cloud{env: e}
	if e.live, err = client.New(opts.Config, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()}); err != nil {
		return nil, err
	}
	if e.version, err = clusterVersion(ctx, e.live); err != nil {
		return nil, err
	}
	admission, err := machineWebhooks(ctx, e, opts.Kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("building the Machine API's webhooks: %w", err)
	}
	s := &Operators{env: e, operators: map[Name]*operator{}, done: make(chan struct{})}
	operators := append(newOperators(e), admission)
	if opts.Management != nil {
		nodePools, err := newNodePoolController(mgr, e, opts.Management)
		if err != nil {
			return nil, err
		}
		operators = append(operators, nodePools)
	}
	for _, operator := range operators {
		s.operators[operator.name] = operator
		err = errors.Join(err, operator.register(mgr))
	}
	for _, name := range opts.Paused {
		err = errors.Join(err, s.SetPaused(name, true))
	}
	if opts.NodeLifecycle {
		err = errors.Join(err, addHeartbeats(ctx, mgr, e))
	}
	if err := errors.Join(err, addMachineControllers(ctx, mgr, e)); err != nil {
		return nil, err
	}
	if s.webhooks, err = serveWebhooks(ctx, e, s.operators, opts); err != nil {
		return nil, err
	}
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s.cancel = cancel
	go func() {
		defer close(s.done)
		s.err = mgr.Start(running)
	}()
	if !mgr.GetCache().WaitForCacheSync(ctx) {
		s.Stop()
		return nil, fmt.Errorf("starting the simulated operators: %w", errors.Join(ctx.Err(), s.err))
	}
	return s, nil
}

func newManager(opts Options) (manager.Manager, error) {
	scheme, err := Scheme()
	if err != nil {
		return nil, err
	}
	return manager.New(opts.Config, manager.Options{
		Scheme:  scheme,
		Logger:  textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(opts.Log))),
		Cache:   cache.Options{DefaultTransform: cache.TransformStripManagedFields()},
		Metrics: metricsserver.Options{BindAddress: "0"},
		// Several labs run in one process, so the controllers' names are not unique.
		Controller: config.Controller{SkipNameValidation: new(true), CacheSyncTimeout: 10 * time.Minute},
	})
}

// SetPaused makes a simulated operator ignore the cluster, or catch up with it.
func (s *Operators) SetPaused(name Name, paused bool) error {
	operator, ok := s.operators[name]
	if !ok {
		return fmt.Errorf("there is no simulated operator named %q", name)
	}
	operator.setPaused(paused)
	return nil
}

// FailMachines makes every Machine created from now on fail with message. An empty message turns that off.
func (s *Operators) FailMachines(message string) { s.env.cloud.failure.Store(message) }

// Err is nil for as long as the simulated operators run.
func (s *Operators) Err() error {
	select {
	case <-s.done:
		return errors.Join(errors.New("the simulated operators have stopped"), s.err)
	default:
		return nil
	}
}

// Stop ends the simulated operators and waits for them.
func (s *Operators) Stop() {
	s.cancel()
	<-s.done
	_ = s.webhooks.Close()
}
