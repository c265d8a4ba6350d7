package component

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// Only the control plane moves. Sidecars stay with their applications.
var serviceMesh = declare(product{
	name: "service-mesh", title: "OpenShift Service Mesh",
	packages: []string{"servicemeshoperator", "servicemeshoperator3"},
	reads:    []cluster.Kind{kialis},
	settings: []setting{
		{
			qualifier: "control-plane", usual: "istio-system/basic", versions: "Service Mesh 2", when: hasNoOwner,
			kind:   cluster.Custom("maistra.io", "v2", "ServiceMeshControlPlane", "servicemeshcontrolplanes").In(""),
			blocks: []block{{at: "spec.runtime.defaults.pod", workloads: followMeshDefaults}},
			moreBlocks: func(o object) []block {
				return slices.DeleteFunc(meshBlocks(o), func(b block) bool { return !overrides(o, b.at) })
			},
			adjust: func(o object, in *Instance) {
				for i := range in.PlacementFields {
					in.PlacementFields[i].asAffinity = true
				}
				in.Disruption.MonitoringData = named("prometheus").owned()(o)
				in.Disruption.ScratchVolumes = []string{"istio-envoy", "istio-data", "prometheus-db-volume"}
			},
		},
		{
			qualifier: "istio", usual: "default", versions: "Service Mesh 3", when: hasNoOwner,
			kind:   cluster.Custom("sailoperator.io", "v1", "Istio", "istios"),
			home:   func(o object) string { return cmp.Or(o.text("spec.namespace"), "istio-system") },
			blocks: []block{{at: "spec.values.pilot", workloads: istiod, appends: true}},
		},
	},
})

// meshBlocks returns the blocks of a ServiceMeshControlPlane that win over its defaults, whether or not they are set.
func meshBlocks(o object) []block {
	blocks := []block{
		{at: "spec.runtime.components.pilot.pod", workloads: named("istiod-NAME")},
		{at: "spec.gateways.ingress.runtime.pod", workloads: meshGateway("istio-ingressgateway")},
		{at: "spec.gateways.egress.runtime.pod", workloads: meshGateway("istio-egressgateway")},
		{at: "spec.runtime.components.prometheus.pod", workloads: named("prometheus").owned()},
		{at: "spec.runtime.components.grafana.pod", workloads: named("grafana").owned()},
		{at: "spec.runtime.components.kiali.pod", workloads: meshKiali},
	}
	for _, at := range []string{"spec.gateways.additionalIngress", "spec.gateways.additionalEgress"} {
		gateways, _ := o.get(at).(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(gateways)) {
			// It names a Service too, so a valid one has no dot.
			if !strings.Contains(name, ".") {
				blocks = append(blocks, block{at: at + "." + name + ".runtime.pod", workloads: meshGateway(name)})
			}
		}
	}
	return blocks
}

func overrides(o object, at string) bool {
	return o.has(at+".nodeSelector") || o.has(at+".tolerations")
}

func followMeshDefaults(o object) []cluster.Ref {
	var refs []cluster.Ref
	for _, b := range meshBlocks(o) {
		if !overrides(o, b.at) {
			refs = append(refs, b.workloads(o)...)
		}
	}
	slices.SortFunc(refs, cluster.Ref.Compare)
	return slices.Compact(refs)
}

// meshGateway finds a gateway, which may be in another namespace than its control plane.
func meshGateway(name string) finder {
	return func(o object) []cluster.Ref {
		o.home = ""
		return where(func(o object, w cluster.Workload) bool {
			return w.Object.GetName() == name && cmp.Or(label(w, "maistra.io/owner"), w.Object.GetNamespace()) == o.GetNamespace()
		})(o)
	}
}

// meshKiali finds the server of a Kiali that the control plane has made. It copies its placement to that Kiali.
func meshKiali(mesh object) []cluster.Ref {
	var refs []cluster.Ref
	for _, o := range objectsOf(mesh.s, kialis) {
		if o.home == mesh.home && !overrides(mesh, "spec.addons.kiali.install.deployment") && slices.ContainsFunc(o.GetOwnerReferences(),
			func(owner metav1.OwnerReference) bool {
				return owner.Kind == mesh.GetKind() && owner.Name == mesh.GetName()
			}) {
			refs = append(refs, kialiServer(o)...)
		}
	}
	return refs
}

func istiod(o object) []cluster.Ref {
	if revision := cmp.Or(o.text("status.activeRevisionName"), o.GetName()); revision != "default" {
		return named("istiod-" + revision)(o)
	}
	return named("istiod")(o)
}
