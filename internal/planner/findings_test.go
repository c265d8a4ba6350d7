package planner_test

import (
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
)

type variant func(*cluster.Snapshot) *cluster.Snapshot

var (
	registryConfig     = cluster.Ref{APIVersion: "imageregistry.operator.openshift.io/v1", Kind: "Config", Name: "cluster"}
	registryDeployment = cluster.Deployments.Ref("openshift-image-registry", "image-registry")
	infrastructure     = cluster.Infrastructures.Ref("", "cluster")
	workerConfigPool   = cluster.MachineConfigPools.Ref("", "worker")
)

func setting(t *testing.T, ref cluster.Ref, value any, path ...string) variant {
	return func(s *cluster.Snapshot) *cluster.Snapshot {
		return change(s, ref, func(u *unstructured.Unstructured) { must(t, unstructured.SetNestedField(u.Object, value, path...)) })
	}
}

func changing[T cluster.Object](ref cluster.Ref, edit func(T)) variant {
	return func(s *cluster.Snapshot) *cluster.Snapshot { return change(s, ref, edit) }
}

func adding(kind cluster.Kind, o cluster.Object) variant {
	o.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
	return func(s *cluster.Snapshot) *cluster.Snapshot { return s.With(o) }
}

func barePod(node string, tolerations ...corev1.Toleration) variant {
	return adding(cluster.Pods, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "debug"},
		Spec:       corev1.PodSpec{NodeName: node, Tolerations: tolerations},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning},
	})
}

func kubeletConfig(pool string) variant {
	return adding(cluster.KubeletConfigs, &mcfgv1.KubeletConfig{
		ObjectMeta: metav1.ObjectMeta{Name: "max-pods"},
		Spec: mcfgv1.KubeletConfigSpec{MachineConfigPoolSelector: &metav1.LabelSelector{
			MatchLabels: map[string]string{"pools.operator.machineconfiguration.openshift.io/" + pool: ""},
		}},
	})
}

