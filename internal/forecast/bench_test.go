package forecast_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast"
)

// largeCluster has 500 nodes, each with 14 DaemonSet pods and 40 pods of 5,000 Deployments in 500 namespaces: 27,000 pods.
// A fifth of the Deployments have anti-affinity, and a fifth spread by zone. It also returns 150 pods to evict.
func largeCluster() (s *cluster.Snapshot, toEvict []*corev1.Pod) {
	const nodes = 500
	name := func(i int) string { return fmt.Sprintf("%c%d", 'a'+i%nodes%3, i%nodes) }
	var all objects
	for i := range nodes {
		n := node(name(i), sized("cpu=16,memory=64Gi,pods=250"))
		if i < 4 {
			tainted("draining", corev1.TaintEffectNoSchedule)(n)
		}
		all = append(all, n)
	}
	for d := range 14 {
		ds := daemonSet(fmt.Sprint("agent", d), toleratingAll, requesting("cpu=50m,memory=128Mi"), withHostPort(int32(9000+d), ""))
		ds.Namespace = ds.Name
		all = append(all, ds)
		for i := range nodes {
			p := pod(ds.Name+"-"+name(i), name(i), toleratingAll, requesting("cpu=50m,memory=128Mi"), withHostPort(int32(9000+d), ""))
			p.Namespace = ds.Namespace
			all = append(all, ownedBy(cluster.DaemonSets, ds.Name, p))
		}
	}
	for d := range 5000 {
		app := fmt.Sprint("app", d)
		options := []podOption{requesting("cpu=300m,memory=1Gi")}
		switch d % 5 {
		case 0:
			options = append(options, antiAffinityTo(app, hostname))
		case 1:
			options = append(options, spreading(app, zone))
		}
		first := d + d/nodes
		for _, o := range running(deployment(app, 4, options...), name(first), name(first+124), name(first+248), name(first+372)) {
			o.SetNamespace(fmt.Sprint("tenant", d/10))
			all = append(all, o)
		}
	}
	s = snapshot(all)
	for i := range 4 {
		for _, p := range s.PodsOn(name(i)) {
			if !cluster.IsDaemon(p) && len(toEvict) < 150 {
				toEvict = append(toEvict, p)
			}
		}
	}
	return s, toEvict
}

// BenchmarkPlan is the work of one plan, which apply repeats on each change.
func BenchmarkPlan(b *testing.B) {
	s, toEvict := largeCluster()
	var components []cluster.Workload
	for i := range 20 {
		name := fmt.Sprint("component", i)
		components = append(components, workload(deployment(name, 2, onInfra, requesting("cpu=200m,memory=1Gi"), antiAffinityTo(name, hostname))))
	}
	b.ReportAllocs()
	for b.Loop() {
		sim := forecast.New(s)
		for _, name := range []string{"a-infra", "b-infra", "c-infra"} {
			sim.AddNode(forecast.NewNode{Node: node(name, infra, sized("cpu=8,memory=32Gi,pods=250")), TemplateNode: "a0"})
		}
		results := sim.Evict(toEvict...)
		for _, w := range components {
			results = append(results, sim.Roll(w)...)
		}
		placed := 0
		for _, r := range results {
			if placed += r.Placed; r.Uncertain {
				b.Fatalf("%+v", r)
			}
		}
		if pods := len(sim.Snapshot().Objects(cluster.Pods)); placed != 150+40 || pods != 27_000+3*14+40 {
			b.Fatalf("placed %d pods, and there are %d", placed, pods)
		}
	}
}
