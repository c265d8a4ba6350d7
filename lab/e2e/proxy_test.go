package e2e

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// An interceptor handles one request from oc-infra. upstream forwards a request to the lab's API server.
type interceptor func(w http.ResponseWriter, r *http.Request, upstream http.Handler)

// runThroughProxy starts oc-infra with a proxy on loopback between it and the lab, and another for the management cluster.
// newInterceptor gets the process, which has started by the time the first request arrives.
func (s *testCluster) runThroughProxy(t *testing.T, args []string, newInterceptor func(*process) interceptor) *process {
	t.Helper()
	var handle interceptor
	started := make(chan struct{})
	defer close(started)
	whenStarted := func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		<-started
		handle(w, r, upstream)
	}
	if s.Management != nil {
		args = append(slices.Clone(args), "--management-kubeconfig", startProxy(t, s.Management.Kubeconfig, whenStarted))
	}
	p := prepare(t, startProxy(t, s.Kubeconfig, whenStarted), filepath.Join(pluginDir, "oc-infra"), args...)
	handle = newInterceptor(p)
	return p.start(t)
}

// startProxy serves a proxy for the API server of a kubeconfig, and returns the path of a kubeconfig for the proxy.
func startProxy(t *testing.T, upstreamKubeconfig string, handle interceptor) string {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", upstreamKubeconfig)
	must(t, err)
	target, err := url.Parse(config.Host)
	must(t, err)
	upstream := httputil.NewSingleHostReverseProxy(target)
	upstream.FlushInterval, upstream.ErrorLog = -1, log.New(io.Discard, "", 0)
	upstream.Transport, err = rest.TransportFor(config)
	must(t, err)

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, upstream) }))
	server.EnableHTTP2, server.Config.ErrorLog = true, upstream.ErrorLog
	server.StartTLS()
	t.Cleanup(server.Close)

	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: server.URL, CertificateAuthorityData: ca}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"proxy": {Token: "unused"}}, // The proxy signs in with a certificate.
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy", AuthInfo: "proxy"}},
		CurrentContext: "proxy",
	}, kubeconfig))
	return kubeconfig
}

// isStep reports whether a request is the write of one of a plan's steps.
func isStep(r *http.Request) bool {
	return r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") &&
		!strings.HasSuffix(r.URL.Path, "reviews") && !strings.Contains(r.URL.Path, "/leases")
}

// onStep returns an interceptor that calls f for the writes of plan steps whose URL path contains part, and forwards all
// other requests.
func onStep(part string, f interceptor) interceptor {
	return func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if isStep(r) && strings.Contains(r.URL.Path, part) {
			f(w, r, upstream)
		} else {
			upstream.ServeHTTP(w, r)
		}
	}
}

// afterWrite returns an interceptor that calls f after the API server has accepted a write and before oc-infra gets the
// response.
func afterWrite(f func(*http.Request)) interceptor {
	return func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		response := httptest.NewRecorder()
		upstream.ServeHTTP(response, r)
		if response.Code < http.StatusBadRequest {
			f(r)
		}
		w.Header().Set("Content-Type", response.Header().Get("Content-Type"))
		w.Header().Set("Content-Encoding", response.Header().Get("Content-Encoding"))
		w.WriteHeader(response.Code)
		_, _ = response.Body.WriteTo(w)
	}
}
