package e2e

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/lab"
)

const (
	day      = 24 * time.Hour
	gibibyte = 1 << 30
)

// frontEnd stands in for a Route. It records the credentials of each request.
type frontEnd struct {
	*httptest.Server
	mu          sync.Mutex
	handler     http.Handler
	credentials []string
}

func newFrontEnd(t *testing.T, handler http.Handler) *frontEnd {
	f := &frontEnd{handler: handler}
	f.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		handler := f.handler
		f.credentials = append(f.credentials, r.Header.Get("Authorization"))
		f.mu.Unlock()
		handler.ServeHTTP(w, r)
	}))
	f.Config.ErrorLog = log.New(io.Discard, "", 0) // One test expects a failed handshake.
	f.StartTLS()
	t.Cleanup(f.Close)
	return f
}

// serve changes the handler, and returns the credentials of the requests since the last call.
func (f *frontEnd) serve(handler http.Handler) (credentials []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	credentials, f.credentials, f.handler = f.credentials, nil, handler
	return credentials
}

func (f *frontEnd) certificate() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: f.Certificate().Raw}))
}

func proxyTo(t *testing.T, address string) http.Handler {
	target, err := url.Parse(address)
	must(t, err)
	return httputil.NewSingleHostReverseProxy(target)
}

func (s *testCluster) create(t *testing.T, format string, args ...any) {
	t.Helper()
	o := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal(fmt.Appendf(nil, format, args...), &o.Object))
	must(t, s.Client.Create(t.Context(), o))
}

// memoryOf returns four days of the memory of one pod.
func memoryOf(pod string, gib func(ago time.Duration) float64) lab.PastSeries {
	return lab.PastSeries{
		Series: fmt.Sprintf(`node_namespace_pod_container:container_memory_working_set_bytes{namespace=%q,pod=%q,container="prometheus"}`, monitoringNamespace, pod),
		From:   4 * day, Value: func(ago time.Duration) float64 { return gib(ago) * gibibyte },
	}
}

type sizedPlan struct {
	UsageSource, UsageNote string
	Notes                  []string
}

func (p sizedPlan) want(t *testing.T, source, size, note string) {
	t.Helper()
	if notes := strings.Join(p.Notes, " "); p.UsageSource != source || !strings.Contains(notes, " get "+size+",") || !strings.Contains(p.UsageNote, note) {
		t.Errorf("got %+v, want the size %s by %s, and the note %q", p, size, source, note)
	}
}

