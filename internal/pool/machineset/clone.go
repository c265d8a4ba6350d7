package machineset

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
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
// clauses, and the caller names the source.
func Clone(source *machinev1.MachineSet, o Options) (set *machinev1.MachineSet, warnings []string, err error) {
	if reason := WhyNotCloneable(cluster.New(cluster.Origin{}), source); reason != "" {
		return nil, nil, errors.New(reason)
	}
	if len(o.Name) > maxNameLength || len(validation.IsDNS1123Subdomain(o.Name)) > 0 {
		return nil, nil, fmt.Errorf("the MachineSet name %q must be a DNS name of at most %d characters", o.Name, maxNameLength)
	}
	value, providerWarnings, err := cloneProviderSpec(source, o.Size)
	if err != nil {
		return nil, nil, err
	}
	from := source.Spec.Template.DeepCopy()
	labels, labelWarnings := nodeLabels(from.Spec.Labels, o)
	identity := map[string]string{clusterLabel: infraID(source), cluster.MachineSetLabel: o.Name, roleLabel: "infra", typeLabel: "infra"}

	selector := relabel(source.Spec.Selector.MatchLabels, identity, clusterLabel, cluster.MachineSetLabel)
	set = &machinev1.MachineSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: o.Name, Namespace: cluster.MachineNamespace, Labels: relabel(source.Labels, identity, clusterLabel),
		},
		Spec: machinev1.MachineSetSpec{
			Replicas:        &o.Replicas,
			MinReadySeconds: source.Spec.MinReadySeconds,
			DeletePolicy:    source.Spec.DeletePolicy,
			Selector:        metav1.LabelSelector{MatchLabels: selector},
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
	// Other clones leave the field out, because a cluster without the Cluster API does not have it.
	if usesClusterAPI(source) {
		set.Spec.AuthoritativeAPI, set.Spec.Template.Spec.AuthoritativeAPI = machinev1.MachineAuthorityMachineAPI, machinev1.MachineAuthorityMachineAPI
		providerWarnings = append(providerWarnings, "the source has moved to the Cluster API, but the clone stays with the Machine API")
	}
	// The Machine Config Operator reads this annotation to choose a boot image. The source's other annotations describe
	// its size, autoscaler and owners, so they are not copied.
	if arch := annotatedArch(source); arch != "" {
		set.Annotations = map[string]string{capacityLabels: corev1.LabelArchStable + "=" + arch}
	}
	return set, slices.Concat(providerWarnings, labelWarnings, templateWarnings(from.Spec, o)), nil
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
	if was := SizeOf(source).Disk; was != nil && size.Disk != nil && size.Disk.Cmp(*was) < 0 {
		warnings = append(warnings,
			fmt.Sprintf("the clone's disk is smaller than the source's %s; check that the image fits in %s", was, size.Disk))
	}
	if masked := MaskedFields(source); len(masked) > 0 {
		warnings = append(warnings,
			fmt.Sprintf("the input masks %s in the source's providerSpec, so the clone cannot be applied as shown", quoteAll(masked)))
	}
	raw, err := json.Marshal(p.spec)
	return &runtime.RawExtension{Raw: raw}, warnings, err
}

// inherit copies labels or annotations, except those with one of the sourceOnlyPrefixes.
func inherit(from map[string]string) map[string]string {
	kept := maps.Clone(from)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		return slices.ContainsFunc(sourceOnlyPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
	return kept
}

// relabel inherits labels, and sets those identity labels that are required or that the source also has.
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
			// The kubelet adds this label. If the template had it, the Machine API would restore it after every removal.
		case strings.HasPrefix(key, cluster.RolePrefix), strings.HasPrefix(key, "topology.rook.io/"),
			key == cluster.LegacyRole, key == cluster.StorageLabel:
			warnings = append(warnings, fmt.Sprintf("the clone drops the source's node label %s", key))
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
	for label := range strings.SplitSeq(set.Annotations[capacityLabels], ",") {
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

// maxNameLength allows for the 6 characters that a Machine's name adds, within the 63 of a GCP instance name.
const maxNameLength = 57

// workerSuffix also matches "w", which old GCP clusters use for "worker".
var workerSuffix = regexp.MustCompile(`^(?:worker|w)(-.+)?$`)

// CloneName returns the name of a pool's clone of a MachineSet: the installer's INFRAID-worker-SUFFIX becomes
// INFRAID-POOL-SUFFIX. Any other name, and a name that must be shortened, ends in a hash that keeps it unique.
func CloneName(source *machinev1.MachineSet, pool string) string {
	id := infraID(source)
	stem := strings.TrimPrefix(id+"-"+pool, "-")
	rest, hasInfraID := strings.CutPrefix(source.Name, id+"-")
	name := stem + "-" + rest
	if m := workerSuffix.FindStringSubmatch(rest); hasInfraID && m != nil {
		if name = stem + m[1]; len(name) <= maxNameLength {
			return name
		}
	}
	sum := sha256.Sum256([]byte(pool + "/" + source.Name))
	hash := fmt.Sprintf("-%x", sum[:3])
	return strings.TrimRight(name[:min(len(name), maxNameLength-len(hash))], "-.") + hash
}

func infraID(set *machinev1.MachineSet) string {
	return cmp.Or(set.Spec.Template.Labels[clusterLabel], set.Labels[clusterLabel])
}

// IsNamedForZone reports whether a MachineSet has the CloneName of the installer's worker MachineSet for a zone. The
// installer's names end in the zone (AWS), its last letter (GCP), the region and the zone (Azure), a number, or nothing.
func IsNamedForZone(set *machinev1.MachineSet, pool, zone string) bool {
	suffix, ok := strings.CutPrefix(set.Name, strings.TrimPrefix(infraID(set)+"-"+pool, "-"))
	if !ok || suffix == "" || suffix[0] != '-' {
		return ok && suffix == ""
	}
	suffix = strings.ReplaceAll(suffix, "-", "")
	return zone == "" && len(suffix) == 1 || suffix != "" && strings.HasSuffix(strings.ReplaceAll(zone, "-", ""), suffix)
}
