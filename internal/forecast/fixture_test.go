package forecast_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/forecast/scenario"
)

const (
	namespace = "shop"
	hostname  = corev1.LabelHostname
	zone      = corev1.LabelTopologyZone
)

type (
	objects    = []cluster.Object
	nodeOption = func(*corev1.Node)
	podOption  = func(*corev1.PodSpec)
)

// withName fills in an object's kind and name.
func withName[T cluster.Object](kind cluster.Kind, name string, o T) T {
	o.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
	o.SetName(name)
	if kind.Namespaced {
		o.SetNamespace(namespace)
	}
	return o
}

// snapshot returns a cluster in which every kind was seen except the given kinds.
func snapshot(all objects, unseen ...cluster.Kind) *cluster.Snapshot {
	coverage := cluster.Coverage{}
	for _, kind := range cluster.CoreKinds() {
		coverage[kind.GroupKind()] = cluster.KindCoverage{Complete: true}
	}
	for _, kind := range unseen {
		coverage[kind.GroupKind()] = cluster.KindCoverage{Reason: "listing " + kind.Resource + " is forbidden"}
	}
	return cluster.New(cluster.Origin{Coverage: coverage}, all...)
}

func annotatedNamespace(key, value string) *corev1.Namespace {
	return withName(cluster.Namespaces, namespace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{key: value}}})
}

// node has 4 CPUs and 16Gi. Its name starts with its zone: "a1" is in zone a.
func node(name string, options ...nodeOption) *corev1.Node {
	n := withName(cluster.Nodes, name, &corev1.Node{})
	n.Labels = map[string]string{hostname: name, zone: name[:1]}
	n.Status.Allocatable = resources("cpu=4,memory=16Gi,pods=110")
	for _, option := range options {
		option(n)
	}
	return n
}

func parseLabels(text string) labels.Set {
	set, err := labels.ConvertSelectorToLabelsMap(text)
	if err != nil {
		panic(err)
	}
	return set
}

func resources(text string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for name, amount := range parseLabels(text) {
		list[corev1.ResourceName(name)] = resource.MustParse(amount)
	}
	return list
}

func labelled(text string) nodeOption {
	return func(n *corev1.Node) { n.Labels = labels.Merge(n.Labels, parseLabels(text)) }
}

func tainted(key string, effect corev1.TaintEffect) nodeOption {
	return func(n *corev1.Node) {
		n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: key, Value: "reserved", Effect: effect})
	}
}

func sized(text string) nodeOption {
	return func(n *corev1.Node) { n.Status.Allocatable = resources(text) }
}

func cordoned(n *corev1.Node) { n.Spec.Unschedulable = true }

func infra(n *corev1.Node) {
	n.Labels[cluster.InfraRole] = ""
	tainted(cluster.InfraRole, corev1.TaintEffectNoSchedule)(n)
}

func template(app string, options []podOption) corev1.PodTemplateSpec {
	t := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: parseLabels("app=" + app)}, Spec: corev1.PodSpec{Containers: []corev1.Container{{}}}}
	for _, option := range options {
		option(&t.Spec)
	}
	return t
}

func deployment(name string, replicas int32, options ...podOption) *appsv1.Deployment {
	return withName(cluster.Deployments, name, &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: &replicas, Template: template(name, options)}})
}

func statefulSet(replicas int32, options ...podOption) *appsv1.StatefulSet {
	return withName(cluster.StatefulSets, "db", &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Replicas: &replicas, Template: template("db", options)}})
}

func daemonSet(name string, options ...podOption) *appsv1.DaemonSet {
	return withName(cluster.DaemonSets, name, &appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{Template: template(name, options)}})
}

// pod has no controller.
func pod(name, node string, options ...podOption) *corev1.Pod {
	t := template(name, options)
	t.Spec.NodeName = node
	return withName(cluster.Pods, name, &corev1.Pod{ObjectMeta: t.ObjectMeta, Spec: t.Spec})
}

