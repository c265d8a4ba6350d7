package subscription

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
)

const (
	asWorker = cluster.WorkerRole + " "
	asInfra  = cluster.WorkerRole + " " + cluster.InfraRole + " "
	asMaster = cluster.MasterRole + " "
)

// node returns a Ready node. A master is tainted unless it is a worker too.
func node(name, labels string, cpus int64) *corev1.Node {
	n := object(cluster.Nodes, "", name, labels, "").(*corev1.Node)
	n.Status.Capacity = corev1.ResourceList{"cpu": *resource.NewQuantity(cpus, resource.DecimalSI), "pods": resource.MustParse("250")}
	n.Status.Allocatable = n.Status.Capacity
	n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	if cluster.IsControlPlane(n) && !cluster.HasLabel(n, cluster.WorkerRole) {
		n.Spec.Taints = []corev1.Taint{{Key: cluster.MasterRole, Effect: corev1.TaintEffectNoSchedule}}
	}
	return n
}

// running returns a pod that requests one CPU.
func running(at, ownerKind, on string) *corev1.Pod {
	namespace, name, _ := strings.Cut(at, "/")
	pod := object(cluster.Pods, namespace, name, "", "").(*corev1.Pod)
	if ownerKind != "" {
		pod.OwnerReferences = ownedBy("apps/"+ownerKind, name)
	}
	pod.Spec.NodeName = on
	pod.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("1")}}}}
	return pod
}

func on(platform configv1.PlatformType) cluster.Object {
	infra := object(cluster.Infrastructures, "", "cluster", "", "").(*configv1.Infrastructure)
	infra.Status.PlatformStatus = &configv1.PlatformStatus{Type: platform}
	return infra
}

func release(version string) cluster.Object {
	cv := object(cluster.ClusterVersions, "", "version", "", "").(*configv1.ClusterVersion)
	cv.Status.Desired.Version = version
	return cv
}

// snapshotWithout returns a Snapshot that has all objects of every kind except the given resource.
func snapshotWithout(resource string, objects ...cluster.Object) *cluster.Snapshot {
	coverage := cluster.Coverage{}
	for _, kind := range cluster.CoreKinds() {
		coverage[kind.GroupKind()] = cluster.KindCoverage{Complete: kind.Resource != resource}
	}
	return cluster.New(cluster.Origin{Coverage: coverage}, objects...)
}

func text(values ...*int) string {
	data, _ := json.Marshal(values)
	return string(data)
}

func TestNodeIsBillable(t *testing.T) {
	finished, stopping := running("shop/done", "", "n"), running("shop/old", "", "n")
	finished.Status.Phase, stopping.DeletionTimestamp = corev1.PodSucceeded, &metav1.Time{}
	app, sensor := running("shop/web", "StatefulSet", "n"), running("falcon/sensor", "DaemonSet", "n")
	for _, c := range []struct {
		name, labels, unseen string
		pods                 []cluster.Object
		want, reason         string
		telemetry            bool
	}{
		{"an idle worker", asWorker, "", nil, "billable", "it is a worker", true},
		{"a node with no role", "", "", nil, "billable", "it is a worker", true},
		{"an infra node", asInfra, "", []cluster.Object{running("openshift-ingress/router", "StatefulSet", "n"), finished, stopping}, "exempt", "no application", false},
		{"a label with a value", cluster.InfraRole + "=true", "", nil, "exempt", "no application", false},
		{"the legacy label", cluster.LegacyRole + "=infra", "", nil, "exempt", "no application", false},
		{"an application on infra", asInfra, "", []cluster.Object{app, sensor}, "billable", "1 application: StatefulSet shop/web", false},
		{"an unknown DaemonSet on infra", asInfra, "", []cluster.Object{sensor}, "unknown", "DaemonSet falcon/sensor", false},
		{"unseen pods", asInfra, "pods", nil, "unknown", "not every pod was seen", false},
		{"an application among unseen pods", asInfra, "pods", []cluster.Object{app}, "billable", "shop/web", false},
		{"a master", asMaster, "pods", nil, "exempt", "closed to applications", false},
		{"an application on a master", asMaster, "", []cluster.Object{app}, "billable", "shop/web", false},
		{"a schedulable master labelled infra", asMaster + asInfra, "", nil, "billable", "open to applications", true},
		{"a dedicated storage node", asInfra + cluster.StorageLabel, "", nil, "exempt", "no application", false},
		{"a storage node without the infra label", asWorker + cluster.StorageLabel, "", nil, "billable", "counts as a worker", true},
	} {
		r := Count(snapshotWithout(c.unseen, append(c.pods, node("n", c.labels, 4))...), nil)
		if n := r.Nodes[0]; n.Status() != c.want || !strings.Contains(n.Reason, c.reason) || n.Telemetry != c.telemetry {
			t.Errorf("%s: got %s (%s), telemetry %v", c.name, n.Status(), n.Reason, n.Telemetry)
		}
		if odf := strings.Contains(c.labels, cluster.StorageLabel); odf != slices.Contains(r.ODFNodes, "n") {
			t.Errorf("%s: ODF nodes are %v", c.name, r.ODFNodes)
		}
	}
}

