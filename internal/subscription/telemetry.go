package subscription

import (
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// countedByTelemetry follows the rule cluster:capacity_effective_cpu_cores in openshift/telemeter, which ignores taints and pods.
func countedByTelemetry(s *cluster.Snapshot, n *corev1.Node) bool {
	switch {
	case !isCoreOS(s, n):
		return false
	case cluster.HasLabel(n, cluster.MasterRole):
		// If the input lacks the Scheduler, use the worker role. The machine config operator sets it from mastersSchedulable.
		if scheduler := cluster.Get[*configv1.Scheduler](s, cluster.Schedulers, "", "cluster"); scheduler != nil {
			return scheduler.Spec.MastersSchedulable
		}
		return cluster.HasLabel(n, cluster.WorkerRole)
	case s.Version() != nil && !s.AtLeast(4, 12):
		return n.Labels[cluster.LegacyRole] != "infra"
	}
	return !cluster.HasInfraLabel(n)
}

// isCoreOS also accepts the OS ID "rhel" in 4.19 and later, where RHCOS reports that ID and RHEL workers no longer exist.
func isCoreOS(s *cluster.Snapshot, n *corev1.Node) bool {
	os := n.Labels["node.openshift.io/os_id"]
	return !cluster.IsWindows(n) && (os == "" || os == "rhcos" || os == "rhel" && s.AtLeast(4, 19))
}

// telemetryCPUsPerPair assumes two threads per core on amd64 and one elsewhere, as telemetry does.
func telemetryCPUsPerPair(n *corev1.Node) int {
	if a := arch(n); a == "amd64" || a == "" {
		return 4
	}
	return 2
}

func telemetry(s *cluster.Snapshot, nodes []Node) Telemetry {
	t := Telemetry{
		Unreported: namesOf(nodes, func(n Node) bool { return n.billable() && !n.Telemetry }),
		// On-demand subscriptions are metered by another rule, which does not recognize the legacy infra label.
		StillMetered: namesOf(nodes, func(counted Node) bool {
			n := s.Node(counted.Name)
			return counted.Role != ControlPlane && cluster.HasInfraLabel(n) && !cluster.HasLabel(n, cluster.InfraRole)
		}),
	}
	if s.WhyIncomplete(cluster.Nodes, "") == "" {
		counted := namesOf(nodes, func(n Node) bool { return n.Telemetry })
		t.Nodes = new(len(counted))
		t.CorePairs = corePairs(lists.Map(counted, func(name string) int {
			return quartersOf(s.Node(name), telemetryCPUsPerPair(s.Node(name)))
		}))
	}
	return t
}
