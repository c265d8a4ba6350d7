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
	// batchSize cases are built together. The scheduler looks at every node for every pod, so more at once cost more each.
	batchSize = 50
	// concurrentBatches keeps the CPU busy while the scheduler sleeps for a second on each new volume.
	concurrentBatches = 3
	// patience ends a run whose scheduler has stopped. It gives an error, never a verdict.
	patience = 5 * time.Minute
)

// rig is a real API server and scheduler. The test itself plays the controllers and the volume provisioner.
type rig struct {
	client.Client
	watched client.Reader
	// changes has a channel for each namespace, which is signalled when one of its pods or claims changes.
	changes sync.Map
}

// newRig starts a control plane without the lab's CRDs and audit log, which cost more than the cases of a short run.
func newRig(t *testing.T) *rig {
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
	watched, err := cache.New(config, cache.Options{})
	must(err)
	r := &rig{watched: watched}
	r.Client, err = client.New(config, client.Options{})
	must(err)

	signal := func(o any) {
		select {
		case r.changesIn(o.(client.Object).GetNamespace()) <- struct{}{}:
		default:
		}
	}
	for _, kind := range []client.Object{&corev1.Pod{}, &corev1.PersistentVolumeClaim{}} {
		informer, err := watched.GetInformer(t.Context(), kind)
		must(err)
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: signal, UpdateFunc: func(_, o any) { signal(o) }})
		must(err)
	}
	stopped := make(chan error)
	go func() { stopped <- watched.Start(t.Context()) }()
	t.Cleanup(func() { must(<-stopped) })
	watched.WaitForCacheSync(t.Context())
	return r
}

func (r *rig) changesIn(namespace string) chan struct{} {
	c, _ := r.changes.LoadOrStore(namespace, make(chan struct{}, 1))
	return c.(chan struct{})
}

// run plays scenarios, and hands each outcome to done, which must be safe for concurrent use.
func (r *rig) run(ctx context.Context, scenarios []scenario.Scenario, done func(scenario.Scenario, outcome)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentBatches)
	for batch := range slices.Chunk(scenarios, batchSize) {
		group.Go(func() error {
			if err := each(batch, func(s scenario.Scenario) error { return r.build(ctx, s) }); err != nil {
				return err
			}
			if err := r.catchUp(ctx, "after-"+batch[0].Name); err != nil {
				return err
			}
			return each(batch, func(s scenario.Scenario) error {
				o, err := r.play(ctx, s)
				if err != nil {
					return err
				}
				done(s, o)
				// Pods stay, since the scheduler does not look at those whose node is gone.
				for _, n := range s.Nodes() {
					err = errors.Join(err, r.Delete(ctx, n))
				}
				return err
			})
		})
	}
	return group.Wait()
}

// each works on scenarios side by side.
func each(scenarios []scenario.Scenario, do func(scenario.Scenario) error) error {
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

// build creates what is there before the first pod is scheduled: the cluster, its new nodes and their static pods.
func (r *rig) build(ctx context.Context, s scenario.Scenario) error {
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
			// No controller is there to read them.
		default:
			if err := r.Create(ctx, o.DeepCopyObject().(client.Object)); err != nil {
				return err
			}
		}
	}
	return nil
}

// catchUp returns when the scheduler knows of every node, pod, storage class, claim and volume so far. It learns of each
// kind in order, so it is enough that it binds one more pod, which needs one more of each.
func (r *rig) catchUp(ctx context.Context, name string) error {
	meta := metav1.ObjectMeta{Name: name, Namespace: name}
	labels := map[string]string{corev1.LabelHostname: name}
	pod := &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{
		NodeSelector: labels, Containers: []corev1.Container{{Name: "main", Image: "example.com/main"}},
		Volumes: []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}}},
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
		if err := r.Create(ctx, o); err != nil {
			return err
		}
	}
	_, err := r.await(ctx, pod, func(*corev1.Pod) bool { return false })
	return err
}

// schedule submits a pod, and returns it bound. If it gets no node, schedule deletes it and returns the reason.
func (r *rig) schedule(ctx context.Context, pod *corev1.Pod) (bound *corev1.Pod, reason string, err error) {
	if err := r.Create(ctx, pod); refused(err) {
		return nil, err.Error(), nil
	} else if err != nil {
		return nil, "", err
	}
	if pod, err = r.await(ctx, pod, func(p *corev1.Pod) bool { return cluster.Unschedulable(p) != "" }); err != nil || pod.Spec.NodeName != "" {
		return pod, "", err
	}
	return nil, pod.Name + ": " + cluster.Unschedulable(pod), r.remove(ctx, pod)
}

func (r *rig) remove(ctx context.Context, pod *corev1.Pod) error {
	return r.Delete(ctx, pod, client.GracePeriodSeconds(0))
}

// await returns the pod once it is bound or giveUp says so. Meanwhile it provisions the pod's volume.
func (r *rig) await(ctx context.Context, pod *corev1.Pod, giveUp func(*corev1.Pod) bool) (*corev1.Pod, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		seen := &corev1.Pod{}
		if err := r.watched.Get(ctx, client.ObjectKeyFromObject(pod), seen); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if seen.Spec.NodeName != "" || giveUp(seen) {
			return seen, nil
		}
		if err := r.provision(ctx, pod); err != nil {
			return nil, err
		}
		select {
		case <-r.changesIn(pod.Namespace):
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting on the scheduler for pod %s: %w", pod.Name, ctx.Err())
		}
	}
}

// provision makes the volume that the scheduler has asked for on a pod's behalf, if any.
func (r *rig) provision(ctx context.Context, pod *corev1.Pod) error {
	if len(pod.Spec.Volumes) == 0 {
		return nil
	}
	var claim corev1.PersistentVolumeClaim
	key := client.ObjectKey{Namespace: pod.Namespace, Name: pod.Spec.Volumes[0].PersistentVolumeClaim.ClaimName}
	err := r.watched.Get(ctx, key, &claim)
	node := claim.Annotations[volumehelpers.AnnSelectedNode]
	if err != nil || node == "" || claim.Spec.VolumeName != "" {
		return client.IgnoreNotFound(err)
	}
	if err := r.Create(ctx, scenario.Bind(&claim, corev1.LabelHostname, node)); err != nil {
		return client.IgnoreAlreadyExists(err)
	}
	return r.Update(ctx, &claim)
}

// refused reports whether admission turned a pod away over its namespace's node selector or tolerations.
func refused(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "conflicts with its namespace node label selector") ||
		strings.Contains(err.Error(), "conflict with its namespace whitelist"))
}
