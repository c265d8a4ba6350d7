package gitops_test

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/gitops"
	"github.com/infranodes/oc-infra/internal/plan"
)

func TestGolden(t *testing.T) {
	const golden = "testdata/kustomize.txtar"
	_, out := render(t, sample(t), spec(t, "pools: [{machines: {replicas: 2, healthCheck: true}, machineConfigPool: true}]"))
	if *update {
		must(t, os.WriteFile(golden, []byte(text(out)), 0o644))
	}
	want, err := os.ReadFile(golden)
	must(t, err)
	if diff := cmp.Diff(string(want), text(out)); diff != "" {
		t.Errorf("(-golden +got):\n%s", diff)
	}
}

var layouts = map[string]string{
	"default":       "",
	"sized":         "pools: [{machines: {replicas: 4, instanceType: r6i.xlarge, disk: 200Gi, healthCheck: true}}], components: {gitops: {}}",
	"autoscaled":    "pools: [{machines: {autoscale: {min: 2, max: 6}}}]",
	"two pools":     "pools: [{name: infra, machines: {}}, {name: edge, machines: {replicas: 2}}], components: {router: {pool: edge}}",
	"strict":        "pools: [{machines: {}, workerRole: Remove, labels: {team: ops}, taints: [{key: ops, effect: NoExecute}]}]",
	"adopted nodes": "pools: [{" + threeNodes + "}]",
	"adopted set":   "pools: [{machineSets: [" + workerSet + "]}]",
	"selector":      "isolation: NodeSelector, components: {gitops: {}}",
}

func TestFilesAreTheSameBeforeAndAfterTheyAreApplied(t *testing.T) {
	for name, l := range layouts {
		t.Run(name, func(t *testing.T) { checkSameBytes(t, withAddons(t), spec(t, l)) })
	}
	for _, name := range []string{"must-gather-4.18-gcp", "must-gather-4.8-aws"} {
		t.Run(name, func(t *testing.T) { checkSameBytes(t, reader(corpus(t, "dumps/"+name))(t), nil) })
	}
}

func checkSameBytes(t *testing.T, s *cluster.Snapshot, l *v1alpha1.InfraLayoutSpec) {
	p, out := render(t, s, l)
	for _, foreign := range []string{"\nstatus:", "resourceVersion", "creationTimestamp", "machine.openshift.io/vCPU"} {
		if strings.Contains(text(out), foreign) {
			t.Errorf("the files have %s", foreign)
		}
	}
	objects := build(t, out)
	// The nodes that a plan predicts have no Machines, and would be taken for adopted ones.
	applied := p.After
	for _, pool := range p.Pools {
		for _, name := range pool.NewNodes {
			applied = applied.Without(cluster.Nodes.Ref("", name))
		}
	}
	synced := merge(t, s, objects...)
	states := map[string]*cluster.Snapshot{"an apply": applied, "an apply and a sync": merge(t, applied, objects...)}
	if out.BeforeSync == nil {
		states["a sync"] = synced
	}
	for state, s := range states {
		for _, l := range []*v1alpha1.InfraLayoutSpec{l, nil} {
			again, outAgain := render(t, s, l)
			if diff := cmp.Diff(text(out), text(outAgain)); diff != "" {
				t.Errorf("after %s, with a layout %t (-before +after):\n%s", state, l != nil, diff)
			}
			if steps := slices.DeleteFunc(again.Steps(), func(step plan.Step) bool { return step.Action == plan.Evict }); len(steps) > 0 {
				t.Errorf("after %s, %d steps are left, such as %s: %s", state, len(steps), steps[0].Object, steps[0].Summary)
			}
		}
	}
}

func TestFieldsThatOthersWriteOnAMachineSet(t *testing.T) {
	_, out := render(t, sample(t), nil)
	synced := merge(t, sample(t), build(t, out)...)
	onSet := func(metadata, spec string) *gitops.Output {
		_, out := render(t, patched(t, synced, fmt.Sprintf("%s, metadata: {namespace: openshift-machine-api, name: %s, %s}, spec: {%s}", aSet, infraSet, metadata, spec)), nil)
		return out
	}

	noisy := onSet(`uid: abc, generation: 2, labels: {app.kubernetes.io/instance: infra}, annotations: {argocd.argoproj.io/tracking-id: infra,
		machine.openshift.io/vCPU: "4", capacity.cluster-autoscaler.kubernetes.io/labels: kubernetes.io/arch=amd64}`,
		`authoritativeAPI: MachineAPI, template: {spec: {authoritativeAPI: MachineAPI, providerSpec: {value: {capacityReservationId: "", cpuOptions: {}}}}}`)
	if diff := cmp.Diff(text(out), text(noisy)); diff != "" || len(noisy.Warnings) > 0 {
		t.Errorf("defaults and added metadata appear in the files (-before +after):\n%s%q", diff, noisy.Warnings)
	}
	if got := text(onSet("", "template: {spec: {providerSpec: {value: {ami: {id: ami-newer}}}}}")); strings.Count(got, "ami-newer") != 1 {
		t.Error("the files would restore an old boot image")
	}
	autoscaled := onSet(`annotations: {machine.openshift.io/cluster-api-autoscaler-node-group-max-size: "5"}`, "")
	if strings.Count(text(autoscaled), "- .spec.replicas") != 1 {
		t.Error("Argo CD would undo the autoscaler's work")
	}
}