func TestTotals(t *testing.T) {
	arm, aws, metal := asWorker+corev1.LabelArchStable+"=arm64", on(configv1.AWSPlatformType), on(configv1.BareMetalPlatformType)
	for _, c := range []struct {
		name    string
		objects []cluster.Object
		// want is core-pairs, core-pairs at most, bare-metal subscriptions and telemetry's core-pairs.
		want string
	}{
		{"rounding once for the cluster", []cluster.Object{aws, node("a", asWorker, 6), node("b", asWorker, 6), node("c", asWorker, 2)}, "[4,4,null,4]"},
		{"an unknown node", []cluster.Object{aws, node("a", asWorker, 4), node("n", asInfra, 8), running("x/y", "DaemonSet", "n")}, "[1,3,null,1]"},
		{"a billable infra node", []cluster.Object{aws, node("a", asWorker, 4), node("n", asInfra, 8), running("x/y", "", "n")}, "[3,3,null,1]"},
		{"a node of unknown size", []cluster.Object{aws, node("a", asWorker, 0), node("b", asWorker, 4)}, "[null,null,null,null]"},
		{"Arm in a cloud", []cluster.Object{aws, node("a", arm, 8)}, "[2,2,null,4]"},
		{"Arm on bare metal", []cluster.Object{metal, node("a", arm, 8)}, "[4,4,1,4]"},
		{"bare metal", []cluster.Object{metal, node("a", asWorker, 64), node("b", asWorker, 64), node("m", asMaster, 64)}, "[32,32,2,32]"},
		{"bare metal without hyperthreading", []cluster.Object{metal, node("a", asWorker+threadingLabel+"=false", 64)}, "[32,32,1,16]"},
		{"IBM Z", []cluster.Object{on(configv1.NonePlatformType), node("a", asWorker+corev1.LabelArchStable+"=s390x", 4)}, "[null,null,null,2]"},
		{"the role label on 4.11", []cluster.Object{aws, release("4.11.9"), node("n", asInfra, 4)}, "[0,0,null,1]"},
		{"a RHEL worker on 4.18", []cluster.Object{aws, release("4.18.1"), node("a", asWorker+"node.openshift.io/os_id=rhel", 4)}, "[1,1,null,0]"},
		{"RHCOS on 4.19", []cluster.Object{aws, release("4.19.1"), node("a", asWorker+"node.openshift.io/os_id=rhel", 4)}, "[1,1,null,1]"},
	} {
		r := Count(snapshotWithout("", c.objects...), nil)
		if got := text(r.CorePairs, r.CorePairsAtMost, r.BareMetalNodes, r.Telemetry.CorePairs); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestExemptionsAreCountedBothWays(t *testing.T) {
	r := Count(snapshotWithout("", node("n", asInfra, 8), running("vault/server", "StatefulSet", "n")), []v1alpha1.ExemptWorkload{{Namespace: "vault"}})
	if got := text(r.BillableNodes, r.CorePairs, r.WithoutExemptions.BillableNodes, r.WithoutExemptions.CorePairs); got != "[0,0,1,2]" {
		t.Errorf("got %s", got)
	}
	if !*r.Nodes[0].BillableWithoutExemptions || !slices.Equal(r.Notes, []string{"The count relies on your own exemptWorkloads for n."}) {
		t.Errorf("got %+v", r)
	}
}

func TestUnseenNodesAreNull(t *testing.T) {
	data, err := json.Marshal(Count(snapshotWithout("nodes"), nil))
	for _, want := range []string{`{"billableNodes":null,"unknownNodes":null,`, `"corePairs":null`, `"nodes":[]`, "Red Hat has the last word"} {
		if err != nil || !strings.Contains(string(data), want) {
			t.Errorf("%s lacks %s (%v)", data, want, err)
		}
	}
}

func TestARO(t *testing.T) {
	objects := []cluster.Object{object(cluster.Namespaces, "", "openshift-azure-operator", "", ""), running("openshift-gitops/argo", "StatefulSet", "c")}
	const tagged = `{"tags":{"node_role":"infra"}}`
	nodes := []struct{ name, size, spec, want string }{
		{"a", "Standard_D8s_v3", tagged, "billable"},
		{"b", "Standard_E8s_v5", `{}`, "billable"},
		{"c", "Standard_E8s_v5", tagged, "billable"},
		{"d", "Standard_E4as_v5", tagged, "exempt"},
		{"e", "Standard_E16s_v5", tagged, "exempt"},
		{"f", "Standard_E16s_v5", "", "unknown"},
		{"g", "Standard_E16s_v5", tagged, "billable"},
	}
	for _, c := range nodes {
		n := node(c.name, asInfra+corev1.LabelInstanceTypeStable+"="+c.size, 8)
		n.Annotations = map[string]string{cluster.MachineAnnotation: cluster.MachineNamespace + "/" + c.name}
		if objects = append(objects, n); c.spec != "" {
			m := object(cluster.Machines, cluster.MachineNamespace, c.name, "", "").(*machinev1.Machine)
			m.Spec.ProviderSpec.Value = &runtime.RawExtension{Raw: []byte(c.spec)}
			objects = append(objects, m)
		}
	}
	r := Count(snapshotWithout("", objects...), nil)
	for i, c := range nodes {
		if got := r.Nodes[i]; got.Status() != c.want {
			t.Errorf("%s: got %s (%s), want %s", c.name, got.Status(), got.Reason, c.want)
		}
	}
	if !slices.Contains(r.Notes, aroLimits) {
		t.Errorf("notes: %q", r.Notes)
	}
}

// moved returns five workers of 4 CPUs with 10 application pods, before and after five router pods leave for an infra node.
func moved() (before, after *cluster.Snapshot) {
	var objects []cluster.Object
	arrivals := []cluster.Object{node("infra", asInfra, 64)}
	for i := range 5 {
		name, router := fmt.Sprint("w", i), fmt.Sprint("openshift-ingress/router", i)
		objects = append(objects, node(name, asWorker, 4), running(router, "StatefulSet", name))
		arrivals = append(arrivals, running(router, "StatefulSet", "infra"))
		for j := range 2 {
			objects = append(objects, running(fmt.Sprint("shop/app", i, "-", j), "StatefulSet", name))
		}
	}
	before = snapshotWithout("", objects...)
	return before, before.With(arrivals...)
}

func TestCompare(t *testing.T) {
	const saveNothing, frees = "New infra nodes save nothing until workers are removed. ", "The move frees 5.0 CPUs and 0.0 GiB of requests on the workers. "
	for _, c := range []struct {
		removable Removable
		// want is the removable workers before and after, and the core-pairs without them.
		want, note string
	}{
		{Removable{After: []string{"w1"}}, "[0,1,4]", "Based on resource requests, 1 worker could then be removed (w1), which would leave 4 core-pairs."},
		{Removable{Before: []string{"w0"}, After: []string{"w0", "w1"}}, "[1,2,3]",
			"Based on resource requests, 2 workers could then be removed (w0 and w1), which would leave 3 core-pairs. Without this plan, 1 could be removed."},
		{Removable{}, "[0,0,5]", "No worker could be removed afterwards while leaving enough capacity to drain another worker."},
		{Removable{Unknown: "pods were not seen"}, "[null,null,null]", "The number of removable workers is not known: pods were not seen."},
	} {
		before, after := moved()
		got := Compare(before, after, nil, c.removable)
		if numbers := text(got.RemovableBefore, got.RemovableWorkers, got.CorePairsIfRemoved); numbers != c.want {
			t.Errorf("%+v: got %s, want %s", c.removable, numbers, c.want)
		}
		if notes := strings.Join(got.Notes, " "); notes != saveNothing+frees+c.note || *got.Before.CorePairs != 5 || *got.After.CorePairs != 5 {
			t.Errorf("%+v: got %s", c.removable, notes)
		}
	}
}

func TestCorpusCounts(t *testing.T) {
	root := os.Getenv("OC_INFRA_CORPUS")
	if root == "" {
		t.Skip("set OC_INFRA_CORPUS to test against real dumps")
	}
	// Billable, unknown and exempt nodes, and core-pairs.
	for name, want := range map[string]string{
		"must-gather-4.18-gcp":      "[3,0,3,3]",
		"nodes-4.16-compact":        "[3,0,0,6]",
		"nodes-4.16-single-node":    "[1,0,0,2]",
		"nodes-4.16-62-nodes-infra": "[56,3,3,null]",
	} {
		r := Count(read(t, filepath.Join(root, "dumps", name)), nil)
		if got := text(r.BillableNodes, r.UnknownNodes, r.ExemptNodes, r.CorePairs); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
