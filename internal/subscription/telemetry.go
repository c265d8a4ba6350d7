package subscription

import (
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// reported follows cluster:capacity_effective_cpu_cores in openshift/telemeter, which looks at no taint and no pod.
func reported(s *cluster.Snapshot, n *corev1.Node) bool {
	switch {
	case !isCoreOS(s, n):
		return false
	case cluster.HasLabel(n, cluster.MasterRole):
		// The machine config operator keeps the worker role in step with a Scheduler that was not seen.
		if scheduler := cluster.Get[*configv1.Scheduler](s, cluster.Schedulers, "", "cluster"); scheduler != nil {
			return scheduler.Spec.MastersSchedulable
		}
		return cluster.HasLabel(n, cluster.WorkerRole)
	case s.Version() != nil && !s.AtLeast(4, 12):
		return n.Labels[cluster.LegacyRole] != "infra"
	}
	return !cluster.HasInfraLabel(n)
}

// isCoreOS allows for RHCOS calling itself rhel from 4.19, the release that dropped RHEL workers.
func isCoreOS(s *cluster.Snapshot, n *corev1.Node) bool {
	os := n.Labels["node.openshift.io/os_id"]
	return !cluster.IsWindows(n) && (os == "" || os == "rhcos" || os == "rhel" && s.AtLeast(4, 19))
}

// reportedPerPair halves the CPUs of amd64 nodes, with or without hyperthreading, and takes any others for cores.
func reportedPerPair(_ *cluster.Snapshot, n *corev1.Node) int {
	if a := arch(n); a == "amd64" || a == "" {
		return 4
	}
	return 2
}

func telemetry(s *cluster.Snapshot, nodes []Node) Telemetry {
	t := Telemetry{
		Unreported: named(nodes, func(n Node) bool { return n.billable() && !n.Telemetry }),
		// On-demand subscriptions are metered by another rule, which knows only the role label.
		StillMetered: named(nodes, func(v Node) bool {
			n := s.Node(v.Name)
			return v.Role != ControlPlane && cluster.HasInfraLabel(n) && !cluster.HasLabel(n, cluster.InfraRole)
		}),
	}
	if s.Unseen(cluster.Nodes, "") == "" {
		counted := named(nodes, func(n Node) bool { return n.Telemetry })
		t.Nodes, t.CorePairs = ptr.To(len(counted)), corePairs(s, counted, reportedPerPair)
	}
	return t
}
