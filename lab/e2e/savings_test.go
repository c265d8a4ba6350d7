package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab"
)

var savingsClusters = flag.Int("savings-clusters", 6, "how many seeded clusters TestSavingsOfSeededClusters tries")

type savingsReport struct {
	Today, Best struct{ CorePairs, Machines int }
	Actions     []struct {
		Summary, Advice string
		CorePairs       int
		Command         []string
		Then            [][]string
	}
	RemovableWorkers []string
}

// oc runs a command that oc-infra has suggested.
func (s *testCluster) oc(t *testing.T, argv ...string) {
	t.Helper()
	if argv[1] == "infra" {
		s.apply(t, argv[3:]...)
		return
	} else if slices.Contains(argv, "drain") {
		argv = append(argv, "--timeout=2m")
	}
	paths, err := lab.Programs(t.Context())
	must(t, err)
	if filepath.Base(paths.OC) != "oc" && argv[1] == "adm" {
		argv = argv[1:] // kubectl has drain at the top.
	}
	prepare(t, s.Kubeconfig, paths.OC, argv[1:]...).start(t).exits(t, 0)
}

// doActions runs each action's commands, and checks that it saves what it says. It returns the first report.
func (s *testCluster) doActions(t *testing.T, report func() savingsReport) savingsReport {
	t.Helper()
	promised := report()
	want := promised.Today.CorePairs
	for _, a := range promised.Actions {
		commands := [][]string{a.Command}
		if a.Command == nil {
			// The advice leaves a decision to the administrator, such as the outage of a single replica, and then gives the command.
			commands = nil
			for line := range strings.Lines(a.Advice) {
				if strings.HasPrefix(line, "oc ") {
					commands = append(commands, strings.Fields(line))
				}
			}
		}
		for _, argv := range append(commands, a.Then...) {
			s.oc(t, argv...)
		}
		want -= a.CorePairs
		eventually(t, fmt.Sprintf("%q leaves %d core-pairs", a.Summary, want), func() bool { return report().Today.CorePairs == want })
	}
	if want != promised.Best.CorePairs {
		t.Errorf("the actions leave %d core-pairs, and %d were promised", want, promised.Best.CorePairs)
	}
	return promised
}

func (s *testCluster) wantAllReady(t *testing.T, namespace string) {
	t.Helper()
	var waiting []corev1.Pod
	defer func() {
		for _, pod := range waiting {
			t.Logf("pod %s is not Ready: %+v", pod.Name, pod.Status.Conditions)
		}
	}()
	eventually(t, "every pod is Ready", func() bool {
		waiting = slices.DeleteFunc(s.pods(t, namespace, ""), isReady)
		return len(waiting) == 0
	})
}

func TestSavingsOfTheMove(t *testing.T) {
	s := start(t, lab.Options{From: []string{sample}, Edit: fewerWorkloads})
	report := func() savingsReport { return decode[savingsReport](t, s.run(t, "savings", "-o", "json").exits(t, 0)) }
	promised := s.doActions(t, report)
	must(t, s.Settle(t.Context()))
	s.wantAllReady(t, "")
	s.wantMoved(t, 3)
	if nodes := names(s.nodes(t)); len(promised.RemovableWorkers) == 0 || len(nodes) != promised.Best.Machines ||
		slices.ContainsFunc(nodes, func(name string) bool { return slices.Contains(promised.RemovableWorkers, name) }) {
		t.Errorf("got the nodes %v after %+v", nodes, promised)
	}
}

