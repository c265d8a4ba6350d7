// Package lab runs as much of an OpenShift cluster as fits on a test machine, on loopback.
//
// The control plane, OpenShift's CRDs and the Machine API's controllers and webhooks are real. Kubelets, the cloud
// and OpenShift's operators are simulated. docs/lab.md says what that proves.
package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab/internal/controlplane"
	"github.com/infranodes/oc-infra/lab/internal/programs"
	"github.com/infranodes/oc-infra/lab/internal/replay"
	"github.com/infranodes/oc-infra/lab/internal/simulated"
)

// Options describe a lab. The zero value is an empty cluster.
type Options struct {
	// From lists must-gathers, directories of manifests and files. A later path's objects replace an earlier one's.
	From []string
	// Edit is called for each object before it is loaded, and may change it. Returning false drops the object and its
	// dependents: the objects that it owns, the contents of a namespace, and the pods on a node.
	Edit func(*unstructured.Unstructured) (keep bool)
	// CRDs lists files or directories of further CRDs. An add-on's kind that has none is served without a schema.
	CRDs []string
	// NoMachineAPI leaves the machine.openshift.io group unserved.
	NoMachineAPI bool
	// NodePools lists files of NodePools. The lab is then a hosted cluster, and a second API server is its management cluster.
	NodePools []string
	// NodeLifecycle runs the node lifecycle controller and, with the Machine API, the MachineHealthCheck controller.
	// FailNode, RecoverNode and SetPressure need it. A bare lab cannot have it.
	NodeLifecycle bool
	// Paused lists the simulated operators that start paused.
	Paused []SimulatedOperator
	// Bare runs only etcd and the API server, with the CRDs and whatever From holds.
	Bare bool
	// Scheduler adds kube-scheduler to a bare lab.
	Scheduler bool
	// Dir receives the lab's state and logs, in a new subdirectory that outlives Stop.
	// By default they go to a temporary directory, which Stop removes.
	Dir string
	// Log receives a line for each phase of the start, and the CPU time of each program at the end.
	Log io.Writer
}

// A Cluster is a running lab.
type Cluster struct {
	// Kubeconfig is the path of a kubeconfig for the user Admin.
	Kubeconfig string
	// Config and Client act as the user Tester, so that the audit log tells a test's requests from those of oc-infra.
	// Client knows OpenShift's types and has no cache.
	Config *rest.Config
	Client client.Client
	// Dir holds the log of each program.
	Dir string
	// Management is nil without Options.NodePools. It is a bare lab.
	Management *Cluster

	controlPlane  *controlplane.ControlPlane
	operators     *simulated.Operators
	nodeLifecycle bool
	cleanups      []func()
	stop          sync.Once
}

// Paths says where the lab's programs are.
type Paths = programs.Paths

// Programs finds the lab's programs, oc among them, and installs those that are missing.
func Programs(ctx context.Context) (Paths, error) { return programs.Find(ctx, os.Stderr) }

// Start starts a lab and waits for it to settle. ctx limits only the start: the lab runs until Stop is called or this
// process ends.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	if opts.Log == nil {
		opts.Log = io.Discard
	}
	if opts.Bare && opts.NodeLifecycle {
		return nil, errors.New("a bare lab has no kubelet, so it cannot have Options.NodeLifecycle")
	}
	c := &Cluster{nodeLifecycle: opts.NodeLifecycle}
	if err := c.start(ctx, opts); err != nil {
		// A failed request is often only the symptom of a program that has stopped.
		if c.controlPlane != nil && !errors.Is(err, controlplane.ErrStopped) {
			err = errors.Join(err, c.controlPlane.Err())
		}
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, opts Options) error {
	for _, path := range opts.From {
		if _, err := os.Stat(path); err != nil {
			return err
		}
	}
	began := time.Now()
	progress := func(format string, args ...any) {
		_, _ = fmt.Fprintf(opts.Log, "lab: %s (%.1fs)\n", fmt.Sprintf(format, args...), time.Since(began).Seconds())
	}
	// Parsing a dump takes about as long as starting the API server, so the two run in parallel.
	var crds, objects []*replay.Object
	read := make(chan error, 1)
	go func() {
		var err error
		crds, objects, err = readInput(ctx, opts)
		read <- err
	}()
	if err := errors.Join(c.startAPI(ctx, opts), <-read); err != nil {
		return err
	}
	progress("API server is ready at %s", c.Config.Host)

	if opts.NodeLifecycle {
		replay.SetDefaultTolerationSeconds(objects, controlplane.TolerationSeconds)
	}
	if opts.Edit != nil {
		objects = replay.Filter(objects, opts.Edit)
	}
	count, err := c.replay(ctx, crds, objects)
	if err != nil {
		return err
	}
	progress("replayed %d objects", count)

	if opts.Scheduler || !opts.Bare {
		err = c.controlPlane.StartScheduler()
	}
	if err != nil || opts.Bare {
		return err
	}
	if err := c.startControllers(ctx, opts); err != nil {
		return err
	}
	if err := c.Settle(ctx); err != nil {
		return err
	}
	progress("settled")
	return nil
}

