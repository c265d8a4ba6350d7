package component

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Only the control plane moves; sidecars stay with their applications. A mesh that another operator owns is left alone.
// In Service Mesh 2, istiod, the gateways, Prometheus, Grafana and the mesh's Kiali use `spec.runtime.defaults.pod`. If one
// of them has its own placement under `spec.runtime.components` or `spec.gateways`, that placement is edited too.
var _ = register(Component{
	Name: "service-mesh", Title: "OpenShift Service Mesh", Order: 11,
	Exemption: Exemption{
		Class: ExemptProduct, Owners: []string{"maistra.io/ServiceMeshControlPlane", "sailoperator.io"},
		Labels: []string{"app=istiod", "maistra-control-plane"},
	},
	packages: []string{"servicemeshoperator", "servicemeshoperator3"},
	Kinds:    []cluster.Kind{kialis},
	resources: []configResource{
		{
			name: "control-plane", kind: namespaced("maistra.io/v2", "ServiceMeshControlPlane", "servicemeshcontrolplanes"),
			defaultObject: "istio-system/basic", releases: "Service Mesh 2", when: hasNoOwner,
			fields: []fieldSpec{{path: "spec.runtime.defaults.pod", workloads: workloadsWithMeshDefaults}},
			moreFields: func(o configObject) []fieldSpec {
				return lists.Filter(meshOverrides(o), func(spec fieldSpec) bool { return hasPlacementAt(o, spec.path) })
			},
			disruption: DisruptionRisk{ScratchVolumes: []string{"istio-envoy", "istio-data", "prometheus-db-volume"}},
			customize: func(o configObject, in *Instance) {
				for i := range in.PlacementFields {
					in.PlacementFields[i].selectorAsAffinity = true
				}
				in.Disruption.MonitoringData = named("prometheus").ownedByObject()(o)
			},
		},
		{
			name: "istio", kind: clusterScoped("sailoperator.io/v1", "Istio", "istios"),
			defaultObject: "default", releases: "Service Mesh 3", when: hasNoOwner,
			workloadNamespace:  valueOr("spec.namespace", "istio-system"),
			extraSnapshotPaths: []string{"spec.namespace", "status.activeRevisionName"},
			fields:             []fieldSpec{{path: "spec.values.pilot", workloads: istiod, operatorAppendsTolerations: true}},
		},
	},
})

// meshOverrides returns the fields of a ServiceMeshControlPlane that can override its defaults, whether or not they are set.
func meshOverrides(o configObject) []fieldSpec {
	specs := []fieldSpec{
		{path: "spec.runtime.components.pilot.pod", workloads: named("istiod-NAME")},
		{path: "spec.gateways.ingress.runtime.pod", workloads: meshGateway("istio-ingressgateway")},
		{path: "spec.gateways.egress.runtime.pod", workloads: meshGateway("istio-egressgateway")},
		{path: "spec.runtime.components.prometheus.pod", workloads: named("prometheus").ownedByObject()},
		{path: "spec.runtime.components.grafana.pod", workloads: named("grafana").ownedByObject()},
		{path: "spec.runtime.components.kiali.pod", workloads: meshKiali},
	}
	for _, path := range []string{"spec.gateways.additionalIngress", "spec.gateways.additionalEgress"} {
		gateways, _ := o.get(path).(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(gateways)) {
			if !strings.Contains(name, ".") { // A path cannot hold a dot, and neither can a valid gateway name.
				specs = append(specs, fieldSpec{path: path + "." + name + ".runtime.pod", workloads: meshGateway(name)})
			}
		}
	}
	return specs
}

func hasPlacementAt(o configObject, path string) bool {
	return o.has(path+".nodeSelector") || o.has(path+".tolerations")
}

func workloadsWithMeshDefaults(o configObject) (refs []cluster.Ref) {
	for _, spec := range meshOverrides(o) {
		if !hasPlacementAt(o, spec.path) {
			refs = append(refs, spec.workloads(o)...)
		}
	}
	slices.SortFunc(refs, cluster.Ref.Compare)
	return slices.Compact(refs)
}

// meshGateway finds a gateway's workload. It searches every namespace, because a gateway need not be in the namespace of its
// control plane. The label maistra.io/owner then names that namespace.
func meshGateway(name string) workloadFinder {
	isGateway := func(mesh configObject, w cluster.Workload) bool {
		return w.Object.GetName() == name && cmp.Or(label(w, "maistra.io/owner"), w.Object.GetNamespace()) == mesh.GetNamespace()
	}
	return func(o configObject) []cluster.Ref {
		o.workloadNamespace = ""
		return matching(isGateway)(o)
	}
}

// meshKiali finds the server of a Kiali that the control plane created. The control plane copies its own placement to that
// Kiali, unless spec.addons.kiali gives the Kiali a placement.
func meshKiali(mesh configObject) (refs []cluster.Ref) {
	for _, kiali := range objectsOf(mesh.snapshot, kialis) {
		if kiali.GetNamespace() == mesh.GetNamespace() && mesh.owns(kiali) &&
			!hasPlacementAt(mesh, "spec.addons.kiali.install.deployment") {
			refs = append(refs, kialiServer(kiali)...)
		}
	}
	return refs
}

func istiod(o configObject) []cluster.Ref {
	if revision := cmp.Or(o.stringAt("status.activeRevisionName"), o.GetName()); revision != "default" {
		return named("istiod-" + revision)(o)
	}
	return named("istiod")(o)
}
