// Package disruption plans evictions and drains, and reports what is lost when pods are evicted or replaced.
package disruption

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// Evictor adds evictions to a plan. It remembers which pods the plan evicts or replaces, so that none is counted twice.
type Evictor struct {
	// Restarted holds the workloads whose pods a change of placement replaces.
	Restarted sets.Set[cluster.Ref]
	// StillPinned holds, by workload, the components that a revert leaves on the infra nodes because they have no undo record.
	StillPinned map[cluster.Ref]PinnedComponent

	snapshot   *cluster.Snapshot
	instances  []component.Instance
	classifier *subscription.Classifier
	evicted    map[cluster.Ref]*corev1.Pod
}

// NewEvictor returns an Evictor for a draft and the component instances of its cluster.
func NewEvictor(d *draft.Draft, instances []component.Instance) *Evictor {
	return &Evictor{
		Restarted:   sets.New[cluster.Ref](),
		StillPinned: map[cluster.Ref]PinnedComponent{},
		snapshot:    d.Cluster,
		instances:   instances,
		classifier:  subscription.NewClassifier(d.Cluster, d.Plan.Layout.ExemptWorkloads),
		evicted:     map[cluster.Ref]*corev1.Pod{},
	}
}

// Evict adds the steps that evict pods, and forecasts where their replacements run.
func (e *Evictor) Evict(ph *draft.Phase, pods []*corev1.Pod) {
	pods = e.AddEvictionSteps(ph, pods)
	for _, r := range ph.Sim.Evict(slices.DeleteFunc(pods, cluster.IsDaemon)...) {
		e.ReportForecast(ph, r)
	}
}

// AddEvictionSteps adds an eviction for each pod that is not terminating or evicted already, and returns those pods.
func (e *Evictor) AddEvictionSteps(ph *draft.Phase, pods []*corev1.Pod) []*corev1.Pod {
	pods = lists.Filter(pods, func(pod *corev1.Pod) bool { return !cluster.Terminating(pod) && e.evicted[cluster.RefOf(pod)] == nil })
	readyEvicted := map[cluster.Ref]int{}
	for _, pod := range pods {
		step := ph.NewStep(plan.Evict, cluster.Pods, pod, "from node "+pod.Spec.NodeName)
		if pod.Spec.NodeName == "" {
			step.Summary = "Pending, and blocking the rollout of its StatefulSet"
		}
		step.Workload = e.snapshot.Owner(pod)
		step.WaitReason = whyEvictionWaits(e.snapshot, pod, readyEvicted[step.Workload])
		if step.WaitReason == "" && health.IsServing(e.snapshot, pod) {
			readyEvicted[step.Workload]++
		}
		ph.Steps = append(ph.Steps, step)
		e.evicted[step.Object] = pod
		e.CheckEviction(ph, pod)
	}
	return pods
}

// whyEvictionWaits says why a pod must not be evicted yet, or returns "". Even without a PodDisruptionBudget, a workload of
// several replicas keeps one Ready pod, and a StatefulSet keeps its quorum. readyEvicted counts the workload's Ready pods that
// earlier steps evict.
func whyEvictionWaits(s *cluster.Snapshot, pod *corev1.Pod, readyEvicted int) string {
	if s.Get(cluster.RefOf(pod)) != cluster.Object(pod) {
		return "the pod does not exist yet" // The simulation created it.
	}
	owner := s.Owner(pod)
	replicas := desiredReplicas(s, owner)
	isServing := func(pod *corev1.Pod) bool { return health.IsServing(s, pod) }
	if replicas < 2 || cluster.IsDaemon(pod) || !isServing(pod) {
		return ""
	}
	readyAfterwards := lists.Count(cluster.ActivePods(s, owner), isServing) - readyEvicted - 1
	switch {
	case readyAfterwards < 1:
		return fmt.Sprintf("it is the last Ready pod of %s", owner)
	case owner.Kind == cluster.StatefulSets.Kind && replicas > 2 && readyAfterwards <= replicas/2:
		return fmt.Sprintf("without it, no majority of the pods of %s would be Ready", owner)
	}
	return ""
}

// desiredReplicas returns the replicas of a pod's owner. If the owner is not a known workload, it counts the owner's pods.
func desiredReplicas(s *cluster.Snapshot, owner cluster.Ref) int {
	if w, ok := s.Workload(owner); ok {
		return w.Replicas
	}
	return len(cluster.ActivePods(s, owner))
}

