package cluster

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
)

func TestRolledOutCountsAvailablePods(t *testing.T) {
	two := new(int32(2))
	deployment := func(available int32) Object {
		return &appsv1.Deployment{
			Spec:   appsv1.DeploymentSpec{Replicas: two, MinReadySeconds: 30},
			Status: appsv1.DeploymentStatus{Replicas: 2, UpdatedReplicas: 2, ReadyReplicas: 2, AvailableReplicas: available},
		}
	}
	statefulSet := func(minReadySeconds, ready, available int32) Object {
		return &appsv1.StatefulSet{
			Spec:   appsv1.StatefulSetSpec{Replicas: two, MinReadySeconds: minReadySeconds},
			Status: appsv1.StatefulSetStatus{Replicas: 2, UpdatedReplicas: 2, ReadyReplicas: ready, AvailableReplicas: available},
		}
	}
	daemonSet := func(available int32) Object {
		return &appsv1.DaemonSet{
			Spec:   appsv1.DaemonSetSpec{MinReadySeconds: 9},
			Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: 2, UpdatedNumberScheduled: 2, NumberReady: 2, NumberAvailable: available},
		}
	}
	for name, tc := range map[string]struct {
		object Object
		want   bool
	}{
		"an available Deployment":                          {deployment(2), true},
		"a Deployment that is only Ready":                  {deployment(1), false},
		"an available StatefulSet":                         {statefulSet(90, 2, 2), true},
		"a StatefulSet with one pod that is only Ready":    {statefulSet(90, 2, 1), false},
		"a StatefulSet with no available pod":              {statefulSet(90, 2, 0), false},
		"a Ready StatefulSet without availableReplicas":    {statefulSet(0, 2, 0), true},
		"an unready StatefulSet without availableReplicas": {statefulSet(0, 1, 0), false},
		"an available DaemonSet":                           {daemonSet(2), true},
		"a DaemonSet that is only Ready":                   {daemonSet(1), false},
	} {
		if w, _ := AsWorkload(tc.object); w.RolledOut() != tc.want {
			t.Errorf("%s: got %t, want %t", name, w.RolledOut(), tc.want)
		}
	}
}
