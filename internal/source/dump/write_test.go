package dump

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source/trim"
)

const sampleCluster = "../../../examples/cluster"

func snapshotOf(t *testing.T, s *cluster.Snapshot, kinds []cluster.Kind) string {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, s, kinds); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// checkRoundTrip checks that all that is saved of a Snapshot is read back.
func checkRoundTrip(t *testing.T, want *cluster.Snapshot) {
	t.Helper()
	got := mustRead(t, writeOne(t, snapshotOf(t, want, testKinds)))
	for _, kind := range testKinds {
		for _, o := range want.Objects(kind) {
			content, err := trim.ForSnapshotFile(kind, o)
			if err == nil {
				o, err = kind.FromMap(content)
			}
			if err != nil {
				t.Fatal(err)
			}
			want = want.With(o)
		}
	}
	checkSame(t, want, got)
}

func checkSame(t *testing.T, want, got *cluster.Snapshot) {
	t.Helper()
	if a, b := want.Origin(), got.Origin(); !a.CapturedAt.Equal(b.CapturedAt) || !cmp.Equal(a.Warnings, b.Warnings) {
		t.Errorf("got %v and %q, want %v and %q", b.CapturedAt, b.Warnings, a.CapturedAt, a.Warnings)
	}
	for _, kind := range testKinds {
		if !equality.Semantic.DeepEqual(want.Objects(kind), got.Objects(kind)) {
			t.Errorf("%s differ: %d, want %d", kind.Resource, len(got.Objects(kind)), len(want.Objects(kind)))
		}
		for _, namespace := range []string{"", "openshift-ingress", "openshift-monitoring", "shop"} {
			if a, b := want.WhyIncomplete(kind, namespace), got.WhyIncomplete(kind, namespace); a != b && kind.Namespace == "" {
				t.Errorf("%s in %q: unseen %q, want %q", kind.Resource, namespace, b, a)
			}
		}
		if a, b := want.WhyIncomplete(kind, ""), got.WhyIncomplete(kind, ""); a != b {
			t.Errorf("%s: unseen %q, want %q", kind.Resource, b, a)
		}
	}
}

func TestSnapshotReadsBackTheSame(t *testing.T) {
	checkRoundTrip(t, mustRead(t, sampleCluster, "../../../examples/addons"))
	checkRoundTrip(t, mustRead(t, write(t, inspectTree("", map[string]string{
		"version": "openshift/must-gather", "cluster-scoped-resources/core/persistentvolumes/v.yaml": "{",
	}))))
	checkRoundTrip(t, mustRead(t, writeOne(t, nodeA+`    odd: "\t\x7f\u0085 <😀>\n"`)))
}

func TestSnapshotHoldsNothingSecret(t *testing.T) {
	registry := cluster.Custom("imageregistry.operator.openshift.io", "v1", "Config", "configs")
	subscriptions := cluster.Custom("operators.coreos.com", "v1alpha1", "Subscription", "subscriptions").In("")
	secrets := cluster.Custom("", "v1", "Secret", "secrets").In("")
	kinds := []cluster.Kind{cluster.Pods, registry, subscriptions, secrets}
	s, err := Read(t.Context(), []string{writeOne(t,
		manifest(cluster.Pods, "a", "b")+"spec: {containers: [{name: c, args: [hunter2], env: [{name: A, value: hunter2}]}]}\n"+
			manifest(registry, "", "cluster")+"spec: {httpSecret: hunter2}\n"+
			manifest(subscriptions, "a", "b")+"spec: {config: {nodeSelector: {env: infra}, env: [{name: A, value: hunter2}]}}\n"+
			manifest(secrets, "a", "b")+"stringData: {a: hunter2}\n")}, kinds)
	if err != nil {
		t.Fatal(err)
	}
	if text := snapshotOf(t, s, kinds); strings.Contains(text, "hunter2") || !strings.Contains(text, `"env":"infra"`) {
		t.Error(text)
	}
}

func TestSnapshotKeepsWhatRulesRead(t *testing.T) {
	registry := cluster.Custom("imageregistry.operator.openshift.io", "v1", "Config", "configs")
	kinds := []cluster.Kind{cluster.Pods, registry}
	s, err := Read(t.Context(), []string{writeOne(t,
		manifest(registry, "", "cluster")+"spec: {rolloutStrategy: kept, storage: {pvc: {claim: kept}}}\nstatus: {storage: {pvc: {claim: kept}}}\n"+
			"---\n{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {olm.operatorNamespace: kept}}}\n")}, kinds)
	if err != nil {
		t.Fatal(err)
	}
	if text := snapshotOf(t, s, kinds); strings.Count(text, "kept") != 4 {
		t.Error(text)
	}
}

func TestTruncatedSnapshotIsRefused(t *testing.T) {
	text := strings.TrimSpace(snapshotOf(t, mustRead(t, writeOne(t, nodeA)), testKinds))
	for length := range len(text) {
		if _, err := Read(t.Context(), []string{"-"}, testKinds, WithStdin(strings.NewReader(text[:length]))); err == nil {
			t.Fatalf("accepted %s", text[:length])
		}
	}
}

// The file represents the snapshots that users have saved, so it must never be changed.
func TestSnapshotFormat1StillOpens(t *testing.T) {
	s := mustRead(t, "testdata/snapshot-v1.json")
	if len(s.PodsOn("a")) != 1 || !cluster.IsInfra(s.Node("a")) || len(s.Objects(ingressControllers)) != 1 {
		t.Errorf("nodes %v, pods %v", s.Nodes(), s.Pods())
	}
	if origin := s.Origin(); !origin.CapturedAt.Equal(time.Date(2026, 12, 1, 9, 0, 0, 0, time.UTC)) || len(origin.Warnings) != 1 {
		t.Errorf("origin = %+v", origin)
	}
	checkCoverage(t, s, []coverageCase{
		{cluster.Nodes, "", true},
		{cluster.Pods, "shop", true},
		{cluster.Pods, "", false},
		{cluster.Machines, "", false},
		{ingressControllers, "", true},
		{monitoringConfig, "openshift-monitoring", true},
	})
}

func TestSnapshotCoversOnlyWhatWasRequested(t *testing.T) {
	more := cluster.ConfigMaps.Named(append(monitoringConfig.OnlyObjects, types.NamespacedName{Namespace: "other", Name: "new"})...)
	everywhere := ingressControllers.In("")
	s, err := Read(t.Context(), []string{"testdata/snapshot-v1.json"}, []cluster.Kind{more, everywhere})
	if err != nil {
		t.Fatal(err)
	}
	checkCoverage(t, s, []coverageCase{{more, "openshift-monitoring", true}, {more, "other", false}, {everywhere, "", false}})
}
