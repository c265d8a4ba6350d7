package machineset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
)

const (
	machinePrefix = "machine.openshift.io/"
	clusterLabel  = machinePrefix + "cluster-api-cluster"
	roleLabel     = machinePrefix + "cluster-api-machine-role"
	typeLabel     = machinePrefix + "cluster-api-machine-type"

	capacityPrefix = "capacity.cluster-autoscaler.kubernetes.io/"
	capacityLabels = capacityPrefix + "labels"
)

// sourceOnly holds the prefixes of labels and annotations that are true of the source alone. Hive, Argo CD and the
// like would delete a set that bears their mark and is not in their records.
var sourceOnly = []string{
	v1alpha1.GroupVersion.Group + "/",
	"hive.openshift.io/",
	"argocd.argoproj.io/", "app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "applyset.kubernetes.io/",
	"apps.open-cluster-management.io/", "policy.open-cluster-management.io/",
	"kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/", "helm.sh/", "meta.helm.sh/",
	corev1.LastAppliedConfigAnnotation,
	machinePrefix + "interruptible-instance", machinePrefix + "delete-machine",
}

// Options says how a clone differs from its source.
type Options struct {
	Name     string
	Replicas int32
	// NodeLabels are added to those inherited.
	NodeLabels map[string]string
	// Taints replace the source's.
	Taints []corev1.Taint
	// Size replaces those parts of the source's size that it sets.
	Size v1alpha1.Size
}

// Clone returns a set of on-demand infra machines that is otherwise like the source. Warnings and errors are clauses
// that leave it to the caller to name the source.
func Clone(source *machinev1.MachineSet, o Options) (set *machinev1.MachineSet, warnings []string, err error) {
	if reason := WhyNotCloneable(cluster.New(cluster.Origin{}), source); reason != "" {
		return nil, nil, errors.New(reason)
	}
	if len(o.Name) > maxName || len(validation.IsDNS1123Subdomain(o.Name)) > 0 {
		return nil, nil, fmt.Errorf("%q cannot name a MachineSet: it must be a DNS name of at most %d characters", o.Name, maxName)
	}
	value, providerWarnings, err := cloneProvider(source, o.Size)
	if err != nil {
		return nil, nil, err
	}
	from := source.Spec.Template.DeepCopy()
	labels, labelWarnings := nodeLabels(from.Spec.Labels, o)
	identity := map[string]string{clusterLabel: infraID(source), cluster.MachineSetLabel: o.Name, roleLabel: "infra", typeLabel: "infra"}

	set = &machinev1.MachineSet{
		ObjectMeta: metav1.ObjectMeta{
			Name:      o.Name,
			Namespace: cluster.MachineNamespace,
			Labels:    relabel(source.Labels, identity, clusterLabel),
		},
		Spec: machinev1.MachineSetSpec{
			Replicas:        &o.Replicas,
			MinReadySeconds: source.Spec.MinReadySeconds,
			DeletePolicy:    source.Spec.DeletePolicy,
			Selector:        metav1.LabelSelector{MatchLabels: relabel(source.Spec.Selector.MatchLabels, identity, clusterLabel, cluster.MachineSetLabel)},
			Template: machinev1.MachineTemplateSpec{
				ObjectMeta: machinev1.ObjectMeta{
					Labels:      relabel(from.Labels, identity, clusterLabel, cluster.MachineSetLabel, roleLabel, typeLabel),
					Annotations: inherit(from.Annotations),
				},
				Spec: machinev1.MachineSpec{
					ObjectMeta:     machinev1.ObjectMeta{Labels: labels, Annotations: inherit(from.Spec.Annotations)},
					LifecycleHooks: from.Spec.LifecycleHooks,
					Taints:         slices.Clone(o.Taints),
					ProviderSpec:   machinev1.ProviderSpec{Value: value},
				},
			},
		},
	}
	set.SetGroupVersionKind(cluster.MachineSets.GroupVersionKind)
	// The set's other annotations are about the source's size, autoscaler and owners. The Machine Config Operator reads
	// this one to choose a boot image.
	if arch := annotatedArch(source); arch != "" {
		set.Annotations = map[string]string{capacityLabels: corev1.LabelArchStable + "=" + arch}
	}
	return set, slices.Concat(providerWarnings, labelWarnings, templateWarnings(from.Spec, o)), nil
}

