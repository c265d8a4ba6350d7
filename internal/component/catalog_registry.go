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
	"github.com/infranodes/oc-infra/internal/lists"
)

const registryNamespace = "openshift-image-registry"

var (
	registryConfigs = clusterScoped("imageregistry.operator.openshift.io/v1", "Config", "configs")
	imagePruners    = clusterScoped("imageregistry.operator.openshift.io/v1", "ImagePruner", "imagepruners")

	registrySpreadField = fieldAt("spec.topologySpreadConstraints")
)

// From OpenShift 4.11, the operator drops its default topology spread constraints as soon as there is a node selector.
// oc-infra therefore writes constraints for hosts and zones, unless the Config already has its own.
var _ = register(Component{
	Name: "registry", Title: "Image registry", Order: 3, Default: true, Operator: "image-registry",
	Kinds: []cluster.Kind{registryConfigs, imagePruners}, find: findRegistry, instanceNames: []string{"pruner"},
})

func findRegistry(s *cluster.Snapshot) []Instance {
	describeRegistry := func(config *registryv1.Config, in *Instance) {
		// A Removed registry gets a placement too, so that its pods start on the pool if it is enabled later.
		field := newPlacementField(edit.At("spec"))
		if config.Spec.ManagementState != operatorv1.Removed {
			field.Workloads = []cluster.Ref{cluster.Deployments.Ref(registryNamespace, "image-registry")}
			in.Disruption = DisruptionRisk{ServesTraffic: true, ImagesInEmptyDir: config.Spec.Storage.EmptyDir != nil}
		}
		field.Render = func(template *corev1.PodTemplateSpec, edited cluster.Object) {
			renderRegistry(s, &template.Spec, edited)
		}
		in.PlacementFields = []PlacementField{field}
		in.ExtraFields = []edit.Field{registrySpreadField}
		in.Unmanaged = config.Spec.ManagementState == operatorv1.Unmanaged
		if s.AtLeast(4, 11) && config.Spec.TopologySpreadConstraints == nil {
			in.extraChanges = keepRegistrySpread
		}
	}
	describePruner := func(_ *registryv1.ImagePruner, in *Instance) {
		in.PlacementFields = []PlacementField{
			newPlacementField(edit.At("spec"), cluster.CronJobs.Ref(registryNamespace, "image-pruner")),
		}
	}
	return slices.Concat(
		findSingleton(s, Instance{Name: "registry", Kind: registryConfigs}, "cluster", describeRegistry),
		findSingleton(s, Instance{Name: "registry/pruner", Kind: imagePruners}, "cluster", describePruner))
}

// keepRegistrySpread writes topology spread constraints along with a node selector, which turns off the operator's defaults.
func keepRegistrySpread(m Move) []edit.Change {
	if !m.ChangesSelector() {
		return nil
	}
	// A spread constraint excludes every node that lacks its topology key, so spread by zone only if all the nodes have a zone.
	keys := []string{corev1.LabelHostname}
	if lists.Count(m.Target.Nodes, hasZoneLabel) == len(m.Target.Nodes) {
		keys = append(keys, corev1.LabelTopologyZone)
	}
	return []edit.Change{{Field: registrySpreadField, Value: registrySpread(keys)}}
}

func hasZoneLabel(n *corev1.Node) bool { return cluster.HasLabel(n, corev1.LabelTopologyZone) }

func registrySpread(topologyKeys []string) []corev1.TopologySpreadConstraint {
	var spread []corev1.TopologySpreadConstraint
	for _, key := range topologyKeys {
		spread = append(spread, corev1.TopologySpreadConstraint{
			MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"docker-registry": "default"}},
		})
	}
	return spread
}

// renderRegistry sets the topology spread constraints and the OS selector that the operator derives from the edited Config.
func renderRegistry(s *cluster.Snapshot, spec *corev1.PodSpec, edited cluster.Object) {
	var config registryv1.Config
	switch {
	case edit.Convert(edited, &config) != nil || !s.AtLeast(4, 11):
		// The constraints stay as they are.
	case config.Spec.NodeSelector != nil || config.Spec.TopologySpreadConstraints != nil:
		spec.TopologySpreadConstraints = config.Spec.TopologySpreadConstraints
	default:
		// The operator's default spreads by zone as soon as any node has a zone.
		keys := []string{corev1.LabelHostname, cluster.WorkerRole}
		if slices.ContainsFunc(s.Nodes(), hasZoneLabel) {
			keys = append(keys, corev1.LabelTopologyZone)
		}
		spec.TopologySpreadConstraints = registrySpread(keys)
	}
	spec.NodeSelector = labels.Merge(labels.Set{corev1.LabelOSStable: "linux"}, spec.NodeSelector)
}
