package operator

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/lab"
)

// BenchmarkMemory reports the operator's peak resident memory, from its start through 20 plans of the whole move. It
// reads /proc, and so needs Linux.
func BenchmarkMemory(b *testing.B) {
	const (
		nodes, pods, plans = 200, 20000, 20
		targetMiB          = 200
	)
	s := start(b, lab.Options{From: []string{sample, generate(b, nodes, pods)}, Bare: true})
	must(b, s.Client.Create(b.Context(), layoutOf(b, "{}")))
	peak := 0.0
	for b.Loop() {
		s.launch(b)
		for i := range plans {
			s.patchSpec(b, fmt.Sprintf("{pools: [{machines: {replicas: %d}}]}", 3+i%2))
			s.await(b, v1alpha1.ConditionReady, "Drifted")
		}
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.operator.Process.Pid))
		must(b, err)
		kib, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
		must(b, err)
		peak = max(peak, kib/1024)
		b.ReportMetric(s.scrape(b)["process_cpu_seconds_total"], "cpu-s")
		s.stop(syscall.SIGTERM)
	}
	if billable := *s.layout(b).Status.Subscription.BillableNodes; billable < nodes {
		b.Fatalf("the operator saw only %d nodes", billable)
	}
	if b.ReportMetric(peak, "peak-MiB"); peak > targetMiB {
		b.Errorf("the peak of %.0f MiB is above the target of %d", peak, targetMiB)
	}
}

// generate writes copies of one of the sample's workers and applications, five pods to a Deployment and a hundred to a
// namespace.
func generate(b *testing.B, nodes, pods int) (path string) {
	seen := read(b, sample)
	shop := seen.Pods()[slices.IndexFunc(seen.Pods(), func(p *corev1.Pod) bool { return p.Namespace == "shop" && strings.HasPrefix(p.Name, "catalog-") })]
	var items []cluster.Object
	add := func(o cluster.Object, namespace, name string) {
		o.SetNamespace(namespace)
		o.SetName(name)
		o.SetUID(types.UID(fmt.Sprint("generated-", len(items))))
		items = append(items, o)
	}
	for i := range nodes {
		node, name := seen.Node(shop.Spec.NodeName).DeepCopy(), fmt.Sprint("node-", i)
		node.Labels[corev1.LabelHostname], node.Annotations, node.Spec.ProviderID = name, nil, ""
		add(node, "", name)
	}
	// Real pods carry kilobytes that the operator has to read and drop.
	var env []corev1.EnvVar
	for i := range 30 {
		env = append(env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: strings.Repeat("x", 60)})
	}
	for i := range pods {
		namespace, app := fmt.Sprint("team-", i/100), fmt.Sprint("app-", i/5)
		if i%100 == 0 {
			add(cluster.Namespaces.New(), "", namespace)
		}
		if i%5 == 0 {
			add(seen.Get(seen.Owner(shop)).(*appsv1.Deployment).DeepCopy(), namespace, app)
		}
		pod := shop.DeepCopy()
		set := app + "-" + pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
		metav1.GetControllerOfNoCopy(pod).Name = set
		pod.Spec.NodeName, pod.Spec.Containers[0].Env = fmt.Sprint("node-", i%nodes), env
		add(pod, namespace, fmt.Sprint(set, "-", i))
	}
	data, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	must(b, err)
	path = filepath.Join(b.TempDir(), "generated.json")
	must(b, os.WriteFile(path, data, 0o600))
	return path
}
