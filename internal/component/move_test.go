package component

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast"
)

const (
	// These are the beginnings of manifests, in the form that objects parses.
	aRouter   = "operator.openshift.io/v1 IngressController openshift-ingress-operator/default "
	aRegistry = "imageregistry.operator.openshift.io/v1 Config /cluster "
	aDNS      = "operator.openshift.io/v1 DNS /default "
	aLogging  = "logging.openshift.io/v1 ClusterLogging openshift-logging/instance "
	aStorage  = "ocs.openshift.io/v1 StorageCluster openshift-storage/ocs-storagecluster "
	aDriver   = "csi.ceph.io/v1alpha1 Driver openshift-storage/openshift-storage.rbd.csi.ceph.com "
	aRookMap  = "v1 ConfigMap openshift-storage/rook-ceph-operator-config "
	aVolume   = "local.storage.openshift.io/v1 LocalVolume openshift-local-storage/disks "

	// These are pieces of a patch, as compactJSON prints it.
	infraToleration       = "{key:infra,operator:Exists}"
	placed                = "{nodeSelector:{infra:},tolerations:[" + infraToleration + "]}"
	infraTolerationYAML   = `- key: infra\n  operator: Exists\n`
	storageTolerationYAML = `- effect: NoSchedule\n  key: storage\n  operator: Equal\n  value: 'true'\n`
)

