package differential_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast/scenario"
)

// outcome is the result of a scenario on the real scheduler.
type outcome struct {
	// onNewNodes names the static and DaemonSet pods that the new nodes got on joining.
	onNewNodes []string
	// pending has the message of the scheduler or of admission for each pod that got no node.
	pending []string
}

// scenarioRunner runs one scenario. It creates or deletes one pod at a time and waits for the scheduler, so that the
// order of events depends on the seed and not on the machine's load.
type scenarioRunner struct {
	*harness
	scenario.Scenario
	order *rand.Rand
	// daemonPods has the DaemonSets' bound pods, by their names in the scenario.
	daemonPods map[string]*corev1.Pod
	attempts   int
}

// runScenario runs a scenario until a step leaves a pod Pending.
func (h *harness) runScenario(ctx context.Context, s scenario.Scenario) (o outcome, err error) {
	p := &scenarioRunner{harness: h, Scenario: s, order: rand.New(rand.NewPCG(s.Seed, 1)), daemonPods: map[string]*corev1.Pod{}}
	for _, obj := range s.Objects {
		if pod, ok := obj.(*corev1.Pod); ok && cluster.IsDaemon(pod) {
			p.daemonPods[pod.Name] = pod
		}
	}
	if o.onNewNodes, err = p.joinNewNodes(ctx); err == nil && s.DaemonSetUpdate != nil {
		o.pending, err = p.rollDaemonSet(ctx, s.DaemonSetUpdate)
	}
	for _, step := range s.Steps {
		if err == nil && len(o.pending) == 0 {
			o.pending, err = p.step(ctx, step)
		}
	}
	return o, err
}

// try schedules a pod under a unique name, so that the status of an earlier attempt cannot be mistaken for this one.
func (p *scenarioRunner) try(ctx context.Context, pod *corev1.Pod) (bound *corev1.Pod, reason string, err error) {
	p.attempts++
	pod = pod.DeepCopy()
	pod.Name += fmt.Sprintf("-try%d", p.attempts)
	return p.schedule(ctx, pod)
}

// joinNewNodes starts the DaemonSets' pods on the new nodes, and returns the names of all pods on those nodes.
func (p *scenarioRunner) joinNewNodes(ctx context.Context) (names []string, err error) {
	for _, n := range p.NewNodes {
		for _, pod := range n.Static {
			names = append(names, pod.Name)
		}
		for _, ds := range p.DaemonSets {
			pod := p.DaemonPod(ds, n.Node)
			if pod == nil {
				continue
			}
			bound, _, err := p.try(ctx, pod)
			if err != nil {
				return nil, err
			}
			if bound != nil {
				p.daemonPods[pod.Name], names = bound, append(names, pod.Name)
			}
		}
	}
	return slices.Sorted(slices.Values(names)), nil
}

// rollDaemonSet replaces a DaemonSet's pods one node at a time, and stops at the first that is not scheduled.
func (p *scenarioRunner) rollDaemonSet(ctx context.Context, ds *appsv1.DaemonSet) (pending []string, err error) {
	for _, n := range p.Nodes() {
		pod := p.DaemonPod(ds, n)
		if pod == nil {
			continue
		}
		if old := p.daemonPods[pod.Name]; old != nil {
			if err := p.remove(ctx, old); err != nil {
				return nil, err
			}
		}
		if bound, reason, err := p.try(ctx, pod); bound == nil {
			return []string{reason}, err
		}
	}
	return nil, nil
}

// event is a controller deleting the old pod with an index, or creating the new pod with that index.
type event struct {
	*controller
	index int
	stop  bool
}

// step runs the events that the controllers allow, in random order. No verdict depends on a timeout: the step is
// stuck when the scheduler has rejected every waiting pod since the last change.
func (p *scenarioRunner) step(ctx context.Context, step scenario.Step) (pending []string, err error) {
	var controllers []*controller
	for _, change := range step.Changes {
		controllers = append(controllers, newController(change, step.Evict))
	}
	rejected := map[event]string{}
	for {
		var events []event
		for _, c := range controllers {
			events = append(events, c.possibleEvents()...)
		}
		events = slices.DeleteFunc(events, func(e event) bool { return rejected[e] != "" })
		if len(events) == 0 {
			return slices.Sorted(maps.Values(rejected)), nil
		}
		e := events[p.order.IntN(len(events))]
		reason, err := p.runEvent(ctx, e)
		if err != nil {
			return nil, err
		}
		if rejected[e] = reason; reason == "" {
			clear(rejected)
		}
	}
}

// runEvent returns a reason if the event created a pod that got no node.
func (p *scenarioRunner) runEvent(ctx context.Context, e event) (reason string, err error) {
	if e.stop {
		defer delete(e.old, e.index)
		return "", p.remove(ctx, e.old[e.index])
	}
	bound, reason, err := p.try(ctx, e.pod(e.index))
	if bound != nil {
		e.placed[e.index] = bound
	}
	return reason, err
}