func cloneProvider(source *machinev1.MachineSet, size v1alpha1.Size) (*runtime.RawExtension, []string, error) {
	p, err := providerOf(source)
	if err != nil {
		return nil, nil, err
	}
	warnings, err := p.resize(size, archOf(source, p))
	if err != nil {
		return nil, nil, err
	}
	if spot := p.spotFields(); len(spot) > 0 {
		warnings = append(warnings, "its machines are spot instances, and the clone's are on demand")
		for _, key := range spot {
			delete(p.spec, key)
		}
	}
	for _, path := range p.bound {
		if p.spec.has(path) {
			warnings = append(warnings, fmt.Sprintf("the clone shares its %s; check that this can serve both", path))
		}
	}
	if was := SizeOf(source).Disk; was != nil && size.Disk != nil && size.Disk.Cmp(*was) < 0 {
		warnings = append(warnings, fmt.Sprintf("the clone's disk is smaller than its %s; check that the image fits in %s", was, size.Disk))
	}
	if masked := MaskedFields(source); len(masked) > 0 {
		warnings = append(warnings, fmt.Sprintf("the input masks %s in its providerSpec, so the clone cannot be applied as shown", quoted(masked)))
	}
	raw, err := json.Marshal(p.spec)
	return &runtime.RawExtension{Raw: raw}, warnings, err
}

// inherit copies labels or annotations, without those that are true of the source alone.
func inherit(from map[string]string) map[string]string {
	kept := maps.Clone(from)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		return slices.ContainsFunc(sourceOnly, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
	return kept
}

// relabel inherits labels, with the clone's identity in those that the source has and in those required.
func relabel(from, identity map[string]string, required ...string) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, inherit(from))
	for key, value := range identity {
		if _, ok := labels[key]; ok || slices.Contains(required, key) {
			labels[key] = value
		}
	}
	return labels
}

func nodeLabels(from map[string]string, o Options) (labels map[string]string, warnings []string) {
	labels = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(inherit(from))) {
		_, replaced := o.NodeLabels[key]
		switch {
		case replaced:
		case key == cluster.WorkerRole:
			// The kubelet adds it. In the template it would come back whenever it was removed.
		case strings.HasPrefix(key, cluster.RolePrefix), key == cluster.LegacyRole, key == cluster.StorageLabel, strings.HasPrefix(key, "topology.rook.io/"):
			warnings = append(warnings, fmt.Sprintf("the clone drops its node label %s", key))
		default:
			labels[key] = from[key]
		}
	}
	maps.Copy(labels, o.NodeLabels)
	return labels, warnings
}

func templateWarnings(from machinev1.MachineSpec, o Options) []string {
	var warnings []string
	for _, taint := range from.Taints {
		if !slices.ContainsFunc(o.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
			warnings = append(warnings, fmt.Sprintf("the clone drops its taint %q", taint.ToString()))
		}
	}
	for _, hook := range slices.Concat(from.LifecycleHooks.PreDrain, from.LifecycleHooks.PreTerminate) {
		warnings = append(warnings, fmt.Sprintf("the clone keeps its lifecycle hook %q, so deleting a machine waits for %q", hook.Name, hook.Owner))
	}
	return warnings
}

// archOf returns the architecture of the set's machines, or "".
func archOf(set *machinev1.MachineSet, p provider) string {
	return cmp.Or(p.instanceNamed(p.spec.text(p.instanceType)).arch, annotatedArch(set))
}

func annotatedArch(set *machinev1.MachineSet) string {
	for label := range strings.SplitSeq(set.Annotations[capacityLabels], ",") {
		if arch, ok := strings.CutPrefix(strings.TrimSpace(label), corev1.LabelArchStable+"="); ok {
			return arch
		}
	}
	return ""
}

// Manifest returns the set as we would create and show it: without status, or empty fields outside the providerSpec.
func Manifest(set *machinev1.MachineSet) (map[string]any, error) {
	manifest, err := cluster.ToMap(set)
	if err != nil {
		return nil, err
	}
	delete(manifest, "status")
	tidy(manifest)
	return manifest, nil
}

// tidy leaves empty strings alone: they are label values.
func tidy(object map[string]any) {
	for key, value := range object {
		if child, ok := value.(map[string]any); ok && key != "providerSpec" {
			tidy(child)
		}
		if blank(value) && value != "" {
			delete(object, key)
		}
	}
}
