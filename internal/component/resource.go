package component

import (
	"cmp"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

// configResource declares a kind of object in which an operator takes a placement. Each such object is an Instance.
type configResource struct {
	// name follows the component's name in the names of the instances: "loki" in "logging/loki".
	name string
	kind cluster.Kind
	// defaultObject is the object that most clusters have, as "NAMESPACE/NAME", "NAME" or "NAMESPACE/". It shortens the
	// names of instances: see instanceSuffix.
	defaultObject string
	fields        []fieldSpec
	// extraSnapshotPaths lists the other values that the entry reads in the object. A snapshot file drops unlisted values.
	extraSnapshotPaths []string
	// version says where to find the installed version, for the fields that have a minVersion.
	version versionSource
	// releases tells readers of docs/components.md which releases of the product use the kind, if not all do.
	releases string
	// agent, keepIfPinned and disruption are copied to each Instance.
	agent, keepIfPinned bool
	disruption          DisruptionRisk

	// The functions below are all optional.

	// when selects the objects to edit. An object that it rejects is left out without a message.
	when func(configObject) bool
	// skip returns why an object must not be edited, or nil. The plan reports the reason.
	skip func(configObject) *Skip
	// workloadNamespace returns the namespace of the workloads. The default is the object's namespace.
	workloadNamespace func(configObject) string
	// moreFields returns the fields whose paths depend on the object.
	moreFields func(configObject) []fieldSpec
	// suffix returns the last part of the instance's name. The default is the result of instanceSuffix.
	suffix func(configObject) string
	// customize makes any further change to an instance that has at least one PlacementField.
	customize func(configObject, *Instance)
	// find replaces the search for objects of the kind, for a placement that is kept in a ConfigMap or a Namespace.
	find func(*cluster.Snapshot, configResource) []Instance
}

// fieldSpec declares a PlacementField: a map in the object that holds tolerations and, except for an agent, a nodeSelector.
type fieldSpec struct {
	// path leads to the map, such as "spec.nodePlacement".
	path      string
	workloads workloadFinder
	// selectorKey and tolerationsKey are set if the keys are not "nodeSelector" and "tolerations".
	selectorKey, tolerationsKey string
	// defaultTolerations and operatorAppendsTolerations are copied to the PlacementField.
	defaultTolerations         []corev1.Toleration
	operatorAppendsTolerations bool
	// minVersion is set if older releases lack the field or ignore it.
	minVersion minVersion
	// onlyIfWorkloadExists is set if releases that lack the field's workloads also reject the field.
	onlyIfWorkloadExists bool
	// when, if set, reports whether the object uses the field.
	when func(configObject) bool
	// localData, if set, returns the PlacementField's LocalData.
	localData func(configObject) string
}

// isProductKind reports whether the kind belongs to the product, unlike a ConfigMap or an OLM Subscription.
func (r configResource) isProductKind() bool {
	return r.kind.Group != "" && r.kind.GroupKind() != Subscriptions.GroupKind()
}

// savedFields returns the paths that a snapshot file must keep, besides nodeSelector and tolerations, which it always keeps.
func (r configResource) savedFields() []string {
	paths := append([]string{r.version.field}, r.extraSnapshotPaths...)
	for _, spec := range r.fields {
		if spec.selectorKey != "" || spec.tolerationsKey != "" {
			paths = append(paths, spec.selector().String(), spec.tolerations().String())
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// whyIncomplete says why the objects of the kind in a namespace could not all be read, or returns "".
func (r configResource) whyIncomplete(s *cluster.Snapshot, namespace string) string {
	if !r.kind.Namespaced {
		namespace = ""
	}
	return s.WhyIncomplete(r.kind, namespace)
}

// instances returns an instance for each object. Each Name holds only the suffix, which Component.Find completes.
func (r configResource) instances(s *cluster.Snapshot) []Instance {
	if r.find != nil {
		return r.find(s, r)
	}
	var found []Instance
	for _, o := range objectsOf(s, r.kind) {
		if r.when != nil && !r.when(o) {
			continue
		}
		if in := r.instance(o); len(in.PlacementFields) > 0 || len(in.Skipped) > 0 {
			found = append(found, in)
		}
	}
	return append(found, r.unreadOwners(s)...)
}

func (r configResource) instance(o configObject) Instance {
	in := Instance{
		Name: r.instanceSuffix(cluster.RefOf(o)), Kind: r.kind, Object: o.Unstructured, Agent: r.agent,
		Unmanaged: strings.EqualFold(o.stringAt("spec.managementState"), "Unmanaged"),
	}
	if r.suffix != nil {
		in.Name = r.suffix(o)
	}
	if r.workloadNamespace != nil {
		o.workloadNamespace = r.workloadNamespace(o)
	}
	specs := r.fields
	if r.moreFields != nil {
		specs = slices.Concat(specs, r.moreFields(o))
	}
	var skipAll *Skip
	if r.skip != nil {
		skipAll = r.skip(o)
	}
	for _, spec := range specs {
		field := spec.resolve(o, r.agent)
		if spec.when != nil && !spec.when(o) {
			continue
		}
		if spec.onlyIfWorkloadExists && len(field.Workloads) == 0 {
			continue
		}
		if skip := cmp.Or(skipAll, r.version.skipIfTooOld(o, spec)); skip != nil {
			in.skip(*skip, field.Workloads)
		} else {
			in.PlacementFields = append(in.PlacementFields, field)
		}
	}
	if len(in.PlacementFields) > 0 {
		in.KeepIfPinned = r.keepIfPinned
		in.Disruption = r.disruption
		if r.customize != nil {
			r.customize(o, &in)
		}
	}
	return in.validated()
}

// instanceSuffix returns "" for the defaultObject, NAME for another object in its namespace, and otherwise NAMESPACE/NAME.
func (r configResource) instanceSuffix(ref cluster.Ref) string {
	namespace, name := path.Split(r.defaultObject)
	switch {
	case ref.Namespace != strings.TrimSuffix(namespace, "/"):
		return ref.Path()
	case ref.Name != name:
		return ref.Name
	}
	return ""
}

// unreadOwners finds the objects of the kind that could not be read, but that a workload's owner reference shows to exist.
// It returns an instance with WhyIncomplete set for each.
func (r configResource) unreadOwners(s *cluster.Snapshot) []Instance {
	if s.WhyIncomplete(r.kind, "") == "" {
		return nil
	}
	var found []Instance
	for w := range workloadsIn(s, "") {
		for _, owner := range w.Object.GetOwnerReferences() {
			ref := cluster.Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name}
			if ref.Kind != r.kind.Kind || ref.GroupKind() != r.kind.GroupKind() {
				continue
			}
			if r.kind.Namespaced {
				ref.Namespace = w.Object.GetNamespace()
			}
			in := Instance{Name: r.instanceSuffix(ref), Agent: r.agent, WhyIncomplete: r.whyIncomplete(s, ref.Namespace)}
			listed := slices.ContainsFunc(found, func(other Instance) bool { return other.Name == in.Name })
			if s.Get(ref) == nil && in.WhyIncomplete != "" && !listed {
				found = append(found, in)
			}
		}
	}
	return found
}

func (spec fieldSpec) selector() edit.Field {
	return fieldAt(spec.path).Child(cmp.Or(spec.selectorKey, "nodeSelector"))
}

func (spec fieldSpec) tolerations() edit.Field {
	return fieldAt(spec.path).Child(cmp.Or(spec.tolerationsKey, "tolerations"))
}

func (spec fieldSpec) resolve(o configObject, agent bool) PlacementField {
	field := PlacementField{
		Tolerations: spec.tolerations(), Workloads: spec.workloads(o), operatorMayAddPlacement: true,
		DefaultTolerations: spec.defaultTolerations, AppendsTolerations: spec.operatorAppendsTolerations,
	}
	if !agent {
		field.Selector = spec.selector()
	}
	if spec.localData != nil {
		field.LocalData = spec.localData(o)
	}
	return field
}
