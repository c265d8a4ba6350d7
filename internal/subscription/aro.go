package subscription

import (
	"encoding/json"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// The limits follow articles/openshift/howto-infrastructure-nodes.md in MicrosoftDocs/azure-docs, of November 2023.
const (
	aroMaxNodes = 3
	aroLimits   = "Azure Red Hat OpenShift waives its fee for at most three infra nodes, of the sizes Standard_E4s_v5 to " +
		"E16s_v5 or E4as_v5 to E16as_v5, with the Azure tag node_role=infra, " +
		"that run only the router, registry, monitoring and logging."
)

var (
	aroSizes     = regexp.MustCompile(`(?i)^Standard_E(4|8|16)a?s_v5$`)
	azureAMDSize = regexp.MustCompile(`(?i)^Standard_[A-Z]+\d+a`)
)

// AROSizes returns the VM sizes for which ARO waives its fee, from the smallest. They have AMD CPUs if
// the workers' size has, and Intel CPUs otherwise.
func AROSizes(workerSize string) []string {
	series := "s"
	if azureAMDSize.MatchString(workerSize) {
		series = "as"
	}
	return lists.Map([]string{"4", "8", "16"}, func(cpus string) string { return "Standard_E" + cpus + series + "_v5" })
}

func isARO(s *cluster.Snapshot) bool { return s.Topology().Service == cluster.ARO }

// applyAROLimits marks as billable the infra nodes for which Azure Red Hat OpenShift (ARO) still charges its fee.
func applyAROLimits(s *cluster.Snapshot, nodes []Node) {
	waived := 0
	for i := range nodes {
		node := &nodes[i]
		if node.Role == ControlPlane || node.billable() {
			continue
		}
		n := s.Node(node.Name)
		size := n.Labels[corev1.LabelInstanceTypeStable]
		tagged := hasAROTag(s, n)
		charged, runsChargedWorkload := lists.Find(node.Workloads, isChargedByARO)
		charge := func(reason string) { node.Billable, node.Reason = new(true), reason }
		switch {
		case size != "" && !aroSizes.MatchString(size):
			charge("ARO does not waive its fee for the size " + size)
		case !ptr.Deref(tagged, true):
			charge("ARO waives its fee only if the node's Machine has the Azure tag node_role=infra")
		case runsChargedWorkload:
			charge("ARO does not waive its fee for a node that runs " + charged.Object.String())
		case waived == aroMaxNodes:
			charge("ARO waives its fee for only three infra nodes")
		default:
			waived++
			if !node.unknown() && (size == "" || tagged == nil) {
				node.Billable = nil
				node.Reason = "ARO's waiver depends on the node's size and its Machine's tags, and the input lacks one of them"
			}
		}
	}
}

// isChargedByARO reports whether a workload is a product other than logging. A DaemonSet does not count, because
// it runs on every node regardless of placement.
func isChargedByARO(w Workload) bool {
	return w.Class == Product && w.Object.Kind != cluster.DaemonSets.Kind && w.Object.Namespace != "openshift-logging"
}

// hasAROTag reports whether the node's Machine has the tag node_role=infra. It returns nil if the input lacks the Machine.
func hasAROTag(s *cluster.Snapshot, n *corev1.Node) *bool {
	m := s.MachineOf(n)
	if m == nil || m.Spec.ProviderSpec.Value == nil {
		return nil
	}
	var spec struct {
		Tags map[string]string `json:"tags"`
	}
	return new(json.Unmarshal(m.Spec.ProviderSpec.Value.Raw, &spec) == nil && spec.Tags["node_role"] == "infra")
}
