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

// ExcludeBlockedByVolumes implements `volumes: Stay`. It finds the workloads whose volumes cannot be used on the pool's nodes, and
// returns them together with a copy of the instance that does not change their placement. If such a workload also has a replica
// whose volume cannot be used on any worker, the workload still gets the pool's tolerations, so that this replica has a node.
func ExcludeBlockedByVolumes(ph *draft.Phase, in component.Instance, target component.Target, poolNodes []*corev1.Node) (component.Instance, []cluster.Ref) {
	workers := lists.Filter(target.OtherNodes, func(n *corev1.Node) bool {
		return !cluster.HasInfraLabel(n) && !slices.ContainsFunc(n.Spec.Taints, cluster.IsBlockingTaint)
	})
	var fields []component.PlacementField
	var staying []cluster.Ref
	for _, field := range in.PlacementFields {
		w, blocked := lists.Find(field.ExistingWorkloads(ph.Cluster), func(w cluster.Workload) bool {
			return forecast.IsBlockedByVolumes(ph.Cluster, w, poolNodes)
		})
		if !blocked {
			fields = append(fields, field)
			continue
		}
		staying = append(staying, w.Ref())
		ph.Note("%s stays where it is, because its volumes cannot be used on the infra nodes and the layout has `volumes: Stay`.", w.Ref())
		if forecast.IsBlockedByVolumes(ph.Cluster, w, workers) {
			field.Selector = edit.Field{}
			fields = append(fields, field)
		}
	}
	in.PlacementFields = fields
	return in, staying
}

// SuggestVolumePolicies adds the layout's `volumes` setting as an alternative fix to the findings on workloads whose volumes cannot
// be used on the pool's nodes.
func SuggestVolumePolicies(ph *draft.Phase, poolNodes []*corev1.Node) {
	for i, f := range ph.Findings {
		if w, ok := ph.Cluster.Workload(f.Object); ok && f.Rule == audit.PlacementUnschedulable.Name && forecast.IsBlockedByVolumes(ph.Cluster, w, poolNodes) {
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

// ForecastRecreation removes from the simulation the claims that will be deleted, or are being deleted. Call it before Roll.
func ForecastRecreation(ph *draft.Phase, rollouts []component.Rollout, poolNodes []*corev1.Node) []VolumeRecreation {
	return lists.Map(rollouts, func(r component.Rollout) VolumeRecreation {
		v := VolumeRecreation{rollout: r, replicas: forecast.ReplicasOn(ph.Cluster, r.Current, poolNodes)}
		for i, replica := range v.replicas {
			for _, claim := range replica.Claims {
				if replica.BlockedByVolumes || v.mayLoseItsNode(i) {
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

// mayLoseItsNode reports whether replica i could find every node that its volume allows taken. The replicas before it in the
// rollout get new volumes, and so may be scheduled on any node of the pool.
func (v VolumeRecreation) mayLoseItsNode(i int) bool {
	getsNewVolume := func(r forecast.Replica) bool { return r.BlockedByVolumes || r.NeedsVolume && !r.RunsOnUsableNode() }
	competitors := lists.Count(v.replicas[:i], getsNewVolume)
	r := v.replicas[i]
	return len(r.Claims) > 0 && !r.BlockedByVolumes && !r.RunsOnUsableNode() && len(r.Nodes) <= competitors
}

// AddSteps adds the deletions of the claims, and the evictions that make the StatefulSet create them again. Call it after
// PlanRollouts.
func (v VolumeRecreation) AddSteps(ph *draft.Phase) {
	for i, r := range v.replicas {
		if !r.BlockedByVolumes && !v.mayLoseItsNode(i) {
			// An earlier pass may have deleted the claim and not the pod. The pod must be evicted too: it keeps its Unschedulable
			// condition, and older StatefulSet controllers create a claim only when they create its pod.
			if r.NeedsVolume && v.isPending(r) && outlivedClaim(ph.Cluster, r.Pod) {
				v.addEviction(ph, r, "")
			}
			continue
		}
		v.checkNewVolume(ph)
		for _, claim := range r.Claims {
			message := fmt.Sprintf("The claim is deleted, and %s starts on the infra nodes with an empty volume. Its history is lost.", r.Name)
			if !r.BlockedByVolumes {
				message = fmt.Sprintf("The claim is deleted, and %s loses its history, if the replica that moves first takes "+
					"the only infra node that can use this volume.", r.Name)
			}
			ph.Report(rule.MonitoringVolumeRecreated.On(cluster.RefOf(claim), message,
				finding.Advice("Check that you can do without this data, or set `components.monitoring.volumes` to `Stay` in the layout.")))
			ph.Delete(cluster.PersistentVolumeClaims, claim, "so that "+r.Name+" gets a new volume on the infra nodes")
			ph.Steps[len(ph.Steps)-1].WaitReason = v.whyDeletionWaits(ph.Cluster, i)
		}
		v.addEviction(ph, r, "its claim is not deleted yet")
	}
}

func (v VolumeRecreation) addEviction(ph *draft.Phase, r forecast.Replica, waitReason string) {
	if r.Pod != nil {
		step := ph.NewStep(plan.Evict, cluster.Pods, r.Pod, "once it is Pending, so that it gets a new claim")
		step.Workload = v.rollout.Current.Ref()
		step.WaitReason = waitReason
		ph.Steps = append(ph.Steps, step)
	}
}

// isPending reports whether a replica's pod has the new placement, and the scheduler has found no node for it.
func (v VolumeRecreation) isPending(r forecast.Replica) bool {
	return r.Pod != nil && !cluster.Terminating(r.Pod) && !v.rollout.Restarts && v.rollout.PodUpdated(r.Pod) &&
		r.Pod.Spec.NodeName == "" && cluster.UnschedulableMessage(r.Pod) != ""
}

// outlivedClaim reports whether one of the pod's claims has been deleted since the pod was created.
func outlivedClaim(s *cluster.Snapshot, pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
		if volume.PersistentVolumeClaim == nil {
			return false
		}
		claim := s.Get(cluster.PersistentVolumeClaims.Ref(pod.Namespace, volume.PersistentVolumeClaim.ClaimName))
		return claim == nil || claim.GetCreationTimestamp().After(pod.CreationTimestamp.Time)
	})
}

// whyDeletionWaits says why the claims of replica i must not be deleted yet, or returns "".
func (v VolumeRecreation) whyDeletionWaits(s *cluster.Snapshot, i int) string {
	r := v.replicas[i]
	switch {
	case !r.BlockedByVolumes:
		return "its volume can still be used on the infra nodes"
	case r.Pod != nil && health.IsOnDownNode(s, r.Pod):
		return fmt.Sprintf("pod %s is on node %s, which is not Ready", r.Name, r.Pod.Spec.NodeName)
	case !v.isPending(r):
		return fmt.Sprintf("the rollout has not reached pod %s yet", r.Name)
	}
	// Wait until the other replicas are Ready. But if all are Pending on their old volumes, as after a move by hand, none would
	// ever become Ready. There is then no service to keep up, so the first replica that needs a new volume does not wait.
	for j, other := range v.replicas {
		if j == i || other.Pod != nil && health.IsServing(s, other.Pod) {
			continue
		}
		isRecreatedFirst := j < i && other.BlockedByVolumes
		if isRecreatedFirst || other.NeedsVolume || !v.isPending(other) {
			return fmt.Sprintf("pod %s is not Ready", other.Name)
		}
	}
	return ""
}

// checkNewVolume blocks the plan unless the forecast is certain that new volumes can be provisioned for the pool's nodes.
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
