package nodedata_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/nodedata"
)

func object(t *testing.T, kind cluster.Kind, text string) cluster.Object {
	t.Helper()
	o := kind.New()
	if err := yaml.UnmarshalStrict([]byte(text), o); err != nil {
		t.Fatal(err)
	}
	return o
}

func originWithComplete(kinds ...cluster.Kind) cluster.Origin {
	origin := cluster.Origin{Coverage: cluster.Coverage{}}
	for _, kind := range kinds {
		origin.Coverage[kind.GroupKind()] = cluster.KindCoverage{Complete: true}
	}
	return origin
}

const (
	claim     = "claimRef: {namespace: shop, name: data}, "
	retain    = "persistentVolumeReclaimPolicy: Retain, "
	local     = "local: {path: /mnt}, "
	hostPath  = "hostPath: {path: /mnt}, "
	usesClaim = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
)

func affinity(field, key, value string) string {
	return "nodeAffinity: {required: {nodeSelectorTerms: [{" + field + ": [{key: " + key + ", operator: In, values: [" + value + "]}]}]}}"
}

func TestOnNode(t *testing.T) {
	t.Parallel()
	here := affinity("matchExpressions", corev1.LabelHostname, "a")
	for name, c := range map[string]struct {
		spec, phase, podOn string
		want               nodedata.Kind
	}{
		"bound":                    {spec: claim + local + here, phase: "Bound", want: nodedata.LocalVolume},
		"on another node":          {spec: claim + local + affinity("matchExpressions", corev1.LabelHostname, "b"), phase: "Bound"},
		"by field":                 {spec: claim + local + affinity("matchFields", "metadata.name", "a.example.com"), phase: "Bound", want: nodedata.LocalVolume},
		"by field of another node": {spec: claim + local + affinity("matchFields", "metadata.name", "b.example.com"), phase: "Bound"},
		"a local CSI driver":       {spec: claim + affinity("matchExpressions", "example.com/node", "a.example.com"), phase: "Bound", want: nodedata.LocalVolume},
		"zonal":                    {spec: claim + affinity("matchExpressions", corev1.LabelTopologyZone, "z"), phase: "Bound"},
		"released and retained":    {spec: claim + retain + local + here, phase: "Released", want: nodedata.RetainedVolume},
		"released to be wiped":     {spec: claim + "persistentVolumeReclaimPolicy: Delete, " + local + here, phase: "Released"},
		"reserved for a claim":     {spec: claim + retain + local + here, phase: "Available", want: nodedata.RetainedVolume},
		"available":                {spec: retain + local + here, phase: "Available", want: nodedata.UnclaimedVolume},
		"hostPath with affinity":   {spec: claim + hostPath + here, phase: "Bound", want: nodedata.LocalVolume},
		"hostPath used here":       {spec: claim + hostPath, phase: "Bound", podOn: "a.example.com", want: nodedata.HostPathVolume},
		"hostPath used elsewhere":  {spec: claim + hostPath, phase: "Bound", podOn: "b.example.com"},
		"hostPath with no pod":     {spec: claim + hostPath, phase: "Bound", want: nodedata.UnlocatedVolume},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := cluster.New(originWithComplete(cluster.Pods, cluster.PersistentVolumes),
				object(t, cluster.Nodes, "{metadata: {name: a.example.com, labels: {kubernetes.io/hostname: a, topology.kubernetes.io/zone: z}}}"),
				object(t, cluster.PersistentVolumes, "{metadata: {name: pv}, spec: {"+c.spec+"}, status: {phase: "+c.phase+"}}"),
				object(t, cluster.Pods, "{metadata: {namespace: shop, name: db}, spec: {nodeName: '"+c.podOn+"', "+usesClaim+"}}"))
			var want nodedata.Data
			if c.want != "" {
				want.Items = []nodedata.Item{{Kind: c.want, Name: "pv"}}
			}
			if diff := cmp.Diff(want, nodedata.OnNode(s, s.Nodes()[0])); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestOfPod(t *testing.T) {
	t.Parallel()
	pod, _ := object(t, cluster.Pods, `{spec: {volumes: [
		{name: cache, emptyDir: {}}, {name: shm, emptyDir: {medium: Memory}}, {name: db, hostPath: {path: /db}},
		{name: crio, hostPath: {path: /run/crio.sock, type: Socket}}, {name: data, persistentVolumeClaim: {claimName: data}}]}}`).(*corev1.Pod)
	inPod := []nodedata.Item{{Kind: nodedata.EmptyDir, Name: "cache"}, {Kind: nodedata.EmptyDir, Name: "shm", InMemory: true}, {Kind: nodedata.HostPath, Name: "db"}}
	all := nodedata.Data{Items: append(inPod[:3:3], nodedata.Item{Kind: nodedata.HostPathVolume, Name: "pv"})}
	pv := object(t, cluster.PersistentVolumes, "{metadata: {name: pv}, spec: {"+claim+hostPath+"}}")
	pvc := object(t, cluster.PersistentVolumeClaims, "{metadata: {namespace: shop, name: data}, spec: {volumeName: pv}}")
	for name, c := range map[string]struct {
		s    *cluster.Snapshot
		want nodedata.Data
	}{
		"all seen":       {cluster.New(originWithComplete(cluster.PersistentVolumes, cluster.PersistentVolumeClaims), pv, pvc), all},
		"claims unseen":  {cluster.New(originWithComplete(cluster.PersistentVolumes), pv), all},
		"volumes unseen": {cluster.New(originWithComplete(cluster.PersistentVolumeClaims), pvc), nodedata.Data{Items: inPod, WhyIncomplete: "the input does not list all persistentvolumes"}},
	} {
		if diff := cmp.Diff(c.want, nodedata.OfPod(c.s, "shop", &pod.Spec)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
