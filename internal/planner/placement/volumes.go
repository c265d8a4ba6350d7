package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
)

// LeaveTied returns an instance without the node selectors of the workloads whose volumes keep them off the pool, and those
// workloads. One that has a replica which can run only in the pool still gets the tolerations.
func LeaveTied(ph *draft.Phase, in component.Instance, target component.Target, poolNodes []*corev1.Node) (component.Instance, []cluster.Ref) {
	workers := lists.Filter(target.Others, func(n *corev1.Node) bool {
		return !cluster.HasInfraLabel(n) && !slices.ContainsFunc(n.Spec.Taints, cluster.IsBlockingTaint)
	})
	var fields []component.PlacementField
	var staying []cluster.Ref
	for _, field := range in.PlacementFields {
		w, tied := lists.Find(field.ExistingWorkloads(ph.Cluster), func(w cluster.Workload) bool {
			return forecast.IsTiedOff(ph.Cluster, w, poolNodes)
		})
		if !tied {
			fields = append(fields, field)
			continue
		}
		staying = append(staying, w.Ref())
		ph.Note("%s stays where it is, because its volumes cannot be used on the infra nodes and the layout has `volumes: Stay`.", w.Ref())
		if forecast.IsTiedOff(ph.Cluster, w, workers) {
			field.Selector = edit.Field{}
			fields = append(fields, field)
		}
	}
	in.PlacementFields = fields
	return in, staying
}

// ExplainTied adds the volume policies to the findings on workloads whose volumes keep them off the pool.
func ExplainTied(ph *draft.Phase, poolNodes []*corev1.Node) {
	for i, f := range ph.Findings {
		if w, ok := ph.Cluster.Workload(f.Object); ok && f.Rule == audit.PlacementUnschedulable.Name && forecast.IsTiedOff(ph.Cluster, w, poolNodes) {
			ph.Findings[i] = f.WithFix(f.Fix.Or(finding.Advice("Set `components.monitoring.volumes` in the layout: `Stay` leaves this " +
				"workload where it is, and `Recreate` gives it new, empty volumes.")))
		}
	}
}

// VolumeRecreation plans new volumes for the replicas of one StatefulSet.
//
// The StatefulSet's own rollout keeps the service up. It replaces one pod, which stays Pending because of its volume, and it
// leaves the other replicas running until that pod is Ready. A claim is deleted only while its pod is Pending in this way.
type VolumeRecreation struct {
	rollout  component.Rollout
	replicas []forecast.Replica
}

// ForecastRecreation removes the claims that will be deleted from the simulation. It must precede Roll.
func ForecastRecreation(ph *draft.Phase, rollouts []component.Rollout, poolNodes []*corev1.Node) []VolumeRecreation {
	return lists.Map(rollouts, func(r component.Rollout) VolumeRecreation {
		v := VolumeRecreation{r, forecast.ReplicasOn(ph.Cluster, r.Current, poolNodes)}
		for i, replica := range v.replicas {
			for _, claim := range replica.Claims {
				if replica.Tied || v.mayLoseItsNode(i) {
					ph.Sim.DeleteClaim(cluster.RefOf(claim))
				}
			}
		}
		for _, name := range disruption.Claims(r.Current) {
			ref := cluster.PersistentVolumeClaims.Ref(r.Current.Ref().Namespace, name)
			if claim := ph.Cluster.Get(ref); claim != nil && claim.GetDeletionTimestamp() != nil {
				ph.Sim.DeleteClaim(ref)
			}
		}
		return v
	})
}

// mayLoseItsNode reports whether the replicas that move earlier, with new volumes, could take every node that replica i can use.
func (v VolumeRecreation) mayLoseItsNode(i int) bool {
	earlier := lists.Count(v.replicas[:i], func(r forecast.Replica) bool { return r.Tied || r.NeedsVolume && !r.RunsOnNodes() })
	r := v.replicas[i]
	return len(r.Claims) > 0 && !r.Tied && !r.RunsOnNodes() && len(r.Nodes) <= earlier
}

