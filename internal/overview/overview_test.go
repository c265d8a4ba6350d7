package overview_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/sampletest"
	"github.com/infranodes/oc-infra/internal/subscription"
)

func nodeOf(s *cluster.Snapshot, name string) overview.Node {
	nodes := overview.Summarize(s, nil).Nodes
	return nodes[slices.IndexFunc(nodes, func(n overview.Node) bool { return n.Name == name })]
}

func componentOf(s *cluster.Snapshot, name string) overview.Component {
	list := overview.Summarize(s, nil).Components
	return list[slices.IndexFunc(list, func(c overview.Component) bool { return c.Name == name })]
}

func TestIdentity(t *testing.T) {
	sample := sampletest.WithOrigin(sampletest.Cluster(t), func(o *cluster.Origin) {
		o.CapturedAt = time.Date(2026, 3, 1, 10, 0, 0, 999, time.FixedZone("CET", 3600))
	})
	for url, name := range map[string]string{"https://api.prod.example.com:6443": "prod.example.com", "https://192.0.2.1:31000": "prod-x1", "::": "prod-x1"} {
		infra := cluster.Get[*configv1.Infrastructure](sample, cluster.Infrastructures, "", "cluster").DeepCopy()
		infra.Status.APIServerURL, infra.Status.InfrastructureName = url, "prod-x1"
		want := overview.Identity{
			ID: "id", Name: name, Version: sample.Version().String(), Platform: "AWS", CapturedAt: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC),
		}
		if diff := cmp.Diff(want, overview.Identify(sampletest.WithID(sample, "id").With(infra))); diff != "" {
			t.Errorf("%s:\n%s", url, diff)
		}
	}
}

func TestRequestsAreCountedAsTheSchedulerDoes(t *testing.T) {
	requesting := func(cpu string) []corev1.Container {
		return []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse("1Gi"),
		}}}}
	}
	s := sampletest.Cluster(t)
	running := s.PodsOn(sampletest.WorkerA)[0].DeepCopy()
	running.Name, running.Spec.InitContainers, running.Spec.Containers = "running", requesting("700m"), requesting("100m")
	finished := running.DeepCopy()
	finished.Name, finished.Status.Phase = "finished", corev1.PodSucceeded

	before, after := nodeOf(s, sampletest.WorkerA), nodeOf(s.With(running, finished), sampletest.WorkerA)
	got := []int64{int64(*after.Pods - *before.Pods), *after.CPU.Requested - *before.CPU.Requested, *after.Memory.Requested - *before.Memory.Requested}
	if want := []int64{1, 700, 1 << 30}; !slices.Equal(got, want) {
		t.Errorf("pods, CPU and memory rose by %v, want %v", got, want)
	}
}

func TestPercent(t *testing.T) {
	for want, usage := range map[string]overview.Usage{
		"67 true": {Allocatable: 3, Requested: new(int64(2))}, "150 true": {Allocatable: 2, Requested: new(int64(3))},
		"0 true": {Allocatable: 2, Requested: new(int64(0))}, "0 false": {Requested: new(int64(1))},
	} {
		if got := fmt.Sprint(usage.Percent()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestUnreadPodsAreNotCountedAsZero(t *testing.T) {
	s := sampletest.WithForbidden(sampletest.Cluster(t), cluster.Pods)
	n := nodeOf(s, sampletest.WorkerA)
	if _, known := n.CPU.Percent(); known || n.Pods != nil || n.Memory.Requested != nil {
		t.Errorf("the node claims to know its pods: %+v", n)
	}
	if c := componentOf(s, "registry"); c.PodLocations() != "not known" || c.Pinned != overview.NotPinned {
		t.Errorf("the registry is %s, with pods %s", c.Pinned, c.PodLocations())
	}
}

func TestInfraNodeShowsItsApplications(t *testing.T) {
	n := nodeOf(sampletest.WithInfraLabel(sampletest.Cluster(t), sampletest.WorkerA), sampletest.WorkerA)
	got := fmt.Sprintln(n.Purpose, n.Roles, n.Zone, n.Ready, n.Count.Status(), n.PodsIn(subscription.Application))
	if want := "infra [infra worker] us-east-1a true billable 1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPins(t *testing.T) {
	s := sampletest.WithInfraLabel(sampletest.Cluster(t), sampletest.WorkerA)
	stack := component.MonitoringStacks(s)[0]
	blocks := func(selector string, keys ...string) (text string) {
		for _, key := range keys {
			text += fmt.Sprintf("%s: {nodeSelector: {%s}}\n", key, selector)
		}
		return text
	}
	const infra = `node-role.kubernetes.io/infra: ""`
	all := blocks(infra, "prometheusOperator", "prometheusK8s", "alertmanagerMain", "thanosQuerier", "kubeStateMetrics",
		"openshiftStateMetrics", "monitoringPlugin", "metricsServer")
	noTelemeter := s.Without(cluster.Deployments.Ref(stack.ConfigMap.Namespace, "telemeter-client"))

	for name, c := range map[string]struct {
		in     *cluster.Snapshot
		config string
		want   overview.Pin
	}{
		"no selector":                {s, "", overview.NotPinned},
		"every placement field":      {s, all + blocks(infra, "telemeterClient"), overview.PinnedToInfra},
		"all but one":                {s, all, overview.PinnedPartly},
		"all but one that is off":    {noTelemeter, all, overview.PinnedToInfra},
		"other nodes":                {s, blocks("team: red", "prometheusK8s"), overview.PinnedElsewhere},
		"a config that cannot parse": {s, "a: [", overview.PinUnknown},
	} {
		config := stack.Get(s).DeepCopy()
		config.Data[component.MonitoringDataKey] = c.config
		if got := componentOf(c.in.With(config), stack.Instance); got.Pinned != c.want {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
	if got := componentOf(s, "dns").Pinned; got != overview.EveryNode {
		t.Errorf("dns is %s", got)
	}
}

func TestWhereAComponentRuns(t *testing.T) {
	s := sampletest.Cluster(t)
	pods := s.PodsOf(cluster.Deployments.Ref("openshift-ingress", "router-default"))
	pending, terminating := pods[0].DeepCopy(), pods[0].DeepCopy()
	pending.Name, pending.Spec.NodeName = "pending", ""
	terminating.Name, terminating.DeletionTimestamp = "terminating", new(metav1.Now())
	s = sampletest.WithInfraLabel(s, pods[0].Spec.NodeName).With(pending, terminating)

	if got, want := componentOf(s, "router/default").PodLocations(), "1 of 3 on infra, 1 pending"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := nodeOf(s, pods[0].Spec.NodeName).Components; !slices.Contains(got, "router/default") || slices.Contains(got, "dns") {
		t.Errorf("the router's node has the components %v", got)
	}
}

func TestListsAreNeverNull(t *testing.T) {
	bare := cluster.Nodes.New()
	bare.SetName("bare")
	o := overview.Summarize(cluster.New(cluster.Origin{}, bare), nil)
	text, err := json.Marshal([]any{o.Nodes, o.Components})
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"roles", "taints", "components", "selectors", "nodes"} {
		if !strings.Contains(string(text), `"`+key+`":[]`) {
			t.Errorf("%s is not an empty list in %s", key, text)
		}
	}
}
