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

// OwnedRisk is the risk of changing an object that is synced from Git. render always accepts it, because it writes only files.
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
	// Steps are the steps that a sync cannot make. The run also makes all other steps of its stages.
	Steps []plan.Step
	// removesWorkerRole is true if the run removes the worker role from nodes that do not exist yet, and so have no Steps.
	removesWorkerRole bool
}

// applyRuns divides the steps that a sync would not make between a run before the sync and a run after it. Each run is nil if
// it is not needed.
func (c *collector) applyRuns() (first, afterwards *ApplyRun) {
	steps := c.plan.Steps()
	setsDefaultSelector := c.find(schedulerRef) != nil &&
		slices.ContainsFunc(steps, func(step plan.Step) bool { return step.Object == schedulerRef })
	var unsynced, beforeSync, afterSync []plan.Step
	for _, step := range steps {
		if c.covers(step) {
			continue
		}
		unsynced = append(unsynced, step)
		// A sync of the object's manifest would make only part of the change: it would add a selector next to the old one, or
		// remove a Machine that has not been drained.
		partlySynced := c.find(step.Object) != nil
		// Until the Nodes are labelled, the new default node selector would match no node for applications.
		labelsNodes := setsDefaultSelector && step.Object.Kind == cluster.Nodes.Kind
		if precedes(step.Stage, plan.StageComponents) || partlySynced || labelsNodes {
			beforeSync = append(beforeSync, step)
		} else {
			afterSync = append(afterSync, step)
		}
	}
	first = runBeforeSync(c.plan, beforeSync)
	if first != nil && first.Until == "" { // The first run covers every stage, so nothing remains after the sync.
		first.Steps = unsynced
		return first, nil
	}
	return first, runAfterSync(c.plan, afterSync)
}

// runBeforeSync returns a run that ends with the stage of the last of the steps, or nil if there are no steps.
func runBeforeSync(p *plan.Plan, steps []plan.Step) *ApplyRun {
	if len(steps) == 0 {
		return nil
	}
	run := &ApplyRun{Steps: steps}
	if lastStage := steps[len(steps)-1].Stage; lastStage != plan.StageSeal { // A run up to seal needs neither flag.
		run.Until = lastStage
		run.Only = componentsWrittenBy(p, steps)
	}
	run.NeedsOwnedRisk = slices.ContainsFunc(p.Steps(), func(step plan.Step) bool {
		isInRun := run.Until == "" || !precedes(run.Until, step.Stage)
		return isInRun && isSyncedFromGit(p, step)
	})
	return run
}

// componentsWrittenBy returns the names of the component instances whose placements the steps change.
func componentsWrittenBy(p *plan.Plan, steps []plan.Step) []string {
	var names []string
	instances := component.Instances(p.Before, p.Layout.Components)
	for _, step := range steps {
		for _, in := range instances {
			if step.Stage == plan.StageComponents && in.Object != nil && in.Ref() == step.Object {
				names = lists.AppendUnique(names, in.Name)
			}
		}
	}
	return names
}

// runAfterSync returns the run that makes the steps and removes the worker role from new nodes, or nil if it has nothing to do.
func runAfterSync(p *plan.Plan, steps []plan.Step) *ApplyRun {
	run := &ApplyRun{Steps: steps}
	run.NeedsOwnedRisk = slices.ContainsFunc(steps, func(step plan.Step) bool { return isSyncedFromGit(p, step) })
	for i, pool := range p.Pools {
		if len(pool.NewNodes) > 0 && p.Layout.Pools[i].WorkerRole == v1alpha1.WorkerRoleRemove {
			run.removesWorkerRole = true
		}
	}
	if len(steps) == 0 && !run.removesWorkerRole {
		return nil
	}
	return run
}

func precedes(a, b plan.Stage) bool {
	return slices.Index(plan.Stages(), a) < slices.Index(plan.Stages(), b)
}

func isSyncedFromGit(p *plan.Plan, step plan.Step) bool {
	return slices.ContainsFunc(p.Findings, func(f plan.Finding) bool { return f.Rule == OwnedRisk && f.Object == step.Object })
}

// covers reports whether syncing the manifests makes the step, and does so safely.
func (c *collector) covers(step plan.Step) bool {
	m := c.find(step.Object)
	if m == nil {
		return false
	}
	if step.Action != plan.Patch {
		return step.Action == plan.Create
	}
	if step.Object.Kind == cluster.MachineSets.Kind {
		before, _, _ := unstructured.NestedInt64(step.Before, replicasPath.Path...)
		after, _, _ := unstructured.NestedInt64(step.After, replicasPath.Path...)
		if after < before {
			return false // A sync would scale down without first choosing and draining the Machine to remove.
		}
		if after != before && isAutoscaled(c.plan.After.MachineSet(step.Object.Name)) {
			return false // Argo CD is told to ignore the replicas of an autoscaled MachineSet.
		}
	}
	// The annotations that only record the change need not be in the manifest.
	patch := runtime.DeepCopyJSON(step.Body)
	unstructured.RemoveNestedField(patch, edit.Annotation(v1alpha1.UndoAnnotation).Path...)
	unstructured.RemoveNestedField(patch, writtenOnPath.Path...)
	return containsPatch(m.Object, patch)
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
	actionAndKind := func(s plan.Step) string { return string(s.Action) + " " + s.Object.Kind }
	for _, steps := range lists.GroupBy(r.Steps, actionAndKind) {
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