func TestPatches(t *testing.T) {
	const (
		key    = "key: " + cluster.InfraRole
		pinned = "nodeSelector: {" + cluster.InfraRole + ": ''}"
		spread = "labelSelector:{matchLabels:{docker-registry:default}},maxSkew:1,topologyKey:"
	)
	for _, c := range []struct {
		name, version, instance string
		manifests               []string
		want                    string
	}{
		{
			"a role is replaced, and a term that the pool meets is kept", "4.20", "router/default",
			[]string{aRouter + "spec: {nodePlacement: {nodeSelector: {matchLabels: {node-role.kubernetes.io/worker: '', kubernetes.io/os: linux, rack: a}}}}"},
			"{spec:{nodePlacement:{nodeSelector:{matchLabels:{infra:,worker:null,rack:null}},tolerations:[" + infraToleration + "]}}}",
		},
		{
			"an expression that the operator refuses goes", "4.20", "router/default",
			[]string{aRouter + "spec: {nodePlacement: {nodeSelector: {matchExpressions: [{" + key + ", operator: Exists}]}}}"},
			"{spec:{nodePlacement:{nodeSelector:{matchExpressions:null,matchLabels:{infra:}},tolerations:[" + infraToleration + "]}}}",
		},
		{
			"tolerations without the taint's value are repaired", "4.20", "registry",
			[]string{aRegistry + "spec: {" + pinned + ", tolerations: [{" + key + ", effect: NoSchedule}]}"},
			"{spec:{tolerations:[{effect:NoSchedule,key:infra}," + infraToleration + "]}}",
		},
		{
			"Exists with a value is replaced", "4.20", "registry",
			[]string{aRegistry + "spec: {" + pinned + ", tolerations: [{" + key + ", operator: Exists, value: reserved}]}"},
			"{spec:{tolerations:[" + infraToleration + "]}}",
		},
		{
			"a toleration that runs out does not count", "4.20", "registry",
			[]string{aRegistry + "spec: {" + pinned + ", tolerations: [{operator: Exists, tolerationSeconds: 60}]}"},
			"{spec:{tolerations:[{operator:Exists,tolerationSeconds:60}," + infraToleration + "]}}",
		},
		{
			"what the manual prints is left as it is", "4.20", "registry",
			[]string{aRegistry + "spec: {" + pinned + ", tolerations: [{" + key + ", value: reserved, effect: NoSchedule}, {" + key + ", value: reserved, effect: NoExecute}]}"},
			"{}",
		},
		{
			"the registry keeps its spread", "4.11", "registry", []string{aRegistry + "spec: {}"},
			"{spec:{nodeSelector:{infra:},tolerations:[" + infraToleration + "],topologySpreadConstraints:[{" + spread +
				"kubernetes.io/hostname,whenUnsatisfiable:DoNotSchedule},{" + spread + "topology.kubernetes.io/zone,whenUnsatisfiable:DoNotSchedule}]}}",
		},
		{"an old registry has no spread", "4.10", "registry", []string{aRegistry + "spec: {}"}, "{spec:" + placed + "}"},
		{"the owner's spread stands", "4.20", "registry", []string{aRegistry + "spec: {topologySpreadConstraints: []}"}, "{spec:" + placed + "}"},
		{"DNS keeps the masters", "4.20", "dns", []string{aDNS}, "{spec:{nodePlacement:{tolerations:[{key:master,operator:Exists}," + infraToleration + "]}}}"},
		{
			"DNS keeps the owner's list", "4.20", "dns", []string{aDNS + "spec: {nodePlacement: {tolerations: [{key: a}]}}"},
			"{spec:{nodePlacement:{tolerations:[{key:a}," + infraToleration + "]}}}",
		},

		{
			"the legacy collector block", "4.12", "logging/collector", []string{aLogging + "spec: {collection: {logs: {type: vector}}}"},
			"{spec:{collection:{logs:{fluentd:{tolerations:[" + infraToleration + "]}}}}}",
		},
		{
			"the new collector list is not hidden", "4.12", "logging/collector",
			[]string{aLogging + "spec: {collection: {logs: {type: vector}, tolerations: [{key: a}]}}"},
			"{spec:{collection:{tolerations:[{key:a}," + infraToleration + "]}}}",
		},
		{
			"Kibana's outer list is not hidden", "4.14", "logging/store",
			[]string{aLogging + "spec: {visualization: {type: kibana, tolerations: [{key: a}]}}"},
			"{spec:{visualization:{kibana:{nodeSelector:{infra:}},tolerations:[{key:a}," + infraToleration + "]}}}",
		},

		{
			"ODF 4.15", "4.16", "odf/csi", []string{aStorage + "status: {version: 4.15.3}"},
			"{data:{CSI_PLUGIN_TOLERATIONS:" + storageTolerationYAML + infraTolerationYAML + "}}",
		},
		{
			"ODF with a list for one driver", "4.14", "odf/csi", []string{aStorage, aRookMap + "data: {CSI_RBD_PLUGIN_TOLERATIONS: '- key: a'}"},
			"{data:{CSI_PLUGIN_TOLERATIONS:" + storageTolerationYAML + infraTolerationYAML + `,CSI_RBD_PLUGIN_TOLERATIONS:- key: a\n` + infraTolerationYAML + "}}",
		},
		{
			"ODF 4.16 by its Subscription", "4.20", "odf/csi",
			[]string{aStorage + "spec: {version: 4.11.0}", "operators.coreos.com/v1alpha1 Subscription a/b spec: {name: ocs-operator}, status: {installedCSV: ocs-operator.v4.16.2-rhodf}"},
			"{spec:{placement:{csi-plugin:{tolerations:[" + infraToleration + "]}}}}",
		},
		{
			"ODF 4.17 with a ConfigMap edited by hand", "4.17", "odf/csi", []string{aStorage, aRookMap + "data: {CSI_PLUGIN_TOLERATIONS: '- key: a'}"},
			`{data:{CSI_PLUGIN_TOLERATIONS:- key: a\n` + infraTolerationYAML + "}}",
		},
		{
			"ODF 4.17 once the operator has filled the ConfigMap", "4.17", "odf/csi",
			[]string{aStorage + "spec: {placement: {csi-plugin: {tolerations: [{operator: Exists}]}}}", aRookMap + "data: {CSI_PLUGIN_TOLERATIONS: '- operator: Exists'}"},
			"{}",
		},
		{
			"ODF 4.18 in provider mode", "4.18", "odf/csi/rbd", []string{aStorage, aDriver},
			"{spec:{nodePlugin:{tolerations:[{effect:NoSchedule,key:storage,operator:Equal,value:true}," + infraToleration + "]}}}",
		},
		{
			"local disks on other nodes", "4.20", "local-storage/volume/disks",
			[]string{aVolume + "spec: {nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: Exists}]}]}}"}, "{}",
		},
		{
			"Quay's namespace keeps what it has", "4.20", "quay/registry/q",
			[]string{"quay.redhat.com/v1 QuayRegistry q/a", "quay.redhat.com/v1 QuayRegistry q/b", `v1 Namespace /q metadata: {annotations: {openshift.io/node-selector: 'kubernetes.io/os=linux', scheduler.alpha.kubernetes.io/defaultTolerations: '[{"key": "a"}]'}}`},
			"{metadata:{annotations:{openshift.io/node-selector:os=linux,infra=,scheduler.alpha.kubernetes.io/defaultTolerations:[{'key':'a'},{'key':'infra','operator':'Exists'}]}}}",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := completeSnapshot(t, c.version, c.manifests...)
			in := instance(t, s, c.instance)
			m := move(t, s, in, infra)
			if got := compactJSON(t, m.patch(t)); got != c.want {
				t.Errorf("patch =\n%s, want\n%s", got, c.want)
			}
			if again := move(t, m.s, instance(t, m.s, c.instance), infra); len(again.Changed) > 0 {
				t.Errorf("a second move changes %v", again.Changed)
			}
			if c, _ := Lookup(in.Component()); c.Name == "odf" && len(c.Find(m.s)) != 1 {
				t.Errorf("instances = %s, want one form", names(c.Find(m.s)))
			}
		})
	}
}