func TestWhatBlocks(t *testing.T) {
	t.Parallel()
	const adopt, adoptWithPool = "pools: [{" + threeNodes + "}]", "pools: [{" + threeNodes + ", machineConfigPool: true}]"
	emptyDir := setting(t, registryConfig, map[string]any{"emptyDir": map[string]any{}}, "spec", "storage")
	hostNetwork := setting(t, defaultRouter, "HostNetwork", "status", "endpointPublishingStrategy", "type")
	argo := changing(defaultRouter, func(u *unstructured.Unstructured) {
		u.SetAnnotations(map[string]string{"argocd.argoproj.io/tracking-id": "cluster-config"})
	})
	badKey := func(s *cluster.Snapshot) *cluster.Snapshot { return withConfig(s, "prometheusK8s: {retension: 3d}\n") }
	hosted := changing(infrastructure, func(i *configv1.Infrastructure) { i.Status.ControlPlaneTopology = configv1.ExternalTopologyMode })

	for name, tc := range map[string]struct {
		variant variant
		layout  string
		options planner.Options
		want    string
	}{
		"nothing, with new machines":       {},
		"nothing, with existing nodes":     {layout: adopt},
		"one machine":                      {options: planner.Options{Replicas: ptr.To[int32](1)}, want: "placement-unschedulable"},
		"one machine, stopping early":      {options: planner.Options{Replicas: ptr.To[int32](1), Until: plan.StageNodes}, want: "placement-unschedulable"},
		"no node in a volume's zone":       {layout: "pools: [{machines: {zones: [us-east-1a, us-east-1c]}}]", want: "placement-unschedulable"},
		"every worker":                     {options: planner.Options{Nodes: []string{a1, a2, b1, b2, c1, c2}}, want: "no-workers-left"},
		"no worker by an application disk": {options: planner.Options{Nodes: []string{a1, b1, c1, c2}}, want: "no-workers-left"},

		"a refused monitoring key":         {variant: badKey, want: "monitoring-config-invalid"},
		"a refused key, moving the router": {variant: badKey, options: planner.Options{Only: []string{"router"}}},
		"a refused key, left alone":        {variant: badKey, layout: "components: {monitoring: {manage: false}}"},
		"a config that does not parse":     {variant: func(s *cluster.Snapshot) *cluster.Snapshot { return withConfig(s, "a: [") }, want: "monitoring-config-invalid"},

		"images in an emptyDir":       {variant: emptyDir, want: "registry-data-loss"},
		"that risk accepted":          {variant: emptyDir, options: planner.Options{Accept: []string{"registry-data-loss"}}},
		"accepted in the layout":      {variant: emptyDir, layout: "acceptedRisks: ['registry-data-loss:cluster']"},
		"accepted for another object": {variant: emptyDir, options: planner.Options{Accept: []string{"registry-data-loss:other"}}, want: "registry-data-loss"},
		"that risk not reached":       {variant: emptyDir, options: planner.Options{Until: plan.StageClear}},
		"a registry that is recreated": {want: "component-downtime", variant: changing(registryDeployment, func(d *appsv1.Deployment) {
			d.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
		})},
		"one registry that surges": {variant: changing(registryDeployment, func(d *appsv1.Deployment) {
			d.Spec.Replicas, d.Spec.Strategy.RollingUpdate = ptr.To[int32](1), nil
		})},
		"routers on the host network": {variant: hostNetwork, want: "router-backends-change"},
		"a router that Argo CD owns":  {variant: argo, want: "gitops-owned"},
		"owned, and not changed":      {variant: argo, layout: "components: {router: {manage: false}}"},

		"a pod with no controller":     {variant: barePod(a1), layout: adopt, want: "pod-data-loss"},
		"the same on another node":     {variant: barePod(a2), layout: adopt},
		"a pod that tolerates it all":  {variant: barePod(a1, corev1.Toleration{Operator: corev1.TolerationOpExists}), layout: adopt, want: "app-on-infra"},
		"the same, exempted":           {variant: barePod(a1), layout: adopt + ", exemptWorkloads: [{namespace: shop, name: debug}]"},
		"applications that are to mix": {layout: adopt + ", isolation: None"},

		"a quiet change of config pool": {layout: adoptWithPool},
		"a worker KubeletConfig":        {variant: kubeletConfig("worker"), layout: adoptWithPool, want: "kubelet-config-lost node-reboot"},
		"the same, with new machines":   {variant: kubeletConfig("worker"), layout: "pools: [{machineConfigPool: true}]", want: "kubelet-config-lost"},
		"the same, staying in the pool": {variant: kubeletConfig("worker"), layout: adopt},
		"an infra KubeletConfig":        {variant: kubeletConfig("infra"), layout: adoptWithPool, want: "node-reboot"},
		"a paused pool":                 {variant: changing(workerConfigPool, func(p *mcfgv1.MachineConfigPool) { p.Spec.Paused = true }), want: "cluster-not-settled"},
		"an upgrade": {want: "cluster-not-settled", variant: changing(cluster.ClusterVersions.Ref("", "version"), func(cv *configv1.ClusterVersion) {
			cv.Status.History = slices.Insert(cv.Status.History, 0, configv1.UpdateHistory{State: configv1.PartialUpdate, Version: "4.20.5"})
		})},

		"two storage nodes":        {layout: "pools: [{machines: {}}, {name: s, purpose: Storage, nodes: {names: [" + a1 + ", " + b1 + "]}}]", want: "storage-node-misconfigured"},
		"small storage machines":   {layout: "pools: [{machines: {}}, {name: s, purpose: Storage, machines: {}}]", want: "storage-node-misconfigured"},
		"large storage machines":   {layout: "pools: [{machines: {}}, {name: s, purpose: Storage, machines: {instanceType: m6i.4xlarge}}]"},
		"OpenShift Dedicated":      {variant: adding(cluster.Namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "openshift-backplane"}}), want: "unsupported-cluster"},
		"hosted, with plain nodes": {variant: hosted, layout: adopt},
		"hosted, with no nodes":    {variant: hosted, want: "unsupported-cluster"},
		"platform None":            {variant: changing(infrastructure, func(i *configv1.Infrastructure) { i.Status.PlatformStatus.Type = configv1.NonePlatformType }), want: "unsupported-cluster"},
		"a set of the Cluster API's": {
			layout: "pools: [{machineSets: [shop-7kq2m-worker-us-east-1a, shop-7kq2m-worker-us-east-1b]}]", want: "unsupported-cluster",
			variant: changing(cluster.MachineSets.Ref(cluster.MachineNamespace, "shop-7kq2m-worker-us-east-1a"), func(set *machinev1.MachineSet) {
				set.Status.AuthoritativeAPI = machinev1.MachineAuthorityClusterAPI
			}),
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := sample(t)
			if tc.variant != nil {
				s = tc.variant(s)
			}
			if tc.layout != "" {
				tc.options.Layout = spec(t, tc.layout)
			}
			p := mustPlan(t, s, making(tc.options))
			if got := strings.Join(blockers(p), " "); got != tc.want {
				t.Errorf("blocked by %q, want %q: %+v", got, tc.want, p.Blockers())
			}
			wantBlockersAccountedFor(t, s, p, making(tc.options))
		})
	}
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	for want, options := range map[string]planner.Options{
		`did you mean "` + a1 + `"`:                 {Nodes: []string{"ip-10-0-11-21.ec2.interal"}},
		"belongs to the control plane":              {Nodes: []string{"ip-10-0-4-10.ec2.internal"}},
		"cannot go with --replicas":                 {Nodes: []string{a1}, Replicas: ptr.To[int32](2)},
		`no stage "node"; did you mean "nodes"`:     {Until: "node"},
		`no installed component "quay"`:             {Only: []string{"quay"}},
		`no risk "placement-unschedulable"`:         {Accept: []string{"placement-unschedulable"}},
		"has a GPU":                                 {InstanceType: "g5.xlarge"},
		`zone "us-east-1f" has no worker`:           {Layout: spec(t, "pools: [{machines: {zones: [us-east-1f]}}]")},
		"shop-7kq2m-gpu-us-east-1b cannot be clone": {Layout: spec(t, "pools: [{machines: {from: [shop-7kq2m-gpu-us-east-1b]}}]")},
	} {
		if _, err := planner.Make(sample(t), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAHostedClusterMovesOnlyItsComponents(t *testing.T) {
	t.Parallel()
	s := change(sample(t), infrastructure, func(i *configv1.Infrastructure) { i.Status.ControlPlaneTopology = configv1.ExternalTopologyMode })
	s = changeNodes(s, func(n *corev1.Node) { n.Labels[cluster.InfraRole] = "" }, a1, b1, c1)
	p := mustPlan(t, s, making(planner.Options{}))
	for _, step := range p.Steps() {
		if step.Stage != plan.StageAgents && step.Stage != plan.StageComponents {
			t.Errorf("got a step on %s", step.Object)
		}
	}
	if p.Blocked() || len(p.Steps()) == 0 || !strings.Contains(strings.Join(p.Notes, " "), "spec.taints") {
		t.Errorf("blockers %v, %d steps, notes %q", blockers(p), len(p.Steps()), p.Notes)
	}
}

func TestAROMachinesGetTheSizeAndTagThatWaiveTheFee(t *testing.T) {
	t.Parallel()
	s := adding(cluster.Namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "openshift-azure-operator"}})(sample(t))
	s = s.Without(cluster.MachineSets.Ref(cluster.MachineNamespace, "shop-7kq2m-spot-us-east-1a"))
	for _, set := range s.MachineSets() {
		s = change(s, cluster.RefOf(set), func(set *machinev1.MachineSet) {
			set.Spec.Template.Spec.ProviderSpec.Value.Raw = []byte(`{"kind":"AzureMachineProviderSpec","vmSize":"Standard_D4s_v3","location":"eastus"}`)
		})
	}
	steps := mustPlan(t, s, making(planner.Options{})).Steps()
	i := slices.IndexFunc(steps, func(step plan.Step) bool { return step.Action == plan.Create })
	if tag, _, _ := unstructured.NestedString(steps[i].Body, "spec", "template", "spec", "providerSpec", "value", "tags", "node_role"); tag != "infra" {
		t.Errorf("the tag is %q", tag)
	}
	if size, _, _ := unstructured.NestedString(steps[i].Body, "spec", "template", "spec", "providerSpec", "value", "vmSize"); size != "Standard_E4s_v5" {
		t.Errorf("the size is %q", size)
	}
}
