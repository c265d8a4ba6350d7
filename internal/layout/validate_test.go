package layout

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

func TestValidate(t *testing.T) {
	const custom = "components: {vault: {object: {apiVersion: example.com/v1, kind: Vault, namespace: vault, name: main}, tolerationsPath: spec.pod.tolerations, "
	for _, c := range []struct{ spec, want string }{
		{"{}", ""},
		{"components: {router: {pool: infra}}", ""},
		{"pools: [{machines: {memory: 34359738368, disk: 1Ti}}]", ""},
		{"pools: [{machines: {from: [a]}}, {name: b, machines: {from: [a]}}]", ""},
		{"pools: [{taints: [{key: a, effect: NoSchedule}, {key: a, effect: NoExecute}]}]", ""},
		{"pools: [{purpose: Storage, taints: [{key: node.ocs.openshift.io/storage, effect: NoSchedule}]}]", ""},
		{"pools: [{labels: {node-role.kubernetes.io/router: '', rack: a}}]", ""},
		{custom + "selectorPath: .spec.pod.nodeSelector, workloads: [{kind: Deployment, name: a}]}}", ""},
		{custom + "}}", ""},

		{"pools: [{labels: {a b: c}}]", "labels[a b]: Invalid"},
		{"pools: [{labels: {a: b c}}]", `labels[a]: Invalid value: "b c"`},
		{"pools: [{labels: {node-role.kubernetes.io/master: ''}}]", "oc-infra sets this label"},
		{"pools: [{labels: {infranodes.dev/pool: a}}]", "oc-infra sets this label"},
		{"pools: [{labels: {kubernetes.io/hostname: a}}]", "the kubelet sets"},
		{"pools: [{machines: {autoscale: {min: 4, max: 3}}}]", "machines.autoscale.min"},
		{"pools: [{machines: {autoscale: {max: 3}}}]", "machines.autoscale.min"},
		{"pools: [{machines: {autoscale: {min: 3}}}]", "machines.autoscale.max"},
		{"pools: [{machines: {replicas: 3, autoscale: {min: 3, max: 6}}}]", "either replicas or autoscale"},
		{"pools: [{purpose: Storage, machines: {autoscale: {min: 3, max: 6}}}]", "the autoscaler could delete"},
		{"pools: [{purpose: Storage, machines: {healthCheck: true}}]", "Machines that hold storage"},
		{"pools: [{purpose: Storage, workerRole: Remove}]", "keep the worker role"},
		{"pools: [{purpose: Storage, taints: [{key: node-role.kubernetes.io/infra, effect: NoSchedule}]}]", "do not tolerate this taint"},
		{"{pools: [{name: odf, purpose: Storage}], components: {router: {pool: odf}}}", "is a Storage pool"},

		{"components: {vault: {selectorPath: spec.a}}", "components[vault].object: Required"},
		{"components: {vault: {object: {apiVersion: a.io/v1, kind: A, name: a}}}", "tolerationsPath: Required"},
		{"components: {a/b: {object: {apiVersion: a.io/v1, kind: A, name: a}, tolerationsPath: spec.t}}", "components[a/b]: Invalid"},
		{"components: {vault: {object: {apiVersion: v1, kind: Secret, name: a}, tolerationsPath: data.t}}", "never reads a Secret"},
		{"components: {vault: {object: {apiVersion: v1, kind: Node, name: a}, tolerationsPath: spec.taints}}", "cannot be moved"},
		{"components: {vault: {object: {apiVersion: a.io, kind: A, name: a}, tolerationsPath: spec.t}}", "GROUP/VERSION"},
		{"components: {vault: {object: {apiVersion: a.io/v1, kind: vaults, name: a}, tolerationsPath: spec.t}}", "as the object spells it"},
		{custom + "selectorPath: 'spec.pods[0].nodeSelector'}}", "through a list"},
		{custom + "selectorPath: metadata.labels}}", "the object's settings"},
		{custom + "selectorPath: spec.pod}}", "overlaps"},
		{custom + "workloads: [{kind: deployment, name: a}]}}", `did you mean "Deployment"?`},
		{custom + "workloads: [{name: a}]}}", "workloads[0].kind: Required"},

		{"components: {router: {replicas: PerNode}, router/shard: {replicas: 1000}}", ""},
		{"components: {router: {replicas: 0}}", "components[router].replicas: Invalid value: 0: must be a number from 1"},
		{"components: {router: {replicas: 1001}}", "components[router].replicas: Invalid value: 1001"},
		{"components: {router: {replicas: pernode}}", "or PerNode"},
		{"components: {router: {replicas: '3'}}", "without quotes"},
		{"components: {registry: {replicas: 3}}", "applies only to routers"},

		{"pools: [{}, {name: infra}]", `spec.pools[1].name: Duplicate value: "infra"`},
		{"pools: [{name: a.b}]", "spec.pools[0].name: Invalid"},
		{"pools: [{machines: {}, machineSets: [a]}]", "has machines and machineSets"},
		{"pools: [{nodes: {names: [a], selector: {matchLabels: {a: b}}}}]", "not both"},
		{"pools: [{nodes: {selector: {}}}]", "would take every worker"},
		{"pools: [{nodes: {selector: {matchExpressions: [{key: a, operator: In}]}}}]", "matchExpressions[0].values: Required"},
		{"pools: [{nodes: {names: [a]}}, {name: b, nodes: {names: [a]}}]", "also at spec.pools[0].nodes.names[0]"},
		{"pools: [{machineSets: [a]}, {name: b, machineSets: [a]}]", "also at spec.pools[0].machineSets[0]"},
		{"pools: [{machines: {replicas: 0}}]", "between 1 and"},
		{"pools: [{machines: {cpus: -1}}]", "between 1 and"},
		{"pools: [{machines: {instanceType: m5.large, cpus: 4}}]", "either instanceType"},
		{"pools: [{machines: {memory: 32}}]", "without a unit is bytes; did you mean 32Gi?"},
		{"pools: [{machines: {memory: 32768}}]", "did you mean 32768Mi?"},
		{"pools: [{machines: {memory: 32G}}]", "did you mean 32Gi?"},
		{"pools: [{machines: {memory: 32Mi}}]", "at least 1Gi"},
		{"pools: [{machines: {disk: 0}}]", "between 1Gi and"},
		{"pools: [{machines: {disk: 100.5Gi}}]", "multiple of 1Gi"},
		{"pools: [{taints: [{key: a}]}]", "effect: Required"},
		{"pools: [{taints: [{key: a=b, effect: NoSchedule}]}]", "key: Invalid"},
		{"pools: [{taints: [{key: UpdateInProgress, effect: NoSchedule}]}]", "controllers add and remove"},
		{"pools: [{taints: [{key: node.ocs.openshift.io/storage, effect: NoSchedule}]}]", "set purpose to Storage"},
		{"pools: [{taints: [{key: a, effect: NoSchedule}, {key: a, value: b, effect: NoSchedule}]}]", "taints[1]: Duplicate"},
		{"{isolation: None, pools: [{taints: [{key: a, effect: NoSchedule}]}]}", "isolation is None"},
		{"isolation: taints", `did you mean "Taint"?`},
		{"components: {router: {pool: edge}}", `supported values: "infra"`},
		{"{pools: [{name: edge}], components: {router: {pool: infra}}}", `supported values: "edge"`},
		{"exemptWorkloads: [{name: a}]", "namespace: Required"},
		{"acceptedRisks: ['node-reboot:']", "RULE or RULE:NAME"},
	} {
		var spec v1alpha1.InfraLayoutSpec
		must(t, yaml.UnmarshalStrict([]byte(c.spec), &spec))
		err := Validate(&spec)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: error = %v, want %q", c.spec, err, c.want)
		}
	}
}

