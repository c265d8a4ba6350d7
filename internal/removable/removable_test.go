package removable

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/sampletest"
)

// workers returns manifests for workers of 4 CPUs, each in the zone that its name begins with, and each with one pod of the
// StatefulSet of its name. pod is added to the pods' spec.
func workers(names, pod string) (manifests []string) {
	for name := range strings.FieldsSeq(names) {
		manifests = append(manifests, node(name, `node-role.kubernetes.io/worker: ""`, ""), fmt.Sprintf(`{apiVersion: v1, kind: Pod,
  metadata: {namespace: shop, name: %[1]s-0, labels: {app: web}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: %[1]s, controller: true}]},
  spec: {nodeName: %[1]s, containers: [{name: main, resources: {requests: {cpu: 500m}}}], %[2]s},
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`, name, strings.ReplaceAll(pod, "NAME", name)))
	}
	return manifests
}

func node(name, labels, taints string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %[1]s, labels: {kubernetes.io/hostname: %[1]s, topology.kubernetes.io/zone: %.1[1]s, %[2]s}},
  spec: {taints: [%[3]s]}, status: {conditions: [{type: Ready, status: "True"}], allocatable: {cpu: "4", memory: 16Gi, pods: "250"}}}`, name, labels, taints)
}

func cronJob(batch string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: CronJob, metadata: {namespace: shop, name: %s},
  spec: {jobTemplate: {spec: {template: {spec: {nodeSelector: {batch: %[1]s}}}}}}}`, batch)
}

func volume(name, key, value string) []string {
	return []string{
		fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: %[1]s}, spec: {volumeName: %[1]s}, status: {phase: Bound}}`, name),
		fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {claimRef: {namespace: shop, name: %[1]s},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}}}}`, name, key, value),
	}
}

func TestFind(t *testing.T) {
	const five, claim = "a1 a2 a3 a4 a5", "volumes: [{name: data, persistentVolumeClaim: {claimName: NAME}}]"
	var many []string
	for i := range 40 {
		many = append(many, fmt.Sprintf("a%02d", i))
	}
	for name, c := range map[string]struct {
		manifests [][]string
		milliCPU  int64
		want      int
		kept      string
	}{
		"two workers remain":        {manifests: [][]string{workers(five, "")}, want: 3},
		"there is no cap":           {manifests: [][]string{workers(strings.Join(many, " "), "")}, want: 33},
		"each zone keeps a worker":  {manifests: [][]string{workers("a1 a2 b1 c1", "")}, want: 1},
		"use counts above requests": {manifests: [][]string{workers(five, "")}, milliCPU: 2000, want: 1},
		"a zone with a volume keeps two workers": {manifests: [][]string{
			workers("a1 b1 b2 b3", ""), workers("a2", claim), volume("a2", corev1.LabelTopologyZone, "a"),
		}, want: 2},
		"anti-affinity needs a spare worker": {manifests: [][]string{
			workers("a1 a2 a3", "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}"),
			{node("a4", "", ""), node("a5", "", "")},
		}, want: 1},
		"a local volume": {manifests: [][]string{workers("a1 a2", ""), workers("a3", claim), volume("a3", corev1.LabelHostname, "a3")}, want: 1, kept: "it holds local volume a3"},
		"a budget that allows nothing": {manifests: [][]string{workers(five, ""), {
			`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: shop, name: web}, spec: {maxUnavailable: 0, selector: {matchLabels: {app: web}}}}`,
		}}, kept: "PodDisruptionBudget web does not allow"},
		"a budget that one unready pod has used up": {manifests: [][]string{workers("a2 a3 a4", ""), {
			strings.Replace(strings.Join(workers("a1", ""), "\n---\n"), `Running, conditions: [{type: Ready, status: "True"}]`, "Running", 1),
			`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: shop, name: web}, spec: {minAvailable: 3, selector: {matchLabels: {app: web}}}}`,
		}}, want: 1, kept: "PodDisruptionBudget web does not allow"},
		"a pod that uses more than another worker has free": {manifests: [][]string{workers("a1 a2", ""), {node("a3", "", "")}, {node("a4", "", "")}}, milliCPU: 4100},
		"the workers that a CronJob selects": {manifests: [][]string{{
			node("a1", "batch: a", ""), node("a2", "batch: b", ""), node("a3", "batch: c", ""), node("a4", "", ""), cronJob("a"), cronJob("b"), cronJob("c"),
		}}, want: 1},
		"a tainted worker": {manifests: [][]string{workers("a1 a2", ""), {node("a3", "", "{key: gpu, effect: NoSchedule}")}}, kept: "it is tainted"},
		"a pod without a controller": {manifests: [][]string{workers("a1 a2", ""), {
			node("a3", "", ""), `{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: debug}, spec: {nodeName: a3}}`,
		}}, want: 1, kept: "nothing would replace"},
		"an infra node without a taint": {manifests: [][]string{workers(five, ""), {node("ai", cluster.InfraRole+`: ""`, "")}}, kept: "make it billable"},
		"an infra node with a taint": {manifests: [][]string{
			workers(five, ""), {node("ai", cluster.InfraRole+`: ""`, "{key: infra, effect: NoSchedule}")},
		}, want: 3},
	} {
		t.Run(name, func(t *testing.T) {
			s := sampletest.FromManifests(t, slices.Concat(c.manifests...)...)
			usage := cluster.Usage{MeasuredBy: cluster.FromPrometheus}
			for _, pod := range s.Pods() {
				usage.Workloads = append(usage.Workloads, cluster.WorkloadUsage{Object: s.Owner(pod), MilliCPU: c.milliCPU})
			}
			r := Find(cluster.WithUsage(s, usage), nil)
			if len(r.Workers) != c.want || (len(r.Kept) > 0) != (c.kept != "") || !strings.Contains(fmt.Sprint(r.Kept), c.kept) {
				t.Errorf("got %+v, want %d workers, and %q", r, c.want, c.kept)
			}
		})
	}
}

func TestUnseenIsNeverRemovable(t *testing.T) {
	s := sampletest.FromManifests(t, workers("a1 a2 a3 a4", "")...)
	for _, kind := range []cluster.Kind{cluster.Pods, cluster.PodDisruptionBudgets, cluster.PersistentVolumes} {
		if r := Find(sampletest.WithForbidden(s, kind), nil); len(r.Workers) > 0 || r.Unknown == "" && len(r.Kept) == 0 {
			t.Errorf("without %s: got %+v", kind.Resource, r)
		}
	}
}