// TestSavingsOfSeededClusters runs several clusters in each lab. Each has its own namespace and nodes, and oc-infra is shown only those.
func TestSavingsOfSeededClusters(t *testing.T) {
	t.Parallel()
	const perLab = 20
	var removed, actions atomic.Int32
	t.Cleanup(func() {
		t.Logf("%d clusters had %d actions, which removed %d workers", *savingsClusters, actions.Load(), removed.Load())
		if removed.Load() < int32(*savingsClusters)/2 && !testing.Short() {
			t.Error("too few workers were removed for the test to show anything")
		}
	})
	for first := 0; first < *savingsClusters; first += perLab {
		t.Run(fmt.Sprint("from seed ", first), func(t *testing.T) {
			var clusters []seededCluster
			dir := t.TempDir()
			for seed := first; seed < min(first+perLab, *savingsClusters); seed++ {
				c := newSeededCluster(seed)
				clusters = append(clusters, c)
				must(t, os.WriteFile(filepath.Join(dir, c.name+".yaml"), []byte(strings.Join(c.manifests, "\n---\n")), 0o600))
			}
			s := start(t, lab.Options{From: []string{dir}, NoMachineAPI: true})
			for _, c := range clusters {
				t.Run(c.name, func(t *testing.T) {
					s.wantAllReady(t, c.name)
					if c.infraNode != "" {
						s.patch(t, &corev1.Node{ObjectMeta: named("", c.infraNode)},
							fmt.Sprintf(`{"metadata": {"labels": {%q: ""}}, "spec": {"taints": [{"key": %[1]q, "effect": "NoSchedule"}]}}`, infraRole))
					}
					promised := s.doActions(t, func() savingsReport {
						return decode[savingsReport](t, s.run(t, "savings", "--from", s.dump(t, c.name), "-o", "json").exits(t, 0))
					})
					s.wantAllReady(t, c.name)
					actions.Add(int32(len(promised.Actions)))
					if removed.Add(int32(len(promised.RemovableWorkers))); len(promised.RemovableWorkers) > 0 {
						workers := slices.DeleteFunc(s.nodes(t, client.MatchingLabels{"seed": c.name}), func(n corev1.Node) bool {
							// Only a zone that lost a worker is drained again. Another may never have had room for that.
							inZone := func(name string) bool { return strings.HasPrefix(name, c.name+"-"+n.Labels[corev1.LabelTopologyZone]) }
							return len(n.Spec.Taints) > 0 || !slices.ContainsFunc(promised.RemovableWorkers, inZone)
						})
						s.oc(t, "oc", "adm", "drain", workers[c.random.IntN(len(workers))].Name, "--delete-emptydir-data")
						s.wantAllReady(t, c.name)
					}
				})
			}
		})
	}
}

// dump saves the objects of one seeded cluster as a snapshot.
func (s *testCluster) dump(t *testing.T, name string) string {
	t.Helper()
	items := []any{map[string]any{
		"apiVersion": "infranodes.dev/v1alpha1", "kind": "ClusterSnapshot", "formatVersion": 1, "seen": []any{map[string]any{"resource": "*"}},
	}}
	for _, kind := range []string{"v1 Node", "v1 PersistentVolume", "v1 PersistentVolumeClaim", "v1 Pod", "apps/v1 Deployment", "apps/v1 StatefulSet", "policy/v1 PodDisruptionBudget"} {
		var list unstructured.UnstructuredList
		version, kind, _ := strings.Cut(kind, " ")
		list.SetAPIVersion(version)
		list.SetKind(kind + "List")
		must(t, s.Client.List(t.Context(), &list, client.MatchingLabels{"seed": name}))
		for _, o := range list.Items {
			items = append(items, o.Object)
		}
	}
	text, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	must(t, err)
	path := filepath.Join(t.TempDir(), "cluster.json")
	must(t, os.WriteFile(path, text, 0o600))
	return path
}

// seededCluster has two or three zones of workers, and applications with zonal volumes, anti-affinity, spread and budgets.
type seededCluster struct {
	name      string
	random    *rand.Rand
	manifests []string
	// infraNode, if set, becomes an infra node once the applications are running.
	infraNode string
}

// add formats a manifest, in which SEED stands for the cluster's name.
func (c *seededCluster) add(format string, args ...any) {
	c.manifests = append(c.manifests, strings.ReplaceAll(fmt.Sprintf(format, args...), "SEED", c.name))
}

