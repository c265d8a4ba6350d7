package report

import (
	"errors"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

func TestDiff(t *testing.T) {
	object := func(text string) (o map[string]any) {
		if err := yaml.Unmarshal([]byte(text), &o); err != nil {
			t.Fatal(err)
		}
		return o
	}
	steps := []plan.Step{{
		Object: cluster.ConfigMaps.Ref("monitoring", "config"),
		Before: object(`{metadata: {name: config}, data: {config.yaml: "# Ours 🙂\r\nclient:\r\n  token: SECRET\r\n", other: same}}`),
		After: object(`{metadata: {name: config, annotations: {infranodes.dev/undo: SECRET}},
  data: {config.yaml: "# Ours 🙂\r\nclient:\r\n  token: SECRET\r\n  nodeSelector: {infra: ''}\r\n", other: same}}`),
	}, {
		Object: cluster.Namespaces.Ref("", "quay"),
		Before: object(`{metadata: {name: quay, annotations: {example.com/owner: SECRET}}}`),
		After:  object(`{metadata: {name: quay, annotations: {example.com/owner: SECRET, openshift.io/node-selector: infra=}}}`),
	}, {
		Object: cluster.MachineSets.Ref("machines", "infra-a"),
		Before: object(`{metadata: {name: infra-a, uid: SECRET, annotations: {example.com/owner: SECRET}}, status: {replicas: 1},
  spec: {userDataSecret: {name: worker-user-data}, template: {metadata: {annotations: {example.com/owner: SECRET}}}}}`),
	}}
	text := printed(t, Terminal{}, func(terminal Terminal) error {
		p := terminal.newPage()
		return errors.Join(addDiffs(p, steps), p.flush())
	})
	if strings.Contains(text, "SECRET") {
		t.Errorf("the diff shows a secret:\n%s", text)
	}
	golden(t, "diff", text)
}
