package lab_test

import (
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab"
)

const (
	infraNode = "infra-0"
	rbdDriver = "openshift-storage.rbd.csi.ceph.com"
)

// TestAddOnsByHand moves the add-ons to a node that was added by hand, in a cluster with no Machine API.
func TestAddOnsByHand(t *testing.T) {
	t.Parallel()
	c := startUndisturbed(t, lab.Options{From: []string{sample, addOns}, NoMachineAPI: true})
	worker := get(t, c, &corev1.Node{ObjectMeta: named("", "ip-10-0-21-31.ec2.internal")})
	node := &corev1.Node{
		ObjectMeta: named("", infraNode),
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: infraRole, Effect: corev1.TaintEffectNoSchedule}}},
		Status:     corev1.NodeStatus{Allocatable: worker.Status.Allocatable},
	}
	node.Labels = map[string]string{infraRole: "", corev1.LabelOSStable: "linux"}
	must(t, c.Client.Create(t.Context(), node))
	must(t, c.Client.Create(t.Context(), &storagev1.CSINode{ObjectMeta: named("", infraNode)}))
	runSteps(t, c, []step{
		{"collectors keep their default tolerations", testCollectors},
		{"a Ceph volume needs its plugin, whose tolerations replace the default", testCephVolume},
		{"Ceph daemons tolerate only the storage taint", testCephDaemons},
		{"runOnInfra adds no toleration", testGitOps},
		{"a Subscription moves only its operator, and not while OLM is paused", testSubscription},
		{"add-ons can be installed later", testInstall},
	})
}

func custom(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": namespace, "name": name},
	}}
}

// wantDaemons waits until a DaemonSet has a Ready pod of its current template on exactly n nodes.
func wantDaemons(t *testing.T, c *lab.Cluster, namespace, name string, n int32) *appsv1.DaemonSet {
	t.Helper()
	set := &appsv1.DaemonSet{ObjectMeta: named(namespace, name)}
	eventually(t, fmt.Sprintf("%s runs on %d nodes", name, n), func() bool {
		status := get(t, c, set).Status
		return status.ObservedGeneration == set.Generation && status.UpdatedNumberScheduled == n && status.NumberReady == n
	})
	return set
}

func testCollectors(t *testing.T, c *lab.Cluster) {
	const namespace = "openshift-logging"
	patch(t, c, custom("observability.openshift.io/v1", "ClusterLogForwarder", namespace, "collector"),
		`{"spec": {"collector": {"tolerations": `+tolerations+`}}}`)
	patch(t, c, custom("logging.openshift.io/v1alpha1", "LogFileMetricExporter", namespace, "instance"),
		`{"spec": {"tolerations": `+tolerations+`}}`)
	wantDaemons(t, c, namespace, "collector", 13)
	wantDaemons(t, c, namespace, "logfilesmetricexporter", 13)
}

func testCephVolume(t *testing.T, c *lab.Cluster) {
	const namespace = "openshift-logging"
	patch(t, c, custom("loki.grafana.com/v1", "LokiStack", namespace, "logging-loki"),
		`{"spec": {"template": {"ingester": `+onInfra+`, "queryFrontend": `+onInfra+`}}}`)
	wantOnInfra(t, c, namespace, "logging-loki-query-frontend-", 1)
	eventually(t, "the ingester is stuck on the infra node", func() bool {
		return slices.ContainsFunc(pods(t, c, client.MatchingFields{"spec.nodeName": infraNode}), func(p corev1.Pod) bool {
			return p.Name == "logging-loki-ingester-0" && len(p.Status.ContainerStatuses) == 1 &&
				p.Status.ContainerStatuses[0].State.Waiting != nil
		})
	})
	if got := get(t, c, &appsv1.Deployment{ObjectMeta: named(namespace, "logging-loki-querier")}).Generation; got != 1 {
		t.Errorf("a part that was not named is at generation %d", got)
	}

	patch(t, c, custom("csi.ceph.io/v1", "Driver", "openshift-storage", rbdDriver),
		`{"spec": {"nodePlugin": {"tolerations": `+tolerations+`}}}`)
	wantOnInfra(t, c, namespace, "logging-loki-ingester-", 1)
	if got := wantDaemons(t, c, "openshift-storage", rbdDriver+"-nodeplugin", 10).Spec.Template.Spec.Tolerations; len(got) != 1 {
		t.Errorf("the plugin tolerates %v", got)
	}
	if got := get(t, c, &storagev1.CSINode{ObjectMeta: named("", infraNode)}).Spec.Drivers; len(got) != 1 || got[0].Name != rbdDriver {
		t.Errorf("the node has the drivers %v", got)
	}
}

