package savings

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/removable"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// labelStorageNodes gives the infra label to the storage nodes that are tainted and need only that label to be exempt.
func (e *estimate) labelStorageNodes() {
	unlabelled := e.snapshot.NodesWhere(func(n *corev1.Node) bool {
		return cluster.IsStorage(n) && !cluster.HasInfraLabel(n) && !cluster.IsControlPlane(n)
	})
	if len(unlabelled) == 0 || e.snapshot.Topology().Service != "" { // On a managed service, a label exempts no node.
		return
	}
	withLabel := func(nodes []*corev1.Node) *cluster.Snapshot {
		return e.snapshot.With(lists.Map(nodes, func(n *corev1.Node) cluster.Object {
			n = n.DeepCopy()
			n.Labels[cluster.InfraRole] = ""
			return n
		})...)
	}
	billable := e.count(withLabel(unlabelled)).Billable()
	isReserved := func(n *corev1.Node) bool {
		return !slices.Contains(billable, n.Name) && slices.ContainsFunc(n.Spec.Taints, cluster.IsBlockingTaint)
	}
	reserved := lists.Filter(unlabelled, isReserved)
	if shared := slices.DeleteFunc(unlabelled, isReserved); len(shared) > 0 {
		e.report.note("Applications may run on the storage nodes %s. A layout with a pool of `purpose: Storage` would make those nodes exempt.",
			phrase.ShortList(phrase.Names(shared)))
	}
	names := phrase.Names(reserved)
	e.add(Action{
		Summary: fmt.Sprintf("Give the infra label to %s: %s.", phrase.Count(len(names), "storage node"), phrase.ShortList(names)),
		Command: slices.Concat([]string{"oc", "label", "node"}, names, []string{cluster.InfraRole + "="}),
	}, withLabel(reserved))
}

// sharedNodes is a set of infra nodes and the applications on them. No application also runs on an infra node outside the set.
type sharedNodes struct {
	nodes []string
	apps  []cluster.Ref
}

// groupByApplications groups the infra nodes that run applications, so that nodes which share an application are in one group.
func (e *estimate) groupByApplications() (groups []sharedNodes) {
	for _, n := range e.count(e.snapshot).Nodes {
		if !cluster.HasInfraLabel(e.snapshot.Node(n.Name)) || n.Role == subscription.ControlPlane {
			continue
		}
		apps := lists.Filter(n.Workloads, func(w subscription.Workload) bool { return w.Class == subscription.Application })
		merged := sharedNodes{nodes: []string{n.Name}, apps: lists.Map(apps, func(w subscription.Workload) cluster.Ref { return w.Object })}
		var unrelated []sharedNodes
		for _, g := range groups {
			if slices.ContainsFunc(g.apps, func(app cluster.Ref) bool { return slices.Contains(merged.apps, app) }) {
				merged = sharedNodes{nodes: append(g.nodes, merged.nodes...), apps: lists.AppendUnique(g.apps, merged.apps...)}
			} else {
				unrelated = append(unrelated, g)
			}
		}
		if len(merged.apps) > 0 {
			groups = slices.Concat(unrelated, []sharedNodes{merged})
		}
	}
	return groups
}

// evictApplications takes applications off infra nodes. A node is exempt only once all of them have left, so the applications
// that share a node make one action.
func (e *estimate) evictApplications() {
	groups := e.groupByApplications()
	if len(groups) == 0 {
		return
	}
	fixes := audit.EvictionFixes(e.snapshot, e.Effective)
	for _, g := range groups {
		a := Action{Summary: fmt.Sprintf("Take %s off %s.", phrase.ShortList(lists.Map(g.apps, cluster.Ref.String)), phrase.ShortList(g.nodes))}
		var commands [][]string
		needsIsolation := false
		for _, app := range g.apps {
			switch fix := fixes[app][0]; {
			case slices.Equal(fix.Command, applyCommand):
				needsIsolation = true
			case fix.Command != nil:
				commands = append(commands, fix.Command)
			default:
				a.Advice = strings.TrimSpace(fmt.Sprintf("%s\n%s: %s", a.Advice, app, fix.Summary))
			}
		}
		if needsIsolation {
			continue // The move isolates the nodes, and evicts the applications.
		}
		if a.Advice == "" {
			a.Command, a.Then = commands[0], commands[1:]
		} else {
			a.Then = commands // The user must follow the advice first.
		}
		if after, fits := evicted(e.snapshot, g.nodes, g.apps); fits {
			e.add(a, after)
		} else {
			e.report.note("The workers may have no room for the applications on %s.", phrase.ShortList(g.nodes))
		}
	}
}

// evicted returns the cluster after applications have left nodes for the workers, and whether the workers have the resources.
// It ignores other reasons for a Pending pod, such as a selector for infra nodes, because the action's advice removes those.
func evicted(s *cluster.Snapshot, nodes []string, apps []cluster.Ref) (after *cluster.Snapshot, fits bool) {
	pods := lists.Filter(lists.FlatMap(apps, s.PodsOf), func(pod *corev1.Pod) bool { return slices.Contains(nodes, pod.Spec.NodeName) })
	infra := s.NodesWhere(cluster.HasInfraLabel)
	sim := forecast.New(s)
	sim.Update(lists.Map(infra, func(n *corev1.Node) cluster.Object { return removable.Cordoned(n) })...)
	fits = !slices.ContainsFunc(sim.Evict(lists.Filter(pods, drain.Evicts)...), func(r forecast.Result) bool {
		return slices.ContainsFunc(r.Reasons, func(reason forecast.Reason) bool { return reason.Cause == forecast.Resources })
	})
	daemons := lists.Filter(pods, cluster.IsDaemon)
	return sim.Snapshot().With(lists.Map(infra, func(n *corev1.Node) cluster.Object { return n })...).
		Without(lists.Map(daemons, func(pod *corev1.Pod) cluster.Ref { return cluster.RefOf(pod) })...), fits
}
