package apply

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

func TestWhatCountsAsAlteredByAdmission(t *testing.T) {
	const (
		placed = `spec: {nodeSelector: {infra: ""}, tolerations: [{key: infra}]}`
		marked = `metadata: {labels: {infranodes.dev/created: "true"}}`
	)
	for _, c := range []struct{ name, before, after, answer, want string }{
		{"nothing", `{}`, placed, placed, ""},
		{"additions and defaults", `{}`, placed, `spec: {replicas: 2, nodeSelector: {infra: "", os: linux}, tolerations: [{key: a}, {key: infra, operator: Equal}]}`, ""},
		{"tolerations removed", `{}`, placed, `spec: {nodeSelector: {infra: ""}}`, "spec.tolerations"},
		{"a toleration replaced", `{}`, placed, `spec: {nodeSelector: {infra: ""}, tolerations: [{key: a}]}`, "spec.tolerations"},
		{"an empty label removed", `{}`, placed, `spec: {tolerations: [{key: infra}]}`, "spec.nodeSelector.infra"},
		{"tolerations that were there removed", `spec: {tolerations: [{key: infra}]}`, placed, `spec: {nodeSelector: {infra: ""}}`, "spec.tolerations"},
		{"another tool's annotation changed", `metadata: {annotations: {by: a}}`, "metadata: {annotations: {by: a}}\n" + placed, "metadata: {annotations: {by: b}}\n" + placed, ""},
		{"the undo record removed", `{}`, `metadata: {annotations: {infranodes.dev/undo: "{}"}}`, `metadata: {}`, "infranodes.dev/undo"},
		{"our label removed from a new object", ``, marked, `metadata: {}`, "infranodes.dev/created"},
		{"our label removed by a later write", marked, marked + "\n" + placed, placed, "infranodes.dev/created"},
		{"a removed selector added again", placed, `spec: {}`, `spec: {nodeSelector: {infra: ""}}`, "spec.nodeSelector.infra"},
		{"a removed taint added again", `spec: {taints: [{key: a}, {key: b}]}`, `spec: {taints: [{key: a}]}`, `spec: {taints: [{key: a}, {key: b}]}`, "spec.taints"},
		{"a removed field defaulted", `spec: {replicas: 3}`, `spec: {}`, `spec: {replicas: 2}`, ""},
		{"replicas raised", `spec: {replicas: 1}`, `spec: {replicas: 0}`, `spec: {replicas: 1}`, "spec.replicas"},
		{"empty values omitted", ``, `spec: {paused: false, name: "", hooks: {}, list: [], time: null}`, `spec: {}`, ""},
		{"a duration rewritten", ``, `spec: {timeout: 300s}`, `spec: {timeout: 5m0s}`, ""},
		{"a providerSpec defaulted", ``, `spec: {providerSpec: {value: {old: x, disks: [{size: 0}]}}}`, `spec: {providerSpec: {value: {disks: [{size: 120}]}}}`, ""},
		{"another instance type", ``, `spec: {providerSpec: {value: {instanceType: a}}}`, `spec: {providerSpec: {value: {instanceType: b}}}`, "instanceType"},
		{"a config reformatted and added to", `data: {c: ""}`, `data: {c: "a: {tolerations: [{key: x}]}"}`, `data: {c: "{b: 1, a: {tolerations: [{key: x}]}}"}`, ""},
		{"a config's tolerations removed", `data: {c: ""}`, `data: {c: "a: {tolerations: [{key: x}]}"}`, `data: {c: "a: {}"}`, "a.tolerations"},
	} {
		parse := func(text string) (o map[string]any) {
			if err := yaml.Unmarshal([]byte(text), &o); err != nil {
				t.Fatal(c.name, err)
			}
			return o
		}
		step := plan.Step{Action: plan.Patch, Object: cluster.ConfigMaps.Ref("a", "b"), Before: parse(c.before), After: parse(c.after)}
		if step.Before == nil {
			step.Action = plan.Create
		}
		got := alteredFields(step, parse(c.answer), false)
		if c.want == "" && len(got) > 0 || c.want != "" && (len(got) != 1 || !strings.Contains(got[0], c.want)) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestADryRunOnANewerVersionChecksOnlyWrittenFields(t *testing.T) {
	step := plan.Step{
		Action: plan.Patch, ResourceVersion: "1",
		Before: object(t, `{"spec": {"taints": [{"key": "a"}]}}`), After: object(t, `{"spec": {"taints": [{"key": "a"}], "unschedulable": true}}`),
	}
	for version, want := range map[string]int{"1": 1, "2": 0} {
		if got := alteredFields(step, object(t, `{"metadata": {"resourceVersion": "`+version+`"}, "spec": {"unschedulable": true}}`), true); len(got) != want {
			t.Errorf("version %s: got %q, want %d fields", version, got, want)
		}
	}
}
