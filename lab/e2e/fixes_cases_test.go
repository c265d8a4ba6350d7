package e2e

import (
	"fmt"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const (
	infraSetPrefix = "shop-7kq2m-infra-us-east-1"
	// spareNode has no Machine, so nothing copies labels or taints back to it.
	spareNode         = "spare"
	infraTaintJSON    = `{"key": "` + infraRole + `", "value": "reserved", "effect": "NoSchedule"}`
	storageTaintJSON  = `{"key": "node.ocs.openshift.io/storage", "value": "true", "effect": "NoSchedule"}`
	storageLabel      = "cluster.ocs.openshift.io/openshift-storage"
	workerPoolYAML    = `{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfigPool, metadata: {name: worker}}`
	registryYAML      = `{apiVersion: imageregistry.operator.openshift.io/v1, kind: Config, metadata: {name: cluster}}`
	dnsYAML           = `{apiVersion: operator.openshift.io/v1, kind: DNS, metadata: {name: default}}`
	csiNamespaceYAML  = `{apiVersion: v1, kind: Namespace, metadata: {name: openshift-cluster-csi-drivers}}`
	monitoringYAML    = `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: openshift-monitoring, name: cluster-monitoring-config}}`
	registryClaimYAML = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: openshift-image-registry, name: images},
		spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
)

var auditForUpgrade = []string{"audit", "--target-version=4.21"}

