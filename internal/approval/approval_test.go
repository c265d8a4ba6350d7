package approval

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

var (
	spare    = []string{"ip-10-0-12-22.ec2.internal", "ip-10-0-41-21.ec2.internal", "ip-10-0-72-22.ec2.internal"}
	adopting = planner.Options{Nodes: spare}
	kinds    = slices.Concat(cluster.CoreKinds(), component.Kinds(nil))
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sample(t *testing.T) *cluster.Snapshot {
	t.Helper()
	s, err := dump.Read(t.Context(), []string{"../../examples/cluster"}, kinds)
	check(t, err)
	return s
}

// save makes a plan, and returns it with its File after a round trip through JSON.
func save(t *testing.T, s *cluster.Snapshot, opts planner.Options) (*plan.Plan, *File) {
	t.Helper()
	p, err := planner.Make(s, opts)
	check(t, err)
	f, err := New(p, opts)
	check(t, err)
	data, err := f.Marshal()
	check(t, err)
	f, err = Parse(data)
	check(t, err)
	return p, f
}

// changed returns the Snapshot with a changed copy of an object.
func changed[T cluster.Object](s *cluster.Snapshot, ref cluster.Ref, change func(T)) *cluster.Snapshot {
	o := s.Get(ref).DeepCopyObject().(T)
	change(o)
	return s.With(o)
}

func podOf(s *cluster.Snapshot, namespace, deployment string) cluster.Ref {
	return cluster.RefOf(s.PodsOf(cluster.Deployments.Ref(namespace, deployment))[0])
}

func editConfig(s *cluster.Snapshot, from, to string) *cluster.Snapshot {
	return changed(s, cluster.ConfigMaps.Ref("openshift-monitoring", "cluster-monitoring-config"), func(c *corev1.ConfigMap) {
		c.Data["config.yaml"] = strings.Replace(c.Data["config.yaml"], from, to, 1)
	})
}

func editProvider(s *cluster.Snapshot, change func(map[string]any)) *cluster.Snapshot {
	return changed(s, cluster.MachineSets.Ref(cluster.MachineNamespace, "shop-7kq2m-worker-us-east-1a"), func(set *machinev1.MachineSet) {
		value := set.Spec.Template.Spec.ProviderSpec.Value
		var provider map[string]any
		_ = json.Unmarshal(value.Raw, &provider)
		change(provider)
		value.Raw, _ = json.Marshal(provider)
	})
}

func TestWhatMayChangeAfterApproval(t *testing.T) {
	s := sample(t)
	for _, tc := range []struct {
		name    string
		options planner.Options
		now     *cluster.Snapshot
		refusal string
	}{
		{"nothing", adopting, s, ""},
		{"a pod's name", adopting, changed(s, podOf(s, "shop", "catalog"), func(p *corev1.Pod) { p.Name += "x" }).Without(podOf(s, "shop", "catalog")), ""},
		{"another taint on a node", adopting, changed(s, cluster.Nodes.Ref("", spare[0]), func(n *corev1.Node) {
			n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: "UpdateInProgress", Effect: corev1.TaintEffectPreferNoSchedule})
		}), ""},
		{"another setting in the config", adopting, editConfig(s, "retention: 15d", "retention: 30d # for the audit"), ""},

		{"a selector that the move would replace", adopting, editConfig(s, "  retention:", "  nodeSelector: {disk: fast}\n  retention:"),
			"the approved plan does not unset data[config.yaml].prometheusK8s.nodeSelector.disk"},
		{"another workload on a node", adopting, changed(s, podOf(s, "shop", "storefront"), func(p *corev1.Pod) { p.Spec.NodeName = spare[0] }),
			"evicting Deployment shop/storefront was not approved"},
		{"a new boot image", planner.Options{}, editProvider(s, func(p map[string]any) { p["ami"] = map[string]any{"id": "ami-new"} }), `ami.id to "ami-new"`},
		{"a field removed from the providerSpec", planner.Options{}, editProvider(s, func(p map[string]any) { delete(p, "iamInstanceProfile") }), "would no longer set"},
		{"the cluster", adopting, s.Without(cluster.ClusterVersions.Ref("", "version"), cluster.Nodes.Ref("", spare[0])), "it is for another cluster"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			_, f := save(t, s, tc.options)
			_, err := f.Plan(tc.now, "", nil)
			if tc.refusal == "" {
				check(t, err)
			} else if refusal, ok := errors.AsType[*NotCoveredError](err); !ok || !strings.Contains(refusal.Error(), tc.refusal) {
				t.Errorf("got %v, want a refusal with %q", err, tc.refusal)
			}
		})
	}
}

func TestResumesAfterEveryWrite(t *testing.T) {
	for name, opts := range map[string]planner.Options{"machines": {}, "nodes": adopting} {
		t.Run(name, func(t *testing.T) {
			s := sample(t)
			p, f := save(t, s, opts)
			for _, step := range p.Steps() {
				if step.Action == plan.Evict {
					s = s.Without(step.Object)
				} else {
					kind := kinds[slices.IndexFunc(kinds, func(k cluster.Kind) bool { return k.GroupKind() == step.Object.GroupKind() })]
					o, err := kind.FromMap(step.After)
					check(t, err)
					s = s.With(o)
				}
				if _, err := f.Plan(s, "", nil); err != nil {
					t.Fatalf("after %s %s: %v", step.Action, step.Object, err)
				}
			}
		})
	}
}

