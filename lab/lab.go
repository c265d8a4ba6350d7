// Package lab runs as much of an OpenShift cluster as fits on a test machine, on loopback.
//
// The control plane, OpenShift's CRDs and the Machine API's controllers and webhooks are real. Kubelets, the cloud
// and OpenShift's operators are stand-ins. docs/lab.md says what that proves.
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
	"github.com/infranodes/oc-infra/lab/internal/standin"
)

// Options describe a lab. The zero value is an empty cluster.
type Options struct {
	// From lists must-gathers, directories of manifests and files. A later path's objects replace an earlier one's.
	From []string
	// Edit sees each object before it is replayed and may change it. Returning false drops the object,
	// along with what it owns, what is in it (a namespace) and what runs on it (a node).
	Edit func(*unstructured.Unstructured) (keep bool)
	// CRDs lists files or directories of further CRDs. An add-on's kind that has none is served without a schema.
	CRDs []string
	// NoMachineAPI leaves the machine.openshift.io group unserved.
	NoMachineAPI bool
	// Paused lists stand-ins that start paused.
	Paused []StandIn
	// Bare runs only etcd and the API server, with the CRDs and whatever From holds.
	Bare bool
	// Scheduler adds kube-scheduler to a bare lab.
	Scheduler bool
	// Dir receives the lab's state and logs, in a new subdirectory that outlives Stop.
	// By default they go to a temporary directory, which Stop removes.
	Dir string
	// Log receives a line for each phase of the start.
	Log io.Writer
}

// A Cluster is a running lab.
type Cluster struct {
	// Kubeconfig is the path of a kubeconfig for the user Admin.
	Kubeconfig string
	// Config and Client act as the user Tester, so that a test's own requests are not taken for the product's.
	// Client knows OpenShift's types and has no cache.
	Config *rest.Config
	Client client.Client
	// Dir holds the log of each program.
	Dir string

	plane    *controlplane.ControlPlane
	standIns *standin.Set
	cleanups []func()
	stop     sync.Once
}

// Paths says where the lab's programs are.
type Paths = programs.Paths

// Programs finds the lab's programs, oc among them, and installs those that are missing.
func Programs(ctx context.Context) (Paths, error) { return programs.Find(ctx, os.Stderr) }

// Start returns a lab that has settled. ctx bounds only the start: the lab runs until Stop, or until this process ends.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	if opts.Log == nil {
		opts.Log = io.Discard
	}
	c := &Cluster{}
	if err := c.start(ctx, opts); err != nil {
		// A failed request is often only the symptom of a program that has stopped.
		if c.plane != nil && !errors.Is(err, controlplane.ErrStopped) {
			err = errors.Join(err, c.plane.Err())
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
	// Parsing a dump takes about as long as the API server does to start.
	var crds, objects []*replay.Object
	read := make(chan error, 1)
	go func() {
		var err error
		crds, objects, err = readInput(ctx, opts)
		read <- err
	}()
	if err := errors.Join(c.startAPI(ctx, opts.Dir), <-read); err != nil {
		return err
	}
	progress("API server is ready at %s", c.Config.Host)

	if opts.Edit != nil {
		objects = replay.Filter(objects, opts.Edit)
	}
	count, err := c.replay(ctx, crds, objects)
	if err != nil {
		return err
	}
	progress("replayed %d objects", count)

	if opts.Scheduler || !opts.Bare {
		err = c.plane.StartScheduler()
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
	config, err := c.plane.InternalConfig("lab:replay")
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

func (c *Cluster) startAPI(ctx context.Context, parent string) error {
	paths, err := Programs(ctx)
	if err != nil {
		return err
	}
	if err := c.makeDir(parent); err != nil {
		return err
	}
	if c.plane, err = controlplane.Start(ctx, paths, c.Dir); err != nil {
		return err
	}
	c.cleanups = append(c.cleanups, c.plane.Stop)
	if c.Kubeconfig, err = c.KubeconfigFor(Admin, "system:masters"); err != nil {
		return err
	}
	if c.Config, err = c.plane.Config(Tester, "system:masters"); err != nil {
		return err
	}
	scheme, err := standin.Scheme()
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
	config, err := c.plane.InternalConfig("lab:stand-ins")
	if err != nil {
		return err
	}
	kubeconfig, err := c.plane.WriteKubeconfig(config)
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(c.Dir, "stand-ins.log"))
	if err != nil {
		return err
	}
	c.cleanups = append(c.cleanups, func() { _ = log.Close() })
	// The stand-ins come first, so that their admission applies to every pod that a controller creates.
	c.standIns, err = standin.Start(ctx, standin.Options{
		Config: config, Kubeconfig: kubeconfig, Cert: c.plane.Serving.Cert, Key: c.plane.Serving.Key, CA: c.plane.CA,
		MachineAPI: !opts.NoMachineAPI, Paused: opts.Paused, Log: log,
	})
	if err != nil {
		return err
	}
	c.cleanups = append(c.cleanups, c.standIns.Stop)
	return c.plane.StartControllerManager()
}

// Stop ends the lab and waits for its programs. It may be called more than once.
func (c *Cluster) Stop() {
	c.stop.Do(func() {
		for i := len(c.cleanups) - 1; i >= 0; i-- {
			c.cleanups[i]()
		}
	})
}
