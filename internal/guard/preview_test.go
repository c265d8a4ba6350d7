package guard

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/sampletest"
)

// lab/operator compares Preview with the policy itself, for node selectors and affinities.
func TestPreview(t *testing.T) {
	s := sampletest.WithInfraLabel(sampletest.Cluster(t), sampletest.WorkerA)
	pools := []plan.Pool{{Nodes: []string{sampletest.WorkerA}, Taints: []corev1.Taint{{Key: cluster.InfraRole, Effect: corev1.TaintEffectNoSchedule}}}}
	const tolerant = "tolerations: [{operator: Exists}]"
	for _, tc := range []struct {
		namespace, name, spec string
		refused               bool
	}{
		{"shop", "plain", "", false},
		{"shop", "tolerant", tolerant, true},
		{"shop", "pinned", "nodeName: " + sampletest.WorkerA, true},
		{"shop", "elsewhere", tolerant + ", nodeSelector: {gpu: 'true'}", false},
		{"shop", "scanner", tolerant, false},
		{"openshift-ingress", "platform", tolerant, false},
	} {
		d := object(cluster.Deployments, tc.namespace, tc.name, func(d *appsv1.Deployment) {
			if err := yaml.Unmarshal([]byte("{"+tc.spec+"}"), &d.Spec.Template.Spec); err != nil {
				t.Fatal(err)
			}
		})
		got := Preview(s.With(d), []v1alpha1.ExemptWorkload{{Namespace: "shop", Name: "scanner"}}, pools)
		if isRefused := len(got) == 1 && got[0].Object == cluster.RefOf(d); isRefused != tc.refused || len(got) > 0 && !isRefused {
			t.Errorf("%s: got %v", tc.name, got)
		}
	}
}