// AddSteps adds the deletions of the claims, and the evictions that make the StatefulSet create them again. It must follow Roll.
func (v VolumeRecreation) AddSteps(ph *draft.Phase) {
	for i, r := range v.replicas {
		if !r.Tied && !v.mayLoseItsNode(i) {
			// A pod that outlived its claim keeps its Unschedulable condition, and older controllers create a claim only with a pod.
			if r.NeedsVolume && v.isPending(r) && v.outlivedClaim(ph.Cluster, r) {
				v.addEviction(ph, r, "")
			}
			continue
		}
		v.checkNewVolume(ph)
		for _, claim := range r.Claims {
			message := fmt.Sprintf("The claim is deleted, and %s starts on the infra nodes with an empty volume. Its history is lost.", r.Name)
			if !r.Tied {
				message = fmt.Sprintf("The claim is deleted, and %s loses its history, if the replica that moves first takes "+
					"the only infra node that can use this volume.", r.Name)
			}
			ph.Report(rule.MonitoringVolumeRecreated.On(cluster.RefOf(claim), message,
				finding.Advice("Check that you can do without this data, or set `components.monitoring.volumes` to `Stay` in the layout.")))
			ph.Delete(cluster.PersistentVolumeClaims, claim, "so that "+r.Name+" gets a new volume on the infra nodes")
			ph.Steps[len(ph.Steps)-1].WaitReason = v.waitReason(ph.Cluster, i)
		}
		v.addEviction(ph, r, "its claim is not deleted yet")
	}
}

func (v VolumeRecreation) addEviction(ph *draft.Phase, r forecast.Replica, waitReason string) {
	if r.Pod != nil {
		step := ph.NewStep(plan.Evict, cluster.Pods, r.Pod, "once it is Pending, so that it gets a new claim")
		step.Workload, step.WaitReason = v.rollout.Current.Ref(), waitReason
		ph.Steps = append(ph.Steps, step)
	}
}

// isPending reports whether a replica's pod has the new placement, and the scheduler has found no node for it.
func (v VolumeRecreation) isPending(r forecast.Replica) bool {
	return r.Pod != nil && !cluster.Terminating(r.Pod) && !v.rollout.Restarts && v.rollout.PodUpdated(r.Pod) &&
		r.Pod.Spec.NodeName == "" && cluster.UnschedulableMessage(r.Pod) != ""
}

func (v VolumeRecreation) outlivedClaim(s *cluster.Snapshot, r forecast.Replica) bool {
	return slices.ContainsFunc(r.Pod.Spec.Volumes, func(volume corev1.Volume) bool {
		if volume.PersistentVolumeClaim == nil {
			return false
		}
		claim := s.Get(cluster.PersistentVolumeClaims.Ref(r.Pod.Namespace, volume.PersistentVolumeClaim.ClaimName))
		return claim == nil || claim.GetCreationTimestamp().After(r.Pod.CreationTimestamp.Time)
	})
}

// waitReason says why the claims of replica i must not be deleted yet, or returns "".
func (v VolumeRecreation) waitReason(s *cluster.Snapshot, i int) string {
	r := v.replicas[i]
	switch {
	case !r.Tied:
		return "its volume can still be used on the infra nodes"
	case r.Pod != nil && health.IsOnDownNode(s, r.Pod):
		return fmt.Sprintf("pod %s is on node %s, which is not Ready", r.Name, r.Pod.Spec.NodeName)
	case !v.isPending(r):
		return fmt.Sprintf("the rollout has not reached pod %s yet", r.Name)
	}
	// If every replica is Pending, as after a move by hand, there is no service to keep up, and the first one goes ahead.
	for j, other := range v.replicas {
		isServing := other.Pod != nil && health.IsServing(s, other.Pod)
		if j != i && !isServing && (j < i && other.Tied || other.NeedsVolume || !v.isPending(other)) {
			return fmt.Sprintf("pod %s is not Ready", other.Name)
		}
	}
	return ""
}

// checkNewVolume blocks the plan unless the forecast is certain that the new volumes can be had on the pool.
func (v VolumeRecreation) checkNewVolume(ph *draft.Phase) {
	ref := v.rollout.Current.Ref()
	result, _ := lists.Find(ph.Plan.Forecast, func(r forecast.Result) bool { return r.Workload == ref })
	reason := ph.WhyIncomplete("", cluster.StorageClasses, cluster.PersistentVolumes)
	if result.Uncertain && !result.SizeUnknown {
		reason = cmp.Or(reason, strings.Join(result.Notes, "; "), "that depends on which nodes the scheduler picks")
	}
	if reason != "" && result.Placed == result.Pods {
		ph.Refuse(ref, finding.Advice("Give the infra nodes more capacity and, for local storage, one free volume each for every workload. "+
			"Use a StorageClass with volumeBindingMode WaitForFirstConsumer."),
			"No claim is deleted, because it is not certain that the replicas can get new volumes on the infra nodes: %s", reason)
	}
}
