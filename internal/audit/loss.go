package audit

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
)

// failureDomain returns the node or the zone that a node belongs to, or "" if that is not known.
type failureDomain func(*corev1.Node) string

// lossForecast works out what the loss of one node, or of one zone, does to the components.
type lossForecast struct {
	snapshot *cluster.Snapshot
	domainOf failureDomain
	// workloads are the workloads of all components, because their replacement pods compete for the remaining nodes.
	workloads []cluster.Workload
	// results caches the simulation of each lost domain, because several workloads often share a node.
	results map[string][]forecast.Result
}

func newLossForecast(s *cluster.Snapshot, domainOf failureDomain, workloads []cluster.Workload) lossForecast {
	return lossForecast{snapshot: s, domainOf: domainOf, workloads: workloads, results: map[string][]forecast.Result{}}
}

// forecastSurvival returns the Survival of each component instance that is not an agent, sorted by name.
func forecastSurvival(ctx *auditContext) []Survival {
	components := lists.Filter(ctx.instances, func(in instance) bool { return !in.Agent })
	workloads := lists.FlatMap(components, func(in instance) []cluster.Workload { return replicatedWorkloads(ctx.Snapshot, in) })
	nodeLoss := newLossForecast(ctx.Snapshot, (*corev1.Node).GetName, workloads)
	zoneLoss := newLossForecast(ctx.Snapshot, cluster.Zone, workloads)
	mayHaveZones := len(cluster.Zones(ctx.nodes.all)) > 1 || ctx.WhyIncomplete(cluster.Nodes, "") != ""

	all := []Survival{}
	for _, in := range components {
		initial := Loss{Outcome: NotApplicable, Reason: "the component has no long-running pods"}
		if reason := whyWorkloadsIncomplete(ctx, in); reason != "" {
			initial = Loss{Outcome: OutcomeUnknown, Reason: reason}
		}
		survival := Survival{Component: in.Name, NodeLoss: initial, ZoneLoss: initial}
		if !mayHaveZones {
			survival.ZoneLoss = Loss{Outcome: NotApplicable, Reason: "the cluster has fewer than two zones"}
		}
		for _, w := range replicatedWorkloads(ctx.Snapshot, in) {
			survival.NodeLoss = worse(survival.NodeLoss, nodeLoss.worstFor(w))
			if mayHaveZones {
				survival.ZoneLoss = worse(survival.ZoneLoss, zoneLoss.worstFor(w))
			}
		}
		all = append(all, survival)
	}
	slices.SortStableFunc(all, func(a, b Survival) int { return cmp.Compare(a.Component, b.Component) })
	return all
}

// replicatedWorkloads returns the instance's Deployments and StatefulSets that should have pods.
func replicatedWorkloads(s *cluster.Snapshot, in instance) []cluster.Workload {
	return lists.Filter(in.Workloads(s), func(w cluster.Workload) bool {
		return w.Replicas > 0 && !isCronJob(w) && w.Ref().Kind != cluster.DaemonSets.Kind
	})
}

// whyWorkloadsIncomplete says why the instance may have workloads that the Snapshot lacks, or returns "".
func whyWorkloadsIncomplete(ctx *auditContext, in instance) string {
	c := &check{auditContext: ctx} // This check belongs to no rule, and only collects the reasons.
	if c.requirePlacement(in) {
		c.requireWorkloads(in.PlacementFields...)
		if in.isAddOn() {
			c.requireIn(in.Ref().Namespace, cluster.Deployments)
			c.requireIn(in.Ref().Namespace, cluster.StatefulSets)
		}
	}
	return c.whyUnchecked()
}

// worstFor returns the worst outcome for a workload, among the losses of each single domain. Only the loss of a domain that
// has all the workload's Ready pods can stop the workload.
func (f lossForecast) worstFor(w cluster.Workload) Loss {
	ref := w.Ref()
	unknown := func(reason string) Loss { return Loss{Outcome: OutcomeUnknown, Workload: ref, Reason: reason} }
	if reason := cmp.Or(f.snapshot.WhyIncomplete(cluster.Nodes, ""), f.snapshot.WhyIncomplete(cluster.Pods, ref.Namespace)); reason != "" {
		return unknown(reason)
	}
	readyDomains := sets.New[string]()
	for _, pod := range scheduledPods(f.snapshot, ref) {
		if n := f.snapshot.Node(pod.Spec.NodeName); n != nil && !health.IsDown(n) && cluster.PodReady(pod) {
			readyDomains.Insert(f.domainOf(n))
		}
	}
	name := ref.Kind + " " + ref.Name
	knownDomains := sets.List(readyDomains.Clone().Delete(""))
	switch {
	case len(knownDomains) > 1:
		return Loss{Outcome: StaysUp, Reason: "each workload keeps a Ready pod"}
	case readyDomains.Has(""):
		return unknown(name + " runs on a node that has no zone label")
	case len(knownDomains) == 1:
		outcome, reason := f.afterLoss(w, knownDomains[0])
		return Loss{Outcome: outcome, Worst: knownDomains[0], Workload: ref, Reason: name + " would lose all its Ready pods, and " + reason}
	}
	// The workload is down already, so only the nodes that are down now count as lost.
	if outcome, reason := f.afterLoss(w, ""); outcome == StaysDown {
		return Loss{Outcome: StaysDown, Workload: ref, Reason: name + " has no Ready pod now, and " + reason}
	}
	return unknown(name + " has no Ready pod now")
}

