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
	// ClusterQuerier serves the metrics of one cluster.
	ClusterQuerier = types.NamespacedName{Namespace: "openshift-monitoring", Name: "thanos-querier"}
	// HubQuerier serves the metrics that the clusters of a fleet send to their Advanced Cluster Management hub.
	HubQuerier = types.NamespacedName{Namespace: "open-cluster-management-observability", Name: "rbac-query-proxy"}
)

// Server is a Prometheus query API. It does not connect until it is queried. Its errors name the server, and are worded so
// that they can be part of a sentence for the user.
type Server struct {
	// Timeout limits one ReadUsage or ReadHistory, including all of its queries to this server.
	Timeout time.Duration
	name    string
	connect func(context.Context) (address string, _ http.RoundTripper, _ error)
}

// AtURL returns the server at an address that the user gave. The cluster's credentials are never sent to it. tokenFile and
// caFile may be empty.
func AtURL(address *url.URL, tokenFile, caFile string) (*Server, error) {
	roundTripper, err := transport.New(&transport.Config{BearerTokenFile: tokenFile, TLS: transport.TLSConfig{CAFile: caFile}})
	connect := func(context.Context) (string, http.RoundTripper, error) { return address.String(), roundTripper, nil }
	return &Server{name: address.Host, connect: connect}, err
}

// AtRoute returns the server behind a Route of a cluster. The cluster's token is sent to it, so its certificate is always
// verified, even if the kubeconfig skips verification for the API server.
func AtRoute(cfg *rest.Config, route types.NamespacedName) *Server {
	connect := func(ctx context.Context) (string, http.RoundTripper, error) { return connectToRoute(ctx, cfg, route) }
	return &Server{name: "Route " + route.String(), connect: connect}
}

// connectToRoute returns the address of a Route, and a transport that adds the kubeconfig's token to each request.
func connectToRoute(ctx context.Context, cfg *rest.Config, name types.NamespacedName) (string, http.RoundTripper, error) {
	var route routev1.Route
	if err := get(ctx, cfg, &route, "/apis", routev1.GroupVersion.String(), "namespaces", name.Namespace, "routes", name.Name); err != nil {
		return "", nil, err
	}
	if cfg.BearerToken == "" && cfg.BearerTokenFile == "" && cfg.ExecProvider == nil && cfg.AuthProvider == nil {
		return "", nil, errors.New("needs a token, and the kubeconfig has none; log in with oc login")
	}
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.TLSClientConfig = &tls.Config{RootCAs: routeCAs(ctx, cfg), MinVersion: tls.VersionTLS12}
	base.DisableKeepAlives = true
	if cfg.Proxy != nil {
		base.Proxy = cfg.Proxy
	}
	authenticated, err := rest.HTTPWrappersForConfig(cfg, base)
	address := url.URL{Scheme: "https", Host: route.Spec.Host}
	return address.String(), authenticated, err
}

// routeCAs returns the certificate authorities that may have signed a Route's certificate: the system's CAs, the
// kubeconfig's CA, and the CA that the ingress operator publishes. A CA that cannot be read is skipped. If the Route needs
// that CA, the query fails with a certificate error.
func routeCAs(ctx context.Context, cfg *rest.Config) *x509.CertPool {
	roots, _ := x509.SystemCertPool()
	roots = cmp.Or(roots, x509.NewCertPool())
	cfg = rest.CopyConfig(cfg)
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

// query connects to the server and calls sendQueries, all within the timeout.
func (s *Server) query(ctx context.Context, sendQueries func(context.Context, promv1.API) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	address, roundTripper, err := s.connect(ctx)
	if err != nil {
		return describeError(s.name, s.Timeout, err)
	}
	// Redirects are not followed. The transport adds the token to every request, so a redirect could send the token to
	// another server.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client, err := api.NewClient(api.Config{Address: address, Client: &http.Client{Transport: roundTripper, CheckRedirect: noRedirects}})
	if err == nil {
		err = sendQueries(ctx, promv1.NewAPI(client))
	}
	return describeError(s.name, s.Timeout, err)
}

// describeError turns the error of a request into a message that names the server. This package's own errors start with a
// verb, such as "needs a token", and are put after the name.
func describeError(server string, timeout time.Duration, err error) error {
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
