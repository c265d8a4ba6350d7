package planner

import (
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/provider"
)

const (
	// appRole labels the nodes for applications. They need a label because a default node selector cannot say "not infra".
	appRole = cluster.RolePrefix + "app"
	// apiServerDelay is how long the kube-apiserver operator may take to notice a new default node selector.
	apiServerDelay = 45 * time.Second
)

// exemptNamespaces plans to exempt the namespaces of components and agents from the default node selector. Otherwise their pods
// would need a node that has both the infra and the app label.
func exemptNamespaces(d *draft.Draft, in *inputs) {
	ph := d.BeginPhase(plan.StageAgents, plan.ExemptNamespaces, "")
	for _, c := range in.components {
		for _, w := range c.Workloads(d.Cluster) {
			// If the administrator set the default node selector, an agent that selects none of the pools' nodes needs no exemption.
			selectsPool := slices.ContainsFunc(c.target.Nodes, func(n *corev1.Node) bool { return cluster.Selects(&w.Template.Spec, n) })
			if in.layout.KeptSelector != nil && c.Agent && !selectsPool {
				continue
			}
			if namespace := w.Object.GetNamespace(); !c.NeedsEviction && usesDefaultSelector(d, namespace) {
				ph.Patch(cluster.Namespaces, d.Cluster.Namespace(namespace), draft.IsolationOwner, "opt out of the default node selector",
					edit.Change{Field: edit.Annotation(cluster.ProjectSelectorAnnotation), Value: ""})
			}
		}
	}
}

// usesDefaultSelector reports whether a namespace exists and, after the steps so far, has no node selector of its own.
func usesDefaultSelector(d *draft.Draft, namespace string) bool {
	ns := d.Cluster.Namespace(namespace)
	if ns == nil {
		return false
	}
	annotations := labels.Set(draft.Latest(d, ns).Annotations)
	return !annotations.Has(cluster.ProjectSelectorAnnotation) && !annotations.Has(cluster.UpstreamSelectorAnnotation)
}

// isolateBySelector plans three phases: give the workers outside the pools the app label, make that label the default node
// selector, and evict the applications from the pools.
func isolateBySelector(d *draft.Draft, in *inputs) {
	poolNodes := in.layout.desiredNodes(in.layout.Pools...)
	if in.layout.KeptSelector == nil && !setDefaultSelector(d, in, poolNodes) {
		return
	}
	evictApplications(d, in, poolNodes)
}

// evictApplications plans to evict the applications that the default node selector will keep off the nodes.
func evictApplications(d *draft.Draft, in *inputs, poolNodes []*corev1.Node) {
	ph := d.BeginPhase(plan.StageSeal, plan.EvictApplications, "")
	var pods []*corev1.Pod
	for _, n := range poolNodes {
		// An application in a namespace with its own node selector could return to the node, so it is not evicted.
		for _, pod := range d.Cluster.PodsOn(n.Name) {
			if in.evictor.IsApplication(pod) && usesDefaultSelector(d, pod.Namespace) {
				pods = append(pods, pod)
			}
		}
	}
	in.evictor.Evict(ph, pods)
	ph.Wait(disruption.PodsDeletedGate(ph.Cluster, pods))
}

// setDefaultSelector plans the app labels and the default node selector. It returns false, after blocking the plan, if the
// cluster's Scheduler cannot be edited.
func setDefaultSelector(d *draft.Draft, in *inputs, poolNodes []*corev1.Node) bool {
	ph := d.BeginPhase(plan.StageSeal, plan.LabelApplicationNodes, "")
	config := pool.Scheduler(d.Cluster)
	if config == nil {
		ph.Refuse(draft.WholeCluster, finding.Advice("Plan against the cluster itself, or a full must-gather."),
			"Isolation by selector needs Scheduler cluster, which was not seen.")
		return false
	}
	selectorText := config.Spec.DefaultNodeSelector
	selector, err := labels.ConvertSelectorToLabelsMap(selectorText)
	if err != nil {
		ph.Refuse(cluster.RefOf(config), finding.Command("oc", "edit", "scheduler", "cluster"), "The defaultNodeSelector is malformed: %s", err)
		return false
	}
	// The app label is not needed if the present selector excludes the pools by other labels.
	selectsPoolNode := slices.ContainsFunc(poolNodes, func(n *corev1.Node) bool { return pool.HasLabels(n, selector) })
	if selector.Has(appRole) || selectsPoolNode {
		workers := d.Cluster.NodesWhere(func(n *corev1.Node) bool {
			return in.layout.PoolOfNode(n.Name) == nil && !cluster.IsControlPlane(n) && !cluster.HasInfraLabel(draft.Latest(d, n))
		})
		value, hasAppRole := selector[appRole]
		if !hasAppRole {
			value = pool.MostCommonLabelValue(workers, appRole)
			selectorText = strings.TrimPrefix(selectorText+","+appRole+"="+value, ",")
		}
		labelApplicationNodes(ph, in, workers, value)
	}

	ph = d.BeginPhase(plan.StageSeal, plan.SetDefaultSelector, "")
	ph.Patch(cluster.Schedulers, config, draft.IsolationOwner, "", edit.Change{Field: edit.At("spec", "defaultNodeSelector"), Value: selectorText})
	waitForAPIServers(ph)
	if ph.HasSteps() {
		noteConfinedDaemonSets(d)
	}
	return true
}

