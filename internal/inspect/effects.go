package inspect

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/result"
)

// whileRestarting says what the users of a component notice while its pods are replaced one after another.
var whileRestarting = map[string]string{
	"router":     "Routes keep answering, but open connections to a router that stops are closed.",
	"registry":   "A push or pull that is under way may have to be retried.",
	"monitoring": "A Prometheus replica collects no metrics while it restarts.",
}

// effects says what users will notice while a plan is carried out: for the nodes, for each component, and for the applications.
func effects(p *plan.Plan, instances []component.Instance) []result.Effect {
	all := nodeEffects(p)
	evictions := lists.Filter(p.Steps(), func(step plan.Step) bool { return step.Action == plan.Evict })
	for _, in := range lists.Filter(instances, func(in component.Instance) bool { return in.Object != nil }) {
		isOwn := func(step plan.Step) bool {
			return slices.ContainsFunc(in.Workloads(p.Before), func(w cluster.Workload) bool { return w.Ref() == step.Workload })
		}
		if effect, isNoticed := componentEffect(p, in, lists.Filter(evictions, isOwn)); isNoticed {
			all = append(all, effect)
		}
		evictions = slices.DeleteFunc(evictions, isOwn)
	}
	if len(evictions) > 0 {
		all = append(all, applicationEffect(p, evictions))
	}
	return all
}

func nodeEffects(p *plan.Plan) (all []result.Effect) {
	replaced := lists.Count(p.Phases, func(ph plan.Phase) bool { return ph.Task == plan.AddReplacement })
	var sentences []string
	if replaced > 0 {
		sentences = append(sentences, fmt.Sprintf("%s %s replaced, one at a time. Each is drained only after its replacement is Ready.",
			phrase.Count(replaced, "node"), phrase.Plural(replaced, "is", "are")))
	}
	if removed := len(p.Removes) - replaced; removed > 0 {
		sentences = append(sentences, fmt.Sprintf("%s %s drained and removed, one at a time.", phrase.Count(removed, "node"), phrase.Plural(removed, "is", "are")))
	}
	if rebooted := objectsOf(p, rule.NodeReboot); len(rebooted) > 0 {
		sentences = append(sentences, fmt.Sprintf("The Machine Config Operator drains and reboots %s.", phrase.ShortList(rebooted)))
	}
	if len(sentences) > 0 {
		all = append(all, result.Effect{Subject: "nodes", Impact: result.Restart, Summary: strings.Join(sentences, " ")})
	}
	if slices.ContainsFunc(p.Steps(), func(step plan.Step) bool { return step.Object.GroupKind() == cluster.Schedulers.GroupKind() }) {
		all = append(all, result.Effect{Subject: "API servers", Impact: result.Restart, Summary: "They restart one at a time, for the default node selector."})
	}
	return all
}

// componentEffect returns what users notice of one component. evictions are the plan's evictions of its pods.
func componentEffect(p *plan.Plan, in component.Instance, evictions []plan.Step) (effect result.Effect, isNoticed bool) {
	isMoved := slices.ContainsFunc(p.Phases, func(ph plan.Phase) bool {
		return ph.Task == plan.PlaceComponent && ph.Target == in.Name && len(ph.Steps) > 0
	})
	effect = result.Effect{Subject: in.Name, Impact: result.Restart}
	workloads := lists.Filter(in.Workloads(p.Before), func(w cluster.Workload) bool {
		return w.Ref().Kind != cluster.CronJobs.Kind && (w.Replicas > 0 || in.Agent) &&
			(isMoved || slices.ContainsFunc(evictions, func(step plan.Step) bool { return step.Workload == w.Ref() }))
	})
	switch {
	case len(workloads) == 0 && isMoved && p.Before.WhyIncomplete(cluster.Deployments, "") != "":
		effect.Impact = result.ImpactUnknown
		effect.Summary = "Its workloads were not seen, so the effect of its move is not known."
		return effect, true
	case len(workloads) == 0:
		return effect, false
	case in.Agent:
		effect.Summary = "Its pods restart node by node, and start on the infra nodes too."
		return effect, true
	}
	// A Deployment's rolling update may start a new pod before it stops the old one. An eviction and a StatefulSet's update always
	// stop the old pod first.
	down := lists.Filter(workloads, func(w cluster.Workload) bool {
		if d, ok := w.Object.(*appsv1.Deployment); ok && isMoved {
			return forecast.MayStopAllPods(d, w.Replicas)
		}
		return w.Replicas == 1
	})
	sentences := []string{"Its pods restart on other nodes, while others keep serving.", whileRestarting[in.Component()]}
	if len(down) > 0 {
		names := lists.Map(down, func(w cluster.Workload) string { return w.Ref().Name })
		sentences = []string{fmt.Sprintf("Its pods restart on other nodes. %s %s unavailable until a new pod is Ready.",
			phrase.ShortList(names), phrase.Plural(len(names), "is", "are"))}
		effect.Impact = result.Interruption
		if in.Disruption.ServesTraffic {
			effect.Impact = result.Outage
		}
	}
	if slices.ContainsFunc(p.Forecast, func(r forecast.Result) bool {
		return !r.Fits() && slices.ContainsFunc(workloads, func(w cluster.Workload) bool { return w.Ref() == r.Workload })
	}) {
		effect.Impact = result.ImpactUnknown
		sentences = []string{"Not all of its pods are certain to be scheduled, so it may be degraded or down."}
	}
	for _, f := range p.Findings {
		isOwn := f.Component == in.Name || slices.ContainsFunc(workloads, func(w cluster.Workload) bool { return w.Ref() == f.Object })
		if isOwn && isDataLoss(f) {
			verb := "loses"
			if f.Rule == rule.EmptyDirDiscarded.Name {
				verb = "may lose"
			}
			effect.Impact = result.DataLoss
			sentences = lists.AppendUnique(sentences, fmt.Sprintf("It %s data: see %s.", verb, f.Rule))
		}
	}
	effect.Summary = strings.TrimSpace(strings.Join(sentences, " "))
	return effect, true
}

func applicationEffect(p *plan.Plan, evictions []plan.Step) result.Effect {
	workloads := lists.AppendUnique(nil, lists.Map(evictions, func(step plan.Step) string { return step.Workload.Path() })...)
	effect := result.Effect{Subject: "other workloads", Impact: result.Restart, Summary: fmt.Sprintf("%s of %s %s evicted, within any PodDisruptionBudgets.",
		phrase.Count(len(evictions), "pod"), phrase.ShortList(workloads), phrase.Plural(len(evictions), "is", "are"))}
	if down := objectsOf(p, rule.OnlyReplicaEvicted); len(down) > 0 {
		effect.Impact = result.Outage
		effect.Summary += fmt.Sprintf(" %s %s down until a new pod is Ready.", phrase.ShortList(down), phrase.Plural(len(down), "is", "are"))
	}
	if losing := lists.Filter(objectsOf(p, rule.PodDataLoss), func(path string) bool { return slices.Contains(workloads, path) }); len(losing) > 0 {
		effect.Impact = result.DataLoss
		effect.Summary += fmt.Sprintf(" Data in the pods of %s is lost.", phrase.ShortList(losing))
	}
	return effect
}

// objectsOf names the objects on which a rule has a finding.
func objectsOf(p *plan.Plan, r finding.Rule) []string {
	return lists.Map(lists.Filter(p.Findings, func(f plan.Finding) bool { return f.Rule == r.Name }), func(f plan.Finding) string { return f.Object.Path() })
}
