package monitoringconfig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"
)

var v = version.MustParseGeneric

func summary(problems []Problem) string {
	var parts []string
	for _, p := range problems {
		parts = append(parts, fmt.Sprint(p.Cause, " ", p.Effect))
	}
	return strings.Join(parts, ", ")
}

func TestEffectByVersion(t *testing.T) {
	type by = map[string]string
	for _, tc := range []struct {
		scope Scope
		text  string
		want  by
	}{
		{Platform, "", by{"4.8": "", "4.19": ""}},
		{Platform, "prometheusK8s:\n  nodeSelector:\n  tolerations: [null]\n", by{"4.19": ""}},
		{Platform, "a: [", by{"4.8": "Syntax Refused", "6.0": "Syntax Refused"}},
		{Platform, "http: {}\n---\nhttp: {}\n", by{"4.19": "Syntax Ignored"}},
		{Platform, "bogus: 1", by{
			"4.16.30": "Unknown Ignored", "4.17": "Unknown BlocksUpgrade", "4.18": "Unknown Refused",
			"4.23": "Unknown Refused", "5.1": "Unknown Refused", "5.2": "", "6.0": "",
		}},
		{Platform, "http: {}\nhttp: {}", by{"4.16": "Duplicate Ignored", "4.17": "Duplicate BlocksUpgrade", "4.18": "Duplicate Refused", "6.0": "Duplicate Refused"}},
		{Platform, "prometheusk8s: {}", by{"4.17": "WrongCase Ignored", "4.18": "WrongCase BlocksUpgrade", "4.19": "WrongCase Refused"}},
		{Platform, "prometheusK8s: {nodeSelector: {infra: yes}}", by{"4.17": "WrongType Ignored", "4.18": "WrongType BlocksUpgrade", "4.19": "WrongType Refused"}},
		{Platform, `enableUserWorkload: "true"`, by{"4.8": "WrongType Refused"}},
		{Platform, "grafana: {}", by{"4.10": "", "4.11": "Obsolete Ignored", "4.17": "Obsolete BlocksUpgrade", "4.18": "Obsolete Refused", "6.0": "Obsolete Refused"}},
		{Platform, "k8sPrometheusAdapter: {}", by{"4.15": "", "4.16": "Obsolete Ignored", "4.21": "Obsolete Ignored", "4.22": "Obsolete BlocksUpgrade"}},
		{Platform, "k8sPrometheusAdapter:", by{"4.22": "Obsolete Ignored"}},
		{Platform, "k8sPrometheusAdapter: {bogus: 1}", by{"4.18": "Obsolete Ignored, Unknown Refused"}},
		{Platform, "nodeExporter: {collectors: {zoneinfo: {enabled: true}}}", by{"4.22": "Unknown Refused", "4.23": "", "5.0": ""}},
		{Platform, "nodeExporter: {maxProcs: -1, nodeSelector: {}}", by{"4.18": "WrongType Refused, Unknown Refused"}},
		{Platform, "metricsServer: {resources: {limits: {cpu: 0.5, memory: 1Gi}}}", by{"4.14": "Unknown Ignored", "4.19": ""}},
		{Platform, "metricsServer: {resources: {limits: {memory: 1GB}}}", by{"4.16": "WrongType Refused"}},
		{Platform, "prometheusK8s: {remoteWrite: [{url: x, queueConfig: {anything: 1}}]}", by{"4.16": "Unknown Ignored", "4.19": "Unknown Refused"}},
		{Platform, "prometheusK8s: {remoteWrite: [{queueConfig: {capacity: 1, capacity: 2}}]}", by{"4.19": "Duplicate Refused"}},
		{Platform, "prometheusK8s: {additionalAlertmanagerConfigs: [{bearerToken: {name: a, key: b}}]}", by{"4.19": ""}},
		{Platform, "metricsServer: &m {tolerations: &t [{key: a}]}\nthanosQuerier: {<<: *m}\nprometheusK8s: {tolerations: *t}", by{"4.19": ""}},
		{UserWorkload, "prometheus: {externalLabels: {cluster: a, region: b}}", by{"4.18": "", "4.19": "Unknown BlocksUpgrade", "4.20": "Unknown Refused"}},
		{Platform, "prometheusK8s: {nodeSelector: {cluster: a}}", by{"4.20": ""}},
		{Platform, "prometheusK8s: {additionalAlertmanagerConfigs: [{apiVersion: v1}]}", by{
			"4.17": "", "4.18": "WrongValue BlocksUpgrade", "4.19": "WrongValue Refused", "4.20": "",
		}},
		{Platform, "prometheusK8s: {collectionProfile: minimal}", by{"4.13": "WrongValue Refused", "4.18": "WrongValue Refused", "4.19": ""}},
		{Platform, "prometheusK8s: {collectionProfile: telemetry}", by{"5.1": "WrongValue Refused", "5.2": ""}},
		{Platform, "prometheusK8s: {queryLogFile: /query.log}", by{"4.10": "", "4.11": "WrongValue Degrades", "5.0": "WrongValue Refused"}},
		{UserWorkload, "thanosRuler: {retention: 1d}", by{"4.19": ""}},
		{UserWorkload, "prometheus: {scrapeInterval: 30s}", by{"4.17": "Unknown BlocksUpgrade", "4.18": ""}},
	} {
		for release, want := range tc.want {
			if got := Check(tc.scope, tc.text, v(release)); summary(got) != want {
				t.Errorf("%q on %s: got %+v, want %q", tc.text, release, got, want)
			}
		}
	}
	if got := Check(Platform, "bogus: 1", nil); got != nil {
		t.Errorf("unknown version: got %+v, want nothing", got)
	}
}