func testCephDaemons(t *testing.T, c *lab.Cluster) {
	patch(t, c, custom("ocs.openshift.io/v1", "StorageCluster", "openshift-storage", "ocs-storagecluster"),
		`{"spec": {"placement": {"all": {"tolerations": `+tolerations+`}}}}`)
	tolerated := func(name string) int {
		return len(get(t, c, &appsv1.Deployment{ObjectMeta: named("openshift-storage", name)}).Spec.Template.Spec.Tolerations)
	}
	eventually(t, "the OSD has a second toleration", func() bool { return tolerated("rook-ceph-osd-2") == 2 })
	if got := tolerated("rook-ceph-mds-a"); got != 1 {
		t.Errorf(`"all" reached the MDS, which has %d tolerations`, got)
	}
}

func testGitOps(t *testing.T, c *lab.Cluster) {
	const namespace = "openshift-gitops"
	service := custom("pipelines.openshift.io/v1alpha1", "GitopsService", "", "cluster")
	patch(t, c, service, `{"spec": {"runOnInfra": true}}`)
	eventually(t, "a pod cannot be scheduled", func() bool {
		return slices.ContainsFunc(pods(t, c, client.InNamespace(namespace)), func(p corev1.Pod) bool {
			return len(p.Status.Conditions) == 1 && p.Status.Conditions[0].Reason == corev1.PodReasonUnschedulable
		})
	})
	patch(t, c, service, `{"spec": {"tolerations": `+tolerations+`}}`)
	wantOnInfra(t, c, namespace, "cluster-", 1)
	wantOnInfra(t, c, namespace, "openshift-gitops-server-", 1)

	argo := custom("argoproj.io/v1beta1", "ArgoCD", namespace, namespace)
	patch(t, c, argo, `{"spec": {"nodePlacement": null}}`)
	eventually(t, "the default instance's placement is back", func() bool {
		_, found, _ := unstructured.NestedString(get(t, c, argo).Object, "spec", "nodePlacement", "nodeSelector", infraRole)
		return found
	})
}

func testSubscription(t *testing.T, c *lab.Cluster) {
	const namespace = "openshift-storage"
	subscription := custom("operators.coreos.com/v1alpha1", "Subscription", namespace, "odf-operator")
	operator := &appsv1.Deployment{ObjectMeta: named(namespace, "odf-operator-controller-manager")}
	must(t, c.Pause(lab.LifecycleManager))
	patch(t, c, subscription, `{"spec": {"config": `+onInfra+`}}`)
	must(t, c.Settle(t.Context()))
	if get(t, c, operator).Generation != 1 {
		t.Error("a paused operator changed the Deployment")
	}
	must(t, c.Resume(lab.LifecycleManager))
	wantOnInfra(t, c, namespace, operator.Name, 1)
	if got := get(t, c, operator).Spec.Template.Spec.Tolerations; len(got) != 2 {
		t.Errorf("the operator tolerates %v", got)
	}
	operand := get(t, c, &appsv1.Deployment{ObjectMeta: named(namespace, "rook-ceph-mgr-a")})
	if got := operand.Spec.Template.Spec.NodeSelector; got != nil {
		t.Errorf("an operand selects %v", got)
	}
}

func testInstall(t *testing.T, c *lab.Cluster) {
	must(t, c.Install(t.Context(), "testdata/later.yaml"))
	wantDaemons(t, c, "openshift-local-storage", "diskmaker-manager", 4)
	eventually(t, "a LokiStack with no ruler runs", func() bool {
		return len(pods(t, c, client.InNamespace("netobserv"), client.MatchingFields{"status.phase": "Running"})) == 7
	})
	claim := get(t, c, &corev1.PersistentVolumeClaim{ObjectMeta: named("netobserv", "storage-flows-ingester-0")})
	if get(t, c, &corev1.PersistentVolume{ObjectMeta: named("", claim.Spec.VolumeName)}).Spec.NodeAffinity == nil {
		t.Error("a cloud volume is not tied to its zone")
	}
}
