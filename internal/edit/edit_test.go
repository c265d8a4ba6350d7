package edit_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/edit"
)

var (
	taint  = corev1.Taint{Key: "infra", Value: "reserved", Effect: corev1.TaintEffectNoSchedule}
	taints = edit.At("spec", "taints")
	config = edit.At("data", "config")
)

func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &u.Object); err != nil {
		t.Fatal(err)
	}
	return u
}

func apply(t *testing.T, u *unstructured.Unstructured, changes ...edit.Change) *unstructured.Unstructured {
	t.Helper()
	result, err := edit.Apply(u, "test", changes)
	if err != nil {
		t.Fatal(err)
	}
	return &unstructured.Unstructured{Object: result.After}
}

// undo restores all of an object's record, and leaves out its metadata.
func undo(t *testing.T, u *unstructured.Unstructured) map[string]any {
	t.Helper()
	record, err := edit.RecordOf(u)
	if err != nil {
		t.Fatal(err)
	}
	result, err := edit.Undo(u, record.Fields)
	if err != nil {
		t.Fatal(err)
	}
	delete(result.After, "metadata")
	return result.After
}

func TestUndoRestoresTheOriginal(t *testing.T) {
	selector := config.InYAML("prometheus", "nodeSelector")
	for name, tc := range map[string]struct {
		before string
		field  edit.Field
	}{
		"a value":                   {"spec: {a: {b: old}}", edit.At("spec", "a", "b")},
		"new parents":               {"spec: {}", edit.At("spec", "a", "b", "c")},
		"an empty parent":           {"spec: {a: {}}", edit.At("spec", "a", "b")},
		"comments inside a text":    {`data: {config: "prometheus:\n  nodeSelector:\n    os: linux # only\n"}`, selector},
		"a null block inside":       {`data: {config: "prometheus: null\n"}`, selector},
		"an empty text":             {`data: {config: ""}`, selector},
		"a text of only a comment":  {`data: {config: "# later\n"}`, selector},
		"a text of an empty map":    {`data: {config: "{}\n"}`, selector},
		"a new block beside others": {`data: {config: "z: 1 # last\na: 2\n"}`, selector},
	} {
		t.Run(name, func(t *testing.T) {
			u := apply(t, object(t, tc.before), edit.Change{Field: tc.field, Value: map[string]string{"infra": ""}})
			u = apply(t, u, edit.Change{Field: tc.field, Value: map[string]string{"pool": "edge"}})
			if diff := cmp.Diff(object(t, tc.before).Object, undo(t, u)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestUndoKeepsOtherChanges(t *testing.T) {
	u := apply(t, object(t, "spec: {}"), edit.Change{Field: taints.TaintField(taint), Value: taint}, edit.Change{Field: edit.At("spec", "a", "b"), Value: "ours"},
		edit.Change{Field: edit.At("spec", "c"), Value: "ours"})
	u.Object["spec"] = object(t, `{taints: [{key: theirs, effect: NoExecute}, {key: infra, value: reserved, effect: NoSchedule}], a: {b: ours, theirs: 1}, c: theirs}`).Object

	record, _ := edit.RecordOf(u)
	if overwritten, err := edit.Overwritten(u, record.Fields); err != nil || len(overwritten) != 1 || overwritten[0].String() != "spec.c" {
		t.Errorf("overwritten: %v, %v", overwritten, err)
	}
	if diff := cmp.Diff(object(t, `spec: {taints: [{key: theirs, effect: NoExecute}], a: {theirs: 1}, c: theirs}`).Object, undo(t, u)); diff != "" {
		t.Error(diff)
	}
}

func TestUndoKeepsAListThatSomeoneElseAddedTo(t *testing.T) {
	list := edit.At("spec", "list")
	u := apply(t, object(t, "spec: {list: [first]}"), edit.Change{Field: list, Value: []string{"first", "ours"}})
	u.Object["spec"] = object(t, "list: [first, ours, theirs]").Object
	u = apply(t, u, edit.Change{Field: list, Value: []string{"first", "ours", "theirs", "more"}})

	record, _ := edit.RecordOf(u)
	if overwritten, err := edit.Overwritten(u, record.Fields); err != nil || len(overwritten) != 1 {
		t.Errorf("overwritten: %v, %v", overwritten, err)
	}
	if diff := cmp.Diff(object(t, "spec: {list: [first, ours, theirs, more]}").Object, undo(t, u)); diff != "" {
		t.Error(diff)
	}
}

func TestPatchTouchesOnlyWhatChanged(t *testing.T) {
	result, err := edit.Apply(object(t, "spec: {replicas: 2, selector: {worker: '', os: linux}}"), "test", []edit.Change{
		{Field: edit.At("spec", "replicas"), Value: 2},
		{Field: edit.At("spec", "selector"), Value: map[string]string{"infra": "", "os": "linux"}, Unrecorded: true},
	})
	if err != nil {
		t.Fatal(err)
	}
	patch, err := result.Patch()
	if diff := cmp.Diff(object(t, "spec: {selector: {worker: null, infra: ''}}").Object, patch); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

// Records are stored in clusters, so this file is never rewritten.
func TestVersion1RecordsCanBeUndone(t *testing.T) {
	text, err := os.ReadFile("testdata/record-v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	want := object(t, `{spec: {replicas: 1}, data: {config: "alertmanager: null\nprometheus:\n  nodeSelector:\n    os: linux # only\n"}}`)
	if diff := cmp.Diff(want.Object, undo(t, object(t, string(text)))); diff != "" {
		t.Error(diff)
	}
}

func TestUnreadableRecords(t *testing.T) {
	for text, want := range map[string]string{`{"version":2}`: "newer oc-infra", `{"version":`: "damaged", `{"version":1,"fields":[{}]}`: "no path"} {
		u := &unstructured.Unstructured{}
		u.SetAnnotations(map[string]string{v1alpha1.UndoAnnotation: text})
		if _, err := edit.Apply(u, "test", nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
