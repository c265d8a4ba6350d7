package sizing

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// Prometheus is the workload that Red Hat's guideline is mainly about.
var Prometheus = cluster.StatefulSets.Ref("openshift-monitoring", "prometheus-k8s")

// guidelines is the table in modules/infrastructure-node-sizing.adoc of openshift/openshift-docs.
var guidelines = []struct{ workers, namespaces, cpus, gigabytes int }{
	{27, 500, 4, 24}, {120, 1000, 8, 48}, {252, 4000, 16, 128}, {501, 4000, 32, 128},
}

// Guideline is the size that Red Hat recommends for the infra nodes of a cluster.
type Guideline struct {
	CPUs, Gigabytes int
	clusterSize     string
}

// GuidelineApplies reports whether the nodes that run Prometheus must meet the Guideline. They need not if the peak use of
// Prometheus was measured over enough time, because that measurement is better evidence than the table.
func GuidelineApplies(u cluster.Usage) bool {
	_, measured := u.ForWorkload(Prometheus)
	return !measured || u.TooLittleData || u.Source() != cluster.FromPrometheus
}

// GuidelineFor returns the row of Red Hat's table that covers the cluster, or else the last row.
func GuidelineFor(s *cluster.Snapshot) Guideline {
	workers := len(s.NodesWhere(func(n *corev1.Node) bool { return !cluster.HasInfraLabel(n) && !cluster.IsControlPlane(n) }))
	namespaces := len(s.Objects(cluster.Namespaces))
	row := guidelines[len(guidelines)-1]
	for _, r := range slices.Backward(guidelines) {
		if workers <= r.workers && namespaces <= r.namespaces {
			row = r
		}
	}
	g := Guideline{row.cpus, row.gigabytes, phrase.Count(workers, "worker")}
	if s.WhyIncomplete(cluster.Namespaces, "") == "" {
		g.clusterSize += " and " + phrase.Count(namespaces, "namespace")
	}
	return g
}

// IsMetBy reports whether a node is large enough.
func (g Guideline) IsMetBy(n *corev1.Node) bool {
	// A machine with 24 GiB reports about 3% less. That is still more than 24 GB, so compare in GB.
	return n.Status.Capacity.Cpu().Value() >= int64(g.CPUs) && n.Status.Capacity.Memory().Value() >= int64(g.Gigabytes)*1e9
}

// String returns the recommendation as a sentence.
func (g Guideline) String() string {
	return fmt.Sprintf("For a cluster with %s, Red Hat recommends infra nodes with %d CPUs and %d GB.", g.clusterSize, g.CPUs, g.Gigabytes)
}
