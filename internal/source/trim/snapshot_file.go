package trim

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/redact"
)

// ForSnapshotFile returns an object with only the fields that plans and audits read, and with credentials hidden. A Snapshot
// in memory has more fields, because a write to the cluster must preserve the fields that it does not change. paths are
// additional fields to keep, for a layout's custom component.
func ForSnapshotFile(kind cluster.Kind, o cluster.Object, paths ...[]string) (map[string]any, error) {
	content, err := cluster.ToMap(o)
	if err != nil {
		return nil, err
	}
	metadata, _ := content["metadata"].(map[string]any)
	savedMetadata.prune(reflect.ValueOf(metadata))
	if annotations, ok := metadata["annotations"].(map[string]any); ok {
		maps.DeleteFunc(annotations, func(key string, _ any) bool { return !redact.IsKnownAnnotation(key) && key != commandAnnotation })
	}
	if shape, ok := savedShapes[kind.GroupKind()]; ok {
		shape.prune(reflect.ValueOf(content))
		return redact.MaskObject(content), nil
	}
	for _, dotted := range slices.Concat(commonSavedFields, savedFieldsByKind[kind.GroupKind().String()], kind.SavedFields) {
		paths = append(slices.Clip(paths), strings.Split(dotted, "."))
	}
	_, hasUndoRecord := o.GetAnnotations()[v1alpha1.UndoAnnotation]
	dropUnsavedValues(content, paths, hasUndoRecord)
	content["metadata"] = redact.MaskObject(metadata)
	return content, nil
}

// commandAnnotation marks the temporary namespaces that oc creates. Its value is a command line, so the file keeps the key
// and hides the value.
const commandAnnotation = "oc.openshift.io/command"

var savedMetadata = keepOnly(nil, "name", "namespace", "labels", "annotations", "ownerReferences", "finalizers", "managedFields",
	"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp")

// savedShape keeps an object's type and metadata, and the given fields.
func savedShape(nested fields, names ...string) *Shape {
	return keepOnly(nested, append(names, "apiVersion", "kind", "metadata")...)
}

// specAndStatus keeps the whole spec and status. It is for kinds that have no free-form fields, which could hold a
// credential, and for kinds whose free-form fields were already dropped when they were read.
var specAndStatus = savedShape(nil, "spec", "status")

// savedShapes has the kinds with a known schema. Other kinds are reduced by dropUnsavedValues.
var savedShapes = map[schema.GroupKind]*Shape{
	cluster.Pods.GroupKind():                   specAndStatus,
	cluster.Deployments.GroupKind():            specAndStatus,
	cluster.StatefulSets.GroupKind():           specAndStatus,
	cluster.DaemonSets.GroupKind():             specAndStatus,
	cluster.Jobs.GroupKind():                   specAndStatus,
	cluster.CronJobs.GroupKind():               specAndStatus,
	cluster.Nodes.GroupKind():                  specAndStatus,
	cluster.Namespaces.GroupKind():             specAndStatus,
	cluster.PersistentVolumeClaims.GroupKind(): specAndStatus,
	cluster.PodDisruptionBudgets.GroupKind():   specAndStatus,
	cluster.CSINodes.GroupKind():               specAndStatus,
	cluster.Schedulers.GroupKind():             specAndStatus,
	cluster.MachineHealthChecks.GroupKind():    specAndStatus,
	cluster.MachineAutoscalers.GroupKind():     specAndStatus,
	cluster.MachineConfigPools.GroupKind():     specAndStatus,
	// A providerSpec is kept whole, because a new MachineSet is a copy of it.
	cluster.MachineSets.GroupKind(): specAndStatus,
	cluster.Machines.GroupKind():    specAndStatus,
	cluster.NodePools.GroupKind():   specAndStatus,

	cluster.ConfigMaps.GroupKind():       savedShape(nil, "data", "immutable"),
	cluster.Infrastructures.GroupKind():  savedShape(fields{"spec": keepOnly(fields{"platformSpec": keepOnly(nil, "type")})}, "status"),
	cluster.ClusterOperators.GroupKind(): savedShape(fields{"status": keepOnly(nil, "conditions", "versions")}, "spec"),
	cluster.ClusterVersions.GroupKind(): savedShape(fields{
		"spec":   keepOnly(nil, "clusterID", "channel", "desiredUpdate", "overrides", "capabilities"),
		"status": keepOnly(nil, "desired", "history", "conditions", "capabilities", "observedGeneration", "versionHash", "availableUpdates"),
	}),
	// The kubelet settings are kept, because a plan may copy them. staticPodURLHeader is dropped, because it may hold a
	// token.
	cluster.KubeletConfigs.GroupKind(): savedShape(fields{
		"spec": keepAllBut(fields{"kubeletConfig": keepAllBut(nil, "staticPodURLHeader")}),
	}, "status"),
	// The parameters of a StorageClass (Gluster) and the mountOptions of a PersistentVolume (CIFS) may hold a password.
	cluster.StorageClasses.GroupKind(): savedShape(nil, "provisioner", "reclaimPolicy", "volumeBindingMode",
		"allowedTopologies", "allowVolumeExpansion"),
	cluster.PersistentVolumes.GroupKind(): savedShape(fields{"spec": keepAllBut(nil, "mountOptions")}, "status"),
}

