package operator

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/guard"
	"github.com/infranodes/oc-infra/lab"
)

const (
	image       = "registry.example.com/tools/oc-infra:v1"
	downloadURL = "https://downloads.example.com/oc-infra"
	installFrom = "install --image " + image + " --download-url " + downloadURL
)

// TestInstall follows one cluster through installs and uninstalls. Each subtest builds on those before it.
func TestInstall(t *testing.T) {
	t.Parallel()
	s := startEmpty(t, lab.Options{From: []string{sample, "testdata/monitoring-kinds.yaml"}, CRDs: []string{downloadCRD(t)}})
	s.pluginPath = ocInfra(t, lab.OCInfra)
	for _, subtest := range []struct {
		name string
		run  func(*testing.T, *testCluster)
	}{
		{"a dry run writes nothing, and skips what the cluster lacks", installsInDryRun},
		{"install, a layout and uninstall leave nothing and move nothing", leavesNothing},
		{"uninstall keeps the layout, and a namespace with other contents", keepsWhatOthersMade},
		{"objects that were created in another way are not taken over", sharesExistingObjects},
	} {
		if !t.Run(subtest.name, func(t *testing.T) { subtest.run(t, s) }) {
			return
		}
	}
}

func downloadCRD(t *testing.T) string {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/openshift/api").Output()
	must(t, err)
	return filepath.Join(strings.TrimSpace(string(dir)), "console/v1/zz_generated.crd-manifests/00_consoleclidownloads.crd.yaml")
}

// plugin runs oc infra as the administrator. It checks the exit code, and that the output has each of the texts.
func (s *testCluster) plugin(t *testing.T, exitCode int, command string, texts ...string) (stdout string) {
	t.Helper()
	var out, errOut bytes.Buffer
	cmd := exec.CommandContext(t.Context(), s.pluginPath, append(strings.Fields(command), "--kubeconfig", s.Kubeconfig)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = lab.OCInfraEnv(), &out, &errOut
	err := cmd.Run()
	output := out.String() + errOut.String()
	if cmd.ProcessState.ExitCode() != exitCode || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(output, text) }) {
		t.Fatalf("%s: got %v, want the exit code %d and %q in:\n%s", command, err, exitCode, texts, output)
	}
	return out.String()
}

// inventory returns every object in the cluster, except Events, which expire, and the IPAddresses of Services.
func (s *testCluster) inventory(t *testing.T) sets.Set[string] {
	t.Helper()
	groups, err := discovery.NewDiscoveryClientForConfigOrDie(s.Config).ServerPreferredResources()
	must(t, err)
	all := sets.New[string]()
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, groups) {
		for _, resource := range group.APIResources {
			var list metav1.PartialObjectMetadataList
			list.SetGroupVersionKind(schema.FromAPIVersionAndKind(group.GroupVersion, resource.Kind+"List"))
			must(t, client.IgnoreNotFound(s.Client.List(t.Context(), &list)))
			for _, o := range list.Items {
				if resource.Kind != "Event" && resource.Kind != "IPAddress" {
					all.Insert(resource.Kind + " " + o.Namespace + "/" + o.Name)
				}
			}
		}
	}
	return all
}

// ours returns the objects with oc-infra's name or API group in their kind, namespace or name.
func ours(inventory sets.Set[string]) []string {
	return slices.DeleteFunc(sets.List(inventory), func(o string) bool {
		return !strings.Contains(o, "oc-infra") && !strings.Contains(o, "infranodes") && !strings.HasPrefix(o, v1alpha1.Kind)
	})
}

func (s *testCluster) adminWrites(t *testing.T) []lab.Request {
	writes, err := s.Writes(t.Context(), lab.Admin)
	must(t, err)
	return writes
}

// placement returns the node of each pod but the operator's, by the pod's UID.
func (s *testCluster) placement(t *testing.T) map[string]string {
	var pods corev1.PodList
	must(t, s.Client.List(t.Context(), &pods))
	nodes := map[string]string{}
	for _, p := range pods.Items {
		if p.Namespace != "oc-infra" {
			nodes[string(p.UID)] = p.Spec.NodeName
		}
	}
	return nodes
}

