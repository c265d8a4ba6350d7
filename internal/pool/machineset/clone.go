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
)

// sourceOnlyPrefixes are the prefixes of the labels and annotations that a clone must not inherit. Tools such as Hive and
// Argo CD would delete a MachineSet that has their label but is not in their records.
var sourceOnlyPrefixes = []string{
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
	// NodeLabels are added to the node labels that the clone inherits.
	NodeLabels map[string]string
	// Taints replace the source's taints.
	Taints []corev1.Taint
	// Size overrides the source's size in the fields that it sets.
	Size v1alpha1.Size
}

// Clone returns a MachineSet of on-demand infra Machines that is otherwise like the source. Warnings and errors are
// clauses that do not name the source, for the caller to put into a sentence.
func Clone(source *machinev1.MachineSet, opts Options) (set *machinev1.MachineSet, warnings []string, err error) {
	// The Snapshot is empty, so this checks only the MachineSet itself, and not its nodes.
	if reason := WhyNotCloneable(cluster.New(cluster.Origin{}), source); reason != "" {
		return nil, nil, errors.New(reason)
	}
	if len(opts.Name) > maxNameLength || len(validation.IsDNS1123Subdomain(opts.Name)) > 0 {
		return nil, nil, fmt.Errorf("the MachineSet name %q must be a DNS name of at most %d characters", opts.Name, maxNameLength)
	}
	rawProviderSpec, providerWarnings, err := cloneProviderSpec(source, opts.Size)
	if err != nil {
		return nil, nil, err
	}
	template := source.Spec.Template.DeepCopy()
	labels, labelWarnings := cloneNodeLabels(template.Spec.Labels, opts)
	identity := map[string]string{clusterLabel: infraID(source), cluster.MachineSetLabel: opts.Name, roleLabel: "infra", typeLabel: "infra"}

	selector := cloneLabels(source.Spec.Selector.MatchLabels, identity, clusterLabel, cluster.MachineSetLabel)
	set = &machinev1.MachineSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: opts.Name, Namespace: cluster.MachineNamespace, Labels: cloneLabels(source.Labels, identity, clusterLabel),
		},
		Spec: machinev1.MachineSetSpec{
			Replicas:        &opts.Replicas,
			MinReadySeconds: source.Spec.MinReadySeconds,
			DeletePolicy:    source.Spec.DeletePolicy,
			Selector:        metav1.LabelSelector{MatchLabels: selector},
			Template: machinev1.MachineTemplateSpec{
				ObjectMeta: machinev1.ObjectMeta{
					Labels:      cloneLabels(template.Labels, identity, clusterLabel, cluster.MachineSetLabel, roleLabel, typeLabel),
					Annotations: withoutSourceOnly(template.Annotations),
				},
				Spec: machinev1.MachineSpec{
					ObjectMeta:     machinev1.ObjectMeta{Labels: labels, Annotations: withoutSourceOnly(template.Spec.Annotations)},
					LifecycleHooks: template.Spec.LifecycleHooks,
					Taints:         slices.Clone(opts.Taints),
					ProviderSpec:   machinev1.ProviderSpec{Value: rawProviderSpec},
				},
			},
		},
	}
	set.SetGroupVersionKind(cluster.MachineSets.GroupVersionKind)
	// authoritativeAPI is set only if it has to be, because a cluster without the Cluster API does not have that field.
	if usesClusterAPI(source) {
		set.Spec.AuthoritativeAPI = machinev1.MachineAuthorityMachineAPI
		set.Spec.Template.Spec.AuthoritativeAPI = machinev1.MachineAuthorityMachineAPI
		providerWarnings = append(providerWarnings, "the source has moved to the Cluster API, but the clone stays with the Machine API")
	}
	// The Machine Config Operator reads this annotation to choose a boot image. The source's other annotations describe
	// its size, autoscaler and owners, so they are not copied.
	if arch := annotatedArch(source); arch != "" {
		set.Annotations = map[string]string{LabelsAnnotation: corev1.LabelArchStable + "=" + arch}
	}
	return set, slices.Concat(providerWarnings, labelWarnings, templateWarnings(template.Spec, opts)), nil
}

