package e2e

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab"
)

// TestAddOns goes from plain workers to an infra pool and a storage pool in one apply.
func TestAddOns(t *testing.T) {
	const storageLabel = "cluster.ocs.openshift.io/openshift-storage"
	s := start(t, lab.Options{Edit: fewerWorkloads, From: []string{sample, addons}})
	osds := s.pods(t, "openshift-storage", "rook-ceph-osd-")
	const pools = `pools: [{name: infra, machines: {instanceType: m6i.4xlarge}},
  {name: storage, purpose: Storage, nodes: {selector: {matchLabels: {` + storageLabel + `: ""}}}}]`
	layout := layoutFile(t, "{components: {gitops: {}}, "+pools+"}")
	s.apply(t, "-f", layout)

	storageNodes := s.nodes(t, client.HasLabels{storageLabel, infraRole, workerRole})
	storage := names(storageNodes)
	infra := slices.DeleteFunc(names(s.infraNodes(t)), func(name string) bool { return slices.Contains(storage, name) })
	if len(storage) != 3 || len(infra) != 3 {
		t.Fatalf("got the storage nodes %v and the infra nodes %v, want three of each", storage, infra)
	}
	for _, node := range storageNodes {
		if taints := node.Spec.Taints; len(taints) != 1 || taints[0].ToString() != "node.ocs.openshift.io/storage=true:NoSchedule" {
			t.Errorf("%s has the taints %v, want only the storage taint", node.Name, taints)
		}
	}
	for namespace, prefix := range map[string]string{
		routerNamespace: "", registryNamespace: "", monitoringNamespace: "", "openshift-logging": "logging-loki-", "openshift-gitops": "",
	} {
		s.wantOn(t, true, infra, namespace, prefix)
	}
	s.wantOn(t, false, slices.Concat(infra, storage), "shop", "")
	for _, osd := range osds {
		if now := get(t, s, osd.DeepCopy()); now.UID != osd.UID || !isReady(*now) {
			t.Errorf("%s was disturbed", osd.Name)
		}
	}

	workers := names(s.nodes(t, client.HasLabels{workerRole}))
	for _, agent := range []struct {
		namespace, name string
		nodes           []string
	}{
		{"openshift-logging", "collector-", workers},
		{"openshift-logging", "logfilesmetricexporter-", workers},
		{"openshift-storage", "openshift-storage.rbd.csi.ceph.com-nodeplugin-", workers},
		{"openshift-storage", "openshift-storage.cephfs.csi.ceph.com-nodeplugin-", workers},
		{"openshift-local-storage", "diskmaker-manager-", storage},
		{"openshift-local-storage", "diskmaker-discovery-", storage},
	} {
		pods := s.pods(t, agent.namespace, agent.name)
		for _, node := range agent.nodes {
			if !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node && isReady(pod) }) {
				t.Errorf("%s has no Ready pod %s*", node, agent.name)
			}
		}
	}
	auditIsClean(t, s)
	auditorSeesAll(t, s)
	s.wantNoWrite(t, func() { s.apply(t, "-f", layout) })

	// A component that the layout no longer names is reverted, and the others stay on the infra nodes.
	s.apply(t, "-f", layoutFile(t, "{"+pools+"}"))
	s.wantOn(t, false, infra, "openshift-gitops", "")
	s.wantRestored(t, "GitopsService /cluster")
	s.wantOn(t, true, infra, routerNamespace, "")
	revertsToOriginal(t, s)
}
