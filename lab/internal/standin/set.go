package standin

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
	// Kubeconfig is the path of a file that says the same as Config.
	Kubeconfig string
	// Cert and Key serve the webhooks on loopback; CA is their issuer. All are PEM.
	Cert, Key, CA []byte
	MachineAPI    bool
	Paused        []Name
	Log           io.Writer
}

// A Set is the running stand-ins of one lab, with OpenShift's own Machine API controllers and webhooks.
type Set struct {
	env      *env
	standIns map[Name]*standIn
	webhooks *http.Server
	cancel   context.CancelFunc
	done     chan struct{}
	// err is set before done is closed.
	err error
}

// env is what stand-ins share.
type env struct {
	// Client reads from cache; live does not.
	client.Client
	cache cache.Cache
	live  client.Client
	// version is the cluster's at the start: the lab does not upgrade.
	version *version.Version
	// machineAPI is true if Machines are served.
	machineAPI bool
	cloud      *cloud
	shipped    sync.Map
}

// Scheme knows Kubernetes' types, and those of OpenShift that the lab serves.
var Scheme = sync.OnceValues(func() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	types := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme,
		configv1.Install, operatorv1.Install, imageregistryv1.Install, machinev1.Install, mcfgv1.Install)
	return scheme, types.AddToScheme(scheme)
})

// silenceGlobalLoggers is needed because the Machine API controllers log to klog, which would flood a test's output.
var silenceGlobalLoggers = sync.OnceFunc(func() {
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
})

// Start runs the stand-ins until Stop. ctx bounds only the start.
func Start(ctx context.Context, opts Options) (*Set, error) {
	silenceGlobalLoggers()
	mgr, err := newManager(opts)
	if err != nil {
		return nil, err
	}
	e := &env{Client: mgr.GetClient(), cache: mgr.GetCache(), machineAPI: opts.MachineAPI}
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
	s := &Set{env: e, standIns: map[Name]*standIn{}, done: make(chan struct{})}
	for _, standIn := range append(all(e), admission) {
		s.standIns[standIn.name] = standIn
		err = errors.Join(err, standIn.register(mgr))
	}
	for _, name := range opts.Paused {
		err = errors.Join(err, s.SetPaused(name, true))
	}
	if err := errors.Join(err, addMachineControllers(ctx, mgr, e)); err != nil {
		return nil, err
	}
	if s.webhooks, err = serveWebhooks(ctx, e, s.standIns, opts); err != nil {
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
		return nil, fmt.Errorf("starting the stand-ins: %w", errors.Join(ctx.Err(), s.err))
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
		// Several labs share a process, and so the controllers' names.
		Controller: config.Controller{SkipNameValidation: new(true), CacheSyncTimeout: 10 * time.Minute},
	})
}

// SetPaused makes a stand-in ignore the cluster, or catch up with it.
func (s *Set) SetPaused(name Name, paused bool) error {
	standIn, ok := s.standIns[name]
	if !ok {
		return fmt.Errorf("there is no stand-in named %q", name)
	}
	standIn.setPaused(paused)
	return nil
}

// FailMachines makes every Machine created from now on fail with message. An empty message ends that.
func (s *Set) FailMachines(message string) { s.env.cloud.failure.Store(message) }

// Err is nil for as long as the stand-ins run.
func (s *Set) Err() error {
	select {
	case <-s.done:
		return errors.Join(errors.New("the stand-ins have stopped"), s.err)
	default:
		return nil
	}
}

// Stop ends the stand-ins and waits for them.
func (s *Set) Stop() {
	s.cancel()
	<-s.done
	_ = s.webhooks.Close()
}
