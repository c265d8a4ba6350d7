package component

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// PlacementField locates one node selector and one list of tolerations in an instance's object, and names the workloads
// to which the operator copies them.
type PlacementField struct {
	// Selector is zero for an agent.
	Selector, Tolerations edit.Field
	// LabelSelector says that Selector holds a metav1.LabelSelector instead of a plain map.
	LabelSelector bool
	// DefaultTolerations are what the operator uses while the list is empty. oc-infra writes them together with its own
	// tolerations, because the pods would otherwise lose them.
	DefaultTolerations []corev1.Toleration
	// AppendsTolerations says that the operator adds the list to its own tolerations instead of replacing them.
	AppendsTolerations bool
	// Workloads may include some that do not exist, such as those of a disabled feature.
	Workloads []cluster.Ref
	// LocalData, if set, is a clause that says what data the workloads are configured to keep in the pod or on its node.
	LocalData string
	// Render, if set, makes the changes to a pod template that the operator makes besides copying the placement.
	Render func(template *corev1.PodTemplateSpec, config cluster.Object)

	// marshalAsString is set if the selector and the tolerations are stored as strings. It encodes the tolerations. The
	// selector is stored as "key=value,...".
	marshalAsString func(any) ([]byte, error)
	// operatorMayAddPlacement says that a pod template may have selector terms and tolerations that do not come from this field.
	operatorMayAddPlacement bool
	// selectorAsAffinity says that the operator turns the selector into required node affinity.
	selectorAsAffinity bool
	// pinnedByOtherField says that another field of the object, such as runOnInfra, already selects infra nodes.
	pinnedByOtherField bool
	// disabled says that the object turns the workloads off.
	disabled bool
	// optional says that the operator may leave the workloads out even if they are not disabled.
	optional bool
	// operatorDefault, if set, returns the placement that the operator gives a workload while the field is empty.
	operatorDefault func(cluster.Workload) Placement
	// sharedTolerations are the tolerations that other objects give to the same workloads.
	sharedTolerations []corev1.Toleration
}

// Placement is the value of a PlacementField.
type Placement struct {
	Selector    labels.Set
	Tolerations []corev1.Toleration
	// UnsupportedSelector says that the selector has matchExpressions which the operator rejects.
	UnsupportedSelector bool

	// pinnedByOtherField is copied from the PlacementField.
	pinnedByOtherField bool
}

// newPlacementField returns the common form of field, in which parent has the keys nodeSelector and tolerations.
func newPlacementField(parent edit.Field, workloads ...cluster.Ref) PlacementField {
	return PlacementField{Selector: parent.Child("nodeSelector"), Tolerations: parent.Child("tolerations"), Workloads: workloads}
}

// ExistingWorkloads returns the field's workloads that exist in the cluster.
func (f PlacementField) ExistingWorkloads(s *cluster.Snapshot) []cluster.Workload {
	var found []cluster.Workload
	for _, ref := range f.Workloads {
		if w, ok := s.Workload(ref); ok {
			found = append(found, w)
		}
	}
	return found
}

// Name returns the key of the map that holds the selector and tolerations, such as prometheusK8s.
func (f PlacementField) Name() string {
	path := slices.Concat(f.Tolerations.Path, f.Tolerations.Inner)
	return path[max(0, len(path)-2)]
}

func (f PlacementField) read(doc *edit.Document) (Placement, error) {
	p := Placement{pinnedByOtherField: f.pinnedByOtherField}
	var err error
	switch {
	case f.marshalAsString != nil:
		err = readStrings(doc, f, &p)
	case f.LabelSelector:
		var selector metav1.LabelSelector
		err = cmp.Or(decodeField(doc, f.Tolerations, &p.Tolerations), decodeField(doc, f.Selector, &selector))
		// The ingress operator makes the same conversion, and fails every reconcile if the conversion fails.
		set, conversionErr := metav1.LabelSelectorAsMap(&selector)
		p.Selector = set
		p.UnsupportedSelector = conversionErr != nil
	default:
		err = cmp.Or(decodeField(doc, f.Tolerations, &p.Tolerations), decodeField(doc, f.Selector, &p.Selector))
	}
	return p, err
}

