package operator

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/guard"
	"github.com/infranodes/oc-infra/internal/layout"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/sampletest"
	"github.com/infranodes/oc-infra/internal/source/dump"
	"github.com/infranodes/oc-infra/lab"
)

const tolerateAll = "tolerations: [{operator: Exists}]"

// TestAdmission has a real API server validate layouts against the CRD, and pods against the guard.
func TestAdmission(t *testing.T) {
	t.Parallel()
	s := start(t, lab.Options{Bare: true})
	t.Run("the CRD agrees with the CLI", func(t *testing.T) { crdAgrees(t, s) })
	t.Run("the guard", func(t *testing.T) { guardAdmitsAndRejects(t, s) })
	t.Run("the guard admits a pod that selects other nodes", func(t *testing.T) { guardFollowsSelectors(t, s) })
	t.Run("the guard admits the corpus", func(t *testing.T) { guardAdmitsTheCorpus(t, s) })
}

func crdAgrees(t *testing.T, s *testCluster) {
	const own = "object: {apiVersion: example.com/v1, kind: Widget, name: w}"
	for valid, specs := range map[bool][]string{
		true: {
			"null", "{}", "{mode: Enforce, guard: Warn, deletionPolicy: Revert}", "{isolation: None, pools: [{}]}", "{pools: [], components: {router: {pool: infra}}}",
			"{pools: [{machines: {cpus: 8, memory: 32Gi, disk: 214748364800}}, {name: b, purpose: Storage, machineSets: [a]}]}",
			"{pools: [{name: edge, nodes: {selector: {matchLabels: {a: b}}}, taints: [{key: a, effect: NoSchedule}, {key: a, effect: NoExecute}]}], components: {router: {pool: edge}}}",
			"{pools: [{machines: {autoscale: {min: 3, max: 3}}}]}",
			"{components: {w: {" + own + ", tolerationsPath: spec.tolerations}}, exemptWorkloads: [{namespace: a}], acceptedRisks: [node-reboot, 'pod-data-loss:a/b']}",
		},
		false: {
			"{mode: enforce}", "{approval: manual}", "{windows: [{schedule: '@daily', duration: 1d}]}", "{windows: [{schedule: '@daily', duration: 0s}]}",
			"{guard: Audit}", "{deletionPolicy: Delete}", "{pool: []}", "{pools: [{}, {name: infra}]}", "{pools: [{name: A}]}",
			"{pools: [{machines: {}, nodes: {names: [a]}}]}", "{pools: [{machineSets: []}]}", "{pools: [{nodes: {}}]}", "{pools: [{nodes: {selector: {}}}]}",
			"{pools: [{nodes: {names: [a, a]}}]}", "{pools: [{machines: {replicas: 0}}]}", "{pools: [{machines: {instanceType: a, cpus: 2}}]}",
			"{pools: [{machines: {memory: 32}}]}", "{pools: [{machines: {disk: '1e999999'}}]}", "{pools: [{purpose: Storage, workerRole: Remove}]}",
			"{pools: [{machines: {autoscale: {min: 4, max: 3}}}]}", "{pools: [{machines: {autoscale: {max: 3}}}]}",
			"{pools: [{machines: {replicas: 3, autoscale: {min: 3, max: 6}}}]}", "{pools: [{purpose: Storage, machines: {autoscale: {min: 3, max: 6}}}]}",
			"{pools: [{purpose: Storage, machines: {healthCheck: true}}]}", "{pools: [{taints: [{key: a, effect: Never}]}]}",
			"{pools: [{taints: [{key: node.ocs.openshift.io/storage, effect: NoSchedule}]}]}", "{pools: [{taints: [{key: node.kubernetes.io/x, effect: NoSchedule}]}]}",
			"{isolation: None, pools: [{taints: [{key: a, effect: NoSchedule}]}]}", "{components: {router: {pool: edge}}}",
			"{pools: [{purpose: Storage}], components: {router: {pool: infra}}}", "{components: {w: {" + own + "}}}",
			"{components: {w: {object: {apiVersion: v1, kind: Secret, name: w}, tolerationsPath: data.a}}}", "{exemptWorkloads: [{name: a}]}", "{acceptedRisks: ['a:']}",
		},
	} {
		for _, spec := range specs {
			o := layoutOf(t, spec)
			byServer := s.Client.Create(t.Context(), o, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
			text := []byte("spec: " + spec)
			if byServer == nil { // The object that the server would store, with its defaults, must be a valid layout file too.
				text, _ = yaml.Marshal(o)
			}
			read, byCLI := layout.Read(strings.NewReader(string(text)), "layout")
			if (byServer == nil) != valid || (byCLI == nil) != valid {
				t.Errorf("%s: the server says %v, and the CLI %v", spec, byServer, byCLI)
			}
			if spec == "null" && byCLI == nil {
				want := v1alpha1.InfraLayoutSpec{Isolation: "Taint", Operation: v1alpha1.Operation{Mode: "Observe", DeletionPolicy: "Retain", Guard: "None"}}
				if diff := cmp.Diff(want, read.Spec); diff != "" {
					t.Errorf("the defaults differ (-want +got):\n%s", diff)
				}
			}
		}
	}
	other := layoutOf(t, "{}")
	other.SetName("other")
	if err := s.Client.Create(t.Context(), other, client.DryRunAll); err == nil || !strings.Contains(err.Error(), "must be named cluster") {
		t.Errorf("got %v for a second layout", err)
	}
}

// podOf returns a pod with additional metadata and spec fields, which are given in YAML's flow style.
func podOf(t *testing.T, namespace, metadata, spec string) *unstructured.Unstructured {
	return parse(t, "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: "+namespace+", "+metadata+"}, spec: {containers: [{name: c, image: c}], "+spec+"}}")
}

// admit creates an object in a dry run, and returns the guard's denial or nil. Any other error fails the test.
func (s *testCluster) admit(t *testing.T, o client.Object) error {
	t.Helper()
	err := s.Client.Create(t.Context(), o, client.DryRunAll)
	if err != nil && !strings.Contains(err.Error(), guard.Name) {
		t.Fatal(err)
	}
	return err
}

func (s *testCluster) namespace(t *testing.T, o metav1.ObjectMeta) {
	must(t, client.IgnoreAlreadyExists(s.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: o})))
}

