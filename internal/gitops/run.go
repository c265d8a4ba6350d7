package gitops

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// OwnedRisk is the risk that files for Git are the answer to, so a plan that is to be rendered accepts it.
const OwnedRisk = "gitops-owned"

// ApplyRun is an apply that does what the files cannot.
type ApplyRun struct {
	// Until and Only are the run's options. Until is "" for a whole run.
	Until plan.Stage
	Only  []string
	// NeedsOwnedRisk says that it writes to an object which is synced from Git, and so has to accept OwnedRisk.
	NeedsOwnedRisk bool
	// Steps are those that only the run can make. It also makes any others of its stages.
	Steps []plan.Step
	// WorkerRole says that it takes the worker role off nodes that do not exist yet, and so have no Steps.
	WorkerRole bool
}

// runsFor shares out the steps that syncing the files would not make.
func runsFor(p *plan.Plan, w *wanted) (first, afterwards *ApplyRun) {
	steps := p.Steps()
	left := slices.DeleteFunc(slices.Clone(steps), w.covers)
	selects := w.find(schedulerRef) != nil && slices.ContainsFunc(steps, func(step plan.Step) bool { return step.Object == schedulerRef })
	cannotWait := func(step plan.Step) bool {
		return precedes(step.Stage, plan.StageComponents) ||
			// The sync would make half of the change: add a selector beside the old one, or remove any machine, undrained.
			w.find(step.Object) != nil ||
			// The default node selector would leave applications no node to go to.
			selects && step.Object.Kind == cluster.Nodes.Kind
	}

	run, instances := &ApplyRun{}, component.Instances(p.Before, p.Layout.Components)
	for _, step := range left {
		if !cannotWait(step) {
			continue
		}
		first, run.Until = run, step.Stage
		for _, in := range instances {
			if step.Stage == plan.StageComponents && in.Object != nil && in.Ref() == step.Object && !slices.Contains(run.Only, in.Name) {
				run.Only = append(run.Only, in.Name)
			}
		}
	}
	if run.Until == plan.StageSeal {
		run.Until, run.Only = "", nil
	}

	afterwards = &ApplyRun{}
	for _, step := range left {
		if first != nil && (first.Until == "" || cannotWait(step)) {
			first.Steps = append(first.Steps, step)
		} else {
			afterwards.Steps = append(afterwards.Steps, step)
		}
	}
	if first != nil {
		first.NeedsOwnedRisk = slices.ContainsFunc(steps, func(step plan.Step) bool {
			return isOwned(p, step) && (first.Until == "" || !precedes(first.Until, step.Stage))
		})
		if first.Until == "" {
			return first, nil
		}
	}
	afterwards.NeedsOwnedRisk = slices.ContainsFunc(afterwards.Steps, func(step plan.Step) bool { return isOwned(p, step) })
	for i, pool := range p.Pools {
		afterwards.WorkerRole = afterwards.WorkerRole || len(pool.NewNodes) > 0 && p.Layout.Pools[i].WorkerRole == v1alpha1.WorkerRoleRemove
	}
	if len(afterwards.Steps) == 0 && !afterwards.WorkerRole {
		return first, nil
	}
	return first, afterwards
}

func precedes(a, b plan.Stage) bool {
	return slices.Index(plan.Stages(), a) < slices.Index(plan.Stages(), b)
}

func isOwned(p *plan.Plan, step plan.Step) bool {
	return slices.ContainsFunc(p.Findings, func(f plan.Finding) bool { return f.Rule == OwnedRisk && f.Object == step.Object })
}

// covers reports whether a server-side apply of the manifests makes a step, and as safely.
func (w *wanted) covers(step plan.Step) bool {
	m := w.find(step.Object)
	if m == nil || step.Action != plan.Patch {
		return m != nil && step.Action == plan.Create
	}
	before, _, _ := unstructured.NestedInt64(step.Before, replicasAt.Path...)
	after, _, _ := unstructured.NestedInt64(step.After, replicasAt.Path...)
	patch := runtime.DeepCopyJSON(step.Body)
	unstructured.RemoveNestedField(patch, edit.Annotation(v1alpha1.UndoAnnotation).Path...)
	unstructured.RemoveNestedField(patch, bindingAt.Path...)
	return after >= before && holds(m.Object, patch)
}

// holds reports whether a manifest has all that a merge patch sets. It never holds a removal: server-side apply removes
// only what the same manager wrote.
func holds(manifest, patch any) bool {
	changes, ok := patch.(map[string]any)
	if !ok {
		return patch != nil && reflect.DeepEqual(manifest, patch)
	}
	have, _ := manifest.(map[string]any)
	for key, change := range changes {
		if !holds(have[key], change) {
			return false
		}
	}
	return true
}

// Summary says what the run is for: "patch 3 Nodes and evict 7 Pods".
func (r *ApplyRun) Summary() string {
	type group struct {
		action plan.Action
		kind   string
	}
	var order []group
	objects := map[group][]cluster.Ref{}
	for _, step := range r.Steps {
		g := group{step.Action, step.Object.Kind}
		if objects[g] == nil {
			order = append(order, g)
		}
		if !slices.Contains(objects[g], step.Object) {
			objects[g] = append(objects[g], step.Object)
		}
	}
	var clauses []string
	for _, g := range order {
		what := phrase.Count(len(objects[g]), g.kind)
		if len(objects[g]) == 1 {
			what = objects[g][0].String()
		}
		clauses = append(clauses, fmt.Sprintf("%s %s", g.action, what))
	}
	if r.WorkerRole {
		clauses = append(clauses, "take the worker role off the new nodes")
	}
	return phrase.List(clauses)
}
