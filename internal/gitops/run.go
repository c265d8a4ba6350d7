package gitops

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// OwnedRisk is the risk of changing an object that is synced from Git. A plan that is only rendered can accept this risk.
const OwnedRisk = "gitops-owned"

// ApplyRun is a run of oc infra apply or revert that makes the changes that the rendered files cannot.
type ApplyRun struct {
	// Revert is true for a run of revert. It restores the components in Only or, without any, everything.
	Revert bool
	// Until and Only are the values of --until and --only. Until is "" to run every stage.
	Until plan.Stage
	Only  []string
	// NeedsOwnedRisk is true if the run writes to an object that is synced from Git, and so must accept OwnedRisk.
	NeedsOwnedRisk bool
	// Steps are the steps that only this run can make. The run also makes all other steps of its stages.
	Steps []plan.Step
	// removesWorkerRole is true if the run removes the worker role from nodes that do not exist yet, and so have no Steps.
	removesWorkerRole bool
}

// runsFor divides the steps that a sync would not make between a run before the sync and a run after it.
func runsFor(p *plan.Plan, c *collector) (first, afterwards *ApplyRun) {
	steps := p.Steps()
	unsynced := slices.DeleteFunc(slices.Clone(steps), c.covers)
	setsDefaultSelector := c.find(schedulerRef) != nil &&
		slices.ContainsFunc(steps, func(step plan.Step) bool { return step.Object == schedulerRef })
	neededBeforeSync := func(step plan.Step) bool {
		return precedes(step.Stage, plan.StageComponents) ||
			// A sync would make only part of the change: it would add a selector next to the old one, or remove an undrained machine.
			c.find(step.Object) != nil ||
			// Until the nodes are labelled, the new default node selector would match no node for applications.
			setsDefaultSelector && step.Object.Kind == cluster.Nodes.Kind
	}

	run, instances := &ApplyRun{}, component.Instances(p.Before, p.Layout.Components)
	for _, step := range lists.Filter(unsynced, neededBeforeSync) {
		first, run.Until = run, step.Stage
		for _, in := range instances {
			if step.Stage == plan.StageComponents && in.Object != nil && in.Ref() == step.Object {
				run.Only = lists.AppendUnique(run.Only, in.Name)
			}
		}
	}
	if run.Until == plan.StageSeal {
		run.Until, run.Only = "", nil
	}

	afterwards = &ApplyRun{}
	for _, step := range unsynced {
		if first != nil && (first.Until == "" || neededBeforeSync(step)) {
			first.Steps = append(first.Steps, step)
		} else {
			afterwards.Steps = append(afterwards.Steps, step)
		}
	}
	if first != nil {
		first.NeedsOwnedRisk = slices.ContainsFunc(steps, func(step plan.Step) bool {
			return isSyncedFromGit(p, step) && (first.Until == "" || !precedes(first.Until, step.Stage))
		})
		if first.Until == "" {
			return first, nil
		}
	}
	afterwards.NeedsOwnedRisk = slices.ContainsFunc(afterwards.Steps, func(step plan.Step) bool { return isSyncedFromGit(p, step) })
	for i, pool := range p.Pools {
		if len(pool.NewNodes) > 0 && p.Layout.Pools[i].WorkerRole == v1alpha1.WorkerRoleRemove {
			afterwards.removesWorkerRole = true
		}
	}
	if len(afterwards.Steps) == 0 && !afterwards.removesWorkerRole {
		return first, nil
	}
	return first, afterwards
}

func precedes(a, b plan.Stage) bool {
	return slices.Index(plan.Stages(), a) < slices.Index(plan.Stages(), b)
}

func isSyncedFromGit(p *plan.Plan, step plan.Step) bool {
	return slices.ContainsFunc(p.Findings, func(f plan.Finding) bool { return f.Rule == OwnedRisk && f.Object == step.Object })
}

// covers reports whether syncing the manifests makes the step, and does so safely. A sync cannot safely remove machines.
func (c *collector) covers(step plan.Step) bool {
	m := c.find(step.Object)
	if m == nil || step.Action != plan.Patch {
		return m != nil && step.Action == plan.Create
	}
	before, _, _ := unstructured.NestedInt64(step.Before, replicasPath.Path...)
	after, _, _ := unstructured.NestedInt64(step.After, replicasPath.Path...)
	if after != before && step.Object.Kind == cluster.MachineSets.Kind && isAutoscaled(c.plan.After.MachineSet(step.Object.Name)) {
		return false // Argo CD is told to ignore these replicas.
	}
	patch := runtime.DeepCopyJSON(step.Body)
	unstructured.RemoveNestedField(patch, edit.Annotation(v1alpha1.UndoAnnotation).Path...)
	unstructured.RemoveNestedField(patch, writtenOnPath.Path...)
	return (after >= before || step.Object.Kind != cluster.MachineSets.Kind) && containsPatch(m.Object, patch)
}

// containsPatch reports whether a manifest has every value that a merge patch sets. It is false if the patch removes a
// field, because server-side apply removes only the fields that the same manager wrote.
func containsPatch(manifest, patch any) bool {
	changes, ok := patch.(map[string]any)
	if !ok {
		return patch != nil && reflect.DeepEqual(manifest, patch)
	}
	have, _ := manifest.(map[string]any)
	for key, change := range changes {
		if !containsPatch(have[key], change) {
			return false
		}
	}
	return true
}

// Summary says what the run does, such as "patch 3 Nodes and evict 7 Pods".
func (r *ApplyRun) Summary() string {
	switch {
	case r.Revert && len(r.Only) > 0:
		return "remove the fields that oc-infra itself wrote to " + phrase.List(r.Only)
	case r.Revert:
		return "restore the nodes, and remove the machines that oc-infra created"
	}
	var clauses []string
	for _, steps := range lists.GroupBy(r.Steps, func(s plan.Step) [2]string { return [2]string{string(s.Action), s.Object.Kind} }) {
		objects := sets.New(lists.Map(steps, func(s plan.Step) cluster.Ref { return s.Object })...)
		what := phrase.Count(len(objects), steps[0].Object.Kind)
		if len(objects) == 1 {
			what = steps[0].Object.String()
		}
		clauses = append(clauses, fmt.Sprintf("%s %s", steps[0].Action, what))
	}
	if r.removesWorkerRole {
		clauses = append(clauses, "remove the worker role from the new nodes")
	}
	return phrase.List(clauses)
}
