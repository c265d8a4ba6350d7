package gitops

import (
	"cmp"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// addUndoRecords copies each object's undo record into its partial manifest, so that Revert later knows the earlier values.
//
// A component without a record gets an empty record, which says that oc-infra has not changed its placement. The exception is
// a component that was synced from rendered files without records: oc-infra may have changed it, and the earlier values are
// unknown.
func (c *collector) addUndoRecords() {
	instances := component.Instances(c.plan.After, c.plan.Layout.Components)
	for _, m := range c.manifests {
		if m.form == created {
			continue
		}
		object := c.plan.After.Get(m.ref())
		// A workload in the predicted cluster has its new pod template, but not the annotations that a step gives it.
		for _, step := range c.plan.Steps() {
			if step.Object == m.ref() && step.After != nil {
				object = &unstructured.Unstructured{Object: step.After}
			}
		}
		record, hasRecord := object.GetAnnotations()[v1alpha1.UndoAnnotation]
		isComponent := slices.ContainsFunc(instances, func(in component.Instance) bool { return in.Object != nil && in.Ref() == m.ref() })
		if hasRecord || isComponent && !cluster.WasRendered(object) {
			m.annotate(v1alpha1.UndoAnnotation, cmp.Or(record, edit.EmptyRecord))
		}
	}
}

// Revert renders the files that give the components their earlier placements. p is the plan of a revert without --all.
//
// A sync cannot restore Nodes or delete MachineSets, so the files cover only the components. Output.AfterSync is the run of
// `oc infra revert --all` that does the rest.
func Revert(p *plan.Plan) (*Output, error) {
	out := &Output{}
	c := &collector{plan: p, out: out}
	restored := map[cluster.Ref]map[string]any{}
	for _, step := range p.Steps() {
		if step.Stage == plan.StageComponents && step.Action == plan.Patch {
			restored[step.Object] = step.After
		}
	}
	stillPinned := pinnedInstances(p.After, p.Layout)
	for _, in := range component.Instances(p.Before, p.Layout.Components) {
		if in.WhyIncomplete != "" {
			out.warn("%s is missing from the files: %s.", in.Name, in.WhyIncomplete)
		}
		if in.Object == nil || !cluster.WasRendered(in.Object) {
			continue
		}
		var err error
		switch {
		case !in.Agent:
			isCustom := p.Layout.Components[in.Name].Object != nil
			err = c.addRestored(in, restored[in.Ref()], waveOf(in, isCustom))
		case len(stillPinned) == 0:
			err = c.addRestoredAgent(in)
		default:
			out.warn("%s keeps its tolerations, because %s still %s on the infra nodes.",
				in.Name, phrase.ShortList(stillPinned), phrase.Plural(len(stillPinned), "runs", "run"))
		}
		if err != nil {
			return nil, err
		}
	}
	if len(c.manifests) == 0 {
		return nil, errors.New("no component of this cluster was synced from the files of oc infra render; use oc infra revert")
	}
	synced, err := c.addFiles("The components' placements from before the move. Sync this in place of the earlier files.\n" +
		"Git cannot restore Nodes or remove machines. \"oc infra render --revert\" prints the command that does.")
	if err != nil {
		return nil, err
	}
	out.BeforeSync = c.revertBeforeSync()
	out.AfterSync = &ApplyRun{Revert: true, NeedsOwnedRisk: true}
	return out, cmp.Or(out.addArgoSettings(p, synced), out.addRBAC(synced))
}

// pinnedInstances returns the names of the component instances, other than agents, that select infra nodes.
func pinnedInstances(s *cluster.Snapshot, layout v1alpha1.InfraLayoutSpec) (names []string) {
	for _, in := range component.Instances(s, layout.Components) {
		if in.Object == nil || in.Agent {
			continue
		}
		if placements, _ := in.Placements(); slices.ContainsFunc(placements, component.Placement.PinnedToInfra) {
			names = append(names, in.Name)
		}
	}
	return names
}

func (c *collector) addRestoredAgent(in component.Instance) error {
	record, err := edit.RecordOf(in.Object)
	if err != nil {
		return err
	}
	result, err := edit.Undo(in.Object, record.Fields)
	if err != nil {
		return err
	}
	return c.addRestored(in, result.After, waveRestoredAgents)
}

// addRestored adds the manifest of an instance, with the placement that it has in content. If content is nil, the placement stays.
// A field that content lacks is left out, so that server-side apply removes it.
func (c *collector) addRestored(in component.Instance, content map[string]any, wave int) error {
	o := in.Object
	if content != nil {
		o = &unstructured.Unstructured{Object: content}
	}
	_, setsReplicas := in.RecordedReplicas()
	manifestForm, paths := placementFields(in, setsReplicas)
	m := c.manifestOf(o)
	m.wave = wave
	m.form = manifestForm
	m.resource = in.Kind.Resource
	m.SetAnnotations(map[string]string{v1alpha1.UndoAnnotation: edit.EmptyRecord})
	return c.copyFields(o, wave, manifestForm, paths...)
}

// revertBeforeSync returns the run of `oc infra revert` for the components that oc-infra has also written directly, or nil if
// there are none. A sync cannot restore those, because server-side apply keeps a field that another field manager owns.
func (c *collector) revertBeforeSync() *ApplyRun {
	run := &ApplyRun{Revert: true, NeedsOwnedRisk: true}
	isOurs := func(f metav1.ManagedFieldsEntry) bool { return f.Manager == v1alpha1.FieldManager }
	for _, in := range component.Instances(c.plan.Before, c.plan.Layout.Components) {
		if in.Object == nil || c.find(in.Ref()) == nil || !slices.ContainsFunc(in.Object.GetManagedFields(), isOurs) {
			continue
		}
		if record, _ := edit.RecordOf(in.Object); len(record.Fields) > 0 {
			run.Only = append(run.Only, in.Name)
		}
	}
	if len(run.Only) == 0 {
		return nil
	}
	return run
}
