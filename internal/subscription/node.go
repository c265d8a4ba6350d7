package subscription

import (
	"cmp"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

func roleOf(n *corev1.Node) Role {
	switch {
	case cluster.IsControlPlane(n):
		return ControlPlane
	case cluster.IsStorage(n):
		return Storage
	case cluster.HasInfraLabel(n):
		return Infra
	}
	return Worker
}

// isSchedulableControlPlane reports whether a node is a control-plane node that accepts applications. The machine config
// operator sets such a node's worker role and taint according to mastersSchedulable in the Scheduler object. The node's own
// labels and taints therefore give the answer even if the input lacks that object.
func isSchedulableControlPlane(s *cluster.Snapshot, n *corev1.Node) bool {
	if !cluster.IsControlPlane(n) || slices.ContainsFunc(n.Spec.Taints, cluster.IsBlockingTaint) {
		return false
	}
	scheduler := cluster.Get[*configv1.Scheduler](s, cluster.Schedulers, "", "cluster")
	return cluster.HasLabel(n, cluster.WorkerRole) || scheduler != nil && scheduler.Spec.MastersSchedulable
}

// On returns the workloads that have running or starting pods on a node. Those that can make it billable come first.
func (c *Classifier) On(node string) []Workload {
	var workloads []Workload
	for _, pod := range c.snapshot.PodsOn(node) {
		if cluster.Terminating(pod) {
			continue
		}
		owner := c.snapshot.Owner(pod)
		result := c.Pod(pod)
		i := slices.IndexFunc(workloads, func(w Workload) bool { return w.Object == owner && w.Class == result.Class })
		if i < 0 {
			i = len(workloads)
			workloads = append(workloads, Workload{Object: owner, Class: result.Class, Reason: result.Reason})
		}
		workloads[i].Pods++
	}
	order := []Class{Application, Unknown, Exempt, Agent, Product, Platform}
	slices.SortFunc(workloads, func(a, b Workload) int {
		return cmp.Or(slices.Index(order, a.Class)-slices.Index(order, b.Class), a.Object.Compare(b.Object))
	})
	return workloads
}

// classifyNode decides whether a node is billable under the terms for a self-managed cluster.
func (c *Classifier) classifyNode(n *corev1.Node) Node {
	s := c.snapshot
	node := Node{Name: n.Name, Role: roleOf(n), Zone: cluster.Zone(n), Telemetry: countedByTelemetry(s, n), Billable: new(true)}
	node.QuarterPairs = quartersOf(n, cpusPerPair(s, n))
	if cpus := int(n.Status.Capacity.Cpu().Value()); cpus > 0 {
		node.CPUs = &cpus
	}
	if node.Role != Worker {
		node.Workloads = c.On(n.Name)
	}
	if node.Role == ControlPlane {
		node.Workloads = slices.DeleteFunc(node.Workloads, func(w Workload) bool { return w.Class == Platform })
	}
	switch {
	case cluster.IsWindows(n):
		node.Windows, node.Reason = true, "it runs Windows, which needs a separate subscription"
	case node.Role == Worker:
		node.Reason = "it is a worker"
	case node.Role == Storage && !cluster.HasInfraLabel(n):
		node.Reason = "it is a storage node without the infra label, so it counts as a worker"
	case isSchedulableControlPlane(s, n):
		node.Reason = "it is a control-plane node that is open to applications"
	default:
		node.Billable, node.Reason = billableByWorkloads(node, s.WhyIncomplete(cluster.Pods, ""))
	}
	return node
}

// billableByWorkloads decides whether an infra, storage or control-plane node is billable. Such a node is exempt unless it
// runs an application. A nil result means that the answer is not known.
func billableByWorkloads(node Node, whyPodsIncomplete string) (billable *bool, reason string) {
	if apps := node.workloadNames(Application); len(apps) > 0 {
		return new(true), fmt.Sprintf("it runs %s: %s", phrase.Count(len(apps), "application"), phrase.ShortList(apps))
	}
	if unknown := node.workloadNames(Unknown); len(unknown) > 0 {
		return nil, fmt.Sprintf("it runs %s, which you must review", phrase.ShortList(unknown))
	}
	switch exempt := node.workloadNames(Exempt); {
	case whyPodsIncomplete != "" && node.Role != ControlPlane:
		return nil, "it has the infra label, but not every pod was seen: " + whyPodsIncomplete
	case len(exempt) > 0:
		return new(false), fmt.Sprintf("it runs no application, given that the layout exempts %s", phrase.ShortList(exempt))
	case node.Role == ControlPlane:
		return new(false), "it is a control-plane node that is closed to applications"
	}
	return new(false), "it has the infra label and runs no application"
}

func (n Node) workloadNames(class Class) []string {
	workloads := lists.Filter(n.Workloads, func(w Workload) bool { return w.Class == class })
	return lists.Map(workloads, func(w Workload) string { return w.Object.String() })
}
