package operator

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/config"
	"github.com/infranodes/oc-infra/lab"
)

const (
	root    = "../.."
	sample  = root + "/examples/cluster"
	account = "system:serviceaccount:oc-infra:oc-infra"
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

// ocInfra returns the path of the binary that build provides.
func ocInfra(t testing.TB, build func(context.Context) (string, error)) string {
	t.Helper()
	path, err := build(t.Context())
	must(t, err)
	return path
}

// testCluster is a lab cluster in which config/default has been applied.
type testCluster struct {
	*lab.Cluster
	// operator is nil unless it is running.
	operator       *exec.Cmd
	log            *os.File
	metrics, probe string
	// pluginPath is the binary that the method plugin runs.
	pluginPath string
}

// startEmpty starts a lab in which nothing has been installed yet.
func startEmpty(t testing.TB, opts lab.Options) *testCluster {
	t.Helper()
	if testing.Short() {
		t.Skip("starts a control plane")
	}
	opts.Log = t.Output()
	c, err := lab.Start(t.Context(), opts)
	must(t, err)
	t.Cleanup(c.Stop)
	s := &testCluster{Cluster: c}
	s.log, err = os.Create(filepath.Join(t.TempDir(), "operator.log"))
	must(t, err)
	t.Cleanup(func() {
		s.stop(syscall.SIGKILL)
		if text, _ := os.ReadFile(s.log.Name()); t.Failed() || testing.Verbose() {
			t.Logf("the operator's log:\n%s", text)
		}
		_ = s.log.Close()
	})
	return s
}

func start(t testing.TB, opts lab.Options) *testCluster {
	t.Helper()
	s := startEmpty(t, opts)
	objects, err := config.Install("")
	must(t, err)
	for _, o := range objects {
		// The lab has no Prometheus operator, and so no CRD to check its objects against.
		if o.GroupVersionKind().Group != "monitoring.coreos.com" {
			must(t, s.Client.Create(t.Context(), o, client.FieldValidation(metav1.FieldValidationStrict)))
		}
	}
	eventually(t, "InfraLayouts are served", func() bool { return s.Client.Create(t.Context(), layoutOf(t, "{}"), client.DryRunAll) == nil })
	return s
}

// launch starts the operator as a local process with its ServiceAccount, because the lab's kubelets run no containers.
func (s *testCluster) launch(t testing.TB, args ...string) {
	t.Helper()
	s.launchBinary(t, ocInfra(t, lab.OCInfra), args...)
}

func (s *testCluster) launchBinary(t testing.TB, path string, args ...string) {
	t.Helper()
	kubeconfig, err := s.KubeconfigForServiceAccount(t.Context(), "oc-infra", "oc-infra")
	must(t, err)
	s.metrics, s.probe = freeAddress(t), freeAddress(t)
	s.operator = exec.Command(path, append([]string{
		"operator", "--kubeconfig", kubeconfig, "--grace=10s", "--metrics-bind-address", s.metrics, "--health-probe-bind-address", s.probe,
	}, args...)...)
	s.operator.Env, s.operator.Stderr = lab.OCInfraEnv(), s.log
	if _, isBenchmark := t.(*testing.B); isBenchmark {
		s.operator.Env = []string{} // The lab's GOGC would distort the measurement of memory.
	}
	must(t, s.operator.Start())
}

// stop returns the operator's exit code.
func (s *testCluster) stop(signal syscall.Signal) int {
	if s.operator == nil {
		return 0
	}
	defer func() { s.operator = nil }()
	_ = s.operator.Process.Signal(signal)
	_ = s.operator.Wait()
	return s.operator.ProcessState.ExitCode()
}

func freeAddress(t testing.TB) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer l.Close()
	return l.Addr().String()
}

func parse(t testing.TB, text string) *unstructured.Unstructured {
	t.Helper()
	o := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte(text), o))
	return o
}

func layoutOf(t testing.TB, spec string) *unstructured.Unstructured {
	return parse(t, "{apiVersion: infranodes.dev/v1alpha1, kind: InfraLayout, metadata: {name: cluster}, spec: "+spec+"}")
}

