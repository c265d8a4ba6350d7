package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/lab"
)

const (
	minSizeAnnotation = "machine.openshift.io/cluster-api-autoscaler-node-group-min-size"
	maxSizeAnnotation = "machine.openshift.io/cluster-api-autoscaler-node-group-max-size"
)

// wantScaling compares the replicas of each autoscaled MachineSet, and the bounds that the real MachineAutoscaler controller
// has given it. It does not wait, because oc-infra must have waited before it exited.
func (s *testCluster) wantScaling(t *testing.T, want string) {
	t.Helper()
	var sets machinev1.MachineSetList
	must(t, s.Client.List(t.Context(), &sets))
	var got []string
	for _, set := range sets.Items {
		if most := set.Annotations[maxSizeAnnotation]; most != "" {
			got = append(got, fmt.Sprintf("%d in %s-%s", *set.Spec.Replicas, set.Annotations[minSizeAnnotation], most))
		}
	}
	if strings.Join(got, ", ") != want {
		t.Errorf("got the autoscaled MachineSets %q, want %q", got, want)
	}
}

// runUnscaled runs oc-infra, and checks after each write that the autoscaler could not scale a MachineSet that has an extra machine.
func (s *testCluster) runUnscaled(t *testing.T, args []string) {
	t.Helper()
	s.runThroughProxy(t, args, func(*process) interceptor {
		return onStep("", afterWrite(func(r *http.Request) {
			var sets machinev1.MachineSetList
			if err := s.Client.List(t.Context(), &sets); err != nil {
				t.Error(err)
			}
			for _, set := range sets.Items {
				if set.Annotations["infranodes.dev/replacing"] != "" && set.Annotations[maxSizeAnnotation] != "" {
					t.Errorf("after %s %s, MachineSet %s is autoscaled during a replacement", r.Method, r.URL.Path, set.Name)
				}
			}
		}))
	}).exits(t, 0)
}

func TestAutoscaledPool(t *testing.T) {
	const scaling = "1 in 1-2, 1 in 1-2, 0 in 0-1"
	s := start(t, lab.Options{Edit: fewerWorkloads, From: []string{sample}})
	s.watchRouter(t)
	layout := func(size string) string {
		return layoutFile(t, "{pools: [{machines: {autoscale: {min: 2, max: 5}, instanceType: "+size+"}}]}")
	}
	s.runSteps(t,
		testStep{"applies, and then has nothing to do", func(t *testing.T, s *testCluster) {
			s.apply(t, "-f", layout("m6i.xlarge"))
			s.wantMoved(t, 2)
			s.wantScaling(t, scaling)
			s.wantNoWrite(t, func() { s.apply(t) })
		}},
		testStep{"resizes", func(t *testing.T, s *testCluster) {
			s.runUnscaled(t, withLongGrace("apply", "-f", layout("r6i.2xlarge")))
			s.wantMoved(t, 2)
			s.wantScaling(t, scaling)
			for _, node := range s.infraNodes(t) {
				if size := node.Labels[corev1.LabelInstanceTypeStable]; size != "r6i.2xlarge" {
					t.Errorf("%s is still a %s", node.Name, size)
				}
			}
		}},
		testStep{"replaces a node", func(t *testing.T, s *testCluster) {
			old := s.infraNodeInZoneA(t)
			s.runUnscaled(t, s.replaceArgs(t))
			s.wantMoved(t, 2)
			if s.wantScaling(t, scaling); slices.Contains(names(s.infraNodes(t)), old) {
				t.Errorf("%s is still there", old)
			}
			s.wantNoWrite(t, func() { s.apply(t) })
		}},
		testStep{"reverts", revertsToOriginal})
}