func readStrings(doc *edit.Document, f PlacementField, p *Placement) error {
	var tolerations, selector string
	err := cmp.Or(decodeField(doc, f.Tolerations, &tolerations), decodeField(doc, f.Selector, &selector))
	if err != nil {
		return err
	}
	if p.Tolerations, err = parseTolerations(tolerations); err != nil {
		return fmt.Errorf("%s: not a list of tolerations: %w", f.Tolerations, err)
	}
	if f.Selector.IsZero() {
		return nil
	}
	if p.Selector, err = labels.ConvertSelectorToLabelsMap(selector); err != nil {
		return fmt.Errorf("%s: %w", f.Selector, err)
	}
	return nil
}

func parseTolerations(yamlOrJSON string) (list []corev1.Toleration, err error) {
	if err := yamldoc.CheckAliasesInText([]byte(yamlOrJSON)); err != nil {
		return nil, err
	}
	err = yaml.Unmarshal([]byte(yamlOrJSON), &list)
	return list, err
}

// decodeField converts the value of a field to a Go type. It does nothing for a zero field, such as the selector of an agent.
func decodeField(doc *edit.Document, field edit.Field, into any) error {
	if field.IsZero() {
		return nil
	}
	value, err := doc.Get(field)
	if err == nil {
		err = edit.Convert(value, into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", field, err)
	}
	return nil
}

// encode returns a placement in the form in which the field stores it.
func (f PlacementField) encode(p Placement) (selector, tolerations any) {
	switch {
	case f.marshalAsString != nil:
		list, _ := f.marshalAsString(p.Tolerations) // Marshalling tolerations cannot fail.
		return p.Selector.String(), string(list)
	case f.LabelSelector:
		return metav1.LabelSelector{MatchLabels: p.Selector}, p.Tolerations
	}
	return p.Selector, p.Tolerations
}

// effectiveTolerations returns the placement's tolerations, or the defaults if it has none.
func (f PlacementField) effectiveTolerations(p Placement) []corev1.Toleration {
	if len(p.Tolerations) == 0 {
		return f.DefaultTolerations
	}
	return p.Tolerations
}

// withDefaults fills in an empty selector and an empty list of tolerations as the operator does for the workload.
func (f PlacementField) withDefaults(w cluster.Workload, p Placement) Placement {
	var defaults Placement
	if f.operatorDefault != nil {
		defaults = f.operatorDefault(w)
	}
	if len(p.Selector) == 0 {
		p.Selector = defaults.Selector
	}
	if len(p.Tolerations) == 0 {
		p.Tolerations = mergeTolerations(f.DefaultTolerations, defaults.Tolerations)
	}
	return p
}

// affinityToSelector returns a pod spec in which the node affinity that the operator made from the selector is a nodeSelector
// again. Callers then need to compare only the nodeSelector.
func (f PlacementField) affinityToSelector(spec *corev1.PodSpec) *corev1.PodSpec {
	if !f.selectorAsAffinity || spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return spec
	}
	required := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil || len(required.NodeSelectorTerms) != 1 {
		return spec
	}
	spec = spec.DeepCopy()
	affinity := spec.Affinity.NodeAffinity
	term := &affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0]
	term.MatchExpressions = slices.DeleteFunc(term.MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
		if e.Operator != corev1.NodeSelectorOpIn || len(e.Values) != 1 {
			return false
		}
		spec.NodeSelector = labels.Merge(spec.NodeSelector, labels.Set{e.Key: e.Values[0]})
		// The operator may add an architecture requirement itself, which stays when the selector changes.
		return !isArchOrOSLabel(e.Key)
	})
	if len(term.MatchExpressions)+len(term.MatchFields) == 0 {
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
	}
	return spec
}

// PinnedToInfra reports whether the placement selects only infra nodes.
func (p Placement) PinnedToInfra() bool {
	return p.pinnedByOtherField || selectsInfra(p.Selector) || p.Selector[cluster.LegacyRole] == "infra"
}

// PinnedElsewhere reports whether the selector asks for specific nodes, and not for one of the given infra nodes. A label
// that only names an OS, the worker or infra role, or a pool does not count as specific.
func (p Placement) PinnedElsewhere(infra []*corev1.Node) bool {
	generic := []string{corev1.LabelOSStable, cluster.WorkerRole, cluster.InfraRole, cluster.LegacyRole, v1alpha1.PoolLabel}
	specific := maps.Clone(p.Selector)
	maps.DeleteFunc(specific, func(key, _ string) bool { return slices.Contains(generic, key) })
	if p.PinnedToInfra() && slices.ContainsFunc(infra, matchesSelector(specific)) {
		return false
	}
	return len(specific) > 0 || p.UnsupportedSelector
}
