package component

import (
	"maps"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// monitoringCase is an input that the real operator was given.
type monitoringCase struct {
	Platform, UserWorkload string
	Hosted                 bool
	ClusterMonitoring      map[string]any
}

func readMonitoringRecord[T any](t *testing.T, name string) (record T) {
	t.Helper()
	data, err := os.ReadFile("../../lab/testdata/upstream/monitoring-" + name + ".yaml")
	must(t, err)
	must(t, yaml.Unmarshal(data, &record))
	return record
}

func (c monitoringCase) cluster(t *testing.T, release string) *cluster.Snapshot {
	s := completeSnapshot(t, release+".0").With(configMap(platformStack, c.Platform), configMap(userStack, c.UserWorkload))
	if c.Hosted {
		s = s.With(objects(t, "config.openshift.io/v1 Infrastructure /cluster status: {controlPlaneTopology: External}")...)
	}
	if c.ClusterMonitoring != nil {
		resource := emptyObject(ClusterMonitorings, "", "cluster").(*unstructured.Unstructured)
		resource.Object["spec"] = c.ClusterMonitoring
		s = s.With(resource)
	}
	return s
}

func TestMonitoringIsReadAsTheOperatorReadsIt(t *testing.T) {
	type pods struct {
		NodeSelector map[string]string
		Tolerations  []corev1.Toleration
	}
	record := readMonitoringRecord[struct {
		Placements map[string][]struct {
			Releases  []string
			Workloads map[string]pods
		}
	}](t, "workloads")
	// A plan assumes the term for Linux where the operator leaves it out: on two workloads, and for some empty selectors.
	anyOS := cmpopts.IgnoreMapEntries(func(key, _ string) bool { return key == corev1.LabelOSStable })
	for name, c := range readMonitoringRecord[map[string]monitoringCase](t, "placements") {
		if len(record.Placements[name]) == 0 {
			t.Errorf("%s is not in the record", name)
		}
		for _, want := range record.Placements[name] {
			for _, release := range want.Releases {
				got := map[string]pods{}
				for _, in := range findMonitoring(c.cluster(t, release)) {
					placements, err := in.Placements()
					must(t, err)
					for i, field := range in.PlacementFields {
						for _, ref := range field.Workloads {
							p := field.withDefaults(cluster.Workload{Object: emptyObject(cluster.Deployments, ref.Namespace, ref.Name)}, placements[i])
							if !field.disabled {
								got[ref.Namespace+"/"+ref.Name] = pods{maps.Collect(maps.All(p.Selector)), p.Tolerations}
							}
						}
					}
				}
				for key, p := range want.Workloads {
					want.Workloads[key] = pods{maps.Collect(maps.All(p.NodeSelector)), p.Tolerations}
				}
				if diff := cmp.Diff(want.Workloads, got, anyOS); diff != "" {
					t.Errorf("%s on %s (-real +infraToleration):\n%s", name, release, diff)
				}
			}
		}
	}
}

// The record says something about oc-infra only as long as these cases are what it writes.
func TestMonitoringWritesWhatTheOperatorWasGiven(t *testing.T) {
	cases := readMonitoringRecord[map[string]monitoringCase](t, "placements")
	settings := func(s *cluster.Snapshot) map[string]any {
		all := map[string]any{}
		for _, stack := range []MonitoringStack{platformStack, userStack} {
			var config any
			must(t, yaml.Unmarshal([]byte(textOf(stack.Get(s))), &config))
			all[stack.Instance] = config
		}
		for _, o := range objectsOf(s, ClusterMonitorings) {
			all[stanzasInstance] = o.get("spec")
		}
		return all
	}
	for before, after := range map[string]string{"none": "ours", "stanzas": "stanzas-ours"} {
		s := cases[before].cluster(t, "5.1")
		for _, in := range findMonitoring(s) {
			s = move(t, s, in, infra).s
		}
		if diff := cmp.Diff(settings(cases[after].cluster(t, "5.1")), settings(s)); diff != "" {
			t.Errorf("%s (-recorded +written):\n%s", after, diff)
		}
	}
}
