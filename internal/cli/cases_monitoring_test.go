package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/internal/report"
)

const clusterMonitoring = `apiVersion: config.openshift.io/v1alpha1
kind: ClusterMonitoring
metadata: {name: cluster, uid: 0b6f1c52-6f0e-4c55-9d0a-3f1e8a7b2c41}
spec:
  userDefined: {mode: NamespaceIsolated}
  alertmanagerConfig: {deploymentMode: DefaultConfig}
  prometheusConfig: {retention: {duration: 45d}}
`

// sampleWithMonitoring returns a file with the sample cluster on a release, with a monitoring config and more manifests.
func sampleWithMonitoring(t *testing.T, release, config string, manifests ...string) string {
	t.Helper()
	files, _ := filepath.Glob("../../examples/cluster/*.yaml")
	var documents []string
	for _, file := range files {
		for document := range strings.SplitSeq(strings.ReplaceAll(read(t, file), "4.20.4", release), "\n---\n") {
			if !strings.Contains(document, "name: cluster-monitoring-config") {
				documents = append(documents, document)
			}
		}
	}
	documents = append(documents, `{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster-monitoring-config, namespace: openshift-monitoring},
  data: {config.yaml: "`+config+`"}}`)
	return write(t, strings.Join(append(documents, manifests...), "\n---\n"))
}

// writtenTo returns the bodies of a plan's steps on the objects of a kind and name.
func writtenTo(t *testing.T, p report.PlanDocument, kind, name string) (bodies string) {
	t.Helper()
	for _, step := range stepsOn(p, kind) {
		if step.Object.Name == name {
			body, err := json.Marshal([]any{step.Body["spec"], step.Body["data"]})
			if err != nil {
				t.Fatal(err)
			}
			bodies += string(body)
		}
	}
	return bodies
}

func TestPlacementGoesInTheClusterMonitoring(t *testing.T) {
	t.Parallel()
	input := sampleWithMonitoring(t, "5.1.0", "", clusterMonitoring)
	saved := write(t, run(t, succeeds, "snapshot", "--from", input))
	for _, from := range []string{input, saved} {
		p := planOf(t, succeeds, "--from", from)
		wantAll(t, writtenTo(t, p, "ClusterMonitoring", "cluster"), `"prometheusConfig":{"nodeSelector"`, `"customConfig":{"nodeSelector"`, `"deploymentMode":"CustomConfig"`)
		platform := writtenTo(t, p, "ConfigMap", "cluster-monitoring-config")
		wantAll(t, platform, "thanosQuerier")
		wantNone(t, platform, "prometheusK8s", "alertmanagerMain")
		wantAll(t, writtenTo(t, p, "ConfigMap", "user-workload-monitoring-config"), "thanosRuler")
	}

	dir := filepath.Join(t.TempDir(), "out")
	run(t, succeeds, "render", "--from", input, "--out", dir)
	var rendered string
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			rendered += read(t, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	wantAll(t, rendered, "\nkind: ClusterMonitoring", "deploymentMode: CustomConfig", "thanosQuerier", "thanosRuler")
	wantNone(t, rendered, "prometheusK8s", "alertmanagerMain")
}

func TestAuditOfMonitoring(t *testing.T) {
	t.Parallel()
	const (
		minimal     = "prometheusK8s: {collectionProfile: minimal}"
		upgradeable = `{apiVersion: config.openshift.io/v1, kind: ClusterOperator, metadata: {name: config-operator},
  status: {conditions: [{type: Upgradeable, status: "True"}]}}`
		userConfig = `{apiVersion: v1, kind: ConfigMap, metadata: {name: user-workload-monitoring-config, namespace: openshift-user-workload-monitoring},
  data: {config.yaml: "prometheus: {scrapeInterval: 1s}"}}`
	)
	for want, input := range map[string]string{
		"prometheusK8s hides spec.prometheusConfig":      sampleWithMonitoring(t, "5.1.0", "prometheusK8s: {}", clusterMonitoring),
		"scrapeInterval is not a duration from 5s to 5m": sampleWithMonitoring(t, "4.22.0", "", clusterMonitoring, userConfig),
		"collectionProfile needs the Technology Preview": sampleWithMonitoring(t, "4.18.0", minimal, upgradeable),
		"it is not known whether that is enabled":        sampleWithMonitoring(t, "4.18.0", minimal),
		"OpenShift 4.20 cannot update that component":    sampleWithMonitoring(t, "4.20.0", "prometheusK8s: {queryLogFile: /query.log}"),
	} {
		wantAll(t, run(t, answers, "audit", "--from", input, "-o", "json"), want)
	}
}