// TestUsage sizes the sample's pool against a real Prometheus. The sample's Prometheus requests about 1 GiB, and Red Hat's table
// gives m6i.2xlarge.
func TestUsage(t *testing.T) {
	lab.Promtool(t)
	s := start(t, lab.Options{From: []string{sample}, CRDs: []string{"testdata/metrics-crds.yaml"}, Edit: fewerWorkloads})
	always := func(value float64) func(time.Duration) float64 { return func(time.Duration) float64 { return value } }
	cpu := lab.PastSeries{Series: `pod:container_cpu_usage:sum{namespace="openshift-monitoring",pod="prometheus-k8s-0"}`, From: time.Hour, Value: always(0.2)}
	modest := proxyTo(t, lab.StartPrometheus(t, "", memoryOf("prometheus-k8s-0", always(1.1)), cpu))
	// The peak is in a pod that no longer exists, and is over.
	peak := memoryOf("prometheus-k8s-2", always(11))
	peak.To = 2 * day
	tenTimes := proxyTo(t, lab.StartPrometheus(t, "", memoryOf("prometheus-k8s-0", always(1.1)), peak, cpu))
	growing := proxyTo(t, lab.StartPrometheus(t, "", memoryOf("prometheus-k8s-0", func(ago time.Duration) float64 { return 5 - ago.Hours()/48 })))
	empty := proxyTo(t, lab.StartPrometheus(t, ""))

	route, other := newFrontEnd(t, modest), newFrontEnd(t, tenTimes)
	s.create(t, `{apiVersion: route.openshift.io/v1, kind: Route, metadata: {namespace: %s, name: thanos-querier}, spec: {host: %q}}`,
		monitoringNamespace, route.Listener.Addr())
	kubeconfig, err := s.KubeconfigForServiceAccount(t.Context(), "default", "sizer")
	must(t, err)
	must(t, s.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: named("", "sizer"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "default", Name: "sizer"}},
	}))
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	must(t, err)
	plan := func(t *testing.T, args ...string) sizedPlan {
		t.Helper()
		return decode[sizedPlan](t, launch(t, kubeconfig, append([]string{"plan", "-o", "json"}, args...)...).exits(t, 0))
	}
	dir := t.TempDir()

	s.runSteps(t, testStep{"the token waits for a verified certificate", func(t *testing.T, s *testCluster) {
		plan(t).want(t, "requests", "m6i.2xlarge", "certificate")
		if got := route.serve(modest); len(got) > 0 {
			t.Errorf("the Route got %d requests", len(got))
		}
		_ = s.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: named("", "openshift-config-managed")})
		must(t, s.Client.Create(t.Context(), &corev1.ConfigMap{
			ObjectMeta: named("openshift-config-managed", "default-ingress-cert"), Data: map[string]string{"ca-bundle.crt": route.certificate()},
		}))
	}}, testStep{"use changes the size", func(t *testing.T, _ *testCluster) {
		plan(t).want(t, "prometheus", "m6i.xlarge", "peak use over 4d")
		if got := slices.Compact(route.serve(tenTimes)); !slices.Equal(got, []string{"Bearer " + config.BearerToken}) {
			t.Error("the Route did not get the cluster's token")
		}
		plan(t).want(t, "prometheus", "m6i.2xlarge", "peak use")
		plan(t, "--usage-window=1d").want(t, "prometheus", "m6i.xlarge", "peak use over 1d")
	}}, testStep{"a few hours of data do not replace the table", func(t *testing.T, _ *testCluster) {
		young := memoryOf("prometheus-k8s-0", always(1.1))
		young.From = 5 * time.Hour
		route.serve(proxyTo(t, lab.StartPrometheus(t, "", young)))
		plan(t).want(t, "prometheus", "m6i.2xlarge", "Less than a day of data")
	}}, testStep{"a snapshot has the figures", func(t *testing.T, _ *testCluster) {
		route.serve(modest)
		launch(t, kubeconfig, "snapshot", "--out", dir+"/cluster.json").exits(t, 0)
		plan(t, "--from", dir+"/cluster.json").want(t, "prometheus", "m6i.xlarge", "peak use")
	}}, testStep{"the token reaches no other server", func(t *testing.T, _ *testCluster) {
		caFile, tokenFile := filepath.Join(dir, "ca.pem"), filepath.Join(dir, "token")
		must(t, os.WriteFile(caFile, []byte(other.certificate()), 0o600))
		must(t, os.WriteFile(tokenFile, []byte("its-own\r\n"), 0o600))
		flags := []string{"--prometheus-url", other.URL, "--prometheus-ca-file", caFile}
		plan(t, flags...).want(t, "prometheus", "m6i.2xlarge", "peak use")
		plan(t, append(flags, "--prometheus-token-file", tokenFile)...).want(t, "prometheus", "m6i.2xlarge", "peak use")
		route.serve(http.RedirectHandler(other.URL+"/api/v1/query", http.StatusTemporaryRedirect))
		plan(t).want(t, "requests", "m6i.2xlarge", "307")
		if got := slices.Compact(other.serve(tenTimes)); !slices.Equal(got, []string{"", "Bearer its-own"}) {
			t.Errorf("the other server got %d kinds of credentials, want none and then its own", len(got))
		}
	}}, testStep{"each failure falls back, and says so", func(t *testing.T, s *testCluster) {
		route.serve(empty)
		plan(t).want(t, "requests", "m6i.2xlarge", "thanos-querier has no figures for the cluster's pods and the metrics API has no figures")
		s.create(t, `{apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, metadata: {namespace: %s, name: prometheus-k8s-0},
  containers: [{name: prometheus, usage: {cpu: 100m, memory: 30Gi}}]}`, monitoringNamespace)
		route.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "Forbidden", http.StatusForbidden) }))
		plan(t).want(t, "metrics-api", "m6i.4xlarge", "403")
		route.serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body) // The server notices that the client has left only once the body is read.
			<-r.Context().Done()
		}))
		plan(t, "--prometheus-timeout=5s").want(t, "metrics-api", "m6i.4xlarge", "did not answer within 5s")
		decode[sizedPlan](t, s.run(t, "plan", "-o", "json").exits(t, 0)).want(t, "metrics-api", "m6i.4xlarge", "needs a token")
	}}, testStep{"neither a saved plan nor a pool is resized", func(t *testing.T, s *testCluster) {
		route.serve(modest)
		plan(t, "--out", dir+"/plan.json")
		route.serve(tenTimes)
		launch(t, kubeconfig, withLongGrace("apply", "--plan", dir+"/plan.json")...).exits(t, 0)
		for _, n := range s.infraNodes(t) {
			if size := n.Labels[corev1.LabelInstanceTypeStable]; size != "m6i.xlarge" {
				t.Errorf("%s is %s", n.Name, size)
			}
		}
		route.serve(growing)
		if steps := decode[struct{ Steps []any }](t, launch(t, kubeconfig, "plan", "-o", "json").exits(t, 0)).Steps; len(steps) > 0 {
			t.Errorf("got the steps %v", steps)
		}
	}}, testStep{"the audit says when growth reaches the limit", func(t *testing.T, _ *testCluster) {
		// The nodes have 14 GiB for pods, and Prometheus has 5 GiB and gains half a GiB each day.
		launch(t, kubeconfig, "audit").exits(t, 0, "undersized", "would run out of memory in about 1", "peak use over 4d")
		route.serve(modest)
		if launch(t, kubeconfig, "audit").exits(t, 0).printed("undersized") {
			t.Error("nodes that hold their measured use are held to the table")
		}
	}}, testStep{"the history of a fleet takes one query", func(t *testing.T, s *testCluster) {
		id := decode[struct{ Cluster struct{ ID string } }](t, s.run(t, "audit", "-o", "json").exits(t, 0)).Cluster.ID
		series := func(cluster, status string, from, to time.Duration) lab.PastSeries {
			const format = `oc_infra_node_subscription{cluster="c",clusterID=%q,node="infra-1",status=%q,reason="it runs web"}`
			return lab.PastSeries{Series: fmt.Sprintf(format, cluster, status), From: from, To: to, Value: always(1)}
		}
		hub := proxyTo(t, lab.StartPrometheus(t, "", series(id, "exempt", 3*day, 2*day), series(id, "billable", 2*day, day),
			series(id, "exempt", day, 0), series("another", "billable", 6*day, 0)))
		other.serve(hub)
		_ = s.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: named("", "open-cluster-management-observability")})
		s.create(t, `{apiVersion: route.openshift.io/v1, kind: Route, metadata: {namespace: open-cluster-management-observability, name: rbac-query-proxy},
  spec: {host: %q}}`, other.Listener.Addr())
		type history struct {
			NotExempt       []struct{ From, To time.Time }
			DaysWithoutData []string
		}
		h := decode[struct{ Clusters []struct{ History history } }](t,
			launch(t, kubeconfig, "savings", "--all-contexts", "--since=6d", "-o", "json").exits(t, 0)).Clusters[0].History
		if len(h.NotExempt) != 1 || h.NotExempt[0].To.Sub(h.NotExempt[0].From).Round(time.Hour) != day || len(h.DaysWithoutData) < 2 {
			t.Errorf("got %+v, want one billable day, and days without data", h)
		}
		if queries := len(other.serve(hub)); queries != 1 {
			t.Errorf("the hub got %d requests", queries)
		}
	}})
}
