// Argocd syncs a rendered directory to a lab with Argo CD's own sync engine, and prints the objects that are still out
// of sync afterwards.
//
//	argocd KUBECONFIG DIRECTORY
//
// It takes its settings from the directory's argocd/application.yaml and argocd/instance.yaml. The engine does the
// comparing, ordering, applying and waiting. This program replaces Argo CD's application controller.
//
// It is a module of its own, because the engine needs an older Kubernetes than the lab does.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/argoproj/gitops-engine/pkg/diff"
	"github.com/argoproj/gitops-engine/pkg/sync"
	"github.com/argoproj/gitops-engine/pkg/sync/common"
	"github.com/argoproj/gitops-engine/pkg/utils/kube"
	"github.com/argoproj/gitops-engine/pkg/utils/tracing"
	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// fieldManager is the field manager that Argo CD uses for every Application.
const fieldManager = "argocd-controller"

const (
	pollInterval = 100 * time.Millisecond
	syncTimeout  = 3 * time.Minute
)

func main() {
	if len(os.Args) != 3 || os.Args[1] == "" {
		fmt.Fprintln(os.Stderr, "usage: argocd KUBECONFIG DIRECTORY")
		os.Exit(2)
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, kubeconfig, dir string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config.QPS, config.Burst = 500, 1000
	app, err := readApplication(dir)
	if err != nil {
		return err
	}
	c := &controller{
		app: app, config: config, kubectl: &kube.KubectlCmd{Log: logr.Discard(), Tracer: tracing.NopTracer{}}, started: metav1.Now(),
	}
	err = wait.PollUntilContextTimeout(ctx, pollInterval, syncTimeout, true, c.step)
	if err != nil || !c.phase.Successful() {
		return errors.Join(err, c.failure())
	}
	_, diffs, err := c.compare(ctx)
	if err != nil {
		return err
	}
	for i, d := range diffs.Diffs {
		if d.Modified {
			fmt.Println(app.targets[i].GetKind(), app.targets[i].GetName())
		}
	}
	return nil
}

// controller holds the state of one sync operation.
type controller struct {
	app     *application
	config  *rest.Config
	kubectl kube.Kubectl

	started metav1.Time
	phase   common.OperationPhase
	message string
	results []common.ResourceSyncResult
}

// compare reads the live objects, and has the engine compare them with the files.
func (c *controller) compare(ctx context.Context) (sync.ReconciliationResult, *diff.DiffResultList, error) {
	objects := sync.ReconciliationResult{Target: c.app.targets, Live: make([]*unstructured.Unstructured, len(c.app.targets))}
	for i, target := range objects.Target {
		live, err := c.kubectl.GetResource(ctx, c.config, target.GroupVersionKind(), target.GetName(), target.GetNamespace())
		if err == nil {
			objects.Live[i] = live
		} else if !apierrors.IsNotFound(err) {
			return objects, nil, err
		}
	}
	diffs, err := diff.DiffArray(objects.Target,
		objects.Live, diff.WithNormalizer(c.app), diff.WithManager(fieldManager), diff.WithLogr(logr.Discard()))
	return objects, diffs, err
}

// step lets the engine apply the next sync wave, if the objects of the previous wave are healthy.
func (c *controller) step(ctx context.Context) (done bool, err error) {
	objects, diffs, err := c.compare(ctx)
	if err != nil {
		return false, err
	}
	operation, cleanup, err := sync.NewSyncContext("HEAD", objects, c.config, c.config, c.kubectl, "", nil,
		sync.WithLogr(logr.Discard()),
		sync.WithInitialState(c.phase, c.message, c.results, c.started),
		sync.WithHealthOverride(c.app),
		sync.WithServerSideApplyManager(fieldManager),
		sync.WithServerSideApply(c.app.hasOption(common.SyncOptionServerSideApply)),
		sync.WithClientSideApplyMigration(!c.app.hasOption(common.SyncOptionDisableClientSideApplyMigration), ""),
		sync.WithResourceModificationChecker(c.app.hasOption("ApplyOutOfSyncOnly=true"), diffs),
	)
	if err != nil {
		return false, err
	}
	defer cleanup()
	operation.Sync()
	c.phase, c.message, c.results = operation.GetState()
	return c.phase.Completed(), nil
}

// failure returns an error with the state of the operation and each object that failed to sync.
func (c *controller) failure() error {
	errs := []error{fmt.Errorf("%s: %s", c.phase, c.message)}
	for _, r := range c.results {
		if r.Status == common.ResultCodeSyncFailed {
			errs = append(errs, fmt.Errorf("%s %s: %s", r.ResourceKey.Kind, r.ResourceKey.Name, r.Message))
		}
	}
	return errors.Join(errs...)
}
