package placement

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
)

// CheckPinnedWithoutRecord warns if a revert leaves an instance on the infra nodes, because its undo record has no entry
// for a node selector that selects them.
func CheckPinnedWithoutRecord(d *draft.Draft, evictor *disruption.Evictor, in component.Instance) {
	if in.WhyIncomplete != "" || in.ConfigError != "" || in.Agent {
		return
	}
	placements, err := in.Placements()
	if err != nil {
		return
	}
	var selectors []edit.Field
	var workloads []cluster.Ref
	canPatch := true
	for i, field := range in.PlacementFields {
		if !placements[i].PinnedToInfra() || hasEntry(UndoEntries(d, in), field.Selector) {
			continue
		}
		selectors = append(selectors, field.Selector)
		workloads = append(workloads, field.Workloads...)
		// The suggested patch removes the whole selector, so the selector must have only infra labels. It must not be in embedded
		// YAML either, because the patch would then print that whole text, with any credentials in it.
		keys := sets.KeySet(placements[i].Selector)
		onlyInfra := keys.Len() > 0 && sets.New(cluster.InfraRole, cluster.LegacyRole, v1alpha1.PoolLabel).IsSuperset(keys)
		canPatch = canPatch && onlyInfra && len(field.Selector.Inner) == 0
	}
	if len(selectors) == 0 {
		return
	}
	fix := unpinByEditFix(in, selectors)
	if canPatch {
		if patch, err := removalPatch(in, selectors); err == nil {
			fix = finding.Resolve("Unpin the component by removing its node selector.", finding.OC("patch", in.Ref(), "--type=merge", "-p", patch))
		}
	}
	for _, ref := range workloads {
		evictor.StillPinned[ref] = disruption.PinnedComponent{Name: in.Name, Fix: fix}
	}
	d.CheckPhase().Report(rule.PinnedWithoutRecord.On(in.Ref(),
		fmt.Sprintf("The revert leaves %s pinned to the infra nodes, because no undo record says where it ran before.", in.Name), fix))
}

// unpinByEditFix tells the administrator to remove the infra labels from an instance's node selectors by hand.
func unpinByEditFix(in component.Instance, selectors []edit.Field) finding.Fix {
	var names []string
	for _, field := range selectors {
		names = lists.AppendUnique(names, cmp.Or(strings.Join(field.Inner, "."), field.String()))
	}
	return finding.Advicef("To unpin it, take the infra labels out of %s:", phrase.List(names)).Then(editCommand(in))
}

// removalPatch returns the JSON merge patch that removes fields from an instance's object.
func removalPatch(in component.Instance, fields []edit.Field) (string, error) {
	changes := lists.Map(fields, func(field edit.Field) edit.Change { return edit.Change{Field: field, Unrecorded: true} })
	result, err := edit.Apply(in.Object, "", changes)
	if err != nil {
		return "", err
	}
	patch, err := result.Patch()
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(patch)
	return string(text), err
}