func ownedBy(kind cluster.Kind, name string, p *corev1.Pod) *corev1.Pod {
	p.OwnerReferences = []metav1.OwnerReference{{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Name: name, Controller: new(true)}}
	return p
}

func workload(o cluster.Object) cluster.Workload {
	w, _ := cluster.AsWorkload(o)
	return w
}

// running returns a Deployment or StatefulSet, and a pod of it on each node.
func running(o cluster.Object, nodes ...string) objects {
	all := objects{o}
	for i, name := range nodes {
		p := scenario.Pod(workload(o), "old", i)
		p.Spec.NodeName = name
		all = append(all, withName(cluster.Pods, p.Name, p))
	}
	return all
}

func selecting(text string) podOption {
	return func(s *corev1.PodSpec) { s.NodeSelector = parseLabels(text) }
}

func tolerating(t corev1.Toleration) podOption {
	return func(s *corev1.PodSpec) { s.Tolerations = append(s.Tolerations, t) }
}

var toleratingAll = tolerating(corev1.Toleration{Operator: corev1.TolerationOpExists})

func onInfra(s *corev1.PodSpec) {
	s.NodeSelector = map[string]string{cluster.InfraRole: ""}
	tolerating(corev1.Toleration{Key: cluster.InfraRole, Operator: corev1.TolerationOpExists})(s)
}

func requesting(text string) podOption {
	return func(s *corev1.PodSpec) { s.Containers[0].Resources.Requests = resources(text) }
}

func withHostPort(port int32, protocol corev1.Protocol) podOption {
	return func(s *corev1.PodSpec) {
		s.HostNetwork, s.Containers[0].Ports = true, []corev1.ContainerPort{{ContainerPort: port, Protocol: protocol}}
	}
}

func terms(app, key string) []corev1.PodAffinityTerm {
	return []corev1.PodAffinityTerm{{TopologyKey: key, LabelSelector: &metav1.LabelSelector{MatchLabels: parseLabels("app=" + app)}}}
}

func antiAffinityTo(app, key string) podOption {
	return func(s *corev1.PodSpec) {
		s.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(app, key)}}
	}
}

func affinityTo(app, key string) podOption {
	return func(s *corev1.PodSpec) {
		s.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(app, key)}}
	}
}

func spreading(app, key string, edits ...func(*corev1.TopologySpreadConstraint)) podOption {
	c := corev1.TopologySpreadConstraint{TopologyKey: key, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: terms(app, key)[0].LabelSelector}
	for _, edit := range edits {
		edit(&c)
	}
	return func(s *corev1.PodSpec) { s.TopologySpreadConstraints = append(s.TopologySpreadConstraints, c) }
}

func requiring(key string, values ...string) *corev1.NodeSelector {
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}},
	}}}
}

// check compares results, formatted with one line for each pod count, reason and note.
func check(t *testing.T, results []forecast.Result, want ...string) {
	t.Helper()
	var got []string
	for _, r := range results {
		line := fmt.Sprintf("%s %d/%d %s", r.Workload.Name, r.Placed, r.Pods, strings.Join(slices.Sorted(slices.Values(r.Nodes)), " "))
		if line = strings.TrimSpace(line); r.Uncertain {
			line += ", uncertain"
		}
		got = append(got, line)
		for _, reason := range r.Reasons {
			got = append(got, fmt.Sprintf("%s: %s => %s", reason.Cause, reason.Message, reason.Fix))
		}
		got = append(got, r.Notes...)
	}
	if !cmp.Equal(want, got) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// rollCase rolls one workload out on a cluster.
type rollCase struct {
	name   string
	have   objects
	unseen []cluster.Kind
	roll   cluster.Object
	want   []string
}

func runRolls(t *testing.T, cases []rollCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			check(t, forecast.New(snapshot(c.have, c.unseen...)).Roll(workload(c.roll)), c.want...)
		})
	}
}

func lines(each ...string) []string { return each }