// noteConfinedDaemonSets names the DaemonSets that the default node selector will keep off the infra nodes.
func noteConfinedDaemonSets(d *draft.Draft) {
	var confinedDaemonSets []string
	for _, ds := range d.Cluster.Objects(cluster.DaemonSets) {
		if usesDefaultSelector(d, ds.GetNamespace()) {
			confinedDaemonSets = append(confinedDaemonSets, cluster.RefOf(ds).Path())
		}
	}
	if len(confinedDaemonSets) > 0 {
		d.Note("The default node selector confines these DaemonSets to application nodes: %s. To keep one on every node, give its "+
			"namespace the annotation %s=\"\".", phrase.List(confinedDaemonSets), cluster.ProjectSelectorAnnotation)
	}
}

// labelApplicationNodes plans to remove the app label from the pools, and to add it to the workers and their node groups.
func labelApplicationNodes(ph *draft.Phase, in *inputs, workers []*corev1.Node, value string) {
	for _, p := range in.layout.Pools {
		for _, t := range slices.Backward(in.layout.allTargets(p)) {
			ph.Patch(t.Kind, t.Object, draft.IsolationOwner, "", t.RemoveLabels(appRole)...)
		}
	}
	groups := lists.Filter(in.provider.Groups(), func(group cluster.Object) bool { return !in.layout.HasGroup(group.GetName()) })
	for _, t := range in.provider.Targets(workers, groups) {
		makesInfraNodes := t.Level == provider.GroupLevel && cluster.HasInfraLabel(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: t.Labels}})
		current, hasLabel := t.Labels[appRole]
		switch {
		case t.Level == provider.MachineLevel, makesInfraNodes:
			// Machines are not labelled, because a worker group's machine may belong to a node that a pool has adopted.
		case hasLabel && current != value:
			ph.Note("%s keeps its label %s=%s, which the default node selector does not match.", cluster.RefOf(t.Object), appRole, current)
		case !t.InheritedLabels.Has(appRole):
			ph.Patch(t.Kind, t.Object, draft.IsolationOwner, "", t.SetLabel(appRole, value))
		}
	}
	if slices.ContainsFunc(ph.Cluster.Nodes(), func(n *corev1.Node) bool { return cluster.IsControlPlane(n) && cluster.HasLabel(n, cluster.WorkerRole) }) {
		ph.Note("The control plane is schedulable, but is never changed: applications will avoid it unless you label it %s yourself.", appRole)
	}
}

// waitForAPIServers makes a phase that changes the default node selector wait until the API servers use it.
func waitForAPIServers(ph *draft.Phase) {
	if ph.HasSteps() {
		ph.SettleDelay = apiServerDelay
		ph.Note("Changing the default node selector restarts the API servers, one at a time. That takes about ten minutes, and the API stays up.")
	}
	if ph.Cluster.OperatorCondition("kube-apiserver", configv1.OperatorProgressing).Status == configv1.ConditionTrue {
		ph.Wait(plan.APIServersUpdating.Gate(finding.Command("oc", "get", "clusteroperator", "kube-apiserver"), "the API servers are rolling out"))
	}
}

func restoreDefaultSelector(d *draft.Draft) {
	if config := pool.Scheduler(d.Cluster); config != nil && d.HasEntries(config, draft.IsolationOwner) {
		ph := d.BeginPhase(plan.StageSeal, plan.SetDefaultSelector, "")
		restoreTarget(ph, provider.Target{Kind: cluster.Schedulers, Object: config}, draft.OwnedBy(draft.IsolationOwner))
		waitForAPIServers(ph)
	}
}

// restoreIsolation plans to restore the app labels and the namespace annotations that isolation by selector changed.
func restoreIsolation(ph *draft.Phase, nodeProvider provider.Provider) {
	for _, t := range slices.Backward(isolationTargets(ph.Draft, nodeProvider)) {
		restoreTarget(ph, t, draft.OwnedBy(draft.IsolationOwner))
	}
}

func removeIsolationRecords(d *draft.Draft, nodeProvider provider.Provider) {
	ph := d.BeginPhase(plan.StageSeal, plan.RemoveIsolationRecords, "")
	for _, t := range isolationTargets(d, nodeProvider) {
		removeEntries(ph, t, draft.OwnedBy(draft.IsolationOwner))
	}
}

// isolationTargets returns the objects that isolation by selector may have changed.
func isolationTargets(d *draft.Draft, nodeProvider provider.Provider) []provider.Target {
	changed := func(o cluster.Object) bool { return d.HasEntries(o, draft.IsolationOwner) }
	var targets []provider.Target
	for _, kind := range []cluster.Kind{cluster.Schedulers, cluster.Namespaces} {
		for _, o := range lists.Filter(d.Cluster.Objects(kind), changed) {
			targets = append(targets, provider.Target{Kind: kind, Object: o})
		}
	}
	groups := lists.Filter(nodeProvider.Groups(), changed)
	nodes := d.Cluster.NodesWhere(func(n *corev1.Node) bool { return changed(n) })
	nodes = lists.AppendUnique(nodes, nodeProvider.NodesOf(groups...)...)
	return append(targets, remainingTargets(d, nodeProvider, nodes, groups)...)
}