func installsInDryRun(t *testing.T, s *testCluster) {
	s.plugin(t, 0, installFrom+" --dry-run=server", "deployment.apps/oc-infra created (server dry run)",
		"configmap/oc-infra-dashboard skipped: the cluster has no namespace openshift-config-managed",
		"prometheusrule.monitoring.coreos.com/oc-infra skipped: the cluster does not serve this kind")
	s.plugin(t, 0, "uninstall --yes", "nothing to remove")
	if writes := s.adminWrites(t); len(writes) > 0 {
		t.Errorf("got the writes %v", writes)
	}
}

func leavesNothing(t *testing.T, s *testCluster) {
	s.namespace(t, named("", "openshift-config-managed"))
	s.plugin(t, 0, installFrom, "configmap/oc-infra-dashboard created", "consoleclidownload.console.openshift.io/oc-infra created", "is running")
	writes := len(s.adminWrites(t))
	if out := s.plugin(t, 0, installFrom); len(s.adminWrites(t)) > writes {
		t.Errorf("installing again wrote to the cluster:\n%s", out)
	}
	s.plugin(t, 0, "install --image "+image+".1", "deployment.apps/oc-infra configured", "namespace/oc-infra unchanged")
	if d := get(t, s, &appsv1.Deployment{ObjectMeta: named("oc-infra", "oc-infra")}); d.Spec.Template.Spec.Containers[0].Image != image+".1" ||
		d.Status.UpdatedReplicas != 1 || d.Status.Replicas != 1 {
		t.Errorf("the upgrade has not been rolled out: %+v", d.Status)
	}

	s.launchBinary(t, s.pluginPath, leaderElectionFlags...)
	must(t, s.Client.Create(t.Context(), layoutOf(t, "{mode: Enforce, deletionPolicy: Revert, guard: Deny}")))
	s.awaitReady(t)
	s.await(t, v1alpha1.ConditionGuarded, "Deny")
	s.settle(t)
	s.wantMoved(t, true)
	before, placement := s.inventory(t), s.placement(t)

	writes = len(s.adminWrites(t))
	s.plugin(t, 2, "uninstall", "add --yes")
	s.plugin(t, 0, "uninstall --dry-run=server --delete-layout", "namespace/oc-infra deleted (server dry run)")
	leases, err := apply.NewClient(s.Config)
	must(t, err)
	other := apply.NewLease(leases, clock.RealClock{})
	must(t, other.TryAcquire(t.Context(), "alice"))
	s.plugin(t, 1, "uninstall --yes", "nothing was changed", "alice holds the Lease")
	must(t, other.Release(t.Context()))
	if got := s.adminWrites(t)[writes:]; len(got) > 0 {
		t.Fatalf("commands that should change nothing wrote %v", got)
	}

	// The operator outlives its Deployment here, which is the worst case: it would revert if it saw the layout deleted.
	var removed unstructured.UnstructuredList
	must(t, json.Unmarshal([]byte(s.plugin(t, 0, "uninstall --yes --delete-layout -o json")), &removed))
	s.stop(syscall.SIGKILL)
	must(t, s.Settle(t.Context()))

	after := s.inventory(t)
	if left := ours(after); len(left) > 0 {
		t.Errorf("uninstall left %v", left)
	}
	if lost := before.Difference(after).Delete(ours(before)...); lost.Len() > 0 {
		t.Errorf("uninstall also removed %v", sets.List(lost))
	}
	if !maps.Equal(placement, s.placement(t)) {
		t.Error("uninstall moved pods")
	}
	deletions := slices.DeleteFunc(s.adminWrites(t)[writes:], func(r lab.Request) bool { return r.Verb != "delete" || r.Code != http.StatusOK })
	if slices.ContainsFunc(deletions[:3], func(r lab.Request) bool { return !strings.HasPrefix(r.Name, guard.Name) }) {
		t.Errorf("the guard was not deleted first: %v", deletions)
	}
	i := slices.IndexFunc(removed.Items, func(o unstructured.Unstructured) bool { return o.GetKind() == v1alpha1.Kind })
	if i < 0 || removed.Items[i].Object["spec"].(map[string]any)["guard"] != "Deny" {
		t.Errorf("the output has no copy of the layout: %v", removed.Items)
	}
}

