package pool_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

const role = cluster.InfraRole

// node takes labels as k=v,k=v.
func node(name, nodeLabels string, taints ...corev1.Taint) *corev1.Node {
	n := &corev1.Node{Spec: corev1.NodeSpec{Taints: taints}}
	n.SetGroupVersionKind(cluster.Nodes.GroupVersionKind)
	n.Name = name
	n.Labels, _ = labels.ConvertSelectorToLabelsMap(nodeLabels)
	return n
}

func resolve(t *testing.T, s *cluster.Snapshot, text string, volumeZones ...string) (*pool.Pool, error) {
	t.Helper()
	var spec v1alpha1.InfraLayoutSpec
	if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	layout, err := pool.Resolve(s, spec, volumeZones)
	return layout.Named(""), err
}

func TestExistingNodes(t *testing.T) {
	dedicated := corev1.Taint{Key: "dedicated", Value: "infra", Effect: corev1.TaintEffectNoSchedule}
	soft := corev1.Taint{Key: "dedicated", Effect: corev1.TaintEffectPreferNoSchedule}
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	const standard = role + "=reserved:NoSchedule"
	for name, tc := range map[string]struct {
		nodes  []cluster.Object
		layout string
		want   string
	}{
		"the label's value and the shared taint are kept": {
			nodes: []cluster.Object{node("a", role+"=true", dedicated, cordon), node("b", role+"=true", dedicated, cordon)},
			want:  "a and b; " + role + "=true; dedicated=infra:NoSchedule",
		},
		"a taint that isolates nothing gives way to the default": {
			nodes: []cluster.Object{node("a", role+"=", soft), node("b", role+"=", soft, dedicated)},
			want:  "a and b; " + role + "=; " + standard,
		},
		"the old spelling counts, and storage and masters do not": {
			nodes: []cluster.Object{node("a", cluster.LegacyRole+"=infra"), node("m", role+"=,"+cluster.MasterRole+"=", corev1.Taint{Key: cluster.MasterRole, Effect: corev1.TaintEffectNoSchedule}), node("s", role+"=,"+cluster.StorageLabel+"=", pool.StorageTaint)},
			want:  "a; " + role + "=; " + standard,
		},
		"a selector passes over storage nodes": {
			nodes:  []cluster.Object{node("a", "rack=1"), node("s", "rack=1,"+cluster.StorageLabel+"=")},
			layout: "pools: [{nodes: {selector: {matchLabels: {rack: '1'}}}}]",
			want:   "a; " + role + "=; " + standard,
		},
		"an infra node outside the pool calls for the pool label": {
			nodes:  []cluster.Object{node("a", ""), node("other", role+"=")},
			layout: "pools: [{nodes: {names: [a]}}]",
			want:   "a; " + v1alpha1.PoolLabel + "=infra," + role + "=; " + standard,
		},
		"a storage node cannot be named": {
			nodes:  []cluster.Object{node("s", cluster.StorageLabel+"=")},
			layout: "pools: [{nodes: {names: [s]}}]",
			want:   "pool infra: node s is for ODF storage, whose daemons do not tolerate the infra taint",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := resolve(t, cluster.New(cluster.Origin{}, tc.nodes...), tc.layout)
			got := fmt.Sprint(err)
			if err == nil {
				got = fmt.Sprintf("%s; %s; %s", phrase.List(phrase.Names(p.Members)), p.Selector, phrase.Taints(p.Taints))
			}
			if got != tc.want {
				t.Errorf("got  %s\nwant %s", got, tc.want)
			}
		})
	}
}

func TestSpreadOverZones(t *testing.T) {
	s, err := dump.Read(t.Context(), []string{"../../examples/cluster"}, cluster.CoreKinds())
	if err != nil {
		t.Fatal(err)
	}
	for machines, want := range map[string]string{
		"":                                   "a=1 b=1 c=1",
		"replicas: 1":                        "c=1",
		"replicas: 5":                        "a=2 b=1 c=2",
		"zones: [us-east-1a, us-east-1b]":    "a=2 b=1",
		"from: [shop-7kq2m-spot-us-east-1a]": "a=3",
	} {
		p, err := resolve(t, s, "pools: [{machines: {"+machines+"}}]", "us-east-1c")
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, set := range p.Sets {
			got = append(got, fmt.Sprintf("%s=%d", strings.TrimPrefix(set.Zone, "us-east-1"), set.Replicas))
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%q: got %s, want %s", machines, got, want)
		}
	}
}

func recorded(name, text string) *corev1.Node {
	n := node(name, "")
	n.Annotations = map[string]string{v1alpha1.PoolAnnotation: text}
	return n
}

// Records are stored in clusters, so this file is never rewritten.
func TestVersion1RecordsOpenWhole(t *testing.T) {
	data, err := os.ReadFile("testdata/record-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	text := strings.TrimSpace(string(data))
	record, err := pool.Recorded(cluster.New(cluster.Origin{}, recorded("older", `{"version":1,"revision":3}`), recorded("newer", text)))
	if err != nil {
		t.Fatal(err)
	}
	if got := record.AnnotationFor("infra"); got != text {
		t.Errorf("got  %s\nwant %s", got, text)
	}
	if _, err := pool.Recorded(cluster.New(cluster.Origin{}, recorded("a", `{"version":2}`))); err == nil || !strings.Contains(err.Error(), "newer oc-infra") {
		t.Errorf("for version 2, got %v", err)
	}
}