// installGuard installs a guard for one pool, and returns when it is in force.
func (s *testCluster) installGuard(t *testing.T, seen *cluster.Snapshot, exempt []v1alpha1.ExemptWorkload, nodes ...string) {
	marker := strings.ToLower(filepath.Base(t.Name()))
	marker = strings.NewReplacer("_", "-", ".", "-").Replace(marker)
	pool := plan.Pool{Nodes: append(nodes, marker), Taints: []corev1.Taint{
		{Key: cluster.InfraRole, Value: "reserved", Effect: corev1.TaintEffectNoSchedule}, {Key: "soft", Effect: corev1.TaintEffectPreferNoSchedule},
	}}
	spec := v1alpha1.InfraLayoutSpec{Operation: v1alpha1.Operation{Guard: v1alpha1.GuardDeny}, ExemptWorkloads: exempt}
	for _, o := range guard.Build(seen, spec, []plan.Pool{pool}) {
		content, err := cluster.ToMap(o)
		must(t, err)
		must(t, s.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(&unstructured.Unstructured{Object: content}), client.FieldOwner("test")))
	}
	eventually(t, "the guard is in force", func() bool { return s.admit(t, podOf(t, "default", "", "nodeName: "+marker)) != nil })
}

func read(t testing.TB, paths ...string) *cluster.Snapshot {
	s, err := dump.Read(t.Context(), paths, audit.Kinds(v1alpha1.InfraLayoutSpec{}))
	must(t, err)
	return s
}

type warnings []string

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*w = append(*w, text)
}

