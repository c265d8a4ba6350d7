package planner

import (
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

const (
	isolationBySelector = v1alpha1.IsolationNodeSelector
	// appRole marks the nodes for applications. A default node selector cannot say "not infra".
	appRole = cluster.RolePrefix + "app"
	// isolationOwner owns, in undo records, what was changed for isolation by selector.
	isolationOwner = "isolation"
	// apiServerLag is how long the operator of the API servers may take to notice a new default node selector.
	apiServerLag = 45 * time.Second
)

var defaultSelectorAt = edit.At("spec", "defaultNodeSelector")

func scheduler(s *cluster.Snapshot) *configv1.Scheduler {
	return cluster.Get[*configv1.Scheduler](s, cluster.Schedulers, "", "cluster")
}

// keepSelector has the plan show isolation by selector if the owner's default node selector is kept. The record does not.
func (m *maker) keepSelector() {
	if m.layout.KeptSelector != nil {
		m.plan.Layout.Isolation = isolationBySelector
		m.note("The default node selector %s already keeps applications off the infra nodes, so they get no taint. "+
			"To taint them, set `isolation: Taint` in the layout.", m.layout.KeptSelector)
	}
}

// planOptOuts exempts the namespaces of components and agents from the default node selector. Otherwise their pods
// would ask for a node that is both infra and app.
func (m *maker) planOptOuts() {
	m.begin(StageAgents, "namespaces")
	for _, mv := range m.movers {
		for _, w := range mv.Workloads(m.s) {
			// An agent that selects none of the pools' nodes has nothing to gain.
			if m.layout.KeptSelector != nil && mv.Agent && !slices.ContainsFunc(mv.target.Nodes, func(n *corev1.Node) bool { return cluster.Selects(&w.Template.Spec, n) }) {
				continue
			}
			if ns := m.s.Namespace(w.Object.GetNamespace()); ns != nil && !mv.NeedsEviction && followsDefault(latest(m.builder, ns)) {
				m.patch(cluster.Namespaces, ns, isolationOwner, "opt out of the default node selector",
					edit.Change{Field: edit.Annotation(cluster.ProjectSelectorAnnotation), Value: ""})
			}
		}
	}
}

func followsDefault(ns *corev1.Namespace) bool {
	_, own := ns.Annotations[cluster.ProjectSelectorAnnotation]
	_, upstream := ns.Annotations[cluster.UpstreamSelectorAnnotation]
	return !own && !upstream
}

// planSelector labels the other workers for applications, makes that the default node selector, and then clears the pools.
func (m *maker) planSelector() {
	if m.plan.Layout.Isolation != isolationBySelector {
		m.undoSelector(StageSeal)
		return
	}
	var pooled []*corev1.Node
	for _, p := range m.layout.Pools {
		pooled = append(pooled, m.nodesOf(p)...)
	}
	if m.layout.KeptSelector != nil {
		m.evictApplications(pooled)
		return
	}
	m.begin(StageSeal, "application nodes")
	config := scheduler(m.s)
	if config == nil {
		m.refuse("Isolation by selector needs Scheduler cluster, which was not seen.", "Plan against the cluster itself, or a full must-gather.")
		return
	}
	selector, err := labels.ConvertSelectorToLabelsMap(config.Spec.DefaultNodeSelector)
	if err != nil {
		m.raise(unsupportedCluster.On(cluster.RefOf(config), "Its defaultNodeSelector is malformed: "+sentence(err.Error()), finding.Advice("oc edit scheduler cluster")))
		return
	}
	// A selector of the owner's that rules out the pools already is used as it is.
	text := config.Spec.DefaultNodeSelector
	if selector.Has(appRole) || slices.ContainsFunc(pooled, func(n *corev1.Node) bool { return matches(selector, n) }) {
		value, given := selector[appRole]
		if !given {
			value = pool.Commonest(m.s.NodesWhere(m.isForApplications), appRole)
			text = strings.TrimPrefix(text+","+appRole+"="+value, ",")
		}
		m.labelApplicationNodes(value)
	}

	m.begin(StageSeal, "default node selector")
	m.setDefaultSelector(func() {
		m.patch(cluster.Schedulers, config, isolationOwner, "", edit.Change{Field: defaultSelectorAt, Value: text})
	})
	if len(m.phase.Steps) > 0 {
		m.noteShutOut()
	}
	m.evictApplications(pooled)
}

// evictApplications evicts the applications that the default node selector keeps from coming back to the nodes.
func (m *maker) evictApplications(pooled []*corev1.Node) {
	m.begin(StageSeal, "applications")
	var pods []*corev1.Pod
	for _, n := range pooled {
		pods = append(pods, filter.Where(m.s.PodsOn(n.Name), func(pod *corev1.Pod) bool {
			ns := m.s.Namespace(pod.Namespace)
			return m.isApplication(pod) && ns != nil && followsDefault(latest(m.builder, ns))
		})...)
	}
	m.evict(pods)
	m.waitUntilGone(pods)
}

func (m *maker) isForApplications(n *corev1.Node) bool {
	return m.layout.Of(n.Name) == nil && !cluster.IsControlPlane(n) && !cluster.HasInfraLabel(latest(m.builder, n))
}

func (m *maker) labelApplicationNodes(value string) {
	for _, p := range m.layout.Pools {
		for _, h := range slices.Backward(m.holders(p, true)) {
			m.patch(h.kind, h.object, isolationOwner, "", h.without([]string{appRole}, nil)...)
		}
	}
	nodes := m.s.NodesWhere(m.isForApplications)
	sets := filter.Where(m.s.MachineSets(), func(set *machinev1.MachineSet) bool {
		template := &corev1.Node{}
		template.Labels = latest(m.builder, set).Spec.Template.Spec.Labels
		return !m.layout.HasSet(set.Name) && !cluster.HasInfraLabel(template)
	})
	// Machines are left alone: one of a worker set may be behind an adopted node.
	for _, h := range m.holdersOf(nodes, sets, false) {
		switch have, ok := h.labels[appRole]; {
		case ok && have != value:
			m.note("%s keeps its label %s=%s, which the default node selector does not match.", cluster.RefOf(h.object), appRole, have)
		case !h.inheritsLabel(appRole):
			m.patch(h.kind, h.object, isolationOwner, "", h.label(appRole, value))
		}
	}
	if slices.ContainsFunc(m.s.Nodes(), func(n *corev1.Node) bool { return cluster.IsControlPlane(n) && cluster.HasLabel(n, cluster.WorkerRole) }) {
		m.note("The control plane is schedulable, but is never changed: applications will avoid it unless you label it %s yourself.", appRole)
	}
}

// setDefaultSelector runs a change of the default node selector, and waits for the API servers to have it.
func (b *builder) setDefaultSelector(change func()) {
	change()
	if len(b.phase.Steps) > 0 {
		b.phase.SettleDelay = apiServerLag
		b.note("Changing the default node selector restarts the API servers, one at a time. That takes some ten minutes, and the API stays up.")
	}
	if b.s.OperatorCondition("kube-apiserver", configv1.OperatorProgressing).Status == configv1.ConditionTrue {
		b.wait(waiting("the API servers are rolling out").WithFix("oc get clusteroperator kube-apiserver"))
	}
}

// noteShutOut names the DaemonSets that the default node selector takes off the pools and the control plane.
func (m *maker) noteShutOut() {
	var names []string
	for _, ds := range cluster.List[*appsv1.DaemonSet](m.s, cluster.DaemonSets) {
		if ns := m.s.Namespace(ds.Namespace); ns != nil && followsDefault(latest(m.builder, ns)) {
			names = append(names, cluster.RefOf(ds).Path())
		}
	}
	if len(names) > 0 {
		m.note("The default node selector confines these DaemonSets to application nodes: %s. To keep one on every node, give its "+
			"namespace the annotation %s=\"\".", phrase.List(names), cluster.ProjectSelectorAnnotation)
	}
}

// undoSelector takes back isolation by selector altogether.
func (b *builder) undoSelector(stage Stage) {
	b.restoreDefaultSelector(stage)
	b.begin(stage, "application labels")
	b.restoreIsolationMarks()
	b.begin(stage, "isolation records")
	for _, h := range b.isolationHolders() {
		b.forget(h.kind, h.object, ownedBy(isolationOwner))
	}
}

func (b *builder) restoreDefaultSelector(stage Stage) {
	if config := scheduler(b.s); config != nil && len(b.recordOf(config).Of(ownedBy(isolationOwner))) > 0 {
		b.begin(stage, "default node selector")
		b.setDefaultSelector(func() { b.restore(holder{kind: cluster.Schedulers, object: config}, ownedBy(isolationOwner)) })
	}
}

func (b *builder) restoreIsolationMarks() {
	for _, h := range slices.Backward(b.isolationHolders()) {
		b.restore(h, ownedBy(isolationOwner))
	}
}

// isolationHolders returns what isolation by selector may have changed, from the Nodes up.
func (b *builder) isolationHolders() []holder {
	var all []holder
	for _, kind := range []cluster.Kind{cluster.Schedulers, cluster.Namespaces} {
		for _, o := range b.s.Objects(kind) {
			all = append(all, holder{kind: kind, object: o})
		}
	}
	marked := func(o cluster.Object) bool { return len(b.recordOf(o).Of(ownedBy(isolationOwner))) > 0 }
	all = filter.Where(all, func(h holder) bool { return marked(h.object) })
	sets := filter.Where(b.s.MachineSets(), func(set *machinev1.MachineSet) bool { return marked(set) })
	nodes := filter.AppendNew(b.s.NodesWhere(func(n *corev1.Node) bool { return marked(n) }), b.nodesOfSets(sets)...)
	return append(all, filter.Where(b.holdersOf(nodes, sets, true), func(h holder) bool { return !slices.Contains(b.deleted, cluster.RefOf(h.object)) })...)
}
