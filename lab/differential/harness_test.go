package differential_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	volumehelpers "k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast/scenario"
	"github.com/infranodes/oc-infra/lab/internal/controlplane"
	"github.com/infranodes/oc-infra/lab/internal/programs"
)

const (
	// batchSize cases are created together. A larger batch is slower, because the scheduler checks every node for every pod.
	batchSize = 50
	// concurrentBatches keeps the CPU busy while the scheduler sleeps for a second on each new volume.
	concurrentBatches = 3
	// schedulerTimeout ends a run whose scheduler has stopped. It causes an error, never a verdict.
	schedulerTimeout = 5 * time.Minute
)

// harness is a real API server and scheduler. The test itself acts as the controllers and the volume provisioner.
type harness struct {
	client.Client
	cached client.Reader
	// changes has a channel for each namespace, which is signalled when one of its pods or claims changes.
	changes sync.Map
}

// newHarness starts a control plane without the lab's CRDs and audit log, which cost more than the cases of a short run.
func newHarness(t *testing.T) *harness {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	log.SetLogger(logr.Discard())
	paths, err := programs.Find(t.Context(), t.Output())
	must(err)
	plane, err := controlplane.Start(t.Context(), paths, t.TempDir())
	must(err)
	t.Cleanup(plane.Stop)
	must(plane.StartScheduler())
	config, err := plane.InternalConfig("lab:differential")
	must(err)
	cached, err := cache.New(config, cache.Options{})
	must(err)
	h := &harness{cached: cached}
	h.Client, err = client.New(config, client.Options{})
	must(err)

	signal := func(o any) {
		select {
		case h.changesIn(o.(client.Object).GetNamespace()) <- struct{}{}:
		default:
		}
	}
	for _, kind := range []client.Object{&corev1.Pod{}, &corev1.PersistentVolumeClaim{}} {
		informer, err := cached.GetInformer(t.Context(), kind)
		must(err)
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: signal, UpdateFunc: func(_, o any) { signal(o) }})
		must(err)
	}
	stopped := make(chan error)
	go func() { stopped <- cached.Start(t.Context()) }()
	t.Cleanup(func() { must(<-stopped) })
	cached.WaitForCacheSync(t.Context())
	return h
}

func (h *harness) changesIn(namespace string) chan struct{} {
	c, _ := h.changes.LoadOrStore(namespace, make(chan struct{}, 1))
	return c.(chan struct{})
}

// run runs scenarios, and passes each outcome to done, which must be safe for concurrent use.
func (h *harness) run(ctx context.Context, scenarios []scenario.Scenario, done func(scenario.Scenario, outcome)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentBatches)
	for batch := range slices.Chunk(scenarios, batchSize) {
		group.Go(func() error {
			if err := inParallel(batch, func(s scenario.Scenario) error { return h.createObjects(ctx, s) }); err != nil {
				return err
			}
			if err := h.waitForSchedulerCache(ctx, "after-"+batch[0].Name); err != nil {
				return err
			}
			return inParallel(batch, func(s scenario.Scenario) error {
				o, err := h.runScenario(ctx, s)
				if err != nil {
					return err
				}
				done(s, o)
				// The pods need not be deleted, because the scheduler ignores pods whose node no longer exists.
				for _, n := range s.Nodes() {
					err = errors.Join(err, h.Delete(ctx, n))
				}
				return err
			})
		})
	}
	return group.Wait()
}