func guardAdmitsAndRejects(t *testing.T, s *testCluster) {
	for _, name := range []string{"shop", "openshift-shop", "openshift-ingress", "openshift-logging", "falcon", "team"} {
		s.namespace(t, named("", name))
	}
	s.namespace(t, metav1.ObjectMeta{Name: "openshift-debug-x", Annotations: map[string]string{"oc.openshift.io/command": "oc debug"}})
	s.namespace(t, metav1.ObjectMeta{Name: "openshift-next", Annotations: map[string]string{"include.release.openshift.io/self-managed-high-availability": "true"}})
	early, waiting := podOf(t, "shop", "", tolerateAll), podOf(t, "team", "", "")
	must(t, s.Client.Create(t.Context(), early))
	must(t, s.Client.Create(t.Context(), waiting))

	workload := func(metadata string) *unstructured.Unstructured {
		return parse(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {`+metadata+`}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: c}], `+tolerateAll+`}}}}`)
	}
	argo, err := cluster.Deployments.FromMap(workload("namespace: team, name: argo-server, labels: {app.kubernetes.io/part-of: argocd}").Object)
	must(t, err)
	userNamespace := cluster.Namespaces.New()
	userNamespace.SetName("openshift-shop")
	s.installGuard(t, read(t, sample, root+"/examples/addons").With(argo, userNamespace),
		[]v1alpha1.ExemptWorkload{{Namespace: "falcon"}, {Namespace: "shop", Name: "scanner"}}, "infra-0")

	owned := func(kind, name string) string {
		return "ownerReferences: [{apiVersion: apps/v1, kind: " + kind + ", name: " + name + ", uid: u, controller: true}]"
	}
	const key = "key: " + cluster.InfraRole
	for _, c := range []struct {
		name, namespace, metadata, spec string
		admitted                        bool
	}{
		{"no toleration", "shop", "", "", true},
		{"tolerates everything", "shop", "", tolerateAll, false},
		{"no key", "shop", "", "tolerations: [{operator: Exists, effect: NoSchedule}]", false},
		{"no effect", "shop", "", "tolerations: [{" + key + ", operator: Exists}]", false},
		{"the value", "shop", "", "tolerations: [{" + key + ", value: reserved}]", false},
		{"another value", "shop", "", "tolerations: [{" + key + ", value: other}]", true},
		{"another effect", "shop", "", "tolerations: [{operator: Exists, effect: NoExecute}]", true},
		{"another key", "shop", "", "tolerations: [{key: gpu, operator: Exists}]", true},
		{"an infra node's name", "shop", "", "nodeName: infra-0", false},
		{"a worker's name", "shop", "", "nodeName: worker-0", true},
		{"a platform namespace", "openshift-ingress", "", tolerateAll, true},
		{"a product's namespace", "openshift-logging", "", tolerateAll, true},
		{"a namespace that only has a platform prefix", "openshift-shop", "", tolerateAll, false},
		{"a namespace from oc debug", "openshift-debug-x", "", "nodeName: infra-0", true},
		{"a namespace from an upgrade", "openshift-next", "", tolerateAll, true},
		{"a debug pod", "shop", "", "nodeName: infra-0, volumes: [{name: host, hostPath: {path: /}}]", true},
		{"a DaemonSet's", "shop", owned("DaemonSet", "agent"), tolerateAll, true},
		{"a mirror pod", "shop", "annotations: {kubernetes.io/config.mirror: x}", "nodeName: infra-0", true},
		{"an exempt namespace", "falcon", "", tolerateAll, true},
		{"an exempt Deployment", "shop", owned("ReplicaSet", "scanner-5d4f"), tolerateAll, true},
		{"an exempt StatefulSet", "shop", owned("StatefulSet", "scanner"), tolerateAll, true},
		{"a Deployment with a longer name", "shop", owned("ReplicaSet", "scanner-ui-5d4f"), tolerateAll, false},
		{"the same name elsewhere", "team", owned("ReplicaSet", "scanner-5d4f"), tolerateAll, false},
		{"a product outside its usual namespace", "team", owned("ReplicaSet", "argo-server-5d4f"), tolerateAll, true},
	} {
		pod := podOf(t, c.namespace, c.metadata, c.spec)
		pod.SetName("new")
		if err := s.admit(t, pod); (err == nil) != c.admitted {
			t.Errorf("%s: got %v", c.name, err)
		}
	}

	s.patch(t, early, "metadata: {labels: {still: editable}}")
	pod := get(t, s, &corev1.Pod{ObjectMeta: named("team", "p")})
	pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Operator: corev1.TolerationOpExists})
	if err := s.Client.Update(t.Context(), pod); err == nil || !strings.Contains(err.Error(), guard.Name) {
		t.Errorf("got %v for a toleration added later", err)
	}

	var received warnings
	cfg := rest.CopyConfig(s.Config)
	cfg.WarningHandlerWithContext = &received
	warningClient, err := client.New(cfg, client.Options{})
	must(t, err)
	for _, o := range []client.Object{workload("namespace: shop, name: web"), parse(t, `{apiVersion: batch/v1, kind: CronJob, metadata: {namespace: shop, name: report},
  spec: {schedule: '@daily', jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: c}], `+tolerateAll+`}}}}}}`)} {
		eventually(t, "a workload is warned about", func() bool {
			received = nil
			must(t, warningClient.Create(t.Context(), o.DeepCopyObject().(client.Object), client.DryRunAll))
			return slices.ContainsFunc(received, func(text string) bool { return strings.Contains(text, "could run on an infra node") })
		})
	}
}

// guardFollowsSelectors also checks that guard.Preview decides as the API server does.
func guardFollowsSelectors(t *testing.T, s *testCluster) {
	nodes := []string{sampletest.WorkerA, sampletest.WorkerB}
	seen := sampletest.WithInfraLabel(read(t, sample), nodes...)
	s.installGuard(t, seen, nil, nodes...)
	pools := []plan.Pool{{Nodes: nodes, Taints: []corev1.Taint{{Key: cluster.InfraRole, Value: "reserved", Effect: corev1.TaintEffectNoSchedule}}}}
	affinity := func(terms ...string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{" +
			strings.Join(terms, "}]}, {matchExpressions: [{") + "}]}]}}}"
	}
	const zone, notInfra = "key: topology.kubernetes.io/zone", "key: " + cluster.InfraRole + ", operator: DoesNotExist"
	for spec, admitted := range map[string]bool{
		"nodeSelector: {gpu: 'true'}":                             true,
		"nodeSelector: {topology.kubernetes.io/zone: us-east-1c}": true,
		"nodeSelector: {topology.kubernetes.io/zone: us-east-1b}": false,
		"nodeSelector: {node-role.kubernetes.io/worker: ''}":      false,
		affinity(notInfra): true,
		affinity(notInfra, zone+", operator: Exists"):                          false,
		affinity("key: gpu, operator: Exists"):                                 true,
		affinity("key: gpu, operator: NotIn, values: [a]"):                     false,
		affinity(zone + ", operator: In, values: [us-east-1c]"):                true,
		affinity(zone + ", operator: In, values: [us-east-1a, other]"):         false,
		affinity(zone + ", operator: NotIn, values: [us-east-1a]"):             false,
		affinity(zone + ", operator: NotIn, values: [us-east-1a, us-east-1b]"): true,
		"affinity: {podAntiAffinity: {}}":                                      false,
	} {
		pod := podOf(t, "shop", "", tolerateAll+", "+spec)
		pod.SetName("new")
		typed, err := cluster.Pods.FromMap(pod.DeepCopy().Object)
		must(t, err)
		if err, previewed := s.admit(t, pod), guard.Preview(seen.With(typed), nil, pools); (err == nil) != admitted || (len(previewed) == 0) != admitted {
			t.Errorf("%s: got %v, and the preview %v", spec, err, previewed)
		}
	}
}

// guardAdmitsTheCorpus treats every node as an infra node, so that the guard has to admit every pod.
func guardAdmitsTheCorpus(t *testing.T, s *testCluster) {
	corpus := os.Getenv("OC_INFRA_CORPUS")
	if corpus == "" {
		t.Skip("OC_INFRA_CORPUS is not set")
	}
	for _, name := range []string{"must-gather-4.8-aws", "must-gather-4.9-metal", "must-gather-4.18-gcp", "resourcewatch-okd-4.12-gcp"} {
		t.Run(name, func(t *testing.T) {
			seen := read(t, filepath.Join(corpus, "dumps", name))
			s.installGuard(t, seen, nil, phrase.Names(seen.Nodes())...)
			pods, last := cluster.List[*corev1.Pod](seen, cluster.Pods), ""
			for _, pod := range pods {
				if pod.Namespace != last {
					last = pod.Namespace
					s.namespace(t, named("", last))
				}
				// Other admission plugins would want its PriorityClass and the like.
				if err := s.admit(t, &corev1.Pod{
					ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels, Annotations: pod.Annotations, OwnerReferences: pod.OwnerReferences},
					Spec:       corev1.PodSpec{NodeName: pod.Spec.NodeName, Tolerations: pod.Spec.Tolerations, Containers: []corev1.Container{{Name: "c", Image: "c"}}},
				}); err != nil {
					t.Error(err)
				}
			}
			if t.Logf("tried %d pods", len(pods)); len(pods) < 200 {
				t.Error("the dump was not read in full")
			}
		})
	}
}
