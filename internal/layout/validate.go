package layout

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/window"
)

const (
	defaultPool = "infra"

	// Larger values are almost certainly typing mistakes.
	maxReplicas = 1000
	maxCPUs     = 1024
	maxBytes    = 64 << 40 // 64Ti

	// The CRD needs these limits to keep its validation rules within the API server's cost budget.
	maxPools      = 64
	maxTaints     = 32
	maxComponents = 256
)

// Validate returns an aggregate of the field errors that can be found without a cluster, or nil.
func Validate(spec *v1alpha1.InfraLayoutSpec, checks ...ExtraValidation) error {
	return validate(spec, checks).ToAggregate()
}

// ExtraValidation is a validation that needs data which this package cannot import, such as the names of components and rules.
type ExtraValidation func(*v1alpha1.InfraLayoutSpec) field.ErrorList

// KnownRisks returns an ExtraValidation that each entry of acceptedRisks names one of these rules.
func KnownRisks(names ...string) ExtraValidation {
	return func(spec *v1alpha1.InfraLayoutSpec) field.ErrorList {
		var v validator
		for i, risk := range spec.AcceptedRisks {
			rule, _, _ := strings.Cut(risk, ":")
			oneOf(&v, field.NewPath("spec", "acceptedRisks").Index(i), rule, names...)
		}
		return v.errs
	}
}

type validator struct {
	errs field.ErrorList
	// Each pool, adopted node and adopted MachineSet may be named only once in a layout.
	pools, nodes, machineSets firstUses
}

// firstUses has the path at which each name first appeared.
type firstUses map[string]*field.Path

func validate(spec *v1alpha1.InfraLayoutSpec, checks []ExtraValidation) field.ErrorList {
	v := &validator{pools: firstUses{}, nodes: firstUses{}, machineSets: firstUses{}}
	path := field.NewPath("spec")
	oneOf(v, path.Child("mode"), spec.Mode, v1alpha1.ModeObserve, v1alpha1.ModeEnforce)
	oneOf(v, path.Child("deletionPolicy"), spec.DeletionPolicy, v1alpha1.DeletionRetain, v1alpha1.DeletionRevert)
	oneOf(v, path.Child("guard"), spec.Guard, v1alpha1.GuardNone, v1alpha1.GuardWarn, v1alpha1.GuardDeny)
	oneOf(v, path.Child("approval"), spec.Approval, v1alpha1.ApprovalAutomatic, v1alpha1.ApprovalManual)
	_, windowErrs := window.Parse(spec.Windows)
	v.add(windowErrs...)
	v.atMost(path.Child("pools"), len(spec.Pools), maxPools)
	v.atMost(path.Child("components"), len(spec.Components), maxComponents)
	oneOf(v, path.Child("isolation"), spec.Isolation, v1alpha1.IsolationTaint, v1alpha1.IsolationNodeSelector, v1alpha1.IsolationNone)
	oneOf(v, path.Child("machineRemoval"), spec.MachineRemoval, v1alpha1.MachineRemovalAllow, v1alpha1.MachineRemovalRequireAcceptance)
	for i := range spec.Pools {
		v.pool(path.Child("pools").Index(i), &spec.Pools[i], spec.Isolation)
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Components)) {
		v.componentPool(ComponentPath(name).Child("pool"), spec.Components[name].Pool, spec.Pools)
		v.customComponent(name, spec.Components[name])
		v.volumes(name, spec.Components[name].Volumes)
		v.routerReplicas(name, spec.Components[name].Replicas)
	}
	for i, exempt := range spec.ExemptWorkloads {
		workloadPath := path.Child("exemptWorkloads").Index(i)
		v.required(workloadPath.Child("namespace"), exempt.Namespace, content.IsDNS1123Label)
		v.optional(workloadPath.Child("name"), exempt.Name, content.IsDNS1123Subdomain)
	}
	for i, risk := range spec.AcceptedRisks {
		if rule, object, named := strings.Cut(risk, ":"); rule == "" || named && object == "" {
			v.invalid(path.Child("acceptedRisks").Index(i), risk, "must be RULE or RULE:NAME")
		}
	}
	for _, check := range checks {
		v.add(check(spec)...)
	}
	return v.errs
}

// oneOf validates an enum. It also accepts "", which selects the default.
func oneOf[T ~string](v *validator, path *field.Path, value T, allowed ...T) {
	if value == "" || slices.Contains(allowed, value) {
		return
	}
	known := lists.Map(allowed, func(a T) string { return string(a) })
	err := field.NotSupported(path, string(value), known)
	if suggestion := phrase.Suggest(string(value), known); suggestion != "" {
		err.Detail = fmt.Sprintf("did you mean %q?", suggestion)
	}
	v.add(err)
}

// names validates each name of a list, and that seen does not have it already.
func (v *validator) names(seen firstUses, path *field.Path, names []string, check func(string) []string) {
	for i, name := range names {
		v.required(path.Index(i), name, check)
		v.unique(seen, path.Index(i), name)
	}
}

func (v *validator) unique(seen firstUses, path *field.Path, name string) {
	first, taken := seen[name]
	if !taken {
		seen[name] = path
		return
	}
	err := field.Duplicate(path, name)
	err.Detail = "it is also at " + first.String()
	v.add(err)
}

func (v *validator) required(path *field.Path, value string, check func(string) []string) {
	if value == "" {
		v.add(field.Required(path, ""))
	}
	v.optional(path, value, check)
}

// optional validates a value unless it is empty. check returns the value's problems, as the checks of Kubernetes do.
func (v *validator) optional(path *field.Path, value string, check func(string) []string) {
	if value == "" {
		return
	}
	if problems := check(value); len(problems) > 0 {
		message, _, _ := strings.Cut(problems[0], " (e.g.") // The rest of the message is a regular expression.
		v.invalid(path, value, "%s", message)
	}
}

func (v *validator) atMost(path *field.Path, count, limit int) {
	if count > limit {
		v.add(field.TooMany(path, count, limit))
	}
}

func (v *validator) invalid(path *field.Path, value any, format string, args ...any) {
	v.add(field.Invalid(path, value, fmt.Sprintf(format, args...)))
}

func (v *validator) add(errs ...*field.Error) { v.errs = append(v.errs, errs...) }