func TestMalformedFieldsAreConfigErrors(t *testing.T) {
	quayIn := []string{"quay.redhat.com/v1 QuayRegistry q/a", "v1 Namespace /q"}
	for name, s := range map[string]*cluster.Snapshot{
		"router/default":             completeSnapshot(t, "4.20", aRouter+"spec: {nodePlacement: []}"),
		"odf/csi":                    completeSnapshot(t, "4.14", aStorage, aRookMap+"data: {CSI_PLUGIN_TOLERATIONS: 'key: a'}"),
		"logging/collector":          completeSnapshot(t, "4.14", aLogging+"spec: {collection: {tolerations: all}}"),
		"local-storage/volume/disks": completeSnapshot(t, "4.20", aVolume+"spec: {nodeSelector: [a]}"),
		"quay/registry/q":            completeSnapshot(t, "4.20", quayIn...).With(workloads("Deployment q/shop")...),
	} {
		if instance(t, s, name).ConfigError == "" {
			t.Errorf("%s has no ConfigError", name)
		}
	}
}

func TestRouterShardsPinnedElsewhere(t *testing.T) {
	for selector, want := range map[string]bool{
		"{}": false,
		"{matchLabels: {node-role.kubernetes.io/worker: '', kubernetes.io/os: linux}}":         false,
		"{matchLabels: {node-role.kubernetes.io/infra: '', topology.kubernetes.io/zone: a}}":   false,
		"{matchLabels: {node-role.kubernetes.io/infra: '', topology.kubernetes.io/zone: far}}": true,
		"{matchLabels: {network: dmz}}":                      true,
		"{matchExpressions: [{key: dmz, operator: Exists}]}": true,
	} {
		s := completeSnapshot(t, "4.20", aRouter, "operator.openshift.io/v1 IngressController openshift-ingress-operator/edge spec: {nodePlacement: {nodeSelector: "+selector+"}}")
		found := findRouters(s)
		if names(found) != "router/edge router/default" || !found[0].KeepIfPinned || found[1].KeepIfPinned {
			t.Fatalf("instances = %s; want the shard first, and only it to respect a pin", names(found))
		}
		placements, err := found[0].Placements()
		must(t, err)
		if got := placements[0].PinnedElsewhere(infra.Nodes); got != want {
			t.Errorf("%s: PinnedElsewhere = %t", selector, got)
		}
	}
}

// The routers' anti-affinity applies only within one revision, so the new ones can start on the nodes where the old ones run.
func TestRouterRevisionsShareNodes(t *testing.T) {
	s := sample(t)
	in, target := instance(t, s, "router/default"), Target{Selector: infra.Selector}
	for _, pod := range s.PodsOf(in.PlacementFields[0].Workloads[0]) {
		n := s.Node(pod.Spec.NodeName).DeepCopy()
		n.Labels[cluster.InfraRole] = ""
		s, target.Nodes = s.With(n), append(target.Nodes, n)
	}
	wanted := move(t, s, in, target).rollouts[0].Wanted
	if got := forecast.New(s).Roll(wanted)[0]; len(target.Nodes) != 2 || got.Placed != 2 || got.Uncertain {
		t.Errorf("on %d nodes: %+v", len(target.Nodes), got)
	}
}

