package disruption_test

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
)

func TestClaimsStartAtTheFirstOrdinal(t *testing.T) {
	w, _ := cluster.AsWorkload(&appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: "db"},
		Spec: appsv1.StatefulSetSpec{
			Replicas:             new(int32(2)),
			Ordinals:             &appsv1.StatefulSetOrdinals{Start: 5},
			VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}}},
		},
	})
	if got, want := disruption.Claims(w), []string{"data-db-5", "data-db-6"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
