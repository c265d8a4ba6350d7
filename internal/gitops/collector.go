package gitops

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
)

// The sync waves follow the stages of an apply. They are fixed, so that installing a component changes no other's wave.
const (
	waveAgents     = 10
	waveConfigPool = 20
	waveMachines   = 30
	// waveCatalog is the wave of the catalog's first component.
	waveCatalog      = 100
	waveCustom       = 200
	waveShards       = 300
	waveRouter       = 310
	waveAppLabels    = 400
	waveScheduler    = 410
	waveHealthChecks = 420
	waveAutoscalers  = 430
	// waveRestoredAgents is the last of a revert, because the agents are needed while a component is on the infra nodes.
	waveRestoredAgents = 500
)

// form says how much of an object a manifest holds.
type form int

const (
	// fragment is some of the fields of an existing object.
	fragment form = iota
	// created is the whole of an object that oc-infra creates.
	created
	// wholeConfigMap is all the data of a ConfigMap, because the placement is inside a YAML string.
	wholeConfigMap
)

// manifest is the content of one rendered file.
type manifest struct {
	unstructured.Unstructured
	wave int
	form form
	// resource is the plural name of the kind. It is set only for the components of the catalog and for MachineAutoscalers.
	resource string
	// creatable is true if these fields make a complete object, which a plan also creates if it is missing.
	creatable bool
	// scaledManually is true if a MachineSet's manifest has replicas that the layout does not set.
	scaledManually bool
}

func (m *manifest) ref() cluster.Ref { return cluster.RefOf(&m.Unstructured) }

// collector builds manifests from the cluster that a plan predicts.
type collector struct {
	plan      *plan.Plan
	out       *Output
	manifests []*manifest
}

func (c *collector) find(ref cluster.Ref) *manifest {
	m, _ := lists.Find(c.manifests, func(m *manifest) bool { return m.ref() == ref })
	return m
}

// manifestOf returns an object's manifest, and first adds one with only its name if there is none.
func (c *collector) manifestOf(o cluster.Object) *manifest {
	m := c.find(cluster.RefOf(o))
	if m == nil {
		m = &manifest{}
		m.SetGroupVersionKind(o.GetObjectKind().GroupVersionKind())
		m.SetNamespace(o.GetNamespace())
		m.SetName(o.GetName())
		c.manifests = append(c.manifests, m)
	}
	return m
}

// copyFields copies the given fields, if they are set, from the object into its manifest. An object that is added in two
// waves is synced in the later wave.
func (c *collector) copyFields(o cluster.Object, wave int, f form, paths ...edit.Field) error {
	content, err := cluster.ToMap(o)
	if err != nil {
		return err
	}
	ref, doc := cluster.RefOf(o), edit.Open(content)
	for _, field := range paths {
		value, err := doc.Get(field)
		if err != nil {
			return fmt.Errorf("%s: %w", ref, err)
		}
		if value == nil {
			continue
		}
		m := c.manifestOf(o)
		m.wave, m.form = max(m.wave, wave), max(m.form, f)
		if err := unstructured.SetNestedField(m.Object, value, field.Path...); err != nil {
			return fmt.Errorf("%s: %w", ref, err)
		}
	}
	return nil
}

func (c *collector) addComponents() error {
	entries := c.plan.Layout.Components
	for _, in := range component.Instances(c.plan.After, entries) {
		if in.WhyIncomplete != "" && component.LayoutSettingsFor(in, entries).Manage {
			c.out.warn("%s is missing from the files: %s.", in.Name, in.WhyIncomplete)
		}
		if !c.managesPlacement(in) {
			continue
		}
		f, placement := placementFields(in, component.LayoutSettingsFor(in, entries).Replicas != nil)
		// A custom component in the layout may have a name that a later release added to the catalog.
		custom := entries[in.Name].Object != nil
		if err := c.copyFields(in.Object, waveOf(in, custom), f, placement...); err != nil {
			return err
		}
		if m := c.find(in.Ref()); m != nil {
			m.resource = in.Kind.Resource
			m.creatable = m.creatable || !custom && in.Kind.GroupKind() == cluster.ConfigMaps.GroupKind()
		}
	}
	return nil
}

// placementFields returns the fields that an instance's manifest holds, and the form that this gives the manifest.
func placementFields(in component.Instance, withReplicas bool) (form, []edit.Field) {
	fields := slices.Clone(in.ExtraFields)
	for _, field := range in.PlacementFields {
		fields = append(fields, field.Selector, field.Tolerations)
	}
	if withReplicas {
		fields = append(fields, component.ReplicasField)
	}
	fields = slices.DeleteFunc(fields, edit.Field.IsZero)
	if slices.ContainsFunc(fields, func(field edit.Field) bool { return len(field.Inner) > 0 }) {
		return wholeConfigMap, []edit.Field{edit.At("data")}
	}
	return fragment, fields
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

// addIsolation adds the objects, other than Nodes, that `isolation: NodeSelector` changes.
func (c *collector) addIsolation() error {
	s := c.plan.After
	if c.plan.Layout.Isolation != v1alpha1.IsolationNodeSelector {
		return nil
	}
	optOut := edit.Annotation(cluster.ProjectSelectorAnnotation)
	for _, ns := range s.Objects(cluster.Namespaces) {
		// Most OpenShift namespaces already override the default node selector. Render only those that oc-infra changed.
		record, _ := edit.RecordOf(ns) // The plan has already reported a damaged undo record.
		if _, changed := record.Find(optOut); changed || cluster.WasRendered(ns) {
			if err := c.copyFields(ns, waveAgents, fragment, optOut); err != nil {
				return err
			}
		}
	}
	for _, set := range s.MachineSets() {
		if err := c.copyFields(set, waveAppLabels, fragment, nodeLabelsPath.Child(cluster.RolePrefix+"app")); err != nil {
			return err
		}
	}
	if scheduler := s.Get(schedulerRef); scheduler != nil {
		return c.copyFields(scheduler, waveScheduler, fragment, edit.At("spec", "defaultNodeSelector"))
	}
	return nil
}

var schedulerRef = cluster.Schedulers.Ref("", "cluster")
