package component

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/layout"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

const customVault = "vault: {object: {apiVersion: example.com/v1, kind: Vault, namespace: v, name: main}, tolerationsPath: spec.tolerations"

func readEntries(text string) (map[string]v1alpha1.Component, error) {
	l, err := layout.Read(strings.NewReader("spec:\n  pools: [{name: a}, {name: b}]\n  components: {"+text+"}"), "f.yaml", KnownNames)
	if err != nil {
		return nil, err
	}
	return l.Spec.Components, nil
}

func TestLayoutSettingsFor(t *testing.T) {
	for _, c := range []struct {
		instance, entries string
		want              LayoutSettings
	}{
		{"router/edge", "", LayoutSettings{Manage: true}},
		{"gitops/service", "", LayoutSettings{}},
		{"gitops/service", "gitops: {}", LayoutSettings{Manage: true}},
		{"gitops/service", "gitops/operator: {}", LayoutSettings{}},
		{"registry", "registry: {pool: b}", LayoutSettings{Manage: true, Pool: "b"}},
		{"router/edge", "router: {pool: b, manage: false}, router/edge: {}", LayoutSettings{Manage: true, Pool: "b", Named: true}},
		{"router/edge-2", "router/edge: {manage: false}", LayoutSettings{Manage: true}},
		{"logging/loki/net/loki", "logging: {pool: a}, logging/loki: {pool: b}", LayoutSettings{Manage: true, Pool: "b"}},
		{"vault", customVault + ", pool: b}", LayoutSettings{Manage: true, Pool: "b", Named: true}},
	} {
		entries, err := readEntries(c.entries)
		must(t, err)
		if got := LayoutSettingsFor(Instance{Name: c.instance}, entries); got != c.want {
			t.Errorf("%s with %s: %+v, want %+v", c.instance, c.entries, got, c.want)
		}
	}
}

func TestUnknownNames(t *testing.T) {
	for entries, want := range map[string]string{
		"ruoter: {}":               `f.yaml:3: spec.components[ruoter]: Invalid value: "ruoter": unknown component; did you mean "router"?`,
		"kafka: {}":                "the names are dns, odf,",
		`"": {}`:                   "unknown component",
		"monitoring/platforms: {}": `did you mean "monitoring/platform"?`,
		"registry/pruner/a: {}":    "unknown instance of registry",
		"router/: {}":              "unknown instance of router",

		"router" + strings.TrimPrefix(customVault, "vault") + "}": "give the custom component another name",
	} {
		if _, err := readEntries(entries); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error = %v, want %s", entries, err, want)
		}
	}
	for _, in := range slices.Concat(Instances(addOns(t), nil), Instances(sample(t), nil)) {
		must(t, KnownNames(&v1alpha1.InfraLayoutSpec{Components: map[string]v1alpha1.Component{in.Name: {}}}).ToAggregate())
	}
}

func TestCustomComponent(t *testing.T) {
	entries, err := readEntries(customVault + ", selectorPath: .spec.pod.nodeSelector, workloads: [{kind: StatefulSet, name: main}]}")
	must(t, err)
	kinds := Kinds(entries)
	if kind := kinds[len(kinds)-1]; kind.Kind != "Vault" || kind.Resource != "" || !kind.Namespaced || len(kind.OnlyObjects) != 1 {
		t.Errorf("kind = %+v", kind)
	}

	bare := completeSnapshot(t, "4.20", aRouter, "example.com/v1 Vault v/main spec: {size: 3}")
	s := bare.With(workloads("StatefulSet v/main")...)
	found := Instances(s, entries)
	if !strings.HasSuffix(names(found), "vault router/default") {
		t.Errorf("instances = %s", names(found))
	}
	m := move(t, s, pick(t, found, "vault"), infra)
	if got, want := compactJSON(t, m.patch(t)), "{spec:{pod:{nodeSelector:{infra:}},tolerations:["+infraToleration+"]}}"; got != want || len(m.rollouts) != 1 {
		t.Errorf("patch = %s, want %s; %d rollouts", got, want, len(m.rollouts))
	}

	vault := cluster.Ref(*entries["vault"].Object)
	complete := cluster.New(cluster.Origin{Coverage: cluster.Coverage{vault.GroupKind(): {Complete: true}}})
	for want, s := range map[string]*cluster.Snapshot{
		"StatefulSet v/main": bare,
		"it does not exist":  complete,
		"spec.tolerations":   s.With(objects(t, "example.com/v1 Vault v/main spec: {tolerations: 3}")...),
	} {
		if in := pick(t, Instances(s, entries), "vault"); !strings.Contains(in.ConfigError, want) {
			t.Errorf("ConfigError = %q, want %q", in.ConfigError, want)
		}
	}
	if in := pick(t, Instances(s.Without(vault), entries), "vault"); in.WhyIncomplete == "" {
		t.Errorf("an object that was not read: %+v", in)
	}
}

func TestCustomWorkloadFollowsItself(t *testing.T) {
	entries, err := readEntries("agent: {object: {apiVersion: apps/v1, kind: DaemonSet, namespace: a, name: b}, tolerationsPath: spec.template.spec.tolerations}")
	must(t, err)
	s := completeSnapshot(t, "4.20").With(workloads("DaemonSet a/b")...)
	in := pick(t, Instances(s, entries), "agent")
	if m := move(t, s, in, infra); !in.Agent || in.Kind.Resource != "daemonsets" || len(m.Changed) != 1 || len(m.rollouts) != 1 {
		t.Errorf("%+v: changes %v", in, m.Changed)
	}
}

func TestCustomObjectIsReadFromFiles(t *testing.T) {
	entries, err := readEntries(customVault + "}")
	must(t, err)
	path := filepath.Join(t.TempDir(), "vault.yaml")
	must(t, os.WriteFile(path, []byte("{apiVersion: example.com/v1, kind: Vault, metadata: {namespace: v, name: main}}"), 0o600))
	s, err := dump.Read(t.Context(), []string{path}, Kinds(entries))
	must(t, err)
	if m := move(t, s, pick(t, Instances(s, entries), "vault"), infra); len(m.Changed) != 1 {
		t.Errorf("changes = %v", m.Changed)
	}
}
