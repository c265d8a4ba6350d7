// Package scenario generates small random clusters, and changes to them, for testing the forecast.
package scenario

import (
	"fmt"
	"math/rand/v2"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Label marks the nodes of a scenario. The scenario's namespace selects only the nodes with its own value of the label, so
// that several scenarios can run on one real cluster.
const Label = "example.com/scenario"

// Scenario is a cluster and a sequence of changes to it.
type Scenario struct {
	// Name is also the name of the scenario's only namespace.
	Name string
	Seed uint64
	// Objects are in an order in which they can be created.
	Objects []cluster.Object
	// NewNodes join first, and get pods of the DaemonSets. The DaemonSets are also in Objects.
	NewNodes   []NewNode
	DaemonSets []*appsv1.DaemonSet
	// DaemonSetUpdate, if set, is one of the DaemonSets with a new template. It is rolled out after the nodes join.
	DaemonSetUpdate *appsv1.DaemonSet
	// Steps run in order, until one leaves a pod Pending.
	Steps []Step

	namespace *corev1.Namespace
}

// Step changes some workloads at the same time.
type Step struct {
	// Evict means that the running pods are all evicted at once. Otherwise the workloads are rolled out.
	Evict   bool
	Changes []Change
}

// Change replaces a Deployment's or StatefulSet's pods.
type Change struct {
	// Workload has the template for the new pods.
	Workload cluster.Workload
	// Running are the pods to replace.
	Running []*corev1.Pod
}

// Snapshot returns the cluster before the first step.
func (s Scenario) Snapshot() *cluster.Snapshot {
	coverage := cluster.Coverage{}
	for _, kind := range cluster.CoreKinds() {
		coverage[kind.GroupKind()] = cluster.KindCoverage{Complete: true}
	}
	return cluster.New(cluster.Origin{Coverage: coverage}, s.Objects...)
}

// Nodes returns the existing nodes, followed by the new nodes.
func (s Scenario) Nodes() []*corev1.Node {
	var nodes []*corev1.Node
	for _, o := range s.Objects {
		if n, ok := o.(*corev1.Node); ok {
			nodes = append(nodes, n)
		}
	}
	for _, n := range s.NewNodes {
		nodes = append(nodes, n.Node)
	}
	return nodes
}

// Workloads returns the workload of each change.
func (s Step) Workloads() []cluster.Workload {
	return lists.Map(s.Changes, func(c Change) cluster.Workload { return c.Workload })
}

// Running returns the pods that the step replaces.
func (s Step) Running() []*corev1.Pod {
	return lists.FlatMap(s.Changes, func(c Change) []*corev1.Pod { return c.Running })
}

type generator struct {
	*rand.Rand
	Scenario
	nodes []*corev1.Node
	zones []string
	// apps are the values of appLabel so far.
	apps []string
	// usedPorts has "node:port" for each host port in use.
	usedPorts sets.Set[string]
	// usedNodes names the nodes that have a pod or a local volume.
	usedNodes sets.Set[string]
}

const (
	appLabel  = "app"
	poolLabel = "example.com/pool"
	diskLabel = "example.com/disk"
	poolTaint = "example.com/reserved"
)

// New returns the scenario for a seed. It has three to seven nodes, and one to four workloads to move.
func New(seed uint64) Scenario {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), Scenario: Scenario{Name: fmt.Sprintf("case-%d", seed), Seed: seed}}
	g.apps = []string{"cache", "database"}
	g.usedPorts = sets.New[string]()
	g.usedNodes = sets.New[string]()
	g.addNamespace()
	g.zones = []string{"a", "b", "c"}[:oneOf(g, 1, 2, 3, 3)]
	infraNodes := g.between(2, 4)
	workers := g.between(1, 3)
	for i := range infraNodes + workers {
		g.addNode(i, i < infraNodes)
	}
	// The pods to evict are added first, so that addRunning never removes their host ports. They must match their template.
	if g.chance(25) {
		g.Steps = append(g.Steps, Step{Evict: true, Changes: []Change{g.eviction()}})
	}
	for _, n := range g.nodes {
		if g.chance(50) {
			g.addUnmovedPod(n)
		}
	}
	for i := range oneOf(g, 1, 1, 2, 2, 3) {
		if i == 0 || g.chance(40) {
			g.Steps = append(g.Steps, Step{})
		}
		step := &g.Steps[len(g.Steps)-1]
		step.Changes = append(step.Changes, g.rollout(fmt.Sprintf("app%d", i)))
	}
	g.addNewNodes()
	return g.Scenario
}

// chance returns true with a probability that is given in percent.
func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

// between returns a number from low to high, inclusive.
func (g *generator) between(low, high int) int { return low + g.IntN(high-low+1) }