func TestKnownRisks(t *testing.T) {
	_, err := Read(strings.NewReader("spec:\n  acceptedRisks:\n  - node-reboot:a\n  - node-rebot"), "f.yaml", KnownRisks("node-reboot"))
	if want := `f.yaml:4: spec.acceptedRisks[1]: Unsupported value: "node-rebot": did you mean "node-reboot"?`; err == nil || err.Error() != want {
		t.Errorf("error = %v, want %s", err, want)
	}
}

// The reference page must mention every field of the API.
func TestEveryFieldIsDocumented(t *testing.T) {
	text, err := os.ReadFile("../../docs/layout.md")
	must(t, err)
	var check func(reflect.Type)
	check = func(typ reflect.Type) {
		switch {
		case typ.Kind() == reflect.Pointer, typ.Kind() == reflect.Slice, typ.Kind() == reflect.Map:
			check(typ.Elem())
		case typ.Kind() == reflect.Struct && typ.PkgPath() == reflect.TypeFor[v1alpha1.Pool]().PkgPath():
			for name, f := range yamldoc.StructFields(typ) {
				if !strings.Contains(string(text), "`"+name+"`") {
					t.Errorf("docs/layout.md lacks %s.%s", typ.Name(), name)
				}
				check(f.Type)
			}
		}
	}
	check(reflect.TypeFor[v1alpha1.InfraLayoutSpec]())
}
