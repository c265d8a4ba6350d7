package planner_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/planner"
)

var clusterMonitoring = component.ClusterMonitorings.Ref("", "cluster")

// sampleOn5 is the sample cluster on 5.1, with an empty monitoring config.
func sampleOn5(t *testing.T) *cluster.Snapshot {
	return change(withConfig(sample(t), ""), cluster.ClusterVersions.Ref("", "version"), func(cv *configv1.ClusterVersion) {
		cv.Status.Desired.Version, cv.Status.History[0].Version = "5.1.0", "5.1.0"
	})
}

func withStanzas(t *testing.T, s *cluster.Snapshot) *cluster.Snapshot {
	o, err := component.ClusterMonitorings.FromMap(map[string]any{
		"apiVersion": clusterMonitoring.APIVersion, "kind": clusterMonitoring.Kind, "metadata": map[string]any{"name": clusterMonitoring.Name},
		"spec": map[string]any{
			"userDefined":        map[string]any{"mode": "NamespaceIsolated"},
			"alertmanagerConfig": map[string]any{"deploymentMode": "DefaultConfig"},
			"prometheusConfig":   map[string]any{"retention": map[string]any{"duration": "45d"}},
		},
	})
	must(t, err)
	return s.With(o)
}

func TestStanzasMoveAndComeBack(t *testing.T) {
	t.Parallel()
	before := withStanzas(t, sampleOn5(t))
	w := applied(t, before, "")
	for _, ref := range []cluster.Ref{
		cluster.StatefulSets.Ref("openshift-monitoring", "prometheus-k8s"),
		cluster.StatefulSets.Ref("openshift-monitoring", "alertmanager-main"),
		cluster.StatefulSets.Ref("openshift-user-workload-monitoring", "prometheus-user-workload"),
	} {
		moved, _ := w.s.Workload(ref)
		if _, pinned := moved.Template.Spec.NodeSelector[cluster.InfraRole]; !pinned {
			t.Errorf("%s did not move", ref)
		}
	}
	if hidden, _ := component.HiddenStanzas(w.s); len(hidden) > 0 {
		t.Errorf("after the move, %v", hidden)
	}
	w.run(revertAll)
	sameSetup(t, before, w.s)
	want, err := cluster.ToMap(before.Get(clusterMonitoring))
	must(t, err)
	got, err := cluster.ToMap(w.s.Get(clusterMonitoring))
	must(t, err)
	if diff := cmp.Diff(want["spec"], got["spec"]); diff != "" {
		t.Errorf("spec (-before +after):\n%s", diff)
	}
}

// This is the fix that the audit gives for a stanza that one of our blocks hides.
func TestRevertAndApplyUncoverAStanza(t *testing.T) {
	t.Parallel()
	w := applied(t, sampleOn5(t), "")
	w.s = withStanzas(t, w.s)
	if hidden, _ := component.HiddenStanzas(w.s); len(hidden) != 2 {
		t.Fatalf("hidden stanzas = %v, want two", hidden)
	}
	w.run(reverting(planner.RevertOptions{Only: []string{"monitoring/platform"}, Accept: allRisks}))
	w.run(bold(t, ""))
	if hidden, _ := component.HiddenStanzas(w.s); len(hidden) > 0 || !strings.Contains(configText(w.s), "thanosQuerier") {
		t.Errorf("hidden stanzas = %v, with the config:\n%s", hidden, configText(w.s))
	}
}