// CheckEviction reports the data and the service that are lost when a pod leaves its node.
func (e *Evictor) CheckEviction(ph *draft.Phase, pod *corev1.Pod) {
	if in, w, ok := e.ComponentOf(e.snapshot.Owner(pod)); ok {
		checkComponentData(ph, in, w)
		if w.Replicas == 1 && !health.IsOnDownNode(e.snapshot, pod) {
			checkDowntime(ph, in, w, "The only pod is evicted before a replacement starts.")
		}
		return
	}
	for _, pdb := range drain.ExhaustedPDBs(e.snapshot, pod) {
		ph.Note("%s allows no eviction at present. The run will wait for it, and never forces a pod out.", cluster.RefOf(pdb))
	}
	if !cluster.IsDaemon(pod) {
		isPlatform := e.classifier.Pod(pod).Class == subscription.Platform
		checkPodData(ph, pod, isPlatform)
		if !isPlatform {
			checkOnlyReplica(ph, pod)
		}
	}
}

// ComponentOf returns the component instance that a workload belongs to.
func (e *Evictor) ComponentOf(workload cluster.Ref) (component.Instance, cluster.Workload, bool) {
	if w, ok := e.snapshot.Workload(workload); ok {
		for _, in := range e.instances {
			if slices.ContainsFunc(in.PlacementFields, func(f component.PlacementField) bool { return slices.Contains(f.Workloads, w.Ref()) }) {
				return in, w, true
			}
		}
	}
	return component.Instance{}, cluster.Workload{}, false
}

// IsApplication reports whether a pod belongs to an application, and so makes its node billable.
func (e *Evictor) IsApplication(pod *corev1.Pod) bool {
	return !cluster.IsStatic(pod) && e.classifier.Pod(pod).Class == subscription.Application
}

// EvictsPodWithClaim reports whether a pod to be evicted has a PersistentVolumeClaim, which may limit where it can run.
func (e *Evictor) EvictsPodWithClaim() bool {
	for ref, pod := range e.evicted {
		if e.snapshot.Get(ref) != nil && len(claimsOfPod(&pod.Spec)) > 0 {
			return true
		}
	}
	return false
}

// ReportForecast adds the result for evicted pods to the forecast, and reports those that have nowhere to run.
func (e *Evictor) ReportForecast(ph *draft.Phase, r forecast.Result) {
	ph.AddForecast(r)
	if r.Placed < r.Pods {
		// The forecast would give the plan's own cordon as the reason, which does not tell the user what to change.
		if w, ok := ph.Predicted().Workload(r.Workload); ok && e.reportIfNoNodeLeft(ph, w, nodesNotDrained(ph.Draft)) {
			return
		}
	}
	if _, _, ok := e.ComponentOf(r.Workload); ok {
		ph.Report(audit.Unschedulable(r)...)
	} else if r.Placed < r.Pods {
		var reasons, fixes []string
		for _, reason := range r.Reasons {
			reasons = append(reasons, strings.TrimSuffix(reason.Message, "."))
			fixes = lists.AppendUnique(fixes, reason.Fix)
		}
		ph.Report(audit.NoWorkersLeft.On(r.Workload,
			fmt.Sprintf("%s would have nowhere to run: %s.", phrase.Count(r.Pods-r.Placed, "displaced pod"), strings.Join(reasons, "; ")),
			finding.Advice(strings.Join(fixes, "\n"))))
	}
}

// PodsDeletedGate passes once none of the pods exists, apart from those that are stuck on a node that is down.
func PodsDeletedGate(s *cluster.Snapshot, pods []*corev1.Pod) plan.Gate {
	pods = lists.Filter(pods, func(pod *corev1.Pod) bool { return !health.IsStuckTerminating(s, pod) })
	if len(pods) == 0 {
		return plan.Gate{}
	}
	first := cluster.RefOf(pods[0])
	return plan.PodsTerminating.Gate(finding.OC("describe", first), "%s still stopping, including %s", phrase.Count(len(pods), "pod"), first.Path())
}

// IsTerminatingRouter reports whether a pod is a router that is shutting down. It may serve its last connections for an
// hour, so no gate waits for it.
func (e *Evictor) IsTerminatingRouter(pod *corev1.Pod) bool {
	in, _, ok := e.ComponentOf(e.snapshot.Owner(pod))
	return ok && in.Component() == "router" && cluster.Terminating(pod)
}
