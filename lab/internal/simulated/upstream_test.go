package simulated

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

func TestSimulatedOperatorsMatchTheRecordings(t *testing.T) {
	recordings, err := upstream.Read("../../testdata/upstream/placements")
	if err != nil {
		t.Fatal(err)
	}
	for _, recording := range recordings {
		t.Run(recording.Release+"/"+recording.Name, func(t *testing.T) {
			workload, sync := operatorFor(t, &env{version: version.MustParseMajorMinor(recording.Release)}, recording)
			sync([]byte("{}"))
			workload.SetUID("created")
			for _, step := range []struct {
				name string
				spec []byte
				want upstream.Scheduling
			}{
				{"found", recording.Found, recording.Results.Found}, {"moved", recording.Moved, recording.Results.Moved}, {"reverted", recording.Found, recording.Results.Reverted},
			} {
				sync(step.spec)
				got, err := upstream.SchedulingOf(workload)
				if err != nil {
					t.Fatal(err)
				}
				// The lab shortens this wait on purpose, as it does in a replayed workload.
				step.want.MinReadySeconds = min(step.want.MinReadySeconds, 1)
				if recording.Kind == "DNS" {
					step.want.MinReadySeconds = 0
				}
				if diff := cmp.Diff(step.want, got, cmpopts.EquateEmpty()); diff != "" {
					t.Errorf("%s (-real +simulated):\n%s", step.name, diff)
				}
			}
		})
	}
}

// operatorFor returns a new workload, and a function that updates it from a spec of the recorded kind.
func operatorFor(t *testing.T, e *env, recording upstream.Recording) (client.Object, func(spec []byte)) {
	switch recording.Kind {
	case "IngressController":
		infra := configv1.InfrastructureStatus{PlatformStatus: &configv1.PlatformStatus{}}
		if recording.SingleReplica {
			infra.InfrastructureTopology = configv1.SingleReplicaTopologyMode
		}
		defaults := routerDefaultsFor(infra, recording.DefaultPlacement)
		router := newRouter("default", defaults)
		return router, func(text []byte) {
			spec := decodeSpec[operatorv1.IngressControllerSpec](t, text)
			if user, ok := routerPlacement(spec.NodePlacement); ok {
				ingressOperator{e}.configureRouter(router,
					spec.Replicas, user, &operatorv1.EndpointPublishingStrategy{Type: recording.Publishing}, defaults)
			}
		}
	case "DNS":
		set := newDNSDaemonSet()
		return set, func(text []byte) {
			dnsOperator{e}.configureDNS(set, decodeSpec[operatorv1.DNSSpec](t, text).NodePlacement, recording.Nodes, true)
		}
	case "Config":
		deployment := newRegistry()
		zones := slices.ContainsFunc(recording.Nodes, func(n corev1.Node) bool { return n.Labels[corev1.LabelTopologyZone] != "" })
		return deployment, func(text []byte) {
			registryOperator{e}.configureRegistry(deployment, decodeSpec[imageregistryv1.ImageRegistrySpec](t, text), zones)
		}
	default:
		job := newPruner()
		return job, func(text []byte) { configurePruner(job, decodeSpec[imageregistryv1.ImagePrunerSpec](t, text)) }
	}
}

func decodeSpec[T any](t *testing.T, text []byte) (spec T) {
	t.Helper()
	if err := json.Unmarshal(text, &spec); err != nil {
		t.Fatal(err)
	}
	return spec
}
