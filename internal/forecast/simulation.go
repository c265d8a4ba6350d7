package forecast

import (
	"cmp"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// MaxReplicas is the largest number of replicas that Roll simulates for one workload. Each simulated pod takes memory, and
// spec.replicas can be as high as two billion.
const MaxReplicas = 1000

// Simulation is a simulated cluster. It never changes the objects that it is given, and is not safe for concurrent use.
type Simulation struct {
	state      *clusterState
	workloads  workloadController
	daemonSets daemonSetController
}

// NewNode is a node that does not exist yet.
type NewNode struct {
	Node *corev1.Node
	// CSINode is optional.
	CSINode *storagev1.CSINode
	// TemplateNode optionally names an existing node whose static pods and CSI topology labels the new node gets.
	TemplateNode string
	// SizeUnknown skips the check of resource requests on the node, and makes the Results that use the node Uncertain.
	SizeUnknown bool
}

// New starts a simulation from a Snapshot.
func New(s *cluster.Snapshot) *Simulation {
	state := newClusterState(s)
	return &Simulation{
		state:      state,
		workloads:  workloadController{state: state, initial: s, templates: map[cluster.Ref]*corev1.PodTemplateSpec{}},
		daemonSets: daemonSetController{state},
	}
}

// AddNode adds a node, with the static and DaemonSet pods that would run on it.
func (sim *Simulation) AddNode(n NewNode) {
	state := sim.state
	obj := n.Node.DeepCopy()
	obj.SetGroupVersionKind(cluster.Nodes.GroupVersionKind)
	// The kubelet sets this label. Without it, anti-affinity by hostname would not apply to the node.
	metav1.SetMetaDataLabel(&obj.ObjectMeta, corev1.LabelHostname, obj.Name)
	templateNode := state.nodeByName[n.TemplateNode]
	if templateNode != nil {
		copyCSITopology(obj, templateNode.Node, cmp.Or(n.CSINode, state.csiNode(templateNode)))
	}
	state.objects = state.objects.With(obj)
	if csiNode := n.CSINode.DeepCopy(); csiNode != nil {
		csiNode.SetGroupVersionKind(cluster.CSINodes.GroupVersionKind)
		csiNode.Name = obj.Name
		state.objects = state.objects.With(csiNode)
	}
	added := state.setNode(obj)
	added.planned = true
	added.sizeUnknown = n.SizeUnknown
	if templateNode != nil {
		sim.daemonSets.copyPerNodePods(templateNode, added)
	}
	sim.daemonSets.syncAll(sim.daemonSets.list(), []*node{added})
}

// Update replaces or adds objects. It creates and deletes DaemonSet pods to match at once. Other pods stay on their nodes
// until Roll or Evict moves them.
func (sim *Simulation) Update(objects ...cluster.Object) {
	state := sim.state
	before := state.objects
	state.objects = before.With(objects...)
	var changedNodes []*node
	var affectedDaemonSets []*appsv1.DaemonSet
	for _, o := range objects {
		switch o := o.(type) {
		case *corev1.Node:
			changedNodes = append(changedNodes, state.setNode(o))
		case *corev1.Pod:
			state.history.reset()
			if p := state.findPod(o); p != nil {
				p.delete()
			}
			state.addExistingPod(o)
		case *appsv1.DaemonSet:
			sim.daemonSets.deleteOutdatedPods(before, o)
			affectedDaemonSets = lists.AppendUnique(affectedDaemonSets, o)
		case *corev1.Namespace:
			inNamespace := func(ds *appsv1.DaemonSet) bool { return ds.Namespace == o.Name }
			affectedDaemonSets = lists.AppendUnique(affectedDaemonSets, lists.Filter(sim.daemonSets.list(), inNamespace)...)
		case *configv1.Scheduler:
			affectedDaemonSets = lists.AppendUnique(affectedDaemonSets, sim.daemonSets.list()...)
		}
	}
	for _, n := range changedNodes {
		sim.daemonSets.deleteMisplacedPods(n)
	}
	sim.daemonSets.syncAll(sim.daemonSets.list(), changedNodes)
	sim.daemonSets.syncAll(affectedDaemonSets, state.nodes)
}

// DeleteClaim deletes a PersistentVolumeClaim. A StatefulSet creates it again for the next pod that needs it.
func (sim *Simulation) DeleteClaim(claim cluster.Ref) {
	sim.state.objects = sim.state.objects.Without(claim)
	sim.state.history.reset()
}

// RemoveNode removes a node and its pods. Pass those pods to Evict afterwards to schedule their replacements.
func (sim *Simulation) RemoveNode(name string) {
	if n := sim.state.nodeByName[name]; n != nil {
		sim.state.removeNode(n)
	}
}

// Roll rolls out the workloads' pod templates, all at the same time, and returns a Result for each workload.
//
// If a template's scheduling fields are unchanged, running pods stay on the nodes that it allows, and only missing pods
// are scheduled. Otherwise the workload's update strategy replaces all pods. A CronJob counts as one pod that must fit,
// and that releases its resources afterwards.
func (sim *Simulation) Roll(workloads ...cluster.Workload) []Result {
	results := make([]Result, len(workloads))
	// DaemonSets go first, because each of their pods can run on only one node.
	for i, w := range workloads {
		if ds, ok := w.Object.(*appsv1.DaemonSet); ok {
			sim.Update(ds)
			results[i] = sim.daemonSets.sync(ds, sim.state.nodes)
		}
	}
	var rollouts []*rollout
	var resultIndexes []int
	for i, w := range workloads {
		switch w.Object.(type) {
		case *appsv1.Deployment, *appsv1.StatefulSet:
			if w.Replicas > MaxReplicas {
				sim.workloads.storeTemplate(w)
				results[i] = Result{Workload: w.Ref(), Pods: w.Replicas, Reasons: []Reason{tooManyReplicas}}
			} else {
				rollouts = append(rollouts, sim.workloads.update(w))
				resultIndexes = append(resultIndexes, i)
			}
		}
	}
	for i, result := range runBatch(sim.state, rollouts...) {
		results[resultIndexes[i]] = result
	}
	for i, w := range workloads {
		if _, ok := w.Object.(*batchv1.CronJob); ok {
			results[i] = sim.runCronJob(w)
		}
	}
	return results
}

// runCronJob schedules one pod of a CronJob. It then deletes the pod, because a finished Job releases its resources.
func (sim *Simulation) runCronJob(w cluster.Workload) Result {
	sim.Update(w.Object)
	r, prototype := sim.workloads.newRollout(w.Ref(), w.Template)
	sim.workloads.addReplicas(r, prototype, 1)
	result := runBatch(sim.state, r)[0]
	sim.state.history.deletePods(r.newPods...)
	return result
}

// Evict deletes pods and schedules the replacements that their controllers would create. It returns one Result for each
// owner, in the order of the pods. A pod without a controller is not replaced. Static and deleted pods are skipped.
func (sim *Simulation) Evict(pods ...*corev1.Pod) []Result {
	var results []Result
	resultIndex := map[cluster.Ref]int{}
	evicted := map[cluster.Ref][]*pod{}
	previousNodes := bindings{}
	for _, obj := range pods {
		p := sim.state.findPod(obj)
		if p == nil || cluster.IsStatic(obj) {
			continue
		}
		previousNodes[p] = p.node
		sim.state.history.deletePods(p)
		owner := sim.state.objects.Owner(p.Pod)
		if owner == cluster.Pods.Ref(p.Namespace, p.Name) {
			// The pod has no controller that would replace it.
			continue
		}
		if len(evicted[owner]) == 0 {
			resultIndex[owner] = len(results)
			results = append(results, Result{Workload: owner})
		}
		evicted[owner] = append(evicted[owner], p)
	}

	var rollouts []*rollout
	for i := range results {
		owner := results[i].Workload
		if !cluster.IsDaemon(evicted[owner][0].Pod) {
			rollouts = append(rollouts, sim.workloads.replace(owner, evicted[owner])...)
			continue
		}
		for _, p := range evicted[owner] {
			if n := previousNodes[p]; n != nil {
				results[i].merge(sim.daemonSets.recreatePod(p, n))
			}
		}
	}
	for _, result := range runBatch(sim.state, rollouts...) {
		results[resultIndex[result.Workload]].merge(result)
	}
	return results
}

// Snapshot returns the predicted cluster. Placed pods are Running and Ready, other new pods are Pending, and deleted
// and terminating pods are absent.
func (sim *Simulation) Snapshot() *cluster.Snapshot {
	var deleted []cluster.Ref
	var created []cluster.Object
	for _, p := range sim.state.pods {
		switch {
		case p.simulated && !p.deleted:
			created = append(created, p.apiObject())
		case !p.simulated && p.deleted:
			// If Update has replaced this pod with another of the same name, the replacement must stay.
			if ref := cluster.Pods.Ref(p.Namespace, p.Name); sim.state.objects.Get(ref) == cluster.Object(p.Pod) {
				deleted = append(deleted, ref)
			}
		}
	}
	return sim.state.objects.Without(deleted...).With(created...)
}
