package savings

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/sampletest"
)

func moved(t *testing.T) *cluster.Snapshot {
	t.Helper()
	p, err := planner.Make(sampletest.Cluster(t), planner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p.After
}

func summaries(r *Report) string {
	return strings.Join(lists.Map(r.Actions, func(a Action) string { return fmt.Sprint(a.CorePairs, " ", a.Summary) }), "\n")
}

func TestTheSavingOutlastsTheMove(t *testing.T) {
	before, after := Of(sampletest.Cluster(t), Options{}), Of(moved(t), Options{})
	if before.Saved() != 2 || before.Move.MachinesAdded != 3 || before.Move.Subscriptions != 2 || before.Best.Machines != 10 {
		t.Errorf("before the move: got %+v", before)
	}
	if after.Saved() != 2 || after.Move.MachinesAdded != 0 || len(after.Actions) != 1 || after.Actions[0].Command[2] != "drain" {
		t.Errorf("after the move: got %+v", after)
	}
}

func TestActionsAreRanked(t *testing.T) {
	s := moved(t)
	infra := s.NodesWhere(cluster.HasInfraLabel)[0]
	app := s.PodsOf(cluster.Deployments.Ref("shop", "catalog"))[0].DeepCopy()
	app.Spec.NodeName = infra.Name
	storage := s.NodesWhere(func(n *corev1.Node) bool { return n.Name == "ip-10-0-72-22.ec2.internal" })[0].DeepCopy()
	storage.Name, storage.Labels[cluster.StorageLabel] = "storage-1", ""
	storage.Spec.Taints = []corev1.Taint{{Key: cluster.StorageTaint, Value: "true", Effect: corev1.TaintEffectNoSchedule}}

	r := Of(s.With(app, storage), Options{})
	lines := strings.Split(summaries(r), "\n")
	if len(lines) != 3 || lines[0] != "2 Take Deployment shop/catalog off "+infra.Name+"." || !strings.HasPrefix(lines[1], "2 Remove 2 workers") ||
		lines[2] != "1 Give the infra label to 1 storage node: storage-1." || *r.Today.CorePairs-*r.Best.CorePairs != 5 {
		t.Errorf("got %+v:\n%s", r.Best, summaries(r))
	}
}

func TestAMoveThatSavesNothingSaysSo(t *testing.T) {
	s := sampletest.Cluster(t)
	busy := cluster.Usage{MeasuredBy: cluster.FromPrometheus, Workloads: []cluster.WorkloadUsage{{Object: cluster.Deployments.Ref("shop", "catalog"), MilliCPU: 7000}}}
	r := Of(cluster.WithUsage(s, busy), Options{})
	if len(r.Actions) > 0 || !strings.Contains(r.Move.Summary, "adds 3 machines") || !strings.Contains(r.Move.Summary, "saves no subscription") {
		t.Errorf("got %q and\n%s", r.Move.Summary, summaries(r))
	}
}

func TestBareMetalIsCountedByTheServer(t *testing.T) {
	s := sampletest.Cluster(t)
	infrastructure := cluster.Get[*configv1.Infrastructure](s, cluster.Infrastructures, "", "cluster").DeepCopy()
	infrastructure.Status.PlatformStatus = &configv1.PlatformStatus{Type: configv1.BareMetalPlatformType}
	if r := Of(s.With(infrastructure), Options{}); r.Unit != CorePair {
		t.Errorf("servers of one core-pair are counted by the %s", r.Unit)
	}
	for _, n := range s.Nodes() {
		n = n.DeepCopy()
		n.Status.Capacity[corev1.ResourceCPU] = resource.MustParse("64")
		s = s.With(n)
	}
	if r := Of(s.With(infrastructure), Options{}); r.Unit != BareMetalNode || *r.Today.Subscriptions != 6 || *r.Today.CorePairs != 96 {
		t.Errorf("got %s and %+v", r.Unit, r.Today)
	}
}

func TestWhatWasNotSeenSavesNothing(t *testing.T) {
	contract := Contract{Owned: new(100)}
	for _, kind := range []cluster.Kind{cluster.Pods, cluster.Nodes} {
		r := Of(sampletest.WithForbidden(sampletest.Cluster(t), kind), Options{})
		if len(r.Actions) > 0 || !strings.Contains(r.Move.Summary, "not known") {
			t.Errorf("without %s: got %q and\n%s", kind.Resource, r.Move.Summary, summaries(r))
		}
	}
	f := NewFleet([]Member{{Report: Of(sampletest.Cluster(t), Options{})}, {Error: "refused"}, {SameAs: "other"}}, contract)
	if f.Totals.Balance.SurplusToday != nil || f.Totals.Today.String() != "at least 6" || f.Totals.Missing != 1 {
		t.Errorf("got %+v", f.Totals)
	}
}

func TestWorkersAreAdoptedWithoutTheMachineAPI(t *testing.T) {
	s := sampletest.Cluster(t)
	for _, o := range slices.Concat(s.Objects(cluster.MachineSets), s.Objects(cluster.Machines)) {
		s = s.Without(cluster.RefOf(o))
	}
	r := Of(s, Options{})
	if r.Saved() != 3 || !strings.Contains(fmt.Sprint(r.Actions[0].Command, r.Actions[0].Advice), "--nodes") {
		t.Errorf("got %q and %+v", r.Move.Summary, r.Actions)
	}
}

func TestBalance(t *testing.T) {
	need := func(least, most int) Need { return Need{Subscriptions: &least, SubscriptionsAtMost: &most} }
	got := Contract{new(10), new(1250.5)}.Balance(need(11, 12), need(7, 8)).Sentences(CorePair)
	want := []string{
		"You own 10 core-pairs, which leaves a shortfall of 2 core-pairs (2,501) today, and a surplus of 2 core-pairs (2,501) at best.",
		"At 1,250.50 each, the actions save 5,002 in subscriptions, before the cost of any new machines.",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