func (c *Cluster) replay(ctx context.Context, crds, objects []*replay.Object) (int, error) {
	config, err := c.controlPlane.InternalConfig("lab:replay")
	if err != nil {
		return 0, err
	}
	return replay.Load(ctx, config, crds, objects)
}

func readInput(ctx context.Context, opts Options) (crds, objects []*replay.Object, err error) {
	crds, builtInErr := replay.OpenShiftCRDs(ctx, !opts.NoMachineAPI)
	extra, extraErr := replay.Read(opts.CRDs...)
	objects, err = replay.Read(opts.From...)
	return append(crds, extra...), objects, errors.Join(builtInErr, extraErr, err)
}

func (c *Cluster) startAPI(ctx context.Context, opts Options) error {
	paths, err := Programs(ctx)
	if err != nil {
		return err
	}
	if err := c.makeDir(opts.Dir); err != nil {
		return err
	}
	var options []controlplane.Option
	if !opts.Bare { // The benchmarks use a bare lab, whose API server must not be slowed down.
		options = append(options, controlplane.WithOneThread)
	}
	if opts.NodeLifecycle {
		options = append(options, controlplane.WithNodeLifecycle)
	}
	if c.controlPlane, err = controlplane.Start(ctx, paths, c.Dir, options...); err != nil {
		return err
	}
	c.cleanups = append(c.cleanups, func() {
		c.controlPlane.Stop()
		_, _ = fmt.Fprintf(opts.Log, "lab: stopped; CPU time: %s\n", c.controlPlane.CPUTime())
	})
	if c.Kubeconfig, err = c.KubeconfigFor(Admin, "system:masters"); err != nil {
		return err
	}
	if c.Config, err = c.controlPlane.Config(Tester, "system:masters"); err != nil {
		return err
	}
	scheme, err := simulated.Scheme()
	if err != nil {
		return err
	}
	c.Client, err = client.New(c.Config, client.Options{Scheme: scheme})
	return err
}

func (c *Cluster) makeDir(parent string) error {
	if parent != "" {
		if err := os.MkdirAll(parent, 0o750); err != nil {
			return err
		}
	}
	dir, err := os.MkdirTemp(parent, "oc-infra-lab-")
	if err != nil {
		return err
	}
	if parent == "" {
		c.cleanups = append(c.cleanups, func() { _ = os.RemoveAll(dir) })
	}
	c.Dir, err = filepath.Abs(dir)
	return err
}

func (c *Cluster) startControllers(ctx context.Context, opts Options) error {
	config, err := c.controlPlane.InternalConfig("lab:simulated-operators")
	if err != nil {
		return err
	}
	kubeconfig, err := c.controlPlane.WriteKubeconfig(config)
	if err != nil {
		return err
	}
	management, err := c.startManagement(ctx, opts)
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(c.Dir, "simulated-operators.log"))
	if err != nil {
		return err
	}
	c.cleanups = append(c.cleanups, func() { _ = log.Close() })
	// The simulated operators start first, so that their webhooks see every pod that the controller manager creates.
	c.operators, err = simulated.Start(ctx, simulated.Options{
		Config: config, Kubeconfig: kubeconfig, Cert: c.controlPlane.Serving.Cert, Key: c.controlPlane.Serving.Key, CA: c.controlPlane.CA,
		Management: management, MachineAPI: !opts.NoMachineAPI, NodeLifecycle: opts.NodeLifecycle, Paused: opts.Paused, Log: log,
	})
	if err != nil {
		return err
	}
	c.cleanups = append(c.cleanups, c.operators.Stop)
	return c.controlPlane.StartControllerManager()
}

// Stop ends the lab and waits for its programs. It may be called more than once.
func (c *Cluster) Stop() {
	c.stop.Do(func() {
		for i := len(c.cleanups) - 1; i >= 0; i-- {
			c.cleanups[i]()
		}
	})
}