// inParallel calls do for all scenarios concurrently.
func inParallel(scenarios []scenario.Scenario, do func(scenario.Scenario) error) error {
	var group errgroup.Group
	for _, s := range scenarios {
		group.Go(func() error {
			if err := do(s); err != nil {
				return fmt.Errorf("%s: %w", s.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// createObjects creates what exists before the first pod is scheduled: the cluster, its new nodes and their static pods.
func (h *harness) createObjects(ctx context.Context, s scenario.Scenario) error {
	objects := slices.Clone(s.Objects)
	for _, n := range s.NewNodes {
		objects = append(objects, n.Node)
		for _, p := range n.Static {
			objects = append(objects, p)
		}
	}
	for _, o := range objects {
		switch o.(type) {
		case *appsv1.Deployment, *appsv1.StatefulSet, *appsv1.DaemonSet:
			// Workloads are skipped, because no real controller runs.
		default:
			if err := h.Create(ctx, o.DeepCopyObject().(client.Object)); err != nil {
				return err
			}
		}
	}
	return nil
}

// waitForSchedulerCache waits until the scheduler has seen every node, pod, StorageClass, claim and volume so far.
// It sees the objects of each kind in order, so it is enough that it binds a pod that needs a new object of each kind.
func (h *harness) waitForSchedulerCache(ctx context.Context, name string) error {
	meta := metav1.ObjectMeta{Name: name, Namespace: name}
	labels := map[string]string{corev1.LabelHostname: name}
	pod := &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{
		NodeSelector: labels, Containers: []corev1.Container{{Name: "main", Image: "example.com/main"}},
		Volumes: []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name},
		}}},
	}}
	for _, o := range []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}},
		&corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
			Status:     corev1.NodeStatus{Capacity: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}},
		},
		scenario.StorageClass(name),
		&corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: scenario.ClaimSpec(name)},
		pod,
	} {
		if err := h.Create(ctx, o); err != nil {
			return err
		}
	}
	_, err := h.await(ctx, pod, func(*corev1.Pod) bool { return false })
	return err
}

// schedule submits a pod, and returns it bound. If it gets no node, schedule deletes it and returns the reason.
func (h *harness) schedule(ctx context.Context, pod *corev1.Pod) (bound *corev1.Pod, reason string, err error) {
	if err := h.Create(ctx, pod); refused(err) {
		return nil, err.Error(), nil
	} else if err != nil {
		return nil, "", err
	}
	pod, err = h.await(ctx, pod, func(p *corev1.Pod) bool { return cluster.UnschedulableMessage(p) != "" })
	if err != nil || pod.Spec.NodeName != "" {
		return pod, "", err
	}
	return nil, pod.Name + ": " + cluster.UnschedulableMessage(pod), h.remove(ctx, pod)
}

func (h *harness) remove(ctx context.Context, pod *corev1.Pod) error {
	return h.Delete(ctx, pod, client.GracePeriodSeconds(0))
}

// await returns the pod once it is bound or giveUp returns true. Meanwhile it provisions the pod's volume.
func (h *harness) await(ctx context.Context, pod *corev1.Pod, giveUp func(*corev1.Pod) bool) (*corev1.Pod, error) {
	ctx, cancel := context.WithTimeout(ctx, schedulerTimeout)
	defer cancel()
	for {
		seen := &corev1.Pod{}
		if err := h.cached.Get(ctx, client.ObjectKeyFromObject(pod), seen); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if seen.Spec.NodeName != "" || giveUp(seen) {
			return seen, nil
		}
		if err := h.provision(ctx, pod); err != nil {
			return nil, err
		}
		select {
		case <-h.changesIn(pod.Namespace):
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting on the scheduler for pod %s: %w", pod.Name, ctx.Err())
		}
	}
}

// provision creates the volume that the scheduler has requested for a pod, if any.
func (h *harness) provision(ctx context.Context, pod *corev1.Pod) error {
	if len(pod.Spec.Volumes) == 0 {
		return nil
	}
	var claim corev1.PersistentVolumeClaim
	key := client.ObjectKey{Namespace: pod.Namespace, Name: pod.Spec.Volumes[0].PersistentVolumeClaim.ClaimName}
	err := h.cached.Get(ctx, key, &claim)
	node := claim.Annotations[volumehelpers.AnnSelectedNode]
	if err != nil || node == "" || claim.Spec.VolumeName != "" {
		return client.IgnoreNotFound(err)
	}
	if err := h.Create(ctx, scenario.Bind(&claim, corev1.LabelHostname, node)); err != nil {
		return client.IgnoreAlreadyExists(err)
	}
	return h.Update(ctx, &claim)
}

// refused reports whether admission refused a pod because of its namespace's node selector or tolerations. The API server
// gives these refusals no reason code of their own, so the messages have to be matched.
func refused(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "conflicts with its namespace node label selector") ||
		strings.Contains(err.Error(), "conflict with its namespace whitelist"))
}
