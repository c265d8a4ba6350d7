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

// await waits for a condition. Like the Cache's real callers, it checks again only after Changed signals.
func await(t *testing.T, m *live.Cache, what string, condition func(*cluster.Snapshot) bool) {
	t.Helper()
	for timeout := time.After(time.Minute); !condition(m.Snapshot()); {
		select {
		case <-m.Changed():
		case <-timeout:
			t.Fatalf("the Cache never showed that %s; its error is %v", what, m.Err())
		}
	}
}

func addNode(t *testing.T, c *lab.Cluster, name string) *corev1.Node {
	t.Helper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	must(t, c.Client.Create(t.Context(), node))
	return node
}

func cacheFollowsChanges(t *testing.T, c *lab.Cluster) {
	m := watch(t, c.Config, cluster.Nodes)
	node := addNode(t, c, "new")
	await(t, m, "the node was added", func(s *cluster.Snapshot) bool { return s.Node("new") != nil })
	for i := range 20 {
		node.Labels = map[string]string{"round": fmt.Sprint(i)}
		must(t, c.Client.Update(t.Context(), node))
		must(t, m.Refresh(t.Context(), cluster.Nodes.Ref("", "new")))
		if got := m.Snapshot().Node("new").ResourceVersion; got != node.ResourceVersion {
			t.Fatalf("Refresh gave version %s of the node, not %s", got, node.ResourceVersion)
		}
	}
	must(t, c.Client.Delete(t.Context(), node))
	await(t, m, "the node was deleted", func(s *cluster.Snapshot) bool { return s.Node("new") == nil })
	if m.Close(); m.Err() == nil {
		t.Error("a closed Cache claims to be current")
	}
}

func cacheDiscoversNewCRD(t *testing.T, c *lab.Cluster) {
	stacks := cluster.Custom("loki.grafana.com", "v1", "LokiStack", "lokistacks").In("")
	m := watch(t, c.Config, stacks)
	// The second round simulates reinstalling the operator in a release that serves another API version.
	for _, version := range []string{"v1beta1", "v1"} {
		definition := create(t, c, crd(stacks.Group, version, stacks.Kind, stacks.Resource))
		create(t, c, `{apiVersion: loki.grafana.com/`+version+`, kind: LokiStack, metadata: {namespace: default, name: logs}}`)
		await(t, m, "the LokiStack was added", func(s *cluster.Snapshot) bool { return len(s.Objects(stacks)) == 1 })
		must(t, c.Client.Delete(t.Context(), definition))
		await(t, m, "the LokiStack was deleted", func(s *cluster.Snapshot) bool { return len(s.Objects(stacks)) == 0 })
	}
	if err := m.Err(); err != nil || m.Snapshot().WhyIncomplete(stacks, "") != "" {
		t.Errorf("without the CRD: error %v, unseen %q", err, m.Snapshot().WhyIncomplete(stacks, ""))
	}
}

func cacheSurvivesDroppedWatches(t *testing.T, c *lab.Cluster) {
	var w proxy
	deleted := addNode(t, c, "doomed")
	m := watch(t, w.wrap(c.Config), cluster.Nodes)
	eventually(t, "a watch is open", func() bool { return w.dropWatches() > 0 })
	must(t, c.Client.Delete(t.Context(), deleted))
	addNode(t, c, "meanwhile")
	await(t, m, "it caught up", func(s *cluster.Snapshot) bool { return s.Node("doomed") == nil && s.Node("meanwhile") != nil })
}

func cacheSurvivesRestart(t *testing.T, c *lab.Cluster) {
	m := watch(t, c.Config, allKinds...)
	sets := len(m.Snapshot().MachineSets())
	restarted := make(chan error, 1)
	go func() { restarted <- c.RestartAPIServer(t.Context(), time.Second) }()
	// Existing objects must never disappear from the Cache, whatever the server answers while it starts.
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
		return intact(s) && s.Node("after") != nil && s.WhyIncomplete(cluster.MachineSets, "") == ""
	})
}
