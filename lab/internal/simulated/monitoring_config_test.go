package simulated

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
)

func TestMonitoringParserTightensByRelease(t *testing.T) {
	// One letter for each of 4.16 to 4.19: accepted, blocks upgrades, or invalid.
	for config, want := range map[string]string{
		"": "aaaa",
		"prometheusK8s: &a {nodeSelector: {k: v}}\nalertmanagerMain: *a": "aaaa",
		"k8sPrometheusAdapter: {nodeSelector: {k: v}}":                   "aaaa",
		"grafana: {}": "abii",
		"prometheusK8s: {tolerations: [{keys: k}]}":        "abii",
		"nodeExporter: {nodeSelector: {k: v}}":             "abii",
		"thanosQuerier: {}\nthanosQuerier: {}":             "abii",
		"prometheusk8s: {}":                                "aabi",
		"prometheusK8s: {nodeSelector: {matchLabels: {}}}": "iiii",
		"prometheusK8s: [":                                 "iiii",
	} {
		got := ""
		for minor := uint(16); minor <= 19; minor++ {
			e := &env{version: version.MajorMinor(4, minor)}
			switch _, v := parseMonitoring[platformConfig](e, &corev1.ConfigMap{Data: map[string]string{"config.yaml": config}}); {
			case v.invalid != nil:
				got += "i"
			case v.blocksUpgrade != nil:
				got += "b"
			default:
				got += "a"
			}
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", config, got, want)
		}
	}
}