// placementField matches the fields that are kept at any depth of an operator's custom resource.
var placementField = regexp.MustCompile(`(?i)(?:nodeSelector|tolerations)$|^(?:topologySpreadConstraints|affinity|replicas)$`)

// commonSavedFields are the fields that are kept in every custom resource.
var commonSavedFields = []string{
	"apiVersion", "kind", "metadata", "spec.managementState", "status.conditions", "status.observedGeneration", "status.phase",
}

// savedFieldsByKind has the additional fields that the component catalog and the audit rules read in each kind.
var savedFieldsByKind = map[string][]string{
	"InfraLayout.infranodes.dev": {"spec"},
	"IngressController.operator.openshift.io": {
		"spec.endpointPublishingStrategy", "spec.domain", "spec.routeSelector", "spec.namespaceSelector",
		"status.endpointPublishingStrategy", "status.domain", "status.availableReplicas",
	},
	"Ingress.config.openshift.io":                     {"status.defaultPlacement"},
	"ClusterMonitoring.config.openshift.io":           {"spec.userDefined.mode", "spec.alertmanagerConfig.deploymentMode"},
	"FeatureGate.config.openshift.io":                 {"spec.featureSet", "status.featureGates"},
	"Config.imageregistry.operator.openshift.io":      {"spec.rolloutStrategy", "spec.storage.pvc", "spec.storage.emptyDir", "status.storage.pvc"},
	"ImagePruner.imageregistry.operator.openshift.io": {"spec.suspend"},
	"Subscription.operators.coreos.com":               {"spec.name", "status.installedCSV"},
}

// dropUnsavedValues removes every scalar and list except the placement fields and the fields at the paths. It keeps all maps,
// because the component catalog checks whether a map exists, and the undo record counts the maps that a write creates.
//
// With markDropped, a map that loses a field gets the key redact.Hidden. Without that key, a revert that is planned from the
// file would see an empty map and remove it, although the map in the cluster still has the dropped fields.
func dropUnsavedValues(object map[string]any, paths [][]string, markDropped bool) {
	dropped := false
	for key, value := range object {
		keepWhole := placementField.MatchString(key)
		var subpaths [][]string
		for _, path := range paths {
			if len(path) > 0 && path[0] == key {
				keepWhole = keepWhole || len(path) == 1
				subpaths = append(subpaths, path[1:])
			}
		}
		nested, isMap := value.(map[string]any)
		switch {
		case keepWhole, value == nil:
		case isMap:
			dropUnsavedValues(nested, subpaths, markDropped)
		case len(subpaths) > 0:
			// A path expects a map here, but the value is not a map. Keep a placeholder, so that reading the path fails in
			// the file as it does in the cluster.
			object[key] = redact.Hidden
		default:
			delete(object, key)
			dropped = true
		}
	}
	if dropped && markDropped {
		object[redact.Hidden] = true
	}
}