func TestRuns(t *testing.T) {
	plain := sample(t)
	_, out := render(t, plain, spec(t, "pools: [{machines: {replicas: 4}}]"))
	synced := patched(t, merge(t, plain, build(t, out)...),
		aSet+", metadata: {namespace: openshift-machine-api, name: "+infraSet+", annotations: {argocd.argoproj.io/tracking-id: infra}}")
	describe := func(r *gitops.ApplyRun) string {
		if r == nil {
			return ""
		}
		return fmt.Sprintf("until %q only %v owned %t: %s", r.Until, r.Only, r.NeedsOwnedRisk, r.Summary())
	}
	for name, test := range map[string]struct {
		s                         *cluster.Snapshot
		layout, first, afterwards string
	}{
		"new machines need no run":  {s: plain},
		"more machines need no run": {s: synced, layout: "pools: [{machines: {replicas: 6}}]"},
		"adopted nodes come first": {
			s: plain, layout: layouts["adopted nodes"],
			first: `until "clear" only [] owned false: patch 3 Nodes, patch 3 Machines and evict 3 Pods`,
		},
		"the worker role goes last": {
			s: plain, layout: layouts["strict"],
			afterwards: `until "" only [] owned false: remove the worker role from the new nodes`,
		},
		"adopted nodes also lose the worker role last": {
			s: plain, layout: "pools: [{workerRole: Remove, " + threeNodes + "}]",
			first:      `until "clear" only [] owned false: patch 3 Nodes, patch 3 Machines and evict 3 Pods`,
			afterwards: `until "" only [] owned false: patch 3 Nodes`,
		},
		"an old selector cannot be removed by a fragment": {
			s:     patched(t, plain, aRegistry+`, metadata: {name: cluster}, spec: {nodeSelector: {node-role.kubernetes.io/worker: ""}}`),
			first: `until "components" only [registry] owned false: patch Config.imageregistry cluster`,
		},
		"workers are labelled before the default selector": {
			s: plain, layout: "isolation: NodeSelector",
			first: `until "" only [] owned false: patch 6 Nodes`,
		},
		"machines are not removed by a sync": {
			s: synced, layout: "pools: [{machines: {replicas: 3}}]",
			first: `until "" only [] owned true: patch MachineSet openshift-machine-api/` + infraSet,
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, out := render(t, test.s, spec(t, test.layout))
			if got := describe(out.BeforeSync); got != test.first {
				t.Errorf("first: got %s, want %s", got, test.first)
			}
			if got := describe(out.AfterSync); got != test.afterwards {
				t.Errorf("afterwards: got %s, want %s", got, test.afterwards)
			}
		})
	}
}

func TestWarnings(t *testing.T) {
	const router = aRouter + ", metadata: {namespace: openshift-ingress-operator, name: default, "
	for object, want := range map[string]string{
		router + "managedFields: [{manager: kubectl-client-side-apply}]}": "unless the Application has ClientSideApplyMigration=false",
		"apiVersion: v1, kind: ConfigMap, metadata: {namespace: openshift-monitoring, name: cluster-monitoring-config, " +
			"labels: {hive.openshift.io/managed: 'true'}}": "Hive manages ConfigMap openshift-monitoring/cluster-monitoring-config already. Replace",
		aSet + ", metadata: {namespace: openshift-machine-api, name: " + workerSet + "}, " +
			"spec: {template: {spec: {providerSpec: {value: {keyName: key-XXXXXX}}}}}": "masks keyName",
	} {
		p, out := render(t, patched(t, sample(t), object), nil)
		if len(out.Warnings) != 1 || !strings.Contains(out.Warnings[0], want) || p.Blocked() {
			t.Errorf("got %q and blocked %t, want only a warning with %q", out.Warnings, p.Blocked(), want)
		}
	}
}

func TestFileNames(t *testing.T) {
	s := sample(t)
	names := []string{"../../up", "a/b", "a-b", "A-B", strings.Repeat("long", 80)}
	for _, name := range names {
		s = patched(t, s, fmt.Sprintf("%s, metadata: {namespace: openshift-ingress-operator, name: %q, uid: abc}", aRouter, name))
	}
	_, out := render(t, s, nil)
	shards := map[string]bool{}
	for _, f := range out.Files {
		if strings.HasPrefix(f.Path, "300_") && path.Dir(f.Path) == "." && len(f.Path) < 200 {
			shards[strings.ToLower(f.Path)] = true
		}
	}
	if len(shards) != len(names) {
		t.Errorf("got the plain names %v, want %d", shards, len(names))
	}
	build(t, out)
}