// fixCases run in order in one lab, and each starts from the cluster that the case before it left.
var fixCases = []fixCase{
	{rule: "cluster-not-settled", command: "patch", report: []string{"plan"}, cause: pauseWorkerPool},
	{rule: "too-few-infra-nodes", command: "infra apply --until nodes"},
	{rule: "too-few-infra-nodes", command: "scale", cause: keepOneHandMadeMachine},
	{rule: "single-zone", command: "scale", cause: keepOneHandMadeMachine, tidy: waitForThreeInfraNodes},
	{rule: "label-not-in-machineset", command: "patch",
		cause: patchInfraTemplate(`{"metadata": {"labels": {"` + infraRole + `": null, "node-role.kubernetes.io": null}}}`)},
	{rule: "infra-not-isolated", object: "MachineSet", command: "patch", cause: patchInfraTemplate(`{"taints": null}`)},
	{rule: "agent-shut-out", object: "dns-default", command: "infra apply --until agents",
		cause: patchObject(dnsYAML, `{"spec": {"nodePlacement": null}}`)},
	{rule: "agent-shut-out", object: "scanner", command: "patch", cause: addScanner,
		tidy: deleteObject(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {namespace: shop, name: scanner}}`)},

	{rule: "infra-node-unhealthy", command: "uncordon", cause: patchInfraNode(`{"spec": {"unschedulable": true}}`)},
	{rule: "infra-node-unhealthy", command: "--context", report: []string{"audit", "--all-contexts"},
		cause: patchInfraNode(`{"spec": {"unschedulable": true}}`)},
	{rule: "upgrade-blocked", object: "Node", command: "uncordon", report: auditForUpgrade,
		cause: patchInfraNode(`{"spec": {"unschedulable": true}}`)},
	{rule: "upgrade-blocked", object: "MachineConfigPool", command: "patch", report: auditForUpgrade, cause: pauseWorkerPool},
	{rule: "machine-config-pool-unhealthy", command: "patch", cause: pauseWorkerPool},
	{rule: "no-workers-left", command: "uncordon", cause: cordonWorkers},
	{rule: "worker-role-missing", command: "label", cause: patchInfraNode(`{"metadata": {"labels": {"` + workerRole + `": null}}}`)},
	{rule: "no-machine-config-pool", command: "label", cause: patchInfraNode(`{"metadata": {"labels": {"` + workerRole + `": null}}}`)},
	{rule: "load-balancer-no-backend", command: "label",
		cause: patchNode(adoptedNodes[0], `{"metadata": {"labels": {"`+corev1.LabelNodeExcludeBalancers+`": ""}}}`)},

	{rule: "legacy-label-only", command: "label", cause: addLegacyNode},
	{rule: "storage-node-misconfigured", command: "label", cause: patchNode(spareNode, `{"spec": {"taints": [`+storageTaintJSON+`]},
		"metadata": {"labels": {"`+storageLabel+`": "", "`+infraRole+`": null, "node-role.kubernetes.io": null}}}`)},
	{rule: "storage-node-misconfigured", command: "taint",
		cause: patchNode(spareNode, `{"spec": {"taints": [`+storageTaintJSON+`, `+infraTaintJSON+`]}}`),
		tidy:  deleteObject(`{apiVersion: v1, kind: Node, metadata: {name: ` + spareNode + `}}`)},

	{rule: "component-off-infra", object: "Config.imageregistry", command: "infra apply --only registry"},
	{rule: "placement-unschedulable", object: "image-registry", command: "infra apply --only registry",
		cause: patchObject(registryYAML, `{"spec": {"tolerations": null}}`)},
	{rule: "pinned-without-record", command: "patch", report: []string{"revert", "--dry-run"},
		cause: patchObject(registryYAML, `{"metadata": {"annotations": {"infranodes.dev/undo": null}}}`)},

	{rule: "app-on-infra", object: "catalog", command: "rollout restart", cause: patchNode(adoptedNodes[0],
		`{"metadata": {"labels": {"`+infraRole+`": ""}}, "spec": {"taints": [`+infraTaintJSON+`]}}`)},
	{rule: "infra-not-isolated", object: "Node", command: "infra apply", cause: patchNode(adoptedNodes[0], `{"spec": {"taints": null}}`)},
	{rule: "storage-driver-missing", command: "annotate", cause: keepDriverOffNodes},
	{rule: "registry-storage-refused", command: "patch", cause: giveRegistryAClaim},
	// The label exempts the ConfigMap from the operator's webhook, which older releases do not have.
	{rule: "monitoring-config-invalid", command: "patch", cause: patchObject(monitoringYAML,
		`{"metadata": {"labels": {"monitoringconfigmaps.openshift.io/skip-validate-webhook": "true"}}, "data": null}`)},
}

var pauseWorkerPool = patchObject(workerPoolYAML, `{"spec": {"paused": true}}`)

func parseObject(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	o := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte(strings.ReplaceAll(manifest, "\t", " ")), &o.Object))
	return o
}

func patchObject(manifest, patch string) func(*testing.T, *testCluster) {
	return func(t *testing.T, s *testCluster) { s.patch(t, parseObject(t, manifest), patch) }
}

func deleteObject(manifest string) func(*testing.T, *testCluster) {
	return func(t *testing.T, s *testCluster) { must(t, s.Client.Delete(t.Context(), parseObject(t, manifest))) }
}

func patchNode(name, patch string) func(*testing.T, *testCluster) {
	return patchObject(fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s}}", name), patch)
}

func patchInfraNode(patch string) func(*testing.T, *testCluster) {
	return func(t *testing.T, s *testCluster) { s.patch(t, &s.infraNodes(t)[0], patch) }
}

func infraSetIn(zone string) *machinev1.MachineSet {
	return &machinev1.MachineSet{ObjectMeta: named(machineNamespace, infraSetPrefix+zone)}
}

func patchInfraTemplate(spec string) func(*testing.T, *testCluster) {
	return func(t *testing.T, s *testCluster) {
		s.patch(t, infraSetIn("a"), `{"spec": {"template": {"spec": `+spec+`}}}`)
	}
}

func waitForThreeInfraNodes(t *testing.T, s *testCluster) {
	eventually(t, "there are three infra nodes", func() bool { return len(s.infraNodes(t)) == 3 })
}

// keepOneHandMadeMachine removes the recorded layout, and scales two of the three infra MachineSets to zero.
func keepOneHandMadeMachine(t *testing.T, s *testCluster) {
	waitForThreeInfraNodes(t, s)
	for zone, replicas := range map[string]int{"a": 1, "b": 0, "c": 0} {
		s.patch(t, infraSetIn(zone), fmt.Sprintf(`{"metadata": {"annotations": {"infranodes.dev/pool-spec": null}}, "spec": {"replicas": %d}}`, replicas))
	}
	eventually(t, "one infra node is left", func() bool { return len(s.infraNodes(t)) == 1 })
}

func cordonWorkers(t *testing.T, s *testCluster) {
	for _, n := range s.nodes(t, client.HasLabels{workerRole}) {
		if _, isInfra := n.Labels[infraRole]; !isInfra {
			s.patch(t, &n, `{"spec": {"unschedulable": true}}`)
		}
	}
}

func addScanner(t *testing.T, s *testCluster) {
	ds := &appsv1.DaemonSet{ObjectMeta: named("shop", "scanner")}
	must(t, yaml.Unmarshal([]byte(`{selector: {matchLabels: {app: scanner}}, template: {metadata: {labels: {app: scanner}}, `+
		`spec: {containers: [{name: scanner, image: example.com/scanner}]}}}`), &ds.Spec))
	must(t, s.Client.Create(t.Context(), ds))
}

func addLegacyNode(t *testing.T, s *testCluster) {
	must(t, s.Client.Create(t.Context(), parseObject(t, `{apiVersion: v1, kind: Node, spec: {taints: [`+infraTaintJSON+`]},
		metadata: {name: `+spareNode+`, labels: {`+workerRole+`: "", node-role.kubernetes.io: infra}}}`)))
}

// keepDriverOffNodes gives the CSI driver's DaemonSet the socket directory by which the audit recognizes it, and gives its
// namespace a node selector that matches no node.
func keepDriverOffNodes(t *testing.T, s *testCluster) {
	s.patch(t, &appsv1.DaemonSet{ObjectMeta: named("openshift-cluster-csi-drivers", "aws-ebs-csi-driver-node")},
		`{"spec": {"template": {"spec": {"volumes": [{"name": "plugin", "hostPath": {"path": "/var/lib/kubelet/plugins/ebs.csi.aws.com/"}}]}}}}`)
	must(t, s.Settle(t.Context()))
	s.patch(t, parseObject(t, csiNamespaceYAML), `{"metadata": {"annotations": {"openshift.io/node-selector": "disk=fast"}}}`)
}

func giveRegistryAClaim(t *testing.T, s *testCluster) {
	must(t, s.Client.Create(t.Context(), parseObject(t, registryClaimYAML)))
	s.patch(t, parseObject(t, registryYAML), `{"spec": {"replicas": 1, "storage": {"s3": null, "pvc": {"claim": "images"}}}}`)
}
