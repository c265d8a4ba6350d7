package simulated

import (
	"cmp"
	"errors"
	"os"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"
)

func readMonitoringRecord[T any](t *testing.T, name string) (record T) {
	t.Helper()
	data, err := os.ReadFile("../../testdata/upstream/monitoring-" + name + ".yaml")
	if err == nil {
		err = yaml.Unmarshal(data, &record)
	}
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func monitoringConfigMap(text string) *corev1.ConfigMap {
	return &corev1.ConfigMap{Data: map[string]string{"config.yaml": text}}
}

func (v verdict) asRecorded() string {
	switch {
	case errors.Is(v.invalid, errParserPanics):
		return "panics"
	case v.invalid != nil:
		return "denied"
	case v.unsupported != nil:
		return "refused"
	case v.failing != nil:
		return "degraded"
	case v.blocksUpgrade != nil:
		return "blocks-upgrade"
	}
	return "accepted"
}

// The simulated operator has the default feature set, so the configs for Technology Preview are left out.
func TestMonitoringGivesTheRecordedVerdicts(t *testing.T) {
	configs := readMonitoringRecord[map[string]map[string]string](t, "configs")
	record := readMonitoringRecord[struct {
		Verdicts map[string]map[string]map[string]string
	}](t, "verdicts")
	compared := 0
	for _, scope := range []string{"platform", "userWorkload"} {
		for name, text := range configs[scope] {
			for release, want := range record.Verdicts[scope][name] {
				e := &env{version: version.MustParseGeneric(release)}
				_, got := parseMonitoring[platformConfig](e, monitoringConfigMap(text))
				if scope == "userWorkload" {
					_, got = parseMonitoring[userWorkloadConfig](e, monitoringConfigMap(text))
				}
				if compared++; got.asRecorded() != want {
					t.Errorf("%s %s on %s: %s (%v), want %s", scope, name, release, got.asRecorded(), got, want)
				}
			}
		}
	}
	if want := 3 * (len(configs["platform"]) + len(configs["userWorkload"])); compared != want || want == 0 {
		t.Errorf("compared %d verdicts, want %d", compared, want)
	}
}

// The simulated operator does not read ClusterMonitoring, so the cases that have one are left out.
func TestMonitoringGivesTheRecordedPlacements(t *testing.T) {
	type pods struct {
		NodeSelector map[string]string
		Tolerations  []corev1.Toleration
	}
	cases := readMonitoringRecord[map[string]struct {
		Platform, UserWorkload string
		Hosted                 bool
		ClusterMonitoring      any
	}](t, "placements")
	record := readMonitoringRecord[struct {
		Placements map[string][]struct {
			Releases  []string
			Workloads map[string]pods
		}
	}](t, "workloads")
	for name, c := range cases {
		if len(record.Placements[name]) == 0 {
			t.Errorf("%s is not in the record", name)
		}
		if c.ClusterMonitoring != nil {
			continue
		}
		var infra configv1.InfrastructureStatus
		if c.Hosted {
			infra.ControlPlaneTopology = configv1.ExternalTopologyMode
		}
		for _, want := range record.Placements[name] {
			for _, release := range want.Releases {
				e := &env{version: version.MustParseGeneric(release)}
				platform, v := parseMonitoring[platformConfig](e, monitoringConfigMap(c.Platform))
				user, userVerdict := parseMonitoring[userWorkloadConfig](e, monitoringConfigMap(c.UserWorkload))
				if err := cmp.Or(v.invalid, userVerdict.invalid); err != nil {
					t.Fatalf("%s on %s: %v", name, release, err)
				}
				got := map[string]pods{}
				for namespace, operands := range (monitoringOperator{e}).operands(platform, removedConfig{}, user) {
					for _, o := range operands {
						if workload, template := o.workload(namespace, false); !o.disabled {
							monitoringOperator{e}.placeOperand(o, workload, &template.Spec, infra)
							got[namespace+"/"+o.name] = pods{template.Spec.NodeSelector, template.Spec.Tolerations}
						}
					}
				}
				if diff := gocmp.Diff(want.Workloads, got, cmpopts.EquateEmpty()); diff != "" {
					t.Errorf("%s on %s (-real +simulated):\n%s", name, release, diff)
				}
			}
		}
	}
}
