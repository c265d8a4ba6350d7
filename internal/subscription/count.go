package subscription

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
)

// Count says which nodes are billable, and how many subscriptions they need.
func Count(s *cluster.Snapshot, exempt []v1alpha1.ExemptWorkload) Report {
	nodes := judgeAll(s, exempt)
	strict := nodes
	if len(exempt) > 0 {
		strict = judgeAll(s, nil)
	}
	r := Report{
		Nodes: nodes, Totals: total(s, nodes), WithoutExemptions: total(s, strict), Telemetry: telemetry(s, nodes),
		ODFNodes: []string{}, SchedulableControlPlane: []string{}, RulesDate: RulesDate, Notice: Notice,
	}
	for i, n := range s.Nodes() {
		r.Nodes[i].BillableWithoutExemptions = strict[i].Billable
		if cluster.IsStorage(n) {
			r.ODFNodes = append(r.ODFNodes, n.Name)
		}
		if schedulable(s, n) {
			r.SchedulableControlPlane = append(r.SchedulableControlPlane, n.Name)
		}
	}
	r.Notes = r.notes(s)
	return r
}

func judgeAll(s *cluster.Snapshot, exempt []v1alpha1.ExemptWorkload) []Node {
	c := NewClassifier(s, exempt)
	nodes := []Node{}
	for _, n := range s.Nodes() {
		nodes = append(nodes, c.judge(n))
	}
	if isARO(s) {
		limitToARO(s, nodes)
	}
	return nodes
}

// billable leaves out Windows nodes, which are counted apart.
func (n Node) billable() bool { return ptr.Deref(n.Billable, false) && !n.Windows }
func (n Node) unknown() bool  { return n.Billable == nil }

// named returns the names of the nodes that pass a test.
func named(nodes []Node, test func(Node) bool) []string {
	names := []string{}
	for _, n := range nodes {
		if test(n) {
			names = append(names, n.Name)
		}
	}
	return names
}

func total(s *cluster.Snapshot, nodes []Node) Totals {
	if s.Unseen(cluster.Nodes, "") != "" {
		return Totals{}
	}
	billable, unknown := named(nodes, Node.billable), named(nodes, Node.unknown)
	windows := named(nodes, func(n Node) bool { return n.Windows })
	t := Totals{
		BillableNodes: ptr.To(len(billable)), UnknownNodes: ptr.To(len(unknown)), ExemptNodes: ptr.To(len(nodes) - len(billable) - len(unknown) - len(windows)),
		CorePairs: corePairs(s, billable, cpusPerPair), CorePairsAtMost: corePairs(s, slices.Concat(billable, unknown), cpusPerPair),
	}
	if t.WindowsNodes = len(windows); len(windows) > 0 {
		t.WindowsCorePairs = corePairs(s, windows, cpusPerPair)
	}
	// Subscriptions by the server are for x86 and Arm only.
	if mayBePhysical(s) && !slices.ContainsFunc(s.Nodes(), isIBM) {
		t.BareMetalNodes = ptr.To(len(billable))
	}
	return t
}

// corePairs rounds up once, for all the nodes together. It returns nil if any node's share is not known.
func corePairs(s *cluster.Snapshot, names []string, perPair func(*cluster.Snapshot, *corev1.Node) int) *int {
	quarters := 0
	for _, name := range names {
		n := s.Node(name)
		cpus, each := int(n.Status.Capacity.Cpu().Value()), perPair(s, n)
		if cpus <= 0 || each == 0 {
			return nil
		}
		quarters += cpus * 4 / each
	}
	return ptr.To((quarters + 3) / 4)
}

// threadingLabel is set by Node Feature Discovery. A Node itself does not say how many cores are behind its CPUs.
const threadingLabel = "feature.node.kubernetes.io/cpu-hardware_multithreading"

// cpusPerPair returns how many of a node's logical CPUs make a core-pair, or 0 if they say nothing of its cores.
func cpusPerPair(s *cluster.Snapshot, n *corev1.Node) int {
	switch {
	case isIBM(n):
		return 0
	case mayBePhysical(s) && (arch(n) == "arm64" || n.Labels[threadingLabel] == "false"):
		return 2
	}
	return 4
}

// mayBePhysical reports whether the platform leaves open that nodes are servers and not virtual machines.
func mayBePhysical(s *cluster.Snapshot) bool {
	switch s.Platform() {
	case configv1.BareMetalPlatformType, configv1.NonePlatformType, configv1.ExternalPlatformType:
		return true
	}
	return false
}

func isIBM(n *corev1.Node) bool { return arch(n) == "s390x" || arch(n) == "ppc64le" }

func arch(n *corev1.Node) string {
	if label := n.Labels[corev1.LabelArchStable]; label != "" {
		return label
	}
	return n.Status.NodeInfo.Architecture
}
