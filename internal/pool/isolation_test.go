package pool_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
)

func TestOwnersIsolationIsKept(t *testing.T) {
	scheduler := &configv1.Scheduler{Spec: configv1.SchedulerSpec{DefaultNodeSelector: "app="}}
	scheduler.SetGroupVersionKind(cluster.Schedulers.GroupVersionKind)
	scheduler.Name = "cluster"
	taint := func(key string) corev1.Taint { return corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule} }
	const standard = role + "=reserved:NoSchedule"
	// The record of a run that chose taints, and was stopped before it had added them all.
	tainting := node("a", role+"=")
	tainting.Annotations = map[string]string{v1alpha1.PoolAnnotation: `{"version":1,"revision":1,"pool":"infra","layout":{"isolation":"Taint",` +
		`"pools":[{"name":"infra","taints":[{"key":"` + role + `","value":"reserved","effect":"NoSchedule"}]}]}}`}
	for name, tc := range map[string]struct {
		objects      []cluster.Object
		layout, want string
	}{
		"a default selector":                      {objects: []cluster.Object{scheduler, node("a", role+"=")}},
		"a selector for one, a taint for another": {objects: []cluster.Object{scheduler, node("a", role+"="), node("b", role+"=,app=", taint("x"))}},
		"a taint of its own on each node":         {objects: []cluster.Object{node("a", role+"=", taint("x")), node("b", role+"=", taint("y"))}},
		"the selector matches one node":           {objects: []cluster.Object{scheduler, node("a", role+"="), node("b", role+"=,app=")}, want: standard},
		"the layout asks for taints":              {objects: []cluster.Object{scheduler, node("a", role+"=")}, layout: "isolation: Taint", want: standard},
		"an earlier run chose taints":             {objects: []cluster.Object{scheduler, tainting}, want: standard},
		"no node is an infra node yet":            {objects: []cluster.Object{scheduler, node("a", "")}, layout: "pools: [{nodes: {names: [a]}}]", want: standard},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := resolve(t, cluster.New(cluster.Origin{}, tc.objects...), tc.layout)
			if err != nil {
				t.Fatal(err)
			}
			if got := phrase.Taints(p.Taints); got != tc.want {
				t.Errorf("taints = %q, want %q", got, tc.want)
			}
		})
	}
}
