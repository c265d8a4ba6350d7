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

// outcome is what became of a scenario.
type outcome struct {
	// onNewNodes names the static and DaemonSet pods that the new nodes got on joining.
	onNewNodes []string
	// pending has what the scheduler or admission said of each pod that stayed without a node.
	pending []string
}

// player carries out one scenario. It starts or stops one pod at a time and waits for the scheduler's answer, so that
// the order of events comes from the seed and not from the machine's load.
type player struct {
	*rig
	scenario.Scenario
	order *rand.Rand
	// daemons has the DaemonSets' bound pods, by the name that the scenario gives them.
	daemons  map[string]*corev1.Pod
	attempts int
}

// play carries out a scenario until a step is stuck.
func (r *rig) play(ctx context.Context, s scenario.Scenario) (o outcome, err error) {
	p := &player{rig: r, Scenario: s, order: rand.New(rand.NewPCG(s.Seed, 1)), daemons: map[string]*corev1.Pod{}}
	for _, obj := range s.Objects {
		if pod, ok := obj.(*corev1.Pod); ok && cluster.IsDaemon(pod) {
			p.daemons[pod.Name] = pod
		}
	}
	if o.onNewNodes, err = p.join(ctx); err == nil && s.DaemonSetUpdate != nil {
		o.pending, err = p.rollDaemonSet(ctx, s.DaemonSetUpdate)
	}
	for _, step := range s.Steps {
		if err == nil && len(o.pending) == 0 {
			o.pending, err = p.step(ctx, step)
		}
	}
	return o, err
}

// try schedules a pod under a name of its own, so that an answer about an earlier attempt is never taken for its own.
func (p *player) try(ctx context.Context, pod *corev1.Pod) (bound *corev1.Pod, reason string, err error) {
	p.attempts++
	pod = pod.DeepCopy()
	pod.Name += fmt.Sprintf("-try%d", p.attempts)
	return p.schedule(ctx, pod)
}

// join starts the DaemonSets' pods on the new nodes, and names the pods that those nodes then have.
func (p *player) join(ctx context.Context) (names []string, err error) {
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
				p.daemons[pod.Name], names = bound, append(names, pod.Name)
			}
		}
	}
	return slices.Sorted(slices.Values(names)), nil
}

// rollDaemonSet replaces a DaemonSet's pods one node at a time, and stops at the first that gets no place.
func (p *player) rollDaemonSet(ctx context.Context, ds *appsv1.DaemonSet) (pending []string, err error) {
	for _, n := range p.Nodes() {
		pod := p.DaemonPod(ds, n)
		if pod == nil {
			continue
		}
		if old := p.daemons[pod.Name]; old != nil {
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

// event is a controller stopping its old pod of an index, or starting the new one.
type event struct {
	*controller
	index int
	stop  bool
}

// step does one thing after another that a controller wants, picked at random. No verdict rests on a timeout: the step is
// stuck when the scheduler has turned down every waiting pod since the last change.
func (p *player) step(ctx context.Context, step scenario.Step) (pending []string, err error) {
	var controllers []*controller
	for _, change := range step.Changes {
		controllers = append(controllers, newController(change, step.Evict))
	}
	turnedDown := map[event]string{}
	for {
		var events []event
		for _, c := range controllers {
			events = append(events, c.wanted()...)
		}
		events = slices.DeleteFunc(events, func(e event) bool { return turnedDown[e] != "" })
		if len(events) == 0 {
			return slices.Sorted(maps.Values(turnedDown)), nil
		}
		e := events[p.order.IntN(len(events))]
		reason, err := p.carryOut(ctx, e)
		if err != nil {
			return nil, err
		}
		if turnedDown[e] = reason; reason == "" {
			clear(turnedDown)
		}
	}
}

// carryOut returns a reason if the event is the start of a pod that got no node.
func (p *player) carryOut(ctx context.Context, e event) (reason string, err error) {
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
