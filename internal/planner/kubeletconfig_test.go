package planner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/pool"
)

const withOwnConfigPool = "pools: [{" + threeNodes + ", machineConfigPool: true}]"

var (
	kubeletCopy     = cluster.KubeletConfigs.Ref("", pool.KubeletCopyName)
	infraConfigPool = cluster.MachineConfigPools.Ref("", "infra")
)

// maxPods adds a KubeletConfig for a MachineConfigPool, as it is once the MachineConfig with that suffix has been generated.
func maxPods(name, configPool, suffix string, pods int, edits ...func(*mcfgv1.KubeletConfig)) variant {
	config := &mcfgv1.KubeletConfig{
		ObjectMeta: metav1.ObjectMeta{Name: name, Finalizers: []string{"99-" + configPool + "-generated-kubelet" + suffix}},
		Spec: mcfgv1.KubeletConfigSpec{
			MachineConfigPoolSelector: &metav1.LabelSelector{MatchLabels: map[string]string{pool.ConfigPoolLabel(configPool): ""}},
			KubeletConfig:             &runtime.RawExtension{Raw: fmt.Appendf(nil, `{"maxPods":%d}`, pods)},
		},
	}
	for _, edit := range edits {
		edit(config)
	}
	return adding(cluster.KubeletConfigs, config)
}

func copiedSettings(s *cluster.Snapshot) string {
	if config := pool.KubeletCopy(s); config != nil {
		return string(config.Spec.KubeletConfig.Raw)
	}
	return ""
}

func TestWhichKubeletConfigIsCopied(t *testing.T) {
	t.Parallel()
	workers := maxPods("large", "worker", "", 500)
	refused := func(c *mcfgv1.KubeletConfig) {
		c.Status.Conditions = []mcfgv1.KubeletConfigCondition{{Type: mcfgv1.KubeletConfigFailure, Status: corev1.ConditionFalse, Message: "bad"}}
	}
	notGenerated := func(c *mcfgv1.KubeletConfig) { c.Finalizers = nil }
	version := func(v string) variant {
		return changing(cluster.ClusterVersions.Ref("", "version"), func(cv *configv1.ClusterVersion) {
			cv.Status.Desired.Version, cv.Status.History = v, []configv1.UpdateHistory{{State: configv1.CompletedUpdate, Version: v}}
		})
	}
	const lost = "kubelet-config-lost node-reboot"
	for name, tc := range map[string]struct {
		variants              []variant
		copied, blockers, fix string
	}{
		"the workers'":       {variants: []variant{workers}, copied: `{"maxPods":500}`},
		"the highest suffix": {variants: []variant{maxPods("a", "worker", "-2", 300), maxPods("b", "worker", "-1", 400), workers}, copied: `{"maxPods":300}`},
		"a new one":          {variants: []variant{maxPods("a", "worker", "", 300, notGenerated), workers}, copied: `{"maxPods":300}`},
		"one never accepted": {variants: []variant{maxPods("z", "worker", "", 300, notGenerated, refused), workers}, copied: `{"maxPods":500}`},
		"the masters'":       {variants: []variant{maxPods("large", "master", "", 500)}},
		"the pool's own":     {variants: []variant{workers, maxPods("own", "infra", "", 100)}, blockers: "node-reboot"},
		"an equal own one":   {variants: []variant{workers, maxPods("own", "infra", "", 500)}},
		"4.14":               {variants: []variant{workers, version("4.14.9")}, copied: `{"maxPods":500}`},
		"4.13":               {variants: []variant{workers, version("4.13.9")}},
		"a refused edit":     {variants: []variant{maxPods("large", "worker", "", 500, refused)}, blockers: lost, fix: "refuses its present settings"},
		"the name is taken":  {variants: []variant{workers, maxPods(pool.KubeletCopyName, "master", "", 100)}, blockers: lost, fix: "has the name"},
		"credentials": {blockers: lost, fix: "staticPodURL", variants: []variant{maxPods("large", "worker", "", 0, func(c *mcfgv1.KubeletConfig) {
			c.Spec.KubeletConfig.Raw = []byte(`{"staticPodURL":"https://pods.example.com"}`)
		})}},
		"the administrator's pool": {
			variants: []variant{workers, func(s *cluster.Snapshot) *cluster.Snapshot { return withConfigPool(s, "ops") }},
			blockers: lost, fix: "/ops --overwrite pools.operator.machineconfiguration.openshift.io/ops=",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := sample(t)
			for _, v := range tc.variants {
				s = v(s)
			}
			p := mustPlan(t, s, making(planner.Options{Layout: spec(t, withOwnConfigPool)}))
			if got, blocked := copiedSettings(p.After), strings.Join(blockers(p), " "); got != tc.copied || blocked != tc.blockers {
				t.Fatalf("copied %q and blocked by %q, want %q and %q", got, blocked, tc.copied, tc.blockers)
			}
			if tc.fix != "" && !strings.Contains(p.Blockers()[0].Message+p.Blockers()[0].Fix.String(), tc.fix) {
				t.Errorf("%q is missing from %+v", tc.fix, p.Blockers()[0])
			}
		})
	}
}

