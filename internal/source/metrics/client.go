// Package metrics reads measurements: the CPU and memory that workloads use, and the history of the operator's metrics.
package metrics

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

// The Routes that answer Prometheus queries.
var (
	// ClusterQuerier has the metrics of one cluster.
	ClusterQuerier = types.NamespacedName{Namespace: "openshift-monitoring", Name: "thanos-querier"}
	// HubQuerier has the metrics that the clusters of a fleet send to Advanced Cluster Management.
	HubQuerier = types.NamespacedName{Namespace: "open-cluster-management-observability", Name: "rbac-query-proxy"}
)

// Server is a Prometheus query API. It connects at the first query, and its errors are clauses for a user.
type Server struct {
	// Timeout limits each use of the server, with all its queries.
	Timeout time.Duration
	name    string
	connect func(context.Context) (address string, _ http.RoundTripper, _ error)
}

// AtURL returns the server at an address that the user gave. It never gets a cluster's credentials. Both files are optional.
func AtURL(address *url.URL, tokenFile, caFile string) (*Server, error) {
	roundTripper, err := transport.New(&transport.Config{BearerTokenFile: tokenFile, TLS: transport.TLSConfig{CAFile: caFile}})
	connect := func(context.Context) (string, http.RoundTripper, error) { return address.String(), roundTripper, nil }
	return &Server{name: address.Host, connect: connect}, err
}

// AtRoute returns the server behind a Route of a cluster. It gets the cluster's token, and so its certificate is verified
// even if the kubeconfig skips that for the API server.
func AtRoute(cfg *rest.Config, route types.NamespacedName) *Server {
	return &Server{name: "Route " + route.String(), connect: func(ctx context.Context) (string, http.RoundTripper, error) {
		var r routev1.Route
		if err := get(ctx, cfg, &r, "/apis", routev1.GroupVersion.String(), "namespaces", route.Namespace, "routes", route.Name); err != nil {
			return "", nil, err
		}
		if cfg.BearerToken == "" && cfg.BearerTokenFile == "" && cfg.ExecProvider == nil && cfg.AuthProvider == nil {
			return "", nil, errors.New("needs a token, and the kubeconfig has none; log in with oc login")
		}
		base := http.DefaultTransport.(*http.Transport).Clone()
		base.TLSClientConfig, base.DisableKeepAlives = &tls.Config{RootCAs: ingressRoots(ctx, cfg), MinVersion: tls.VersionTLS12}, true
		if cfg.Proxy != nil {
			base.Proxy = cfg.Proxy
		}
		authenticated, err := rest.HTTPWrappersForConfig(cfg, base)
		return (&url.URL{Scheme: "https", Host: r.Spec.Host}).String(), authenticated, err
	}}
}

// ingressRoots returns the authorities that may have signed a Route's certificate: the system's, the kubeconfig's, and the one
// that the ingress operator publishes. One that cannot be read is left out, and the query then fails if it was needed.
func ingressRoots(ctx context.Context, cfg *rest.Config) *x509.CertPool {
	roots, _ := x509.SystemCertPool()
	roots, cfg = cmp.Or(roots, x509.NewCertPool()), rest.CopyConfig(cfg)
	_ = rest.LoadTLSFiles(cfg)
	roots.AppendCertsFromPEM(cfg.CAData)
	var published corev1.ConfigMap
	_ = get(ctx, cfg, &published, "/api/v1/namespaces/openshift-config-managed/configmaps/default-ingress-cert")
	roots.AppendCertsFromPEM([]byte(published.Data["ca-bundle.crt"]))
	return roots
}

// get reads one object or list from the API server.
func get(ctx context.Context, cfg *rest.Config, into any, path ...string) error {
	client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(cfg))
	if err != nil {
		return err
	}
	body, err := client.Get().AbsPath(path...).SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

// query connects, and calls do within the timeout.
func (s *Server) query(ctx context.Context, do func(context.Context, promv1.API) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	address, roundTripper, err := s.connect(ctx)
	if err != nil {
		return describe(s.name, s.Timeout, err)
	}
	// The transport adds the token to every request, so a redirect would take it to another server.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client, err := api.NewClient(api.Config{Address: address, Client: &http.Client{Transport: roundTripper, CheckRedirect: noRedirects}})
	if err == nil {
		err = do(ctx, promv1.NewAPI(client))
	}
	return describe(s.name, s.Timeout, err)
}

// describe turns the error of a request into a clause whose subject is the server.
func describe(server string, timeout time.Duration, err error) error {
	urlError, unreachable := errors.AsType[*url.Error](err)
	queryError, refused := errors.AsType[*promv1.Error](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s did not answer within %s", server, timeout)
	case apierrors.IsNotFound(err):
		return fmt.Errorf("the cluster does not have %s", server)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("you may not read %s", server)
	case refused:
		return fmt.Errorf("%s refused the query (%s)", server, queryError.Msg)
	case unreachable:
		return fmt.Errorf("%s cannot be reached (%w)", server, urlError.Err)
	}
	return fmt.Errorf("%s %w", server, err)
}
