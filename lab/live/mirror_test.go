package live_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source/live"
	"github.com/infranodes/oc-infra/lab"
)

// await looks again only when the Mirror says that it has changed, as its users do.
func await(t *testing.T, m *live.Cache, what string, holds func(*cluster.Snapshot) bool) {
	t.Helper()
	for timeout := time.After(time.Minute); !holds(m.Snapshot()); {
		select {
		case <-m.Changed():
		case <-timeout:
			t.Fatalf("the Mirror never showed that %s; its error is %v", what, m.Err())
		}
	}
}

func addNode(t *testing.T, c *lab.Cluster, name string) *corev1.Node {
	t.Helper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	must(t, c.Client.Create(t.Context(), node))
	return node
}

func mirrorFollowsChanges(t *testing.T, c *lab.Cluster) {
	m := watch(t, c.Config, cluster.Nodes)
	node := addNode(t, c, "new")
	await(t, m, "the node came", func(s *cluster.Snapshot) bool { return s.Node("new") != nil })
	for i := range 20 {
		node.Labels = map[string]string{"round": fmt.Sprint(i)}
		must(t, c.Client.Update(t.Context(), node))
		must(t, m.Refresh(t.Context(), cluster.Nodes.Ref("", "new")))
		if got := m.Snapshot().Node("new").ResourceVersion; got != node.ResourceVersion {
			t.Fatalf("Refresh gave version %s of the node, not %s", got, node.ResourceVersion)
		}
	}
	must(t, c.Client.Delete(t.Context(), node))
	await(t, m, "the node went", func(s *cluster.Snapshot) bool { return s.Node("new") == nil })
	if m.Close(); m.Err() == nil {
		t.Error("a closed Mirror claims to be current")
	}
}

func mirrorTakesInLateCRD(t *testing.T, c *lab.Cluster) {
	stacks := cluster.Custom("loki.grafana.com", "v1", "LokiStack", "lokistacks").In("")
	m := watch(t, c.Config, stacks)
	// The second is the operator installed again, in a release that serves another version.
	for _, version := range []string{"v1beta1", "v1"} {
		definition := create(t, c, crd(stacks.Group, version, stacks.Kind, stacks.Resource))
		create(t, c, `{apiVersion: loki.grafana.com/`+version+`, kind: LokiStack, metadata: {namespace: default, name: logs}}`)
		await(t, m, "the LokiStack came", func(s *cluster.Snapshot) bool { return len(s.Objects(stacks)) == 1 })
		must(t, c.Client.Delete(t.Context(), definition))
		await(t, m, "the LokiStack went", func(s *cluster.Snapshot) bool { return len(s.Objects(stacks)) == 0 })
	}
	if err := m.Err(); err != nil || m.Snapshot().Unseen(stacks, "") != "" {
		t.Errorf("without the CRD: error %v, unseen %q", err, m.Snapshot().Unseen(stacks, ""))
	}
}

func mirrorSurvivesDroppedWatches(t *testing.T, c *lab.Cluster) {
	var w wire
	doomed := addNode(t, c, "doomed")
	m := watch(t, w.tap(c.Config), cluster.Nodes)
	eventually(t, "a watch is open", func() bool { return w.dropWatches() > 0 })
	must(t, c.Client.Delete(t.Context(), doomed))
	addNode(t, c, "meanwhile")
	await(t, m, "it caught up", func(s *cluster.Snapshot) bool { return s.Node("doomed") == nil && s.Node("meanwhile") != nil })
}

func mirrorSurvivesRestart(t *testing.T, c *lab.Cluster) {
	m := watch(t, c.Config, allKinds...)
	sets := len(m.Snapshot().MachineSets())
	restarted := make(chan error, 1)
	go func() { restarted <- c.RestartAPIServer(t.Context(), time.Second) }()
	// What was there must never seem to be gone, however the server answers as it starts.
	intact := func(s *cluster.Snapshot) bool {
		if got := len(s.MachineSets()); got != sets || got == 0 {
			t.Fatalf("%d MachineSets of %d", got, sets)
		}
		return true
	}
	await(t, m, "the server was lost", func(s *cluster.Snapshot) bool { return intact(s) && m.Err() != nil })
	await(t, m, "the server was back", func(s *cluster.Snapshot) bool { return intact(s) && m.Err() == nil })
	must(t, <-restarted)
	addNode(t, c, "after")
	await(t, m, "it caught up", func(s *cluster.Snapshot) bool {
		return intact(s) && s.Node("after") != nil && s.Unseen(cluster.MachineSets, "") == ""
	})
}