func keepsWhatOthersMade(t *testing.T, s *testCluster) {
	s.plugin(t, 0, installFrom+" --wait=false")
	// No operator is running to remove this finalizer.
	layout := layoutOf(t, "{mode: Enforce, deletionPolicy: Revert}")
	layout.SetFinalizers([]string{v1alpha1.RevertFinalizer})
	must(t, s.Client.Create(t.Context(), layout))
	for _, name := range []string{"pull-secret", "default-dockercfg-x7k2q"} {
		must(t, s.Client.Create(t.Context(), &corev1.Secret{ObjectMeta: named("oc-infra", name)}))
	}
	must(t, s.Client.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: named("oc-infra", "notes")}))

	s.plugin(t, 0, "uninstall --yes", "namespace/oc-infra kept: it also holds ConfigMap/notes and Secret/pull-secret\n")
	want := []string{
		"APIService /v1alpha1.infranodes.dev", "ConfigMap oc-infra/notes", "CustomResourceDefinition /infralayouts.infranodes.dev",
		"InfraLayout /cluster", "Namespace /oc-infra", "Secret oc-infra/default-dockercfg-x7k2q", "Secret oc-infra/pull-secret",
	}
	if diff := cmp.Diff(want, ours(s.inventory(t))); diff != "" {
		t.Errorf("(-want +left):\n%s", diff)
	}
	if kept := s.layout(t); kept.Spec.Mode != v1alpha1.ModeObserve || len(kept.Finalizers) > 0 {
		t.Errorf("the layout has the mode %s and the finalizers %v", kept.Spec.Mode, kept.Finalizers)
	}

	must(t, s.Client.Delete(t.Context(), &corev1.Secret{ObjectMeta: named("oc-infra", "pull-secret")}))
	must(t, s.Client.Delete(t.Context(), &corev1.ConfigMap{ObjectMeta: named("oc-infra", "notes")}))
	s.plugin(t, 0, "uninstall --yes --delete-layout")
	if left := ours(s.inventory(t)); len(left) > 0 {
		t.Errorf("uninstall left %v", left)
	}
}

func sharesExistingObjects(t *testing.T, s *testCluster) {
	s.namespace(t, named("", "oc-infra"))
	role := parse(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: oc-infra},
  rules: [{apiGroups: [""], resources: [nodes], verbs: [get]}]}`)
	must(t, s.Client.Create(t.Context(), role))
	writes := len(s.adminWrites(t))
	s.plugin(t, 1, installFrom, "nothing was changed", "clusterrole.rbac.authorization.k8s.io/oc-infra", "--force-conflicts")

	fromOLM := parse(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: oc-infra, labels: {app.kubernetes.io/name: oc-infra}},
  spec: {replicas: 0, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}}`)
	must(t, s.Client.Create(t.Context(), fromOLM))
	s.plugin(t, 1, installFrom+" --force-conflicts", "default/oc-infra was installed in another way")
	s.plugin(t, 1, "uninstall --yes", "default/oc-infra was installed in another way")
	must(t, s.Client.Delete(t.Context(), fromOLM))
	if got := s.adminWrites(t)[writes:]; len(got) > 0 {
		t.Fatalf("commands that were refused wrote %v", got)
	}

	s.plugin(t, 0, installFrom+" --force-conflicts --wait=false", "namespace/oc-infra configured: it existed before")
	s.plugin(t, 0, "uninstall --yes --delete-layout", "namespace/oc-infra kept", "clusterrole.rbac.authorization.k8s.io/oc-infra kept")
	get(t, s, role)
	if namespace := get(t, s, &corev1.Namespace{ObjectMeta: named("", "oc-infra")}); namespace.DeletionTimestamp != nil {
		t.Error("the administrator's namespace is being deleted")
	}
}
