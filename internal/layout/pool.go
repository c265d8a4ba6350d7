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
)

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
	v.nodeSource(path, pool)
	v.taints(path, pool, isolation)
}

// nodeSource validates machines, machineSets and nodes, of which a pool may have only one. path is the pool's path.
func (v *validator) nodeSource(path *field.Path, pool *v1alpha1.Pool) {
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
}

// taints validates a pool's taints. path is the pool's path.
func (v *validator) taints(path *field.Path, pool *v1alpha1.Pool, isolation v1alpha1.Isolation) {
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
		labelPath := path.Key(quoteIfNeeded(key))
		v.required(labelPath, key, content.IsLabelKey)
		v.optional(labelPath, labels[key], content.IsLabelValue)
		switch {
		case slices.Contains(reservedLabels, key), strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/"):
			v.add(field.Forbidden(labelPath, "oc-infra sets this label from the pool's name, purpose and workerRole; leave it out"))
		case slices.Contains(kubeletLabels, key):
			v.add(field.Forbidden(labelPath, "the kubelet sets this label; leave it out"))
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
	switch bounds := m.Autoscale; {
	case bounds == nil:
	case m.Replicas != nil:
		v.add(field.Forbidden(path.Child("autoscale"), "give either replicas or autoscale"))
	case bounds.Min < 1 || bounds.Min > maxReplicas:
		v.invalid(path.Child("autoscale", "min"), bounds.Min, "must be between 1 and %d", maxReplicas)
	case bounds.Max < 1 || bounds.Max > maxReplicas:
		v.invalid(path.Child("autoscale", "max"), bounds.Max, "must be between 1 and %d", maxReplicas)
	case bounds.Min > bounds.Max:
		v.invalid(path.Child("autoscale", "min"), bounds.Min, "must not be above max, which is %d", bounds.Max)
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
	const mebibyte, gibibyte, gigabyte = 1 << 20, 1 << 30, 1_000_000_000
	unit := resource.MustParse(step)
	isWholeNumber := q.MilliValue()%1000 == 0
	switch bytes := q.Value(); {
	case q.Sign() <= 0 || q.CmpInt64(maxBytes) > 0:
		v.invalid(path, q.String(), "must be between 1Gi and 64Ti")
	case isWholeNumber && q.Format != resource.BinarySI && bytes < mebibyte:
		guess := "Gi"
		if bytes >= 2048 && step == "1Mi" { // So large a number is more likely memory in MiB, as vSphere has it.
			guess = "Mi"
		}
		v.invalid(path, bytes, "a number without a unit is bytes; did you mean %d%s?", bytes, guess)
	case bytes < gibibyte:
		v.invalid(path, q.String(), "must be at least 1Gi")
	case q.Format != resource.BinarySI && bytes%gigabyte == 0:
		v.invalid(path, q.String(), "G and T are decimal units, which no platform takes; did you mean %dGi?", bytes/gigabyte)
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
