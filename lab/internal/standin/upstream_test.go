package standin

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	configv1 "github.com/openshift/api/config/v1"
	imageregistryv1 "github.com/openshift/api/imageregistry/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab/internal/upstream"
)

func TestStandInsDoWhatTheRealOperatorsDid(t *testing.T) {
	trials, err := upstream.Read("../../testdata/upstream/placements")
	if err != nil {
		t.Fatal(err)
	}
	for _, trial := range trials {
		t.Run(trial.Release+"/"+trial.Name, func(t *testing.T) {
			workload, sync := operatorFor(t, &env{version: version.MustParseMajorMinor(trial.Release)}, trial)
			sync([]byte("{}"))
			workload.SetUID("created")
			for _, step := range []struct {
				name string
				spec []byte
				want upstream.Scheduling
			}{{"found", trial.Found, trial.Results.Found}, {"moved", trial.Moved, trial.Results.Moved}, {"reverted", trial.Found, trial.Results.Reverted}} {
				sync(step.spec)
				got, err := upstream.SchedulingOf(workload)
				if err != nil {
					t.Fatal(err)
				}
				// The lab shortens this wait on purpose, as it does in a replayed workload.
				step.want.MinReadySeconds = min(step.want.MinReadySeconds, 1)
				if trial.Kind == "DNS" {
					step.want.MinReadySeconds = 0
				}
				if diff := cmp.Diff(step.want, got, cmpopts.EquateEmpty()); diff != "" {
					t.Errorf("%s (-real +stand-in):\n%s", step.name, diff)
				}
			}
		})
	}
}

// operatorFor returns a new workload, and a function that brings it in line with a spec of the trial's kind.
func operatorFor(t *testing.T, e *env, trial upstream.Trial) (client.Object, func(spec []byte)) {
	switch trial.Kind {
	case "IngressController":
		infra := configv1.InfrastructureStatus{PlatformStatus: &configv1.PlatformStatus{}}
		if trial.SingleReplica {
			infra.InfrastructureTopology = configv1.SingleReplicaTopologyMode
		}
		defaults := routerDefaultsFor(infra, trial.DefaultPlacement)
		router := newRouter("default", defaults)
		return router, func(text []byte) {
			spec := decodeSpec[operatorv1.IngressControllerSpec](t, text)
			if user, ok := routerPlacement(spec.NodePlacement); ok {
				e.shapeRouter(router, spec.Replicas, user, &operatorv1.EndpointPublishingStrategy{Type: trial.Publishing}, defaults)
			}
		}
	case "DNS":
		set := newDNSDaemonSet()
		return set, func(text []byte) {
			e.shapeDNS(set, decodeSpec[operatorv1.DNSSpec](t, text).NodePlacement, trial.Nodes, true)
		}
	case "Config":
		deployment := newRegistry()
		zones := slices.ContainsFunc(trial.Nodes, func(n corev1.Node) bool { return n.Labels[corev1.LabelTopologyZone] != "" })
		return deployment, func(text []byte) {
			e.shapeRegistry(deployment, decodeSpec[imageregistryv1.ImageRegistrySpec](t, text), zones)
		}
	default:
		job := newPruner()
		return job, func(text []byte) { shapePruner(job, decodeSpec[imageregistryv1.ImagePrunerSpec](t, text)) }
	}
}

func decodeSpec[T any](t *testing.T, text []byte) (spec T) {
	t.Helper()
	if err := json.Unmarshal(text, &spec); err != nil {
		t.Fatal(err)
	}
	return spec
}
