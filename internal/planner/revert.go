package planner

import (
	"errors"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/pool"
)

// RevertOptions are what Revert plans for.
type RevertOptions struct {
	// All undoes nodes, pools and agents too.
	All bool
	// Only, if set, names the components or instances to put back.
	Only []string
	// Force goes ahead with one component even if its pods will not all schedule.
	Force  bool
	Accept []string
}

func (o RevertOptions) check() error {
	switch {
	case o.All && len(o.Only) > 0:
		return errors.New("--all undoes everything, so it cannot go with --only")
	case o.Force && len(o.Only) != 1:
		return errors.New("--force is for one component in an emergency; name it with --only")
	}
	return checkAccepted(o.Accept)
}

// Revert plans to put back what the cluster's undo records hold.
//
// Fields are restored first, and the records go last. So a run that is killed still knows what it was waiting for.
func Revert(s *cluster.Snapshot, o RevertOptions) (*Plan, error) {
	if err := errors.Join(o.check(), checkSight(s)); err != nil {
		return nil, err
	}
	var spec v1alpha1.InfraLayoutSpec
	recorded, layoutErr := pool.Recorded(s)
	if recorded != nil {
		spec = recorded.Layout
	}
	b := newBuilder(s, spec)
	if err := checkOnly(o.Only, b.instances); err != nil {
		return nil, errors.Join(err, layoutErr)
	}
	// Agents need their tolerations for as long as there are taints.
	picked := filter.Where(b.instances, func(in component.Instance) bool {
		return picks(o.Only, in) && (!in.Agent || o.All || len(o.Only) > 0)
	})
	if !b.checkRecords(picked, o.All, layoutErr) {
		return b.finish(b.s, o.Accept)
	}
	changed := filter.Where(picked, func(in component.Instance) bool {
		return in.Unseen == "" && len(b.recordOf(in.Object).Of(ownedBy(in.Name))) > 0
	})
	movers := filter.Where(changed, func(in component.Instance) bool { return !in.Agent })
	agents := filter.Where(changed, func(in component.Instance) bool { return in.Agent })
	b.findPinnedWithoutRecord(picked)

	var leaving departure
	if o.All {
		leaving = b.departing(nil)
		b.checkSightOfNodes(leaving)
		b.restoreDefaultSelector(StageSeal)
		b.restoreMarks(StageSeal, "worker role", leaving, isWorkerRole)
		b.restoreMarks(StageNodes, "taints", leaving, isTaint)
		b.begin(StageNodes, "reprieves")
		b.reprieveAdopted(leaving)
	}
	b.checkUnreadComponents(picked, o, leaving)
	movers = b.putBackEach(StageComponents, movers)
	if o.All {
		// Only the recorded layout knows of its own components, and that may go with the last MachineSet.
		isOwn := func(in component.Instance) bool { return spec.Components[in.Name].Object != nil }
		own := slices.Concat(filter.Where(movers, isOwn), b.putBackEach(StageAgents, filter.Where(agents, isOwn)))
		b.forgetInstances("records of the layout's own components", own)
		movers, agents = slices.DeleteFunc(movers, isOwn), slices.DeleteFunc(agents, isOwn)

		b.restoreMarks(StageNodes, "labels", leaving, isOtherMark)
		b.begin(StageNodes, "application labels")
		b.restoreIsolationMarks()
		b.removeHealthChecks(StageNodes, func(*machinev1.MachineHealthCheck) bool { return true })
		b.removeMachines(StageNodes, leaving)
		b.begin(StageConfigPool, "config pool")
		b.removeConfigPool()
	}
	agents = b.putBackEach(StageAgents, agents)
	b.forgetInstances("component records", slices.Concat(movers, agents))
	if o.All {
		b.begin(StageSeal, "isolation records")
		for _, h := range b.isolationHolders() {
			b.forget(h.kind, h.object, ownedBy(isolationOwner))
		}
		b.forgetMarks(StageSeal, leaving)
	}
	b.pauseOperator()

	after := b.snapshot()
	b.checkStranded(after)
	b.listRemovals()
	b.listUnchecked(movers)
	p, err := b.finish(after, o.Accept)
	if err == nil && o.Force {
		for i, f := range p.Findings {
			p.Findings[i].Blocks = f.Blocks && !isAboutScheduling(f.Finding)
		}
	}
	return p, err
}

func isAboutScheduling(f finding.Finding) bool {
	return f.Rule == audit.PlacementUnschedulable.Name || f.Rule == audit.NoWorkersLeft.Name
}

// putBackEach returns the instances that it could restore. Only their records may be removed.
func (b *builder) putBackEach(stage Stage, instances []component.Instance) []component.Instance {
	return filter.Where(instances, func(in component.Instance) bool {
		b.begin(stage, in.Name)
		return b.putBack(in)
	})
}

func (b *builder) forgetInstances(phase string, instances []component.Instance) {
	b.begin(StageSeal, phase)
	var done []cluster.Ref
	for _, in := range instances {
		if !slices.Contains(done, in.Ref()) {
			done = append(done, in.Ref())
			b.forget(in.Kind, in.Object, func(e edit.Entry) bool {
				return slices.ContainsFunc(instances, func(other component.Instance) bool { return other.Name == e.Owner })
			})
		}
	}
}

// pauseOperator has the first phase stop an operator that would redo whatever the others undo.
func (b *builder) pauseOperator() {
	o := b.s.Get(cluster.InfraLayouts.Ref("", v1alpha1.Name))
	if o != nil && isEnforced(o) && slices.ContainsFunc(b.drafts, func(d *draft) bool { return len(d.Steps) > 0 }) {
		b.phase = b.drafts[0]
		b.patch(cluster.InfraLayouts, o, "", "", edit.Change{Field: edit.At("spec", "mode"), Value: "Observe", Unrecorded: true})
	}
}

// isEnforced reports whether the operator keeps the cluster to this InfraLayout. One that is being deleted is not.
func isEnforced(o cluster.Object) bool {
	u, ok := o.(*unstructured.Unstructured)
	if !ok || o.GetDeletionTimestamp() != nil {
		return false
	}
	mode, _, _ := unstructured.NestedString(u.Object, "spec", "mode")
	return mode == "Enforce"
}
