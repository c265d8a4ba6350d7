package component

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

const stanzas = `config.openshift.io/v1alpha1 ClusterMonitoring /cluster spec: {userDefined: {mode: NamespaceIsolated},
	prometheusConfig: {retention: {duration: 45d}}, alertmanagerConfig: {deploymentMode: DefaultConfig}}`

func gateOn(release, list string) string {
	return fmt.Sprintf(`config.openshift.io/v1 FeatureGate /cluster spec: {featureSet: CustomNoUpgrade},
		status: {featureGates: [{version: %s, %s: [{name: ClusterMonitoringConfig}]}]}`, release, list)
}

func TestMonitoringInstancesFollowTheClusterMonitoring(t *testing.T) {
	const (
		defaultSet  = "config.openshift.io/v1 FeatureGate /cluster spec: {}"
		upgradeable = "config.openshift.io/v1 ClusterOperator /config-operator status: {conditions: [{type: Upgradeable, status: 'True'}]}"
		userPods    = "apps/v1 StatefulSet openshift-user-workload-monitoring/prometheus-user-workload"
	)
	var everyBlock string
	for _, key := range platformStack.blocks {
		everyBlock += key.name + ": {}\n"
	}
	resource := []cluster.Kind{ClusterMonitorings}
	resourceAndPods := []cluster.Kind{ClusterMonitorings, cluster.StatefulSets}
	for name, c := range map[string]struct {
		release, config string
		manifests       []string
		unseen          []cluster.Kind
		want            string
	}{
		"not read before 4.22":         {"4.21.0", "", []string{stanzas}, nil, "platform"},
		"only userDefined on 4.22":     {"4.22.0", "", []string{stanzas}, nil, "platform user-workload"},
		"stanzas on 4.23":              {"4.23.0", "", []string{stanzas}, nil, "platform platform/cluster user-workload"},
		"gate on":                      {"5.0.0", "", []string{stanzas, gateOn("5.0.0", "enabled")}, nil, "platform platform/cluster user-workload"},
		"gate off":                     {"5.0.0", "", []string{stanzas, gateOn("5.0.0", "disabled")}, nil, "platform"},
		"gate off in another release":  {"5.1.0", "", []string{stanzas, gateOn("5.0.0", "disabled")}, nil, "platform platform/cluster user-workload"},
		"served by default":            {"5.1.0", "", []string{stanzas, upgradeable}, nil, "platform platform/cluster user-workload"},
		"another name":                 {"5.1.0", "", []string{strings.Replace(stanzas, "/cluster", "/other", 1)}, nil, "platform"},
		"the ConfigMap decides":        {"5.1.0", everyBlock + "enableUserWorkload: false", []string{stanzas}, nil, "platform"},
		"null decides nothing":         {"5.1.0", "prometheusK8s:\nalertmanagerMain: {}\nenableUserWorkload:", []string{stanzas}, nil, "platform platform/cluster user-workload"},
		"unseen before 4.22":           {"4.21.0", "", nil, resourceAndPods, "platform"},
		"unseen on 4.22":               {"4.22.0", "", nil, resourceAndPods, "platform user-workload?"},
		"unseen, and no user pods":     {"4.22.0", "", nil, resource, "platform"},
		"unseen, with user pods":       {"4.22.0", "", []string{userPods}, resource, "platform user-workload"},
		"unseen on 5.1":                {"5.1.0", "", nil, resource, "platform?"},
		"unseen, with the gate on":     {"5.1.0", "", []string{gateOn("5.1.0", "enabled"), upgradeable}, resource, "platform?"},
		"unseen, with the gate off":    {"5.2.0", "", []string{gateOn("5.2.0", "disabled")}, resourceAndPods, "platform"},
		"unseen, with no block to add": {"5.1.0", everyBlock, nil, resource, "platform"},
		"unseen, default features":     {"5.1.0", "", []string{defaultSet}, resourceAndPods, "platform"},
		"unseen, upgradeable":          {"5.1.0", "", []string{upgradeable}, resourceAndPods, "platform"},
		"unseen, unknown defaults":     {"5.2.0", "", []string{upgradeable}, resource, "platform?"},
	} {
		coverage := completeSnapshot(t, c.release).Origin().Coverage
		for _, kind := range c.unseen {
			delete(coverage, kind.GroupKind())
		}
		s := cluster.New(cluster.Origin{Coverage: coverage}, release(c.release), configMap(platformStack, c.config)).With(objects(t, c.manifests...)...)
		if got := strings.ReplaceAll(names(findMonitoring(s)), "monitoring/", ""); got != c.want {
			t.Errorf("%s: instances = %s, want %s", name, got, c.want)
		}
	}
}

func TestStanzasAreRestored(t *testing.T) {
	s := completeSnapshot(t, "5.1.0", stanzas)
	in := instance(t, s, stanzasInstance)
	m := move(t, s, in, infra)
	if again := move(t, m.s, instance(t, m.s, stanzasInstance), infra); len(again.Changed) > 0 {
		t.Errorf("a second move changes %v", again.Changed)
	}
	// The record must be found even if the ConfigMap has since hidden every stanza.
	hidden := instance(t, m.s.With(configMap(platformStack, "prometheusK8s: {}\nalertmanagerMain: {}")), stanzasInstance)
	record, err := edit.RecordOf(hidden.Object)
	must(t, err)
	undone, err := edit.Undo(hidden.Object, record.Fields)
	must(t, err)
	if diff := cmp.Diff(objectsOf(s, ClusterMonitorings)[0].get("spec"), undone.After["spec"]); diff != "" {
		t.Errorf("spec (-before +after):\n%s", diff)
	}
}

func TestDisabledAlertmanagerStaysOff(t *testing.T) {
	s := completeSnapshot(t, "5.1.0", strings.Replace(stanzas, "DefaultConfig", "Disabled", 1))
	for _, name := range []string{platformStack.Instance, stanzasInstance} {
		if written := compactJSON(t, move(t, s, instance(t, s, name), infra).patch(t)); strings.Contains(written, "alertmanager") {
			t.Errorf("%s writes %s", name, written)
		}
	}
}

func TestHiddenStanzas(t *testing.T) {
	s := completeSnapshot(t, "5.1.0").With(configMap(platformStack, "alertmanagerMain: {logLevel: info}"))
	s = move(t, s, instance(t, s, platformStack.Instance), infra).s.With(objects(t, stanzas)...)
	got, _ := HiddenStanzas(s)
	want := []HiddenStanza{{"prometheusConfig", "prometheusK8s", true}, {"alertmanagerConfig", "alertmanagerMain", false}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