func (c *seededCluster) addNode(name, zone, labels, taints string) {
	cpus := []int{4, 4, 8}[c.random.IntN(3)]
	c.add(`{apiVersion: v1, kind: Node, metadata: {name: SEED-%[1]s, labels: {seed: SEED, kubernetes.io/hostname: SEED-%[1]s, kubernetes.io/os: linux,
  topology.kubernetes.io/zone: %[2]s, node-role.kubernetes.io/worker: ""%[3]s}}, spec: {taints: [%[4]s]}, status: {conditions: [{type: Ready, status: "True"}],
  capacity: {cpu: "%[5]d", memory: %[6]dGi, pods: "250"}, allocatable: {cpu: "%[5]d", memory: %[6]dGi, pods: "250"}}}`, name, zone, labels, taints, cpus, 4*cpus)
}

func newSeededCluster(seed int) seededCluster {
	c := seededCluster{name: fmt.Sprint("seed-", seed), random: rand.New(rand.NewPCG(uint64(seed), 17))}
	r := c.random
	c.add(`{apiVersion: v1, kind: Namespace, metadata: {name: SEED}}`)
	zones := []string{"a", "b", "c"}[:2+r.IntN(2)]
	for _, zone := range zones {
		for i := range 3 + r.IntN(2) {
			c.addNode(fmt.Sprint(zone, i), zone, "", "")
		}
	}
	if r.IntN(3) == 0 {
		c.infraNode = c.name + "-a0"
	}
	if r.IntN(3) == 0 {
		c.addNode("storage", "a", `, cluster.ocs.openshift.io/openshift-storage: ""`, `{key: node.ocs.openshift.io/storage, value: "true", effect: NoSchedule}`)
	}
	for i := range 4 + r.IntN(4) {
		name, replicas, kind, extra := fmt.Sprint("app", i), 1+r.IntN(3), "Deployment", ""
		selector := "{matchLabels: {app: " + name + "}}"
		switch choice := r.IntN(6); {
		case i == 0 || choice == 0:
			kind, extra = "StatefulSet", ""
			for ordinal := range replicas {
				claim := fmt.Sprintf("data-%s-%d", name, ordinal)
				c.add(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: SEED-%[1]s, labels: {seed: SEED}}, spec: {accessModes: [ReadWriteOnce],
  capacity: {storage: 1Gi}, csi: {driver: zonal.example.com, volumeHandle: SEED-%[1]s}, claimRef: {namespace: SEED, name: %[1]s},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [%[2]s]}]}]}}}}`, claim, zones[r.IntN(len(zones))])
				c.add(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: SEED, name: %[1]s, labels: {seed: SEED}},
  spec: {accessModes: [ReadWriteOnce], volumeName: SEED-%[1]s, storageClassName: "", resources: {requests: {storage: 1Gi}}}}`, claim)
			}
		case choice == 1:
			extra = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: " + selector + "}]}}, "
		case choice == 2:
			extra = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: " + selector + "}], "
		case choice == 3:
			c.add(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: SEED, name: %s, labels: {seed: SEED}}, spec: {selector: %s, maxUnavailable: 1}}`, name, selector)
		}
		claims := ""
		if kind == "StatefulSet" {
			claims = "serviceName: x, volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}], "
		}
		c.add(`{apiVersion: apps/v1, kind: %s, metadata: {namespace: SEED, name: %s, labels: {seed: SEED}}, spec: {replicas: %d, selector: %s, %s
  template: {metadata: {labels: {app: %[2]s, seed: SEED}}, spec: {nodeSelector: {seed: SEED}, %[6]s
  containers: [{name: main, image: example.com/app, resources: {requests: {cpu: %[7]dm, memory: %[8]dMi}}}]}}}}`,
			kind, name, replicas, selector, claims, extra, 200+r.IntN(1200), 256+r.IntN(4096))
	}
	return c
}
