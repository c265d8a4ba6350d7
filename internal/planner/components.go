package planner

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// planAgents lets what must run on every node tolerate the taints, before any exists.
func (m *maker) planAgents() {
	for _, agent := range filter.Where(m.movers, func(mv mover) bool { return mv.Agent }) {
		m.begin(StageAgents, agent.Name)
		rollouts, _ := m.place(agent)
		for _, r := range rollouts {
			// Its pods need not have restarted: a NoSchedule taint leaves them running.
			m.wait(m.templateGate(agent.Instance, r))
			if r.Restarts {
				m.sim.Update(r.Wanted.Object)
			}
		}
	}
	if m.keepSelector(); m.plan.Layout.Isolation == isolationBySelector {
		m.planOptOuts()
	}
}

func (m *maker) planComponents() {
	for _, in := range m.dropped() {
		m.begin(StageComponents, in.Name)
		m.leaveOut(in)
		if m.putBack(in) {
			m.begin(StageComponents, in.Name+" record")
			m.leaveOut(in)
			m.forget(in.Kind, in.Object, ownedBy(in.Name))
		}
	}
	for _, mv := range filter.Where(m.movers, func(mv mover) bool { return !mv.Agent }) {
		m.begin(StageComponents, mv.Name)
		m.leaveOut(mv.Instance)
		rollouts, ok := m.place(mv)
		if !ok {
			continue
		}
		inPool := func(node string) bool {
			n := m.s.Node(node)
			return m.layout.Of(node) == mv.pool || n != nil && matches(mv.pool.Selector, latest(m.builder, n))
		}
		m.roll(mv.Instance, rollouts, inPool)
		if len(m.phase.Steps) > 0 {
			m.checkBackends(mv.Instance, rollouts, mv.target.Nodes)
		} else if isSealed(mv.pool) && m.phase.Gate.State != Passed {
			// No new pod can start in the pool until the seal stage has finished. The plans after that judge this gate.
			m.phase.Gate = Gate{}
			continue
		}
		if mv.Component() == "router" && slices.ContainsFunc(rollouts, m.underway) {
			m.phase.RollBackIfStuck, m.phase.RollbackSteps = true, m.fallback(mv.Instance)
		}
	}
}

// leaveOut defers the phase if the run is for other components.
func (m *maker) leaveOut(in component.Instance) {
	if !picks(m.options.Only, in) {
		m.phase.deferred, m.phase.optional = true, true
	}
}

// place adds the write that configures an instance, and returns what its operator will make of it.
func (m *maker) place(mv mover) ([]component.Rollout, bool) {
	if !m.phase.optional {
		m.concern(mv.Instance)
	}
	in := mv.Instance
	in.Object = latest(m.builder, in.Object)
	if in.ConfigError != "" {
		m.raiseBroken(in, in.ConfigError)
		return nil, false
	}
	move, err := in.MoveTo(mv.target)
	if err != nil {
		m.raiseBroken(in, err.Error())
		return nil, false
	}
	result, err := edit.Apply(in.Object, in.Name, move.Changes())
	if err != nil {
		m.raiseBroken(in, err.Error())
		return nil, false
	}
	m.checkDroppedTerms(move)
	m.checkUnseenData(move)
	m.checkDisksTaken(move)
	if in.Absent && len(result.Changed) > 0 {
		m.create(in.Kind, result.After, describeMove(move, result.Changed))
	} else {
		m.write(in.Kind, in.Object, result, describeMove(move, result.Changed))
	}
	return move.Rollouts(m.s, latest(m.builder, in.Object)), true
}

// concern makes the existing faults of an instance block the plan.
func (b *builder) concern(in component.Instance) {
	b.concerns[in.Ref()] = true
	for _, w := range in.Workloads(b.s) {
		b.concerns[w.Ref()] = true
	}
}

func (b *builder) raiseBroken(in component.Instance, reason string) {
	rule := unsupportedCluster
	if in.Component() == "monitoring" {
		rule = audit.MonitoringConfigInvalid
	}
	ref := in.Ref()
	command := []string{"oc", "edit", in.Kind.GroupResource().String(), ref.Name}
	if ref.Namespace != "" {
		command = append(command, "-n", ref.Namespace)
	}
	b.raise(rule.On(ref, "It is left unchanged, because it cannot be edited safely: "+sentence(reason), finding.Advice("Correct it first:\n"+phrase.Command(command...))))
}