func TestMessagesAndFixes(t *testing.T) {
	const text = `prometheusK8s: &base
  tolerations:
  - key: hunter2
    efect: hunter2
  nodeSelector: {example.com/pin: 2222}
alertManagerMain:
  <<: *base
  tolerations: hunter2
  nodeSelector: {}
prometheus: {}
grafana: {}
metricsServer: {verbosity: 2}
"\e[2J": hunter2
`
	const refuses = "; OpenShift 4.18 refuses the whole config"
	const override = `, and a key that "<<" merges in cannot be overridden` + refuses
	const writeOut = `Write out the merged keys in place of the "<<", each once.`
	type words struct {
		Path         []string
		Line         int
		Cause        Cause
		Effect       Effect
		Message, Fix string
	}
	want := []words{
		{[]string{"prometheusK8s", "tolerations", "[0]", "efect"}, 4, Unknown, Refused,
			"line 4: prometheusK8s.tolerations[0].efect is not a known setting" + refuses, "Spell it effect, or remove it."},
		{[]string{"prometheusK8s", "nodeSelector", "example.com/pin"}, 5, WrongType, BlocksUpgrade,
			`line 5: prometheusK8s.nodeSelector."example.com/pin" must be a string; OpenShift 4.18 converts it, but will not upgrade`, "Put the value in quotes."},
		{[]string{"alertManagerMain"}, 6, WrongCase, BlocksUpgrade,
			"line 6: alertManagerMain is in the wrong case; OpenShift 4.18 reads it as alertmanagerMain, but will not upgrade", "Spell it alertmanagerMain."},
		{[]string{"alertManagerMain", "tolerations"}, 8, Duplicate, Refused,
			"line 8: alertManagerMain.tolerations is also set on line 2" + override, writeOut},
		{[]string{"alertManagerMain", "tolerations"}, 8, WrongType, Refused,
			"line 8: alertManagerMain.tolerations must be a list" + refuses, "Make it a list."},
		{[]string{"alertManagerMain", "nodeSelector"}, 9, Duplicate, Refused,
			"line 9: alertManagerMain.nodeSelector is also set on line 5" + override, writeOut},
		{[]string{"prometheus"}, 10, Unknown, Refused,
			"line 10: prometheus is not a known setting" + refuses, "Spell it prometheusK8s, or move it to the ConfigMap user-workload-monitoring-config."},
		{[]string{"grafana"}, 11, ObsoleteKey, Refused,
			"line 11: grafana is for a component that was removed in 4.11" + refuses, "Remove it; the web console has the dashboards."},
		{[]string{"metricsServer", "verbosity"}, 12, Unknown, Refused,
			"line 12: metricsServer.verbosity is a setting only from 4.20" + refuses, "Remove it until the cluster runs 4.20."},
		{[]string{"\x1b[2J"}, 13, Unknown, Refused,
			`line 13: "\x1b[2J" is not a known setting` + refuses, "Remove it, or correct its name or indentation."},
	}
	var got []words
	for _, p := range Check(Platform, text, v("4.18.3")) {
		got = append(got, words{p.Path, p.Line, p.Cause, p.Effect, p.Message, p.Fix})
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("problems (-want +got):\n%s", diff)
	}
}

