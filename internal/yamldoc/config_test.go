package yamldoc

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8syaml "sigs.k8s.io/yaml"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// moveAndUndo places every component of a monitoring config, checks that nothing
// else changed, undoes it all, and returns the text after each half.
func moveAndUndo(t *testing.T, text string) (moved, restored string) {
	t.Helper()
	placement := map[string]any{
		"nodeSelector": map[string]any{"node-role.kubernetes.io/infra": ""},
		"tolerations":  []any{map[string]any{"key": "node-role.kubernetes.io/infra", "operator": "Exists"}},
	}
	d, want := mustParse(t, text), decoded(t, text)
	var undo []func() error
	record := func(path ...string) {
		if source, found := d.Source(path...); found {
			undo = append(undo, func() error { return d.Restore(path, source) })
		} else {
			undo = append(undo, func() error { return d.Delete(path...) })
		}
	}
	record("grafana")
	must(t, d.Delete("grafana"))
	delete(want, "grafana")
	for _, component := range []string{
		"prometheusK8s", "alertmanagerMain", "prometheusOperator", "kubeStateMetrics", "openshiftStateMetrics",
		"telemeterClient", "thanosQuerier", "monitoringPlugin", "metricsServer", "prometheus", "thanosRuler",
	} {
		if want[component] == nil {
			record(component)
			delete(want, component)
		}
		for _, field := range slices.Sorted(maps.Keys(placement)) {
			record(component, field)
			must(t, d.Set([]string{component, field}, placement[field]))
			must(t, unstructured.SetNestedField(want, placement[field], component, field))
		}
	}
	moved = d.String()
	assertEqual(t, "meaning after the move", want, decoded(t, moved))
	if !isStrict(moved) {
		t.Errorf("a strict decoder refuses:\n%s", moved)
	}
	for _, step := range slices.Backward(undo) {
		must(t, step())
	}
	assertEqual(t, "meaning after the undo", decoded(t, text), decoded(t, d.String()))
	return moved, d.String()
}

func TestSharedValues(t *testing.T) {
	text, err := os.ReadFile("testdata/shared.yaml")
	must(t, err)
	moved, restored := moveAndUndo(t, string(text))
	for name, got := range map[string]string{"testdata/shared.moved.yaml": moved, "testdata/shared.restored.yaml": restored} {
		if *update {
			must(t, os.WriteFile(name, []byte(got), 0o600))
		}
		want, err := os.ReadFile(name)
		must(t, err)
		assertEqual(t, name, string(want), got)
	}
}

func TestCorpus(t *testing.T) {
	corpus := os.Getenv("OC_INFRA_CORPUS")
	if corpus == "" {
		t.Skip("OC_INFRA_CORPUS is not set")
	}
	files, err := filepath.Glob(filepath.Join(corpus, "monitoring/*.yaml"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no monitoring configs in %s: %v", corpus, err)
	}
	for _, file := range append(files, filepath.Join(corpus, "dumps/must-gather-4.18-gcp/namespaces/openshift-monitoring/core/configmaps.yaml")) {
		t.Run(filepath.Base(file), func(t *testing.T) {
			data, err := os.ReadFile(file)
			must(t, err)
			var mapOrList struct {
				Data  map[string]string
				Items []corev1.ConfigMap
			}
			must(t, k8syaml.Unmarshal(data, &mapOrList))
			text := mapOrList.Data["config.yaml"]
			if len(mapOrList.Items) > 0 {
				text = mapOrList.Items[0].Data["config.yaml"]
			}
			if strings.Contains(text, "{{") {
				if _, err := Parse(text); err == nil {
					t.Error("parsed a template")
				}
				return
			}
			_, restored := moveAndUndo(t, text)
			if strings.Contains(text, "grafana:") { // it comes back at the end
				assertEqual(t, "lines after the undo", slices.Sorted(slices.Values(splitLines(text))), slices.Sorted(slices.Values(splitLines(restored))))
			} else if len(decoded(t, text)) > 0 {
				assertEqual(t, "text after the undo", text, restored)
			}
		})
	}
}

func BenchmarkSet(b *testing.B) {
	text, err := os.ReadFile("testdata/shared.yaml")
	must(b, err)
	for b.Loop() {
		must(b, mustParse(b, string(text)).Set(split("kubeStateMetrics.nodeSelector.rack"), "r3"))
	}
}
