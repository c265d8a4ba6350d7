package planner_test

import (
	"slices"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
)

var routerDeployment = cluster.Deployments.Ref("openshift-ingress", "router-default")

func unschedulable(pod *corev1.Pod) {
	pod.Spec.NodeName, pod.Status = "", corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: "0/9 nodes are available"},
	}}
}

func asLive(s *cluster.Snapshot) *cluster.Snapshot {
	live := cluster.New(cluster.Origin{Live: true, Coverage: s.Origin().Coverage})
	for _, kind := range kinds {
		live = live.With(s.Objects(kind)...)
	}
	return live
}

func TestGates(t *testing.T) {
	t.Parallel()
	done := applied(t, sample(t), "").s
	machine := done.MachinesOf(infraSetA)[0]
	node, routers := cluster.Nodes.Ref("", machine.Name), done.PodsOf(routerDeployment)
	ready := func(status corev1.ConditionStatus) variant {
		return changing(node, func(n *corev1.Node) {
			n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status}}
		})
	}
	withoutNode := func(phase, message string) variant {
		return func(s *cluster.Snapshot) *cluster.Snapshot {
			sim := forecast.New(s)
			sim.RemoveNode(node.Name)
			w := world{t: t, s: sim.Snapshot(), shipped: sample(t)}
			w.operate()
			return change(w.s, cluster.RefOf(machine), func(m *machinev1.Machine) {
				m.Status = machinev1.MachineStatus{Phase: &phase, ErrorMessage: &message}
			})
		}
	}
	for name, tc := range map[string]struct {
		variant variant
		state   plan.State
		message string
		putBack bool
	}{
		"a machine is provisioning": {withoutNode("Provisioning", ""), plan.Waiting, "2 of 3 nodes", false},
		"a machine has failed":      {withoutNode("Failed", "quota exceeded"), plan.Failed, "quota exceeded", false},
		"a node is starting":        {ready(corev1.ConditionFalse), plan.Waiting, "is starting", false},
		"every node has gone silent": {
			func(s *cluster.Snapshot) *cluster.Snapshot {
				return withDeadNodes(s, phrase.Names(s.NodesWhere(cluster.IsInfra))...)
			},
			plan.Stuck, "no node of pool infra is Ready", false,
		},
		"a node is linked, but not marked yet": {
			func(s *cluster.Snapshot) *cluster.Snapshot {
				return asLive(change(s, node, func(n *corev1.Node) {
					delete(n.Labels, cluster.InfraRole)
					n.Annotations, n.Spec.Taints = nil, nil
				}))
			},
			plan.Waiting, "is starting", false,
		},
		"the operator does nothing": {
			func(s *cluster.Snapshot) *cluster.Snapshot { return s.With(sample(t).Get(routerDeployment)) },
			plan.Waiting, "has not updated Deployment openshift-ingress/router-default", true,
		},
		"the controller lags":             {changing(routerDeployment, func(d *appsv1.Deployment) { d.Generation++ }), plan.Waiting, "router-default", false},
		"an old router has a later fault": {changing(cluster.RefOf(routers[0]), unschedulable), plan.Stuck, "0/9 nodes", false},
		"a new router cannot start": {
			func(s *cluster.Snapshot) *cluster.Snapshot {
				return change(s, cluster.RefOf(routers[0]), unschedulable).With(sample(t).PodsOf(routerDeployment)[0])
			},
			plan.Stuck, "0/9 nodes", true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := mustPlan(t, tc.variant(done), making(planner.Options{}))
			phase := p.Next()
			if phase == nil || len(phase.Steps) > 0 {
				t.Fatalf("the next phase is %+v", phase)
			}
			if gate := phase.Gate; gate.State != tc.state || !strings.Contains(gate.Message, tc.message) || gate.Fix.String() == "" {
				t.Errorf("got the gate %+v", gate)
			}
			if phase.RollBackIfStuck != tc.putBack || tc.putBack && len(phase.RollbackSteps) != 1 {
				t.Errorf("PutBack is %v, with %d steps", phase.RollBackIfStuck, len(phase.RollbackSteps))
			}
			if tc.state == plan.Waiting && p.Blocked() {
				t.Errorf("a run that resumed now would be blocked: %+v", p.Blockers())
			}
		})
	}
}

func TestAFailedMachineIsRetriedAtTheCorrectedSize(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sample(t))
	w.run(making(planner.Options{InstanceType: "m6i.large", Until: plan.StageNodes}))
	machine := w.s.MachinesOf(infraSetA)[0]
	s := change(w.s.Without(cluster.Nodes.Ref("", machine.Name)), cluster.RefOf(machine), func(m *machinev1.Machine) {
		m.Status = machinev1.MachineStatus{Phase: ptr.To(machinev1.PhaseFailed)}
	})
	steps := mustPlan(t, s, making(planner.Options{InstanceType: "m6i.2xlarge"})).Next().Steps
	if !slices.ContainsFunc(steps, func(step plan.Step) bool { return step.Action == plan.Delete && step.Object == cluster.RefOf(machine) }) {
		t.Errorf("got\n%s", outline(steps))
	}
}

func TestTheLastReadyPodIsHeld(t *testing.T) {
	t.Parallel()
	s := sample(t)
	storefront := cluster.Deployments.Ref("shop", "storefront")
	for _, pod := range s.PodsOf(storefront) {
		s = change(s, cluster.RefOf(pod), func(pod *corev1.Pod) { pod.Spec.NodeName = a1 })
	}
	steps := mustPlan(t, s, making(planner.Options{Nodes: []string{a1, b1, c1}})).Steps()
	steps = slices.DeleteFunc(steps, func(step plan.Step) bool { return step.Workload != storefront })
	held := slices.DeleteFunc(slices.Clone(steps), func(step plan.Step) bool { return step.WaitReason == "" })
	if len(steps) < 2 || len(held) != 1 {
		t.Errorf("%d of %d evictions are held", len(held), len(steps))
	}
}

// A cluster that someone set up properly by hand is not written to, not even to record the layout.
func TestHandMadeClusters(t *testing.T) {
	t.Parallel()
	s := applied(t, sample(t), "").s
	for _, kind := range kinds {
		for _, o := range s.Objects(kind) {
			s = change(s, cluster.RefOf(o), func(o cluster.Object) {
				annotations := o.GetAnnotations()
				delete(annotations, v1alpha1.UndoAnnotation)
				delete(annotations, v1alpha1.PoolAnnotation)
				o.SetAnnotations(annotations)
			})
		}
	}
	if p := mustPlan(t, s, making(planner.Options{})); p.Next() != nil || p.Blocked() {
		t.Errorf("the next phase is %+v, and the blockers %v", p.Next(), blockers(p))
	}
}

func TestUntilAndOnlySpreadAMove(t *testing.T) {
	t.Parallel()
	whole, parts := applied(t, sample(t), ""), newWorld(t, sample(t))
	parts.run(making(planner.Options{Until: plan.StageNodes}))
	if i := slices.IndexFunc(parts.done, func(step plan.Step) bool { return step.Stage == plan.StageComponents }); i >= 0 {
		t.Errorf("--until nodes wrote to %s", parts.done[i].Object)
	}
	parts.done = nil
	parts.run(making(planner.Options{Only: []string{"router/default"}}))
	if len(parts.done) != 1 || parts.done[0].Object != defaultRouter {
		t.Errorf("--only router/default wrote\n%s", outline(parts.done))
	}
	parts.run(making(planner.Options{}))
	sameSetup(t, whole.s, parts.s)
}
