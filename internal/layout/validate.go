package layout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/window"
)

const (
	defaultPool = "infra"

	// Larger values are almost certainly typing mistakes.
	maxReplicas = 1000
	maxCPUs     = 1024
	maxBytes    = 64 << 40

	// The CRD needs these limits to keep its validation rules within the API server's cost budget.
	maxPools      = 64
	maxTaints     = 32
	maxComponents = 256
)

// Validate returns an aggregate of the field errors that can be found without a cluster, or nil.
func Validate(spec *v1alpha1.InfraLayoutSpec, checks ...Check) error {
	return validate(spec, checks).ToAggregate()
}

// Check is a validation that needs data which this package cannot import, such as the names of components and rules.
type Check func(*v1alpha1.InfraLayoutSpec) field.ErrorList

// KnownRisks returns a Check that each entry of acceptedRisks names one of these rules.
func KnownRisks(names ...string) Check {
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

func validate(spec *v1alpha1.InfraLayoutSpec, checks []Check) field.ErrorList {
	v := &validator{pools: firstUses{}, nodes: firstUses{}, machineSets: firstUses{}}
	path := field.NewPath("spec")
	oneOf(v, path.Child("mode"), spec.Mode, v1alpha1.ModeObserve, v1alpha1.ModeEnforce)
	oneOf(v, path.Child("deletionPolicy"), spec.DeletionPolicy, v1alpha1.DeletionRetain, v1alpha1.DeletionRevert)
	oneOf(v, path.Child("guard"), spec.Guard, v1alpha1.GuardNone, v1alpha1.GuardWarn, v1alpha1.GuardDeny)
	oneOf(v, path.Child("approval"), spec.Approval, v1alpha1.ApprovalAutomatic, v1alpha1.ApprovalManual)
	_, windowErrs := window.Parse(spec.Windows)
	v.errs = append(v.errs, windowErrs...)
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
		at := path.Child("exemptWorkloads").Index(i)
		v.required(at.Child("namespace"), exempt.Namespace, content.IsDNS1123Label)
		v.optional(at.Child("name"), exempt.Name, content.IsDNS1123Subdomain)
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

func (v *validator) volumes(name string, policy v1alpha1.VolumePolicy) {
	path := ComponentPath(name).Child("volumes")
	if component, _, _ := strings.Cut(name, "/"); policy != "" && component != "monitoring" {
		v.invalid(path, policy, "applies only to monitoring")
		return
	}
	oneOf(v, path, policy, v1alpha1.VolumesBlock, v1alpha1.VolumesStay, v1alpha1.VolumesRecreate)
}

func (v *validator) pool(path *field.Path, pool *v1alpha1.Pool, isolation v1alpha1.Isolation) {
	name := cmp.Or(pool.Name, defaultPool)
	v.required(path.Child("name"), name, content.IsDNS1123Label)
	v.unique(v.pools, path.Child("name"), name)
	oneOf(v, path.Child("purpose"), pool.Purpose, v1alpha1.PurposeInfra, v1alpha1.PurposeStorage)
	oneOf(v, path.Child("workerRole"), pool.WorkerRole, v1alpha1.WorkerRoleKeep, v1alpha1.WorkerRoleRemove)
	if pool.Purpose == v1alpha1.PurposeStorage && pool.WorkerRole == v1alpha1.WorkerRoleRemove {
		v.add(field.Forbidden(path.Child("workerRole"), "storage nodes keep the worker role"))
	}
	if pool.Purpose == v1alpha1.PurposeStorage && pool.Machines != nil && pool.Machines.HealthCheck {
		v.add(field.Forbidden(path.Child("machines", "healthCheck"), "it could delete Machines that hold storage; leave it out"))
	}
	if pool.Purpose == v1alpha1.PurposeStorage && pool.Machines != nil && pool.Machines.Autoscale != nil {
		v.add(field.Forbidden(path.Child("machines", "autoscale"), "the autoscaler could delete Machines that hold storage; use replicas"))
	}
	v.labels(path.Child("labels"), pool.Labels)

	var sources []string
	if pool.Machines != nil {
		sources = append(sources, "machines")
		v.machines(path.Child("machines"), pool.Machines)
	}
	if pool.MachineSets != nil {
		sources = append(sources, "machineSets")
		if len(pool.MachineSets) == 0 {
			v.add(field.Required(path.Child("machineSets"), "name a MachineSet to adopt, or leave the field out"))
		}
		v.names(v.machineSets, path.Child("machineSets"), pool.MachineSets, content.IsDNS1123Subdomain)
	}
	if pool.Nodes != nil {
		sources = append(sources, "nodes")
		v.existingNodes(path.Child("nodes"), pool.Nodes)
	}
	if len(sources) > 1 {
		v.add(field.Forbidden(path.Child(sources[1]), "the pool has "+strings.Join(sources, " and ")+"; keep one, or make a pool for each"))
	}

	if len(pool.Taints) > 0 && (isolation == v1alpha1.IsolationNodeSelector || isolation == v1alpha1.IsolationNone) {
		v.add(field.Forbidden(path.Child("taints"), fmt.Sprintf("isolation is %s; remove the taints, or set it to Taint", isolation)))
	}
	v.atMost(path.Child("taints"), len(pool.Taints), maxTaints)
	seen := firstUses{}
	for i, taint := range pool.Taints {
		v.taint(path.Child("taints").Index(i), taint, pool.Purpose)
		v.unique(seen, path.Child("taints").Index(i), taint.Key+":"+string(taint.Effect))
	}
}

func (v *validator) labels(path *field.Path, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		at := path.Key(printable(key))
		v.required(at, key, content.IsLabelKey)
		v.optional(at, labels[key], content.IsLabelValue)
		switch {
		case slices.Contains(reservedLabels, key), strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/"):
			v.add(field.Forbidden(at, "oc-infra sets this label from the pool's name, purpose and workerRole; leave it out"))
		case slices.Contains(kubeletLabels, key):
			v.add(field.Forbidden(at, "the kubelet sets this label; leave it out"))
		}
	}
}

var (
	reservedLabels = []string{
		cluster.InfraRole, cluster.WorkerRole, cluster.MasterRole, cluster.ControlPlaneRole, cluster.ArbiterRole,
		cluster.LegacyRole, cluster.StorageLabel,
	}
	kubeletLabels = []string{corev1.LabelHostname, corev1.LabelOSStable, corev1.LabelArchStable}
)

func (v *validator) machines(path *field.Path, m *v1alpha1.Machines) {
	if m.Replicas != nil && (*m.Replicas < 1 || *m.Replicas > maxReplicas) {
		v.invalid(path.Child("replicas"), *m.Replicas, "must be between 1 and %d", maxReplicas)
	}
	if a, at := m.Autoscale, path.Child("autoscale"); a != nil {
		switch {
		case m.Replicas != nil:
			v.add(field.Forbidden(at, "give either replicas or autoscale"))
		case a.Min < 1 || a.Min > maxReplicas:
			v.invalid(at.Child("min"), a.Min, "must be between 1 and %d", maxReplicas)
		case a.Max < 1 || a.Max > maxReplicas:
			v.invalid(at.Child("max"), a.Max, "must be between 1 and %d", maxReplicas)
		case a.Min > a.Max:
			v.invalid(at.Child("min"), a.Min, "must not be above max, which is %d", a.Max)
		}
	}
	v.names(firstUses{}, path.Child("zones"), m.Zones, content.IsLabelValue)
	v.names(firstUses{}, path.Child("from"), m.From, content.IsDNS1123Subdomain)
	if strings.TrimSpace(m.InstanceType) != m.InstanceType {
		v.invalid(path.Child("instanceType"), m.InstanceType, "must not start or end with a space")
	}
	if m.InstanceType != "" && (m.CPUs != 0 || m.Memory != nil) {
		v.add(field.Forbidden(path.Child("instanceType"), "a platform takes either instanceType, or cpus and memory"))
	}
	if m.CPUs < 0 || m.CPUs > maxCPUs {
		v.invalid(path.Child("cpus"), m.CPUs, "must be between 1 and %d", maxCPUs)
	}
	v.quantity(path.Child("memory"), m.Memory, "1Mi")
	v.quantity(path.Child("disk"), m.Disk, "1Gi")
}

// quantity validates an amount of memory or disk space, which platforms accept only in multiples of step.
func (v *validator) quantity(path *field.Path, q *resource.Quantity, step string) {
	if q == nil {
		return
	}
	unit := resource.MustParse(step)
	switch bytes := q.Value(); {
	case q.Sign() <= 0 || q.CmpInt64(maxBytes) > 0:
		v.invalid(path, q.String(), "must be between 1Gi and 64Ti")
	case q.MilliValue()%1000 == 0 && q.Format != resource.BinarySI && bytes < 1<<20:
		guess := "Gi"
		if bytes >= 2048 && step == "1Mi" {
			guess = "Mi"
		}
		v.invalid(path, bytes, "a number without a unit is bytes; did you mean %d%s?", bytes, guess)
	case bytes < 1<<30:
		v.invalid(path, q.String(), "must be at least 1Gi")
	case q.Format != resource.BinarySI && bytes%1e9 == 0:
		v.invalid(path, q.String(), "G and T are decimal units, which no platform takes; did you mean %dGi?", bytes/1e9)
	case bytes%unit.Value() != 0:
		v.invalid(path, q.String(), "must be a multiple of %s", step)
	}
}

func (v *validator) existingNodes(path *field.Path, nodes *v1alpha1.Nodes) {
	v.names(v.nodes, path.Child("names"), nodes.Names, content.IsDNS1123Subdomain)
	switch selector := nodes.Selector; {
	case selector == nil && len(nodes.Names) == 0:
		v.add(field.Required(path, "give names or a selector"))
	case selector == nil:
	case len(nodes.Names) > 0:
		v.add(field.Forbidden(path.Child("selector"), "give names or a selector, not both"))
	case len(selector.MatchLabels)+len(selector.MatchExpressions) == 0:
		v.add(field.Required(path.Child("selector"), "an empty selector would take every worker; give matchLabels or matchExpressions"))
	default:
		v.add(metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path.Child("selector"))...)
	}
}

