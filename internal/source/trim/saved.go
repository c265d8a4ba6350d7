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

// ForSnapshotFile returns an object as a snapshot file holds it: only the fields that a decision reads, with any credential in
// those hidden. A Snapshot in memory has more, because a write must not lose what it does not change. The paths are
// further fields to keep, for a component that the layout defines.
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
		return redact.Object(content), nil
	}
	for _, dotted := range slices.Concat(commonSettings, settings[kind.GroupKind().String()]) {
		paths = append(slices.Clip(paths), strings.Split(dotted, "."))
	}
	_, recorded := o.GetAnnotations()[v1alpha1.UndoAnnotation]
	outline(content, paths, recorded)
	content["metadata"] = redact.Object(metadata)
	return content, nil
}

// commandAnnotation marks a namespace that oc has made for itself. Its value, a command line, is hidden.
const commandAnnotation = "oc.openshift.io/command"

var savedMetadata = only(nil, "name", "namespace", "labels", "annotations", "ownerReferences", "finalizers", "managedFields",
	"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp")

// saved keeps an object's type and metadata, and the given fields.
func saved(nested fields, names ...string) *Shape {
	return only(nested, append(names, "apiVersion", "kind", "metadata")...)
}

// specAndStatus is for a kind that has no free-form field, or whose Shape for reading has dropped them already.
var specAndStatus = saved(nil, "spec", "status")

// savedShapes has the kinds with a fixed schema. The rest are saved in outline.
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
	cluster.MachineConfigPools.GroupKind():     specAndStatus,
	// A providerSpec is kept whole, because a new MachineSet is a copy of it.
	cluster.MachineSets.GroupKind(): specAndStatus,
	cluster.Machines.GroupKind():    specAndStatus,

	cluster.ConfigMaps.GroupKind():       saved(nil, "data", "immutable"),
	cluster.Infrastructures.GroupKind():  saved(fields{"spec": only(fields{"platformSpec": only(nil, "type")})}, "status"),
	cluster.ClusterOperators.GroupKind(): saved(fields{"status": only(nil, "conditions", "versions")}, "spec"),
	cluster.ClusterVersions.GroupKind(): saved(fields{
		"spec":   only(nil, "clusterID", "channel", "desiredUpdate", "overrides", "capabilities"),
		"status": only(nil, "desired", "history", "conditions", "capabilities", "observedGeneration", "versionHash", "availableUpdates"),
	}),
	cluster.KubeletConfigs.GroupKind(): saved(fields{"spec": only(nil, "machineConfigPoolSelector")}),
	// A class's parameters and a volume's mount options may hold a password, as Gluster's and CIFS's do.
	cluster.StorageClasses.GroupKind():    saved(nil, "provisioner", "reclaimPolicy", "volumeBindingMode", "allowedTopologies", "allowVolumeExpansion"),
	cluster.PersistentVolumes.GroupKind(): saved(fields{"spec": except(nil, "mountOptions")}, "status"),
}

// placementField matches the fields that are kept wherever they are in an operator's object.
var placementField = regexp.MustCompile(`(?i)(?:nodeSelector|tolerations)$|^(?:topologySpreadConstraints|affinity|replicas)$`)

// commonSettings are the fields that are kept of every operator's object.
var commonSettings = []string{
	"apiVersion", "kind", "metadata", "spec.managementState", "status.conditions", "status.observedGeneration", "status.phase",
}

// settings are the other fields that the catalog and the rules read, by kind.
var settings = map[string][]string{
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
	"ClusterLogging.logging.openshift.io":             {"spec.logStore.type", "spec.logStore.elasticsearch.storage.size", "spec.curation.type", "spec.visualization.type", "spec.collection.type"},
	"StorageCluster.ocs.openshift.io":                 {"spec.version", "status.version"},
	"LocalVolume.local.storage.openshift.io":          {"spec.storageClassDevices"},
	"GitopsService.pipelines.openshift.io":            {"spec.runOnInfra"},
	"TektonConfig.operator.tekton.dev":                {"spec.targetNamespace", "status.version"},
	"MultiClusterEngine.multicluster.openshift.io":    {"spec.targetNamespace"},
	"Central.platform.stackrox.io":                    {"spec.customize.deploymentDefaults.pinToNodes", "status.productVersion"},
	"SecuredCluster.platform.stackrox.io":             {"spec.customize.deploymentDefaults.pinToNodes", "status.productVersion"},
	"FlowCollector.flows.netobserv.io":                {"spec.namespace", "spec.deploymentModel"},
	"Istio.sailoperator.io":                           {"spec.namespace", "status.activeRevisionName"},

	"MultiClusterHub.operator.open-cluster-management.io": {"status.currentVersion"},
	"DataProtectionApplication.oadp.openshift.io":         {"spec.configuration.nodeAgent.loadAffinity"},
	"KedaController.keda.sh":                              {"status.version"},
	"TempoStack.tempo.grafana.com":                        {"spec.template.gateway.enabled", "status.operatorVersion"},
	"TempoMonolithic.tempo.grafana.com":                   {"spec.management", "spec.storage.traces.backend", "status.operatorVersion"},
	"OpenTelemetryCollector.opentelemetry.io":             {"spec.mode", "spec.targetAllocator.enabled"},
	"HostedCluster.hypershift.openshift.io":               {"spec.pausedUntil", "spec.release.image", "status.version.desired.version"},
	"LVMCluster.lvm.topolvm.io":                           {"spec.storage.deviceClasses"},
	"Kiali.kiali.io": {
		"spec.deployment.node_selector", "spec.deployment.namespace", "spec.deployment.instance_name", "spec.deployment.remote_cluster_resources_only",
	},
}

// outline drops every value and list but the placement fields and those at the paths. The maps themselves stay, because
// the catalog asks whether a block exists, and the undo record counts the ones that a write creates.
//
// With mark, a map that loses a field gets the key redact.Hidden. A revert removes a map that it has emptied, and would
// otherwise take the fields that were dropped here with it.
func outline(object map[string]any, paths [][]string, mark bool) {
	dropped := false
	for key, value := range object {
		whole := placementField.MatchString(key)
		var below [][]string
		for _, path := range paths {
			if len(path) > 0 && path[0] == key {
				whole, below = whole || len(path) == 1, append(below, path[1:])
			}
		}
		switch nested, isMap := value.(map[string]any); {
		case whole, value == nil:
		case isMap:
			outline(nested, below, mark)
		case len(below) > 0:
			object[key] = redact.Hidden // A path leads through it, and must still fail to.
		default:
			delete(object, key)
			dropped = true
		}
	}
	if dropped && mark {
		object[redact.Hidden] = true
	}
}
