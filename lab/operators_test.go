package lab_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	imageregistryv1 "github.com/openshift/api/imageregistry/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab"
)

const (
	selector    = `{"node-role.kubernetes.io/infra": ""}`
	tolerations = `[{"key": "node-role.kubernetes.io/infra", "operator": "Exists"}]`
	onInfra     = `{"nodeSelector": ` + selector + `, "tolerations": ` + tolerations + `}`
)

// TestMoveByHand tests the lab itself: it moves the sample cluster's components without oc-infra, as an administrator
// would.
func TestMoveByHand(t *testing.T) {
	t.Parallel()
	c := startUndisturbed(t, lab.Options{From: []string{sample}})
	runSteps(t, c, []step{
		{"the Machine API's webhooks default and validate", testMachineWebhooks},
		{"MachineSets yield nodes", testMachines},
		{"a Machine can fail", testFailedMachines},
		{"a MachineConfigPool updates its nodes", testConfigPool},
		{"routers move, unless the operator is paused", testIngress},
		{"the registry moves and loses its spread", testRegistry},
		{"monitoring moves, and stops on a bad config", testMonitoring},
		{"DNS ignores a placement that fits no node, and its tolerations replace the default", testDNS},
		{"pods get the default node selector", testNodeSelector},
		{"a MachineSet drains and replaces the Machine that is annotated for deletion", testReplacement},
		{"a node without the worker role depends on its pool", testWorkerRole},
		{"a deleted MachineSet removes its node", testDeletion},
	})
}

// wantOnInfra waits for exactly n pods whose names start with prefix, all running on infra nodes.
func wantOnInfra(t *testing.T, c *lab.Cluster, namespace, prefix string, n int) {
	t.Helper()
	eventually(t, prefix+" runs on infra nodes", func() bool {
		found := slices.DeleteFunc(pods(t, c, client.InNamespace(namespace)), func(p corev1.Pod) bool { return !strings.HasPrefix(p.Name, prefix) })
		return len(found) == n && !slices.ContainsFunc(found, func(p corev1.Pod) bool {
			return p.Status.Phase != corev1.PodRunning || !strings.HasPrefix(p.Spec.NodeName, "infra-")
		})
	})
}

func testIngress(t *testing.T, c *lab.Cluster) {
	router := &appsv1.Deployment{ObjectMeta: named("openshift-ingress", "router-default")}
	controller := &operatorv1.IngressController{ObjectMeta: named("openshift-ingress-operator", "default")}
	must(t, c.Pause(lab.Ingress))
	patch(t, c, controller, `{"spec": {"nodePlacement": {"nodeSelector": {"matchLabels": `+selector+`}, "tolerations": `+tolerations+`}}}`)
	must(t, c.Settle(t.Context()))
	if get(t, c, router).Generation != 1 {
		t.Error("a paused operator changed the router")
	}
	must(t, c.Resume(lab.Ingress))
	shard := &operatorv1.IngressController{ObjectMeta: named(controller.Namespace, "shard"), Spec: operatorv1.IngressControllerSpec{
		NodePlacement:              controller.Spec.NodePlacement,
		EndpointPublishingStrategy: &operatorv1.EndpointPublishingStrategy{Type: operatorv1.HostNetworkStrategyType},
	}}
	must(t, c.Client.Create(t.Context(), shard))
	wantOnInfra(t, c, router.Namespace, "router-", 4)
	if diff := cmp.Diff(map[string]string{infraRole: ""}, get(t, c, &appsv1.Deployment{ObjectMeta: named(router.Namespace, router.Name)}).Spec.Template.Spec.NodeSelector); diff != "" {
		t.Error(diff)
	}
	eventually(t, "the shard reports its routers", func() bool { return get(t, c, shard).Status.AvailableReplicas == 2 })
}

func testRegistry(t *testing.T, c *lab.Cluster) {
	patch(t, c, &imageregistryv1.ImagePruner{ObjectMeta: named("", "cluster")}, `{"spec": `+onInfra+`}`)
	patch(t, c, &imageregistryv1.Config{ObjectMeta: named("", "cluster")}, `{"spec": `+onInfra+`}`)
	wantOnInfra(t, c, "openshift-image-registry", "image-registry-", 2)
	registry := get(t, c, &appsv1.Deployment{ObjectMeta: named("openshift-image-registry", "image-registry")}).Spec.Template.Spec
	if len(registry.TopologySpreadConstraints) > 0 || len(registry.NodeSelector) != 2 {
		t.Errorf("got spread %v and selector %v, want no spread, and the OS added", registry.TopologySpreadConstraints, registry.NodeSelector)
	}
	pruner := get(t, c, &batchv1.CronJob{ObjectMeta: named("openshift-image-registry", "image-pruner")}).Spec.JobTemplate.Spec.Template.Spec
	if _, ok := pruner.NodeSelector[infraRole]; !ok {
		t.Errorf("the pruner selects %v", pruner.NodeSelector)
	}
}

