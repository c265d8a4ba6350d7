package source

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/infranodes/oc-infra/internal/cluster"
)

func TestMerge(t *testing.T) {
	a, b := types.NamespacedName{Namespace: "one", Name: "a"}, types.NamespacedName{Namespace: "two", Name: "b"}
	subscriptions := cluster.Custom("operators.coreos.com", "v1alpha1", "Subscription", "subscriptions")
	got := MergeKinds([]cluster.Kind{
		cluster.ConfigMaps.Named(a), subscriptions.In("one"), cluster.Custom("", "v1", "Secret", "secrets").In(""),
		cluster.ConfigMaps.Named(b, a), subscriptions.In("two"),
	})
	if len(got) != 2 {
		t.Fatalf("got %v, want ConfigMaps and Subscriptions", got)
	}
	if !slices.Equal(got[0].OnlyObjects, []types.NamespacedName{a, b}) {
		t.Errorf("ConfigMaps are narrowed to %v", got[0].OnlyObjects)
	}
	if !Wants(got[0], "two", "b") || Wants(got[0], "two", "a") || WantsNamespace(got[0], "three") {
		t.Error("only the named ConfigMaps should be wanted")
	}
	if !WantsNamespace(got[1], "one") || !WantsNamespace(got[1], "two") {
		t.Errorf("Subscriptions are confined to %q", got[1].Namespace)
	}
}
