package component

import (
	"slices"

	registryv1 "github.com/openshift/api/imageregistry/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
)

const (
	registryGroup     = "imageregistry.operator.openshift.io"
	registryNamespace = "openshift-image-registry"
)

var (
	registryConfigs = cluster.Custom(registryGroup, "v1", "Config", "configs")
	imagePruners    = cluster.Custom(registryGroup, "v1", "ImagePruner", "imagepruners")

	registrySpreadAt = edit.At("spec", "topologySpreadConstraints")
)

var registry = Component{
	Name: "registry", Title: "Image registry", Default: true, Operator: "image-registry",
	Kinds: []cluster.Kind{registryConfigs, imagePruners},
	Find:  findRegistry,

	qualifiers: []string{"pruner"},
}

func findRegistry(s *cluster.Snapshot) []Instance {
	pruner := single(s, "registry/pruner", imagePruners, "cluster", func(_ *registryv1.ImagePruner, in *Instance) {
		in.PlacementFields = []PlacementField{placedAt(edit.At("spec"), cluster.CronJobs.Ref(registryNamespace, "image-pruner"))}
	})
	server := single(s, "registry", registryConfigs, "cluster", func(view *registryv1.Config, in *Instance) {
		// A removed registry is placed all the same, so that it starts in the right place if it is ever enabled.
		part := placedAt(edit.At("spec"))
		if view.Spec.ManagementState != operatorv1.Removed {
			part.Workloads = []cluster.Ref{cluster.Deployments.Ref(registryNamespace, "image-registry")}
			in.Disruption = DisruptionRisk{ServesTraffic: true, ImagesInEmptyDir: view.Spec.Storage.EmptyDir != nil}
		}
		part.Render = func(template *corev1.PodTemplateSpec, config cluster.Object) { renderRegistry(s, template, config) }
		in.PlacementFields = []PlacementField{part}
		in.Unmanaged = view.Spec.ManagementState == operatorv1.Unmanaged
		in.ExtraFields = []edit.Field{registrySpreadAt}
		if s.AtLeast(4, 11) && view.Spec.TopologySpreadConstraints == nil {
			in.Extra = keepRegistrySpread
		}
	})
	return append(server, pruner...)
}

// keepRegistrySpread writes out the default spread, which the operator drops as soon as there is a node selector.
func keepRegistrySpread(m Move) []edit.Change {
	if !m.ChangesSelector() {
		return nil
	}
	// A node that lacks a constraint's label is ruled out by it.
	byZone := len(filter.Where(m.Target.Nodes, hasZoneLabel)) == len(m.Target.Nodes)
	return []edit.Change{{Field: registrySpreadAt, Value: registrySpread(byZone, corev1.LabelHostname)}}
}

func hasZoneLabel(n *corev1.Node) bool { return cluster.HasLabel(n, corev1.LabelTopologyZone) }

func registrySpread(byZone bool, keys ...string) []corev1.TopologySpreadConstraint {
	if byZone {
		keys = append(keys, corev1.LabelTopologyZone)
	}
	var spread []corev1.TopologySpreadConstraint
	for _, key := range keys {
		spread = append(spread, corev1.TopologySpreadConstraint{
			MaxSkew:           1,
			TopologyKey:       key,
			WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector:     &metav1.LabelSelector{MatchLabels: map[string]string{"docker-registry": "default"}},
		})
	}
	return spread
}

func renderRegistry(s *cluster.Snapshot, template *corev1.PodTemplateSpec, config cluster.Object) {
	var view registryv1.Config
	switch {
	case edit.Convert(config, &view) != nil || !s.AtLeast(4, 11):
	case view.Spec.NodeSelector != nil || view.Spec.TopologySpreadConstraints != nil:
		template.Spec.TopologySpreadConstraints = view.Spec.TopologySpreadConstraints
	default:
		// The operator spreads by zone as soon as one node has a zone.
		template.Spec.TopologySpreadConstraints = registrySpread(slices.ContainsFunc(s.Nodes(), hasZoneLabel), corev1.LabelHostname, cluster.WorkerRole)
	}
	template.Spec.NodeSelector = labels.Merge(labels.Set{corev1.LabelOSStable: "linux"}, template.Spec.NodeSelector)
}
