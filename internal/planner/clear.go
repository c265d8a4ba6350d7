package planner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
)

// planClear plans to evict the applications that do not tolerate the taints of their node. An application that tolerates them
// would only return, so it is left for the audit to report.
func planClear(d *draft.Draft, in *inputs) {
	ph := d.BeginPhase(plan.StageClear, plan.MainTask, "")
	var pods []*corev1.Pod
	for _, p := range in.layout.Pools {
		for _, n := range p.Members {
			taints := slices.DeleteFunc(slices.Clone(draft.Latest(d, n).Spec.Taints), isSealingTaint)
			for _, pod := range d.Cluster.PodsOn(n.Name) {
				if in.evictor.IsApplication(pod) && !toleratesAll(pod, taints) {
					pods = append(pods, pod)
				}
			}
		}
		if reason := d.WhyIncomplete("", cluster.Pods); reason != "" && in.layout.addsTaints(p) {
			d.MarkUnchecked(reason, rule.PodDataLoss, audit.NoWorkersLeft)
			d.Note("The input lacks the pods of some namespaces, so there may be more to evict than is shown.")
		}
	}
	evictWithFinalTaints(ph, in, pods)
	ph.Wait(disruption.PodsDeletedGate(ph.Cluster, pods))
}

// checkRemainingPods forecasts the pods that keep running on newly tainted nodes, but need a worker when they next restart.
// It evicts them in the simulation, so it must come after the last step.
func checkRemainingPods(d *draft.Draft, in *inputs, after *cluster.Snapshot) {
	ph := d.BeginPhase(plan.StageCheck, plan.MainTask, "")
	var pods []*corev1.Pod
	for _, p := range lists.Filter(in.layout.Pools, in.layout.addsTaints) {
		for _, member := range p.Members {
			n := after.Node(member.Name)
			if n == nil {
				continue
			}
			for _, pod := range after.PodsOn(n.Name) {
				_, hasWorkload := after.Workload(after.Owner(pod))
				if hasWorkload && !cluster.IsDaemon(pod) && !toleratesAll(pod, n.Spec.Taints) {
					pods = append(pods, pod)
				}
			}
		}
	}
	for _, r := range d.Sim.Evict(pods...) {
		if r.Placed < r.Pods && !in.evictor.Restarted.Has(r.Workload) {
			in.evictor.ReportForecast(ph, r)
		}
	}
}