func TestNodesWaitForTheKubeletCopy(t *testing.T) {
	t.Parallel()
	w, apply := newWorld(t, maxPods("large", "worker", "", 500)(sample(t))), making(planner.Options{Layout: spec(t, withOwnConfigPool)})
	for done := false; !done && w.s.Get(kubeletCopy) == nil; {
		done = w.runFor(1, apply)
	}
	early := change(w.s, infraConfigPool, func(mcp *mcfgv1.MachineConfigPool) {
		mcp.Spec.Configuration.Name, mcp.Spec.Configuration.Source = "rendered-infra-defaults", nil
	})
	if p := mustPlan(t, early, apply); p.Blocked() || p.Next().Task != plan.RenderConfigPool {
		t.Errorf("before the copy is rendered: blocked by %v, next is %s", blockers(p), p.Next().Title())
	}
	different := change(w.s, infraConfigPool, func(mcp *mcfgv1.MachineConfigPool) { mcp.Spec.Configuration.Name = "rendered-infra-other" })
	if got := blockers(mustPlan(t, different, apply)); !slices.Equal(got, []string{"node-reboot"}) {
		t.Errorf("rendered differently even with the copy: blocked by %v", got)
	}
}

func TestTheKubeletCopyFollowsTheWorkersAndIsReverted(t *testing.T) {
	t.Parallel()
	start := maxPods("large", "worker", "", 500)(sample(t))
	w, careful := newWorld(t, start), making(planner.Options{Layout: spec(t, withOwnConfigPool)})
	w.resume(careful, func() {})
	applied := w.s

	for want, changed := range map[string]*cluster.Snapshot{
		`{"maxPods":600}`: maxPods("large", "worker", "", 600)(applied),
		"":                applied.Without(cluster.KubeletConfigs.Ref("", "large")),
	} {
		p := mustPlan(t, changed, careful)
		if p.Blocked() || len(p.Steps()) > 0 || !strings.Contains(strings.Join(p.Notes, " "), "reboots 3 nodes") {
			t.Errorf("without node-reboot: blockers %v, notes %q, steps\n%s", blockers(p), p.Notes, outline(p.Steps()))
		}
		later := newWorld(t, changed)
		if later.run(bold(t, withOwnConfigPool)); copiedSettings(later.s) != want {
			t.Errorf("the copy has %q, want %q", copiedSettings(later.s), want)
		}
	}

	unproven := change(applied, kubeletCopy, func(c *mcfgv1.KubeletConfig) { delete(c.Annotations, v1alpha1.BindingAnnotation) })
	if mustPlan(t, unproven, revertAll).After.Get(kubeletCopy) == nil {
		t.Error("the revert deletes a KubeletConfig that oc-infra cannot show to be its own")
	}
	w.resume(reverting(planner.RevertOptions{All: true}), func() {
		if w.s.Get(kubeletCopy) == nil && pool.ConfigPoolOf(w.s, w.s.Node(a1)).Name == "infra" {
			t.Fatal("the copy was deleted while a node used it")
		}
	})
	sameSetup(t, start, w.s)
}