func (s *testCluster) layout(t testing.TB) *v1alpha1.InfraLayout {
	t.Helper()
	var layout v1alpha1.InfraLayout
	must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(get(t, s, layoutOf(t, "{}")).Object, &layout))
	return &layout
}

// patch takes a merge patch in YAML.
func (s *testCluster) patch(t testing.TB, o client.Object, text string, opts ...client.PatchOption) {
	t.Helper()
	body, err := yaml.YAMLToJSON([]byte(text))
	must(t, err)
	must(t, s.Client.Patch(t.Context(), o, client.RawPatch(types.MergePatchType, body), opts...))
}

func (s *testCluster) patchSpec(t testing.TB, spec string) {
	t.Helper()
	s.patch(t, layoutOf(t, "{}"), "spec: "+spec)
}

// await waits until a condition has this reason for the InfraLayout's current generation, and returns it.
func (s *testCluster) await(t testing.TB, kind, reason string) *metav1.Condition {
	t.Helper()
	var c *metav1.Condition
	eventually(t, kind+" has the reason "+reason, func() bool {
		layout := s.layout(t)
		c = meta.FindStatusCondition(layout.Status.Conditions, kind)
		return c != nil && c.Reason == reason && c.ObservedGeneration == layout.Generation
	})
	return c
}

func (s *testCluster) awaitReady(t testing.TB) {
	t.Helper()
	if c := s.await(t, v1alpha1.ConditionReady, "InPlace"); c.Status != metav1.ConditionTrue {
		t.Fatalf("got %+v", c)
	}
}

// writes returns the operator's write requests, except those of leader election.
func (s *testCluster) writes(t testing.TB) []lab.Request {
	t.Helper()
	writes, err := s.Writes(t.Context(), account)
	must(t, err)
	return slices.DeleteFunc(writes, func(r lab.Request) bool { return r.Namespace == "oc-infra" })
}

// changes returns the operator's write requests, except status updates and Events.
func (s *testCluster) changes(t testing.TB) []lab.Request {
	t.Helper()
	return slices.DeleteFunc(s.writes(t), func(r lab.Request) bool { return r.Resource == "infralayouts/status" || r.Resource == "events" })
}

// token returns a token of a ServiceAccount in the namespace default.
func (s *testCluster) token(t testing.TB, name string) string {
	t.Helper()
	path, err := s.KubeconfigForServiceAccount(t.Context(), "default", name)
	must(t, err)
	cfg, err := clientcmd.BuildConfigFromFlags("", path)
	must(t, err)
	return cfg.BearerToken
}

func (s *testCluster) bind(t testing.TB, role, user string) {
	t.Helper()
	must(t, client.IgnoreAlreadyExists(s.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: named("", "test-"+role),
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	})))
}

// scrape returns the metrics by name and labels, as they are written.
func (s *testCluster) scrape(t testing.TB) map[string]float64 {
	t.Helper()
	must(t, client.IgnoreAlreadyExists(s.Client.Create(t.Context(), &rbacv1.ClusterRole{
		ObjectMeta: named("", "metrics"), Rules: []rbacv1.PolicyRule{{NonResourceURLs: []string{"/metrics"}, Verbs: []string{"get"}}},
	})))
	s.bind(t, "metrics", "system:serviceaccount:default:prometheus")
	token, text := s.token(t, "prometheus"), ""
	eventually(t, "metrics are served", func() bool {
		var code int
		code, text = fetch(t, "https://"+s.metrics+"/metrics", token)
		return code == http.StatusOK
	})
	values := map[string]float64{}
	for line := range strings.Lines(text) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), " "); name != "#" {
			values[name], _ = strconv.ParseFloat(value, 64)
		}
	}
	return values
}

// fetch returns the status 0 if there is no answer.
func fetch(t testing.TB, url, token string) (code int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must(t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	// The lab has no service CA, so the operator uses a self-signed certificate.
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(text)
}

// get fills in o, of which only the name need be set.
func get[T client.Object](t testing.TB, s *testCluster, o T) T {
	t.Helper()
	must(t, s.Client.Get(t.Context(), client.ObjectKeyFromObject(o), o))
	return o
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) { return holds(), nil })
	if err != nil {
		t.Fatalf("timed out waiting until %s", what)
	}
}
