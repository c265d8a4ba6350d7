package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab"
)

const (
	infraRole  = "node-role.kubernetes.io/infra"
	workerRole = "node-role.kubernetes.io/worker"

	machineNamespace    = "openshift-machine-api"
	routerNamespace     = "openshift-ingress"
	registryNamespace   = "openshift-image-registry"
	monitoringNamespace = "openshift-monitoring"
)

// adoptedNodes has one worker from each zone of the sample cluster. Both pods of shop/catalog run on them.
var adoptedNodes = []string{"ip-10-0-12-22.ec2.internal", "ip-10-0-41-21.ec2.internal", "ip-10-0-72-22.ec2.internal"}

var adoptNodesFlag = "--nodes=" + strings.Join(adoptedNodes, ",")

// fewerWorkloads drops all monitoring workloads but Prometheus from the sample cluster, and the DaemonSets that nothing
// depends on. Rolling pods takes most of a test's time, and most tests do not need these pods.
func fewerWorkloads(o *unstructured.Unstructured) bool {
	switch kind, name := o.GetKind(), o.GetName(); {
	case kind == "ConfigMap" && name == "cluster-monitoring-config":
		data, _ := o.Object["data"].(map[string]any)
		data["config.yaml"] = strings.Replace(fmt.Sprint(data["config.yaml"]), "enableUserWorkload: true", "enableUserWorkload: false", 1)
	case o.GetNamespace() == monitoringNamespace &&
		slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "PodDisruptionBudget"}, kind):
		return name == "prometheus-k8s"
	case kind == "Namespace":
		return !slices.Contains([]string{
			"openshift-user-workload-monitoring", "openshift-ingress-canary", "openshift-ovn-kubernetes",
		}, name)
	}
	return true
}

// A testCluster is a lab with helpers to run oc-infra against it.
type testCluster struct {
	*lab.Cluster
	// original is the state before any run.
	original state
	// mayDeleteClaims is set by the one test whose layout has "volumes: Recreate".
	mayDeleteClaims bool
}

// start runs a lab until the test ends. It then checks that oc-infra never read a Secret, and never wrote to a pod, a
// volume or a control plane node.
func start(t *testing.T, opts lab.Options) *testCluster {
	t.Helper()
	if testing.Short() {
		t.Skip("starts a control plane")
	}
	t.Parallel()
	opts.Log = t.Output()
	c, err := lab.Start(t.Context(), opts)
	must(t, err)
	t.Cleanup(c.Stop)
	s := &testCluster{Cluster: c}
	s.original = s.state(t)
	controlPlane := names(s.nodes(t, client.HasLabels{"node-role.kubernetes.io/master"}))
	t.Cleanup(func() {
		requests, err := c.Requests(afterTest(t), lab.Admin)
		must(t, err)
		for _, r := range requests {
			touches := r.IsWrite() && (r.Resource == "pods" || strings.HasPrefix(r.Resource, "persistentvolume") ||
				slices.Contains(controlPlane, r.Name))
			isAllowed := s.mayDeleteClaims && r.Verb == "delete" && r.Resource == "persistentvolumeclaims" && r.Namespace == monitoringNamespace
			if touches && !isAllowed || r.Resource == "secrets" {
				t.Errorf("the product made the request %s", r)
			}
		}
	})
	return s
}

// A testStep is a subtest that builds on the steps before it.
type testStep struct {
	name string
	run  func(*testing.T, *testCluster)
}

// runSteps runs the steps in order. It stops after a step that ends early, as with t.Fatal, because the cluster is then
// in an unknown state.
func (s *testCluster) runSteps(t *testing.T, steps ...testStep) {
	for _, c := range steps {
		endedEarly := false
		t.Run(c.name, func(t *testing.T) {
			endedEarly = true
			c.run(t, s)
			endedEarly = false
		})
		if endedEarly {
			return
		}
	}
}

func (s *testCluster) run(t *testing.T, args ...string) *process {
	t.Helper()
	return launch(t, s.Kubeconfig, s.withManagement(args)...)
}

func (s *testCluster) apply(t *testing.T, args ...string) *process {
	t.Helper()
	return s.run(t, withLongGrace("apply", args...)...).exits(t, 0)
}

func (s *testCluster) writes(t *testing.T) []lab.Request {
	t.Helper()
	writes, err := s.Writes(t.Context(), lab.Admin)
	must(t, err)
	if s.Management != nil {
		more, err := s.Management.Writes(t.Context(), lab.Admin)
		must(t, err)
		writes = append(writes, more...)
	}
	return writes
}

// wantNoWrite fails if oc-infra writes anything during run, even the Lease.
func (s *testCluster) wantNoWrite(t *testing.T, run func()) {
	t.Helper()
	before := len(s.writes(t))
	run()
	if writes := s.writes(t)[before:]; len(writes) > 0 {
		t.Errorf("got the writes %v, want none", writes)
	}
}

// watchRouter fails the test if the default router is ever without a Ready pod that has not been told to stop.
func (s *testCluster) watchRouter(t *testing.T) {
	t.Helper()
	s.watchReady(t, routerNamespace, "router-default-")
}

