package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

// Objects of examples/cluster.
const (
	master          = "ip-10-0-4-10.ec2.internal"
	worker          = "ip-10-0-11-21.ec2.internal"
	workerInSameSet = "ip-10-0-12-22.ec2.internal"
	workerSet       = "shop-7kq2m-worker-us-east-1a"
)

var (
	router     = cluster.Deployments.Ref("openshift-ingress", "router-default")
	prometheus = cluster.StatefulSets.Ref("openshift-monitoring", "prometheus-k8s")
	storefront = cluster.Deployments.Ref("shop", "storefront")
	ebsPlugin  = cluster.DaemonSets.Ref("openshift-cluster-csi-drivers", "aws-ebs-csi-driver-node")
	monitoring = cluster.ConfigMaps.Ref("openshift-monitoring", "cluster-monitoring-config")
	scheduler  = cluster.Schedulers.Ref("", "cluster")
	ingress    = cluster.Ref{APIVersion: "operator.openshift.io/v1", Kind: "IngressController", Namespace: "openshift-ingress-operator", Name: "default"}

	infraNodes  = []string{"infra-a", "infra-b", "infra-c"}
	tolerateAll = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	infraTarget = component.Target{Selector: labels.Set{cluster.InfraRole: ""}, Taints: []corev1.Taint{pool.DefaultTaint}}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(path string) *cluster.Snapshot {
	return must(dump.Read(context.Background(), []string{path}, Kinds(v1alpha1.InfraLayoutSpec{})))
}

var sample = sync.OnceValue(func() *cluster.Snapshot { return read("../../examples/cluster") })

// movedCluster is the sample cluster as a plan predicts it: three modelled infra nodes, and every component moved to them.
var movedCluster = sync.OnceValue(func() *cluster.Snapshot {
	s := sample()
	sim := forecast.New(s)
	for _, name := range infraNodes {
		model := machineset.ModelNode(s, s.MachineSet("shop-7kq2m-worker-us-east-1"+strings.TrimPrefix(name, "infra-")), name)
		model.Node.Labels[cluster.InfraRole], model.Node.Spec.Taints = "", infraTarget.Taints
		size(model.Node, "8", "31Gi")
		sim.AddNode(forecast.NewNode{Node: model.Node, CSINode: model.CSINode, TemplateNode: model.TemplateNode})
	}
	for _, in := range component.Instances(s, nil) {
		move := must(in.MoveTo(infraTarget))
		config := must(in.Kind.FromMap(must(edit.Apply(in.Object, in.Name, move.Changes())).After))
		sim.Update(config)
		for _, r := range move.Rollouts(s, config) {
			sim.Roll(r.Wanted)
		}
	}
	return sim.Snapshot()
})

func size(n *corev1.Node, cpus, memory string) {
	n.Status.Capacity = corev1.ResourceList{"cpu": resource.MustParse(cpus), "memory": resource.MustParse(memory), "pods": resource.MustParse("250")}
	n.Status.Allocatable = n.Status.Capacity
}

// testCluster is a cluster and options that a test changes.
type testCluster struct {
	*cluster.Snapshot
	Options
}

func (w *testCluster) run() Report { return Run(w.Snapshot, w.Options) }

func (w *testCluster) add(objects ...cluster.Object) { w.Snapshot = w.With(objects...) }

func (w *testCluster) remove(refs ...cluster.Ref) { w.Snapshot = w.Without(refs...) }

func change[T cluster.Object](w *testCluster, ref cluster.Ref, how func(T)) {
	o := w.Get(ref).DeepCopyObject().(T)
	how(o)
	w.add(o)
}

func (w *testCluster) node(name string, how func(*corev1.Node)) {
	change(w, cluster.Nodes.Ref("", name), how)
}

func (w *testCluster) each(test func(*corev1.Node) bool, how func(*corev1.Node)) {
	for _, n := range w.NodesWhere(test) {
		w.node(n.Name, how)
	}
}

func isWorker(n *corev1.Node) bool { return !cluster.IsControlPlane(n) && !cluster.HasInfraLabel(n) }

func (w *testCluster) template(ref cluster.Ref, how func(*corev1.PodSpec)) {
	workload, _ := w.Workload(ref)
	workload = workload.Copy()
	how(&workload.Template.Spec)
	w.add(workload.Object)
}

func (w *testCluster) pods(owner cluster.Ref, how func(*corev1.Pod)) {
	for _, pod := range w.PodsOf(owner) {
		change(w, cluster.RefOf(pod), how)
	}
}

func (w *testCluster) removePods(owner cluster.Ref) {
	for _, pod := range w.PodsOf(owner) {
		w.remove(cluster.RefOf(pod))
	}
}

// removeNode removes a node and its pods.
func (w *testCluster) removeNode(name string) {
	sim := forecast.New(w.Snapshot)
	sim.RemoveNode(name)
	w.Snapshot = sim.Snapshot()
}

// set writes a value, given as YAML, at a dotted path of any object.
func (w *testCluster) set(ref cluster.Ref, path, value string) {
	kinds := Kinds(w.Layout)
	kind := kinds[slices.IndexFunc(kinds, func(k cluster.Kind) bool { return k.GroupKind() == ref.GroupKind() })]
	content := must(cluster.ToMap(w.Get(ref)))
	if err := unstructured.SetNestedField(content, parse("value: " + value).Object["value"], strings.Split(path, ".")...); err != nil {
		panic(err)
	}
	w.add(must(kind.FromMap(content)))
}

func parse(text string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &u.Object); err != nil {
		panic(err)
	}
	return u
}

