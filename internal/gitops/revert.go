package gitops

import (
	"cmp"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// addRecords gives each partial manifest the undo record of its object, from which Revert knows the earlier values. A component
// without one gets an empty record, which says that its placement is not oc-infra's doing. That cannot be said of one that was
// synced from files without records.
func (c *collector) addRecords() {
	instances := component.Instances(c.plan.After, c.plan.Layout.Components)
	for _, m := range lists.Filter(c.manifests, func(m *manifest) bool { return m.form != created }) {
		o := c.plan.After.Get(m.ref())
		// A workload in the predicted cluster has its new pod template, but not the annotations that a step gives it.
		for _, step := range c.plan.Steps() {
			if step.Object == m.ref() && step.After != nil {
				o = &unstructured.Unstructured{Object: step.After}
			}
		}
		record, hasRecord := o.GetAnnotations()[v1alpha1.UndoAnnotation]
		isComponent := slices.ContainsFunc(instances, func(in component.Instance) bool { return in.Object != nil && in.Ref() == m.ref() })
		if hasRecord || isComponent && !cluster.WasRendered(o) {
			m.SetAnnotations(labels.Merge(m.GetAnnotations(), labels.Set{v1alpha1.UndoAnnotation: cmp.Or(record, edit.EmptyRecord)}))
		}
	}
}

// Revert renders the files that give the components their earlier placements. p is the plan of a revert without --all.
//
// A sync deletes nothing, so the files leave out the nodes. Afterwards is the run of `oc infra revert --all` that restores them.
func Revert(p *plan.Plan) (*Output, error) {
	out := &Output{}
	c := &collector{plan: p, out: out}
	restored := map[cluster.Ref]map[string]any{}
	for _, step := range lists.Filter(p.Steps(), func(step plan.Step) bool { return step.Stage == plan.StageComponents && step.Action == plan.Patch }) {
		restored[step.Object] = step.After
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
			err = c.addRestored(in, restored[in.Ref()], waveOf(in, p.Layout.Components[in.Name].Object != nil))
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
	out.First, out.Afterwards = c.revertFirst(), &ApplyRun{Revert: true, NeedsOwnedRisk: true}
	return out, cmp.Or(out.addArgoSettings(p, synced), out.addRBAC(synced))
}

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
	f, fields := placementFields(in, setsReplicas)
	m := c.manifestOf(o)
	m.wave, m.form, m.resource = wave, f, in.Kind.Resource
	m.SetAnnotations(labels.Set{v1alpha1.UndoAnnotation: edit.EmptyRecord})
	return c.copyFields(o, wave, f, fields...)
}

// revertFirst returns the run that restores what a sync cannot, or nil. Server-side apply does not remove a field that oc-infra
// itself has written too.
func (c *collector) revertFirst() *ApplyRun {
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
