package forecast

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// rollout schedules the new pods of one pod template, and deletes the old pods that they replace.
type rollout struct {
	workload cluster.Ref
	// keptPods stay on their nodes, newPods are created, and oldPods are deleted as the strategy allows.
	keptPods, newPods, oldPods []*pod
	strategy                   updateStrategy
	// rejection is set if admission would refuse to create the new pods.
	rejection   *Reason
	constraints *constraints
	// assumedConstraints apply to the new pods in later batches. See batch.resolveAssumedConstraints.
	assumedConstraints *constraints

	// alwaysFits and neverFits are set if the worst-case bounds decide the rollout. Otherwise the search does.
	alwaysFits, neverFits bool
	// searchUncertain is set if the search could not confirm the outcome. searchNote explains the result of the search.
	searchUncertain bool
	searchNote      string
	// uncertain is set for a cause that no search can remove, such as a volume whose zone is not yet known.
	uncertain bool
	notes     []string
}

func (r *rollout) complete() bool  { return !slices.ContainsFunc(r.newPods, (*pod).unbound) }
func (r *rollout) undecided() bool { return !r.alwaysFits && !r.neverFits }

func allComplete(rollouts []*rollout) bool {
	return lists.Count(rollouts, (*rollout).complete) == len(rollouts)
}

func (r *rollout) addNote(format string, args ...any) {
	r.notes = lists.AppendUnique(r.notes, fmt.Sprintf(format, args...))
}

func (r *rollout) markUncertain(format string, args ...any) {
	r.uncertain = true
	r.addNote(format, args...)
}

// pendingPods returns the unbound new pods. Of interchangeable replicas, it returns only the first.
func (r *rollout) pendingPods() []*pod {
	var pods []*pod
	for _, p := range r.newPods {
		if p.unbound() && (len(pods) == 0 || pods[len(pods)-1].representative != p.representative) {
			pods = append(pods, p)
		}
	}
	return pods
}

// step deletes one old pod or schedules one new pod, and reports whether it could do either.
func (r *rollout) step(b *batch, prefs preferences) bool {
	deletable, schedulable := r.strategy.next(r)
	if len(deletable) > 0 {
		deletable[0].bind(nil)
		return true
	}
	for _, p := range schedulable {
		if nodes := b.nodesToScore(p); len(nodes) > 0 {
			p.bind(prefs.selectNode(p, nodes))
			return true
		}
	}
	return false
}

// updateStrategy is the order in which a controller replaces pods.
type updateStrategy interface {
	// next returns the old pods that the controller may delete now, and the new pods that would be waiting for a node.
	next(r *rollout) (deletable, schedulable []*pod)
	// maxBoundWhenStalled returns how many old and new pods can be bound at most while a new pod stays Pending.
	maxBoundWhenStalled(r *rollout) int
}

// recreate creates all new pods at once. The old pods were deleted before the rollout began.
type recreate struct{}

func (recreate) next(r *rollout) (deletable, schedulable []*pod) { return nil, r.pendingPods() }
func (recreate) maxBoundWhenStalled(r *rollout) int              { return len(r.newPods) - 1 }

// rollingUpdate is a Deployment's strategy. Its limits apply to the old and new pods together, without the kept pods.
type rollingUpdate struct{ minAvailable, maxTotal int }

func newRollingUpdate(update *appsv1.RollingUpdateDeployment, replicas, kept int) rollingUpdate {
	const roundUp, roundDown = true, false
	defaultLimit := intstr.FromString("25%")
	scale := func(value *intstr.IntOrString, rounding bool) int {
		// A malformed value counts as 0. The API server does not store such a value.
		n, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(value, defaultLimit), replicas, rounding)
		return max(0, n)
	}
	limits := ptr.Deref(update, appsv1.RollingUpdateDeployment{})
	surge := scale(limits.MaxSurge, roundUp)
	unavailable := scale(limits.MaxUnavailable, roundDown)
	if surge == 0 && unavailable == 0 {
		// The Deployment controller does the same, because the rollout could not make progress otherwise.
		unavailable = 1
	}
	return rollingUpdate{minAvailable: replicas - unavailable - kept, maxTotal: replicas + surge - kept}
}

// MayStopAllPods reports whether a Deployment's strategy lets a rollout stop every old pod before a new pod is available.
func MayStopAllPods(d *appsv1.Deployment, replicas int) bool {
	return d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType ||
		newRollingUpdate(d.Spec.Strategy.RollingUpdate, replicas, 0).minAvailable <= 0
}

func (u rollingUpdate) next(r *rollout) (deletable, schedulable []*pod) {
	old := lists.Filter(r.oldPods, (*pod).bound)
	running := len(old) + lists.Count(r.newPods, (*pod).bound)
	if running > u.minAvailable {
		deletable = old
	}
	if running < u.maxTotal {
		schedulable = r.pendingPods()
	}
	return deletable, schedulable
}

func (u rollingUpdate) maxBoundWhenStalled(r *rollout) int {
	return max(u.minAvailable, len(r.newPods)-1)
}

// statefulSetUpdate creates missing pods, and replaces the other pods one at a time from the highest ordinal down.
type statefulSetUpdate struct{ parallel bool }

func (u statefulSetUpdate) next(r *rollout) (deletable, schedulable []*pod) {
	missing := lists.Filter(r.newPods, func(p *pod) bool { return p.unbound() && p.replaces == nil })
	if len(missing) > 0 && !u.parallel {
		return nil, missing[:1]
	}
	for _, p := range slices.Backward(r.newPods) {
		switch {
		case p.bound():
			// This ordinal is up to date.
		case p.replaces != nil && p.replaces.bound():
			return []*pod{p.replaces}, missing
		default:
			return nil, lists.AppendUnique(missing, p)
		}
	}
	return nil, nil
}

func (statefulSetUpdate) maxBoundWhenStalled(r *rollout) int { return len(r.newPods) - 1 }
