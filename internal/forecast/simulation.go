package forecast

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
)

// Simulation is a what-if cluster. It never changes the objects that it is given, and is not safe for concurrent use.
type Simulation struct {
	// start has the templates that the running pods came from, unless rolled has a later one.
	start  *cluster.Snapshot
	rolled map[cluster.Ref]*corev1.PodTemplateSpec
	// objects is up to date but for its pods.
	objects *cluster.Snapshot

	nodes      []*node
	nodeByName map[string]*node
	// nodeIDs is the number of node ids given out.
	nodeIDs int

	pods        []*pod
	byNamespace map[string][]*pod
	// repellers have required anti-affinity. They are listed under their namespace if it reaches no other.
	repellers map[string][]*pod
	// listeners have host ports.
	listeners []*pod
	// floating are the pods that we placed and that the scheduler might have put elsewhere, oldest first.
	floating []*pod
	history  history

	resources resourceTable
}

const anyNamespace = metav1.NamespaceAll

// NewNode is a node that does not exist yet.
type NewNode struct {
	Node *corev1.Node
	// CSINode may be nil.
	CSINode *storagev1.CSINode
	// Like names a sibling whose static pods and CSI topology labels the node inherits. It may be "".
	TemplateNode string
	// SizeUnknown leaves room unchecked. Results that use the node are Uncertain, and say why.
	SizeUnknown bool
}

// New starts a simulation from a Snapshot.
func New(s *cluster.Snapshot) *Simulation {
	sim := &Simulation{
		start: s, objects: s, resources: newResourceTable(),
		rolled: map[cluster.Ref]*corev1.PodTemplateSpec{}, nodeByName: map[string]*node{},
		byNamespace: map[string][]*pod{}, repellers: map[string][]*pod{},
	}
	for _, n := range s.Nodes() {
		sim.setNode(n)
	}
	for _, p := range cluster.List[*corev1.Pod](s, cluster.Pods) {
		sim.observe(p)
	}
	return sim
}

// AddNode adds a node, with the static and DaemonSet pods that would run on it.
func (sim *Simulation) AddNode(n NewNode) {
	obj := n.Node.DeepCopy()
	obj.SetGroupVersionKind(cluster.Nodes.GroupVersionKind)
	// The kubelet sets this label, and anti-affinity by host would pass unchecked without it.
	metav1.SetMetaDataLabel(&obj.ObjectMeta, corev1.LabelHostname, obj.Name)
	sibling := sim.nodeByName[n.TemplateNode]
	if sibling != nil {
		sim.inheritTopology(obj, n.CSINode, sibling)
	}
	sim.objects = sim.objects.With(obj)
	if n.CSINode != nil {
		drivers := n.CSINode.DeepCopy()
		drivers.SetGroupVersionKind(cluster.CSINodes.GroupVersionKind)
		drivers.Name = obj.Name
		sim.objects = sim.objects.With(drivers)
	}
	added := sim.setNode(obj)
	added.planned, added.sizeUnknown = true, n.SizeUnknown
	if sibling != nil {
		sim.inheritPods(added, sibling)
	}
	sim.syncDaemons(sim.daemonSets(), []*node{added})
}

// Update replaces or adds objects. DaemonSet pods follow; other pods stay where they are until Roll or Evict moves them.
func (sim *Simulation) Update(objects ...cluster.Object) {
	before := sim.objects
	sim.objects = before.With(objects...)
	var nodes []*node
	var daemons []*appsv1.DaemonSet
	for _, o := range objects {
		switch o := o.(type) {
		case *corev1.Node:
			nodes = append(nodes, sim.setNode(o))
		case *corev1.Pod:
			sim.history.forget()
			if p := sim.find(o); p != nil {
				p.remove()
			}
			sim.observe(o)
		case *appsv1.DaemonSet:
			sim.retireDaemons(before, o)
			daemons = filter.AppendNew(daemons, o)
		case *corev1.Namespace:
			daemons = filter.AppendNew(daemons, filter.Where(sim.daemonSets(), func(ds *appsv1.DaemonSet) bool { return ds.Namespace == o.Name })...)
		case *configv1.Scheduler:
			daemons = filter.AppendNew(daemons, sim.daemonSets()...)
		}
	}
	for _, n := range nodes {
		sim.dropStrays(n)
	}
	sim.syncDaemons(sim.daemonSets(), nodes)
	sim.syncDaemons(daemons, sim.nodes)
}

// RemoveNode removes a node and its pods. Pass those pods to Evict afterwards to schedule their replacements.
func (sim *Simulation) RemoveNode(name string) {
	n := sim.nodeByName[name]
	if n == nil {
		return
	}
	sim.history.forget()
	for _, p := range slices.Clone(n.pods) {
		p.remove()
		p.lost = true
	}
	for _, p := range sim.floating {
		p.reach = filter.Where(p.reach, func(other *node) bool { return other != n })
	}
	delete(sim.nodeByName, name)
	sim.nodes = filter.Where(sim.nodes, func(other *node) bool { return other != n })
	sim.objects = sim.objects.Without(cluster.Nodes.Ref("", name), cluster.CSINodes.Ref("", name))
}

// Snapshot returns the predicted cluster. Placed pods are Running and Ready, unplaced ones are Pending, and removed and
// terminating ones are gone.
func (sim *Simulation) Snapshot() *cluster.Snapshot {
	var gone []cluster.Ref
	var made []cluster.Object
	for _, p := range sim.pods {
		switch {
		case p.made && !p.gone:
			made = append(made, p.predicted())
		case !p.made && p.gone:
			// Update may since have supplied another pod of the same name.
			if ref := cluster.Pods.Ref(p.Namespace, p.Name); sim.objects.Get(ref) == cluster.Object(p.Pod) {
				gone = append(gone, ref)
			}
		}
	}
	return sim.objects.Without(gone...).With(made...)
}
