// Package live_test checks internal/source/live against a real API server.
package live_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source/live"
	"github.com/infranodes/oc-infra/lab"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return condition(), nil })
	if err != nil {
		t.Fatalf("waiting until %s: %v", what, err)
	}
}

func read(t *testing.T, config *rest.Config, kinds ...cluster.Kind) *cluster.Snapshot {
	t.Helper()
	s, err := live.Read(t.Context(), config, kinds)
	must(t, err)
	return s
}

func watch(t *testing.T, config *rest.Config, kinds ...cluster.Kind) *live.Cache {
	t.Helper()
	m, err := live.Watch(t.Context(), config, kinds)
	must(t, err)
	return m
}

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	o := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte(manifest), o))
	return o
}

// create keeps trying, because a new CRD takes a moment to be served.
func create(t *testing.T, c *lab.Cluster, manifest string) *unstructured.Unstructured {
	t.Helper()
	o := parse(t, manifest)
	eventually(t, "the server accepts "+o.GetName(), func() bool { return c.Client.Create(t.Context(), o) == nil })
	return o
}

// crd defines a namespaced kind of any shape.
func crd(group, version, kind, plural string) string {
	return strings.NewReplacer("GROUP", group, "VERSION", version, "KIND", kind, "PLURAL", plural).Replace(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: PLURAL.GROUP}
spec:
  group: GROUP
  scope: Namespaced
  names: {kind: KIND, plural: PLURAL}
  versions:
  - {name: VERSION, served: true, storage: true, subresources: {status: {}},
     schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`)
}

// user creates a user who has only these permissions, and returns its client configuration.
func user(t *testing.T, c *lab.Cluster, name string, rules ...rbacv1.PolicyRule) *rest.Config {
	t.Helper()
	meta := metav1.ObjectMeta{Name: name}
	must(t, c.Client.Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: meta, Rules: rules}))
	must(t, c.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: meta,
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: name},
		Subjects:   []rbacv1.Subject{{Kind: "User", Name: name}},
	}))
	path, err := c.KubeconfigFor(name)
	must(t, err)
	config, err := clientcmd.BuildConfigFromFlags("", path)
	must(t, err)
	return config
}

// proxy records the requests to the lab's API server, and can replace responses and drop watches.
type proxy struct {
	// intercept may return a response, which is then used instead of the server's.
	intercept func(*http.Request) *http.Response

	mu       sync.Mutex
	requests []*http.Request
	watches  []io.Closer
}

func (w *proxy) wrap(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) { return w.send(next, r) })
	})
	return config
}

func (w *proxy) send(next http.RoundTripper, r *http.Request) (*http.Response, error) {
	w.mu.Lock()
	w.requests = append(w.requests, r)
	var response *http.Response
	if w.intercept != nil {
		response = w.intercept(r)
	}
	w.mu.Unlock()
	if response != nil {
		return response, nil
	}
	response, err := next.RoundTrip(r)
	if err == nil && r.URL.Query().Has("watch") {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.watches = append(w.watches, response.Body)
	}
	return response, err
}

// dropWatches closes the open watches and returns their number.
func (w *proxy) dropWatches() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	dropped := len(w.watches)
	for _, body := range w.watches {
		_ = body.Close()
	}
	w.watches = nil
	return dropped
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func failure(code int, reason metav1.StatusReason) *http.Response {
	body, _ := json.Marshal(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(code), Reason: reason, Message: string(reason),
	})
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(body))}
}