func TestNext(t *testing.T) {
	for from, want := range map[string]string{"4.17.9": "4.18", "4.22.0": "4.23", "4.23.1": "5.1", "5.0.0": "5.1"} {
		if got := NextRelease(v(from)).String(); got != want {
			t.Errorf("Next(%s) = %s, want %s", from, got, want)
		}
	}
}

func TestObsolete(t *testing.T) {
	const early = "prometheusOperatorUserWorkload prometheusUserWorkload techPreviewUserWorkload thanosRuler"
	for release, want := range map[string]string{
		"4.6": "", "4.10": early, "4.15": "grafana " + early, "4.16": "grafana k8sPrometheusAdapter " + early,
	} {
		if got := strings.Join(ObsoleteKeys(Platform, v(release)), " "); got != want {
			t.Errorf("%s: got %q, want %q", release, got, want)
		}
	}
	if got := ObsoleteKeys(UserWorkload, v("4.18")); got != nil {
		t.Errorf("user workload: got %q, want none", got)
	}
}

func TestCorpus(t *testing.T) {
	corpus := os.Getenv("OC_INFRA_CORPUS")
	if corpus == "" {
		t.Skip("OC_INFRA_CORPUS is not set")
	}
	for _, tc := range []struct {
		file          string
		scope         Scope
		release, want string
	}{
		{"monitoring/acend-infra.yaml", Platform, "4.10", ""},
		{"monitoring/empty.yaml", Platform, "4.19", ""},
		{"monitoring/infra-with-storage.yaml", Platform, "4.15", ""},
		{"monitoring/osd-managed.yaml", Platform, "4.19", ""},
		{"monitoring/selectors-only.yaml", Platform, "4.10", ""},
		{"monitoring/selectors-only.yaml", Platform, "4.18", "Obsolete Refused, Obsolete Ignored"},
		{"monitoring/stormshift-isar.yaml", Platform, "4.19", ""},
		{"monitoring/telco-core.yaml", Platform, "4.19", "Syntax Refused"},
		{"monitoring/uwm-comment.yaml", UserWorkload, "4.18", ""},
		{"monitoring/uwm-storage.yaml", UserWorkload, "4.19", ""},
		{"dumps/must-gather-4.18-gcp/namespaces/openshift-monitoring/core/configmaps.yaml", Platform, "4.18", ""},
	} {
		data, err := os.ReadFile(filepath.Join(corpus, tc.file))
		if err != nil {
			t.Fatal(err)
		}
		var mapOrList struct {
			Data  map[string]string
			Items []corev1.ConfigMap
		}
		if err := yaml.Unmarshal(data, &mapOrList); err != nil {
			t.Fatal(err)
		}
		if len(mapOrList.Items) > 0 {
			mapOrList.Data = mapOrList.Items[0].Data
		}
		if got := Check(tc.scope, mapOrList.Data["config.yaml"], v(tc.release)); summary(got) != tc.want {
			t.Errorf("%s on %s: got %+v, want %q", tc.file, tc.release, got, tc.want)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add("prometheusK8s: &p {tolerations: [{key: 1}], 1: [a]}\nthanosQuerier: {<<: *p}")
	f.Add("1: [a, b]\n'1': [a]\n! 2: [a]")
	f.Fuzz(func(t *testing.T, text string) {
		for _, p := range Check(Platform, text, v("4.19")) {
			if p.Line < 1 || p.Fix == "" || strings.ContainsAny(p.Message, "\n\x1b") {
				t.Errorf("failsAtRollout problem %+v", p)
			}
		}
	})
}

func (e Effect) String() string {
	return [...]string{"Ignored", "BlocksUpgrade", "Degrades", "Refused"}[e]
}
