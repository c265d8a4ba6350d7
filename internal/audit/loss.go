package audit

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
)

// failureDomain returns the node or the zone that a node belongs to, or "" if that is not known.
type failureDomain func(*corev1.Node) string

// lossForecast works out what the loss of one node, or of one zone, does to the components.
type lossForecast struct {
	s        *cluster.Snapshot
	domainOf failureDomain
	// workloads are those of all components, whose replacement pods compete for the remaining nodes.
	workloads []cluster.Workload
	// results holds the simulation of each lost domain, because several workloads often share a node.
	results map[string][]forecast.Result
}

// forecastSurvival returns the Survival of each component instance that is not an agent, sorted by name.
func forecastSurvival(ctx *auditContext) []Survival {
	components := lists.Filter(ctx.instances, func(in instance) bool { return !in.Agent })
	workloads := lists.FlatMap(components, func(in instance) []cluster.Workload { return replicatedWorkloads(ctx.Snapshot, in) })
	nodeLoss := lossForecast{ctx.Snapshot, (*corev1.Node).GetName, workloads, map[string][]forecast.Result{}}
	zoneLoss := lossForecast{ctx.Snapshot, cluster.Zone, workloads, map[string][]forecast.Result{}}
	hasZones := len(cluster.Zones(ctx.nodes.all)) > 1 || ctx.WhyIncomplete(cluster.Nodes, "") != ""

	all := []Survival{}
	for _, in := range components {
		start := Loss{Outcome: NotApplicable, Reason: "the component has no long-running pods"}
		if reason := unreadPartOf(ctx, in); reason != "" {
			start = Loss{Outcome: OutcomeUnknown, Reason: reason}
		}
		s := Survival{in.Name, start, Loss{Outcome: NotApplicable, Reason: "the cluster has fewer than two zones"}}
		if hasZones {
			s.ZoneLoss = start
		}
		for _, w := range replicatedWorkloads(ctx.Snapshot, in) {
			if s.NodeLoss = worse(s.NodeLoss, nodeLoss.of(w)); hasZones {
				s.ZoneLoss = worse(s.ZoneLoss, zoneLoss.of(w))
			}
		}
		all = append(all, s)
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

// unreadPartOf says why the instance may have workloads that the Snapshot lacks, or returns "".
func unreadPartOf(ctx *auditContext, in instance) string {
	c := &check{auditContext: ctx}
	if c.requirePlacement(in) {
		c.requireWorkloads(in.PlacementFields...)
		// The catalog finds an add-on's workloads among those that were read.
		if entry, inCatalog := component.Lookup(in.Component()); inCatalog && entry.Operator == "" {
			c.requireIn(in.Ref().Namespace, cluster.Deployments)
			c.requireIn(in.Ref().Namespace, cluster.StatefulSets)
		}
	}
	return c.uncheckedReason()
}

// of returns the worst loss for one workload. Only the loss of a domain that has all the Ready pods can stop it.
func (f lossForecast) of(w cluster.Workload) Loss {
	ref := w.Ref()
	if reason := cmp.Or(f.s.WhyIncomplete(cluster.Nodes, ""), f.s.WhyIncomplete(cluster.Pods, ref.Namespace)); reason != "" {
		return Loss{OutcomeUnknown, "", ref, reason}
	}
	domains := sets.New[string]()
	for _, pod := range scheduledPods(f.s, ref) {
		if n := f.s.Node(pod.Spec.NodeName); n != nil && !health.IsDown(n) && cluster.PodReady(pod) {
			domains.Insert(f.domainOf(n))
		}
	}
	switch known := sets.List(domains.Clone().Delete("")); {
	case len(known) > 1:
		return Loss{Outcome: StaysUp, Reason: "each workload keeps a Ready pod"}
	case domains.Has(""):
		return Loss{OutcomeUnknown, "", ref, describeWorkload(ref) + " runs on a node that has no zone label"}
	case len(known) == 1:
		outcome, reason := f.afterLoss(w, known[0])
		return Loss{outcome, known[0], ref, describeWorkload(ref) + " would lose all its Ready pods, and " + reason}
	}
	// The workload is down already, so only the nodes that are down now count as lost.
	if outcome, reason := f.afterLoss(w, ""); outcome == StaysDown {
		return Loss{outcome, "", ref, describeWorkload(ref) + " has no Ready pod now, and " + reason}
	}
	return Loss{OutcomeUnknown, "", ref, describeWorkload(ref) + " has no Ready pod now"}
}

func describeWorkload(ref cluster.Ref) string { return ref.Kind + " " + ref.Name }

// afterLoss decides whether a workload that has no Ready pod outside the lost domain gets a new pod.
func (f lossForecast) afterLoss(w cluster.Workload, lost string) (Outcome, string) {
	ref, pods := w.Ref(), f.s.PodsOf(w.Ref())
	onLostNodes := lists.Filter(pods, func(pod *corev1.Pod) bool { return f.isLost(f.s.Node(pod.Spec.NodeName), lost) })
	outcome, reason := StaysDown, ""
	switch {
	case len(onLostNodes) > 0 && ref.Kind == cluster.StatefulSets.Kind:
		reason = "Kubernetes does not replace a StatefulSet's pod while its node is down"
	case len(onLostNodes) > 0 && every(onLostNodes, staysOnDeadNode):
		reason = "its pods tolerate an unreachable node without a time limit, so they are not replaced"
	default:
		outcome, reason = f.replacementOutcome(ref, lost)
	}
	if outcome == StaysDown && len(lists.Filter(scheduledPods(f.s, ref), func(p *corev1.Pod) bool { return !slices.Contains(onLostNodes, p) })) > 0 {
		return OutcomeUnknown, "its pods on other nodes are not Ready yet"
	}
	return outcome, reason
}

func (f lossForecast) replacementOutcome(workload cluster.Ref, lost string) (Outcome, string) {
	r, found := lists.Find(f.simulate(lost), func(r forecast.Result) bool { return r.Workload == workload })
	switch unseen := f.s.WhyIncomplete(cluster.Pods, ""); {
	case !found:
		return OutcomeUnknown, "it has no pod to replace"
	case r.Placed == 0 && !r.Uncertain:
		cause, _ := explainForecast(r)
		return StaysDown, "no replacement can be scheduled: " + cause
	case r.Uncertain || len(r.Notes) > 0:
		return OutcomeUnknown, "the forecast for its replacement is uncertain" + health.Detail(strings.Join(r.Notes, "; "))
	case unseen != "":
		return OutcomeUnknown, "the free resources for its replacement are not known" + health.Detail(unseen)
	}
	return Recovers, "a replacement can be scheduled on another node"
}

func (f lossForecast) isLost(n *corev1.Node, lost string) bool {
	return health.IsDown(n) || n != nil && lost != "" && f.domainOf(n) == lost
}

// simulate schedules the components' pods that need a node after the loss. The lost nodes stay in the cluster, as they do
// in a real failure, because they still count as domains of a topology spread constraint.
func (f lossForecast) simulate(lost string) []forecast.Result {
	if results, done := f.results[lost]; done {
		return results
	}
	var unreachable []cluster.Object
	for _, n := range f.s.NodesWhere(func(n *corev1.Node) bool { return f.isLost(n, lost) }) {
		down := *n
		down.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
		unreachable = append(unreachable, &down)
	}
	var evicted []*corev1.Pod
	for _, w := range f.workloads {
		evicted = append(evicted, lists.Filter(f.s.PodsOf(w.Ref()), func(pod *corev1.Pod) bool {
			replaced := w.Ref().Kind != cluster.StatefulSets.Kind && !staysOnDeadNode(pod) && f.isLost(f.s.Node(pod.Spec.NodeName), lost)
			return !cluster.Terminating(pod) && (replaced || pod.Spec.NodeName == "")
		})...)
	}
	f.results[lost] = forecast.New(f.s.With(unreachable...)).Evict(evicted...)
	return f.results[lost]
}

// staysOnDeadNode reports whether the taint of an unreachable node never evicts the pod. The first toleration that matches decides.
func staysOnDeadNode(pod *corev1.Pod) bool {
	taint := corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}
	t, found := lists.Find(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return cluster.Tolerates([]corev1.Toleration{t}, taint) })
	return found && t.TolerationSeconds == nil
}
