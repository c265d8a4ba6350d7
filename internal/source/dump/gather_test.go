package dump

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// invalidFile is the content of files that must not be parsed. Parsing one would cause a warning.
const invalidFile = "{"

// inspectTree returns the files of a small gather, below root.
func inspectTree(root string, more map[string]string) map[string]string {
	files := map[string]string{}
	for _, part := range []map[string]string{{
		"timestamp": "2024-10-24 16:43:32.5 +0200 CEST m=+0.34\n2024-10-24 16:50:00 +0200 CEST m=+400\n",
		"cluster-scoped-resources/core/nodes/a.yaml":              nodeA,
		"cluster-scoped-resources/config.openshift.io/nodes.yaml": invalidFile,
		"namespaces/openshift-ingress/openshift-ingress.yaml":     manifest(cluster.Namespaces, "", "openshift-ingress"),
		"namespaces/openshift-ingress/core/pods.yaml":             "{apiVersion: v1, kind: PodList, items: [{metadata: {namespace: openshift-ingress, name: router}}]}",
		"namespaces/openshift-ingress/core/secrets.yaml":          invalidFile,
		"namespaces/openshift-ingress/core/configmaps.yaml":       invalidFile,
		"namespaces/openshift-ingress/pods/router/router.yaml":    invalidFile,
		"namespaces/openshift-machine-api/core/pods.yaml":         "{apiVersion: v1, kind: PodList, items: null}",
		"namespaces/openshift-monitoring/core/configmaps.yaml":    "{apiVersion: v1, kind: ConfigMapList, items: []}",
		"namespaces/shop/pods/web/web.yaml":                       manifest(cluster.Pods, "shop", "web"),
		"namespaces/shop/apps/deployments/web.yaml":               manifest(cluster.Deployments, "shop", "web"),
		"monitoring/prometheus/rules.json":                        invalidFile,
	}, more} {
		for name, text := range part {
			files[root+name] = text
		}
	}
	return files
}

func TestGatherAtAnyDepth(t *testing.T) {
	for _, root := range []string{"", "case/must-gather.local.1/image/"} {
		s := mustRead(t, write(t, inspectTree(root, nil)))
		if len(s.Pods()) != 2 || s.Node("a") == nil || s.Namespace("openshift-ingress") == nil || len(s.Origin().Warnings) > 0 {
			t.Errorf("under %q: %d pods, warnings %q", root, len(s.Pods()), s.Origin().Warnings)
		}
		if got := s.Origin().CapturedAt; !got.Equal(time.Date(2024, 10, 24, 14, 43, 32, 5e8, time.UTC)) {
			t.Errorf("captured at %v", got)
		}
	}
}

func TestGatherCoverage(t *testing.T) {
	for version, defaultImage := range map[string]bool{"openshift/must-gather\n4.18\n": true, "cluster-logging/must-gather\n": false} {
		s := mustRead(t, write(t, inspectTree("", map[string]string{"version": version})))
		checkCoverage(t, s, []coverageCase{
			{cluster.Nodes, "", true},
			{cluster.Namespaces, "", false},
			{cluster.Namespaces, "openshift-ingress", true},
			{cluster.Pods, "", false},
			{cluster.Pods, "openshift-ingress", true},
			{cluster.Pods, "openshift-machine-api", true},
			{cluster.Pods, "shop", false},
			{cluster.Deployments, "shop", false},
			{monitoringConfig, "openshift-monitoring", true},
			{ingressControllers, "", false},
			{cluster.MachineSets, "", defaultImage},
			{cluster.PersistentVolumes, "", defaultImage},
		})
	}
}

func TestInvalidFileInGatherLimitsCoverage(t *testing.T) {
	s := mustRead(t, write(t, inspectTree("", map[string]string{
		"version": "openshift/must-gather",
		"cluster-scoped-resources/core/persistentvolumes/v.yaml": "",
		"namespaces/openshift-ingress/core/pods.yaml":            "apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: Pod\n",
	})))
	checkCoverage(t, s, []coverageCase{
		{cluster.Nodes, "", true},
		{cluster.PersistentVolumes, "", false},
		{cluster.Pods, "openshift-ingress", false},
		{cluster.Pods, "openshift-machine-api", true},
	})
	if reason := s.WhyIncomplete(cluster.Pods, "openshift-ingress"); len(s.Origin().Warnings) != 2 || !strings.Contains(reason, "pods.yaml") {
		t.Errorf("reason %q, warnings %q", reason, s.Origin().Warnings)
	}
}

