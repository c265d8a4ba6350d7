package subscription

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Count says which nodes are billable, and how many subscriptions they need.
func Count(s *cluster.Snapshot, exempt []v1alpha1.ExemptWorkload) Report {
	nodes := classifyNodes(s, exempt)
	withoutExemptions := nodes
	if len(exempt) > 0 {
		withoutExemptions = classifyNodes(s, nil)
	}
	r := Report{
		Nodes: nodes, Totals: total(s, nodes), WithoutExemptions: total(s, withoutExemptions), Telemetry: telemetry(s, nodes),
		ODFNodes: []string{}, SchedulableControlPlane: []string{}, RulesDate: RulesDate, Notice: Notice,
	}
	for i, n := range s.Nodes() {
		r.Nodes[i].BillableWithoutExemptions = withoutExemptions[i].Billable
		if cluster.IsStorage(n) {
			r.ODFNodes = append(r.ODFNodes, n.Name)
		}
		if isSchedulableControlPlane(s, n) {
			r.SchedulableControlPlane = append(r.SchedulableControlPlane, n.Name)
		}
	}
	r.Notes = r.notes(s)
	return r
}

func classifyNodes(s *cluster.Snapshot, exempt []v1alpha1.ExemptWorkload) []Node {
	nodes := lists.Map(s.Nodes(), NewClassifier(s, exempt).classifyNode)
	if isARO(s) {
		applyAROLimits(s, nodes)
	}
	return nodes
}

// billable is false for Windows nodes, which are counted separately.
func (n Node) billable() bool { return ptr.Deref(n.Billable, false) && !n.Windows }
func (n Node) unknown() bool  { return n.Billable == nil }

func namesOf(nodes []Node, test func(Node) bool) []string {
	return lists.Map(lists.Filter(nodes, test), func(n Node) string { return n.Name })
}

func total(s *cluster.Snapshot, nodes []Node) Totals {
	if s.WhyIncomplete(cluster.Nodes, "") != "" {
		return Totals{}
	}
	// Bare-metal subscriptions are sold only for x86 and Arm.
	return sum(nodes, mayBeBareMetal(s) && !slices.ContainsFunc(s.Nodes(), isIBM))
}

// sum adds up nodes. If mayCountServers is true, it also counts the bare-metal subscriptions that could replace the core-pairs.
func sum(nodes []Node, mayCountServers bool) Totals {
	billable := lists.Filter(nodes, Node.billable)
	unknown := lists.Filter(nodes, Node.unknown)
	windows := lists.Filter(nodes, func(n Node) bool { return n.Windows })
	pairs := func(nodes []Node) *int {
		return corePairs(lists.Map(nodes, func(n Node) int { return n.QuarterPairs }))
	}
	t := Totals{
		BillableNodes: new(len(billable)), UnknownNodes: new(len(unknown)),
		ExemptNodes: new(len(nodes) - len(billable) - len(unknown) - len(windows)),
		CorePairs:   pairs(billable), CorePairsAtMost: pairs(slices.Concat(billable, unknown)),
		WindowsNodes: len(windows),
	}
	if len(windows) > 0 {
		t.WindowsCorePairs = pairs(windows)
	}
	if mayCountServers {
		t.BareMetalNodes = new(len(billable))
	}
	return t
}

// quartersOf returns a node's size in quarters of a core-pair, or 0 if its cores are unknown.
func quartersOf(n *corev1.Node, cpusPerPair int) int {
	if cpusPerPair == 0 {
		return 0
	}
	return max(0, int(n.Status.Capacity.Cpu().Value())) * 4 / cpusPerPair
}

// corePairs adds up the quarters of some nodes, and rounds up once. It returns nil if a node's cores are unknown.
func corePairs(quarters []int) *int {
	total := 0
	for _, q := range quarters {
		if q == 0 {
			return nil
		}
		total += q
	}
	return new((total + 3) / 4)
}

// threadingLabel is set by Node Feature Discovery. A Node reports only logical CPUs, not cores.
const threadingLabel = "feature.node.kubernetes.io/cpu-hardware_multithreading"

// cpusPerPair returns how many of a node's logical CPUs make a core-pair, or 0 if that cannot be known.
func cpusPerPair(s *cluster.Snapshot, n *corev1.Node) int {
	switch {
	case isIBM(n):
		return 0
	case mayBeBareMetal(s) && (arch(n) == "arm64" || n.Labels[threadingLabel] == "false"):
		return 2 // Each core has one thread.
	}
	return 4 // Two cores of two threads each, or four virtual CPUs.
}

// mayBeBareMetal reports whether the platform's nodes can be physical servers.
func mayBeBareMetal(s *cluster.Snapshot) bool {
	p := s.Platform()
	return p == configv1.BareMetalPlatformType || p == configv1.NonePlatformType || p == configv1.ExternalPlatformType
}

func isIBM(n *corev1.Node) bool { return arch(n) == "s390x" || arch(n) == "ppc64le" }

func arch(n *corev1.Node) string {
	return cmp.Or(n.Labels[corev1.LabelArchStable], n.Status.NodeInfo.Architecture)
}
