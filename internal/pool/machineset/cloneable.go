package machineset

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

const (
	edgeRole    = cluster.RolePrefix + "edge"
	gpuResource = "nvidia.com/gpu"
)

var (
	placeholder = regexp.MustCompile(`CLUSTERID|<[\w .-]+>|\$\{[^}]*\}|\{\{[^}]*\}\}`)
	// An Insights archive replaces whole values with the letter x. People who share a must-gather replace only the text that identifies them.
	insightsMask = regexp.MustCompile(`^x{4,}$`)
	dumpMask     = regexp.MustCompile(`X{4,}|REDACTED`)
)

// WhyNotCloneable says why a MachineSet cannot be cloned for infra nodes, or returns "". The result is a clause that
// follows the MachineSet's name.
func WhyNotCloneable(s *cluster.Snapshot, set *machinev1.MachineSet) string {
	p, err := providerSpecOf(set)
	if err != nil {
		return err.Error()
	}
	return cmp.Or(whyUnfilledTemplate(set, p), whyInvalidMetadata(set), whyMasked(p),
		whyTemplateMayBeStale(set), whyNotPlainMachines(s, set, p))
}

// IsSpot reports whether the MachineSet requests spot instances, which the cloud provider may reclaim.
func IsSpot(set *machinev1.MachineSet) bool {
	p, _ := providerSpecOf(set)
	return len(p.spotFields()) > 0
}

// MaskedFields returns the providerSpec fields whose values are masked in a dump. WhyNotCloneable accepts those that a
// plan does not depend on, such as the GCP project, but a manifest with any masked value cannot create a Machine.
func MaskedFields(set *machinev1.MachineSet) []string {
	p, _ := providerSpecOf(set)
	return p.maskedFields(func(string) bool { return true })
}

// maskedFields returns every field that Insights has masked, and each field that a person has masked and that isNeeded accepts.
func (p providerSpec) maskedFields(isNeeded func(path string) bool) []string {
	var paths []string
	for _, f := range p.spec.strings() {
		if insightsMask.MatchString(f.value) || dumpMask.MatchString(f.value) && isNeeded(f.path) {
			paths = append(paths, f.path)
		}
	}
	return paths
}

// spotFields returns the top-level fields with which the providerSpec requests spot instances.
func (p providerSpec) spotFields() []string {
	var keys []string
	for key, want := range p.spot {
		if got := p.spec[key]; got != nil && (want == nil || got == want) {
			keys = append(keys, key)
		}
	}
	return keys
}

// whyUnfilledTemplate finds a placeholder such as <zone>, which is left when an example is applied without being filled in.
func whyUnfilledTemplate(set *machinev1.MachineSet, p providerSpec) string {
	if found := placeholder.FindString(set.Name + " " + infraID(set)); found != "" {
		return fmt.Sprintf("its name or cluster ID contains the placeholder %q", found)
	}
	for _, f := range p.spec.strings() {
		if found := placeholder.FindString(f.value); found != "" {
			return fmt.Sprintf("its providerSpec contains the placeholder %q in %q", found, f.path)
		}
	}
	return ""
}

func whyInvalidMetadata(set *machinev1.MachineSet) string {
	switch id := infraID(set); {
	case len(validation.IsDNS1123Subdomain(set.Name)) > 0:
		return fmt.Sprintf("its name %q is not valid", set.Name)
	case id == "":
		return "it lacks the label " + clusterLabel
	case len(validation.IsDNS1123Subdomain(id)) > 0:
		return fmt.Sprintf("its cluster ID %q is not valid", id)
	}
	template := set.Spec.Template
	for _, labels := range []map[string]string{set.Labels, template.Labels, template.Spec.Labels} {
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			if len(validation.IsQualifiedName(key)) > 0 || len(validation.IsValidLabelValue(labels[key])) > 0 {
				return fmt.Sprintf("its label %q is not valid", key+"="+labels[key])
			}
		}
	}
	return ""
}

func whyMasked(p providerSpec) string {
	needed := slices.Concat(p.locationFields, p.sizeFields())
	paths := p.maskedFields(func(path string) bool { return slices.Contains(needed, path) })
	if len(paths) == 0 {
		return ""
	}
	return fmt.Sprintf("the input masks %s in its providerSpec", quoteAll(paths))
}

func whyTemplateMayBeStale(set *machinev1.MachineSet) string {
	if set.Status.AuthoritativeAPI == machinev1.MachineAuthorityMigrating {
		return "it is migrating between the Machine API and Cluster API"
	}
	if usesClusterAPI(set) && slices.ContainsFunc(set.Status.Conditions, func(c machinev1.Condition) bool {
		return c.Type == "Synchronized" && c.Status == corev1.ConditionFalse
	}) {
		return "it is not synchronized with its Cluster API MachineSet, so its template may be out of date"
	}
	return ""
}

// usesClusterAPI reports whether the authority over a MachineSet, or over its new Machines, has moved to the Cluster API.
func usesClusterAPI(set *machinev1.MachineSet) bool {
	return slices.Contains([]machinev1.MachineAuthority{
		set.Status.AuthoritativeAPI, set.Spec.AuthoritativeAPI, set.Spec.Template.Spec.AuthoritativeAPI,
	}, machinev1.MachineAuthorityClusterAPI)
}

// whyNotPlainMachines looks for edge, Windows and GPU Machines, in the template and among the MachineSet's nodes.
func whyNotPlainMachines(s *cluster.Snapshot, set *machinev1.MachineSet, p providerSpec) string {
	template := set.Spec.Template
	nodes := append(s.NodesOf(s.MachinesOf(set.Name)...), cluster.TemplateNode(set))
	switch {
	case slices.ContainsFunc(nodes, isEdge):
		return "its Machines are in an edge zone"
	case slices.ContainsFunc(nodes, cluster.IsWindows), strings.EqualFold(template.Labels[machinePrefix+"os-id"], "windows"):
		return "its Machines run Windows"
	case slices.ContainsFunc(nodes, hasGPU), p.spec.has(p.gpuField), p.currentInstanceType().accelerated,
		intOrZero(set.Annotations[machinePrefix+"GPU"]) > 0, intOrZero(set.Annotations[capacityPrefix+"gpu-count"]) > 0:
		return "its Machines have GPUs"
	}
	return ""
}

func isEdge(n *corev1.Node) bool {
	zoneType := n.Labels[machinePrefix+"zone-type"]
	return cluster.HasLabel(n, edgeRole) || hasTaint(n, edgeRole) || cluster.HasLabel(n, machinePrefix+"parent-zone-name") ||
		zoneType != "" && zoneType != "availability-zone"
}

func hasGPU(n *corev1.Node) bool {
	count := n.Status.Capacity[gpuResource]
	return hasTaint(n, gpuResource) || !count.IsZero()
}

func hasTaint(n *corev1.Node, key string) bool {
	return slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
}

// quoteAll lists text from the cluster, quoted because it may contain control characters.
func quoteAll(texts []string) string {
	return strings.Join(lists.Map(texts, strconv.Quote), ", ")
}
