package planner

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
)

// lacksRenderedRecord reports whether an instance's object was synced from the files of `oc infra render`, and has no undo record.
// The files that oc-infra's first release rendered have none.
func lacksRenderedRecord(in component.Instance) bool {
	if in.Object == nil || in.ConfigError != "" {
		return false
	}
	_, hasRecord := in.Object.GetAnnotations()[v1alpha1.UndoAnnotation]
	return cluster.WasRendered(in.Object) && !hasRecord
}

// reportRendered blocks a revert of the instances whose placement came through Git, where it must also be undone.
func reportRendered(d *draft.Draft, instances []component.Instance) {
	for _, in := range instances {
		if in.Object == nil || !cluster.WasRendered(in.Object) {
			continue
		}
		placements, _ := in.Placements() // An instance that cannot be read is reported elsewhere.
		if d.HasEntries(in.Object, in.Name) || lacksRenderedRecord(in) && slices.ContainsFunc(placements, component.Placement.PinnedToInfra) {
			d.CheckPhase().Report(rule.GitOpsOwned.On(in.Ref(), "The placement came from the files of `oc infra render`, so the next sync would bring it back.",
				finding.Advice("Write the files that undo it in the same directory, and sync them:").Run("oc", "infra", "render", "--revert", "--out", "DIR")))
		}
	}
}

// withAssumedRecords gives an undo record to each instance that was synced without one. The record says that the instance had
// the placement that it has now, without the infra labels and the tolerations of the layout's taints. assumed names those
// instances.
func withAssumedRecords(s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec) (_ *cluster.Snapshot, assumed []string, err error) {
	taintKeys := []string{cluster.InfraRole}
	for _, p := range spec.Pools {
		for _, t := range p.Taints {
			taintKeys = append(taintKeys, t.Key)
		}
	}
	edited := map[cluster.Ref]cluster.Object{}
	for _, in := range component.Instances(s, spec.Components) {
		if !lacksRenderedRecord(in) {
			continue
		}
		// Several instances may share one object.
		o, changed, err := withAssumedRecord(cmp.Or(edited[in.Ref()], in.Object), in, taintKeys)
		if err != nil {
			return nil, nil, err
		}
		if changed {
			edited[in.Ref()] = o
			assumed = lists.AppendUnique(assumed, in.Name)
		}
	}
	return s.With(slices.Collect(maps.Values(edited))...), assumed, nil
}

// withAssumedRecord adds an instance's assumed entries to the undo record of its object. It removes the infra placement without
// recording that, and then writes the placement back as a recorded change.
func withAssumedRecord(o cluster.Object, in component.Instance, taintKeys []string) (_ cluster.Object, changed bool, err error) {
	content, err := cluster.ToMap(o)
	if err != nil {
		return nil, false, err
	}
	var remove, writeBack []edit.Change
	for _, placement := range in.PlacementFields {
		for _, field := range slices.DeleteFunc([]edit.Field{placement.Selector, placement.Tolerations}, edit.Field.IsZero) {
			value, _ := edit.Open(content).Get(field) // Get cannot fail, because the instance has no ConfigError.
			remove = append(remove, edit.Change{Field: field, Value: withoutInfra(value, taintKeys), Unrecorded: true})
			writeBack = append(writeBack, edit.Change{Field: field, Value: value})
		}
	}
	for _, changes := range [][]edit.Change{remove, writeBack} {
		result, err := edit.Apply(o, in.Name, changes)
		if err != nil {
			return nil, false, err
		}
		o, err = in.Kind.FromMap(result.After)
		if err != nil {
			return nil, false, err
		}
		changed = changed || len(result.Changed) > 0
	}
	return o, changed, nil
}

// withoutInfra returns a node selector without the infra labels, or a list of tolerations without those for the taints. It
// returns nil if nothing is left.
func withoutInfra(value any, taintKeys []string) any {
	switch v := value.(type) {
	case []any:
		kept := slices.DeleteFunc(slices.Clone(v), func(item any) bool {
			var t corev1.Toleration
			return edit.Convert(item, &t) == nil && t.Operator == corev1.TolerationOpExists && t.Effect == "" && slices.Contains(taintKeys, t.Key)
		})
		if len(kept) == 0 {
			return nil
		}
		return kept
	case map[string]any:
		kept := map[string]any{}
		for key, item := range v {
			item = withoutInfra(item, taintKeys)
			if item != nil && !slices.Contains([]string{cluster.InfraRole, cluster.LegacyRole, v1alpha1.PoolLabel}, key) {
				kept[key] = item
			}
		}
		if len(kept) == 0 {
			return nil
		}
		return kept
	}
	return value
}