// watchReady fails the test if no pod with this prefix is Ready at some moment, or if none of them ever changes.
func (s *testCluster) watchReady(t *testing.T, namespace, prefix string) {
	t.Helper()
	core, err := corev1client.NewForConfig(s.Config)
	must(t, err)
	ready := sets.New[string]()
	var changes, outages atomic.Int32
	see := func(item any, exists bool) {
		pod, ok := item.(*corev1.Pod)
		if !ok || !strings.HasPrefix(pod.Name, prefix) {
			return
		}
		if ready.Delete(pod.Name); exists && isReady(*pod) {
			ready.Insert(pod.Name)
		}
		if changes.Add(1); ready.Len() == 0 {
			outages.Add(1)
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(core.RESTClient(), "pods", namespace, fields.Everything()),
		ObjectType:    &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(o any) { see(o, true) },
			UpdateFunc: func(_, o any) { see(o, true) },
			DeleteFunc: func(o any) { see(o, false) },
		},
	})
	go informer.RunWithContext(t.Context())
	eventually(t, "the pods are watched", informer.HasSynced)
	initial := changes.Load()
	t.Cleanup(func() {
		if outages.Load() > 0 || changes.Load() == initial && !t.Failed() {
			t.Errorf("no pod %s* was Ready after %d of %d changes; want some changes, and a Ready pod throughout",
				prefix, outages.Load(), changes.Load()-initial)
		}
	})
}

func (s *testCluster) nodes(t *testing.T, opts ...client.ListOption) []corev1.Node {
	t.Helper()
	var list corev1.NodeList
	must(t, s.Client.List(t.Context(), &list, opts...))
	return list.Items
}

func (s *testCluster) infraNodes(t *testing.T) []corev1.Node {
	t.Helper()
	return s.nodes(t, client.HasLabels{infraRole})
}

// pods returns the pods whose names start with prefix, except those that have finished or are terminating.
func (s *testCluster) pods(t *testing.T, namespace, prefix string) []corev1.Pod {
	t.Helper()
	var list corev1.PodList
	must(t, s.Client.List(t.Context(), &list, client.InNamespace(namespace)))
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		return !strings.HasPrefix(pod.Name, prefix) || pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded ||
			pod.Status.Phase == corev1.PodFailed
	})
}

func isReady(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func isDaemon(pod corev1.Pod) bool {
	owner := metav1.GetControllerOf(&pod)
	return owner != nil && owner.Kind == "DaemonSet"
}

// wantOn checks that pods with this prefix exist and are Ready. If on is true they must all run on these nodes, and
// otherwise none may.
func (s *testCluster) wantOn(t *testing.T, on bool, nodes []string, namespace, prefix string) {
	t.Helper()
	// Operators' own pods are placed by the release or by OLM, and have no setting in the component's object.
	pods := slices.DeleteFunc(s.pods(t, namespace, prefix), func(pod corev1.Pod) bool {
		return isDaemon(pod) || strings.HasPrefix(pod.Name, "cluster-") && strings.Contains(pod.Name, "-operator-")
	})
	if len(pods) == 0 {
		t.Errorf("%s has no pod %s*", namespace, prefix)
	}
	for _, pod := range pods {
		if !isReady(pod) || slices.Contains(nodes, pod.Spec.NodeName) != on {
			t.Errorf("%s/%s is %s on %q; want it Ready, and on %v: %t", namespace, pod.Name, pod.Status.Phase, pod.Spec.NodeName, nodes, on)
		}
	}
}

// wantMoved checks the number of infra nodes, and that the router, registry and monitoring run on them. It does not
// wait, because apply must have waited before it exited.
func (s *testCluster) wantMoved(t *testing.T, nodes int) {
	t.Helper()
	infra := names(s.infraNodes(t))
	if len(infra) != nodes {
		t.Fatalf("got the infra nodes %v, want %d", infra, nodes)
	}
	for _, namespace := range []string{routerNamespace, registryNamespace, monitoringNamespace} {
		if namespace != monitoringNamespace || s.Management == nil { // The hosted sample has no monitoring.
			s.wantOn(t, true, infra, namespace, "")
		}
	}
}

func (s *testCluster) patch(t *testing.T, o client.Object, body string, opts ...client.PatchOption) {
	t.Helper()
	// This must not call t.Fatal, because interceptors call it from the proxy's goroutines.
	if err := s.Client.Patch(t.Context(), o, client.RawPatch(types.MergePatchType, []byte(body)), opts...); err != nil {
		t.Error(err)
	}
}

// get fills in o, of which only the name need be set.
func get[T client.Object](t *testing.T, s *testCluster, o T) T {
	t.Helper()
	must(t, s.Client.Get(t.Context(), client.ObjectKeyFromObject(o), o))
	return o
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func names(nodes []corev1.Node) []string {
	var all []string
	for _, node := range nodes {
		all = append(all, node.Name)
	}
	return all
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(),
		100*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) { return holds(), nil })
	if err != nil {
		t.Fatalf("waiting until %s: %v", what, err)
	}
}

// afterTest returns a context for a cleanup, which runs when the test's own has ended.
func afterTest(t *testing.T) context.Context { return context.WithoutCancel(t.Context()) }
