package subscription

import (
	"cmp"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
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

// schedulable reports whether a control-plane node is open to applications. The machine config operator keeps its
// worker role and its taint in step with the Scheduler, so the node speaks for a Scheduler that was not seen.
func schedulable(s *cluster.Snapshot, n *corev1.Node) bool {
	if !cluster.IsControlPlane(n) || slices.ContainsFunc(n.Spec.Taints, cluster.IsBlockingTaint) {
		return false
	}
	scheduler := cluster.Get[*configv1.Scheduler](s, cluster.Schedulers, "", "cluster")
	return cluster.HasLabel(n, cluster.WorkerRole) || scheduler != nil && scheduler.Spec.MastersSchedulable
}

// On returns what is running or starting on a node, with what bears most on its subscription first.
func (c *Classifier) On(node string) []Workload {
	var workloads []Workload
	for _, pod := range c.snapshot.PodsOn(node) {
		if cluster.Terminating(pod) {
			continue
		}
		owner, v := c.snapshot.Owner(pod), c.Pod(pod)
		i := slices.IndexFunc(workloads, func(w Workload) bool { return w.Object == owner && w.Class == v.Class })
		if i < 0 {
			i, workloads = len(workloads), append(workloads, Workload{Object: owner, Class: v.Class, Reason: v.Reason})
		}
		workloads[i].Pods++
	}
	order := []Class{Application, Unknown, Exempt, Agent, Product, Platform}
	slices.SortFunc(workloads, func(a, b Workload) int {
		return cmp.Or(slices.Index(order, a.Class)-slices.Index(order, b.Class), a.Object.Compare(b.Object))
	})
	return workloads
}

// judge gives the verdict on a node by the terms for a self-managed cluster.
func (c *Classifier) judge(n *corev1.Node) Node {
	s := c.snapshot
	v := Node{Name: n.Name, Role: roleOf(n), Zone: cluster.Zone(n), Telemetry: reported(s, n), Billable: ptr.To(true)}
	if cpus := int(n.Status.Capacity.Cpu().Value()); cpus > 0 {
		v.CPUs = &cpus
	}
	if v.Role != Worker {
		v.Workloads = c.On(n.Name)
	}
	if v.Role == ControlPlane {
		v.Workloads = slices.DeleteFunc(v.Workloads, func(w Workload) bool { return w.Class == Platform })
	}
	switch {
	case cluster.IsWindows(n):
		v.Windows, v.Reason = true, "it runs Windows, which takes a subscription of its own"
	case v.Role == Worker:
		v.Reason = "it is a worker"
	case v.Role == Storage && !cluster.HasInfraLabel(n):
		v.Reason = "it is a storage node without the infra label, so it counts as a worker"
	case schedulable(s, n):
		v.Reason = "it is a control-plane node that is open to applications"
	default:
		v.Billable, v.Reason = byWorkloads(v, s.Unseen(cluster.Pods, ""))
	}
	return v
}

// byWorkloads judges a node that its role makes exempt, unless what runs there says otherwise.
func byWorkloads(v Node, unseen string) (billable *bool, reason string) {
	if apps := v.running(Application); len(apps) > 0 {
		return ptr.To(true), fmt.Sprintf("it runs %s: %s", phrase.Count(len(apps), "application"), phrase.Some(apps))
	}
	if unknown := v.running(Unknown); len(unknown) > 0 {
		return nil, fmt.Sprintf("it runs %s, which you must judge", phrase.Some(unknown))
	}
	switch exempt := v.running(Exempt); {
	case unseen != "" && v.Role != ControlPlane:
		return nil, "it has the infra label, but not every pod was seen: " + unseen
	case len(exempt) > 0:
		return ptr.To(false), fmt.Sprintf("it runs no application, given that the layout exempts %s", phrase.Some(exempt))
	case v.Role == ControlPlane:
		return ptr.To(false), "it is a control-plane node that is closed to applications"
	}
	return ptr.To(false), "it has the infra label and runs no application"
}

// running names the node's workloads of one class.
func (n Node) running(class Class) []string {
	var names []string
	for _, w := range n.Workloads {
		if w.Class == class {
			names = append(names, w.Object.String())
		}
	}
	return names
}
