package machineset

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/infranodes/oc-infra/internal/cluster"
)

const (
	edgeRole = cluster.RolePrefix + "edge"
	gpu      = "nvidia.com/gpu"
)

var (
	placeholder = regexp.MustCompile(`CLUSTERID|<[\w .-]+>|\$\{[^}]*\}|\{\{[^}]*\}\}`)
	// Insights replaces whole values. Those who share a must-gather replace the text that identifies them.
	insightsMask = regexp.MustCompile(`^x{4,}$`)
	dumpMask     = regexp.MustCompile(`X{4,}|REDACTED`)
)

// Unfit says why the set can never be cloned into infra nodes, as a clause about it, or returns "".
func WhyNotCloneable(s *cluster.Snapshot, set *machinev1.MachineSet) string {
	p, err := providerOf(set)
	if err != nil {
		return err.Error()
	}
	return cmp.Or(placeholders(set, p), badMetadata(set), hidden(p), notAuthoritative(set), special(s, set, p))
}

// IsSpot reports whether the provider may take the set's machines away.
func IsSpot(set *machinev1.MachineSet) bool {
	p, _ := providerOf(set)
	return len(p.spotFields()) > 0
}

// Masked returns the fields of the providerSpec whose values a dump has hidden. Unfit lets through those that a plan
// does not depend on, such as the project in a must-gather, but a manifest that holds any cannot bring up a machine.
func MaskedFields(set *machinev1.MachineSet) []string {
	p, _ := providerOf(set)
	var paths []string
	for path, text := range p.spec.texts() {
		if insightsMask.MatchString(text) || dumpMask.MatchString(text) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (p provider) spotFields() []string {
	var keys []string
	for key, want := range p.spot {
		if got := p.spec[key]; got != nil && (want == nil || got == want) {
			keys = append(keys, key)
		}
	}
	return keys
}

func placeholders(set *machinev1.MachineSet, p provider) string {
	if found := placeholder.FindString(set.Name + " " + infraID(set)); found != "" {
		return fmt.Sprintf("its name or cluster ID holds the placeholder %q", found)
	}
	for path, text := range p.spec.texts() {
		if found := placeholder.FindString(text); found != "" {
			return fmt.Sprintf("its providerSpec holds the placeholder %q in %q", found, path)
		}
	}
	return ""
}

func badMetadata(set *machinev1.MachineSet) string {
	switch id := infraID(set); {
	case len(validation.IsDNS1123Subdomain(set.Name)) > 0:
		return fmt.Sprintf("its name %q is not a valid one", set.Name)
	case id == "":
		return "it lacks the label " + clusterLabel
	case len(validation.IsDNS1123Subdomain(id)) > 0:
		return fmt.Sprintf("its cluster ID %q is not a valid one", id)
	}
	template := set.Spec.Template
	for _, labels := range []map[string]string{set.Labels, template.Labels, template.Spec.Labels} {
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			if len(metavalidation.ValidateLabels(map[string]string{key: labels[key]}, field.NewPath("labels"))) > 0 {
				return fmt.Sprintf("its label %q is not a valid one", key+"="+labels[key])
			}
		}
	}
	return ""
}

func hidden(p provider) string {
	needed := slices.Concat(p.place, p.sizeFields())
	var paths []string
	for path, text := range p.spec.texts() {
		if insightsMask.MatchString(text) || dumpMask.MatchString(text) && slices.Contains(needed, path) {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return ""
	}
	return fmt.Sprintf("the input masks %s in its providerSpec", quoted(paths))
}

func notAuthoritative(set *machinev1.MachineSet) string {
	switch {
	case set.Status.AuthoritativeAPI == machinev1.MachineAuthorityMigrating:
		return "it is migrating between the Machine API and Cluster API"
	case set.Status.AuthoritativeAPI == machinev1.MachineAuthorityClusterAPI, set.Spec.AuthoritativeAPI == machinev1.MachineAuthorityClusterAPI:
		return "Cluster API manages it"
	}
	return ""
}

// special looks for edge, Windows and GPU machines in the template and among the nodes that came of it.
func special(s *cluster.Snapshot, set *machinev1.MachineSet, p provider) string {
	template := set.Spec.Template
	promised := &corev1.Node{Spec: corev1.NodeSpec{Taints: template.Spec.Taints}}
	promised.Labels = template.Spec.Labels
	nodes := append(nodesOf(s, set.Name), promised)
	switch {
	case slices.ContainsFunc(nodes, isEdge):
		return "its machines are in an edge zone"
	case slices.ContainsFunc(nodes, cluster.IsWindows), strings.EqualFold(template.Labels[machinePrefix+"os-id"], "windows"):
		return "its machines run Windows"
	case slices.ContainsFunc(nodes, hasGPU), p.spec.has(p.gpus), p.instanceNamed(p.spec.text(p.instanceType)).accelerated,
		digits(set.Annotations[machinePrefix+"GPU"]) > 0, digits(set.Annotations[capacityPrefix+"gpu-count"]) > 0:
		return "its machines have GPUs"
	}
	return ""
}

func isEdge(n *corev1.Node) bool {
	zoneType := n.Labels[machinePrefix+"zone-type"]
	return cluster.HasLabel(n, edgeRole) || hasTaint(n, edgeRole) || cluster.HasLabel(n, machinePrefix+"parent-zone-name") ||
		zoneType != "" && zoneType != "availability-zone"
}

func hasGPU(n *corev1.Node) bool {
	count := n.Status.Capacity[gpu]
	return hasTaint(n, gpu) || !count.IsZero()
}

func hasTaint(n *corev1.Node, key string) bool {
	return slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
}

// quoted lists text that came from the cluster.
func quoted(texts []string) string {
	list := make([]string, len(texts))
	for i, text := range texts {
		list[i] = fmt.Sprintf("%q", text)
	}
	return strings.Join(list, ", ")
}