// oneOf picks one of the values. Repeating a value makes it more likely.
func oneOf[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func (g *generator) add(kind cluster.Kind, o cluster.Object) {
	o.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
	if kind.Namespaced {
		o.SetNamespace(g.Name)
	}
	g.Objects = append(g.Objects, o)
}

// rackLabel is a topology key that no other scenario's nodes have.
func (g *generator) rackLabel() string { return "example.com/rack-of-" + g.Name }

func (g *generator) addNamespace() {
	annotations := map[string]string{cluster.UpstreamSelectorAnnotation: Label + "=" + g.Name}
	switch n := g.IntN(100); {
	case n < 8:
		annotations[cluster.UpstreamSelectorAnnotation] += "," + diskLabel + "=ssd"
	case n < 16:
		annotations[cluster.DefaultTolerationsAnnotation] = fmt.Sprintf(`[{"key": %q, "operator": "Exists"}]`, poolTaint)
	case n < 20:
		annotations[cluster.TolerationsAllowedAnnotation] = fmt.Sprintf(`[{"key": %q, "operator": "Exists"},
			{"key": %q, "operator": "Exists"}, {"key": %q, "operator": "Exists"}, {"key": %q, "value": "infra"}]`,
			corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeMemoryPressure, poolTaint)
	}
	g.namespace = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: g.Name, Annotations: annotations}}
	g.add(cluster.Namespaces, g.namespace)
}

func (g *generator) addNode(i int, infra bool) {
	name := fmt.Sprintf("%s-node%d", g.Name, i)
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
		Label: g.Name, corev1.LabelHostname: name, poolLabel: "worker",
		diskLabel: oneOf(g, "ssd", "ssd", "ssd", "hdd"), g.rackLabel(): oneOf(g, "r1", "r2"),
	}}}
	if g.chance(96) {
		n.Labels[corev1.LabelTopologyZone] = g.zones[i%len(g.zones)]
	}
	taint := func(key, value string, effect corev1.TaintEffect) {
		n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: effect})
	}
	if infra {
		n.Labels[poolLabel] = "infra"
		taint(poolTaint, "infra", oneOf(g, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoSchedule,
			corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule))
	}
	if g.chance(4) {
		taint("example.com/other", "", corev1.TaintEffectNoSchedule)
	}
	if g.chance(4) {
		n.Spec.Unschedulable = true
		taint(corev1.TaintNodeUnschedulable, "", corev1.TaintEffectNoSchedule)
	}
	n.Status.Capacity = resourceList(oneOf(g, 2000, 4000, 4000, 8000), oneOf(g, 4096, 8192, 16384))
	n.Status.Capacity[corev1.ResourcePods] = resource.MustParse(oneOf(g, "3", "110", "110", "110", "110", "110", "110", "110"))
	n.Status.Allocatable = n.Status.Capacity
	g.nodes = append(g.nodes, n)
	g.add(cluster.Nodes, n)
}

func resourceList(millicores, mebibytes int) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(int64(millicores), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(int64(mebibytes)<<20, resource.BinarySI),
	}
}

// addUnmovedPod adds a pod that never moves. It uses resources, and may have a host port or anti-affinity to a workload.
func (g *generator) addUnmovedPod(n *corev1.Node) {
	app := oneOf(g, "cache", "database")
	container := corev1.Container{Name: "main", Image: "example.com/main"}
	container.Resources.Requests = resourceList(oneOf(g, 100, 500, 1000, 1500), oneOf(g, 256, 1024, 3072))
	if g.chance(20) {
		container.Ports = []corev1.ContainerPort{g.port()}
	}
	p := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "resident-" + n.Name, Labels: map[string]string{appLabel: app}},
		Spec:       corev1.PodSpec{NodeName: n.Name, Containers: []corev1.Container{container}},
	}
	if g.chance(10) {
		p.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{g.term(oneOf(g, "app0", "app1"))},
		}}
	}
	g.addRunning(p)
}

// addRunning adds a bound pod. If another pod on the node has the same host port, the new pod loses its port. A kubelet
// would not run both pods, and the scheduler would consider the port free as soon as either pod was deleted.
func (g *generator) addRunning(p *corev1.Pod) {
	if main := &p.Spec.Containers[0]; len(main.Ports) > 0 {
		port := fmt.Sprintf("%s:%d", p.Spec.NodeName, main.Ports[0].ContainerPort)
		if g.usedPorts.Has(port) {
			main.Ports = nil
		}
		g.usedPorts.Insert(port)
	}
	g.usedNodes.Insert(p.Spec.NodeName)
	g.add(cluster.Pods, p)
}
