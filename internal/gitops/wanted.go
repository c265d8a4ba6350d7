package gitops

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/plan"
)

// The sync waves follow the stages of an apply. They are fixed, so that installing a component renumbers no other.
const (
	waveAgents     = 10
	waveConfigPool = 20
	waveMachines   = 30
	// waveCatalog is that of the catalog's first component.
	waveCatalog      = 100
	waveOwn          = 200
	waveShards       = 300
	waveRouter       = 310
	waveAppLabels    = 400
	waveScheduler    = 410
	waveHealthChecks = 420
)

// form says how much of an object a manifest holds.
type form int

const (
	fragment form = iota
	// created is all of an object that is ours.
	created
	// merged is all the data of a ConfigMap, because the placement is inside a text.
	merged
)

type manifest struct {
	unstructured.Unstructured
	wave int
	form form
	// resource is the kind's plural name, if the manifest is a component's and that is known.
	resource string
	// creatable says that the object is complete with only these fields, so a plan too creates it if it is missing.
	creatable bool
	// scaledByHand says that a MachineSet's manifest has replicas which the layout does not decide.
	scaledByHand bool
}

func (m *manifest) ref() cluster.Ref { return cluster.RefOf(&m.Unstructured) }

// wanted collects manifests from the cluster that a plan predicts.
type wanted struct {
	plan      *plan.Plan
	out       *Output
	manifests []*manifest
}

func wantedBy(p *plan.Plan, out *Output) (*wanted, error) {
	w := &wanted{plan: p, out: out}
	for _, add := range []func() error{w.addComponents, w.addConfigPool, w.addMachineSets, w.addHealthChecks, w.addIsolation, w.keepReplicas} {
		if err := add(); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func (w *wanted) find(ref cluster.Ref) *manifest {
	if i := slices.IndexFunc(w.manifests, func(m *manifest) bool { return m.ref() == ref }); i >= 0 {
		return w.manifests[i]
	}
	return nil
}

// take copies those of the fields that are set into the object's manifest. An object that serves two stages waits for
// the later.
func (w *wanted) take(o cluster.Object, wave int, f form, wanted ...edit.Field) error {
	content, err := cluster.ToMap(o)
	if err != nil {
		return err
	}
	ref, doc := cluster.RefOf(o), edit.Open(content)
	for _, field := range wanted {
		value, err := doc.Get(field)
		if err != nil {
			return fmt.Errorf("%s: %w", ref, err)
		}
		if value == nil {
			continue
		}
		m := w.find(ref)
		if m == nil {
			m = &manifest{}
			m.SetGroupVersionKind(o.GetObjectKind().GroupVersionKind())
			m.SetNamespace(ref.Namespace)
			m.SetName(ref.Name)
			w.manifests = append(w.manifests, m)
		}
		m.wave, m.form = max(m.wave, wave), max(m.form, f)
		if err := unstructured.SetNestedField(m.Object, value, field.Path...); err != nil {
			return fmt.Errorf("%s: %w", ref, err)
		}
	}
	return nil
}

func (w *wanted) addComponents() error {
	entries := w.plan.Layout.Components
	for _, in := range component.Instances(w.plan.After, entries) {
		if in.Unseen != "" && component.LayoutSettingsFor(in, entries).Manage {
			w.out.warn("%s is missing from the files: %s.", in.Name, in.Unseen)
		}
		if !w.places(in) {
			continue
		}
		f, placement := fragment, slices.Clone(in.ExtraFields)
		for _, part := range in.PlacementFields {
			placement = append(placement, part.Selector, part.Tolerations)
		}
		placement = slices.DeleteFunc(placement, edit.Field.IsZero)
		if slices.ContainsFunc(placement, func(field edit.Field) bool { return len(field.Inner) > 0 }) {
			f, placement = merged, []edit.Field{edit.At("data")}
		}
		// A layout's own component may have a name that the catalog has gained since.
		own := entries[in.Name].Object != nil
		if err := w.take(in.Object, waveOf(in, own), f, placement...); err != nil {
			return err
		}
		if m := w.find(in.Ref()); m != nil {
			m.resource = in.Kind.Resource
			m.creatable = m.creatable || !own && in.Kind.GroupKind() == cluster.ConfigMaps.GroupKind()
		}
	}
	return nil
}

// places reports whether the plan decides the instance's placement.
func (w *wanted) places(in component.Instance) bool {
	if in.Agent {
		return in.Unseen == "" && !in.Unmanaged && component.LayoutSettingsFor(in, w.plan.Layout.Components).Manage
	}
	return slices.ContainsFunc(w.plan.Pools, func(p plan.Pool) bool { return slices.Contains(p.Components, in.Name) })
}

// releasedOrder gives components their waves, which are in users' repositories and file names. Only append to it.
var releasedOrder = []string{
	"dns", "odf", "local-storage", "registry", "monitoring", "logging", "gitops", "pipelines", "acm", "acs", "quay", "service-mesh",
	"network-observability", "observability", "oadp", "cert-manager", "keda", "vpa", "resource-override",
	"acm-observability", "tempo", "opentelemetry", "kiali", "hosted-control-planes", "lvm-storage", "metallb", "file-integrity",
}

// catalogPosition returns a component's offset from waveCatalog. Those that releasedOrder lacks follow it, wherever
// they are in the catalog.
func catalogPosition(name string) int {
	order := slices.Clone(releasedOrder)
	for _, c := range component.Catalog() {
		if !slices.Contains(order, c.Name) {
			order = append(order, c.Name)
		}
	}
	return slices.Index(order, name)
}

func waveOf(in component.Instance, own bool) int {
	switch {
	case in.Agent:
		return waveAgents
	case in.Name == "router/default":
		return waveRouter
	case in.Component() == "router":
		return waveShards
	case own:
		return waveOwn
	}
	return waveCatalog + catalogPosition(in.Component())
}

// addIsolation adds what isolation by selector changes, apart from the Nodes.
func (w *wanted) addIsolation() error {
	s := w.plan.After
	if w.plan.Layout.Isolation != v1alpha1.IsolationNodeSelector {
		return nil
	}
	optOut := edit.Annotation(cluster.ProjectSelectorAnnotation)
	for _, ns := range s.Objects(cluster.Namespaces) {
		// Most of the platform's namespaces come opted out, and are not ours to put in Git.
		record, _ := edit.RecordOf(ns) // The plan has reported a damaged one.
		if _, ours := record.Find(optOut); ours || wasSynced(ns) {
			if err := w.take(ns, waveAgents, fragment, optOut); err != nil {
				return err
			}
		}
	}
	for _, set := range s.MachineSets() {
		if err := w.take(set, waveAppLabels, fragment, nodeLabelsAt.Child(cluster.RolePrefix+"app")); err != nil {
			return err
		}
	}
	if scheduler := s.Get(schedulerRef); scheduler != nil {
		return w.take(scheduler, waveScheduler, fragment, edit.At("spec", "defaultNodeSelector"))
	}
	return nil
}

var schedulerRef = cluster.Schedulers.Ref("", "cluster")
