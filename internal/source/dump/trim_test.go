package dump

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source/trim"
)

const (
	fullPodSpec = `{nodeSelector: {a: b}, imagePullSecrets: [{name: x}],
  containers: [{name: c, image: i, command: [x], args: [x], env: [{name: X, value: x}], ports: [{containerPort: 80}], resources: {requests: {cpu: 1}}}],
  initContainers: [{name: s, restartPolicy: Always, env: [{name: X, value: x}]}],
  volumes: [{name: s, secret: {secretName: x}}, {name: e, emptyDir: {}}, {name: c, csi: {driver: d, volumeAttributes: {x: x}}}]}`
	trimmedPodSpec = `{nodeSelector: {a: b},
  containers: [{name: c, image: i, ports: [{containerPort: 80}], resources: {requests: {cpu: 1}}}],
  initContainers: [{name: s, restartPolicy: Always}],
  volumes: [{name: e, emptyDir: {}}, {name: c, csi: {driver: d}}]}`
)

// The live reader trims Go structs and JSON, and this package trims YAML. The three results must be equal.
func TestYAMLJSONAndStructsAreTrimmedTheSame(t *testing.T) {
	registry := cluster.Custom("imageregistry.operator.openshift.io", "v1", "Config", "configs")
	const providerSpec = `spec: {template: {spec: {providerSpec: {value: {big: 9007199254740993, day: "2024-01-02", none: null, ratio: 0.5, zone: "1"}}}}}`
	for _, tt := range []struct {
		kind     cluster.Kind
		in, want string
	}{{
		cluster.Pods,
		"metadata: {name: p, namespace: ns, finalizers: [x], annotations: {x: x, openshift.io/scc: anyuid}}\nspec: " + fullPodSpec +
			"\nstatus: {phase: Pending, podIP: x, containerStatuses: [{name: c, imageID: x, state: {waiting: {reason: r}}, lastState: {terminated: {message: x}}}]}",
		"metadata: {name: p, namespace: ns, annotations: {openshift.io/scc: anyuid}}\nspec: " + trimmedPodSpec +
			"\nstatus: {phase: Pending, containerStatuses: [{name: c, state: {waiting: {reason: r}}}]}",
	}, {
		cluster.Pods,
		"metadata: {name: p, namespace: ns}\nspec: {containers: [{name: c, resources: {requests: {cpu: 1}, limits: {cpu: 2, memory: 1Gi}}}]}" +
			"\nstatus: {conditions: [{type: Initialized, status: 'True'}, {type: Ready, status: 'True'}], containerStatuses: [{name: c, ready: true}]}",
		"metadata: {name: p, namespace: ns}\nspec: {containers: [{name: c, resources: {requests: {cpu: 1}, limits: {memory: 1Gi}}}]}" +
			"\nstatus: {conditions: [{type: Ready, status: 'True'}]}",
	}, {
		cluster.Deployments,
		"metadata: {name: d, namespace: ns, generation: 2, annotations: {x: x}}\nspec: {replicas: 2, template: {spec: " + fullPodSpec + "}}",
		"metadata: {name: d, namespace: ns, generation: 2}\nspec: {replicas: 2, template: {spec: " + trimmedPodSpec + "}}",
	}, {
		cluster.CronJobs,
		"metadata: {name: c, namespace: ns}\nspec: {suspend: true, jobTemplate: {spec: {template: {spec: " + fullPodSpec + "}}}}",
		"metadata: {name: c, namespace: ns}\nspec: {suspend: true, jobTemplate: {spec: {template: {spec: " + trimmedPodSpec + "}}}}",
	}, {
		cluster.Nodes,
		"metadata: {name: a, annotations: {k8s.ovn.org/x: x, infranodes.dev/a: b}}\nstatus: {images: [{names: [x]}], capacity: {cpu: 4}}",
		"metadata: {name: a, annotations: {infranodes.dev/a: b}}\nstatus: {capacity: {cpu: 4}}",
	}, {
		cluster.PersistentVolumes,
		"metadata: {name: v}\nspec: {csi: {driver: d, volumeAttributes: {x: x}, nodeStageSecretRef: {name: x}}}",
		"metadata: {name: v}\nspec: {csi: {driver: d}}",
	}, {
		cluster.MachineSets,
		"metadata: {name: m, namespace: openshift-machine-api, annotations: {a: b, kubectl.kubernetes.io/last-applied-configuration: x}}\n" + providerSpec,
		"metadata: {name: m, namespace: openshift-machine-api, annotations: {a: b}}\n" + providerSpec,
	}, {
		registry,
		"metadata: {name: cluster, managedFields: [{manager: m, fieldsV1: {x: {}}}]}\nspec: {httpSecret: x, unknown: 1}",
		"metadata: {name: cluster, managedFields: [{manager: m}]}\nspec: {unknown: 1}",
	}} {
		t.Run(tt.kind.Kind, func(t *testing.T) {
			head := "apiVersion: " + tt.kind.GroupVersion().String() + "\nkind: " + tt.kind.Kind + "\n"
			want := decodeInto(t, tt.kind.New(), head+tt.want)
			s, err := Read(t.Context(), []string{writeOne(t, head+tt.in)}, []cluster.Kind{tt.kind})
			if err != nil {
				t.Fatal(err)
			}
			got := map[string]cluster.Object{"YAML": s.Get(cluster.RefOf(want))}
			for form, o := range map[string]cluster.Object{"struct": tt.kind.New(), "JSON": &unstructured.Unstructured{}} {
				if got[form], err = trim.Object(tt.kind, decodeInto(t, o, head+tt.in)); err != nil {
					t.Fatal(err)
				}
			}
			for form, o := range got {
				if diff := cmp.Diff(want, o); diff != "" {
					t.Errorf("from %s (-want +got):\n%s", form, diff)
				}
			}
		})
	}
}

func decodeInto(t *testing.T, o cluster.Object, text string) cluster.Object {
	t.Helper()
	data, err := yaml.ToJSON([]byte(text))
	if err == nil {
		err = json.Unmarshal(data, o)
	}
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestReplicasShareOnlyWhatIsEqual(t *testing.T) {
	replica := func(name, zone string) string {
		return manifest(cluster.Pods, "ns", name) + "spec: {containers: [{name: c}], nodeSelector: {zone: " + zone + "}}\n"
	}
	pods := mustRead(t, writeOne(t, replica("a", "east")+replica("b", "west"))).Pods()
	if a, b := pods[0].Spec, pods[1].Spec; &a.Containers[0] != &b.Containers[0] || b.NodeSelector["zone"] != "west" {
		t.Errorf("got %v and %v", a, b)
	}
}
