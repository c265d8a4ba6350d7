package operator

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
)

// waitsThroughDrains cordons, drains and uncordons each infra node in turn, as an upgrade does. Prometheus has a zonal
// volume, so a replica stays Pending until its node is back.
func waitsThroughDrains(t *testing.T, s *testCluster) {
	writes, changes := len(s.writes(t)), len(s.changes(t))
	sawPending := false
	for _, node := range s.infraNodes(t) {
		s.patch(t, &node, "spec: {unschedulable: true}")
		s.drain(t, node.Name)
		must(t, s.Settle(t.Context()))
		if c := s.await(t, v1alpha1.ConditionProgressing, "Waiting"); c.Status != metav1.ConditionTrue {
			t.Errorf("got %+v", c)
		}
		if !sawPending && !s.onInfra(t, "openshift-monitoring", "prometheus-k8s-") {
			sawPending = true
			time.Sleep(13 * time.Second) // A reboot takes longer than the operator's --grace.
		}
		s.patch(t, &node, "spec: {unschedulable: null}")
		s.settle(t)
	}
	if !sawPending {
		t.Error("no pod had to wait for its node")
	}
	// The audit log has every status that the operator wrote, however briefly.
	statuses := 0
	for _, write := range s.writes(t)[writes:] {
		var layout v1alpha1.InfraLayout
		if write.Resource == "infralayouts/status" {
			statuses++
			if must(t, json.Unmarshal(write.Body, &layout)); meta.IsStatusConditionTrue(layout.Status.Conditions, v1alpha1.ConditionBlocked) {
				t.Errorf("got the conditions %+v", layout.Status.Conditions)
			}
		}
	}
	if got := s.changes(t)[changes:]; len(got) > 0 || statuses < 6 {
		t.Errorf("got %d status updates, and the writes %v", statuses, got)
	}
	s.wantMoved(t, true)
}

// drain evicts the pods of a node, apart from those of DaemonSets, and respects their PodDisruptionBudgets.
func (s *testCluster) drain(t *testing.T, node string) {
	eventually(t, "node "+node+" is drained", func() bool {
		var pods corev1.PodList
		must(t, s.Client.List(t.Context(), &pods, client.MatchingFields{"spec.nodeName": node}))
		left := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return cluster.IsDaemon(&pod) || cluster.IsStatic(&pod) })
		for _, pod := range left {
			if err := s.Client.SubResource("eviction").Create(t.Context(), &pod, &policyv1.Eviction{}); !apierrors.IsTooManyRequests(err) {
				must(t, client.IgnoreNotFound(err))
			}
		}
		return len(left) == 0
	})
}

func repairsAroundBlockedMonitoring(t *testing.T, s *testCluster) {
	monitoring := get(t, s, &corev1.ConfigMap{ObjectMeta: named("openshift-monitoring", "cluster-monitoring-config")})
	valid := monitoring.Data["config.yaml"]
	s.patch(t, monitoring, `{metadata: {labels: {monitoringconfigmaps.openshift.io/skip-validate-webhook: "true"}},
  data: {config.yaml: "prometheusK8s: {retension: 9d}"}}`)
	wantBlocked := func() {
		if c := s.await(t, v1alpha1.ConditionBlocked, "Blocked"); !strings.Contains(c.Message, "monitoring-config-invalid") {
			t.Errorf("got %+v", c)
		}
	}
	wantBlocked()
	s.patch(t, router(), "spec: {nodePlacement: null}")
	eventually(t, "the router is repaired", func() bool {
		return s.routerIsPinned(t) && s.leaseIsFree(t) && s.onInfra(t, "openshift-ingress", "router-")
	})
	wantBlocked()
	get(t, s, monitoring).Data["config.yaml"] = valid
	monitoring.Labels = nil
	must(t, s.Client.Update(t.Context(), monitoring))
	s.settle(t)
}
