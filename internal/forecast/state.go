package forecast

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// clusterState holds the nodes and pods of the simulated cluster, as kube-scheduler's cache does.
type clusterState struct {
	// objects has the current version of every object except pods, whose current state is in the pod lists below.
	objects   *cluster.Snapshot
	resources resourceTable
	requests  requestsCache

	nodes      []*node
	nodeByName map[string]*node
	nextNodeID int

	// The pod lists include deleted pods.
	pods              []*pod
	podsByNamespace   map[string][]*pod
	podsWithHostPorts []*pod
	// podsWithAntiAffinity has the pods with required anti-affinity, by namespace. A pod whose terms can select pods in
	// other namespaces is listed under metav1.NamespaceAll.
	podsWithAntiAffinity map[string][]*pod
	// assumedPods were placed by earlier batches, oldest first. The real scheduler may choose other nodes for them.
	assumedPods []*pod
	history     history
	// volumeDemands records which new pods need an unclaimed PersistentVolume.
	volumeDemands []*volumeDemand
}

func newClusterState(snapshot *cluster.Snapshot) *clusterState {
	s := &clusterState{
		objects:              snapshot,
		resources:            resourceTable{cpu: corev1.ResourceCPU, memory: corev1.ResourceMemory, podCount: corev1.ResourcePods},
		nodeByName:           map[string]*node{},
		podsByNamespace:      map[string][]*pod{},
		podsWithAntiAffinity: map[string][]*pod{},
	}
	s.requests = requestsCache{table: &s.resources, byContainers: map[containersKey]quantities{}}
	for _, n := range snapshot.Nodes() {
		s.setNode(n)
	}
	for _, p := range cluster.List[*corev1.Pod](snapshot, cluster.Pods) {
		s.addExistingPod(p)
	}
	return s
}

// setNode adds a node, or updates the node of the same name.
func (s *clusterState) setNode(obj *corev1.Node) *node {
	s.history.reset()
	n := s.nodeByName[obj.Name]
	if n == nil {
		n = &node{id: s.nextNodeID}
		s.nextNodeID++
		s.nodes = append(s.nodes, n)
		s.nodeByName[obj.Name] = n
	}
	n.Node = obj
	n.taints = effectiveTaints(obj)
	n.allocatable = s.resources.sum(obj.Status.Allocatable)
	n.reportsNoAllocatable = len(obj.Status.Allocatable) == 0
	n.domains = nil
	return n
}

func (s *clusterState) removeNode(n *node) {
	s.history.reset()
	for _, p := range slices.Clone(n.pods) {
		p.delete()
		p.nodeRemoved = true
	}
	remains := func(other *node) bool { return other != n }
	for _, p := range s.assumedPods {
		p.candidates = lists.Filter(p.candidates, remains)
	}
	delete(s.nodeByName, n.Name)
	s.nodes = lists.Filter(s.nodes, remains)
	s.objects = s.objects.Without(cluster.Nodes.Ref("", n.Name), cluster.CSINodes.Ref("", n.Name))
}

func (s *clusterState) csiNode(n *node) *storagev1.CSINode {
	return cluster.Get[*storagev1.CSINode](s.objects, cluster.CSINodes, "", n.Name)
}

// addExistingPod adds a pod of the real cluster. A terminating pod counts as deleted.
func (s *clusterState) addExistingPod(obj *corev1.Pod) {
	if cluster.Finished(obj) {
		return
	}
	p := s.addPod(obj)
	p.deleted = cluster.Terminating(obj)
	if !p.deleted {
		p.bind(s.nodeByName[obj.Spec.NodeName])
	}
}

// createPod adds an unbound copy of a pod under a new name, as a controller would.
func (s *clusterState) createPod(prototype *corev1.Pod, name string) *pod {
	obj := *prototype
	obj.Name = name
	p := s.addPod(&obj)
	p.simulated = true
	return p
}

func (s *clusterState) addPod(obj *corev1.Pod) *pod {
	p := &pod{Pod: obj, requestsCache: &s.requests, hostPorts: hostPorts(&obj.Spec)}
	s.pods = append(s.pods, p)
	s.podsByNamespace[p.Namespace] = append(s.podsByNamespace[p.Namespace], p)
	if terms := podAntiAffinity(obj).RequiredDuringSchedulingIgnoredDuringExecution; len(terms) > 0 {
		scope := p.Namespace
		selectsNamespaces := func(t corev1.PodAffinityTerm) bool { return len(t.Namespaces) > 0 || t.NamespaceSelector != nil }
		if slices.ContainsFunc(terms, selectsNamespaces) {
			scope = metav1.NamespaceAll
		}
		s.podsWithAntiAffinity[scope] = append(s.podsWithAntiAffinity[scope], p)
	}
	if len(p.hostPorts) > 0 {
		s.podsWithHostPorts = append(s.podsWithHostPorts, p)
	}
	return p
}

// findPod returns the newest pod of this name, or nil. It skips deleted pods, except for a pod that was deleted with its
// node and has not been passed to Evict yet.
func (s *clusterState) findPod(obj *corev1.Pod) *pod {
	for _, p := range slices.Backward(s.podsByNamespace[obj.Namespace]) {
		if p.Name == obj.Name && (!p.deleted || p.nodeRemoved) {
			return p
		}
	}
	return nil
}

func (s *clusterState) podsOf(owner cluster.Ref) []*pod {
	return lists.Filter(s.podsByNamespace[owner.Namespace], func(p *pod) bool {
		if p.deleted {
			return false
		}
		ref := s.objects.Owner(p.Pod)
		return ref.Kind == owner.Kind && ref.Name == owner.Name
	})
}