// afterLoss decides whether a workload that has no Ready pod outside the lost domain gets a new pod.
func (f lossForecast) afterLoss(w cluster.Workload, lostDomain string) (Outcome, string) {
	ref := w.Ref()
	onLostNodes := lists.Filter(f.snapshot.PodsOf(ref), func(pod *corev1.Pod) bool { return f.isLost(f.snapshot.Node(pod.Spec.NodeName), lostDomain) })
	outcome, reason := StaysDown, ""
	switch {
	case len(onLostNodes) > 0 && ref.Kind == cluster.StatefulSets.Kind:
		reason = "Kubernetes does not replace a StatefulSet's pod while its node is down"
	case len(onLostNodes) > 0 && every(onLostNodes, staysOnDeadNode):
		reason = "its pods tolerate an unreachable node without a time limit, so they are not replaced"
	default:
		outcome, reason = f.replacementOutcome(ref, lostDomain)
	}
	isOnSurvivingNode := func(pod *corev1.Pod) bool { return !slices.Contains(onLostNodes, pod) }
	if outcome == StaysDown && slices.ContainsFunc(scheduledPods(f.snapshot, ref), isOnSurvivingNode) {
		return OutcomeUnknown, "its pods on other nodes are not Ready yet"
	}
	return outcome, reason
}

func (f lossForecast) replacementOutcome(workload cluster.Ref, lostDomain string) (Outcome, string) {
	r, found := lists.Find(f.simulate(lostDomain), func(r forecast.Result) bool { return r.Workload == workload })
	switch whyPodsIncomplete := f.snapshot.WhyIncomplete(cluster.Pods, ""); {
	case !found:
		return OutcomeUnknown, "it has no pod to replace"
	case r.Placed == 0 && !r.Uncertain:
		cause, _ := explainForecast(r)
		return StaysDown, "no replacement can be scheduled: " + cause
	case r.Uncertain || len(r.Notes) > 0:
		return OutcomeUnknown, "the forecast for its replacement is uncertain" + health.InParentheses(strings.Join(r.Notes, "; "))
	case whyPodsIncomplete != "":
		return OutcomeUnknown, "the free resources for its replacement are not known" + health.InParentheses(whyPodsIncomplete)
	}
	return Recovers, "a replacement can be scheduled on another node"
}

// isLost reports whether a node, which may be nil, is already down or is in the lost domain. The domain "" has no nodes.
func (f lossForecast) isLost(n *corev1.Node, lostDomain string) bool {
	return health.IsDown(n) || n != nil && lostDomain != "" && f.domainOf(n) == lostDomain
}

// simulate schedules the components' pods that need a node after the loss. The lost nodes stay in the cluster, as they do
// in a real failure, because they still count as domains of a topology spread constraint.
func (f lossForecast) simulate(lostDomain string) []forecast.Result {
	if results, done := f.results[lostDomain]; done {
		return results
	}
	var unreachable []cluster.Object
	for _, n := range f.snapshot.NodesWhere(func(n *corev1.Node) bool { return f.isLost(n, lostDomain) }) {
		down := *n
		down.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
		unreachable = append(unreachable, &down)
	}
	var evicted []*corev1.Pod
	for _, w := range f.workloads {
		evicted = append(evicted, lists.Filter(f.snapshot.PodsOf(w.Ref()), func(pod *corev1.Pod) bool {
			replaced := w.Ref().Kind != cluster.StatefulSets.Kind && !staysOnDeadNode(pod) && f.isLost(f.snapshot.Node(pod.Spec.NodeName), lostDomain)
			return !cluster.Terminating(pod) && (replaced || pod.Spec.NodeName == "")
		})...)
	}
	f.results[lostDomain] = forecast.New(f.snapshot.With(unreachable...)).Evict(evicted...)
	return f.results[lostDomain]
}

// staysOnDeadNode reports whether the taint of an unreachable node never evicts the pod. The first toleration that matches decides.
func staysOnDeadNode(pod *corev1.Pod) bool {
	taint := corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}
	t, found := lists.Find(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return cluster.Tolerates([]corev1.Toleration{t}, taint) })
	return found && t.TolerationSeconds == nil
}