func TestUnlistableNamespacesLimitCoverage(t *testing.T) {
	subscriptions := cluster.Custom("operators.coreos.com", "v1alpha1", "Subscription", "subscriptions")
	subscriptions.Namespaced = true
	dir := write(t, map[string]string{
		"version": "openshift/must-gather",
		"cluster-scoped-resources/core/nodes/a.yaml": nodeA,
		"namespaces": "", // Listing a file fails even for root.
	})
	s, err := Read(t.Context(), []string{dir}, []cluster.Kind{cluster.Nodes, subscriptions})
	if err != nil {
		t.Fatal(err)
	}
	checkCoverage(t, s, []coverageCase{{cluster.Nodes, "", true}, {subscriptions, "", false}})
	if warnings := s.Origin().Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "namespaces") {
		t.Errorf("warnings = %q", warnings)
	}
}

// Opening a real pipe would block until something writes to it.
func TestPipeInGatherIsNotOpened(t *testing.T) {
	fsys := fstest.MapFS{"version": {Mode: fs.ModeNamedPipe, Data: []byte("openshift/must-gather")}}
	if newGather(tree{fsys: fsys}, ".", nil).defaultImage {
		t.Error("the pipe was read")
	}
}

func TestGatherImagesSideBySide(t *testing.T) {
	files := inspectTree("mg/default-image/", nil)
	files["mg/logging-image/timestamp"] = ""
	files["mg/logging-image/namespaces/openshift-logging/core/pods.yaml"] = manifest(cluster.Pods, "openshift-logging", "loki")
	s := mustRead(t, write(t, files))
	checkCoverage(t, s, []coverageCase{{cluster.Nodes, "", true}, {cluster.Pods, "openshift-ingress", true}, {cluster.Pods, "openshift-logging", true}})
	if len(s.Pods()) != 3 {
		t.Errorf("%d pods", len(s.Pods()))
	}
}

func TestTruncationThatStillParses(t *testing.T) {
	const start = "apiVersion: v1\nkind: Node\nmetadata:\n  creationTimestamp: 2024-01-02T03:04:05Z\n  name: b\n"
	for _, text := range []string{start, start + "status:\n  capacity:\n    cpu: 1"} {
		s := mustRead(t, write(t, inspectTree("", map[string]string{"cluster-scoped-resources/core/nodes/b.yaml": text})))
		checkCoverage(t, s, []coverageCase{{cluster.Nodes, "", false}, {cluster.Pods, "openshift-ingress", true}})
		if warnings := s.Origin().Warnings; len(warnings) != 1 || !strings.HasSuffix(warnings[0], "b.yaml: the file was cut short") {
			t.Errorf("warnings = %q", warnings)
		}
	}
}

func TestKindWithoutResource(t *testing.T) {
	gateways := cluster.Custom("example.com", "v1", "Gateway", "").In("shop")
	proxies := cluster.Custom("example.com", "v1", "Proxy", "").In("shop")
	gather := write(t, inspectTree("", map[string]string{"namespaces/shop/example.com/gateways/a.yaml": manifest(gateways, "shop", "a")}))
	for _, path := range []string{gather, writeOne(t, manifest(gateways, "shop", "a"))} {
		s, err := Read(t.Context(), []string{path}, []cluster.Kind{gateways, proxies})
		if err != nil {
			t.Fatal(err)
		}
		if len(s.Objects(gateways)) != 1 || s.WhyIncomplete(gateways, "") != "" || !strings.Contains(s.WhyIncomplete(proxies, ""), "Proxy.example.com") {
			t.Errorf("%d Gateways, unseen %q and %q", len(s.Objects(gateways)), s.WhyIncomplete(gateways, ""), s.WhyIncomplete(proxies, ""))
		}
	}
}