func describeMove(move component.Move, changed []edit.Change) string {
	var clauses, tolerated, removed []string
	if move.ChangesSelector() {
		kept, dropped := move.Terms()
		clause := "select " + selectorText(move.Target.Selector)
		if len(dropped) > 0 {
			clause += " in place of " + termsText(dropped)
		}
		if clauses = append(clauses, clause); len(kept) > 0 {
			clauses = append(clauses, "keep "+termsText(kept))
		}
	}
	if !slices.EqualFunc(move.From, move.To, func(a, b component.Placement) bool { return equality.Semantic.DeepEqual(a.Tolerations, b.Tolerations) }) {
		for _, t := range move.Target.Taints {
			tolerated = filter.AppendNew(tolerated, t.Key)
		}
		clauses = append(clauses, "tolerate "+phrase.List(tolerated))
	}
	if parts := move.ChangedFields(); len(parts) > 0 && len(parts) < len(move.PlacementFields) {
		var names []string
		for _, part := range parts {
			names = filter.AppendNew(names, part.Name())
		}
		clauses[0] = "for " + phrase.List(names) + ", " + clauses[0]
	}
	for _, c := range changed {
		switch path := slices.Concat(c.Field.Path, c.Field.Inner); {
		case c.Value == nil:
			removed = append(removed, path[len(path)-1])
		case path[len(path)-1] == "topologySpreadConstraints":
			clauses = append(clauses, "keep its spread")
		}
	}
	if len(removed) > 0 {
		clauses = append(clauses, "remove the obsolete "+phrase.List(removed))
	}
	return strings.Join(clauses, "; ")
}

func selectorText(selector labels.Set) string {
	terms := strings.Split(selector.String(), ",")
	for i, term := range terms {
		terms[i] = strings.TrimSuffix(term, "=")
	}
	return phrase.List(terms)
}

// roll forecasts an instance's rollouts, raises their risks and judges their gate. inPlace says where its pods may run.
func (b *builder) roll(in component.Instance, rollouts []component.Rollout, inPlace func(node string) bool) {
	writes := len(b.phase.Steps) > 0
	var wanted []cluster.Workload
	pods := 0
	if writes && in.Disruption.HostedControlPlane {
		b.raiseControlPlaneRestart(in)
	}
	for _, r := range rollouts {
		wanted = append(wanted, r.Wanted)
		b.restarted[r.Current.Ref()] = b.restarted[r.Current.Ref()] || r.Restarts
		if r.Restarts && writes {
			b.checkRestart(in, r.Current)
		}
		b.evictStrays(in, r, inPlace, writes)
		b.wait(b.rolloutGate(in, r, inPlace))
		if r.Current.Ref().Kind != cluster.CronJobs.Kind {
			pods += r.Current.Replicas
		}
	}
	if b.phase.Gate.State == Passed && pods > 0 {
		b.phase.Gate = passed("%s Ready", phrase.Count(pods, "pod"))
	}
	for _, result := range b.sim.Roll(wanted...) {
		b.foresee(result)
		b.raise(audit.Unschedulable(result)...)
	}
	if reason := b.s.Unseen(cluster.Deployments, namespaceOf(in)); reason != "" && len(rollouts) == 0 && namespaceOf(in) != "" {
		b.unchecked(audit.PlacementUnschedulable, fmt.Sprintf("the pods of %s are not forecast: %s", in.Name, reason))
	}
}

func namespaceOf(in component.Instance) string {
	for _, part := range in.PlacementFields {
		for _, ref := range part.Workloads {
			return ref.Namespace
		}
	}
	return ""
}

// evictStrays evicts the pods of a workload that no controller is going to replace.
func (b *builder) evictStrays(in component.Instance, r component.Rollout, inPlace func(node string) bool, writes bool) {
	if r.Current.Ref().Kind == cluster.CronJobs.Kind || r.Restarts && !in.NeedsEviction {
		return
	}
	set, _ := r.Current.Object.(*appsv1.StatefulSet)
	ordered := set != nil && set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	first := len(b.phase.Steps)
	b.addEvictions(filter.Where(b.s.PodsOf(r.Current.Ref()), func(pod *corev1.Pod) bool {
		if r.PodUpdated(pod) {
			return pod.Spec.NodeName != "" && !inPlace(pod.Spec.NodeName)
		}
		// An ordered StatefulSet waits for a Pending pod for ever, even when its template has been corrected.
		return in.NeedsEviction || ordered && cluster.Unschedulable(pod) != ""
	}))
	for i := first; writes && i < len(b.phase.Steps); i++ {
		b.phase.Steps[i].WaitReason = "its placement is not written yet"
	}
}

// underway reports whether a workload has yet to arrive. One that arrived long ago is not put back for a later fault.
func (b *builder) underway(r component.Rollout) bool {
	pods := filter.Where(b.s.PodsOf(r.Current.Ref()), func(pod *corev1.Pod) bool { return !cluster.Terminating(pod) })
	return r.Restarts || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !r.PodUpdated(pod) }) ||
		r.Current.Replicas > 0 && !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" })
}

// fallback returns the step that undoes an earlier run's write to an instance.
func (b *builder) fallback(in component.Instance) []Step {
	record, _ := edit.RecordOf(in.Object) // place has reported a damaged one.
	result, err := edit.Undo(in.Object, record.Of(ownedBy(in.Name)))
	if b.failed(err) || len(result.Changed) == 0 {
		return nil
	}
	body, err := result.Patch()
	b.failed(err)
	step := Step{Stage: StageComponents, Action: Patch, Object: in.Ref(), Body: body, Before: result.Before, After: result.After, Summary: "put back its placement"}
	return []Step{stepOn(step, in.Kind, in.Object)}
}
