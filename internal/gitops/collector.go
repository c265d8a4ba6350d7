package gitops

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
)

// The sync waves follow the stages of an apply. They are fixed, so that installing one component does not change the
// wave, and with it the file name, of another.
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
	// waveRestoredAgents is the last wave of a revert, because the agents must keep running on the infra nodes until every
	// component has left them.
	waveRestoredAgents = 500
)

// form says how much of an object a manifest holds. If a manifest is built in two forms, the greater value wins.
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

func (m *manifest) annotate(key, value string) {
	m.SetAnnotations(labels.Merge(m.GetAnnotations(), labels.Set{key: value}))
}

// providerKind returns the kind of a MachineSet's providerSpec, or "" if the manifest has none.
func (m *manifest) providerKind() string {
	kind, _, _ := unstructured.NestedString(m.Object, providerSpecPath.Child("kind").Path...)
	return kind
}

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
func (c *collector) copyFields(o cluster.Object, wave int, manifestForm form, paths ...edit.Field) error {
	content, err := cluster.ToMap(o)
	if err != nil {
		return err
	}
	ref := cluster.RefOf(o)
	doc := edit.Open(content)
	for _, field := range paths {
		value, err := doc.Get(field)
		if err != nil {
			return fmt.Errorf("%s: %w", ref, err)
		}
		if value == nil {
			continue
		}
		m := c.manifestOf(o)
		m.wave = max(m.wave, wave)
		m.form = max(m.form, manifestForm)
		if err := unstructured.SetNestedField(m.Object, value, field.Path...); err != nil {
			return fmt.Errorf("%s: %w", ref, err)
		}
	}
	return nil
}