func TestOnlyNewInfraMachinesOfApprovedMachineSetsAreApproved(t *testing.T) {
	s := sample(t)
	machine := s.MachineOf(s.Node(spare[0]))
	set := cluster.MachineSetName(machine)
	infra := changed(s, cluster.RefOf(machine), func(m *machinev1.Machine) { m.Spec.Labels = map[string]string{cluster.InfraRole: ""} })
	for _, tc := range []struct {
		name     string
		s        *cluster.Snapshot
		machines map[string][]string
		want     bool
	}{
		{"made since", infra, map[string][]string{set: {}}, true},
		{"there before", infra, map[string][]string{set: {machine.Name}}, false},
		{"of another MachineSet", infra, map[string][]string{"other": {}}, false},
		{"made since, as a worker", s, map[string][]string{set: {}}, false},
	} {
		for _, o := range []cluster.Object{machine, s.Node(spare[0]), s.PodsOn(spare[0])[0]} {
			if got := (&Scope{Machines: tc.machines}).onNewMachine(tc.s, cluster.RefOf(o)); got != tc.want {
				t.Errorf("%s: %s: got %t, want %t", tc.name, cluster.RefOf(o), got, tc.want)
			}
		}
	}
}

func TestOnlyADrainApprovesEvictingComponents(t *testing.T) {
	router := cluster.Deployments.Ref("openshift-ingress", "router-default")
	p, f := save(t, sample(t), adopting)
	if slices.Contains(f.Evictions, router) {
		t.Error("a move approves evicting the router")
	}
	p.Phases = append(p.Phases, plan.Phase{Steps: []plan.Step{
		{Action: plan.Patch, Object: cluster.Nodes.Ref("", spare[0]), Body: map[string]any{"spec": map[string]any{"unschedulable": true}}},
	}})
	f, err := New(p, adopting)
	if check(t, err); !slices.Contains(f.Evictions, router) {
		t.Error("a drain does not approve evicting the router")
	}
}

func TestBlockedPlanIsNotSaved(t *testing.T) {
	opts := planner.Options{Replicas: new(int32(1))}
	p, err := planner.Make(sample(t), opts)
	check(t, err)
	if _, err := New(p, opts); err == nil || !strings.Contains(err.Error(), "blocked") {
		t.Errorf("got %v, want a refusal", err)
	}
}

// testdata/v1.json represents the files that users keep, so it must never be regenerated.
func TestVersion1StillOpens(t *testing.T) {
	data, err := os.ReadFile("testdata/v1.json")
	check(t, err)
	asYAML, err := yaml.JSONToYAML(data)
	check(t, err)
	wantOptions := planner.Options{
		DefaultSizes: map[string]map[string]v1alpha1.Size{},
		Layout:       &v1alpha1.InfraLayoutSpec{Pools: []v1alpha1.Pool{{Name: "infra"}}},
		Replicas:     new(int32(3)), InstanceType: "m6i.2xlarge", Nodes: []string{"a"}, Accept: []string{"node-reboot"}, Until: plan.StageComponents, Only: []string{"router"},
	}
	object := func(text string) (o map[string]any) {
		check(t, json.Unmarshal([]byte(text), &o))
		return o
	}
	step := plan.Step{
		Action: plan.Patch, Object: cluster.Nodes.Ref("", "a"),
		Before: object(`{"metadata": {"labels": {"old": "x"}}, "spec": {"taints": [{"key": "gone"}, {"key": "kept"}]}}`),
		Body:   object(`{"metadata": {"labels": {"old": null, "node-role.kubernetes.io/infra": ""}}, "spec": {"taints": [{"key": "kept"}, {"key": "new"}]}}`),
	}
	for name, data := range map[string][]byte{
		"as written":       data,
		"saved on Windows": append([]byte("\ufeff"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))...),
		"as YAML":          append([]byte("# Approved on Friday.\n"), asYAML...),
	} {
		t.Run(name, func(t *testing.T) {
			f, err := Parse(data)
			check(t, err)
			if diff := cmp.Diff(wantOptions, f.Options()); diff != "" {
				t.Errorf("the options differ (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(sets.List(f.Writes[0].descriptions()), sets.List(changesOf(step).descriptions())); diff != "" {
				t.Errorf("the write no longer means what it did (-stored +now):\n%s", diff)
			}
			if violation := f.whyNotAllowed(plan.Step{Action: plan.Evict, Workload: cluster.Deployments.Ref("shop", "web")}); violation != "" {
				t.Error(violation)
			}
		})
	}
}

func TestParseRefuses(t *testing.T) {
	const header = `{"kind": "InfraPlan", "version": 1, "clusterID": "x", `
	for text, want := range map[string]string{
		``:                                    "not a plan saved by plan --out",
		`{"kind": "InfraPlan", "ver`:          "not a plan saved by plan --out",
		`{"steps": []}`:                       "not a plan saved by plan --out",
		`kind: InfraLayout`:                   "pass it with -f",
		`{"kind": "InfraPlan", "version": 2}`: "needs a newer oc-infra",
		`{"kind": "InfraPlan", "version": 1}`: "no clusterID",
		header + `"evictons": []}`:            `unknown field "evictons"`,
		header + `"options": {"until": "x"}}`: `no stage "x"`,
		header + `"options": {"layout": {"isolation": "Wall"}}}`: "Wall",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