func testMonitoring(t *testing.T, c *lab.Cluster) {
	platform := get(t, c, &corev1.ConfigMap{ObjectMeta: named("openshift-monitoring", "cluster-monitoring-config")})
	user := get(t, c, &corev1.ConfigMap{ObjectMeta: named("openshift-user-workload-monitoring", "user-workload-monitoring-config")})
	platform.Data["config.yaml"] = "enableUserWorkload: true\nprometheusK8s: " + onInfra + "\nprometheusOperator: " + onInfra
	user.Data["config.yaml"] = "alertmanager: {enabled: true, nodeSelector: " + selector + ", tolerations: " + tolerations + "}"
	must(t, c.Client.Update(t.Context(), platform))
	must(t, c.Client.Update(t.Context(), user))
	wantOnInfra(t, c, platform.Namespace, "prometheus-", 5) // Two servers, the operator and its two webhooks.
	wantOnInfra(t, c, user.Namespace, "alertmanager-", 2)

	platform.Data["config.yaml"] += "\ngrafana: {}"
	if err := c.Client.Update(t.Context(), platform); err == nil || !strings.Contains(err.Error(), "grafana") {
		t.Fatalf("got %v, want the webhook to refuse grafana", err)
	}
	platform.Labels = map[string]string{"monitoringconfigmaps.openshift.io/skip-validate-webhook": "true"}
	must(t, c.Client.Update(t.Context(), platform))
	eventually(t, "monitoring is degraded", func() bool {
		reason, degraded := operatorCondition(t, c, "monitoring", configv1.OperatorDegraded)
		return degraded && reason == "InvalidConfiguration"
	})
}

func testDNS(t *testing.T, c *lab.Cluster) {
	config := &operatorv1.DNS{ObjectMeta: named("", "default")}
	patch(t, c, config, `{"spec": {"nodePlacement": {"nodeSelector": {"rack": "none"}, "tolerations": `+tolerations+`}}}`)
	must(t, c.Settle(t.Context()))
	if get(t, c, &appsv1.DaemonSet{ObjectMeta: named("openshift-dns", "dns-default")}).Generation != 1 {
		t.Error("the DaemonSet took a placement that fits no node")
	}
	if _, progressing := operatorCondition(t, c, "dns", configv1.OperatorProgressing); !progressing {
		t.Error("the operator is not Progressing while it ignores the placement")
	}
	patch(t, c, config, `{"spec": {"nodePlacement": {"nodeSelector": null}}}`)
	// The masters' pods count as misscheduled only until the rollout removes them, which a poll can miss.
	eventually(t, "DNS runs on workers and infra nodes, but not on masters", func() bool {
		set := get(t, c, &appsv1.DaemonSet{ObjectMeta: named("openshift-dns", "dns-default")})
		return set.Status.ObservedGeneration == 2 && set.Status.DesiredNumberScheduled == 9 && set.Status.UpdatedNumberScheduled == 9 &&
			set.Status.NumberMisscheduled == 0
	})
}

func testNodeSelector(t *testing.T, c *lab.Cluster) {
	scheduler := &configv1.Scheduler{ObjectMeta: named("", "cluster")}
	patch(t, c, scheduler, `{"spec": {"defaultNodeSelector": "tier=app"}}`)
	defer patch(t, c, scheduler, `{"spec": {"defaultNodeSelector": null}}`)
	for _, tc := range []struct{ namespace, own, want string }{
		{"shop", "zone", "map[tier:app zone:x]"},
		{"shop", "tier", "conflicts with its project node label selector"},
		{"openshift-ingress", "tier", "map[tier:x]"},
	} {
		pod := &corev1.Pod{ObjectMeta: named(tc.namespace, "probe"), Spec: corev1.PodSpec{
			NodeSelector: map[string]string{tc.own: "x"}, Containers: []corev1.Container{{Name: "probe", Image: "none"}},
		}}
		err := c.Client.Create(t.Context(), pod, client.DryRunAll)
		if got := fmt.Sprint(pod.Spec.NodeSelector, err); !strings.Contains(got, tc.want) {
			t.Errorf("a pod in %s that selects on %s: got %s, want %s", tc.namespace, tc.own, got, tc.want)
		}
	}
}
