package gitops

import (
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/plan"
)

func (c *collector) addComponents() error {
	entries := c.plan.Layout.Components
	for _, in := range component.Instances(c.plan.After, entries) {
		if in.WhyIncomplete != "" && component.LayoutSettingsFor(in, entries).Manage {
			c.out.warn("%s is missing from the files: %s.", in.Name, in.WhyIncomplete)
		}
		if !c.managesPlacement(in) {
			continue
		}
		setsReplicas := component.LayoutSettingsFor(in, entries).Replicas != nil
		manifestForm, paths := placementFields(in, setsReplicas)
		// The name does not tell whether a component is custom, because a later release may add that name to the catalog.
		custom := entries[in.Name].Object != nil
		if err := c.copyFields(in.Object, waveOf(in, custom), manifestForm, paths...); err != nil {
			return err
		}
		if m := c.find(in.Ref()); m != nil {
			m.resource = in.Kind.Resource
			if !custom && in.Kind.GroupKind() == cluster.ConfigMaps.GroupKind() {
				m.creatable = true
			}
		}
	}
	return nil
}

// placementFields returns the fields that an instance's manifest holds, and the form that this gives the manifest.
func placementFields(in component.Instance, withReplicas bool) (form, []edit.Field) {
	paths := slices.Clone(in.ExtraFields)
	for _, field := range in.PlacementFields {
		paths = append(paths, field.Selector, field.Tolerations)
	}
	if withReplicas {
		paths = append(paths, component.ReplicasField)
	}
	paths = slices.DeleteFunc(paths, edit.Field.IsZero)
	isInsideYAMLString := func(field edit.Field) bool { return len(field.Inner) > 0 }
	if slices.ContainsFunc(paths, isInsideYAMLString) {
		return wholeConfigMap, []edit.Field{edit.At("data")}
	}
	return fragment, paths
}

// managesPlacement reports whether the plan sets the instance's placement.
func (c *collector) managesPlacement(in component.Instance) bool {
	if in.Agent {
		return in.WhyIncomplete == "" && !in.Unmanaged && component.LayoutSettingsFor(in, c.plan.Layout.Components).Manage
	}
	return slices.ContainsFunc(c.plan.Pools, func(p plan.Pool) bool { return slices.Contains(p.Components, in.Name) })
}

func waveOf(in component.Instance, custom bool) int {
	switch {
	case in.Agent:
		return waveAgents
	case in.Name == "router/default":
		return waveRouter
	case in.Component() == "router":
		return waveShards
	case custom:
		return waveCustom
	}
	c, _ := component.Lookup(in.Component())
	return waveCatalog + c.Order
}