func (w *testCluster) config(version, text string) {
	w.set(cluster.ClusterVersions.Ref("", "version"), "status.desired.version", version)
	change(w, monitoring, func(cm *corev1.ConfigMap) { cm.Data = map[string]string{"config.yaml": text} })
}

func (w *testCluster) annotate(namespace, key, value string) {
	change(w, cluster.Namespaces.Ref("", namespace), func(ns *corev1.Namespace) { metav1.SetMetaDataAnnotation(&ns.ObjectMeta, key, value) })
}

// isolateBySelector swaps the infra taint for a default node selector, from which the platform's namespaces opt out.
func (w *testCluster) isolateBySelector() {
	w.each(cluster.IsInfra, func(n *corev1.Node) { n.Spec.Taints = nil })
	w.each(isWorker, func(n *corev1.Node) { n.Labels["app"] = "yes" })
	w.set(scheduler, "spec.defaultNodeSelector", "app=yes")
	for _, ns := range w.Objects(cluster.Namespaces) {
		if strings.HasPrefix(ns.GetName(), "openshift-") {
			w.annotate(ns.GetName(), cluster.ProjectSelectorAnnotation, "")
		}
	}
}

// pod adds a running pod, controlled by an owner of this kind unless that is "".
func (w *testCluster) pod(namespace, name, ownerKind, node string) *corev1.Pod {
	pod := cluster.Pods.New().(*corev1.Pod)
	pod.Namespace, pod.Name, pod.Spec.NodeName, pod.Status.Phase = namespace, name, node, corev1.PodRunning
	if ownerKind != "" {
		pod.Name = name + "-x"
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: ownerKind, Name: name, Controller: ptr.To(true)}}
	}
	w.add(pod)
	return pod
}

func (w *testCluster) daemonSet(namespace, name string) *appsv1.DaemonSet {
	ds := cluster.DaemonSets.New().(*appsv1.DaemonSet)
	ds.Namespace, ds.Name = namespace, name
	w.add(ds)
	return ds
}

func (w *testCluster) addGateway(place func(*corev1.PodSpec)) {
	d := &appsv1.Deployment{}
	d.SetGroupVersionKind(cluster.Deployments.GroupVersionKind)
	d.Namespace, d.Name, d.Labels = "openshift-ingress", "edge-openshift-default", map[string]string{"gateway.networking.k8s.io/gateway-name": "edge"}
	place(&d.Spec.Template.Spec)
	w.add(d, parse("{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {namespace: openshift-ingress, name: edge}}"))
}

func (w *testCluster) configPool(name, role string) {
	w.add(must(cluster.MachineConfigPools.FromMap(parse(fmt.Sprintf(`{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfigPool,
		metadata: {name: %s}, spec: {nodeSelector: {matchLabels: {node-role.kubernetes.io/%s: ""}}}}`, name, role)).Object)))
}

func (w *testCluster) storageNode(name string) {
	w.node(name, func(n *corev1.Node) {
		n.Labels[cluster.InfraRole], n.Labels[cluster.StorageLabel], n.Spec.Taints = "", "", []corev1.Taint{pool.StorageTaint}
	})
}

// hide removes the kinds from the input, as when listing them is forbidden.
func (w *testCluster) hide(hidden ...cluster.Kind) {
	origin := w.Origin()
	origin.Coverage = maps.Clone(origin.Coverage)
	var objects []cluster.Object
	for _, kind := range Kinds(w.Layout) {
		if slices.ContainsFunc(hidden, func(k cluster.Kind) bool { return k.GroupKind() == kind.GroupKind() }) {
			origin.Coverage[kind.GroupKind()] = cluster.KindCoverage{Reason: "listing " + kind.Resource + " is forbidden"}
		} else {
			objects = append(objects, w.Objects(kind)...)
		}
	}
	w.Snapshot = cluster.New(origin, objects...)
}

// large returns movedCluster with 500 more workers, and 27,000 more pods of 4,500 Deployments.
func large(tb testing.TB) *cluster.Snapshot {
	tb.Helper()
	s := movedCluster()
	var objects []cluster.Object
	for i := range 500 {
		n := s.Node(worker).DeepCopy()
		n.Name = fmt.Sprintf("worker-%d", i)
		n.Labels[corev1.LabelHostname] = n.Name
		size(n, "32", "128Gi")
		ns := s.Namespace("shop").DeepCopy()
		ns.Name = fmt.Sprintf("team-%d", i)
		objects = append(objects, n, ns)
	}
	for i := range 4500 {
		d := s.Get(storefront).DeepCopyObject().(*appsv1.Deployment)
		d.Namespace, d.Name = fmt.Sprintf("team-%d", i%500), fmt.Sprintf("app-%d", i)
		objects = append(objects, d)
		for j := range 6 {
			pod := s.PodsOf(storefront)[0].DeepCopy()
			pod.Namespace, pod.Name, pod.Spec.NodeName = d.Namespace, fmt.Sprintf("%s-%d", d.Name, j), fmt.Sprintf("worker-%d", (i*6+j)%500)
			pod.OwnerReferences[0].Name = d.Name + "-" + pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
			objects = append(objects, pod)
		}
	}
	return s.With(objects...)
}