func cloneProviderSpec(source *machinev1.MachineSet, size v1alpha1.Size) (*runtime.RawExtension, []string, error) {
	p, err := providerSpecOf(source)
	if err != nil {
		return nil, nil, err
	}
	warnings, err := p.resize(size, archOf(source, p))
	if err != nil {
		return nil, nil, err
	}
	if spot := p.spotFields(); len(spot) > 0 {
		warnings = append(warnings, "the source uses spot instances, but the clone uses on-demand instances")
		for _, key := range spot {
			delete(p.spec, key)
		}
	}
	for _, path := range p.reservationFields {
		if p.spec.has(path) {
			warnings = append(warnings, fmt.Sprintf("the clone has the same %s as the source; check that both can use it", path))
		}
	}
	if sourceDisk := SizeOf(source).Disk; sourceDisk != nil && size.Disk != nil && size.Disk.Cmp(*sourceDisk) < 0 {
		warnings = append(warnings,
			fmt.Sprintf("the clone's disk is smaller than the source's %s; check that the image fits in %s", sourceDisk, size.Disk))
	}
	if masked := MaskedFields(source); len(masked) > 0 {
		warnings = append(warnings,
			fmt.Sprintf("the input masks %s in the source's providerSpec, so the clone cannot be applied as shown", quoteAll(masked)))
	}
	raw, err := json.Marshal(p.spec)
	return &runtime.RawExtension{Raw: raw}, warnings, err
}

// withoutSourceOnly copies labels or annotations, except those with one of the sourceOnlyPrefixes.
func withoutSourceOnly(from map[string]string) map[string]string {
	kept := maps.Clone(from)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		return slices.ContainsFunc(sourceOnlyPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
	return kept
}

// cloneLabels returns a clone's copy of one set of the source's labels. identity has the labels that name the clone's cluster,
// MachineSet and role. Each of them is set if its key is required, or if the source has that key too.
func cloneLabels(from, identity map[string]string, required ...string) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, withoutSourceOnly(from))
	for key, value := range identity {
		if _, ok := labels[key]; ok || slices.Contains(required, key) {
			labels[key] = value
		}
	}
	return labels
}

// cloneNodeLabels returns the labels for a clone's nodes, and a warning for each of the source's role or storage labels that it drops.
func cloneNodeLabels(from map[string]string, opts Options) (labels map[string]string, warnings []string) {
	labels = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(withoutSourceOnly(from))) {
		_, replaced := opts.NodeLabels[key]
		switch {
		case replaced:
		case key == cluster.WorkerRole:
			// The kubelet adds this label. If the template had it, the Machine API would restore it after every removal.
		case strings.HasPrefix(key, cluster.RolePrefix), strings.HasPrefix(key, "topology.rook.io/"),
			key == cluster.LegacyRole, key == cluster.StorageLabel:
			warnings = append(warnings, fmt.Sprintf("the clone drops the source's node label %s", key))
		default:
			labels[key] = from[key]
		}
	}
	maps.Copy(labels, opts.NodeLabels)
	return labels, warnings
}

func templateWarnings(from machinev1.MachineSpec, opts Options) []string {
	var warnings []string
	for _, taint := range from.Taints {
		if !slices.ContainsFunc(opts.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
			warnings = append(warnings, fmt.Sprintf("the clone drops the source's taint %q", taint.ToString()))
		}
	}
	for _, hook := range slices.Concat(from.LifecycleHooks.PreDrain, from.LifecycleHooks.PreTerminate) {
		warnings = append(warnings,
			fmt.Sprintf("the clone keeps the source's lifecycle hook %q, so deleting a Machine waits for %q", hook.Name, hook.Owner))
	}
	return warnings
}

// archOf returns the CPU architecture of a MachineSet's Machines, or "".
func archOf(set *machinev1.MachineSet, p providerSpec) string {
	return cmp.Or(p.currentInstanceType().arch, annotatedArch(set))
}

func annotatedArch(set *machinev1.MachineSet) string {
	for label := range strings.SplitSeq(set.Annotations[LabelsAnnotation], ",") {
		if arch, ok := strings.CutPrefix(strings.TrimSpace(label), corev1.LabelArchStable+"="); ok {
			return arch
		}
	}
	return ""
}

// Manifest returns a MachineSet as it is created and shown: without status, and without empty fields outside the providerSpec.
func Manifest(set *machinev1.MachineSet) (map[string]any, error) {
	manifest, err := cluster.ToMap(set)
	if err != nil {
		return nil, err
	}
	delete(manifest, "status")
	removeEmptyFields(manifest)
	return manifest, nil
}

// removeEmptyFields keeps empty strings, because they are valid label values.
func removeEmptyFields(object map[string]any) {
	for key, value := range object {
		if child, ok := value.(map[string]any); ok && key != "providerSpec" {
			removeEmptyFields(child)
		}
		if isEmpty(value) && value != "" {
			delete(object, key)
		}
	}
}
