package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

// state holds the spec, data, labels and oc-infra annotations of every object that a run could change, by kind and name.
type state map[string]string

var changeableKinds = map[string][]string{
	"v1":                                     {"Node", "Namespace", "ConfigMap"},
	"machine.openshift.io/v1beta1":           {"MachineSet", "Machine", "MachineHealthCheck"},
	"autoscaling.openshift.io/v1beta1":       {"MachineAutoscaler"},
	"machineconfiguration.openshift.io/v1":   {"MachineConfigPool", "KubeletConfig"},
	"hypershift.openshift.io/v1beta1":        {"NodePool"},
	"operator.openshift.io/v1":               {"IngressController", "DNS"},
	"imageregistry.operator.openshift.io/v1": {"Config", "ImagePruner"},
	"config.openshift.io/v1":                 {"Scheduler"},
	"loki.grafana.com/v1":                    {"LokiStack"},
	"observability.openshift.io/v1":          {"ClusterLogForwarder"},
	"logging.openshift.io/v1alpha1":          {"LogFileMetricExporter"},
	"local.storage.openshift.io/v1alpha1":    {"LocalVolumeSet", "LocalVolumeDiscovery"},
	"csi.ceph.io/v1":                         {"Driver"},
	"pipelines.openshift.io/v1alpha1":        {"GitopsService"},
	"example.com/v1":                         {"Widget"},
	"argoproj.io/v1beta1":                    {"ArgoCD"},
	"operators.coreos.com/v1alpha1":          {"Subscription"},
}

// state waits for the lab to settle and then reads it. New Machines and Nodes have random names, so they are listed
// under the name of their MachineSet.
func (s *testCluster) state(t *testing.T) state {
	t.Helper()
	must(t, s.Settle(t.Context()))
	all := state{}
	for apiVersion, kinds := range changeableKinds {
		for _, kind := range kinds {
			var list unstructured.UnstructuredList
			list.SetGroupVersionKind(schema.FromAPIVersionAndKind(apiVersion, kind+"List"))
			reader := s.Client
			if kind == "NodePool" && s.Management != nil {
				reader = s.Management.Client
			}
			if err := reader.List(t.Context(), &list); !meta.IsNoMatchError(err) {
				must(t, err)
			}
			for _, o := range list.Items {
				key, text := kind+" "+o.GetNamespace()+"/"+o.GetName(), describe(t, o)
				if s.original != nil && s.original[key] == "" && (kind == "Machine" || kind == "Node") {
					set := o.GetName()[:strings.LastIndex(o.GetName(), "-")]
					key, text = kind+" of "+set, strings.ReplaceAll(text, o.GetName(), set)
				}
				all[key] += text
			}
		}
	}
	return all
}

func describe(t *testing.T, o unstructured.Unstructured) string {
	t.Helper()
	ours := o.GetAnnotations()
	maps.DeleteFunc(ours, func(key, _ string) bool {
		return !strings.HasPrefix(key, "infranodes.dev/") && key != "openshift.io/node-selector"
	})
	if spec, ok := o.Object["spec"].(map[string]any); ok {
		delete(spec, "providerID")
		taints, _ := spec["taints"].([]any)
		slices.SortFunc(taints, func(a, b any) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	// The Machine API's own types write an empty map here, so they cannot tell it from none.
	for _, path := range [][]string{{"spec", "metadata"}, {"spec", "template", "spec", "metadata"}} {
		if metadata, _, _ := unstructured.NestedMap(o.Object, path...); len(metadata) == 0 {
			unstructured.RemoveNestedField(o.Object, path...)
		}
	}
	text, err := yaml.Marshal(struct {
		Labels      map[string]string `json:"labels,omitempty"`
		Annotations map[string]string `json:"annotations,omitempty"`
		Spec        any               `json:"spec,omitempty"`
		Data        any               `json:"data,omitempty"`
	}{o.GetLabels(), ours, o.Object["spec"], o.Object["data"]})
	must(t, err)
	return string(text)
}

func (s *testCluster) wantState(t *testing.T, want state) {
	t.Helper()
	got := s.state(t)
	keys := maps.Clone(got)
	maps.Copy(keys, want)
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if diff := gocmp.Diff(strings.Split(want[key], "\n"), strings.Split(got[key], "\n")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", key, diff)
		}
	}
}

// wantRestored checks that one object is as it was before any run. key is a key of state.
func (s *testCluster) wantRestored(t *testing.T, key string) {
	t.Helper()
	if diff := gocmp.Diff(s.original[key], s.state(t)[key]); diff != "" || s.original[key] == "" {
		t.Errorf("%s is missing, or differs (-want +got):\n%s", key, diff)
	}
}

func revertsToOriginal(t *testing.T, s *testCluster) {
	revert := func() { s.run(t, withLongGrace("revert", "--all")...).exits(t, 0) }
	revert()
	s.wantState(t, s.original)
	s.wantNoWrite(t, revert)
}