func (v *validator) taint(path *field.Path, taint corev1.Taint, purpose v1alpha1.Purpose) {
	v.required(path.Child("key"), taint.Key, content.IsLabelKey)
	v.optional(path.Child("value"), taint.Value, content.IsLabelValue)
	if cluster.IsTransientTaint(taint) {
		v.invalid(path.Child("key"), taint.Key,
			"the cluster's controllers add and remove this taint; use a key such as %s", cluster.InfraRole)
	}
	if taint.Key == cluster.StorageTaint && cmp.Or(purpose, v1alpha1.PurposeInfra) == v1alpha1.PurposeInfra {
		v.invalid(path.Child("key"), taint.Key, "this taint is for storage nodes; set purpose to Storage, or use another key")
	}
	if taint.Key == cluster.InfraRole && purpose == v1alpha1.PurposeStorage {
		v.invalid(path.Child("key"), taint.Key, "the storage daemons do not tolerate this taint; omit taints to get %s", cluster.StorageTaint)
	}
	if taint.Effect == "" {
		v.add(field.Required(path.Child("effect"), "use NoSchedule, NoExecute or PreferNoSchedule"))
	}
	oneOf(v, path.Child("effect"), taint.Effect,
		corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule)
	if taint.TimeAdded != nil {
		v.add(field.Forbidden(path.Child("timeAdded"), "the cluster sets it; leave it out"))
	}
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

func (v *validator) optional(path *field.Path, value string, check func(string) []string) {
	if value == "" {
		return
	}
	if problems := check(value); len(problems) > 0 {
		rule, _, _ := strings.Cut(problems[0], " (e.g.") // The rest of the message is a regular expression.
		v.invalid(path, value, "%s", rule)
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