func TestAppendedTolerationsStayInTheTemplate(t *testing.T) {
	ds := workloads("DaemonSet openshift-logging/collector")[0]
	w, _ := cluster.AsWorkload(ds)
	w.Template.Spec = corev1.PodSpec{NodeSelector: labels.Set{corev1.LabelOSStable: "linux"}, Tolerations: []corev1.Toleration{exists(cluster.MasterRole)}}
	s := completeSnapshot(t, "4.14", aLogging+"spec: {collection: {type: vector}}").With(ds)
	got := move(t, s, instance(t, s, "logging/collector"), infra).rollouts[0].Wanted
	if got, want := compactJSON(t, placementOf(got)), "[{os:linux},[{key:master,operator:Exists},"+infraToleration+"],null]"; got != want {
		t.Errorf("template = %s, want %s", got, want)
	}
}

func TestSharedDiskmakerKeepsWhatOthersNeed(t *testing.T) {
	s := addOns(t)
	for _, name := range []string{"local-storage/volume/disks", "local-storage/set/fast"} {
		s = move(t, s, instance(t, s, name), infra).s
	}
	in := instance(t, s, "local-storage/volume/disks")
	restored := undo(t, in)
	back, err := in.MoveBack(restored)
	must(t, err)
	r := back.Rollouts(s, restored)[0]
	if got := compactJSON(t, r.Wanted.Template.Spec.Tolerations); got != "[{key:storage,operator:Exists}]" || !r.TemplateUpdated(&r.Wanted.Template.Spec) {
		t.Errorf("tolerations = %s, TemplateUpdated = %t", got, r.TemplateUpdated(&r.Wanted.Template.Spec))
	}
}

func TestQuayRestartsUntilItsPodsAreNew(t *testing.T) {
	const name, pod = "quay/registry/quay", "v1 Pod quay/app metadata: {labels: {pod-template-hash: x}, ownerReferences: [{kind: ReplicaSet, name: main-quay-app-x, controller: true}]}"
	s := addOns(t)
	s = move(t, s, instance(t, s, name), infra).s
	for spec, want := range map[string]bool{"{}": true, "{nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{operator: Exists}]}": false} {
		s := s.With(objects(t, pod+", spec: "+spec)...)
		if m := move(t, s, instance(t, s, name), infra); len(m.Changed) > 0 || m.rollouts[0].Restarts != want {
			t.Errorf("%s: changes %v, Restarts = %t", spec, m.Changed, m.rollouts[0].Restarts)
		}
	}
}

func TestRunOnInfraCountsAsPinned(t *testing.T) {
	placements, err := instance(t, completeSnapshot(t, "4.20", "pipelines.openshift.io/v1alpha1 GitopsService /cluster spec: {runOnInfra: true}"), "gitops/service").Placements()
	if err != nil || !placements[0].PinnedToInfra() {
		t.Errorf("placements = %+v, %v", placements, err)
	}
}

func TestDevicePaths(t *testing.T) {
	s := completeSnapshot(t, "4.20", aVolume+`spec: {storageClassDevices: [
		{devicePaths: [/dev/sdb, /dev/disk/by-id/scsi-1, /dev/nvme1n1, /dev/disk/by-path/pci-1]},
		{devicePaths: [/dev/sdb, /dev/mapper/data, /dev/vg/lv, /dev/dm-3]}]}`)
	var got []string
	for _, p := range UnstableDevicePaths(s) {
		got = append(got, p.Object.Name+" "+p.Path)
	}
	if got, want := compactJSON(t, got), "[disks /dev/sdb,disks /dev/nvme1n1,disks /dev/dm-3]"; got != want || WhyDevicePathsIncomplete(s) != "" {
		t.Errorf("paths = %s, want %s", got, want)
	}
	if WhyDevicePathsIncomplete(cluster.New(cluster.Origin{}, objects(t, "v1 Namespace /openshift-local-storage")...)) == "" {
		t.Error("LocalVolumes that were not read pass for none")
	}
}
